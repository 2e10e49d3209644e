"""Who is who: an id or, where numbers start again in each class, a class and a number."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from helpers import InputError, checks

#: Ids, ``(group, pupil)`` pairs, a table of pupils, or a True/False Series indexed by either.
type Pupils = Iterable[Hashable] | pd.Series


def shares_ids(table: pd.DataFrame) -> bool:
    """In a table with a row for each pupil, whether ids need their class to tell pupils apart."""
    return "group" in table and not table["pupil"].is_unique


def keys(table: pd.DataFrame, numbered: bool = False) -> pd.Index:
    """What identifies each row's pupil: her id, or her class and her id."""
    pairs = numbered or shares_ids(table)
    return (
        pd.MultiIndex.from_frame(table[["group", "pupil"]]) if pairs else pd.Index(table["pupil"])
    )


def require_distinct(table: pd.DataFrame, source: str) -> None:
    """Refuse a pupil listed twice, and a stray id that two classes share."""
    if table["pupil"].is_unique:
        return
    checks.require_unique(table, [name for name in ("pupil", "group") if name in table], source)
    shared = table["pupil"].duplicated(keep=False)
    # With numbers that start again, some class shares most of them. A few are a slip, or a move.
    if shared.groupby(table["group"]).mean().max() <= 0.5:
        raise InputError(
            f"In {source}, {checks.some(table['pupil'][shared].unique())} is in more than one "
            "class, although other ids are not. Keep one class each, or give each an id of her own."
        )


def locate(names: pd.Index, table: pd.DataFrame, what: str) -> np.ndarray:
    """The row of the pupils table that each id or pair stands for, or -1."""
    everyone = keys(table, names.nlevels == 2)
    if len(names) and everyone.nlevels != names.nlevels:
        raise InputError(
            f"Numbers start again in each class, so {what} must give each pupil's class too: "
            "as a column 'group', or in pairs of (group, pupil)."
        )
    rows = everyone.get_indexer(names)
    if names.nlevels == 1 and len(names) and (rows < 0).all():
        # Ids read from a file are text, and ids typed in Python are often numbers.
        return everyone.astype(str).get_indexer(names.astype(str))
    return rows


def mark(chosen: Pupils, table: pd.DataFrame, what: str) -> np.ndarray:
    """Which rows of the pupils table are among ``chosen``. A list's reserves are not."""
    if isinstance(chosen, pd.DataFrame):
        checks.require_columns(chosen, ["pupil"], what)
        reserve = chosen.get("reserve", pd.Series(False, chosen.index))
        if not reserve.isin([True, False]).all():
            raise InputError(f"In {what}, 'reserve' must be True or False in every row.")
        chosen = keys(chosen, "group" in chosen and shares_ids(table))[~reserve.to_numpy(bool)]
    if isinstance(chosen, pd.Series) and pd.api.types.is_bool_dtype(chosen):
        if "pupil" not in chosen.index.names:
            raise InputError(
                f"A True/False Series for {what} must be indexed by 'pupil'. "
                "Or pass the rows themselves: pupils[mask]."
            )
        chosen = chosen.index[chosen.fillna(False)]
    names = pd.Index(list(chosen) if pd.api.types.is_list_like(chosen) else [chosen])
    rows = locate(names, table, what) if len(names) else np.empty(0, int)
    if (rows < 0).any():
        raise InputError(
            f"{what} names {checks.some(names[rows < 0])}, not found in the pupils table, "
            f"which has {checks.some(keys(table))}."
        )
    return np.bincount(rows, minlength=len(table)) > 0


def by_class(frame: pd.DataFrame) -> pd.DataFrame:
    """Sort rows by ``group`` as people count (2 before 10), keeping the order within a class."""
    return frame.sort_values(
        "group",
        key=lambda names: names.astype(str).str.replace(
            r"\d+", lambda n: n[0].zfill(20), regex=True
        ),
        kind="stable",
        ignore_index=True,
    )
