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

    outcomes: pd.DataFrame
    precision: Precision
    earlier: dict[int, tuple[pd.DataFrame, Precision]]
    areas: pd.Index
    """The same areas in the user's order, for results."""
    counts: pd.DataFrame | None = None
    coordinates: pd.DataFrame | None = None
    covariates: pd.DataFrame | None = None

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
    outcomes, precision = check_precision(
        outcomes, {"standard_errors": standard_errors, "people": people, "expected": expected}
    )
    others = {
        name: check(table)
        for name, table, check in (
            ("counts", counts, checking.check_activity),
            ("coordinates", coordinates, checking.check_coordinates),
            ("covariates", covariates, checking.check_covariates),
        )
        if table is not None
    }
    years = sorted(outcomes.index.unique("year"))[-1 - MAX_EARLIER_YEARS :] if yearly else [0]
    areas = _match_areas(outcomes.loc[years] if yearly else outcomes, others)
    # An area that counts lacks had no check-ins.
    others = {
        name: table.reindex(areas, fill_value=0.0 if name == "counts" else np.nan)
        for name, table in others.items()
    }
    activity, places = (
        others.get(name, pd.DataFrame(index=areas)).to_numpy(float)
        for name in ("counts", "coordinates")
    )
    order = areas[order_rows(activity, *places.T, areas.astype(str).to_numpy(dtype=str))]

    def in_year(year: int) -> tuple[pd.DataFrame, Precision]:
        figures, variance, exposure = (
            (table.loc[year] if yearly else table).reindex(order)
            for table in (outcomes, precision.variance, precision.exposure)
        )
        return figures, Precision(precision.kind, variance, exposure)

    tables = AreaTables(
        *in_year(years[-1]),
        earlier={year: in_year(year) for year in years[:-1]},
        areas=areas,
        **{name: table.loc[order] for name, table in others.items()},
    )
    checking.require_known(tables.outcomes, f", in {years[-1]}," if yearly else "")
    return tables


def _match_areas(outcomes: pd.DataFrame, others: dict[str, pd.DataFrame]) -> pd.Index:
    """The areas to predict: those of the first table given, and surveyed ones on the map."""
    surveyed = outcomes.dropna(how="all").index.unique(-1)
    codes = {name: table.index for name, table in others.items()}
    first, listed = next(iter(codes.items()), ("outcomes", outcomes.index.unique(-1)))
    areas = listed.append(surveyed.difference(listed, sort=False)).rename("area")
    # A surveyed area that is on the map may lack counts, unless they all do.
    excused = codes.get("coordinates", []) if surveyed.isin(listed).any() else []
    checking.require_matched(surveyed.difference(excused, sort=False), "outcomes", listed, first)
    checking.require_matched(areas, first, codes.get("coordinates", areas), "coordinates")
    checking.require_matched(surveyed, "outcomes", codes.get("covariates", areas), "covariates")
    return areas


def order_rows(table: np.ndarray, *ties: np.ndarray) -> np.ndarray:
    """Sort rows by their size, so that a seed means the same in any order."""
    sums = table.sum(axis=1), (table**2).sum(axis=1), table @ table.sum(axis=0)
    # Single precision hides the last bits, which depend on the order of summation.
    return np.lexsort([*np.array(sums, dtype=np.float32), *ties][::-1])
