"""A network and a log of who became active when, checked and in numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from helpers import checks, ordering
from helpers.cascades.data._indexing import (
    distinct_pairs,
    group_starts,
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


@dataclass(frozen=True, eq=False)
class Log:
    """Arcs sorted by source, and events sorted by cascade. People are positions."""

    n_people: int
    source: Ints
    target: Ints
    cascade: Ints
    person: Ints
    time: Floats

    @cached_property
    def after_start(self) -> Bools:
        """Marks the events that are not among the first of their cascade."""
        return (
            self.time
            > np.minimum.reduceat(self.time, group_starts(self.cascade)[:-1])[self.cascade]
        )

    @cached_property
    def pairs(self) -> tuple[Ints, Ints, Ints, Floats]:
        """Wherever both ends of an arc are active in a cascade: the source's event, the target's
        event, the arc and the delay. They come in the order of the target's event.
        """
        # By person and cascade. Events count from 1, as a sparse table cannot hold a 0.
        where, shape = (self.person, self.cascade), (self.n_people, self.cascade[-1] + 1)
        event = sparse.csr_array((1 + np.arange(len(self.time)), where), shape)
        times_active = np.diff(event.indptr)
        arcs = np.flatnonzero(times_active[self.source] * times_active[self.target])
        checks.require_size("exposures", times_active[self.source[arcs]].sum(), 3 * MAX_ROWS)
        sent, received = event[self.source[arcs]], event[self.target[arcs]]
        earlier, later = sent * received.sign(), received * sent.sign()
        order = np.argsort(later.data, stable=True)
        first, second = earlier.data[order] - 1, later.data[order] - 1
        return first, second, arcs[later.tocoo().row[order]], self.time[second] - self.time[first]


def read_log(network: Network, events: pd.DataFrame) -> tuple[pd.Index, Log, list[str]]:
    """Return the people, the log, and what was left out."""
    require_table(events, ["cascade", "person", "time"], "events")
    ids, source, target = numbered_arcs(network)
    require_shared_ids(events["person"], ids, "people in the events", "the network")
    time = events["time"]
    if not pd.api.types.is_numeric_dtype(time):
        time = (dates := as_times(time, "events")).sub(dates.min()) / pd.Timedelta(days=1)
    person = positions_in(ids, events["person"])
    known, loops = person >= 0, source == target
    place = pd.factorize(events["cascade"][known])[0] * len(ids) + person[known]
    first = checks.numbers(time, "events", codes=False)[known].groupby(place).min()
    arcs = distinct_pairs(source[~loops], target[~loops], len(ids))
    cascade, active = np.divmod(first.index.to_numpy(), len(ids))
    log = Log(len(ids), *arcs, cascade, active, first.to_numpy())
    strangers = checks.some(events["person"][~known].unique().tolist())
    left_out = {
        f"Events of people outside the network ({strangers}), left out": (~known).sum(),
        "Later events of the same person in a cascade, left out": known.sum() - len(first),
        "Arcs from a person to themselves, left out": loops.sum(),
        "Repeats of an arc, left out": (~loops).sum() - len(log.source),
    }
    return *_in_canonical_order(ids, log), counted(left_out)


def _in_canonical_order(ids: pd.Index, log: Log) -> tuple[pd.Index, Log]:
    """Renumber people, who come sorted by id, and cascades by what the log says of them."""
    n, size = len(ids), np.bincount(log.cascade)
    own = ordering.total_by(log.person, ordering.fingerprint(log.time, size[log.cascade]), n)
    order = np.argsort(ordering.refine(own, log.source, log.target), stable=True)
    code = np.argsort(order)
    person = code[log.person]
    content = ordering.total_by(log.cascade, ordering.fingerprint(person, log.time), len(size))
    cascade = content.argsort().argsort()[log.cascade]
    events = np.argsort(cascade * n + person)
    arcs = distinct_pairs(code[log.source], code[log.target], n)
    return ids[order], Log(n, *arcs, cascade[events], person[events], log.time[events])
