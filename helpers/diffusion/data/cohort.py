"""A network and a pupils table, checked and joined: what every model here starts from."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Self

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from helpers import InputError, checks
from helpers.diffusion.data.checking import MAX_NOMINATIONS, check_pupils
from helpers.diffusion.data.ids import locate
from helpers.ordering import fingerprint, refine, total_by
from helpers.reports import counted

#: The paper's scale: the threshold only has a meaning once mean activity is this.
MEAN_ACTIVITY = 1.53
#: Sums are rounded to this many decimals before they are ranked, so that equal means equal.
DECIMALS = 8


@dataclass(frozen=True)
class Cohort:
    """A school, or one class of it."""

    pupils: pd.DataFrame  # as check_pupils returns it; "tilt", an environment for all; and more
    named: csr_array  # pupil x nominee: the paper's weights w
    unit: float  # the user's activity per unit of the model's
    notes: list[str]

    @property
    def size(self) -> int:
        return len(self.pupils)

    @cached_property
    def group(self) -> np.ndarray:
        """Each pupil's class, numbered from 0."""
        return pd.factorize(self.pupils["group"])[0]

    @cached_property
    def measured(self) -> np.ndarray:
        return ~np.isnan(self.pupils["activity"].to_numpy())

    @cached_property
    def activity(self) -> np.ndarray:
        """On the model's scale; 0 for a pupil who was not measured."""
        return np.nan_to_num(self.pupils["activity"].to_numpy() / self.unit)

    @cached_property
    def wiring(self) -> tuple[np.ndarray, ...]:
        """As the daily step takes it."""
        shares, environment = self.shares, self.pupils["tilt"].to_numpy(copy=True)
        # Unsigned positions spare the compiled loop a test of sign at each look-up.
        return shares.indptr.astype("u4"), shares.indices.astype("u4"), shares.data, environment

    @property
    def shares(self) -> csr_array:
        """The weights, each pupil's adding up to 1. The unmeasured neither pull nor are pulled."""
        shares = self.named.copy()
        pupil = np.repeat(np.arange(self.size), np.diff(shares.indptr))
        shares.data *= self.measured[pupil] & self.measured[shares.indices]
        shares.data /= np.maximum(np.bincount(pupil, shares.data), 1e-300)[pupil]
        shares.eliminate_zeros()
        return shares

    def take(self, rows: slice | np.ndarray) -> Self:
        named = (
            self.named[rows, rows]
            if isinstance(rows, slice)
            else self.named[rows][:, rows].sorted_indices()
        )
        return replace(self, pupils=self.pupils.iloc[rows], named=named)

    def shuffled(self) -> Self:
        """Class after class, in an order that depends on the data and not on ids or rows.

        Ties are then settled by position, which amounts to a repeatable lottery.
        """
        group, (pupil, nominee) = self.group, self.named.nonzero()
        # Ranks within the class, so that neither the unit nor another class can reach the hash.
        traits = self.pupils[["environment", "bmi"]].assign(activity=self.activity).round(DECIMALS)
        own = fingerprint(*traits.groupby(group).rank("dense").fillna(0).to_numpy().T)
        # The network decides first, so that adding a column leaves a choice by centrality alone.
        arcs = nominee, pupil, self.named.data.round(DECIMALS)
        hashes = [refine(start, *arcs) for start in (own, np.ones_like(own))]
        of_class = [total_by(group, each, group.max() + 1)[group] for each in hashes]
        # Names settle only what the data cannot tell apart.
        names, class_names = self.pupils[["pupil", "group"]].to_numpy(str).T
        return self.take(np.lexsort((names, *hashes, group, class_names, *of_class)))

    @cached_property
    def classes(self) -> list[Self]:
        """Each class of a shuffled school. Classes never influence each other."""
        bounds = np.flatnonzero(np.diff(self.group, prepend=-1, append=-1))
        return [self.take(slice(first, end)) for first, end in pairwise(bounds)]

    def require(self, column: str, user: str) -> None:
        if self.pupils[column].isna().all():
            raise InputError(f"{user} needs {column!r} in the pupils table, and it has none.")


def prepare(network: nx.DiGraph, pupils: pd.DataFrame) -> Cohort:
    """Check both, and join them in the order of the rows of ``pupils``."""
    table = check_pupils(pupils)
    group = pd.factorize(table["group"])[0]
    pupil, nominee, weight = _arcs(network, table)
    known = (pupil >= 0) & (nominee >= 0)
    if len(weight) and not known.any():
        raise InputError(
            f"No arc of the network joins two pupils of the table: the network has "
            f"{checks.some(network)}, the table {checks.some(table['pupil'])}."
        )
    inside = known & (group[pupil] == group[nominee])
    keep = inside & (pupil != nominee) & (weight > 0)
    named = csr_array((weight[keep], (pupil[keep], nominee[keep])), (len(table),) * 2)
    activity, scores = (
        values[~np.isnan(values)]
        for values in (table["activity"].to_numpy(), table["environment"].to_numpy())
    )
    usual = np.median(scores) if len(scores) else 1.0
    table["tilt"] = table["environment"].fillna(usual)
    notes = {
        "arcs left out, with an end that is not in the pupils table": (~known).sum(),
        "arcs left out, joining two classes": (known & ~inside).sum(),
        "arcs left out, being loops or of weight 0": (inside & ~keep).sum(),
        "pupils who name no classmate, and so never change in the model": (
            np.diff(named.indptr) == 0
        ).sum(),
        "classes of one pupil": (np.bincount(group) == 1).sum(),
        "pupils left out of simulations, lacking activity": (
            len(table) - len(activity) if len(activity) else 0
        ),
        f"pupils simulated with the median environment ({usual:.2f}), lacking their own": (
            len(table) - len(scores) if len(scores) else 0
        ),
    }
    unit = activity.mean() / MEAN_ACTIVITY if len(activity) else 1.0
    return Cohort(table, named, unit, counted(notes))


def _arcs(network: nx.DiGraph, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each arc's nominator and nominee, as rows of the table or -1, and its weight."""
    if not isinstance(network, nx.DiGraph) or network.is_multigraph():
        raise InputError(
            "network must be a networkx DiGraph with arcs from nominee to pupil, "
            "as build_network returns."
        )
    followers = dict(network.adjacency())
    counts = [len(named_by) for named_by in followers.values()]
    checks.require_size("arcs", sum(counts), MAX_NOMINATIONS)
    rows = locate(pd.Index(list(followers)), table, "the network")
    row_of = dict(zip(followers, rows.tolist(), strict=True))
    pupil = np.fromiter(map(row_of.get, chain.from_iterable(followers.values())), int)
    weights = [arc.get("weight", 1.0) for arcs in followers.values() for arc in arcs.values()]
    weight = pd.to_numeric(np.array(weights), errors="coerce").astype(float)
    if not (np.isfinite(weight) & (weight >= 0)).all():
        raise InputError("The network has a weight that is negative, infinite or not a number.")
    return pupil, np.repeat(rows, counts), weight
