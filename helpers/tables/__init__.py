"""The one way a user's file becomes a checked DataFrame."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

import pandas as pd

from helpers import checks
from helpers.errors import InputError
from helpers.tables._dates import as_times, looks_like_date
from helpers.tables._formats import Source, read_sheets
from helpers.tables._headers import Layout, end_of_section, find_header, name_key
from helpers.tables._options import ReadOptions, check_options
from helpers.tables._table import Table
from helpers.tables._text import MISSING_WORDS, Misspelt, as_ids, as_text, split_ids

__all__ = [
    "MISSING_WORDS",
    "Layout",
    "Misspelt",
    "ReadOptions",
    "Source",
    "Table",
    "as_ids",
    "as_text",
    "as_times",
    "looks_like_date",
    "name_key",
    "open_table",
    "split_ids",
]


def open_table(
    path: Source,
    layouts: Sequence[Layout],
    columns: Mapping[str, str] | None = None,
    *,
    optional: Sequence[str] = (),
    aliases: Mapping[str, Sequence[str]] | None = None,
    in_sections: bool = False,
    unheaded: bool = False,
    **options: Unpack[ReadOptions],
) -> Table:
    """Open a file or a DataFrame at the header that fits the earliest of ``layouts``.

    A layout lists our names for the columns that it needs, or is a test of the header's cells.
    ``columns`` maps our names to the user's; ``aliases`` to those that known exports use.
    ``in_sections`` allows other tables, each with a title, under the one that we need.
    ``unheaded`` allows a file of ids without a header, in the order of the first layout.
    """
    if not isinstance(path, str | Path | pd.DataFrame):
        raise InputError(
            f"A reader takes the path of a file or a DataFrame, not a {type(path).__name__}."
        )
    file = "The DataFrame" if isinstance(path, pd.DataFrame) else Path(path).name
    columns, aliases = columns or {}, aliases or {}
    check_options(options)
    needed = [name for layout in layouts if not callable(layout) for name in layout]
    ours = dict.fromkeys([*needed, *optional, *aliases])
    for name in columns:
        checks.require_choice("Each key of columns=, which is our name for a column,", name, ours)
    usual = {name: [name, *aliases.get(name, ())] for name in ours if name not in columns}
    spellings = {name: [theirs] for name, theirs in columns.items()} | usual
    sheets = read_sheets(path, options.get("encoding"))
    if options.get("sheet") is not None:
        checks.require_choice(f"{file}: sheet", options["sheet"], [s.name for s in sheets])
        sheets = [sheet for sheet in sheets if sheet.name == options["sheet"]]
    header = find_header(file, sheets, layouts, spellings, list(columns), unheaded)
    return Table(file, header, options, end_of_section(header) if in_sections else None)
