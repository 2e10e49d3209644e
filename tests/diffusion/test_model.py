import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils import estimator_checks

from helpers import InputError, diffusion, report
from helpers.diffusion.data.cohort import prepare
from helpers.diffusion.simulation.runs import last_day
from tests.diffusion.oracles import literal_run, random_school


@pytest.mark.parametrize("seed", range(24))
def test_the_kernel_equals_a_literal_loop(seed):
    rng = np.random.default_rng(seed)
    network, pupils = random_school(seed, density=rng.uniform(0.1, 1), ordinal=seed % 2)
    settings = rng.choice([0, 0.03, 0.0942, 0.3]), rng.uniform(0.001, 0.012), rng.integers(1, 200)
    targets = list(rng.choice(pupils["pupil"], 3, replace=False))
    ours = diffusion.DiffusionModel(*settings).simulate(network, pupils, targets)
    np.testing.assert_allclose(ours, literal_run(network, pupils, *settings, targets), rtol=1e-12)


@pytest.mark.parametrize("days", [1, 28, 61])
def test_a_batch_of_scenarios_equals_the_literal_loop(days):
    network, pupils = random_school(0, sizes=[8], density=0.6)
    school, rng = prepare(network, pupils), np.random.default_rng(0)
    # Some freeze at once, some later, and some never do.
    thresholds, rates = rng.choice([0, 0.1, 0.3, 5], 70), rng.uniform(0, 0.02, 70)
    targeted = rng.random((70, 8)) < 0.3
    starts = school.activity * (1 + 0.17 * targeted)
    finals = last_day(school, starts, np.c_[thresholds, rates], days)
    for final, threshold, rate, own in zip(finals, thresholds, rates, targeted, strict=True):
        expected = literal_run(network, pupils, threshold, rate, days, set(pupils["pupil"][own]))
        np.testing.assert_allclose(final * school.unit, expected.iloc[-1], rtol=1e-12)


def pair(activity, environment=1.0):
    pupils = pd.DataFrame({"pupil": ["a", "b"], "group": 1, "activity": activity})
    return nx.DiGraph([("b", "a")]), pupils.assign(environment=environment)


@pytest.mark.parametrize(
    ("activity", "environment", "threshold", "factor"),
    [
        ([1.48, 1.58], 1.0, 0.1, 1.01),  # exactly at the threshold
        ([1.48, 1.58], 1.1, 0.1, 1.0),
        ([1.48, 1.58], 0.5, 0.2, 1.01),
        ([1.58, 1.48], 0.9, 0.1, 1.0),
        ([1.58, 1.48], 2.0, 0.2, 0.99),
        ([1.53, 1.53], 1.0, 0.0, 1.0),  # no influence, no change
    ],
)
def test_one_day_by_hand(activity, environment, threshold, factor):
    days = diffusion.DiffusionModel(threshold, 0.01, 1).simulate(*pair(activity, environment))
    assert days.loc[1].tolist() == pytest.approx([activity[0] * factor, activity[1]])


def test_the_unit_of_activity_does_not_matter(model, network, study):
    minutes = study.pupils.assign(activity=study.pupils["activity"] / 137)
    steps = model.simulate(network, study.pupils)
    np.testing.assert_allclose(model.simulate(network, minutes) * 137, steps)
    assert list(steps.columns) == list(study.pupils["pupil"])


def test_a_pupil_without_activity_is_left_out_and_not_taken_as_zero(model):
    network, pupils = random_school(3)
    gap = pupils.assign(activity=pupils["activity"].mask(pupils["pupil"] == "p2"))
    ours = model.simulate(network, gap, targets=["p2"])
    network.remove_node("p2")
    expected = literal_run(network, gap.dropna(), 0.0942, 0.0055, 364)
    np.testing.assert_allclose(ours, expected, rtol=1e-12)
    assert "Pupils left out of simulations, lacking activity: 1." in report(ours)
    assert "Targets left out, lacking activity: 1." in report(ours)


def test_a_missing_environment_is_the_median_and_none_at_all_is_neutral(model):
    network, pupils = random_school(4)
    gap = pupils.assign(environment=pupils["environment"].mask(pupils.index < 3))
    ours = model.simulate(network, gap)
    assert ours.equals(model.simulate(network, gap.fillna(gap["environment"].median())))
    assert any("median environment" in line and line.endswith("3.") for line in report(ours))
    neutral = model.simulate(network, pupils.assign(environment=1.0))
    assert model.simulate(network, pupils.drop(columns="environment")).equals(neutral)


