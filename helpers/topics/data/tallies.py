"""From raw check-ins to the two tables that the models need."""

import geopandas as gpd
import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.reports import attach_report, counted, report
from helpers.topics.data.checking import require_count_size, require_matched
from helpers.topics.data.geography import locate_checkins


def count_checkins(
    checkins: pd.DataFrame, boundaries: gpd.GeoDataFrame | None = None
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
    if "area" in checkins:
        lines = counted({"Left out for having no area": checkins["area"].isna().sum()})
    elif boundaries is None:
        raise InputError("checkins has no 'area' column, so boundaries are needed to find it.")
    else:
        checkins = locate_checkins(checkins, boundaries)
        lines = report(checkins)
    placed = checkins[["area", "category"]].dropna()
    if placed.empty:
        raise InputError("No check-in has both an area and a category.")
    lines += counted({"Left out for having no category": checkins["area"].count() - len(placed)})
    areas = placed["area"].unique() if boundaries is None else boundaries
    require_count_size(len(areas), placed["category"].nunique())
    counts = placed.groupby(["area", "category"]).size().unstack(fill_value=0)
    if boundaries is not None:
        require_matched(counts.index, "checkins", boundaries.index, "boundaries")
        counts = counts.reindex(boundaries.index.rename("area"), fill_value=0)
    sizes = f"Counted {len(placed):,} in {len(counts):,} areas and {counts.shape[1]:,} categories."
    silent = counted({"Areas with no check-ins": (counts.sum(axis=1) == 0).sum()})
    return attach_report(counts, [*lines, sizes, *silent])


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
    visits = complete.drop_duplicates().sort_values("time", ignore_index=True)
    visits["unordered"] = visits.duplicated(["user", "time"], keep=False)
    following = visits.groupby("user").shift(-1)
    hours = (following["time"] - visits["time"]) / pd.Timedelta(hours=1)
    usable = (hours <= max_hours) & ~visits["unordered"] & following["unordered"].eq(False)
    if not usable.any():
        raise InputError(
            f"No user has two check-ins in a known order within {max_hours:g} hours. Check that "
            "'time' includes the time of day, or raise max_hours."
        )
    pairs = pd.DataFrame({"source": visits["category"], "target": following["category"]})[usable]
    transitions = pairs.groupby(["source", "target"]).size().reset_index(name="count")
    left_out = {
        "Check-ins with no user, time or category, left out": len(checkins) - len(complete),
        "Repeated check-ins, left out": len(complete) - len(visits),
        "Check-ins at the same time as another by the same user, left out": visits.unordered.sum(),
        f"Pairs more than {max_hours:g} hours apart, left out": (hours > max_hours).sum(),
    }
    first = f"Transitions: {len(pairs):,}, from {len(checkins):,} check-ins."
    return attach_report(transitions, [first, *counted(left_out)])
