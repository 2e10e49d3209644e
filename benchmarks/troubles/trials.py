"""Simulated trials with the troubles of ordinary ones, and a known effect."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

from helpers.bayesnet import StructuralEM

OUTCOME = "score_T3"
# How far a score one standard deviation worse raises the log-odds of leaving the programme.
PULL = 1.5


@dataclass(frozen=True)
class Simulated:
    survey: pd.DataFrame
    model: StructuralEM
    truth: dict[str, float]


def trial(
    seed: int,
    *,
    people: int = 300,
    effect: float = 0.3,
    leaving: str = "by chance",
    outcome: str = "normal",
    schools: int = 0,
    others: int = 0,
    uneven: float = 0.0,
) -> Simulated:
    """A score at baseline and three follow-ups, with unit variance and neighbours at r = 0.7.

    About 12% leave at each follow-up: ``"by chance"``; or in the programme, more often
    ``"when doing badly"`` at the last visit, or ``"by the unseen outcome"`` of the visit missed.
    The ``outcome`` is ``"normal"``, ``"skewed"`` (log-normal) or ``"yes/no"``. ``schools`` of
    unequal size are randomised whole, and hold a tenth of the variance. ``others`` adds that many
    further scores at each wave, related to the first. With ``uneven``, the programme does that much
    more for each standard deviation by which someone starts lower.
    """
    rng = np.random.default_rng(seed)
    lasting = 0.4 + 0.6 * 0.5 ** np.abs(np.subtract.outer(range(4), range(4)))

    def waves(count: int) -> np.ndarray:
        return rng.normal(size=(count, 4)) @ np.linalg.cholesky(lasting).T

    treated, latent = rng.permutation(people) % 2, waves(people)
    columns: dict[str, np.ndarray] = {"age": rng.normal(50, 10, people).round()}
    if schools:
        size = rng.uniform(0.5, 1.5, schools)
        columns["school"] = school = rng.choice(schools, people, p=size / size.sum())
        treated, latent = school % 2, 0.9**0.5 * latent + 0.1**0.5 * waves(schools)[school]
    latent += np.outer(treated * (effect - uneven * latent[:, 0]), [0, 0.5, 1, 1])
    scores, truth = {
        "normal": (latent, effect),
        "skewed": (np.exp(0.8 * latent), np.exp(0.32) * np.expm1(0.8 * effect)),
        "yes/no": (1.0 * (latent > 0.5), stats.norm.cdf(effect - 0.5) - stats.norm.cdf(-0.5)),
    }[outcome]
    reason = {
        "by chance": np.zeros((people, 3)),
        "when doing badly": latent[:, :-1],
        "by the unseen outcome": latent[:, 1:],
    }[leaving]
    leaves = rng.random((people, 3)) < special.expit(-2 - PULL * reason * treated[:, None])
    gone = np.column_stack([np.zeros(people, bool), leaves.cumsum(axis=1) > 0])

    concepts = {"score": scores} | {f"q{k}": 0.3 * latent + waves(people) for k in range(others)}
    tiers = [[f"{name}_T{wave}" for name in concepts] for wave in range(4)]
    for name, values in concepts.items():
        columns |= {f"{name}_T{at}": v for at, v in enumerate(np.where(gone, np.nan, values).T)}
    survey = pd.DataFrame(columns | {"arm": np.where(treated, "programme", "control")})
    tiers[0] += ["arm", "age"]
    return Simulated(survey, StructuralEM(tiers, roots=["arm"]), {"total": truth})


def mediated(
    seed: int, *, people: int = 300, a: float = 0.3, b: float = 0.3, hidden: float = 0.0
) -> Simulated:
    """An arm, a mediator and an outcome, with standardised paths a and b, and a direct one of 0.3.

    A tenth leave before the mediator, and more after it, the more so if it is low. ``hidden`` is
    the path to both mediator and outcome from something that was not measured.
    """
    rng = np.random.default_rng(seed)
    treated = rng.permutation(people) % 2
    before, unmeasured, noise, error = rng.normal(size=(4, people))
    arm, direct = 2.0 * treated - 1, 0.3
    mediator = a * arm + 0.3 * before + hidden * unmeasured
    mediator += noise * np.sqrt(1 - a**2 - 0.3**2 - hidden**2)
    explained = (direct + a * b) ** 2 + (0.3 + 0.3 * b) ** 2 + (hidden + b * hidden) ** 2
    explained += b**2 * (1 - a**2 - 0.3**2 - hidden**2)
    score = direct * arm + b * mediator + 0.3 * before + hidden * unmeasured
    score += error * np.sqrt(1 - explained)
    early = rng.random(people) < 0.1
    late = early | (rng.random(people) < special.expit(-2 - mediator))
    survey = pd.DataFrame(
        {
            "arm": np.where(treated, "programme", "control"),
            "score_T0": before,
            "intention_T1": np.where(early, np.nan, mediator),
            OUTCOME: np.where(late, np.nan, score),
        }
    )
    model = StructuralEM([["arm", "score_T0"], ["intention_T1"], [OUTCOME]], roots=["arm"])
    # The arms lie two standard deviations apart.
    truth = {"total": 2 * (direct + a * b), "direct": 2 * direct, "indirect": 2 * a * b}
    return Simulated(survey, model, truth)
