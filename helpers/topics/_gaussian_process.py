"""The algebra of :class:`AreaPredictor`.

An outcome is ``mean + activity @ v + field + noise``. In units of the noise's variance, v has
prior variance ``a`` and the spatial field has ``b``. The mean (flat prior) and the noise's
variance (Jeffreys prior) are integrated out exactly; the field's range, ``b`` and ``a`` are
averaged over a grid. A first pass weighs the grid's points, and a second predicts from those
that matter.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from helpers.topics import _spatial_fields as spatial
from helpers.topics._area_model import known_patterns

STRENGTHS = np.concatenate([[0.0], 0.02 * 2.0 ** np.arange(14)])
NEGLIGIBLE_WEIGHT = 1e-4
POOLING_ROUNDS = 3
Pattern = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Inputs:
    """What is known of every area before any survey."""

    activity: np.ndarray
    points: np.ndarray | None


def fit_posterior(
    inputs: Inputs, outcomes: np.ndarray, max_landmarks: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return two arrays of averages over the grid, for standardised ``outcomes``.

    The first holds the prediction and the square of a new measurement, area by disease. The
    second holds, by disease, ``a``, ``b``, the logarithm of the range, and the variance between
    surveyed areas that comes from activity and from noise.
    """
    moments, settings = np.zeros((2, *outcomes.shape)), np.zeros((5, outcomes.shape[1]))
    regressors = np.insert(inputs.activity, 0, 1, axis=1)
    for group in _groups(outcomes, max_landmarks):
        fields = _fields(inputs, _surveyed(group), max_landmarks)
        surveys = [_Survey(regressors, outcomes, *pattern) for pattern in group]
        weights = _weigh(np.concatenate([_log_evidence(fields, survey) for survey in surveys]))
        by_survey = np.split(weights, np.cumsum([len(survey.columns) for survey in surveys])[:-1])
        while fields:
            # Letting go of each field frees its table of areas by waves.
            field = fields.pop()
            for survey, its_weights in zip(surveys, by_survey, strict=True):
                for fit, weight in survey.fits_that_matter(field, its_weights[:, len(fields)]):
                    moments[:, :, survey.columns] += fit.moments(weight)
                    settings[:, survey.columns] += fit.settings(weight, field.range_km)
    return moments, settings


def _groups(outcomes: np.ndarray, max_landmarks: int) -> Iterator[list[Pattern]]:
    """Yield the patterns of gaps that share a field: those of much the same areas, or large."""
    waiting = sorted(known_patterns(outcomes), key=lambda p: (-len(p[0]), p[0].tobytes()))
    while waiting:
        enough = min(2 / 3 * len(_surveyed(waiting)), max_landmarks + 1)
        size = max(1, sum(len(rows) >= enough for rows, _ in waiting))
        yield waiting[:size]
        waiting = waiting[size:]


def _surveyed(patterns: list[Pattern]) -> np.ndarray:
    return np.flatnonzero(np.bincount(np.concatenate([rows for rows, _ in patterns])))


def _fields(inputs: Inputs, surveyed: np.ndarray, max_landmarks: int) -> list[spatial.Field]:
    if (points := inputs.points) is None:
        return [spatial.NoField(len(inputs.activity))]
    ranges = spatial.candidate_ranges(points)
    if len(surveyed) <= max_landmarks:
        return [spatial.ExactField(points, surveyed, range_km) for range_km in ranges]
    landmarks = spatial.Landmarks(points, points[surveyed], max_landmarks)
    return [spatial.LandmarkField(landmarks, range_km) for range_km in ranges]


class _Survey:
    """The diseases in ``columns``, which are all known in the same ``rows``."""

    def __init__(
        self, regressors: np.ndarray, outcomes: np.ndarray, rows: np.ndarray, columns: np.ndarray
    ) -> None:
        self.regressors, self.rows, self.columns = regressors, rows, columns
        activity = regressors[rows, 1:]
        self.known = outcomes[np.ix_(rows, columns)]
        self.strengths = STRENGTHS if activity.size else STRENGTHS[:1]
        centred = activity - activity.mean(axis=0)
        self.activity_covariance = centred.T @ centred / len(rows)

    def fitter(self, field: spatial.Field) -> Callable[[float], "_Fit"]:
        """A function that fits these diseases at a strength ``b`` of the field."""
        data = np.hstack([self.regressors[self.rows], self.known])
        integrate = field.given(self.rows, data)
        return lambda b: _Fit(self, integrate(b), b)

    def fits_that_matter(
        self, field: spatial.Field, weights: np.ndarray
    ) -> Iterator[tuple["_Fit", np.ndarray]]:
        """Yield the fit at each ``b`` with any weight, and that weight by ``a`` and disease."""
        if weights.any():
            fit = self.fitter(field)
            for step in np.flatnonzero(weights.any(axis=(0, 2))):
                yield fit(STRENGTHS[step]), weights[:, step].T


