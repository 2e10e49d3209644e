"""The shapes in which nominations are kept, each unfolded to one row per nomination.

Results keep the file's row numbers as their index, so that other columns can be joined on.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.tables import Table, split_ids

_YES = {"1", "x", "yes", "true"}
_NO = {"0", "no", "false"}
_NOBODY = {"NA", "N/A", "#N/A", "NaN", "nan", "NULL", "-", ".", "0"}
#: Above this share, rows that repeat a nomination are more than a few slips of the pen.
_MANY_REPEATS = 0.02
_MEND_REPEATS = (
    'If numbers start again in each class, name the class with columns={"group": "..."}. If rows '
    'are questions, use columns={"question": "..."}; if they are waves, pick one with where=.'
)


def could_head_a_matrix(cells: list[str]) -> bool:
    return len({cell for cell in cells if cell}) >= 3


def note_unused(table: Table, names: Sequence[str]) -> None:
    if names:
        table.note(f"Columns not used: {checks.some(names, 6)}.")


def identities(table: Table, also: Sequence[str] = ()) -> pd.DataFrame:
    """Whichever the file has of the columns that say whose row it is."""
    return pd.DataFrame(
        {name: table.ids(name) for name in ("pupil", "group", *also) if name in table}
    )


def require_own_rows(table: Table, who: pd.DataFrame) -> None:
    """Refuse two rows for one pupil: they may be two pupils."""
    try:
        checks.require_unique(who, list(who), table.source)
    except InputError as error:
        raise InputError(f"{error} Or are they different? {_MEND_REPEATS}") from None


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
        return _matrix(table, pd.Series(table.header_ids(table.others), index), table.others)
    raise table.error(
        None,
        None,
        f"no column is called 'pupil', and it is not a square matrix with ids across the top. "
        f"It has {checks.some(table.others, 6)}. "
        'Say which is which, as in columns={"pupil": "...", "nominee": "..."}.',
    )


def _long(table: Table, questions: Sequence[str] | None) -> pd.DataFrame:
    if questions and "question" in table and not set(questions) <= set(table.others):
        asked = table.ids("question")
        for name in questions:
            checks.require_choice(f"{table.source}: each of questions=", name, asked.unique())
        table.drop(~asked.isin(questions), "answer other questions")
        questions = None
    named = _named(table, ["nominee"])
    _require_no_merger(table, named)
    if blank := len(table.ids("pupil")) - named.index.nunique():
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


def _require_no_merger(table: Table, named: pd.DataFrame) -> None:
    """Refuse many repeats that an unused column, such as the class or the wave, tells apart."""
    known = table.id_columns(name for name in ("group", "question") if name in table)
    rows = named.join(known)
    if (repeats := rows.duplicated().mean()) > _MANY_REPEATS:
        for name, values in table.id_columns(table.others).items():
            apart = rows.join(values.rename("apart")).duplicated().mean() < repeats / 2
            # A column with a new value in most rows, such as a time, tells anything apart.
            if apart and 2 * values.nunique() <= len(values):
                problem = "rows that repeat a nomination differ here. "
                raise table.error(str(name), None, problem + _MEND_REPEATS)


def _lists_all_pairs(named: pd.DataFrame) -> bool:
    """Real nominations are often unreturned; in a list of all pairs, next to none is."""
    answered = named[named["nominee"].isin(named["pupil"].unique())]
    pairs = pd.MultiIndex.from_frame(answered)
    return len(pairs) > 0 and pairs.swaplevel().isin(pairs).mean() > 0.98


def _wide(table: Table, questions: Sequence[str] | None) -> pd.DataFrame:
    who, sets = identities(table, ["question"]), _numbered_sets(table.others)
    require_own_rows(table, who)
    stems = [] if questions else list(sets)
    for asked in questions or ():
        # "net" stands for all of "net1", "net2", ...
        found = [
            stem for stem in sets if asked.casefold() in (stem, stem[:-1] * stem[-1].isdigit())
        ]
        checks.require_choice(
            f"{table.source}: each of questions=", asked, [asked] if found else sets
        )
        stems += found
    parts = {stem: _named(table, sets[stem]) for stem in stems}
    parts = {stem: part for stem, part in parts.items() if questions or _holds_ids(part, who)}
    if not parts:
        raise table.error(
            None,
            None,
            f"no column holds nominees; it has {checks.some(table.others, 6)}. Name a single "
            'column with columns={"nominee": "..."}, or numbered columns such as friend1 and '
            'friend2 with questions=["friend"].',
        )
    if len(parts) > 1 and not questions:
        listed = ", ".join(f"{stem!r} ({sets[stem][0]} to {sets[stem][-1]})" for stem in parts)
        raise table.error(
            None,
            None,
            f"several sets of columns could hold nominees: {listed}. Say which of them name "
            f"those whom a pupil likes or follows, as in questions={list(parts)[:2]!r}.",
        )
    used = [name for stem in parts for name in sets[stem]]
    table.note(f"Nominees come from {checks.some(used, 6)}.")
    note_unused(table, [name for name in table.others if name not in used])
    named = pd.concat(part.assign(question=stem) for stem, part in parts.items())
    return named.drop(columns="question") if "question" in table and len(parts) == 1 else named


def _numbered_sets(names: list[str]) -> dict[str, list[str]]:
    """Columns by the name before their number. 11, 12, 21, 22 are two sets of two."""
    parts = pd.Series(names, names, str).str.extract(r"^(.+?)([\s_.#-]*)(\d+)$").dropna()
    stem, joint, number = parts[0].str.casefold(), parts[1], parts[2]
    two_digits = number.str.fullmatch("[1-9][1-9]").groupby(stem).transform("all")
    several = number.str[0].groupby(stem).transform("nunique") > 1
    stem = stem.mask(two_digits & several, stem + joint + number.str[0])
    return {str(name): list(own.index) for name, own in stem.groupby(stem, sort=False)}


def _holds_ids(named: pd.DataFrame, who: pd.DataFrame) -> bool:
    """Numbered columns may also be scores, such as sport1 to sport5 on a scale of 1 to 5."""
    distinct, ids = named["nominee"].drop_duplicates(), who["pupil"]
    repeats = named.set_index("nominee", append=True).index.duplicated().sum()
    own = (named["pupil"] == named["nominee"]).sum()
    widespread = 2 * distinct.isin(ids).sum() > len(distinct) > ids.nunique() / 4
    return bool(widespread and repeats <= max(1, len(named) / 10) and 2 * own < len(named))


def _named(table: Table, names: list[str]) -> pd.DataFrame:
    """Pair cells with their rows' pupils. 'NA' or '0' is nobody, unless a pupil is called that."""
    ids = table.id_columns(["pupil", *names])  # together, so that they share any value labels
    table.refuse("pupil", ids["pupil"].isna(), "is blank. Fill it in, or delete the row.")
    known = ids["pupil"].unique()
    cells = split_ids(pd.concat([ids[name] for name in names]).dropna(), known)
    cells = cells[~cells.isin(_NOBODY.difference(known))]
    return pd.DataFrame({"pupil": ids["pupil"].loc[cells.index].array, "nominee": cells})


def _column_ids(table: Table, names: list[str], rows: pd.Series) -> list[str]:
    """The header as ids, spelt as in the rows."""
    if names == [f"V{k + 1}" for k in range(len(rows))]:  # R's matrix without column names
        return list(rows)
    # Stata puts headers in lower case, and R puts an X before a number.
    spelt = {f"{prefix}{row}".casefold(): row for prefix in ("X", "") for row in rows}
    spelt |= {row: row for row in rows}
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
