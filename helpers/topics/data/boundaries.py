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
    opened = path if isinstance(path, pd.DataFrame) else _open(Path(path).expanduser(), layer)
    shapes = _projected(opened, file, crs)
    for field, values in (where or {}).items():
        checks.require_choice(f"{file}: each key of where=", field, shapes.columns)
        cells, wanted = as_ids(shapes[field]), as_ids(pd.Series(listed(values), dtype=object))
        for value in wanted:
            checks.require_choice(f"{file}: where= for {field!r}", value, cells.unique())
        shapes = shapes[cells.isin(wanted)]
    labels = _labels(shapes, columns or {}, file)
    broken = ~shapes.is_valid & shapes.geom_type.notna()
    # The default method would turn the overlap of two parts into a hole.
    repaired = shapes[broken].make_valid(method="structure", keep_collapsed=False)
    outlines = shapes.geometry.mask(broken, repaired).apply(_without_strays)
    areas = gpd.GeoDataFrame(labels, geometry=outlines.array)
    usable = outlines.geom_type.isin([*POLYGONS, "Point"]) & ~outlines.is_empty
    lost, areas = areas.loc[~usable, "area"].dropna(), areas[usable].dropna(subset="area")
    mended = {
        "Left out by where=": len(opened) - len(shapes),
        "Left out for having no code": labels["area"].isna().sum(),
        f"Left out for having no outline ({checks.some(lost)})": len(lost),
        "Repaired shapes that cross themselves": broken[areas.index].sum(),
        "Joined to another shape with the same code": areas["area"].duplicated().sum(),
    }
    if not areas["area"].is_unique:
        areas = areas.dissolve("area", as_index=False)
    areas = areas.set_index("area").sort_index()
    check_boundaries(areas, file)
    return attach_report(areas, [f"{file}: read {len(opened):,} shapes.", *counted(mended)])


def _without_strays(shape: shapely.Geometry | None) -> shapely.Geometry | None:
    """Clipping a map leaves stray lines and points beside an area's outline."""
    if not isinstance(shape, shapely.GeometryCollection):
        return shape
    return shapely.union_all([part for part in shape.geoms if part.geom_type in POLYGONS])


def _labels(shapes: gpd.GeoDataFrame, columns: Mapping[str, str], file: str) -> pd.DataFrame:
    """Each shape's area code, and its district if the file has one."""
    checks.refuse_any(
        columns.keys() - {"area", "district"}, "columns= takes 'area' and 'district', not"
    )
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
    sizes = pd.Series(shapely.area(shapes.array), shapes.index)
    ratios = np.log(pd.concat([sizes, sizes / numbers], axis=1)[(sizes > 0) & (numbers > 0)])
    in_proportion = len(numbers) > 2 and ratios.iloc[:, 1].std() < 0.2 * ratios.iloc[:, 0].std()
    return bool((numbers % 1).any() or in_proportion)


def _open(path: Path, layer: str | None) -> gpd.GeoDataFrame:
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    try:
        if path.suffix.lower() in (".parquet", ".geoparquet"):
            return gpd.read_parquet(path)
        source, layer = _choose_layer(path, layer)
        # GDAL takes any text in GeoJSON that could be a date for one, codes included.
        is_json = pyogrio.read_info(source, layer)["driver"] == "GeoJSON"
        as_written = {"DATE_AS_STRING": "YES"} if is_json else {}
        return gpd.read_file(source, layer=layer, on_invalid="fix", **as_written)
    except InputError:
        raise
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"{path.name} cannot be read as boundaries ({error}). A shapefile needs its .shx, "
            ".dbf and .prj files beside it."
        ) from error


def _projected(shapes: pd.DataFrame, file: str, crs: str | None) -> gpd.GeoDataFrame:
    """The shapes in the projection ``crs``, if one is given, with any named index as a field."""
    if not hasattr(shapes, "crs"):
        raise InputError(f"{file} is a table without shapes.")
    shapes = shapes.reset_index(drop=not set(shapes.index.names) - {None, *shapes})
    try:
        return shapes if crs is None else shapes.set_crs(crs, allow_override=True)
    except CRSError as error:
        raise InputError(f"crs={crs!r} is not a projection. Give one like 'EPSG:4326'.") from error


def _choose_layer(path: Path, layer: str | None) -> tuple[Path | str, str | None]:
    """Where the one layer of shapes is: what to open, and its name there."""
    layers: dict[str, tuple[Path | str, str | None]] = {}
    if zipfile.is_zipfile(path):
        # GDAL looks only at the top of a zip, and people zip the folder.
        with zipfile.ZipFile(path) as archive:
            layers = {
                member[:-4]: (f"/vsizip/{path.absolute()}/{member}", None)
                for member in archive.namelist()
                if member.lower().endswith(".shp") and not Path(member).name.startswith("._")
            }
    # A layer without a geometry type is a plain table, such as the styles that QGIS saves.
    layers = layers or {name: (path, name) for name in gpd.list_layers(path).dropna()["name"]}
    if not layers:
        raise InputError(f"{path.name} is a table without shapes.")
    chosen = next(iter(layers)) if layer is None and len(layers) == 1 else layer
    checks.require_choice(f"Choose a layer of {path.name} with layer=. The layer", chosen, layers)
    return layers[str(chosen)]
