"""Running scenarios for a year, and telling when one has exploded."""

import numpy as np
from numpy.typing import ArrayLike

from helpers import InputError, checks
from helpers.diffusion.data.checking import MAX_CELLS
from helpers.diffusion.data.cohort import Cohort
from helpers.diffusion.simulation.step import run

#: On the model's scale, where the mean is 1.53. A run that passes it has exploded.
CEILING = 10.0
#: With ordinal activity a pull can equal the threshold, or zero, exactly. Without a tolerance the
#: order of a sum would then decide who moves.
TOLERANCE = 1e-9
#: Days from one look for frozen scenarios to the next. Looking daily costs more than it saves.
_STRETCH = 28


def every_day(
    cohort: Cohort, starts: np.ndarray, threshold: float, rate: float, days: int
) -> np.ndarray:
    """Activity as day x pupil x scenario, from ``starts`` as scenario x pupil."""
    checks.require_size("pupil-days", starts.size * (days + 1), MAX_CELLS)
    history = np.empty((days + 1, *starts.T.shape))
    history[0] = starts.T
    run(cohort.wiring, history, *_each(threshold, rate, len(starts)), int(days))
    for extreme in (history.min(axis=0), history.max(axis=0)):
        require_bounded(cohort, starts, extreme.T, threshold, rate)
    return history


def last_day(
    cohort: Cohort, starts: np.ndarray, threshold: ArrayLike, rate: ArrayLike, days: int
) -> np.ndarray:
    """Final activity, scenario x pupil. The parameters are numbers, or one per scenario."""
    threshold, rate = _each(threshold, rate, len(starts))
    activity, moving = starts.T.copy(), np.arange(len(starts))
    for day in range(0, days, _STRETCH):
        stretch = int(min(_STRETCH, days - day))
        last_two = np.empty((2, cohort.size, len(moving)))
        last_two[0] = activity.take(moving, axis=1)
        run(cohort.wiring, last_two, threshold[moving], rate[moving], stretch)
        activity[:, moving] = last_two[stretch % 2]
        # A class in which nobody moved today never moves again.
        moving = moving[(last_two[0] != last_two[1]).any(axis=0)]
        if not len(moving):
            break
    return activity.T


def _each(threshold: ArrayLike, rate: ArrayLike, n_scenarios: int) -> tuple[np.ndarray, np.ndarray]:
    tolerant = np.maximum(np.full(n_scenarios, threshold, float) - TOLERANCE, TOLERANCE)
    return tolerant, np.full(n_scenarios, rate, float)


def exploded(cohort: Cohort, starts: np.ndarray, finals: np.ndarray) -> np.ndarray:
    """Scenario x pupil: has she been thrown far outside the range in which everyone started?

    Influence only moves pupils towards each other, so that takes steps that overshoot. They can
    end in a collapse to nothing as well, because (1 + rate)(1 - rate) is less than 1.
    """
    known = starts[:, cohort.measured]
    highest = np.maximum(CEILING, 2 * known.max(axis=1, initial=0, keepdims=True))
    lowest = known.min(axis=1, initial=CEILING, keepdims=True) / 2
    return ~((finals <= highest) & (finals >= lowest)) & cohort.measured


def require_bounded(
    cohort: Cohort, starts: np.ndarray, finals: np.ndarray, threshold: float, rate: float
) -> None:
    if (wild := exploded(cohort, starts, finals).any(axis=0)).any():
        raise InputError(
            f"Activity explodes in class {str(cohort.pupils['group'].iloc[wild.argmax()])!r} with "
            f"threshold={threshold:g} and rate={rate:g}: a day's step is so large that friends "
            "keep overtaking each other, upwards or down to nothing. Lower the rate or raise the "
            "threshold."
        )


def grid_of(thresholds: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """Every pair of a threshold and a rate."""
    return np.stack(np.meshgrid(thresholds, rates, indexing="ij"), axis=-1).reshape(-1, 2)


def misses(cohort: Cohort, pairs: np.ndarray, days: int) -> tuple[np.ndarray, np.ndarray]:
    """Squared errors at follow-up (pair of threshold and rate x pupil), and which pairs explode."""
    starts = np.tile(cohort.activity, (len(pairs), 1))
    finals = last_day(cohort, starts, pairs[:, 0], pairs[:, 1], days)
    # The cap keeps the square of an exploded run finite.
    errors = np.nan_to_num(np.fmin(finals, 1e100) - cohort.followup)
    return errors**2, exploded(cohort, starts, finals).any(axis=1)
