"""Joining a follow-up to the baseline."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.diffusion.data.checking import NOT_NEGATIVE, kinds, refuse
from helpers.diffusion.data.cohort import Cohort, prepare
from helpers.diffusion.data.ids import locate
from helpers.reports import counted

#: About one class. With fewer, a standard error is itself too uncertain to test with.
MIN_PUPILS = 30
#: No year changes mean activity by this factor; a change of unit does.
_ANOTHER_UNIT = 3


class TooLittleData(InputError):
    """The tables are valid, but too small to test anything on."""


def two_waves(network: nx.DiGraph, pupils: pd.DataFrame, followup: pd.Series) -> Cohort:
    """A shuffled school whose table has ``followup``, on the model's scale, and ``sex``."""
    school = prepare(network, pupils)
    later, notes = check_followup(followup, school.pupils)
    sex = kinds(pupils, "sex" if "sex" in pupils else None)
    table = school.pupils.assign(followup=later / school.unit, sex=sex)
    return replace(school, pupils=table, notes=school.notes + notes).shuffled()


def check_followup(followup: pd.Series, table: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    """Line the follow-up up with a checked pupils table; NaN unless measured both times."""
    if not isinstance(followup, pd.Series):
        raise InputError(
            "followup must be a Series of activity indexed by pupil, as read_followup returns."
        )
    ids, baseline = followup.index, table["activity"].to_numpy()
    rows = locate(ids, table, "followup")
    checks.refuse_any(ids[ids.duplicated()], "followup lists a pupil more than once:", "Keep one.")
    values = checks.numbers(followup.rename("followup"), "followup")
    refuse(ids, "followup", values, values < 0, NOT_NEGATIVE)
    # The index 0, 1, 2... that pandas supplies would pair values with the wrong numbered pupils.
    supplied = ids.name is None and ids.equals(pd.RangeIndex(len(ids)))
    if len(ids) and ((rows < 0).all() or (supplied and not ids.equals(pd.Index(rows)))):
        raise InputError(
            "followup is not indexed by the ids of the pupils table. "
            "Use table.set_index('pupil')['activity']."
        )
    later = values.set_axis(rows)[rows >= 0].reindex(range(len(table))).to_numpy()
    slips = checks.lone_extremes(later) | checks.lone_extremes(baseline)
    both = ~np.isnan(later + baseline) & ~slips
    if both.sum() < MIN_PUPILS:
        raise TooLittleData(
            f"Only {both.sum()} pupils have 'activity' at both baseline and follow-up; "
            f"at least {MIN_PUPILS} are needed."
        )
    before, after = baseline[both].mean(), later[both].mean()
    if after > _ANOTHER_UNIT * before or before > _ANOTHER_UNIT * after:
        raise InputError(
            f"Mean activity is {before:.4g} at baseline and {after:.4g} at follow-up. "
            "Give both in the same unit."
        )
    left_out = {
        "follow-up values left out, not being in the pupils table": (rows < 0).sum(),
        "pupils not scored, lacking activity at baseline or at follow-up": (~both & ~slips).sum(),
        "pupils not scored, whose activity is so far from all others' that it looks mistyped "
        f"({checks.some(table['pupil'][slips])})": slips.sum(),
    }
    return np.where(both, later, np.nan), counted(left_out)
