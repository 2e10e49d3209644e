"""From a network and a log of cascades to exposures."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from helpers import checks
from helpers.cascades.data._events import Log, read_log
from helpers.cascades.data._indexing import as_matrix, group_starts
from helpers.cascades.data._network import Network
from helpers.cascades.data.adoption_log import (
    AdoptionExposures,
    exposures_from_adoptions,
    has_coarse_clock,
)
from helpers.cascades.data.checking import Bools
from helpers.cascades.data.exposures import Exposures
from helpers.errors import InputError
from helpers.reports import counted

#: A log is in rounds if this share of its followers come one round after a neighbour.
_IN_STEP = 0.9
#: Several cascades are adoptions if this share of the later events have no active neighbour,
_UNPROMPTED = 0.05
#: and if they have this many events each, so that a base rate can be read from them.
_FEWEST_ADOPTERS = 30


@dataclass(frozen=True, eq=False, repr=False)
class CascadeExposures(Exposures):
    """Exposures in which a trial is a person with an active neighbour in one cascade.

    `exposures_from_cascades` makes them, and has an example.

    Attributes
    ----------
    log
        The network and the events, with people as positions.
    delays : tuple of float
        The shortest and the longest wait after a possible parent.
    """

    log: Log
    delays: tuple[float, float]

    @cached_property
    def n_trials(self) -> int:
        log, (_, event, _, delay), n = self.log, self.log.pairs, len(self.people)
        active = as_matrix(log.cascade, log.person, (self.n_units, n))
        resisted = (active @ as_matrix(log.source, log.target, (n, n))).nnz - len(np.unique(event))
        return resisted + len(np.unique(event[(delay >= self.delays[0]) & log.after_start[event]]))

    @property
    def n_units(self) -> int:
        return int(self.log.cascade[-1]) + 1

    def subset(self, keep: Bools) -> CascadeExposures:
        log, kept = self.log, keep[self.log.cascade]
        cascade = (np.cumsum(keep) - 1)[log.cascade[kept]]
        part = replace(log, cascade=cascade, person=log.person[kept], time=log.time[kept])
        return _assemble(self.people, part, *self.delays, [])

    def count_traces(self, window: int) -> int:
        return self.n_units


def exposures_from_cascades(
    network: Network,
    events: pd.DataFrame,
    min_delay: float | None = None,
    max_delay: float | None = None,
    period: float | None = None,
) -> CascadeExposures | AdoptionExposures:
    """Turn a network and a log of who became active when into exposures.

    The first people of a cascade start it and are not explained, not even by each other. The rest
    depends on the log, and ``helpers.report`` says which rule was used:

    - In a log of *adoptions*, people also take a thing up by themselves, at a base rate that
      changes from period to period. An adopter exposes her neighbours in the next period only. A
      single cascade is read so. So are large cascades on a coarse clock, if one in twenty of
      their later events have no active neighbour.
    - In a log of *rounds*, nine in ten of those who follow a neighbour do so after about the same
      delay. Then only the neighbours of the round before are possible parents, and earlier ones
      have failed, as in the model of Saito et al. (2008).
    - In any other log, every neighbour who was active no later is one, as in the program Spine.
      That ignores how long people take, and overstates ``p`` once cascades reach most people.

    In the last two, every active neighbour of a person who stays inactive has failed, and an event
    without a possible parent is not explained.

    Parameters
    ----------
    network : networkx.DiGraph or pandas.DataFrame
        An arc runs from the person who can influence to the one who can be influenced. A table
        has ``source`` and ``target``. An undirected edge stands for both arcs.
    events : pandas.DataFrame
        ``cascade``, ``person``, ``time``. Times are numbers, or dates with delays in days.
    min_delay, max_delay : float, optional
        Your own rule for how long after a parent a person can follow. A neighbour who was active
        longer ago has failed. If you give only one, the other sets no limit. An adopter exposes
        her neighbours in each period between the two. With ``min_delay=0`` no log is taken for
        adoptions, unless you give a `period`.
    period : float, optional
        Read the log as adoptions, in periods of this length. By default the periods are the log's
        own times if many events share one, and otherwise twentieths of its span.

    Returns
    -------
    CascadeExposures or AdoptionExposures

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
    if period is not None:
        checks.require_between("period", period, 1e-9)
    people, log, notes = read_log(network, events)
    delays = None if min_delay is max_delay is None else (shortest, longest)
    seen: CascadeExposures | AdoptionExposures
    if period or (min_delay != 0 and _is_of_adoptions(log)):
        seen = exposures_from_adoptions(people, log, period, delays, notes)
    elif not delays and (step := _length_of_round(log)):
        rule = f"The log is in rounds of {step:g}: a possible parent is in the round before."
        seen = _assemble(people, log, step / 2, 3 * step / 2, [*notes, rule])
    else:
        rule = (
            f"A possible parent was active from {shortest:g} to {longest:g} earlier."
            if shortest or longest < np.inf
            else "A possible parent is any neighbour who was active no later."
        )
        seen = _assemble(people, log, shortest, longest, [*notes, rule])
    if not seen.n_exposures:
        raise InputError(
            "There is no usable exposure: no active person has an arc to anyone who could still "
            "follow. Check that arcs run from the influencer to the influenced."
        )
    return seen


def _is_of_adoptions(log: Log) -> bool:
    (_, event, _, delay), later, n_cascades = log.pairs, log.after_start, log.cascade[-1] + 1
    if n_cascades == 1:
        return bool(later.any())
    prompted = np.bincount(event, delay >= 0, len(later)) > 0
    return bool(
        len(later) >= _FEWEST_ADOPTERS * n_cascades
        and (later & ~prompted).sum() > _UNPROMPTED * later.sum()
        and has_coarse_clock(log.time)
    )


def _length_of_round(log: Log) -> float:
    """Return the usual wait after the latest neighbour, or 0 if the log is not in rounds."""
    _, event, _, delay = log.pairs
    follows = (delay >= 0) & log.after_start[event]
    # Someone whose only active neighbours came at the same time waits 0, and counts against rounds.
    wait = pd.Series(delay[follows]).replace(0, np.nan).groupby(event[follows]).min().fillna(0)
    step = wait.median()
    return float(step) if ((wait - step).abs() < step / 4).mean() >= _IN_STEP else 0.0


def _assemble(
    people: pd.Index, log: Log, shortest: float, longest: float, notes: list[str]
) -> CascadeExposures:
    _, event, arc, delay = log.pairs
    possible = (shortest <= delay) & (delay <= longest) & log.after_start[event]
    times_active = np.bincount(log.person, minlength=len(people))[log.source]
    failures = times_active - np.bincount(arc[delay <= longest], minlength=len(log.source))
    tried = (failures > 0) | (np.bincount(arc[possible], minlength=len(failures)) > 0)
    start = group_starts(event[possible])
    counts = {
        "Events with no possible parent, which start a cascade": len(log.time) - len(start) + 1,
        "Possible parents active at the very same time (min_delay rules them out)": np.sum(
            delay[possible] == 0
        ),
        "Arcs that were never tried, left out": (~tried).sum(),
    }
    return CascadeExposures(
        people=people,
        source=log.source[tried],
        target=log.target[tried],
        failures=failures[tried],
        start=start,
        arc=(np.cumsum(tried) - 1)[arc[possible]],
        report=[
            f"{len(log.time):,} events in {log.cascade[-1] + 1:,} cascades.",
            *notes,
            *counted(counts),
        ],
        log=log,
        delays=(shortest, longest),
    )
