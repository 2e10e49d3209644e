"""Numbers, dates and ids as people spell them. Each function takes a column's distinct cells."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

MISSING_WORDS = ["", "na", "n/a", "#n/a", "nan", "null", "#null!", ".", "-", "–", "<na>", "nat"]

_GROUPED = r"[1-9]\d{{0,2}}(?:(?:{mark}\d{{3}})+|(?:{mark}\d\d)+{mark}\d{{3}})"
_SPACES = "[ \u00a0\u202f\u2009'’]"
_DAY_AND_MONTH = r"^(\d{1,2})([/.-]) ?(\d{1,2})[/.-] ?(\d{4}|\d{2})\b,?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?i)^(?:[a-z]{3,9},? )?(?:\d{4}[/.-]\d{1,2}[/.-]\d{1,2}|(?:19|20)\d\d[01]\d[0-3]\d(?:T|$)"
    r"|\d{1,2}[/.-] ?\d{1,2}[/.-] ?(?:\d{4}|\d{2})\b"
    rf"|\d{{1,2}}(?:st|nd|rd|th|\.)?[ /-]?{_MONTH},?[ /-]?\d{{2}}"
    rf"|{_MONTH} \d{{1,2}}(?:st|nd|rd|th)?,? \d{{4}})"
)
_OFFSET = r"(?i)(:\d\d(?:\.\d+)?(?: ?[ap]m)?) ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"


class Misspelt(Exception):
    """The first of the cells marked in ``wrong`` has this problem."""

    def __init__(self, wrong: pd.Series, problem: str) -> None:
        self.position = wrong.index[wrong.to_numpy(dtype=bool)][0]
        self.problem = problem


def refuse(wrong: pd.Series, problem: str) -> None:
    if wrong.any():
        raise Misspelt(wrong, problem)


def as_text(cells: pd.Series) -> pd.Series:
    """Cells as trimmed text; a spreadsheet's 7.0 is 7."""
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = pd.Series([cell_text(cell) for cell in cells], index=cells.index)
    return cells.astype(str).str.strip().fillna("")


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return "" if pd.isna(cell) else str(cell).strip()


def as_labels(cells: pd.Series) -> pd.Series:
    """Text in which an accent is the same however the keyboard composed it."""
    return as_text(cells).str.normalize("NFC")


def as_ids(cells: pd.Series) -> pd.Series:
    text = as_labels(cells)
    rounded = text.str.fullmatch(r"\d[.,]\d+[eE]\+\d\d")
    if not isinstance(cells.dtype, pd.StringDtype):
        rounded |= np.array([isinstance(c, float) and abs(c) > 2**53 for c in cells], dtype=bool)
    refuse(rounded, "is a long id that was rounded as a number. Save the original ids as text.")
    return text.str.replace(r"^(-?\d+)[.,]0{1,2}$", r"\1", regex=True)


def fits_decimal(text: pd.Series, decimal: str) -> pd.Series:
    """Which cells are numbers when ``decimal`` is the decimal mark."""
    mark = f"(?:{_SPACES}|{',' if decimal == '.' else '[.]'})"
    whole = rf"(?:\d+|{_GROUPED.format(mark=mark)})"
    pattern = rf"[+−-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"
    return text.str.fullmatch(pattern)


def is_number(cells: pd.Series) -> pd.Series:
    """1 for a cell that is a number under either decimal mark, else 0."""
    text = as_text(cells)
    return (fits_decimal(text, ".") | fits_decimal(text, ",")).astype(float)


def shown_decimal(text: pd.Series) -> str | None:
    """The decimal mark that most cells call for; None if all read either way."""
    point, comma = fits_decimal(text, "."), fits_decimal(text, ",")
    lead = (point & ~comma).sum() - (comma & ~point).sum()
    return None if lead == 0 else "." if lead > 0 else ","


def as_numbers(text: pd.Series, decimal: str | None, usual: Callable[[], str | None]) -> pd.Series:
    """Text as floats. ``usual`` gives the rest of the file's decimal mark, if this cannot."""
    marked = text.str.contains("[.,]")
    if decimal is None and marked.any():
        decimal = shown_decimal(text[marked]) or usual()
        if decimal is None:
            refuse(
                marked & fits_decimal(text, ".") & fits_decimal(text, ","),
                "could hold a decimal mark or a thousands separator. "
                'Say which mark is the decimal one, with decimal="." or decimal=",".',
            )
    decimal = decimal or "."
    refuse(
        ~fits_decimal(text, decimal),
        f"is not a number (the decimal mark here is {decimal!r}). "
        "Mend it or, if it means that there is no value, list it in missing=.",
    )
    plain = text.str.replace(rf"[^\d{decimal}eE+−-]", "", regex=True)
    plain = plain.str.replace(",", ".").str.replace("−", "-")
    return plain.astype("float64[pyarrow]").astype(float)  # Arrow parses without Python objects


