"""The algebra of :class:`AreaPredictor`.

An outcome is ``mean + activity @ v + waves @ w + noise``. In units of the noise's variance, v
has prior variance ``a`` and w has ``b``. The mean (flat prior) and the noise's variance
(Jeffreys prior) are integrated out exactly; ``a``, ``b`` and the range of the waves are averaged
over a grid, each point weighted by its marginal likelihood. Two eigendecompositions make every
point of that grid cheap, and diseases that are known in the same areas share them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from helpers.topics._area_model import known_patterns

STRENGTHS = np.concatenate([[0.0], 0.02 * 2.5 ** np.arange(11)])
N_RANGES = 5
NEGLIGIBLE_WEIGHT = 1e-4


@dataclass(frozen=True)
class Inputs:
    """What is known of every area before any survey."""

    activity: np.ndarray
    points: np.ndarray | None


class Posterior:
    """Running averages over the grid for each disease, weighted by marginal likelihood."""

    def __init__(self, n_areas: int, n_diseases: int) -> None:
        self.best = np.full(n_diseases, -np.inf)
        self.total = np.zeros(n_diseases)
        # Weighted sums of the prediction, and of the square of a new measurement.
        self.moments = np.zeros((2, n_areas, n_diseases))
        # Weighted sums of a, b, the logarithm of the range, and of the variance between
        # surveyed areas that comes from activity and from noise.
        self.settings = np.zeros((5, n_diseases))

    def weigh(self, columns: np.ndarray, log_evidence: np.ndarray) -> np.ndarray:
        """Return new grid points' weights, rescaling the sums so that nothing overflows."""
        best = np.maximum(self.best[columns], log_evidence.max(axis=(0, 1)))
        rescale = np.exp(self.best[columns] - best)
        weight = np.exp(log_evidence - best)
        weight[weight < NEGLIGIBLE_WEIGHT] = 0
        self.best[columns] = best
        self.total[columns] = self.total[columns] * rescale + weight.sum(axis=(0, 1))
        self.moments[:, :, columns] *= rescale
        self.settings[:, columns] *= rescale
        return weight


def matern(points: np.ndarray, others: np.ndarray, range_km: float) -> np.ndarray:
    """The Matérn 3/2 correlation between two sets of points."""
    scaled = cdist(points, others) * (np.sqrt(3) / range_km)
    return (1 + scaled) * np.exp(-scaled)


def candidate_ranges(points: np.ndarray) -> np.ndarray:
    """Ranges from two areas' width up to about the radius of the whole map."""
    distinct = np.unique(points, axis=0)
    radius = np.sqrt(2 * distinct.var(axis=0).sum())
    spacing = np.median(KDTree(distinct).query(distinct, k=2)[0][:, 1])
    return np.geomspace(min(2 * spacing, radius / 2), radius, N_RANGES)


def spread_out(points: np.ndarray, limit: int) -> np.ndarray:
    """Return the distinct points, or ``limit`` of them that cover the map evenly."""
    points = np.unique(points, axis=0)
    if len(points) <= limit:
        return points
    chosen, distance = [0], np.full(len(points), np.inf)
    while len(chosen) < limit:
        distance = np.minimum(distance, cdist(points[chosen[-1:]], points)[0])
        chosen.append(int(distance.argmax()))
    return points[chosen]


def spatial_waves(points: np.ndarray, landmarks: np.ndarray, range_km: float) -> np.ndarray:
    """Features whose products give the Matérn correlation, exactly so with any landmark."""
    among = matern(landmarks, landmarks, range_km) + 1e-9 * np.eye(len(landmarks))
    root = linalg.cholesky(among, lower=True, check_finite=False)
    between = matern(points, landmarks, range_km).T
    return linalg.solve_triangular(root, between, lower=True, check_finite=False).T


def fit_posterior(inputs: Inputs, outcomes: np.ndarray, max_landmarks: int) -> Posterior:
    """Average the predictions for standardised ``outcomes`` over the whole grid."""
    posterior = Posterior(*outcomes.shape)
    for range_km, waves in _waves_by_range(inputs.points, outcomes, max_landmarks):
        for rows, columns in known_patterns(outcomes):
            basis = _Basis(inputs.activity, waves, rows, outcomes[np.ix_(rows, columns)])
            fits = [_Fit(basis, b) for b in (STRENGTHS if waves.size else STRENGTHS[:1])]
            weights = posterior.weigh(columns, np.array([fit.log_evidence for fit in fits]))
            for fit, weight in zip(fits, weights, strict=True):
                if weight.any():
                    posterior.moments[:, :, columns] += fit.moments(weight)
                    posterior.settings[:, columns] += fit.settings(weight, range_km)
    return posterior


