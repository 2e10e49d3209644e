"""A simulated city of the paper's size, in which the truth is known."""

from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import special, stats

from helpers import checks, datasets
from helpers.repeat import Seed, generator
from helpers.topics import _city
from helpers.topics._venues import LIFESTYLES, VENUES
from helpers.topics.data.geography import area_centres

YEARS = range(2009, 2014)
SPATIAL_RANGE_KM = 4.0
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

    boundaries = _city.draw_map(n_areas, map_rng)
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
        field = _city.smooth_fields(points, len(diseases), SPATIAL_RANGE_KM, health_rng)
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
    boundaries = _city.draw_map(n_areas, map_rng)
    coordinates = area_centres(boundaries)
    pattern, poorer = _city.smooth_fields(coordinates.to_numpy(), 2, SPATIAL_RANGE_KM, rng).T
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


def _draw_profiles(rng: np.random.Generator) -> tuple[pd.Series, pd.DataFrame]:
    """Each category's cluster, and each lifestyle's shares of check-ins by category."""
    clusters = pd.Series(
        {name: cluster for cluster, names in VENUES.items() for name in names}, name="cluster"
    ).rename_axis("category")
    popularity = 1 / (clusters.groupby(clusters).cumcount() + 1)
    rows = {}
    for lifestyle, favourites in LIFESTYLES.items():
        liking = clusters.map(dict(zip(favourites, (20, 12, 8), strict=True))).fillna(1.0)
        weight = liking * popularity * rng.lognormal(0, 0.3, len(clusters))
        rows[lifestyle] = weight / weight.sum()
    return clusters, pd.DataFrame(rows).T.rename_axis("lifestyle")


def _draw_mix(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each area's mix of lifestyles; neighbours are a little alike."""
    lean = _city.smooth_fields(points, len(LIFESTYLES), SPATIAL_RANGE_KM, rng)
    weight = rng.gamma(0.5 * np.exp(0.4 * lean))
    return weight / weight.sum(axis=1, keepdims=True)


def _draw_counts(
    points: np.ndarray, shares: np.ndarray, n_checkins: int, rng: np.random.Generator
) -> np.ndarray:
    """Check-ins by area and category; the centre has thousands of times more than the edge."""
    from_centre = np.hypot(*(points - points.mean(axis=0)).T)
    busy = rng.lognormal(-4 * from_centre / from_centre.max(), 1.3)
    totals = _multinomial(n_checkins, busy / busy.sum(), rng)
    return np.array([_multinomial(n, row, rng) for n, row in zip(totals, shares, strict=True)])


def _multinomial(total: int, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """NumPy's ``Generator`` draws other counts in other releases; ``RandomState`` is frozen."""
    return np.random.RandomState(rng.bit_generator).multinomial(total, shares)


def _draw_transitions(
    clusters: pd.Series, profiles: pd.DataFrame, n_transitions: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Pairs of visits: the second stays in the first's cluster, or follows the lifestyle."""
    shares = profiles.to_numpy()
    overall = shares.mean(axis=0)
    label = pd.factorize(clusters)[0]
    within = (label[:, None] == label) * overall
    within *= (overall / within.sum(axis=1))[:, None]
    chance = STAY_IN_CLUSTER * within + (1 - STAY_IN_CLUSTER) * shares.T @ shares / len(shares)
    table = _multinomial(n_transitions, chance.ravel(), rng).reshape(chance.shape)
    source, target = np.nonzero(table)
    names = clusters.index
    return pd.DataFrame(
        {"source": names[source], "target": names[target], "count": table[source, target]}
    )


def sample_checkins(study: Study, n_checkins: int, random_state: Seed = 0) -> pd.DataFrame:
    """Draw raw check-ins from a study's city, in outings of four within one area.

    Parameters
    ----------
    study : Study
    n_checkins : int
    random_state : int, Generator or None

    Returns
    -------
    DataFrame
        ``user``, ``time``, ``category``, ``latitude`` and ``longitude``.

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> topics.synthetic.sample_checkins(city, 8).shape
    (8, 5)
    """
    checks.require_whole("n_checkins", n_checkins, 1)
    rng = generator(random_state)
    outing, stop = np.divmod(np.arange(n_checkins), 4)
    n_outings = outing[-1] + 1
    counts = study.counts.to_numpy()
    totals = counts.sum(axis=1)
    area = rng.choice(len(totals), n_outings, p=totals / totals.sum())[outing]
    ticket = (totals.cumsum() - totals)[area] + rng.integers(totals[area])
    category = np.searchsorted(counts.cumsum(), ticket, side="right") % counts.shape[1]
    longitude, latitude = _city.points_inside(study.boundaries.geometry.to_numpy()[area], rng).T
    user, week = np.divmod(outing, 10)
    minutes = week * 7 * 24 * 60 + stop * 90 + rng.integers(60, size=n_checkins)
    return pd.DataFrame(
        {
            "user": pd.Index([f"U{number + 1:03d}" for number in range(user[-1] + 1)])[user],
            "time": pd.Timestamp("2013-04-01 11:00") + pd.to_timedelta(minutes, unit="min"),
            "category": study.counts.columns[category],
            "latitude": latitude,
            "longitude": longitude,
        }
    )


def write_study(folder: str | Path) -> None:
    """Write the example files of chapter 3 into ``folder``.

    Parameters
    ----------
    folder : str or Path
        It is made if need be. Files of the same names are replaced.

    Examples
    --------
    >>> from helpers import topics
    >>> import tempfile
    >>> topics.synthetic.write_study(tempfile.mkdtemp())
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    study = make_study()
    surveyed = study.outcomes.sample(frac=0.7, random_state=0).sort_index()
    survey = make_survey()
    samples = survey.cases.astype("Int64"), survey.people.astype("Int64"), survey.covariates
    names = ["Diabetes", "asked", "deprivation"]
    tables = {
        "counts": study.counts.reset_index(),
        "prevalence": study.prevalence.reset_index(),
        "survey": surveyed.round(4).reset_index(),
        "samples": pd.concat(samples, axis=1).set_axis(names, axis=1).round(2).reset_index(),
        "checkins": sample_checkins(study, 4000),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")
    pairs = study.transitions.pivot(index="source", columns="target", values="count")
    pairs.fillna(0).astype(int).to_csv(folder / "transitions.csv", lineterminator="\n")
    study.boundaries.to_file(folder / "boundaries.geojson", COORDINATE_PRECISION=6)
