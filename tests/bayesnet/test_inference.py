"""The E-steps, scores and imputations against textbook formulas, enumeration and pgmpy."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import special

from helpers import InputError, bayesnet
from helpers.bayesnet.data.layout import Layout
from helpers.bayesnet.networks import discrete, elimination
from helpers.bayesnet.networks.discrete import DiscreteRows
from helpers.bayesnet.networks.gaussian import GaussianRows
from tests.bayesnet import oracles


@pytest.fixture(scope="module")
def gaussian():
    survey = oracles.chain(gaps=0.35)
    return bayesnet.StructuralEM(random_state=0).fit(survey), survey


def random_discrete(seed):
    """A dense random network of six nodes, and rows with half their cells missing."""
    rng = np.random.default_rng(seed)
    n_levels = rng.integers(2, 4, size=6)
    layout = Layout(tuple("abcdef"), tuple(pd.CategoricalDtype(range(n)) for n in n_levels))
    values = rng.integers(n_levels, size=(40, 6)).astype(float)
    shuffle = rng.permutation(6)
    parents = np.tril(rng.random((6, 6)) < 0.55, -1)[np.ix_(shuffle, shuffle)]
    network = DiscreteRows(values, layout).summarise(values[None]).fit(parents)
    values[rng.random(values.shape) < 0.5] = np.nan
    return network, values


def test_gaussian_scores_and_guesses_match_the_textbook(gaussian):
    model, survey = gaussian
    mean, covariance = oracles.joint_gaussian(model)
    rows = survey[mean.index].to_numpy()
    expected = [oracles.gaussian_posterior(r, mean.to_numpy(), covariance.to_numpy()) for r in rows]
    np.testing.assert_allclose(model.score_samples(survey), [e[2] for e in expected], atol=1e-6)
    np.testing.assert_allclose(
        model.impute(survey)[mean.index], [e[0] for e in expected], atol=1e-6
    )


def test_expected_moments_match_the_textbook_in_any_row_order(gaussian):
    model, survey = gaussian
    mean, covariance = oracles.joint_gaussian(model)
    names = list(model._network.layout.names)
    survey, mean = survey[names], mean[names].to_numpy()
    covariance = covariance.loc[names, names].to_numpy()
    filled, spread, _ = zip(
        *(oracles.gaussian_posterior(r, mean, covariance) for r in survey.to_numpy()), strict=True
    )
    expected = np.cov(np.array(filled).T, bias=True) + np.mean(spread, axis=0)
    network, n = model._network, len(survey)
    plain = GaussianRows(survey.to_numpy(), network.layout).expect(network)[0]
    np.testing.assert_allclose(plain.mean, np.mean(filled, axis=0), atol=1e-6)
    np.testing.assert_allclose(plain.covariance, expected, atol=1e-5)
    shrunk = GaussianRows(survey.to_numpy(), network.layout, prior=10).expect(network)[0]
    unshared = 1 - (survey.rank().corr() - np.eye(5)).pow(2).max()
    prior = np.diag(10 * survey.var(ddof=0) * unshared / n)
    np.testing.assert_allclose(shrunk.covariance, expected + prior, atol=1e-5)


def test_pgmpy_predicts_what_we_impute():
    survey = oracles.trial()
    model = bayesnet.StructuralEM([["arm", "before"], ["after"]]).fit(survey)
    evidence = pd.get_dummies(survey[["arm", "before"]], prefix_sep="=", dtype=float)
    exported = model.to_pgmpy()
    assert exported.check_model()
    theirs = exported.predict_probability(evidence.drop(columns="arm=control"))[1]
    np.testing.assert_allclose(
        theirs[:, 0], model.impute(survey.assign(after=np.nan))["after"], atol=1e-5
    )


def test_pgmpy_never_gets_two_nodes_of_one_name():
    survey = oracles.trial().rename(columns={"before": "arm=plus"})
    with pytest.raises(InputError, match="both a column and a level: 'arm=plus'"):
        bayesnet.StructuralEM().fit(survey).to_pgmpy()


def test_pgmpy_reads_a_table_whose_parents_differ_in_their_levels():
    scores = oracles.chain(4000, gaps=0)
    cuts = {"a": 2, "c": 4, "d": 3}
    survey = pd.concat([bayesnet.discretise(scores[[v]], n) for v, n in cuts.items()], axis=1)
    table = bayesnet.MeanImputation(required=[("a", "d"), ("c", "d")]).fit(survey).to_pgmpy()
    shares = survey.groupby(["a", "c"])["d"].value_counts(normalize=True)
    for (a, c, d), share in shares.items():
        assert table.get_cpds("d").get_value(a=a, c=c, d=d) == pytest.approx(share, abs=0.002)


def test_a_missing_category_is_summed_out_and_guessed():
    survey = oracles.trial(effects=(0, 4, -4))
    survey.loc[::4, "arm"] = None
    model = bayesnet.StructuralEM([["arm", "before"], ["after"]]).fit(survey)
    hidden = survey[survey["arm"].isna()]
    arms = ["control", "basic", "plus"]
    by_arm = np.array([model.score_samples(hidden.assign(arm=arm)) for arm in arms])
    np.testing.assert_allclose(model.score_samples(hidden), special.logsumexp(by_arm, axis=0))
    assert model.impute(hidden)["arm"].tolist() == np.take(arms, by_arm.argmax(axis=0)).tolist()
    slopes = model.arcs_.query("source == 'arm' and target == 'after'").set_index("level")
    np.testing.assert_allclose(slopes.loc[["basic", "plus"], "coefficient"], [4, -4], atol=0.3)


@pytest.mark.parametrize("seed", range(6))
def test_discrete_inference_matches_enumeration(seed):
    network, values = random_discrete(seed)
    joint, rows = oracles.joint_table(network), DiscreteRows(values, network.layout)
    posteriors = [oracles.restricted(joint, row) for row in values]
    np.testing.assert_allclose(
        rows.log_likelihood(network), np.log([p.sum() for p in posteriors]), atol=1e-10
    )
    for posterior, guess in zip(posteriors, rows.best_guess(network), strict=True):
        for node in range(6):
            marginal = posterior.sum(axis=tuple({*range(6)} - {node})) / posterior.sum()
            assert marginal[int(guess[node])] > marginal.max() - 0.06


def test_each_of_the_eight_completions_is_a_posterior_draw():
    network, values = random_discrete(2)
    row = values[np.argmax(np.isnan(values).sum(axis=1) == 3)]
    posterior = oracles.restricted(oracles.joint_table(network), row)
    codes = DiscreteRows(np.tile(row, (20_000, 1)), network.layout).expect(network)[0].levels
    for draws in np.moveaxis(codes, 1, 0):
        seen = np.zeros_like(posterior)
        np.add.at(seen, tuple(draws), 1 / 20_000)
        np.testing.assert_allclose(seen, posterior / posterior.sum(), atol=0.015)


def test_required_arcs_that_make_a_table_too_large_are_refused():
    rng = np.random.default_rng(0)
    survey = pd.DataFrame(rng.integers(25, size=(500, 6)), columns=list("abcdef"))
    with pytest.raises(InputError, match="table of 'f'"):
        bayesnet.StructuralEM(required=[(name, "f") for name in "abcde"]).fit(
            survey.astype("category")
        )


def test_pgmpy_inference_agrees_on_a_discrete_network():
    from pgmpy.inference import VariableElimination

    survey = bayesnet.discretise(oracles.chain(3000), 3)
    model = bayesnet.StructuralEM(random_state=0).fit(survey)
    assert max(degree for _, degree in model.graph_.in_degree) >= 2
    query = VariableElimination(model.to_pgmpy()).query
    for a, d in itertools.product(survey["a"].cat.categories, survey["d"].cat.categories):
        theirs = query(["c"], {"a": a, "d": d}, show_progress=False)
        rows = pd.DataFrame({"a": a, "b": None, "c": theirs.state_names["c"], "d": d, "e": None})
        np.testing.assert_allclose(special.softmax(model.score_samples(rows)), theirs.values)


def test_discrete_parameters_have_a_uniform_prior_of_one_person():
    survey = pd.DataFrame({"a": ["x"] * 15 + ["y"] * 10, "b": ["p"] * 15 + ["p", "q"] * 5})
    model = bayesnet.StructuralEM.as_published(required=[("a", "b")]).fit(survey)
    table = model.to_pgmpy().get_cpds("b").get_values()
    np.testing.assert_allclose(table, [[15.25 / 15.5, 0.5], [0.25 / 15.5, 0.5]])


def test_a_hub_with_many_children_does_not_underflow():
    n = 700
    layout = Layout(tuple(map(str, range(n))), (pd.CategoricalDtype(range(4)),) * n)
    values = np.random.default_rng(0).integers(4, size=(60, n)).astype(float)
    parents = np.zeros((n, n), dtype=bool)
    parents[1:, 0] = True
    network = DiscreteRows(values, layout).summarise(values[None]).fit(parents)
    rows = np.tile(values[0], (5, 1))
    rows[:, 0] = [0, 1, 2, 3, np.nan]
    scores = DiscreteRows(rows, layout).log_likelihood(network)
    assert scores[4] < -745 and scores[4] == pytest.approx(special.logsumexp(scores[:4]))


def test_inference_that_would_exhaust_memory_is_refused():
    side = 14
    n = side + side * (side - 1) // 2
    layout = Layout(tuple(map(str, range(n))), (pd.CategoricalDtype(range(4)),) * n)
    values = np.random.default_rng(0).integers(4, size=(30, n)).astype(float)
    parents = np.zeros((n, n), dtype=bool)
    for child, pair in enumerate(itertools.combinations(range(side), 2), side):
        parents[child, pair] = True
    network = DiscreteRows(values, layout).summarise(values[None]).fit(parents)
    values[:, :side] = np.nan
    with pytest.raises(InputError, match="max_parents"):
        DiscreteRows(values, layout).log_likelihood(network)


def test_a_guess_does_not_depend_on_who_else_is_in_the_table(monkeypatch):
    network, values = random_discrete(1)
    monkeypatch.setattr(discrete, "PEOPLE_PER_VOTE", 70)
    together = DiscreteRows(np.tile(values, (10, 1)), network.layout).best_guess(network)
    alone = [DiscreteRows(row[None], network.layout).best_guess(network)[0] for row in values]
    np.testing.assert_array_equal(together, np.tile(alone, (10, 1)))


@pytest.mark.parametrize("seed", range(4))
def test_the_completions_count_what_enumeration_expects(seed):
    network, values = random_discrete(seed)
    joint = oracles.joint_table(network)
    total = sum(p / p.sum() for p in (oracles.restricted(joint, row) for row in values))
    completions = DiscreteRows(np.tile(values, (200, 1)), network.layout).expect(network)[0]
    for node, counts in enumerate(completions.fit(network.parents).counts):
        expected = np.einsum(total, range(6), [*np.flatnonzero(network.parents[node]), node])
        np.testing.assert_allclose(counts.ravel() / 200, expected.ravel(), atol=0.15)


def test_a_lone_gap_is_drawn_in_proportion():
    survey = pd.DataFrame({"a": list("xxxy" * 200), "b": list("pq" * 400)})
    network = bayesnet.MeanImputation(max_parents=0).fit(survey)._network
    values = network.layout.encode(survey.assign(a=None)[:50])
    draws = DiscreteRows(values, network.layout).expect(network)[0].levels
    assert draws[network.layout.names.index("a")].sum(axis=0).tolist() == [2] * 50


def test_people_with_no_answers_cost_next_to_nothing():
    study = bayesnet.synthetic.make_study(6000, random_state=0)
    levels = bayesnet.discretise(study.survey, 2)
    model = bayesnet.StructuralEM(study.tiers, search="tabu").fit(levels)
    blank = levels.reindex(list("vwxyz"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(elimination, "ROOM", 0)  # no table may be multiplied out
        assert model.score_samples(blank).tolist() == [0] * 5
        assert model.impute(blank).notna().all(axis=None)


@pytest.mark.parametrize("cut", [False, True])
def test_the_likelihood_never_falls_under_em(cut):
    survey = oracles.chain(2000, gaps=0.4)
    survey = bayesnet.discretise(survey) if cut else survey
    network = bayesnet.MeanImputation().fit(survey)._network
    rows = (DiscreteRows if cut else GaussianRows)(network.layout.encode(survey), network.layout)
    scores = []
    for _ in range(8):
        statistics, score = rows.expect(network)
        network = statistics.fit(network.parents)
        scores.append(score)
    assert np.diff(scores).min() > -1e-6 and scores[-1] > scores[0] + 0.02
