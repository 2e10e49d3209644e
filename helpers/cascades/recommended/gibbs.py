"""Gibbs sampling: draw each person's block given all else, then each probability given all else.

An activation has the chance ``1 - (1 - b) * prod(1 - p[x, y])``, over the blocks ``x`` of its
possible parents, where ``y`` is the receiver's block. A failed exposure has the chance
``1 - p[x, y]``. The priors on ``p`` and on the blocks' shares are uniform.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.special import entr, gammaln, softmax

from helpers.cascades.data._indexing import first_of_each
from helpers.cascades.data.checking import Floats, Ints
from helpers.cascades.data.exposures import Exposures

type State = tuple[Ints, Floats]
type Positions = np.typing.NDArray[np.uint32]  # unsigned, so numba tests for no negative index

# After this many misses a window has shrunk to nothing; a draw usually takes fewer than ten.
_TRIES_PER_DRAW = 48
# Keeps p away from 0 and 1, where a single trial could be impossible.
_TINY = 1e-12
# The window for a new p, in units of 1 / sqrt(trials): several standard errors wide.
_REACH = 8.0


class Trials(NamedTuple):
    """The activations, and then one trial for each arc, which stands for all of its failures."""

    quiet: Floats  # 1 - b
    failures: Floats  # 0 for an activation
    receiver: Positions
    first_parent: Positions  # by trial, where its run of `parent` starts
    parent: Positions
    first_own: Positions  # by person, where her run of `own` starts
    own: Positions  # the trials in which she sends or receives


@dataclass(frozen=True)
class Chain:
    """The kept sweeps of one run."""

    block: Ints
    membership: Floats
    draws: Floats
    fit: float  # the mean log joint density, plus the entropy of the blocks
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
        return float(self.fit + np.log(np.clip(spread, 1e-6, 1)).sum())

    @property
    def settled(self) -> bool:
        """Whether the chain's two halves agree on every probability (split R-hat below 1.1)."""
        first, second = np.array_split(self.draws, 2)
        within = (first.var(axis=0) + second.var(axis=0)) / 2
        between = (first.mean(axis=0) - second.mean(axis=0)) ** 2 / 2
        return bool((between <= (1.1**2 - 1) * within).all())


class Sampler:
    """Runs chains on some exposures, given the background of each activation.

    With `apart`, everyone counts as two people, each with a block of her own: first all the
    senders, then all the receivers.
    """

    def __init__(self, seen: Exposures, background: Floats, apart: bool = False) -> None:
        n = len(seen.people)
        self.n_people, self._side = n * (1 + apart), np.arange(1 + apart).repeat(n)
        # A sweep of a large study costs more and also tells more.
        self.short_run = 30 if len(seen.arc) < 100_000 else 15
        order, _, start, arc = seen.by_receiver
        failed = np.flatnonzero(seen.failures)
        arc = np.append(arc, failed)
        first_parent = np.append(start, start[-1] + 1 + np.arange(len(failed)))
        parent, receiver = seen.source[arc], seen.target[arc[first_parent[:-1]]] + n * apart
        trial, owner = np.arange(len(receiver)), np.append(parent, receiver)
        own = np.append(trial.repeat(np.diff(first_parent)), trial)[np.argsort(owner, stable=True)]
        positions = receiver, first_parent, parent, first_of_each(owner, self.n_people), own
        self._trials = Trials(
            np.append(1 - background[order], np.ones(len(failed))),
            np.append(np.zeros(len(order)), seen.failures[failed]),
            *(each.astype(np.uint32) for each in positions),
        )

    def run(self, state: State, burn_in: int, n_draws: int, rng: np.random.Generator) -> Chain:
        """Sweep from `state`, and keep the last `n_draws` sweeps."""
        block, p = state[0].astype(np.uint32), np.clip(state[1], 1e-6, 1 - 1e-6, order="C")
        k, everything = len(p), np.arange(len(self._trials.quiet), dtype=np.uint32)
        size = np.array(
            [np.bincount(part, minlength=k) for part in np.split(block, self._side[-1] + 1)]
        )
        log_odds, membership = np.zeros((2, self.n_people, k))
        draws, (fit, entropy) = np.empty((n_draws, k, k)), np.empty((2, n_draws))
        for sweep in range(-burn_in, n_draws):
            gumbel = rng.gumbel(size=log_odds.shape)
            draw_blocks(self._trials, p, block, self._side, size, log_odds, gumbel)
            # Long steps find the mode, and short ones explore it at less cost.
            reach = np.inf if sweep < 0 else _REACH
            draw_influence(self._trials, p, block, reach, rng.random((k, k, _TRIES_PER_DRAW)))
            if sweep >= 0:
                chances = softmax(log_odds, axis=1)
                membership += chances / n_draws
                draws[sweep], entropy[sweep] = p, entr(chances).sum()
                fit[sweep] = log_likelihood(self._trials, everything, p, block) + _log_prior(size)
        return Chain(
            block.astype(np.int64), membership, draws, np.mean(fit + entropy), entropy.mean()
        )


