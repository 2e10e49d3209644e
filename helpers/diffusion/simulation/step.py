"""One day of the paper's model (its equations 1 to 5), compiled.

Activity is held as pupil x scenario. A search tries thousands of scenarios on the same class, and
with them in the innermost loop the processor does several at once.
"""

import numpy as np
from numba import njit

#: The weights as a sparse matrix (each pupil's first arc; each arc's nominee and share of her
#: weights), and each pupil's environment.
Wiring = tuple[np.ndarray, ...]
#: With ordinal activity a pull can equal the threshold, or zero, exactly. Without a tolerance the
#: order of a sum would then decide who moves.
TOLERANCE = 1e-9


@njit(forceinline=True, error_model="numpy")
def felt_pull(pull: float, environment: float) -> float:
    """Equations 2 and 3: a good (low) environment strengthens a rise and weakens a fall."""
    return pull * (1 / environment if pull > 0 else environment)


@njit(forceinline=True, error_model="numpy")
def next_activity(activity: float, felt: float, threshold: float, rate: float) -> float:
    """Equations 4 and 5: a pull that reaches the threshold moves her one step."""
    step = rate if felt > 0 else -rate
    return activity * (1 + (step if abs(felt) >= threshold else 0.0))


@njit(forceinline=True, error_model="numpy")
def one_day(
    wiring: Wiring,
    today: np.ndarray,
    tomorrow: np.ndarray,
    threshold: np.ndarray,
    rate: np.ndarray,
    n_scenarios: int,
) -> None:
    """Fill in ``tomorrow``. Everyone looks at today's values, so all pupils update together."""
    first_arc, nominee, share, environment = wiring
    friends = np.zeros(n_scenarios)  # the weighted mean of those whom a pupil names
    for i in range(len(today)):
        for arc in range(first_arc[i], first_arc[i + 1]):
            j, w = nominee[arc], share[arc]
            for s in range(n_scenarios):
                friends[s] += w * today[j, s]
        e, names_anyone = environment[i], first_arc[i] < first_arc[i + 1]
        for s in range(n_scenarios):
            pull = friends[s] - today[i, s] if names_anyone else 0.0  # equation 1
            tomorrow[i, s] = next_activity(today[i, s], felt_pull(pull, e), threshold[s], rate[s])
            friends[s] = 0.0


@njit(cache=True, nogil=True, error_model="numpy")
def run(wiring: Wiring, history: np.ndarray, settings: np.ndarray, days: int) -> None:
    """Start from ``history[0]`` and fill in the days after it, going round if it is short.

    ``settings`` has a row of thresholds and a row of rates, with a column for each scenario.
    """
    threshold, rate = np.maximum(settings[0] - TOLERANCE, TOLERANCE), settings[1]
    for day in range(days):
        today, tomorrow = history[day % len(history)], history[(day + 1) % len(history)]
        if len(rate) == 1:  # the same call, but knowing the 1 makes it several times faster
            one_day(wiring, today, tomorrow, threshold, rate, 1)
        else:
            one_day(wiring, today, tomorrow, threshold, rate, len(rate))
