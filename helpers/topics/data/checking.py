"""Checks of the tables that are given to the models."""

import numpy as np
import pandas as pd

from helpers import InputError, checks

# Beyond these, a fit would not fit in the memory of a laptop.
MAX_AREAS = 100_000
MAX_CATEGORIES = 5_000
MAX_CELLS = 50_000_000
MAX_DISEASES = 1_000
MAX_COVARIATES = 1_000
# With fewer, the spread between areas cannot be told from chance.
MIN_KNOWN_AREAS = 10
EARTH_DIAMETER_KM = 12_742
_NOT_ACTIVITY = "A measure of areas, such as deprivation, goes in covariates=; counts may be None"


def check_labelled(frame: pd.DataFrame, table: str, codes: bool = False) -> pd.DataFrame:
    """Return a table of numbers with one row for each label, as floats.

    With ``codes``, warn of a value such as 99 that is plainly no measurement.
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"{table} must be a pandas DataFrame with labelled rows and columns, "
            f"not a {type(frame).__name__}."
        )
    if frame.empty:
        raise InputError(f"{table} is empty.")
    for side, labels in (("row", frame.index), ("column", frame.columns)):
        checks.refuse_any(
            labels[labels.duplicated()].unique(),
            f"{table} has more than one {side} for",
            "Keep one.",
        )
    return checks.numbers(frame, table, codes=codes)


def check_by_area(frame: pd.DataFrame, table: str, codes: bool = False) -> pd.DataFrame:
    """Return a table of numbers that is indexed by area, as floats."""
    index = getattr(frame, "index", None)
    if isinstance(index, pd.MultiIndex):
        raise InputError(
            f"{table} must have one row for each area, but its rows are labelled by "
            f"{checks.some(index.names)}. Choose one year, as in {table}.loc[2013]."
        )
    if isinstance(index, pd.RangeIndex) and index.name is None:
        raise InputError(
            f"The rows of {table} are only numbered, and tables are matched by label. "
            f"Make the area codes its index, as in {table}.set_index('area')."
        )
    return check_labelled(frame, table, codes)


def check_by_year(frame: pd.DataFrame, table: str, codes: bool = True) -> pd.DataFrame:
    """Return a table of numbers that is indexed by year and then area, as floats."""
    frame = check_labelled(frame, table, codes)
    if set(frame.index.names) != {"year", "area"}:
        raise InputError(
            f"{table} must be indexed by year and area. Read a file with a 'year' column, or "
            f"use {table}.set_index(['year', 'area'])."
        )
    if not pd.api.types.is_integer_dtype(frame.index.get_level_values("year")):
        raise InputError(f"The years of {table} must be whole numbers, such as 2013.")
    return frame.reorder_levels(["year", "area"])


def refuse_cells(wrong: pd.DataFrame, table: str, problem: str) -> None:
    """Refuse a table if any cell is marked, and name the first."""
    if n_wrong := wrong.to_numpy().sum():
        row, column = np.argwhere(wrong)[0]
        raise InputError(
            f"In {table}, {n_wrong:,} of the cells, the first in row "
            f"{checks.some(wrong.index[[row]])} and column '{wrong.columns[column]}', "
            f"are {problem}."
        )


def require_count_size(n_areas: int, n_categories: int) -> None:
    """Refuse a table of counts that is too large to fit."""
    checks.require_size("areas", n_areas, MAX_AREAS)
    checks.require_size("categories", n_categories, MAX_CATEGORIES)
    checks.require_size("cells of areas by categories", n_areas * n_categories, MAX_CELLS)


def check_counts(counts: pd.DataFrame) -> pd.DataFrame:
    """Return area-by-category counts as floats, none of them missing or negative."""
    counts = check_by_area(counts, "counts")
    require_count_size(*counts.shape)
    refuse_cells(
        counts.isna(),
        "counts",
        "missing or suppressed. Say what such cells stand for: counts.fillna(0) if a blank "
        "means no check-ins, or counts.fillna(2) if it hides a count under 5",
    )
    refuse_cells(
        counts < 0,
        "counts",
        f"negative. If that is a code for a suppressed cell, replace it. {_NOT_ACTIVITY}",
    )
    if not counts.to_numpy().any():
        raise InputError("counts holds no check-ins: every cell is zero.")
    return counts


def check_activity(counts: pd.DataFrame) -> pd.DataFrame:
    """Return counts whose shares can say something about an area."""
    counts = check_counts(counts.to_frame() if isinstance(counts, pd.Series) else counts)
    if counts.any().sum() < 2:
        raise InputError(
            "counts has only one column with anything in it, and the models use each area's "
            f"shares, which would be 1 everywhere. {_NOT_ACTIVITY}."
        )
    return counts


def check_covariates(covariates: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """Return covariates as floats, with a column of 0 and 1 for each category of a text."""
    if isinstance(covariates, pd.Series | pd.DataFrame):
        covariates = pd.DataFrame(covariates)
        for name, column in covariates.select_dtypes(["object", "str"]).items():
            if pd.to_numeric(column, errors="coerce").count() > column.count() / 2:
                covariates[name] = checks.numbers(column, "covariates")
            elif column.nunique() > len(column) / 2:
                raise InputError(f"In covariates, '{name}' only names the areas. Leave it out.")
        covariates = pd.get_dummies(covariates, dtype=float)
    covariates = check_by_area(covariates, "covariates", codes=True)
    checks.require_size("covariates", covariates.shape[1], MAX_COVARIATES)
    return covariates


def check_coordinates(coordinates: pd.DataFrame) -> pd.DataFrame:
    """Return each area's position as floats, unless it is plainly not in kilometres."""
    mend = "Use topics.area_centres(boundaries), which gives km."
    if hasattr(coordinates, "geometry"):
        raise InputError(f"coordinates holds shapes, not positions. {mend}")
    coordinates = check_by_area(coordinates, "coordinates")
    if coordinates.shape[1] != 2:
        raise InputError(f"coordinates must have two columns, not {coordinates.shape[1]}. {mend}")
    checks.refuse_any(
        coordinates.index[coordinates.isna().any(axis=1)], "coordinates are missing for"
    )
    width = np.ptp(coordinates.to_numpy(), axis=0).max()
    if width == 0:
        raise InputError(f"coordinates puts every area in the same place. {mend}")
    if width > EARTH_DIAMETER_KM:
        raise InputError(
            f"coordinates are {width:,.0f} across, which looks like metres or feet, not km. {mend}"
        )
    if _look_like_degrees(coordinates, width):
        raise InputError(
            f"coordinates look like degrees of latitude and longitude, not km: they are "
            f"{width:.2g} across, in columns {checks.some(coordinates.columns)}. {mend} If they "
            "are km after all, name the columns 'x_km' and 'y_km'."
        )
    return coordinates


