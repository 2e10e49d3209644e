"""A topic model of check-ins: areas are documents, categories words, lifestyles topics."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import xlogy
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from helpers import checks
from helpers.repeat import Seed, generator
from helpers.topics.data.alignment import order_rows
from helpers.topics.data.checking import check_counts
from helpers.topics.data.names import name_by_largest

MAX_LIFESTYLES = 500
# Half an extra check-in for each lifestyle (Jeffreys' prior) keeps every mix off zero.
MIX_PRIOR = 0.5


def em_step(
    counts: np.ndarray,
    mix: np.ndarray,
    profiles: np.ndarray,
    mix_prior: np.ndarray | float,
    profile_prior: np.ndarray | float,
) -> tuple[np.ndarray, np.ndarray]:
    """One round of EM for the mixes L and the profiles β, with priors as extra check-ins.

    The responsibility of lifestyle k for a check-in of category c in area i is
    L[i, k] β[k, c] / (Lβ)[i, c]. Its sums over c and over i are matrix products, so the
    three-way table is never built.

    Parameters
    ----------
    counts, mix, profiles : array
        Area by category, area by lifestyle, and lifestyle by category.
    mix_prior, profile_prior : array or float
        Extra check-ins, added before each is scaled to shares. 0 gives maximum likelihood.

    Returns
    -------
    mix, profiles : array

    Examples
    --------
    >>> import numpy as np
    >>> from helpers import topics
    >>> counts, profiles = np.array([[3.0, 1.0]]), np.array([[0.9, 0.1], [0.1, 0.9]])
    >>> topics.em_step(counts, np.array([[0.5, 0.5]]), profiles, 0, 0)[0].round(2).tolist()
    [[0.7, 0.3]]
    """
    surprise = mix @ profiles
    np.divide(counts, surprise, out=surprise)
    return (
        shares(mix * (surprise @ profiles.T) + mix_prior),
        shares(profiles * (mix.T @ surprise) + profile_prior),
    )


def city_prior(counts: np.ndarray) -> np.ndarray:
    """As many extra check-ins as there are categories, shared out as in the average area."""
    n_categories = counts.shape[1]
    # Each well-measured area has one vote, so that the busiest cannot speak for the city.
    votes = 1 / (counts.sum(axis=1) + n_categories)
    return n_categories * shares((votes @ counts + votes.mean())[None])


def starting_point(
    counts: np.ndarray, n_lifestyles: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Start from even mixes, and from the profiles of well-measured areas that differ most."""
    candidates = shares(counts + city_prior(counts))
    roots = np.sqrt(candidates)
    unexplained = np.ones(len(roots))
    directions = np.zeros((n_lifestyles, counts.shape[1]))
    chosen = []
    for k in range(n_lifestyles):
        if unexplained.max() < 1e-9:
            # More lifestyles than the table has dimensions: go round again.
            unexplained[:], directions[:] = 1, 0
        chosen.append(np.argmax(unexplained * rng.uniform(0.8, 1, len(roots))))
        direction = roots[chosen[-1]] - (directions @ roots[chosen[-1]]) @ directions
        directions[k] = direction / np.linalg.norm(direction)
        unexplained -= (roots @ directions[k]) ** 2
    # A power of its own keeps each lifestyle apart from one that starts from the same area.
    powers = rng.uniform(0.9, 1.1, (n_lifestyles, 1))
    mix = np.full((len(counts), n_lifestyles), 1 / n_lifestyles)
    return mix, shares(candidates[chosen] ** powers)


def shares(table: np.ndarray) -> np.ndarray:
    """Scale each row to add up to 1."""
    return table / table.sum(axis=1, keepdims=True)


