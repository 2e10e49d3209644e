"""A simulated school study, built to the class sizes and densities that the paper prints."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from helpers import checks
from helpers.datasets.examples import load_published, write_tables
from helpers.diffusion.data.cohort import MEAN_ACTIVITY
from helpers.diffusion.data.networks import build_network
from helpers.diffusion.data.survey import AFFLUENCE_ITEMS, environment_from_affluence
from helpers.diffusion.simulation.model import DiffusionModel
from helpers.repeat import Seed, generator

_GENERAL = ("friend", "spends_time", "advice", "respect", "leader", "resemble")
_HEALTH = ("sport", "exercise", "play_outside", "eat_healthily", "drink_water", "snack")
#: The questions behind the paper's three networks. The short names are ours.
QUESTIONS = {"friendship": _GENERAL[:1], "general": _GENERAL, "all": _GENERAL + _HEALTH}
#: First and last days of the three baseline waves and of the follow-up.
BASELINE_WAVES = (
    ("2016-02-22", "2016-02-26"),
    ("2016-04-18", "2016-04-22"),
    ("2016-06-13", "2016-06-17"),
)
FOLLOWUP_WAVE = ("2017-02-20", "2017-02-24")
_MEAN_STEPS = 9_000
_SPREAD = 0.4 / MEAN_ACTIVITY
_ANSWER_SHARES = {
    "computers": [0.01, 0.08, 0.24, 0.67],
    "holidays": [0.09, 0.3, 0.33, 0.28],
    "cars": [0.06, 0.48, 0.46],
    "bedroom": [0.1, 0.9],
}


@dataclass(frozen=True)
class Study:
    """A simulated study's tables, and the truth behind them."""

    #: ``pupil``, ``group``, ``sex``, measured ``activity`` in steps, ``environment``, ``bmi``.
    pupils: pd.DataFrame
    #: ``pupil``, ``nominee``, ``question``.
    nominations: pd.DataFrame
    #: Measured activity a year later, by pupil.
    followup: pd.Series
    #: The answers to the Family Affluence Scale, in the order of ``pupils``.
    affluence: pd.DataFrame
    #: ``pupils`` with each one's true activity.
    true_pupils: pd.DataFrame


def make_study(
    n_classes: int = 26,
    *,
    influence: bool = True,
    noise: float = 0.1,
    trend: float = 0.0,
    homophily: float = 0.0,
    n_friends: int | None = None,
    random_state: Seed = 0,
) -> Study:
    """Simulate a study with the sizes of the paper's Table 3 and the densities of its Table 1.

    Parameters
    ----------
    n_classes : int
        Beyond 26, the paper's classes are used again, with new pupils.
    influence : bool
        Whether ``DiffusionModel()`` runs, on the network of all questions, between baseline and
        follow-up. If not, nobody's true activity changes, apart from the trend.
    noise : float
        The standard deviation of each measurement's error, as a share of mean activity.
    trend : float
        The share by which everyone's activity changes over the year, such as -0.1.
    homophily : float
        How strongly pupils prefer classmates as active as themselves; 1 is strong.
    n_friends : int, optional
        Instead of the paper's twelve questions, ask one: "name this many best friends".
    random_state : int, numpy.random.Generator or None

    Returns
    -------
    Study

    Examples
    --------
    >>> from helpers.diffusion.synthetic import make_study
    >>> len(make_study(random_state=0).pupils)
    451
    """
    checks.require_whole("n_classes", n_classes, 1, 20_000)
    checks.require_between("noise", noise, 0, 1)
    checks.require_between("trend", trend, -0.5, 1)
    checks.require_between("homophily", homophily, 0)
    checks.require_whole("n_friends", 1 if n_friends is None else n_friends, 1)
    rng = generator(random_state)
    design = load_published("2_table3").merge(load_published("2_table1"))
    design = design.iloc[np.arange(n_classes) % len(design)]
    truth, affluence = _make_pupils(design, rng)
    nominations = _make_nominations(truth, design, homophily, n_friends, rng)
    later = truth.set_index("pupil")["activity"]
    if influence:
        later = DiffusionModel().simulate(build_network(nominations, truth), truth).iloc[-1].copy()

    def measure(steps: np.ndarray) -> np.ndarray:
        return np.maximum(steps + rng.normal(0, noise * _MEAN_STEPS, len(steps)), 500).round()

    pupils = truth.assign(activity=measure(truth["activity"].to_numpy()))
    followup = pd.Series(measure(later.to_numpy() * (1 + trend)), later.index, name="activity")
    return Study(pupils, nominations, followup, affluence, truth)


