"""A square of ticks, with ids across the top, in which each row names the columns."""

import numpy as np
import pandas as pd

from helpers.diffusion.data.shapes.cells import note_unused, ticked
from helpers.tables import Table


def unfold(table: Table) -> pd.DataFrame | None:
    """The nominations, or None if the table is no matrix."""
    labels = "pupil" if "pupil" in table else table.others[0]
    names, first = [name for name in table.others if name != labels], table.ids(labels, True)
    rows = first.dropna()
    if rows.is_unique and 2 * rows.isin(_column_ids(table, names, rows)).sum() > len(rows) > 1:
        rows = table.ids(labels)
    elif "pupil" not in table and len(first) == len(table.others) and rows.nunique() <= 2:
        table.note("The rows have no ids, and are taken to be in the order of the columns.")
        names, rows = table.others, pd.Series(table.header_ids(table.others), first.index)
    else:
        return None
    ids = pd.Series(_column_ids(table, names, rows), names, dtype=rows.dtype)
    # A column that is no row's id may be a pupil who gave no answers, or a trait such as sex.
    # It is a pupil if it stands among the pupils, or is numbered as they are.
    known, patterns = ids.isin(rows), ids.str.replace(r"\d+", "#", regex=True)
    ids = ids[(known.cummax() & known[::-1].cummax()[::-1]) | patterns.isin(patterns[known])]
    note_unused(table, [labels, *ids.index])
    row, column = np.nonzero(ticked(table, list(ids.index)).to_numpy())
    table.note("Read as a matrix in which each row names the columns.")
    return pd.DataFrame({"pupil": rows.iloc[row], "nominee": ids.array[column]})


def _column_ids(table: Table, names: list[str], rows: pd.Series) -> list[str]:
    """The header as ids, spelt as in the rows."""
    if names == [f"V{k + 1}" for k in range(len(rows))]:  # R's matrix without column names
        return list(rows)
    # Stata puts headers in lower case, and R puts an X before a number.
    spelt = {f"{prefix}{row}".casefold(): row for prefix in ("X", "") for row in rows}
    spelt |= {row: row for row in rows}
    return [spelt.get(name, spelt.get(name.casefold(), name)) for name in table.header_ids(names)]
