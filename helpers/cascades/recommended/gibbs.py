"""Gibbs sampling: draw each person's block given all else, then each probability given all else.

An activation has the chance ``1 - (1 - b) * prod(1 - p[x, y])``, over the blocks ``x`` of its
possible parents, where ``y`` is the receiver's block. A failed exposure has the chance
``1 - p[x, y]``. The priors on ``p`` and on the blocks' shares are uniform.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.special import entr, gammaln

from helpers.cascades.data._indexing import first_of_each
from helpers.cascades.data.checking import Floats, Ints
from helpers.cascades.data.exposures import Exposures

type State = tuple[Ints, Floats]
type Positions = np.typing.NDArray[np.uint32]  # unsigned, so numba tests for no negative index

# A window shrinks to a millionth in about 30 tries; a draw usually takes fewer than ten.
_TRIES_PER_DRAW = 48
# Keeps p away from 0 and 1, where a single trial could be impossible.
_TINY = 1e-12


class _Data(NamedTuple):
    """Exposures as the kernels read them. A ``first_`` array says where each run starts."""

    quiet: Floats  # 1 - b, by activation
    receiver: Positions
    first_parent: Positions
    parent: Positions
    source: Positions  # by arc
    target: Positions
    failures: Floats
    first_activation: Positions  # by person: the activations in which she has a part
    activation: Positions
    first_arc: Positions  # by person: the arcs from and to her
    arc: Positions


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
        order, _, first_parent, arc = seen.by_receiver
        source, target = seen.source, seen.target + n * apart
        parent, receiver = source[arc], target[arc[first_parent[:-1]]]
        activations, arcs = np.arange(len(order)), np.arange(len(source))
        self._data = _Data(
            1 - background[order],
            *map(np.uint32, (receiver, first_parent, parent, source, target)),
            seen.failures.astype(float),
            *self._by_person(parent, activations.repeat(np.diff(first_parent)), receiver),
            *self._by_person(source, arcs, target),
        )

    def _by_person(self, sender: Ints, sent: Ints, receiver: Ints) -> tuple[Positions, Positions]:
        """List each item under its senders and under its receiver."""
        owner, item = np.append(sender, receiver), np.append(sent, np.arange(len(receiver)))
        first = first_of_each(owner, self.n_people)
        return first.astype(np.uint32), item[np.argsort(owner, kind="stable")].astype(np.uint32)

    def run(self, state: State, burn_in: int, n_draws: int, rng: np.random.Generator) -> Chain:
        """Sweep from `state`, and keep the last `n_draws` sweeps."""
        block, p = state[0].astype(np.uint32), np.clip(state[1], 1e-6, 1 - 1e-6, order="C")
        k, chances = len(p), np.empty((self.n_people, len(p)))
        size = np.zeros((self._side[-1] + 1, k))
        np.add.at(size, (self._side, block), 1)
        membership, draws, fits, entropies = 0 * size[self._side], [], [], []
        for sweep in range(-burn_in, n_draws):
            draw_blocks(self._data, p, block, self._side, size, chances, rng.random(self.n_people))
            uniform = rng.random((k, k, _TRIES_PER_DRAW))
            log_likelihood = draw_influence(self._data, block, p, uniform)
            if sweep >= 0:
                membership += chances / n_draws
                draws.append(p.copy())
                fits.append(log_likelihood + _log_prior(size))
                entropies.append(entr(chances).sum())
        entropy = float(np.mean(entropies))
        return Chain(
            block.astype(np.int64), membership, np.array(draws), np.mean(fits) + entropy, entropy
        )


def _log_prior(size: Floats) -> float:
    """The log chance of blocks of these sizes, when all sets of shares are equally likely."""
    return (gammaln(size.shape[1]) + gammaln(size + 1).sum(1) - gammaln((size + 1).sum(1))).sum()


@njit(cache=True)
def draw_blocks(
    data: _Data,
    p: Floats,
    block: Positions,
    side: Ints,
    size: Floats,
    chances: Floats,
    uniform: Floats,
) -> None:
    """Draw each person's block in turn, with odds of its size times the likelihood of her trials.

    Updates `block` and `size`, and leaves each person's odds in `chances`.
    """
    log_miss = np.log1p(-p)
    for person in range(len(block)):
        size[side[person], block[person]] -= 1
        odds, best = chances[person], -np.inf
        for k in range(len(p)):
            block[person] = k
            total, product = 0.0, size[side[person], k] + 1
            for at in range(data.first_arc[person], data.first_arc[person + 1]):
                arc = data.arc[at]
                x, y = block[data.source[arc]], block[data.target[arc]]
                total += data.failures[arc] * log_miss[x, y]
            for at in range(data.first_activation[person], data.first_activation[person + 1]):
                i = data.activation[at]
                miss, y = data.quiet[i], block[data.receiver[i]]
                for j in range(data.first_parent[i], data.first_parent[i + 1]):
                    miss *= 1 - p[block[data.parent[j]], y]
                total, product = _times(total, product, 1 - miss)
            odds[k] = total + np.log(product)
            best = max(best, odds[k])
        total = 0.0
        for k in range(len(p)):
            odds[k] = np.exp(odds[k] - best)
            total += odds[k]
        remaining = uniform[person]
        for k in range(len(p)):
            odds[k] /= total
            block[person] = k if remaining >= 0 else block[person]
            remaining -= odds[k]
        size[side[person], block[person]] += 1


@njit(cache=True)
def draw_influence(data: _Data, block: Positions, p: Floats, uniform: Floats) -> float:
    """Draw each ``p[x, y]`` in turn, given the blocks. Returns the log-likelihood."""
    failures = np.zeros(p.shape)
    for arc in range(len(data.source)):
        failures[block[data.source[arc]], block[data.target[arc]]] += data.failures[arc]
    # Of each activation in y with parents in x: the chance that all else misses, and their number.
    others, parents = np.empty(len(data.quiet)), np.empty(len(data.quiet), np.uint32)
    total, product = 0.0, 1.0
    for y in range(len(p)):
        for x in range(len(p)):
            n = 0
            for i in range(len(data.quiet)):
                if block[data.receiver[i]] == y:
                    miss, count = data.quiet[i], 0
                    for j in range(data.first_parent[i], data.first_parent[i + 1]):
                        own = block[data.parent[j]]
                        miss, count = miss * (1 - p[own, y] * (own != x)), count + (own == x)
                    others[n], parents[n], n = miss, count, n + (count > 0)
            p[x, y] = _slice(p[x, y], others[:n], parents[:n], failures[x, y], uniform[x, y])
            total += failures[x, y] * np.log1p(-p[x, y])
    for i in range(len(data.quiet)):
        miss = data.quiet[i]
        for j in range(data.first_parent[i], data.first_parent[i + 1]):
            miss *= 1 - p[block[data.parent[j]], block[data.receiver[i]]]
        total, product = _times(total, product, 1 - miss)
    return total + np.log(product)


@njit(cache=True)
def _slice(
    now: float, others: Floats, parents: Positions, failures: float, uniform: Floats
) -> float:
    """Draw one p by slice sampling (Neal 2003).

    Choose a height at random under the likelihood at `now`. Try points of a window until one is
    above it, and after each miss shrink the window towards `now`.
    """
    height = _log_likelihood(now, others, parents, failures) + np.log(1 - uniform[0])
    low, high = _TINY, 1 - _TINY
    for place in uniform[1:]:
        new = low + (high - low) * place
        if _log_likelihood(new, others, parents, failures) >= height:
            return new
        low, high = (new, high) if new < now else (low, new)
    return now


@njit(cache=True)
def _log_likelihood(p: float, others: Floats, parents: Positions, failures: float) -> float:
    total, product = failures * np.log1p(-p), 1.0
    for i in range(len(others)):
        total, product = _times(total, product, 1 - others[i] * (1 - p) ** parents[i])
    return total + np.log(product)


@njit(cache=True)
def _times(total: float, product: float, chance: float) -> tuple[float, float]:
    """Multiply ``exp(total) * product`` by a chance. A log is slow, so it waits for underflow."""
    product *= chance
    return (total + np.log(product), 1.0) if product < 1e-200 else (total, product)
