"""Slow, literal versions of the mathematics, written from the formulas."""

import itertools
import math

import numpy as np
from scipy.special import softmax


def em_round(counts, mix, profiles, mix_prior, profile_prior):
    new_mix = np.zeros_like(mix) + mix_prior
    new_profiles = np.zeros_like(profiles) + profile_prior
    for i, c in itertools.product(*map(range, counts.shape)):
        joint = [mix[i, k] * profiles[k, c] for k in range(len(profiles))]
        for k, chance in enumerate(joint):
            new_mix[i, k] += counts[i, c] * chance / sum(joint)
            new_profiles[k, c] += counts[i, c] * chance / sum(joint)
    return new_mix / new_mix.sum(1)[:, None], new_profiles / new_profiles.sum(1)[:, None]


def skip_gram_loss(pairs, vectors, contexts):
    """word2vec's expected loss: one true context and five drawn ones for each pair."""
    noise = pairs.sum(0) ** 0.75 / (pairs.sum(0) ** 0.75).sum()
    total = 0.0
    for word, row in enumerate(pairs):
        scores = contexts @ vectors[word]
        total += row @ np.logaddexp(0, -scores) + row.sum() * 5 * noise @ np.logaddexp(0, scores)
    return total


def matern(points, range_km):
    def one(p, q):
        d = math.sqrt(3) * math.dist(p, q) / range_km
        return (1 + d) * math.exp(-d)

    return np.array([[one(p, q) for q in points] for p in points])


def kriging(signal, y):
    """Ordinary kriging with unit noise and an unknown scale, by dense inverses.

    Returns the log evidence, and the mean and variance of a new measurement in every area.
    """
    seen = ~np.isnan(y)
    n, y = seen.sum(), y[seen]
    covariance = signal[np.ix_(seen, seen)] + np.eye(n)
    inverse = np.linalg.inv(covariance)
    mean = inverse.sum(0) @ y / inverse.sum()
    residual = (y - mean) @ inverse @ (y - mean)
    log_det = np.linalg.slogdet(covariance)[1] + np.log(inverse.sum())
    weights = signal[:, seen] @ inverse
    spread = 1 + np.diag(signal) - (weights * signal[:, seen]).sum(1)
    spread += (1 - weights.sum(1)) ** 2 / inverse.sum()
    evidence = -0.5 * (log_det + (n - 1) * np.log(residual))
    return evidence, mean + weights @ (y - mean), spread * residual / (n - 3)


def averaged_kriging(activity, correlations, outcomes, strengths):
    """By disease, the mean and variance over the whole grid, with the others' prior."""
    grid = list(itertools.product(strengths, strengths, correlations))
    fits = {
        disease: [
            kriging(a * activity @ activity.T + b * near, y.to_numpy()) for a, b, near in grid
        ]
        for disease, y in outcomes.items()
    }
    weights = {disease: np.zeros(len(grid)) for disease in fits}
    for _ in range(4):
        before = dict(weights)
        for disease in fits:
            prior = 1 / len(grid) + sum(before[other] for other in fits if other != disease)
            weights[disease] = softmax(np.log(prior) + [fit[0] for fit in fits[disease]])
    for disease, weight in weights.items():
        _, means, variances = map(np.array, zip(*fits[disease], strict=True))
        mean = weight @ means
        yield disease, mean, weight @ (variances + means**2) - mean**2


def unknown_variance(signal, seen, targets):
    """The summed posterior variance of the targets, with a nearly flat prior on the mean."""
    prior = signal + 1e4
    gain = prior[:, seen] @ np.linalg.inv(prior[np.ix_(seen, seen)] + np.eye(len(seen)))
    return np.diag(prior - gain @ prior[seen])[targets].sum()


def transitions_by_loop(checkins, max_hours):
    found = {}
    for _, visits in checkins.groupby("user"):
        rows = sorted(zip(visits["time"], visits["category"], strict=True))
        for (start, source), (end, target) in itertools.pairwise(rows):
            if (end - start).total_seconds() <= max_hours * 3600:
                found[source, target] = found.get((source, target), 0) + 1
    return found
