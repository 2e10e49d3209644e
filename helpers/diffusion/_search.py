"""Searching one class for the set of targets that raises its final activity most.

A set is a row of positions in the class. Several searches can run in step, each on its own
*problem*, because the kernel is far quicker on one large batch than on many small ones.
"""

from dataclasses import dataclass, field, replace
from itertools import combinations
from math import comb

import numpy as np

from helpers.diffusion._school import Classroom
from helpers.diffusion._simulation import exploded, last_day, lift

#: A class with no more possible sets than this (times draws) has them all tried.
EXHAUSTIVE_RUNS = 5_000
#: Up to this size, a search without draws climbs from every other strategy's set.
SMALL_CLASS = 40
#: Totals closer than this are equal, and the earlier set wins.
TIE = 1e-9
_CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Objective:
    """A class's total final activity, averaged over versions of its data and of the parameters."""

    room: Classroom
    versions: np.ndarray  # problem x draw x pupil: starting activity
    parameters: np.ndarray  # problem x draw x (threshold, rate)
    days: int
    boost: float
    # Searches cross their own and each other's tracks, and no set need be simulated twice.
    _known: dict[bytes, float] = field(default_factory=dict, init=False)

    @property
    def n_draws(self) -> int:
        return self.versions.shape[1]

    def apart(self) -> "Objective":
        """Every draw as a problem of its own."""
        versions, parameters = self.versions.swapaxes(0, 1), self.parameters.swapaxes(0, 1)
        return replace(self, versions=versions, parameters=parameters)

    def __call__(self, sets: np.ndarray, problems: np.ndarray | int = 0) -> np.ndarray:
        """Score the sets along the last axis, each on its problem."""
        shape = sets.shape[:-1]
        rows = np.empty((*shape, 1 + sets.shape[-1]), np.int16)
        rows[..., 0], rows[..., 1:] = problems, np.sort(sets)
        rows = rows.reshape(-1, rows.shape[-1])
        keys = rows.view(f"V{rows[0].nbytes}").ravel().tolist()
        new = {key: place for place, key in enumerate(keys) if key not in self._known}
        rows, step = rows[list(new.values())], max(1, _CELLS_AT_ONCE // self.versions[0].size)
        parts = (rows[first : first + step] for first in range(0, len(rows), step))
        scores = (score for part in parts for score in self._score(part[:, 0], part[:, 1:]))
        self._known.update(zip(new, scores, strict=True))
        return np.array([self._known[key] for key in keys]).reshape(shape)

    def _score(self, problems: np.ndarray, sets: np.ndarray) -> list[float]:
        starts = lift(self.room, sets, self.boost)[:, None] * self.versions[problems]
        starts = starts.reshape(-1, self.room.size)
        threshold, rate = self.parameters[problems].reshape(-1, 2).T
        finals = last_day(self.room, starts, threshold, rate, self.days)
        # A run that explodes earns nothing, or the search would seek such runs out.
        wild = exploded(self.room, starts, finals)
        finals[wild] = starts[wild]
        return (finals.reshape(len(sets), -1).sum(axis=1) / self.n_draws).tolist()


def first_best(values: np.ndarray) -> np.ndarray:
    """Along the last axis, the position of the first value that ties with the highest."""
    return np.argmax(values >= values.max(axis=-1, keepdims=True) - TIE, axis=-1)


def greedy(objective: Objective, pool: np.ndarray, count: int) -> np.ndarray:
    """The paper's search: add whoever helps most, given those already chosen. A set per problem."""
    problems = np.arange(len(objective.versions))
    chosen = np.empty((len(problems), 0), int)
    for _ in range(count):
        rest = _others(pool, chosen)
        sets = np.dstack([np.repeat(chosen[:, None], rest.shape[1], axis=1), rest])
        chosen = sets[problems, first_best(objective(sets, problems[:, None]))]
    return chosen


def climb(objective: Objective, pool: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """From each set, make the best swap until none helps. Several problems take a set each."""
    chosen, climbing = starts.copy(), np.arange(len(starts))
    while len(climbing):
        here = chosen[climbing]
        sets = np.hstack([here[:, None], _swaps(here, _others(pool, here))])
        best = first_best(objective(sets, climbing[:, None] % len(objective.versions)))
        chosen[climbing] = sets[np.arange(len(sets)), best]
        climbing = climbing[best > 0]
    return chosen


def can_try_all(objective: Objective, pool: np.ndarray, count: int) -> bool:
    return comb(len(pool), count) * objective.n_draws <= EXHAUSTIVE_RUNS


def best_of_all(objective: Objective, pool: np.ndarray, count: int) -> np.ndarray:
    return _best(objective, np.array(list(combinations(pool.tolist(), count))))


def best_climb(objective: Objective, pool: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """Climb from the greedy set and from the rival sets."""
    if objective.n_draws > 1 or len(pool) > SMALL_CLASS:
        # Each climb is dear here, so only the best rival gets one.
        rivals = _best(objective, rivals)[None]
    starts = np.vstack([greedy(objective, pool, rivals.shape[1]), rivals])
    return _best(objective, climb(objective, pool, np.unique(np.sort(starts), axis=0)))


def substitutes(objective: Objective, pool: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """For each pupil not chosen, the mean score when she replaces a chosen one; else NaN."""
    score = np.full(objective.room.size, np.nan)
    rest = _others(pool, chosen[None])
    score[rest[0]] = objective(_swaps(chosen[None], rest)).reshape(len(chosen), -1).mean(axis=0)
    return score


def _best(objective: Objective, sets: np.ndarray) -> np.ndarray:
    return sets[first_best(objective(sets))]


def _others(pool: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """For each set, the rest of the pool."""
    outside = (sets[:, :, None] != pool).all(axis=1)
    return pool[outside.nonzero()[1]].reshape(len(sets), -1)


def _swaps(sets: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """For each set, every set that trades one member for one of its ``rest``, leaver by leaver."""
    leaver, joiner = np.divmod(np.arange(sets.shape[1] * rest.shape[1]), rest.shape[1])
    swapped = np.repeat(sets[:, None], len(leaver), axis=1)
    swapped[:, np.arange(len(leaver)), leaver] = rest[:, joiner]
    return swapped
