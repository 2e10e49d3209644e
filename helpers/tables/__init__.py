"""The one way a user's file becomes a checked DataFrame."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

from helpers import checks
from helpers.errors import InputError
from helpers.tables._formats import read_sheets
from helpers.tables._headers import Layout, end_of_section, find_header, name_key
from helpers.tables._options import ReadOptions, check_options
from helpers.tables._spellings import Misspelt, as_ids, looks_like_date
from helpers.tables._table import Table

__all__ = [
    "Layout",
    "Misspelt",
    "ReadOptions",
    "Table",
    "as_ids",
    "looks_like_date",
    "name_key",
    "open_table",
]


def open_table(
    path: str | Path,
    layouts: Sequence[Layout],
    columns: Mapping[str, str] | None = None,
    *,
    optional: Sequence[str] = (),
    aliases: Mapping[str, Sequence[str]] | None = None,
    in_sections: bool = False,
    **options: Unpack[ReadOptions],
) -> Table:
    """Open a file at the header that fits the earliest of ``layouts``.

    A layout lists our names for the columns that it needs, or is a test of the header's cells.
    ``columns`` maps our names to the user's; ``aliases`` to those that known exports use.
    ``in_sections`` allows other tables, each with a title, under the one that we need.
    """
    if not isinstance(path, str | Path):
        raise InputError(f"A reader takes the path of a file, not a {type(path).__name__}.")
    path, columns, aliases = Path(path).expanduser(), columns or {}, aliases or {}
    check_options(options)
    needed = [name for layout in layouts if not callable(layout) for name in layout]
    ours = dict.fromkeys([*needed, *optional, *aliases])
    for name in columns:
        checks.require_choice("Each key of columns=, which is our name for a column,", name, ours)
    spellings = {name: [theirs] for name, theirs in columns.items()}
    spellings |= {name: [name, *aliases.get(name, ())] for name in ours if name not in columns}
    sheets = read_sheets(path, options.get("encoding"))
    if options.get("sheet") is not None:
        checks.require_choice(f"{path.name}: sheet", options["sheet"], [s.name for s in sheets])
        sheets = [sheet for sheet in sheets if sheet.name == options["sheet"]]
    header = find_header(path.name, sheets, layouts, spellings, list(columns))
    return Table(path.name, header, options, end_of_section(header) if in_sections else None)
