"""From the survey as schools collect it to the pupils table that the model needs."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.diffusion.data.checking import check_pupils, refuse
from helpers.reports import attach_report, counted

#: The Family Affluence Scale's questions, and the highest answer to each.
AFFLUENCE_ITEMS = {"computers": 3, "holidays": 3, "cars": 2, "bedroom": 1}


def environment_from_affluence(survey: pd.DataFrame) -> pd.Series:
    """The environment score, from the four questions of the Family Affluence Scale (FAS).

    Each answer is stretched to run from 0 to 3, so that FAS runs from 0 to 12. The paper prints
    no formula from FAS to its score; ours is ``max(2 - FAS / 6, 0.1)``. Below 1 an environment
    helps, and above 1 it harms.

    Parameters
    ----------
    survey : pandas.DataFrame
        ``computers`` and ``holidays`` (0 to 3), ``cars`` (0 to 2) and ``bedroom`` (0 or 1).

    Returns
    -------
    pandas.Series
        With the index of ``survey``; missing where any answer is.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import diffusion
    >>> survey = pd.DataFrame({"computers": [3], "holidays": [0], "cars": [2], "bedroom": [1]})
    >>> diffusion.environment_from_affluence(survey).tolist()
    [0.5]
    """
    checks.require_columns(survey, list(AFFLUENCE_ITEMS), "survey")
    answers = checks.numbers(survey[list(AFFLUENCE_ITEMS)], "survey", codes=False)
    for item, highest in AFFLUENCE_ITEMS.items():
        refuse(
            survey.get("pupil", survey.index),
            item,
            answers[item],
            ~answers[item].isin([np.nan, *range(highest + 1)]),
            f"Answers run from 0 to {highest}, which stands for any more too.",
        )
    affluence = (answers * 3 / pd.Series(AFFLUENCE_ITEMS)).sum(axis=1, skipna=False)
    return (2 - affluence / 6).clip(lower=0.1).rename("environment")


def activity_from_steps(
    steps: pd.DataFrame, waves: Sequence[tuple[str, str]] | None = None, min_days: int = 1
) -> pd.Series:
    """Mean daily steps per pupil: the mean of each wave, then the mean of the waves.

    A day with no steps at all is a day on which the tracker was not worn, and is left out.

    Parameters
    ----------
    steps : pandas.DataFrame
        ``person`` (or ``pupil``), ``date``, ``steps``, as ``helpers.cascades.read_steps`` returns.
    waves : list of (first day, last day), optional
        The periods to use. By default all days form one wave.
    min_days : int
        A pupil's wave counts only with this many recorded days.

    Returns
    -------
    pandas.Series
        Activity by pupil; missing for a pupil with no wave that counts.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import diffusion
    >>> days = pd.date_range("2024-03-04", periods=3)
    >>> steps = pd.DataFrame({"pupil": "A", "date": days, "steps": [7000, 0, 9000]})
    >>> diffusion.activity_from_steps(steps).to_dict()
    {'A': 8000.0}
    """
    who = "pupil" if "pupil" in getattr(steps, "columns", ()) else "person"
    checks.require_columns(steps, [who, "date", "steps"], "steps")
    checks.require_unique(steps, [who, "date"], "steps")
    checks.require_between("min_days", min_days, 1, 366)
    if not pd.api.types.is_datetime64_any_dtype(steps["date"]):
        raise InputError("In steps, 'date' must hold dates. Read the file with read_steps.")
    ids = pd.Index(steps[who], name="pupil")
    counts = checks.numbers(steps["steps"], "steps", codes=False).set_axis(ids)
    refuse(
        ids, "steps", counts, counts < 0, "Steps cannot be negative. Leave unknown values blank."
    )
    day = steps["date"].dt.tz_localize(None).dt.normalize()
    try:
        periods = [(pd.Timestamp(first), pd.Timestamp(last)) for first, last in waves or ()]
    except (TypeError, ValueError) as error:
        raise InputError(
            "waves must be a list of (first day, last day), such as [('2016-02-22', '2016-02-26')]."
        ) from error
    in_wave = {
        f"{first.date()} to {last.date()}": counts[day.between(first, last).to_numpy()]
        for first, last in periods or [(day.min(), day.max())]
    }
    if empty := [dates for dates, own in in_wave.items() if own.empty]:
        raise InputError(f"steps has no day from {empty[0]}. Check the waves.")
    days = pd.concat(in_wave, names=["wave"])
    worn = days[days > 0].groupby(["wave", "pupil"]).agg(["mean", "size"])
    enough = worn["size"] >= min_days
    activity = worn["mean"][enough].groupby("pupil").mean().reindex(ids.unique()).rename("activity")
    left_out = {
        "days left out, with no steps recorded": len(days) - worn["size"].sum(),
        f"pupils' waves left out, with fewer than {min_days} days": (~enough).sum(),
        "pupils with no activity": activity.isna().sum(),
    }
    return attach_report(activity, counted(left_out))


def filter_classes(
    pupils: pd.DataFrame,
    participation: float = 0.8,
    enrolled: Mapping[str, int] | pd.Series | None = None,
) -> pd.DataFrame:
    """Keep the pupils who took part, in the classes where enough did.

    A network with many pupils missing misleads, so the paper keeps a class only if more than 80%
    of it took part. A pupil took part if her ``activity`` is known.

    Parameters
    ----------
    pupils : pandas.DataFrame
        ``pupil``, ``group``, ``activity``.
    participation : float
        The share that a class must exceed.
    enrolled : dict or pandas.Series, optional
        The true size of each class. By default, its number of rows in ``pupils``.

    Returns
    -------
    pandas.DataFrame
        The rows kept. ``helpers.report`` counts the others.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import diffusion
    >>> pupils = pd.DataFrame(
    ...     {"pupil": list("ABCD"), "group": [1, 1, 2, 2], "activity": [7, 9, 8, None]}
    ... )
    >>> diffusion.filter_classes(pupils)["pupil"].tolist()
    ['A', 'B']
    """
    checks.require_between("participation", participation, 0, 1)
    checks.require_columns(pupils, ["activity"], "pupils")
    table = check_pupils(pupils)
    listed = table.groupby("group").size()
    stated = pd.Series(listed if enrolled is None else enrolled, name="enrolled")
    size = checks.numbers(stated.reindex(listed.index), "enrolled", codes=False)
    checks.refuse_any(
        size.index[~(size >= listed)], "enrolled is missing, or below the pupils listed, for class"
    )
    share = table.groupby("group")["activity"].count() / size
    passes = share > participation
    if not passes.any():
        raise InputError(
            f"No class has more than {participation:.0%} participation; "
            f"the highest is {share.max():.0%}. Lower participation=."
        )
    in_class = table["group"].map(passes).to_numpy(bool)
    took_part = table["activity"].notna().to_numpy()
    kept = pupils[in_class & took_part].reset_index(drop=True)
    left_out = {
        f"pupils left out, in a class with {participation:.0%} participation or less": (
            ~in_class
        ).sum(),
        "pupils left out of the other classes, lacking activity": (in_class & ~took_part).sum(),
    }
    summary = f"Kept {passes.sum()} of {len(passes)} classes, with {len(kept):,} pupils."
    return attach_report(kept, [summary, *counted(left_out)])
