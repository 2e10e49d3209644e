"""Ordinary surveys on which a network can go wrong, and the rules that prevent it."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from benchmarks.troubles import bayesnet as troubles
from helpers import bayesnet
from helpers.bayesnet import StructuralEM, synthetic
from helpers.bayesnet.evaluate import compare_graphs
from helpers.bayesnet.networks.discrete import DiscreteRows
from helpers.bayesnet.recommended import structural_em
from tests.bayesnet import oracles


def test_the_prior_does_not_blur_a_chain_of_body_weights():
    studies = [troubles.body_weights(seed) for seed in range(10)]
    models = [StructuralEM(study.tiers).fit(study.survey) for study in studies]
    pairs = zip(models, studies, strict=True)
    assert sum(compare_graphs(model.graph_, study.graph)["shd"] for model, study in pairs) <= 2
    slopes = pd.concat(model.arcs_ for model in models).query("source == 'w2' and target == 'w3'")
    assert slopes["coefficient"].median() == pytest.approx(1, abs=0.02)


def test_the_prior_helps_with_few_people_and_many_columns(monkeypatch):
    study = synthetic.make_benchmark(1060, random_state=0)
    few, rest = study.survey[:60], study.survey[60:]
    shrunk = StructuralEM(study.tiers).fit(few).score(rest)
    monkeypatch.setattr(structural_em, "PRIOR_PEOPLE", 0)
    assert shrunk > StructuralEM(study.tiers).fit(few).score(rest) + 2


@pytest.mark.parametrize("make", [StructuralEM, StructuralEM.as_published])
def test_height_measured_twice_is_no_exact_function(make):
    study = troubles.height_twice(0)
    assert study.complete.corr().loc["h0", "h1"] == pytest.approx(0.9998, abs=5e-5)
    arcs = make(study.tiers).fit(study.survey).arcs_.set_index(["source", "target"])
    assert arcs.loc[("h0", "h1"), "coefficient"] == pytest.approx(1, abs=0.05)


def test_a_close_measure_is_told_from_a_rounded_copy_by_its_misses():
    survey = oracles.chain(gaps=0)
    close = survey["a"] + np.random.default_rng(1).normal(0, 0.003, len(survey))
    assert StructuralEM().fit(survey.assign(f=close)).graph_.to_undirected().has_edge("a", "f")
    with pytest.raises(ValueError, match="exact function"):
        StructuralEM().fit(survey.assign(f=survey["a"].round(2)))


@pytest.mark.parametrize("name", ["condition", "group", "zzz"])
def test_a_name_changes_no_arc(name):
    survey = oracles.chain().assign(b=lambda table: (table["b"] / 15).round().clip(1, 5))
    renamed = StructuralEM().fit(survey.rename(columns={"b": name})).graph_
    expected = nx.relabel_nodes(StructuralEM().fit(survey).graph_, {"b": name})
    assert nx.utils.graphs_equal(renamed, expected) and renamed.degree[name] == 2


def test_names_decide_no_tie_in_a_large_network():
    study = synthetic.make_benchmark(400, random_state=0)
    names = {name: name[::-1] for name in study.survey}
    tiers = [[names[name] for name in tier] for tier in study.tiers]
    renamed = StructuralEM(tiers).fit(study.survey.rename(columns=names)).graph_
    expected = StructuralEM(study.tiers).fit(study.survey).graph_
    assert set(renamed.edges) == {(names[a], names[b]) for a, b in expected.edges}


def test_a_discrete_arc_pays_for_the_rows_that_can_show_it():
    rng = np.random.default_rng(0)
    sizes = {"early": 3, "yes_no": 2, "middle": 3, "late": 3}
    survey = pd.DataFrame(
        {name: rng.integers(n, size=200) for name, n in sizes.items()}, dtype=float
    )
    survey.loc[:49, "middle"] = survey.loc[:149, "late"] = survey.loc[190:, "early"] = np.nan
    tiers = [["early", "yes_no"], ["middle"], ["late"]]
    problem = StructuralEM(tiers)._pose(survey.astype("category"))
    shares = DiscreteRows(problem.values, problem.layout, problem.constraints.tier).penalty_shares()
    share = pd.DataFrame(shares, problem.layout.names, problem.layout.names)
    assert share.loc["middle", "yes_no"] == 1  # two parameters: no relief
    assert share.loc["middle", "early"] == pytest.approx(150 / 200 * 140 / 150)
    assert share.loc["late", "early"] == pytest.approx(0.5 * 40 / 50)  # the relief stops at a half


def test_that_relief_finds_more_true_arcs_and_hardly_a_false_one():
    totals = {}
    for safeguards in (True, False):
        counts = []
        for study in (synthetic.make_study(random_state=seed) for seed in range(10, 13)):
            model = StructuralEM(study.tiers, safeguards=safeguards)
            graph = model.fit(bayesnet.discretise(study.survey, "paper")).graph_
            counts.append(compare_graphs(graph, study.graph))
        totals[safeguards] = sum(counts) / 3
    assert totals[True]["found"] > totals[False]["found"] + 4 and totals[True]["false"] < 2


def test_two_rare_behaviours_of_the_same_person_are_no_copy():
    survey = oracles.chain(100, gaps=0).assign(early=0.0, late=0.0)
    survey.loc[3, ["early", "late"]] = [4, 7]
    assert "late" in StructuralEM().fit(survey).graph_
