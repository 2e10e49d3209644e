"""Waves: from one row per visit to one row per person, and from column names to tiers.

A column's wave is the ending of its name, and is kept nowhere else. So it survives whatever pandas
does to the table, and a trip through a file.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from helpers import checks
from helpers.bayesnet.data.checking import MAX_CELLS, MAX_VARIABLES
from helpers.errors import InputError
from helpers.reports import attach_report

_STARTS = ["screening", "baseline", "intake", "start", "before", "pre", "pretest"]
_STAGES = (
    dict.fromkeys(_STARTS, 0)
    | dict.fromkeys(["mid", "middle"], 1)
    | dict.fromkeys(["post", "posttest", "after", "end"], 2)
    | dict.fromkeys(["followup", "follow_up", "follow-up", "follow up"], 3)
)
_DAYS = {"day": 1, "week": 7, "wk": 7, "month": 30.4, "mo": 30.4, "m": 30.4, "year": 365}
# Words that count visits, so that the first may be numbered 1. "Month 1" is no baseline.
_COUNTS = ["", "t", "w", "v", "wave", "time", "visit"]
_WORD = "|".join([*_DAYS, *_COUNTS[1:], "fu", "follow.?up"])
_UNIT = rf"(?:{'|'.join(_DAYS)})s?"
_EVENT = r"(?:_arm_\d+)?"  # REDCap ends the name of each event so
_CHECKBOX = re.compile(r"___+[^\W_]+$")  # and gives each box of a question a column
_NUMBERED = re.compile(r"(\D*?)[ _]*(-?\d+(?:\.\d+)?)[ _]*(\D*?)s?")


def to_wide(
    long: pd.DataFrame, id: str = "id", wave: str = "wave", waves: Sequence | None = None
) -> pd.DataFrame:
    """One row per person from one row per visit, with columns named like ``habit_T2``.

    A column that is known from the first wave and never changes within a person (arm, sex) appears
    once, under its own name. So does one that was asked at baseline alone. A wave at which nobody
    was asked a question gives no column.

    Parameters
    ----------
    long
        A missed visit may be a blank row or no row.
    id, wave
        The columns that say who and when.
    waves
        The waves, earliest first. Needed only where their labels do not show the order.

    Returns
    -------
    DataFrame
        Indexed by id, ready for :func:`tiers_from_waves`.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import bayesnet
    >>> long = pd.DataFrame({"id": ["a", "a", "b"], "wave": [0, 6, 0], "mood": [3.0, 4.0, 2.0]})
    >>> bayesnet.to_wide(long).to_dict("list")
    {'mood_0': [3.0, 2.0], 'mood_6': [4.0, nan]}
    """
    checks.require_columns(long, [id, wave, *getattr(long, "columns", [])], "survey")
    checks.require_filled(long, [id, wave], "survey")
    if long.empty:
        raise InputError("survey has no rows.")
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
    visits = [indexed.loc[indexed[wave] == at, questions].dropna(axis=1, how="all") for at in order]
    again = {name for visit in visits[1:] for name in visit}
    kept_once, columns = by_person.first(), []
    for at, visit in zip(order, visits, strict=True):
        for name, answers in visit.items():
            if steady[name] and name not in kept_once:
                continue
            label = f"{name}_{_text(at)}"
            lasting = steady[name] or (name not in again and _is_lasting(answers, _text(at)))
            # The item q_1 would be taken for wave 1, so it gets the baseline's ending too.
            misread = _is_baseline(_text(at)) and _numbered_ending(name)
            if at == order[0] and lasting and not misread:
                label = name
            columns.append((kept_once.pop(name) if steady[name] else answers).rename(label))
    wide = pd.concat([pd.DataFrame(index=people), *(c.reindex(people) for c in columns)], axis=1)
    checks.require_columns(wide, wide.columns, "The wide survey")
    lines = [f"{len(wide):,} people at {len(order)} waves, in the order {checks.some(order, 8)}."]
    if steady.any():
        fixed = checks.some(steady.index[steady], 8)
        lines.append(f"The same at every wave, so kept once: {fixed}.")
    if empty := [name for name in questions if long[name].isna().all()]:
        lines.append(f"Left out, because empty: {checks.some(empty)}.")
    return attach_report(wide, lines)


def _is_lasting(answers: pd.Series, wave: str) -> bool:
    """Of what was recorded at a first follow-up alone, only a label such as the arm is older."""
    is_score = pd.api.types.is_numeric_dtype(answers) and answers.nunique() > 2
    return _is_baseline(wave) or not is_score


def tiers_from_waves(survey: pd.DataFrame, waves: Sequence | None = None) -> list[list[str]]:
    """Group a wide survey's columns by the wave in which their names end.

    Columns of no wave (arm, age) make the first tier. The first wave joins them only if it is
    plainly the baseline: numbered 0 or 1, or called baseline, screening, intake, start, before or
    pre. Otherwise (visit 4, 6 weeks) it has a tier of its own, and no effect is adjusted for it.

    Parameters
    ----------
    survey
        With names such as ``mood_T2``, ``mood.w2``, ``mood_12``, ``mood_6 weeks`` or ``mood_post``.
    waves
        The endings, earliest first, where they are of another kind or their order is unclear.

    Returns
    -------
    list of lists
        Column names, earliest tier first.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import bayesnet
    >>> bayesnet.tiers_from_waves(pd.DataFrame(columns=["arm", "mood_T10", "mood_T0"]))
    [['arm', 'mood_T0'], ['mood_T10']]
    >>> bayesnet.tiers_from_waves(pd.DataFrame(columns=["arm", "mood_3 months", "mood_6 weeks"]))
    [['arm'], ['mood_6 weeks'], ['mood_3 months']]
    """
    checks.require_columns(survey, [], "survey")
    names = list(survey.columns)
    if waves is None:
        labels = {name: end.lower() for name, end in _endings(names).items()}
        _require_clear(names, labels)
        # Whatever it is called, what is at time zero is one wave: weight_baseline, and mood_0.
        labels = {name: "0" if _when(end)[1] == 0 else end for name, end in labels.items()}
        order = _in_order(pd.Series(list(labels.values()), name="the names' endings"), None)
    else:
        order = [_text(wave).lower() for wave in waves]
        # In mood1, mood2 a bare digit is a wave; beside mood_1, mood_2 it is part of a name.
        labels = _listed_endings(names, order, r"(?:[_. ]|(?=[a-z]))")
        labels = labels if _listed_endings(names, order) else _listed_endings(names, order, r"\D")
        labels = {name: end.lower() for name, end in labels.items()}
        checks.refuse_any(
            [wave for wave in order if wave not in labels.values()],
            "No column ends in the wave",
            "Mend waves=.",
        )
    first = order[0] if order and _is_baseline(order[0]) else None
    tiers = [
        [name for name in names if labels.get(name, first) == wave]
        for wave in dict.fromkeys([first, *order])
    ]
    if sum(map(bool, tiers)) < 2:
        raise InputError(
            f"The names {checks.some(names)} show fewer than two waves. Give their endings with "
            'waves=["pre", "post"], or write the tiers out.'
        )
    return [tier for tier in tiers if tier]


def split_names(tiers: Sequence[Sequence[str]]) -> dict[str, dict[str, str]]:
    """Each tier's label, and the concept that each of its columns measures, for display.

    The label is the ending that most of the tier's names share, or else the tier's number.
    """
    known = _endings([name for tier in tiers for name in tier])
    split: dict[str, dict[str, str]] = {}
    for number, tier in enumerate(tiers):
        # A later tier may have an ending that was listed with waves=.
        guessed = {name: _CHECKBOX.sub("", str(name)).rpartition("_") for name in tier}
        ends = {name: known.get(name, stem and end) for name, (stem, _, end) in guessed.items()}
        ending, count = max(
            Counter(filter(None, ends.values())).items(), key=lambda item: item[1], default=("", 0)
        )
        sure = ending in known.values() or count > 1 or 2 * count >= len(tier) > 0
        label = ending if sure and ending not in split else f"tier {number}"
        concepts = {name: re.sub(rf"[_. ]{re.escape(label)}$", "", str(name)) for name in tier}
        distinct = len(set(concepts.values())) == len(concepts)
        split[label] = concepts if distinct else {name: str(name) for name in tier}
    return split


def _text(wave: object) -> str:
    return f"{wave:g}" if isinstance(wave, float) else str(wave)


def _when(label: str) -> tuple[str, float | None]:
    """A wave's scale, and its place on that scale. Only places on one scale can be compared."""
    label = re.sub(f"{_EVENT}$", "", label.lower(), count=1)
    if match := _NUMBERED.fullmatch(label):
        word, number = match[1] + match[3], float(match[2])
        return ("days", number * _DAYS[word]) if word in _DAYS else (word, number)
    return "stages", _STAGES.get(label)


