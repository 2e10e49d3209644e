"""Waves: from one row per visit to one row per person, and from column names to tiers."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from helpers import checks
from helpers.bayesnet.data.checking import MAX_CELLS, MAX_VARIABLES
from helpers.errors import InputError
from helpers.reports import attach_report

_STARTS = ("screening", "baseline", "pre", "pretest")
_NUMBERED = re.compile(r"(\D*?)(-?\d+(?:\.\d+)?)(\D*)")
_WAVE_ENDING = re.compile(r"(?i).+[_. ]((?:t|w|v|m|wave|time|visit|month|week|year)?[_ ]?\d+)")


def to_wide(
    long: pd.DataFrame, id: str = "id", wave: str = "wave", waves: Sequence | None = None
) -> pd.DataFrame:
    """One row per person from one row per visit, with columns named like ``habit_T2``.

    A column that never changes within a person (arm, sex) appears once, under its own name. A
    wave at which nobody was asked a question gives no column. The result remembers its tiers for
    :func:`tiers_from_waves`.

    Parameters
    ----------
    long
        A missed visit may be a blank row or no row.
    id, wave
        The columns that say who and when.
    waves
        The waves, earliest first. Needed only where their labels do not show the order.

    Examples
    --------
    >>> long = pd.DataFrame({"id": ["a", "a", "b"], "wave": [0, 6, 0], "mood": [3.0, 4.0, 2.0]})
    >>> to_wide(long).to_dict("list")
    {'mood_0': [3.0, 2.0], 'mood_6': [4.0, nan]}
    """
    checks.require_columns(long, [id, wave, *getattr(long, "columns", [])], "survey")
    for key in (id, wave):
        if long[key].isna().any():
            row = long[key].isna().idxmax()
            raise InputError(f"survey, column {key!r}, row {row}: is blank. Fill it in.")
    checks.require_unique(long, [id, wave], "survey")
    order = _in_order(long[wave], waves)
    people = pd.Index(long[id].unique(), name=id)
    questions = [name for name in long.columns if name not in (id, wave)]
    checks.require_size(
        "variables (questions x waves)", len(order) * len(questions), 4 * MAX_VARIABLES
    )
    checks.require_size("cells", len(people) * len(order) * len(questions), MAX_CELLS)

    indexed = long.set_index(id)
    by_person = indexed[questions].groupby(level=0, sort=False, observed=True)
    steady = (by_person.nunique().max() <= 1) & (by_person.count().max() > 1)
    fixed = [name for name in questions if steady[name]]
    parts = [indexed[fixed].groupby(level=0, sort=False, observed=True).first()]
    tiers: list[list[str]] = []
    visits = [indexed[indexed[wave] == at].drop(columns=[wave, *fixed]) for at in order]
    asked = [visit.dropna(axis=1, how="all") for visit in visits]
    again = {name for visit in asked[1:] for name in visit}
    for at, visit in zip(order, asked, strict=True):
        label = f"{at:g}" if isinstance(at, float) else at
        parts.append(visit.rename(columns={name: f"{name}_{label}" for name in again}))
        tiers.append(list(parts[-1].columns))
    if not tiers:
        raise InputError("survey has no rows.")
    for name in reversed(fixed):
        recorded = set(long.loc[long[name].notna(), wave])
        tiers[min(map(order.index, recorded))].insert(0, name)
    wide = pd.concat([part.reindex(people) for part in parts], axis=1)
    checks.require_columns(wide, wide.columns, "The wide survey")
    wide.attrs = {"tiers": [tier for tier in tiers if tier]}
    lines = [f"{len(wide):,} people at {len(order)} waves, in the order {checks.some(order, 8)}."]
    if fixed:
        lines.append(f"The same at every wave, so kept once: {checks.some(fixed, 8)}.")
    if empty := [name for name in questions if long[name].isna().all()]:
        lines.append(f"Left out, because empty: {checks.some(empty)}.")
    return attach_report(wide, lines)


def tiers_from_waves(survey: pd.DataFrame, waves: Sequence | None = None) -> list[list[str]]:
    """Group a wide survey's columns by wave. Columns of no wave (arm, age) join the first.

    A table from :func:`to_wide` or a long file knows its tiers. Otherwise a wave is an ending such
    as ``_T2``, ``.w2`` or ``_12``; give ``waves``, earliest first, for endings such as ``_post``.

    Examples
    --------
    >>> tiers_from_waves(pd.DataFrame(columns=["arm", "mood_T10", "mood_T2"]))
    [['arm', 'mood_T2'], ['mood_T10']]
    """
    checks.require_columns(survey, [], "survey")
    names, known = list(survey.columns), survey.attrs.get("tiers", [])
    if waves is None and known and set(names) <= {name for tier in known for name in tier}:
        return [kept for tier in known if (kept := [name for name in tier if name in names])]
    if waves is None:
        labels = {name: _ending(name) for name in names}
        order = _in_order(
            pd.Series(list(labels.values()), name="the names' endings").dropna(), None
        )
        _require_clear(labels)
    else:
        order = [str(wave).lower() for wave in waves]
        # In mood1, mood2 a bare digit is a wave; beside mood_1, mood_2 it is part of a name.
        separated = any(_listed_ending(name, order) for name in names)
        before = r"(?:[_. ]|(?=[a-z]))" if separated else r"\D"
        labels = {name: _listed_ending(name, order, before) for name in names}
        if unused := [wave for wave in order if wave not in labels.values()]:
            raise InputError(f"No column ends in the wave {checks.some(unused)}. Mend waves=.")
    if len(order) < 2:
        raise InputError(
            f"The names {checks.some(names)} show fewer than two waves. Give their endings with "
            'waves=["pre", "post"], or write the tiers out.'
        )
    return [[name for name in names if (labels[name] or order[0]) == wave] for wave in order]


def _ending(name: object) -> str | None:
    if match := _WAVE_ENDING.fullmatch(str(name)):
        return match[1].lower()
    return _listed_ending(name, [*_STARTS, "post", "posttest", "followup"])


def _listed_ending(name: object, waves: Sequence[str], before: str = "[_. ]") -> str | None:
    fits = (wave for wave in waves if re.search(rf"(?i){before}{re.escape(wave)}$", str(name)))
    return max(fits, key=len, default=None)


def _require_clear(labels: dict[str, str | None]) -> None:
    """Refuse ``phq_9``, which may be no wave, and ``mood_end`` or ``moodT1``, which may be one."""
    stem = {name: str(name)[: -len(end)].lower() for name, end in labels.items() if end}
    uses = Counter(stem.values())
    shared = {labels[name] for name in stem if uses[stem[name]] > 1}
    lettered = tuple(end for end in labels.values() if end and not end.isdigit())
    for name, end in labels.items():
        lone_number = end is not None and end.isdigit() and end not in shared
        lower = str(name).lower()
        if lone_number or (
            end is None and (lower.startswith(tuple(uses)) or lower.endswith(lettered))
        ):
            raise InputError(
                f"It is unclear whether the ending of {name!r} is a wave. "
                "List the waves' endings, earliest first, with waves=."
            )


def _in_order(labels: pd.Series, given: Sequence | None) -> list[Any]:
    """The waves, earliest first. Alphabetical order would put time out of joint, so never guess."""
    found = list(labels.unique())
    if given is not None:
        place = {str(wave).lower(): at for at, wave in enumerate(given)}
        place_of = {
            wave: place.get(f"{wave:g}" if isinstance(wave, float) else str(wave).lower())
            for wave in found
        }
        if unlisted := [wave for wave in found if place_of[wave] is None]:
            raise InputError(f"waves= does not list the wave {checks.some(unlisted)}. Add it.")
        return sorted(found, key=lambda wave: place_of[wave] or 0)
    if labels.dtype == "category" and labels.cat.ordered:
        return [wave for wave in labels.cat.categories if wave in found]
    starts = [wave for wave in found if str(wave).lower() in _STARTS]
    later = [wave for wave in found if wave not in starts]
    matches = {wave: match for wave in later if (match := _NUMBERED.fullmatch(str(wave).lower()))}
    wordings = {(match[1].strip(" _"), match[3].strip(" _s")) for match in matches.values()}
    numbers = {wave: float(match[2]) for wave, match in matches.items()}
    if len(starts) <= 1 and len(wordings) == 1 and len(set(numbers.values())) == len(later):
        return starts + sorted(later, key=numbers.__getitem__)
    if len(starts) <= 1 and len(later) <= 1:
        return starts + later
    raise InputError(
        f"The order of the waves {checks.some(found, 8)} in {labels.name!r} is unclear. "
        "List them, earliest first, with waves=."
    )


def split_names(tiers: Sequence[Sequence[str]]) -> dict[str, dict[str, str]]:
    """Each tier's label, and the concept that each of its columns measures, for display.

    The label is the ending that most of the tier's names share, or else the tier's number.
    """
    split: dict[str, dict[str, str]] = {}
    for number, tier in enumerate(tiers):
        parts = {name: re.fullmatch(r"(.+)[_. ]([^_. ]+)", str(name)) for name in tier}
        ending, count = (
            Counter(part[2] for part in parts.values() if part).most_common(1)[0]
            if any(parts.values())
            else ("", 0)
        )
        shared = (count > 1 or 2 * count >= len(tier) > 0) and ending not in split
        concepts = {
            name: part[1] if shared and part and part[2] == ending else str(name)
            for name, part in parts.items()
        }
        distinct = len(set(concepts.values())) == len(concepts)
        split[ending if shared else f"tier {number}"] = (
            concepts if distinct else {name: str(name) for name in tier}
        )
    return split
