"""The shapes in which nominations are kept, each unfolded to one row per nomination.

Results keep the file's row numbers as their index, so that other columns can be joined on.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.tables import Table

_YES = {"1", "x", "yes", "true"}
_NO = {"0", "no", "false"}
_NOBODY = {"NA", "N/A", "#N/A", "NaN", "nan", "NULL", "-", ".", "0"}


def could_head_a_matrix(cells: list[str]) -> bool:
    return len({cell for cell in cells if cell}) >= 3


def note_unused(table: Table, names: Sequence[str]) -> None:
    if names:
        table.note(f"Columns not used: {checks.some(names, 6)}.")


def unfold(table: Table, questions: Sequence[str] | None) -> pd.DataFrame:
    if table.layout == 0:
        return _long(table, questions)
    labels = "pupil" if "pupil" in table else table.others[0]
    names = [name for name in table.others if name != labels]
    rows = table.ids(labels, blank_ok=True).dropna()
    if (
        rows.is_unique
        and len(rows) > 1
        and 2 * rows.isin(_column_ids(table, names, rows)).sum() > len(rows)
    ):
        return _matrix(table, table.ids(labels), names)
    if "pupil" in table:
        return _wide(table, questions)
    index = table.text(labels).index
    if len(index) == len(table.others) and rows.nunique() <= 2:
        table.note("The rows have no ids, and are taken to be in the order of the columns.")
        ids = pd.Series(table.header_ids(table.others), index)
        return _matrix(table, ids, table.others)
    raise table.error(
        None,
        None,
        f"no column is called 'pupil', and it is not a square matrix with ids across the top. "
        f"It has {checks.some(table.others, 6)}. "
        'Say which is which, as in columns={"pupil": "...", "nominee": "..."}.',
    )


def _long(table: Table, questions: Sequence[str] | None) -> pd.DataFrame:
    pupil = table.ids("pupil")
    cells = table.ids("nominee", blank_ok=True)
    if cells.str.contains(";").any():
        cells = cells.str.split(";").explode().str.strip().replace("", np.nan).astype(cells.dtype)
    named = _named(pupil, cells)
    if blank := len(pupil) - named.index.nunique():
        table.note(f"Left out {blank:,} rows that name nobody.")
    if questions is None and "named" not in table and table.others and _lists_all_pairs(named):
        # With no 1/0 column, a rating that holds zeros is tried, so that it is refused by name.
        flags = [name for name in table.others if _is_ticks(table, name)]
        rated = (name for name in table.others if (table.ids(name, blank_ok=True) == "0").any())
        questions = flags or list(rated) or None
        if questions and len(questions) > 1:
            raise table.error(
                None,
                None,
                f"it lists all pairs, and {checks.some(questions, 6)} could each say who was "
                f"named. Choose, as in questions={questions[:1]!r}.",
            )
    note_unused(table, [name for name in table.others if name not in (questions or ())])
    if questions is None and "named" not in table:
        return named
    parts = []
    for name in questions or ["named"]:
        part = named[_ticked(table, [name])[name].reindex(named.index)]
        table.note(f"{name}: {len(part):,} of {len(named):,} pairs are nominations.")
        parts.append(part.assign(question=name) if questions and len(questions) > 1 else part)
    return pd.concat(parts)


def _lists_all_pairs(named: pd.DataFrame) -> bool:
    """Real nominations are often unreturned; in a list of all pairs, next to none is."""
    answered = named[named["nominee"].isin(named["pupil"].unique())]
    pairs = pd.MultiIndex.from_frame(answered)
    return len(pairs) > 0 and pairs.swaplevel().isin(pairs).mean() > 0.98


def _wide(table: Table, questions: Sequence[str] | None) -> pd.DataFrame:
    pupil = table.ids("pupil")
    slots: dict[str, list[str]] = {}
    for name in table.others:
        if numbered := re.fullmatch(r"(.+?)[\s_.#-]*\d+", name):
            slots.setdefault(numbered[1].casefold(), []).append(name)
    stems = [stem.casefold() for stem in questions or slots]
    for stem in stems:
        checks.require_choice(f"{table.source}: each of questions=", stem, slots)
    columns = table.id_columns(name for stem in dict.fromkeys(stems) for name in slots[stem])
    parts = {}
    for stem in stems:
        cells = pd.concat([columns[name] for name in slots[stem]])
        part = _named(pupil, cells).assign(question=stem)
        # Numbered columns may also be scores, such as sport1 to sport5 on a scale of 1 to 5.
        distinct = part["nominee"].drop_duplicates()
        are_ids = 2 * distinct.isin(pupil).sum() > len(distinct) > pupil.nunique() / 4
        repeats = part.set_index("nominee", append=True).index.duplicated().sum()
        if questions or (are_ids and repeats <= max(1, len(part) / 10)):
            parts[stem] = part
    if not parts:
        raise table.error(
            None,
            None,
            f"no column holds nominees; it has {checks.some(table.others, 6)}. Name a single "
            'column with columns={"nominee": "..."}, or numbered columns such as friend1 and '
            'friend2 with questions=["friend"].',
        )
    used = [name for stem in parts for name in slots[stem]]
    table.note(f"Nominees come from {checks.some(used, 6)}.")
    note_unused(table, [name for name in table.others if name not in used])
    named = pd.concat(parts.values())
    return named.drop(columns="question") if "question" in table and len(parts) == 1 else named


def _named(pupil: pd.Series, cells: pd.Series) -> pd.DataFrame:
    """Pair cells with their rows' pupils. 'NA' or '0' is nobody, unless a pupil is called that."""
    nobody = [word for word in _NOBODY if not (pupil == word).any()]
    cells = cells[cells.notna() & ~cells.isin(nobody)]
    return pd.DataFrame({"pupil": pupil.loc[cells.index].array, "nominee": cells})


