"""The models against known truth and a null, on awkward surveys, and as estimators."""

import itertools
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV

import helpers
from helpers import bayesnet, datasets
from helpers.bayesnet import MeanImputation, MultipleImputation, StructuralEM, synthetic
from helpers.bayesnet.evaluate import compare_folds, compare_graphs, cross_validate
from tests.bayesnet import oracles

MODELS = [
    StructuralEM(random_state=0),
    StructuralEM.as_published(),
    MeanImputation(),
    MultipleImputation(n_imputations=3, random_state=0),
]


def errors(study, model, survey=None):
    return compare_graphs(model.fit(study.survey if survey is None else survey).graph_, study.graph)


def test_soft_em_recovers_the_benchmark_where_hard_em_invents_arcs():
    studies = [synthetic.make_benchmark(random_state=seed) for seed in range(3)]
    soft = sum(errors(s, StructuralEM(s.tiers, random_state=0)) for s in studies) / 3
    hard = sum(errors(s, StructuralEM.as_published(s.tiers)) for s in studies) / 3
    assert soft["missed"] < 4 and soft["false"] < 5 < 10 < hard["false"]
    assert soft["shd"] < 0.6 * hard["shd"]


def test_discrete_soft_em_beats_hard_em_on_new_people():
    study = synthetic.make_study(3000, random_state=0)
    levels = bayesnet.discretise(study.survey, "paper")
    soft = StructuralEM(study.tiers, random_state=0).fit(levels[:2000])
    hard = StructuralEM.as_published(study.tiers).fit(levels[:2000])
    assert soft.score(levels[2000:]) > hard.score(levels[2000:]) + 0.3
    found = compare_graphs(soft.graph_, study.graph)
    assert found["found"] > 40 and found["false"] <= 5


@pytest.mark.parametrize(("n_levels", "gaps"), [(3, 0.45), (2, 0.6)])
def test_many_scattered_gaps_do_not_buy_huge_tables(n_levels, gaps):
    study = synthetic.make_benchmark(3000, random_state=11)
    levels = bayesnet.discretise(study.complete, n_levels)
    survey = levels[:2000].mask(np.random.default_rng(0).random((2000, 39)) < gaps)
    model, empty = (StructuralEM(study.tiers, max_parents=most).fit(survey) for most in (None, 0))
    assert model.n_parameters_ < 600
    assert model.score(levels[2000:]) > empty.score(levels[2000:]) + 0.5


def test_unrelated_variables_give_about_the_stated_number_of_arcs():
    study = synthetic.make_study(related=False, text_arm=True, random_state=0)
    model = StructuralEM(study.tiers, roots=["arm"], random_state=0)
    assert errors(study, model)["false"] <= 8
    assert "about 4 arcs by chance" in repr(helpers.report(model))
    assert errors(study, model, bayesnet.discretise(study.survey))["false"] == 0


def test_hard_em_is_the_literal_algorithm():
    survey, tiers = oracles.chain(), [["a", "b"], ["c", "d", "e"]]
    model = MeanImputation(tiers).fit(survey)
    for _ in range(4):
        model = MeanImputation(tiers).fit(model.impute(survey))
    published = StructuralEM.as_published(tiers).fit(survey)
    assert published.n_iter_ == 5
    np.testing.assert_allclose(published.impute(survey), model.impute(survey), atol=1e-6)


def test_without_gaps_the_published_parameters_are_least_squares():
    survey = oracles.chain(gaps=0)
    arcs = StructuralEM.as_published([[name] for name in survey]).fit(survey).arcs_
    into_d = arcs[arcs["target"] == "d"]
    assert list(into_d["source"]) == ["a", "c"]
    slopes = np.linalg.lstsq(survey[["a", "c"]].assign(one=1), survey["d"])[0][:2]
    np.testing.assert_allclose(into_d["coefficient"], slopes)
    np.testing.assert_allclose(
        into_d["standardised"], slopes * survey[["a", "c"]].std() / survey["d"].std()
    )


