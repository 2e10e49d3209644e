"""A smooth field over the map, seen in the surveyed areas through noise of variance 1.

A field has one range. ``field.given(rows, data)`` returns a function of the field's variance
``b``, which integrates the field out of every column of ``data``.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import linalg, sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

N_RANGES = 5
N_NEAREST = 24
# Keeps the correlation between landmarks invertible when two of them nearly coincide.
JITTER = 1e-7


@dataclass(frozen=True)
class Integrated:
    """With C the covariance of field plus noise: dataᵀ C⁻¹ data, and log det C.

    ``predict(blend)`` gives the field's mean in every area for each column of ``data @ blend``,
    and its variance.
    """

    products: np.ndarray
    log_det: float
    predict: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def matern(points: np.ndarray, others: np.ndarray, range_km: float) -> np.ndarray:
    """The Matérn 3/2 correlation between two sets of points."""
    return _correlation(cdist(points, others), range_km)


def _correlation(distance: np.ndarray, range_km: float) -> np.ndarray:
    scaled = distance * (-np.sqrt(3) / range_km)
    correlation = np.exp(scaled)
    correlation *= np.subtract(1, scaled, out=scaled)
    return correlation


def candidate_ranges(points: np.ndarray) -> np.ndarray:
    """Ranges from two areas' width up to about the radius of the whole map."""
    distinct = np.unique(points, axis=0)
    radius = np.sqrt(2 * distinct.var(axis=0).sum())
    spacing = np.median(KDTree(distinct).query(distinct, k=2)[0][:, 1])
    return np.geomspace(min(2 * spacing, radius / 2), radius, N_RANGES)


