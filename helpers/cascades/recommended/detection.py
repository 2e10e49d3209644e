"""The first question: is there any influence at all?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from helpers import checks
from helpers.cascades.data._diary import when
from helpers.cascades.data.cascade_log import CascadeExposures
from helpers.cascades.data.checking import Floats
from helpers.cascades.data.exposures import Exposures, require_exposures
from helpers.cascades.data.message_log import MessageExposures
from helpers.cascades.data.trials import TrialExposures
from helpers.cascades.recommended import effect
from helpers.cascades.recommended.background import BackgroundRegression
from helpers.errors import InputError
from helpers.repeat import Seed, generator

#: One-sided, so that 1% of studies without influence would pass.
CRITICAL_Z = 2.33
# Enough to know the spread of the shuffled counts to within about 5%.
_SHUFFLES = 200


@dataclass(frozen=True)
class Detection:
    """The answer of `detect_influence`, which has an example.

    Attributes
    ----------
    any_influence : bool
        Whether there is evidence of influence. For messages it can be of either sign.
    z : float
        The evidence, in standard errors, and negative if fewer steps follow a message. Of three
        comparisons it is the weakest, and 0 if they differ in sign.
    probability : float
        The most likely chance that one exposure brings a success, if it is the same on every
        arc. Without evidence of influence it may be all confounding.
    """

    any_influence: bool
    z: float
    probability: float


def detect_influence(
    seen: Exposures, background: str = "by trial", random_state: Seed = 0
) -> Detection:
    """Test whether exposures are followed by anything that would not have happened anyway.

    For messages, the answer is yes if the interval of `effect_on_steps` excludes zero. A push
    that only tips a day over yesterday's adds few steps, so unless the messages were randomised it
    is also yes if the same three comparisons, at 99%, show more rises than the background expects.

    For adoptions, ``z`` compares the likelihood with that of each period's base rate alone. For
    other cascades, it compares how many people follow a neighbour with the same count when times
    are shuffled within each cascade. Both need 2.33. Unless exposures were randomised, the result
    is an association.

    Parameters
    ----------
    seen : Exposures
    background : {"by trial", "constant"}
        "constant" compares trials with and without an exposure and allows for nothing. It is here
        to show how that misleads. Cascades other than adoptions have no background.
    random_state : int, Generator or None
        For the shuffles.

    Returns
    -------
    Detection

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
    if isinstance(seen, TrialExposures) and background == "constant":
        return _two_shares(seen)
    found, z, _ = weigh_evidence(seen, random_state)
    return Detection(found, z, pooled_influence(seen, pooled_background(seen)))


def weigh_evidence(seen: Exposures, random_state: Seed = 0) -> tuple[bool, float, str]:
    """Return whether there is evidence of influence, its z, and the verdict in words."""
    if isinstance(seen, MessageExposures):
        return _compare(seen)
    if isinstance(seen, CascadeExposures):
        z = _shuffle_z(seen, generator(random_state))
    elif isinstance(seen, TrialExposures):
        without, pooled = (BackgroundRegression(seen, n_blocks) for n_blocks in (0, 1))
        z = float(np.sqrt(2 * max(pooled.log_likelihood - without.log_likelihood, 0)))
    found = "Evidence" if z > CRITICAL_Z else "No evidence"
    return z > CRITICAL_Z, z, f"{found} of influence (z = {z:.1f}, where {CRITICAL_Z} is needed)."


def pooled_background(seen: Exposures) -> Floats:
    """Return the background of each activation, if every arc has the same influence."""
    if isinstance(seen, TrialExposures):
        return BackgroundRegression(seen, n_blocks=1).chance[seen.is_activation]
    return np.zeros(seen.n_activations)


def pooled_influence(seen: Exposures, background: Floats | float) -> float:
    """Maximise the likelihood over one probability for all arcs."""
    parents, failures = np.diff(seen.start), seen.failures.sum()

    def slope(probability: float) -> float:
        miss = (1 - background) * (1 - probability) ** parents
        return float((parents * miss / (1 - miss)).sum() - failures)

    low, high = 1e-12, 1 - 1e-12
    return 0.0 if slope(low) <= 0 else 1.0 if slope(high) >= 0 else brentq(slope, low, high)


def _compare(seen: MessageExposures) -> tuple[bool, float, str]:
    """Make the three comparisons of the steps and, if they show nothing, of the rises."""
    level, walked = effect.USUAL_LEVEL[seen.randomised], pd.Series(seen.inbox.diary.steps)

    def compare(by_row: pd.Series) -> tuple[pd.DataFrame, pd.Series, float]:
        outcome = by_row.reindex_like(walked).to_numpy()
        table = effect.compare(seen.inbox, outcome, seen.lag, seen.randomised, level)
        z = (table["estimate"] / table["standard_error"]).fillna(0)
        return table, effect.span(table).iloc[0], float(np.clip(0, z.min(), z.max()))

    comparisons, steps, z = compare(walked if seen.is_whole else walked[seen.days.index])
    found = bool(steps["lower"] > 0 or steps["upper"] < 0)
    # A rise is measured from yesterday, which a random message may itself have changed.
    if not found and not seen.randomised and steps.notna().all():
        surprise = seen.days["success"] - BackgroundRegression(seen, n_blocks=0).chance
        _, rises, z_of_rises = compare(100 * surprise)
        if rises["lower"] > 0:
            verdict = (
                f"Evidence that steps rise more often {when(seen.lag)}: "
                f"{effect.quote(rises, 'percentage points per message', level)}. How many steps "
                f"that adds is unclear: {effect.quote(steps, 'per message', level)}."
            )
            return True, z_of_rises, verdict
    return found, z, effect.verdict(comparisons, seen.lag, seen.randomised, level)


def _two_shares(seen: TrialExposures) -> Detection:
    success, exposed = seen.days["success"].to_numpy(), seen.days["senders"].to_numpy() > 0
    if exposed.all():
        raise InputError("A constant background needs days without messages, and there are none.")
    anyway = float(success[~exposed].mean())
    error = np.sqrt(success.var() * (1 / exposed.sum() + 1 / (~exposed).sum()))
    z = float((success[exposed].mean() - anyway) / error) if error else 0.0
    return Detection(z > CRITICAL_Z, z, pooled_influence(seen, anyway))


def _shuffle_z(seen: CascadeExposures, rng: np.random.Generator) -> float:
    log, (earlier, later, _, _), (shortest, longest) = seen.log, seen.log.pairs, seen.delays

    def count_followers(time: Floats) -> int:
        delay = time[later] - time[earlier]
        follows = (delay > 0) & (shortest <= delay) & (delay <= longest)
        return int(np.count_nonzero(np.bincount(later, follows)))

    # Events are sorted by cascade, so a random fraction reorders them only within it.
    orders = (np.argsort(log.cascade + rng.random(len(log.time))) for _ in range(_SHUFFLES))
    shuffled = np.array([count_followers(log.time[order]) for order in orders])
    # Counts are whole numbers: a spread below one would turn a single event into evidence.
    return float((count_followers(log.time) - shuffled.mean()) / max(shuffled.std(ddof=1), 1.0))