def test_mean_imputation_takes_an_ordered_mean_and_an_unordered_mode():
    answers = pd.Categorical(["a"] * 11 + ["b"] * 2 + ["c"] * 10 + [None] * 30)
    survey = pd.DataFrame({"plain": answers, "ranked": answers.as_ordered()[::-1]})
    model = MeanImputation(forbidden=[("plain", "ranked"), ("ranked", "plain")]).fit(survey)
    assert model.impute(survey).iloc[25].tolist() == ["a", "b"]


def test_trees_keep_the_slope_that_mean_imputation_flattens():
    survey = oracles.chain(2000, gaps=0.3)[["a", "b"]]
    trees = MultipleImputation([["a"], ["b"]], random_state=0).fit(survey)
    means = MeanImputation([["a"], ["b"]]).fit(survey)
    assert trees.arcs_["coefficient"].item() == pytest.approx(8, abs=1)
    assert means.arcs_["coefficient"].item() < 6.5


@pytest.mark.parametrize("coded", [False, True])
def test_three_arms_are_one_node_and_no_dose(coded):
    survey = oracles.trial(2000)
    if coded:
        survey["arm"] = survey["arm"].map({"control": 1, "basic": 2, "plus": 3})
    model = StructuralEM([["before"], ["after"]], roots=["arm"]).fit(survey)
    slopes = model.arcs_.query("source == 'arm' and target == 'after'")["coefficient"]
    np.testing.assert_allclose(slopes, [1, -1], atol=0.15)
    assert set(model.graph_) == set(survey)
    assert model.impute(survey)["arm"].equals(survey["arm"])


def test_a_pair_with_few_rows_in_common_gets_no_arc():
    survey = oracles.chain(gaps=0)
    survey.loc[210:, "a"] = survey.loc[:199, "b"] = np.nan
    model = StructuralEM(random_state=0).fit(survey)
    assert not model.graph_.to_undirected().has_edge("a", "b")
    assert model.not_assessable_.to_numpy().tolist() == [["a", "b", 10]]


def test_skewed_columns_are_searched_as_normal_scores_and_fitted_in_their_units():
    survey = oracles.chain(1000, gaps=0.1)
    skewed = survey.assign(c=np.exp(1.5 * survey["c"]))
    tiers = [[name] for name in survey]
    model = StructuralEM(tiers, random_state=0).fit(skewed)
    assert model.skewed_ == ["c"]
    assert set(model.graph_.edges) == {("a", "b"), ("b", "c"), ("c", "d"), ("a", "d")}
    assert set(StructuralEM(tiers, safeguards=False).fit(skewed).graph_.edges) != set(
        model.graph_.edges
    )
    assert model.impute(skewed)["c"].mean() == pytest.approx(skewed["c"].mean(), rel=0.1)


def test_a_mostly_missing_column_keeps_its_arcs():
    found = {True: 0, False: 0}
    for seed, safeguards in itertools.product(range(3), found):
        study = synthetic.make_benchmark(random_state=seed)
        name = max(study.tiers[1], key=study.graph.degree)
        survey = study.complete.copy()
        survey.loc[np.random.default_rng(seed).random(len(survey)) < 0.85, name] = np.nan
        model = StructuralEM(study.tiers, safeguards=safeguards, random_state=0).fit(survey)
        neighbours = (set(nx.all_neighbors(graph, name)) for graph in (model.graph_, study.graph))
        found[safeguards] += len(set.intersection(*neighbours))
    assert found[True] > found[False] + 3


def test_on_help_the_default_predicts_best_and_helps_even_with_100_rows():
    survey = datasets.load_help_trial()
    assert survey.shape == (470, 38) and len(survey.dropna()) == 90
    rules = {"tiers": bayesnet.tiers_from_waves(survey), "roots": ["arm"]}
    assert [len(tier) for tier in rules["tiers"]] == [10, 7, 7, 7, 7]
    soft = StructuralEM(**rules, random_state=0)
    models = {
        "mean": MeanImputation(**rules),
        "hard": StructuralEM.as_published(**rules),
        "soft": soft,
    }
    table = compare_folds(cross_validate(models, survey, 5, random_state=0))
    assert (table.loc[["mean", "hard"], "difference"] < -1).all() and not table["ahead"].any()
    few, rest = survey[::5], survey.drop(survey.index[::5])
    assert soft.fit(few).score(rest) > StructuralEM(**rules, max_parents=0).fit(few).score(rest)


