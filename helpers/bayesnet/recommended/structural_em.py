"""Structural EM: the recommended soft version, and the paper's hard one."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from helpers import checks
from helpers.bayesnet.data.constraints import Tiers
from helpers.bayesnet.data.layout import MIN_ROWS, rows_in_common
from helpers.bayesnet.data.skew import skewed_columns, with_normal_scores
from helpers.bayesnet.networks.converting import bare_graph
from helpers.bayesnet.networks.discrete import DiscreteRows
from helpers.bayesnet.networks.gaussian import GaussianRows
from helpers.bayesnet.networks.model import NetworkModel, Problem, Solution
from helpers.bayesnet.networks.search import Search
from helpers.errors import InputError

# Lightly tuned: with 100 rows of the HELP trial, 10 gave nearly all that any prior gained.
PRIOR_PEOPLE = 10.0
# The final parameters are refined until a round adds less than this log-likelihood per row.
PARAMETER_TOLERANCE = 1e-5
MAX_PARAMETER_ROUNDS = 1000  # a column that is 99% missing needs a few hundred


@dataclass(eq=False, repr=False, kw_only=True)
class StructuralEM(NetworkModel):
    """Learn a Bayesian network from a survey with gaps, by structural EM.

    Each round works out what the gaps could hold under the current network (the E-step), then
    searches for the graph with the best BIC and refits it (the M-step). A survey of categories
    gives a discrete network. A survey of scores gives a linear Gaussian one, in which a root or a
    first-tier variable may be a category. A category is a column of text, Booleans or pandas
    categories, or a root that holds at most six whole numbers. Its name plays no part.

    The defaults are the recommended method. :meth:`as_published` gives the paper's.

    Parameters
    ----------
    tiers
        Lists of columns, earliest first, which must cover the survey. No arc runs to an earlier
        tier. None puts all columns in one.
    roots
        Columns that nothing may point to, such as a randomised arm.
    required, forbidden
        Arcs, as (source, target).
    e_step
        ``"soft"`` carries each gap's uncertainty forward. ``"hard"`` treats a best guess as data.
    search
        ``"tabu"`` changes one arc at a time. ``"order"`` does too, but whenever the rounds settle
        it also searches over orders of the variables in each tier, until that no longer helps.
    safeguards
        Add ten imaginary people to the covariances, in whom each column keeps only the variance
        that it does not share with its closest partner; search on normal scores of skewed columns;
        allow no arc between variables with under 20 rows in common; and multiply an arc's
        penalty by min(1, 2 x the share of rows with both ends observed), or in a discrete
        network by about that share itself, down to Akaike's penalty of 1 for each parameter.
    max_parents
        The most parents of any variable. None leaves it to BIC.
    n_restarts
        Random orders that the first order search tries, besides the current graph's. None are
        tried if a tier has over 100 variables.
    max_iter
        The most rounds.
    tol
        Stop when a round adds less than this to the BIC per row. None runs ``max_iter`` rounds.
    random_state
        The seed of the restarts, and of the discrete E-step's draws.

    Attributes
    ----------
    graph_ : networkx.DiGraph
        Nodes carry ``tier`` and ``root``. See also ``arcs_``.
    kind_ : str
        ``"gaussian"`` or ``"discrete"``.
    history_ : DataFrame
        By round, from the start: ``arcs``, mean ``log_likelihood`` (of normal scores, where the
        search used them) and the ``graph``.
    not_assessable_ : DataFrame
        Pairs with too few rows in common to have an arc: ``first``, ``second``, ``rows``.
    skewed_ : list
        Columns searched as normal scores. Parameters and scores stay in your units.
    n_parameters_, n_iter_, converged_, report_
        Free parameters; rounds run; whether they settled; lines for ``helpers.report``.

    Examples
    --------
    >>> from helpers import bayesnet
    >>> study = bayesnet.synthetic.make_study(text_arm=True, random_state=0)
    >>> model = bayesnet.StructuralEM(study.tiers, roots=["arm"], random_state=0).fit(study.survey)
    >>> model.graph_.has_edge("habit_T2", "habit_T3")
    True
    """

    e_step: str = "soft"
    search: str = "order"
    safeguards: bool = True
    n_restarts: int = 4
    max_iter: int = 100
    tol: float | None = 1e-3

    @classmethod
    def as_published(cls, tiers: Tiers | None = None, **settings: Any) -> Self:
        """Algorithm 1 of Tummers et al.: a hard E-step and tabu search, without safeguards.

        The paper names no number of rounds. We take five, the default of bnlearn, which it used.

        Parameters
        ----------
        tiers, **settings
            As for the class. A setting overrides the paper's.

        Returns
        -------
        StructuralEM
            Not yet fitted.

        Examples
        --------
        >>> from helpers import bayesnet
        >>> study = bayesnet.synthetic.make_study(300)
        >>> bayesnet.StructuralEM.as_published(study.tiers).fit(study.survey).n_iter_
        5
        """
        paper = cls(tiers, e_step="hard", search="tabu", safeguards=False, max_iter=5, tol=None)
        return paper.set_params(**settings)

    def _pose(self, survey: pd.DataFrame) -> Problem:
        checks.require_choice("e_step", self.e_step, ["soft", "hard"])
        checks.require_choice("search", self.search, ["order", "tabu"])
        checks.require_whole("n_restarts", self.n_restarts, 0)
        checks.require_whole("max_iter", self.max_iter, 1)
        if self.tol is not None:
            checks.require_between("tol", self.tol, 0)
        problem = super()._pose(survey)
        names = problem.layout.names
        for child, parent in np.argwhere(problem.constraints.required & self._too_few(problem)):
            raise InputError(
                f"The required arc {names[parent]!r} -> {names[child]!r} joins columns with under "
                f"{MIN_ROWS} rows in common, so it cannot be estimated. Drop it."
            )
        return problem

    def _learn_graph(self, problem: Problem, rng: np.random.Generator) -> Solution:
        """The paper's Algorithm 1: from the empty graph, take E-steps and M-steps in turn."""
        rows, make_search = self._prepare(problem, rng)
        cost = np.log(len(rows.values)) / (2 * len(rows.values))
        network, n_restarts = rows.start(), self.n_restarts
        statistics, log_likelihood = self._e_step(rows, network)
        rounds, best_bic, settled = [(network.parents, log_likelihood)], -np.inf, False
        for number in range(1, self.max_iter + 1):
            # M-step: the graph with the best BIC on these statistics, and then its parameters.
            if number == 1 or np.isnan(rows.values).any():  # without gaps they never change
                search = make_search(statistics)
            graph = network.parents | problem.constraints.required
            # The search over orders is dear, and pays most once the statistics stop moving.
            if wide := self.search == "order" and (settled or number == self.max_iter):
                graph, n_restarts = search.orders(graph, n_restarts, rng), 0
            network = statistics.fit(search.tabu(graph))

            # E-step: the statistics of the table as this network would fill it.
            statistics, log_likelihood = self._e_step(rows, network)

            # Stop when the BIC of the observed cells no longer rises.
            rounds.append((network.parents, log_likelihood))
            bic = log_likelihood - cost * network.n_parameters
            settled = self.tol is not None and bic - best_bic <= self.tol
            if settled and (wide or self.search == "tabu"):
                return Solution(network, rounds)
            best_bic = max(bic, best_bic)
        unchanged = bool((rounds[-1][0] == rounds[-2][0]).all())
        return Solution(network, rounds, converged=self.tol is None and unchanged)

    def _e_step(self, rows: Any, network: Any) -> tuple[Any, float]:
        """Soft: with each gap's doubt. Hard: with its best guess. And the log-likelihood."""
        if self.e_step == "soft":
            return rows.expect(network)
        statistics = rows.summarise(rows.best_guess(network)[None])
        return statistics, float(rows.log_likelihood(network).mean())

    def _prepare(
        self, problem: Problem, rng: np.random.Generator
    ) -> tuple[Any, Callable[..., Search]]:
        """The rows and the search, with the safeguards."""
        layout, rules = problem.layout, problem.constraints
        if layout.discrete:
            rows: Any = DiscreteRows(problem.values, layout, rules.tier, int(rng.integers(2**32)))
        else:
            scores = with_normal_scores(problem.values, self._skewed(problem))
            rows = GaussianRows(scores, layout, PRIOR_PEOPLE * self.safeguards)
        rules = replace(rules, allowed=rules.allowed & ~self._too_few(problem))
        # Expected statistics understate a new arc by about the share of rows that lack one end.
        discount = rows.penalty_shares() if self.safeguards else np.ones(rules.allowed.shape)
        return rows, partial(Search, rules=rules, discount=discount, afresh=layout.discrete)

    def _solve(self, problem: Problem, rng: np.random.Generator) -> Solution:
        """Given the graph, run soft EM to the end for the regressions, in the user's units."""
        solution, skewed = self._learn_graph(problem, rng), self._skewed(problem).any()
        if problem.layout.discrete or (self.e_step == "hard" and not skewed):
            return solution
        rows, previous = (
            GaussianRows(problem.values, problem.layout, PRIOR_PEOPLE * self.safeguards),
            -np.inf,
        )
        network = rows.start() if skewed else solution.network
        for _ in range(MAX_PARAMETER_ROUNDS):
            moments, log_likelihood = rows.expect(network)
            network = moments.fit(solution.network.parents)
            if abs(log_likelihood - previous) < PARAMETER_TOLERANCE:
                return replace(solution, network=network)
            previous = log_likelihood
        return replace(solution, network=network, converged=False)

    def _skewed(self, problem: Problem) -> np.ndarray:
        scores = (problem.layout.n_levels == 0) & self.safeguards
        return scores & skewed_columns(problem.values) if scores.any() else scores

    def _too_few(self, problem: Problem) -> np.ndarray:
        return (rows_in_common(problem.values) < MIN_ROWS) & self.safeguards

    def _record(self, problem: Problem, solution: Solution) -> None:
        layout, allowed = problem.layout, problem.constraints.allowed
        self.converged_, self.n_iter_ = solution.converged, len(solution.rounds) - 1
        self._rounds = (solution.rounds, layout, problem.constraints)
        self.skewed_ = [layout.names[node] for node in np.flatnonzero(self._skewed(problem))]
        possible, common = np.triu(allowed | allowed.T), rows_in_common(problem.values)
        pairs = np.argwhere(possible & self._too_few(problem))
        self.not_assessable_ = pd.DataFrame(
            [(layout.names[a], layout.names[b], int(common[a, b])) for a, b in pairs],
            columns=["first", "second", "rows"],
        )
        if self.skewed_:
            self.report_.append(
                f"Skewed, so searched as normal scores: {checks.some(self.skewed_, 4)}."
            )
        if len(pairs):
            self.report_.append(
                f"{len(pairs):,} pairs have under {MIN_ROWS} rows in common and cannot "
                "be assessed. They are listed in not_assessable_."
            )
        if not layout.discrete and self.e_step == "soft":
            chance = special.chdtrc(1, np.log(len(problem.values))) * (possible.sum() - len(pairs))
            self.report_.append(
                f"Unrelated variables could give up to about {chance:.0f} arcs by chance."
            )
        if not self.converged_ and self.tol is not None:
            message = "Structural EM had not settled when it stopped. Raise max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    @property
    def history_(self) -> pd.DataFrame:
        """By round: ``arcs``, ``log_likelihood`` and ``graph``."""
        check_is_fitted(self)
        rounds, layout, constraints = self._rounds
        rows = [
            (int(parents.sum()), log_likelihood, bare_graph(parents, layout, constraints))
            for parents, log_likelihood in rounds
        ]
        return pd.DataFrame(rows, columns=["arcs", "log_likelihood", "graph"]).rename_axis("round")
