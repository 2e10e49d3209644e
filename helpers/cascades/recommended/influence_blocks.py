"""The recommended model: blocks of people who give and take influence alike."""

from __future__ import annotations

import warnings
from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from helpers import checks
from helpers.cascades.data.checking import Floats
from helpers.cascades.data.exposures import Exposures, require_exposures
from helpers.cascades.data.trials import TrialExposures
from helpers.cascades.recommended._block_search import STRONG_EVIDENCE, choose, grow
from helpers.cascades.recommended.background import BackgroundRegression
from helpers.cascades.recommended.detection import (
    pooled_background,
    pooled_influence,
    weigh_evidence,
)
from helpers.cascades.recommended.gibbs import Chain, Sampler
from helpers.cascades.recommended.traits import TRAITS, name_roles, sample_traits, trait_chances
from helpers.cascades.roles import ROLES, assign_roles
from helpers.errors import InputError
from helpers.repeat import Seed, generator

#: Thirty blocks have 900 probabilities, more than any study of people can tell apart.
MAX_BLOCKS = 30


@dataclass(eq=False, repr=False)
class InfluenceBlocks(BaseEstimator):
    """Find whether there is influence and, if so, who gives it and who takes it.

    A trial succeeds with probability ``1 - (1 - b) * prod(1 - p[block of v, block of u])`` over
    the senders ``v``. The background ``b`` is a logistic regression on yesterday's steps, the week
    before, each person's weekday and the date. For adoptions it is each period's base rate, and
    for other cascades zero. Anyone can belong to any block. Blocks and ``p`` are drawn by Gibbs
    sampling under uniform priors, and a block is added while it makes the data twenty times as
    probable. Blocks are reported only if the evidence for them outweighs the doubt about who is in
    which.

    Parameters
    ----------
    n_blocks : int, optional
        Chosen from the data by default. Without evidence of a positive influence there is one.
    max_blocks : int
        The most blocks to try. The report says if the search stopped there.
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
        The answer of `detect_influence`. For messages it rests on the comparisons of
        `effect_on_steps`, and holds whenever that interval excludes zero, on either side.
    z_, overall_influence_ : float
        The evidence for that, negative for harm; and the influence, net of the background, if it
        were the same on every arc.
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
    report_ : list of str
        The verdict, which ``helpers.report`` shows.

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(20_000)
    >>> seen = cascades.exposures_from_messages(study.messages, study.steps)
    >>> model = cascades.InfluenceBlocks(random_state=0).fit(seen)
    >>> model.any_influence_, model.roles_.tolist()
    (True, ['influencer', 'influenced', 'non-influenced'])
    """

    n_blocks: int | None = None
    _: KW_ONLY
    max_blocks: int = 8
    n_init: int = 3
    n_draws: int = 300
    random_state: Seed = 0
    n_jobs: int | None = None

    def fit(self, seen: Exposures) -> InfluenceBlocks:
        """Fit the model to exposures.

        Parameters
        ----------
        seen : Exposures

        Returns
        -------
        self
        """
        require_exposures(seen)
        if self.n_blocks is not None:
            checks.require_whole("n_blocks", self.n_blocks, 1, min(MAX_BLOCKS, len(seen.people)))
        checks.require_whole("max_blocks", self.max_blocks, 1, MAX_BLOCKS)
        checks.require_whole("n_init", self.n_init, 0, 1000)
        checks.require_whole("n_draws", self.n_draws, 20, 100_000)
        rng, self._kind = generator(self.random_state), type(seen)

        # 1. Is there any influence? The model has no way to share out harm.
        self.any_influence_, self.z_, verdict = weigh_evidence(seen)
        self._lifts = self.any_influence_ and self.z_ > 0
        # 2. The background b, as if everyone had the same p.
        background = pooled_background(seen)
        overall = pooled_influence(seen, background)
        # 3. The number of blocks.
        most = (self.n_blocks or self.max_blocks) if self._lifts else 1
        sampler = Sampler(seen, background)
        chains = grow(sampler, overall, most, not self.n_blocks, self.n_init, rng, self.n_jobs)
        chain = chains[-1] if self.n_blocks else choose(chains)
        # 4. b again, given the blocks: someone who is easily moved had a background too high.
        self.background_, widening = None, np.ones(chain.n_blocks**2)
        if isinstance(seen, TrialExposures):
            regression = BackgroundRegression(seen, chain.n_blocks, chain.block)
            self.background_, widening = regression.result, regression.widening()
            background = regression.chance[seen.is_activation]
        self.overall_influence_ = pooled_influence(seen, background)
        # 5. The blocks and p, given b.
        chain = self._settle(Sampler(seen, background), chain, rng)
        self._store_blocks(seen, chain, widening)
        # 6. Who moves others and who is moved, each drawn apart from the other.
        self._traits = None
        if most > 1:
            traits = sample_traits(seen, background, overall, self.n_draws, rng)
            if chain.n_blocks > 1 or traits.evidence - traits.entropy > chain.evidence:
                self._traits = trait_chances(seen, traits)

        self.evidence_ = pd.Series(
            {each.n_blocks: each.evidence - chains[0].evidence for each in chains},
            name="log Bayes factor",
        ).rename_axis("blocks")
        self.report_ = [verdict, *self._findings()]
        return self

    def _settle(self, sampler: Sampler, chain: Chain, rng: np.random.Generator) -> Chain:
        chain = sampler.run(chain.state, sampler.short_run, self.n_draws, rng)
        if not chain.settled:
            chain = sampler.run(chain.state, 0, 3 * self.n_draws, rng)
        self.converged_ = chain.settled
        if not self.converged_:
            warnings.warn(
                "The sampler has not settled. Raise n_draws, or ask for fewer blocks.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return chain

    def _store_blocks(self, seen: Exposures, chain: Chain, widening: Floats) -> None:
        k = self.n_blocks_ = chain.n_blocks
        mean = chain.draws.mean(axis=0)
        draws = np.clip(mean + widening.reshape(k, k) * (chain.draws - mean), 0, 1)
        # A posterior mean stays above zero even when the data point to zero.
        estimate = mean if k > 1 else np.array([[self.overall_influence_]])
        exposed = seen.exposures_between(chain.membership, chain.membership) >= 0.5
        lower = np.where(exposed, _interval(draws, 0.95)[0], 0)
        role = assign_roles(pd.DataFrame(lower), threshold=lower.max() / 2).to_numpy()
        order = np.lexsort((-(estimate * exposed).max(axis=1), pd.Index(ROLES).get_indexer(role)))

        blocks, cells = pd.RangeIndex(k, name="block"), np.ix_(order, order)
        self._draws, self._exposed = draws[:, *cells], exposed[cells]
        self._influence = estimate[cells]
        self.influence_ = self._by_blocks(self._influence)
        self.membership_ = seen.by_person(chain.membership[:, order]).set_axis(blocks, axis=1)
        self.labels_ = self.membership_.round(9).idxmax(axis=1).rename("block")
        self.roles_ = pd.Series(role[order], index=blocks, name="role").head(k if k > 1 else 0)

    def _findings(self) -> list[str]:
        k, asked = self.n_blocks_, self.n_blocks == 1
        unsure = k == 1 and self.evidence_.max() > STRONG_EVIDENCE
        named = self._traits is not None
        findings = {
            "One block and no roles.": not self.any_influence_ or asked,
            "Roles describe who adds steps, so there are none.": self.any_influence_
            and not self._lifts,
            f"It runs between {k} blocks of people.": k > 1,
            "People differ in their traits, but fall into no clear blocks.": k == 1 and named,
            "People seem to differ, but there are too few exposures to say who is who. "
            "No roles.": unsure and not named,
            "No evidence that people differ. No roles.": self._lifts
            and not (asked or unsure or named),
            f"The search stopped at max_blocks={k}, and more may fit better. Raise it.": self._lifts
            and not self.n_blocks
            and k == self.max_blocks,
        }
        return [finding for finding, holds in findings.items() if holds]

    def _by_blocks(self, values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values).where(self._exposed).rename_axis(index="from", columns="to")

    def influence_interval(self, level: float = 0.95) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the lower and upper ends of a credible interval of each ``p``.

        The intervals allow for doubt about who is in which block, and about the background. They
        are central, unless one that reaches 0 or 1 is shorter. Without evidence of a positive
        influence they start at 0, since all of the association may then be confounding.

        Parameters
        ----------
        level : float

        Returns
        -------
        lower, upper : pandas.DataFrame
            Shaped like ``influence_``.

        Examples
        --------
        >>> from helpers import cascades
        >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
        >>> seen = cascades.exposures_from_messages(study.messages, study.steps)
        >>> model = cascades.InfluenceBlocks().fit(seen)
        >>> lower, upper = model.influence_interval(0.9)
        >>> lower.shape == model.influence_.shape
        True
        """
        check_is_fitted(self)
        checks.require_between("level", level, 0.01, 0.999)
        lower, upper = _interval(self._draws, level)
        return self._by_blocks(lower * self._lifts), self._by_blocks(upper)

    def person_roles(self, certainty: float = 0.8) -> pd.DataFrame:
        """Return each person's role, and the two traits behind it.

        Whoever moves others is an "influencer", moved or not. Of the rest, whoever is moved is
        "influenced", and the others are "non-influenced". The traits are sampled apart from each
        other and from the blocks, so a person's role need not be that of her block. A trait is
        relative: someone who is moved less than half as much as the most moved lacks it.

        Parameters
        ----------
        certainty : float
            A role must be this probable, and be so by the person's own data too, whatever is
            usual among the others. Otherwise it is "uncertain".

        Returns
        -------
        pandas.DataFrame
            By person: ``block``, ``role``, the ``probability`` of the most probable role, and the
            probabilities ``moves_others`` and ``is_moved``. A trait is missing with fewer than ten
            exposures to judge it by. All but ``block`` is missing if there are no roles.

        Examples
        --------
        >>> from helpers import cascades
        >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
        >>> seen = cascades.exposures_from_messages(study.messages, study.steps)
        >>> model = cascades.InfluenceBlocks().fit(seen)
        >>> model.person_roles().columns.tolist()
        ['block', 'role', 'probability', 'moves_others', 'is_moved']
        """
        check_is_fitted(self)
        checks.require_between("certainty", certainty, 0, 1)
        people = self.labels_.to_frame()
        if self._traits is None:
            return people.assign(role=None, **dict.fromkeys(["probability", *TRAITS], np.nan))
        return people.join([name_roles(self._traits, certainty), self._traits["posterior"]])

    def score(self, seen: Exposures) -> float:
        """Return the mean log-likelihood per trial, of the fitted or of held-out exposures.

        Nothing is refitted. A new person belongs to each block in proportion to its size.

        Parameters
        ----------
        seen : Exposures

        Returns
        -------
        float

        Examples
        --------
        >>> from helpers import cascades
        >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
        >>> seen = cascades.exposures_from_messages(study.messages, study.steps)
        >>> train, test = seen.split()
        >>> -1 < cascades.InfluenceBlocks().fit(train).score(test) < 0
        True
        """
        check_is_fitted(self)
        require_exposures(seen)
        if type(seen) is not self._kind:
            raise InputError(
                "A model fitted to messages cannot score cascades or adoptions: each kind of log "
                "needs its own fit."
            )
        shares = self.membership_.reindex(seen.people).fillna(self.membership_.mean()).to_numpy()
        p = ((shares @ self._influence)[seen.source] * shares[seen.target]).sum(axis=1)
        p = np.minimum(p, 1 - 1e-9)  # one failure would otherwise have the chance 0
        if isinstance(seen, TrialExposures) and self.background_:
            return self.background_.score(seen, p)
        return seen.log_likelihood(p) / seen.n_trials


def _interval(draws: Floats, level: float) -> tuple[Floats, Floats]:
    """Return the central interval, or the one that reaches 0 or 1 where that is shorter.

    The shortest of all intervals would be chosen partly for the luck of the draws.
    """
    shares = [1 - level, (1 - level) / 2, (1 + level) / 2, level]
    floor, low, high, ceiling = np.quantile(draws, shares, axis=0, method="weibull")
    lower = np.array([low, np.zeros_like(low), floor])
    upper = np.array([high, ceiling, np.ones_like(low)])
    shortest = (upper - lower).argmin(axis=0)
    return shortest.choose(lower), shortest.choose(upper)
