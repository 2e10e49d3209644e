"""A study like the paper's: people in three roles, whose messages lift the next day."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from helpers import checks
from helpers.cascades.data.checking import MAX_ROWS
from helpers.cascades.data.message_log import exposures_from_messages
from helpers.cascades.published.effective import select_participants
from helpers.cascades.published.hierarchy import metis_hierarchy
from helpers.cascades.roles import ROLES
from helpers.cascades.synthetic import _draws
from helpers.datasets.examples import write_tables
from helpers.errors import InputError
from helpers.repeat import Seed, generator

#: The chance that a message lifts the next day, from each role (rows) to each role (columns).
INFLUENCE = ((0.10, 0.70, 0.02), (0.02, 0.20, 0.02), (0.02, 0.02, 0.02))
#: Reasons for messages and steps to go together although neither causes the other.
CONFOUNDERS = ("low days", "weekday", "date", "person")
_N_CLUSTERS = 4


@dataclass(frozen=True)
class Study:
    """The tables of a simulated study, and the truth behind them.

    Attributes
    ----------
    messages, steps, friendships, measurements : pandas.DataFrame
        What a researcher would have.
    network : networkx.DiGraph
        Who can write to whom.
    roles, clusters : pandas.Series
        Each person's true role and friendship cluster. The two are unrelated.
    influence : pandas.DataFrame
        The true influence from each role to each role.

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> len(study.messages), len(study.roles)
    (3000, 24)
    """

    messages: pd.DataFrame
    steps: pd.DataFrame
    friendships: pd.DataFrame
    measurements: pd.DataFrame
    network: nx.DiGraph
    roles: pd.Series
    clusters: pd.Series
    influence: pd.DataFrame


def make_study(
    n_messages: int = 30_000,
    *,
    n_people: int = 123,
    n_others: int = 131,
    n_days: int = 304,
    influence: ArrayLike = INFLUENCE,
    confounders: Collection[str] = (),
    degree: float = 8.0,
    inbox_spread: float = 0.7,
    non_wear: float = 0.12,
    lifestyles: bool = True,
    random_state: Seed = 0,
) -> Study:
    """Simulate a study like the paper's.

    Each sender of a day lifts the receiver's next day with the probability that `influence`
    gives to their two roles. A lifted day has more steps than the day before.

    Parameters
    ----------
    n_messages : int
    n_people : int
        People who walk and write, in three equal roles and four friendship clusters.
    n_others : int
        People whom the paper's filter leaves out: half leave early, and half never write.
    n_days : int
    influence : float or 3 x 3 array
    confounders : collection of str
        Any of "low days", "weekday", "date", "person" and "congratulations".
    degree : float
        The mean number of people to whom a person writes, at log-normal rates.
    inbox_spread : float
        The standard deviation of the log of each receiver's popularity.
    non_wear : float
        The share of days without a device.
    lifestyles : bool
        Whether the roles also differ in their level and trend of steps, as in the paper.
    random_state : int, Generator or None

    Returns
    -------
    Study

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_study(n_messages=3000)
    >>> study.steps["person"].nunique(), list(study.messages)
    (254, ['sender', 'receiver', 'time'])
    """
    checks.require_whole("n_others", n_others, 0)
    require_design(n_people, n_days, n_messages, confounders, CONFOUNDERS, n_others)
    checks.require_between("degree", degree, 1, n_people)
    checks.require_between("non_wear", non_wear, 0, 0.5)
    p = np.asarray(influence, dtype=float)
    if p.shape not in [(), (3, 3)] or not ((p >= 0) & (p <= 1)).all():
        raise InputError("influence must be one probability or a 3 x 3 table of probabilities.")
    truth = pd.DataFrame(p * np.ones((3, 3)), list(ROLES), list(ROLES))
    rng, n = generator(random_state), n_people + n_others
    ids = pd.Index([f"P{i + 1:0{len(str(n))}d}" for i in rng.permutation(n)], name="person")
    dates = pd.date_range("2010-10-04", periods=n_days, unit="s")
    role, cluster = np.arange(n) % len(ROLES), np.arange(n) // len(ROLES) % _N_CLUSTERS

    source, target, rate = _draws.arcs(cluster[:n_people], n_others, degree, inbox_spread, rng)
    swing, appeal, habit = _draws.days(n, n_days, confounders, rng)
    arc, day = _draws.messages(target, rate, appeal, n_messages, rng)
    sender, receiver = source[arc], target[arc]
    # Influencers walk much, the influenced catch up within 90 days, and the rest walk little.
    way_of_life = np.linspace([0.15, -0.3, -0.35], [0.15, 0, -0.35], 91)[
        np.arange(n_days).clip(0, 90)
    ]
    level = np.log(7000) + rng.normal(0, 0.2, (n, 1)) + lifestyles * way_of_life.T[role]
    chance = truth.to_numpy()[role[sender], role[receiver]]
    steps = _draws.lift(np.exp(level + swing).round(), sender, receiver, day, chance, rng, habit)
    worn = _draws.worn(n, n_others // 2, n_days, non_wear, rng)

    time = dates[day] + _draws.clock(n_messages, rng)
    messages = pd.DataFrame({"sender": ids[sender], "receiver": ids[receiver], "time": time})
    walker, walked = np.nonzero(worn)
    diary = pd.DataFrame({"person": ids[walker], "date": dates[walked], "steps": steps[worn]})
    ties = np.unique(np.sort(np.array([ids[source], ids[target]], dtype=str).T), axis=0)
    return Study(
        messages=messages.sort_values(["time", "sender", "receiver"], ignore_index=True),
        steps=diary.sort_values(["person", "date"], ignore_index=True),
        friendships=pd.DataFrame(ties, columns=["person", "friend"]),
        measurements=_draws.measurements(ids, role, dates, worn, rng),
        network=nx.DiGraph(zip(ids[source], ids[target], strict=True)),
        roles=pd.Series(np.array(ROLES)[role], index=ids, name="role").sort_index(),
        clusters=pd.Series(cluster, index=ids, name="cluster").sort_index(),
        influence=truth,
    )


def make_benchmark(
    n_messages: int,
    *,
    n_people: int = 123,
    influence: ArrayLike = INFLUENCE,
    confounders: Collection[str] = (),
    random_state: Seed = 0,
) -> Study:
    """Simulate the plain study on which accuracy is measured.

    It is `make_study` over 300 days with nobody to filter out, no day without a device, equally
    popular receivers, and roles that differ in nothing but influence.

    Parameters
    ----------
    n_messages, n_people, influence, confounders, random_state
        As in `make_study`.

    Returns
    -------
    Study

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> len(study.steps)
    7200
    """
    return make_study(
        n_messages,
        n_people=n_people,
        n_others=0,
        n_days=300,
        influence=influence,
        confounders=confounders,
        inbox_spread=0,
        non_wear=0,
        lifestyles=False,
        random_state=random_state,
    )


def write_study(folder: str | Path) -> None:
    """Write the chapter's study, its true roles and its METIS hierarchy as CSV files.

    Parameters
    ----------
    folder : path

    Examples
    --------
    >>> from helpers import cascades
    >>> import os, tempfile
    >>> cascades.synthetic.write_study(folder := tempfile.mkdtemp())
    >>> len(os.listdir(folder))
    6
    """
    study = make_study(random_state=0)
    seen = exposures_from_messages(*select_participants(study.messages, study.steps), lag=0)
    tables = {
        "messages": study.messages,
        "steps": study.steps.astype({"steps": int}),
        "friendships": study.friendships,
        "measurements": study.measurements,
        "true_roles": study.roles.reset_index(),
        "hierarchy": metis_hierarchy(seen).reset_index(),
    }
    write_tables(tables, folder, index=False, float_format="%g")


def require_design(
    n_people: int,
    n_days: int,
    n_messages: int,
    confounders: Collection[str],
    known: Collection[str],
    n_others: int = 0,
) -> None:
    """Refuse a study that is too small or too large, and a confounder that is not `known`."""
    checks.require_whole("n_people", n_people, 8)
    checks.require_whole("n_days", n_days, 3)
    checks.require_whole("n_messages", n_messages, 1, MAX_ROWS)
    checks.require_size("person-days", (n_people + n_others) * n_days, MAX_ROWS)
    for confounder in confounders:
        checks.require_choice("confounders", confounder, [*known, "congratulations"])
