"""The one parser of dates and times. Each function takes a column's distinct cells."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from helpers.tables._text import in_plain_digits, refuse

_DAY_AND_MONTH = r"^(\d{1,2})([/.-]) ?(\d{1,2})[/.-] ?(\d{4}|\d{2})\b,?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?i)^(?:[a-z]{3,9},? )?(?:\d{4}[/.-]\d{1,2}[/.-]\d{1,2}|(?:19|20)\d\d[01]\d[0-3]\d(?:T|$)"
    r"|\d{1,2}[/.-] ?\d{1,2}[/.-] ?(?:\d{4}|\d{2})\b"
    rf"|\d{{1,2}}(?:st|nd|rd|th|\.)?[ /-]?{_MONTH},?[ /-]?\d{{2}}"
    rf"|{_MONTH} \d{{1,2}}(?:st|nd|rd|th)?,? \d{{4}})"
)
_OFFSET = r"(?:UTC|GMT)?([+-])([01]?\d):?([0-5]\d)?"
_CLOCK_AND_ZONE = (
    r"^(.*[:T]\d\d(?:\d\d){0,2}(?:\.\d+)?(?: ?[AaPp][Mm])?) ?"
    rf"(Z|UTC|[A-Z]{{2,3}}T|{_OFFSET})(?: \(.*\))?$"
)
_NAME_THE_ZONE = 'Name the zone in which the study\'s days begin, as in timezone="Europe/London".'
_EXCEL_DAYS = 25_569, 73_000  # the years 1970 to 2099, as a spreadsheet counts days
_UNIX_SECONDS = 3e8, 4e9  # the years 1979 to 2096


def looks_like_date(text: str) -> bool:
    """Whether ``text`` starts with a day, a month and a year in a usual spelling."""
    return re.match(_DATE, text.strip()) is not None


def as_times(
    cells: pd.Series, dayfirst: bool | None = None, timezone: str | None = None, days: bool = False
) -> pd.Series:
    """Local clock times, without a time zone; with ``days``, the days on which they fall."""
    clock, offset = _clock_and_offset(cells, dayfirst, timezone)
    # An export that gives every day as midnight in UTC means that day, wherever it is read.
    if timezone and not (days and (offset == 0).all() and clock.equals(clock.dt.normalize())):
        instant = (clock - pd.to_timedelta(offset, unit="min")).dt.tz_localize("UTC")
        clock = instant.dt.tz_convert(timezone).dt.tz_localize(None).fillna(clock)
    elif not timezone and (offset == 0).all():
        refuse(offset == 0, f"is in UTC or Unix time, so its day is unclear. {_NAME_THE_ZONE}")
    return (clock.dt.normalize() if days else clock).astype("datetime64[us]")


def _clock_and_offset(
    cells: pd.Series, dayfirst: bool | None, timezone: str | None
) -> tuple[pd.Series, pd.Series]:
    """The time shown, and its minutes ahead of UTC, which are NaN for a local time."""
    unknown = pd.Series(np.nan, cells.index)
    if cells.dtype.kind == "M" and not isinstance(cells.dtype, pd.ArrowDtype):
        clock = cells.dt.tz_localize(None)
        if cells.dt.tz is None or (timezone is None and "/" in str(cells.dt.tz)):
            return clock, unknown
        return clock, (clock - cells.dt.tz_convert(None)).dt.total_seconds() / 60
    text = in_plain_digits(cells)
    spelt = text.str.contains(_DATE)
    if not spelt.any() and text.str.fullmatch(r"[0-9]+(?:\.[0-9]+)?").all():
        counts = text.astype(float)
        if counts.between(*_EXCEL_DAYS).all():
            return pd.to_datetime(counts, unit="D", origin="1899-12-30").dt.round("s"), unknown
        seconds = counts / 1000 if counts.median() > 1e11 else counts  # or milliseconds
        refuse(~seconds.between(*_UNIX_SECONDS), "is not a date. Write it like 2020-03-04.")
        return pd.to_datetime(seconds, unit="s").dt.round("us"), unknown.fillna(0)
    refuse(~spelt, "is not a date. Write it like 2020-03-04.")
    shown = text.str.replace(_CLOCK_AND_ZONE, r"\1", regex=True)
    zones = text[shown != text].str.replace(_CLOCK_AND_ZONE, r"\2", regex=True)
    offset = zones.map({zone: _minutes(zone) for zone in zones.unique()}).astype(float)
    if timezone is None:
        every = zones.reindex(text.index, fill_value="")
        refuse(every != every.iloc[0], f"is not in the first row's time zone. {_NAME_THE_ZONE}")
    else:  # EST or BST means several things, so it is understood only as the study's own zone
        own = [ZoneInfo(timezone).tzname(datetime(2020, month, 1)) for month in (1, 7)]
        refuse(
            offset.isna() & ~zones.isin(own),
            f"is in a zone that is not {timezone}'s. Write its offset instead, such as -05:00.",
        )
    return _parse(_year_first(shown, dayfirst)), offset.reindex(text.index)


def _minutes(zone: str) -> float:
    """GMT+1 is an hour ahead, as people mean it. pandas would read it as an hour behind."""
    if match := re.fullmatch(_OFFSET, zone):
        return int(f"{match[1]}1") * (60 * int(match[2]) + int(match[3] or 0))
    return 0 if zone in ("Z", "UTC", "GMT") else np.nan


def _parse(text: pd.Series) -> pd.Series:
    # pandas would take a month above 12 for the day, and has its own ideas about zones.
    readable = text.mask(
        text.str.contains(r"^\d{4}[/.-](?:1[3-9]|[2-9]\d)|\+|:.*(?:[-Zz]|[CcTt]\b)")
    )
    # One format for the whole column is a hundred times faster than a guess for each cell.
    layout = guess_datetime_format(text.iloc[0]) or "ISO8601"
    times = pd.to_datetime(readable, format=layout, errors="coerce", utc=True).dt.as_unit("us")
    rest = pd.to_datetime(readable[times.isna()], format="mixed", errors="coerce", utc=True)
    times = times.fillna(rest.dt.as_unit("us")).dt.tz_localize(None)
    refuse(times.isna(), "is not a date and time that exists. Write it like 2020-03-04 14:30.")
    return times


def _year_first(text: pd.Series, dayfirst: bool | None) -> pd.Series:
    """Rewrite 3/4/2020 as 2020-4-3 or 2020-3-4, in one order for the whole column."""
    text = text.str.replace(r"^[A-Za-z]{3,9},? (\d{1,2}[/.-] ?\d)", r"\1", regex=True)
    short = text[text.str.match(_DAY_AND_MONTH)]
    if dayfirst is None:
        dayfirst = _has_day_first(short)
    short = short.str.replace(_DAY_AND_MONTH, r"\4-\3-\1" if dayfirst else r"\4-\1-\3", regex=True)
    short = short.str.replace(r"^([7-9]\d-)", r"19\1", regex=True)
    text[short.index] = short.str.replace(r"^(\d\d-)", r"20\1", regex=True)
    return text


def _has_day_first(text: pd.Series) -> bool:
    days = text.str.replace(_DAY_AND_MONTH + ".*", r"\1\2\3\2\4", regex=True).drop_duplicates()
    parts = days.str.extract(_DAY_AND_MONTH)
    first, second, year = (parts[part].astype(int) for part in (0, 2, 3))
    if year.nunique() > max(2, first.nunique(), second.nunique()):
        refuse(year <= 31, "may start or end with its year. Write years with four digits.")
    if (second > 12).any():
        refuse(first > 12, "has the day first, while other rows have the month first.")
    elif not (first > 12).any() and not (parts[1] == ".").all():  # 3.4.2020 is always in April
        refuse(
            first != second,
            "could have the day or the month first, and no row settles it. "
            "Pass dayfirst=True or dayfirst=False.",
        )
    return not (second > 12).any()
