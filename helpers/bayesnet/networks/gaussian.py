"""Linear Gaussian networks: each score is a regression on its parents.

A category (an arm, sex) has no parents. It enters the regressions as one dummy column for each
level but the first, so arrays here run over *columns*, of which a node owns one or more.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from helpers import checks
from helpers.bayesnet.data.layout import Layout, pairwise_correlations, rows_in_common
from helpers.bayesnet.data.skew import percentiles
from helpers.bayesnet.networks.regressions import SMALLEST_VARIANCE, condition, regression_bics

MAX_EXPANDED_CELLS = 200_000_000  # 1.6 GB


@dataclass(frozen=True)
class GaussianNetwork:
    """``x[i] = intercept[i] + slopes[i] @ x + noise``, with ``variance[i]`` for the noise."""

    layout: Layout
    parents: np.ndarray
    intercept: np.ndarray
    slopes: np.ndarray
    variance: np.ndarray
    shares: dict[int, np.ndarray]  # by node: the probability of each level of a category
    moments: "Moments"

    @property
    def n_parameters(self) -> int:
        """A mean or share for each column, a variance for each score, and the slopes."""
        owners, n_scores = self.layout.owners, int((self.layout.n_levels == 0).sum())
        return len(owners) + n_scores + int(self.parents[:, owners].sum())


@dataclass(frozen=True)
class Moments:
    """The sufficient statistics: the columns' means and covariances, expected or filled in."""

    layout: Layout
    n_rows: int
    mean: np.ndarray
    covariance: np.ndarray

    @cached_property
    def _correlation(self) -> np.ndarray:
        scale = np.sqrt(self.covariance.diagonal())
        return self.covariance / scale / scale[:, None]

    def bics(self, family: np.ndarray, wanted: np.ndarray, discount: np.ndarray) -> np.ndarray:
        statistics, size = (self._correlation, self.layout.first, self.n_rows), len(self.mean)
        bics, *scratch = np.empty(len(wanted)), np.empty(size, int), np.empty((size, size))
        regression_bics(*statistics, family, wanted, discount, bics, *scratch)
        return bics

    def fit(self, parents: np.ndarray) -> GaussianNetwork:
        """Least squares: regress each column on its parents' columns."""
        owners, correlation = self.layout.owners, self._correlation
        standard, scale = np.zeros_like(correlation), np.sqrt(self.covariance.diagonal())
        for column, causes in enumerate(parents[owners][:, owners]):
            among = correlation[causes]
            standard[column, causes] = np.linalg.solve(among[:, causes], among[:, column])
        slopes, explained = standard * scale[:, None] / scale, (standard * correlation).sum(axis=1)
        variance = scale**2 * np.maximum(1 - explained, SMALLEST_VARIANCE)
        shares = {}
        for node in np.flatnonzero(self.layout.n_levels):
            later = self.mean[owners == node]
            counts = self.n_rows * np.append(1 - later.sum(), later) + 1 / (len(later) + 1)
            shares[int(node)] = counts / counts.sum()
        intercept = self.mean - slopes @ self.mean
        return GaussianNetwork(self.layout, parents, intercept, slopes, variance, shares, self)


