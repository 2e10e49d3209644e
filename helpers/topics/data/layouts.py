"""The long and wide shapes in which people keep tables by area."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from helpers import checks
from helpers.tables import Layout, ReadOptions, Source, Table, name_key, open_table

AREA = {
    "area": [
        "area code",
        "area id",
        "ward code",
        "gss code",
        "geoid",
        "location id",
        "ward",
        "tract",
    ]
}
SUPPRESSED = ["*", "**", "..", ":", "suppressed", "[c]", "[x]", "<5", "<6", "<10", "<11"]
_YEAR = r"^((?:19|20)\d\d)(?:\s*[/–-]\s*(?:\d\d){1,2})?$"


def open_figures(
    path: Source,
    layouts: Sequence[Layout],
    columns: Mapping[str, str] | None,
    aliases: Mapping[str, Sequence[str]],
    options: ReadOptions,
) -> Table:
    """Open a table in which the marks that hide a small count are missing values."""
    open_with = partial(open_table, path, layouts, columns, aliases=aliases, **options)
    missing = options.get("missing")
    if not isinstance(missing, Mapping):
        return open_with(missing=SUPPRESSED if missing is None else _with_marks(missing))
    table = open_with()
    names = [n for n in (*table.others, "count", "value") if n in table and n not in missing]
    given = {name: _with_marks(codes) for name, codes in missing.items()}
    return open_with(missing=dict.fromkeys(names, SUPPRESSED) | given)


def _with_marks(codes: Any) -> list[float | str]:
    """An empty list says that every value is a measurement, and stays empty."""
    return [*listed(codes), *SUPPRESSED] if listed(codes) else []


def has_blank_corner(cells: list[str]) -> bool:
    """Whether a header is that of a matrix saved with its row labels, as R and pandas do."""
    return cells[0] == "" and all(cells[1:])


def year_numbers(text: pd.Series) -> pd.Series:
    """2013 for ``2013`` and for the financial year ``2013/14``; NaN for anything else."""
    return pd.to_numeric(text.str.extract(_YEAR)[0])


def join_spellings(table: Table, names: pd.DataFrame) -> pd.DataFrame:
    """Names of categories or diseases. ``pub`` and ``Pub`` get whichever spelling is commoner."""
    uses = pd.concat([names[column] for column in names]).value_counts().sort_index()
    usual = uses.groupby(uses.index.str.casefold()).transform("idxmax")
    if len(respelt := usual.index[usual != usual.index]):
        table.note(f"Joined to the same name in other capitals: {checks.some(respelt)}.")
    return names.replace(usual[respelt].to_dict())


def read_names(table: Table, column: str) -> pd.Series:
    return join_spellings(table, table.ids(column).to_frame())[column]


def note_blanks(table: Table, values: pd.DataFrame | pd.Series, what: str) -> None:
    if blank := np.sum(values.isna().to_numpy()):
        table.note(f"Blank or suppressed {what}: {blank:,}.")


def require_tallies(table: Table, counts: pd.DataFrame) -> pd.DataFrame:
    """Refuse a negative count, which is most likely a code."""
    for name, lowest in counts.min()[counts.min() < 0].items():
        table.refuse(
            name,
            counts[name] == lowest,
            f"a count cannot be {lowest:g}. If that marks a suppressed cell, pass "
            f"missing=[{lowest:g}].",
        )
    return counts


def read_count_column(table: Table) -> pd.Series:
    return require_tallies(table, table.number_columns(["count"], codes=False))["count"]


def measured_columns(
    table: Table, names: Sequence[str], chosen: Sequence[str] | None, codes: bool
) -> pd.DataFrame:
    """The ``chosen`` columns of a wide table, or else all of ``names`` that hold numbers."""
    if chosen is not None:
        return table.number_columns(as_spelt(chosen, names), codes).set_axis(listed(chosen), axis=1)
    numbers = table.value_columns(names, codes=codes).select_dtypes("number")
    if words := [name for name in names if name not in numbers]:
        table.note(f"Left out the columns of text: {checks.some(words)}.")
    if numbers.empty:
        raise table.error(
            None,
            None,
            "it has no column of numbers. If it is long, name its columns with columns=.",
        )
    return numbers


def as_spelt(chosen: Sequence[str], names: Sequence[str]) -> list[str]:
    """The ``chosen`` columns as the file's ``names`` spell them, whatever their case."""
    by_key = {name_key(name): name for name in names}
    return [by_key.get(name_key(name), name) for name in listed(chosen)]


def listed(values: Any) -> list[Any]:
    return list(values) if pd.api.types.is_list_like(values) else [values]


def require_distinct(table: Table, keys: pd.DataFrame, mend: str) -> None:
    """Refuse two rows with the same keys, and name the columns of text that tell them apart."""
    if keys.duplicated().any():
        row = keys.duplicated().idxmax()
        cells = table.value_columns(table.others, codes=False).select_dtypes(exclude="number")
        twins = cells[(keys == keys.loc[row]).all(axis=1)]
        for name in twins.columns[twins.nunique() > 1][:3]:
            mend += (
                f" They differ in {name!r}: pick with where={{{name!r}: {twins[name].iloc[0]!r}}}."
            )
        raise table.error(None, row, f"{checks.some(keys.loc[row])} is there twice. {mend}")


def keep_columns(table: Table, frame: pd.DataFrame, names: Sequence[str] | None) -> pd.DataFrame:
    chosen = frame.columns if names is None else listed(names)
    checks.require_columns(frame, chosen, table.source)
    return frame[chosen]


def without_totals(table: Table, counts: pd.DataFrame) -> pd.DataFrame:
    """Leave out a row or column that is the total of the rest, or is called so."""
    for side in ("row", "column"):
        total = counts.index.str.fullmatch(r"(?i)(?:grand )?totals?:?")
        # In a tiny or empty table, one line can equal the sum of the others by chance.
        if len(counts) > 3 and counts.shape[1] > 2 and counts.any(axis=None):
            total = total | (2 * counts.fillna(0) == counts.sum()).all(axis=1).to_numpy()
        if total.any():
            table.note(f"Left out the {side} of totals, {checks.some(counts.index[total])}.")
        counts = counts[~total].T
    return counts
