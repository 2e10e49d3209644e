"""A researcher's files, as the tables that the models read."""

import re
from collections.abc import Mapping
from typing import Unpack

import pandas as pd

from helpers.cascades.data._step_shapes import (
    from_a_column_a_day,
    has_a_column_a_day,
    step_counts,
    whole_days,
)
from helpers.cascades.data.checking import PLAUSIBLE
from helpers.tables import (
    MISSING_WORDS,
    Layout,
    ReadOptions,
    Source,
    Table,
    looks_like_date,
    name_key,
    open_table,
    split_ids,
)

_PERSON = ["id", "participant", "participant id", "user", "user id", "egoid"]
_DATE = ["day", "ActivityDate", "ActivityDay", "datadate"]
_MESSAGE_HEADINGS = {
    "sender": ["from", "source"],
    "receiver": ["to", "target", "recipient"],
    "time": ["timestamp", "datetime", "sent", "epochtime", "date"],
    "owner": ["egoid"],
    "other": ["alterid"],
    "outgoing": [],
}
_STEP_HEADINGS = {
    "person": _PERSON,
    "date": [*_DATE, "ActivityHour", "ActivityMinute", "datetime", "timestamp", "time"],
    "hour": ["time"],
    "steps": ["TotalSteps", "StepTotal", "step count"],
    "sedentary": ["SedentaryMinutes", "Minutes Sedentary"],
}
_OUTGOING = {"1": True, "yes": True, "true": True, "0": False, "no": False, "false": False}
_CLOCK_STARTS = [1980, 2000, 2001]  # besides 1970, the years at which an unset clock begins


