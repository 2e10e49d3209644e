"""The independent cascade model, with one probability for each arc."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning

from helpers import checks
from helpers.cascades.data._indexing import first_of_each
from helpers.cascades.data.checking import Floats
from helpers.cascades.data.exposures import Exposures, require_exposures
from helpers.cascades.em._em_kernels import fit_each_receiver


@dataclass(eq=False, repr=False)
class IndependentCascade(BaseEstimator):
    """Estimate each arc's probability by the EM of Saito, Nakano and Kimura (2008).

    An activation has probability ``1 - prod(1 - p)`` over its possible parents, and a failed
    exposure ``1 - p``. The model has no background: on messages it gives the senders the credit
    for good days that would have come anyway. `InfluenceBlocks` allows for those.

    Parameters
    ----------
    max_iter : int
    tol : float
        The arcs into one person depend on no others, and are done when none of them moves by this
        much. With 0, run exactly `max_iter` rounds.
    initial : float
        The probability with which every arc starts.

    Attributes
    ----------
    probabilities_ : pandas.DataFrame
        ``source``, ``target`` and ``probability``, for the arcs that were tried.
    log_likelihood_ : float
    n_iter_ : int
        The most rounds that anyone's arcs took.
    converged_ : bool

    Examples
    --------
    >>> import networkx as nx, pandas as pd
    >>> from helpers import cascades
    >>> events = pd.DataFrame({"cascade": [1, 1, 2], "person": list("ABA"), "time": [0, 3, 0]})
    >>> seen = cascades.exposures_from_cascades(nx.DiGraph([("A", "B")]), events)
    >>> cascades.IndependentCascade().fit(seen).probabilities_
      source target  probability
    0      A      B          0.5
    """

    max_iter: int = 5000
    tol: float = 1e-5
    initial: float = 1.0

    def fit(self, seen: Exposures) -> IndependentCascade:
        """Fit the model to exposures.

        Parameters
        ----------
        seen : Exposures

        Returns
        -------
        self
        """
        require_exposures(seen)
        checks.require_between("initial", self.initial, 1e-9, 1)
        probability, self.n_iter_, self.converged_ = fit_arcs(
            seen, self.max_iter, self.tol, successes_only=False, initial=self.initial
        )
        self.probabilities_ = seen.by_arc(probability=probability)
        self.log_likelihood_ = seen.log_likelihood(probability)
        return self


def fit_arcs(
    seen: Exposures, max_iter: int, tol: float, successes_only: bool, initial: Floats | float = 1.0
) -> tuple[Floats, int, bool]:
    """Run Saito's EM, or with `successes_only` the paper's (step 1 of section 2.3).

    Returns each arc's probability, the number of rounds, and whether they converged.
    """
    checks.require_whole("max_iter", max_iter, 1)
    checks.require_between("tol", tol, 0, 1)
    # An arc that never succeeded has probability 0 from the first round on.
    live = np.flatnonzero(seen.successes)
    live = live[np.argsort(seen.target[live], kind="stable")]
    _, first_activation, start, arc = seen.by_receiver
    estimate = np.full(len(seen.source), initial, dtype=float)[live]
    n_iter, converged = fit_each_receiver(
        first_activation,
        start,
        pd.Index(live).get_indexer(arc),
        first_of_each(seen.target[live], len(seen.people)),
        (seen.successes + (0.0 if successes_only else 1.0) * seen.failures)[live],
        estimate,
        successes_only,
        int(max_iter),
        float(tol),
    )
    if tol and not converged:
        warnings.warn(
            f"EM has not converged in {max_iter} rounds. Raise max_iter.",
            ConvergenceWarning,
            stacklevel=3,
        )
    return np.bincount(live, estimate, len(seen.source)).astype(float), n_iter, converged
