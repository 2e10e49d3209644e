"""Cells as text, and the one rule for ids."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from helpers.errors import InputError

MISSING_WORDS = ["", "na", "n/a", "#n/a", "nan", "null", "#null!", ".", "-", "–", "<na>", "nat"]

# The digits of other scripts, and the full-width signs that East Asian keyboards type.
_PLAIN = {
    **{
        code: str(unicodedata.decimal(chr(code))) for code in range(0x2000) if chr(code).isdecimal()
    },
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},
    **str.maketrans("−\u00a0\u2009\u202f\u3000’", "-    '"),
}


class Misspelt(InputError):
    """A cell that cannot be read. ``position`` is its label in the column's index."""

    def __init__(self, position: Any, problem: str) -> None:
        super().__init__(position, problem)
        self.position, self.problem = position, problem

    def __str__(self) -> str:
        return f"The cell in row {self.position} {self.problem}"


def refuse(wrong: pd.Series, problem: str) -> None:
    """Stop at the first cell that is marked ``wrong``."""
    if wrong.any():
        raise Misspelt(wrong.idxmax(), problem)


def cell_text(cell: Any) -> str:
    """A cell as trimmed text; a spreadsheet's 7.0 is 7."""
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return "" if pd.isna(cell) is True else str(cell).strip()


def row_texts(cells: pd.DataFrame) -> dict[int, list[str]]:
    """The text of a few rows, by their numbers."""
    rows = zip(cells.index, cells.to_numpy(dtype=object), strict=True)
    return {number: [cell_text(cell) for cell in row] for number, row in rows}


def as_text(cells: pd.Series) -> pd.Series:
    """Trimmed text, in which an accent is the same however the keyboard composed it."""
    if cells.dtype.kind in "Of" and not isinstance(cells.dtype, pd.StringDtype):
        cells = pd.Series([cell_text(cell) for cell in cells], index=cells.index)
    return cells.astype(str).str.strip().fillna("").str.normalize("NFC")


def in_plain_digits(cells: pd.Series) -> pd.Series:
    """The text of numbers or dates, with ASCII digits, signs and spaces."""
    text = as_text(cells)
    return text if text.str.isascii().all() else text.str.translate(_PLAIN)


def as_ids(cells: pd.Series) -> pd.Series:
    """Ids as typed (``007``, ``NA``), except that ``7.0`` is ``7``."""
    text = as_text(cells)
    rounded = text.str.fullmatch(r"\d[.,]\d+[eE]\+\d\d")
    if not isinstance(cells.dtype, pd.StringDtype):
        rounded |= np.array([isinstance(c, float) and abs(c) > 2**53 for c in cells], dtype=bool)
    refuse(rounded, "is a long id that was rounded as a number. Save the original ids as text.")
    return text.str.replace(r"^(-?\d+)[.,]0{1,2}$", r"\1", regex=True)


def split_ids(ids: pd.Series, known: Iterable[str] = ()) -> pd.Series:
    """A row for each id in cells such as ``b; c; d``, under the cell's own label.

    A comma or a bar may be part of a name, so it separates only where the cell is not itself one
    of the ``known`` ids, and one of its parts is.
    """
    several, names = ids.str.contains("[;,|]"), set(known)

    def parts(cell: str) -> list[str]:
        loose = re.split(r"\s*[;,|]\s*", cell)
        return loose if cell not in names and names.intersection(loose) else cell.split(";")

    split = as_ids(ids[several].astype(object).map(parts).explode())
    return pd.concat([ids[~several], split[split != ""]]).sort_index(kind="stable").rename(ids.name)
