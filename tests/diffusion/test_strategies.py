import networkx as nx
import numpy as np
import pandas as pd
import pytest

from helpers import InputError, datasets, diffusion, report
from helpers.diffusion.data.cohort import prepare
from helpers.diffusion.targeting import search
from helpers.diffusion.targeting.rules import RULES
from tests.diffusion.oracles import all_totals, literal_run, random_school

QUICK = 0.0942, 0.02, 40


def chosen(*arguments, **options):
    return frozenset(diffusion.select_targets(*arguments, **options)["pupil"])


@pytest.mark.parametrize("fraction", [0.1, 0.15, 0.2])
def test_all_cells_of_table_3(model, fraction):
    study = diffusion.synthetic.make_study(influence=False, random_state=0)
    published = list(datasets.load_published("2_table3")[f"{fraction:.0%}"])
    assert list(diffusion.count_targets(study.pupils, fraction)) == published
    network = diffusion.build_network(study.nominations, study.pupils)
    targets = diffusion.select_targets(model, network, study.pupils, "degree", fraction)
    assert list(targets.groupby("group", sort=False).size()) == published


@pytest.mark.parametrize("seed", range(6))
def test_centralities_equal_those_of_networkx(seed):
    network, pupils = random_school(seed, sizes=[25], density=0.04 * (1 + seed))
    school = prepare(network, pupils)
    expected = {
        "degree": dict(network.degree),
        "nominated": dict(network.out_degree(weight="weight")),
        "betweenness": nx.betweenness_centrality(network),
        "closeness": nx.closeness_centrality(network.reverse()),
    }
    for name, scores in expected.items():
        ours = RULES[name](school)
        np.testing.assert_allclose(ours, pd.Series(scores)[pupils["pupil"]])


@pytest.mark.parametrize(
    ("strategy", "column", "sign"),
    [("bmi", "bmi", 1), ("vulnerable", "environment", 1), ("favourable", "environment", -1)],
)
def test_rules_take_the_extremes_and_never_a_missing_value(model, strategy, column, sign):
    network, pupils = random_school(0, sizes=[10])
    pupils[column] = [np.nan, *np.random.default_rng(0).uniform(0.1, 2, 9)]
    expected = set(pupils["pupil"][(sign * pupils[column]).nlargest(3).index])
    assert chosen(model, network, pupils, strategy, 0.3) == expected
    everyone = diffusion.select_targets(model, network, pupils, strategy, 1.0)
    assert set(everyone["pupil"]) == set(pupils["pupil"][1:])
    assert "Places at a fraction of 1 that nobody eligible can fill: 1." in report(everyone)


@pytest.mark.parametrize("seed", range(4))
def test_the_searches_against_brute_force(seed, monkeypatch):
    network, pupils = random_school(seed, sizes=[8], density=0.5)
    model = diffusion.DiffusionModel(*QUICK)
    totals = {count: all_totals(network, pupils, count, *QUICK) for count in (1, 2, 3)}
    expected = frozenset()
    for count in totals:
        expected = max((s for s in totals[count] if s > expected), key=totals[count].get)
    assert chosen(model, network, pupils, "greedy", 3 / 8) == expected
    total = totals[3]
    best = chosen(model, network, pupils, "optimal", 3 / 8)
    assert total[best] == pytest.approx(max(total.values()), rel=1e-9)

    monkeypatch.setattr(search, "EXHAUSTIVE_RUNS", 0)
    climbed = chosen(model, network, pupils, "optimal", 3 / 8)
    assert all(total[climbed] >= total[s] - 1e-4 for s in total if len(s & climbed) == 2)


def test_optimal_never_loses_in_classes_too_large_to_enumerate(model):
    leads = []
    for seed in range(5):
        network, pupils = random_school(seed, sizes=[26], density=0.2)
        gain = diffusion.compare_strategies(model, network, pupils, fractions=[0.2], n_random=1)
        gain = gain.set_index("strategy")["gain_end"]
        leads.append(gain["optimal"] - gain.drop("optimal").max())
    assert min(leads) > -1e-6
    assert max(leads) > 1


def test_allowing_for_noise_gains_more_on_the_truth(model):
    study = diffusion.synthetic.make_study(13, noise=0.3, random_state=0)
    network = diffusion.build_network(study.nominations, study.pupils)
    true_gain = [
        diffusion.who_gains(
            model, network, study.true_pupils, chosen(model, network, study.pupils, noise=noise)
        ).loc["everyone", "gain"]
        for noise in (0.0, 0.3)
    ]
    assert true_gain[1] > 1.05 * true_gain[0]


@pytest.mark.parametrize("strategy", diffusion.STRATEGIES)
def test_only_eligible_pupils_are_chosen(model, network, study, strategy):
    is_girl = study.pupils.set_index("pupil")["sex"] == "girl"
    targets = chosen(model, network, study.pupils, strategy, eligible=is_girl)
    assert is_girl[list(targets)].all()
    assert len(targets) == diffusion.count_targets(study.pupils).sum()


