"""Checks of the tables and settings that users hand to models."""

import warnings
from collections.abc import Collection, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from helpers.errors import InputError
from helpers.missing_codes import suspected_code


def some(values: Iterable[Any], most: int = 3) -> str:
    """Name the first few values for a message.

    >>> some(["a", "b", "c", "d", "e"])
    "'a', 'b', 'c' and 2 more"
    """
    values = list(values)
    shown = ", ".join(_shown(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def _shown(value: Any) -> str:
    return repr(str(value)[:60]) if isinstance(value, str) else str(value)


def refuse_any(wrong: Collection[Any], problem: str, mend: str = "") -> None:
    """Refuse if any names, areas or rows are ``wrong``, and list the first few."""
    if len(wrong):
        raise InputError(f"{problem} {some(wrong)}. {mend}".strip())


def require_columns(frame: pd.DataFrame, names: Iterable[str], table: str) -> None:
    """Refuse anything but a DataFrame that has each named column exactly once."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"{table} must be a pandas DataFrame, not a {type(frame).__name__}. "
            "Read a file with the matching read_ function first."
        )
    names = list(names)
    if absent := [name for name in names if name not in frame.columns]:
        raise InputError(
            f"{table} has no column {some(absent)}; it has {some(frame.columns, 8)}. "
            "Rename yours, or map it with columns= when you read the file."
        )
    refuse_any(
        [name for name in frame.columns[frame.columns.duplicated()] if name in names],
        f"{table} has more than one column",
        "Keep one.",
    )


def require_filled(frame: pd.DataFrame, names: Iterable[str], table: str) -> None:
    """Refuse a blank in any of the named columns."""
    for name in names:
        if len(blank := frame.index[frame[name].isna()]):
            raise InputError(
                f"In {table}, {name!r} is blank in row {blank[0]}. Fill it in or remove the row."
            )


def require_unique(frame: pd.DataFrame, keys: str | Sequence[str], table: str) -> None:
    """Refuse two rows with the same values in the columns ``keys``."""
    keys = [keys] if isinstance(keys, str) else list(keys)
    repeated = frame[frame.duplicated(keys, keep=False)]
    if len(repeated):
        first = repeated[keys].iloc[0]
        rows = repeated.index[repeated.groupby(keys, dropna=False, sort=False).ngroup() == 0]
        which = " and ".join(f"{key} {_shown(first[key])}" for key in keys)
        raise InputError(f"{table}, rows {some(rows)}: more than one row has {which}. Keep one.")


def numbers(data: Any, table: str, missing_ok: bool = True, codes: bool = True) -> Any:
    """Return a Series or DataFrame as finite floats, with NaN where a value is missing.

    With ``codes``, warn of a value such as 99 that is plainly a code for "no answer".
    """
    if isinstance(data, pd.Series):
        column = data.to_frame("values" if data.name is None else data.name)
        return numbers(column, table, missing_ok, codes).iloc[:, 0].rename(data.name)

    def refuse(wrong: np.ndarray, problem: str) -> None:
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            raise InputError(
                f"{table}, column {_shown(data.columns[column])}, row {_shown(data.index[row])}: "
                f"{_shown(data.iat[row, column])} {problem}"
            )

    if all(map(pd.api.types.is_numeric_dtype, data.dtypes)):
        values = data.to_numpy(dtype=float, na_value=np.nan, copy=True)
    else:
        parsed = data.astype(object).apply(pd.to_numeric, errors="coerce")
        values = parsed.to_numpy(dtype=float, na_value=np.nan, copy=True)
        refuse(np.isnan(values) & data.notna().to_numpy(), "is not a number. Mend it or blank it.")
    refuse(np.isinf(values), "is infinite. Mend it or blank it.")
    if not missing_ok:
        refuse(np.isnan(values), "is a missing value. Fill it in, or leave the row out.")
    for name, column in zip(data.columns, values.T, strict=True) if codes else ():
        if (code := suspected_code(column)) is not None:
            warnings.warn(
                f"{table}, column {_shown(name)}: {code} looks like a code for a missing value, "
                f"and is being used as a measurement. If it is a code, replace it with NaN.",
                stacklevel=3,
            )
    return pd.DataFrame(values, index=data.index, columns=data.columns)


def lone_extremes(values: np.ndarray) -> np.ndarray:
    """Mark a value that lies further from all the others than twice their range, as a slip does.

    >>> lone_extremes(np.array([*range(40, 61), 433.0])).nonzero()[0].tolist()
    [21]
    """
    known = np.sort(values[~np.isnan(values)])
    if len(np.unique(known)) < 20:  # a few answers, or a short scale, have gaps by nature
        return np.zeros(len(values), bool)
    reach = 2 * (known[-2] - known[1])
    return (values > known[-2] + reach) | (values < known[1] - reach)


def require_between(name: str, value: Any, low: float, high: float = np.inf) -> None:
    """Refuse a setting that is not a finite number from ``low`` to ``high``, both included."""
    if not isinstance(value, Real) or not np.isfinite(float(value)) or not low <= value <= high:  # type: ignore[operator]
        bounds = f"of at least {low:.12g}" if np.isinf(high) else f"from {low:.12g} to {high:.12g}"
        raise InputError(f"{name} must be a number {bounds}, not {_shown(value)}.")


def require_whole(name: str, value: Any, low: int, high: float = np.inf) -> None:
    """Refuse a setting that is not a whole number from ``low`` to ``high``."""
    if not isinstance(value, int | np.integer):
        raise InputError(f"{name} must be a whole number, not {_shown(value)}.")
    require_between(name, value, low, high)


def require_choice(name: str, value: Any, options: Collection[Any]) -> None:
    """Refuse a setting that is not one of ``options``."""
    if value not in list(options):
        raise InputError(f"{name} must be one of {some(options, 12)}, not {_shown(value)}.")


def require_size(what: str, count: int, limit: int) -> None:
    """Refuse a job so large that it would exhaust the computer's memory."""
    if count > limit:
        raise InputError(
            f"{count:,} {what} is more than the limit of {limit:,}. Analyse the study in parts."
        )
