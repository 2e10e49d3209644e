"""The rows under a header that are not data."""

import re
from itertools import takewhile

import pandas as pd

from helpers.tables._headers import Header, name_key
from helpers.tables._text import row_texts

_FOOT_ROWS = 30
_TOTAL = r"(?i)(?:grand )?totals?:?"
_PROSE = r"[*`©†\[]|.*: |(?:\S+ ){4}"  # a mark, "Source: ...", or more words than an id has


def furniture(cells: pd.DataFrame, header: Header) -> dict[str, list[int]]:
    """The numbers of the rows to leave out, by the reason."""
    first = next((at for at, name in enumerate(header.cells) if name), 0)
    # One column picks out the few rows that are worth reading whole.
    suspect = cells[first].isna() | cells[first].astype(object).isin(["", header.cells[first]])
    suspects = row_texts(cells[suspect])
    filled = cells.drop([row for row, texts in suspects.items() if not any(texts)])
    # In a matrix without row labels, a row of numbers can equal a header of numbers.
    in_words = header.row and any(name[:1].isalpha() for name in header.cells)
    qualtrics = [
        row for row, texts in row_texts(filled[:2]).items() if _is_qualtrics(texts, header)
    ]
    foot = row_texts(filled[::-1][: _FOOT_ROWS if header.row else 0])
    notes = list(takewhile(lambda row: _is_footnote(foot[row]), foot))
    return {
        "are blank": list(cells.index.difference(filled.index)),
        "repeat the header": [
            r for r, texts in suspects.items() if in_words and texts == header.cells
        ],
        "are further headings from Qualtrics": list(filled.loc[: max(qualtrics, default=0)].index),
        "are footnotes": notes,
        "hold a total": [
            row for row in list(foot)[len(notes) :][:1] if re.fullmatch(_TOTAL, foot[row][first])
        ],
    }


def _is_footnote(texts: list[str]) -> bool:
    filled = [text for text in texts if text]
    return len(filled) == 1 < len(texts) and re.match(_PROSE, filled[0]) is not None


def _is_qualtrics(texts: list[str], header: Header) -> bool:
    """Qualtrics puts each question's wording under its name and, except in Excel, an ImportId."""
    return any(
        text[2:].startswith("ImportId")
        or (text != name and name_key(text) == name_key(name) in ("responseid", "startdate"))
        for text, name in zip(texts, header.cells, strict=True)
    )
