"""Multiple imputation that keeps effects, and gives only answers that somebody gave.

A network drops weak arcs, so tables drawn from it dilute an effect. Here each column is regressed
on all the others in turn, which are the conditionals of a normal model with every arc. Each gap
then takes the answer of someone whose prediction is near its own: predictive mean matching.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from helpers import checks
from helpers.bayesnet.data.checking import MAX_CELLS
from helpers.bayesnet.data.layout import Layout
from helpers.errors import InputError
from helpers.repeat import Seed, repeat

# The usual numbers of passes over the columns, and of near answers to draw from (van Buuren 2018).
N_PASSES, N_DONORS = 5, 5
MIN_ANSWERS = 2 * N_DONORS
# A column with few answers, or with very many neighbours, is regressed on those closest to it.
ANSWERS_PER_PREDICTOR, MAX_PREDICTORS = 5, 50


def draw_tables(
    survey: pd.DataFrame, layout: Layout, roots: Collection[str], n_draws: int, random_state: Seed
) -> list[pd.DataFrame]:
    """Copies of ``survey`` with the gaps drawn. The ``roots`` stay in every regression."""
    values = layout.encode(survey)
    checks.require_whole("n_draws", n_draws, 1)
    checks.require_size("imputed cells", n_draws * survey.size, 5 * MAX_CELLS)
    for name, count in zip(layout.names, (~np.isnan(values)).sum(axis=0), strict=True):
        if count < MIN_ANSWERS:
            raise InputError(
                f"survey, column {name!r}: draws are taken from the answers in the table, and it "
                f"has {count}; at least {MIN_ANSWERS} are needed. Pass the whole survey."
            )
    chain = _Chain(values, layout, roots)
    draws = repeat(lambda _, rng: chain.draw(rng), range(n_draws), random_state=random_state)
    return [layout.decode(draw, survey) for draw in draws]


class _Chain:
    """The table as standardised terms, in which a category has a 0/1 term for each level."""

    def __init__(self, values: np.ndarray, layout: Layout, roots: Collection[str]) -> None:
        # An order that the contents fix, so that sorting the rows changes no draw.
        self.order = np.lexsort(values.T)
        self.values = values[self.order]
        self.gaps = np.isnan(self.values)
        widths = np.where(layout.n_levels > 2, layout.n_levels, 1)
        self.owner = np.repeat(np.arange(len(widths)), widths)
        level = np.concatenate([np.arange(width) for width in widths])
        cells = self.values[:, self.owner]
        terms = np.where((widths[self.owner] > 1) & ~np.isnan(cells), cells == level, cells)
        self.centre, self.spread = np.nanmean(terms, axis=0), np.nanstd(terms, axis=0)
        self.terms = np.nan_to_num((terms - self.centre) / np.where(self.spread, self.spread, 1))
        known = ~np.isnan(cells) * 1.0
        self.closeness = np.abs(self.terms.T @ self.terms) / np.maximum(known.T @ known, 1)
        self.closeness[:, np.isin(self.owner, [layout.names.index(n) for n in roots])] = np.inf

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        values, terms, n_gaps = self.values.copy(), self.terms.copy(), self.gaps.sum(axis=0)
        # The first pass goes from the fullest column to the emptiest, and uses only those filled
        # so far. For people who leave for good that is already the right distribution.
        ready = n_gaps == 0
        for column in np.tile(np.argsort(n_gaps, kind="stable")[ready.sum() :], N_PASSES):
            gaps, own = np.flatnonzero(self.gaps[:, column]), np.flatnonzero(self.owner == column)
            usable = np.flatnonzero(ready[self.owner] & (self.owner != column))
            room = min((len(values) - len(gaps)) // ANSWERS_PER_PREDICTOR, MAX_PREDICTORS)
            closeness = self.closeness[own][:, usable].max(axis=0).round(9)
            predictors = usable[np.argsort(-closeness, kind="stable")[:room]]
            # A fresh resample of those who answered carries the doubt about the parameters.
            donors = rng.choice(np.flatnonzero(~self.gaps[:, column]), len(values) - len(gaps))
            predicted = _predict(terms[:, predictors], terms[:, own], donors)
            if len(own) == 1:
                chosen = _match(predicted[:, 0], donors, gaps, rng)
            else:
                shares = predicted[gaps] * self.spread[own] + self.centre[own]
                chosen = _draw_level(shares, self.values[:, column], rng)
            values[gaps, column] = values[chosen, column]
            terms[gaps[:, None], own] = terms[chosen[:, None], own]
            ready[column] = True
        return values[np.argsort(self.order)]


def _predict(x: np.ndarray, y: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Everyone's prediction from a regression on ``rows``. A trace of a ridge allows repeats."""
    known = x[rows]
    centre = known.mean(axis=0)
    known -= centre
    gram = known.T @ known + 1e-6 * len(rows) * np.eye(x.shape[1])
    slopes = np.linalg.solve(gram, known.T @ y[rows])
    return x @ slopes + (y[rows].mean(axis=0) - centre @ slopes)


def _match(
    predicted: np.ndarray, donors: np.ndarray, gaps: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each gap, one of the donors whose prediction is next to its own."""
    # Jitter breaks ties, as between all the people of one arm, afresh for every gap.
    offered, wanted = (predicted[rows] + rng.normal(0, 1e-6, len(rows)) for rows in (donors, gaps))
    order = np.argsort(offered)
    place = (
        np.searchsorted(offered[order], wanted) - N_DONORS // 2 - rng.integers(2, size=len(gaps))
    )
    first = np.clip(place, 0, len(donors) - N_DONORS)
    return donors[order[first + rng.integers(N_DONORS, size=len(gaps))]]


def _draw_level(shares: np.ndarray, answers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Levels have no one line to be near on: draw one by its share, and give a row that has it."""
    total = shares.clip(0).cumsum(axis=1)
    levels = (total < rng.random((len(total), 1)) * total[:, -1:]).sum(axis=1)
    return (answers[:, None] == np.arange(shares.shape[1])).argmax(axis=0)[levels]
