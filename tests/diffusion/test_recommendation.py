import networkx as nx
import numpy as np
import pandas as pd
import pytest

from benchmarks.troubles.diffusion import survey
from helpers import InputError, diffusion, report
from helpers.diffusion.recommended import recommendation


@pytest.fixture(scope="module")
def small():
    """One of the few studies this small in which the friendships show the influence."""
    study = diffusion.synthetic.make_study(8, noise=0.03, n_friends=2, random_state=1)
    return study, diffusion.build_network(study.nominations, study.pupils)


@pytest.fixture(scope="module")
def listed(small):
    study, network = small
    return diffusion.recommend(network, study.pupils, study.followup)


def true_gain(study, listed):
    network = diffusion.build_network(study.nominations, study.pupils)
    gains = diffusion.who_gains(diffusion.DiffusionModel(), network, study.true_pupils, listed)
    return gains.loc["everyone", "gain"]


def test_a_supported_model_gives_a_list_that_truly_gains_more(small, listed):
    study, network = small
    assert list(listed.columns) == ["group", "pupil", "reserve", "stability", "reason"]
    assert listed.query("group == '1'")["reserve"].tolist() == [False] * 4 + [True] * 2
    assert listed["pupil"].is_unique and "fitted model" in report(listed)[0]
    assert true_gain(study, listed) > 1.15 * true_gain(study, diffusion.recommend(network))
    stability = listed.groupby("reserve")["stability"].mean()
    assert 1 > stability[False] > stability[True] > 0


def test_convergence_alone_does_not_let_the_model_choose():
    waves = survey(0, n_classes=15, narrowing=0.5, noise=(0.2, 0.1)).waves
    fit, listed = diffusion.calibrate(*waves, n_rewirings=0), diffusion.recommend(*waves)
    assert fit.convergence > 5 and not fit.supported and "does not support" in fit.verdict
    assert listed["pupil"].equals(diffusion.recommend(*waves[:2])["pupil"])


def test_the_model_needs_both_tests(network, study):
    assert diffusion.calibrate(network, study.pupils, study.followup).beats_baselines
    listed = diffusion.recommend(network, study.pupils, study.followup)
    assert listed["reason"].str.contains("does not show that pupils follow").all()
    waves = survey(0, pull=0.6, narrowing=2).waves  # influence, but nobody converges
    assert diffusion.peer_effect(*waves).loc["difference", "lower"] > 0
    assert "nominations alone" in report(diffusion.recommend(*waves))[0]


def test_pupils_who_did_not_answer_are_not_taken_for_immovable(small, monkeypatch):
    study, network = small
    fit = diffusion.calibrate(network, study.pupils, study.followup, n_rewirings=0)
    monkeypatch.setattr(recommendation, "_test_model", lambda *_: (fit, ""))
    silent = study.pupils["pupil"][::4]
    partial = diffusion.build_network(study.nominations.query("pupil not in @silent"), study.pupils)
    ours = diffusion.recommend(partial, study.pupils, study.followup, n_reserves=0)
    naive = diffusion.select_targets(fit.model, partial, study.pupils)
    assert ours["pupil"].isin(silent).mean() < 0.4 < naive["pupil"].isin(silent).mean()
    assert true_gain(study, ours) > true_gain(study, naive)


@pytest.mark.parametrize("rule", ["nominated", "reach"])
def test_stability_falls_with_missing_answers_and_does_not_flatter(rule):
    complete, partial = (
        diffusion.recommend(own.network, own.pupils, rule=rule, n_reserves=0)
        for own in (survey(0), survey(0, silent=0.2))
    )
    assert partial["stability"].mean() < complete["stability"].mean() - 0.03
    assert partial["stability"].mean() < partial["pupil"].isin(complete["pupil"]).mean() + 0.03


@pytest.mark.parametrize("route", ["nominated", "reach", "model"])
def test_a_balanced_list_mirrors_each_class(small, route):
    study, network = small
    options = {"followup": study.followup} if route == "model" else {"rule": route}
    sex = study.pupils.set_index("pupil")["sex"]
    girls = study.pupils["sex"].eq("girl").groupby(study.pupils["group"]).mean()

    def worst_miss(balance):
        listed = diffusion.recommend(network, study.pupils, balance=balance, **options)
        is_girl = listed["pupil"].map(sex).eq("girl")
        places = is_girl[~listed["reserve"]].groupby(listed["group"]).agg(["sum", "size"])
        spare = is_girl[listed["reserve"]].groupby(listed["group"]).sum()
        assert places["size"].equals(diffusion.count_targets(study.pupils)[places.index])
        return (places["sum"] - girls * places["size"]).abs().max(), spare.median()

    miss, girls_in_reserve = worst_miss("sex")
    assert miss <= 0.5 < worst_miss(None)[0] and girls_in_reserve == 1