def _make_pupils(
    design: pd.DataFrame, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    n_pupils = design["pupils"].sum()
    affluence = pd.DataFrame(
        {item: rng.choice(len(p), n_pupils, p=p) for item, p in _ANSWER_SHARES.items()}
    )
    pupils = pd.DataFrame(
        {
            "pupil": [f"P{k:03}" for k in range(1, n_pupils + 1)],
            "group": np.repeat(np.arange(1, len(design) + 1), design["pupils"]).astype(str),
            "sex": np.repeat(["boy", "girl"] * len(design), design[["boys", "girls"]].stack()),
            "activity": (_MEAN_STEPS * rng.normal(1, _SPREAD, n_pupils).clip(0.25)).round(),
            "environment": environment_from_affluence(affluence),
            "bmi": rng.lognormal(np.log(18), 0.14, n_pupils).round(1),
        }
    )
    return pupils, affluence


def _make_nominations(
    pupils: pd.DataFrame,
    design: pd.DataFrame,
    homophily: float,
    n_friends: int | None,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Rank each class's pairs by closeness; the closest are named, and on most questions."""
    boy = (pupils["sex"] == "boy").to_numpy()
    standing = pupils["activity"].to_numpy() / (_MEAN_STEPS * _SPREAD)
    found, first = [], 0
    for size, *densities in design[["pupils", *QUESTIONS]].itertuples(index=False):
        pupil, nominee = np.nonzero(~np.eye(size, dtype=bool))
        popularity, mutual = rng.normal(size=size), rng.normal(size=(size, size))
        closeness = (
            0.7 * popularity[nominee]
            + 0.6 * (mutual + mutual.T)[pupil, nominee]
            + 1.2 * (boy[first + pupil] == boy[first + nominee])
            - 2 * homophily * np.abs(standing[first + pupil] - standing[first + nominee])
            + 0.6 * rng.normal(size=len(pupil))
        )
        friends, general, anyone = (round(density * len(pupil)) for density in densities)
        closest = np.argsort(-closeness, kind="stable")[:anyone]
        chance = np.linspace(0.75, 0.2, anyone)[:, None] ** 2
        ticked = rng.random((anyone, len(QUESTIONS["all"]))) < chance
        # Each network's arcs must be exactly its share of the ranking.
        ticked[:, 0] = np.arange(anyone) < friends
        ticked[general:, : len(_GENERAL)] = False
        ticked[np.arange(friends, general), rng.integers(1, 6, general - friends)] = True
        ticked[np.arange(general, anyone), rng.integers(6, 12, anyone - general)] = True
        if n_friends:
            closest = np.flatnonzero((-closeness).reshape(size, -1).argsort().argsort() < n_friends)
            ticked = np.ones((len(closest), 1), bool)
        pair, question = np.nonzero(ticked)
        found.append([first + pupil[closest[pair]], first + nominee[closest[pair]], question])
        first += size
    pupil, nominee, question = np.hstack(found)
    order, ids = np.lexsort((nominee, question, pupil)), pupils["pupil"].array
    questions = pd.array(QUESTIONS["all"], dtype=ids.dtype)[question[order]]
    return pd.DataFrame(
        {"pupil": ids[pupil[order]], "nominee": ids[nominee[order]], "question": questions}
    )


def write_study(folder: str | Path) -> None:
    """Write the book's example study, both as collected and as ready-made tables.

    The files as collected hold four more classes, in which too few pupils wore a tracker, and one
    pupil without a tracker in every fourth class. :func:`filter_classes` removes them again.

    Parameters
    ----------
    folder : str or pathlib.Path
        Where the six CSV files go.

    Returns
    -------
    None

    Examples
    --------
    >>> import os, tempfile
    >>> from helpers.diffusion.synthetic import write_study
    >>> write_study(folder := tempfile.mkdtemp())
    >>> len(os.listdir(folder))
    6
    """
    rng = np.random.default_rng(2018)
    study = make_study(30, random_state=rng)
    pupils, number = study.pupils, study.pupils["group"].astype(int)
    kept = pupils[number <= 26]
    wore = (number <= 26) | (pupils.groupby("group").cumcount() % 3 > 0)
    absent = kept.drop_duplicates("group")[::4][["group", "sex"]]
    absent["pupil"] = [f"P{len(pupils) + k}" for k in range(1, len(absent) + 1)]
    survey = pd.concat([pupils[["pupil", "group", "sex", "bmi"]].join(study.affluence), absent])
    baseline = pupils[wore].set_index("pupil")["activity"]
    waves = [(baseline, wave) for wave in BASELINE_WAVES]
    waves.append((study.followup[baseline.index], FOLLOWUP_WAVE))
    files = {
        "survey": survey.astype(dict.fromkeys(AFFLUENCE_ITEMS, "Int64")),
        "steps": pd.concat([_daily_steps(*wave, rng) for wave in waves]),
        "nominations": study.nominations,
        "pupils": kept.astype({"activity": int}).round({"environment": 6}),
        "followup": study.followup[kept["pupil"]].astype(int).reset_index(),
        "friends_wide": friends_wide(study.nominations, kept),
    }
    write_tables(files, folder, index=False)


def _daily_steps(
    activity: pd.Series, wave: tuple[str, str], rng: np.random.Generator
) -> pd.DataFrame:
    """Whole steps on each day of a wave, whose mean is exactly each pupil's activity."""
    days = pd.date_range(*wave)
    shares = rng.dirichlet(np.full(len(days), 15), len(activity))
    steps = rng.multinomial(activity.to_numpy(int) * len(days), shares)
    rows = pd.MultiIndex.from_product([activity.index, days], names=["person", "date"])
    return pd.DataFrame({"steps": steps.ravel()}, rows).reset_index()


def friends_wide(nominations: pd.DataFrame, pupils: pd.DataFrame) -> pd.DataFrame:
    """The friendship question as schools often keep it: ``friend1``, ``friend2``, and so on.

    Parameters
    ----------
    nominations, pupils : pandas.DataFrame
        Those of a :class:`Study`.

    Returns
    -------
    pandas.DataFrame
        A row per pupil, with blanks after her last friend.

    Examples
    --------
    >>> from helpers.diffusion.synthetic import friends_wide, make_study
    >>> study = make_study(1, n_friends=2)
    >>> list(friends_wide(study.nominations, study.pupils))
    ['pupil', 'group', 'friend1', 'friend2']
    """
    friends = nominations[nominations["question"] == "friend"]
    slots = friends.assign(slot=friends.groupby("pupil").cumcount() + 1)
    wide = slots.pivot(index="pupil", columns="slot", values="nominee").add_prefix("friend")
    return pupils[["pupil", "group"]].join(wide, on="pupil").dropna(axis=1, how="all")
