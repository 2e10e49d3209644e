"""The mixed model's algebra, against dense matrices and numerical integration."""

import numpy as np
import pytest
from scipy import optimize, stats

from helpers.topics.recommended import sampling
from helpers.topics.recommended.features import Part
from helpers.topics.recommended.gaussian_process import Process
from helpers.topics.recommended.settings import Belief, pooled_prior, vague_prior
from helpers.topics.recommended.waves import find_waves
from tests.topics import oracles


@pytest.mark.parametrize("largest_error", [0, 0.01])
def test_settings_means_and_variances_equal_dense_kriging(town, largest_error):
    waves, spectrum = find_waves(town.coordinates.to_numpy(), 1000)
    z = (town.mix - town.mix.mean()).to_numpy()
    y = np.where(np.arange(60) % 4, town.outcomes["Asthma"], np.nan)
    errors, prior = np.linspace(0, largest_error, 60), vague_prior(2)
    survey = sampling.Survey(y, errors, errors + np.inf, sampling.PLAIN)
    process = Process([Part(z), Part(waves, spectrum=spectrum)], survey).fit(
        prior, prior.mean, 1e-6
    )

    def dense(settings):
        own, range_km, a, b = np.exp(process.usual + settings)
        field = waves * np.exp(spectrum(np.log(range_km))) @ waves.T
        return oracles.kriging(a * z @ z.T + b * field + own * np.eye(60), errors, y)

    def loss(settings):
        return settings @ prior.precision @ settings / 2 - dense(settings)[0] - settings[0] / 2

    best = optimize.minimize(loss, np.zeros(4)).x
    np.testing.assert_allclose(process.posterior.mean, best, atol=1e-3)
    _, mean, variance = dense(best)
    moves = optimize.approx_fprime(best, lambda settings: dense(settings)[1], 1e-5)
    variance += np.diag(moves @ np.linalg.solve(process.posterior.precision, moves.T))
    rows = slice(None) if largest_error else np.isnan(y)
    for ours, theirs in zip(process.predict(largest_error > 0), (mean, variance), strict=True):
        np.testing.assert_allclose(ours[rows], theirs[rows], rtol=2e-3, atol=1e-6)


@pytest.mark.parametrize("scale", [sampling.LOG, sampling.LOGIT])
def test_estimates_from_few_cases_equal_numerical_integration(scale):
    rng = np.random.default_rng(0)
    size = rng.integers(5, 60, 2000)

    def law(lean):
        rate = scale.to_data(lean)
        return stats.poisson(size * rate) if scale is sampling.LOG else stats.binom(size, rate)

    cases, prior = law(rng.normal(-2.5, 0.6, 2000)).rvs(random_state=rng), vague_prior(0)
    process = Process([], sampling.Survey(cases / size, 0 * size, size, scale))
    mean, variance = process.fit(prior, prior.mean, 1e-3).predict(True)
    centre, spread = process.weights[0], np.exp(process.logs[0] / 2)
    assert [centre, spread] == pytest.approx([-2.5, 0.6], abs=0.05)
    grid = np.linspace(-7, 1, 200)[:, None]
    weights = stats.norm.pdf(grid, centre, spread) * law(grid).pmf(cases)
    weights /= weights.sum(axis=0)
    np.testing.assert_allclose(mean, (weights * grid).sum(axis=0), atol=0.01)
    np.testing.assert_allclose(variance, (weights * (grid - mean) ** 2).sum(axis=0), rtol=0.05)


@pytest.mark.parametrize("range_km", [1.5, 3, 8])
@pytest.mark.parametrize("max_landmarks", [1000, 50])
def test_waves_come_close_to_the_matern_correlation(town, range_km, max_landmarks):
    points = town.coordinates.to_numpy()
    waves, spectrum = find_waves(points, max_landmarks)
    found = waves * np.exp(spectrum(np.log(range_km))) @ waves.T
    # What all areas share belongs to the model's free mean.
    centred = np.eye(60) - 1 / 60
    assert np.abs(centred @ (found - oracles.matern(points, range_km)) @ centred).mean() < 0.08


def test_the_pooled_prior_finds_how_settings_vary_between_diseases():
    rng, vague = np.random.default_rng(0), vague_prior(0)
    measured = rng.normal([1, -1], [0.5, 1], (2000, 2)) + rng.normal(0, 0.5, (2000, 2))
    precision = 4 * np.eye(2) + vague.precision
    found = pooled_prior(
        [Belief(np.linalg.solve(precision, 4 * x), precision) for x in measured], vague
    )
    np.testing.assert_allclose(found.mean, [1, -1], atol=0.06)
    np.testing.assert_allclose(np.linalg.inv(found.precision), np.diag([0.25, 1]), atol=0.08)
