"""What each column of a survey is, and how its cells become numbers and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from helpers import checks
from helpers.bayesnet.data.skew import in_unit_range

CONTROL_NAMES = ("control", "usual care", "placebo", "waiting list", "waitlist")
MIN_ROWS = 20  # in fewer, chance alone gave an arc in up to a third of fits


@dataclass(frozen=True)
class Layout:
    """The variables in the order of the model's arrays, with the levels of each category.

    A category is stored as the number of its level. A score has no levels (None).
    """

    names: tuple[str, ...]
    levels: tuple[pd.CategoricalDtype | None, ...]

    @cached_property
    def n_levels(self) -> np.ndarray:
        return np.array([0 if kind is None else len(kind.categories) for kind in self.levels])

    @cached_property
    def owners(self) -> np.ndarray:
        """The node of each column of a regression: a category has one for each level but one."""
        return np.repeat(np.arange(len(self.names)), np.maximum(self.n_levels - 1, 1))

    @cached_property
    def first(self) -> np.ndarray:
        """Each node's first such column, and then the number of columns."""
        return np.searchsorted(self.owners, np.arange(len(self.names) + 1))

    @property
    def discrete(self) -> bool:
        return bool(self.n_levels.all())

    def levels_of(self, node: int | np.integer) -> list:
        kind = self.levels[node]
        return [] if kind is None else kind.categories.tolist()

    def reordered(self, order: np.ndarray) -> "Layout":
        return Layout(tuple(self.names[at] for at in order), tuple(self.levels[at] for at in order))

    def encode(self, survey: pd.DataFrame, codes: bool = False) -> np.ndarray:
        """People x variables, NaN in the gaps. With ``codes``, warn of a stray 99 or -9."""
        checks.require_columns(survey, self.names, "survey")
        values = np.empty((len(survey), len(self.names)))
        scores = np.flatnonzero(self.n_levels == 0)
        values[:, scores] = checks.numbers(
            survey[[self.names[at] for at in scores]], "survey", codes=codes
        )
        for node in np.flatnonzero(self.n_levels):
            values[:, node] = level_numbers(survey[self.names[node]], self.levels_of(node))
        return values

    def decode(self, values: np.ndarray, survey: pd.DataFrame) -> pd.DataFrame:
        """A copy of ``survey`` with the model's columns taken from a filled table."""
        filled = survey.copy()
        for name, kind, column in zip(self.names, self.levels, values.T, strict=True):
            if kind is None:
                filled[name] = column
            else:
                levels = pd.Categorical.from_codes(column.astype(int), dtype=kind)
                filled[name] = (
                    levels
                    if survey[name].dtype == "category"
                    else levels.astype(kind.categories.dtype)
                )
        return filled


def is_category(column: pd.Series) -> bool:
    """Text, Booleans and pandas categories are. Text that is mostly numbers is a faulty score."""
    if pd.api.types.is_numeric_dtype(column) or column.dtype == "category":
        return column.dtype == "category" or pd.api.types.is_bool_dtype(column)
    counts = column.value_counts()
    numeric = pd.to_numeric(counts.index.astype(str), errors="coerce").notna()
    return 2 * counts[numeric].sum() < counts.sum()


def observed_levels(column: pd.Series) -> list:
    """The levels in use, reference first: a declared order, or else the control arm, then A-Z."""
    levels = list(column.dropna().unique())
    if column.dtype == "category" and column.cat.ordered:
        return [level for level in column.cat.categories if level in levels]
    if all(map(pd.api.types.is_number, levels)):
        return sorted(levels)
    return sorted(levels, key=lambda level: (str(level).lower() not in CONTROL_NAMES, str(level)))


def level_numbers(column: pd.Series, levels: Sequence) -> np.ndarray:
    """The place of each cell's value among ``levels``, NaN in the gaps."""
    which, distinct = pd.factorize(column)
    place = {level: number for number, level in enumerate(levels)}
    checks.refuse_any(
        [value for value in distinct if value not in place],
        f"survey, column {column.name!r}: the model has not met the level",
        f"It knows {checks.some(levels, 8)}. Recode it or blank it.",
    )
    return np.array([*(place[value] for value in distinct), np.nan])[which]


def column_order(values: np.ndarray, names: Sequence[str], tier: Sequence[int]) -> np.ndarray:
    """The columns by tier, and within it by their gaps and tails, which no name or unit changes.

    Where two graphs fit equally well, the search decides by this order.
    """
    kurtosis = pd.DataFrame(in_unit_range(values)).kurt().round(6)
    return np.lexsort(
        (np.array(names, str), kurtosis, np.isnan(values).sum(axis=0), np.array(tier))
    )


def canonical_order(values: np.ndarray) -> np.ndarray:
    """An order of the rows that depends on their contents alone, with like gaps side by side."""
    gaps = np.isnan(values)
    cells = np.where(gaps, 0, values + 0.0).astype(">f8", order="C").view(np.uint8)
    keys = np.ascontiguousarray(np.hstack([np.packbits(gaps[:, ::-1], axis=1), cells]))
    return np.argsort(keys.view(f"V{keys.shape[1]}").ravel(), kind="stable")


def rows_in_common(values: np.ndarray) -> np.ndarray:
    """For each pair of variables, the number of rows in which both are observed."""
    observed = (~np.isnan(values)).astype(np.float32)
    return (observed.T @ observed).astype(float)


def pairwise_correlations(values: np.ndarray) -> np.ndarray:
    """Each pair's correlation in the rows that have both; zero if they are few, or with itself."""
    seen = 1.0 * ~np.isnan(values)
    centred = np.where(
        seen, values - np.nansum(values, axis=0) / np.maximum(seen.sum(axis=0), 1), 0
    )
    n_rows, sums = np.maximum(seen.T @ seen, 1), centred.T @ seen
    spread = np.sqrt(np.maximum((centred**2).T @ seen - sums**2 / n_rows, 1e-200))
    correlation = (centred.T @ centred - sums * sums.T / n_rows) / spread / spread.T
    return np.clip(correlation, -1, 1) * (n_rows >= MIN_ROWS) * (1 - np.eye(len(n_rows)))