def test_balance_by_an_amount_by_blanks_and_with_too_few_eligible():
    own = survey(0, n_classes=3, size=30)
    pupils = own.pupils.set_index("pupil", drop=False)
    pupils["third"] = pupils.groupby("group")["activity"].rank().sub(1) // 10
    pupils["blanks"] = pupils["third"].replace({0: "x", 1: "y", 2: None})
    pupils["typed"] = [("xyz", "XYZ")[k % 2][int(t)] for k, t in enumerate(pupils["third"])]
    for balance in ("activity", "blanks", "typed"):
        listed = diffusion.recommend(own.network, pupils, balance=balance, n_reserves=0)
        assert set(pupils.loc[listed["pupil"]].value_counts(["group", "third"])) == {2}
    girls = pupils[pupils["sex"] == "girl"]
    listed = diffusion.recommend(own.network, pupils, balance="sex", eligible=girls, n_reserves=0)
    assert len(listed) == 18 and listed["pupil"].isin(girls["pupil"]).all()
    with pytest.raises(InputError, match=r"balance=.*no column 'gender'"):
        diffusion.recommend(own.network, pupils, balance="gender")


def test_steps_and_minutes_give_the_same_list(small, listed):
    study, network = small
    minutes = study.pupils.assign(activity=study.pupils["activity"] / 137)
    pd.testing.assert_frame_equal(
        diffusion.recommend(network, minutes, study.followup / 137), listed
    )


def test_otherwise_the_most_nominated_are_listed_with_the_reason():
    null = diffusion.synthetic.make_study(6, influence=False, random_state=0)
    network = diffusion.build_network(null.nominations, null.pupils)
    counts = null.nominations["nominee"].value_counts()
    for pupils, followup, reason in [
        (None, None, "no follow-up"),
        (null.pupils, null.followup, "does not support the model"),
        (null.pupils, null.followup[:5], "too few pupils"),
        (null.pupils[["pupil", "group"]], null.followup, "have activity at both"),
    ]:
        listed = diffusion.recommend(network, pupils, followup)
        assert listed["reason"].str.contains(reason).all()
        for group, own in listed.groupby("group"):
            in_class = counts[null.pupils.loc[null.pupils["group"] == group, "pupil"]]
            assert list(counts[own["pupil"]]) == list(in_class.nlargest(len(own)))


def fans_of(*stars):
    return pd.DataFrame(
        [(f"fan{k}", s) for k in range(8) for s in stars], columns=["pupil", "nominee"]
    )


def test_a_clear_choice_is_stable_and_a_tie_is_not():
    clear = diffusion.recommend(diffusion.build_network(fans_of("x")), fraction=0.1, n_reserves=1)
    assert clear["pupil"][0] == "x" and clear["stability"].tolist() == [1, 0]
    assert "Named by no classmate" in clear["reason"][1]
    network = diffusion.build_network(fans_of("x", "y"))
    pupils = diffusion.pupils_of(network)
    for active in "xy":
        pupils["activity"] = np.where(pupils["pupil"] == active, 2, 1)
        tied = diffusion.recommend(network, pupils, fraction=0.1, n_reserves=1)
        assert tied["pupil"][0] == active
        assert tied["stability"].tolist() == pytest.approx([0.5, 0.5], abs=0.2)


def test_ineligible_pupils_are_neither_targets_nor_reserves(small, listed):
    study, network = small
    allowed = set(study.pupils["pupil"]) - set(listed["pupil"])
    for followup in (None, study.followup):
        again = diffusion.recommend(network, study.pupils, followup, eligible=allowed)
        assert len(again) == len(listed) and set(again["pupil"]) <= allowed


def test_a_class_without_measurements_goes_by_nominations(small):
    study, network = small
    pupils = study.pupils.assign(
        activity=study.pupils["activity"].mask(study.pupils["group"] == "8")
    )
    listed = diffusion.recommend(network, pupils, study.followup, fraction=0.1)
    assert listed["reason"].str.contains("too few measured").equals(listed["group"] == "8")


def test_a_class_of_one_gets_no_target_and_is_counted():
    pupils = pd.DataFrame({"pupil": ["a"], "group": ["g"]})
    listed = diffusion.recommend(nx.DiGraph(), pupils)
    assert listed.empty
    assert "Classes too small for one target at a fraction of 0.2: 1." in report(listed)