def _column_ids(table: Table, names: list[str], rows: pd.Series) -> list[str]:
    """The header as ids, spelt as in the rows: Stata, for one, puts headers in lower case."""
    spelt = {row.casefold(): row for row in rows} | {row: row for row in rows}
    return [spelt.get(name, spelt.get(name.casefold(), name)) for name in table.header_ids(names)]


def _matrix(table: Table, rows: pd.Series, names: list[str]) -> pd.DataFrame:
    ids = pd.Series(_column_ids(table, names, rows), names, dtype=rows.dtype)
    # A column that is no row's id may be a pupil who gave no answers, or a trait such as sex.
    # It is a pupil if it stands among the pupils, or is numbered as they are.
    known = ids.isin(rows)
    patterns = ids.str.replace(r"\d+", "#", regex=True)
    ids = ids[(known.cummax() & known[::-1].cummax()[::-1]) | patterns.isin(patterns[known])]
    note_unused(table, [name for name in names if name not in ids.index])
    row, column = np.nonzero(_ticked(table, list(ids.index)).to_numpy())
    table.note("Read as a matrix in which each row names the columns.")
    return pd.DataFrame({"pupil": rows.iloc[row], "nominee": ids.array[column]})


def _is_ticks(table: Table, name: str) -> bool:
    try:
        return bool(_ticked(table, [name])[name].any())
    except InputError:
        return False


def _ticked(table: Table, names: list[str]) -> pd.DataFrame:
    cells = table.value_columns(names)
    which, distinct = pd.factorize(cells.to_numpy().ravel())
    which = which.reshape(cells.shape)
    words = [cell.lower() if isinstance(cell, str) else f"{cell:g}" for cell in distinct]
    for code, word in enumerate(words):
        if word not in _YES | _NO:
            row, column = np.argwhere(which == code)[0]
            raise table.error(
                names[column],
                cells.index[row],
                f"{word!r} is neither 1 (named) nor 0. Recode it, or if it means 'no answer', "
                f"pass missing=[{word!r}].",
            )
    yes = [code for code, word in enumerate(words) if word in _YES]
    return pd.DataFrame(np.isin(which, yes), cells.index, names)
