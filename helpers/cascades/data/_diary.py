"""Daily step counts, looked up by person and window of days."""

import numpy as np
import pandas as pd

from helpers import checks
from helpers.cascades.data._indexing import positions_in
from helpers.cascades.data.checking import MAX_DATES, MAX_PEOPLE, Floats, Ints, day_numbers

# Wider than the calendar, so that no window reaches from one person's days into the next one's.
_DAYS_PER_PERSON = 2**24


class Diary:
    """The recorded days of a checked steps table, sorted by person and day."""

    def __init__(self, steps: pd.DataFrame, people: pd.Index) -> None:
        person, day = positions_in(people, steps["person"]), day_numbers(steps["date"])
        checks.require_size("people", len(people), MAX_PEOPLE)
        checks.require_size("different dates", len(pd.unique(day)), MAX_DATES)
        key = person * _DAYS_PER_PERSON + day
        order = np.argsort(key, kind="stable")
        self._key = key[order]
        self.person: Ints = person[order]
        self.day: Ints = day[order]
        self.steps: Floats = steps["steps"].to_numpy()[order]

    def position(self, person: Ints, day: Ints) -> Ints:
        """Return the row of each person's day, or of the next recorded one."""
        return np.searchsorted(self._key, person * _DAYS_PER_PERSON + day)

    def find(self, person: Ints, day: Ints) -> Ints:
        """Return the row of each person's day, and -1 where it has no count."""
        row = np.minimum(self.position(person, day), len(self._key) - 1)
        return np.where((self.person[row] == person) & (self.day[row] == day), row, -1)

    def mean(self, values: Floats, person: Ints, first: Ints, days: int, least: int) -> Floats:
        """Average `values` over `days` days from `first`; NaN with under `least` recorded."""
        start, stop = self.position(person, first), self.position(person, first + days)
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
