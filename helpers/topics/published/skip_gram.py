"""Skip-gram with negative sampling, fitted to a table of counts instead of pair by pair.

word2vec's expected loss depends on the transitions only through how often each pair occurs:
``sum(pairs * softplus(-score) + negatives * softplus(score))``, where ``score = U @ V.T``.
(gensim also skips a negative that is the true context, which few are.)
"""

import numpy as np
from scipy import linalg, optimize

# word2vec's own defaults.
N_NEGATIVES = 5
NOISE_EXPONENT = 0.75
# After this many, the loss is within a part in a thousand of its minimum.
N_ROUNDS = 40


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
    negatives, penalty = expected_negatives(pairs), penalty_for(pairs)
    trials = pairs + negatives
    # Busy categories bend the loss more sharply. In these units all bend it about alike, which
    # spares the optimiser hundreds of rounds.
    busyness = np.array([trials.sum(axis=1), trials.sum(axis=0)])[:, :, None]
    unit = 1 / np.sqrt(busyness / n_dimensions + penalty)

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        vectors, contexts = both = unit * flat.reshape(2, -1, n_dimensions)
        score = vectors @ contexts.T
        softplus = np.maximum(score, 0) + np.log1p(np.exp(-np.abs(score)))
        loss = np.vdot(trials, softplus) - np.vdot(pairs, score) + penalty / 2 * np.vdot(both, both)
        surplus = trials * np.exp(score - softplus) - pairs
        gradient = np.array([surplus @ contexts, surplus.T @ vectors]) + penalty * both
        return loss, (unit * gradient).ravel()

    # The best scores are log(pairs / negatives), so start from the main components of that.
    left, sizes, right = linalg.svd(np.log((pairs + 1) / (negatives + N_NEGATIVES)))
    start = (np.array([left, right.T]) * np.sqrt(sizes))[:, :, :n_dimensions] / unit
    best = optimize.minimize(
        loss_and_gradient, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": n_rounds}
    )
    return tuple(unit * best.x.reshape(start.shape))
