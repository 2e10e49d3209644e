"""The one way a user's file becomes a checked DataFrame."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

import pandas as pd

from helpers import checks
from helpers.errors import InputError
from helpers.tables._formats import Source, read_sheets
from helpers.tables._headers import Layout, end_of_section, find_header, name_key
from helpers.tables._options import ReadOptions, check_options
from helpers.tables._spellings import Misspelt, as_ids, looks_like_date
from helpers.tables._table import Table

__all__ = [
    "Layout",
    "Misspelt",
    "ReadOptions",
    "Source",
    "Table",
    "as_ids",
    "looks_like_date",
    "name_key",
    "open_table",
]


def open_table(
    path: Source,
    layouts: Sequence[Layout],
    columns: Mapping[str, str] | None = None,
    *,
    optional: Sequence[str] = (),
    aliases: Mapping[str, Sequence[str]] | None = None,
    in_sections: bool = False,
    **options: Unpack[ReadOptions],
) -> Table:
    """Open a file or a DataFrame at the header that fits the earliest of ``layouts``.

    A layout lists our names for the columns that it needs, or is a test of the header's cells.
    ``columns`` maps our names to the user's; ``aliases`` to those that known exports use.
    ``in_sections`` allows other tables, each with a title, under the one that we need.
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
    spellings = {name: [theirs] for name, theirs in columns.items()}
    spellings |= {name: [name, *aliases.get(name, ())] for name in ours if name not in columns}
    sheets = read_sheets(path, options.get("encoding"))
    if options.get("sheet") is not None:
        checks.require_choice(f"{file}: sheet", options["sheet"], [s.name for s in sheets])
        sheets = [sheet for sheet in sheets if sheet.name == options["sheet"]]
    header = find_header(file, sheets, layouts, spellings, list(columns))
    return Table(file, header, options, end_of_section(header) if in_sections else None)
