"""How precisely each area's figure was measured."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.topics.data.checking import (
    MIN_KNOWN_AREAS,
    check_labelled,
    refuse_cells,
    require_matched,
)

type ByArea = pd.DataFrame | pd.Series | None

# Standard errors that were worked out from counts rise as the figure to the power 0.5, and others
# to the power 0. This is halfway.
COUNT_LIKE_POWER = 0.25


@dataclass(frozen=True)
class Precision:
    """Two tables shaped like the outcomes, and the argument of ``fit`` that they came from.

    A figure is normal with a known ``variance``, or else it is cases over a finite ``exposure``.
    """

    kind: str | None
    variance: pd.DataFrame
    exposure: pd.DataFrame

    def noise(self, truth: pd.DataFrame) -> pd.DataFrame:
        """The sampling variance of each figure, if this is the truth."""
        spread = truth * (1 - truth) if self.kind == "people" else truth
        return self.variance + spread.clip(lower=0) / self.exposure

    def weights(self, figures: pd.DataFrame) -> pd.DataFrame:
        """Roughly the share of each known figure's variance that is no sampling noise."""
        noise = self.noise(figures * 0 + figures.mean())
        between = figures.where(noise <= noise.median()).var()
        return (between / (between + noise)).fillna(1).where(figures.notna())


def check_precision(
    outcomes: pd.DataFrame, given: Mapping[str, ByArea]
) -> tuple[pd.DataFrame, Precision]:
    """Return the outcomes as rates, if they were cases, and their precision."""
    kinds = [name for name, table in given.items() if table is not None]
    exact = pd.DataFrame(0.0, outcomes.index, outcomes.columns)
    if not kinds:
        return outcomes, Precision(None, exact, exact + np.inf)
    if len(kinds) > 1:
        raise InputError(f"Give only one of {checks.some(kinds)}: each says all about precision.")
    kind = kinds[0]
    size = _shaped_like(outcomes, given[kind], kind).where(outcomes.notna())
    refuse_cells(size.isna() & outcomes.notna(), kind, "blank where outcomes has a figure")
    refuse_cells(size < 0, kind, "negative. If that is a code, blank it and its outcome")
    if kind == "standard_errors":
        return outcomes, _from_standard_errors(outcomes, size)
    refuse_cells(
        (outcomes < 0) | ((outcomes - outcomes.round()).abs() > 1e-6),
        "outcomes",
        f"not whole numbers of cases, which {kind}= needs. Give rates with standard_errors=, or "
        "turn them into cases, as in (percent / 100 * people).round()",
    )
    too_many = outcomes > size if kind == "people" else (outcomes > 0) & (size == 0)
    refuse_cells(too_many, "outcomes", f"more cases than {kind}= allows")
    return outcomes.round() / size, Precision(kind, exact, size)


def _shaped_like(outcomes: pd.DataFrame, table: ByArea, name: str) -> pd.DataFrame:
    """Match a table to the outcomes by label. A Series serves every disease."""
    if isinstance(table, pd.Series):
        table = pd.DataFrame(dict.fromkeys(outcomes.columns, table))
    table = check_labelled(table, name)
    checks.require_columns(table, outcomes.columns, name)
    if table.index.nlevels == outcomes.index.nlevels == 2:
        table = table.reorder_levels(outcomes.index.names)
    # A table without years serves every year.
    rows = outcomes.index if table.index.nlevels > 1 else outcomes.index.get_level_values(-1)
    require_matched(rows[outcomes.notna().any(axis=1)], "outcomes", table.index, name)
    return table.reindex(rows)[outcomes.columns].set_axis(outcomes.index)


def _from_standard_errors(figures: pd.DataFrame, errors: pd.DataFrame) -> Precision:
    """Trust standard errors, unless they were plainly worked out from the figures themselves.

    Then a figure that is low by luck also looks precise, and would drag the map down. So such a
    disease is treated as the cases and the exposure that would give its standard errors.
    """
    # Figures cannot lie much closer together than their own noise would put them.
    too_large = (errors.median() > 5 * figures.std()) & (figures.count() >= MIN_KNOWN_AREAS)
    checks.refuse_any(
        figures.columns[too_large],
        "The standard errors are far larger than the spread of the figures themselves for",
        "Are they in another unit, or sample sizes?",
    )
    # Nobody, or everybody, in a small sample gives a standard error of zero that means nothing.
    errors = errors.mask((errors == 0) & figures.isin([0, 1, 100]), errors.max(), axis=1)
    variance = errors.clip(lower=1e-6 * figures.std(), axis=1) ** 2
    log_figures = np.log(figures.where((figures > 0) & (errors > 0)))
    log_figures -= log_figures.mean()
    power = (log_figures * np.log(variance) / 2).sum() / (log_figures**2).sum()
    counted = figures.columns[(power > COUNT_LIKE_POWER) & (figures.min() >= 0)]
    implied = (figures / variance).where(figures > 0)
    exposure = pd.DataFrame(np.inf, figures.index, figures.columns)
    # A zero does not show its exposure, and most likely comes from one of the smallest samples.
    exposure[counted] = implied.fillna(implied.quantile(0.1))[counted]
    variance[counted] = 0.0
    return Precision("standard_errors", variance, exposure)
