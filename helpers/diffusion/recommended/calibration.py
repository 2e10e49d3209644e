"""The recommended calibration: fit the model, and ask whether the data support it at all."""

from dataclasses import dataclass, replace
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from helpers import checks
from helpers.diffusion.data.cohort import MEAN_ACTIVITY, Cohort
from helpers.diffusion.data.waves import TooLittleData, two_waves
from helpers.diffusion.recommended.influence import MIN_CLASSES, centred, weigh_friendships
from helpers.diffusion.simulation.model import DiffusionModel, check_settings
from helpers.diffusion.simulation.runs import misses
from helpers.diffusion.targeting.search import TIE, first_best
from helpers.repeat import Seed, repeat

#: Both parameters matter by their order of magnitude, so the steps are equal ratios.
GRID = np.array(
    list(product(np.geomspace(0.01, 0.8, 24).round(4), np.geomspace(0.0002, 0.04, 16).round(5)))
)
#: Standard errors by which classmates must have converged: a one-sided test at 1%.
CONVERGED = 2.33
#: More folds than this would only cost time.
_MAX_FOLDS = 200


@dataclass(frozen=True)
class Calibration:
    """The result of :func:`calibrate`."""

    #: The best threshold and rate on all the data.
    model: DiffusionModel
    #: Root mean squared error of each forecast on held-out pupils, in the unit of activity.
    errors: pd.Series
    #: By how many standard errors classmates became more alike.
    convergence: float
    #: Whether the model forecasts better than no change and shrinkage, and classmates converged.
    beats_baselines: bool
    #: Whether, beyond that, :func:`peer_effect` finds that pupils follow those whom they name.
    supported: bool
    #: Those findings in words, with what they do not show.
    verdict: str
    #: ``threshold``, ``rate`` and ``error`` (on all the data) of each pair that does not explode.
    grid: pd.DataFrame
    #: The rows of ``grid`` within two standard errors of the best.
    plausible: pd.DataFrame
    #: The model's held-out error as a share of mean activity: a generous estimate of noise.
    noise: float
    #: What was left out.
    report_: list[str]


