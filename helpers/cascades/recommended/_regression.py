"""Weighted least squares with two sets of fixed effects, and errors clustered by person or date."""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from helpers.cascades.data.checking import Floats, Ints

# Relative to a column's size, anything smaller than this is rounding error.
_ROUNDING = 1e-9
# With fewer people than this, the t distribution gives intervals of millions of steps.
_FEWEST_PEOPLE = 3


class Regression:
    """Regressions of one outcome on any of some predictors, net of each group and each date.

    `columns` has a row for each predictor and then one for the outcome. It is overwritten.
    """

    def __init__(
        self, columns: Floats, weight: Floats, person: Ints, group: Ints, date: Ints
    ) -> None:
        size = np.vecdot(columns, columns)
        _remove_fixed_effects(columns, weight, group, date)
        columns *= np.sqrt(weight)
        columns[np.vecdot(columns, columns) < _ROUNDING * size] = 0
        self._x, self._y, self._person, self._date = columns[:-1], columns[-1], person, date
        self._xx, self._xy = self._x @ self._x.T, self._x @ self._y

    def contrast(self, wanted: Floats, left_out: Ints) -> tuple[float, float, float]:
        """Sum the first coefficients with the factors `wanted`, in a fit without `left_out`.

        Returns the estimate, its standard error and their degrees of freedom. All are NaN if the
        data cannot separate that sum from the rest.
        """
        # Scaled, so that the unit of the steps has no say in what counts as rounding error.
        scale = 1 / np.sqrt(np.diag(self._xx) + np.finfo(float).tiny ** 0.5)
        scale[left_out] = 0
        inverse = (
            scale[:, None] * linalg.pinvh(scale[:, None] * self._xx * scale, _ROUNDING) * scale
        )
        # The estimate is a weighted sum of the outcomes, and `say` is each row's weight in it.
        say = inverse[:, : len(wanted)] @ wanted @ self._x
        # Where a few people get most of the messages, only those few tell us the error.
        share = np.bincount(self._person, say**2)
        separable = np.allclose(
            np.delete(self._x[: len(wanted)] @ say - wanted, left_out), 0, atol=1e-6
        )
        if not separable or (n_people := share.sum() ** 2 / (share @ share)) < _FEWEST_PEOPLE:
            return np.nan, np.nan, np.nan
        errors = say * (self._y - inverse @ self._xy @ self._x)
        # A message to a whole group meets one day's weather: then dates give the larger error.
        variance = max(_variance(self._person, errors), _variance(self._date, errors))
        return say @ self._y, np.sqrt(variance), n_people - 1


def _variance(cluster: Ints, errors: Floats) -> float:
    total, n_clusters = np.bincount(cluster, errors), np.count_nonzero(np.bincount(cluster))
    return float(total @ total * n_clusters / np.maximum(n_clusters - 1, 1))


def _remove_fixed_effects(columns: Floats, weight: Floats, group: Ints, date: Ints) -> None:
    """Replace each row of `columns` by its residual from an effect for each group and each date.

    A group's effect is the mean of what the dates leave. Putting that into the normal equations
    leaves a small system in the dates alone.
    """
    size = np.bincount(group, weight).clip(_ROUNDING)
    meets = sparse.csr_array((weight, (group, date)))
    # Any constant can move between groups and dates. The tiny ridge picks one solution.
    dates = sparse.diags_array(meets.sum(axis=0) + _ROUNDING) - meets.T @ (meets / size[:, None])
    solve = splu(dates.tocsc()).solve
    for column in columns:
        weighted = weight * column
        group_mean = np.bincount(group, weighted) / size
        by_date = solve(np.bincount(date, weighted) - group_mean @ meets)
        column -= (group_mean - meets @ by_date / size).take(group) + by_date.take(date)
