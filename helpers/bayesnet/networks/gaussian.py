"""Linear Gaussian networks: each score is a regression on its parents.

A category (an arm, sex) has no parents. It enters the regressions as one dummy column for each
level but the first, so arrays here run over *columns*, of which a node owns one or more.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from helpers import checks
from helpers.bayesnet import _gaussian_kernels as kernels
from helpers.bayesnet._regression_kernels import Correlations, score_toggles
from helpers.bayesnet.data.layout import Layout, rows_in_common

MAX_EXPANDED_CELLS = 200_000_000
_NO_NOISE = np.empty(0)


def column_owners(layout: Layout) -> np.ndarray:
    """The node that each column belongs to."""
    return np.repeat(np.arange(len(layout.names)), np.maximum(layout.n_levels - 1, 1))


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
        owners = column_owners(self.layout)
        n_scores = int((self.layout.n_levels == 0).sum())
        return len(owners) + n_scores + int(self.parents[:, owners].sum())

    def plausible(self, n_observed: np.ndarray, rng: np.random.Generator) -> "GaussianNetwork":
        """Draw parameters from their approximate posterior, given each node's number of answers."""
        owners, mean = column_owners(self.layout), self.moments.mean
        intercept, slopes, variance = (
            self.intercept.copy(),
            self.slopes.copy(),
            self.variance.copy(),
        )
        for column in np.flatnonzero(self.layout.n_levels[owners] == 0):
            causes, n = (
                np.flatnonzero(self.parents[owners[column], owners]),
                n_observed[owners[column]],
            )
            variance[column] *= n / rng.chisquare(max(n - len(causes) - 1, 3))
            error = np.sqrt(variance[column] / n) * rng.normal(size=len(causes) + 1)
            root = np.linalg.cholesky(self.moments.covariance[np.ix_(causes, causes)])
            change = np.linalg.solve(root.T, error[1:])
            slopes[column, causes] += change
            intercept[column] += error[0] - change @ mean[causes]
        shares = {node: rng.dirichlet(p * n_observed[node]) for node, p in self.shares.items()}
        return replace(self, intercept=intercept, slopes=slopes, variance=variance, shares=shares)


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

    def for_search(self) -> tuple[Callable[..., None], Correlations]:
        first = np.searchsorted(column_owners(self.layout), np.arange(len(self.layout.names) + 1))
        size = len(self.mean)
        return score_toggles, Correlations(
            n_rows=self.n_rows,
            first=first,
            correlation=np.ascontiguousarray(self._correlation),
            swept=np.empty((size, size)),
            variance=np.empty(size),
            columns=np.empty(size, dtype=np.int64),
        )

    def fit(self, parents: np.ndarray) -> GaussianNetwork:
        """Least squares for every node at once, with the lists of parents padded to one length."""
        owners, correlation = column_owners(self.layout), self._correlation
        linked = parents[np.ix_(owners, owners)]
        causes = np.argsort(~linked, axis=1, kind="stable")[:, : linked.sum(axis=1).max()]
        real = np.take_along_axis(linked, causes, axis=1)
        among = correlation[causes[:, :, None], causes[:, None, :]]
        among = np.where(real[:, :, None] & real[:, None, :], among, np.eye(causes.shape[1]))
        with_child = np.take_along_axis(correlation, causes, axis=1) * real
        standard = np.linalg.solve(among, with_child[:, :, None])[:, :, 0]
        slopes, scale = np.zeros_like(correlation), np.sqrt(self.covariance.diagonal())
        np.put_along_axis(slopes, causes, standard, axis=1)
        slopes *= scale[:, None] / scale
        variance = scale**2 * np.maximum(1 - (standard * with_child).sum(axis=1), 1e-10)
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
    ``prior`` is the number of imaginary people in whom all columns are unrelated.
    """

    def __init__(self, values: np.ndarray, layout: Layout, prior: float = 0.0) -> None:
        self.values, self.layout, self.prior = values, layout, prior
        self._owners = column_owners(layout)
        self._is_score = layout.n_levels[self._owners] == 0
        self._person, self._expanded = self._expand()
        self._first_row = np.searchsorted(self._person, np.arange(len(values)))
        columns = self._columns(self._expanded)
        gaps = np.isnan(columns)
        n_observed = np.maximum(len(gaps) - gaps.sum(axis=0), 1)
        self._centre = np.where(gaps, 0, columns).sum(axis=0) / n_observed
        self._centred = np.where(gaps, 0, columns - self._centre)
        variance = np.einsum("ij,ij->j", self._centred, self._centred) / n_observed
        self._variance = np.where(variance > 1e-24 * self._centre**2, variance, 1.0)
        self._gap_start = np.append(0, np.cumsum(gaps.sum(axis=1)))
        self._gap_column = (gaps.shape[1] - 1 - np.nonzero(gaps[:, ::-1])[1]).astype(np.uint64)

    def penalty_shares(self) -> np.ndarray:
        """Twice the share of rows with both ends observed, at most 1: arcs here come cheap."""
        return np.minimum(1, 2 * rows_in_common(self.values) / len(self.values))

    def start(self) -> GaussianNetwork:
        """The empty graph, with the observed means and variances."""
        moments = Moments(self.layout, len(self.values), self._centre, np.diag(self._variance))
        return moments.fit(np.zeros((len(self.layout.names),) * 2, dtype=bool))

    def expect(self, network: GaussianNetwork, seed: int = 0) -> tuple[Moments, float]:
        """The soft E-step, which is exact and needs no seed; and the mean log-likelihood."""
        weight = np.ones(len(self._person))
        if len(self._person) > len(self.values):
            weight = self._mix(self._condition(network, weight)[2])[1]
        table, spread, log_density = self._condition(network, weight)
        return self._moments(table, weight, spread), float(self._mix(log_density)[0].mean())

    def improve(self, network: GaussianNetwork) -> tuple[GaussianNetwork, float]:
        """One round of EM for the parameters alone; and the mean log-likelihood before it."""
        moments, log_likelihood = self.expect(network)
        return moments.fit(network.parents), log_likelihood

    def summarise(self, tables: np.ndarray) -> Moments:
        """The statistics of a stack of filled tables, which share each person's weight."""
        table = self._columns(tables.reshape(-1, tables.shape[-1])) - self._centre
        return self._moments(table, np.full(len(table), 1 / len(tables)), 0.0)

    def log_likelihood(self, network: GaussianNetwork) -> np.ndarray:
        """The log density of each person's observed cells."""
        return self._mix(self._condition(network, np.ones(len(self._person)))[2])[0]

    def best_guess(self, network: GaussianNetwork) -> np.ndarray:
        """Each missing score's conditional mean, and the most probable missing categories."""
        table, _, log_density = self._condition(network, np.ones(len(self._person)))
        weight = self._mix(log_density)[1]
        means = np.add.reduceat(table * weight[:, None], self._first_row)
        return self._as_values(means, self._best_rows(log_density))

    def draw(self, network: GaussianNetwork, rng: np.random.Generator) -> np.ndarray:
        """One table with the gaps drawn from their posterior."""
        ones = np.ones(len(self._person))
        rows = self._best_rows(self._condition(network, ones)[2] + rng.gumbel(size=len(ones)))
        table = self._condition(network, ones, rng.normal(size=len(self._gap_column)))[0]
        return self._as_values(table[rows], rows)

    def _expand(self) -> tuple[np.ndarray, np.ndarray]:
        person, expanded = np.arange(len(self.values)), self.values
        for node in np.flatnonzero(self.layout.n_levels):
            unknown = np.isnan(expanded[:, node])
            if unknown.any():
                n_levels = self.layout.n_levels[node]
                copies = np.where(unknown, n_levels, 1)
                what = "cells (each row once for every combination of its missing categories)"
                checks.require_size(what, int(copies.sum()) * len(self._owners), MAX_EXPANDED_CELLS)
                person, expanded = np.repeat(person, copies), np.repeat(expanded, copies, axis=0)
                expanded[np.repeat(unknown, copies), node] = np.tile(range(n_levels), unknown.sum())
        return person, expanded

    def _columns(self, values: np.ndarray) -> np.ndarray:
        columns = np.take(values, self._owners, axis=1)
        level = 1 + np.arange(len(self._owners)) - np.searchsorted(self._owners, self._owners)
        dummies = ~self._is_score
        columns[:, dummies] = columns[:, dummies] == level[dummies]
        return columns

    def _as_values(self, table: np.ndarray, rows: np.ndarray) -> np.ndarray:
        values = self._expanded[rows]
        values[:, self.layout.n_levels == 0] = (table + self._centre)[:, self._is_score]
        return np.where(np.isnan(self.values), values, self.values)

    def _condition(
        self, network: GaussianNetwork, weight: np.ndarray, noise: np.ndarray = _NO_NOISE
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The filled, centred table; the gaps' summed covariance; and each row's log density."""
        scores = self._is_score
        deviation = np.sqrt(network.variance[scores])
        whiten = (np.eye(len(scores)) - network.slopes)[scores] / deviation[:, None]
        shift = network.intercept[scores] / deviation - whiten @ self._centre
        precision, table = whiten.T @ whiten, self._centred.copy()
        pull = table @ -precision
        pull += shift @ whiten
        size, gaps = len(scores), (self._gap_start, self._gap_column)
        spread, log_density = np.zeros((size, size)), np.zeros(len(table))
        scratch = np.zeros(size, dtype=np.uint64), np.zeros((3 + size, size + 1))
        kernels.condition(
            table, pull, precision, *gaps, weight, noise, spread, log_density, *scratch
        )
        residuals = table @ whiten.T
        residuals -= shift
        n_observed = len(deviation) - np.diff(self._gap_start)
        log_density -= 0.5 * np.einsum("ij,ij->i", residuals, residuals)
        log_density -= np.log(deviation).sum() + 0.5 * np.log(2 * np.pi) * n_observed
        for node, shares in network.shares.items():
            log_density += np.log(shares)[self._expanded[:, node].astype(int)]
        return table, spread, log_density

    def _mix(self, log_density: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sum over each person's rows: their log-likelihood, and the posterior of each row."""
        if len(log_density) == len(self.values):
            return log_density, np.ones(len(log_density))
        total = np.logaddexp.reduceat(log_density, self._first_row)
        return total, np.exp(log_density - total[self._person])

    def _best_rows(self, merit: np.ndarray) -> np.ndarray:
        return np.lexsort((-merit, self._person))[self._first_row]

    def _moments(
        self, table: np.ndarray, weight: np.ndarray, spread: np.ndarray | float
    ) -> Moments:
        n_rows = len(self.values)
        mean = weight @ table / n_rows
        weighted = table if len(table) == n_rows else table * weight[:, None]
        scatter = weighted.T @ table + spread - n_rows * np.outer(mean, mean)
        # Even without a prior, a trace of one keeps collinear guesses solvable.
        scatter += np.diag(max(self.prior, 1e-10 * n_rows) * self._variance)
        return Moments(self.layout, n_rows, mean + self._centre, scatter / (n_rows + self.prior))
