"""The daily update of one class, compiled, with many scenarios side by side.

Activity is held as pupil x lane, one scenario to a lane, so that the innermost loops run over
contiguous memory and the processor does several scenarios per instruction. Thresholds must be
above zero.
"""

import numpy as np
from numba import njit

#: More lanes share the cost of fetching an arc, until the class outgrows the processor's cache.
LANES, LANES_IF_LARGE, LARGE = 192, 48, 150
#: Lanes are run in multiples of this, since an odd few take longer than a full set.
VECTOR = 8
#: Each pupil's arcs come in blocks of this many, padded with zero weights.
BLOCK = 4
#: Days from one look for frozen scenarios to the next.
WEEK = 7

#: Each pupil's first arc, each arc's nominee and share of the pull, and each pupil's environment.
Wiring = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@njit(forceinline=True, error_model="numpy")
def _one_day(
    wiring: Wiring,
    today: np.ndarray,
    tomorrow: np.ndarray,
    threshold: np.ndarray,
    rate: np.ndarray,
    peers: np.ndarray,
    width: int,
) -> None:
    """Equations 1 to 5 in the first ``width`` lanes. ``peers`` is scratch space, left at zero."""
    first_arc, nominee, share, environment = wiring
    for pupil in range(len(environment)):
        if first_arc[pupil] == first_arc[pupil + 1]:
            continue
        for arc in range(first_arc[pupil], first_arc[pupil + 1], BLOCK):
            a, b, c, d = nominee[arc], nominee[arc + 1], nominee[arc + 2], nominee[arc + 3]
            wa, wb, wc, wd = share[arc], share[arc + 1], share[arc + 2], share[arc + 3]
            for lane in range(width):
                peers[lane] += (wa * today[a, lane] + wb * today[b, lane]) + (
                    wc * today[c, lane] + wd * today[d, lane]
                )
        upward, downward = 1.0 / environment[pupil], -environment[pupil]
        for lane in range(width):
            own, step, needed = today[pupil, lane], rate[lane], threshold[lane]
            influence = peers[lane] - own
            rise = step if influence * upward >= needed else 0.0
            fall = step if influence * downward >= needed else 0.0
            tomorrow[pupil, lane] = own * (1.0 + (rise - fall))
            peers[lane] = 0.0


@njit(cache=True, nogil=True, error_model="numpy")
def run(
    wiring: Wiring,
    activity: np.ndarray,
    thresholds: np.ndarray,
    rates: np.ndarray,
    days: int,
    history: np.ndarray,
) -> None:
    """Take ``activity`` (scenario x pupil) from the first day to the last, in place.

    If ``history`` has rows, each scenario's activity on days 1 to ``days`` is added to them.

    A class in which nobody moved today never moves again, so its lane goes to the next scenario
    in the queue or, once that is empty, to the scenario in the last live lane.
    """
    n_scenarios, n_pupils = activity.shape
    live = min(LANES_IF_LARGE if n_pupils > LARGE else LANES, n_scenarios)
    width = _padded(live)
    today, yesterday = np.zeros((n_pupils, width)), np.zeros((n_pupils, width))
    threshold, rate, peers = np.zeros(width), np.zeros(width), np.zeros(width)
    scenario, day = np.zeros(width, np.int64), np.zeros(width, np.int64)
    started = 0
    while True:
        for lane in range(live - 1, -1, -1):
            if 0 < day[lane] < days and _moved(today, yesterday, lane):
                continue
            if day[lane] > 0:
                for pupil in range(n_pupils):
                    activity[scenario[lane], pupil] = today[pupil, lane]
                for later in range(day[lane], len(history)):
                    _record(history, later, today, lane)
            if started < n_scenarios:
                for pupil in range(n_pupils):
                    today[pupil, lane] = yesterday[pupil, lane] = activity[started, pupil]
                scenario[lane], day[lane] = started, 0
                started += 1
            else:
                live -= 1
                for pupil in range(n_pupils):
                    today[pupil, lane] = yesterday[pupil, lane] = today[pupil, live]
                scenario[lane], day[lane] = scenario[live], day[live]
        if live == 0:
            return

        stretch = 1 if len(history) else WEEK
        for lane in range(live):
            threshold[lane], rate[lane] = thresholds[scenario[lane]], rates[scenario[lane]]
            stretch = min(stretch, days - day[lane])
        for _ in range(stretch):
            if live == 1:
                # The same call; but knowing the width, the compiler drops the loops over lanes.
                _one_day(wiring, today, yesterday, threshold, rate, peers, live)
            else:
                _one_day(wiring, today, yesterday, threshold, rate, peers, _padded(live))
            today, yesterday = yesterday, today

        for lane in range(live):
            if len(history):
                _record(history, day[lane], today, lane)
            day[lane] += stretch


@njit(inline="always")
def _moved(today: np.ndarray, yesterday: np.ndarray, lane: int) -> bool:
    for pupil in range(len(today)):  # noqa: SIM110 (numba has no generator expressions)
        if today[pupil, lane] != yesterday[pupil, lane]:
            return True
    return False


@njit(inline="always")
def _record(history: np.ndarray, row: int, today: np.ndarray, lane: int) -> None:
    for pupil in range(len(today)):
        history[row, pupil] += today[pupil, lane]


@njit(inline="always")
def _padded(live: int) -> int:
    return live if live == 1 else live + -live % VECTOR
