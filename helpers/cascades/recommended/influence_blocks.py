"""The recommended model: blocks of people who give and take influence alike."""

from __future__ import annotations

import warnings

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from helpers import checks
from helpers.cascades.data.checking import Floats
from helpers.cascades.data.exposures import Exposures, require_exposures
from helpers.cascades.data.message_log import MessageExposures
from helpers.cascades.recommended import _intervals
from helpers.cascades.recommended._block_search import STRONG_EVIDENCE, choose, grow
from helpers.cascades.recommended._sampling import Chain, Sampler
from helpers.cascades.recommended.background import Background, BackgroundRegression
from helpers.cascades.recommended.detection import (
    CRITICAL_Z,
    Detection,
    detect_with_regression,
    pooled_influence,
)
from helpers.cascades.roles import ROLES, assign_roles
from helpers.errors import InputError
from helpers.repeat import Seed, generator

MAX_BLOCKS = 30
_MOST_REFITS = 12


class InfluenceBlocks(BaseEstimator):
    """Find whether there is influence and, if so, who gives it and who takes it.

    A trial succeeds with probability ``1 - (1 - b) * prod(1 - p[block of v, block of u])`` over
    the senders ``v``. The background ``b`` differs by trial (see `detect_influence`), and is zero
    for cascades. Anyone can belong to any block. Blocks and ``p`` are drawn by Gibbs sampling
    under uniform priors, and a block is added while it makes the data twenty times as probable.
    Blocks are reported only if the evidence for them outweighs the doubt about who is in which.

    Parameters
    ----------
    n_blocks : int, optional
        Chosen from the data by default. Without evidence of influence there is always one.
    max_blocks : int
        The most blocks to try.
    n_init : int
        Random starts for each number of blocks, besides one from dividing each block.
    n_draws : int
        Sweeps of the final chain that are kept. Up to four times as many are run if needed.
    random_state : int, Generator or None
    n_jobs : int, optional
        Processes for the starts. The result does not depend on it.

    Attributes
    ----------
    any_influence_ : bool
        Whether exposures are followed by more successes than would happen anyway.
    z_, overall_influence_ : float
        The evidence for that, and the influence if it were the same on every arc.
    n_blocks_ : int
    labels_ : pandas.Series
        Each person's most probable block.
    membership_ : pandas.DataFrame
        The probability of each block, by person.
    influence_ : pandas.DataFrame
        ``p`` from each block (rows) to each block (columns); missing where nobody was exposed.
    roles_ : pandas.Series
        The role of each block, by `assign_roles` on the lower ends of the 95% intervals, with
        half of the highest as its threshold. Empty when there is one block.
    evidence_ : pandas.Series
        The approximate log Bayes factor against one block, for each number that was tried.
    background_ : Background or None
    converged_ : bool

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(20_000)
    >>> seen = cascades.exposures_from_messages(study.messages, study.steps)
    >>> model = cascades.InfluenceBlocks(random_state=0).fit(seen)
    >>> model.any_influence_, model.roles_.tolist()
    (True, ['influencer', 'influenced', 'non-influenced'])
    """

    def __init__(
        self,
        n_blocks: int | None = None,
        *,
        max_blocks: int = 8,
        n_init: int = 3,
        n_draws: int = 300,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_blocks = n_blocks
        self.max_blocks = max_blocks
        self.n_init = n_init
        self.n_draws = n_draws
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, seen: Exposures) -> InfluenceBlocks:
        """Fit the model to exposures."""
        require_exposures(seen)
        if self.n_blocks is not None:
            checks.require_whole("n_blocks", self.n_blocks, 1, min(MAX_BLOCKS, len(seen.people)))
        checks.require_whole("max_blocks", self.max_blocks, 1, MAX_BLOCKS)
        checks.require_whole("n_init", self.n_init, 0, 1000)
        checks.require_whole("n_draws", self.n_draws, 20, 100_000)
        rng = generator(self.random_state)

        detection, regression = detect_with_regression(seen)
        background = np.zeros(seen.n_activations)
        if regression and isinstance(seen, MessageExposures):
            background = regression.chance_without_messages(seen.activation_day)
        sampler = Sampler(seen, background)
        most = (self.n_blocks or self.max_blocks) if detection.any_influence else 1
        chains = grow(
            sampler, detection.probability, most, not self.n_blocks, self.n_init, rng, self.n_jobs
        )
        chain = chains[-1] if self.n_blocks else choose(chains)
        self.evidence_ = pd.Series(
            {each.n_blocks: each.evidence - chains[0].evidence for each in chains},
            name="log Bayes factor",
        ).rename_axis("blocks")
        if regression and isinstance(seen, MessageExposures):
            chain, background = _refit_background(seen, regression, sampler, chain, rng)
        for n_draws in [self.n_draws, 3 * self.n_draws]:
            chain = sampler.run(chain.state, 10, n_draws, rng)
            if chain.settled:
                break
        self.converged_ = chain.settled
        if not self.converged_:
            warnings.warn(
                "The sampler has not settled. Raise n_draws, or ask for fewer blocks.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self.background_: Background | None = regression.result() if regression else None
        self.overall_influence_ = pooled_influence(seen, background)
        draws = chain.draws
        if regression and isinstance(seen, MessageExposures):
            draws = _intervals.widened(draws, _intervals.widening(seen, regression, chain))
        self._store(seen, detection, chain, _estimate(seen, chain, background), draws)
        return self

    def _store(
        self, seen: Exposures, detection: Detection, chain: Chain, estimate: Floats, draws: Floats
    ) -> None:
        self.any_influence_ = detection.any_influence
        self.z_ = detection.z
        self.n_blocks_ = chain.n_blocks
        tried = sparse.csr_array(
            (seen.successes + seen.failures, (seen.source, seen.target)),
            shape=(len(seen.people),) * 2,
        )
        exposed = chain.membership.T @ (tried @ chain.membership) >= 0.5
        lower = np.where(exposed, _intervals.interval(draws, 0.95)[0], 0)
        role = assign_roles(pd.DataFrame(lower), threshold=lower.max() / 2).to_numpy()
        order = np.lexsort((-(estimate * exposed).max(axis=1), pd.Index(ROLES).get_indexer(role)))

        blocks = pd.RangeIndex(self.n_blocks_, name="block")
        self._draws = draws[:, order][:, :, order]
        self._exposed = exposed[np.ix_(order, order)]
        self._influence = estimate[np.ix_(order, order)]
        self.influence_ = self._by_blocks(self._influence)
        self.membership_ = seen.by_person(chain.membership[:, order]).set_axis(blocks, axis=1)
        self.labels_ = self.membership_.round(9).idxmax(axis=1).rename("block")
        roles = pd.Series(role[order], index=blocks, name="role")
        self.roles_ = roles if self.n_blocks_ > 1 else roles.iloc[:0]
        self.report_ = [self._verdict()]

    def _verdict(self) -> str:
        evidence = f"z = {self.z_:.1f}, where {CRITICAL_Z} is needed"
        if not self.any_influence_:
            return f"No evidence of influence ({evidence}). One block and no roles."
        if self.n_blocks_ == 1 and self.evidence_.max() > STRONG_EVIDENCE:
            return (
                f"Evidence of influence ({evidence}). People seem to differ, but there are too "
                "few exposures to say who is who. No roles."
            )
        if self.n_blocks_ == 1:
            return f"Evidence of influence ({evidence}), but none that people differ. No roles."
        return f"Evidence of influence ({evidence}), between {self.n_blocks_} blocks of people."

    def _by_blocks(self, values: Floats) -> pd.DataFrame:
        blocks = pd.RangeIndex(self.n_blocks_)
        return pd.DataFrame(
            np.where(self._exposed, values, np.nan), blocks.rename("from"), blocks.rename("to")
        )

    def influence_interval(self, level: float = 0.95) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the lower and upper ends of a credible interval of each ``p``.

        The intervals allow for doubt about who is in which block, and about the background. They
        are central, unless one that reaches 0 or 1 is shorter.
        """
        check_is_fitted(self)
        checks.require_between("level", level, 0.01, 0.999)
        lower, upper = _intervals.interval(self._draws, level)
        return self._by_blocks(lower), self._by_blocks(upper)

    def person_roles(self, certainty: float = 0.8) -> pd.DataFrame:
        """Return each person's ``block``, ``role`` and the ``probability`` of that role.

        The role is "uncertain" if its probability is below `certainty`, and missing if the
        model has found no roles.
        """
        check_is_fitted(self)
        checks.require_between("certainty", certainty, 0, 1)
        if self.roles_.empty:
            return self.labels_.to_frame().assign(role=None, probability=np.nan)
        chances = self.membership_.T.groupby(self.roles_).sum().T.round(9)
        probability = chances.max(axis=1)
        role = chances.idxmax(axis=1).where(probability >= certainty, "uncertain")
        return self.labels_.to_frame().assign(role=role, probability=probability)

    def score(self, seen: Exposures) -> float:
        """Return the mean log-likelihood per trial, of the fitted or of held-out exposures.

        Nothing is refitted. A new person belongs to each block in proportion to its size.
        """
        check_is_fitted(self)
        require_exposures(seen)
        membership = self.membership_.reindex(seen.people).fillna(self.membership_.mean())
        arcs = _arc_influence(seen, membership.to_numpy(), self._influence)
        if isinstance(seen, MessageExposures) != (self.background_ is not None):
            raise InputError("A model fitted to messages cannot score cascades, nor the reverse.")
        if isinstance(seen, MessageExposures) and self.background_:
            return self.background_.score(seen, seen.miss_by_trial(arcs))
        return seen.log_likelihood(arcs) / seen.n_trials


def _refit_background(
    seen: MessageExposures,
    regression: BackgroundRegression,
    sampler: Sampler,
    chain: Chain,
    rng: np.random.Generator,
) -> tuple[Chain, Floats]:
    """Fit the background and the influence in turn, until neither moves the other.

    The first background allowed for an average sender. A receiver who is easily moved would keep
    part of that influence as a routine of her own.
    """
    background = regression.chance_without_messages(seen.activation_day)
    overall = pooled_influence(seen, background)
    regression.drop_message_term()
    for _ in range(_MOST_REFITS):
        arcs = _arc_influence(seen, chain.membership, _estimate(seen, chain, background))
        regression.fit(seen.miss_by_trial(arcs))
        background = regression.chance_without_messages(seen.activation_day)
        sampler.set_background(background)
        chain = sampler.run(chain.state, 5, 15, rng)
        previous, overall = overall, pooled_influence(seen, background)
        # About a tenth of the estimate's standard error.
        if abs(overall - previous) < 0.1 / np.sqrt(seen.n_exposures):
            break
    return chain, background


def _estimate(seen: Exposures, chain: Chain, background: Floats) -> Floats:
    if chain.n_blocks > 1:
        return chain.draws.mean(axis=0)
    # A posterior mean stays above zero even when the data point to zero.
    return np.array([[pooled_influence(seen, background)]])


def _arc_influence(seen: Exposures, membership: Floats, influence: Floats) -> Floats:
    mean = np.einsum("ak,ak->a", (membership @ influence)[seen.source], membership[seen.target])
    return np.minimum(mean, 1 - 1e-9)
