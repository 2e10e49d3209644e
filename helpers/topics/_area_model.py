"""What every model of disease by area shares: its checks, its ``fit`` and its ``predict``."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from helpers import checks
from helpers.topics._alignment import AreaTables, align_tables


class AreaModel(BaseEstimator):
    """A model that fills in a table of areas by diseases. Subclasses write ``_estimate``."""

    def fit(
        self, counts: pd.DataFrame, outcomes: pd.DataFrame, coordinates: pd.DataFrame | None = None
    ) -> Self:
        """Learn from the areas whose outcomes are known. Tables are matched by label.

        Parameters
        ----------
        counts : DataFrame
            Area by category, for surveyed and unsurveyed areas alike.
        outcomes : DataFrame
            Area by disease. An unknown value is NaN; an unsurveyed area may be left out.
        coordinates : DataFrame, optional
            Each area's x and y in km, as :func:`area_centres` gives them.
        """
        tables = align_tables(counts, outcomes, coordinates)
        self._fit_aligned(tables)
        if coordinates is not None and len(spare := coordinates.index.difference(tables.areas)):
            self.report_.append(
                f"Areas on the map with neither counts nor outcomes, not predicted: "
                f"{len(spare):,} ({checks.some(spare)}). A row of zeros in counts would add one."
            )
        return self

    def _fit_aligned(self, tables: AreaTables) -> Self:
        self.report_ = _describe(tables)
        self.predictions_ = label_like_outcomes(self._estimate(tables), tables)
        return self

    def predict(self) -> pd.DataFrame:
        """Return the model's estimate for every area and disease, surveyed or not."""
        check_is_fitted(self, "predictions_")
        return self.predictions_.copy()

    def _estimate(self, tables: AreaTables) -> np.ndarray:
        raise NotImplementedError


def label_like_outcomes(values: np.ndarray, tables: AreaTables) -> pd.DataFrame:
    """Label an area-by-disease array, and put its rows back in the user's order."""
    return pd.DataFrame(values, tables.outcomes.index, tables.outcomes.columns).loc[tables.areas]


def known_patterns(outcomes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the rows and columns of each set of diseases that are known in the same areas."""
    groups: dict[bytes, list[int]] = {}
    known = ~np.isnan(outcomes)
    for column, pattern in enumerate(known.T):
        groups.setdefault(pattern.tobytes(), []).append(column)
    for columns in groups.values():
        yield np.flatnonzero(known[:, columns[0]]), np.array(columns)


def _describe(tables: AreaTables) -> list[str]:
    known = tables.outcomes.notna()
    surveyed = known.any(axis=1)
    lines = [
        f"Areas: {len(known):,}, of which {surveyed.sum():,} surveyed. "
        f"Categories: {tables.counts.shape[1]:,}. Diseases: {known.shape[1]:,}."
    ]
    if gaps := int((~known[surveyed]).to_numpy().sum()):
        lines.append(f"Values missing in surveyed areas, and predicted too: {gaps:,}.")
    silent = tables.counts.index[~tables.counts.to_numpy().any(axis=1)]
    if len(silent):
        lines.append(
            f"Areas with no check-ins, taken to have average activity: "
            f"{len(silent):,} ({checks.some(silent.sort_values())})."
        )
    return lines
