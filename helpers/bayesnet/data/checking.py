"""Checks of a survey that is about to be fitted, and of a graph."""

import re
from collections.abc import Sequence

import networkx as nx
import numpy as np
import pandas as pd

from helpers import checks
from helpers.bayesnet.data.layout import MIN_ROWS, Layout, is_category, observed_levels
from helpers.errors import InputError

MAX_LEVELS = 30  # a column with more labels is an id or free text
MAX_VARIABLES, MAX_CELLS = 5_000, 100_000_000  # beyond these, a laptop runs out of memory
MAX_CODED_ARMS = 6  # few trials have more arms; a root with more values is an amount


def check_shape(survey: pd.DataFrame) -> None:
    """Refuse a table that is too small, too large, or has a column twice."""
    checks.require_columns(survey, getattr(survey, "columns", []), "survey")
    n_rows, n_columns = survey.shape
    checks.require_size("variables", n_columns, MAX_VARIABLES)
    checks.require_size("cells", survey.size, MAX_CELLS)
    if n_columns < 2:
        raise InputError("survey needs at least two columns to have a network. Add variables.")
    n_answered = int(survey.notna().to_numpy().any(axis=1).sum()) if n_rows else 0
    if n_answered < (needed := max(MIN_ROWS, n_columns + 1)):
        raise InputError(
            f"survey has too few rows: {n_answered} with any answer, where {n_columns} variables "
            f"need at least {needed}. Add people or drop variables."
        )


def check_graph(graph: object) -> None:
    """Refuse anything but a directed graph with nodes."""
    if not isinstance(graph, nx.DiGraph) or not len(graph):
        raise InputError("A network must be a networkx DiGraph with nodes: use a model's graph_.")


def describe_columns(survey: pd.DataFrame, tier_of: dict, roots: Sequence[str]) -> Layout:
    """Decide which columns are categories and which are scores; refuse a mixture we cannot fit."""
    categories = {name for name in tier_of if is_category(survey[name])}
    categories |= {name for name in roots if _is_coded_arm(survey[name])}
    discrete = len(categories) == len(tier_of)
    levels = {name: _levels(survey[name], discrete) for name in tier_of if name in categories}
    first_tier = min(tier_of.values())
    late = [name for name in levels if tier_of[name] > first_tier and name not in roots]
    if late and not discrete:
        raise InputError(
            f"survey mixes scores with the category {checks.some(late)}, which is neither a root "
            "nor in the first tier. Code it as numbers, or make every column a category with "
            "bayesnet.discretise."
        )
    for name in tier_of:
        if re.fullmatch(r"(?i)(.*[ _.])?id", str(name)) and survey[name].is_unique:
            raise InputError(f"survey, column {name!r}: this is an id. Make it the index.")
    return Layout(tuple(tier_of), tuple(levels.get(name) for name in tier_of))


def _is_coded_arm(column: pd.Series) -> bool:
    """Arms coded 1, 2, 3 are not a dose, and a true dose loses little as a category."""
    distinct = pd.to_numeric(pd.Series(column.dropna().unique()), errors="coerce")
    return 0 < len(distinct) <= MAX_CODED_ARMS and bool((distinct.astype(float) % 1 == 0).all())


def _levels(column: pd.Series, discrete: bool) -> pd.CategoricalDtype:
    declared = column.dtype == "category"
    levels = list(column.cat.categories) if declared and discrete else observed_levels(column)
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f"survey, column {column.name!r}: {len(levels):,} different labels "
            f"({checks.some(levels)}) are too many for a category. If it is an id, make it the "
            f"index; otherwise drop it, or group it into at most {MAX_LEVELS} levels."
        )
    return pd.CategoricalDtype(levels, ordered=declared and bool(column.cat.ordered))


def check_columns_vary(values: np.ndarray, names: Sequence[str]) -> None:
    """Refuse a column that is empty, constant, or on a scale that overflows."""
    lows, highs = np.fmin.reduce(values), np.fmax.reduce(values)
    for name, low, high in zip(names, lows, highs, strict=True):
        if np.isnan(low):
            problem = "it is empty. Drop it"
        elif high - low <= 1e-12 * abs(high):
            problem = "it is constant, so it can tell nothing. Drop it"
        elif not 1e-50 < high - low < 1e50:
            problem = "its values are too large or too small to square. Rescale it"
        else:
            continue
        raise InputError(f"survey, column {name!r}: {problem}.")
