"""The places on one class's list, and who may fill them.

A *list* is True or False for each pupil. Functions here and beside take many lists, a row each.
"""

from dataclasses import dataclass

import numpy as np

from helpers.diffusion.data.cohort import DECIMALS


def quota(size: int, fraction: float) -> int:
    """Python's rounding, halves to even, is what reproduces the paper's Table 3."""
    return round(size * fraction)


@dataclass(frozen=True)
class Places:
    allowed: np.ndarray  # by pupil
    kind: np.ndarray  # by pupil, such as 0 for a girl and 1 for a boy; all 0 without a balance
    quotas: np.ndarray  # by kind

    @property
    def count(self) -> int:
        return int(self.quotas.sum())

    def open_to(self, lists: np.ndarray) -> np.ndarray:
        """For each list, the pupils who could still join it."""
        filled = lists @ np.eye(len(self.quotas))[self.kind]
        return self.allowed & ~lists & (filled < self.quotas)[..., self.kind]

    def best(self, scores: np.ndarray) -> np.ndarray:
        """For each row of scores, the list of the highest. Ties go by position; NaN never joins."""
        lists = np.zeros(scores.shape, bool)
        for kind, places in enumerate(self.quotas):
            usable = self.allowed & (self.kind == kind) & ~np.isnan(scores)
            order = np.where(usable, -scores.round(DECIMALS), np.inf).argsort(stable=True)
            lists |= usable & (order.argsort() < places)
        return lists


def share_out(allowed: np.ndarray, kind: np.ndarray, fraction: float) -> Places:
    """Give each place to the kind that is furthest below its share and has a pupil to spare."""
    count, spare = quota(len(kind), fraction), np.bincount(kind, allowed).astype(int)
    # Each allowed pupil is a claim by her kind. The shortfall is times the class size, to be whole.
    claimant = np.repeat(np.arange(len(spare)), spare)
    earlier = np.concatenate([np.arange(each) for each in spare])
    shortfall = count * np.bincount(kind)[claimant] - earlier * len(kind)
    winners = claimant[np.argsort(-shortfall, stable=True)[:count]]
    return Places(allowed, kind, np.bincount(winners, minlength=len(spare)))
