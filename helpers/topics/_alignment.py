"""Counts, outcomes and coordinates, matched by area."""

from dataclasses import dataclass

import pandas as pd

from helpers import checks
from helpers.topics._ordering import content_order
from helpers.topics.checking import (
    MAX_DISEASES,
    check_by_area,
    check_coordinates,
    check_counts,
    require_known,
    require_matched,
)


@dataclass(frozen=True)
class AreaTables:
    """Checked tables with the same areas, in an order that does not depend on the user's."""

    counts: pd.DataFrame
    outcomes: pd.DataFrame
    coordinates: pd.DataFrame | None
    areas: pd.Index
    """The same areas in the user's order, for results."""


def align_tables(
    counts: pd.DataFrame, outcomes: pd.DataFrame, coordinates: pd.DataFrame | None = None
) -> AreaTables:
    """Check the three tables and match their areas by label.

    The areas are those of ``counts``, and any more that have both outcomes and coordinates.
    """
    counts = check_counts(counts)
    if isinstance(outcomes, pd.Series):
        outcomes = outcomes.to_frame()
    outcomes = check_by_area(outcomes, "outcomes", codes=True)
    checks.require_size("diseases", outcomes.shape[1], MAX_DISEASES)
    outcomes = outcomes.dropna(how="all")
    require_known(outcomes)
    if coordinates is not None:
        coordinates = check_coordinates(coordinates)

    uncounted = outcomes.index.difference(counts.index, sort=False)
    strangers = uncounted
    if coordinates is not None and len(uncounted) < len(outcomes):
        strangers = uncounted.difference(coordinates.index, sort=False)
    require_matched(strangers, "outcomes", counts.index, "counts")
    areas = counts.index.append(uncounted).rename("area")
    counts = counts.reindex(areas, fill_value=0.0)

    ties = [areas.astype(str).to_numpy(dtype=str)]
    if coordinates is not None:
        unplaced = areas.difference(coordinates.index, sort=False)
        require_matched(unplaced, "counts", coordinates.index, "coordinates")
        ties = [*coordinates.loc[areas].to_numpy().T, *ties]
    order = areas[content_order(counts.to_numpy(), *ties)]
    return AreaTables(
        counts=counts.loc[order],
        outcomes=outcomes.reindex(order),
        coordinates=None if coordinates is None else coordinates.loc[order],
        areas=areas,
    )
