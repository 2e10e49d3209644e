"""A researcher's files, as the tables that the models read."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from helpers.cascades.data.checking import MAX_DAILY_STEPS, PLAUSIBLE
from helpers.tables import Layout, ReadOptions, Table, looks_like_date, name_key, open_table

_PERSON = ["id", "participant", "participant id", "user", "user id", "egoid"]
_DATE = ["day", "ActivityDate", "ActivityDay", "datadate"]
_OUTGOING = {"1": True, "yes": True, "true": True, "0": False, "no": False, "false": False}


def read_messages(
    path: str | Path, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read one row for each message: ``sender``, ``receiver`` and ``time``.

    A phone log has ``owner``, ``other``, ``time`` and ``outgoing`` (yes or no) instead, and is
    turned the right way round.

    Parameters
    ----------
    path : path
        CSV, TSV, Excel, SPSS, Stata or Parquet.
    columns : dict, optional
        Our names to yours, such as ``{"sender": "From"}``.
    **options
        See `helpers.tables.ReadOptions`.

    Examples
    --------
    >>> from helpers import cascades, datasets
    >>> cascades.read_messages(datasets.example_path("1_propagation/messages.csv")).shape
    (30000, 3)
    """
    aliases = {
        "sender": ["from", "source"],
        "receiver": ["to", "target", "recipient"],
        "time": ["timestamp", "datetime", "sent", "epochtime", "date"],
        "owner": ["egoid"],
        "other": ["alterid"],
    }
    layouts = [["sender", "receiver", "time"], ["owner", "other", "time", "outgoing"]]
    table = open_table(path, layouts, columns, optional=["outgoing"], aliases=aliases, **options)
    table.drop(table.times("time").isna(), "have no time")
    sender, receiver = (table.ids(name) for name in layouts[table.layout][:2])
    # A column that is headed "sender" already says which way the message went.
    heading = name_key((columns or {}).get("sender", "sender"))
    if "outgoing" in table and (table.layout or heading not in ["sender", *aliases["sender"]]):
        outgoing = table.ids("outgoing").str.lower().map(_OUTGOING)
        if outgoing.isna().any():
            raise table.error("outgoing", outgoing.isna().idxmax(), "must be yes or no, 1 or 0.")
        sender, receiver = sender.where(outgoing, receiver), receiver.where(outgoing, sender)
        table.note(f"Swapped sender and receiver in {(~outgoing).sum():,} incoming messages.")
    frame = pd.DataFrame({"sender": sender, "receiver": receiver, "time": table.times("time")})
    return table.finish(frame.reset_index(drop=True))


