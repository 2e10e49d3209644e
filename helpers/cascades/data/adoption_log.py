"""From a log of adoptions to exposures, with a trial for each period in which one could adopt."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from helpers import checks
from helpers.cascades.data._events import Log
from helpers.cascades.data._indexing import as_matrix, distinct_pairs, ranges
from helpers.cascades.data.checking import MAX_ROWS, Floats, Ints
from helpers.cascades.data.trials import TrialExposures, tally

# Few enough that a base rate can be read from each, and enough that it changes little within one.
_PERIODS_OF_A_FINE_CLOCK = 20
# A smaller part of the network has too few adoptions for a base rate of its own.
_SMALLEST_CIRCLE = 20


@dataclass(frozen=True, eq=False, repr=False)
class AdoptionExposures(TrialExposures):
    """Exposures in which a trial is a period of someone who has not adopted yet.

    `exposures_from_cascades` makes them. In ``days``, ``day`` numbers the periods, through one
    ``cascade`` after another, and ``circle`` the unconnected parts of the network. The background
    also allows for the log of the number of ``neighbours``, and for the share of them who
    ``adopted_before`` those who count.
    """

    def _background_terms(self) -> tuple[pd.DataFrame, pd.MultiIndex]:
        return self.days[["neighbours", "adopted_before"]], pd.MultiIndex.from_frame(
            self.days[["cascade", "circle"]]
        )

    def count_traces(self, window: int) -> int:
        return self.days["cascade"].nunique()


def has_coarse_clock(time: Floats) -> bool:
    """Whether ties are so common that the times themselves are the periods."""
    return len(np.unique(time)) <= max(2 / 3 * len(time), _PERIODS_OF_A_FINE_CLOCK)


def _number_periods(time: Floats, length: float | None) -> tuple[Ints, float]:
    """Return the period of each time, from 0, and the length of a period."""
    distinct, position = np.unique(time, return_inverse=True)
    if length is None and has_coarse_clock(time):
        # Gap by gap, since months and waves of a survey are not all equally long.
        gaps = np.diff(distinct)
        length = float(np.quantile(gaps, 0.5, method="lower"))
        period = np.append(0, np.rint(gaps / length).clip(1).cumsum())
    else:
        length = length or np.ptp(time) / _PERIODS_OF_A_FINE_CLOCK
        period = ((distinct - distinct[0]) / length).round(9) // 1
    return period.astype(np.int64)[position], length


def exposures_from_adoptions(
    people: pd.Index,
    log: Log,
    length: float | None,
    delays: tuple[float, float] | None,
    notes: list[str],
) -> AdoptionExposures:
    """Let an adopter expose her neighbours in the periods between `delays`, or in the next."""
    period, length = _number_periods(log.time, length)
    first, last = (max(round(min(d / length, period.max() + 1.0)), 1) for d in delays or (0, 0))
    rule = (
        f"A log of adoptions in {period.max() + 1:,} periods of {length:g}, each with its own "
        "base rate. An adopter exposes her neighbours "
        + ("in the next period." if last == 1 else f"from {first} to {last} periods later.")
        + " Influence is per period, and period= sets its length."
    )
    n, n_cascades = len(people), log.cascade[-1] + 1
    checks.require_size("people times cascades", n * n_cascades, MAX_ROWS)
    part = connected_components(as_matrix(log.source, log.target, (n, n)), directed=False)[1]
    circle = np.where(np.bincount(part)[part] >= _SMALLEST_CIRCLE, part, -1)

    # These tables have a row for each cascade and a column for each person.
    never = int(period.max()) + 1
    adopted = np.full((n_cascades, n), never)
    adopted[log.cascade, log.person] = period
    opened = adopted.min(axis=1, keepdims=True)
    closed = np.where(adopted < never, adopted, 0).max(axis=1, keepdims=True)
    # A cascade that stays in one village says nothing of the others.
    reached = np.array([np.isin(circle, circle[row < never]) for row in adopted])
    at_risk = (np.minimum(adopted, closed) - opened) * reached
    checks.require_size("periods of people who could adopt", at_risk.sum(), MAX_ROWS)

    cascade, person = np.divmod(np.arange(at_risk.size).repeat(at_risk.ravel()), n)
    now = ranges(opened.repeat(n) + 1, at_risk.ravel())
    first_trial = at_risk.cumsum().reshape(at_risk.shape) - at_risk

    def exposed(soonest: int, latest: int) -> tuple[Ints, Ints]:
        """List trials and senders. An arc meets a run of its target's trials, period by period."""
        begin = adopted[:, log.source] - opened + soonest - 1
        run = (at_risk[:, log.target] - begin).clip(0, latest - soonest + 1).ravel()
        checks.require_size("exposures", run.sum(), MAX_ROWS)
        trial = ranges((first_trial[:, log.target] + begin).ravel(), run)
        return distinct_pairs(trial, np.tile(log.source, n_cascades).repeat(run), n)

    # The well connected, and those whose friends are ahead, may adopt sooner whoever exposes them.
    neighbours = np.bincount(log.target, minlength=n)[person]
    before = np.bincount(exposed(last + 1, last + never)[0], minlength=len(now))
    days = pd.DataFrame(
        {
            "person": person,
            "day": cascade * never + now,
            "success": adopted[cascade, person] == now,
            "cascade": cascade,
            "circle": circle[person],
            "neighbours": np.log1p(neighbours),
            "adopted_before": before / neighbours.clip(1),
        }
    )
    return AdoptionExposures(**tally(people, days, *exposed(first, last), [*notes, rule]))
