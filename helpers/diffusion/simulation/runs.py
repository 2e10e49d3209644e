"""Running scenarios for a year, and telling when one has exploded."""

import numpy as np

from helpers import InputError, checks
from helpers.diffusion.data.checking import MAX_CELLS
from helpers.diffusion.data.cohort import Cohort
from helpers.diffusion.simulation.step import run

#: On the model's scale, where the mean is 1.53. A run that passes it has exploded.
CEILING = 10.0
#: Days from one look for frozen scenarios to the next. Looking daily costs more than it saves.
_STRETCH = 28


def every_day(
    cohort: Cohort, starts: np.ndarray, threshold: float, rate: float, days: int
) -> np.ndarray:
    """Activity as day x pupil x scenario, from ``starts`` as scenario x pupil."""
    checks.require_size("pupil-days", starts.size * (days + 1), MAX_CELLS)
    history = np.empty((days + 1, *starts.T.shape))
    history[0] = starts.T
    run(cohort.wiring, history, np.tile([[float(threshold)], [rate]], len(starts)), int(days))
    for extreme in (history.min(axis=0), history.max(axis=0)):
        require_bounded(cohort, starts, extreme.T, threshold, rate)
    return history


def last_day(cohort: Cohort, starts: np.ndarray, parameters: np.ndarray, days: int) -> np.ndarray:
    """Final activity, scenario x pupil. ``parameters`` is (threshold, rate), or a row each."""
    settings = np.broadcast_to(parameters, (len(starts), 2)).T
    activity, moving = starts.T.copy(), np.arange(len(starts))
    while days > 0 and len(moving):
        stretch = int(min(_STRETCH, days))
        last_two = np.array([activity.take(moving, axis=1)] * 2)
        run(cohort.wiring, last_two, settings.take(moving, axis=1), stretch)
        activity[:, moving] = last_two[stretch % 2]
        # A class in which nobody moved today never moves again.
        moving = moving[(last_two[0] != last_two[1]).any(axis=0)]
        days -= stretch
    return activity.T


def exploded(cohort: Cohort, starts: np.ndarray, finals: np.ndarray) -> np.ndarray:
    """Scenario x pupil: has she been thrown far outside the range in which everyone started?

    Influence only moves pupils towards each other, so that takes steps that overshoot. They can
    end in a collapse to nothing as well, because (1 + rate)(1 - rate) is less than 1.
    """
    highest = np.maximum(CEILING, 2 * starts.max(axis=1, keepdims=True))
    lowest = starts.min(axis=1, initial=CEILING, where=cohort.measured, keepdims=True) / 2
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


def misses(cohort: Cohort, pairs: np.ndarray, days: int) -> tuple[np.ndarray, np.ndarray]:
    """Squared errors at follow-up (pair of threshold and rate x pupil), and which pairs explode."""
    starts = np.tile(cohort.activity, (len(pairs), 1))
    finals = last_day(cohort, starts, pairs, days)
    # The cap keeps the square of an exploded run finite.
    errors = np.nan_to_num(np.fmin(finals, 1e100) - cohort.pupils["followup"].to_numpy())
    return errors**2, exploded(cohort, starts, finals).any(axis=1)
