"""Daily step counts and messages, looked up by person and day."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from helpers import checks
from helpers.cascades.data._indexing import first_of_each, positions_in
from helpers.cascades.data.checking import (
    MAX_DAILY_STEPS,
    MAX_DATES,
    MAX_PEOPLE,
    MAX_ROWS,
    Floats,
    Ints,
    as_dates,
    check_study,
    day_numbers,
)

WEEK = 7
# 16 bytes a day, so 1.6 GB.
_LONGEST_LINE = 100_000_000


class Diary:
    """The recorded days of a checked steps table, sorted by person and day.

    Everyone's days, from her first to her last and one blank day on either side, lie along one
    line, so that finding a day is arithmetic. The position -1 is a person without any.
    """

    def __init__(self, steps: pd.DataFrame, people: pd.Index) -> None:
        person, day = positions_in(people, steps["person"]), day_numbers(steps["date"])
        checks.require_size("people", len(people), MAX_PEOPLE)
        checks.require_size("different dates", len(pd.unique(day)), MAX_DATES)
        first, last = np.full((2, len(people) + 1), [[day.max()], [day.min()]])
        np.minimum.at(first, person, day)
        np.maximum.at(last, person, day)
        self._before, self._after = first - 1, np.maximum(first, last) + 1
        ends = np.cumsum(self._after - self._before + 1)
        checks.require_size("days between first and last counts", ends[-1], _LONGEST_LINE)
        self._shift = ends - 1 - self._after
        order = np.argsort(self._place(person, day), kind="stable")
        self._row = np.full(ends[-1], -1)
        self._row[self._place(person, day)[order]] = np.arange(len(order))
        self._next_row = np.append(0, np.cumsum(self._row >= 0))
        self.people, self.dates = people, _first_to_last(day)
        self.person: Ints = person[order]
        self.day: Ints = day[order]
        self.steps: Floats = steps["steps"].to_numpy()[order]
        self.probability = (
            steps["probability"].to_numpy()[order] if "probability" in steps else None
        )

    @cached_property
    def rank(self) -> Floats:
        """Where each day stands among the person's own, from 0 to 1. Ties take the lowest rank."""
        key = self.person * (MAX_DAILY_STEPS + 1.0) + self.steps
        first = first_of_each(self.person, len(self.people))
        lower = np.searchsorted(np.sort(key), key) - first[self.person]
        return (lower + 0.5) / np.diff(first)[self.person]

    def earlier(self, values: Floats, days_ago: int) -> Floats:
        """Return for each row the value of the same person `days_ago`, or NaN without one."""
        return np.append(values, np.nan)[self.find(self.person, self.day - days_ago)]

    def find(self, person: Ints, day: Ints) -> Ints:
        """Return the row of each person's day, and -1 where it has no count."""
        return self._row[self._place(person, day)]

    def _place(self, person: Ints, day: Ints) -> Ints:
        return self._shift[person] + day.clip(self._before[person], self._after[person])

    def mean(self, values: Floats, person: Ints, first: Ints, days: int, least: int) -> Floats:
        """Average `values` over `days` days from `first`; NaN with under `least` recorded."""
        start, stop = (self._next_row[self._place(person, day)] for day in (first, first + days))
        count = stop - start
        if days == 1:  # a running total would blur the tie between two equal counts
            total = values[np.minimum(start, len(values) - 1)]
        else:
            running = np.concatenate([[0.0], np.cumsum(values)])
            total = running[stop] - running[start]
        return np.where(count >= least, total / np.maximum(count, 1), np.nan)

    def rose(self, person: Ints, day: Ints, days: int) -> Floats:
        """Return 1 where the window from `day` has at least the steps of the window before.

        Windows are compared by their mean over recorded days. The answer is NaN unless half of
        the days of each were recorded.
        """
        least = (days + 1) // 2
        after = self.mean(self.steps, person, day, days, least)
        before = self.mean(self.steps, person, day - days, days, least)
        return np.where(np.isnan(after - before), np.nan, after >= before)


class Inbox(NamedTuple):
    """For each message, its receiver's position (-1 without steps), its day and its kind."""

    receiver: Ints
    day: Ints
    kind: Ints
    kinds: pd.Index
    dates: str
    most: int = MAX_ROWS  # further messages of one day are not counted

    def received(self, diary: Diary, days_ago: int) -> Ints:
        """Count the messages that came `days_ago`, by kind (rows) and row of the diary."""
        row, n_rows = diary.find(self.receiver, self.day + days_ago), len(diary.day)
        cell = (self.kind * n_rows + row)[row >= 0]
        return (
            np.bincount(cell, minlength=len(self.kinds) * n_rows)
            .reshape(-1, n_rows)
            .clip(max=self.most)
        )


def make_inbox(messages: pd.DataFrame, people: pd.Index, by: str | None = None) -> Inbox:
    """Number a checked table of messages, in its own order."""
    labels = pd.Series(0, messages.index) if by is None else messages[by]
    receiver, day = positions_in(people, messages["receiver"]), day_numbers(messages["time"])
    kind, kinds = pd.factorize(labels, sort=True)
    return Inbox(receiver, day, kind, kinds, _first_to_last(day))


def line_up(
    messages: pd.DataFrame, steps: pd.DataFrame, by: str | None = None
) -> tuple[pd.DataFrame, Diary, Inbox, list[str]]:
    """Check both tables. Returns the usable messages, the two in numbers, and what was left out."""
    messages, steps, notes = check_study(messages, steps, by)
    people = pd.Index(steps["person"].unique())
    return messages, Diary(steps, people), make_inbox(messages, people, by), notes


def when(lag: int) -> str:
    """Name the day on which a message is judged."""
    return {0: "on the same day", 1: "on the next day"}.get(lag, f"{lag} days later")


def _first_to_last(day: Ints) -> str:
    return "{:.10} to {:.10}".format(*as_dates(np.array([day.min(), day.max()])).astype(str))
