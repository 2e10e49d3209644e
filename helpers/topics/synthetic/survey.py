"""A simulated health survey of the city, whose samples differ greatly in size."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import special, stats

from helpers import checks
from helpers.repeat import Seed, generator
from helpers.topics.data.geography import area_centres
from helpers.topics.synthetic import city


@dataclass(frozen=True)
class HealthSurvey:
    """A simulated survey of one disease, whose samples differ greatly in size.

    Attributes
    ----------
    cases, people : DataFrame
        By area, how many had the disease and how many were asked; NaN where unsurveyed.
    covariates : DataFrame
        Each area's ``deprivation``, in standard deviations.
    boundaries, coordinates
        As in :class:`Study`.
    truth : DataFrame
        Each area's true prevalence, as a share.
    """

    cases: pd.DataFrame
    people: pd.DataFrame
    covariates: pd.DataFrame
    boundaries: gpd.GeoDataFrame
    coordinates: pd.DataFrame
    truth: pd.DataFrame


def make_survey(n_areas: int = 567, *, random_state: Seed = 0) -> HealthSurvey:
    """Simulate a health survey on the map that :func:`make_study` draws from the same seed.

    Four areas in five have a sample of 15 to 3,000 people, and the prevalence is near 10%. Its log
    odds have a standard deviation of 0.35, to which deprivation, a smooth pattern and each area's
    own effect add equally.

    Parameters
    ----------
    n_areas : int
    random_state : int, Generator or None

    Returns
    -------
    HealthSurvey

    Examples
    --------
    >>> from helpers import topics
    >>> topics.synthetic.make_survey(60).cases.shape
    (60, 1)
    """
    checks.require_whole("n_areas", n_areas, 20, 100_000)
    map_rng, rng = generator(random_state).spawn(2)
    boundaries = city.draw_map(n_areas, map_rng)
    coordinates = area_centres(boundaries)
    pattern, poorer = city.smooth_fields(coordinates.to_numpy(), 2, rng).T
    deprivation = (poorer + rng.normal(size=n_areas)) / np.sqrt(2)
    lean = (deprivation + pattern + rng.normal(size=n_areas)) / np.sqrt(3)
    truth = special.expit(special.logit(0.1) + 0.35 * lean)
    people = np.exp(rng.uniform(np.log(15), np.log(3000), n_areas)).round()
    cases = stats.binom.ppf(rng.random(n_areas), people, truth)
    asked = np.where(rng.permutation(n_areas) < 0.8 * n_areas, 1, np.nan)

    def table(values: np.ndarray, name: str = "Diabetes") -> pd.DataFrame:
        return pd.DataFrame({name: values}, boundaries.index)

    samples = table(asked * cases), table(asked * people)
    return HealthSurvey(
        *samples, table(deprivation, "deprivation"), boundaries, coordinates, table(truth)
    )