def _run_rounds(n_rounds: int, *tables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Single precision halves the time, and each round of EM forgets the last one's rounding."""
    counts, mix, profiles, prior = (table.astype(np.float32) for table in tables)
    for _ in range(n_rounds):
        mix, profiles = em_step(counts, mix, profiles, MIX_PRIOR, prior)
    return shares(mix.astype(float)), shares(profiles.astype(float))


@dataclass(eq=False, repr=False)
class Lifestyles(BaseEstimator):
    """Describe each area as a mix of lifestyles, and each lifestyle by where it checks in.

    EM maximises the likelihood of ``counts[i] ~ Multinomial(mix[i] @ profiles)`` under weak
    Dirichlet priors. An area with no check-ins gets the city's average mix.

    Parameters
    ----------
    n_lifestyles : int
        The paper's K.
    max_iter : int
        The most rounds of EM.
    tol : float
        Stop when a round adds less than this share of what lifestyles have explained: the
        log-likelihood gained over a model in which all areas are alike.
    random_state : int, Generator or None
        The seed of the starting point.

    Attributes
    ----------
    mix_ : DataFrame
        The paper's L: area by lifestyle. Lifestyles are named after their commonest categories,
        and come largest first.
    profiles_ : DataFrame
        The paper's β: lifestyle by category.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import topics
    >>> counts = pd.DataFrame({"Gym": [90, 0, 40], "Pub": [0, 80, 30]}, index=["A", "B", "C"])
    >>> topics.Lifestyles(2).fit(counts).mix_.round(1).loc["C"].tolist()
    [0.6, 0.4]
    """

    n_lifestyles: int = 8
    _: KW_ONLY
    max_iter: int = 2000
    tol: float = 1e-4
    random_state: Seed = 0

    def fit(self, counts: pd.DataFrame) -> Self:
        """Fit the model to area-by-category ``counts``.

        Parameters
        ----------
        counts : DataFrame
            Area by category.

        Returns
        -------
        The fitted model.

        Examples
        --------
        >>> from helpers import topics
        >>> city = topics.synthetic.make_study(40, 20_000)
        >>> topics.Lifestyles(3).fit(city.counts).mix_.shape
        (40, 3)
        """
        checks.require_whole("n_lifestyles", self.n_lifestyles, 1, MAX_LIFESTYLES)
        checks.require_whole("max_iter", self.max_iter, 1)
        counts = check_counts(counts)
        # In this order, neither the seed nor rounding depends on how the user sorted her table.
        ordered = counts.iloc[order_rows(counts.to_numpy()), order_rows(counts.to_numpy().T)]
        mix, profiles = self._run_em(np.ascontiguousarray(ordered))

        active = ordered.any(axis=1).to_numpy()
        mix[~active] = mix[active].mean(axis=0)
        by_size = np.argsort(-mix.sum(axis=0).round(6), kind="stable")
        self.profiles_ = pd.DataFrame(profiles[by_size], columns=ordered.columns)[counts.columns]
        self.profiles_.index = pd.Index(name_by_largest(self.profiles_), name="lifestyle")
        self.mix_ = pd.DataFrame(mix[:, by_size], ordered.index, self.profiles_.index).loc[
            counts.index
        ]
        return self

    def _run_em(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mix, profiles = starting_point(counts, self.n_lifestyles, generator(self.random_state))
        prior, by_category = city_prior(counts), counts.sum(axis=0)
        all_alike = xlogy(by_category, by_category / by_category.sum()).sum()
        before, self.n_iter_, self.converged_ = -np.inf, 0, False
        while self.n_iter_ < self.max_iter and not self.converged_:
            # A logarithm of the whole table costs as much as a round, so look only now and then.
            n_rounds = min(10, self.max_iter - self.n_iter_)
            mix, profiles = _run_rounds(n_rounds, counts, mix, profiles, prior)
            self.n_iter_ += n_rounds
            fit = np.vdot(counts, np.log(mix @ profiles))
            now = fit + MIX_PRIOR * np.log(mix).sum() + (prior * np.log(profiles)).sum()
            enough = self.tol * max(abs(fit - all_alike), len(counts))
            self.converged_, before = bool(now - before < enough * n_rounds), now
        if not self.converged_:
            warnings.warn(
                f"Lifestyles had not settled after {self.max_iter} rounds. Raise max_iter.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return mix, profiles

    def perplexity(self, counts: pd.DataFrame) -> float:
        """How hard it is to guess the category of other check-ins from the fitted areas.

        A perplexity of 100 is as hard as choosing among 100 equally likely categories.

        Parameters
        ----------
        counts : DataFrame
            Area by category, best from check-ins that the fit did not see.

        Returns
        -------
        float

        Examples
        --------
        >>> import pandas as pd
        >>> from helpers import topics
        >>> counts = pd.DataFrame({"Gym": [50, 20], "Pub": [50, 20]}, index=["A", "B"])
        >>> round(topics.Lifestyles(1).fit(counts).perplexity(counts), 2)
        2.0
        """
        check_is_fitted(self, "mix_")
        counts = check_counts(counts)
        checks.refuse_any(
            [
                *counts.index.difference(self.mix_.index),
                *counts.columns.difference(self.profiles_.columns),
            ],
            "The model was not fitted to",
        )
        chances = self.mix_.loc[counts.index] @ self.profiles_[counts.columns]
        return float(np.exp(-xlogy(counts, chances).sum().sum() / counts.sum().sum()))
