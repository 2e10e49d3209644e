"""Searching one class for the list that raises its final activity most."""

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np

from helpers.diffusion.data.cohort import Cohort
from helpers.diffusion.simulation.runs import exploded, last_day
from helpers.diffusion.targeting.places import Places

#: A class with no more possible lists than this (times draws) has them all tried, in a moment.
EXHAUSTIVE_RUNS = 5_000
#: Up to this size, climbing from every other strategy's list takes a moment too.
SMALL_CLASS = 40
#: Totals closer than this are equal, and the earlier list wins.
TIE = 1e-9
#: Pupils times scenarios in one batch, so that it stays in the processor's cache.
_CELLS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Objective:
    """A class's total final activity, averaged over versions of its data and of the parameters."""

    room: Cohort
    versions: np.ndarray  # draw x pupil: starting activity
    parameters: np.ndarray  # draw x (threshold, rate)
    days: int
    boost: float

    def __call__(self, lists: np.ndarray) -> np.ndarray:
        batches = np.array_split(lists, 1 + len(lists) * self.versions.size // _CELLS_AT_ONCE)
        return np.concatenate([self._score(batch) for batch in batches if len(batch)])

    def _score(self, lists: np.ndarray) -> np.ndarray:
        starts = ((1 + self.boost * lists[:, None]) * self.versions).reshape(-1, self.room.size)
        finals = last_day(self.room, starts, np.tile(self.parameters, (len(lists), 1)), self.days)
        # A run that explodes earns nothing, or the search would seek such runs out.
        wild = exploded(self.room, starts, finals).any(axis=1, keepdims=True)
        return np.where(wild, starts, finals).sum(axis=1).reshape(len(lists), -1).mean(axis=1)

    def best(self, lists: np.ndarray) -> np.ndarray:
        return lists[first_best(self(lists))]


def first_best(values: np.ndarray) -> int:
    """The position of the first value that ties with the highest."""
    return int(np.argmax(values >= values.max() - TIE))


def greedy(objective: Objective, places: Places) -> np.ndarray:
    """The paper's search: add whoever helps most, given those already chosen."""
    chosen = np.zeros_like(places.allowed)
    for _ in range(places.count):
        chosen = objective.best(_one_more(chosen[None], places))
    return chosen


def climb(objective: Objective, places: Places, chosen: np.ndarray) -> np.ndarray:
    """Make the best swap, until none helps."""
    while ((best := objective.best(np.vstack([chosen, swaps(chosen, places)]))) != chosen).any():
        chosen = best
    return chosen


def optimal(objective: Objective, places: Places, rivals: np.ndarray) -> np.ndarray:
    """Try every list if there are few. Otherwise climb from the greedy list and from its rivals."""
    pool, n_draws = np.flatnonzero(places.allowed), len(objective.versions)
    if comb(len(pool), places.count) * n_draws <= EXHAUSTIVE_RUNS and len(places.quotas) == 1:
        members = np.array(list(combinations(pool, places.count)), int)
        return objective.best(np.eye(len(places.allowed), dtype=bool)[members].any(axis=1))
    if n_draws > 1 or len(pool) > SMALL_CLASS:  # each climb is slow, so one rival gets a turn
        rivals = objective.best(rivals)
    starts = np.unique(np.vstack([greedy(objective, places), rivals]), axis=0)
    return objective.best(np.array([climb(objective, places, start) for start in starts]))


def swaps(chosen: np.ndarray, places: Places) -> np.ndarray:
    """Every list that trades one of the chosen for another pupil."""
    lists = _one_more(chosen & ~np.eye(len(chosen), dtype=bool)[chosen], places)
    return lists[(lists != chosen).any(axis=1)]


def _one_more(lists: np.ndarray, places: Places) -> np.ndarray:
    """Every way to add one pupil to one of the lists."""
    which, joiner = places.open_to(lists).nonzero()
    return lists[which] | np.eye(lists.shape[1], dtype=bool)[joiner]
