import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks.troubles import cascades as troubles
from helpers import cascades
from helpers.cascades import evaluate, synthetic
from helpers.cascades.recommended.background import RIDGE, BackgroundRegression
from helpers.cascades.recommended.detection import weigh_evidence


def dense_design(seen):
    days = seen.days
    routine = days["person"].astype(str) + "/" + (days["day"] % 7).astype(str)
    parts = [pd.get_dummies(routine), pd.get_dummies(days["day"]), np.ones(len(days))]
    parts += [days["yesterday"], days["week_before"]]
    return np.column_stack(parts).astype(float), days["success"].to_numpy()


def test_the_background_alone_matches_scikit_learn(small_seen):
    x, y = dense_design(small_seen)
    peer = LogisticRegression(alpha=RIDGE, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    ours = BackgroundRegression(small_seen, n_blocks=0).result.predict(small_seen)
    assert np.allclose(ours, expit(x @ peer.fit(x, y).coef_[0]), atol=0.01)


def test_the_joint_fit_and_its_widening_match_the_dense_algebra(small):
    lifted = synthetic.plant_influence(small.messages, small.steps, 0.3)
    small_seen = cascades.exposures_from_messages(small.messages, lifted)
    x, y = dense_design(small_seen)
    senders = small_seen.days["senders"].to_numpy()

    def loss(point):
        weights, force = point[:-1], point[-1]
        background = expit(x @ weights)
        failure = (1 - background) * np.exp(-force * senders)
        slope = np.where(y, -failure / (1 - failure), 1)
        value = RIDGE / 2 * weights @ weights - np.log(np.where(y, 1 - failure, failure)).sum()
        return value, np.append(RIDGE * weights + (slope * background) @ x, slope @ senders)

    bounds = [(None, None)] * x.shape[1] + [(0, 5)]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-12)
    ours = BackgroundRegression(small_seen, n_blocks=1)
    background = expit(x @ best.x[:-1])
    assert best.x[-1] > 0.02
    assert ours.log_likelihood == pytest.approx(-best.fun, abs=0.01)
    assert np.allclose(ours.chance, background, atol=0.02)

    failure = (1 - background) * np.exp(-best.x[-1] * senders)
    slopes = np.column_stack([background[:, None] * x, senders])
    joint = (slopes.T * failure / (1 - failure)) @ slopes + np.diag([RIDGE] * x.shape[1] + [12])
    factor = np.sqrt(np.linalg.inv(joint)[-1, -1] * joint[-1, -1])
    assert ours.widening() == pytest.approx(factor, rel=0.02)


def test_confounders_fool_a_constant_background_and_not_the_default():
    nulls = {name: [name] for name in synthetic.CONFOUNDERS}
    results = evaluate.false_alarms(nulls, n_studies=2).set_index("background")
    ours, naive = results.loc["by trial"], results.loc["constant"]
    assert ours["any_influence"].sum() <= 1
    assert ours["probability"].mean() < 0.015
    assert (naive.groupby("null")["probability"].mean() > 0.03).all()


@pytest.mark.parametrize("trouble", troubles.TROUBLES)
def test_real_life_raises_no_alarm(trouble):
    studies = [troubles.programme(0, trouble, seed=seed) for seed in range(2)]
    assert not any(weigh_evidence(cascades.exposures_from_messages(*s))[0] for s in studies)


def test_congratulations_fool_the_same_day_rule():
    results = evaluate.false_alarms({"praise": ["congratulations"]}, n_studies=2, lag=0)
    assert results["any_influence"].all()


@pytest.mark.parametrize("seed", range(2))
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
    logs = [events.assign(time=np.random.default_rng(s).random(len(events))) for s in range(15)]
    z = [
        cascades.detect_influence(cascades.exposures_from_cascades(study.network, e)).z
        for e in logs
    ]
    assert abs(np.mean(z)) < 0.8
    assert 0.6 < np.std(z) < 1.4
