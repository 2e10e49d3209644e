"""A file of shapes, as a table of areas."""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import geopandas as gpd
import pandas as pd
import shapely
from pyproj.exceptions import CRSError

from helpers import InputError, checks
from helpers.reports import attach_report, counted
from helpers.tables import Misspelt, as_ids, name_key
from helpers.topics.data.geography import check_boundaries

POLYGONS = ("Polygon", "MultiPolygon")


def load_boundaries(
    path: Path,
    columns: Mapping[str, str],
    area_aliases: Sequence[str],
    crs: str | None,
    layer: str | None,
) -> gpd.GeoDataFrame:
    for name in columns:
        checks.require_choice("Each key of columns=", name, ("area", "district"))
    shapes = _open(path, crs, layer)
    labels = _labels(shapes, columns, area_aliases, path.name)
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
        "Left out for having no code or no outline": len(shapes) - len(areas),
        "Repaired shapes that cross themselves": broken[areas.index].sum(),
        "Joined to another shape with the same code": areas["area"].duplicated().sum(),
    }
    if not areas["area"].is_unique:
        areas = areas.dissolve("area", as_index=False)
    areas = areas.set_index("area").sort_index()
    check_boundaries(areas, path.name)
    return attach_report(areas, [f"{path.name}: read {len(shapes):,} shapes.", *counted(mended)])


def _polygons_of(collection: shapely.Geometry) -> shapely.Geometry:
    """Clipping a map leaves stray lines and points beside an area's outline."""
    return shapely.union_all([part for part in collection.geoms if part.geom_type in POLYGONS])


def _labels(
    shapes: gpd.GeoDataFrame, columns: Mapping[str, str], area_aliases: Sequence[str], file: str
) -> pd.DataFrame:
    """Each shape's area code, and its district if the file has one."""
    fields = {name_key(name): name for name in shapes if name != shapes.geometry.name}
    area_names = ["area", *area_aliases]
    # Boundary files often have a field AREA that holds the surface, not a code.
    if "area" in fields and shapes[fields["area"]].dtype == float:
        area_names = [*area_aliases, "area"]
        if (shapes[fields["area"]] % 1).any():
            del fields["area"]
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


def _open(path: Path, crs: str | None, layer: str | None) -> gpd.GeoDataFrame:
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    try:
        if path.suffix.lower() in (".parquet", ".geoparquet"):
            shapes = gpd.read_parquet(path)
            shapes = shapes.reset_index(drop=not set(shapes.index.names) - {None, *shapes})
        else:
            source, layer = _choose_layer(path, layer)
            shapes = gpd.read_file(source, layer=layer, engine="pyogrio", on_invalid="fix")
        return shapes if crs is None else shapes.set_crs(crs, allow_override=True)
    except InputError:
        raise
    except CRSError as error:
        raise InputError(f"crs={crs!r} is not a projection. Give one like 'EPSG:4326'.") from error
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"{path.name} cannot be read as boundaries ({error}). A shapefile needs its .shx, "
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
