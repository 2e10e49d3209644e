"""The simulated city's check-ins and diseases, with the truth behind them."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from helpers import checks, datasets
from helpers.repeat import Seed, generator
from helpers.topics.data.geography import area_centres
from helpers.topics.lifestyles import shares
from helpers.topics.synthetic import city
from helpers.topics.synthetic.venues import LIFESTYLES, VENUES

YEARS = range(2009, 2014)
# The share of transitions that end in the cluster where they began, whatever the lifestyle.
STAY_IN_CLUSTER = 0.3


@dataclass(frozen=True)
class Study:
    """A simulated city: what a researcher would have, and what she would not.

    Attributes
    ----------
    counts : DataFrame
        Check-ins, area by category.
    transitions : DataFrame
        ``source``, ``target`` and ``count``.
    prevalence : DataFrame
        Per cent with each disease, by year and area.
    outcomes : DataFrame
        The last year's evolution rates, area by disease.
    boundaries : GeoDataFrame
        Each area's shape and ``district``.
    coordinates : DataFrame
        Each area's centre, in km.
    clusters : Series
        The truth: each category's cluster.
    mix, profiles : DataFrame
        The truth: area by lifestyle, and lifestyle by category.
    effects : DataFrame
        The truth: how each lifestyle moves each disease's last evolution rate.
    expected : DataFrame
        The truth: ``outcomes`` without their noise.
    """

    counts: pd.DataFrame
    transitions: pd.DataFrame
    prevalence: pd.DataFrame
    outcomes: pd.DataFrame
    boundaries: gpd.GeoDataFrame
    coordinates: pd.DataFrame
    clusters: pd.Series
    mix: pd.DataFrame
    profiles: pd.DataFrame
    effects: pd.DataFrame
    expected: pd.DataFrame


def make_study(
    n_areas: int = 567,
    n_checkins: int = 4_000_000,
    *,
    activity: float = 0.2,
    spatial: float = 0.2,
    spread: float = 0.1,
    persistence: float = 0.5,
    random_state: Seed = 0,
) -> Study:
    """Simulate a city with 426 categories in 20 clusters, 8 lifestyles and 20 diseases.

    Each disease's mean evolution rate is the one in the paper's Table 3. Lifestyles' effects
    on diseases are drawn at random, and say nothing about real health.

    Parameters
    ----------
    n_areas, n_checkins : int
        The city's size. There are as many transitions as check-ins.
    activity, spatial : float
        The shares of a disease's variance between areas that come from lifestyles and from a
        smooth pattern on the map. The rest is noise; set both to 0 for a null.
    spread : float
        The standard deviation of a disease's evolution rate between areas.
    persistence : float
        The correlation of an earlier year's pattern, noise apart, with the last year's.
    random_state : int, Generator or None
        The seed. The default gives the city of the example files.

    Returns
    -------
    Study

    Examples
    --------
    >>> from helpers import topics
    >>> topics.synthetic.make_study(60, 20_000).outcomes.shape
    (60, 20)
    """
    checks.require_whole("n_areas", n_areas, 20, 100_000)
    checks.require_whole("n_checkins", n_checkins, 1, 2 * 10**9)
    checks.require_between("activity", activity, 0, 1)
    checks.require_between("spatial", spatial, 0, 1)
    checks.require_between("activity + spatial", activity + spatial, 0, 1)
    checks.require_between("spread", spread, 0.001, 1)
    checks.require_between("persistence", persistence, 0, 1)
    map_rng, venue_rng, visit_rng, health_rng = generator(random_state).spawn(4)

    boundaries = city.draw_map(n_areas, map_rng)
    coordinates = area_centres(boundaries)
    areas, points = boundaries.index, coordinates.to_numpy()
    clusters, profiles = _draw_profiles(venue_rng)
    mix = _draw_mix(points, visit_rng)
    counts = _draw_counts(points, mix @ profiles.to_numpy(), n_checkins, visit_rng)
    transitions = _draw_transitions(clusters, profiles, n_checkins, visit_rng)

    table3 = datasets.load_published("3_table3")
    diseases = pd.Index(table3["disease"], name="disease")
    means = table3["evolution_rate"].to_numpy() / 100

    def pattern() -> tuple[np.ndarray, np.ndarray]:
        effects = health_rng.normal(size=(len(profiles), len(diseases)))
        effects -= mix.mean(axis=0) @ effects
        effects *= spread * np.sqrt(activity) / (mix @ effects).std(axis=0)
        field = city.smooth_fields(points, len(diseases), health_rng)
        field = spread * np.sqrt(spatial) * (field - field.mean(axis=0)) / field.std(axis=0)
        return effects, mix @ effects + field

    effects, signal = pattern()
    expected = [
        persistence * signal + np.sqrt(1 - persistence**2) * pattern()[1] for _ in YEARS[2:]
    ] + [means + signal]
    noise = spread * np.sqrt(max(0.0, 1 - activity - spatial))
    rates = [rate + health_rng.normal(0, noise, rate.shape) for rate in expected]
    # A prevalence cannot fall by all of itself.
    growth = np.maximum(1 + np.array(rates), 0.01)
    first = health_rng.uniform(1, 8, len(diseases)) * health_rng.lognormal(0, 0.2, signal.shape)
    levels = np.cumprod([first, *growth], axis=0).round(3)

    return Study(
        counts=pd.DataFrame(counts, areas, profiles.columns),
        transitions=transitions,
        prevalence=pd.DataFrame(
            levels.reshape(-1, len(diseases)),
            pd.MultiIndex.from_product([YEARS, areas], names=["year", "area"]),
            diseases,
        ),
        outcomes=pd.DataFrame(levels[-1] / levels[-2] - 1, areas, diseases),
        boundaries=boundaries,
        coordinates=coordinates,
        clusters=clusters,
        mix=pd.DataFrame(mix, areas, profiles.index),
        profiles=profiles,
        effects=pd.DataFrame(effects, profiles.index, diseases),
        expected=pd.DataFrame(expected[-1], areas, diseases),
    )


def _draw_profiles(rng: np.random.Generator) -> tuple[pd.Series, pd.DataFrame]:
    """Each category's cluster, and each lifestyle's shares of check-ins by category."""
    clusters = pd.Series(
        {name: cluster for cluster, names in VENUES.items() for name in names.split(", ")},
        name="cluster",
    ).rename_axis("category")
    popularity = 1 / (clusters.groupby(clusters).cumcount() + 1)
    weights = pd.DataFrame(
        {
            lifestyle: clusters.map(dict(zip(favourites, (20, 12, 8), strict=True))).fillna(1.0)
            * popularity
            * rng.lognormal(0, 0.3, len(clusters))
            for lifestyle, favourites in LIFESTYLES.items()
        }
    )
    return clusters, (weights / weights.sum()).T.rename_axis("lifestyle")


def _draw_mix(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each area's mix of lifestyles; neighbours are a little alike."""
    lean = city.smooth_fields(points, len(LIFESTYLES), rng)
    return shares(rng.gamma(0.5 * np.exp(0.4 * lean)))