def _is_baseline(label: str) -> bool:
    scale, place = _when(label)
    return place is not None and (place <= 0 or (place == 1 and scale in _COUNTS))


def _listed_endings(names: Iterable, waves: Iterable[str], before: str = "[_. ]") -> dict:
    """The longest of ``waves`` in which each name ends, for those that end in one."""
    listed = "|".join(map(re.escape, waves))
    pattern = re.compile(rf"(?i).*?{before}((?:{listed}){_EVENT})")
    return {name: m[1] for name in names if (m := pattern.fullmatch(_CHECKBOX.sub("", str(name))))}


def _numbered_ending(name: object, gap: str = "", decimals: str = "") -> str | None:
    """``T2``, ``12`` or ``6 weeks``; with a ``gap`` after the word, ``month_3`` too."""
    wave = rf"(?:(?:{_WORD}){gap})?-?\d+{decimals}(?:[_ ]?{_UNIT})?{_EVENT}"
    match = re.fullmatch(rf"(?i).+?[_. ]({wave})", _CHECKBOX.sub("", str(name)))
    return match and match[1]


def _endings(names: list) -> dict:
    """The wave in which each name ends, for those that end in one."""
    # In item_1.2 the point only parts a name from its wave; beside mood_1, mood_1.5 is a wave.
    decimals = r"(?:\.\d+)?" * any(
        re.search(r"[_ ]\d+\D*$", str(n)) and "." not in str(n) for n in names
    )
    stages = _listed_endings(names, _STAGES)
    short = {
        n: end for n in names if n not in stages and (end := _numbered_ending(n, "", decimals))
    }
    long = {name: _numbered_ending(name, "[_ ]?", decimals) or "" for name in short}
    # In steps_day_1 the word may belong to the concept. It is the wave's if all the names have it,
    # or if one concept goes with several, as in mood_week_6 and mood_month_3.
    words = {
        (str(name).removesuffix(end), re.split(r"[\d_ ]", end)[0]) for name, end in long.items()
    }
    concepts, spellings = ({pair[side] for pair in words} for side in (0, 1))
    worded = len(spellings) == 1 or len(concepts) < len(words)
    return (long if worded else short) | stages


