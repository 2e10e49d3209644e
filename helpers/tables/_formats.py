"""A file's cells, exactly as stored, from the library that knows its format."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from helpers.checks import require_size
from helpers.errors import InputError

MAX_BYTES = 1_000_000_000
MAX_CELLS = 100_000_000
HEADER_DEPTH = 2_000  # an export in sections can hold a year of other rows above the header

# pyreadstat knows a date by a short list of display formats, and hands any other over as a count
# from 1960 or 1582. These patterns cover every format of Stata (with a %) and of SPSS.
_DISPLAY_FORMATS = {
    "extra_date_formats": r"%-?t?d|[AEJS]?DATE\d",
    "extra_datetime_formats": r"%-?t[cC]($|.*[YyNnDdJj])|DATETIME|YMDHMS",
    "extra_time_formats": r"%-?t[cC][^YyNnDdJj]+$",
}


@dataclass
class Sheet:
    """Cells indexed by row number. ``header`` is None where it is one of the rows."""

    cells: pd.DataFrame
    name: str | None = None
    header: list[str] | None = None
    separator: str | None = None
    value_labels: dict[str, dict[Any, str]] = field(default_factory=dict)


def read_sheets(path: Path, encoding: str | None) -> list[Sheet]:
    """Read every sheet of a file, by the format that its name ends in."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check its name and its folder.")
    require_size(f"bytes in {path.name}", path.stat().st_size, MAX_BYTES)
    readers = {
        **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _read_workbook),
        **dict.fromkeys([".sav", ".zsav", ".dta"], _read_labelled),
        **dict.fromkeys([".parquet", ".pq"], _read_parquet),
    }
    try:
        sheets = readers.get(path.suffix.lower(), _read_text)(path, encoding)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise InputError(
            f"{path.name} cannot be read as a {path.suffix or 'text'} file ({str(error).strip()}). "
            "Check that it opens, and save it again as CSV, Excel, SPSS, Stata or Parquet."
        ) from error
    for sheet in sheets:
        sheet.cells.index = pd.RangeIndex(1, len(sheet.cells) + 1)
        sheet.cells.columns = pd.RangeIndex(sheet.cells.shape[1])
    return sheets


def stacked(cells: pd.DataFrame, positions: Iterable[int]) -> pd.Series:
    """Columns end to end, since each call on a column has a fixed cost."""
    return pd.concat([cells[at] for at in positions], ignore_index=True)


def _read_text(path: Path, encoding: str | None) -> list[Sheet]:
    import pyarrow as pa
    from bs4 import UnicodeDammit
    from clevercsv import Detector

    encodings = [encoding] if encoding else ["utf-8", "windows-1252"]
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=encodings).unicode_markup or ""
    if "\0" in decoded:
        raise ValueError("it holds bytes that are not text; if it is UTF-16, pass encoding=")
    text = io.TextIOWrapper(io.BytesIO(decoded.encode()), encoding="utf-8")  # any line ending
    top = list(islice(text, HEADER_DEPTH))
    if not decoded or decoded.isspace():
        raise InputError(f"{path.name} is empty.")
    text.seek(0)
    sample = "".join(text.readlines(10_000)[:40])  # whole lines, so that no quote is cut
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    separator = (dialect and dialect.delimiter) or ","
    width = max(map(len, csv.reader(top, delimiter=separator, skipinitialspace=True)))
    require_size(f"cells in {path.name}", width * decoded.count("\n"), MAX_CELLS)
    text.seek(0)
    cells = pd.read_csv(
        text,
        sep=separator,
        header=None,
        names=range(width),
        dtype=pd.ArrowDtype(pa.large_string()),  # str would make a Python object of every cell
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    return [Sheet(cells.astype(str), separator=separator)]


def _read_workbook(path: Path, encoding: str | None) -> list[Sheet]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        require_size(f"unpacked bytes in {path.name}", unpacked, MAX_BYTES)
    sheets = pd.read_excel(
        path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
    )
    return [Sheet(cells, name=name) for name, cells in sheets.items()]


def _read_labelled(path: Path, encoding: str | None) -> list[Sheet]:
    import pyreadstat

    read: Any = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    _, meta = read(str(path), metadataonly=True, encoding=encoding)
    require_size(f"cells in {path.name}", (meta.number_rows or 0) * meta.number_columns, MAX_CELLS)
    shown = set(map(str, meta.original_variable_types.values()))
    clocks = {
        kind: [display for display in shown if re.match(pattern, display)]
        for kind, pattern in _DISPLAY_FORMATS.items()
    }
    cells, meta = read(str(path), encoding=encoding, **clocks)
    return [Sheet(cells, header=list(cells.columns), value_labels=meta.variable_value_labels)]


def _read_parquet(path: Path, encoding: str | None) -> list[Sheet]:
    from pyarrow import parquet

    meta = parquet.read_metadata(path)
    require_size(f"cells in {path.name}", meta.num_rows * meta.num_columns, MAX_CELLS)
    # Nullable integers keep all 19 digits of an id in a column with gaps.
    cells = pd.read_parquet(path, dtype_backend="numpy_nullable")
    cells = cells.reset_index(drop=not any(cells.index.names))
    return [Sheet(cells, header=[str(name) for name in cells.columns])]