def _draw_counts(
    points: np.ndarray, chances: np.ndarray, n_checkins: int, rng: np.random.Generator
) -> np.ndarray:
    """Check-ins by area and category; the centre has thousands of times more than the edge."""
    from_centre = np.hypot(*(points - points.mean(axis=0)).T)
    busy = rng.lognormal(-4 * from_centre / from_centre.max(), 1.3)
    totals = _multinomial(n_checkins, busy / busy.sum(), rng)
    return np.array([_multinomial(n, row, rng) for n, row in zip(totals, chances, strict=True)])


def _multinomial(total: int, chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """NumPy's ``Generator`` draws other counts in other releases; ``RandomState`` is frozen."""
    return np.random.RandomState(rng.bit_generator).multinomial(total, chances)


def _draw_transitions(
    clusters: pd.Series, profiles: pd.DataFrame, n_transitions: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Pairs of visits: the second stays in the first's cluster, or follows the lifestyle."""
    likings, label = profiles.to_numpy(), pd.factorize(clusters)[0]
    overall = likings.mean(axis=0)
    within = overall[:, None] * shares((label[:, None] == label) * overall)
    chance = STAY_IN_CLUSTER * within + (1 - STAY_IN_CLUSTER) * likings.T @ likings / len(likings)
    table = _multinomial(n_transitions, chance.ravel(), rng).reshape(chance.shape)
    pairs = pd.DataFrame(table, clusters.index.rename("source"), clusters.index.rename("target"))
    return pairs.stack().reset_index(name="count").query("count > 0").reset_index(drop=True)
