"""Skip-gram with negative sampling, fitted to a table of counts instead of pair by pair.

word2vec's expected loss depends on the transitions only through how often each pair occurs:
``sum(pairs * softplus(-score) + negatives * softplus(score))``, where ``score = U @ V.T``.
(gensim also skips a negative that is the true context, which few are.)

With V fixed, each row of U is a logistic regression, and the other way round.
"""

import numpy as np
from scipy import linalg

# word2vec's own defaults.
N_NEGATIVES = 5
NOISE_EXPONENT = 0.75
# After this many, the loss is within a few parts in a thousand of its minimum.
N_ROUNDS = 10
# A logistic loss is sure to fall along a Newton step that moves no score further than this.
SAFE_MOVE = 1.75


def expected_negatives(pairs: np.ndarray) -> np.ndarray:
    """How often word2vec draws each pair as a false example."""
    totals = pairs.sum(axis=1)
    noise = totals**NOISE_EXPONENT
    return N_NEGATIVES * np.outer(totals, noise / noise.sum())


def penalty_for(pairs: np.ndarray) -> float:
    """The weight on the vectors' squares, in place of word2vec's stopping early.

    It grows slowly with the data, as the value with the least loss on held-out transitions does.
    """
    return float(np.cbrt(pairs.sum()) / 5)


def fit_skip_gram(
    pairs: np.ndarray, n_dimensions: int, n_rounds: int = N_ROUNDS
) -> tuple[np.ndarray, np.ndarray]:
    """Return the vectors U and the context vectors V for a symmetric table of pairs."""
    negatives = expected_negatives(pairs)
    vectors, contexts = _factorise_log_odds(pairs, negatives, n_dimensions)
    trials, penalty = pairs + negatives, penalty_for(pairs)
    trials_by_context = np.ascontiguousarray(trials.T)
    for _ in range(n_rounds):
        vectors = _newton_step(vectors, contexts, pairs, trials, penalty)
        contexts = _newton_step(contexts, vectors, pairs, trials_by_context, penalty)
    return vectors, contexts


def _factorise_log_odds(
    pairs: np.ndarray, negatives: np.ndarray, n_dimensions: int
) -> tuple[np.ndarray, np.ndarray]:
    """Start near the best scores, log(pairs / negatives), trusting busy categories most."""
    log_odds = np.log((pairs + 1) / (negatives + N_NEGATIVES))
    weight = np.sqrt(pairs.sum(axis=1) / np.sqrt(pairs.sum()))[:, None]
    weighted = weight * log_odds * weight.T
    squares, right = linalg.eigh(weighted.T @ weighted, driver="evd", check_finite=False)
    right = right[:, ::-1][:, :n_dimensions]
    singular = np.sqrt(np.maximum(squares[::-1][:n_dimensions], 1e-12))
    # Directions no larger than sampling noise start small.
    size = np.sqrt(singular) * singular / np.sqrt(singular**2 + 4 * len(pairs))
    vectors = weighted @ right * (size / singular) / weight
    return vectors, right * size / weight


def _newton_step(
    rows: np.ndarray, fixed: np.ndarray, successes: np.ndarray, trials: np.ndarray, penalty: float
) -> np.ndarray:
    """Improve every row's penalised logistic regression on ``fixed`` at once."""
    chance = 1 / (1 + np.exp(-rows @ fixed.T))
    expected = trials * chance
    gradient = (expected - successes) @ fixed + penalty * rows
    curvature = expected * (1 - chance)
    # All rows share one Hessian up to a factor, nearly: that gives the direction.
    shared = (fixed.T * (curvature.sum(axis=0) / curvature.sum())) @ fixed
    strength, axes = np.linalg.eigh(shared)
    direction = (gradient @ axes / (np.outer(curvature.sum(axis=1), strength) + penalty)) @ axes.T
    move = direction @ fixed.T
    bend = np.einsum("ij,ij,ij->i", curvature, move, move) + penalty * (direction**2).sum(axis=1)
    length = (gradient * direction).sum(axis=1) / (bend + 1e-300)
    length = np.minimum(length, SAFE_MOVE / (np.abs(move).max(axis=1) + 1e-300))
    return rows - length[:, None] * direction
