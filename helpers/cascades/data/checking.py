"""Checks of the tables that the models are given."""

from collections import Counter
from collections.abc import Iterable
from datetime import tzinfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers import checks, tables
from helpers.errors import InputError
from helpers.reports import counted

# Beyond these sizes a laptop runs out of memory.
MAX_PEOPLE = 200_000
MAX_ROWS = 30_000_000
MAX_DATES = 5_000
# Over 150 km: a code for "no count", and no walk.
MAX_DAILY_STEPS = 200_000
MAX_LAG = 365
#: What a living adult can have, in the unit that the score expects.
PLAUSIBLE = {
    "height": (0.5, 2.8, "metres"),
    "weight": (10, 700, "kilograms"),
    "triglycerides": (15, 20_000, "mg/dL"),
    "hdl": (4, 300, "mg/dL"),
    "ldl": (10, 1500, "mg/dL"),
    "hba1c": (2, 20, "per cent"),
}

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def require_table(
    frame: pd.DataFrame, filled: list[str], table: str, with_gaps: Iterable[str] = ()
) -> None:
    """Require the columns, at least one row and no more rows than fit in memory."""
    checks.require_columns(frame, [*filled, *with_gaps], table)
    checks.require_size(f"rows of {table}", len(frame), MAX_ROWS)
    checks.require_filled(frame, filled, table)
    if frame.empty:
        raise InputError(f"The {table} table has no rows.")


def as_times(values: pd.Series, table: str) -> pd.Series:
    """Return dates and times in one time zone, or in none."""
    where = f"Column {values.name!r} of the {table} table"
    if pd.api.types.is_numeric_dtype(values):
        raise InputError(f"{where} holds numbers, not dates. Convert it with pandas.to_datetime.")
    try:
        return values if values.dtype.kind == "M" else tables.as_times(values)
    except InputError as error:
        raise InputError(f"{where}: {error} The read_ functions take such options.") from error


def day_numbers(times: pd.Series) -> Ints:
    """Number the local calendar days from 1 January 1970."""
    return times.dt.tz_localize(None).to_numpy().astype("datetime64[D]").astype(np.int64)


def as_dates(days: Ints) -> NDArray[np.datetime64]:
    """Undo `day_numbers`."""
    return days.astype("datetime64[D]").astype("datetime64[s]")


def check_messages(
    messages: pd.DataFrame, zone: tzinfo | None = None, by: str | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the usable messages, in `zone` if they have one, and what was left out."""
    names = list(dict.fromkeys(["sender", "receiver", "time", *([] if by is None else [by])]))
    require_table(messages, names, "messages")
    frame = messages[names].assign(time=as_times(messages["time"], "messages"))
    sender, receiver = pd.concat([frame["sender"], frame["receiver"]]).factorize()[0].reshape(2, -1)
    if (to_oneself := sender == receiver).all():
        raise InputError("Every message has the same sender and receiver. Check the two columns.")
    # With dates alone, two equal rows are two messages on one day.
    has_clock = (frame["time"] != frame["time"].dt.normalize()).any()
    repeated = frame.duplicated().to_numpy() & ~to_oneself & has_clock
    notes = counted(
        {
            "Messages to oneself, left out": int(to_oneself.sum()),
            "Duplicate messages, left out": int(repeated.sum()),
        }
    )
    if frame["time"].dt.tz is not None:
        frame["time"] = frame["time"].dt.tz_convert(zone or frame["time"].dt.tz)
        notes.append(f"A message's day runs from midnight in {frame['time'].dt.tz}.")
    return frame[~to_oneself & ~repeated], notes


def check_steps(steps: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return one row for each person and day with a count, and what was left out."""
    require_table(steps, ["person", "date"], "steps", with_gaps=["steps"])
    frame = steps[["person"]].assign(
        date=as_dates(day_numbers(as_times(steps["date"], "steps"))),
        **checks.numbers(steps.filter(["steps", "probability"]), "steps"),
    )
    for extreme in frame["probability"].agg(["min", "max"]) if "probability" in frame else ():
        checks.require_between("Each 'probability' in the steps table", extreme, 0, 1)
    if len(wrong := frame[(frame["steps"] < 0) | (frame["steps"] > MAX_DAILY_STEPS)]):
        raise InputError(
            f"The steps table gives {wrong['steps'].iloc[0]:g} steps for "
            f"{wrong['person'].iloc[0]!r} on {wrong['date'].iloc[0]:%Y-%m-%d}. "
            f"A count cannot be negative or above {MAX_DAILY_STEPS:,}. "
            "If this is a code for no count, read the file with missing=[code]."
        )
    if (worn := frame[frame["steps"] > 0]).empty:
        raise InputError("The steps table holds no step count: every value is missing or 0.")
    again = worn.duplicated(["person", "date"])
    if again.any() and len(wrong := worn[again & ~worn.duplicated()]):
        raise InputError(
            "The steps table has two rows with different counts for "
            f"{wrong['person'].iloc[0]!r} on {wrong['date'].iloc[0]:%Y-%m-%d}. Keep one "
            "row for each person and day; add them up if they are parts of the day."
        )
    return worn[~again], counted(
        {
            "Days without a count, left out": frame["steps"].isna().sum(),
            "Repeats of the same day and count, left out": again.sum(),
            "Days of 0 steps, left out as days without the device": (frame["steps"] == 0).sum(),
        }
    )


def check_study(
    messages: pd.DataFrame, steps: pd.DataFrame, by: str | None = None
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Check both tables, and that they speak of the same people and the same days."""
    days, step_notes = check_steps(steps)
    messages, message_notes = check_messages(messages, as_times(steps["date"], "steps").dt.tz, by)
    walkers = pd.Index(days["person"].unique())
    require_shared_ids(messages["receiver"], walkers, "receivers", "the steps table")
    ids = {*walkers, *messages["sender"].unique(), *messages["receiver"].unique()}
    if twice := [name for name, times in Counter(map(str, ids)).items() if times > 1]:
        raise InputError(
            f"The id {min(twice)} appears both as a number and as text. Convert the columns "
            "person, sender and receiver with .astype(str)."
        )
    return messages, days, message_notes + step_notes


def require_shared_ids(ids: pd.Series, known: pd.Index, what: str, other: str) -> None:
    """Require that at least one of `ids` is known, and show both spellings if none is."""
    distinct = pd.Index(ids.unique())
    if (known.get_indexer(distinct) < 0).all():
        raise InputError(
            f"The ids do not match: none of the {what} ({checks.some(distinct.tolist())}) is in "
            f"{other} ({checks.some(known.tolist())}). Spell each id alike in both, and as text "
            "in both or as a number in both."
        )
