"""The strategies that rank pupils by one number, with no simulation."""

from collections.abc import Callable

import numpy as np

from helpers.diffusion._school import DECIMALS, Classroom


def _degree(room: Classroom) -> np.ndarray:
    return np.bincount(np.concatenate([room.pupil, room.nominee]), minlength=room.size)


#: Higher is chosen first; NaN is never chosen.
RULES: dict[str, Callable[[Classroom], np.ndarray]] = {
    "bmi": lambda room: room.bmi,
    "vulnerable": lambda room: room.environment,
    "favourable": lambda room: -room.environment,
    "nominated": lambda room: room.received(),
    "degree": _degree,
    "betweenness": lambda room: room.paths[0],
    "closeness": lambda room: room.paths[1],
}


def ranking(score: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Positions of the allowed pupils who have a score, best first; ties go by position."""
    pool = np.flatnonzero(allowed & ~np.isnan(score))
    return pool[np.argsort(-score[pool].round(DECIMALS), kind="stable")]
