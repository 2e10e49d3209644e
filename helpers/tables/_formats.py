"""A file's cells, exactly as stored, from the library that knows its format."""

import csv
import io
import re
import warnings
import zipfile
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.io.common import get_handle

from helpers.checks import require_size
from helpers.errors import InputError
from helpers.tables._text import cell_text

type Source = str | Path | pd.DataFrame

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
# R stores these as bare numbers, which rdata hands over as they are.
_R_CLASSES: dict[Any, Any] = {
    "Date": lambda days, _: pd.to_datetime(pd.Series(days), unit="D").array,
    "POSIXct": lambda seconds, attributes: (
        pd.to_datetime(pd.Series(seconds), unit="s", utc=True)
        .dt.tz_convert(str(attributes.get("tzone", [""])[0]) or "UTC")
        .array
    ),
    "integer64": lambda bits, _: pd.arrays.IntegerArray(
        bits.view("i8"), bits.view("i8") == -(2**63)
    ),
}


@dataclass
class Sheet:
    """Cells indexed by row number. ``header`` is None where it is one of the rows."""

    cells: pd.DataFrame
    name: str | None = None
    header: list[str] | None = None
    separator: str | None = None
    value_labels: dict[str, dict[Any, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        rows, width = self.cells.shape
        self.cells = self.cells.set_axis(range(1, rows + 1)).set_axis(range(width), axis=1)


def read_sheets(source: Source, encoding: str | None) -> list[Sheet]:
    """Read every sheet of a file, by the format that its name ends in."""
    if isinstance(source, pd.DataFrame):
        return [_from_frame(source)]
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check its name and its folder.")
    require_size(f"bytes in {path.name}", path.stat().st_size, MAX_BYTES)
    readers = {
        **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _read_workbook),
        **dict.fromkeys([".sav", ".zsav", ".dta"], _read_labelled),
        **dict.fromkeys([".parquet", ".pq"], _read_parquet),
        **dict.fromkeys([".rda", ".rdata", ".rds"], _read_r),
    }
    try:
        return readers.get(path.suffix.lower(), _read_text)(path, encoding)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise InputError(
            f"{path.name} cannot be read as a {path.suffix or 'text'} file ({str(error).strip()}). "
            "Check that it opens, and save it again as CSV, Excel, SPSS, Stata, R or Parquet."
        ) from error


def _read_text(path: Path, encoding: str | None) -> list[Sheet]:
    import pyarrow as pa
    from bs4 import UnicodeDammit
    from clevercsv import Detector

    with get_handle(path, "rb", compression="infer", is_text=False) as opened:
        content = opened.handle.read(MAX_BYTES + 1)
    require_size(f"unpacked bytes in {path.name}", len(content), MAX_BYTES)
    decoded = (
        content.decode(encoding).removeprefix("\ufeff")
        if encoding
        else UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    )
    replaced = not encoding and "\ufffd" in decoded and "\ufffd".encode() not in content
    if replaced or "\0" in decoded:
        raise ValueError("it holds bytes that are not text; if it is text, pass encoding=")
    if not decoded or decoded.isspace():
        raise InputError(f"{path.name} is empty.")
    text = io.TextIOWrapper(io.BytesIO(decoded.encode()), encoding="utf-8")  # any line ending
    top = list(islice(text, HEADER_DEPTH))
    # Whole lines, so that no quote is cut; but few of them, and no comments.
    lines = io.StringIO("".join([line for line in top if line[0] not in "#%"][:40] or top))
    sample = "".join(lines.readlines(10_000))
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    separator = (dialect and dialect.delimiter) or ("," if "," in sample else " ")
    csv.field_size_limit(MAX_BYTES)  # a long note in an unwanted column must not stop the read
    width = max(map(len, csv.reader(top, delimiter=separator, skipinitialspace=True)))
    n_lines = (decoded.count("\n") or decoded.count("\r")) + (decoded[-1] not in "\r\n")
    require_size(f"cells in {path.name}", width * n_lines, MAX_CELLS)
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
    ).astype(str)
    # A quote that opens by mistake swallows the rows under it, up to the next quote. Such a cell
    # has a row's worth of separators to each line, whereas prose has a space after its commas.
    for _, column in cells.items() if len(cells) < n_lines else ():
        tall = column[column.str.contains("\n", regex=False)]
        n_marks = tall.str.count(re.escape(separator)) - tall.str.count(", ") * (separator == ",")
        swallows = n_marks >= (tall.str.count(r"\n.") - 1).clip(1) * (width - 1)
        if swallows.any():
            raise InputError(
                f'{path.name}, row {swallows.idxmax() + 1}: a cell opens with a quote (") that '
                "runs on over the rows under it. Remove or close that quote. If the cell is meant "
                "to be so, load the file with pandas.read_csv and pass the DataFrame."
            )
    return [Sheet(cells, separator=separator)]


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
    return [Sheet(cells, header=[*cells], value_labels=meta.variable_value_labels)]


