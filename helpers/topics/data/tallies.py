"""From raw check-ins to the two tables that the models need."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.reports import attach_report, counted, report
from helpers.topics.data.checking import require_count_size, require_matched

if TYPE_CHECKING:
    import geopandas as gpd


def count_checkins(
    checkins: pd.DataFrame, boundaries: "gpd.GeoDataFrame | None" = None
) -> pd.DataFrame:
    """Count check-ins by area and category: the paper's Y.

    Parameters
    ----------
    checkins : DataFrame
        ``category``, and either ``area`` or ``latitude`` and ``longitude``.
    boundaries : GeoDataFrame, optional
        Needed to place points. With it, every area has a row, of zeros if need be.

    Returns
    -------
    DataFrame
        Area by category.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import topics
    >>> checkins = pd.DataFrame({"area": ["A", "A", "B"], "category": ["Pub", "Pub", "Gym"]})
    >>> topics.count_checkins(checkins).loc["A"].to_dict()
    {'Gym': 0, 'Pub': 2}
    """
    checks.require_columns(checkins, ["category"], "checkins")
    lines: list[str] = []
    if "area" not in checkins:
        if boundaries is None:
            raise InputError("checkins has no 'area' column, so boundaries are needed to find it.")
        from helpers.topics.data.geography import locate_checkins

        checkins = locate_checkins(checkins, boundaries)
        lines += report(checkins)
    elif unplaced := int(checkins["area"].isna().sum()):
        lines.append(f"Left out for having no area: {unplaced:,}.")

    area, areas = pd.factorize(checkins["area"], sort=True)
    category, categories = pd.factorize(checkins["category"].where(area >= 0), sort=True)
    if unnamed := int(((category < 0) & (area >= 0)).sum()):
        lines.append(f"Left out for having no category: {unnamed:,}.")
    if len(categories) == 0:
        raise InputError("No check-in has both an area and a category.")
    require_count_size(len(areas if boundaries is None else boundaries), len(categories))
    cell = (area * len(categories) + category)[category >= 0]
    counts = pd.DataFrame(
        np.bincount(cell, minlength=len(areas) * len(categories)).reshape(len(areas), -1),
        pd.Index(list(areas), name="area"),
        pd.Index(list(categories), name="category"),
    )
    if boundaries is not None:
        strangers = counts.index.difference(boundaries.index)
        require_matched(strangers, "checkins", boundaries.index, "boundaries")
        counts = counts.reindex(boundaries.index.rename("area"), fill_value=0)
    lines.append(
        f"Counted {len(cell):,} in {len(counts):,} areas and {len(categories):,} categories."
    )
    if silent := int((counts.sum(axis=1) == 0).sum()):
        lines.append(f"Areas with no check-ins: {silent:,}.")
    return attach_report(counts, lines)


def count_transitions(checkins: pd.DataFrame, max_hours: float = 6.0) -> pd.DataFrame:
    """Count how often a check-in in one category is followed by the same user's in another.

    Repeats of a check-in count once. Different check-ins by one user at the same time have no
    order, and so make no transition. Without users, read the pairs with
    :func:`read_transitions` instead.

    Parameters
    ----------
    checkins : DataFrame
        ``user`` (or any id of a trip), ``time`` and ``category``.
    max_hours : float
        Check-ins further apart than this are not a transition.

    Returns
    -------
    DataFrame
        ``source``, ``target`` and ``count``.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import topics
    >>> times = pd.to_datetime(["2013-04-01 18:00", "2013-04-01 20:00"])
    >>> checkins = pd.DataFrame({"user": "u", "time": times, "category": ["Gym", "Pub"]})
    >>> topics.count_transitions(checkins).to_numpy().tolist()
    [['Gym', 'Pub', 1]]
    """
    checks.require_columns(checkins, ["user", "time", "category"], "checkins")
    checks.require_between("max_hours", max_hours, 0, np.inf)
    if not pd.api.types.is_datetime64_any_dtype(checkins["time"]):
        raise InputError("In checkins, 'time' must hold dates and times. Use topics.read_checkins.")
    complete = checkins[["user", "time", "category"]].dropna()
    category, names = pd.factorize(complete["category"], sort=True)
    user = pd.factorize(complete["user"])[0]
    hours = ((complete["time"] - complete["time"].min()) / pd.Timedelta(hours=1)).to_numpy()
    visits = np.column_stack([user, hours, category])[np.lexsort([category, hours, user])]
    visits = visits[np.diff(visits, axis=0, prepend=-1).any(axis=1)]

    same_user, gap = np.diff(visits[:, 0]) == 0, np.diff(visits[:, 1])
    tied = same_user & (gap == 0)
    unordered = np.append(tied, False) | np.append(False, tied)
    too_late = same_user & (gap > max_hours + 1e-9)
    usable = same_user & ~too_late & ~unordered[:-1] & ~unordered[1:]
    if not usable.any():
        raise InputError(
            f"No user has two check-ins in a known order within {max_hours:g} hours. Check that "
            "'time' includes the time of day, or raise max_hours."
        )
    kind = visits[:, 2].astype(np.int64)
    pair, count = np.unique((kind[:-1] * len(names) + kind[1:])[usable], return_counts=True)
    source, target = np.divmod(pair, len(names))
    transitions = pd.DataFrame({"source": names[source], "target": names[target], "count": count})
    left_out = {
        "Check-ins with no user, time or category, left out": len(checkins) - len(complete),
        "Repeated check-ins, left out": len(complete) - len(visits),
        "Check-ins at the same time as another by the same user, left out": unordered.sum(),
        f"Pairs more than {max_hours:g} hours apart, left out": too_late.sum(),
    }
    first = f"Transitions: {count.sum():,}, from {len(checkins):,} check-ins."
    return attach_report(transitions, [first, *counted(left_out)])
