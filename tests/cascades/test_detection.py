import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from helpers import cascades
from helpers.cascades import evaluate, synthetic
from helpers.cascades.recommended.background import RIDGE, BackgroundRegression


def dense_design(seen):
    days = seen.days
    routine = days["person"].astype(str) + "/" + (days["day"] % 7).astype(str)
    parts = [pd.get_dummies(routine), pd.get_dummies(days["day"]), np.ones(len(days))]
    parts += [days["yesterday"], days["week_before"], np.minimum(days["senders"], 3)]
    return np.column_stack(parts).astype(float), days["success"].to_numpy()


def test_the_regression_matches_scikit_learn(small_seen):
    x, y = dense_design(small_seen)
    peer = LogisticRegression(C=1 / RIDGE, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    weights = peer.fit(x, y).coef_[0]
    chance = expit(x @ weights)
    covariance = np.linalg.inv((x.T * chance * (1 - chance)) @ x + RIDGE * np.eye(len(weights)))
    ours = BackgroundRegression(small_seen, message_term=True).fit()
    assert ours.message_z == pytest.approx(weights[-1] / np.sqrt(covariance[-1, -1]), rel=1e-3)
    assert np.allclose(
        ours.result().predict(small_seen), expit(x[:, :-1] @ weights[:-1]), atol=1e-4
    )


def test_the_refit_maximises_the_likelihood_given_the_senders(small_seen):
    x, y = dense_design(small_seen)
    x, miss = x[:, :-1], 0.8 ** small_seen.days["senders"].to_numpy()

    def loss(weights):
        background = expit(x @ weights)
        failure = (1 - background) * miss
        slope = np.where(y, -failure * background / (1 - failure), background)
        value = RIDGE / 2 * weights @ weights - np.log(np.where(y, 1 - failure, failure)).sum()
        return value, RIDGE * weights + slope @ x

    best = minimize(loss, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B", tol=1e-12)
    ours = BackgroundRegression(small_seen).fit(miss).chance_without_messages(np.arange(len(y)))
    assert np.allclose(ours, expit(x @ best.x), atol=0.01)


def test_confounders_fool_a_constant_background_and_not_the_default():
    results = evaluate.false_alarms(n_studies=3).set_index("background")
    ours, naive = results.loc["by trial"], results.loc["constant"]
    assert ours["any_influence"].sum() <= 2
    assert ours["probability"].mean() < 0.01
    assert (naive.groupby("null")["probability"].mean().drop("congratulations") > 0.03).all()


def test_congratulations_fool_the_same_day_rule():
    results = evaluate.false_alarms({"praise": ["congratulations"]}, n_studies=2, lag=0)
    assert results["any_influence"].all()


@pytest.mark.parametrize("seed", range(3))
def test_a_true_effect_is_found_under_all_four_confounders(seed):
    study = synthetic.make_benchmark(
        10_000, influence=0.1, confounders=synthetic.CONFOUNDERS, random_state=seed
    )
    answer = cascades.detect_influence(
        cascades.exposures_from_messages(study.messages, study.steps)
    )
    assert answer.any_influence
    assert answer.probability == pytest.approx(0.1, abs=0.06)


def test_the_shuffle_test_needs_order_and_not_just_company(study):
    events = synthetic.make_cascades(study.network, 0.1, n_cascades=100)
    answer = cascades.detect_influence(
        cascades.exposures_from_cascades(study.network, events, 1, 1)
    )
    assert answer.any_influence
    assert answer.probability == pytest.approx(0.1, abs=0.01)
    # The same friends adopt together, but in no order.
    logs = [events.assign(time=np.random.default_rng(s).random(len(events))) for s in range(30)]
    z = [
        cascades.detect_influence(cascades.exposures_from_cascades(study.network, e)).z
        for e in logs
    ]
    assert abs(np.mean(z)) < 0.6
    assert 0.6 < np.std(z) < 1.4


def test_the_information_on_further_parameters_matches_the_dense_algebra(small_seen):
    x, _ = dense_design(small_seen)
    senders = small_seen.days["senders"].to_numpy()
    effects = np.column_stack([senders, senders * (small_seen.days["person"] % 2)]) / 0.8
    regression = BackgroundRegression(small_seen).fit(0.8**senders)
    background = regression.chance_without_messages(np.arange(len(x)))
    failure = (1 - background) * 0.8**senders
    slopes = np.column_stack([effects, background[:, None] * x[:, :-1]])
    joint = (slopes.T * failure / (1 - failure)) @ slopes
    joint[2:, 2:] += RIDGE * np.eye(len(joint) - 2)
    known, lost = regression.information(sparse.csr_array(effects))
    assert np.allclose(known, joint[:2, :2])
    assert np.allclose(np.linalg.inv(known - lost), np.linalg.inv(joint)[:2, :2], rtol=0.02)
