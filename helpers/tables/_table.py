"""The rows under a header, as typed columns, with a report of what was left out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from helpers import checks
from helpers.errors import InputError
from helpers.missing_codes import suspected_code
from helpers.reports import attach_report
from helpers.tables import _spellings
from helpers.tables._formats import stacked
from helpers.tables._furniture import filled_cells, holds_total, repeats_header
from helpers.tables._headers import Header, name_key
from helpers.tables._options import ReadOptions, listed
from helpers.tables._spellings import MISSING_WORDS, Misspelt, as_ids, as_text, cell_text

Converter = Callable[[pd.Series], pd.Series]


class Table:
    """The rows under a header. Columns come out typed, and indexed by the file's row numbers."""

    def __init__(self, file: str, header: Header, options: ReadOptions, end: int | None) -> None:
        sheet = header.sheet
        self.source = file if sheet.name is None else f"{file}, sheet {sheet.name!r}"
        self.layout = header.layout
        self._sheet, self._options, self._header_row = sheet, options, header.row
        self._cells = sheet.cells.iloc[header.row : end]
        self._notes = [] if end is None else [f"Left out the other tables, after row {end}."]
        self._n_coded: dict[int, int] = {}
        filled = filled_cells(self._cells)
        self._drop_furniture(header, filled)
        self._n_read = len(self._cells)
        if not self._n_read:
            raise InputError(f"{self.source} has a header but no rows under it.")

        self._names = [cell or f"column {at + 1}" for at, cell in enumerate(header.cells)]
        self._positions = dict(header.positions)
        claimed = {at for places in header.positions.values() for at in places}
        self.others: list[str] = []
        for at, name in enumerate(self._names):
            if at not in claimed and (header.cells[at] or filled[at][self._cells.index].any()):
                # An unclaimed column may bear one of our names that the user mapped elsewhere.
                name = f"{name} (column {at + 1})" if name in header.positions else name
                self._positions.setdefault(name, []).append(at)
                self.others.append(name)
        self._codes = self._codes_by_position(options.get("missing"))
        for name, values in (options.get("where") or {}).items():
            self._pick_rows(name, listed(values))

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def ids(self, name: str, blank_ok: bool = False) -> pd.Series:
        """Ids as typed (``007``, ``NA``), except that ``7.0`` is ``7``."""
        ids = self.id_columns([name], codes=blank_ok)[name]
        if not blank_ok and ids.isna().any():
            raise self.error(name, ids.isna().idxmax(), "is blank. Fill it in, or delete the row.")
        return ids

    def id_columns(self, names: Iterable[str], codes: bool = True) -> pd.DataFrame:
        """Many columns as ``ids`` reads one, in far less time, with NaN where blank."""
        return self._convert_many(list(names), as_ids, words=[""], labels=True, codes=codes)

    def text(self, name: str) -> pd.Series:
        """Trimmed text, NaN where blank. SPSS and Stata codes give labels, if all have one."""
        return self._convert(name, _spellings.as_labels, words=[""], labels=True)

    def numbers(self, name: str, codes: bool = True) -> pd.Series:
        """Floats, NaN where missing. With ``codes``, an undeclared 99 or -9 is refused."""
        return self.number_columns([name], codes)[name]

    def number_columns(self, names: Iterable[str], codes: bool = True) -> pd.DataFrame:
        """Many columns as ``numbers`` reads one, in far less time."""
        names = list(names)
        values = self._convert_many(names, self._as_numbers).to_numpy(dtype=float, copy=True)
        rows = self._cells.index
        for name, column in zip(names, values.T, strict=True):
            declared = self._codes.get(self._position(name))
            column[np.isin(column, [c for c in declared or () if not isinstance(c, str)])] = np.nan
            if np.isinf(column).any():
                raise self.error(name, rows[np.isinf(column)][0], "is infinite. Mend or blank it.")
            if codes and declared != [] and (code := suspected_code(column)) is not None:
                theirs = self._names[self._position(name)]
                raise self.error(
                    name,
                    rows[column == code][0],
                    f"{code} looks like a code for a missing value. If it is, pass "
                    f"missing={{{theirs!r}: [{code}]}}; if it is a measurement, "
                    f"missing={{{theirs!r}: []}}.",
                )
        return pd.DataFrame(values, index=rows, columns=names)

    def values(self, name: str) -> pd.Series:
        """Numbers if at least half of the cells are numbers; otherwise text."""
        return self.value_columns([name])[name]

    def value_columns(self, names: Iterable[str], codes: bool = True) -> pd.DataFrame:
        """Many columns as ``values`` reads one, in far less time."""
        names = list(names)
        is_text = self._convert_many(names, _spellings.is_number).mean() < 0.5
        # "NA" and "-" are gaps here too: a column of categories holds no ids.
        text = self._convert_many(list(is_text.index[is_text]), _spellings.as_labels)
        return self.number_columns(is_text.index[~is_text], codes).join(text)[names]

    def times(self, name: str) -> pd.Series:
        """Local clock times, NaT where missing."""
        return self._convert(name, self._as_times)

    def dates(self, name: str) -> pd.Series:
        """Calendar days, NaT where missing."""
        return self.times(name).dt.normalize()

    def value_labels(self, name: str) -> dict[Any, str]:
        """The labels that an SPSS or Stata file gives to a column's codes."""
        return self._sheet.value_labels.get(self._names[self._position(name)], {})

    def header_ids(self, names: Iterable[str]) -> list[str]:
        """Column names read as ids, as in a matrix."""
        return list(self._convert_header(names, as_ids))

    def header_dates(self, names: Iterable[str]) -> pd.DatetimeIndex:
        """Column names read as days."""
        return pd.DatetimeIndex(self._convert_header(names, self._as_times)).normalize()

    def drop(self, rows: pd.Series, why: str) -> None:
        """Leave out the rows marked True, and count them in the report."""
        if rows.any():
            numbers = rows.index[rows.to_numpy(dtype=bool)]
            self._cells = self._cells.drop(numbers, errors="ignore")
            self.note(f"Left out {len(numbers):,} rows that {why} (row {checks.some(numbers)}).")

    def note(self, line: str) -> None:
        """Add a line to the report."""
        if line not in self._notes:
            self._notes.append(line)

    def error(self, name: str | None, row: Any, problem: str) -> InputError:
        """An error that names the file, the user's column and the row."""
        theirs = self._names[self._positions[name][0]] if name in self._positions else name
        place = [self.source, name and f"column {theirs!r}", row is not None and f"row {row}"]
        return InputError(f"{', '.join(part for part in place if part)}: {problem}")

    def finish[Result](self, result: Result) -> Result:
        """Attach the report to a reader's result."""
        under = f" under the header in row {self._header_row}" if self._header_row > 1 else ""
        first = f"{self.source}: read {self._n_read:,} rows{under}."
        if self._n_coded:
            where = checks.some(self._names[at] for at in self._n_coded)
            self.note(f"Read {sum(self._n_coded.values()):,} missing-value codes as gaps: {where}.")
        return attach_report(result, [first, *self._notes])

    def _position(self, name: str) -> int:
        if name not in self._positions:
            raise self.error(name, None, f"there is none. There are {checks.some(self._names, 8)}.")
        if len(self._positions[name]) > 1:
            raise self.error(
                name, None, "more than one column has this name. Rename or delete one."
            )
        return self._positions[name][0]

    def _drop_furniture(self, header: Header, filled: pd.DataFrame) -> None:
        """Drop what is not data: blank rows, the header again, and a total at the foot."""
        self._cells = self._cells[filled.any(axis=1)]
        if not header.row or self._cells.empty:
            return
        self.drop(repeats_header(self._cells, header), "repeat the header")
        self.drop(holds_total(self._cells, header), "hold a total")
        last = max(at for at, name in enumerate(header.cells) if name)
        spilt = filled.iloc[:, last + 1 :].any(axis=1)
        if self._sheet.separator and spilt.any():
            raise InputError(
                f"{self.source}, row {spilt.idxmax()}: it has more cells than the header has "
                f"names. Name every column, and put quotes round a cell that holds "
                f"{self._sheet.separator!r}."
            )

    def _codes_by_position(self, missing: Any) -> dict[int, list[float | str]]:
        if missing is None:
            return {}
        if not isinstance(missing, Mapping):
            codes = listed(missing)
            return dict.fromkeys(range(len(self._names)), codes) if codes else {}
        return {self._find(name, "missing="): listed(codes) for name, codes in missing.items()}

    def _find(self, name: str, option: str) -> int:
        """Where the column stands that an option names, by the user's name or by ours."""
        known = {name_key(name): places[0] for name, places in self._positions.items()}
        known |= {name_key(name): at for at, name in enumerate(self._names)}
        if name_key(name) not in known:
            raise InputError(
                f"{self.source}: {option} names {name!r}, not a column. "
                f"There are {checks.some(self._names, 8)}."
            )
        return known[name_key(name)]

    def _pick_rows(self, name: str, values: list[Any]) -> None:
        """Keep the rows whose cell, or its label in SPSS or Stata, is one of ``values``."""
        at = self._find(name, "where=")
        labels = self._sheet.value_labels.get(self._names[at], {})
        code_of = {label: code for code, label in labels.items()}
        wanted = as_ids(pd.Series([code_of.get(value, value) for value in values], dtype=object))
        cells = as_ids(as_text(self._cells[at]))
        if wanted.empty or not wanted.isin(cells).all():
            absent = checks.some(wanted[~wanted.isin(cells)]) or "nothing"
            there = checks.some(code_of or cells.unique(), 8)
            raise self.error(name, None, f"where= asks for {absent}, but its rows have {there}.")
        self.drop(~cells.isin(wanted), f"where= does not pick by {name!r}")
        if len(values) == 1:  # the column is now the same in every row, so it is no variable
            self.others = [other for other in self.others if self._positions[other] != [at]]

    def _convert(self, name: str, convert: Converter, **how: Any) -> pd.Series:
        return self._convert_many([name], convert, **how)[name]

    def _convert_many(self, names: list[str], convert: Converter, **how: Any) -> pd.DataFrame:
        """Columns stored alike are converted together, since each call has a fixed cost."""
        alike: dict[tuple[Any, ...], list[str]] = {}
        dtypes = list(self._cells.dtypes)
        for name in names:
            at = self._position(name)
            stored = (dtypes[at], *self._codes.get(at, ()), *self.value_labels(name).items())
            alike.setdefault(stored, []).append(name)
        parts = [self._convert_alike(group, convert, **how) for group in alike.values()]
        return pd.concat([self._cells[[]], *parts], axis=1)[names]

    def _convert_alike(
        self,
        names: list[str],
        convert: Converter,
        words: Sequence[str] = MISSING_WORDS,
        labels: bool = False,
        codes: bool = True,
    ) -> pd.DataFrame:
        """Convert each distinct cell once, and spread the results over the rows."""
        positions, rows = [self._position(name) for name in names], self._cells.index
        which, distinct = pd.factorize(stacked(self._cells, positions))
        which = which.reshape(len(names), len(rows))
        cells = pd.Series(distinct.astype(object) if distinct.dtype == "category" else distinct)
        text = as_text(cells)
        declared = [cell_text(code).lower() for code in self._codes.get(positions[0], ()) if codes]
        coded = text.str.lower().isin(declared)
        for at, count in zip(positions, np.append(coded, False)[which].sum(1), strict=True):
            if count:
                self._n_coded[at] = count
        cells = cells[~coded & ~text.str.lower().isin(words)]
        if labels and (known := self.value_labels(names[0])) and cells.isin(list(known)).all():
            cells = cells.map(known)
        try:
            converted = convert(cells).reindex(text.index).array
        except Misspelt as error:
            column, row = np.argwhere(which == error.position)[0]
            problem = f"{text[error.position]!r} {error.problem}"
            raise self.error(names[column], rows[row], problem) from None
        if converted.dtype == "float64":  # code -1, an empty cell, takes the last value
            return pd.DataFrame(np.append(converted, np.nan)[which].T, index=rows, columns=names)
        spread = (converted.take(column, allow_fill=True) for column in which)
        return pd.DataFrame(dict(zip(names, spread, strict=True)), index=rows)

    def _convert_header(self, names: Iterable[str], convert: Converter) -> pd.Series:
        cells = pd.Series(list(names), dtype=str)
        try:
            return convert(cells)
        except Misspelt as error:
            problem = f"the heading {cells[error.position]!r} {error.problem}"
            raise self.error(None, self._header_row or None, problem) from None

    def _as_numbers(self, cells: pd.Series) -> pd.Series:
        if pd.api.types.is_numeric_dtype(cells):
            return cells.astype(float)
        stored = _is_stored_number(cells)
        typed = _spellings.as_numbers(
            as_text(cells[~stored]), self._options.get("decimal"), lambda: self._usual_decimal
        )
        return pd.concat([cells[stored].astype(float), typed])

    def _as_times(self, cells: pd.Series) -> pd.Series:
        zone = self._options.get("timezone")
        if pd.api.types.is_datetime64_any_dtype(cells):
            local = cells.dt.tz_convert(zone) if cells.dt.tz and zone else cells
            return local.dt.tz_localize(None).astype("datetime64[us]")
        text = as_text(cells)
        if zone is None and text[:1].str.contains(r"Z$|UTC$|\+00:?00$|^\d{9}").any():
            self.note("Times are in UTC. If the study's days begin elsewhere, pass timezone=.")
        return _spellings.as_times(text, self._options.get("dayfirst"), zone)

    @cached_property
    def _usual_decimal(self) -> str | None:
        cells = pd.Series(self._cells.iloc[:1000].to_numpy(dtype=object).ravel(), dtype=object)
        shown = _spellings.shown_decimal(as_text(cells[~_is_stored_number(cells)]))
        return shown or ("." if self._sheet.separator == "," else None)


def _is_stored_number(cells: pd.Series) -> np.ndarray:
    if isinstance(cells.dtype, pd.StringDtype):
        return np.zeros(len(cells), dtype=bool)
    return np.array([pd.api.types.is_number(cell) for cell in cells], dtype=bool)