class GaussianRows:
    """A table prepared for inference. It is fastest in ``canonical_order``.

    A row whose category is missing is laid out once for each level that it could have had.
    ``prior`` is a number of imaginary people in whom all columns are unrelated. In them a column
    varies only by what it does not share with its closest partner. With its whole variance they
    would act as measurement error, and blur a chain of close measures such as body weights.
    """

    def __init__(self, values: np.ndarray, layout: Layout, prior: float = 0.0) -> None:
        self.values, self.layout = values, layout
        self._is_score = layout.n_levels[layout.owners] == 0
        self._person, self._expanded = self._expand()
        self._first_row = np.searchsorted(self._person, np.arange(len(values)))
        columns = self._columns(self._expanded)
        self._gaps = np.isnan(columns)
        n_observed = np.maximum((~self._gaps).sum(axis=0), 1)
        self._centre = np.nansum(columns, axis=0) / n_observed
        self._centred = np.where(self._gaps, 0, columns - self._centre)
        variance = (self._centred**2).sum(axis=0) / n_observed
        # A resample can leave a column constant, or empty.
        self._variance = np.where(variance > 1e-24 * self._centre**2, variance, 1.0)
        # By ranks, or one extreme person could make two columns look like close partners.
        shared = (pairwise_correlations(percentiles(columns)) ** 2).max(axis=1) if prior else 0
        unshared = np.maximum(prior * (1 - shared) / len(values), SMALLEST_VARIANCE)
        self._prior = np.diag(unshared * self._variance)

    def penalty_shares(self) -> np.ndarray:
        """Twice the share of rows with both ends observed, at most 1: arcs here come cheap."""
        return np.minimum(1, 2 * rows_in_common(self.values) / len(self.values))

    def start(self) -> GaussianNetwork:
        """The empty graph, with the observed means and variances."""
        moments = Moments(self.layout, len(self.values), self._centre, np.diag(self._variance))
        return moments.fit(np.zeros((len(self.layout.names),) * 2, dtype=bool))

    def expect(self, network: GaussianNetwork) -> tuple[Moments, float]:
        """The soft E-step: the filled table's moments plus the doubt. And the log-likelihood."""
        table, doubt, log_density = self._condition(network)
        log_likelihood, weight = self._mix(log_density)
        if len(weight) > len(self.values):  # each possible category adds doubt by its posterior
            doubt = self._condition(network, weight)[1]
        return self._moments(table, weight, doubt), float(log_likelihood.mean())

    def summarise(self, tables: np.ndarray) -> Moments:
        """The statistics of a stack of filled tables, which share each person's weight."""
        table = self._columns(tables.reshape(-1, tables.shape[-1])) - self._centre
        return self._moments(table, np.full(len(table), 1 / len(tables)), 0.0)

    def log_likelihood(self, network: GaussianNetwork) -> np.ndarray:
        """The log density of each person's observed cells."""
        return self._mix(self._condition(network)[2])[0]

    def best_guess(self, network: GaussianNetwork) -> np.ndarray:
        """Each missing score's conditional mean, and the most probable missing categories."""
        table, _, log_density = self._condition(network)
        guesses = self._expanded
        if len(table) > len(self.values):
            table = np.add.reduceat(table * self._mix(log_density)[1][:, None], self._first_row)
            guesses = guesses[np.lexsort((-log_density, self._person))[self._first_row]]
        scores = (table + self._centre)[:, self.layout.first[:-1]]
        return np.where(np.isnan(guesses), scores, guesses)

    def _expand(self) -> tuple[np.ndarray, np.ndarray]:
        person, expanded = np.arange(len(self.values)), self.values
        for node in np.flatnonzero(self.layout.n_levels):
            unknown, n_levels = np.isnan(expanded[:, node]), self.layout.n_levels[node]
            copies = np.where(unknown, n_levels, 1)
            what = "cells (each row once for every combination of its missing categories)"
            checks.require_size(what, copies.sum() * len(self._is_score), MAX_EXPANDED_CELLS)
            person, expanded = np.repeat(person, copies), np.repeat(expanded, copies, axis=0)
            expanded[np.repeat(unknown, copies), node] = np.tile(range(n_levels), unknown.sum())
        return person, expanded

    def _columns(self, values: np.ndarray) -> np.ndarray:
        """Scores as they are, and each category as its dummies."""
        columns = values.take(self.layout.owners, axis=1)
        level = 1 + np.arange(len(self._is_score)) - self.layout.first[self.layout.owners]
        return np.where(self._is_score, columns, columns == level)

    def _condition(
        self, network: GaussianNetwork, weight: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The filled, centred table; the gaps' summed covariance; and each row's log density."""
        scores = self._is_score
        deviation = np.sqrt(network.variance[scores])
        # The network says that whiten @ row - shift is independent noise of variance 1.
        whiten = (np.eye(len(scores)) - network.slopes)[scores] / deviation[:, None]
        shift = network.intercept[scores] / deviation - whiten @ self._centre
        precision = whiten.T @ whiten
        pull = shift @ whiten - self._centred @ precision
        weight = np.ones(len(pull)) if weight is None else weight
        means, doubt, log_determinant = condition(self._gaps, pull, precision, weight)
        table = self._centred + means
        noise, n_observed = table @ whiten.T - shift, len(deviation) - self._gaps.sum(axis=1)
        log_density = log_determinant - np.vecdot(noise, noise) - n_observed * np.log(2 * np.pi)
        log_density = log_density / 2 - np.log(deviation).sum()
        for node, shares in network.shares.items():
            log_density += np.log(shares)[self._expanded[:, node].astype(int)]
        return table, doubt, log_density

    def _mix(self, log_density: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sum over each person's rows: their log-likelihood, and the posterior of each row."""
        total = np.logaddexp.reduceat(log_density, self._first_row)
        return total, np.exp(log_density - total[self._person])

    def _moments(self, table: np.ndarray, weight: np.ndarray, doubt: np.ndarray | float) -> Moments:
        n_rows = len(self.values)
        mean = weight @ table / n_rows
        covariance = (table.T * weight @ table + doubt) / n_rows - np.outer(mean, mean)
        return Moments(self.layout, n_rows, mean + self._centre, covariance + self._prior)
