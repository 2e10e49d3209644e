"""The rows under a header that are not data."""

import re

import pandas as pd

from helpers.tables._headers import Header, name_key
from helpers.tables._text import row_texts


def furniture(cells: pd.DataFrame, header: Header) -> dict[str, list[int]]:
    """The numbers of the rows to leave out, by the reason."""
    first = next((at for at, name in enumerate(header.cells) if name), 0)
    # One column picks out the few rows that are worth reading whole.
    suspect = cells[first].isna() | cells[first].astype(str).isin(["", header.cells[first]])
    suspects = row_texts(cells[suspect])
    filled = cells.drop([row for row, texts in suspects.items() if not any(texts)])
    # In a matrix without row labels, a row of numbers can equal a header of numbers.
    in_words = header.row and any(name[:1].isalpha() for name in header.cells)
    qualtrics = [
        row for row, texts in row_texts(filled[:2]).items() if _is_qualtrics(texts, header)
    ]
    return {
        "are blank": list(cells.index.difference(filled.index)),
        "repeat the header": [
            r for r, texts in suspects.items() if in_words and texts == header.cells
        ],
        "are further headings from Qualtrics": list(filled.loc[: max(qualtrics, default=0)].index),
        "hold a total": [
            row
            for row, texts in row_texts(filled[-1:]).items()
            if header.row and re.fullmatch(r"(?i)(?:grand )?totals?:?", texts[first])
        ],
    }


def _is_qualtrics(texts: list[str], header: Header) -> bool:
    """Qualtrics puts each question's wording under its name and, except in Excel, an ImportId."""
    return any(
        text[2:].startswith("ImportId")
        or (text != name and name_key(text) == name_key(name) in ("responseid", "startdate"))
        for text, name in zip(texts, header.cells, strict=True)
    )