def excess(missed: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """What the model misses in each area, beyond what the surveyed ``rows`` put into the noise."""
    return np.maximum(missed - missed[rows].mean(), 0)


class NoField:
    """For a model without position."""

    range_km = np.nan

    def __init__(self, n_areas: int) -> None:
        self.n_areas = n_areas

    def given(self, rows: np.ndarray, data: np.ndarray) -> Callable[[float], Integrated]:
        def predict(blend: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return np.zeros((self.n_areas, blend.shape[1])), np.zeros(self.n_areas)

        return lambda b: Integrated(data.T @ data, 0.0, predict)


class ExactField:
    """One eigendecomposition over the ``surveyed`` areas serves every variance and every disease.

    A disease's gaps are taken out of it by a Schur complement, which is cheap while they are few.
    """

    def __init__(self, points: np.ndarray, surveyed: np.ndarray, range_km: float) -> None:
        self.points, self.surveyed, self.range_km = points, surveyed, range_km
        among = matern(points[surveyed], points[surveyed], range_km)
        self.power, self.waves = linalg.eigh(
            among.T, driver="evd", overwrite_a=True, check_finite=False
        )

    @cached_property
    def _everywhere(self) -> tuple[np.ndarray, np.ndarray]:
        """Each area's correlation with each wave, and its square."""
        everywhere = np.empty((len(self.points), len(self.power)))
        everywhere[self.surveyed] = self.waves * self.power
        others = np.delete(np.arange(len(self.points)), self.surveyed)
        between = matern(self.points[others], self.points[self.surveyed], self.range_km)
        everywhere[others] = between @ self.waves
        return everywhere, everywhere**2

    def given(self, rows: np.ndarray, data: np.ndarray) -> Callable[[float], Integrated]:
        known = np.isin(self.surveyed, rows)
        return partial(self._integrate, self.waves[known].T @ data, self.waves[~known])

    def _integrate(self, along: np.ndarray, at_gaps: np.ndarray, b: float) -> Integrated:
        scale = 1 / np.sqrt(1 + b * self.power)
        along, at_gaps = scale[:, None] * along, at_gaps * scale
        root = _cholesky(at_gaps @ at_gaps.T)
        unseen = _solve(root, at_gaps @ along)

        def predict(blend: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            (everywhere, squares), gain = self._everywhere, b * scale
            gaps = _solve(root, at_gaps)
            weights = gain[:, None] * (along - gaps.T @ unseen) @ blend
            explained = squares @ gain**2 - _row_squares(everywhere @ (gaps * gain).T)
            return everywhere @ weights, b - explained

        log_det = _log_det(root) - 2 * np.log(scale).sum()
        return Integrated(along.T @ along - unseen.T @ unseen, log_det, predict)


class Landmarks:
    """At most ``limit`` points that cover the ``among`` points evenly, and each area's nearest."""

    def __init__(self, points: np.ndarray, among: np.ndarray, limit: int) -> None:
        self.points = _spread_out(np.unique(among, axis=0), limit)
        ranks = np.arange(min(N_NEAREST, len(self.points))) + 1
        self.distance, self.nearest = KDTree(self.points).query(points, ranks)


def _spread_out(points: np.ndarray, limit: int) -> np.ndarray:
    if len(points) <= limit:
        return points
    chosen, distance = [0], np.full(len(points), np.inf)
    while len(chosen) < limit:
        distance = np.minimum(distance, cdist(points[chosen[-1:]], points)[0])
        chosen.append(int(distance.argmax()))
    return points[chosen]


class LandmarkField:
    """The field is exact at the landmarks, and each area takes its value from the nearest few.

    Those few screen an area from the rest, so ``weights``, area by landmark, is sparse, and the
    algebra costs the same however many areas there are.
    """

    def __init__(self, landmarks: Landmarks, range_km: float) -> None:
        self.range_km, self._nearest = range_km, landmarks.nearest
        among = matern(landmarks.points, landmarks.points, range_km)
        among[np.diag_indices_from(among)] += JITTER
        between = _correlation(landmarks.distance, range_km)
        self._weights = np.linalg.solve(self._blocks(among), between[..., None])[..., 0]
        self._left_out = 1 - (self._weights * between).sum(axis=1)
        starts = np.arange(0, between.size + 1, between.shape[1])
        self.weights = sparse.csr_array(
            (self._weights.ravel(), self._nearest.ravel(), starts),
            (len(between), len(among)),
            copy=True,
        )
        root = _cholesky(among)
        self._log_det, self.precision = _log_det(root), invert(root)

    def _blocks(self, matrix: np.ndarray) -> np.ndarray:
        """For each area, the part of a matrix over landmarks that belongs to its nearest."""
        return matrix[self._nearest[:, :, None], self._nearest[:, None, :]]

    def variances(self, covariance: np.ndarray) -> np.ndarray:
        """Each area's variance, given the covariance between the landmarks."""
        halfway = self._blocks(covariance) @ self._weights[..., None]
        return (halfway[..., 0] * self._weights).sum(axis=1)

    def given(self, rows: np.ndarray, data: np.ndarray) -> Callable[[float], Integrated]:
        seen = self.weights[rows]
        overlap, along, products = (seen.T @ seen).tocoo(), seen.T @ data, data.T @ data

        def integrate(b: float) -> Integrated:
            precision = self.precision.copy()
            precision[overlap.row, overlap.col] += b * overlap.data
            root = _cholesky(precision)
            white = _solve(root, along)

            def predict(blend: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
                covariance = invert(root)
                variance = self.variances(covariance) + excess(self._left_out, rows)
                return self.weights @ (b * covariance @ (along @ blend)), b * variance

            log_det = _log_det(root) + self._log_det
            return Integrated(products - b * (white.T @ white), log_det, predict)

        return integrate


Field = NoField | ExactField | LandmarkField


def _cholesky(matrix: np.ndarray) -> np.ndarray:
    """The lower factor of a symmetric matrix, made in its place."""
    return linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)


def _solve(root: np.ndarray, right: np.ndarray) -> np.ndarray:
    # solve_triangular's checks take longer than solving for a few gaps.
    return linalg.blas.dtrsm(1.0, root, right, lower=True) if root.size else right


def invert(root: np.ndarray) -> np.ndarray:
    """The inverse of a matrix, from its lower Cholesky factor."""
    lower = linalg.lapack.dpotri(root, lower=True)[0]
    inverse = np.add(lower, lower.T, order="C")
    inverse[np.diag_indices_from(inverse)] /= 2
    return inverse


def _log_det(root: np.ndarray) -> float:
    return 2 * np.log(np.diag(root)).sum()


def _row_squares(table: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", table, table)