def _waves_by_range(
    points: np.ndarray | None, outcomes: np.ndarray, max_landmarks: int
) -> Iterator[tuple[float, np.ndarray]]:
    if points is None:
        yield np.nan, np.empty((len(outcomes), 0))
        return
    landmarks = spread_out(points[~np.isnan(outcomes).all(axis=1)], max_landmarks)
    for range_km in candidate_ranges(points):
        yield range_km, spatial_waves(points, landmarks, range_km)


class _Basis:
    """One range's waves, turned so that they are uncorrelated over the surveyed ``rows``."""

    def __init__(
        self, activity: np.ndarray, waves: np.ndarray, rows: np.ndarray, known: np.ndarray
    ) -> None:
        self.activity, self.rows, self._waves = activity, rows, waves
        seen = waves[rows]
        self.power, self._rotation = linalg.eigh(seen.T @ seen, driver="evd", check_finite=False)
        data = np.column_stack([np.ones(len(rows)), activity[rows], known])
        self.products = data.T @ data
        self.along_waves = self._rotation.T @ (seen.T @ data)
        centred = activity[rows] - activity[rows].mean(axis=0)
        self.activity_covariance = centred.T @ centred / len(rows)

    @cached_property
    def everywhere(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The waves in every area, their squares, and the variance that they leave out."""
        waves = self._waves @ self._rotation
        squares = waves**2
        return waves, squares, excess(1 - squares.sum(axis=1), self.rows)


class _Fit:
    """The fit at one spatial strength ``b``, for every activity strength and disease at once."""

    def __init__(self, basis: _Basis, b: float) -> None:
        n_known, d = len(basis.rows), basis.activity.shape[1]
        self.basis, self.b, self.a = basis, b, STRENGTHS if d else STRENGTHS[:1]
        # Integrate out the waves, then the mean, then the activity weights.
        self.wave_variance = b / (1 + b * basis.power)
        self.wave_weights = self.wave_variance[:, None] * basis.along_waves
        products = basis.products - basis.along_waves.T @ self.wave_weights
        self.mean_precision = products[0, 0]
        self.means = products[0, 1:] / self.mean_precision
        products = products[1:, 1:] - self.mean_precision * np.outer(self.means, self.means)
        strength, self.axes = np.linalg.eigh(products[:d, :d])
        self.along_axes = self.axes.T @ products[:d, d:]
        self.axis_variance = self.a[:, None] / (1 + np.outer(self.a, strength))

        residual = np.diag(products)[d:] - self.axis_variance @ self.along_axes**2
        log_det = np.log1p(np.outer(self.a, strength)).sum(axis=1, keepdims=True)
        log_det += np.log1p(b * basis.power).sum() + np.log(self.mean_precision)
        self.log_evidence = -0.5 * (log_det + (n_known - 1) * np.log(residual))
        self.noise = residual / (n_known - 3)

    def moments(self, weight: np.ndarray) -> np.ndarray:
        """Weighted sums over ``a`` of the prediction, and of a new measurement's square."""
        waves, squares, left_out = self.basis.everywhere
        d = len(self.axes)
        smooth = waves @ self.wave_weights
        from_mean = 1 - smooth[:, 0]
        smooth = smooth[:, 1:] + np.outer(from_mean, self.means)
        contrast = (self.basis.activity - smooth[:, :d]) @ self.axes
        shared = 1 + squares @ self.wave_variance + from_mean**2 / self.mean_precision
        spread = (shared + self.b * left_out)[:, None] + contrast**2 @ self.axis_variance.T
        second = spread @ (weight * self.noise)
        first = np.zeros_like(second)
        for row in np.flatnonzero(weight.any(axis=1)):
            slopes = self.axis_variance[row, :, None] * self.along_axes
            predicted = smooth[:, d:] + contrast @ slopes
            first += weight[row] * predicted
            second += weight[row] * predicted**2
        return np.array([first, second])

    def settings(self, weight: np.ndarray, range_km: float) -> np.ndarray:
        """Weighted sums over ``a`` of what ``Posterior.settings`` lists."""
        covariance = self.axes.T @ self.basis.activity_covariance @ self.axes
        slopes = self.axis_variance[:, :, None] * self.along_axes
        from_activity = (slopes * (covariance @ slopes)).sum(axis=1)
        from_activity += (self.axis_variance @ np.diag(covariance))[:, None] * self.noise
        values = self.a[:, None], self.b, np.log(range_km), from_activity, self.noise
        return np.array([(weight * value).sum(axis=0) for value in values])


def excess(missed: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """What the model misses in each area, beyond what the surveyed ``rows`` put into the noise."""
    return np.maximum(missed - missed[rows].mean(), 0)
