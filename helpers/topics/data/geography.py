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
    if shapes.index.has_duplicates:
        repeated = checks.some(shapes.index[shapes.index.duplicated()].unique())
        raise InputError(f"{table} has more than one row for {repeated}. Dissolve them into one.")
    blank = shapely.is_missing(shapes.to_numpy()) | shapes.is_empty
    if blank.any():
        raise InputError(f"{table} has no shape for {checks.some(shapes.index[blank])}.")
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
    corners = shapes.bounds
    # The mean of directions, which is right across the date line too.
    longitude = np.angle(np.exp(1j * np.radians(corners["minx"])).mean(), deg=True)
    latitude = corners["miny"].mean()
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
    degrees = checks.numbers(
        checkins[["longitude", "latitude"]], "checkins", codes=False
    ).to_numpy()
    # Check-ins repeat at venues, so each distinct place is looked up once.
    place_of, places = pd.factorize(degrees[:, 0] + 1j * degrees[:, 1])
    placed = place_of >= 0
    if not placed.any():
        raise InputError("No check-in has both a latitude and a longitude.")
    visits = np.bincount(place_of[placed])
    found, n_areas = _join(places.real, places.imag, shapes)
    inside = int(visits[found >= 0].sum())
    if inside < visits.sum():
        _explain_outside(places[found < 0], visits[found < 0], inside, shapes)

    located = checkins.assign(
        area=pd.Series(shapes.index).reindex(np.where(placed, found[place_of], -1)).array
    )
    doubts = {
        "Outside every area": visits.sum() - inside,
        "With no position": (~placed).sum(),
        "In more than one area, and given to the smallest": visits[n_areas > 1].sum(),
    }
    first = f"Check-ins placed in an area: {inside:,} of {len(checkins):,}."
    return attach_report(located, [first, *counted(doubts)])


def _join(
    longitude: np.ndarray, latitude: np.ndarray, shapes: gpd.GeoSeries
) -> tuple[np.ndarray, np.ndarray]:
    """The row of the smallest shape that each point touches, or -1; and how many it touches."""
    to_map = Transformer.from_crs(LONGITUDE_LATITUDE, shapes.crs, always_xy=True)
    x, y = to_map.transform(longitude, latitude)
    if shapes.crs.is_geographic:
        # A map that crosses the date line may count its longitudes on past 180.
        x = np.where(x < shapes.total_bounds[0], x + 360, x)
    row, point = shapely.STRtree(shapely.points(x, y)).query(shapes.array, predicate="intersects")
    sizes = pd.Series(shapely.area(shapes.array)).iloc[np.lexsort(shapes.bounds.to_numpy().T)]
    smallest_first = sizes.sort_values(kind="stable").index.to_numpy()
    ranks = pd.Series(np.argsort(smallest_first)[row]).groupby(point).min()
    found = pd.Series(smallest_first[ranks], ranks.index).reindex(range(len(x)), fill_value=-1)
    return found.to_numpy(), np.bincount(point, minlength=len(x))


def _explain_outside(
    places: np.ndarray, visits: np.ndarray, inside: int, shapes: gpd.GeoSeries
) -> None:
    """Refuse points that are swapped or all off the map, rather than count them as outside."""
    swapped = visits[_join(places.imag, places.real, shapes)[0] >= 0].sum()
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
            f"{np.median(places.imag):.1f}, longitude {np.median(places.real):.1f}; the areas span "
            f"latitudes {south:.1f} to {north:.1f} and longitudes {west:.1f} to {east:.1f}. Check "
            "that positions are in degrees, with their signs, and the boundaries' projection."
        )
