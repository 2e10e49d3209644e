"""A file of shapes, as a table of areas."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyproj.exceptions import CRSError

from helpers import InputError, checks
from helpers.reports import attach_report, counted
from helpers.tables import Misspelt, as_ids, name_key
from helpers.topics.data.geography import check_boundaries
from helpers.topics.data.layouts import AREA, listed

POLYGONS = ("Polygon", "MultiPolygon")


def read_boundaries(
    path: str | Path | gpd.GeoDataFrame,
    columns: Mapping[str, str] | None = None,
    *,
    crs: str | None = None,
    layer: str | None = None,
    where: Mapping[str, Any] | None = None,
) -> gpd.GeoDataFrame:
    """Read the areas' shapes from a shapefile, GeoJSON, TopoJSON, GeoPackage or GeoParquet file.

    A shapefile may be zipped. The file needs a field ``area``, and may have a ``district``. Rows
    with the same code are joined into one shape, and shapes that cross themselves are repaired.

    Parameters
    ----------
    path : str, Path or GeoDataFrame
    columns : dict, optional
        Your name for either field, as in ``{"area": "GSS_CODE"}``.
    crs : str, optional
        The projection, such as ``"EPSG:4326"``, if the file gives none or a wrong one.
    layer : str, optional
        The layer of a file that has several, or the shapefile in a zip that has several.
    where : dict, optional
        The shapes to keep, by your name for a field, as in ``{"REGION": "London"}``.

    Returns
    -------
    GeoDataFrame
        Indexed by area, in the file's own projection.

    Examples
    --------
    >>> from helpers import datasets, topics
    >>> topics.read_boundaries(datasets.example_path("3_mobility/boundaries.geojson")).shape
    (567, 2)
    """
    file = "The DataFrame" if isinstance(path, pd.DataFrame) else Path(path).name
    shapes = _open(path, file, crs, layer)
    n_read = len(shapes)
    for field, values in (where or {}).items():
        checks.require_choice(f"{file}: each key of where=", field, shapes.columns)
        cells, wanted = as_ids(shapes[field]), as_ids(pd.Series(listed(values), dtype=object))
        for value in wanted:
            checks.require_choice(f"{file}: where= for {field!r}", value, cells.unique())
        shapes = shapes[cells.isin(wanted)]
    labels = _labels(shapes, columns or {}, file)
    broken = ~shapes.is_valid & shapes.geom_type.notna()
    outlines = shapes.geometry.copy()
    # The default method would turn the overlap of two parts into a hole.
    outlines[broken] = outlines[broken].make_valid(method="structure", keep_collapsed=False)
    mixed = outlines.geom_type == "GeometryCollection"
    outlines[mixed] = outlines[mixed].map(_polygons_of)
    areas = gpd.GeoDataFrame(labels, geometry=outlines.array)
    usable = outlines.geom_type.isin([*POLYGONS, "Point"]) & ~outlines.is_empty
    areas = areas[usable & areas["area"].notna()]
    mended = {
        "Left out by where=": n_read - len(shapes),
        "Left out for having no code or no outline": len(shapes) - len(areas),
        "Repaired shapes that cross themselves": broken[areas.index].sum(),
        "Joined to another shape with the same code": areas["area"].duplicated().sum(),
    }
    if not areas["area"].is_unique:
        areas = areas.dissolve("area", as_index=False)
    areas = areas.set_index("area").sort_index()
    check_boundaries(areas, file)
    return attach_report(areas, [f"{file}: read {n_read:,} shapes.", *counted(mended)])


def _polygons_of(collection: shapely.Geometry) -> shapely.Geometry:
    """Clipping a map leaves stray lines and points beside an area's outline."""
    return shapely.union_all([part for part in collection.geoms if part.geom_type in POLYGONS])


