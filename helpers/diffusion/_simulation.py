"""Running one class through the kernel, and telling when a run has exploded."""

import numpy as np
from numpy.typing import ArrayLike

from helpers import InputError
from helpers.diffusion import _diffusion_kernels as kernels
from helpers.diffusion._school import Classroom

#: On the model's scale, where the mean is 1.53. A run that passes it has exploded.
CEILING = 10.0
#: With ordinal activity an influence can equal the threshold, or zero, exactly. Without a
#: tolerance the order of a sum would then decide who moves.
TOLERANCE = 1e-9


def lift(room: Classroom, sets: np.ndarray, boost: float) -> np.ndarray:
    """What starting activity is multiplied by, set x pupil. Each set holds positions."""
    factor = np.ones((len(sets), room.size))
    factor[np.arange(len(sets))[:, None], sets] = 1 + boost
    return factor


def last_day(
    room: Classroom, starts: np.ndarray, threshold: ArrayLike, rate: ArrayLike, days: int
) -> np.ndarray:
    """Final activity, scenario x pupil. The parameters are numbers, or one per scenario."""
    return _run(room, starts, threshold, rate, days, np.empty((0, room.size)))


def every_day(
    room: Classroom, starts: np.ndarray, threshold: float, rate: float, days: int
) -> np.ndarray:
    """Activity averaged over the scenarios in ``starts``, day x pupil. It must not explode."""
    history = np.zeros((days + 1, room.size))
    history[0] = starts.sum(axis=0)
    _run(room, starts, threshold, rate, days, history[1:])
    history /= len(starts)
    extremes = np.array([history.min(axis=0), history.max(axis=0)])
    require_bounded(room, history[[0, 0]], extremes, threshold, rate)
    return history


def _run(
    room: Classroom,
    starts: np.ndarray,
    threshold: ArrayLike,
    rate: ArrayLike,
    days: int,
    history: np.ndarray,
) -> np.ndarray:
    activity = np.array(starts, float, order="C")
    thresholds = np.maximum(np.full(len(starts), threshold, float) - TOLERANCE, TOLERANCE)
    rates = np.full(len(starts), rate, float)
    kernels.run(room.wiring, activity, thresholds, rates, int(days), history)
    return activity


def exploded(room: Classroom, starts: np.ndarray, finals: np.ndarray) -> np.ndarray:
    """Per scenario: has anyone been thrown far outside the range in which the class started?

    Influence only moves pupils towards each other, so that takes steps that overshoot. They can
    end in a collapse to nothing as well, because (1 + rate)(1 - rate) is less than 1.
    """
    # Pupil x scenario: NumPy is slow to reduce many short rows.
    starts, finals = starts.T[room.measured], finals.T[room.measured]
    highest = np.maximum(CEILING, 2 * starts.max(axis=0, initial=0))
    lowest = starts.min(axis=0, initial=CEILING) / 2
    return ~((finals <= highest) & (finals >= lowest)).all(axis=0)


def require_bounded(
    room: Classroom, starts: np.ndarray, finals: np.ndarray, threshold: float, rate: float
) -> None:
    if exploded(room, starts, finals).any():
        raise InputError(
            f"Activity explodes in class {str(room.name)!r} with threshold={threshold:g} and "
            f"rate={rate:g}: a day's step is so large that friends keep overtaking each "
            "other, upwards or down to nothing. Lower the rate or raise the threshold."
        )