def _log_evidence(fields: list[spatial.Field], survey: _Survey) -> np.ndarray:
    """The log marginal likelihood by disease, range, ``b`` and ``a``.

    At every range it walks up and down ``b`` until the likelihood is negligible and falling for
    each disease. What lies beyond is left at minus infinity.
    """
    n_steps = 1 if isinstance(fields[0], spatial.NoField) else len(STRENGTHS)
    shape = len(survey.columns), len(fields), n_steps, len(survey.strengths)
    evidence, start, peaks = np.full(shape, -np.inf), n_steps // 3, []
    for number, field in enumerate(fields):
        fit, here = survey.fitter(field), evidence[:, number]
        here[:, start] = fit(STRENGTHS[start]).log_evidence.T
        for direction, end in ((1, n_steps), (-1, -1)):
            for step in range(start + direction, end, direction):
                last, peak = here[:, step - direction].max(axis=1), here.max(axis=(1, 2))
                floor = evidence.max(axis=(1, 2, 3)) + np.log(NEGLIGIBLE_WEIGHT)
                if (last < np.minimum(peak, floor)).all():
                    break
                here[:, step] = fit(STRENGTHS[step]).log_evidence.T
        # A longer range needs a stronger field for the same bumps, so the peak drifts steadily.
        peaks.append(int(here.max(axis=2).sum(axis=0).argmax()))
        drift = peaks[-1] - peaks[-2] if number else 1
        start = int(np.clip(peaks[-1] + drift, 0, n_steps - 1))
    return evidence


def _weigh(log_evidence: np.ndarray) -> np.ndarray:
    """Each disease's posterior over the grid, with a prior learnt from the other diseases.

    That prior is the sum of their posteriors and one flat distribution. So a setting that suits
    the others is favoured, and none is ruled out: a disease unlike the rest goes its own way.
    """
    grid = (1, 2, 3)
    likelihood = np.exp(log_evidence - log_evidence.max(axis=grid, keepdims=True))
    weights = likelihood / likelihood.sum(axis=grid, keepdims=True)
    for _ in range(POOLING_ROUNDS):
        weights = likelihood * (weights.sum(axis=0) - weights + 1 / weights[0].size)
        weights /= weights.sum(axis=grid, keepdims=True)
    weights[weights < NEGLIGIBLE_WEIGHT * weights.max(axis=grid, keepdims=True)] = 0
    return weights / weights.sum(axis=grid, keepdims=True)


class _Fit:
    """The fit at one spatial strength ``b``, for every activity strength and disease at once."""

    def __init__(self, survey: _Survey, field: spatial.Integrated, b: float) -> None:
        n_known, d = len(survey.rows), survey.regressors.shape[1] - 1
        self.survey, self.field, self.b, self.a = survey, field, b, survey.strengths
        # The field is integrated out. Next comes the mean, and then the activity weights.
        self.mean_precision = field.products[0, 0]
        self.means = field.products[0, 1:] / self.mean_precision
        products = field.products[1:, 1:] - self.mean_precision * np.outer(self.means, self.means)
        strength, self.axes = np.linalg.eigh(products[:d, :d])
        self.along_axes = self.axes.T @ products[:d, d:]
        self.axis_variance = self.a[:, None] / (1 + np.outer(self.a, strength))

        residual = np.diag(products)[d:] - self.axis_variance @ self.along_axes**2
        log_det = np.log1p(np.outer(self.a, strength)).sum(axis=1, keepdims=True)
        log_det += field.log_det + np.log(self.mean_precision)
        self.log_evidence = -0.5 * (log_det + (n_known - 1) * np.log(residual))
        self.noise = residual / (n_known - 3)

    def moments(self, weight: np.ndarray) -> np.ndarray:
        """Weighted sums over ``a`` of the prediction, and of a new measurement's square."""
        d, total, noise = len(self.axes), weight.sum(axis=0), weight * self.noise
        slopes = self.axis_variance[:, :, None] * self.along_axes
        usual = (weight[:, None] * slopes).sum(axis=0) / np.where(total > 0, total, 1)
        # Blends of the data's columns, each less its mean: the axes, and what they leave of the
        # outcomes. The first column stays the constant.
        blend = np.eye(1 + len(self.means))
        blend[1 : d + 1, 1:] = np.hstack([self.axes, -self.axes @ usual])
        blend[0, 1:] = -self.means @ blend[1:, 1:]
        smooth, field_variance = self.field.predict(blend)
        smooth -= self.survey.regressors @ blend[: d + 1]
        # The first two parts come out with their signs turned, but only their squares are used.
        from_mean, contrast, predicted = smooth[:, 0], smooth[:, 1 : d + 1], smooth[:, d + 1 :]

        # Doubt about the noise, field and mean; about the slopes; and about a itself.
        shared = 1 + field_variance + from_mean**2 / self.mean_precision
        second = np.outer(shared, noise.sum(axis=0)) + total * predicted**2
        second += contrast**2 @ (self.axis_variance.T @ noise)
        for apart in (np.sqrt(weight)[:, None] * (slopes - usual))[weight.any(axis=1)]:
            second += (contrast @ apart) ** 2
        return np.array([total * predicted, second])

    def settings(self, weight: np.ndarray, range_km: float) -> np.ndarray:
        """Weighted sums over ``a`` of the settings that :func:`fit_posterior` lists."""
        covariance = self.axes.T @ self.survey.activity_covariance @ self.axes
        slopes = self.axis_variance[:, :, None] * self.along_axes
        from_activity = (slopes * (covariance @ slopes)).sum(axis=1)
        from_activity += (self.axis_variance @ np.diag(covariance))[:, None] * self.noise
        values = self.a[:, None], self.b, np.log(range_km), from_activity, self.noise
        return np.array([(weight * value).sum(axis=0) for value in values])
