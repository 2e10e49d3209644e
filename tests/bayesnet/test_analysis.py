"""Bootstrap, averaging, cross-validation, effects and questions about graphs."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers import InputError, bayesnet, report
from helpers.bayesnet import StructuralEM, evaluate, treatment_effect
from tests.bayesnet import oracles

TIERS = [["arm", "before"], ["after"]]


def strengths(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "strength", "direction"])


def test_the_threshold_minimises_the_l1_distance():
    rng = np.random.default_rng(0)
    for _ in range(30):
        values = rng.beta(rng.uniform(0.2, 2), 0.5, size=25)
        threshold = bayesnet.estimated_threshold(pd.DataFrame({"strength": values}))
        assert threshold == oracles.l1_threshold(values)


def test_averaging_keeps_strong_arcs_and_breaks_a_cycle_at_its_weakest():
    arcs = [("a", "b", 1, 1), ("b", "c", 0.9, 0.8), ("c", "d", 0.4, 1)]
    turned = bayesnet.averaged_network(strengths(*arcs, ("c", "a", 0.7, 0.6)))
    assert set(turned.edges) == {("a", "b"), ("b", "c"), ("a", "c")}
    dropped = bayesnet.averaged_network(strengths(*arcs, ("c", "a", 0.7, 1)))
    assert set(dropped.edges) == {("a", "b"), ("b", "c")} and "1 left out" in report(dropped)[1]


def test_the_bootstrap_separates_true_arcs_and_admits_unknown_directions():
    survey = oracles.chain(1500)[["a", "b", "c", "e"]]
    model = StructuralEM([["a", "b"], ["c", "e"]], random_state=0).fit(survey)
    table = bayesnet.bootstrap_arcs(model, survey, 30)
    assert (
        table[:2].to_numpy().tolist()
        == [
            [*model.arcs_.iloc[0, :2], 1, pytest.approx(0.5, abs=0.1)],
            ["b", "c", 1, 1],
        ]
        and (table["strength"][2:] < 0.5).all()
    )
    stable = bayesnet.stable_network(
        model, table.assign(strength=table["strength"].where(table["target"] == "c", 0.5))
    )
    assert list(stable.edges) == [("b", "c")]
    assert stable.edges["b", "c"]["terms"][0][1] == pytest.approx(-0.07, abs=0.01)
    shuffled = survey.sample(frac=1, random_state=0).iloc[:, ::-1]
    pd.testing.assert_frame_equal(table, bayesnet.bootstrap_arcs(model, shuffled, 30))


@pytest.mark.parametrize("discrete", [False, True])
def test_resamples_that_lose_a_rare_level_or_column_still_run(discrete):
    survey = oracles.chain(60, gaps=0).assign(site=["x"] * 59 + ["y"])
    survey.loc[2:, "e"] = np.nan
    survey = bayesnet.discretise(survey) if discrete else survey
    trees = bayesnet.MultipleImputation(n_imputations=1)
    for model in (StructuralEM(), StructuralEM.as_published(), bayesnet.MeanImputation(), trees):
        assert bayesnet.bootstrap_arcs(model, survey, 15, random_state=0)["strength"].max() > 0.5


def test_results_do_not_depend_on_n_jobs():
    survey, model = oracles.chain(), StructuralEM(random_state=0)

    def results(n_jobs):
        return [
            bayesnet.bootstrap_arcs(model, survey, 6, n_jobs=n_jobs),
            evaluate.cross_validate({"soft": model}, survey, 3, random_state=0, n_jobs=n_jobs),
            bayesnet.MultipleImputation(random_state=0, n_jobs=n_jobs).fit(survey).arcs_,
        ]

    for serial, parallel in zip(results(1), results(2), strict=True):
        pd.testing.assert_frame_equal(serial, parallel, check_exact=True)


def test_leave_one_out_equals_fitting_without_each_row():
    survey, model = (
        oracles.chain(30, gaps=0.1)[["a", "b"]].dropna(how="all"),
        bayesnet.MeanImputation(),
    )
    expected = [model.fit(survey.drop(row)).score(survey.loc[[row]]) for row in survey.index]
    folds = evaluate.cross_validate({"mean": model}, survey, len(survey))
    np.testing.assert_allclose(sorted(folds["mean"]), sorted(expected))


def test_scoring_guesses_reverses_the_ranking():
    survey = oracles.chain(1500, gaps=0.35)
    models = {"hard": StructuralEM.as_published(), "soft": StructuralEM()}
    winners = [
        evaluate.cross_validate(models, survey, 3, cells=cells, random_state=0).mean().idxmax()
        for cells in ("observed", "imputed")
    ]
    assert winners == ["soft", "hard"]


def test_models_on_different_footings_are_not_compared():
    survey = oracles.chain().assign(e=np.arange(400) % 3)
    with pytest.raises(InputError, match="same tiers and roots"):
        evaluate.cross_validate({"x": StructuralEM(), "y": StructuralEM(roots=["e"])}, survey)


def test_folds_are_compared_by_a_paired_t_test():
    scores = pd.DataFrame(np.random.default_rng(0).normal([0, 1], size=(10, 2)), columns=["x", "y"])
    table = evaluate.compare_folds(scores)
    assert table.loc["x", "p_value"] == pytest.approx(stats.ttest_rel(scores["x"], scores["y"])[1])
    assert table.loc["y", ["difference", "p_value"]].tolist() == [0, 1]


def test_graphs_are_compared_by_kind_of_error():
    truth = nx.DiGraph([("a", "c"), ("b", "c"), ("c", "d")])
    learnt = nx.DiGraph([("a", "c"), ("c", "b"), ("a", "d")])
    counts = evaluate.compare_graphs(learnt, truth).to_dict()
    assert counts == {"found": 2, "missed": 1, "false": 1, "misdirected": 2, "shd": 4}
    with pytest.raises(InputError, match="'d'"):
        evaluate.compare_graphs(truth.subgraph("abc"), truth)


def test_statistics_and_routes_of_a_small_graph():
    graph = nx.DiGraph([("a", "b"), ("b", "c"), ("c", "d"), ("a", "d"), ("e", "a")])
    assert bayesnet.network_statistics(graph).tolist() == [5, 5, 2, 3, 2.4, 2, 1]
    assert set(bayesnet.routes(graph, "a", "d").edges) == set(graph.edges) - {("e", "a")}
    assert list(bayesnet.routes(graph, "a", "d", max_length=2).edges) == [("a", "d")]
    assert not bayesnet.routes(graph, "d", "a").edges


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, s: bayesnet.bootstrap_arcs(m.graph_, s), "not a DiGraph"),
        (lambda m, s: bayesnet.stable_network(m.graph_, strengths()), "not a DiGraph"),
        (lambda m, s: treatment_effect(s, s, "a", "d"), "not a DataFrame"),
        (lambda m, s: evaluate.cross_validate({"soft": StructuralEM}, s), "A model such as"),
        (lambda m, s: evaluate.compare_graphs(m.graph_, m), "graph_"),
        (lambda m, s: bayesnet.network_statistics(nx.DiGraph()), "with nodes"),
        (lambda m, s: bayesnet.routes(m, "a", "d"), "graph_"),
        (lambda m, s: bayesnet.routes(m.graph_, "a", []), "targets is empty"),
        (lambda m, s: bayesnet.plots.network(m, [list(s)]), "graph_"),
    ],
)
def test_a_model_and_a_graph_are_not_mistaken_for_each_other(call, message):
    survey = oracles.chain()
    with pytest.raises(InputError, match=message):
        call(StructuralEM().fit(survey), survey)
