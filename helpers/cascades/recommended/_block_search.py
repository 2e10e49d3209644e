"""The search for the number of blocks: add one, try to take one away, and compare."""

from functools import partial
from itertools import combinations

import numpy as np

from helpers.cascades.recommended.gibbs import Chain, Sampler
from helpers.repeat import repeat

#: A further block must make the data twenty times as probable.
STRONG_EVIDENCE = 3.0


def _try_start(
    sampler: Sampler, smaller: Chain, divided: int | None, rng: np.random.Generator
) -> Chain:
    """Start with one more block than `smaller`: at random, or by dividing one of its blocks."""
    block, influence = smaller.state
    n_blocks = len(influence) + 1
    if divided is None:
        block = rng.integers(n_blocks, size=len(block))
        influence = rng.random((n_blocks, n_blocks)) * min(1, 2 * influence.mean())
    else:
        block = np.where((block == divided) & (rng.random(len(block)) < 0.5), n_blocks - 1, block)
        origin = np.append(np.arange(n_blocks - 1), divided)
        influence = influence[np.ix_(origin, origin)]
        # Two identical halves would take long to drift apart.
        tilt = rng.uniform(-0.9, 0.9, (2, n_blocks))
        influence[[divided, -1], :] *= 1 + np.outer([1, -1], tilt[0])
        influence[:, [divided, -1]] *= 1 + np.outer(tilt[1], [1, -1])
    return sampler.run((block, influence), 2 * sampler.short_run // 3, sampler.short_run // 3, rng)


def _add_block(
    sampler: Sampler,
    smaller: Chain,
    n_init: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Chain:
    """Try several short runs with one more block, and carry on with the best."""
    starts = [*range(smaller.n_blocks), *[None] * n_init]
    tries = repeat(partial(_try_start, sampler, smaller), starts, random_state=rng, n_jobs=n_jobs)
    best = max(tries, key=lambda chain: chain.fit)
    return sampler.run(best.state, sampler.short_run, 3 * sampler.short_run, rng)


def _remove_block(
    sampler: Sampler, larger: Chain, rival: Chain, rng: np.random.Generator
) -> Chain | None:
    """Merge the two most alike blocks, and return the result if it clearly beats `rival`."""
    block, influence = larger.state
    tries = []
    by_size = np.argsort(-np.bincount(block, minlength=larger.n_blocks), kind="stable")
    for kept, gone in combinations(by_size, 2):
        merged = np.where(block == gone, kept, block)
        smaller = np.delete(np.delete(influence, gone, axis=0), gone, axis=1)
        tries.append(sampler.run((merged - (merged > gone), smaller), 2, 2, rng))
    best = max(tries, key=lambda chain: chain.fit)
    if best.fit < rival.fit + STRONG_EVIDENCE:
        return None
    best = sampler.run(best.state, sampler.short_run, 3 * sampler.short_run, rng)
    return best if best.evidence > rival.evidence + STRONG_EVIDENCE else None


def _best(chains: list[Chain]) -> Chain:
    return max(chains, key=lambda chain: chain.evidence - STRONG_EVIDENCE * chain.n_blocks)


def grow(
    sampler: Sampler,
    influence: float,
    most: int,
    stop_early: bool,
    n_init: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> list[Chain]:
    """Fit one block, two blocks and so on, up to `most` or until a block adds nothing."""
    everyone = np.zeros(sampler.n_people, np.int64), np.array([[influence]])
    chains = [sampler.run(everyone, 5, 2 * sampler.short_run, rng)]
    while len(chains) < min(most, sampler.n_people):
        chains.append(_add_block(sampler, chains[-1], n_init, rng, n_jobs))
        # A smaller model can be stuck with one role under different names in different circles
        # of friends. An extra block frees it, and is then no longer needed.
        while len(chains) > 2 and (better := _remove_block(sampler, chains[-1], chains[-2], rng)):
            chains[-2:] = [better]
        # Three is always tried: some patterns of three roles show nothing with two.
        if stop_early and len(chains) >= 3 and _best(chains) is not chains[-1]:
            break
    return chains


def choose(chains: list[Chain]) -> Chain:
    """Return the best number of blocks, or one block if the data cannot say who is who.

    With few exposures, two true roles merge into one block whose members all look certain. So
    each model that fits about as well as the best must also beat one block after paying for
    its doubt about memberships: the integrated completed likelihood.
    """
    one, best = chains[0], _best(chains)
    rivals = [chain for chain in chains[1:] if chain.evidence > best.evidence - STRONG_EVIDENCE]
    return best if all(chain.evidence - chain.entropy > one.evidence for chain in rivals) else one
