"""A row for each nomination, or for each pair of classmates."""

import pandas as pd

from helpers import checks
from helpers.diffusion.data.shapes.cells import MEND_REPEATS, NO, YES, nominees, note_unused, ticked
from helpers.tables import Table


def unfold(table: Table, questions: list[str]) -> pd.DataFrame:
    if "question" in table and not set(questions) <= set(table.others):
        asked = table.ids("question")
        for name in questions:
            checks.require_choice(f"{table.source}: each of questions=", name, asked.unique())
        table.drop(~asked.isin(questions), "answer other questions")
        questions = []
    named = nominees(table, ["nominee"])
    if blank := len(table.ids("pupil")) - named.index.nunique():
        table.note(f"Left out {blank:,} rows that name nobody.")
    if table.others:
        labels = {name: table.ids(name, True) for name in ("group", "question") if name in table}
        _require_no_merger(table, rows := named.assign(**labels))
        questions = questions or ([] if "named" in table else _flags_of_all_pairs(table, rows))
    note_unused(table, questions)
    parts = []
    for name in questions or (["named"] if "named" in table else []):
        part = named[ticked(table, [name])[name].reindex(named.index)]
        table.note(f"{name}: {len(part):,} of {len(named):,} pairs are nominations.")
        parts.append(part.assign(question=name) if len(questions) > 1 else part)
    return pd.concat(parts or [named])


def _require_no_merger(table: Table, rows: pd.DataFrame) -> None:
    """Refuse many repeats that an unused column, such as the class or the wave, tells apart."""
    repeats = rows.duplicated().mean()
    for name in table.others if repeats > 0.02 else ():  # fewer are slips of the pen
        values = table.ids(name, blank_ok=True)
        apart = rows.assign(unused=values).duplicated().mean() < repeats / 2
        # A column with a new value in most rows, such as a time, tells anything apart.
        if apart and 2 * values.nunique() <= len(values):
            raise table.error(
                name, None, f"rows that repeat a nomination differ here. {MEND_REPEATS}"
            )


def _flags_of_all_pairs(table: Table, rows: pd.DataFrame) -> list[str]:
    """If the file lists all pairs, the column that says which of them are nominations."""
    # Real nominations are often unreturned; in a list of all pairs, next to none is.
    rows = rows.assign(group=rows.get("group", ""))
    given, received = (
        pd.MultiIndex.from_frame(rows[["group", *ends]])
        for ends in (["pupil", "nominee"], ["nominee", "pupil"])
    )
    returnable = received[received.droplevel(2).isin(given.droplevel(2))]
    if returnable.isin(given).sum() <= 0.98 * len(returnable):
        return []
    cells = table.value_columns(table.others, codes=False)
    is_flag = (cells.isin(YES + NO) | cells.isna()).all() & cells.isin(YES).any()
    # With no 1/0 column, a rating that holds zeros is tried, so that it is refused by name.
    flags = list(cells.columns[is_flag if is_flag.any() else cells.isin([0]).any()])
    if len(flags) > 1:
        raise table.error(
            None,
            None,
            f"it lists all pairs, and {checks.some(flags, 6)} could each say who was named. "
            f"Choose, as in questions={flags[:1]!r}.",
        )
    return flags
