import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge, RidgeCV

from helpers import InputError, topics
from helpers.topics.published import ridge
from helpers.topics.published.collaborative import MIX_PENALTY, descend


def test_descent_follows_the_gradient_of_the_papers_objective_downhill():
    rng = np.random.default_rng(0)
    outcomes = np.where(rng.random((6, 4)) < 0.3, np.nan, rng.normal(size=(6, 4)))
    factors = rng.dirichlet(np.ones(3), 6), rng.normal(size=(3, 4))

    def flat(factors):
        return np.concatenate([factor.ravel() for factor in factors])

    def objective(x):
        mix, effects = x[:18].reshape(6, 3), x[18:].reshape(3, 4)
        penalties = MIX_PENALTY * (mix**2).sum() + 0.3 * (effects**2).sum()
        return np.nansum((outcomes - mix @ effects) ** 2) + penalties

    step = flat(descend(outcomes, *factors, 0.3, 1)) - flat(factors)
    gradient = approx_fprime(flat(factors), objective)
    np.testing.assert_allclose(
        step / np.linalg.norm(step), -gradient / np.linalg.norm(gradient), atol=1e-5
    )
    values = [objective(flat(descend(outcomes, *factors, 0.3, n))) for n in range(30)]
    assert (np.diff(values) < 0).all()


def test_the_topic_model_recovers_a_strong_signal():
    study = topics.synthetic.make_study(150, 10**7, activity=0.9, spatial=0)
    model = topics.CollaborativeTopicModel(8).fit(study.counts, study.outcomes.iloc[::2])
    assert topics.r2_by_disease(study.expected.iloc[1::2], model.predict()).mean() > 0.9
    np.testing.assert_allclose(model.mix_ @ model.effects_, model.predict())


def test_clusters_pool_the_counts_as_y_times_pi(tables):
    counts, outcomes, _ = tables
    soft = pd.DataFrame(
        np.random.default_rng(0).dirichlet(np.ones(6), counts.shape[1]), counts.columns
    )
    inside = topics.CollaborativeTopicModel(4, membership=soft).fit(counts, outcomes)
    outside = topics.CollaborativeTopicModel(4).fit(counts @ soft, outcomes)
    # The two sort their areas differently, and so start from different points.
    assert inside.profiles_.shape == (4, 6)
    assert (inside.predict() - outside.predict()).std().max() < 0.2 * outcomes.std().min()


def test_categories_in_no_cluster_are_kept_and_reported(town, tables):
    counts, outcomes, _ = tables
    membership = pd.get_dummies(town.clusters).astype(float).drop(counts.columns[0])
    model = topics.CollaborativeTopicModel(4, membership=membership).fit(counts, outcomes)
    assert counts.columns[0] in model.profiles_ and counts.columns[0] in model.report_[-1]
    with pytest.raises(InputError, match="not those of membership"):
        model.set_params(membership=membership.rename(index=str.upper)).fit(counts, outcomes)
    with pytest.raises(InputError, match="add up to 1"):
        model.set_params(membership=membership * 2).fit(counts, outcomes)


def test_ridge_and_its_tuning_equal_scikit_learns():
    rng = np.random.default_rng(0)
    x = rng.random((40, 6))
    y = x @ rng.normal(size=(6, 3)) + rng.normal(size=(40, 3))
    y[30:] = np.nan
    penalty = RidgeCV(ridge.PENALTIES, fit_intercept=False).fit(x[:30], y[:30]).alpha_
    assert ridge.choose_penalty(x, y) == pytest.approx(penalty)
    expected = Ridge(penalty, fit_intercept=False).fit(x[:30], y[:30]).coef_.T
    np.testing.assert_allclose(ridge.ridge_weights(x, y, penalty), expected)


def test_pmf_equals_alternating_least_squares_and_gives_zero_to_unsurveyed_areas(tables):
    counts, outcomes, _ = tables
    predicted = topics.PMF(penalty=0.2).fit(counts, outcomes).predict()
    assert (predicted.drop(outcomes.index) == 0).all(axis=None)

    def best_rows(table, fixed):
        rows = []
        for row in table:
            seen = fixed[~np.isnan(row)]
            rows.append(
                np.linalg.solve(seen.T @ seen + 0.2 * np.eye(3), seen.T @ row[~np.isnan(row)])
            )
        return np.array(rows)

    diseases = np.eye(3)
    for _ in range(60):
        areas = best_rows(outcomes.to_numpy(), diseases)
        diseases = best_rows(outcomes.to_numpy().T, areas)
    np.testing.assert_allclose(predicted.loc[outcomes.index], areas @ diseases.T, atol=1e-4)
    with pytest.warns(ConvergenceWarning):
        assert not topics.PMF(max_iter=1).fit(counts, outcomes).converged_


@pytest.mark.parametrize("method", ["boosting", "svr"])
@pytest.mark.parametrize(("activity", "low", "high"), [(0.9, 0.6, 1), (0, -0.15, 0.05)])
def test_history_helps_only_if_a_pattern_persists(method, activity, low, high):
    study = topics.synthetic.make_study(200, 1000, activity=activity, spatial=0, persistence=1)
    history = topics.evolution_rates(study.prevalence).loc[:2012]
    model = topics.HistoryRegression(history, method).fit(study.counts, study.outcomes.iloc[::2])
    assert low < topics.r2_by_disease(study.outcomes.iloc[1::2], model.predict()).mean() < high


def test_a_history_that_holds_the_answers_is_refused(town):
    model = topics.HistoryRegression(topics.evolution_rates(town.prevalence))
    with pytest.raises(InputError, match="outcomes themselves, under 2013"):
        model.fit(town.counts, town.outcomes)
