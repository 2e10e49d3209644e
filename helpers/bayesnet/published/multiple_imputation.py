"""The paper's second treatment of gaps: several imputations by trees, and their averaged graph."""

from dataclasses import dataclass
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd

from helpers import checks
from helpers.bayesnet.data.checking import MAX_CELLS
from helpers.bayesnet.data.layout import Layout
from helpers.bayesnet.data.skew import percentiles
from helpers.bayesnet.networks.averaging import arc_strengths, averaged_network
from helpers.bayesnet.networks.converting import bare_graph
from helpers.bayesnet.networks.model import (
    NetworkModel,
    Problem,
    Solution,
    plain_search,
    prepare_rows,
)
from helpers.bayesnet.published.trees import choose_donors
from helpers.repeat import repeat

MIN_LEAF = 5  # as in the R package mice
N_SCORE_CLASSES = 8  # enough to follow a slope, and few enough to count quickly


@dataclass(eq=False, repr=False, kw_only=True)
class MultipleImputation(NetworkModel):
    """Impute several tables by classification trees, learn a graph from each, and average them.

    Imputation is by chained equations: column by column, a tree predicts the answer from all the
    others, and each gap takes the answer of a random person in its leaf. Trees see a score as
    eight classes of equal size. The parameters are fitted to all the tables together.

    Parameters
    ----------
    tiers, roots, required, forbidden, max_parents, random_state
        As in :class:`StructuralEM`, whose fitted methods this class shares.
    n_imputations
        The number of tables: the paper's m.
    n_sweeps
        Passes over the columns for each table.
    n_jobs
        The number of processes.

    Examples
    --------
    >>> from helpers import bayesnet
    >>> study = bayesnet.synthetic.make_study(300, random_state=0)
    >>> model = bayesnet.MultipleImputation(study.tiers, n_imputations=3, random_state=0)
    >>> model.fit(study.survey).graph_.has_edge("habit_T2", "habit_T3")
    True
    """

    n_imputations: int = 10
    n_sweeps: int = 5
    n_jobs: int | None = None

    def _pose(self, survey: pd.DataFrame) -> Problem:
        checks.require_whole("n_imputations", self.n_imputations, 1)
        checks.require_whole("n_sweeps", self.n_sweeps, 1)
        problem = super()._pose(survey)
        checks.require_size(
            "imputed cells", self.n_imputations * problem.values.size, 2 * MAX_CELLS
        )
        return problem

    def _learn_graph(self, problem: Problem, rng: np.random.Generator) -> Solution:
        rows = prepare_rows(problem.values, problem.layout)
        task = partial(self._impute_and_search, problem)
        results = repeat(task, range(self.n_imputations), random_state=rng, n_jobs=self.n_jobs)
        tables, graphs = zip(*results, strict=True)
        statistics = rows.summarise(np.array(tables))
        return Solution(statistics.fit(self._average(graphs, problem)))

    def _impute_and_search(
        self, problem: Problem, _: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        table = impute_by_trees(problem.values, problem.layout, self.n_sweeps, rng)
        return table, plain_search(table, problem)[1]

    def _average(self, graphs: tuple[np.ndarray, ...], problem: Problem) -> np.ndarray:
        required = problem.constraints.required
        nodes = bare_graph(required, problem.layout, problem.constraints)
        strengths = arc_strengths(graphs, problem)
        averaged = averaged_network(strengths, nodes)
        # Each graph obeys max_parents, but their average need not: keep the strongest arcs.
        weight = nx.to_numpy_array(averaged, problem.layout.names, weight="strength").T + required
        place = np.argsort(np.argsort(-weight, axis=1, kind="stable"), axis=1)
        return (weight > 0) & (place < problem.constraints.max_parents)


def impute_by_trees(
    values: np.ndarray, layout: Layout, n_sweeps: int, rng: np.random.Generator
) -> np.ndarray:
    """One filled table. Every gap gets an answer that somebody really gave."""
    gaps = np.isnan(values) & ~np.isnan(values).all(axis=0)  # a resample can miss a whole column
    classes = (
        values
        if layout.discrete
        else np.where(layout.n_levels, values, N_SCORE_CLASSES * percentiles(values))
    )
    filled, codes = np.nan_to_num(values), np.nan_to_num(classes).astype(np.uint8, order="C")
    columns = [
        (at, np.flatnonzero(~gap), np.flatnonzero(gap))
        for at, gap in enumerate(gaps.T)
        if gap.any()
    ]
    n_levels = int(codes.max()) + 1
    for sweep in range(1 + n_sweeps):
        # The first pass has one leaf, so it starts every gap from a random answer.
        min_leaf = MIN_LEAF if sweep else len(values)
        for column, donors, takers in columns:
            uniforms = rng.random(len(takers))
            chosen = choose_donors(codes, column, donors, takers, n_levels, min_leaf, uniforms)
            codes[takers, column] = codes[chosen, column]
            filled[takers, column] = filled[chosen, column]
    return filled
