"""The chance that a day beats the day before when nobody writes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit

from helpers.cascades.data._indexing import first_of_each, places
from helpers.cascades.data.checking import Floats, Ints
from helpers.cascades.data.message_log import MessageExposures
from helpers.cascades.recommended._background_kernels import (
    N_SLOPES,
    WEEK,
    Trials,
    add_up_trials,
)
from helpers.cascades.recommended._hessian import Hessian

RIDGE = 0.1
_MOST_SENDERS = 3


@dataclass(frozen=True, eq=False)
class Background:
    """A fitted background, as terms on the logit scale.

    Attributes
    ----------
    slopes : pandas.Series
        The ``intercept`` and the weights of ``yesterday`` and the ``week_before``.
    routine : pandas.DataFrame
        One term for each person and day of the week, Monday first.
    dates : pandas.Series
        One term for each date, by its number from 1 January 1970.
    """

    slopes: pd.Series
    routine: pd.DataFrame
    dates: pd.Series

    def predict(self, seen: MessageExposures) -> Floats:
        """Return the background of each trial. New people and dates count as average."""
        days = seen.days
        routine = self.routine.reindex(seen.people, fill_value=0.0).to_numpy().ravel()
        dates = self.dates.reindex(days["day"], fill_value=0.0).to_numpy()
        return expit(_measures(days) @ self.slopes.to_numpy() + routine[_routine(days)] + dates)

    def score(self, seen: MessageExposures, miss: Floats | float = 1.0) -> float:
        """Return the mean log-likelihood per trial, given the chance that all senders miss."""
        failure = (1 - self.predict(seen)) * miss
        return float(np.log(np.where(seen.days["success"], 1 - failure, failure)).mean())


def _measures(days: pd.DataFrame) -> Floats:
    return np.column_stack([np.ones(len(days)), days["yesterday"], days["week_before"]])


def _routine(days: pd.DataFrame) -> np.ndarray:
    return days["person"].to_numpy() * WEEK + _weekday(days["day"].to_numpy())


def _weekday(day: Ints) -> Ints:
    return (day + 3) % WEEK  # day 0 was a Thursday


class BackgroundRegression:
    """Ridge regression of success on recent steps, person by weekday, and date.

    Success has probability ``1 - (1 - b) * miss``, with ``b`` logistic. Where ``miss`` is 1 this
    is logistic regression. A person's term for one weekday is a *routine*.

    With `message_term`, the number of senders, capped at three, is one more predictor.
    """

    def __init__(self, seen: MessageExposures, message_term: bool = False) -> None:
        days, routine = seen.days, _routine(seen.days)
        self._people = seen.people
        self._n_routines = len(seen.people) * WEEK
        self._order = np.argsort(routine, kind="stable")
        self._place = places(self._order)
        date, dates = pd.factorize(days["day"].to_numpy())
        by_weekday = np.lexsort((dates, _weekday(dates)))
        self._dates = dates[by_weekday]
        senders = message_term * np.minimum(days["senders"], _MOST_SENDERS)
        x = np.ones((len(days), N_SLOPES))
        for j, column in enumerate([days["yesterday"], days["week_before"], senders], start=1):
            x[:, j] = column.to_numpy()[self._order]
        self._trials = Trials(
            first=first_of_each(routine, self._n_routines),
            first_date=first_of_each(_weekday(dates), WEEK),
            date=places(by_weekday).astype(np.uint32)[date[self._order]],
            x=x,
            success=days["success"].to_numpy()[self._order],
        )
        self._weights = np.zeros(self._n_routines + len(self._dates) + N_SLOPES)
        self._background, self._information = np.empty((2, len(days)))

    def fit(self, miss: Floats | float = 1.0) -> BackgroundRegression:
        """Run Fisher scoring, from the last solution if there is one."""
        miss = np.broadcast_to(miss, len(self._order))[self._order]
        loss, sums = self._evaluate(self._weights, miss)
        for _ in range(100):
            self._hessian = Hessian(self._trials, self._information, sums[:, :-1], RIDGE)
            step = self._hessian.solve(sums[:, -1:] - RIDGE * self._weights[:, None])[:, 0]
            # A full step can overshoot where a routine has only successes or only failures.
            for _ in range(30):
                new_loss, sums = self._evaluate(self._weights + step, miss)
                if new_loss <= loss + 1e-9:
                    break
                step /= 2
            self._weights += step
            gain, loss = loss - new_loss, new_loss
            if gain < 1e-7 * len(miss):
                break
        return self

    def chance_without_messages(self, trials: Ints) -> Floats:
        """Return the background of some trials."""
        at = self._place[trials]
        return expit(logit(self._background[at]) - self._weights[-1] * self._trials.x[at, -1])

    @property
    def message_z(self) -> float:
        """The Wald statistic of the number of senders."""
        return float(self._weights[-1] / np.sqrt(self._hessian.covariance_of_slopes[-1, -1]))

    def drop_message_term(self) -> None:
        """Leave the senders out of the next fit."""
        self._trials.x[:, -1] = self._weights[-1] = 0.0

    def information(self, effects: sparse.csr_array) -> tuple[Floats, Floats]:
        """Return the Fisher information on further parameters, and what the background takes.

        `effects` has a row for each trial, with the slope of log(miss) in each parameter. The
        first matrix holds if the background is known. The second is the part of it that is lost
        because other backgrounds would explain the same trials.
        """
        effects = effects[self._order]
        cross = sparse.diags_array(self._information / self._background) @ effects
        known = effects.T @ (sparse.diags_array(1 / self._background) @ cross)
        each = np.arange(len(self._order))
        ones = np.ones(len(each))
        by_routine = sparse.csr_array((ones, each, self._trials.first))
        by_date = sparse.csr_array((ones, (self._trials.date, each)))
        shared = np.vstack(
            [(by_routine @ cross).toarray(), (by_date @ cross).toarray(), self._trials.x.T @ cross]
        )
        return known.toarray(), shared.T @ self._hessian.solve(shared)

    def result(self) -> Background:
        """Label the terms."""
        routine, dates, slopes = self._split(self._weights.copy())
        return Background(
            slopes=pd.Series(slopes[:3], index=["intercept", "yesterday", "week_before"]),
            routine=pd.DataFrame(routine.reshape(-1, WEEK), index=self._people),
            dates=pd.Series(dates, index=self._dates).sort_index(),
        )

    def _split(self, weights: Floats) -> list[Floats]:
        return np.split(weights, [self._n_routines, -N_SLOPES])

    def _evaluate(self, weights: Floats, miss: Floats) -> tuple[float, Floats]:
        routine, dates, slopes = self._split(weights)
        sums = np.zeros((len(weights), N_SLOPES + 1))
        fit = add_up_trials(
            self._trials, miss, routine, dates, slopes, self._background, self._information, sums
        )
        return RIDGE / 2 * float(weights @ weights) - fit, sums
