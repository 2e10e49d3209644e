"""Chains of the Gibbs sampler."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from helpers.cascades.data._indexing import first_of_each
from helpers.cascades.data.checking import Floats, Ints
from helpers.cascades.data.exposures import Exposures
from helpers.cascades.recommended._gibbs_kernels import Layout, move_influence, move_people

State = tuple[Ints, Floats]
# A window shrinks to a millionth in about 30 tries; a draw usually takes fewer than ten.
_UNIFORMS_PER_DRAW = 48


@dataclass(frozen=True)
class Chain:
    """The kept sweeps of one run."""

    block: Ints
    membership: Floats
    draws: Floats
    fit: Floats
    entropy: float

    @property
    def n_blocks(self) -> int:
        return self.membership.shape[1]

    @property
    def state(self) -> State:
        return self.block, self.draws[-1]

    @property
    def evidence(self) -> float:
        """Approximate the log of the marginal likelihood.

        It is the posterior mean of the log joint density plus the posterior's entropy. The
        blocks' entropy is bounded from below by that of their Gibbs draws, and each
        probability's is that of a normal law with the same spread, at most the prior's.
        """
        spread = self.draws.std(axis=0) * np.sqrt(2 * np.pi * np.exp(1))
        return float(self.fit.mean() + np.log(np.clip(spread, 1e-6, 1)).sum())

    @property
    def settled(self) -> bool:
        """Whether the chain's two halves agree on every probability (split R-hat below 1.1)."""
        first, second = np.array_split(self.draws, 2)
        within = (first.var(axis=0) + second.var(axis=0)) / 2
        between = (first.mean(axis=0) - second.mean(axis=0)) ** 2 / 2
        return bool((between <= (1.1**2 - 1) * within).all())


class Sampler:
    """The exposures, laid out for the kernels, and the background of each activation."""

    def __init__(self, seen: Exposures, background: Floats) -> None:
        n = len(seen.people)
        self._order, first_received, start, arc = seen.by_receiver
        parent, receiver = seen.source[arc], seen.target[arc]
        activation = np.repeat(np.arange(seen.n_activations), np.diff(start))
        by_parent = np.argsort(parent, kind="stable")
        failed = np.flatnonzero(seen.failures)
        ends = np.concatenate([seen.target[failed], seen.source[failed]])
        by_end = np.argsort(ends, kind="stable")
        positions = {
            "first_received": first_received,
            "first_parent": start[first_received],
            "parent": parent,
            "activation": activation,
            "first_sent": first_of_each(parent, n),
            "sent": activation[by_parent],
            "sent_to": receiver[by_parent],
            "first_failure": first_of_each(ends, n),
            "partner": np.concatenate([seen.source[failed], seen.target[failed]])[by_end],
            "outgoing": np.repeat([0, 1], len(failed))[by_end],
        }
        self._layout = Layout(
            **{name: values.astype(np.uint32) for name, values in positions.items()},
            failures=np.tile(seen.failures[failed], 2)[by_end].astype(float),
        )
        self.n_people = len(seen.people)
        # A sweep of a large study costs more and also tells more.
        self.short_run = 30 if len(seen.arc) < 100_000 else 15
        self.set_background(background)

    def set_background(self, background: Floats) -> None:
        self._quiet = 1 - background[self._order]

    def run(self, state: State, burn_in: int, n_draws: int, rng: np.random.Generator) -> Chain:
        """Sweep from `state`, and keep the last `n_draws` sweeps."""
        block, stay = state[0].astype(np.uint32), 1 - np.clip(state[1], 1e-6, 1 - 1e-6)
        n_blocks = len(stay)
        membership = np.zeros((self.n_people, n_blocks))
        draws, fit = np.empty((n_draws, n_blocks, n_blocks)), np.empty(n_draws)
        entropies, miss = np.empty(n_draws), np.empty(len(self._quiet))
        sizes = np.empty((n_draws, n_blocks))
        for i in range(-burn_in, n_draws):
            if i == 0:
                membership[:] = 0
            # Long steps find the mode, and short ones explore it at less cost.
            reach = np.inf if i < 0 else 8.0
            uniform = rng.random(self.n_people)
            entropy = move_people(self._layout, self._quiet, block, stay, miss, membership, uniform)
            uniform = rng.random((n_blocks, n_blocks, _UNIFORMS_PER_DRAW))
            log_likelihood = move_influence(self._layout, block, stay, miss, reach, uniform)
            if i >= 0:
                draws[i], entropies[i] = 1 - stay, entropy
                fit[i], sizes[i] = log_likelihood, np.bincount(block, minlength=n_blocks)
        fit += entropies + _log_prior(sizes)
        return Chain(
            block.astype(np.int64), membership / n_draws, draws, fit, float(entropies.mean())
        )


def _log_prior(sizes: Floats) -> Floats:
    """The chance of blocks of each row's sizes, when all sets of shares are equally likely."""
    return gammaln(sizes.shape[1]) + gammaln(sizes + 1).sum(1) - gammaln((sizes + 1).sum(1))
