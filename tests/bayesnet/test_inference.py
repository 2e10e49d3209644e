"""The E-steps, scores and imputations against textbook formulas, enumeration and pgmpy."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import special

from helpers import InputError, bayesnet
from helpers.bayesnet.data.layout import Layout
from helpers.bayesnet.networks import discrete as discrete_module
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
    mean, covariance = (
        mean.sort_index().to_numpy(),
        covariance.sort_index().T.sort_index().to_numpy(),
    )
    filled, spread, _ = zip(
        *(oracles.gaussian_posterior(r, mean, covariance) for r in survey.to_numpy()), strict=True
    )
    expected = np.cov(np.array(filled).T, bias=True) + np.mean(spread, axis=0)
    network, n = model._network, len(survey)
    plain = GaussianRows(survey.to_numpy(), network.layout).expect(network)[0]
    np.testing.assert_allclose(plain.mean, np.mean(filled, axis=0), atol=1e-6)
    np.testing.assert_allclose(plain.covariance, expected, atol=1e-5)
    shrunk = GaussianRows(survey.to_numpy(), network.layout, prior=5).expect(network)[0]
    target = np.diag(survey.var(ddof=0))
    np.testing.assert_allclose(shrunk.covariance, (n * expected + 5 * target) / (n + 5), atol=1e-5)


def test_gaussian_draws_have_the_conditional_distribution(gaussian):
    model, _ = gaussian
    mean, covariance = oracles.joint_gaussian(model)
    names = list("abcde")
    row = np.array([np.nan, 60, np.nan, np.nan, 0])
    centre, spread, _ = oracles.gaussian_posterior(
        row, mean[names].to_numpy(), covariance.loc[names, names].to_numpy()
    )
    rows = GaussianRows(np.tile(row, (40_000, 1)), model._network.layout)
    draws = rows.draw(model._network, np.random.default_rng(0))
    np.testing.assert_allclose(draws.mean(axis=0), centre, atol=0.03)
    np.testing.assert_allclose(np.cov(draws.T), spread, atol=0.05)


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
    with pytest.raises(InputError, match="'arm=plus' names both"):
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
            assert marginal[int(guess[node])] == pytest.approx(marginal.max())


@pytest.mark.parametrize("seed", range(4))
def test_expected_counts_match_enumeration(seed):
    network, values = random_discrete(seed)
    joint, counts = oracles.joint_table(network), []
    reaches = np.linalg.matrix_power(network.parents + np.eye(6), 6) > 0
    for node in range(6):
        informative = values[~np.isnan(values[:, reaches[:, node]]).all(axis=1)]
        total = sum(p / p.sum() for p in (oracles.restricted(joint, row) for row in informative))
        counts.extend(
            np.einsum(total, range(6), [*np.flatnonzero(network.parents[node]), node]).ravel()
        )
    improved = DiscreteRows(values, network.layout).improve(network)[0]
    np.testing.assert_allclose(improved.counts, counts, atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_discrete_draws_have_the_posterior_distribution(seed):
    network, values = random_discrete(seed)
    row = values[np.argmax(np.isnan(values).sum(axis=1) == 4)]
    posterior = oracles.restricted(oracles.joint_table(network), row)
    draws = DiscreteRows(np.tile(row, (50_000, 1)), network.layout).draw(
        network, np.random.default_rng(0)
    )
    seen = np.zeros_like(posterior)
    np.add.at(seen, tuple(draws.astype(int).T), 1 / len(draws))
    np.testing.assert_allclose(seen, posterior / posterior.sum(), atol=0.008)


def test_guesses_by_vote_are_close_to_the_exact_ones(monkeypatch):
    network, values = random_discrete(0)
    joint = oracles.joint_table(network)
    monkeypatch.setattr(discrete_module, "FIRST_ROOM", 1)  # too small for any gap
    for row, guess in zip(
        values, DiscreteRows(values, network.layout).best_guess(network), strict=True
    ):
        posterior = oracles.restricted(joint, row)
        for node in range(6):
            marginal = posterior.sum(axis=tuple({*range(6)} - {node})) / posterior.sum()
            assert guess[node] >= 0 and marginal[int(guess[node])] > marginal.max() - 0.1


def test_a_guess_by_vote_does_not_depend_on_who_else_is_in_the_table(monkeypatch):
    network, values = random_discrete(1)
    monkeypatch.setattr(discrete_module, "FIRST_ROOM", 1)
    together = DiscreteRows(np.tile(values, (10, 1)), network.layout).best_guess(network)
    alone = [DiscreteRows(row[None], network.layout).best_guess(network)[0] for row in values]
    np.testing.assert_array_equal(together, np.tile(alone, (10, 1)))


def test_each_of_the_eight_completions_is_a_posterior_draw():
    network, values = random_discrete(2)
    row = values[np.argmax(np.isnan(values).sum(axis=1) == 3)]
    posterior = oracles.restricted(oracles.joint_table(network), row)
    codes = DiscreteRows(np.tile(row, (20_000, 1)), network.layout).expect(network)[0].codes
    for draws in np.moveaxis(codes, 2, 0):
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


@pytest.mark.parametrize("discrete", [False, True])
def test_the_likelihood_never_falls_under_em(discrete):
    survey = oracles.chain(2000, gaps=0.4)
    survey = bayesnet.discretise(survey) if discrete else survey
    network = bayesnet.MeanImputation().fit(survey)._network
    rows = (DiscreteRows if discrete else GaussianRows)(
        network.layout.encode(survey), network.layout
    )
    scores = []
    for _ in range(8):
        network, score = rows.improve(network)
        scores.append(score)
    assert np.diff(scores).min() > -1e-6 and scores[-1] > scores[0] + 0.02
