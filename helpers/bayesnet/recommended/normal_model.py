"""The one model behind effects and mediation: later variables, given arm and baseline.

Each person's later variables are ``y = x @ slopes + noise``, where the noise is normal with any
covariance. No arc is dropped. With only the outcome's own waves in ``y``, this is the mixed model
for repeated measures, fitted by maximum likelihood.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

# In standard deviations a round: far below any standard error, even where EM creeps.
TOLERANCE = 1e-5
MAX_ROUNDS = 2000


class NormalModel:
    """Fitted by EM as it is made. ``x`` is complete, and ``y`` has NaN in its gaps."""

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self.x, self.y, self.seen = x, y, ~np.isnan(y)
        # People with the same gaps share a matrix inverse, which is the costly step.
        self.groups = _members(self.seen @ 2 ** np.arange(y.shape[1]))
        patterns = self.seen[[rows[0] for rows in self.groups]]
        self.both_seen = patterns[:, :, None] & patterns[:, None, :]
        self.sizes = np.array([len(rows) for rows in self.groups])

        spread, least_squares = np.nanstd(y, axis=0), np.linalg.pinv(x, rcond=1e-7)
        self.filled = np.where(self.seen, y, np.nanmean(y, axis=0))
        doubt = np.diag((~self.seen).sum(axis=0) * spread**2)
        for _ in range(MAX_ROUNDS):
            previous = self.filled
            self._m_step(least_squares, doubt)
            self.filled, doubt = self._e_step()
            if np.abs((self.filled - previous) / spread).max() < TOLERANCE:
                return
        message = "EM had not settled: too few people were followed up. Use fewer variables."
        warnings.warn(message, ConvergenceWarning, stacklevel=4)

    def _e_step(self) -> tuple[np.ndarray, np.ndarray]:
        """Each gap's conditional mean; and the gaps' conditional covariance, summed over people."""
        mean, covariance = self.x @ self.slopes, self.covariance
        # The inverse of the covariance of the cells that were seen, with zeros for the others.
        self.padded = np.where(self.both_seen, covariance, np.eye(len(covariance)))
        self.precision = np.linalg.inv(self.padded) * self.both_seen
        self.surprise = self._times_precision(np.where(self.seen, self.y - mean, 0))
        explained = covariance @ np.tensordot(self.sizes, self.precision, 1) @ covariance
        return mean + self.surprise @ covariance, len(mean) * covariance - explained

    def _m_step(self, least_squares: np.ndarray, doubt: np.ndarray) -> None:
        self.slopes = least_squares @ self.filled
        residuals = self.filled - self.x @ self.slopes
        self.covariance = (residuals.T @ residuals + (doubt + doubt.T) / 2) / len(residuals)

    def _times_precision(self, table: np.ndarray) -> np.ndarray:
        for rows, precision in zip(self.groups, self.precision, strict=True):
            table[rows] = table[rows] @ precision
        return table

    def deviance(self) -> float:
        """Minus twice the log-likelihood of the cells that were seen, less a constant."""
        misfit = np.sum(self.surprise * (self.filled - self.x @ self.slopes))
        return misfit + self.sizes @ np.linalg.slogdet(self.padded)[1]

    def gradient_of_outcome(self, weights: np.ndarray) -> np.ndarray:
        """The gradients, for :meth:`influence`, of weighted sums of the first filled column."""
        with_outcome = np.tile(self.covariance[0], (len(self.x), 1))
        unknown = np.eye(len(self.covariance))[0] - self._times_precision(with_outcome)
        terms = np.hstack([self.x, self.surprise])
        return np.array([(terms.T * weight) @ unknown for weight in weights.T])

    def influence(self, gradient: np.ndarray, unit: np.ndarray) -> np.ndarray:
        """How much each person moves some estimates through the parameters: people x estimates.

        This is one Newton step of the fit without her ``unit``, where the jackknife would fit
        again. ``gradient`` holds each estimate's derivatives by the slopes and, below them, by the
        covariance.
        """
        n_terms, n_later = self.slopes.shape
        # A covariance stands twice in its matrix: this maps the free parameters to all.
        place = np.arange(gradient[0].size).reshape(-1, n_later)
        place[n_terms:] = np.minimum(place[n_terms:], place[n_terms:].T)
        free = 1.0 * (place.reshape(-1, 1) == np.unique(place))
        information = self._information()
        free /= np.sqrt(np.abs(information.diagonal()) @ free)  # so that units cost no precision
        # A rare category in which nobody answered has no slope. A trace of a ridge leaves it be.
        information = free.T @ information @ free + 1e-10 * np.eye(free.shape[1])
        step = np.linalg.solve(information, (gradient.reshape(len(gradient), -1) @ free).T)
        of_slopes, of_covariance = np.split((free @ step).reshape(*place.shape, -1), [n_terms])

        # Her score, the derivative of her own log-likelihood, times that step.
        moves = np.zeros((len(self.x), len(gradient)))
        for at, seen in enumerate(self.seen.T):
            pull = allow_for_leverage(self.x, seen, unit) @ of_slopes[:, at]
            moves += self.surprise[:, [at]] * (pull + self.surprise @ of_covariance[:, at] / 2)
        expected = np.tensordot(self.precision, of_covariance, 2) / 2
        moves[np.concatenate(self.groups)] -= np.repeat(expected, self.sizes, axis=0)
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


def allow_for_leverage(x: np.ndarray, seen: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Stretch each row of ``x`` by as much as its person, or her cluster, pulls the fit its way.

    The fit without a unit rests on less information than the fit with it. With this, the one-step
    jackknife of a regression on the ``seen`` rows is the exact one.
    """
    known = x * seen[:, None]
    gram = known.T @ known
    if len(np.unique(unit)) == len(unit):
        leverage = (known @ np.linalg.pinv(gram, 1e-10) * known).sum(axis=1, keepdims=True)
        # Someone alone in a category has a leverage of 1, and no residual to stretch.
        return x / np.maximum(1 - leverage, 0.01)
    stretched = np.empty_like(x)
    for rows in _members(unit):
        without = np.linalg.pinv(gram - known[rows].T @ known[rows], rcond=1e-10, hermitian=True)
        stretched[rows] = x[rows] @ without @ gram
    return stretched


def jackknife_covariance(influence: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """The covariance of some estimates, from how each person or cluster moves them.

    Without gaps it is the sandwich known as HC3, or for clusters as CR3.
    """
    moves = np.array([np.bincount(unit, column) for column in influence.T])
    return moves @ moves.T


def _members(labels: np.ndarray) -> list[np.ndarray]:
    """The rows that have each label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
