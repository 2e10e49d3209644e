"""The first question: is there any influence at all?"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from helpers import checks
from helpers.cascades.data._cascade_kernels import count_followers, shuffle_within
from helpers.cascades.data._indexing import group_starts
from helpers.cascades.data.cascade_log import CascadeExposures
from helpers.cascades.data.checking import Floats
from helpers.cascades.data.exposures import Exposures, require_exposures
from helpers.cascades.data.message_log import MessageExposures
from helpers.cascades.recommended.background import BackgroundRegression
from helpers.errors import InputError
from helpers.repeat import Seed, generator

#: One-sided, so that 1% of studies without influence would pass.
CRITICAL_Z = 2.33
_SHUFFLES = 200


@dataclass(frozen=True)
class Detection:
    """The answer of `detect_influence`.

    Attributes
    ----------
    any_influence : bool
        Whether ``z`` exceeds 2.33.
    z : float
        The evidence, in standard errors.
    probability : float
        The most likely influence of one exposure, if it is the same on every arc.
    """

    any_influence: bool
    z: float
    probability: float


def detect_influence(
    seen: Exposures, background: str = "by trial", random_state: Seed = 0
) -> Detection:
    """Test whether exposures are followed by more successes than would happen anyway.

    For messages, one logistic regression on all trials allows for yesterday's steps, the week
    before, each person's weekly routine and the date; ``z`` is the Wald statistic of the number
    of senders. For cascades, ``z`` compares how many people follow a neighbour with the same
    count when times are shuffled within each cascade. Either way the result is an association.

    Parameters
    ----------
    seen : Exposures
    background : {"by trial", "constant"}
        "constant" compares days with and without messages and allows for nothing. It is here
        to show how that misleads. Cascades have no background.
    random_state : int, Generator or None
        For the shuffles.

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(5000, influence=0.0, confounders=["low days"])
    >>> seen = cascades.exposures_from_messages(study.messages, study.steps)
    >>> cascades.detect_influence(seen).any_influence
    False
    >>> cascades.detect_influence(seen, background="constant").any_influence
    True
    """
    require_exposures(seen)
    checks.require_choice("background", background, ["by trial", "constant"])
    if isinstance(seen, MessageExposures) and background == "constant":
        return _detection(seen, *_two_shares_z(seen))
    return detect_with_regression(seen, random_state)[0]


def detect_with_regression(
    seen: Exposures, random_state: Seed = 0
) -> tuple[Detection, BackgroundRegression | None]:
    """Run the recommended test, and return the regression behind it if there is one."""
    if isinstance(seen, CascadeExposures):
        return _detection(seen, _shuffle_z(seen, generator(random_state)), 0.0), None
    assert isinstance(seen, MessageExposures)
    regression = BackgroundRegression(seen, message_term=True).fit()
    anyway = regression.chance_without_messages(seen.activation_day)
    return _detection(seen, regression.message_z, anyway), regression


def _detection(seen: Exposures, z: float, background: Floats | float) -> Detection:
    return Detection(z > CRITICAL_Z, z, pooled_influence(seen, background))


def pooled_influence(seen: Exposures, background: Floats | float) -> float:
    """Maximise the likelihood over one probability for all arcs."""
    parents, failures = np.diff(seen.start), seen.failures.sum()

    def slope(probability: float) -> float:
        miss = (1 - background) * (1 - probability) ** parents
        return float((parents * miss / (1 - miss)).sum() - failures)

    low, high = 1e-12, 1 - 1e-12
    if slope(low) <= 0:
        return 0.0
    return 1.0 if slope(high) >= 0 else brentq(slope, low, high)


def _two_shares_z(seen: MessageExposures) -> tuple[float, float]:
    success, exposed = seen.days["success"].to_numpy(), seen.days["senders"].to_numpy() > 0
    if exposed.all():
        raise InputError("A constant background needs days without messages, and there are none.")
    anyway = float(success[~exposed].mean())
    error = np.sqrt(success.var() * (1 / exposed.sum() + 1 / (~exposed).sum()))
    return float((success[exposed].mean() - anyway) / error) if error else 0.0, anyway


def _shuffle_z(seen: CascadeExposures, rng: np.random.Generator) -> float:
    log = seen.log
    rule = (seen.pairs[:, 0].copy(), seen.pairs[:, 1].copy(), log.min_delay, log.max_delay)
    first_event, time = group_starts(log.cascade), log.time.copy()
    observed = count_followers(time, *rule)
    shuffled = np.empty(_SHUFFLES)
    for i in range(_SHUFFLES):
        shuffle_within(time, first_event, rng.random(len(time)))
        shuffled[i] = count_followers(time, *rule)
    # Counts are whole numbers: a spread below one would turn a single event into evidence.
    return float((observed - shuffled.mean()) / max(shuffled.std(ddof=1), 1.0))
