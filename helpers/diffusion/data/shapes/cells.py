"""What the shapes share: whose row it is, cells that name someone, and cells that are ticked."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.tables import Table, split_ids

YES = [1, "1", "x", "X", "yes", "Yes", "YES", "true", "True", "TRUE"]
NO = [0, "0", "no", "No", "NO", "false", "False", "FALSE"]
_NOBODY = {"NA", "N/A", "#N/A", "NaN", "nan", "NULL", "-", ".", "0"}
MEND_REPEATS = (
    'If numbers start again in each class, name the class with columns={"group": "..."}. If rows '
    'are questions, use columns={"question": "..."}; if they are waves, pick one with where=.'
)


def note_unused(table: Table, used: Collection[str] = ()) -> None:
    if unused := [name for name in table.others if name not in used]:
        table.note(f"Columns not used: {checks.some(unused, 6)}.")


def owners(table: Table) -> pd.DataFrame:
    """Whose row each is. Two rows for one pupil are refused: they may be two pupils."""
    names = [name for name in ("pupil", "group", "question") if name in table]
    who = pd.DataFrame({name: table.ids(name) for name in names if name not in table.others})
    try:
        checks.require_unique(who, list(who), table.source)
    except InputError as error:
        raise InputError(f"{error} Or are they different? {MEND_REPEATS}") from None
    return who


def nominees(table: Table, names: list[str]) -> pd.DataFrame:
    """Pair cells with their rows' pupils. 'NA' or '0' is nobody, unless a pupil is called that."""
    ids = table.id_columns(["pupil", *names])  # together, so that they share any value labels
    table.refuse("pupil", ids["pupil"].isna(), "is blank. Fill it in, or delete the row.")
    known = ids["pupil"].unique()
    cells = split_ids(pd.concat([ids[name] for name in names]).dropna(), known)
    cells = cells[~cells.isin(_NOBODY.difference(known))]
    return pd.DataFrame({"pupil": ids["pupil"].loc[cells.index].array, "nominee": cells})


def ticked(table: Table, names: list[str]) -> pd.DataFrame:
    cells = table.value_columns(names)
    for row, column in np.argwhere(cells.notna() & ~cells.isin(YES + NO)):
        word = str(cells.iat[row, column]).removesuffix(".0")
        raise table.error(
            names[column],
            cells.index[row],
            f"{word!r} is neither 1 (named) nor 0. Recode it, or if it means 'no answer', "
            f"pass missing=[{word!r}].",
        )
    return cells.isin(YES)