def test_odd_arcs_in_a_users_own_graph_are_left_out_and_counted(model):
    network, pupils = random_school(5)
    expected = model.simulate(network, pupils)
    network.add_edges_from([("p0", "p0"), ("p0", "p10"), ("stranger", "p1")])
    ours = model.simulate(network, pupils)
    np.testing.assert_allclose(ours, expected)
    assert sum(line.startswith("Arcs left out") for line in report(ours)) == 3
    assert "Classes of one pupil: 1." in report(ours)


@pytest.mark.parametrize("settings", [(0.2, 0.3), (0.0, 0.9), (0.0, 1.0), (0.3, 0.6, 3650)])
def test_settings_that_explode_are_refused(network, study, settings):
    wild = diffusion.DiffusionModel(*settings)
    for call in (
        lambda: wild.simulate(network, study.pupils),
        lambda: diffusion.select_targets(wild, network, study.pupils),
        lambda: diffusion.compare_strategies(wild, network, study.pupils, ["degree"]),
    ):
        with pytest.raises(InputError, match=r"explodes in class .* Lower the rate"):
            call()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"environment": [0.0, 1]}, "'environment' is 0 for pupil 'a'"),
        ({"environment": [1, 2.5]}, "'environment' is 2.5 for pupil 'b'"),
        ({"activity": [-1, 2]}, "cannot be negative"),
        ({"activity": [0, 0]}, "0 for everyone"),
        ({"activity": np.nan}, "needs 'activity'"),
        ({"activity": [1, np.inf]}, "infinite"),
        ({"activity": ["1", "lots"]}, "'lots' is not a number"),
        ({"group": [1, None]}, "'group' is blank in row 1"),
        ({"pupil": "a"}, "more than one row has pupil 'a'"),
        ({"pupil": [1, 2]}, "No arc of the network joins"),
    ],
)
def test_a_bad_pupils_table_is_refused(model, change, message):
    network, pupils = pair([1, 2])
    with pytest.raises(InputError, match=message):
        model.simulate(network, pupils.assign(**change))


@pytest.mark.parametrize(
    "setting", [{"threshold": -1}, {"rate": 2}, {"rate": np.nan}, {"days": 0}, {"days": 1.5}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=f"{next(iter(setting))} must be"):
        diffusion.DiffusionModel(**setting).simulate(*pair([1, 2]))


def test_bad_targets_and_networks_are_refused(model):
    network, pupils = pair([1, 2])
    with pytest.raises(InputError, match="targets names 'z'"):
        model.simulate(network, pupils, ["z"])
    with pytest.raises(InputError, match="boost must be"):
        model.simulate(network, pupils, boost=17)
    with pytest.raises(InputError, match="DiGraph"):
        model.simulate(network.to_undirected(), pupils)
    with pytest.raises(InputError, match="negative, infinite or not a number"):
        model.simulate(nx.DiGraph([("a", "b", {"weight": -1})]), pupils)


def test_targets_may_be_one_number_or_a_list_whose_reserves_are_1_and_0(model):
    pupils = pd.DataFrame({"pupil": [7, 8], "group": 1, "activity": 100.0})
    listed = pd.DataFrame({"pupil": [7, 8], "reserve": [0, 1]})
    for targets in (7, listed):
        assert model.simulate(nx.DiGraph(), pupils, targets).loc[0].round().tolist() == [117, 100]
    with pytest.raises(InputError, match="'reserve' must be True or False"):
        model.simulate(nx.DiGraph(), pupils, listed.assign(reserve=["no", "yes"]))


def test_two_columns_of_activity_are_refused(model):
    network, pupils = pair([1, 2])
    with pytest.raises(InputError, match="more than one column 'activity'"):
        model.simulate(network, pd.concat([pupils, pupils["activity"]], axis=1))


def test_a_history_too_large_for_memory_is_refused():
    pupils = pd.DataFrame({"pupil": range(60_000), "group": 1, "activity": 1.0})
    with pytest.raises(InputError, match="pupil-days is more than the limit"):
        diffusion.DiffusionModel(days=3650).simulate(nx.DiGraph(), pupils)


def test_settings_follow_scikit_learn(model):
    estimator_checks.check_no_attributes_set_in_init("DiffusionModel", model)
    estimator_checks.check_parameters_default_constructible("DiffusionModel", model)
    estimator_checks.check_set_params("DiffusionModel", model)


def test_clone_and_pickle():
    model = diffusion.DiffusionModel(0.2, 0.01, 30)
    for copy in (clone(model), pickle.loads(pickle.dumps(model))):
        assert copy.simulate(*pair([1, 2])).equals(model.simulate(*pair([1, 2])))