def _labels(shapes: gpd.GeoDataFrame, columns: Mapping[str, str], file: str) -> pd.DataFrame:
    """Each shape's area code, and its district if the file has one."""
    for name in columns:
        checks.require_choice("Each key of columns=", name, ("area", "district"))
    fields = {name_key(name): name for name in shapes if name != shapes.geometry.name}
    area_names = ["area", *AREA["area"]]
    # Boundary files often have a field AREA that holds the surface, not a code.
    if "area" in fields and pd.api.types.is_numeric_dtype(numbers := shapes[fields["area"]]):
        area_names = AREA["area"] + ["area"] * (not _is_surface(numbers, shapes.geometry))
    labels = pd.DataFrame(index=shapes.index)
    for name, spellings in (("area", area_names), ("district", ["district"])):
        keys = [name_key(columns[name])] if name in columns else map(name_key, spellings)
        if field := next((fields[key] for key in keys if key in fields), None):
            try:
                labels[name] = as_ids(shapes[field].dropna()).replace("", None)
            except Misspelt as error:
                raise InputError(
                    f"{file}, field {field!r}, shape {error.position + 1}: it {error.problem}"
                ) from None
        elif name == "area" or name in columns:
            raise InputError(
                f"{file} has no field {columns.get(name, name)!r} of codes; it has "
                f'{checks.some(shapes, 12)}. Say which, as in columns={{"{name}": "..."}}.'
            )
    return labels


def _is_surface(numbers: pd.Series, shapes: gpd.GeoSeries) -> bool:
    """Codes are whole, and are not in proportion to the sizes of their shapes."""
    with np.errstate(all="ignore"):
        sizes, ratios = np.log([shapely.area(shapes.array), shapely.area(shapes.array) / numbers])
        spreads = np.ma.masked_invalid([sizes, ratios]).std(axis=1)
    return bool((numbers % 1).any() or (len(numbers) > 2 and spreads[1] < 0.2 * spreads[0]))


def _open(
    path: str | Path | gpd.GeoDataFrame, file: str, crs: str | None, layer: str | None
) -> gpd.GeoDataFrame:
    try:
        if isinstance(path, pd.DataFrame):
            shapes = path
        elif not (path := Path(path).expanduser()).exists():
            raise InputError(f"There is no file {path}.")
        elif path.suffix.lower() in (".parquet", ".geoparquet"):
            shapes = gpd.read_parquet(path)
        else:
            source, layer = _choose_layer(path, layer)
            # GDAL takes any text in GeoJSON that could be a date for one, codes included.
            is_json = pyogrio.read_info(source, layer)["driver"] == "GeoJSON"
            as_written = {"DATE_AS_STRING": "YES"} if is_json else {}
            shapes = gpd.read_file(source, layer=layer, on_invalid="fix", **as_written)
        if not hasattr(shapes, "crs"):
            raise InputError(f"{file} is a table without shapes.")
        shapes = shapes.reset_index(drop=not set(shapes.index.names) - {None, *shapes})
        return shapes if crs is None else shapes.set_crs(crs, allow_override=True)
    except InputError:
        raise
    except CRSError as error:
        raise InputError(f"crs={crs!r} is not a projection. Give one like 'EPSG:4326'.") from error
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"{file} cannot be read as boundaries ({error}). A shapefile needs its .shx, "
            ".dbf and .prj files beside it."
        ) from error


def _choose_layer(path: Path, layer: str | None) -> tuple[Path | str, str | None]:
    """Where the one layer of shapes is: what to open, and its name there."""
    layers: dict[str, tuple[Path | str, str | None]] = {}
    if zipfile.is_zipfile(path):
        # GDAL looks only at the top of a zip, and people zip the folder.
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                if member.lower().endswith(".shp") and not Path(member).name.startswith("._"):
                    layers[member[:-4]] = f"/vsizip/{path.absolute()}/{member}", None
    if not layers:
        # A layer without a geometry type is a plain table, such as the styles that QGIS saves.
        layers = {name: (path, name) for name in gpd.list_layers(path).dropna()["name"]}
    if not layers:
        raise InputError(f"{path.name} is a table without shapes.")
    if layer is None and len(layers) > 1:
        raise InputError(
            f"{path.name} has the layers {checks.some(layers, 8)}. Choose one with layer=."
        )
    layer = layer or next(iter(layers))
    checks.require_choice(f"{path.name}: layer", layer, layers)
    return layers[layer]
