"""What is believed of a disease's settings, and what diseases can teach each other about them.

The settings are logarithms: of the variance of areas' own effects, of the field's range, and of
each part's variance. Each is measured from its usual value, so zero is a fair guess in any unit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

OWN, RANGE, PARTS = 0, 1, slice(2, None)
# Usually, areas' own effects make up about half the variance, and each part a little.
OWN_SHARE, PART_SHARE = 0.5, 0.04
# Before the data, a variance is known to within a factor of 12 or so, and the range to within
# 2. That keeps a few areas from setting a variance to zero, and is lost among many.
VARIANCE_SD, RANGE_SD = 2.5, 0.7
# No setting strays further than this, or an outcome without noise would drive one to infinity.
FURTHEST = 15.0
# EM on a handful of numbers costs nothing, and has settled well before this.
POOLING_ROUNDS = 30


class Belief(NamedTuple):
    """A normal distribution over the settings."""

    mean: np.ndarray
    precision: np.ndarray


def vague_prior(n_parts: int) -> Belief:
    deviations = np.array([VARIANCE_SD, RANGE_SD, *[VARIANCE_SD] * n_parts])
    return Belief(np.zeros(len(deviations)), np.diag(deviations**-2))


def pooled_prior(posteriors: Sequence[Belief], vague: Belief) -> Belief:
    """Learn by EM how settings vary between diseases, from their fits under the vague prior.

    The vague prior counts as one more disease. So a few diseases teach little, and one that is
    unlike the rest can still go its own way.
    """
    n = len(posteriors)
    if n == 1:
        return vague
    means, precisions = map(np.array, zip(*posteriors, strict=True))
    pulls, evidence = np.matvec(precisions, means), precisions - vague.precision
    centre, precision = vague
    for _ in range(POOLING_ROUNDS):
        covariances = np.linalg.inv(evidence + precision)
        means = np.matvec(covariances, pulls + precision @ centre)
        centre = np.linalg.solve(n * precision + vague.precision, precision @ means.sum(axis=0))
        scatter = (means - centre).T @ (means - centre) + covariances.sum(axis=0)
        precision = np.linalg.inv((scatter + np.linalg.inv(vague.precision)) / (n + 1))
    return Belief(centre, precision)
