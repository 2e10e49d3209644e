"""Credible intervals of the influence between blocks."""

import numpy as np
from scipy import sparse

from helpers.cascades.data.checking import Floats
from helpers.cascades.data.message_log import MessageExposures
from helpers.cascades.recommended._sampling import Chain
from helpers.cascades.recommended.background import BackgroundRegression

# One over the variance of the uniform prior.
_PRIOR_PRECISION = 12.0


def widening(seen: MessageExposures, regression: BackgroundRegression, chain: Chain) -> Floats:
    """Return how many times wider each p's posterior is than it would be with a known background.

    The sampler holds the background fixed, but it was fitted to the same trials: more influence
    on a block and a lower background for its members explain them almost alike. The factor is
    the ratio of the standard errors with and without that freedom (a Laplace approximation).
    """
    k = chain.n_blocks
    cell = (chain.block[seen.source] * k + chain.block[seen.target])[seen.contact_arc]
    slope = 1 / (1 - chain.draws.mean(axis=0).ravel())
    effects = sparse.csr_array((slope[cell], (seen.contact_day, cell)), (seen.n_trials, k * k))
    known, lost = regression.information(effects)
    known += _PRIOR_PRECISION * np.eye(k * k)
    ratio = np.diag(np.linalg.inv(known - lost)) / np.diag(np.linalg.inv(known))
    return np.sqrt(ratio).reshape(k, k)


def widened(draws: Floats, factor: Floats) -> Floats:
    """Stretch the draws about their mean."""
    mean = draws.mean(axis=0)
    return np.clip(mean + factor * (draws - mean), 0, 1)


def interval(draws: Floats, level: float) -> tuple[Floats, Floats]:
    """Return the central interval, or the one that reaches 0 or 1 where that is shorter.

    The shortest of all intervals would be chosen partly for the luck of the draws.
    """
    shares = [1 - level, (1 - level) / 2, (1 + level) / 2, level]
    floor, low, high, ceiling = np.quantile(draws, shares, axis=0, method="weibull")
    lower = np.array([low, np.zeros_like(low), floor])
    upper = np.array([high, ceiling, np.ones_like(low)])
    shortest = (upper - lower).argmin(axis=0)
    return shortest.choose(lower), shortest.choose(upper)