def test_more_variables_than_a_machine_word_has_bits():
    rng = np.random.default_rng(0)
    walk = pd.DataFrame(rng.normal(size=(1500, 130)), columns=[f"v{k:03}" for k in range(130)])
    for before, after in itertools.pairwise(walk):
        walk[after] += 0.6 * walk[before]
    tiers = [list(walk.columns[:70]), list(walk.columns[70:])]
    graph = StructuralEM(tiers, random_state=0).fit(walk.mask(rng.random(walk.shape) < 0.1)).graph_
    assert all(
        graph.to_undirected(as_view=True).has_edge(*pair) for pair in itertools.pairwise(walk)
    )


@pytest.mark.parametrize("discrete", [False, True])
@pytest.mark.parametrize("model", MODELS, ids=["soft", "hard", "mean", "trees"])
def test_order_ids_cloning_and_pickling_change_nothing(model, discrete):
    survey = bayesnet.discretise(oracles.chain()) if discrete else oracles.chain()
    untouched = survey.copy(deep=True)
    shuffled = survey.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
    first = clone(model).fit(survey)
    second = pickle.loads(pickle.dumps(clone(first).fit(shuffled.rename(index="id{}".format))))
    pd.testing.assert_frame_equal(first.arcs_, second.arcs_, check_exact=True)
    filled = first.impute(survey)
    pd.testing.assert_frame_equal(filled, second.impute(shuffled).reindex_like(survey))
    assert filled.notna().all().all()
    pd.testing.assert_frame_equal(filled.where(survey.notna()), survey)
    first.impute(survey, n_draws=2)
    pd.testing.assert_frame_equal(survey, untouched)


def test_units_change_no_arc():
    survey = oracles.chain()
    first = StructuralEM(random_state=0).fit(survey)
    second = StructuralEM(random_state=0).fit(
        survey.assign(a=survey["a"] * 1e-9, b=survey["b"] + 1e9)
    )
    np.testing.assert_allclose(first.arcs_["standardised"], second.arcs_["standardised"], atol=1e-5)


def test_nullable_columns_and_booleans_are_read_as_meant():
    survey = oracles.chain().round(0)
    survey["e"] = (survey["e"] > 0).astype(object).where(survey["e"].notna())
    plain = StructuralEM(random_state=0).fit(survey)
    nullable = StructuralEM(random_state=0).fit(survey.convert_dtypes())
    assert plain.score(survey) == pytest.approx(nullable.score(survey.convert_dtypes()))
    assert set(nullable.impute(survey.convert_dtypes())["e"]) == {False, True}


def test_an_unfinished_fit_warns_and_history_starts_empty():
    with pytest.warns(ConvergenceWarning):
        assert not StructuralEM(max_iter=1).fit(oracles.chain()).converged_
    model = StructuralEM(random_state=0).fit(oracles.chain())
    history = model.history_
    assert model.converged_ and history["arcs"].iloc[0] == 0 and len(history) == model.n_iter_ + 1
    assert set(history["graph"].iloc[-1].edges) == set(model.graph_.edges)
    with pytest.raises(NotFittedError):
        StructuralEM().score(oracles.chain())
    with pytest.raises(NotFittedError):
        _ = StructuralEM().history_


def test_scikit_learn_can_tune_a_model():
    search = GridSearchCV(StructuralEM(), {"max_parents": [0, 1, 2]}, cv=3).fit(oracles.chain())
    assert search.best_params_ == {"max_parents": 2}


def test_rows_without_answers_are_counted():
    model = StructuralEM().fit(oracles.chain(gaps=0).reindex(range(403)))
    assert "Left out 3 rows with no answer at all." in helpers.report(model)
