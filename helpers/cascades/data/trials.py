"""Exposures that list every trial, exposed or not, and so show what happens anyway."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from helpers.cascades.data._indexing import group_starts
from helpers.cascades.data.checking import Bools, Ints
from helpers.cascades.data.exposures import Exposures


@dataclass(frozen=True, eq=False, repr=False)
class TrialExposures(Exposures):
    """What logs of messages and logs of adoptions share.

    Attributes
    ----------
    days : pandas.DataFrame
        One row for each trial: ``person`` as a position, ``day`` as a number, ``success`` and the
        number of ``senders``.
    contact_day, contact_arc : numpy.ndarray
        For each exposure, its row of ``days`` and its arc.
    """

    days: pd.DataFrame
    contact_day: Ints
    contact_arc: Ints

    @abstractmethod
    def _background_terms(self) -> tuple[pd.DataFrame, pd.MultiIndex]:
        """Return each trial's measures, which get slopes, and its routine, which gets a term."""

    @property
    def is_activation(self) -> Bools:
        """Marks the rows of `days` that were exposed and succeeded."""
        return (self.days["success"] & (self.days["senders"] > 0)).to_numpy()

    @property
    def n_trials(self) -> int:
        return len(self.days)

    @property
    def n_units(self) -> int:
        return self.n_trials

    def subset(self, keep: Bools) -> Self:
        kept = keep[self.contact_day]
        contact_day = (np.cumsum(keep) - 1)[self.contact_day[kept]]
        sender = self.source[self.contact_arc[kept]]
        return replace(self, **tally(self.people, self.days[keep], contact_day, sender, []))


def tally(
    people: pd.Index, days: pd.DataFrame, contact_day: Ints, sender: Ints, notes: list[str]
) -> dict[str, Any]:
    """Work out the fields of `TrialExposures` from each exposure's trial, in order, and sender."""
    receiver = days["person"].to_numpy()[contact_day]
    pairs, arc = np.unique(sender * len(people) + receiver, return_inverse=True)
    success = days["success"].to_numpy()[contact_day]
    return {
        "people": people,
        "source": pairs // len(people),
        "target": pairs % len(people),
        "failures": np.bincount(arc[~success], minlength=len(pairs)),
        "start": group_starts(contact_day[success]),
        "arc": arc[success],
        "report": [
            f"{len(arc):,} exposures in {len(days):,} trials of "
            f"{days['person'].nunique():,} people.",
            *notes,
        ],
        "days": days.assign(senders=np.bincount(contact_day, minlength=len(days))),
        "contact_day": contact_day,
        "contact_arc": arc,
    }
