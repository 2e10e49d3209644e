"""London's wards: grocery purchases, diabetes and child obesity."""

from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from helpers import topics
from helpers.datasets.sources import fetch
from helpers.reports import attach_report

FOODS = {
    "f_beer": "Beer",
    "f_dairy": "Dairy",
    "f_eggs": "Eggs",
    "f_fats_oils": "Fats and oils",
    "f_fish": "Fish",
    "f_fruit_veg": "Fruit and vegetables",
    "f_grains": "Grains",
    "f_meat_red": "Red meat",
    "f_poultry": "Poultry",
    "f_readymade": "Ready meals",
    "f_sauces": "Sauces",
    "f_soft_drinks": "Soft drinks",
    "f_spirits": "Spirits",
    "f_sweets": "Sweets",
    "f_tea_coffee": "Tea and coffee",
    "f_water": "Water",
    "f_wine": "Wine",
}
OBESITY = {
    "prevalence_obese_reception": "Obesity at age 4 to 5",
    "prevalence_obese_y6": "Obesity at age 10 to 11",
}


@dataclass(frozen=True)
class London:
    """Purchases by ward and food group, outcomes in per cent, and the wards' shapes."""

    counts: pd.DataFrame
    outcomes: pd.DataFrame
    boundaries: gpd.GeoDataFrame


def load_london() -> London:
    """Load the 638 wards of Tesco Grocery 1.0 (Aiello et al. 2020), with NHS figures on health.

    Returns
    -------
    London
        ``counts`` are each food group's share of 2015's purchases times the ward's transactions.
        ``outcomes`` are diabetes (2016) and child obesity (2013/14), NaN where a ward has no
        figure. ``boundaries`` give each ward's borough as its ``district``.

    Examples
    --------
    >>> from helpers import datasets
    >>> datasets.load_london().counts.shape
    (638, 17)
    """
    grocery = topics.read_counts(
        fetch("london/year_osward_grocery.csv"), categories=[*FOODS, "num_transactions"]
    )
    counts = grocery[list(FOODS)].mul(grocery["num_transactions"], axis=0).round()
    counts = counts.rename(columns=FOODS)

    diabetes = topics.read_outcomes(
        fetch("london/diabetes_estimates_osward_2016.csv"),
        diseases=["estimated_diabetes_prevalence"],
    ).set_axis(["Diabetes"], axis=1)
    obesity = topics.read_outcomes(
        fetch("london/child_obesity_london_ward_2013-2014.csv"), diseases=list(OBESITY)
    ).rename(columns=OBESITY)
    published = diabetes.join(100 * obesity, how="outer").rename_axis(columns="disease")
    outcomes = published.reindex(counts.index)

    for ending in ("shx", "dbf", "prj", "cpg"):
        fetch(f"london/London_Ward.{ending}")
    boundaries = topics.read_boundaries(fetch("london/London_Ward.shp"))

    lost = len(published.index.difference(counts.index))
    attach_report(counts, [f"Wards with purchases: {len(counts)}, in {len(FOODS)} food groups."])
    attach_report(
        outcomes,
        [
            f"Wards with all three outcomes: {len(outcomes.dropna())}; "
            f"with none: {outcomes.isna().all(axis=1).sum()}.",
            f"Left out {lost} wards of the health tables whose codes the grocery table lacks.",
        ],
    )
    return London(counts, outcomes, boundaries)