def _require_clear(names: list, labels: dict) -> None:
    """Refuse ``phq_9``, which may be no wave, and ``mood_last`` or ``moodT1``, which may be one."""
    plain = {name: _CHECKBOX.sub("", str(name)).lower() for name in names}
    stem = {name: plain[name].removesuffix(end) for name, end in labels.items()}
    uses = Counter(stem.values())
    shared = {labels[name] for name in stem if uses[stem[name]] > 1}
    lettered = tuple(end for end in labels.values() if not end.isdigit())
    for name in names:
        if name in labels:
            unclear = labels[name].isdigit() and labels[name] not in shared
        else:
            unclear = plain[name].startswith(tuple(uses)) or plain[name].endswith(lettered)
        if unclear:
            raise InputError(
                f"It is unclear whether the ending of {name!r} is a wave. "
                "List the waves' endings, earliest first, with waves=."
            )


def _in_order(labels: pd.Series, given: Sequence | None) -> list[Any]:
    """The waves, earliest first. Alphabetical order would put time out of joint, so never guess."""
    found = list(labels.unique())
    if given is not None:
        listed = [_text(wave).lower() for wave in given]
        checks.refuse_any(
            [wave for wave in found if _text(wave).lower() not in listed],
            "waves= does not list the wave",
            "Add it.",
        )
        return sorted(found, key=lambda wave: listed.index(_text(wave).lower()))
    if labels.dtype == "category" and labels.cat.ordered:
        return [wave for wave in labels.cat.categories if wave in found]
    when = {wave: _when(_text(wave)) for wave in found}
    places = {wave: place for wave, (_, place) in when.items() if place is not None}
    scales = {scale for scale, place in when.values() if place != 0}
    unplaced = [wave for wave in found if wave not in places]
    # One wave of an unknown name can only follow the baseline.
    after_baseline = len(unplaced) == 1 and not any(places.values())
    if (
        len(scales) > 1
        or len(set(places.values())) < len(places)
        or (unplaced and not after_baseline)
    ):
        raise InputError(
            f"The order of the waves {checks.some(found, 8)} in {labels.name!r} is unclear. "
            "List them, earliest first, with waves=."
        )
    return sorted(places, key=places.__getitem__) + unplaced
