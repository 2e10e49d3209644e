"""Which areas a Gaussian process would learn most from."""

import numpy as np
from scipy import linalg


def choose_areas(columns: np.ndarray, known: np.ndarray, n_areas: int) -> dict[int, float]:
    """Pick areas one at a time, each to remove the most variance from the unknown outcomes.

    An outcome is a free mean, plus ``columns`` with standard normal weights, plus noise of
    variance 1. ``known`` is the share of each area's diseases that is known. Returns, by row in
    order, the share of the first variance, noise apart, that is gone after each.
    """
    prior = linalg.block_diag(0, np.eye(columns.shape[1]))
    columns, unknown = np.insert(columns, 0, 1, axis=1), 1 - known
    root = linalg.cholesky(prior + (columns.T * known) @ columns, lower=True)
    # The posterior covariance between areas is doubt @ doubt.T.
    doubt = linalg.solve_triangular(root, columns.T, lower=True).T
    at_first = unknown @ np.vecdot(doubt, doubt)

    removed: dict[int, float] = {}
    for _ in range(n_areas):
        variance = np.vecdot(doubt, doubt)
        # The sum of each area's squared covariances with all that is unknown.
        reach = np.vecdot(doubt @ ((doubt.T * unknown) @ doubt), doubt)
        gain = unknown * reach / (1 + unknown * variance)
        gain[known == 1] = gain[list(removed)] = -1
        best = int(np.argmax(gain >= gain.max() * (1 - 1e-9)))
        # Surveying it shrinks the doubt along its own direction, and along no other.
        shrink = 1 - (1 + unknown[best] * variance[best]) ** -0.5
        doubt = doubt - shrink * np.outer(doubt @ doubt[best], doubt[best]) / variance[best]
        removed[best] = float(1 - unknown @ np.vecdot(doubt, doubt) / at_first)
    return removed
