"""From a network and a log of cascades to exposures."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from helpers import checks
from helpers.cascades.data._events import Log, active_pairs, read_log
from helpers.cascades.data._indexing import group_starts
from helpers.cascades.data._network import Network
from helpers.cascades.data.adoption_log import (
    AdoptionExposures,
    exposures_from_adoptions,
    has_coarse_clock,
    number_periods,
)
from helpers.cascades.data.checking import Bools, Ints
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
    log : tuple
        The network and the events, with people as positions.
    pairs : numpy.ndarray
        The source's event, the target's event and the arc, wherever both ends are active.
    """

    log: Log
    pairs: Ints

    @cached_property
    def n_trials(self) -> int:
        log, (earlier, event, _) = self.log, self.pairs.T
        n = len(self.people)
        active = sparse.csr_array((np.ones(len(log.time)), (log.cascade, log.person)))
        active.resize((active.shape[0], n))
        reached = active @ sparse.csr_array(
            (np.ones(len(log.source)), (log.source, log.target)), (n, n)
        )
        resisted = reached.nnz - len(group_starts(event)) + 1
        exposed = (log.time[event] - log.time[earlier] >= log.min_delay) & log.after_start()[event]
        return resisted + len(group_starts(event[exposed])) - 1

    @property
    def n_units(self) -> int:
        return len(group_starts(self.log.cascade)) - 1

    def subset(self, keep: Bools) -> CascadeExposures:
        log = self.log.only(np.repeat(keep, np.diff(group_starts(self.log.cascade))))
        return _assemble(self.people, log, active_pairs(log, len(self.people)), [])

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
    log = log._replace(min_delay=float(shortest), max_delay=float(longest))
    own_rule, pairs = (min_delay, max_delay) != (None, None), active_pairs(log, len(people))
    seen: CascadeExposures | AdoptionExposures
    if period or (min_delay != 0 and _is_of_adoptions(log, pairs)):
        number, period = number_periods(log.time, period)
        first = max(round(shortest / period), 1)
        last = max(round(min(longest / period, int(number.max()))), first) if own_rule else 1
        notes.append(
            f"A log of adoptions in {number.max() + 1:,} periods of {period:g}, each with its own "
            "base rate. An adopter exposes her neighbours "
            + ("in the next period." if last == 1 else f"from {first} to {last} periods later.")
            + " Influence is per period, and period= sets its length."
        )
        seen = exposures_from_adoptions(people, log, number, first, last, notes)
    else:
        if not own_rule and (step := _length_of_round(log, pairs)):
            log = log._replace(min_delay=step / 2, max_delay=3 * step / 2)
            notes.append(
                f"The log is in rounds of {step:g}: a possible parent is in the round before."
            )
        elif shortest or longest < np.inf:
            notes.append(f"A possible parent was active from {shortest:g} to {longest:g} earlier.")
        else:
            notes.append("A possible parent is any neighbour who was active no later.")
        seen = _assemble(people, log, pairs, notes)
    if not seen.n_exposures:
        raise InputError(
            "There is no usable exposure: no active person has an arc to anyone who could still "
            "follow. Check that arcs run from the influencer to the influenced."
        )
    return seen


def _is_of_adoptions(log: Log, pairs: Ints) -> bool:
    later, n_cascades = log.after_start(), log.cascade[-1] + 1
    if n_cascades == 1:
        return bool(later.any())
    earlier, event, _ = pairs.T
    prompted = np.bincount(event, log.time[earlier] <= log.time[event], len(later)) > 0
    return bool(
        len(later) >= _FEWEST_ADOPTERS * n_cascades
        and (later & ~prompted).sum() > _UNPROMPTED * later.sum()
        and has_coarse_clock(log.time)
    )


def _length_of_round(log: Log, pairs: Ints) -> float:
    """Return the usual wait after the latest neighbour, or 0 if the log is not in rounds."""
    earlier, event, _ = pairs.T
    delay = log.time[event] - log.time[earlier]
    wait = np.full(len(log.time), np.inf)
    np.minimum.at(wait, event[delay > 0], delay[delay > 0])
    # Someone whose only active neighbours came at the same time counts against rounds.
    wait[event[log.after_start()[event] & (delay == 0) & np.isinf(wait[event])]] = 0
    wait = wait[np.isfinite(wait)]
    if not len(wait):
        return 0.0
    step = float(np.median(wait))
    return step if (np.abs(wait - step) < step / 4).mean() >= _IN_STEP else 0.0


def _assemble(people: pd.Index, log: Log, pairs: Ints, notes: list[str]) -> CascadeExposures:
    earlier, event, arc = pairs.T
    delay = log.time[event] - log.time[earlier]
    too_late = delay > log.max_delay
    possible = (delay >= log.min_delay) & ~too_late & log.after_start()[event]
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
        source=log.source[tried],
        target=log.target[tried],
        failures=failures[tried],
        start=start,
        arc=(np.cumsum(tried) - 1)[arc[possible]],
        report=report,
        log=log,
        pairs=pairs,
    )
