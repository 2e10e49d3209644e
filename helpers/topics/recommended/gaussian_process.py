"""The Gaussian process behind :class:`AreaPredictor`, for one disease, as a mixed model.

    truth[i]  = columns[i] @ weights + own[i]      own[i] ~ Normal(0, τ²)
    figure[i] = truth[i] + error[i]                error[i] ~ Normal(0, a known variance)

The columns are a constant, and those of each part: activity, covariates, waves over the map. The
weights of a part Z are normal with one variance, so the part adds ``variance * Z @ Z.T`` to the
covariance K between areas. :meth:`Process.fit` conditions on the figures, takes a Newton step up
the marginal likelihood of the variances and the range, and repeats.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy import linalg

from helpers.topics.recommended.features import Part
from helpers.topics.recommended.sampling import Survey
from helpers.topics.recommended.settings import (
    FURTHEST,
    OWN,
    OWN_SHARE,
    PART_SHARE,
    PARTS,
    RANGE,
    Belief,
)

# A fit takes five to ten rounds, so this many mean that it is going nowhere.
MAX_ROUNDS = 100
# Far from the peak, a Newton step can overshoot: no variance may change more than e² (7) times.
LONGEST_STEP = 2.0


class Process:
    """One disease's model, on the scale of its ``survey``."""

    def __init__(self, parts: Sequence[Part], survey: Survey) -> None:
        self.survey, self.rows, n_areas = survey, survey.rows, len(survey.figures)
        self.columns = np.hstack([np.ones((n_areas, 1)), *(part.columns for part in parts)])
        self.seen = self.columns[self.rows]
        self.products = self.seen.T @ self.seen
        # Column by part: whether it belongs. The constant belongs to none, and has a flat prior.
        widths = [1, *(part.columns.shape[1] for part in parts)]
        self.belongs = np.repeat(np.eye(len(widths))[:, 1:], widths, axis=0)
        self.guessed, self.spectrum = np.zeros((n_areas, len(parts))), None
        self.usual = np.log(
            survey.usual_variance() * np.r_[OWN_SHARE, 1, [PART_SHARE] * len(parts)]
        )
        for number, part in enumerate(parts):
            self.guessed[:, number] = part.guessed
            if part.spectrum is not None:
                self.spectrum, self.is_wave = part.spectrum, self.belongs[:, number] == 1
                self.usual[RANGE] = part.spectrum.x.mean()

    def fit(self, prior: Belief, start: np.ndarray, tolerance: float) -> Self:
        """Climb until a round moves nothing by more than ``tolerance`` standard errors."""
        settings, step, pace = start.clip(-FURTHEST, FURTHEST), np.zeros_like(start), 1.0
        mean, variance = self.survey.alone()[0], np.zeros(len(self.rows))
        self.part_variances = np.zeros(self.belongs.shape[1])
        for _ in range(MAX_ROUNDS):
            self.logs, before, last_step = self.usual + settings, mean, step
            mean, variance = self._condition(*self.survey.as_normal(mean, variance))
            gradient, curvature = self._derivatives()
            # In the logarithm of a variance, the likelihood also bends by as much as it slopes.
            curvature += prior.precision + np.diag(np.abs(gradient))
            gradient -= prior.precision @ (settings - prior.mean)
            # The likelihood is adjusted: a factor of τ keeps the areas' own variance
            # from collapsing where cases are few, and the intervals with it.
            gradient[OWN] += 0.5
            step = np.linalg.solve(curvature, gradient)
            step = np.clip(settings + step, -FURTHEST, FURTHEST) - settings
            moved = np.mean((mean - before) ** 2 / variance) if self.survey.is_counted else 0
            self.converged = bool(max(step @ curvature @ step, moved) < tolerance**2)
            # A step that turns back means that the last one was too long.
            pace = pace / 2 if step @ curvature @ last_step < 0 else min(1.0, 1.5 * pace)
            settings = settings + pace * step / max(1, np.abs(step).max() / LONGEST_STEP)
            if self.converged:
                break
        self.posterior = Belief(settings, curvature)
        return self

    def _condition(self, figures: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Find the weights' posterior. Return the mean and variance of the surveyed truths."""
        self.own = np.exp(self.logs[OWN]) + self.guessed @ self.part_variances
        self.figures, self.errors, self.scatter = figures, errors, self.own[self.rows] + errors
        self.penalties, self.slopes = self._weight_prior()
        # Where all areas scatter alike, nothing need be done area by area.
        alike = np.ptp(self.scatter) == 0 and not errors.any()
        scaled = self.seen if alike else self.seen / np.sqrt(self.scatter)[:, None]
        precision = self.products / self.scatter[0] if alike else scaled.T @ scaled
        root = linalg.cholesky(precision + np.diag(self.penalties), lower=True, check_finite=False)
        self.half = linalg.lapack.dtrtri(root, lower=True)[0]  # the covariance is half.T @ half
        self.weights = self._regress(figures[:, None])[:, 0]
        self.residuals = figures - self.seen @ self.weights
        self.part_variances = (self.seen @ (self.weights[:, None] * self.belongs)).var(axis=0)

        # How far the data settle each weight, and how far each area settles its own fit.
        self.settled = 1 - self.penalties * _squares(self.half.T)
        self.leverage = (
            self.settled.sum() / len(figures) if alike else _squares(scaled @ self.half.T)
        )
        # Shrinkage: the share of an area's residual that is put down to its survey's error.
        shrinkage = errors / self.scatter
        self.truth = figures - shrinkage * self.residuals
        self.truth_variance = errors * (1 - shrinkage * (1 - self.leverage))
        return self.truth, self.truth_variance

    def _weight_prior(self) -> tuple[np.ndarray, np.ndarray]:
        """Each weight's prior precision, and the slope of its log variance in each setting."""
        log_variances = self.belongs @ self.logs[PARTS]
        slopes = np.column_stack([np.zeros((len(self.belongs), 2)), self.belongs])
        if self.spectrum is not None:
            log_variances[self.is_wave] += self.spectrum(self.logs[RANGE])
            slopes[self.is_wave, RANGE] = self.spectrum(self.logs[RANGE], 1)
        return np.exp(-log_variances) * self.belongs.any(axis=1), slopes

    def _regress(self, targets: np.ndarray) -> np.ndarray:
        """The weights that each column of ``targets`` would give, if it held the figures."""
        return self.half.T @ (self.half @ (self.seen.T @ (targets / self.scatter[:, None])))

    def _derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient of the log marginal likelihood in the settings, and its curvature.

        The curvature is the average information, as in REML: ½ qᵀK⁻¹q, where q = ∂K K⁻¹ figures.
        """
        own, surprise = np.exp(self.logs[OWN]), self.residuals / self.scatter
        gradient = (self.weights**2 * self.penalties - self.settled) @ self.slopes
        gradient[OWN] = own * (surprise**2 - (1 - self.leverage) / self.scatter).sum()
        pulls = self.weights[:, None] * self.slopes
        q = self.seen @ pulls
        q[:, OWN] = own * surprise
        regressed = self._regress(q)
        # How the weights move with each setting, and K⁻¹q.
        self.weight_moves = pulls - regressed
        self.residual_moves = (q - self.seen @ regressed) / self.scatter[:, None]
        return gradient / 2, q.T @ self.residual_moves / 2

    def predict(self, has_precision: bool) -> tuple[np.ndarray, np.ndarray]:
        """Every area's mean and variance, allowing for doubt about the settings.

        Without precision, an area's own effect cannot be told from its survey's error. Both are
        then noise, and the result is for a new survey.
        """
        mean, moves = self.columns @ self.weights, self.columns @ self.weight_moves
        own = np.exp(self.logs[OWN]) + self.guessed @ self.part_variances
        variance = _squares(self.columns @ self.half.T) + own
        if has_precision:
            mean[self.rows], variance[self.rows] = self.truth, self.truth_variance
            moves[self.rows] = self.errors[:, None] * self.residual_moves
        return mean, variance + np.vecdot(moves @ np.linalg.inv(self.posterior.precision), moves)

    def explained(self) -> np.ndarray:
        """The variance between surveyed areas that each part accounts for, on average."""
        means = self.seen.mean(axis=0)
        between = self.products / len(self.rows) - np.outer(means, means)
        terms = between * (self.half.T @ self.half + np.outer(self.weights, self.weights))
        return (self.belongs * (terms @ self.belongs)).sum(axis=0)


def _squares(table: np.ndarray) -> np.ndarray:
    """Each row's sum of squares."""
    return np.einsum("ij,ij->i", table, table)
