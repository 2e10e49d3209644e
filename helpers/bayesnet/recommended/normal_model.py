"""The one model behind effects and mediation: later variables, given arm and baseline.

Each person's later variables are ``y = x @ slopes + noise``, where the noise is normal with any
covariance. No arc is dropped. With only the outcome's own waves in ``y``, this is the mixed model
for repeated measures, fitted by maximum likelihood.
"""

import warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

# In standard deviations a round: far below any standard error, even where EM creeps.
TOLERANCE = 1e-5
MAX_ROUNDS = 2000


class NormalModel:
    """Fitted by EM as it is made. ``x`` is complete, and ``y`` has NaN in its gaps."""

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self.x, self.y, self.seen = x, y, ~np.isnan(y)
        # People with the same gaps share a matrix inverse, which is the costly step.
        self.groups = list(pd.DataFrame(self.seen).groupby([*range(y.shape[1])]).indices.values())
        patterns = self.seen[[rows[0] for rows in self.groups]]
        self.both_seen = patterns[:, :, None] & patterns[:, None, :]
        self.sizes = np.array([len(rows) for rows in self.groups])
        self.least_squares = np.linalg.pinv(x)

        spread = np.nanstd(y, axis=0)
        self.slopes = self.least_squares @ np.where(self.seen, y, np.nanmean(y, axis=0))
        self.covariance = np.diag(spread**2)
        previous = np.inf
        for _ in range(MAX_ROUNDS):
            filled, doubt = self._e_step()
            if np.abs((filled - previous) / spread).max() < TOLERANCE:
                return
            self._m_step(filled, doubt)
            previous = filled
        message = "EM had not settled: too few people were followed up. Use fewer variables."
        warnings.warn(message, ConvergenceWarning, stacklevel=4)

    def _e_step(self) -> tuple[np.ndarray, np.ndarray]:
        """Each gap's conditional mean; and the gaps' conditional covariance, summed over people."""
        mean, covariance = self.x @ self.slopes, self.covariance
        # The inverse of the covariance of the cells that were seen, with zeros for the others.
        padded = np.where(self.both_seen, covariance, np.eye(len(covariance)))
        self.precision = np.linalg.inv(padded) * self.both_seen
        self.surprise = np.where(self.seen, self.y - mean, 0)
        for rows, precision in zip(self.groups, self.precision, strict=True):
            self.surprise[rows] = self.surprise[rows] @ precision
        explained = covariance @ np.tensordot(self.sizes, self.precision, 1) @ covariance
        return mean + self.surprise @ covariance, len(mean) * covariance - explained

    def _m_step(self, filled: np.ndarray, doubt: np.ndarray) -> None:
        self.slopes = self.least_squares @ filled
        residuals = filled - self.x @ self.slopes
        scatter = residuals.T @ residuals + doubt
        self.covariance = (scatter + scatter.T) / (2 * len(filled))

    def influence(self, gradient: np.ndarray, x_left_out: np.ndarray) -> np.ndarray:
        """How much each person moves some estimates, as people x estimates.

        This is one Newton step of the fit without her, where the jackknife would fit again.
        ``gradient`` holds each estimate's derivatives by the slopes and, below them, by the
        covariance. ``x_left_out`` comes from :func:`allow_for_leverage`.
        """
        n_terms, n_later = self.slopes.shape
        free = _free_parameters(n_terms, n_later)
        information = free.T @ self._information() @ free
        # A rare category in which nobody answered has no slope. A trace of a ridge leaves it be.
        information += 1e-10 * np.diag(information.diagonal())
        steps = free @ np.linalg.solve(information, (gradient.reshape(len(gradient), -1) @ free).T)
        moves = np.empty((len(self.x), len(gradient)))
        for at, step in enumerate(steps.T.reshape(gradient.shape)):
            score = x_left_out @ step[:n_terms] + self.surprise @ step[n_terms:] / 2
            moves[:, at] = (score * self.surprise).sum(axis=1)
            expected = (self.precision * step[n_terms:]).sum(axis=(1, 2)) / 2
            moves[np.concatenate(self.groups), at] -= np.repeat(expected, self.sizes)
        return moves

    def _information(self) -> np.ndarray:
        """Minus the log-likelihood's second derivatives, by the slopes and the covariance.

        It is the observed information: the expected one is wrong when leaving depends on earlier
        answers.
        """
        terms, n_terms = np.hstack([self.x, self.surprise]), self.x.shape[1]
        products = np.array([terms[rows].T @ terms[rows] for rows in self.groups])
        products[:, n_terms:, n_terms:] -= self.sizes[:, None, None] * self.precision / 2
        blocks = np.einsum("gab,gjk->ajbk", products, self.precision, optimize=True)
        return blocks.reshape(terms.shape[1] * self.y.shape[1], -1)


def _free_parameters(n_terms: int, n_later: int) -> np.ndarray:
    """A 0/1 matrix from the free parameters to all: a covariance stands twice in its matrix."""
    place = np.arange((n_terms + n_later) * n_later).reshape(-1, n_later)
    place[n_terms:] = np.minimum(place[n_terms:], place[n_terms:].T)
    return 1.0 * (place.reshape(-1, 1) == np.unique(place))


def allow_for_leverage(x: np.ndarray, seen: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Stretch each row of ``x`` by as much as its person, or her cluster, pulls the fit its way.

    The fit without a unit rests on less information than the fit with it. With this, the one-step
    jackknife of a regression on the ``seen`` rows is the exact one.
    """
    known = x * seen[:, None]
    gram = known.T @ known
    inverse = np.linalg.pinv(gram, rcond=1e-10, hermitian=True)
    if unit.max() + 1 == len(unit):
        leverage = (known @ inverse * known).sum(axis=1, keepdims=True)
        # Someone alone in a category has a leverage of 1, and no residual to stretch.
        return x / np.maximum(1 - leverage, 1e-3)
    stretched = np.empty_like(x)
    for rows in pd.Series(unit).groupby(unit).indices.values():
        without = np.linalg.pinv(gram - known[rows].T @ known[rows], rcond=1e-10, hermitian=True)
        stretched[rows] = x[rows] @ without @ gram
    return stretched


def jackknife_covariance(influence: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """The covariance of some estimates, from how each person or cluster moves them.

    Without gaps it is the sandwich known as HC3, or for clusters as CR3.
    """
    moves = pd.DataFrame(influence).groupby(unit).sum().to_numpy()
    return moves.T @ moves
