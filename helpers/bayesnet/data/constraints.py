"""What is known before the data are seen: tiers, roots, and required and forbidden arcs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import networkx as nx
import numpy as np

from helpers import checks
from helpers.errors import InputError

Tiers = Sequence[Sequence[str]]
Arcs = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Constraints:
    """Constraints as arrays over the variables. Matrices are child x parent."""

    tier: np.ndarray
    root: np.ndarray
    allowed: np.ndarray
    required: np.ndarray
    max_parents: int


def assign_tiers(columns: Sequence[str], tiers: Tiers | None, roots: Sequence[str]) -> dict:
    """The tier of each column. A root that no tier lists belongs to the first."""
    _require_list(roots, 'roots must be a list of column names, such as ["arm"].')
    _require_known(roots, columns, "roots")
    example = 'tiers must be a list of lists of column names, such as [["a0", "b0"], ["a1"]].'
    tiers = [columns] if tiers is None else tiers
    _require_list(tiers, example)
    for tier in tiers:
        _require_list(tier, example)
    listed = [name for tier in tiers for name in tier]
    _require_known(listed, columns, "tiers")
    checks.refuse_any(
        [name for name, count in Counter(listed).items() if count > 1],
        "tiers has more than one place for",
        "Keep each in one tier.",
    )
    tier_of = dict.fromkeys(roots, 0) | {n: at for at, tier in enumerate(tiers) for n in tier}
    checks.refuse_any(
        [name for name in columns if name not in tier_of],
        "survey has a column that is in no tier:",
        "Add it to a tier, drop it, or if it is an id make it the index.",
    )
    return tier_of


def build_constraints(
    tier_of: dict,
    roots: Sequence[str],
    required: Arcs | None,
    forbidden: Arcs | None,
    max_parents: int | None,
) -> Constraints:
    """Turn names into arrays, and refuse constraints that no graph can meet."""
    names = list(tier_of)
    tier = np.array(list(tier_of.values()))
    root = np.array([name in roots for name in names])
    banned = _arc_matrix(forbidden, names, "forbidden")
    needed = _arc_matrix(required, names, "required")
    objections = {
        "is also forbidden": banned,
        "is a loop": np.eye(len(names), dtype=bool),
        "points into a root or a category, which has no parents": root[:, None],
        "runs backwards through the tiers": tier[:, None] < tier,
    }
    for why, barred in objections.items():
        for child, parent in np.argwhere(needed & barred):
            raise InputError(
                f"The required arc {names[parent]!r} -> {names[child]!r} {why}. "
                "Drop one constraint."
            )
    for cycle in nx.simple_cycles(nx.DiGraph((names[a], names[b]) for b, a in np.argwhere(needed))):
        raise InputError(f"The required arcs form a cycle through {checks.some(cycle)}. Drop one.")
    most = len(names) if max_parents is None else max_parents
    checks.require_whole("max_parents, given the required arcs,", most, needed.sum(axis=1).max())
    return Constraints(tier, root, ~reduce(np.logical_or, objections.values()), needed, most)


def _arc_matrix(arcs: Arcs | None, names: list[str], setting: str) -> np.ndarray:
    example = f'{setting} must be a list of (source, target) pairs, such as [("a", "b")].'
    _require_list(arcs := () if arcs is None else arcs, example)
    place = {name: node for node, name in enumerate(names)}
    matrix = np.zeros((len(names), len(names)), dtype=bool)
    for arc in arcs:
        if not isinstance(arc, tuple | list) or len(arc) != 2:
            raise InputError(example)
        _require_known(arc, names, setting)
        matrix[place[arc[1]], place[arc[0]]] = True
    return matrix


def _require_list(value: object, message: str) -> None:
    if isinstance(value, str | dict) or not hasattr(value, "__len__"):
        raise InputError(message)


def _require_known(names: Iterable[str], columns: Sequence[str], setting: str) -> None:
    checks.refuse_any(
        [name for name in names if name not in columns],
        f"{setting} names what is not a column of the survey:",
        f"Mend the spelling or leave it out; the columns are {checks.some(columns, 8)}.",
    )
