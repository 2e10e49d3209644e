"""Results as Excel, CSV and GraphML files, in which users' text stays text."""

import re
import secrets
import shutil
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO

import networkx as nx
import numpy as np
import pandas as pd

from helpers import checks
from helpers.errors import InputError
from helpers.extras import require_extra

_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_575, 16_384
_EXCEL_EPOCH = pd.Timestamp("1899-12-30")
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d.]*$))")


def export(results: Any, path: str | Path) -> None:
    """Write results to a file, in the format that its name ends in.

    Parameters
    ----------
    results
        For ``.xlsx``, a table, a list of tables, or a dict of tables by sheet name; for ``.csv``,
        one table; for ``.graphml``, a networkx graph. A table is a DataFrame, a Series or a
        report. Its index is written too, unless it has no name and only counts the rows from 0.
    path
        The file, which is replaced only once the new one is whole, and keeps its permissions.
        Its folder is made if needed.

    Returns
    -------
    None

    Notes
    -----
    Excel gets text as text. CSV has no types, so text that a spreadsheet would run as a formula
    gets a leading apostrophe.

    Examples
    --------
    >>> import tempfile, pandas as pd
    >>> from helpers import export
    >>> path = f"{tempfile.mkdtemp()}/list.xlsx"
    >>> export({"Pupils": pd.DataFrame({"pupil": ["007"]})}, path)
    >>> pd.read_excel(path, dtype=str, engine="calamine")["pupil"].tolist()
    ['007']
    """
    path = Path(path).expanduser()
    writers = {".xlsx": _write_excel, ".csv": _write_csv, ".graphml": _write_graph}
    checks.require_choice("The ending of the file's name", path.suffix.lower(), writers)
    # The draft lies beside the file: on Windows it would keep a temporary folder's permissions.
    draft = path.resolve().with_name(f".{secrets.token_hex(8)}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            if path.is_file():
                shutil.copymode(path, draft)
            writers[path.suffix.lower()](results, file)
        draft.replace(path.resolve())
    except OSError as error:
        raise InputError(
            f"{path} cannot be written ({error.strerror}). Close it if it is open, "
            "or choose another place."
        ) from error
    finally:
        if draft.exists():
            draft.unlink()


def _flat(table: Any) -> pd.DataFrame:
    """A table with its labels as ordinary columns."""
    if _is_report(table):
        table = pd.DataFrame({"report": table})
    if isinstance(table, pd.Series):
        table = table.to_frame("value" if table.name is None else table.name)
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"A {type(table).__name__} is not a table. Export several tables to .xlsx, "
            "one to .csv, and a graph to .graphml."
        )
    if isinstance(table.columns, pd.MultiIndex):
        table = table.set_axis([" ".join(map(str, name)) for name in table.columns], axis=1)
    counts_rows = not any(table.index.names) and table.index.equals(pd.RangeIndex(len(table)))
    return table.reset_index(drop=counts_rows, allow_duplicates=True)


def _is_report(results: Any) -> bool:
    return isinstance(results, list) and all(map(pd.api.types.is_scalar, results))


def _write_excel(results: Any, file: BinaryIO) -> None:
    require_extra("xlsxwriter", "Exporting to Excel")
    import xlsxwriter

    if isinstance(results, list | tuple) and not _is_report(results):
        results = {f"Table {number}": table for number, table in enumerate(results, 1)}
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as workbook:
        for name, table in (
            results.items() if isinstance(results, Mapping) else [("Results", results)]
        ):
            title = re.sub(r"[\[\]:*?/\\]", " ", str(name))[:31].strip("' ") or "Sheet"
            if title.lower() in map(str.lower, workbook.sheetnames):
                raise InputError(f"Two sheets would be called {title!r}. Rename one.")
            _fill(workbook, workbook.add_worksheet(title), _flat(table))


def _fill(workbook: Any, sheet: Any, table: pd.DataFrame) -> None:
    """Write each cell by its type: left alone, XlsxWriter makes formulas and links of text."""
    if len(table) > _EXCEL_ROWS or table.shape[1] > _EXCEL_COLUMNS:
        raise InputError(f"The table {sheet.name!r} is too large for Excel. Export it to .csv.")
    heading = workbook.add_format({"bold": True})
    day, time = (workbook.add_format({"num_format": f"yyyy-mm-dd{t}"}) for t in ("", " hh:mm:ss"))

    def writer(value: Any) -> tuple[Any, ...]:
        """The sheet's method for a value, and its arguments."""
        if isinstance(value, date) and value.year > 1900:  # Excel's calendar is right from then on
            days = (pd.Timestamp(value).tz_localize(None) - _EXCEL_EPOCH) / pd.Timedelta(days=1)
            return sheet.write_number, days, time if days % 1 else day
        if (
            isinstance(value := _scalar(value), str) or not abs(value) < 1e15
        ):  # Excel keeps 15 digits
            return sheet.write_string, str(value)
        return sheet.write_boolean if isinstance(value, bool) else sheet.write_number, value

    columns = []
    for at, (name, values) in enumerate(table.items()):
        sheet.set_column(at, at, min(2 + max(map(len, map(str, [name, *values.head(100)]))), 80))
        sheet.write_string(0, at, str(name), heading)
        # Each distinct value is worked out once; but among objects, 1 and True would count as one.
        which, distinct = (
            (np.where(values.isna(), -1, range(len(values))), values.fillna(""))
            if values.dtype == object
            else pd.factorize(values)
        )
        cells = [*map(writer, distinct), None]
        columns.append([cells[code] for code in which.tolist()])
    sheet.freeze_panes(1, 0)
    for row, in_row in enumerate(zip(*columns, strict=True), 1):
        for at, cell in enumerate(in_row):
            if cell and cell[0](row, at, *cell[1:]):
                raise InputError(
                    f"The sheet {sheet.name!r}, column {table.columns[at]!r}, row {row + 1} "
                    "holds more text than fits an Excel cell. Export the table to .csv."
                )


def _write_csv(results: Any, file: BinaryIO) -> None:
    table = _flat(results).rename(columns=_inert)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biufM":
            table.isetitem(position, table.iloc[:, position].map(_inert))
    table.to_csv(file, index=False, encoding="utf-8-sig")  # Excel needs the mark to see UTF-8


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _write_graph(results: Any, file: BinaryIO) -> None:
    if not isinstance(results, nx.Graph):
        raise InputError(f"GraphML holds a networkx graph, not a {type(results).__name__}.")
    graph = results.copy()
    of_arcs = (data for *_, data in graph.edges(data=True))
    for attributes in (graph.graph, *graph.nodes.values(), *of_arcs):
        plain = {name: _scalar(value) for name, value in attributes.items() if value is not None}
        attributes.clear()
        attributes.update(plain)
    nx.write_graphml(graph, file)


def _scalar(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)