def read_steps(
    path: str | Path, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read daily steps as ``person``, ``date`` and ``steps``, missing where there is no count.

    The file can have a row for each person and day, or a row for each person and a column for
    each day. Fitbit's daily export is read as it comes: it writes 0 for a day without the
    device, so there 0 is missing. The export of a single account names nobody, and takes its
    id from the file's name. Parameters are as in `read_messages`.

    Examples
    --------
    >>> from helpers import cascades, datasets
    >>> steps = cascades.read_steps(datasets.example_path("1_propagation/steps.csv"))
    >>> steps["person"].nunique()
    254
    """
    aliases = {
        "person": _PERSON,
        "date": _DATE,
        "steps": ["TotalSteps", "StepTotal", "step count"],
        "sedentary": ["SedentaryMinutes", "Minutes Sedentary"],
    }
    layouts: list[Layout] = [
        ["person", "date", "steps"],
        ["date", "steps", "sedentary"],
        _has_a_column_a_day,
    ]
    table = open_table(path, layouts, columns, aliases=aliases, in_sections=True, **options)
    if table.layout == 2:
        frame = _from_a_column_a_day(table)
    else:
        table.drop(table.dates("date").isna(), "have no date")
        person = table.ids("person") if table.layout == 0 else Path(path).stem
        frame = pd.DataFrame(
            {"person": person, "date": table.dates("date"), "steps": _counts(table, ["steps"])}
        )
    if "sedentary" in table and (idle := frame["steps"] == 0).any():
        frame["steps"] = frame["steps"].mask(idle)
        table.note(f"Fitbit's 0 steps means not worn: read as missing on {idle.sum():,} days.")
    table.note(
        f"{frame['steps'].count():,} days with a count and {frame['steps'].isna().sum():,} "
        f"without, of {frame['person'].nunique():,} people."
    )
    return table.finish(frame.reset_index(drop=True))


def _has_a_column_a_day(header: Sequence[str]) -> bool:
    return sum(map(looks_like_date, header)) >= max(2, len(header) / 2)


def _from_a_column_a_day(table: Table) -> pd.DataFrame:
    days = [name for name in table.others if looks_like_date(name)]
    labels = ["person"] if "person" in table else [n for n in table.others if n not in days]
    if len(labels) != 1:
        raise table.error(None, None, 'name the column of ids with columns={"person": ...}.')
    people = table.ids(labels[0])
    return pd.DataFrame(
        {
            "person": people.repeat(len(days)).array,
            "date": np.tile(table.header_dates(days), len(people)),
            "steps": _counts(table, days),
        }
    )


def _counts(table: Table, names: list[str]) -> np.ndarray:
    steps = table.number_columns(names)
    values = steps.to_numpy()
    for row, column in np.argwhere((values < 0) | (values > MAX_DAILY_STEPS))[:1]:
        count = values[row, column]
        raise table.error(
            names[column],
            steps.index[row],
            f"{count:g} steps cannot be a day's count, which is never negative or above "
            f"{MAX_DAILY_STEPS:,}. If it means no count, pass missing=[{count:g}].",
        )
    # A mean may be fractional, but 8.123 is eight thousand steps written the continental way.
    for row, column in np.argwhere((values % 1 > 0) & (values < MAX_DAILY_STEPS / 1000))[:1]:
        raise table.error(
            names[column],
            steps.index[row],
            f"{values[row, column]:g} is not a whole number of steps. If its mark separates "
            'thousands, name the other mark, with decimal="," or decimal=".".',
        )
    return values.ravel()


def read_measurements(
    path: str | Path, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read one row for each clinic visit.

    It needs ``person``, ``date``, ``height`` and ``weight``, and takes ``triglycerides``,
    ``hdl``, ``ldl`` and ``hba1c`` if they are there. Parameters are as in `read_messages`.
    """
    table = open_table(
        path,
        [["person", "date", "height", "weight"]],
        columns,
        optional=list(PLAUSIBLE),
        aliases={"person": _PERSON, "date": _DATE},
        **options,
    )
    table.drop(table.dates("date").isna(), "have no date")
    values = {name: table.numbers(name) for name in PLAUSIBLE if name in table}
    frame = pd.DataFrame({"person": table.ids("person"), "date": table.dates("date"), **values})
    return table.finish(frame.reset_index(drop=True))


def read_friendships(
    path: str | Path, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read one row for each friendship: ``person`` and ``friend``."""
    aliases = {"person": _PERSON}
    table = open_table(path, [["person", "friend"]], columns, aliases=aliases, **options)
    table.drop(table.ids("friend", blank_ok=True).isna(), "name no friend")
    frame = pd.DataFrame({"person": table.ids("person"), "friend": table.ids("friend")})
    return table.finish(frame.reset_index(drop=True))


def read_hierarchy(
    path: str | Path, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.Series:
    """Read each ``person`` and their ``path`` from the root of a tree, for `CPP` and `CSI`."""
    table = open_table(path, [["person", "path"]], columns, aliases={"person": _PERSON}, **options)
    people = table.ids("person")
    if people.duplicated().any():
        raise table.error("person", people.duplicated().idxmax(), "is listed twice. Keep one.")
    return table.finish(table.ids("path").set_axis(pd.Index(people, name="person")))


def read_network(
    path: str | Path, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read one row for each arc, from a ``source`` who can influence to a ``target``."""
    aliases = {"source": ["from"], "target": ["to"]}
    table = open_table(path, [["source", "target"]], columns, aliases=aliases, **options)
    frame = pd.DataFrame({"source": table.ids("source"), "target": table.ids("target")})
    return table.finish(frame.reset_index(drop=True))


def read_events(
    path: str | Path, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read a log of cascades: ``cascade``, ``person`` and ``time``, as numbers or as dates."""
    aliases = {"person": _PERSON, "time": ["timestamp", "date"]}
    table = open_table(path, [["cascade", "person", "time"]], columns, aliases=aliases, **options)
    written = table.text("time").dropna()
    dated = len(written) and looks_like_date(written.iloc[0]) and not written.iloc[0].isdigit()
    time = table.times("time") if dated else table.numbers("time", codes=False)
    if time.isna().any():
        raise table.error("time", time.isna().idxmax(), "is blank. Fill it in, or delete the row.")
    frame = pd.DataFrame(
        {"cascade": table.ids("cascade"), "person": table.ids("person"), "time": time}
    )
    return table.finish(frame.reset_index(drop=True))
