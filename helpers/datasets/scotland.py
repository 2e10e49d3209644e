"""Lip cancer in Scotland's counties, the classic example of disease mapping."""

import warnings
from dataclasses import dataclass

import geopandas as gpd
import pandas as pd
import rdata
import shapely

from helpers.datasets.sources import fetch
from helpers.reports import attach_report


@dataclass(frozen=True)
class Scotland:
    """Cases and expected cases by county, a covariate, and the counties' shapes."""

    cases: pd.DataFrame
    expected: pd.DataFrame
    covariates: pd.DataFrame
    boundaries: gpd.GeoDataFrame


def load_scotland() -> Scotland:
    """Load lip cancer among men in 56 counties, 1975 to 1980 (Clayton and Kaldor 1987).

    Returns
    -------
    Scotland
        ``expected`` is what each county's age structure would give. ``covariates`` holds
        ``outdoor work``, the share of workers in farming, fishing and forestry.

    Examples
    --------
    >>> from helpers import datasets
    >>> datasets.load_scotland().cases.shape
    (56, 1)
    """
    path = fetch("scotland/scotland_sf.rda")
    with warnings.catch_warnings():
        # rdata knows none of R's classes of shapes, and gives their corners as nested lists.
        warnings.filterwarnings("ignore", "Missing constructor")
        table = rdata.read_rda(path)["scotland_sf"]
    names = table["county.names"].astype(str).str.replace(".", " ").str.title()
    table = table.set_axis(pd.Index(names, name="area"))
    # The corners are kilometres on the British National Grid, whatever projection the file claims.
    shapes = [
        shapely.MultiPolygon([(1000 * shell, [1000 * h for h in holes]) for shell, *holes in parts])
        for parts in table["geometry"]
    ]
    cases = table["cases"].to_frame("Lip cancer")
    return Scotland(
        attach_report(cases, [f"Counties: {len(table)}. Cases: {table['cases'].sum():.0f}."]),
        table["expected"].to_frame("Lip cancer"),
        table["AFF"].to_frame("outdoor work"),
        gpd.GeoDataFrame(index=table.index, geometry=shapes, crs="EPSG:27700"),
    )
