"""Find the header: the row, on one sheet, that holds the columns we need."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from helpers.checks import some
from helpers.errors import InputError
from helpers.tables._formats import HEADER_DEPTH, Sheet
from helpers.tables._spellings import cell_text

Layout = Sequence[str] | Callable[[list[str]], bool]


@dataclass
class Header:
    sheet: Sheet
    row: int  # 0 where the format keeps the names apart from the rows
    cells: list[str]
    layout: int
    positions: dict[str, list[int]]  # our name -> where it stands


def name_key(name: object) -> str:
    """A column's name without its case, spaces, underscores and hyphens."""
    return "".join(str(name).split()).replace("_", "").replace("-", "").casefold()


def find_header(
    file: str,
    sheets: list[Sheet],
    layouts: Sequence[Layout],
    spellings: Mapping[str, Sequence[str]],
    mapped: Sequence[str],
) -> Header:
    """Take the first layout that some row fits. Every ``mapped`` name must be in that row."""
    found = [h for sheet in sheets if (h := _search(sheet, layouts, spellings, mapped))]
    if len(found) > 1:
        raise InputError(
            f"{file}: the sheets {some((h.sheet.name for h in found), 6)} all fit. "
            f"Choose one, as in sheet={found[0].sheet.name!r}."
        )
    if found:
        return found[0]
    rows = [cells for sheet in sheets for _, cells in _candidates(sheet, 30)]
    wanted = next((list(layout) for layout in layouts if not callable(layout)), [])
    wanted = list(dict.fromkeys([*wanted, *mapped]))
    nearest = max(
        rows,
        key=lambda cells: (len(_locate(cells, spellings)), sum(map(bool, cells))),
        default=[],
    )
    absent = [name for name in wanted if name not in _locate(nearest, spellings)]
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
    rows = _candidates(header.sheet, header.row + HEADER_DEPTH)[header.row :]
    for (number, blank), (_, title), (_, names) in zip(rows, rows[1:], rows[2:], strict=False):
        is_header = sum(map(bool, names)) > 1 and not re.search(r"\d", "".join(names))
        if not any(blank) and sum(map(bool, title)) == 1 and is_header and names != header.cells:
            return number - 1
    return None


def _search(
    sheet: Sheet,
    layouts: Sequence[Layout],
    spellings: Mapping[str, Sequence[str]],
    mapped: Sequence[str],
) -> Header | None:
    for depth in (30, HEADER_DEPTH):
        rows = [(row, c, _locate(c, spellings)) for row, c in _candidates(sheet, depth)]
        for number, layout in enumerate(layouts):
            needed = [*mapped, *([] if callable(layout) else layout)]
            for row, cells, positions in rows:
                if all(name in positions for name in needed) and (
                    not callable(layout) or (sum(map(bool, cells)) > 1 and layout(cells))
                ):
                    return Header(sheet, row, cells, number, positions)
    return None


def _candidates(sheet: Sheet, depth: int) -> list[tuple[int, list[str]]]:
    if sheet.header is not None:
        return [(0, [name.strip() for name in sheet.header])]
    rows = sheet.cells.iloc[:depth].to_numpy(dtype=object)
    return [(number, [cell_text(cell) for cell in row]) for number, row in enumerate(rows, 1)]


def _locate(cells: list[str], spellings: Mapping[str, Sequence[str]]) -> dict[str, list[int]]:
    where: dict[str, list[int]] = {}
    for position, cell in enumerate(cells):
        where.setdefault(name_key(cell), []).append(position)
    positions = {}
    for name, spelt in spellings.items():
        if key := next((key for key in map(name_key, spelt) if key in where), None):
            positions[name] = where.pop(key)
    return positions
