"""The rows under a header that are not data."""

import numpy as np
import pandas as pd

from helpers.tables._formats import stacked
from helpers.tables._headers import Header
from helpers.tables._spellings import as_text


def filled_cells(cells: pd.DataFrame) -> pd.DataFrame:
    """Which cells hold more than spaces."""
    filled = np.empty(cells.shape[::-1], dtype=bool)
    for places in cells.columns.groupby(cells.dtypes.astype(str)).values():
        filled[places] = _filled(stacked(cells, places)).to_numpy().reshape(len(places), len(cells))
    return pd.DataFrame(filled.T, index=cells.index)


def repeats_header(cells: pd.DataFrame, header: Header) -> pd.Series:
    """The rows that are the header again, as where two files were joined."""
    names = {at: name for at, name in enumerate(header.cells) if name}
    # In a matrix without row labels, a row of numbers can equal a header of numbers.
    again = cells if any(name[0].isalpha() for name in names.values()) else cells.iloc[:0]
    for at, name in names.items():
        again = again[as_text(again[at]) == name]
        if again.empty:
            break
    return pd.Series(True, again.index)


def holds_total(cells: pd.DataFrame, header: Header) -> pd.Series:
    """Whether the last row is a total."""
    first = next(at for at, name in enumerate(header.cells) if name)
    return as_text(cells[first].iloc[-1:]).str.fullmatch(r"(?i)(?:grand )?totals?:?")


def _filled(column: pd.Series) -> pd.Series:
    if column.dtype == object or isinstance(column.dtype, pd.StringDtype):
        return as_text(column) != ""
    return column.notna()
