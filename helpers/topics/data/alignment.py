"""The door to every model: its tables, checked and matched by area."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.topics.data import checking
from helpers.topics.data.precision import ByArea, Precision, check_precision

# Older figures add little to these, and each year costs a fit.
MAX_EARLIER_YEARS = 5


@dataclass(frozen=True)
class AreaTables:
    """Checked tables with the same areas, in an order that does not depend on the user's."""

    counts: pd.DataFrame | None
    outcomes: pd.DataFrame
    precision: Precision
    coordinates: pd.DataFrame | None
    covariates: pd.DataFrame | None
    earlier: dict[int, tuple[pd.DataFrame, Precision]]
    areas: pd.Index
    """The same areas in the user's order, for results."""

    def label(self, values: np.ndarray) -> pd.DataFrame:
        """Label an area-by-disease array, and put its rows back in the user's order."""
        return pd.DataFrame(values, self.outcomes.index, self.outcomes.columns).loc[self.areas]

    def require_counts(self) -> pd.DataFrame:
        if self.counts is None:
            raise InputError("This model needs counts of activity. AreaPredictor can do without.")
        return self.counts


def align_tables(
    counts: pd.DataFrame | None,
    outcomes: pd.DataFrame | pd.Series,
    coordinates: pd.DataFrame | None = None,
    covariates: ByArea = None,
    standard_errors: ByArea = None,
    people: ByArea = None,
    expected: ByArea = None,
) -> AreaTables:
    """Check the tables of :meth:`AreaModel.fit`, and match their areas by label."""
    outcomes = outcomes.to_frame() if isinstance(outcomes, pd.Series) else outcomes
    yearly = isinstance(getattr(outcomes, "index", None), pd.MultiIndex)
    check = checking.check_by_year if yearly else checking.check_by_area
    # Among cases, 99 is as good a number as any.
    outcomes = check(outcomes, "outcomes", codes=people is None and expected is None)
    checks.require_size("diseases", outcomes.shape[1], checking.MAX_DISEASES)
    given = {"standard_errors": standard_errors, "people": people, "expected": expected}
    outcomes, precision = check_precision(outcomes, given)
    counts = None if counts is None else checking.check_activity(counts)
    coordinates = None if coordinates is None else checking.check_coordinates(coordinates)
    covariates = None if covariates is None else checking.check_covariates(covariates)

    years = sorted(outcomes.index.unique("year"))[-1 - MAX_EARLIER_YEARS :] if yearly else [0]
    areas = _match_areas(
        outcomes.loc[years] if yearly else outcomes, counts, coordinates, covariates
    )
    counts = None if counts is None else counts.reindex(areas, fill_value=0.0)
    ties = [] if coordinates is None else coordinates.loc[areas].to_numpy().T
    activity = np.empty((len(areas), 0)) if counts is None else counts.to_numpy()
    order = areas[order_rows(activity, *ties, areas.astype(str).to_numpy(dtype=str))]

    def in_year(year: int) -> tuple[pd.DataFrame, Precision]:
        def rows(table: pd.DataFrame) -> pd.DataFrame:
            return (table.loc[year] if yearly else table).reindex(order)

        return rows(outcomes), precision.select(rows)

    latest = in_year(years[-1])
    checking.require_known(latest[0], f" in {years[-1]}" if yearly else "")
    counts, coordinates, covariates = (
        None if table is None else table.reindex(order)
        for table in (counts, coordinates, covariates)
    )
    earlier = {year: in_year(year) for year in years[:-1]}
    return AreaTables(counts, *latest, coordinates, covariates, earlier, areas)


def _match_areas(
    outcomes: pd.DataFrame,
    counts: pd.DataFrame | None,
    coordinates: pd.DataFrame | None,
    covariates: pd.DataFrame | None,
) -> pd.Index:
    """The areas to predict: those of the first table given, and surveyed ones on the map."""
    surveyed = outcomes.dropna(how="all").index.unique(-1)
    tables = {"counts": counts, "coordinates": coordinates, "covariates": covariates}
    codes = {name: table.index for name, table in tables.items() if table is not None}
    first, areas = next(iter(codes.items()), ("outcomes", outcomes.index.unique(-1)))
    strangers = surveyed.difference(areas, sort=False)
    areas = areas.append(strangers).rename("area")
    # A surveyed area that is on the map may lack counts: it had no check-ins.
    if coordinates is not None and len(strangers) < len(surveyed):
        strangers = strangers.difference(coordinates.index, sort=False)
    checking.require_matched(strangers, "outcomes", codes.get(first, areas), first)
    for name, table, needed in (
        ("coordinates", first, areas),
        ("covariates", "outcomes", surveyed),
    ):
        if name in codes:
            checking.require_matched(needed.difference(codes[name]), table, codes[name], name)
    return areas


def order_rows(table: np.ndarray, *ties: np.ndarray) -> np.ndarray:
    """Sort rows by their size, so that a seed means the same in any order."""
    sums = table.sum(axis=1), (table**2).sum(axis=1), table @ table.sum(axis=0)
    # Single precision hides the last bits, which depend on the order of summation.
    return np.lexsort([*np.array(sums, dtype=np.float32), *ties][::-1])
