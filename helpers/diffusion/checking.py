"""Checks of the tables and settings given to this chapter's models."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.reports import counted

MAX_PUPILS = 2_000_000
MAX_NOMINATIONS = 30_000_000
#: Cells in one table of days x pupils, or of scenarios x pupils: 1.6 GB.
MAX_CELLS = 200_000_000
MAX_DAYS = 3_650
_MEASURES = ("activity", "environment", "bmi")

#: Names to look up, or a True/False Series indexed by pupil.
type Pupils = Iterable[Hashable] | pd.Series


def check_pupils(pupils: pd.DataFrame) -> pd.DataFrame:
    """Return ``group``, ``activity``, ``environment`` and ``bmi`` by pupil; NaN where unknown."""
    checks.require_columns(pupils, ["pupil", "group"], "pupils")
    if pupils.empty:
        raise InputError("The pupils table has no rows.")
    checks.require_size("pupils", len(pupils), MAX_PUPILS)
    checks.require_filled(pupils, ["pupil", "group"], "pupils")
    checks.require_unique(pupils, ["pupil"], "pupils")
    known = [name for name in _MEASURES if name in pupils]
    checks.require_columns(pupils, known, "pupils")
    clean = checks.numbers(pupils[known], "pupils").reindex(columns=_MEASURES)
    clean.index = pd.Index(pupils["pupil"])
    clean.insert(0, "group", pupils["group"].to_numpy())
    activity, environment, bmi = (clean[name] for name in _MEASURES)
    refuse(activity, activity < 0, "Activity cannot be negative. Leave unknown values blank.")
    refuse(bmi, bmi <= 0, "BMI must be positive. Leave unknown values blank.")
    refuse(
        environment,
        (environment <= 0) | (environment > 2),
        "The environment score lies above 0 and at most 2; environment_from_affluence makes one.",
    )
    if activity.max() == 0:
        raise InputError("In pupils, 'activity' is 0 for everyone, so nothing can spread.")
    return clean


def refuse(values: pd.Series, wrong: pd.Series, rule: str) -> None:
    """Raise for the first wrong value of a Series indexed by pupil."""
    if wrong.any():
        first = values[wrong]
        others = f" (and {len(first) - 1} more)" if len(first) > 1 else ""
        raise InputError(
            f"{values.name!r} is {first.iloc[0]:g} for pupil {str(first.index[0])!r}{others}. "
            + rule
        )


def mark(chosen: Pupils, everyone: pd.Index, what: str) -> np.ndarray:
    """Which of ``everyone`` are among ``chosen``. Takes a list that select_targets made, too."""
    if isinstance(chosen, pd.DataFrame):
        checks.require_columns(chosen, ["pupil"], what)
        if "reserve" in chosen:
            if not chosen["reserve"].isin([True, False]).all():
                raise InputError(f"In {what}, 'reserve' must be True or False in every row.")
            chosen = chosen[~chosen["reserve"].astype(bool)]
        chosen = chosen["pupil"]
    if isinstance(chosen, pd.Series) and pd.api.types.is_bool_dtype(chosen):
        if chosen.index.name != "pupil":
            raise InputError(
                f"A True/False Series for {what} must be indexed by 'pupil'. "
                "Or pass the ids themselves: pupils.loc[mask, 'pupil']."
            )
        chosen = chosen.index[chosen.fillna(False)]
    names = pd.Index(list(chosen) if pd.api.types.is_list_like(chosen) else [chosen], dtype=object)
    rows = everyone.get_indexer(names)
    unknown = names[rows < 0]
    if len(unknown):
        raise InputError(
            f"{what} names {checks.some(list(unknown))}, not found in the pupils table. "
            "Ids read from a file are text: '7', not 7."
        )
    return np.bincount(rows, minlength=len(everyone)) > 0


def check_followup(followup: pd.Series, baseline: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Line the follow-up up with ``baseline``; NaN for a pupil not measured both times."""
    if not isinstance(followup, pd.Series):
        raise InputError(
            "followup must be a Series of activity indexed by pupil, as read_followup returns."
        )
    if followup.index.has_duplicates:
        twice = list(followup.index[followup.index.duplicated()].unique())
        raise InputError(f"followup has {checks.some(twice)} more than once. Keep one value each.")
    values = checks.numbers(followup.rename("followup"), "followup")
    refuse(values, values < 0, "Activity cannot be negative. Leave unknown values blank.")
    known = baseline.index.get_indexer(values.index) >= 0
    if len(values) and (not known.any() or isinstance(values.index, pd.RangeIndex)):
        raise InputError(
            "followup is not indexed by the ids of the pupils table. "
            "Use table.set_index('pupil')['activity']."
        )
    values = values.reindex(baseline.index).where(baseline.notna())
    before, after = baseline[values.notna()].mean(), values.mean()
    if after > 3 * before or before > 3 * after:
        raise InputError(
            f"Mean activity is {before:.4g} at baseline and {after:.4g} at follow-up. "
            "Give both in the same unit."
        )
    notes = counted(
        {
            "follow-up values left out, not being in the pupils table": (~known).sum(),
            "pupils not scored, lacking activity at baseline or at follow-up": values.isna().sum(),
        }
    )
    return values.to_numpy(float), notes
