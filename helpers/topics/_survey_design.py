"""Which areas a Gaussian process would learn most from."""

import numpy as np
from scipy import linalg, sparse

from helpers.topics._spatial_fields import LandmarkField, invert


class Signal:
    """An outcome without its noise: a free mean, an effect of activity, and a spatial field.

    Its unknowns are the mean, standard normal weights on ``activity``, and the field's values at
    its landmarks, scaled to a variance of ``b``. It is linear in them.
    """

    def __init__(self, activity: np.ndarray, field: LandmarkField | None, b: float) -> None:
        self.dense, self.field, self.b = np.insert(activity, 0, 1, axis=1), field, b
        self.sparse = np.sqrt(b) * field.weights if field else sparse.csr_array((len(activity), 0))
        self.prior_precision = linalg.block_diag(
            0, np.eye(activity.shape[1]), *([field.precision] if field else [])
        )

    def values(self, unknowns: np.ndarray) -> np.ndarray:
        """The signal in every area."""
        d = self.dense.shape[1]
        return self.dense @ unknowns[:d] + self.sparse @ unknowns[d:]

    def row(self, area: int) -> np.ndarray:
        """How one area depends on the unknowns."""
        return np.append(self.dense[area], self.sparse[[area]].toarray())

    def products(self, weight: np.ndarray) -> np.ndarray:
        """The weighted sum over areas of each row's outer product with itself."""
        dense = weight[:, None] * self.dense
        across = self.sparse.T @ dense
        local = (self.sparse.T @ (sparse.diags_array(weight) @ self.sparse)).toarray()
        return np.block([[self.dense.T @ dense, across.T], [across, local]])

    def variances(self, covariance: np.ndarray) -> np.ndarray:
        """The signal's variance in every area, given the covariance of the unknowns."""
        d = self.dense.shape[1]
        halfway = self.dense @ covariance[:d, :d] + 2 * (self.sparse @ covariance[d:, :d])
        local = self.b * self.field.variances(covariance[d:, d:]) if self.field else 0
        return (halfway * self.dense).sum(axis=1) + local


def choose_areas(signal: Signal, known: np.ndarray, n_areas: int) -> tuple[list[int], list[float]]:
    """Pick areas one at a time, each to remove the most variance from the unknown outcomes.

    Outcomes are the signal plus noise of variance 1. ``known`` is the share of each area's
    diseases that is known. Returns the rows, and the share of the first variance, noise apart,
    that is gone after each.
    """
    unknown = 1 - known
    covariance = invert(linalg.cholesky(signal.prior_precision + signal.products(known), True))
    wanted = signal.products(unknown)
    variance = signal.variances(covariance)
    # The sum of each area's squared covariances with all that is unknown.
    reach = signal.variances(covariance @ wanted @ covariance)
    at_first = unknown @ variance

    chosen: list[int] = []
    removed = []
    for _ in range(n_areas):
        gain = unknown * reach / (1 + unknown * variance)
        gain[known == 1] = gain[chosen] = -1
        best = int(np.argmax(gain >= gain.max() * (1 - 1e-9)))
        chosen.append(best)
        # The covariance loses the outer product of this column with itself.
        column = covariance @ signal.row(best) / np.sqrt(1 / unknown[best] + variance[best])
        lost, pull = signal.values(column), wanted @ column
        reach += lost * (lost * (column @ pull) - 2 * signal.values(covariance @ pull))
        variance -= lost**2
        covariance = linalg.blas.dger(-1, column, column, a=covariance.T, overwrite_a=True).T
        removed.append(float(1 - unknown @ variance / at_first))
    return chosen, removed
