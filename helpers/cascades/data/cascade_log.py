"""From a network and a log of cascades to exposures."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from helpers import checks, ordering
from helpers.cascades.data._cascade_kernels import active_pairs, count_resisted
from helpers.cascades.data._indexing import distinct_pairs, first_of_each, group_starts, places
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
from helpers.cascades.data.exposures import Exposures
from helpers.errors import InputError
from helpers.reports import counted

#: A log is in rounds if this share of its followers come one round after a neighbour.
_IN_STEP = 0.9


class _Log(NamedTuple):
    """Arcs sorted by source, and events sorted by cascade."""

    source: Ints
    target: Ints
    cascade: Ints
    person: Ints
    time: Floats
    min_delay: float = 0.0
    max_delay: float = np.inf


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

    @cached_property
    def n_trials(self) -> int:
        log, (earlier, event, _) = self.log, self.pairs.T
        first_arc = first_of_each(log.source, len(self.people))
        resisted = count_resisted(group_starts(log.cascade), log.person, first_arc, log.target)
        exposed = (log.time[event] - log.time[earlier] >= log.min_delay) & _after_start(log)[event]
        return resisted + len(group_starts(event[exposed])) - 1

    @property
    def n_units(self) -> int:
        return len(group_starts(self.log.cascade)) - 1

    def subset(self, keep: Bools) -> CascadeExposures:
        kept = np.repeat(keep, np.diff(group_starts(self.log.cascade)))
        log = self.log._replace(
            cascade=self.log.cascade[kept], person=self.log.person[kept], time=self.log.time[kept]
        )
        return _assemble(self.people, self.id_order, log, _active_pairs(log, len(self.people)), [])

    def count_traces(self, window: int) -> int:
        return self.n_units


def exposures_from_cascades(
    network: Network,
    events: pd.DataFrame,
    min_delay: float | None = None,
    max_delay: float | None = None,
) -> CascadeExposures:
    """Turn a network and a log of who became active when into exposures.

    Every active neighbour of a person who stays inactive has failed. The first people of a
    cascade start it and are not explained, not even by each other; nor is anyone else without a
    possible parent. Who is one depends on the log, and ``helpers.report`` says which rule was used:

    - In a log of *rounds*, nine in ten of those who follow a neighbour do so after about the same
      delay. Then only the neighbours of the round before are possible parents, and earlier ones
      have failed, as in the model of Saito et al. (2008).
    - In any other log, every neighbour who was active no later is one, as in the program Spine.
      That ignores how long people take, and overstates ``p`` once cascades reach most people.

    Parameters
    ----------
    network : networkx.DiGraph or pandas.DataFrame
        An arc runs from the person who can influence to the one who can be influenced. A table
        has ``source`` and ``target``. An undirected edge stands for both arcs.
    events : pandas.DataFrame
        ``cascade``, ``person``, ``time``. Times are numbers, or dates with delays in days.
    min_delay, max_delay : float, optional
        Your own rule for how long after a parent a person can follow. A neighbour who was active
        longer ago has failed. If you give only one, the other sets no limit.

    Examples
    --------
    >>> import networkx as nx, pandas as pd
    >>> from helpers import cascades
    >>> events = pd.DataFrame({"cascade": [1, 1, 2], "person": list("ABA"), "time": [0, 3, 0]})
    >>> cascades.exposures_from_cascades(nx.DiGraph([("A", "B")]), events).arcs
      source target  successes  failures
    0      A      B          1         1
    """
    shortest, longest = min_delay or 0, np.inf if max_delay is None else max_delay
    checks.require_between("min_delay", shortest, 0)
    if longest != np.inf:
        checks.require_between("max_delay", longest, shortest)
    require_table(events, ["cascade", "person", "time"], "events")
    checks.require_filled(events, ["cascade", "person", "time"], "events")
    ids, source, target = numbered_arcs(network)
    cascade, person, time, notes = _first_events(events, ids)
    loops = source == target
    log = _Log(*distinct_pairs(source[~loops], target[~loops], len(ids)), cascade, person, time)
    notes += counted(
        {
            "Arcs from a person to themselves, left out": int(loops.sum()),
            "Repeats of an arc, left out": int((~loops).sum()) - len(log.source),
        }
    )
    order, log = _in_canonical_order(log, len(ids))
    pairs = _active_pairs(log, len(ids))
    if min_delay is None and max_delay is None and (step := _length_of_round(log, pairs)):
        shortest, longest = step / 2, 3 * step / 2
        notes.append(f"The log is in rounds of {step:g}: a possible parent is in the round before.")
    elif shortest or longest < np.inf:
        notes.append(f"A possible parent was active from {shortest:g} to {longest:g} earlier.")
    else:
        notes.append("A possible parent is any neighbour who was active no later.")
    log = log._replace(min_delay=float(shortest), max_delay=float(longest))
    seen = _assemble(ids[order], places(order), log, pairs, notes)
    if not seen.n_exposures:
        raise InputError(
            "There is no usable exposure: no active person has an arc to anyone who could still "
            "follow. Check that arcs run from the influencer to the influenced."
        )
    return seen


def _first_events(events: pd.DataFrame, ids: pd.Index) -> tuple[Ints, Ints, Floats, list[str]]:
    """Return the cascade, person and time of each known person's first event in a cascade."""
    code, named = pd.factorize(events["person"])
    # A few active people are looked up among many ids without indexing them all.
    found = np.flatnonzero(ids.isin(named))
    if not len(found):
        require_shared_ids(events["person"], ids, "people in the events", "the network")
    position = np.append(found, -1)[ids[found].get_indexer(named)]
    known = position[code] >= 0
    key = pd.factorize(events["cascade"])[0] * len(ids) + position[code]
    key, time = key[known], _clock(events)[known]
    order = np.argsort(key)
    first = group_starts(key[order])[:-1]
    strangers = checks.some(named[position < 0].tolist())
    notes = counted(
        {
            f"Events of people outside the network ({strangers}), left out": int((~known).sum()),
            "Later events of the same person in a cascade, left out": len(key) - len(first),
        }
    )
    cascade, person = np.divmod(key[order[first]], len(ids))
    return cascade, person, np.minimum.reduceat(time[order], first), notes


