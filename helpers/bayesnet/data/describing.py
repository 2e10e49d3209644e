"""The two tables that open a trial's report: who was randomised, and who was followed up."""

import numpy as np
import pandas as pd

from helpers import checks
from helpers.bayesnet.data.constraints import Tiers
from helpers.bayesnet.data.layout import is_category, observed_levels
from helpers.bayesnet.data.waves import split_names
from helpers.errors import InputError


def baseline_table(survey: pd.DataFrame, tiers: Tiers, arm: str | None = None) -> pd.DataFrame:
    """Describe the first tier by arm. It has no p-values: a lottery made the differences.

    Parameters
    ----------
    survey
        One row per person.
    tiers
        Lists of columns, earliest first.
    arm
        The column that says who was given what. None describes everyone together.

    Returns
    -------
    DataFrame
        Text, by variable and statistic, with a column for each arm and one for all. A score has
        its mean and standard deviation, and its median and quartiles. A category, or a column of
        0 and 1, has counts, with their shares of those who answered. Gaps are counted.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import bayesnet
    >>> survey = pd.DataFrame({"arm": ["a", "a", "b", "b"], "age": [50, 60, 61, 65]})
    >>> bayesnet.baseline_table(survey, [["arm", "age"]], "arm").loc["age", "mean (SD)"].tolist()
    ['55.0 (7.1)', '63.0 (2.8)', '59.0 (6.4)']
    """
    groups = _groups(survey, tiers, arm)
    rows = {("People", "n"): [str(members.sum()) for members in groups.values()]}
    for name in [name for name in tiers[0] if name != arm]:
        column = survey[name]
        parts = [column[members].dropna() for members in groups.values()]
        if is_category(column) or set(column.dropna()) <= {0, 1}:
            for level in observed_levels(column):
                counts = [((part == level).sum(), max(len(part), 1)) for part in parts]
                label = f"{level:g}" if isinstance(level, float) else level
                rows[name, f"{label}, n (%)"] = [f"{n} ({n / of:.0%})" for n, of in counts]
        else:
            scores = checks.numbers(column, "survey")
            # Two figures of the standard deviation, and the same decimals for the rest.
            show = f"{{:.{int(max(0, 1 - np.floor(np.log10(np.fmax(scores.std(), 0) or 1))))}f}}"
            about = pd.DataFrame(scores[members].describe() for members in groups.values())
            text = about.map(show.format).replace("nan", "–")
            rows[name, "mean (SD)"] = list(text["mean"] + " (" + text["std"] + ")")
            quartiles = " (" + text["25%"] + " to " + text["75%"] + ")"
            rows[name, "median (quartiles)"] = list(text["50%"] + quartiles)
        if column.isna().any():
            rows[name, "missing"] = [str(column[who].isna().sum()) for who in groups.values()]
    index = pd.MultiIndex.from_tuples(rows, names=["variable", "statistic"])
    return pd.DataFrame(list(rows.values()), index, list(groups))


def followed_up(survey: pd.DataFrame, tiers: Tiers, arm: str | None = None) -> pd.DataFrame:
    """Count the people in each arm, and those who gave any answer at each later wave.

    Parameters
    ----------
    survey, tiers, arm
        As for :func:`baseline_table`.

    Returns
    -------
    DataFrame
        Counts by wave, after a first row for all who were ``enrolled``, with a column for each arm
        and one for all.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import bayesnet
    >>> survey = pd.DataFrame({"arm": ["a", "a", "b"], "mood_T1": [3, None, 4]})
    >>> bayesnet.followed_up(survey, [["arm"], ["mood_T1"]], "arm")["a"].to_dict()
    {'enrolled': 2, 'T1': 1}
    """
    members = pd.DataFrame(_groups(survey, tiers, arm))
    counts = {"enrolled": members.sum()}
    for wave, names in list(split_names(tiers).items())[1:]:
        counts[wave] = members[survey[list(names)].notna().any(axis=1).to_numpy()].sum()
    return pd.DataFrame(counts).T.rename_axis("wave")


def _groups(survey: pd.DataFrame, tiers: Tiers, arm: str | None) -> dict[object, np.ndarray]:
    if not isinstance(tiers, list | tuple) or not tiers or isinstance(tiers[0], str):
        raise InputError("tiers must be a list of lists of column names, as from tiers_from_waves.")
    checks.require_columns(survey, [name for tier in tiers for name in tier], "survey")
    groups = {}
    if arm is not None:
        checks.require_columns(survey, [arm], "survey")
        groups = {
            name: survey[arm].isin([name]).to_numpy() for name in observed_levels(survey[arm])
        }
    return groups | {"all arms" if groups else "all": np.ones(len(survey), dtype=bool)}