def calibrate(
    network: nx.DiGraph,
    pupils: pd.DataFrame,
    followup: pd.Series,
    *,
    days: int = 364,
    n_rewirings: int = 3,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Calibration:
    """Fit the threshold and the rate to a follow-up, and test the model.

    ``beats_baselines`` needs two things. On classes left out of the fit, the model must forecast
    better than no change, and better than shrinking each pupil towards her class's mean. And
    classmates must have become more alike, which noise in the measurements does not bring about.
    ``errors`` also holds a harder rival, shrinkage with a fitted change common to all, which is
    not part of the test: with noisy data it often wins even where the model is true.

    That shows that classmates converged, and no more: a spread that narrows for another reason,
    or a more precise follow-up, passes too. ``supported`` also asks for evidence about the
    friendships themselves, from :func:`peer_effect`.

    Parameters
    ----------
    network : networkx.DiGraph
    pupils : pandas.DataFrame
        ``pupil``, ``group``, baseline ``activity`` and, optionally, ``environment``.
    followup : pandas.Series
        Later activity by pupil, in the same unit. At least 30 pupils need both.
    days : int
        The time between the two.
    n_rewirings : int
        The model is also fitted to this many networks in which everyone names random classmates.
        Their mean error is for comparison only: friends who are merely alike beat it too.
    random_state : int, numpy.random.Generator or None
    n_jobs : int, optional

    Returns
    -------
    Calibration

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(influence=False, random_state=0)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> diffusion.calibrate(network, study.pupils, study.followup).beats_baselines
    False
    """
    checks.require_whole("n_rewirings", n_rewirings, 0, 1_000)
    check_settings(DiffusionModel(days=days))
    school = two_waves(network, pupils, followup)
    scored = school.pupils["followup"].notna().to_numpy()
    before, after = school.activity[scored], school.pupils["followup"].to_numpy()[scored]
    group = pd.factorize(school.group[scored])[0]
    # A fold is a class or, where classes are few, a pupil.
    fold = (group if group.max() + 1 >= MIN_CLASSES else np.arange(len(group))) % _MAX_FOLDS

    def fold_errors(rewire: bool, rng: np.random.Generator) -> np.ndarray:
        """Sums of squared errors, fold x grid cell; infinite for a cell that explodes anywhere."""
        rooms = (_rewired(room, rng) if rewire else room for room in school.classes)
        squares, explodes = zip(*(misses(room, GRID, days) for room in rooms), strict=True)
        sums = pd.DataFrame(np.hstack(squares).T[scored]).groupby(fold).sum()
        return np.where(np.any(explodes, axis=0), np.inf, sums)

    real, *rewired = repeat(
        fold_errors,
        [False] + [True] * n_rewirings,
        random_state=random_state,
        n_jobs=n_jobs,
        label="Networks",
    )
    sums = {
        "diffusion model": _held_out(real),
        "no change": ((after - before) ** 2).sum(),
        "shrinkage to the class mean": _shrinkage_error(before, after, group, fold, drift=False),
        "shrinkage and a common change": _shrinkage_error(before, after, group, fold, drift=True),
    }
    if rewired:
        sums["model on rewired networks"] = np.mean([_held_out(errors) for errors in rewired])
    errors = (pd.Series(sums, name="error") / len(after)) ** 0.5 * school.unit
    grid = pd.DataFrame(GRID, columns=["threshold", "rate"]).assign(
        error=(real.sum(axis=0) / len(after)) ** 0.5 * school.unit
    )
    best, bounded = first_best(-real.sum(axis=0)), np.isfinite(real[0])
    convergence = _convergence(before, after, group)
    forecasts = bool(sums["diffusion model"] < min(list(sums.values())[1:3]) - TIE)
    converged = convergence > CONVERGED
    try:
        _, influence, finding = weigh_friendships(school)
    except TooLittleData as reason:
        influence, finding = False, str(reason)
    return Calibration(
        model=DiffusionModel(float(grid["threshold"][best]), float(grid["rate"][best]), days),
        errors=errors.rename_axis("forecast"),
        convergence=convergence,
        beats_baselines=forecasts and converged,
        supported=forecasts and converged and influence,
        verdict=_verdict(forecasts, converged, influence, finding),
        grid=grid[bounded].reset_index(drop=True),
        plausible=grid[bounded][_as_good(real[:, bounded], real[:, best])].reset_index(drop=True),
        noise=float(errors["diffusion model"] / school.unit / MEAN_ACTIVITY),
        report_=school.notes,
    )


def _rewired(room: Cohort, rng: np.random.Generator) -> Cohort:
    """Each pupil keeps her number of nominations and their weights, but names others."""
    pupil, counts = room.named.nonzero()[0], np.diff(room.named.indptr)
    others = np.concatenate([rng.choice(room.size - 1, count, replace=False) for count in counts])
    arcs = pupil, others + (others >= pupil)
    return replace(room, named=csr_array((room.named.data, arcs), room.named.shape))


def _held_out(sums: np.ndarray) -> float:
    """Score each fold with the grid cell that is best on the other folds."""
    sums = sums[:, np.isfinite(sums[0])]
    return sum(
        own[first_best(-rest)] for own, rest in zip(sums, sums.sum(axis=0) - sums, strict=True)
    )


def _as_good(sums: np.ndarray, best: np.ndarray) -> np.ndarray:
    """Which cells fit within two standard errors of the best, comparing fold by fold."""
    excess = sums - best[:, None]
    # A cell that is far out in one class would hide behind its own large standard error.
    spread = np.minimum(excess.std(axis=0, ddof=1), best.std(ddof=1))
    return excess.mean(axis=0) <= 2 * spread / len(sums) ** 0.5 + TIE


def _shrinkage_error(
    before: np.ndarray, after: np.ndarray, group: np.ndarray, fold: np.ndarray, drift: bool
) -> float:
    """Held-out error of: class mean + a share of one's distance from it [+ a common change]."""
    distance = centred(before, group)
    design, change = np.c_[np.full(len(before), drift), distance], after - (before - distance)
    fits = {own: np.linalg.lstsq(design[fold != own], change[fold != own])[0] for own in set(fold)}
    return ((change - np.vecdot(design, [fits[own] for own in fold])) ** 2).sum()


def _convergence(before: np.ndarray, after: np.ndarray, group: np.ndarray) -> float:
    """The fall in squared distance from the class mean, in standard errors."""
    # A general decline narrows the spread too, and must not pass for convergence.
    decline = min(1.0, after.mean() / before.mean())
    fall = centred(before, group) ** 2 - (centred(after, group) / decline) ** 2
    standard_error = fall.std(ddof=1) / len(fall) ** 0.5
    return float(fall.mean() / standard_error) if standard_error > TIE else 0.0


def _verdict(forecasts: bool, converged: bool, influence: bool, finding: str) -> str:
    """Each test's result, and no more than they show together."""
    return " ".join(
        [
            "The follow-up supports the model, as far as three tests can: they do not prove its "
            "equations, or that a programme would spread."
            if forecasts and converged and influence
            else "The follow-up does not support the model, which must pass all of three tests.",
            "(1) Passed: on held-out pupils it forecasts better than no change and than shrinkage "
            "to the class mean."
            if forecasts
            else "(1) Not passed: a forecast that ignores the network does as well or better.",
            "(2) Passed: classmates' measured activity became more alike, for whatever reason."
            if converged
            else "(2) Not passed: classmates did not clearly become more alike.",
            f"(3) {'Passed' if influence else 'Not passed'}: {finding[0].lower()}{finding[1:]}",
        ]
    )
