"""Scores, searches, equivalence classes and trees against brute force."""

import itertools
from functools import cache

import networkx as nx
import numpy as np
import pytest

from helpers import bayesnet
from helpers.bayesnet import _tree_kernels
from helpers.bayesnet._base import prepare_rows
from helpers.bayesnet._search import Search
from helpers.bayesnet.graphs import equivalence_class
from tests.bayesnet import oracles


def complete_search(discrete, seed):
    survey = oracles.chain(300, gaps=0, seed=seed).drop(columns="e")
    problem = bayesnet.MeanImputation()._pose(bayesnet.discretise(survey) if discrete else survey)
    statistics = prepare_rows(problem.values, problem.layout).summarise(problem.values[None])
    search = Search(problem.constraints, np.ones((4, 4)), None, **statistics.for_search())
    formula = oracles.discrete_bic if discrete else oracles.gaussian_bic
    family = cache(lambda child, causes: formula(problem.values, child, list(causes)))
    return search, lambda graph: sum(
        family(c, tuple(np.flatnonzero(r))) for c, r in enumerate(graph)
    )


@cache
def all_graphs():
    return list(oracles.dags_on(list(itertools.combinations(range(4), 2)), 4))


@pytest.mark.parametrize("discrete", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_every_graph_is_scored_by_bic_and_the_best_is_found(discrete, seed):
    search, bic = complete_search(discrete, seed)
    theirs = np.array([bic(graph) for graph in all_graphs()])
    ours = np.array([search.family_scores(graph).sum() for graph in all_graphs()])
    np.testing.assert_allclose(ours - ours[0], theirs - theirs[0], atol=1e-5)
    found = search.orders(np.zeros((4, 4), dtype=bool), 4, np.random.default_rng(0))
    assert bic(search.tabu(found)) == pytest.approx(theirs.max())


def test_tabu_ends_where_no_single_change_helps_and_can_pass_a_dip():
    search, bic = complete_search(False, 0)
    graphs = np.array(all_graphs())
    scores = np.array([bic(graph) for graph in graphs])

    def is_peak(graph):
        changed = graphs != graph
        near = np.triu(changed | changed.transpose(0, 2, 1)).sum(axis=(1, 2)) == 1
        return scores[near].max() < bic(graph) + 1e-5

    assert all(is_peak(search.tabu(start)) for start in graphs[::9])
    assert any(bic(search.tabu(start)) > bic(start) + 1 for start in graphs if is_peak(start))


def test_equivalence_classes_match_enumeration_under_tiers_and_roots():
    rng = np.random.default_rng(0)
    for _ in range(120):
        tier, root = np.sort(rng.choice(2, 5, p=[0.8, 0.2])), rng.random(5) < 0.15
        allowed = (tier[:, None] >= tier) & ~root[:, None] & (rng.random((5, 5)) < 0.9)
        parents = np.tril(rng.random((5, 5)) < 0.75, -1) & allowed
        expected = oracles.equivalence_class(parents, allowed)
        np.testing.assert_array_equal(equivalence_class(parents, allowed.T), expected)


@pytest.mark.parametrize("seed", range(4))
def test_each_gap_borrows_from_its_own_leaf(seed):
    rng = np.random.default_rng(seed)
    codes = (rng.integers(2, size=(200, 1)) + rng.integers(3, size=(200, 5))).astype(np.uint8)
    donors, takers = np.arange(140), np.arange(140, 200)
    leaves = list(oracles.tree_leaves(codes, 2, donors, takers, 5))
    work = np.empty((12, 4), np.int64), np.empty((12, 4, 4, 5), np.int32), np.empty((8, 5))
    chosen = np.empty_like(takers)
    _tree_kernels.choose_donors(codes, 2, donors, takers, 5, rng.random(60), chosen, *work)
    lent = dict(zip(takers, chosen, strict=True))
    assert len(leaves) > 8
    assert all(lent[taker] in own for own, borrowers in leaves for taker in borrowers)


@pytest.mark.parametrize("discrete", [False, True])
@pytest.mark.parametrize("kind", ["soft", "hard", "mean", "trees"])
def test_every_method_obeys_the_constraints(kind, discrete):
    make = {
        "soft": bayesnet.StructuralEM,
        "hard": bayesnet.StructuralEM.as_published,
        "mean": bayesnet.MeanImputation,
        "trees": bayesnet.MultipleImputation,
    }[kind]
    survey = bayesnet.discretise(oracles.chain()) if discrete else oracles.chain()
    rules = {"required": [("e", "c")], "forbidden": [("d", "a")], "roots": ["b"]}
    model = make([["c", "d", "e"], ["a", "b"]], max_parents=1, random_state=0, **rules)
    graph = model.fit(survey).graph_
    assert nx.is_directed_acyclic_graph(graph)
    assert graph.has_edge("e", "c") and graph.has_edge("b", "a") and not graph.has_edge("d", "a")
    assert graph.in_degree["b"] == 0 and max(degree for _, degree in graph.in_degree) == 1
    assert all(graph.nodes[a]["tier"] <= graph.nodes[b]["tier"] for a, b in graph.edges)
