"""A network and a pupils table as arrays, class by class.

Classes never influence each other, so every simulation and search works on one class at a time.
Pupils are put in an order that depends on their data and not on their ids or rows, shuffled by a
hash. Ties are then settled by position, which amounts to a repeatable lottery.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from helpers import InputError, checks
from helpers.diffusion._centrality_kernels import path_centralities
from helpers.diffusion._diffusion_kernels import BLOCK, Wiring
from helpers.diffusion.checking import MAX_NOMINATIONS, check_pupils
from helpers.ordering import fingerprint, refine, total_by
from helpers.reports import counted

#: The paper's scale: the threshold only has a meaning once mean activity is this.
MEAN_ACTIVITY = 1.53
#: Sums are rounded to this many decimals before they are ranked, so that equal means equal.
DECIMALS = 8


@dataclass(frozen=True)
class Classroom:
    """One class. Arcs are sorted by ``pupil`` and hold positions within the class."""

    name: Any
    rows: slice  # of School.pupils
    pupil: np.ndarray
    nominee: np.ndarray
    weight: np.ndarray
    activity: np.ndarray  # on the model's scale; 0 where not measured
    measured: np.ndarray
    environment: np.ndarray  # NaN where unknown
    usual_environment: float
    bmi: np.ndarray

    @property
    def size(self) -> int:
        return len(self.activity)

    @cached_property
    def wiring(self) -> Wiring:
        """The class as the kernel takes it. Unmeasured pupils neither pull nor are pulled."""
        live = self.measured[self.pupil] & self.measured[self.nominee]
        pupil, nominee, weight = self.pupil[live], self.nominee[live], self.weight[live]
        named = np.bincount(pupil, minlength=self.size)
        padding = -named % BLOCK
        first_arc = np.zeros(self.size + 1, np.uint32)
        first_arc[1:] = np.cumsum(named + padding)
        slots = np.arange(len(pupil)) + (np.cumsum(padding) - padding)[pupil]
        nominees, shares = np.zeros(first_arc[-1], np.uint32), np.zeros(first_arc[-1])
        nominees[slots] = nominee
        shares[slots] = weight / np.bincount(pupil, weight, self.size)[pupil]
        environment = np.where(np.isnan(self.environment), self.usual_environment, self.environment)
        return first_arc, nominees, shares, environment

    @cached_property
    def paths(self) -> np.ndarray:
        """Betweenness and closeness, a row each, along arcs from nominee to pupil."""
        order = np.argsort(self.nominee, kind="stable")
        first_arc = np.searchsorted(self.nominee[order], np.arange(self.size + 1))
        return path_centralities(first_arc.astype(np.uint32), self.pupil[order].astype(np.uint32))

    def received(self, voices: np.ndarray | None = None) -> np.ndarray:
        """Weighted nominations per pupil; per row of ``voices``, how often nominators count."""
        if voices is None:
            return np.bincount(self.nominee, self.weight, self.size)
        return voices @ coo_array((self.weight, (self.pupil, self.nominee)), (self.size,) * 2)


@dataclass(frozen=True)
class School:
    pupils: pd.DataFrame  # checked, indexed by pupil, class after class
    classrooms: list[Classroom]
    unit: float  # the user's activity per unit of the model's
    notes: list[str]

    @property
    def measured(self) -> np.ndarray:
        return self.pupils["activity"].notna().to_numpy()

    def require(self, column: str, user: str) -> None:
        if self.pupils[column].isna().all():
            raise InputError(f"{user} needs {column!r} in the pupils table, and it has none.")


def prepare(network: nx.DiGraph, pupils: pd.DataFrame) -> School:
    table = check_pupils(pupils)
    group = pd.factorize(table["group"])[0]
    pupil, nominee, weight, notes = _arcs(network, table.index, group)
    unit = float(table["activity"].mean() / MEAN_ACTIVITY)
    order = _lottery_order(table, unit, group, pupil, nominee, weight)
    table, group, position = table.iloc[order], group[order], np.argsort(order)
    pupil, nominee = position[pupil], position[nominee]
    by_pupil = np.argsort(pupil * len(table) + nominee)
    pupil, nominee, weight = pupil[by_pupil], nominee[by_pupil], weight[by_pupil]

    activity = table["activity"].to_numpy() / unit
    measured, activity = ~np.isnan(activity), np.nan_to_num(activity)
    environment, bmi = table["environment"].to_numpy(), table["bmi"].to_numpy()
    no_score = np.isnan(environment)
    usual = 1.0 if no_score.all() else float(np.nanmedian(environment))
    bounds = np.flatnonzero(np.diff(group, prepend=-1, append=-1))
    arc_bounds = np.searchsorted(pupil, bounds)
    classrooms = []
    for k, name in enumerate(table["group"].iloc[bounds[:-1]]):
        rows, arcs = slice(bounds[k], bounds[k + 1]), slice(arc_bounds[k], arc_bounds[k + 1])
        classrooms.append(
            Classroom(
                name=name,
                rows=rows,
                pupil=pupil[arcs] - rows.start,
                nominee=nominee[arcs] - rows.start,
                weight=weight[arcs],
                activity=activity[rows],
                measured=measured[rows],
                environment=environment[rows],
                usual_environment=usual,
                bmi=bmi[rows],
            )
        )
    notes += counted(
        {
            "pupils who name no classmate, and so never change": len(table) - len(pd.unique(pupil)),
            "classes of one pupil": sum(room.size == 1 for room in classrooms),
            "pupils left out of simulations, lacking activity": (~measured).sum() * measured.any(),
            f"pupils simulated with the median environment ({usual:.2f}), lacking their own": (
                no_score.sum() * (not no_score.all())
            ),
        }
    )
    return School(table, classrooms, unit, notes)


def _arcs(
    network: nx.DiGraph, ids: pd.Index, group: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
    """Nominator, nominee and weight of each arc between two classmates, and what was left out."""
    if not isinstance(network, nx.DiGraph) or network.is_multigraph():
        raise InputError(
            "network must be a networkx DiGraph with arcs from nominee to pupil, "
            "as build_network returns."
        )
    followers = dict(network.adjacency())
    counts = [len(named_by) for named_by in followers.values()]
    checks.require_size("arcs", sum(counts), MAX_NOMINATIONS)
    row = {name: k for k, name in enumerate(ids.tolist())}
    nominee = np.repeat(np.array([row.get(name, -1) for name in followers], int), counts)
    pupil = np.fromiter(map(row.get, chain.from_iterable(followers.values()), repeat(-1)), int)
    weights = [arc.get("weight", 1.0) for arcs in followers.values() for arc in arcs.values()]
    try:
        weight = np.array(weights, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The network's weights must be numbers: {error}.") from error
    if not (np.isfinite(weight) & (weight >= 0)).all():
        raise InputError("The network has a weight that is negative, infinite or missing.")
    known = (pupil >= 0) & (nominee >= 0)
    inside = known & (group[pupil] == group[nominee])
    keep = inside & (pupil != nominee) & (weight > 0)
    if len(weight) and not known.any():
        raise InputError(
            f"No arc of the network joins two pupils of the table: the network has "
            f"{checks.some(list(followers))}, the table {checks.some(list(ids))}."
        )
    notes = counted(
        {
            "arcs left out, with an end that is not in the pupils table": (~known).sum(),
            "arcs left out, joining two classes": (known & ~inside).sum(),
            "arcs left out, being loops or of weight 0": (inside & ~keep).sum(),
        }
    )
    return pupil[keep], nominee[keep], weight[keep], notes


def _lottery_order(
    table: pd.DataFrame,
    unit: float,
    group: np.ndarray,
    pupil: np.ndarray,
    nominee: np.ndarray,
    weight: np.ndarray,
) -> np.ndarray:
    """Order classes, and pupils within them, by hashes of their data and their neighbours'."""
    traits = table["activity"].to_numpy() / unit, table["environment"], table["bmi"]
    # Ranks within the class, so that neither the unit nor another class can reach the hash.
    own = fingerprint(*(_rank_within(group, np.asarray(trait)) for trait in traits))
    # The network decides first, so that adding a column leaves a choice by centrality as it was.
    strength = weight.round(DECIMALS)
    keys = [refine(start, nominee, pupil, strength) for start in (own, np.ones_like(own))]
    class_keys = [total_by(group, key, group.max() + 1)[group] for key in keys]
    # Names settle only what the data cannot tell apart.
    names, class_names = table.index.to_numpy(str), table["group"].to_numpy(str)
    return np.lexsort((names, *keys, group, class_names, *class_keys))


def _rank_within(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many distinct values of one's own class are lower; missing values come last."""
    level = np.unique(values.round(DECIMALS), return_inverse=True)[1]
    distinct, rank = np.unique(group * len(values) + level, return_inverse=True)
    return rank - np.searchsorted(distinct, group * len(values))


def by_class(frame: pd.DataFrame) -> pd.DataFrame:
    """Sort rows by ``group`` as people count (2 before 10), keeping the order within a class."""
    padded = frame["group"].astype(str).str.replace(r"\d+", lambda n: n[0].zfill(20), regex=True)
    order = np.lexsort((frame["group"].to_numpy(str), padded.to_numpy(str)))
    return frame.iloc[order].reset_index(drop=True)
