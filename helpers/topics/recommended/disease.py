"""One disease's way through the model: earlier years first, then a look for wild figures."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from helpers.topics.data.checking import MIN_KNOWN_AREAS
from helpers.topics.recommended.features import Part, history_part
from helpers.topics.recommended.gaussian_process import Process
from helpers.topics.recommended.sampling import Survey
from helpers.topics.recommended.settings import Belief, vague_prior

# In standard errors of the settings. A first look need only find the neighbourhood of the peak.
FIRST_TOLERANCE, LAST_TOLERANCE = 0.5, 0.1
# In robust standard deviations. Chance gives one such figure in 500 million.
WILD = 6.0
# Three quarters of a normal distribution lie within this many standard deviations.
THREE_QUARTERS = 1.15
# One area in a hundred is taken to be an exception, such as a hot spot, whose own effect has five
# times the variance that is usual between areas. An ordinary map hardly feels this.
EXCEPTIONS, EXCEPTIONAL_VARIANCE = 0.01, 5.0


class Disease:
    """A first fit of the last of ``surveys`` under the vague prior; ``finish`` makes the last.

    ``wild`` are the rows whose figures lie so far out that they would bend the rest of the map.
    """

    def __init__(
        self, parts: Sequence[Part], surveys: Sequence[Survey], has_precision: bool
    ) -> None:
        self.survey, self.has_precision, self.parts = surveys[-1], has_precision, list(parts)
        if len(surveys) > 1:
            self.parts.append(self._history(parts, surveys[:-1]))
        self.vague = vague_prior(len(self.parts))
        process, self.wild = self._fit_without_wild()
        self.first_look = process.posterior

    def _fit_without_wild(self) -> tuple[Process, np.ndarray]:
        start = self.vague, self.vague.mean, FIRST_TOLERANCE
        process = Process(self.parts, self.survey).fit(*start)
        wild = _wild_rows(process)
        if len(wild):
            process = Process(self.parts, self.survey.without(wild)).fit(*start)
        return process, wild

    def _history(self, parts: Sequence[Part], earlier: Sequence[Survey]) -> Part:
        """Estimate each earlier year in turn, with help from those before it."""
        estimates: list[np.ndarray] = []
        history = Part(np.empty((len(self.survey.figures), 0)))
        for survey in filter(_can_teach, earlier):
            year = Disease([*parts, history], [survey], self.has_precision)
            process, mean, variance = year.finish(year.vague)
            if not self.has_precision:
                # The figure holds the area's own effect, which is what carries over.
                mean[process.rows], variance[process.rows] = process.truth, 0
            estimates.append(mean)
            history = history_part(estimates, variance)
        return history

    def finish(self, prior: Belief) -> tuple[Process, np.ndarray, np.ndarray]:
        """Fit under ``prior``. Return the process, and each area's mean and variance."""
        mean, precision = self.first_look
        # Swapping the vague prior for this one predicts where the new peak lies.
        start = np.linalg.solve(
            precision - self.vague.precision + prior.precision,
            precision @ mean + prior.precision @ prior.mean,
        )
        process = Process(self.parts, self.survey.without(self.wild))
        mean, variance = process.fit(prior, start, LAST_TOLERANCE).predict(self.has_precision)
        if self.has_precision:
            mean[process.rows], variance[process.rows] = _allow_for_exceptions(
                process, mean[process.rows], variance[process.rows]
            )
            # A wild figure may be a true hot spot, so it stands for its own area.
            among = np.isin(self.survey.rows, self.wild)
            mean[self.wild], variance[self.wild] = (x[among] for x in self.survey.alone())
        return process, mean, variance


def _can_teach(survey: Survey) -> bool:
    return len(survey.rows) >= MIN_KNOWN_AREAS and np.ptp(survey.figures[survey.rows]) > 0


def _allow_for_exceptions(
    process: Process, mean: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Blend each surveyed area's estimate with that for an exception, by Bayes' rule.

    With normal effects alone, a true hot spot on a quiet map would be smoothed away.
    """
    errors, room = process.errors, np.maximum(1 - process.leverage, 1e-6)
    # What the other areas predict for this one's figure, and with what variance.
    others, ordinary = process.figures - process.residuals / room, process.scatter / room
    exceptional = ordinary + EXCEPTIONAL_VARIANCE * process.survey.usual_variance()
    # The normal stand-in for a count overshoots far from the estimate, so the raw figure bounds it.
    gap = np.median([process.figures, process.survey.alone()[0], mean], axis=0) - others
    evidence = (gap**2 * (1 / ordinary - 1 / exceptional) + np.log(ordinary / exceptional)) / 2
    chance = special.expit(special.logit(EXCEPTIONS) + evidence)
    kept = 1 - errors / exceptional
    shift = others + kept * gap - mean
    blended = (1 - chance) * (variance + chance * shift**2) + chance * kept * errors
    return mean + chance * shift, blended


def _wild_rows(process: Process) -> np.ndarray:
    """The rows that lie far from the fit, by a measure of spread that they cannot inflate."""
    survey, own = process.survey, process.own[process.rows]
    distance = np.abs(survey.alone()[0] - process.seen @ process.weights)
    distance /= np.sqrt(np.maximum(1 - process.leverage, 1e-6))
    # The many zeros of a rare disease would make any case at all look wild.
    usual = (distance / np.sqrt(process.scatter))[survey.figures[survey.rows] != 0]
    robust = np.quantile(usual, 0.75) / THREE_QUARTERS
    wild = survey.rows[distance > WILD * np.sqrt(robust**2 * own + process.errors)]
    return wild if _can_teach(survey.without(wild)) else wild[:0]
