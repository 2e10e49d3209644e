"""The Teenage Friends and Lifestyle Study: one year group of a Glasgow school, over three years."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import rdata

from helpers.datasets.sources import fetch

WAVES = (1, 2, 3)
_SPORT = 4  # the column of the leisure questions
_BEST_FRIEND, _FRIEND = 1, 2


@dataclass(frozen=True)
class Glasgow:
    """The study in the tables of :mod:`helpers.diffusion`, each with a column ``wave``."""

    #: ``wave``, ``pupil``, ``group`` (one for all), ``sex``, ``activity`` and ``pocket_money``.
    pupils: pd.DataFrame
    #: ``wave``, ``pupil``, ``nominee``, ``question``. A best friend is also a ``"friend"``.
    nominations: pd.DataFrame


def load_glasgow() -> Glasgow:
    """Load real friendships and sport of 160 pupils in three yearly waves.

    Collected by Lynn Michell and Patrick West, and distributed by the Siena project. Its terms
    are not confirmed: ask the publisher before you pass it on. Downloaded on first use.

    Returns
    -------
    Glasgow
        ``activity`` is how often a pupil takes part in sport, turned round so that 1 is least and
        4 is most days. Values that were not recorded are missing.

    Examples
    --------
    >>> from helpers import datasets
    >>> datasets.load_glasgow().pupils["pupil"].nunique()
    160
    """
    objects: dict[str, Any] = {}
    for part in ("friendship", "lifestyle", "demographic", "various"):
        objects |= rdata.read_rda(fetch(f"glasgow/Glasgow-{part}.RData"), default_encoding="ascii")
    ids = objects["friendship.1"]["dim_0"].to_numpy()
    pupils, nominations = [], []
    for wave in WAVES:
        money = objects["money"].to_numpy()[:, wave - 1]
        columns = {
            "wave": wave,
            "pupil": ids,
            "group": "year group",
            "sex": pd.Series(objects["sex.F"].to_numpy()).map({1: "boy", 2: "girl"}),
            "activity": 5 - objects[f"leisure{wave}"].to_numpy()[:, _SPORT],
            "pocket_money": np.where(money < 0, np.nan, money),
        }
        pupils.append(pd.DataFrame(columns))
        ties = objects[f"friendship.{wave}"].to_numpy()
        for question, codes in (("friend", [_BEST_FRIEND, _FRIEND]), ("best friend", _BEST_FRIEND)):
            pupil, nominee = ids[np.argwhere(np.isin(ties, codes)).T]
            nominations.append(
                pd.DataFrame(
                    {"wave": wave, "pupil": pupil, "nominee": nominee, "question": question}
                )
            )
    return Glasgow(pd.concat(pupils, ignore_index=True), pd.concat(nominations, ignore_index=True))
