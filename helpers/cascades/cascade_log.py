"""From a network and a log of cascades to exposures."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from helpers import checks, ordering
from helpers.cascades._cascade_kernels import active_pairs
from helpers.cascades.checking import (
    MAX_PEOPLE,
    MAX_ROWS,
    Bools,
    Floats,
    Ints,
    as_times,
    require_shared_ids,
    require_table,
)
from helpers.cascades.exposures import Exposures, group_starts
from helpers.errors import InputError
from helpers.reports import counted


class _Log(NamedTuple):
    """Arcs sorted by source, and events sorted by cascade."""

    source: Ints
    target: Ints
    cascade: Ints
    person: Ints
    time: Floats
    min_delay: float
    max_delay: float


@dataclass(frozen=True, eq=False, repr=False)
class CascadeExposures(Exposures):
    """Exposures in which a trial is a person with an active neighbour in one cascade.

    Attributes
    ----------
    log : tuple
        The network and the events, with people as positions.
    pairs : numpy.ndarray
        The source's event, the target's event and the arc, wherever both ends are active.
    """

    log: _Log
    pairs: Ints

    @property
    def n_units(self) -> int:
        return len(group_starts(self.log.cascade)) - 1

    def subset(self, keep: Bools) -> CascadeExposures:
        kept = np.repeat(keep, np.diff(group_starts(self.log.cascade)))
        log = self.log._replace(
            cascade=self.log.cascade[kept], person=self.log.person[kept], time=self.log.time[kept]
        )
        return _assemble(self.people, log, [])

    def count_traces(self, window: int) -> int:
        return self.n_units


def exposures_from_cascades(
    network: nx.Graph, events: pd.DataFrame, min_delay: float = 0, max_delay: float = np.inf
) -> CascadeExposures:
    """Turn a network and a log of who became active when into exposures.

    By default any neighbour who was active no later than a person is a possible parent. Every
    active neighbour of a person who stays inactive has failed. People who become active with no
    possible parent start the cascade, and are not explained.

    Parameters
    ----------
    network : networkx.DiGraph
        An arc runs from the person who can influence to the one who can be influenced. An
        undirected edge stands for both arcs.
    events : pandas.DataFrame
        ``cascade``, ``person``, ``time``. Times are numbers, or dates with delays in days.
    min_delay, max_delay : float
        How long after a parent a person can follow. A neighbour who was active longer ago has
        failed. For a log in whole rounds, each of which causes the next, set both to 1.

    Examples
    --------
    >>> import networkx as nx, pandas as pd
    >>> from helpers import cascades
    >>> events = pd.DataFrame({"cascade": [1, 1, 2], "person": list("ABA"), "time": [0, 3, 0]})
    >>> cascades.exposures_from_cascades(nx.DiGraph([("A", "B")]), events).arcs
      source target  successes  failures
    0      A      B          1         1
    """
    if not isinstance(network, nx.Graph):
        raise InputError(f"network must be a networkx graph, not a {type(network).__name__}.")
    if not 0 <= min_delay <= max_delay:
        raise InputError(f"Delays need 0 <= min_delay <= max_delay, not {min_delay}, {max_delay}.")
    checks.require_size("people", len(network), MAX_PEOPLE)
    require_table(events, ["cascade", "person", "time"], "events")
    checks.require_filled(events, ["cascade", "person", "time"], "events")
    ids = pd.Index(list(network), tupleize_cols=False)
    require_shared_ids(events["person"], ids, "people in the events", "the network")
    source, target = _arcs(network)

    person = ids.get_indexer(events["person"])
    strangers = events["person"][person < 0].unique().tolist()
    known = pd.DataFrame(
        {"cascade": pd.factorize(events["cascade"])[0], "person": person, "time": _clock(events)}
    )[person >= 0]
    firsts = known.groupby(["cascade", "person"], as_index=False)["time"].min()
    notes = counted(
        {
            f"Events of people outside the network ({checks.some(strangers)}), left out": int(
                (person < 0).sum()
            ),
            "Later events of the same person in a cascade, left out": len(known) - len(firsts),
            "Arcs from a person to themselves, left out": nx.number_of_selfloops(network),
        }
    )
    cascade, person, time = (firsts[name].to_numpy() for name in ["cascade", "person", "time"])
    log = _Log(source, target, cascade, person, time, float(min_delay), float(max_delay))
    seen = _assemble(*_in_canonical_order(ids, log), notes)
    if not seen.n_exposures:
        raise InputError(
            "There is no usable exposure: no active person has an arc to anyone who could still "
            "follow. Check that arcs run from the influencer to the influenced."
        )
    return seen


def _arcs(network: nx.Graph) -> tuple[Ints, Ints]:
    code = {node: i for i, node in enumerate(network)}
    neighbours = [near for _, near in network.adjacency()]
    source = np.repeat(np.arange(len(code)), list(map(len, neighbours)))
    target = np.fromiter(map(code.get, chain.from_iterable(neighbours)), np.int64, len(source))
    return source[source != target], target[source != target]


def _clock(events: pd.DataFrame) -> Floats:
    if pd.api.types.is_numeric_dtype(events["time"]):
        return checks.numbers(events["time"], "events", codes=False).to_numpy()
    times = as_times(events["time"], "events")
    return ((times - times.min()) / pd.Timedelta(days=1)).to_numpy()


def _in_canonical_order(ids: pd.Index, log: _Log) -> tuple[pd.Index, _Log]:
    size = np.bincount(log.cascade)
    own = ordering.total_by(log.person, ordering.fingerprint(log.time, size[log.cascade]), len(ids))
    order = np.lexsort((ids.astype(str), ordering.refine(own, log.source, log.target)))
    code = np.argsort(order)
    source, target, person = code[log.source], code[log.target], code[log.person]
    content = ordering.total_by(log.cascade, ordering.fingerprint(person, log.time), len(size))
    cascade = np.argsort(np.argsort(content))[log.cascade]
    arcs, events = np.lexsort((target, source)), np.lexsort((person, cascade))
    return ids[order], log._replace(
        source=source[arcs],
        target=target[arcs],
        cascade=cascade[events],
        person=person[events],
        time=log.time[events],
    )


def _assemble(people: pd.Index, log: _Log, notes: list[str]) -> CascadeExposures:
    first_arc = np.searchsorted(log.source, np.arange(len(people) + 1))
    first_event = group_starts(log.cascade)
    walk = (first_event, log.person, first_arc, log.target)
    n_pairs, n_resisted = active_pairs(*walk, np.empty((0, 3), np.int64))
    checks.require_size("pairs of active neighbours", n_pairs, MAX_ROWS)
    pairs = np.empty((n_pairs, 3), np.int64)
    active_pairs(*walk, pairs)
    pairs = pairs[np.argsort(pairs[:, 1], kind="stable")]
    earlier, event, arc = pairs.T

    delay = log.time[event] - log.time[earlier]
    too_late = delay > log.max_delay
    possible = (delay >= log.min_delay) & ~too_late
    times_active = np.bincount(log.person, minlength=len(people))[log.source]
    failures = times_active - np.bincount(arc[~too_late], minlength=len(log.source))
    tried = (failures > 0) | (np.bincount(arc[possible], minlength=len(failures)) > 0)
    start = group_starts(event[possible])
    n_trials = n_resisted + len(group_starts(event[possible | too_late])) - 1
    report = [
        f"{len(log.person):,} events in {len(first_event) - 1:,} cascades.",
        *notes,
        *counted(
            {
                "Events with no possible parent, which start a cascade": len(log.person)
                - (len(start) - 1),
                "Possible parents active at the very same time (min_delay rules them out)": int(
                    (possible & (delay == 0)).sum()
                ),
                "Arcs that were never tried, left out": int((~tried).sum()),
            }
        ),
    ]
    return CascadeExposures(
        people=people,
        source=log.source[tried],
        target=log.target[tried],
        failures=failures[tried],
        start=start,
        arc=(np.cumsum(tried) - 1)[arc[possible]],
        n_trials=n_trials,
        report=report,
        log=log,
        pairs=pairs,
    )
