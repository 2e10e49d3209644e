"""The background regression's Newton step, which never forms the whole Hessian.

A trial has one routine and one date, and a routine meets only the dates of its own weekday. So
the routines are eliminated first, then each weekday's dates, and four slopes remain.
"""

from itertools import pairwise

import numpy as np
from scipy import linalg, sparse

from helpers.cascades.data.checking import Floats
from helpers.cascades.recommended._background_kernels import (
    N_SLOPES,
    Trials,
    dates_through_routines,
)


class Hessian:
    """The information matrix, factorised. Its rows are the routines, dates and slopes."""

    def __init__(self, trials: Trials, by_trial: Floats, with_slopes: Floats, ridge: float) -> None:
        routines, dates, slopes = np.split(with_slopes, [len(trials.first) - 1, -N_SLOPES])
        # The first slope is the intercept, so its column holds each term's own information.
        self._inverse = 1 / (routines[:, 0] + ridge)
        self._routine_by_date = sparse.csr_array(
            (by_trial.copy(), trials.date, trials.first), shape=(len(routines), len(dates))
        )
        self._weekdays = []
        for weekday, (first, stop) in enumerate(pairwise(trials.first_date)):
            shared = dates_through_routines(trials, by_trial, self._inverse, weekday, first, stop)
            # Cholesky reads only the upper triangle.
            factor = linalg.cho_factor(np.diag(dates[first:stop, 0] + ridge) - shared)
            self._weekdays.append((factor, slice(first, stop)))
        self._with_slopes = with_slopes[:-N_SLOPES]
        self._per_slope = self._solve_terms(self._with_slopes)
        self.covariance_of_slopes = np.linalg.inv(
            slopes + ridge * np.eye(N_SLOPES) - self._with_slopes.T @ self._per_slope
        )

    def solve(self, columns: Floats) -> Floats:
        """Multiply by the inverse."""
        terms = self._solve_terms(columns[:-N_SLOPES])
        slopes = self.covariance_of_slopes @ (columns[-N_SLOPES:] - self._with_slopes.T @ terms)
        return np.vstack([terms - self._per_slope @ slopes, slopes])

    def _solve_terms(self, columns: Floats) -> Floats:
        """Solve for the routines and the dates, with the slopes held fixed."""
        own, inverse = columns[: len(self._inverse)], self._inverse[:, None]
        left = columns[len(own) :] - self._routine_by_date.T @ (inverse * own)
        dates = np.vstack([linalg.cho_solve(factor, left[days]) for factor, days in self._weekdays])
        return np.vstack([inverse * (own - self._routine_by_date @ dates), dates])
