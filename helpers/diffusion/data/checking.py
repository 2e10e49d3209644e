"""Checks of the tables and settings given to this chapter's models."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from helpers import InputError, checks
from helpers.diffusion.data.ids import require_distinct

#: Sizes beyond which an ordinary computer runs out of memory.
MAX_PUPILS, MAX_NOMINATIONS = 2_000_000, 30_000_000
#: Cells in one table of days x pupils, or of scenarios x pupils: 1.6 GB.
MAX_CELLS = 200_000_000
#: A number with more distinct values than this is an amount, and is balanced by its thirds.
MAX_KINDS = 6
NOT_NEGATIVE = "Activity cannot be negative. Leave unknown values blank."
MEASURES = ("activity", "environment", "bmi")


def check_pupils(pupils: pd.DataFrame) -> pd.DataFrame:
    """Return ``pupil``, ``group`` and the three measures, row for row; NaN where unknown."""
    known = [name for name in MEASURES if name in getattr(pupils, "columns", ())]
    checks.require_columns(pupils, ["pupil", "group", *known], "pupils")
    if pupils.empty:
        raise InputError("The pupils table has no rows.")
    checks.require_size("pupils", len(pupils), MAX_PUPILS)
    checks.require_filled(pupils, ["pupil", "group"], "pupils")
    require_distinct(pupils, "pupils")
    ids, values = pupils["pupil"].array, checks.numbers(pupils[known], "pupils")
    activity, environment, bmi = columns = values.reindex(columns=MEASURES).to_numpy().T
    refuse(ids, "activity", activity, activity < 0, NOT_NEGATIVE)
    refuse(ids, "bmi", bmi, bmi <= 0, "BMI must be positive. Leave unknown ones blank.")
    refuse(
        ids,
        "environment",
        environment,
        (environment <= 0) | (environment > 2),
        "The score lies above 0 and at most 2; environment_from_affluence makes one.",
    )
    if np.fmax.reduce(activity) == 0:
        raise InputError("In pupils, 'activity' is 0 for everyone, so nothing can spread.")
    return pd.DataFrame(
        {"pupil": ids, "group": pupils["group"].array} | dict(zip(MEASURES, columns, strict=True))
    )


def refuse(ids: ArrayLike, name: str, values: ArrayLike, wrong: ArrayLike, rule: str) -> None:
    """Raise for the first wrong value of a column, naming its pupil."""
    if len(rows := np.flatnonzero(wrong)):
        value, pupil = np.asarray(values)[rows[0]], str(np.asarray(ids)[rows[0]])
        others = f" (and {len(rows) - 1} more)" if len(rows) > 1 else ""
        raise InputError(f"{name!r} is {value:g} for pupil {pupil!r}{others}. {rule}")


def kinds(pupils: pd.DataFrame, balance: str | None) -> np.ndarray | int:
    """Number the kinds of pupil that a column tells apart; without one, all are of kind 0."""
    if balance is None:
        return 0
    checks.require_columns(pupils, [balance], "pupils (for balance=)")
    values = pupils[balance]
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > MAX_KINDS:
        in_class = values.groupby(pupils["group"].to_numpy())
        values = (in_class.rank() - 0.5) * 3 // in_class.transform("count")
    return pd.factorize(values.astype("str").str.casefold().str.strip(" ."))[0]  # Boy is boy