def test_ties_do_not_favour_active_pupils_or_early_rows(model):
    rng = np.random.default_rng(0)
    sizes = rng.integers(10, 30, 60)
    network, pupils = random_school(0, sizes=sizes, density=0.15)
    pupils["environment"] = 1.0
    picked = pupils["pupil"].isin(chosen(model, network, pupils, "vulnerable"))
    for values in (pupils["activity"], pupils.index.to_series()):
        assert values.groupby(pupils["group"]).rank(pct=True)[picked].mean() == pytest.approx(
            0.53, abs=0.06
        )


def test_gains_equal_those_of_the_literal_loop():
    network, pupils = random_school(1, sizes=[9, 6])
    model = diffusion.DiffusionModel(*QUICK)
    targets = chosen(model, network, pupils, "greedy")
    gain = literal_run(network, pupils, *QUICK, targets) - literal_run(network, pupils, *QUICK)
    row = diffusion.compare_strategies(model, network, pupils, ["greedy"], [0.2]).iloc[0]
    assert [row["gain_start"], row["gain_end"]] == pytest.approx(gain.iloc[[0, -1]].mean(axis=1))
    least_active = pupils.nsmallest(5, "activity")["pupil"]
    assert row["gain_least_active"] == pytest.approx(gain.iloc[-1][least_active].mean())
    trace = diffusion.trace_strategies(model, network, pupils, ["greedy"], [0.2])
    np.testing.assert_allclose(trace["gain"], gain.mean(axis=1))
    parts = diffusion.who_gains(model, network, pupils, targets)
    assert parts.loc["targets", "gain"] == pytest.approx(gain.iloc[-1][list(targets)].mean())
    worst = pupils.nlargest(parts.loc["worst environment", "pupils"], "environment")["pupil"]
    assert row["gain_worst_environment"] == pytest.approx(gain.iloc[-1][worst].mean())


def test_the_lottery_averages_to_the_mean_over_all_sets():
    network, pupils = random_school(2, sizes=[8])
    untouched = literal_run(network, pupils, *QUICK).iloc[-1].sum()
    expected = (np.mean(list(all_totals(network, pupils, 2, *QUICK).values())) - untouched) / 8
    model = diffusion.DiffusionModel(*QUICK)
    row = diffusion.compare_strategies(model, network, pupils, ["random"], [0.25], n_random=20_000)
    assert row["gain_end"].item() == pytest.approx(expected, rel=0.02)


def test_a_search_is_judged_on_fresh_draws(model, network, study):
    seen, fresh = (
        diffusion.compare_strategies(model, network, study.pupils, ["greedy"], [0.2], noise=noise)
        for noise in (0, 0.2)
    )
    assert fresh["gain_end"].item() < 0.9 * seen["gain_end"].item()


def test_the_vulnerable_lose_to_a_lottery_and_the_favourable_win(model, network, study):
    names = ["vulnerable", "random", "favourable"]
    gains = diffusion.compare_strategies(model, network, study.pupils, names, [0.2])
    assert (gains["gain_end"].diff().dropna() > 0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fraction": 20}, "fraction must be a number from 0 to 1"),
        ({"fraction": -0.1}, "fraction must be"),
        ({"strategy": "best"}, "strategy must be one of"),
        ({"strategy": "bmi"}, "'bmi' needs 'bmi'"),
        ({"eligible": ["nobody"]}, "eligible names 'nobody'"),
        ({"eligible": []}, "eligible names nobody"),
        ({"eligible": pd.Series([True, False])}, "indexed by 'pupil'"),
        ({"noise": 10}, "noise must be"),
        ({"parameters": pd.DataFrame({"threshold": [0.1], "rate": [5]})}, "rate must be"),
    ],
)
def test_bad_options_are_named(model, network, study, options, message):
    with pytest.raises(InputError, match=message):
        diffusion.select_targets(model, network, study.pupils.drop(columns="bmi"), **options)


def test_a_class_too_large_to_search_is_refused_or_skipped_with_a_note(model):
    network, pupils = random_school(0, sizes=[201], density=0.01)
    with pytest.raises(InputError, match="201 pupils in one class for 'optimal'"):
        diffusion.select_targets(model, network, pupils)
    gains = diffusion.compare_strategies(model, network, pupils, fractions=[0.1])
    assert set(diffusion.STRATEGIES) - set(gains["strategy"]) == {"greedy", "optimal"}
    assert sum(line.startswith("Not compared") for line in report(gains)) == 2


@pytest.mark.parametrize("seed", range(6))
def test_awkward_schools_give_no_nan(model, seed):
    network, pupils = random_school(seed, sizes=[1, 2, 3, 7], density=0.15 * seed, ordinal=True)
    rng = np.random.default_rng(seed)
    for column in ("activity", "environment", "bmi"):
        pupils[column] = pupils[column].mask(rng.random(len(pupils)) < 0.3)
    gains = diffusion.compare_strategies(model, network, pupils, fractions=[0, 0.4, 1], noise=0.1)
    assert gains.notna().all(axis=None)
    assert (gains.query("fraction == 0")["gain_end"] == 0).all()
    assert diffusion.recommend(network, pupils, fraction=0.4).notna().all(axis=None)
