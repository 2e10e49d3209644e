import sys
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from helpers import InputError, cascades, datasets
from helpers.cascades import synthetic
from helpers.cascades.published.hierarchy import sibling_pairs
from tests.cascades import oracles


def balanced_tree(people):
    if len(people) == 1:
        return pd.Series({people[0]: ""})
    half = len(people) // 2
    return pd.concat(["L" + balanced_tree(people[:half]), "R" + balanced_tree(people[half:])])


def by_arc(model):
    return model.probabilities_.set_index(["source", "target"])["probability"].to_dict()


def test_saito_matches_the_literal_em(small_log):
    seen = cascades.exposures_from_cascades(*small_log, min_delay=0)
    model = cascades.IndependentCascade(15, tol=0).fit(seen)
    assert by_arc(model) == pytest.approx(oracles.em(oracles.cascade_trials(*small_log), 15, False))


def test_saito_climbs_to_the_maximum_likelihood(small_log):
    seen = cascades.exposures_from_cascades(*small_log)
    path = [cascades.IndependentCascade(n, tol=0).fit(seen).log_likelihood_ for n in range(1, 20)]
    assert all(before < after for before, after in pairwise(path))
    start = np.full(len(seen.source), 0.3)
    best = minimize(
        lambda p: -seen.log_likelihood(p), start, bounds=[(1e-7, 1 - 1e-7)] * len(start)
    )
    model = cascades.IndependentCascade(tol=1e-7).fit(seen)
    assert model.converged_
    assert model.log_likelihood_ == pytest.approx(-best.fun, abs=0.01)


def test_em_warns_when_it_stops_early(small_seen):
    with pytest.warns(ConvergenceWarning):
        assert not cascades.IndependentCascade(max_iter=2).fit(small_seen).converged_


@pytest.mark.parametrize("kind", [cascades.CPP, cascades.CSI])
def test_the_cut_search_matches_recomputing_every_cut(kind):
    study = synthetic.make_study(1500, n_people=12, n_others=0, n_days=60, degree=9)
    seen = cascades.exposures_from_messages(study.messages, study.steps)
    tree, is_cpp = balanced_tree(sorted(seen.people)), kind is cascades.CPP
    trials = oracles.message_trials(study.messages, study.steps, 1)
    p = oracles.em(trials, 5, is_cpp)
    shares = list(oracles.responsibilities(trials, p, is_cpp))
    model = kind(tree, n_blocks=4, max_iter=5, tol=0).fit(seen)

    assert by_arc(model) == pytest.approx(p)
    fits = np.array(oracles.greedy_cuts(shares, tree.to_dict()))
    assert model.cuts_["log_likelihood"].to_numpy() == pytest.approx(fits)
    fit, influence = oracles.cut_fit(shares, model.labels_.to_dict())
    assert fit == pytest.approx(fits[3])
    assert model.influence_.stack().dropna().to_dict() == pytest.approx(influence)
    bic = -2 * fits + np.arange(1, 13) ** 2 * np.log(seen.traces()["trace"].nunique())
    assert model.cuts_["bic"].to_numpy() == pytest.approx(bic)
    assert kind(tree, max_iter=5, tol=0).fit(seen).n_blocks_ == bic.argmin() + 1


@pytest.mark.parametrize("truth", [0.05, 0.3])
def test_cpp_is_a_share_of_credit_and_csi_a_probability(study, truth):
    events = synthetic.make_cascades(study.network, truth)
    seen = cascades.exposures_from_cascades(study.network, events, 1, 1)
    tree = balanced_tree(sorted(seen.people))
    cpp, csi = (kind(tree, n_blocks=1).fit(seen) for kind in (cascades.CPP, cascades.CSI))
    assert cpp.influence_.iat[0, 0] == pytest.approx(1 / np.diff(seen.start).mean())
    assert csi.influence_.iat[0, 0] == pytest.approx(truth, abs=0.01)


@pytest.mark.parametrize("criterion", ["bic", "mdl"])
def test_csi_finds_roles_that_are_branches_of_its_tree(study, criterion):
    events = synthetic.make_cascades(study.network, study.influence, study.roles)
    seen = cascades.exposures_from_cascades(study.network, events, 1, 1)
    branch = {"influencer": "L", "influenced": "RL", "non-influenced": "RR"}
    model = cascades.CSI(study.roles.map(branch), criterion=criterion).fit(seen)
    assert (model.labels_.map(model.roles_) == study.roles).all()
    assert np.allclose(model.influence_, study.influence, atol=0.04)


def test_any_tree_will_do():
    # Three children, two people on one leaf, a lone branch, and someone who is not in the data.
    paths = pd.Series({"a": "0", "b": "1", "c": "222", "d": "222", "gone": "3"})
    assert sibling_pairs(paths, pd.Index(list("abcd"))).tolist() == [[2, 3], [0, 1], [4, 5]]


def test_metis_splits_two_cliques_apart():
    pytest.importorskip("pymetis")
    network = nx.barbell_graph(6, 0).to_directed()
    network.add_nodes_from([12, 13])
    seen = cascades.exposures_from_cascades(network, synthetic.make_cascades(network, 0.3))
    paths = cascades.metis_hierarchy(seen)
    assert paths.is_unique
    assert {"".join(paths.loc[first : first + 5].str[0]) for first in (0, 6)} == {"L" * 6, "R" * 6}


def chapter_exposures():
    folder = datasets.example_path("1_propagation")
    tables = (
        cascades.read_messages(folder / "messages.csv"),
        cascades.read_steps(folder / "steps.csv"),
    )
    seen = cascades.exposures_from_messages(*cascades.select_participants(*tables), lag=0)
    return seen, cascades.read_hierarchy(folder / "hierarchy.csv")


def test_the_stored_tree_gives_the_chapters_result_without_pymetis(monkeypatch):
    seen, tree = chapter_exposures()
    monkeypatch.setitem(sys.modules, "pymetis", None)
    stored = cascades.CPP(tree).fit(seen)
    assert stored.n_blocks_ == 8
    with pytest.raises(InputError, match="pymetis is not installed"):
        cascades.CPP().fit(seen)
    monkeypatch.undo()
    if sys.platform == "linux":  # METIS draws on the C library's random numbers
        pd.testing.assert_frame_equal(cascades.CPP().fit(seen).influence_, stored.influence_)


def test_roles_follow_the_strong_arcs():
    influence = pd.DataFrame([[0, 0.6, np.nan], [0.3, 0, 0.2], [0, 0.1, 0.1]])
    assert cascades.assign_roles(influence).tolist() == [
        "influencer",
        "influenced",
        "non-influenced",
    ]
    assert set(cascades.assign_roles(influence, threshold=0.7)) == {"non-influenced"}


def test_a_receivers_arcs_do_not_depend_on_other_receivers(small, small_seen):
    person = small_seen.arcs["target"].mode()[0]
    alone = small.messages[small.messages["receiver"] == person]
    own, everyones = (
        by_arc(cascades.IndependentCascade().fit(seen))
        for seen in (cascades.exposures_from_messages(alone, small.steps), small_seen)
    )
    assert own == pytest.approx({arc: everyones[arc] for arc in own}, abs=1e-9)


def test_metis_takes_any_seed_and_repeats_with_it(seen):
    pytest.importorskip("pymetis")
    first, again = (cascades.metis_hierarchy(seen, np.random.default_rng(1)) for _ in range(2))
    assert first.equals(again) and first.is_unique
    assert not cascades.metis_hierarchy(seen, 2**32 - 1).equals(first)
