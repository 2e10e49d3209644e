"""Daily step counts and messages, looked up by person and day."""

from functools import cached_property

import numpy as np
import pandas as pd

from helpers import checks
from helpers.cascades.data._indexing import first_of_each, positions_in
from helpers.cascades.data.checking import (
    MAX_DAILY_STEPS,
    MAX_DATES,
    MAX_PEOPLE,
    Floats,
    Ints,
    check_study,
    day_numbers,
)

WEEK = 7
# People times days. At 16 bytes each, 1.6 GB.
_LARGEST_CALENDAR = 100_000_000


class Diary:
    """The recorded days of a checked steps table, sorted by person and day.

    A calendar has a place for every person and day, so that finding a day is arithmetic. It has a
    blank day at either end, and a blank last person, whose position is -1.
    """

    def __init__(self, steps: pd.DataFrame, people: pd.Index) -> None:
        person, day = positions_in(people, steps["person"]), day_numbers(steps["date"])
        self.people, self._origin, self._width = people, day.min() - 1, int(np.ptp(day)) + 3
        checks.require_size("people", len(people), MAX_PEOPLE)
        checks.require_size("different dates", len(pd.unique(day)), MAX_DATES)
        checks.require_size("people times days", len(people) * self._width, _LARGEST_CALENDAR)
        order = np.argsort(self._place(person, day), stable=True)
        self.person, self.day, self.table = person[order], day[order], steps.iloc[order]
        self.steps: Floats = self.table["steps"].to_numpy()
        self._row = np.full((len(people) + 1) * self._width, -1)
        self._row[self._place(self.person, self.day)] = np.arange(len(order))
        self._next_row = np.cumsum(self._row >= 0) - (self._row >= 0)

    @cached_property
    def rank(self) -> Floats:
        """Where each day stands among the person's own, from 0 to 1. Ties take the lowest rank."""
        key = self.person * (MAX_DAILY_STEPS + 1.0) + self.steps
        first = first_of_each(self.person, len(self.people))
        n_lower = np.searchsorted(np.sort(key), key) - first[self.person]
        return (n_lower + 0.5) / np.diff(first)[self.person]

    def earlier(self, values: Floats, days_ago: int) -> Floats:
        """Return for each row the value of the same person `days_ago`, or NaN without one."""
        return np.append(values, np.nan)[self.find(self.person, self.day - days_ago)]

    def find(self, person: Ints, day: Ints) -> Ints:
        """Return the row of each person's day, and -1 where it has no count."""
        return self._row[self._place(person, day)]

    def _place(self, person: Ints, day: Ints) -> Ints:
        return person * self._width + (day - self._origin).clip(0, self._width - 1)

    def mean(self, values: Floats, person: Ints, first: Ints, days: int, least: int = 1) -> Floats:
        """Average `values` over `days` days from `first`; NaN with under `least` recorded."""
        start, stop = (self._next_row[self._place(person, day)] for day in (first, first + days))
        running = np.cumulative_sum(values, include_initial=True)
        return (running[stop] - running[start]) / np.where(
            stop - start >= least, stop - start, np.nan
        )


class Inbox:
    """For each checked message, its receiver's position in a diary, its day and its kind."""

    def __init__(self, messages: pd.DataFrame, diary: Diary, by: str | None = None) -> None:
        self.table, self.diary, self.day = messages, diary, day_numbers(messages["time"])
        self.receiver = positions_in(diary.people, messages["receiver"])
        labels = np.zeros_like(self.day) if by is None else messages[by]
        self.kind, self.kinds = pd.factorize(labels, sort=True)

    def row(self, lag: int) -> Ints:
        """Return the diary's row `lag` days after each message, and -1 where it has no count."""
        return self.diary.find(self.receiver, self.day + lag)

    def received(self, days_ago: int) -> Ints:
        """Count the messages that came `days_ago`, by kind (rows) and row of the diary."""
        row, n_rows = self.row(days_ago), len(self.diary.day)
        cell = (self.kind * n_rows + row)[row >= 0]
        return np.bincount(cell, minlength=len(self.kinds) * n_rows).reshape(-1, n_rows)

    def periods(self) -> str:
        """Say when the two tables begin and end, for a reader who wonders why they do not meet."""
        sent, walked = self.table["time"], self.diary.table["date"]
        return (
            f"Messages run from {sent.min():%Y-%m-%d} to {sent.max():%Y-%m-%d}, "
            f"and steps from {walked.min():%Y-%m-%d} to {walked.max():%Y-%m-%d}."
        )


def line_up(
    messages: pd.DataFrame, steps: pd.DataFrame, by: str | None = None
) -> tuple[Inbox, list[str]]:
    """Check both tables. Returns them in numbers, and what was left out."""
    messages, steps, notes = check_study(messages, steps, by)
    return Inbox(messages, Diary(steps, pd.Index(steps["person"].unique())), by), notes


def when(lag: int) -> str:
    """Name the day on which a message is judged."""
    return {0: "on the same day", 1: "on the next day"}.get(lag, f"{lag} days later")
