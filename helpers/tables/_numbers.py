"""Numbers as people spell them. Each function takes a column's distinct cells."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from helpers.tables._text import in_plain_digits, refuse

# Digits in threes (1,234,567) or the Indian way (12,34,567).
_GROUPED = r"[1-9]\d{{0,2}}(?:(?:{mark}\d{{3}})+|(?:{mark}\d\d)+{mark}\d{{3}})"


def is_number(cells: pd.Series) -> pd.Series:
    """1 for a cell that is a number under either decimal mark, else 0."""
    text = in_plain_digits(cells)
    return (_fits(text, ".") | _fits(text, ",")).astype(float)


def shown_decimal(cells: pd.Series) -> str | None:
    """The decimal mark that most typed cells call for; None if all read either way."""
    text = in_plain_digits(cells[_is_typed(cells)])
    text = text[text.str.contains("[.,]")]
    lead = _fits(text, ".").sum() - _fits(text, ",").sum()
    return None if lead == 0 else "." if lead > 0 else ","


def as_numbers(cells: pd.Series, decimal: str | None, usual: Callable[[], str | None]) -> pd.Series:
    """Cells as floats. ``usual`` gives the rest of the file's decimal mark, if these cannot."""
    typed = _is_typed(cells)
    text = in_plain_digits(cells[typed])
    marked = text[text.str.contains("[.,]")]
    if len(marked) and not (decimal := decimal or shown_decimal(marked) or usual()):
        refuse(
            _fits(marked, ".") & _fits(marked, ","),
            "could hold a decimal mark or a thousands separator. "
            'Say which mark is the decimal one, with decimal="." or decimal=",".',
        )
    decimal = decimal or "."
    refuse(
        ~_fits(text, decimal),
        f"is not a number (the decimal mark here is {decimal!r}). "
        "Mend it or, if it means that there is no value, list it in missing=.",
    )
    plain = text.str.replace(rf"[^\d{decimal}eE+-]", "", regex=True).str.replace(",", ".")
    parsed = plain.astype("float64[pyarrow]")  # Arrow parses without making Python objects
    numbers = pd.concat([cells[~typed].astype(object).astype(float), parsed.astype(float)])
    refuse(np.isinf(numbers), "is infinite. Mend it or blank it.")
    return numbers


def _fits(text: pd.Series, decimal: str) -> pd.Series:
    """Which cells are numbers when ``decimal`` is the decimal mark."""
    grouped = _GROUPED.format(mark="[ ',]" if decimal == "." else "[ '.]")
    number = rf"[+-]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"
    return text.str.fullmatch(number) & text.str.isascii()


def _is_typed(cells: pd.Series) -> np.ndarray:
    """Which cells were not stored as numbers. A spreadsheet's column can hold both kinds."""
    if cells.dtype == object:
        return np.array([not pd.api.types.is_number(cell) for cell in cells], dtype=bool)
    return np.full(len(cells), not pd.api.types.is_numeric_dtype(cells))
