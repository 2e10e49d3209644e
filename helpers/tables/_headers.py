"""Find the header: the row, on one sheet, that holds the columns we need."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from helpers.checks import some
from helpers.errors import InputError
from helpers.tables._formats import HEADER_DEPTH, Sheet
from helpers.tables._text import row_texts

type Layout = Sequence[str] | Callable[[list[str]], bool]
type Spellings = Mapping[str, Sequence[str]]  # our name -> what it may be called in the file

_USUAL_DEPTH = 30  # nearly every header is this near the top, so look here first


class Header(NamedTuple):
    sheet: Sheet
    row: int  # 0 where the format keeps the names apart from the rows
    cells: list[str]
    layout: int
    positions: dict[str, list[int]]  # our name -> where it stands


def name_key(name: object) -> str:
    """A column's name without its case, spaces, underscores and hyphens."""
    return re.sub(r"[\s_-]", "", str(name)).casefold()


def find_header(
    file: str,
    sheets: list[Sheet],
    layouts: Sequence[Layout],
    spellings: Spellings,
    mapped: Sequence[str],
    unheaded: bool,
) -> Header:
    """Take the first layout that some row fits. Every ``mapped`` name must be in that row."""
    found = [h for sheet in sheets if (h := _search(sheet, layouts, spellings, mapped))]
    if len(found) > 1:
        raise InputError(
            f"{file}: the sheets {some((h.sheet.name for h in found), 6)} all fit. "
            f"Choose one, as in sheet={found[0].sheet.name!r}."
        )
    wanted = next((list(layout) for layout in layouts if not callable(layout)), [])
    if header := found[0] if found else unheaded and not mapped and _supply(sheets[0], wanted):
        return header
    nearest = max(
        (cells for sheet in sheets for cells in _top(sheet, _USUAL_DEPTH).values()),
        key=lambda cells: (len(_locate(cells, spellings)), sum(map(bool, cells))),
        default=[],
    )
    absent = [n for n in dict.fromkeys([*wanted, *mapped]) if n not in _locate(nearest, spellings)]
    lacks = f"a column {some(spellings[name][0] for name in absent)}" if absent else "the columns"
    raise InputError(
        f"{file}: no row has {lacks} that this table needs. "
        f"The nearest to a header has {some(filter(None, nearest), 10) or 'nothing'}. "
        f'Say what yours is called, as in columns={{"{(absent or wanted or ["id"])[0]}": "..."}}.'
    )


def end_of_section(header: Header) -> int | None:
    """The last row before another table starts: a blank row, a title, then another header."""
    if header.row <= 1:  # without a title of its own, this table is no section
        return None
    rows = list(_top(header.sheet, header.row + HEADER_DEPTH).values())
    for at in range(header.row, len(rows) - 2):
        blank, title, names = rows[at : at + 3]
        is_header = sum(map(bool, names)) > 1 and not re.search(r"\d", "".join(names))
        if not any(blank) and sum(map(bool, title)) == 1 and is_header and names != header.cells:
            return at
    return None


def _search(
    sheet: Sheet, layouts: Sequence[Layout], spellings: Spellings, mapped: Sequence[str]
) -> Header | None:
    for depth in (_USUAL_DEPTH, HEADER_DEPTH):
        rows = [
            (row, cells, _locate(cells, spellings)) for row, cells in _top(sheet, depth).items()
        ]
        for (number, layout), (row, cells, positions) in product(enumerate(layouts), rows):
            if positions.keys() >= set(mapped) and (
                sum(map(bool, cells)) > 1 and layout(cells)
                if callable(layout)
                else positions.keys() >= set(layout)
            ):
                return Header(sheet, row, cells, number, positions)
    return None


def _supply(sheet: Sheet, names: list[str]) -> Header | None:
    """A header for a file that has only comments and rows of ids, as an edge list does."""
    rows = _top(sheet, HEADER_DEPTH)
    row, first = next(
        ((row, cells) for row, cells in rows.items() if any(cells) and cells[0][:1] not in "#%"),
        (0, []),
    )
    # The first row holds ids, and not names of columns, if they are numbers or one comes again.
    uses = Counter(cell for number, cells in rows.items() if number >= row for cell in cells)
    ids = [cell for cell in first if cell]
    if row and len(ids) == len(names) and any(id.isdigit() or uses[id] > 1 for id in ids):
        cells = names + [""] * (len(first) - len(names))
        return Header(sheet, row - 1, cells, 0, {name: [at] for at, name in enumerate(names)})
    return None


def _top(sheet: Sheet, depth: int) -> dict[int, list[str]]:
    """The rows that could be the header."""
    return row_texts(sheet.cells[:depth]) if sheet.header is None else {0: sheet.header}


def _locate(cells: list[str], spellings: Spellings) -> dict[str, list[int]]:
    where: dict[str, list[int]] = {}
    for position, cell in enumerate(cells):
        where.setdefault(name_key(cell), []).append(position)
    return {
        name: where.pop(key)
        for name, spelt in spellings.items()
        if (key := next((key for key in map(name_key, spelt) if key in where), None))
    }
