"""The background: the chance that a trial succeeds when nobody has an influence on it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, sparse
from scipy.sparse.linalg import splu
from scipy.special import expit

from helpers.cascades.data._indexing import as_matrix
from helpers.cascades.data.checking import Bools, Floats, Ints
from helpers.cascades.data.trials import TrialExposures

#: Keeps a term finite where all of its trials succeed, and is too weak to shrink the others.
RIDGE = 0.1
# The chance that a message works stays below 1 - exp(-20).
_MOST_FORCE = 20.0


@dataclass(frozen=True, eq=False)
class Background:
    """A fitted background, as terms on the logit scale. It is a model's ``background_``.

    Attributes
    ----------
    slopes : pandas.Series
        The ``intercept``, and the weights of ``yesterday`` and the ``week_before``; for adoptions,
        of ``neighbours`` and ``adopted_before``.
    routine : pandas.DataFrame
        One term for each person and day of the week, Monday first. For adoptions, one for each
        cascade and each unconnected part of the network.
    dates : pandas.Series
        One term for each date, by its number from 1 January 1970, or for each period.

    Examples
    --------
    >>> from helpers import cascades
    >>> seen = cascades.exposures_from_messages(*cascades.synthetic.make_programme(0))
    >>> background = cascades.InfluenceBlocks().fit(seen).background_
    >>> print(f"{background.predict(seen).mean():.1f}")
    0.5
    """

    slopes: pd.Series
    routine: pd.DataFrame
    dates: pd.Series

    def predict(self, seen: TrialExposures) -> Floats:
        """Return the background of each row of ``seen.days``. New people and dates are average."""
        measures, routine = seen._background_terms()
        routines = self.routine.reindex(
            routine.levels[0], columns=routine.levels[1], fill_value=0.0
        )
        return expit(
            measures.assign(intercept=1.0).dot(self.slopes).to_numpy()
            + routines.to_numpy()[tuple(routine.codes)]
            + self.dates.reindex(seen.days["day"], fill_value=0.0).to_numpy()
        )

    def score(self, seen: TrialExposures, probability: Floats | float = 0.0) -> float:
        """Return the mean log-likelihood per trial of `seen`, given a `probability` by arc."""
        force = np.broadcast_to(-np.log1p(-probability), len(seen.source))[seen.contact_arc]
        all_miss = np.exp(-np.bincount(seen.contact_day, force, seen.n_trials))
        failure = (1 - self.predict(seen)) * all_miss
        return float(np.log(np.where(seen.days["success"], 1 - failure, failure)).mean())


class BackgroundRegression:
    """The most likely background, together with the most likely influence between given blocks.

    A trial fails with probability ``(1 - b) * prod(1 - p)``, which is ``exp(-hazard)``. Each
    sender adds a force of ``-log(1 - p)`` to the hazard, and ``logit(b)`` is a sum of terms.
    With no blocks, the background is fitted as if nobody had influence. Without a `block` for each
    person, everyone is in the first.
    """

    def __init__(self, seen: TrialExposures, n_blocks: int, block: Ints | int = 0) -> None:
        measures, routine = seen._background_terms()
        date, dates = pd.factorize(seen.days["day"], sort=True)
        trial, n_routines = np.arange(seen.n_trials), np.prod(routine.levshape)
        self._terms = sparse.hstack(
            [
                as_matrix(
                    trial,
                    np.ravel_multi_index(routine.codes, routine.levshape),
                    (len(trial), n_routines),
                ),
                as_matrix(trial, date),
                sparse.csr_array(np.column_stack([np.ones(len(trial)), measures])),
            ]
        )
        block = np.broadcast_to(block, len(seen.people))
        cell = (block[seen.source] * n_blocks + block[seen.target])[seen.contact_arc]
        self._senders = (
            as_matrix(seen.contact_day, cell, (len(trial), n_blocks**2))
            if n_blocks
            else sparse.csr_array((len(trial), 0))
        )
        weights, self._force, self.log_likelihood = self._maximise(seen.days["success"].to_numpy())
        self.chance = expit(self._terms @ weights)
        routines, by_date, slopes = np.split(weights, [n_routines, n_routines + len(dates)])
        self.result = Background(
            pd.Series(slopes, ["intercept", *measures]),
            pd.DataFrame(routines.reshape(routine.levshape), *routine.levels),
            pd.Series(by_date, dates),
        )

    def _maximise(self, succeeded: Bools) -> tuple[Floats, Floats, float]:
        n_terms, n_forces = self._terms.shape[1], self._senders.shape[1]
        # The optimiser is quick when it measures each parameter in about its standard error.
        information = [self._terms.power(2).sum(axis=0) / 4, self._senders.power(2).sum(axis=0)]
        unit = 1 / np.sqrt(np.concatenate(information) + RIDGE)

        def loss(scaled: Floats) -> tuple[float, Floats]:
            weights, force = np.split(scaled * unit, [n_terms])
            odds = np.exp((self._terms @ weights).clip(-30, 30))
            hazard = np.log1p(odds) + self._senders @ force
            success = -np.expm1(-hazard)
            fit = np.where(succeeded, np.log(success), -hazard).sum()
            slope = succeeded / success - 1  # of each trial's log-likelihood, in its hazard
            by_term = (slope * odds / (1 + odds)) @ self._terms - RIDGE * weights
            return RIDGE / 2 * weights @ weights - fit, -np.append(
                by_term, slope @ self._senders
            ) * unit

        limits = (
            np.repeat([[-np.inf, 0], [np.inf, _MOST_FORCE]], [n_terms, n_forces], axis=1) / unit
        )
        best = optimize.minimize(
            loss, 0 * unit, jac=True, bounds=optimize.Bounds(*limits), options={"ftol": 1e-7}
        )
        return (best.x * unit)[:n_terms], (best.x * unit)[n_terms:], -best.fun

    def widening(self) -> Floats:
        """Return how many times wider each p's posterior is than with a known background.

        The sampler holds the background fixed, but it was fitted to the same trials: more
        influence on a block and a lower background for its members explain them almost alike. The
        factor is the ratio of the standard errors with and without that freedom.
        """
        n_forces = self._senders.shape[1]
        failure = (1 - self.chance) * np.exp(-(self._senders @ self._force))
        slopes = sparse.hstack([sparse.diags_array(self.chance) @ self._terms, self._senders])
        # A uniform prior on p has the variance 1/12.
        prior = np.repeat([RIDGE, 12.0], [self._terms.shape[1], n_forces])
        information = slopes.T @ (sparse.diags_array(failure / (1 - failure)) @ slopes)
        information = (information + sparse.diags_array(prior)).tocsc()
        # Routines come first and share no trial, so eliminating in this order keeps it sparse.
        solve = splu(information, permc_spec="NATURAL", diag_pivot_thresh=0).solve
        free = solve(np.eye(len(prior), n_forces, n_forces - len(prior)))[-n_forces:]
        known = np.linalg.inv(information[-n_forces:, -n_forces:].toarray())
        return np.sqrt(np.diag(free) / np.diag(known))
