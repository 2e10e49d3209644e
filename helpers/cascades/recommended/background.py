"""The background: the chance that a trial succeeds when nobody has an influence on it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, sparse
from scipy.sparse.linalg import splu
from scipy.special import expit

from helpers.cascades.data.checking import Floats, Ints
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
        rows, columns = routine.levels
        routines = self.routine.reindex(index=rows, columns=columns, fill_value=0.0).to_numpy()
        dates = self.dates.reindex(seen.days["day"], fill_value=0.0).to_numpy()
        slopes = measures.assign(intercept=1.0).dot(self.slopes).to_numpy()
        return expit(slopes + routines[tuple(routine.codes)] + dates)

    def score(self, seen: TrialExposures, miss: Floats | float = 1.0) -> float:
        """Return the mean log-likelihood per trial, given the chance that all senders miss."""
        failure = (1 - self.predict(seen)) * miss
        return float(np.log(np.where(seen.days["success"], 1 - failure, failure)).mean())


class BackgroundRegression:
    """The most likely background, together with the most likely influence between given blocks.

    A trial fails with probability ``(1 - b) * prod(1 - p)``, which is ``exp(-hazard)``. Each
    sender adds a force of ``-log(1 - p)`` to the hazard, and ``logit(b)`` is a sum of terms.
    Without a `block` for each person, the background is fitted as if nobody had influence.
    """

    def __init__(self, seen: TrialExposures, block: Ints | None = None, n_blocks: int = 1) -> None:
        measures, routine = seen._background_terms()
        measures = measures.assign(intercept=1.0)[["intercept", *measures]]
        date, dates = pd.factorize(seen.days["day"], sort=True)
        n_routines = np.prod(routine.levshape)
        self._terms = sparse.hstack(
            [
                _one_hot(np.ravel_multi_index(routine.codes, routine.levshape), n_routines),
                _one_hot(date, len(dates)),
                sparse.csr_array(measures.to_numpy()),
            ]
        )
        self._senders = sparse.csr_array((seen.n_trials, 0))
        if block is not None:
            cell = (block[seen.source] * n_blocks + block[seen.target])[seen.contact_arc]
            self._senders = sparse.csr_array(
                (np.ones(len(cell)), (seen.contact_day, cell)), (seen.n_trials, n_blocks**2)
            )
        self._success = seen.days["success"].to_numpy()
        weights, self._force, self.log_likelihood = self._maximise()
        self.chance = expit(self._terms @ weights)
        self.of_activations = self.chance[seen.activation_day]
        routines, by_date, slopes = np.split(weights, [n_routines, n_routines + len(dates)])
        self.result = Background(
            pd.Series(slopes, measures.columns),
            pd.DataFrame(routines.reshape(routine.levshape), *routine.levels),
            pd.Series(by_date, dates),
        )

    def _maximise(self) -> tuple[Floats, Floats, float]:
        n_terms, n_forces = self._terms.shape[1], self._senders.shape[1]
        # The optimiser is quick when it measures each parameter in about its standard error.
        information = [self._terms.power(2).sum(axis=0) / 4, self._senders.power(2).sum(axis=0)]
        unit = 1 / np.sqrt(np.concatenate(information) + RIDGE)

        def loss(scaled: Floats) -> tuple[float, Floats]:
            weights, force = np.split(scaled * unit, [n_terms])
            odds = np.exp((self._terms @ weights).clip(-30, 30))
            hazard = np.log1p(odds) + self._senders @ force
            success = -np.expm1(-hazard)
            fit = np.where(self._success, np.log(success), -hazard).sum()
            slope = self._success / success - 1  # of each trial's log-likelihood, in its hazard
            by_term = (slope * odds / (1 + odds)) @ self._terms - RIDGE * weights
            gradient = np.append(by_term, slope @ self._senders)
            return RIDGE / 2 * weights @ weights - fit, -gradient * unit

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


def _one_hot(code: Ints, size: int) -> sparse.csr_array:
    return sparse.eye_array(size, format="csr")[code]
