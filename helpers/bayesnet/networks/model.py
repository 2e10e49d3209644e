"""What the treatments of gaps share: checks before a fit, and the uses of a fitted network."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from helpers import checks
from helpers.bayesnet.data import checking
from helpers.bayesnet.data.constraints import (
    Arcs,
    Constraints,
    Tiers,
    assign_tiers,
    build_constraints,
)
from helpers.bayesnet.data.layout import Layout, canonical_order, column_order
from helpers.bayesnet.data.redundancy import check_no_exact_function
from helpers.bayesnet.networks.converting import Network, to_networkx, to_pgmpy
from helpers.bayesnet.networks.discrete import Completions, DiscreteRows, check_table_sizes
from helpers.bayesnet.networks.gaussian import GaussianRows, Moments
from helpers.bayesnet.networks.search import Search
from helpers.bayesnet.recommended.draws import draw_tables
from helpers.errors import InputError
from helpers.repeat import Seed, generator


@dataclass(frozen=True)
class Problem:
    """A checked survey as numbers, in an order of rows and columns that its contents fix."""

    values: np.ndarray
    layout: Layout
    constraints: Constraints

    def subset(self, rows: np.ndarray) -> "Problem":
        return Problem(self.values[np.sort(rows)], self.layout, self.constraints)


@dataclass(frozen=True)
class Solution:
    """A network; and for EM, the parents and mean log-likelihood after each round."""

    network: Any
    rounds: list[tuple[np.ndarray, float]] = field(default_factory=list)
    converged: bool = True


def prepare_rows(values: np.ndarray, layout: Layout) -> Any:
    """The table, ready for the inference of its kind of network."""
    return (DiscreteRows if layout.discrete else GaussianRows)(values, layout)


def plain_search(filled: np.ndarray, problem: Problem) -> tuple[Moments | Completions, np.ndarray]:
    """The statistics of a table without gaps, and the graph that tabu search on BIC finds."""
    statistics, rules = (
        prepare_rows(filled, problem.layout).summarise(filled[None]),
        problem.constraints,
    )
    return statistics, Search(statistics, rules, np.ones(rules.allowed.shape)).tabu(rules.required)


@dataclass(eq=False, repr=False)
class NetworkModel(BaseEstimator, ABC):
    """A Bayesian network learnt from a survey with gaps. Subclasses say how gaps are treated."""

    tiers: Tiers | None = None
    _: KW_ONLY
    roots: list[str] | None = None
    required: Arcs | None = None
    forbidden: Arcs | None = None
    max_parents: int | None = None
    random_state: Seed = 0

    def fit(self, survey: pd.DataFrame, y: None = None) -> Self:
        """Learn the graph and its parameters from one row per person, NaN where missing.

        Parameters
        ----------
        survey
            Its columns are the variables.
        y
            Ignored, as in scikit-learn's other unsupervised models.

        Returns
        -------
        self
            The fitted model.

        Examples
        --------
        >>> from helpers import bayesnet
        >>> study = bayesnet.synthetic.make_study(300)
        >>> bayesnet.StructuralEM(study.tiers).fit(study.survey).kind_
        'gaussian'
        """
        problem = self._pose(survey)
        solution = self._solve(problem, generator(self.random_state))
        check_no_exact_function(problem.values, problem.layout, solution.network.parents)
        self._network: Network = solution.network
        self.kind_ = "discrete" if problem.layout.discrete else "gaussian"
        self.n_parameters_ = self._network.n_parameters
        self.graph_: nx.DiGraph = to_networkx(self._network, problem.constraints)
        self.report_ = self._summary(problem, len(survey))
        self._record(problem, solution)
        return self

    @property
    def arcs_(self) -> pd.DataFrame:
        """One row per arc: source and target, and in a Gaussian network the coefficient.

        An arc from a category has a row for each level but the reference. ``standardised`` is in
        standard deviations of the target, per standard deviation of the source or per level.
        """
        check_is_fitted(self)
        if self.kind_ == "discrete":
            return pd.DataFrame(list(self.graph_.edges), columns=["source", "target"])
        rows = [
            (source, target, *term)
            for source, target, terms in self.graph_.edges(data="terms")
            for term in terms
        ]
        return pd.DataFrame(
            rows, columns=["source", "target", "level", "coefficient", "standardised"]
        )

    def score_samples(self, survey: pd.DataFrame) -> pd.Series:
        """The exact log-likelihood of each row's observed cells. Gaps are summed out.

        Parameters
        ----------
        survey
            Rows with the model's columns.

        Returns
        -------
        Series
            By person.

        Examples
        --------
        >>> from helpers import bayesnet
        >>> study = bayesnet.synthetic.make_study(300)
        >>> model = bayesnet.StructuralEM(study.tiers).fit(study.survey)
        >>> model.score_samples(study.survey).shape
        (300,)
        """
        values = self._rows(survey).log_likelihood(self._network)
        return pd.Series(values, survey.index, name="log_likelihood")

    def score(self, survey: pd.DataFrame, y: None = None) -> float:
        """The mean over rows of :meth:`score_samples`. Higher is better.

        Parameters
        ----------
        survey
            Rows with the model's columns.
        y
            Ignored.

        Returns
        -------
        float
            The log-likelihood per person.

        Examples
        --------
        >>> from helpers import bayesnet
        >>> study = bayesnet.synthetic.make_study(300)
        >>> model = bayesnet.StructuralEM(study.tiers).fit(study.survey[:200])
        >>> empty = bayesnet.StructuralEM(study.tiers, max_parents=0).fit(study.survey[:200])
        >>> model.score(study.survey[200:]) > empty.score(study.survey[200:])
        True
        """
        return float(self.score_samples(survey).mean())

    def impute(
        self, survey: pd.DataFrame, n_draws: int | None = None, random_state: Seed = 0
    ) -> Any:
        """Fill the gaps. Observed cells stay as they are.

        Parameters
        ----------
        survey
            Rows with the model's columns.
        n_draws
            None gives the network's best guesses: conditional means, and most probable levels.
            It has too little spread to be analysed as data. A number gives a list of that many
            tables for :func:`pool`. They come from regressions with every arc, refitted for each
            table, and each gap gets an answer that somebody in ``survey`` gave.
        random_state
            The seed of the draws.

        Returns
        -------
        DataFrame, or a list of them
            Shaped like ``survey``.

        Examples
        --------
        >>> from helpers import bayesnet
        >>> study = bayesnet.synthetic.make_study(300)
        >>> model = bayesnet.StructuralEM(study.tiers).fit(study.survey)
        >>> int(model.impute(study.survey).isna().sum().sum())
        0
        """
        check_is_fitted(self)
        layout = self._network.layout
        if n_draws is not None:
            roots = [name for name, root in self.graph_.nodes(data="root") if root]
            roots.sort(key=[*(self.roots or ()), *roots].index)  # the declared arm comes first
            return draw_tables(survey, layout, roots, n_draws, random_state)
        return layout.decode(self._rows(survey).best_guess(self._network), survey)

    def to_pgmpy(self) -> Any:
        """The network as pgmpy's ``DiscreteBayesianNetwork`` or ``LinearGaussianBayesianNetwork``.

        In a Gaussian network a category becomes one 0/1 node for each level but the reference,
        named like ``"arm=plus"``. Give those nodes as evidence.

        Returns
        -------
        pgmpy model
            With the fitted parameters. pgmpy comes with the ``book`` extra.

        Examples
        --------
        >>> from helpers import bayesnet
        >>> study = bayesnet.synthetic.make_study(300)
        >>> model = bayesnet.StructuralEM(study.tiers).fit(study.survey)
        >>> model.to_pgmpy().check_model()
        True
        """
        check_is_fitted(self)
        return to_pgmpy(self._network)

    @abstractmethod
    def _learn_graph(self, problem: Problem, rng: np.random.Generator) -> Solution:
        """A network whose graph is final. The bootstrap needs no more."""

    def _solve(self, problem: Problem, rng: np.random.Generator) -> Solution:
        """A network whose parameters are final too."""
        return self._learn_graph(problem, rng)

    def _record(self, problem: Problem, solution: Solution) -> None:
        """Keep whatever else this treatment has to tell."""

    def _pose(self, survey: pd.DataFrame) -> Problem:
        checking.check_shape(survey)
        roots = () if self.roots is None else self.roots
        tier_of = assign_tiers(list(survey.columns), self.tiers, roots)
        layout = checking.describe_columns(survey, tier_of, roots)
        values = layout.encode(survey, codes=True)
        checking.check_columns_vary(values, layout.names)
        if not layout.discrete:
            roots = [*roots, *(layout.names[node] for node in np.flatnonzero(layout.n_levels))]
        order = column_order(values, layout.names, list(tier_of.values()))
        layout, values = layout.reordered(order), values.take(order, axis=1)
        tier_of = {name: tier_of[name] for name in layout.names}
        constraints = build_constraints(
            tier_of, list(roots), self.required, self.forbidden, self.max_parents
        )
        if layout.discrete:
            check_table_sizes(layout, constraints.required)
        check_no_exact_function(values, layout)
        values = values[~np.isnan(values).all(axis=1)]
        return Problem(values[canonical_order(values)], layout, constraints)

    def _rows(self, survey: pd.DataFrame) -> Any:
        check_is_fitted(self)
        values = self._network.layout.encode(survey)
        if not len(values):
            raise InputError("survey has no rows. Pass at least one.")
        return prepare_rows(values, self._network.layout)

    def _summary(self, problem: Problem, n_given: int) -> list[str]:
        layout, gaps = problem.layout, np.isnan(problem.values)
        kind = "discrete" if layout.discrete else "linear Gaussian"
        n_complete = (~gaps.any(axis=1)).sum()
        lines = [
            f"Fitted a {kind} network with {self.graph_.number_of_edges()} arcs to "
            f"{len(gaps):,} people and {len(layout.names)} variables.",
            f"{gaps.mean():.0%} of cells are missing; {n_complete:,} rows are complete.",
        ]
        if n_given > len(gaps):
            lines.append(f"Left out {n_given - len(gaps):,} rows with no answer at all.")
        for node in [] if layout.discrete else np.flatnonzero(layout.n_levels):
            reference, *others = layout.levels_of(node)
            lines.append(
                f"{layout.names[node]} is a category, with no parents: "
                f"{checks.some(others)} against {checks.some([reference])}."
            )
        return lines


def require_model(model: object) -> None:
    """Refuse anything but one of this chapter's models."""
    if not isinstance(model, NetworkModel):
        raise InputError(
            f"A model such as StructuralEM(tiers) is needed here, not a {type(model).__name__}."
        )
