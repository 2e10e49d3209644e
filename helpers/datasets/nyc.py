"""New York City: Foursquare check-ins, and yearly survey figures for 34 neighbourhoods."""

from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from helpers import topics
from helpers.datasets.sources import fetch
from helpers.reports import attach_report

# Each measure's file and MeasureID in the Environment and Health Data Portal.
MEASURES = {
    "Asthma": (18, 31),
    "Diabetes": (2169, 717),
    "Good health": (2232, 1059),
    "Obesity": (2063, 506),
    "Overweight": (2061, 502),
    "Smoking": (2019, 307),
}


@dataclass(frozen=True)
class NewYork:
    """Raw check-ins, prevalence in per cent by year and area, and the areas' shapes."""

    checkins: pd.DataFrame
    prevalence: pd.DataFrame
    boundaries: gpd.GeoDataFrame
    standard_errors: pd.DataFrame


def load_nyc() -> NewYork:
    """Load check-ins of 2012 and 2013 (Yang et al. 2015) and the city's health figures.

    Some check-ins are at people's homes: show counts by area, never single points.

    Returns
    -------
    NewYork
        In ``checkins``, ``user`` is the id of a trajectory. Suppressed figures in ``prevalence``
        are NaN. ``standard_errors`` come from the published 95% intervals, which one figure
        lacks. ``boundaries`` give each neighbourhood's borough as its ``district``.

    Examples
    --------
    >>> from helpers import datasets
    >>> datasets.load_nyc().prevalence.loc[2013].shape
    (34, 6)
    """
    boundaries = topics.read_boundaries(
        fetch("nyc/UHF34.topo.json"), {"area": "GEOCODE", "district": "BOROUGH"}, crs="EPSG:4326"
    )
    # Code 0 holds land that belongs to no neighbourhood.
    boundaries = boundaries.drop("0").replace(
        {"district": {"Man": "Manhattan", "SI": "Staten Island"}}
    )
    attach_report(boundaries, [f"Neighbourhoods: {len(boundaries)}."])
    prevalence, standard_errors = _load_prevalence()
    return NewYork(_load_checkins(), prevalence, boundaries, standard_errors)


def _load_checkins() -> pd.DataFrame:
    raw = pd.read_csv(fetch("nyc/Foursquare_Sample.csv"), dtype=str)
    position = raw["lat_lon"].str.split(expand=True).astype(float)
    checkins = pd.DataFrame(
        {
            "category": raw["type"],
            "latitude": position[0],
            "longitude": position[1],
            "user": raw["tid"],
            "time": pd.to_datetime(raw["date_time"], format="ISO8601"),
        }
    )
    line = f"Check-ins: {len(checkins):,}, in {checkins['category'].nunique()} categories."
    return attach_report(checkins, [line])


def _load_prevalence() -> tuple[pd.DataFrame, pd.DataFrame]:
    periods = pd.read_json(fetch("nyc/TimePeriods.json")).set_index("TimePeriodID")["TimePeriod"]
    rows = pd.concat(
        pd.read_json(fetch(f"nyc/{file}.json"))
        .query(f"MeasureID == {measure} and GeoType == 'UHF34'")
        .assign(disease=name)
        for name, (file, measure) in MEASURES.items()
    ).reset_index(drop=True)
    rows["year"] = rows["TimePeriodID"].map(periods)
    limits = rows["CI"].str.extract(r"\((?P<lower>[\d.]+), (?P<upper>[\d.]+)\)")
    table = rows[["GeoID", "year", "disease", "Value"]].join(limits)
    prevalence, precision = topics.read_estimates(table, limits=("lower", "upper"))
    line = (
        f"Yearly figures: {rows['Value'].count():,}, and {rows['Value'].isna().sum()} suppressed."
    )
    return attach_report(prevalence, [line]), precision["standard_errors"]