def _look_like_degrees(points: pd.DataFrame, width: float) -> bool:
    """Go by the headers, or by a map that fits the globe and is tiny or far from its origin."""
    names = points.columns.astype(str).str.strip().str.lower()
    named_so = names.isin(["lat", "latitude", "lon", "lng", "long", "longitude"]).any()
    fits_the_globe = (np.sort(points.abs().max()) <= [90, 180]).all()
    placed_so = fits_the_globe and (width < 2 or np.linalg.norm(points, axis=1).min() > width)
    return bool(named_so or placed_so) and not names.str.endswith("km").all()


def require_known(outcomes: pd.DataFrame, where: str = "") -> None:
    """Refuse diseases that are known in too few areas to learn from."""
    checks.refuse_any(
        outcomes.columns[outcomes.count() < MIN_KNOWN_AREAS],
        f"outcomes has{where} too few areas for",
        f"There are as few as {outcomes.count().min()}, and a model needs {MIN_KNOWN_AREAS}. "
        "Add areas, or analyse only diseases that have enough.",
    )


def require_matched(areas: pd.Index, table: str, codes: pd.Index, other: str) -> None:
    """Refuse the areas of one table that another lacks."""
    if (strangers := areas.difference(codes, sort=False)).empty:
        return
    mend = f"Check that both use the same year's boundaries, or take those areas out of {table}."
    bare, other_bare = (pd.Index(map(str, side)).str.lstrip("0") for side in (strangers, codes))
    if pd.api.types.is_numeric_dtype(strangers) != pd.api.types.is_numeric_dtype(codes):
        mend = (
            "One table has its codes as numbers and the other as text. Read both as text, which "
            "also keeps leading zeros."
        )
    elif bare.isin(other_bare).any():
        mend = (
            "One table has lost its codes' leading zeros, as spreadsheets do. Export it again "
            "with the codes as text, or pad them, as in table.rename(lambda code: code.zfill(5))."
        )
    raise InputError(
        f"Area codes do not match: {other} lacks {len(strangers):,} of the areas in {table} "
        f"({checks.some(strangers)}); its own codes look like {checks.some(codes)}. {mend}"
    )
