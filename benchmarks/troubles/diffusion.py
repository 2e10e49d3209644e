"""Ordinary school surveys, with known truth and the troubles of real ones.

Unlike the book's simulated study, pupils name a few friends, and influence is a plain pull towards
them that owes nothing to the paper's model.
"""

from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from helpers import diffusion

MEAN, SPREAD = 9_000, 2_000


@dataclass(frozen=True)
class Survey:
    pupils: pd.DataFrame
    nominations: pd.DataFrame
    followup: pd.Series
    #: The nominations if everyone had answered.
    all_nominations: pd.DataFrame

    @property
    def network(self) -> nx.DiGraph:
        return diffusion.build_network(self.nominations, self.pupils)

    @property
    def waves(self) -> tuple[nx.DiGraph, pd.DataFrame, pd.Series]:
        return self.network, self.pupils, self.followup


def survey(
    seed: int,
    *,
    n_classes: int = 30,
    size: int = 22,
    n_friends: int = 4,
    alike: float = 0.5,
    returned: float = 0.6,
    popularity: float = 0.5,
    pull: float = 0.0,
    narrowing: float = 1.0,
    noise: tuple[float, float] = (0.35, 0.35),
    clubs: float = 0.0,
    silent: float = 0.0,
    sex_gap: tuple[float, float] = (0.0, 0.0),
    same_sex: float = 1.2,
) -> Survey:
    """Classes in which each pupil names her closest classmates, mostly of her own sex.

    ``alike`` is how much closeness falls with a difference in true activity: at 0.5 a pupil's
    activity correlates about 0.4 with her friends' mean. ``returned`` is the mutual share of the
    chance in closeness. Between the waves each pupil moves ``pull`` of the way to her friends'
    mean, differences are multiplied by ``narrowing``, and friends share a shock of size ``clubs``.
    ``noise`` is each wave's error, in true standard deviations. A share ``silent`` name nobody.
    Girls are behind by ``sex_gap`` in each wave, and ``same_sex`` adds to closeness.
    """
    rng = np.random.default_rng(seed)
    shape = (n_classes, size)
    trait, girl = rng.normal(size=shape), rng.random(shape) < 0.5
    mutual, own = rng.normal(size=(2, *shape, size))
    closeness = (
        (returned / 2) ** 0.5 * (mutual + mutual.swapaxes(1, 2))
        + (1 - returned) ** 0.5 * own
        + popularity * rng.normal(size=shape)[:, None]
        + same_sex * (girl[..., None] == girl[:, None])
        - alike * abs(trait[..., None] - trait[:, None])
    )
    closeness[:, range(size), range(size)] = -np.inf
    named = (-closeness).argsort().argsort() < n_friends

    def friends(values: np.ndarray) -> np.ndarray:
        return np.matvec(named / n_friends, values)

    later = narrowing * (trait + pull * (friends(trait) - trait))
    later += clubs * friends(friends(rng.normal(size=shape)))
    class_level = rng.normal(0, 0.25, (n_classes, 1))
    first, second = (
        np.maximum(MEAN + SPREAD * (class_level + true + rng.normal(0, error, shape)), 0).ravel()
        for true, error in zip(
            (trait - sex_gap[0] * girl, later - sex_gap[1] * girl), noise, strict=True
        )
    )
    ids = np.arange(1, trait.size + 1).reshape(shape)
    pupils = pd.DataFrame(
        {
            "pupil": ids.ravel(),
            "group": np.repeat(np.arange(1, n_classes + 1), size),
            "sex": np.where(girl, "girl", "boy").ravel(),
            "activity": first,
        }
    )
    group, pupil, nominee = named.nonzero()
    everyone = pd.DataFrame({"pupil": ids[group, pupil], "nominee": ids[group, nominee]})
    answered = rng.random(shape).argsort() >= round(silent * size)
    followup = pd.Series(second, pd.Index(pupils["pupil"]), name="activity")
    return Survey(pupils, everyone[answered[group, pupil]], followup, everyone)


#: Ways to have no influence at all.
NULLS: dict[str, dict[str, Any]] = {
    "alike friends": {},
    "very alike friends": {"alike": 2.0},
    "alike friends, a narrowing spread": {"narrowing": 0.6},
    "alike friends, a noisier first wave": {"noise": (0.7, 0.25)},
    "alike friends, a noisier second wave": {"noise": (0.25, 0.7)},
    "alike friends, who join the same clubs": {"clubs": 1.5},
    "friends of one sex, and a gap between the sexes that doubles": {
        "sex_gap": (0.8, 1.6),
        "same_sex": 4.0,
    },
}
