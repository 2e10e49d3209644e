"""A network and a log of who became active when, checked and in numbers."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numba import njit

from helpers import checks, ordering
from helpers.cascades.data._indexing import (
    distinct_pairs,
    first_of_each,
    group_starts,
    places,
    positions_in,
)
from helpers.cascades.data._network import Network, numbered_arcs
from helpers.cascades.data.checking import (
    MAX_ROWS,
    Bools,
    Floats,
    Ints,
    as_times,
    require_shared_ids,
    require_table,
)
from helpers.reports import counted


class Log(NamedTuple):
    """Arcs sorted by source, and events sorted by cascade. People are positions."""

    source: Ints
    target: Ints
    cascade: Ints
    person: Ints
    time: Floats
    min_delay: float = 0.0
    max_delay: float = np.inf

    def only(self, events: Bools) -> Self:
        """Return the log of some of the events."""
        return self._replace(
            cascade=self.cascade[events], person=self.person[events], time=self.time[events]
        )

    def after_start(self) -> Bools:
        """Mark the events that are not among the first of their cascade."""
        first = group_starts(self.cascade)
        return self.time > np.repeat(np.minimum.reduceat(self.time, first[:-1]), np.diff(first))


def read_log(network: Network, events: pd.DataFrame) -> tuple[pd.Index, Log, list[str]]:
    """Return the people, the log, and what was left out."""
    require_table(events, ["cascade", "person", "time"], "events")
    checks.require_filled(events, ["cascade", "person", "time"], "events")
    ids, source, target = numbered_arcs(network)
    cascade, person, time, notes = _first_events(events, ids)
    loops = source == target
    log = Log(*distinct_pairs(source[~loops], target[~loops], len(ids)), cascade, person, time)
    notes += counted(
        {
            "Arcs from a person to themselves, left out": int(loops.sum()),
            "Repeats of an arc, left out": int((~loops).sum()) - len(log.source),
        }
    )
    order, log = _in_canonical_order(log, len(ids))
    return ids[order], log, notes


def _first_events(events: pd.DataFrame, ids: pd.Index) -> tuple[Ints, Ints, Floats, list[str]]:
    """Return the cascade, person and time of each known person's first event in a cascade."""
    require_shared_ids(events["person"], ids, "people in the events", "the network")
    cascade, person = pd.factorize(events["cascade"])[0], positions_in(ids, events["person"])
    known = person >= 0
    first = pd.Series(_clock(events)[known]).groupby((cascade * len(ids) + person)[known]).min()
    strangers = checks.some(events["person"][~known].unique().tolist())
    notes = counted(
        {
            f"Events of people outside the network ({strangers}), left out": int((~known).sum()),
            "Later events of the same person in a cascade, left out": int(known.sum()) - len(first),
        }
    )
    cascade, person = np.divmod(first.index.to_numpy(), len(ids))
    return pd.factorize(cascade)[0], person, first.to_numpy(), notes


def _clock(events: pd.DataFrame) -> Floats:
    if pd.api.types.is_numeric_dtype(events["time"]):
        return checks.numbers(events["time"], "events", codes=False).to_numpy()
    times = as_times(events["time"], "events")
    return ((times - times.min()) / pd.Timedelta(days=1)).to_numpy()


def _in_canonical_order(log: Log, n_people: int) -> tuple[Ints, Log]:
    """Renumber people, who come sorted by id, and cascades by what the log says of them."""
    size = np.bincount(log.cascade)
    own = ordering.total_by(log.person, ordering.fingerprint(log.time, size[log.cascade]), n_people)
    order = np.argsort(ordering.refine(own, log.source, log.target), kind="stable")
    code = places(order)
    person = code[log.person]
    content = ordering.total_by(log.cascade, ordering.fingerprint(person, log.time), len(size))
    cascade = places(np.argsort(content))[log.cascade]
    events = np.argsort(cascade * n_people + person)
    arcs = distinct_pairs(code[log.source], code[log.target], n_people)
    return order, Log(*arcs, cascade[events], person[events], log.time[events])


def active_pairs(log: Log, n_people: int) -> Ints:
    """Find the arcs whose two ends are both active in a cascade.

    Each row has the source's event, the target's event and the arc, in the order of the second.
    """
    ever_active = np.bincount(log.person, minlength=n_people) > 0
    arcs = np.flatnonzero(ever_active[log.source] & ever_active[log.target])
    arcs = arcs[np.argsort(log.target[arcs], kind="stable")]
    first_arc = first_of_each(log.target[arcs], n_people)
    walk = (group_starts(log.cascade), log.person, first_arc, arcs, log.source)
    n_pairs = _fill_pairs(*walk, np.empty((0, 3), np.int64))
    checks.require_size("pairs of active neighbours", n_pairs, MAX_ROWS)
    pairs = np.empty((n_pairs, 3), np.int64)
    _fill_pairs(*walk, pairs)
    return pairs


@njit(cache=True)
def _fill_pairs(
    first_event: Ints, person: Ints, first_arc: Ints, arcs: Ints, source: Ints, pairs: Ints
) -> int:
    """Fill `pairs` as far as it has room, and count them. A join would list every failure too."""
    latest_event = np.full(len(first_arc) - 1, -1)
    n_pairs = 0
    for cascade in range(len(first_event) - 1):
        first, stop = first_event[cascade], first_event[cascade + 1]
        for event in range(first, stop):
            latest_event[person[event]] = event
        for event in range(first, stop):
            for arc in arcs[first_arc[person[event]] : first_arc[person[event] + 1]]:
                earlier = latest_event[source[arc]]
                if earlier >= first and n_pairs < len(pairs):
                    pairs[n_pairs, 0], pairs[n_pairs, 1], pairs[n_pairs, 2] = earlier, event, arc
                n_pairs += earlier >= first
    return n_pairs
