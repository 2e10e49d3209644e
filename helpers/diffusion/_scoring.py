"""A follow-up, and the squared error of the model's forecasts of it."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd

from helpers import InputError
from helpers.diffusion._school import Classroom, School, prepare
from helpers.diffusion._simulation import exploded, last_day
from helpers.diffusion.checking import check_followup
from helpers.diffusion.model import DiffusionModel, check_settings

MIN_PUPILS = 30


class TooFewPupils(InputError):
    """The follow-up is valid, but too small to fit a model to."""


@dataclass(frozen=True)
class TwoWaves:
    school: School
    followup: np.ndarray  # on the model's scale; NaN unless measured both times
    days: int
    notes: list[str]

    def misses(self, room: Classroom, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Squared errors (pair of threshold and rate x pupil), and which pairs explode."""
        starts = np.tile(room.activity, (len(pairs), 1))
        finals = last_day(room, starts, pairs[:, 0], pairs[:, 1], self.days)
        later = self.followup[room.rows]
        # The cap keeps the square of an exploded run finite.
        errors = np.where(np.isnan(later), 0, np.fmin(finals, 1e100) - later) ** 2
        return errors, exploded(room, starts, finals)


def two_waves(
    network: nx.DiGraph, pupils: pd.DataFrame, followup: pd.Series, days: int
) -> TwoWaves:
    check_settings(DiffusionModel(days=days))
    school = prepare(network, pupils)
    school.require("activity", "Calibration")
    later, notes = check_followup(followup, school.pupils["activity"])
    n_scored = np.isfinite(later).sum()
    if n_scored < MIN_PUPILS:
        raise TooFewPupils(
            f"Only {n_scored} pupils have activity at both baseline and follow-up; "
            f"fitting the model needs at least {MIN_PUPILS}."
        )
    return TwoWaves(school, later / school.unit, days, school.notes + notes)


def grid_of(thresholds: np.ndarray, rates: np.ndarray) -> np.ndarray:
    return np.stack(np.meshgrid(thresholds, rates, indexing="ij"), axis=-1).reshape(-1, 2)
