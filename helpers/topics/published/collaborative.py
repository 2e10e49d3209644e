"""The collaborative topic model of Wang et al. (2018), as printed."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.repeat import Seed, generator
from helpers.topics.area_model import AreaModel
from helpers.topics.data.alignment import AreaTables
from helpers.topics.data.checking import check_labelled
from helpers.topics.lifestyles import MAX_LIFESTYLES, city_prior, em_step, shares, starting_point
from helpers.topics.published.ridge import choose_penalty, ridge_weights

# The paper gives none of these. Thirty steps nearly settle the topics, and descent gets as many.
EM_STEPS = DESCENT_STEPS = 30
# The Gaussian prior on L, kept weak so that the mixes stay close to what EM found.
MIX_PENALTY = 0.01


@dataclass(eq=False, repr=False)
class CollaborativeTopicModel(AreaModel):
    """The paper's CTM and, given clusters, its CTM + GMM.

    Check-ins follow a topic model, ``X[i] ~ Multinomial(L[i] @ β)``, and outcomes follow
    ``H[i, j] ~ Normal(L[i] @ Λ[j])`` with the same lifestyle mixes L. Each round runs EM for L
    and β, then gradient descent on the masked squared error for L and Λ; the L that results is
    the next round's prior. The alternation has no single objective, so it runs for a fixed
    number of rounds. It makes no use of ``coordinates``.

    Parameters
    ----------
    n_lifestyles : int
        The paper's K.
    membership : DataFrame, optional
        The paper's π, category by cluster, from :func:`cluster_categories`. Counts Y become
        ``X = Y @ π``. A category that it lacks is kept as a cluster of its own.
    n_rounds : int
        How often the two steps alternate. Two is the fewest in which the outcomes reach the
        topics; more rounds fit the surveyed areas better and the others worse.
    penalty : float, optional
        The weight on the squares of Λ. By default it is tuned on the surveyed areas alone, by
        leaving one out.
    random_state : int, Generator or None
        The seed of the starting point.

    Attributes
    ----------
    mix_, profiles_, effects_ : DataFrame
        L (area by lifestyle), β (lifestyle by cluster) and Λ transposed (lifestyle by disease).
        Gradient descent leaves L slightly off the simplex.
    penalty_ : float

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(60, 50_000)
    >>> model = topics.CollaborativeTopicModel(8).fit(city.counts, city.outcomes[:40])
    >>> model.effects_.shape
    (8, 20)
    """

    n_lifestyles: int = 50
    _: KW_ONLY
    membership: pd.DataFrame | None = None
    n_rounds: int = 2
    penalty: float | None = None
    random_state: Seed = 0

    def _estimate(self, tables: AreaTables) -> np.ndarray:
        checks.require_whole("n_lifestyles", self.n_lifestyles, 1, MAX_LIFESTYLES)
        checks.require_whole("n_rounds", self.n_rounds, 1)
        if self.penalty is not None:
            checks.require_between("penalty", self.penalty, 1e-9, np.inf)
        words = self._pool(tables.require_counts())
        counts, outcomes = np.ascontiguousarray(words), tables.outcomes.to_numpy()
        mix, profiles = starting_point(counts, self.n_lifestyles, generator(self.random_state))
        profile_prior = city_prior(counts)

        for _ in range(self.n_rounds):
            # The last L counts as one check-in for each lifestyle, once it is back on the simplex.
            mix = shares(np.maximum(mix, 1e-9))
            prior = self.n_lifestyles * mix
            for _ in range(EM_STEPS):
                mix, profiles = em_step(counts, mix, profiles, prior, profile_prior)
            self.penalty_ = choose_penalty(mix, outcomes) if self.penalty is None else self.penalty
            # The paper gives no start for Λ. Its best value for this L spares thousands of steps.
            effects = ridge_weights(mix, outcomes, self.penalty_)
            mix, effects = descend(outcomes, mix, effects, self.penalty_, DESCENT_STEPS)

        lifestyles = pd.RangeIndex(1, self.n_lifestyles + 1, name="lifestyle")
        self.mix_ = pd.DataFrame(mix, words.index, lifestyles).loc[tables.areas]
        self.profiles_ = pd.DataFrame(profiles, lifestyles, words.columns)
        self.effects_ = pd.DataFrame(effects, lifestyles, tables.outcomes.columns)
        return mix @ effects

    def _pool(self, counts: pd.DataFrame) -> pd.DataFrame:
        if self.membership is None:
            return counts
        membership = check_labelled(self.membership, "membership")
        if not (membership >= 0).all(axis=None) or not np.allclose(membership.sum(axis=1), 1):
            raise InputError("Each row of membership must hold shares that add up to 1.")
        clustered = counts.columns.isin(membership.index)
        if not clustered.any():
            raise InputError(
                f"The categories of counts ({checks.some(counts.columns)}) are not those of "
                f"membership ({checks.some(membership.index)})."
            )
        self._note("Categories in no cluster, kept by themselves", counts.columns[~clustered])
        pooled = counts.loc[:, clustered] @ membership.loc[counts.columns[clustered]]
        return pd.concat([pooled, counts.loc[:, ~clustered]], axis=1)


def descend(
    outcomes: np.ndarray, mix: np.ndarray, effects: np.ndarray, penalty: float, n_steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Gradient descent on ‖known ⊙ (H − LΛᵀ)‖² + MIX_PENALTY ‖L‖² + penalty ‖Λ‖²."""
    known = ~np.isnan(outcomes)
    surveyed = known.any(axis=1)
    for _ in range(n_steps):
        error = np.where(known, mix @ effects - outcomes, 0)
        # One step size for both factors, from a bound on the curvature, so that it cannot diverge.
        curvature = np.abs(mix[surveyed]).T @ np.abs(mix[surveyed]).sum(axis=1)
        step = 1 / (curvature.max() + (effects**2).sum() + penalty + MIX_PENALTY)
        mix, effects = (
            mix - step * (error @ effects.T + MIX_PENALTY * mix),
            effects - step * (mix.T @ error + penalty * effects),
        )
    return mix, effects