def _log_prior(size: Ints) -> float:
    """The log chance of blocks of these sizes, when all sets of shares are equally likely."""
    return (gammaln(size.shape[1]) + gammaln(size + 1).sum(1) - gammaln((size + 1).sum(1))).sum()


@njit(cache=True)
def log_likelihood(trials: Trials, which: Positions, p: Floats, block: Positions) -> float:
    """Add the log chances of some trials."""
    total, product = 0.0, 1.0
    for i in which:
        miss, y = trials.quiet[i], block[trials.receiver[i]]
        for j in range(trials.first_parent[i], trials.first_parent[i + 1]):
            miss *= 1 - p[block[trials.parent[j]], y]
        if trials.failures[i]:
            total += trials.failures[i] * np.log(miss)
        else:
            product *= 1 - miss
        # Multiplying is far quicker than taking logs, so the log waits until underflow is near.
        if product < 1e-200:
            total, product = total + np.log(product), 1.0
    return total + np.log(product)


@njit(cache=True)
def draw_blocks(
    trials: Trials,
    p: Floats,
    block: Positions,
    side: Ints,
    size: Ints,
    log_odds: Floats,
    gumbel: Floats,
) -> None:
    """Draw each person's block in turn, with odds of its size times the likelihood of her trials.

    Updates `block` and `size`, and leaves each person's `log_odds` behind.
    """
    for person in range(len(block)):
        own = trials.own[trials.first_own[person] : trials.first_own[person + 1]]
        size[side[person], block[person]] -= 1
        for k in range(len(p)):
            block[person] = k
            log_odds[person, k] = np.log(size[side[person], k] + 1) + log_likelihood(
                trials, own, p, block
            )
        # The highest of the log odds plus Gumbel noise is a draw with those odds.
        block[person] = np.argmax(log_odds[person] + gumbel[person])
        size[side[person], block[person]] += 1


@njit(cache=True)
def draw_influence(
    trials: Trials, p: Floats, block: Positions, reach: float, uniform: Floats
) -> None:
    """Draw each ``p[x, y]`` in turn, given the blocks, by slice sampling (Neal 2003).

    Choose a height at random under the likelihood, and a window around the present value. Try
    points of the window until one is above that height, shrinking the window after each miss.
    """
    touched = np.empty(len(trials.quiet), np.uint32)
    for x, y in np.ndindex(p.shape):
        n = _list_trials(trials, block, x, y, touched)
        now, width = p[x, y], min(reach / np.sqrt(n + 1), 2.0)
        height = log_likelihood(trials, touched[:n], p, block) + np.log(1 - uniform[x, y, 0])
        low = now - width * uniform[x, y, 1]
        low, high = max(low, _TINY), min(low + width, 1 - _TINY)
        for place in uniform[x, y, 2:]:
            p[x, y] = low + (high - low) * place
            if log_likelihood(trials, touched[:n], p, block) >= height:
                break
            low, high = (p[x, y], high) if p[x, y] < now else (low, p[x, y])


@njit(cache=True)
def _list_trials(trials: Trials, block: Positions, x: int, y: int, touched: Positions) -> int:
    """Fill `touched` with the trials of block `y` that have a parent in block `x`; count them."""
    n = 0
    for i in range(len(touched)):
        if block[trials.receiver[i]] == y:
            from_x = False
            for j in range(trials.first_parent[i], trials.first_parent[i + 1]):
                from_x |= block[trials.parent[j]] == x
            touched[n], n = i, n + from_x
    return n