def read_messages(
    path: Source, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read one row for each message and receiver.

    A cell may name several receivers, as in ``b; c; d``. A phone log has ``owner``, ``other``,
    ``time`` and ``outgoing`` (yes or no) instead, and is turned the right way round.

    Parameters
    ----------
    path : path or DataFrame
        A CSV, TSV, Excel, SPSS, Stata, R or Parquet file, or a table that you have loaded.
    columns : dict, optional
        Our names to yours, such as ``{"sender": "From"}``.
    **options
        ``where``, ``sheet``, ``missing``, ``timezone`` and the rest of
        `helpers.tables.ReadOptions`.

    Returns
    -------
    DataFrame
        ``sender``, ``receiver`` and ``time``; and, as text, any further column that ``columns``
        names, such as ``{"kind": "Type"}`` for ``effect_on_steps(by="kind")``.

    Examples
    --------
    >>> from helpers import cascades, datasets
    >>> cascades.read_messages(datasets.example_path("1_propagation/messages.csv")).shape
    (30000, 3)
    """
    layouts = [["sender", "receiver", "time"], ["owner", "other", "time", "outgoing"]]
    further = [name for name in columns or () if name not in _MESSAGE_HEADINGS]
    table = open_table(
        path, layouts, columns, optional=further, aliases=_MESSAGE_HEADINGS, **options
    )
    time = _dated(table, "time", table.times("time"))
    sender, receiver = _pairs(table, *layouts[table.layout][:2])
    if receiver.index.has_duplicates:
        table.note(f"Gave each receiver of a group message a row: {len(receiver):,} rows in all.")
    # A column that is headed "sender" already says which way the message went.
    heading = name_key((columns or {}).get("sender", "sender"))
    if "outgoing" in table and (table.layout or heading not in ["sender", "from", "source"]):
        outgoing = table.ids("outgoing").str.lower().map(_OUTGOING)[receiver.index]
        table.refuse("outgoing", outgoing.isna(), "must be yes or no, 1 or 0.")
        sender, receiver = sender.where(outgoing, receiver), receiver.where(outgoing, sender)
        table.note(f"Swapped sender and receiver in {(~outgoing).sum():,} incoming messages.")
    details = pd.DataFrame({"time": time, **{n: table.text(n, MISSING_WORDS) for n in further}})
    frame = pd.DataFrame({"sender": sender, "receiver": receiver}).join(details)
    return table.finish(frame.reset_index(drop=True))


def read_steps(
    path: Source, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read daily steps.

    The file can have a row for each person and day; a row for each hour or minute, which are
    added up; or a row for each person and a column for each day. A whole day of 0 steps means
    that the device was not worn, so it is a day without a count. The export of a single Fitbit
    account names nobody, and takes its id from the file's name.

    Parameters
    ----------
    path : path or DataFrame
        A CSV, TSV, Excel, SPSS, Stata, R or Parquet file, or a table that you have loaded.
    columns : dict, optional
        Our names to yours, such as ``{"person": "Participant"}``.
    **options
        ``where``, ``sheet``, ``missing``, ``timezone`` and the rest of
        `helpers.tables.ReadOptions`.

    Returns
    -------
    DataFrame
        ``person``, ``date`` and ``steps``, which is missing on a day without a count; and
        ``probability``, the day's chance of a prompt in a trial, if ``columns`` names it.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import cascades
    >>> diary = pd.DataFrame({"id": ["ann"], "2024-03-13": [8100], "2024-03-14": [0]})
    >>> cascades.read_steps(diary)
      person       date   steps
    0    ann 2024-03-13  8100.0
    1    ann 2024-03-14     NaN
    """
    one_account = [] if isinstance(path, pd.DataFrame) else [["date", "steps", "sedentary"]]
    layouts: list[Layout] = [["person", "date", "steps"], *one_account, has_a_column_a_day]
    chance = [name for name in columns or () if name == "probability"]
    table = open_table(
        path, layouts, columns, optional=chance, aliases=_STEP_HEADINGS, in_sections=True, **options
    )
    if layouts[table.layout] is has_a_column_a_day:
        frame = from_a_column_a_day(table)
    else:
        date = _dated(table, "date", table.dates("date"))
        account = re.sub(r"(?i)\.\w+(\.(gz|bz2|xz|zip))?(, sheet .*)?$", "", table.source)
        person = account if table.layout else table.ids("person")
        frame = pd.DataFrame(
            {"person": person, "date": date, "steps": step_counts(table, ["steps"])}
        )
        frame = whole_days(table, frame.join(table.number_columns(chance)))
    if chance and "probability" not in frame:
        raise table.error("probability", None, "needs a file with one row for each person and day.")
    if (idle := frame["steps"] == 0).any():
        frame["steps"] = frame["steps"].mask(idle)
        table.note(f"Days of 0 steps, read as days without a count: {idle.sum():,}.")
    table.note(
        f"{frame['steps'].count():,} days with a count and {frame['steps'].isna().sum():,} "
        f"without, of {frame['person'].nunique():,} people."
    )
    return table.finish(frame.reset_index(drop=True))


def _dated(table: Table, name: str, times: pd.Series) -> pd.Series:
    """The times, once rows are left out that have none, or that of a clock which was not set."""
    table.drop(times.isna(), f"have no {name}")
    year = times.dt.year
    long_before = year.isin(_CLOCK_STARTS) & (times.dt.month == 1) & (year < year.median() - 5)
    unset = (year <= 1970) | long_before
    table.drop(unset, "are dated by a clock that was not set")
    return times[~unset].dropna()


def read_measurements(
    path: Source, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read one row for each clinic visit.

    Parameters
    ----------
    path : path or DataFrame
        A CSV, TSV, Excel, SPSS, Stata, R or Parquet file, or a table that you have loaded.
    columns : dict, optional
        Our names to yours, such as ``{"weight": "Kg"}``.
    **options
        ``where``, ``sheet``, ``missing``, ``timezone`` and the rest of
        `helpers.tables.ReadOptions`.

    Returns
    -------
    DataFrame
        ``person``, ``date``, ``height`` and ``weight``; and ``triglycerides``, ``hdl``, ``ldl``
        and ``hba1c`` if the file has them.

    Examples
    --------
    >>> from helpers import cascades, datasets
    >>> path = datasets.example_path("1_propagation/measurements.csv")
    >>> list(cascades.read_measurements(path))[:4]
    ['person', 'date', 'height', 'weight']
    """
    layouts, aliases = [["person", "date", "height", "weight"]], {"person": _PERSON, "date": _DATE}
    table = open_table(path, layouts, columns, optional=list(PLAUSIBLE), aliases=aliases, **options)
    date = _dated(table, "date", table.dates("date"))
    values = {name: table.numbers(name) for name in PLAUSIBLE if name in table}
    frame = pd.DataFrame({"person": table.ids("person"), "date": date, **values})
    return table.finish(frame.reset_index(drop=True))


def read_friendships(
    path: Source, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read one row for each friendship. A cell may name several friends, as in ``b; c``.

    Parameters
    ----------
    path : path or DataFrame
        A CSV, TSV, Excel, SPSS, Stata, R or Parquet file, or a table that you have loaded.
    columns : dict, optional
        Our names to yours, such as ``{"friend": "Buddy"}``.
    **options
        ``where``, ``sheet``, ``missing``, ``timezone`` and the rest of
        `helpers.tables.ReadOptions`.

    Returns
    -------
    DataFrame
        ``person`` and ``friend``.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import cascades
    >>> cascades.read_friendships(pd.DataFrame({"id": ["ann"], "friend": ["bo; cy"]}))
      person friend
    0    ann     bo
    1    ann     cy
    """
    table = open_table(
        path, [["person", "friend"]], columns, aliases={"person": _PERSON}, **options
    )
    table.drop(table.ids("friend", blank_ok=True).isna(), "name no friend")
    return table.finish(pd.concat(_pairs(table, "person", "friend"), axis=1).reset_index(drop=True))


def read_network(
    path: Source, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read one row for each arc, from someone who can influence to someone who is influenced.

    An edge list of two ids to a line needs no header, and may start with ``#`` comments.

    Parameters
    ----------
    path : path or DataFrame
        A CSV, TSV, Excel, SPSS, Stata, R or Parquet file, or a table that you have loaded.
    columns : dict, optional
        Our names to yours, such as ``{"source": "Followed", "target": "Follower"}``.
    **options
        ``where``, ``sheet``, ``missing``, ``timezone`` and the rest of
        `helpers.tables.ReadOptions`.

    Returns
    -------
    DataFrame
        ``source`` and ``target``.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import cascades
    >>> cascades.read_network(pd.DataFrame({"from": ["ann"], "to": ["bo"]}))
      source target
    0    ann     bo
    """
    aliases = {"source": ["from"], "target": ["to"]}
    table = open_table(
        path, [["source", "target"]], columns, aliases=aliases, unheaded=True, **options
    )
    return table.finish(pd.concat(_pairs(table, "source", "target"), axis=1).reset_index(drop=True))


def _pairs(table: Table, one: str, several: str) -> tuple[pd.Series, pd.Series]:
    """Read two columns of ids, with a row for each of the people whom the second one names."""
    ids = table.id_columns([one, several], codes=False, blank_ok=False)
    named = split_ids(ids[several], known=ids[one].unique())
    return ids[one][named.index], named.rename(several)


def read_hierarchy(
    path: Source, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.Series:
    """Read each ``person`` and their ``path`` from the root of a tree, for `CPP` and `CSI`.

    Parameters
    ----------
    path : path or DataFrame
        A CSV, TSV, Excel, SPSS, Stata, R or Parquet file, or a table that you have loaded.
    columns : dict, optional
        Our names to yours, such as ``{"path": "Branch"}``.
    **options
        ``where``, ``sheet``, ``missing``, ``timezone`` and the rest of
        `helpers.tables.ReadOptions`.

    Returns
    -------
    Series
        The paths, as text, by person.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import cascades
    >>> tree = pd.DataFrame({"person": ["ann", "bo"], "path": ["00", "01"]})
    >>> cascades.read_hierarchy(tree).to_dict()
    {'ann': '00', 'bo': '01'}
    """
    table = open_table(path, [["person", "path"]], columns, aliases={"person": _PERSON}, **options)
    people = table.ids("person")
    table.refuse("person", people.duplicated(), "is listed twice. Keep one.")
    return table.finish(table.ids("path").set_axis(pd.Index(people, name="person")))


def read_events(
    path: Source, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read a log of cascades: who took up what, and when.

    Parameters
    ----------
    path : path or DataFrame
        A CSV, TSV, Excel, SPSS, Stata, R or Parquet file, or a table that you have loaded.
    columns : dict, optional
        Our names to yours, such as ``{"cascade": "Hashtag"}``.
    **options
        ``where``, ``sheet``, ``missing``, ``timezone`` and the rest of
        `helpers.tables.ReadOptions`.

    Returns
    -------
    DataFrame
        ``cascade``, ``person`` and ``time``, which holds numbers or dates, as the file does.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import cascades
    >>> cascades.read_events(pd.DataFrame({"cascade": ["yoga"], "user": ["ann"], "time": [3]}))
      cascade person  time
    0    yoga    ann   3.0
    """
    aliases = {"person": _PERSON, "time": ["timestamp", "date"]}
    table = open_table(path, [["cascade", "person", "time"]], columns, aliases=aliases, **options)
    written = table.text("time").dropna()
    dated = any(looks_like_date(cell) and not cell.isdigit() for cell in written[:1])
    time = table.times("time", local=False) if dated else table.numbers("time", codes=False)
    table.refuse("time", time.isna(), "is blank. Fill it in, or delete the row.")
    frame = pd.DataFrame(
        {"cascade": table.ids("cascade"), "person": table.ids("person"), "time": time}
    )
    return table.finish(frame.reset_index(drop=True))
