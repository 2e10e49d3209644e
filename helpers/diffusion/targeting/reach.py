"""The list that reaches most pupils. A pupil is reached if she is a target, or named one."""

import numpy as np

from helpers.diffusion.data.cohort import DECIMALS, Cohort
from helpers.diffusion.targeting.places import Places

#: Random lists to improve, beside the greedy one. With these the exact optimum is seldom missed.
RESTARTS = 100


def reached(cohort: Cohort, lists: np.ndarray) -> np.ndarray:
    """For each list, the pupils whom it reaches."""
    return lists | ((cohort.named @ lists.T).T > 0)


def widest(room: Cohort, places: Places, rng: np.random.Generator) -> np.ndarray:
    """The list with the greatest reach found; among equals, the one with the most nominations."""
    starts = places.best(rng.random((1 + RESTARTS, room.size)))
    starts[0] = False
    lists = cover(room, places, starts, np.ones(starts.shape))
    nominations = (lists @ room.named.sum(axis=0)).round(DECIMALS)
    return lists[np.lexsort((-nominations, -reached(room, lists).sum(axis=1)))[0]]


def cover(room: Cohort, places: Places, starts: np.ndarray, voices: np.ndarray) -> np.ndarray:
    """Fill each list greedily, then swap targets until no swap helps.

    ``voices`` says, for each list, how many times each pupil counts.
    """
    lists, rows, named_by = starts.copy(), np.arange(len(starts)), room.named.T.sign()
    # Less than one pupil's worth, so that nominations only settle ties.
    received = voices @ room.named
    preference = (received / (1 + received.max())).round(DECIMALS)

    def add_best() -> None:
        unreached = voices * ~reached(room, lists)
        newly_reached = unreached + (named_by @ unreached.T).T
        open_to = places.open_to(lists)
        best = np.where(open_to, newly_reached + preference, -1).argmax(axis=1)
        lists[rows, best] |= open_to[rows, best]

    for _ in range(places.count):
        add_best()
    before = np.zeros_like(lists)
    while (lists != before).any():
        before = lists.copy()
        for leaver in before.nonzero()[1].reshape(len(lists), -1).T:
            lists[rows, leaver] = False
            add_best()
    return lists
