"""From points and shapes to areas: the spatial join, and each area's centre in km."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import Transformer

from helpers import InputError, checks
from helpers.reports import attach_report, counted
from helpers.topics.data.checking import MAX_AREAS

LONGITUDE_LATITUDE = "EPSG:4326"


def check_boundaries(boundaries: gpd.GeoDataFrame, table: str = "boundaries") -> gpd.GeoSeries:
    """Return one shape for each area, in a known projection."""
    if not isinstance(boundaries, gpd.GeoDataFrame | gpd.GeoSeries):
        raise InputError(f"{table} must hold shapes. Use topics.read_boundaries.")
    checks.require_size("areas", len(boundaries), MAX_AREAS)
    shapes = boundaries.geometry
    if shapes.empty:
        raise InputError(f"{table} has no areas.")
    if shapes.crs is None or not (shapes.crs.is_geographic or shapes.crs.is_projected):
        raise InputError(
            f"{table} does not say which projection it is in. Read it with crs=, such as "
            "crs='EPSG:4326' for longitude and latitude."
        )
    checks.refuse_any(
        shapes.index[shapes.index.duplicated()].unique(),
        f"{table} has more than one row for",
        "Dissolve them into one.",
    )
    checks.refuse_any(
        shapes.index[shapes.geom_type.isna() | shapes.is_empty], f"{table} has no shape for"
    )
    west, south, east, north = shapes.total_bounds
    if shapes.crs.is_geographic and (max(-south, north) > 90 or max(-west, east) > 360):
        raise InputError(
            f"{table} claims to be in longitude and latitude, but reaches ({east:,.0f}, "
            f"{north:,.0f}). Read it with its true projection, such as crs='EPSG:27700'."
        )
    return shapes


def flatten(boundaries: gpd.GeoDataFrame) -> gpd.GeoSeries:
    """Project shapes to km, on an equal-area map that is centred on them."""
    shapes = check_boundaries(boundaries).to_crs(LONGITUDE_LATITUDE)
    # The mean of directions, which is right across the date line too.
    longitude = np.angle(np.exp(1j * np.radians(shapes.bounds["minx"])).mean(), deg=True)
    latitude = shapes.bounds["miny"].mean()
    return shapes.to_crs(
        f"+proj=laea +lat_0={latitude:.1f} +lon_0={longitude:.1f} +datum=WGS84 +units=km"
    )


def area_centres(boundaries: gpd.GeoDataFrame) -> pd.DataFrame:
    """Return each area's centre as ``x_km`` and ``y_km``, whatever the boundaries' projection.

    Parameters
    ----------
    boundaries : GeoDataFrame
        From :func:`read_boundaries`.

    Returns
    -------
    DataFrame
        By area, on an equal-area map that is centred on them.

    Examples
    --------
    >>> from helpers import datasets, topics
    >>> path = datasets.example_path("3_mobility/boundaries.geojson")
    >>> topics.area_centres(topics.read_boundaries(path)).shape
    (567, 2)
    """
    centres = flatten(boundaries).centroid
    return pd.DataFrame({"x_km": centres.x, "y_km": centres.y})


def locate_checkins(checkins: pd.DataFrame, boundaries: gpd.GeoDataFrame) -> pd.DataFrame:
    """Add the ``area`` in which each check-in lies.

    A check-in outside every area, or with no position, keeps its row and has a missing area. One
    on a border, or where areas overlap, goes to the smaller area. The report counts each kind.

    Parameters
    ----------
    checkins : DataFrame
        With ``latitude`` and ``longitude`` in degrees.
    boundaries : GeoDataFrame
        Indexed by area, in any projection.

    Returns
    -------
    DataFrame
        A copy of ``checkins`` with the column ``area``.

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> checkins = topics.synthetic.sample_checkins(city, 100)
    >>> int(topics.locate_checkins(checkins, city.boundaries)["area"].count())
    100
    """
    checks.require_columns(checkins, ["latitude", "longitude"], "checkins")
    shapes = check_boundaries(boundaries)
    degrees = checks.numbers(checkins[["longitude", "latitude"]], "checkins", codes=False)
    placed = degrees.notna().all(axis=1).to_numpy()
    if not placed.any():
        raise InputError("No check-in has both a latitude and a longitude.")
    found = _join(degrees.to_numpy(), shapes)
    inside = found["area"].notna().to_numpy()
    _explain_outside(degrees.to_numpy()[placed & ~inside], inside.sum(), shapes)
    doubts = {
        "Outside every area": (placed & ~inside).sum(),
        "With no position": (~placed).sum(),
        "In more than one area, and given to the smallest": (found["n_areas"] > 1).sum(),
    }
    first = f"Check-ins placed in an area: {inside.sum():,} of {len(checkins):,}."
    return attach_report(checkins.assign(area=found["area"].array), [first, *counted(doubts)])


def _join(points: np.ndarray, shapes: gpd.GeoSeries) -> pd.DataFrame:
    """For each longitude and latitude, the smallest ``area`` that it touches, and ``n_areas``."""
    # Check-ins repeat at venues, so each distinct place is looked up once.
    place_of, places = pd.factorize(points @ [1, 1j])
    to_map = Transformer.from_crs(LONGITUDE_LATITUDE, shapes.crs, always_xy=True)
    x, y = to_map.transform(places.real, places.imag)
    if shapes.crs.is_geographic:
        # A map that crosses the date line may count its longitudes on past 180.
        x = np.where(x < shapes.total_bounds[0], x + 360, x)
    shapes = shapes.iloc[np.lexsort([*shapes.bounds.to_numpy().T, shapely.area(shapes.array)])]
    row, place = shapely.STRtree(shapely.points(x, y)).query(shapes.array, predicate="intersects")
    touched = pd.Series(shapes.index[row]).groupby(place)
    return touched.agg(area="first", n_areas="size").reindex(place_of)


def _explain_outside(outside: np.ndarray, inside: int, shapes: gpd.GeoSeries) -> None:
    """Refuse points that are swapped or all off the map, rather than count them as outside."""
    swapped = _join(outside[:, ::-1], shapes)["area"].count()
    if swapped > inside:
        raise InputError(
            f"In checkins, latitude and longitude look swapped: {inside:,} check-ins lie in an "
            f"area as they are, and {swapped:,} the other way round. Read the file with "
            "columns={'latitude': ..., 'longitude': ...} exchanged."
        )
    if inside == 0:
        west, south, east, north = shapes.to_crs(LONGITUDE_LATITUDE).total_bounds
        raise InputError(
            f"Every check-in lies outside every area. The check-ins are near latitude "
            f"{np.median(outside[:, 1]):.1f}, longitude {np.median(outside[:, 0]):.1f}; "
            f"the areas span latitudes {south:.1f} to {north:.1f} and longitudes {west:.1f} to "
            f"{east:.1f}. Check that positions are in degrees, with their signs, and the "
            "boundaries' projection."
        )