def _clock(events: pd.DataFrame) -> Floats:
    if pd.api.types.is_numeric_dtype(events["time"]):
        return checks.numbers(events["time"], "events", codes=False).to_numpy()
    times = as_times(events["time"], "events")
    return ((times - times.min()) / pd.Timedelta(days=1)).to_numpy()


def _in_canonical_order(log: _Log, n_people: int) -> tuple[Ints, _Log]:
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
    return order, _Log(*arcs, cascade[events], person[events], log.time[events])


def _active_pairs(log: _Log, n_people: int) -> Ints:
    ever_active = np.bincount(log.person, minlength=n_people) > 0
    arcs = np.flatnonzero(ever_active[log.source] & ever_active[log.target])
    arcs = arcs[np.argsort(log.target[arcs], kind="stable")]
    first_arc = first_of_each(log.target[arcs], n_people)
    walk = (group_starts(log.cascade), log.person, first_arc, log.source[arcs])
    n_pairs = active_pairs(*walk, np.empty((0, 3), np.int64))
    checks.require_size("pairs of active neighbours", n_pairs, MAX_ROWS)
    pairs = np.empty((n_pairs, 3), np.int64)
    active_pairs(*walk, pairs)
    pairs[:, 2] = arcs[pairs[:, 2]]
    return pairs


def _after_start(log: _Log) -> Bools:
    """Mark the events that are not among the first of their cascade."""
    first = group_starts(log.cascade)
    return log.time > np.repeat(np.minimum.reduceat(log.time, first[:-1]), np.diff(first))


def _length_of_round(log: _Log, pairs: Ints) -> float:
    """Return the usual wait after the latest neighbour, or 0 if the log is not in rounds."""
    earlier, event, _ = pairs.T
    delay = log.time[event] - log.time[earlier]
    wait = np.full(len(log.time), np.inf)
    np.minimum.at(wait, event[delay > 0], delay[delay > 0])
    # Someone whose only active neighbours came at the same time counts against rounds.
    wait[event[_after_start(log)[event] & (delay == 0) & np.isinf(wait[event])]] = 0
    wait = wait[np.isfinite(wait)]
    if not len(wait):
        return 0.0
    step = float(np.median(wait))
    return step if (np.abs(wait - step) < step / 4).mean() >= _IN_STEP else 0.0


def _assemble(
    people: pd.Index, id_order: Ints, log: _Log, pairs: Ints, notes: list[str]
) -> CascadeExposures:
    earlier, event, arc = pairs.T
    delay = log.time[event] - log.time[earlier]
    too_late = delay > log.max_delay
    possible = (delay >= log.min_delay) & ~too_late & _after_start(log)[event]
    times_active = np.bincount(log.person, minlength=len(people))[log.source]
    failures = times_active - np.bincount(arc[~too_late], minlength=len(log.source))
    tried = (failures > 0) | (np.bincount(arc[possible], minlength=len(failures)) > 0)
    start = group_starts(event[possible])
    report = [
        f"{len(log.person):,} events in {len(group_starts(log.cascade)) - 1:,} cascades.",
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
        id_order=id_order,
        source=log.source[tried],
        target=log.target[tried],
        failures=failures[tried],
        start=start,
        arc=(np.cumsum(tried) - 1)[arc[possible]],
        report=report,
        log=log,
        pairs=pairs,
    )
