"""A row for each pupil, with her nominees in numbered columns."""

import pandas as pd

from helpers import checks
from helpers.diffusion.data.shapes.cells import nominees, note_unused, owners
from helpers.tables import Table


def unfold(table: Table, questions: list[str]) -> pd.DataFrame:
    ids, sets = owners(table)["pupil"], _numbered_sets(table.others)
    # A set answers to its own name, and "net1" and "net2" to "net" as well.
    aliases = {stem: {stem, stem.rstrip("0123456789")} for stem in sets}
    asked = [name.casefold() for name in questions]
    for name in set(asked).difference(*aliases.values()):
        checks.require_choice(f"{table.source}: each of questions=", name, sets)
    stems = [stem for stem in sets if not asked or aliases[stem].intersection(asked)]
    parts = {stem: nominees(table, sets[stem]) for stem in stems}
    parts = {stem: part for stem, part in parts.items() if asked or _holds_ids(part, ids)}
    if not parts:
        raise table.error(
            None,
            None,
            f"no column holds nominees; it has {checks.some(table.others, 6)}. Name a single "
            'column with columns={"nominee": "..."}, or numbered columns such as friend1 and '
            'friend2 with questions=["friend"].',
        )
    if len(parts) > 1 and not asked:
        listed = ", ".join(f"{stem!r} ({sets[stem][0]} to {sets[stem][-1]})" for stem in parts)
        raise table.error(
            None,
            None,
            f"several sets of columns could hold nominees: {listed}. Say which of them name "
            f"those whom a pupil likes or follows, as in questions={list(parts)[:2]!r}.",
        )
    used = [name for stem in parts for name in sets[stem]]
    table.note(f"Nominees come from {checks.some(used, 6)}.")
    note_unused(table, used)
    named = pd.concat(part.assign(question=stem) for stem, part in parts.items())
    return named.drop(columns="question") if "question" in table and len(parts) == 1 else named


def _numbered_sets(names: list[str]) -> dict[str, list[str]]:
    """Columns by the name before their number. 11, 12, 21, 22 are two sets of two."""
    parts = pd.Series(names, names, str).str.extract(r"^(.+?)[\s_.#-]*(\d+)$").dropna()
    stem, number = parts[0].str.casefold(), parts[1]
    two_digits = number.str.fullmatch("[1-9][1-9]").groupby(stem).transform("all")
    several = number.str[0].groupby(stem).transform("nunique") > 1
    stem = stem.mask(two_digits & several, stem + number.str[0])
    return {str(name): list(own.index) for name, own in stem.groupby(stem, sort=False)}


def _holds_ids(named: pd.DataFrame, ids: pd.Series) -> bool:
    """Numbered columns may also be scores, such as sport1 to sport5, or copies of her own id."""
    distinct = named["nominee"].drop_duplicates()
    repeats = named.set_index("nominee", append=True).index.duplicated().sum()
    return bool(
        2 * distinct.isin(ids).sum() > len(distinct) > ids.nunique() / 4
        and repeats <= max(1, len(named) / 10)
        and (named["pupil"] == named["nominee"]).mean() < 0.5
    )
