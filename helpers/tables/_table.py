"""The rows under a header, as typed columns, with a report of what was left out."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from helpers import checks
from helpers.errors import InputError
from helpers.missing_codes import suspected_code
from helpers.reports import attach_report
from helpers.tables._dates import as_times
from helpers.tables._furniture import furniture
from helpers.tables._headers import Header, name_key
from helpers.tables._numbers import as_numbers, is_number, shown_decimal
from helpers.tables._options import ReadOptions, listed
from helpers.tables._text import MISSING_WORDS, Misspelt, as_ids, as_text, cell_text

type Converter = Callable[[pd.Series], pd.Series]


class Table:
    """The rows under a header. Columns come out typed, and indexed by the file's row numbers."""

    def __init__(self, file: str, header: Header, options: ReadOptions, end: int | None) -> None:
        self._sheet, self._options, self._header_row = header.sheet, options, header.row
        self.source = file if header.sheet.name is None else f"{file}, sheet {header.sheet.name!r}"
        self.layout = header.layout
        self._cells = header.sheet.cells.iloc[header.row : end]
        self._notes = [] if end is None else [f"Left out the other tables, after row {end}."]
        self._n_coded: dict[int, int] = {}
        unwanted = furniture(self._cells, header)
        self._cells = self._cells.drop(unwanted.pop("are blank"))
        if self._cells.empty:
            raise InputError(f"{self.source} has a header but no rows under it.")
        for why, rows in unwanted.items():
            self.drop(pd.Series(True, rows), why)
        self._n_read = len(self._cells)
        self._name_columns(header)
        missing = options.get("missing")
        self._codes = (
            {self._find(name, "missing="): listed(codes) for name, codes in missing.items()}
            if isinstance(missing, Mapping)
            else {
                at: listed(missing) for at in self._cells if missing is not None and listed(missing)
            }
        )
        for name, values in (options.get("where") or {}).items():
            self._pick_rows(name, listed(values))

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def ids(self, name: str, blank_ok: bool = False) -> pd.Series:
        """Ids as typed (``007``, ``NA``), except that ``7.0`` is ``7``."""
        return self.id_columns([name], codes=blank_ok, blank_ok=blank_ok)[name]

    def id_columns(
        self, names: Iterable[str], codes: bool = True, blank_ok: bool = True
    ) -> pd.DataFrame:
        """Columns that name the same people, with NaN where blank or, with ``codes``, missing."""
        ids = self._labelled(self._convert(names, as_ids, gaps=[""], codes=codes))
        for name, column in () if blank_ok else ids.items():
            self.refuse(name, column.isna(), "is blank. Fill it in, or delete the row.")
        return ids

    def text(self, name: str, gaps: Sequence[str] = ("",)) -> pd.Series:
        """Trimmed text, NaN where blank. SPSS and Stata codes give labels, if all have one."""
        return self._labelled(self._convert([name], as_text, gaps))[name]

    def numbers(self, name: str, codes: bool = True) -> pd.Series:
        """Floats, NaN where missing. With ``codes``, an undeclared 99 or -9 is refused."""
        return self.number_columns([name], codes)[name]

    def number_columns(self, names: Iterable[str], codes: bool = True) -> pd.DataFrame:
        """Many columns as ``numbers`` reads one, in far less time."""
        convert = partial(as_numbers, decimal=self._options.get("decimal"), usual=self._decimal)
        frame = self._convert(names, convert)
        values = frame.to_numpy(dtype=float, copy=True)
        for name, column in zip(frame, values.T, strict=True):
            declared = self._codes.get(at := self._position(name))
            # The code 99 may be spelt 99.0 or 99,00.
            column[np.isin(column, [c for c in declared or () if pd.api.types.is_number(c)])] = (
                np.nan
            )
            if codes and declared != [] and (code := suspected_code(column)) is not None:
                self.refuse(
                    name,
                    frame[name] == code,
                    f"{code} looks like a code for a missing value. If it is, pass "
                    f"missing={{{self._names[at]!r}: [{code}]}}; if it is a measurement, "
                    f"missing={{{self._names[at]!r}: []}}.",
                )
        return pd.DataFrame(values, frame.index, frame.columns)

    def value_columns(self, names: Iterable[str], codes: bool = True) -> pd.DataFrame:
        """Numbers in each column where at least half of the cells are numbers; otherwise text."""
        is_text = self._convert(names, is_number).mean() < 0.5
        text = self._convert(is_text.index[is_text], as_text)
        return self.number_columns(is_text.index[~is_text], codes).join(text)[is_text.index]

    def times(self, name: str, local: bool = True, days: bool = False) -> pd.Series:
        """Local clock times, NaT where missing. Without ``local``, only their order matters."""
        return self._convert([name], partial(self._as_times, local=local, days=days))[name]

    def dates(self, name: str) -> pd.Series:
        """Calendar days, NaT where missing."""
        return self.times(name, days=True)

    def dtype(self, name: str) -> Any:
        """How a DataFrame or an R file stores the column."""
        return self._cells[self._position(name)].dtype

    def value_labels(self, name: str) -> dict[Any, str]:
        """The labels that an SPSS or Stata file gives to a column's codes."""
        return self._sheet.value_labels.get(self._names[self._position(name)], {})

    def header_ids(self, names: Iterable[str]) -> list[str]:
        """Column names read as ids, as in a matrix."""
        return list(self._convert_header(names, as_ids))

    def header_dates(self, names: Iterable[str]) -> pd.DatetimeIndex:
        """Column names read as days."""
        return pd.DatetimeIndex(self._convert_header(names, partial(self._as_times, days=True)))

    def drop(self, rows: pd.Series, why: str) -> None:
        """Leave out the rows marked True, and count them in the report."""
        if len(numbers := rows.index[rows.to_numpy(dtype=bool)]):
            self._cells = self._cells.drop(numbers, errors="ignore")
            self.note(f"Left out {len(numbers):,} rows that {why} (row {checks.some(numbers)}).")
        if self._cells.empty:
            raise InputError(f"{self.source} has no rows but those that {why}.")

    def note(self, line: str) -> None:
        """Add a line to the report."""
        self._notes.append(line)

    def error(self, name: str | None, row: Any, problem: str) -> InputError:
        """An error that names the file, the user's column and the row."""
        theirs = self._names[self._positions[name][0]] if name in self._positions else name
        place = [self.source, name and f"column {theirs!r}", row is not None and f"row {row}"]
        return InputError(f"{', '.join(part for part in place if part)}: {problem}")

    def refuse(self, name: Any, wrong: pd.Series, problem: str) -> None:
        """Raise ``error`` at the first row that is marked ``wrong``, if any is."""
        if wrong.any():
            raise self.error(name, wrong.idxmax(), problem)

    def finish[Result](self, result: Result) -> Result:
        """Attach the report to a reader's result."""
        under = f", from row {self._header_row + 1}" if self._header_row > 1 else ""
        if self._n_coded:
            where = checks.some(self._names[at] for at in self._n_coded)
            self.note(f"Read {sum(self._n_coded.values()):,} missing-value codes as gaps: {where}.")
        first = f"{self.source}: read {self._n_read:,} rows{under}."
        return attach_report(result, dict.fromkeys([first, *self._notes]))

    def _name_columns(self, header: Header) -> None:
        """Find the columns besides ours, which are those with a heading or with some cell."""
        self._names = [cell or f"column {at + 1}" for at, cell in enumerate(header.cells)]
        self._positions = dict(header.positions)
        self.others: list[str] = []
        claimed = {at for places in header.positions.values() for at in places}
        for at, name in enumerate(self._names):
            if at in claimed or not (header.cells[at] or (as_text(self._cells[at]) != "").any()):
                continue
            if self._sheet.separator and not any(header.cells[at:]):
                self.refuse(
                    None,
                    as_text(self._cells[at]) != "",
                    "it has more cells than the header has names. Name every column, and put "
                    f"quotes round a cell that holds {self._sheet.separator!r}.",
                )
            # An unclaimed column may bear one of our names that the user mapped elsewhere.
            self.others.append(f"{name} (column {at + 1})" if name in header.positions else name)
            self._positions.setdefault(self.others[-1], []).append(at)

    def _position(self, name: str) -> int:
        if name not in self._positions:
            raise self.error(name, None, f"there is none. There are {checks.some(self._names, 8)}.")
        if len(self._positions[name]) > 1:
            raise self.error(name, None, "more than one column has this name. Rename one.")
        return self._positions[name][0]

    def _find(self, name: str, option: str) -> int:
        """Where the column stands that an option names, by the user's name or by ours."""
        ours = {name_key(name): places[0] for name, places in self._positions.items()}
        known = ours | {name_key(name): at for at, name in enumerate(self._names)}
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
        wanted = as_ids(pd.Series([code_of.get(str(v), v) for v in values], dtype=object))
        cells = as_ids(as_text(self._cells[at]))
        if absent := checks.some(wanted[~wanted.isin(cells)]):
            there = checks.some(code_of or cells.unique(), 8)
            raise self.error(name, None, f"where= asks for {absent}, but its rows have {there}.")
        self.drop(~cells.isin(wanted), f"where= does not pick by {name!r}")
        if len(values) == 1:  # the column is now the same in every row, so it is no variable
            self.others = [other for other in self.others if self._positions[other] != [at]]

    def _labelled(self, codes: pd.DataFrame) -> pd.DataFrame:
        """Labels in place of codes, in all of the columns or in none.

        A column of numbers that has no labels takes those of the others.
        """
        own = {name: self.value_labels(name) for name in codes}
        lent = {code: label for labels in own.values() for code, label in labels.items()}
        named = {
            name: codes[name].map({cell_text(k): v.strip() for k, v in (labels or lent).items()})
            for name, labels in own.items()
            if labels or (lent and self.dtype(name).kind in "iuf")
        }
        whole = all(column.count() == codes[name].count() for name, column in named.items())
        return codes.assign(**named).astype(str) if named and whole else codes

    def _convert(
        self,
        names: Iterable[str],
        convert: Converter,
        gaps: Collection[str] = MISSING_WORDS,
        codes: bool = True,
    ) -> pd.DataFrame:
        """Columns stored alike are converted together, since each call has a fixed cost."""
        names, dtypes = list(names), list(self._cells.dtypes)
        alike: dict[tuple[Any, ...], list[str]] = {}
        for name in names:
            at = self._position(name)
            declared = [cell_text(code).lower() for code in self._codes.get(at, ()) if codes]
            alike.setdefault((dtypes[at], *declared), []).append(name)
        parts = [self._convert_alike(same, convert, gaps, key[1:]) for key, same in alike.items()]
        return pd.concat([self._cells[[]], *parts], axis=1)[names]

    def _convert_alike(
        self, names: list[str], convert: Converter, gaps: Collection[str], declared: Collection[str]
    ) -> pd.DataFrame:
        """Convert each distinct cell once, and spread the results over the rows."""
        positions, rows = [self._position(name) for name in names], self._cells.index
        stacked = pd.concat([self._cells[at] for at in positions], ignore_index=True)
        try:
            which, distinct = pd.factorize(stacked)
        except (TypeError, NotImplementedError):  # lists cannot be looked up, but their text can
            which, distinct = pd.factorize(as_text(stacked))
        which = which.reshape(len(names), len(rows))
        cells = pd.Series(distinct.astype(object) if distinct.dtype == "category" else distinct)
        text = as_text(cells)
        coded = text.str.lower().isin(declared)
        counts = np.append(coded, False)[which].sum(axis=1)  # -1, an empty cell, takes the last
        self._n_coded |= {at: count for at, count in zip(positions, counts, strict=True) if count}
        try:
            converted = convert(cells[~coded & ~text.str.lower().isin(gaps)]).reindex(text.index)
        except Misspelt as error:
            column, row = np.argwhere(which == error.position)[0]
            problem = f"{text[error.position][:60]!r} {error.problem}"
            raise self.error(names[column], rows[row], problem) from None
        if converted.dtype == "float64":  # thousands of columns of numbers, in one step
            return pd.DataFrame(np.append(converted, np.nan)[which].T, rows, names)
        spread = (converted.array.take(column, allow_fill=True) for column in which)
        return pd.DataFrame(dict(zip(names, spread, strict=True)), rows)

    def _convert_header(self, names: Iterable[str], convert: Converter) -> pd.Series:
        cells = pd.Series(list(names), dtype=str)
        try:
            return convert(cells)
        except Misspelt as error:
            problem = f"the heading {cells[error.position]!r} {error.problem}"
            raise self.error(None, self._header_row or None, problem) from None

    def _as_times(self, cells: pd.Series, local: bool = True, days: bool = False) -> pd.Series:
        zone = self._options.get("timezone") or (None if local else "UTC")
        return as_times(cells, self._options.get("dayfirst"), zone, days)

    def _decimal(self) -> str | None:
        """The decimal mark of the file as a whole, judged by its first rows."""
        cells = pd.Series(self._cells[:1000].to_numpy(dtype=object).ravel(), dtype=object)
        return shown_decimal(cells) or ("." if self._sheet.separator == "," else None)
