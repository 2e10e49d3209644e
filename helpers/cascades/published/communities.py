"""The paper's model, CPP, and the one that it is compared with, CSI."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from helpers import checks
from helpers.cascades.data.checking import Floats, Ints
from helpers.cascades.data.exposures import Exposures, require_exposures
from helpers.cascades.em.independent_cascade import fit_arcs
from helpers.cascades.published._cut_search import communities_after, greedy_merges
from helpers.cascades.published.hierarchy import metis_hierarchy, sibling_pairs
from helpers.cascades.roles import assign_roles
from helpers.errors import InputError

# The table of influence between so many takes 200 MB.
MAX_COMMUNITIES = 5_000


@dataclass(eq=False, repr=False)
class _CommunityModel(BaseEstimator):
    """What CPP and CSI share: all but whether failed exposures count."""

    _successes_only: ClassVar[bool]

    hierarchy: pd.Series | None = None
    _: KW_ONLY
    criterion: str = "bic"
    n_blocks: int | None = None
    window: int = 7
    max_iter: int = 5000
    tol: float = 1e-5

    def fit(self, seen: Exposures) -> Self:
        """Fit the model to exposures.

        Parameters
        ----------
        seen : Exposures

        Returns
        -------
        self
        """
        require_exposures(seen)
        if not seen.n_activations:
            raise InputError("No exposure was followed by a success: there is no credit to share.")
        checks.require_choice("criterion", self.criterion, ["bic", "mdl"])
        n = len(seen.people)
        if self.n_blocks is not None:
            checks.require_whole("n_blocks", self.n_blocks, 1, n)
        self.hierarchy_ = metis_hierarchy(seen) if self.hierarchy is None else self.hierarchy
        pairs = sibling_pairs(self.hierarchy_, seen.people)

        probability, self.n_iter_, self.converged_ = fit_arcs(
            seen, self.max_iter, self.tol, self._successes_only
        )
        self.probabilities_ = seen.by_arc(probability=probability)
        tries = seen.successes + (0 if self._successes_only else seen.failures)
        # A further round's estimate is the mean responsibility under this one.
        credit = tries * fit_arcs(seen, 1, 0, self._successes_only, initial=probability)[0]
        merges, fits = greedy_merges(seen.source, seen.target, credit, tries, pairs)

        self.n_traces_ = seen.count_traces(self.window)
        fits, k = fits[::-1], np.arange(1, n + 1)
        self.cuts_ = pd.DataFrame(
            {
                "log_likelihood": fits,
                "bic": -2 * fits + k**2 * np.log(self.n_traces_),
                "mdl": -fits + n * np.log(k) + k**2 / 2 * np.log(tries.sum()),
            },
            index=pd.Index(k, name="blocks"),
        )
        self.n_blocks_ = int(self.n_blocks or self.cuts_[self.criterion].round(6).idxmin())
        checks.require_size("communities", self.n_blocks_, MAX_COMMUNITIES)
        self._store(seen, communities_after(pairs, merges[: n - self.n_blocks_]), credit, tries)
        return self

    def _store(self, seen: Exposures, node: Ints, credit: Floats, tries: Ints) -> None:
        # Communities are numbered from the left of the tree to the right.
        leftwards = np.argsort(self.hierarchy_.reindex(seen.people).map(str), stable=True)
        block = pd.Index(pd.unique(node[leftwards])).get_indexer(node)
        ends, shape = (block[seen.source], block[seen.target]), (self.n_blocks_, self.n_blocks_)
        given, tried = (sparse.coo_array((v, ends), shape).toarray() for v in (credit, tries))
        self.influence_ = (pd.DataFrame(given) / tried).rename_axis(index="from", columns="to")
        self.labels_ = seen.by_person(block)[0].rename("block")
        self.roles_ = assign_roles(self.influence_)


class CPP(_CommunityModel):
    """Community-level physical activity propagation, as Phan et al. (2014) print it.

    EM shares each activation among its possible parents (Eq. 8). Those responsibilities are then
    held fixed, and the influence from one community to another is their mean over the successful
    exposures (Eq. 7). Failed exposures do not count, so the number is a share of the credit and
    not the chance that a message works. Communities are a cut of a hierarchy, found greedily.

    Parameters
    ----------
    hierarchy : pandas.Series, optional
        Each person's path from the root of any tree, one letter for each step. By default,
        `metis_hierarchy`.
    criterion : {"bic", "mdl"}
        "bic" is Eq. 9, with ``k * k`` probabilities for ``k`` communities. "mdl" is a two-part
        code of our own: ``log k`` for each person and half the log of the number of exposures
        for each probability.
    n_blocks : int, optional
        Take the cut with this many communities instead of the best.
    window : int
        The paper's ``w``, in days. It sets the number of traces, which enters the BIC.
    max_iter, tol
        As in `IndependentCascade`.

    Attributes
    ----------
    n_blocks_, n_traces_ : int
    labels_, roles_ : pandas.Series
        The community of each person, and the role of each community by `assign_roles`.
    influence_ : pandas.DataFrame
        From each community (rows) to each community; missing where there was no exposure.
    probabilities_ : pandas.DataFrame
        The estimate for each arc.
    cuts_ : pandas.DataFrame
        The log-likelihood, BIC and description length of each cut on the greedy path.
    hierarchy_ : pandas.Series
    converged_ : bool

    Examples
    --------
    >>> import networkx as nx, pandas as pd
    >>> from helpers import cascades
    >>> events = pd.DataFrame({"cascade": [1, 1, 2], "person": list("ABA"), "time": [0, 3, 0]})
    >>> seen = cascades.exposures_from_cascades(nx.DiGraph([("A", "B")]), events)
    >>> tree = pd.Series({"A": "L", "B": "R"})
    >>> cascades.CPP(tree).fit(seen).influence_.to_numpy()  # one success and one failure
    array([[1.]])
    """

    _successes_only = True


class CSI(_CommunityModel):
    """Community-level social influence (Mehmood et al. 2013), reconstructed from its outline.

    It is `CPP` with Saito's responsibilities, and with failed exposures in the denominator. It
    has the same parameters and attributes.

    Parameters
    ----------
    hierarchy, criterion, n_blocks, window, max_iter, tol
        As in `CPP`.

    Examples
    --------
    >>> import networkx as nx, pandas as pd
    >>> from helpers import cascades
    >>> events = pd.DataFrame({"cascade": [1, 1, 2], "person": list("ABA"), "time": [0, 3, 0]})
    >>> seen = cascades.exposures_from_cascades(nx.DiGraph([("A", "B")]), events)
    >>> cascades.CSI(pd.Series({"A": "L", "B": "R"})).fit(seen).influence_.to_numpy()
    array([[0.5]])
    """

    _successes_only = False
