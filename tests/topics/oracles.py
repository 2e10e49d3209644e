"""Slow, literal versions of the mathematics, written from the formulas."""

import itertools
import math

import numpy as np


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


def kriging(truth, errors, y):
    """Ordinary kriging by dense inverses, for a covariance of true values and error variances.

    Returns the restricted log-likelihood, and the mean and variance of every area's true value.
    """
    seen = ~np.isnan(y)
    covariance, y = (truth + np.diag(errors))[np.ix_(seen, seen)], y[seen]
    inverse = np.linalg.inv(covariance)
    mean = inverse.sum(0) @ y / inverse.sum()
    log_det = np.linalg.slogdet(covariance)[1] + np.log(inverse.sum())
    weights = truth[:, seen] @ inverse
    variance = np.diag(truth) - (weights * truth[:, seen]).sum(1)
    variance += (1 - weights.sum(1)) ** 2 / inverse.sum()
    evidence = -0.5 * (log_det + (y - mean) @ inverse @ (y - mean))
    return evidence, mean + weights @ (y - mean), variance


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
