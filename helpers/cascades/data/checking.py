"""Checks of the tables that the models are given."""

from datetime import tzinfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers import checks, tables
from helpers.errors import InputError
from helpers.reports import counted

MAX_PEOPLE = 200_000
MAX_ROWS = 30_000_000
MAX_DATES = 5_000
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


def require_table(frame: pd.DataFrame, names: list[str], table: str) -> None:
    """Require the columns, at least one row and no more rows than fit in memory."""
    checks.require_columns(frame, names, table)
    checks.require_size(f"rows of {table}", len(frame), MAX_ROWS)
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
    checks.require_filled(messages, names, "messages")
    frame = messages[names].assign(time=as_times(messages["time"], "messages"))
    to_oneself = np.equal(
        *pd.factorize(pd.concat([frame["sender"], frame["receiver"]]))[0].reshape(2, -1)
    )
    # With dates alone, two equal rows are two messages on one day.
    has_clock = (frame["time"] != frame["time"].dt.normalize()).any()
    repeated = frame.duplicated().to_numpy() & ~to_oneself & has_clock
    if to_oneself.all():
        raise InputError("Every message has the same sender and receiver. Check the two columns.")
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
    require_table(steps, ["person", "date", "steps"], "steps")
    checks.require_filled(steps, ["person", "date"], "steps")
    frame = steps[["person"]].assign(
        date=as_dates(day_numbers(as_times(steps["date"], "steps"))),
        steps=checks.numbers(steps["steps"], "steps").to_numpy(),
    )
    if "probability" in steps:
        frame["probability"] = checks.numbers(steps["probability"], "steps").to_numpy()
        for extreme in frame["probability"].agg(["min", "max"]):
            checks.require_between("Each 'probability' in the steps table", extreme, 0, 1)
    impossible = (frame["steps"] < 0) | (frame["steps"] > MAX_DAILY_STEPS)
    if impossible.any():
        row = frame[impossible].iloc[0]
        raise InputError(
            f"The steps table gives {row['steps']:g} steps for {row['person']!r} on "
            f"{row['date']:%Y-%m-%d}. A count cannot be negative or above {MAX_DAILY_STEPS:,}. "
            "If this is a code for no count, read the file with missing=[code]."
        )
    n_zeros = int((frame["steps"] == 0).sum())
    frame = frame[frame["steps"] > 0]
    if frame.empty:
        raise InputError("The steps table holds no step count: every value is missing or 0.")
    n_counts = len(frame)
    if frame.duplicated(["person", "date"]).any():
        frame = frame.drop_duplicates()
        twice = frame[frame.duplicated(["person", "date"])]
        if len(twice):
            raise InputError(
                f"The steps table has two rows with different counts for "
                f"{twice['person'].iloc[0]!r} on {twice['date'].iloc[0]:%Y-%m-%d}. Keep one row "
                "for each person and day; add them up if they are parts of the day."
            )
    return frame, counted(
        {
            "Days without a count, left out": len(steps) - n_counts - n_zeros,
            "Repeats of the same day and count, left out": n_counts - len(frame),
            "Days of 0 steps, left out as days without the device": n_zeros,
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
    spelling: dict[str, object] = {}
    for name in [*walkers, *messages["sender"].unique(), *messages["receiver"].unique()]:
        if spelling.setdefault(str(name), name) != name:
            raise InputError(
                f"The id {name} appears both as a number and as text. Convert the columns "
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
