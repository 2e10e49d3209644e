"""How a surveyed figure scatters about the truth, on a scale where a linear model can work."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from helpers.topics.data.alignment import AreaTables

# Gauss-Hermite points for averaging over a normal distribution. Twelve are exact to four digits
# for the variances that rates have.
_POINTS, _WEIGHTS = special.roots_hermitenorm(12)
# Log risks and log odds usually differ between areas by a standard deviation near 0.3.
USUAL_LOG_VARIANCE = 0.1


@dataclass(frozen=True)
class Scale:
    """The scale on which the model is linear: the way there, and the way back."""

    to_model: Callable[[np.ndarray], np.ndarray]
    to_data: Callable[[np.ndarray], np.ndarray]
    bounds: tuple[float, float]

    def moments(self, mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance on the data's scale of a value that is normal on the model's."""
        values = self.to_data(mean[:, None] + np.sqrt(variance)[:, None] * _POINTS)
        average = np.average(values, axis=1, weights=_WEIGHTS)
        return average, np.average((values - average[:, None]) ** 2, axis=1, weights=_WEIGHTS)


def _floor(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0)


def _root(values: np.ndarray) -> np.ndarray:
    return np.sqrt(_floor(values))


def _square(values: np.ndarray) -> np.ndarray:
    return _floor(values) ** 2


PLAIN = Scale(np.array, np.array, (-np.inf, np.inf))
FLOORED = Scale(np.array, _floor, (0, np.inf))
ROOT = Scale(_root, _square, (0, np.inf))
LOG = Scale(np.log, np.exp, (0, np.inf))
LOGIT = Scale(special.logit, special.expit, (0, 1))


@dataclass(frozen=True)
class Survey:
    """One disease in one year. Arrays are by area, and ``figures`` is NaN where unsurveyed.

    On the LOG and LOGIT scales, ``figures * exposure`` are Poisson or binomial cases. On the
    others, figures are normal with the given sampling ``variance``.
    """

    figures: np.ndarray
    variance: np.ndarray
    exposure: np.ndarray
    scale: Scale

    @property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.figures))

    @property
    def is_counted(self) -> bool:
        return self.scale in (LOG, LOGIT)

    def without(self, rows: np.ndarray) -> Self:
        figures = self.figures.copy()
        figures[rows] = np.nan
        return replace(self, figures=figures)

    def usual_variance(self) -> float:
        """Roughly how much the truth may vary between areas: the centre of the priors."""
        if self.is_counted:
            return USUAL_LOG_VARIANCE
        return float(self.scale.to_model(self.figures[self.rows]).var())

    def alone(self) -> tuple[np.ndarray, np.ndarray]:
        """Each surveyed area's estimate from its own figure, and that estimate's variance."""
        figures, exposure = self.figures[self.rows], self.exposure[self.rows]
        if not self.is_counted:
            return self.scale.to_model(figures), self.variance[self.rows]
        # Half a case keeps the logarithm finite where there are none.
        cases = figures * exposure + 0.5
        if self.scale is LOG:
            return np.log(cases / exposure), 1 / cases
        others = exposure + 1 - cases
        return np.log(cases / others), 1 / cases + 1 / others

    def as_normal(self, mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Normal figures and variances that say as much as the cases, near the present estimate.

        This is Laplace's approximation, with the rate and its slope averaged over the estimate's
        ``variance``. Taken at the peak alone, they would overrate a disease with few cases.
        """
        if not self.is_counted:
            return self.alone()
        rate, spread = self.scale.moments(mean, variance)
        slope = rate if self.scale is LOG else rate * (1 - rate) - spread
        shortfall = self.figures[self.rows] - rate
        return mean + shortfall / slope, 1 / (slope * self.exposure[self.rows])


def surveys_of(tables: AreaTables, disease: Hashable) -> list[Survey]:
    """One disease's surveys, oldest first, all on the scale that suits the last."""
    years = [*tables.earlier.values(), (tables.outcomes, tables.precision)]
    figures, kind = tables.outcomes[disease], tables.precision.kind
    if np.isfinite(tables.precision.exposure[disease]).any():
        scale = LOGIT if kind == "people" else LOG
    elif any(outcomes[disease].min() < 0 for outcomes, _ in years):
        scale = PLAIN
    else:
        # High rates usually scatter more than low ones, and roots even that out.
        less_skewed = abs(np.sqrt(figures).skew()) < abs(figures.skew())
        scale = ROOT if less_skewed and kind is None else FLOORED
    return [
        Survey(
            outcomes[disease].to_numpy(),
            precision.variance[disease].to_numpy(),
            precision.exposure[disease].to_numpy(),
            scale,
        )
        for outcomes, precision in years
    ]
