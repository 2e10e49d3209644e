"""Effects, tipping points and mediation, against slow oracles, known truth and real trials."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from statsmodels.formula.api import ols

from benchmarks.troubles.trials import OUTCOME, mediated, trial
from helpers import InputError, bayesnet, datasets, report
from helpers.bayesnet import StructuralEM, mediation, tipping_point, treatment_effect
from helpers.errors import DataUnavailable

WAVES = ["score_T1", "score_T2", OUTCOME]


def effect(study, survey=None, **settings):
    survey = study.survey if survey is None else survey
    return treatment_effect(study.model, survey, "arm", OUTCOME, **settings)


def three_arms(people=200, seed=0):
    study = trial(seed, people=people, leaving="when doing badly")
    second = (study.survey["arm"] == "programme") & (np.arange(people) % 3 == 0)
    study.survey.loc[second, "arm"] = "extra"
    study.survey.loc[second, WAVES] += 1
    return study


def by_regressions(survey, jump=False, shift=0):
    """Where people leave for good, maximum likelihood is one regression for each wave."""
    arms = [1.0 * (survey["arm"] == arm) for arm in ("extra", "programme")]
    x = np.column_stack([*arms, np.ones(len(survey)), survey[["age", "score_T0"]]])
    known = x
    for wave in survey[WAVES].to_numpy().T:
        gaps = np.isnan(wave)
        filled = np.where(gaps, known @ np.linalg.lstsq(known[~gaps], wave[~gaps])[0], wave)
        known = np.column_stack([known, filled])
    at_random = np.linalg.lstsq(x, filled)[0][:2]
    return np.linalg.lstsq(x, filled + gaps * (x[:, :2] @ (shift - jump * at_random)))[0][:2]


def jackknife_error(estimate, survey, units):
    moves = [estimate(survey[units != unit]) - estimate(survey) for unit in np.unique(units)]
    return np.sqrt(np.square(moves).sum(axis=0))


@pytest.mark.parametrize(("jump", "shift"), [(False, 0), (True, 0), (False, -3), (True, 2)])
def test_the_effect_and_its_error_match_a_jackknife_that_fits_again(jump, shift):
    study = three_arms()
    ours = effect(study, leavers="like reference" if jump else "like stayers", shift=shift)
    np.testing.assert_allclose(ours["estimate"], by_regressions(study.survey, jump, shift), 0, 1e-3)
    error = jackknife_error(lambda s: by_regressions(s, jump, shift), study.survey, np.arange(200))
    np.testing.assert_allclose(ours["standard_error"], error, rtol=0.03)


def test_people_who_miss_a_visit_and_come_back_count_as_in_the_mixed_model():
    study = trial(1, people=150, leaving="when doing badly")
    survey = study.survey
    survey[WAVES] = survey[WAVES].mask(np.random.default_rng(0).random((150, 3)) < 0.2)
    x = np.column_stack([survey["arm"] == "programme", np.ones(150), survey[["age", "score_T0"]]])
    x[:, 2], y = (x[:, 2] - 50) / 10, survey[WAVES].to_numpy()

    def deviance(free):
        root = np.zeros((3, 3))
        root[np.tril_indices(3)] = free[12:]
        left, total = y - x @ free[:12].reshape(4, 3), 0
        for seen in filter(np.any, np.unique(~np.isnan(y), axis=0)):
            rows = (np.isnan(y) != seen).all(axis=1)
            normal = stats.multivariate_normal(cov=(root @ root.T)[np.ix_(seen, seen)])
            total -= np.sum(normal.logpdf(left[np.ix_(rows, seen)]))
        return total / 150

    best = optimize.minimize(deviance, np.r_[np.zeros(12), 1, 0, 1, 0, 0, 1]).x
    assert effect(study)["estimate"].item() == pytest.approx(best[2], abs=1e-3)


def test_one_follow_up_is_a_regression_with_hc3_errors():
    survey = three_arms().survey.assign(sex=np.resize(["f", "m", "m", "f"], 200))
    survey.loc[::9, "score_T0"] = np.nan
    model = StructuralEM([["arm", "sex", "score_T0"], [OUTCOME]])
    ours = treatment_effect(model, survey, "arm", OUTCOME, by_arm=False, level=0.9)
    filled = survey.fillna({"score_T0": survey["score_T0"].mean()})
    fit = ols(f"{OUTCOME} ~ arm + sex + score_T0", filled).fit(cov_type="HC3", use_t=True)
    np.testing.assert_allclose(ours[["lower", "upper"]], fit.conf_int(0.1)[1:3], atol=0.02)
    np.testing.assert_allclose(ours["estimate"], fit.params[1:3], atol=1e-4)


def test_clusters_are_left_out_whole():
    study = trial(0, people=400, schools=12)
    survey = study.survey.dropna()
    ours = effect(study, survey, cluster="school").iloc[0]
    error = jackknife_error(
        lambda rows: ols(f"{OUTCOME} ~ arm + age + score_T0", rows).fit().params.iloc[1],
        survey,
        survey["school"],
    )
    assert ours["standard_error"] == pytest.approx(error)
    assert ours["upper"] - ours["estimate"] == pytest.approx(stats.t.ppf(0.975, 11) * error)
    apart = effect(study, survey.drop(columns="school"), cluster=study.survey["school"][::-1])
    assert apart["standard_error"].item() == pytest.approx(error)


def test_leaving_after_a_bad_result_gives_no_false_effect():
    study = trial(0, people=20_000, effect=0, leaving="when doing badly")
    assert abs(effect(study)["estimate"].item()) < 0.04
    assert effect(study, study.survey.dropna(), baseline=["score_T0"])["estimate"].item() > 0.12


def test_arms_that_differ_in_their_slopes_fill_their_own_gaps():
    study = trial(0, people=10_000, effect=0, uneven=0.8)
    low = (study.survey["score_T0"] < -0.3) & (np.arange(10_000) % 5 > 0)
    study.survey.loc[low, WAVES] = np.nan
    apart = effect(study).iloc[0]
    assert abs(apart["estimate"]) < 3 * apart["standard_error"] < 0.1
    assert effect(study, by_arm=False)["estimate"].item() < -0.15


def test_the_error_of_a_model_for_each_arm_matches_a_jackknife_that_fits_again():
    study = trial(0, people=240, leaving="when doing badly", uneven=0.6)

    def estimate(survey):
        x = np.column_stack([treated(survey), np.ones(len(survey)), survey[["age", "score_T0"]]])
        filled = np.column_stack([x[:, 1:], survey[WAVES]])
        for arm, wave in product([0, 1], [3, 4, 5]):
            known, gaps = ((x[:, 0] == arm) & (np.isnan(filled[:, wave]) == g) for g in (0, 1))
            slopes = np.linalg.lstsq(filled[known, :wave], filled[known, wave])[0]
            filled[gaps, wave] = filled[gaps, :wave] @ slopes
        return np.linalg.lstsq(x, filled[:, -1])[0][0]

    ours = effect(study, by_arm=True).iloc[0]
    assert ours["estimate"] == pytest.approx(estimate(study.survey), abs=1e-3)
    error = jackknife_error(estimate, study.survey, np.arange(240))
    assert ours["standard_error"] == pytest.approx(error, rel=0.03)


@pytest.mark.parametrize("cluster", [None, "school"])
@pytest.mark.parametrize("stayers", [0, 1])
def test_a_rare_baseline_level_changes_little(cluster, stayers):
    study = trial(0, schools=12 if cluster else 0)
    survey = study.survey.assign(sex=np.resize(["f", "m"], 300))
    stayed = survey[OUTCOME].notna()
    rare = [
        *survey.index[stayed][:stayers],
        *survey.index[~stayed & survey["score_T1"].notna()][:2],
    ]
    survey.loc[::11, "sex"], survey.loc[rare, "sex"] = None, "other"
    ours = effect(study, survey, baseline=["age", "score_T0", "sex"], cluster=cluster)
    pd.testing.assert_frame_equal(
        ours[["lower", "upper"]], effect(study, cluster=cluster)[["lower", "upper"]], atol=0.06
    )


def test_a_small_trial_keeps_the_baseline_that_says_most():
    study = trial(0, people=40, others=10)
    survey = study.survey.assign(score_T3=study.survey[OUTCOME] + study.survey["score_T0"])
    assert "Adjusted for: 'score_T0'." in report(effect(study, survey))


def test_a_mistyped_interim_score_is_named_and_fills_no_gap():
    study = trial(0, leaving="when doing badly")
    leaver = study.survey.index[study.survey[OUTCOME].isna() & study.survey["score_T2"].notna()][0]
    typed, blank = study.survey.copy(), study.survey.copy()
    typed.loc[leaver, "score_T2"], blank.loc[leaver, "score_T2"] = 43.3, np.nan
    pd.testing.assert_frame_equal(found := effect(study, typed), effect(study, blank))
    assert any("score_T2 is 43.3" in line and "fills no gap" in line for line in report(found))


def test_sessions_attended_in_one_arm_fill_no_gap():
    study = trial(0, leaving="when doing badly")
    sessions = (4 + study.survey["score_T1"]).round().fillna(1)
    survey = study.survey.assign(sessions_T1=sessions * (study.survey["arm"] == "programme"))
    model = StructuralEM(bayesnet.tiers_from_waves(survey), roots=["arm"])
    pd.testing.assert_frame_equal(treatment_effect(model, survey, "arm", OUTCOME), effect(study))


def test_a_record_of_the_leaving_itself_fills_no_gap():
    study = trial(0)
    noise = np.random.default_rng(0).normal(0, 0.1, 300)
    survey = study.survey.assign(months=study.survey[WAVES].count(axis=1) + noise)
    model = StructuralEM([*study.model.tiers[:3], [OUTCOME, "months"]])
    pd.testing.assert_frame_equal(treatment_effect(model, survey, "arm", OUTCOME), effect(study))


@pytest.mark.parametrize("settings", [{"people": 60}, {"people": 80, "others": 6}])
def test_intervals_cover_in_a_small_trial(settings):
    tables = pd.concat(effect(trial(seed, **settings)) for seed in range(100))
    assert ((tables["lower"] < 0.3) & (tables["upper"] > 0.3)).mean() >= 0.9
    assert tables["standard_error"].mean() == pytest.approx(tables["estimate"].std(), rel=0.2)


def test_a_small_trial_keeps_the_later_variables_that_say_most():
    study = trial(0, people=60, others=8)
    used = next(line for line in report(effect(study)) if "gaps rest on" in line)
    assert "score_T2" in used and used.count("_T") <= 3


def test_a_later_variable_that_repeats_others_changes_nothing():
    study = trial(0)
    survey = study.survey.assign(
        change=study.survey["score_T1"] - study.survey["score_T0"],
        finished=1.0 * study.survey[OUTCOME].notna(),
    )
    model = StructuralEM([*study.model.tiers[:3], [OUTCOME, "change", "finished"]])
    pd.testing.assert_frame_equal(
        treatment_effect(model, survey, "arm", OUTCOME), effect(study), atol=1e-3
    )


def test_units_and_the_order_of_rows_change_no_finding():
    study = trial(0, leaving="when doing badly")
    changed = study.survey[::-1].assign(
        age=lambda s: s["age"] * 1e-7,
        score_T1=lambda s: s["score_T1"] * 1e6 + 1e9,
        score_T3=lambda s: s[OUTCOME] * 1e-5,
    )
    assert effect(study, changed)["p_value"].item() == pytest.approx(
        effect(study)["p_value"].item(), rel=1e-3
    )


@pytest.mark.parametrize("words", [(False, True), ("No", "Yes")])
def test_a_yes_no_outcome_gives_a_risk_difference(words):
    study = trial(0, people=8000, outcome="yes/no")
    worded = study.survey.assign(score_T3=study.survey[OUTCOME].map(dict(enumerate(words))))
    found = effect(study, worded)
    assert found["estimate"].item() == pytest.approx(study.truth["total"], abs=0.03)
    assert "risk difference" in repr(report(found)) and str(words[1]) in repr(report(found))


def test_someone_who_comes_back_has_not_left():
    study = trial(0, effect=1)
    survey = study.survey.dropna().copy()
    survey.loc[survey.index[::4], "score_T2"] = np.nan
    survey.loc[survey.index[1], OUTCOME] = np.nan
    both = [
        treatment_effect(study.model, survey, "arm", "score_T2", leavers=leavers)
        for leavers in ("like stayers", "like reference")
    ]
    pd.testing.assert_frame_equal(*both)


@pytest.mark.parametrize("sign", [1, -1])
def test_at_the_tipping_point_the_interval_touches_zero(sign):
    study = three_arms(600)
    study.survey[WAVES] *= sign
    tipping = tipping_point(study.model, study.survey, "arm", OUTCOME)
    assert np.isfinite(tipping.shift).all() and (tipping.shift * sign < 0).all()
    for arm, shift in tipping.shift.items():
        assert effect(study, shift=shift).loc[arm, "p_value"] == pytest.approx(0.05)
        assert tipping.effects.loc[arm, "p_value"].max() > 0.05
    pd.testing.assert_frame_equal(tipping.effects.xs(0, level="shift"), effect(study))
    assert ("lower" if sign > 0 else "higher") in report(tipping)[-1]
    assert len(bayesnet.plots.tipping_curve(tipping).collections) == 2


def test_without_a_finding_or_without_gaps_nothing_tips():
    null, strong = trial(0, effect=0), trial(0, effect=1)
    assert tipping_point(null.model, null.survey, "arm", OUTCOME).shift.isna().all()
    whole = tipping_point(strong.model, strong.survey.dropna(), "arm", OUTCOME, shifts=[-9, 0])
    assert whole.shift.item() == -np.inf and whole.effects["estimate"].nunique() == 1
    assert "the finding stands" in report(whole)[-1]


def test_mediation_is_a_product_of_coefficients_with_a_jackknife():
    study = three_arms(300)
    survey, through = study.survey.dropna(), WAVES[:2]

    def paths(rows):
        arms = [1.0 * (rows["arm"] == arm) for arm in ("extra", "programme")]
        x = np.column_stack([*arms, np.ones(len(rows)), rows[["age", "score_T0"]]])
        a = np.linalg.lstsq(x, rows[through])[0][:2]
        slopes = np.linalg.lstsq(np.hstack([x, rows[through]]), rows[OUTCOME])[0]
        direct, indirect = slopes[:2], a @ slopes[-2:]
        return np.column_stack([direct + indirect, direct, indirect]).ravel()

    ours = mediation(study.model, survey, "arm", OUTCOME, through)
    np.testing.assert_allclose(ours["estimate"], paths(survey))
    error = jackknife_error(paths, survey, survey.index)
    np.testing.assert_allclose(ours["standard_error"], error, rtol=0.04)


@pytest.mark.parametrize("b", [0, 0.3])
def test_mediation_finds_the_true_paths_despite_drop_out(b):
    study = mediated(0, people=20_000, b=b)
    found = mediation(study.model, study.survey, "arm", OUTCOME, "intention_T1").loc["programme"]
    assert found["estimate"].to_dict() == pytest.approx(study.truth, abs=0.03)
    assert found.loc["total", "upper"] == pytest.approx(effect(study)["upper"].item(), abs=1e-3)


@pytest.mark.parametrize(
    ("arms", "reference"),
    [((0, 1), 0), ((False, True), False), (("Usual care", "app"), "Usual care")],
)
def test_a_plain_control_is_the_reference(arms, reference):
    study = trial(0)
    named = study.survey.assign(arm=np.take(arms, 1 * (study.survey["arm"] == "programme")))
    found = effect(study, named).iloc[0]
    assert found["reference"] == reference
    assert found["estimate"] == pytest.approx(effect(study)["estimate"].item())
    swapped = effect(study, named, reference=arms[1])
    assert swapped["estimate"].item() == pytest.approx(-found["estimate"])


def recode(*arms):
    return {"arm": lambda s: s["arm"].map({"control": arms[0], "programme": arms[1]})}


def treated(survey):
    return 1 * (survey["arm"] == "programme")


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (recode("TAU", "BtheB"), {}, "reference="),
        (recode(1, 2), {}, "reference="),
        (recode("placebo", "usual care"), {}, "reference="),
        ({}, {"reference": "sham"}, "reference"),
        ({}, {"outcome": "score_T0"}, "'score_T0' is in no later tier"),
        ({}, {"arm": "age"}, "an arm needs"),
        ({}, {"leavers": "worse"}, "leavers must be"),
        ({}, {"shift": np.nan}, "shift must be"),
        ({}, {"cluster": [1, 2]}, "Series by person"),
        ({}, {"baseline": "age"}, "must all differ"),
        ({"ward": lambda s: s.index % 5 * 2 + treated(s)}, {}, "'ward'.*cluster='ward'"),
        ({"ward": lambda s: s.index % 2 * 2 + treated(s)}, {"cluster": "ward"}, "at least 3"),
        ({"ward": lambda s: s["score_T1"].round()}, {"cluster": "ward"}, "cluster=.*blank"),
        ({"age": lambda s: s["age"] + 8 * treated(s)}, {}, "'age'.*baseline="),
        ({"copy": lambda s: s["arm"]}, {"baseline": ["copy"]}, "give away"),
        ({OUTCOME: lambda s: s[OUTCOME].mask(treated(s) == 1)}, {}, "0 people in the arm 'prog"),
        ({OUTCOME: 1.0}, {}, "constant"),
        ({OUTCOME: lambda s: 2 * s["score_T0"]}, {}, "exactly"),
        ({OUTCOME: lambda s: np.resize(["quit", "smokes"], len(s))}, {}, "1 for the event"),
    ],
)
def test_an_effect_that_cannot_be_trusted_is_refused(change, arguments, message):
    study = trial(0)
    arguments = {"arm": "arm", "outcome": OUTCOME, **arguments}
    with pytest.raises(InputError, match=message):
        treatment_effect(study.model, study.survey.assign(**change), **arguments)


def test_an_id_a_dose_and_a_shared_site_are_no_clusters():
    study = trial(0)
    survey = study.survey.assign(
        code=range(300), dose=lambda s: treated(s) * (1 + s.index % 4), site=np.arange(300) % 6
    )
    pd.testing.assert_frame_equal(effect(study, survey), effect(study))


def test_a_declared_baseline_is_taken_at_its_word():
    study = trial(0)
    survey = study.survey.assign(age=lambda s: s["age"] + 8 * treated(s))
    assert "Adjusted for: 'age'." in report(effect(study, survey, baseline=["age"]))


@pytest.mark.parametrize(
    ("through", "message"),
    [([], "empty"), (["age"], "no later tier"), ([OUTCOME], "a later tier"), (["x"], "no column")],
)
def test_a_mediator_must_lie_between_arm_and_outcome(through, message):
    study = trial(0)
    with pytest.raises(InputError, match=message):
        mediation(study.model, study.survey, "arm", "score_T2", through)


def test_the_tables_of_a_report_count_by_arm():
    survey = pd.DataFrame(
        {
            "arm": ["control"] * 3 + ["app"] * 2,
            "sex": ["f", "m", None, "f", "f"],
            "x_0": [100, 200, 600, 300, 500],
            "x_6": [1, None, None, 1, 1],
            "y_6": [1, 1, None, None, 1],
        }
    )
    tiers = bayesnet.tiers_from_waves(survey)
    table = bayesnet.baseline_table(survey, tiers, "arm")
    assert table.loc["sex", "control"].tolist() == ["1 (50%)", "1 (50%)", "1"]
    assert table.loc["x_0", "control"].tolist() == ["300 (265)", "200 (150 to 400)"]
    assert bayesnet.followed_up(survey, tiers, "arm").to_dict("list") == {
        "control": [3, 2],
        "app": [2, 2],
        "all arms": [5, 4],
    }


def test_real_trials_match_their_references():
    from benchmarks.trials_truth import real_trials

    try:
        datasets.load_antidepressant(), datasets.load_jobs(), datasets.load_tvsfp()
    except DataUnavailable as error:
        pytest.skip(str(error))
    rows = list(real_trials())
    assert len(rows) == 12 and [row for row in rows if not row.met] == []
