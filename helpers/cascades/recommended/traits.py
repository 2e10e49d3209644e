"""Moving others and being moved: two traits, of which a person may have both or neither."""

import numpy as np
import pandas as pd

from helpers.cascades.data.checking import Floats
from helpers.cascades.data.exposures import Exposures
from helpers.cascades.recommended.gibbs import Chain, Sampler
from helpers.cascades.roles import ROLES

TRAITS = ["moves_others", "is_moved"]
#: Half of all days rise anyway, so fewer exposures than this say next to nothing about a person.
FEWEST_EXPOSURES = 10


def sample_traits(
    seen: Exposures, background: Floats, overall: float, n_draws: int, rng: np.random.Generator
) -> Chain:
    """Sort the senders into two classes and, apart from that, the receivers into two."""
    sampler = Sampler(seen, background, apart=True)
    # Start with the influence in one corner, so that the classes mean the same for everyone.
    start = rng.integers(2, size=sampler.n_people), np.array([[0.5, 0.5], [0.5, 2.5]]) * overall
    return sampler.run(start, 2 * sampler.short_run, n_draws, rng)


def trait_chances(seen: Exposures, chain: Chain) -> pd.DataFrame:
    """Return each person's chance of each trait, as ``posterior`` and by her ``own`` data alone.

    A class has the trait if its strongest influence is at least half that of the other class.
    """
    senders, receivers = np.split(chain.membership, 2)
    tried = seen.exposures_between(senders, receivers)
    lifts, chances = tried * chain.draws, {}
    overall = lifts.sum(axis=(1, 2), keepdims=True) / tried.sum()
    # A class that is all but empty has its p from the prior: pull that to the overall mean.
    influence = (lifts + FEWEST_EXPOSURES * overall) / (tried + FEWEST_EXPOSURES)
    telling = seen.successes + seen.failures
    for trait, membership, end, other in zip(
        TRAITS, [senders, receivers], [seen.source, seen.target], [-1, -2], strict=True
    ):
        best = influence.max(other)
        has_trait = (best >= best.max(axis=1, keepdims=True) / 2).mean(axis=0)
        exposures = np.bincount(end, telling, len(seen.people))
        known = np.where(exposures >= FEWEST_EXPOSURES, 1.0, np.nan)
        # Dividing by the classes' sizes takes out what other people's data say about her.
        own = membership / (membership.sum(axis=0) + 1)
        chances["posterior", trait] = known * (membership @ has_trait)
        chances["own", trait] = known * (own @ has_trait) / own.sum(axis=1)
        # Only messages from those who move others can show whether someone is moved.
        telling = telling * (membership @ has_trait)[seen.source]
    return seen.by_person(pd.DataFrame(chances)).round(9)


def name_roles(chances: pd.DataFrame, certainty: float) -> pd.DataFrame:
    """Name a role where both the posterior and the person's own data reach `certainty`."""
    posterior, own = _role_chances(chances["posterior"]), _role_chances(chances["own"])
    best = posterior.max(axis=1)
    sure = posterior.eq(best, axis=0) & (posterior >= certainty) & (own >= certainty)
    role = sure.idxmax(axis=1).where(sure.any(axis=1), "uncertain")
    return pd.DataFrame({"role": role, "probability": best})


def _role_chances(traits: pd.DataFrame) -> pd.DataFrame:
    moves, moved = traits["moves_others"], traits["is_moved"]
    # Someone who hardly ever writes moves hardly anyone.
    rest = 1 - moves.fillna(0)
    return pd.concat([moves, rest * moved, rest * (1 - moved)], axis=1, keys=ROLES)
