"""Results as Excel, CSV and GraphML files, in which users' text stays text."""

import re
import tempfile
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import xlsxwriter

from helpers import checks
from helpers.errors import InputError

_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_575, 16_384
_EXCEL_EPOCH = pd.Timestamp("1899-12-30")
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d.]*$))")
_STYLES = {
    "heading": {"bold": True},
    "day": {"num_format": "yyyy-mm-dd"},
    "time": {"num_format": "yyyy-mm-dd hh:mm:ss"},
}

Cell = tuple[Any, ...]  # the sheet's method that writes it, and that method's arguments


def export(results: Any, path: str | Path) -> None:
    """Write results to a file, in the format that its name ends in.

    Parameters
    ----------
    results
        For ``.xlsx``, a table or a dict of tables by sheet name; for ``.csv``, one table; for
        ``.graphml``, a networkx graph. A table is a DataFrame, a Series or a report.
    path
        The file, which is replaced only once the new one is whole. Its folder is made if needed.

    Notes
    -----
    Excel gets text as text. CSV has no types, so text that a spreadsheet would run as a formula
    gets a leading apostrophe.

    Examples
    --------
    >>> import tempfile, pandas as pd
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     export({"Pupils": pd.DataFrame({"pupil": ["007"]})}, f"{folder}/list.xlsx")
    ...     pd.read_excel(f"{folder}/list.xlsx", dtype=str, engine="calamine").pupil.tolist()
    ['007']
    """
    path = Path(path).expanduser()
    writers = {".xlsx": _write_excel, ".csv": _write_csv, ".graphml": _write_graph}
    checks.require_choice("The ending of the file's name", path.suffix.lower(), writers)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, f"draft{path.suffix.lower()}")
            writers[draft.suffix](results, draft)
            draft.replace(path)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written ({error.strerror}). Close it if it is open, "
            "or choose another place."
        ) from error


def _flat(table: Any) -> pd.DataFrame:
    """A table with its labels as ordinary columns."""
    if isinstance(table, list):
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
    unlabelled = not any(table.index.names) and pd.api.types.is_integer_dtype(table.index)
    return table.reset_index(drop=unlabelled, allow_duplicates=True)


def _write_excel(results: Any, path: Path) -> None:
    tables = results if isinstance(results, Mapping) else {"Results": results}
    sheets: dict[str, pd.DataFrame] = {}
    for name, table in tables.items():
        title = re.sub(r"[\[\]:*?/\\]", " ", str(name))[:31].strip("' ") or "Sheet"
        if title.lower() in map(str.lower, sheets):
            raise InputError(f"Two sheets would be called {title!r}. Rename one.")
        sheets[title] = _flat(table)
        if len(sheets[title]) > _EXCEL_ROWS or sheets[title].shape[1] > _EXCEL_COLUMNS:
            raise InputError(f"The table {name!r} is too large for Excel. Export it to .csv.")
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as workbook:
        styles = {name: workbook.add_format(style) for name, style in _STYLES.items()}
        for title, table in sheets.items():
            _fill(workbook.add_worksheet(title), table, styles)


def _fill(sheet: Any, table: pd.DataFrame, styles: Mapping[str, Any]) -> None:
    """Write each cell by its type: left alone, XlsxWriter makes formulas and links of text."""
    sheet.freeze_panes(1, 0)
    for column, (name, values) in enumerate(table.head(100).items()):
        sheet.set_column(column, column, min(2 + max(map(len, map(str, [name, *values]))), 80))
        sheet.write_string(0, column, str(name), styles["heading"])
    columns = [_cells(values, sheet, styles) for _, values in table.items()]
    for row, cells in enumerate(zip(*columns, strict=True), 1):
        for column, cell in enumerate(cells):
            if cell and cell[0](row, column, *cell[1:]):
                raise InputError(
                    f"The sheet {sheet.name!r}, column {table.columns[column]!r}, row {row + 1} "
                    "holds more text than fits an Excel cell. Export the table to .csv."
                )


def _cells(values: pd.Series, sheet: Any, styles: Mapping[str, Any]) -> list[Cell | None]:
    """A column's cells, each distinct value worked out once."""
    if values.dtype == object:  # 1 and True would count as one value, and a list as none
        pairs = zip(values, values.notna(), strict=True)
        return [_cell(value, sheet, styles) if filled else None for value, filled in pairs]
    which, distinct = pd.factorize(values)
    cells = [*(_cell(value, sheet, styles) for value in distinct), None]
    return [cells[code] for code in which.tolist()]


def _cell(value: Any, sheet: Any, styles: Mapping[str, Any]) -> Cell:
    if isinstance(value, date) and value.year > 1900:  # Excel's calendar is right from then on
        days = (pd.Timestamp(value).tz_localize(None) - _EXCEL_EPOCH) / pd.Timedelta(days=1)
        return sheet.write_number, days, styles["time" if days % 1 else "day"]
    if isinstance(value := _scalar(value), bool):
        return sheet.write_boolean, value
    if isinstance(value, str) or not abs(value) < 1e15:  # Excel keeps only 15 digits
        return sheet.write_string, str(value)
    return sheet.write_number, value


def _write_csv(results: Any, path: Path) -> None:
    table = _flat(results).rename(columns=_inert)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biufM":
            table.isetitem(position, table.iloc[:, position].map(_inert))
    table.to_csv(path, index=False, encoding="utf-8-sig")  # Excel needs the mark to see UTF-8


def _inert(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell)
    return f"'{cell}" if is_formula else cell


def _write_graph(results: Any, path: Path) -> None:
    if not isinstance(results, nx.Graph):
        raise InputError(f"GraphML holds a networkx graph, not a {type(results).__name__}.")
    graph = results.copy()
    of_nodes = (data for _, data in graph.nodes(data=True))
    of_arcs = (data for *_, data in graph.edges(data=True))
    for attributes in (graph.graph, *of_nodes, *of_arcs):
        plain = {name: _scalar(value) for name, value in attributes.items() if value is not None}
        attributes.clear()
        attributes.update(plain)
    nx.write_graphml(graph, path)


def _scalar(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)