def _read_parquet(path: Path, encoding: str | None) -> list[Sheet]:
    from pyarrow import parquet

    meta = parquet.read_metadata(path)
    require_size(f"cells in {path.name}", meta.num_rows * meta.num_columns, MAX_CELLS)
    # Nullable integers keep all 19 digits of an id in a column with gaps.
    return [_from_frame(pd.read_parquet(path, dtype_backend="numpy_nullable"))]


def _read_r(path: Path, encoding: str | None) -> list[Sheet]:
    """Each data frame or matrix in an R file is a sheet."""
    from rdata import conversion, parser

    with warnings.catch_warnings(action="ignore"):  # rdata warns of each class it passes over
        parsed = parser.parse_file(path)
        found = conversion.convert(
            parsed,
            {**conversion.DEFAULT_CLASS_MAP, **_R_CLASSES},
            default_encoding=encoding or parsed.extra.encoding or "utf-8",
        )
    objects = found.items() if isinstance(found, dict) else [("", found)]
    tables = {str(name): value for name, value in objects if getattr(value, "ndim", 0) == 2}
    if not tables:
        raise InputError(f"{path.name} holds no data frame or matrix.")
    return [_from_frame(_r_frame(value), name or None) for name, value in tables.items()]


def _r_frame(value: Any) -> pd.DataFrame:
    if isinstance(value, pd.DataFrame):  # without row names, R numbers the rows, often as text
        return (
            value.reset_index(drop=True) if value.index.astype(str).str.isdigit().all() else value
        )
    if hasattr(value, "to_pandas"):  # a matrix with names
        return value.to_pandas().rename_axis(None)
    return pd.DataFrame(value, *(range(1, size + 1) for size in value.shape))


def _from_frame(frame: pd.DataFrame, name: str | None = None) -> Sheet:
    """A DataFrame's cells. An index that does more than count rows comes first, as in a CSV."""
    if isinstance(frame.columns, pd.MultiIndex):
        raise InputError("The table has several levels of column names. Give each column one name.")
    index, header = frame.index, list(frame.columns)
    if any(index.names) or index.dtype.kind not in "iu" or index.equals(frame.columns):
        levels = [at for at, level in enumerate(index.names) if level not in header]
        header = [*(index.names[at] for at in levels), *header]
        frame = pd.DataFrame(frame).reset_index(levels, allow_duplicates=True)
    sheet = Sheet(pd.DataFrame(frame), name, [cell_text(cell) for cell in header])
    # Text that is padded with zeros to one width, such as site 006, is a label and no amount.
    for at, text in sheet.cells.select_dtypes(["str", "string"]).items():
        if text.str.len().nunique() == 1 and text.str.fullmatch(r"0\d+").any():
            sheet.cells[at] = text.astype("category")
    return sheet
