"""Least squares with two sets of fixed effects, and errors clustered by person or date."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from helpers.cascades.data.checking import Floats, Ints

# Relative to a column's size, anything smaller than this is rounding error.
_ROUNDING = 1e-9
# With fewer people than this, the t distribution gives intervals of millions of steps.
_FEWEST_PEOPLE = 3


class Contrast(NamedTuple):
    """A weighted sum of coefficients. All is NaN if the data cannot separate it from the rest."""

    estimate: float = np.nan
    standard_error: float = np.nan
    degrees_of_freedom: float = np.nan


class Regression:
    """Regressions of one outcome on any of some predictors, net of each group and each date.

    `columns` has a row for each predictor and then one for the outcome. It is overwritten.
    """

    def __init__(self, columns: Floats, person: Ints, group: Ints, date: Ints) -> None:
        size = np.sqrt(np.einsum("ij,ij->i", columns, columns))
        self._scale = np.where(size > 0, size, 1)
        remove_fixed_effects(columns, group, date)
        columns[np.einsum("ij,ij->i", columns, columns) < _ROUNDING * size**2] = 0
        self._columns, self._clusters = columns, (person, date)
        # Scaled, so that the unit of the steps has no say in what counts as rounding error.
        self._products = columns @ columns.T / np.outer(self._scale, self._scale)

    def contrasts(self, used: Ints, weights: Floats) -> list[Contrast]:
        """Fit the predictors `used`, and sum their coefficients with each row of `weights`."""
        products, scale = self._products[np.ix_(used, used)], self._scale[used]
        inverse = linalg.pinvh(products, atol=_ROUNDING)
        coefficients = inverse @ self._products[used, -1] * self._scale[-1] / scale
        residual = self._columns[-1] - self._combine(used, coefficients)
        found = []
        for wanted in weights / scale:
            # The estimate is a weighted sum of the outcomes, and `say` is each row's weight in it.
            say = self._combine(used, inverse @ wanted / scale)
            separable = np.allclose(products @ inverse @ wanted, wanted, atol=1e-6 * wanted.max())
            found.append(self._cluster(say, residual) if separable else Contrast())
        return found

    def _combine(self, used: Ints, weights: Floats) -> Floats:
        return np.bincount(used, weights, len(self._columns)) @ self._columns

    def _cluster(self, say: Floats, residual: Floats) -> Contrast:
        # Where a few people get most of the messages, only those few tell us the error.
        share = np.bincount(self._clusters[0], say**2)
        people_who_count = float(share.sum() ** 2 / (share @ share))
        if people_who_count < _FEWEST_PEOPLE:
            return Contrast()
        # A message to a whole group meets one day's weather: then dates give the larger error.
        variance = max(_variance(cluster, say * residual) for cluster in self._clusters)
        return Contrast(float(say @ self._columns[-1]), variance**0.5, people_who_count - 1)


def _variance(cluster: Ints, errors: Floats) -> float:
    total, n_clusters = np.bincount(cluster, errors), np.count_nonzero(np.bincount(cluster))
    return float(total @ total * n_clusters / max(n_clusters - 1, 1))


def remove_fixed_effects(columns: Floats, group: Ints, date: Ints) -> None:
    """Replace each row of `columns` by its residual from an effect for each group and each date.

    A group's effect is the mean of what the dates leave. Putting that into the normal equations
    leaves a small system in the dates alone.
    """
    size = np.maximum(np.bincount(group), 1)
    meets = sparse.csr_array((np.ones(len(group)), (group, date)))
    # Any constant can move between groups and dates. The tiny ridge picks one solution.
    dates = sparse.diags_array(np.bincount(date) + _ROUNDING) - meets.T @ (meets / size[:, None])
    group_means = np.transpose([np.bincount(group, column) / size for column in columns])
    date_sums = np.transpose([np.bincount(date, column) for column in columns])
    date_effects = splu(dates.tocsc()).solve(date_sums - meets.T @ group_means)
    group_effects = group_means - meets @ date_effects / size[:, None]
    for column, by_group, by_date in zip(columns, group_effects.T, date_effects.T, strict=True):
        column -= by_group.take(group) + by_date.take(date)
