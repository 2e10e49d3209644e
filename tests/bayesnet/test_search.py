"""Scores, searches, equivalence classes and trees against brute force."""

import itertools
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from helpers import bayesnet
from helpers.bayesnet.networks import search as searching
from helpers.bayesnet.networks.discrete import DiscreteRows
from helpers.bayesnet.networks.graphs import equivalence_class
from helpers.bayesnet.networks.model import prepare_rows
from helpers.bayesnet.networks.search import Search
from helpers.bayesnet.published.trees import choose_donors
from tests.bayesnet import oracles


def complete_search(discrete, seed):
    survey = oracles.chain(300, gaps=0, seed=seed).drop(columns="e")
    problem = bayesnet.MeanImputation()._pose(bayesnet.discretise(survey) if discrete else survey)
    statistics = prepare_rows(problem.values, problem.layout).summarise(problem.values[None])
    search = Search(statistics, problem.constraints, np.ones((4, 4)), discrete)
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
    ours = np.array(
        [sum(family_of(search, graph, at).bic for at in range(4)) for graph in all_graphs()]
    )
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


def tangled(seed, n_nodes=8):
    """Scores that all share a few causes, so that a search must often undo its moves."""
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(300, 3)) @ rng.normal(size=(3, n_nodes))
    return pd.DataFrame(table + rng.normal(size=table.shape)).add_prefix("v")


def search_on(problem, discount=1.0):
    rows = prepare_rows(problem.values, problem.layout)
    if problem.layout.discrete:
        rows = DiscreteRows(problem.values, problem.layout, problem.constraints.tier)
    statistics, shape = rows.expect(rows.start())[0], problem.constraints.allowed.shape
    return Search(statistics, problem.constraints, discount * np.ones(shape)), statistics


def toggles(search, parents, child):
    """Each parent that may be toggled, with the score that the search holds for that."""
    family = family_of(search, parents, child)
    allowed = np.flatnonzero(search.rules.allowed[child])
    return {node: family.bic + family.gains[node] for node in allowed}


def family_of(search, parents, child):
    return search.family(child, frozenset(np.flatnonzero(parents[child]).tolist()))


@pytest.mark.parametrize("seed", range(8))
def test_tabu_makes_the_moves_of_the_literal_search(seed):
    survey = tangled(seed)
    tiers = [list(survey)[: 3 * (seed % 2)], list(survey)[3 * (seed % 2) :]]
    problem = bayesnet.MeanImputation(tiers)._pose(survey)
    family = cache(
        lambda child, row: oracles.gaussian_bic(problem.values, child, np.flatnonzero(row))
    )
    expected = oracles.tabu_search(
        lambda graph: sum(family(child, tuple(row)) for child, row in enumerate(graph.tolist())),
        problem.constraints.allowed,
    )
    found = search_on(problem)[0].tabu(np.zeros((8, 8), dtype=bool))
    np.testing.assert_array_equal(found, expected)


def test_a_category_is_added_and_removed_with_all_its_dummies():
    rng, survey = np.random.default_rng(0), tangled(0, 3)
    for name, n_levels in {"a": 4, "b": 3}.items():
        ranks = (survey["v0"] + survey["v2"] + rng.normal(0, 3, 300)).rank()
        survey[name] = pd.qcut(ranks, n_levels, labels=list("wxyz"[:n_levels]))
    problem = bayesnet.MeanImputation(
        [[name] for name in ["a", "b", "v0", "v1", "v2"]], roots=["b"]
    )._pose(survey)
    search, values = search_on(problem)[0], problem.values
    table = np.column_stack([values[:, :1] == [1, 2, 3], values[:, 1:2] == [1, 2], values[:, 2:]])
    owners = np.array([0, 0, 0, 1, 1, 2, 3, 4])

    def bic(chosen):
        return oracles.gaussian_bic(table, 7, np.flatnonzero(chosen[owners]))

    for chosen in itertools.product([False, True], repeat=4):
        parents = np.zeros((5, 5), dtype=bool)
        parents[4, :4] = chosen
        own = family_of(search, parents, 4).bic
        for node, score in toggles(search, parents, 4).items():
            expected = bic(parents[4] ^ (np.arange(5) == node)) - bic(parents[4])
            assert score - own == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("discount", [1.0, 0.8, 0.1])
def test_tables_are_scored_on_every_draw_of_those_who_stayed(discount):
    rng, scores = np.random.default_rng(0), tangled(1, 12)
    scores = scores.mask(rng.random(scores.shape) < 0.2)
    scores.iloc[:50, 6:] = np.nan
    survey = pd.concat(
        [bayesnet.discretise(scores[[v]], 2 + k % 5) for k, v in enumerate(scores)], axis=1
    )
    problem = bayesnet.StructuralEM([list(survey)[:6], list(survey)[6:]])._pose(survey)
    search, statistics = search_on(problem, discount)
    draws, n_levels = statistics.levels.reshape(12, -1).T, problem.layout.n_levels

    def bic(child, chosen):
        kept, more = draws[draws[:, child] >= 0], n_levels[chosen] - 1
        likelihood = oracles.discrete_likelihood(kept, child, list(np.flatnonzero(chosen))) / 8
        price = max(np.log(300) / 2 * np.prod(1 + discount * more), np.prod(1 + more))
        return likelihood - price * (n_levels[child] - 1)

    parents = np.tril(rng.random((12, 12)) < 0.35, -1)
    assert (draws[:, 11] < 0).sum() == 8 * 50 and parents.sum(axis=1).max() >= 3
    for child in (0, 4, 8, 11):
        assert family_of(search, parents, child).bic == pytest.approx(bic(child, parents[child]))
        for node, score in toggles(search, parents, child).items():
            assert score == pytest.approx(bic(child, parents[child] ^ (np.arange(12) == node)))


def test_a_search_that_must_forget_finds_the_same_graph(monkeypatch):
    survey = tangled(0, 20)
    expected = bayesnet.StructuralEM().fit(survey).arcs_
    monkeypatch.setattr(searching, "REMEMBERED_GAINS", 40)
    pd.testing.assert_frame_equal(bayesnet.StructuralEM().fit(survey).arcs_, expected)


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
    chosen = choose_donors(codes, 2, donors, takers, 4, 5, rng.random(60))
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
