"""The background regression's loops over the trials, which are sorted by routine and date."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from helpers.cascades.data.checking import Bools, Floats, Ints

#: The intercept, yesterday, the week before and the number of senders.
N_SLOPES = 4
WEEK = 7


class Trials(NamedTuple):
    first: Ints  # by routine
    first_date: Ints  # by weekday, since dates are numbered a weekday at a time
    date: NDArray[np.uint32]
    x: Floats
    success: Bools


@njit(cache=True)
def add_up_trials(
    trials: Trials,
    miss: Floats,
    routine_terms: Floats,
    date_terms: Floats,
    slopes: Floats,
    background: Floats,
    information: Floats,
    sums: Floats,
) -> float:
    """Return the log-likelihood, and add to `sums` what a step of Fisher scoring needs.

    The sums have a row for each routine, date and slope. Their columns are the information
    shared with each slope, and then the score. Fills `background` and `information` by trial.
    """
    n_routines = len(routine_terms)
    first_slope = n_routines + len(date_terms)
    log_likelihood, product = 0.0, 1.0
    for routine in range(n_routines):
        for i in range(trials.first[routine], trials.first[routine + 1]):
            logit = routine_terms[routine] + date_terms[trials.date[i]]
            for j in range(N_SLOPES):
                logit += trials.x[i, j] * slopes[j]
            background[i] = 1 / (1 + np.exp(-min(max(logit, -30.0), 30.0)))
            failure = (1 - background[i]) * miss[i]
            ratio = background[i] / (1 - failure)
            information[i] = failure * background[i] * ratio
            residual = trials.success[i] - (1 - failure)
            product *= max(1 - abs(residual), 1e-100)
            if product < 1e-200:
                log_likelihood, product = log_likelihood + np.log(product), 1.0
            for j in range(N_SLOPES + 1):
                value = information[i] * trials.x[i, j] if j < N_SLOPES else residual * ratio
                sums[routine, j] += value
                sums[n_routines + trials.date[i], j] += value
                for k in range(N_SLOPES):
                    sums[first_slope + k, j] += value * trials.x[i, k]
    return log_likelihood + np.log(product)


@njit(cache=True)
def dates_through_routines(
    trials: Trials, information: Floats, inverse: Floats, weekday: int, first: int, stop: int
) -> Floats:
    """Add up, for each two dates of a weekday, the information that they share through a routine.

    The dates run from `first` to `stop`. Only the upper triangle is filled.
    """
    total, offset = np.zeros((stop - first, stop - first)), np.uint64(first)
    for routine in range(weekday, len(inverse), WEEK):
        end = np.uint64(trials.first[routine + 1])
        for i in range(np.uint64(trials.first[routine]), end):
            row, own = trials.date[i] - offset, information[i] * inverse[routine]
            for j in range(i, end):
                total[row, trials.date[j] - offset] += own * information[j]
    return total
