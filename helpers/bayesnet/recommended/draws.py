"""Multiple imputation that keeps effects, and gives only answers that somebody gave.

A network drops weak arcs, so tables drawn from it dilute an effect. Here each column is regressed
on all the others in turn, which are the conditionals of a normal model with every arc. Each gap
then takes the answer of someone whose prediction is near its own: predictive mean matching.
"""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from helpers import checks
from helpers.bayesnet.data.checking import MAX_CELLS
from helpers.bayesnet.data.layout import Layout
from helpers.errors import InputError
from helpers.repeat import Seed, repeat

# A pass to start from, and three to settle.
N_PASSES = 4
# A gap draws from the nearest tenth of the answers. A mere handful would serve all who lie beyond.
MIN_DONORS, DONOR_SHARE = 6, 0.1
# The least answers in a column; and in each arm, for the arms to have regressions of their own.
MIN_ANSWERS, MIN_ANSWERS_IN_ARM = 10, 50
# A column with few answers, or with very many neighbours, is regressed on those closest to it.
ANSWERS_PER_PREDICTOR, MAX_PREDICTORS = 5, 50


def draw_tables(
    survey: pd.DataFrame, layout: Layout, roots: Collection[str], n_draws: int, random_state: Seed
) -> list[pd.DataFrame]:
    """Copies of ``survey`` with the gaps drawn. The ``roots`` stay in every regression.

    The first root that is a category is the arm. Where the arms are large enough, each has its own
    regressions and donors, since a programme may change slopes and spread as well as means.
    """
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
    steps = list(chain.steps())
    draws = repeat(lambda _, rng: chain.draw(steps, rng), range(n_draws), random_state=random_state)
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
        closeness = np.abs(self.terms.T @ self.terms) / np.maximum(known.T @ known, 1)
        places = [layout.names.index(name) for name in roots]
        closeness[:, np.isin(self.owner, places)] = np.inf
        self.closest = np.argsort(
            -np.maximum.reduceat(closeness, np.cumsum(widths) - widths).round(9), kind="stable"
        )
        arms = [self.values[:, at] for at in places if layout.n_levels[at]]
        self.arm = np.nan_to_num(arms[0]) if arms else np.zeros(len(values))

    def steps(self) -> Iterator[tuple]:
        """Each regression in turn: its column and terms, its predictors, answers and gaps.

        The first pass goes from the fullest column to the emptiest, and uses only those filled so
        far. For people who leave for good that is already the right distribution.
        """
        n_gaps = self.gaps.sum(axis=0)
        ready, arms = n_gaps == 0, [self.arm == arm for arm in np.unique(self.arm)]
        for column in np.tile(np.argsort(n_gaps, kind="stable")[ready.sum() :], N_PASSES):
            gaps, closest, ready[column] = self.gaps[:, column], self.closest[column], False
            own, usable = np.flatnonzero(self.owner == column), closest[ready[self.owner[closest]]]
            apart = min((rows & ~gaps).sum() for rows in arms) >= MIN_ANSWERS_IN_ARM
            for rows in arms if apart else [np.ones_like(gaps)]:
                answers = np.flatnonzero(rows & ~gaps)
                room = min(len(answers) // ANSWERS_PER_PREDICTOR, MAX_PREDICTORS)
                yield column, own, usable[:room], answers, np.flatnonzero(rows & gaps)
            ready[column] = True

    def draw(self, steps: list[tuple], rng: np.random.Generator) -> np.ndarray:
        values, terms = self.values.copy(), self.terms.copy()
        for column, own, predictors, answers, gaps in steps:
            # A fresh resample of those who answered carries the doubt about the parameters.
            donors = answers[rng.integers(len(answers), size=len(answers))]
            rows = terms[np.concatenate([donors, gaps])]
            given = rows[: len(donors), own]
            predicted = _predict(rows[:, predictors], given)
            if len(own) == 1:
                chosen = donors[_match(predicted[:, 0], given[:, 0], rng)]
            else:
                shares = predicted[len(donors) :] * self.spread[own] + self.centre[own]
                chosen = _draw_level(shares, self.values[:, column], rng)
            values[gaps, column] = values[chosen, column]
            terms[gaps[:, None], own] = terms[chosen[:, None], own]
        return values[np.argsort(self.order)]


def _predict(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Regress ``y`` on the first rows of ``x``, and predict all. A tiny ridge allows repeats."""
    x = np.column_stack([np.ones(len(x)), x])
    known = x[: len(y)]
    return x @ np.linalg.solve(known.T @ known + 1e-6 * len(y) * np.eye(x.shape[1]), known.T @ y)


def _match(predicted: np.ndarray, given: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each gap, a donor. The donors come first in ``predicted``, and answered ``given``."""
    # Jitter breaks ties, as between all the people of one arm, afresh for every gap.
    jittered = predicted + rng.normal(0, 1e-6, len(predicted))
    offered, wanted = jittered[: len(given)], jittered[len(given) :]
    order, n_near = offered.argsort(), max(MIN_DONORS, int(DONOR_SHARE * len(given)))
    first = (offered[order].searchsorted(wanted) - n_near // 2).clip(0, len(given) - n_near)
    near = order[first + rng.integers(n_near, size=len(first))]
    # Where those who did worst left, even the nearest donor did better. So take her residual,
    # and then the answer that is closest to the gap's own prediction plus that residual.
    order = given.argsort(kind="stable")
    midpoints = (given[order[1:]] + given[order[:-1]]) / 2
    return order[midpoints.searchsorted(wanted + (given - offered)[near])]


def _draw_level(shares: np.ndarray, answers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Levels have no one line to be near on: draw one by its share, and give a row that has it."""
    total = shares.clip(0).cumsum(axis=1)
    levels = (total < rng.random((len(total), 1)) * total[:, -1:]).sum(axis=1)
    return (answers[:, None] == np.arange(shares.shape[1])).argmax(axis=0)[levels]
