"""Questionnaire items to concept scores, scores to levels, and a count of what is missing."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from helpers import checks
from helpers.bayesnet.data.checking import MAX_CODED_ARMS
from helpers.bayesnet.data.layout import is_category
from helpers.bayesnet.data.waves import split_names
from helpers.errors import InputError
from helpers.reports import attach_report

PAPER_CUTS = {"minutes": (210, 420), "intention": (4, 7), "social_support": (2, 3), "": (2, 3, 4)}


def concept_scores(
    items: pd.DataFrame,
    concepts: Mapping[str, Sequence[str]],
    *,
    reverse: Collection[str] = (),
    scale: tuple[float, float] | Mapping[str, tuple[float, float]] | None = None,
    how: str | Mapping[str, str] = "mean",
    max_missing: float = 0.25,
) -> pd.DataFrame:
    """Score each concept from its items.

    Parameters
    ----------
    items
        One column per question.
    concepts
        The items of each concept.
    reverse
        Items worded the other way round, which are flipped first.
    scale
        The lowest and highest possible answer, for all concepts or by concept. Flipping needs it,
        and an answer outside it is refused.
    how
        ``"mean"`` or ``"sum"``, for all concepts or by concept. A sum is the mean times the number
        of items, so that a skipped item does not count as zero.
    max_missing
        A concept is missing when more than this share of its items is.

    Returns
    -------
    DataFrame
        A column for each concept, with the index of ``items``.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import bayesnet
    >>> items, concepts = pd.DataFrame({"q1": [4, 4], "q2": [2, None]}), {"habit": ["q1", "q2"]}
    >>> bayesnet.concept_scores(items, concepts, reverse=["q2"], scale=(1, 5))["habit"].tolist()
    [4.0, nan]
    """
    checks.require_between("max_missing", max_missing, 0, 1)
    used = [item for names in concepts.values() for item in names]
    checks.require_columns(items, used, "items")
    checks.refuse_any(
        [item for item in reverse if item not in used],
        "reverse names an item that is in no concept:",
        "Mend it.",
    )
    scores, lines = {}, []
    for concept, names in concepts.items():
        if not len(names):
            raise InputError(f"The concept {concept!r} has no items. List them.")
        rule = how.get(concept, "mean") if isinstance(how, Mapping) else how
        checks.require_choice("how", rule, ["mean", "sum"])
        bounds = scale.get(concept) if isinstance(scale, Mapping) else scale
        answers = _keyed(checks.numbers(items[list(names)], "items"), reverse, bounds)
        enough = answers.isna().mean(axis=1) <= max_missing
        scores[concept] = answers.mean(axis=1).where(enough) * (len(names) if rule == "sum" else 1)
        lines.append(
            f"{concept}: the {rule} of {len(names)} items; missing for {(~enough).sum():,} people "
            f"who skipped more than {max_missing:.0%} of them."
        )
    return attach_report(pd.DataFrame(scores, index=items.index), lines)


def _keyed(
    answers: pd.DataFrame, reverse: Collection[str], bounds: tuple[float, float] | None
) -> pd.DataFrame:
    flipped = [name for name in answers if name in reverse]
    if bounds is None:
        if flipped:
            raise InputError(f"To flip {checks.some(flipped)}, give its range, as scale=(1, 5).")
        return answers
    low, high = bounds
    for row, column in np.argwhere((answers < low) | (answers > high)):
        raise InputError(
            f"items, column {answers.columns[column]!r}, row {checks.some([answers.index[row]])}: "
            f"{answers.iat[row, column]:g} is outside {low:g} to {high:g}. Mend it or blank it."
        )
    answers[flipped] = low + high - answers[flipped]
    return answers


def discretise(
    survey: pd.DataFrame, cuts: int | str | Mapping[str, Sequence[float]] = 3
) -> pd.DataFrame:
    """Make every column a category, for a discrete network. Gaps stay gaps.

    Intervals are closed on the left: a cut at 210 puts 210 in the upper one.

    Parameters
    ----------
    survey
        Text columns, and 0/1 columns without cuts of their own, keep their values as levels.
    cuts
        A number of levels of about equal size; or cut points by the start of a column's name (the
        longest match counts, and ``""`` matches all); or ``"paper"``: minutes at 210 and 420,
        intention at 4 and 7, social_support at 2 and 3, and other scales at 2, 3 and 4.

    Returns
    -------
    DataFrame
        Of pandas categories, ordered where they come from numbers.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import bayesnet
    >>> survey = pd.DataFrame({"minutes_T0": [90, 210, 600]})
    >>> bayesnet.discretise(survey, "paper")["minutes_T0"].tolist()
    ['under 210', '210 to under 420', '420 or more']
    """
    checks.require_columns(survey, getattr(survey, "columns", []), "survey")
    if isinstance(cuts, str):
        checks.require_choice("cuts, if it is a word,", cuts, ["paper"])
        cuts = PAPER_CUTS
    elif not isinstance(cuts, Mapping):
        checks.require_whole("cuts, if it is a number of levels,", cuts, 2, 30)
    columns = {name: _levels(survey[name], cuts) for name in survey}
    return pd.DataFrame(columns, index=survey.index)


def _levels(column: pd.Series, cuts: int | Mapping[str, Sequence[float]]) -> pd.Categorical:
    if is_category(column):
        return pd.Categorical(column)
    values = checks.numbers(column, "survey").to_numpy()
    answers = values[~np.isnan(values)]
    distinct = np.unique(answers)
    if isinstance(cuts, Mapping):
        start = max(
            (key for key in cuts if str(column.name).startswith(key)), key=len, default=None
        )
        few = len(distinct) <= (MAX_CODED_ARMS if start is None else 2)
        if not start and few:
            return pd.Categorical(values, ordered=True)
        if start is None:
            raise InputError(f"cuts has no cut points for {column.name!r}. Add them.")
        points = np.array(cuts[start], dtype=float)
        if not len(points) or not (np.diff(points) > 0).all():
            raise InputError(f"The cut points for {start!r} must be rising numbers.")
    elif len(distinct) <= cuts:
        return pd.Categorical(values, ordered=True)
    else:
        points = np.quantile(answers, np.arange(1, cuts) / cuts, method="higher")
        points = np.unique(np.maximum(points, distinct[1]))  # a heap at the floor is one level
    codes = np.where(np.isnan(values), -1, np.searchsorted(points, values, side="right"))
    if len(distinct) > 1 and len(np.unique(codes[codes >= 0])) == 1:
        raise InputError(
            f"survey, column {column.name!r}: its values, {distinct[0]:g} to {distinct[-1]:g}, all "
            "fall in one interval. Give cut points that suit it."
        )
    shown = [f"{point:.12g}" for point in points]
    middle = [f"{low} to under {high}" for low, high in pairwise(shown)]
    labels = [f"under {shown[0]}", *middle, f"{shown[-1]} or more"]
    return pd.Categorical.from_codes(codes, labels, ordered=True)


def missing_table(survey: pd.DataFrame, tiers: Sequence[Sequence[str]]) -> pd.DataFrame:
    """Missing values by concept and tier, as in the paper's Table 2. Blank: not asked then.

    Parameters
    ----------
    survey
        One row per person.
    tiers
        Lists of columns, earliest first.

    Returns
    -------
    DataFrame
        Counts of people, concept x wave.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import bayesnet
    >>> survey = pd.DataFrame({"mood_T0": [3, 4], "mood_T1": [3, None]})
    >>> bayesnet.missing_table(survey, [["mood_T0"], ["mood_T1"]]).loc["mood"].to_dict()
    {'T0': 0, 'T1': 1}
    """
    checks.require_columns(survey, [name for tier in tiers for name in tier], "survey")
    counts = survey.isna().sum()
    columns = {
        wave: {concept: counts[name] for name, concept in concepts.items()}
        for wave, concepts in split_names(tiers).items()
    }
    return pd.DataFrame(columns, dtype="Int64").rename_axis("concept")
