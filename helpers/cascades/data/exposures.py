"""The one form in which every model reads its data."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import xlog1py

from helpers.cascades.data._indexing import first_of_each, ranges, sorted_by_id
from helpers.cascades.data.checking import Bools, Floats, Ints
from helpers.errors import InputError
from helpers.repeat import Seed, generator


@dataclass(frozen=True, eq=False, repr=False)
class Exposures(ABC):
    """Who was exposed to whom, and with what result.

    A *trial* is one chance for a person to become active. An *exposure* is one possible parent
    in one trial, and an *activation* is an exposed trial that succeeded. A failed exposure
    counts against its own arc and no other, so failures are kept as one count for each arc.
    Make these with `exposures_from_messages` or `exposures_from_cascades`.

    Attributes
    ----------
    people : pandas.Index
        The ids. The arrays refer to people by their position in it.
    source, target, failures : numpy.ndarray
        For each arc that was tried, its two ends and its number of failed exposures.
    start, arc : numpy.ndarray
        The possible parents of activation ``i`` are the arcs ``arc[start[i]:start[i + 1]]``.
    report : list of str
        What was used and what was left out.

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> seen = cascades.exposures_from_messages(study.messages, study.steps)
    >>> len(seen.people), seen.n_trials
    (24, 7176)
    """

    people: pd.Index
    source: Ints
    target: Ints
    failures: Ints
    start: Ints
    arc: Ints
    report: list[str]

    @property
    def n_activations(self) -> int:
        """The number of exposed trials that succeeded."""
        return len(self.start) - 1

    @property
    def n_exposures(self) -> int:
        """The number of exposures, successful or not."""
        return len(self.arc) + int(self.failures.sum())

    @cached_property
    def successes(self) -> Ints:
        """The number of successful exposures of each arc."""
        return np.bincount(self.arc, minlength=len(self.source))

    @property
    def arcs(self) -> pd.DataFrame:
        """One row for each arc: ``source``, ``target``, ``successes`` and ``failures``."""
        return self.by_arc(successes=self.successes, failures=self.failures)

    def by_arc(self, **columns: np.ndarray) -> pd.DataFrame:
        """Label `columns` that follow the order of the arcs, and sort them by id."""
        rank = sorted_by_id(self.people).argsort()
        order = np.argsort(rank[self.source] * len(rank) + rank[self.target])
        ends = {"source": self.people[self.source], "target": self.people[self.target]}
        return pd.DataFrame({name: values[order] for name, values in (ends | columns).items()})

    def by_person(self, values: np.ndarray | pd.DataFrame) -> pd.DataFrame:
        """Label `values`, whose rows follow the order of `people`, and sort them by id."""
        return (
            pd.DataFrame(values)
            .set_axis(self.people.rename("person"))
            .iloc[sorted_by_id(self.people)]
        )

    @cached_property
    def by_receiver(self) -> tuple[Ints, Ints, Ints, Ints]:
        """The activations sorted by receiver: their order, each person's first, `start`, `arc`."""
        n_parents = np.diff(self.start)
        receiver = self.target[self.arc[self.start[:-1]]]
        # Runs of activations with equally many parents let the processor foresee the loops.
        order = np.argsort(receiver * len(self.people) + n_parents, kind="stable")
        arc = self.arc[ranges(self.start[order], n_parents[order])]
        return (
            order,
            first_of_each(receiver, len(self.people)),
            np.append(0, n_parents[order].cumsum()),
            arc,
        )

    def exposures_between(self, senders: Floats, receivers: Floats) -> Floats:
        """Count exposures between groups, given people's shares in `senders` and `receivers`."""
        return senders[self.source].T * (self.successes + self.failures) @ receivers[self.target]

    def log_likelihood(self, probability: Floats) -> float:
        """Add the log-chances of the activations and failures, given a probability by arc."""
        all_miss = np.multiply.reduceat(1 - probability[self.arc], self.start[:-1])
        return float(xlog1py(1, -all_miss).sum() + xlog1py(self.failures, -probability).sum())

    @property
    @abstractmethod
    def n_trials(self) -> int:
        """The number of trials, successful or not."""

    @property
    @abstractmethod
    def n_units(self) -> int:
        """The number of parts that can be held out: person-days, or cascades."""

    @abstractmethod
    def subset(self, keep: Bools) -> Self:
        """Return the exposures of the units that `keep` marks."""

    @abstractmethod
    def count_traces(self, window: int) -> int:
        """Return the number of traces, the paper's ``|D|``, with links of at most `window` days."""

    def split(self, test_size: float = 0.2, random_state: Seed = 0) -> tuple[Self, Self]:
        """Hold out a random share of the person-days, or of the cascades.

        Parameters
        ----------
        test_size : float
        random_state : int, Generator or None

        Returns
        -------
        train, test : Exposures

        Examples
        --------
        >>> from helpers import cascades
        >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
        >>> seen = cascades.exposures_from_messages(study.messages, study.steps)
        >>> [part.n_trials for part in seen.split(0.25)]
        [5382, 1794]
        """
        n_test = round(test_size * self.n_units)
        if not 0 < n_test < self.n_units:
            raise InputError(f"test_size={test_size} leaves one side of the split empty.")
        test = generator(random_state).permutation(self.n_units) < n_test
        return self.subset(~test), self.subset(test)

    def __repr__(self) -> str:
        return (
            f"<Exposures: {len(self.people):,} people, {len(self.source):,} arcs, "
            f"{self.n_trials:,} trials, {self.n_exposures:,} exposures, "
            f"{self.n_activations:,} activations>"
        )


def require_exposures(seen: object) -> None:
    """Refuse a raw table where a model needs exposures."""
    if not isinstance(seen, Exposures):
        raise InputError(
            f"A model needs exposures, not a {type(seen).__name__}. Make them with "
            "exposures_from_messages(messages, steps) or exposures_from_cascades(network, events)."
        )