def looks_like_date(text: str) -> bool:
    """Whether ``text`` starts with a day, a month and a year in a usual spelling."""
    return re.match(_DATE, text.strip()) is not None


def as_times(text: pd.Series, dayfirst: bool | None, timezone: str | None) -> pd.Series:
    """Text as local clock times, without a time zone."""
    spelt = text.str.contains(_DATE)
    if len(text) and not spelt.any() and text.str.fullmatch(r"\d+(?:\.\d+)?").all():
        return _counted_times(text.astype(float), timezone)
    refuse(~spelt, "is not a date. Write it like 2020-03-04.")
    text = _year_first(text, dayfirst)
    clock = text.str.replace(_OFFSET, r"\1", regex=True)
    zoned = clock != text
    times = _parse(clock)
    if zoned.any() and timezone is None:
        zones = text.str.extract(_OFFSET)[1].fillna("none")
        refuse(
            zones != zones.iloc[0],
            "is in another time zone than the first row. "
            'Name the zone in which the study\'s days begin, as in timezone="Europe/London".',
        )
    elif zoned.any():
        local = _parse(text[zoned], utc=True).dt.tz_convert(timezone)
        times[zoned] = local.dt.tz_localize(None)
    return times


def _parse(text: pd.Series, utc: bool = False) -> pd.Series:
    # One format for the whole column is a hundred times faster than a guess per cell.
    layout = guess_datetime_format(text.iloc[0]) if len(text) else None
    times = pd.to_datetime(text, format=layout or "ISO8601", errors="coerce", utc=utc)
    times = times.dt.as_unit("us")
    if (rest := times.isna()).any():
        parsed = pd.to_datetime(text[rest], format="mixed", errors="coerce", utc=utc)
        times[rest] = parsed.dt.as_unit("us")
    impossible = times.isna() | text.str.contains(r"^\d{4}[/.-](?:1[3-9]|[2-9]\d)")
    refuse(impossible, "is not a date and time that exists. Write it like 2020-03-04 14:30.")
    return times


def _year_first(text: pd.Series, dayfirst: bool | None) -> pd.Series:
    """Rewrite 3/4/2020 as 2020-4-3 or 2020-3-4, in one order for the whole column."""
    text = text.str.replace(r"^[A-Za-z]{3,9},? (\d{1,2}[/.-] ?\d)", r"\1", regex=True)
    short = text[text.str.match(_DAY_AND_MONTH)]
    if short.empty:
        return text
    days = short.str.replace(_DAY_AND_MONTH + ".*", r"\1\2\3\2\4", regex=True).drop_duplicates()
    parts = days.str.extract(_DAY_AND_MONTH)
    first, second, year = (parts[part].astype(int) for part in (0, 2, 3))
    if dayfirst is None:
        if year.nunique() > max(2, first.nunique(), second.nunique()):
            refuse(year <= 31, "may start or end with its year. Write years with four digits.")
        if (second > 12).any():
            refuse(first > 12, "has the day first, while other rows have the month first.")
        elif not (first > 12).any() and not (parts[1] == ".").all():
            refuse(
                first != second,
                "could have the day or the month first, and no row settles it. "
                "Pass dayfirst=True or dayfirst=False.",
            )
        dayfirst = not (second > 12).any()
    text = text.copy()
    order = r"\4-\3-\1" if dayfirst else r"\4-\1-\3"
    short = short.str.replace(_DAY_AND_MONTH, order, regex=True)
    short = short.str.replace(r"^([7-9]\d-)", r"19\1", regex=True)
    text[short.index] = short.str.replace(r"^(\d\d-)", r"20\1", regex=True)
    return text


def _counted_times(counts: pd.Series, timezone: str | None) -> pd.Series:
    """A spreadsheet's count of days, or Unix time in seconds or milliseconds."""
    if counts.between(25_569, 73_000).all():
        days = pd.to_datetime(counts, unit="D", origin="1899-12-30")
        return days.dt.round("s").dt.as_unit("us")
    seconds = counts / 1000 if counts.median() > 1e11 else counts
    refuse(~seconds.between(3e8, 4e9), "is not a date. Write it like 2020-03-04.")
    times = pd.to_datetime(seconds, unit="s", utc=True).dt.tz_convert(timezone or "UTC")
    return times.dt.tz_localize(None).dt.as_unit("us")
