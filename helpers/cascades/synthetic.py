"""Simulated studies whose truth is known. Nobody in them is real."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from helpers import checks
from helpers.cascades import _simulation
from helpers.cascades.data._indexing import distinct_pairs, positions_in
from helpers.cascades.data._network import Network, numbered_arcs
from helpers.cascades.data.checking import Floats, check_study, day_numbers
from helpers.cascades.data.message_log import exposures_from_messages
from helpers.cascades.published.effective import select_participants
from helpers.cascades.published.hierarchy import metis_hierarchy
from helpers.cascades.roles import ROLES
from helpers.errors import InputError
from helpers.repeat import Seed, generator

#: The chance that a message lifts the next day, from each role (rows) to each role (columns).
INFLUENCE = ((0.10, 0.70, 0.02), (0.02, 0.20, 0.02), (0.02, 0.02, 0.02))
#: Reasons for messages and steps to go together although neither causes the other.
CONFOUNDERS = ("low days", "weekday", "date", "person")
_MAX_PERSON_DAYS = 30_000_000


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
    _require_design(n_people, n_days, n_messages, confounders, CONFOUNDERS, n_others)
    checks.require_between("degree", degree, 1, n_people)
    checks.require_between("non_wear", non_wear, 0, 0.5)
    truth = _influence_table(influence)
    rng = generator(random_state)
    n = n_people + n_others
    ids = pd.Index([f"P{i + 1:0{len(str(n))}d}" for i in rng.permutation(n)], name="person")
    dates = pd.date_range("2010-10-04", periods=n_days, unit="s")
    role = np.arange(n) % len(ROLES)
    cluster = np.arange(n) // len(ROLES) % _simulation.N_CLUSTERS

    source, target = _simulation.draw_arcs(cluster[:n_people], degree, rng)
    popularity = rng.lognormal(0, inbox_spread, n)
    rate = rng.lognormal(0, 1, len(source)) * popularity[target]
    # The others never write, and now and then someone writes to them.
    source = np.append(source, rng.integers(n_people, size=n_others))
    target = np.append(target, np.arange(n_people, n))
    rate = np.append(rate, np.full(n_others, rate.mean() / 10))

    swing, appeal, habit = _simulation.draw_days(n, n_days, confounders, rng)
    arc, day = _simulation.draw_messages(target, rate, appeal, n_messages, rng)
    sender, receiver = source[arc], target[arc]
    level = np.log(7000) + rng.normal(0, 0.2, (n, 1))
    if lifestyles:
        progress = np.minimum(1, np.arange(n_days) / 90)
        level = (
            level
            + np.array([np.full(n_days, 0.15), 0.3 * progress - 0.3, 0 * progress - 0.35])[role]
        )
    chance = _simulation.lift_chance(
        swing.shape, sender, receiver, day, truth.to_numpy()[role[sender], role[receiver]]
    )
    steps = _simulation.lift(np.exp(level + swing).round(), 1 - (1 - chance) * (1 - habit), rng)
    worn = _simulation.draw_worn(n, n_others // 2, n_days, non_wear, rng)

    seconds = _simulation.draw_clock(n_messages, rng)
    messages = pd.DataFrame(
        {"sender": ids[sender], "receiver": ids[receiver], "time": dates[day] + seconds}
    )
    walker, walked = np.nonzero(worn)
    diary = pd.DataFrame({"person": ids[walker], "date": dates[walked], "steps": steps[worn]})
    friendships = pd.DataFrame(
        np.sort(np.column_stack([ids[source], ids[target]]), axis=1), columns=["person", "friend"]
    )
    measurements = _simulation.draw_measurements(ids, role, dates, worn, rng)
    return Study(
        messages=_sorted(messages, ["time", "sender", "receiver"]),
        steps=_sorted(diary, ["person", "date"]),
        friendships=_sorted(friendships.drop_duplicates(), ["person", "friend"]),
        measurements=_sorted(measurements, ["person", "date"]),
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


def make_programme(
    effect: float | Mapping[int, float] = 400,
    *,
    n_people: int = 200,
    n_days: int = 120,
    n_messages: int = 7_000,
    confounders: Collection[str] = (),
    circumstances: Floats | float = 0.0,
    spread: float = 2_500,
    random_state: Seed = 0,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate a programme in which every message adds a known number of steps.

    People walk about 8,000 steps a day, and a tenth of their days have no count.

    Parameters
    ----------
    effect : float or dict
        The steps that a message adds to the next day, or a dict of those by lag.
    n_people, n_days : int
    n_messages : int
        The expected number. Without confounders they come at random.
    confounders : collection of str
        "drift": keenness comes and goes over weeks, and the keen walk more and get more messages.
        "coach": messages are four times as likely after a low day. "congratulations": they are
        four times as likely on a good day.
    circumstances : people x days array
        A confounder of your own. Each unit adds 1,500 steps and doubles the rate of messages, as
        one standard deviation of keenness does.
    spread : float
        The standard deviation of one person's daily steps.
    random_state : int, Generator or None

    Returns
    -------
    messages, steps : pandas.DataFrame

    Examples
    --------
    >>> from helpers import cascades
    >>> messages, steps = cascades.synthetic.make_programme(n_people=20, n_days=30)
    >>> steps["person"].nunique(), steps["date"].nunique()
    (20, 30)
    """
    _require_design(n_people, n_days, n_messages, confounders, ["drift", "coach"])
    checks.require_between("spread", spread, 1, 20_000)
    rng, shape = generator(random_state), (n_people, n_days)
    keenness = ("drift" in confounders) * _simulation.wander(shape, 0.95, rng) + circumstances
    swing = 1500 * keenness + spread * _simulation.wander(shape, 0.3, rng)
    rate = 2**keenness * rng.lognormal(0, 0.5, (n_people, 1))
    rate[:, 1:] *= np.where(("coach" in confounders) & (swing[:, :-1] < -spread / 2), 4, 1)
    rate *= np.where(("congratulations" in confounders) & (swing > spread / 2), 4, 1)
    count = rng.poisson(n_messages * rate / rate.sum())
    for lag, added in effect.items() if isinstance(effect, Mapping) else [(1, effect)]:
        swing[:, lag:] += added * count[:, : n_days - lag]
    walked = (rng.normal(8000, 1500, (n_people, 1)) + swing).clip(100).round()

    dates = pd.date_range("2024-03-04", periods=n_days, unit="s")
    receiver, day = np.divmod(np.repeat(np.arange(count.size), count.ravel()), n_days)
    sender = (receiver + rng.integers(1, 6, len(day))) % n_people
    time = dates[day] + _simulation.draw_clock(len(day), rng)
    walker, worn = np.nonzero(rng.random(shape) >= 0.1)
    return (
        pd.DataFrame({"sender": sender, "receiver": receiver, "time": time}),
        pd.DataFrame({"person": walker, "date": dates[worn], "steps": walked[walker, worn]}),
    )


def make_cascades(
    network: Network,
    influence: float | pd.DataFrame,
    roles: pd.Series | None = None,
    *,
    n_cascades: int = 300,
    n_seeds: int = 3,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Simulate independent cascades in rounds, from seeds chosen at random.

    Parameters
    ----------
    network : networkx.DiGraph or pandas.DataFrame
        As in `exposures_from_cascades`.
    influence : float or pandas.DataFrame
        One probability for all arcs, or a table between the `roles`.
    roles : pandas.Series, optional
        Each person's role.
    n_cascades, n_seeds : int
    random_state : int, Generator or None

    Returns
    -------
    pandas.DataFrame
        ``cascade``, ``person`` and ``time``, which counts rounds from 0.

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> cascades.synthetic.make_cascades(study.network, 0.1)["cascade"].nunique()
    300
    """
    ids, source, target = numbered_arcs(network)
    # Sorted, so that the order in which the network was built does not change the draws.
    source, target = distinct_pairs(source, target, len(ids))
    checks.require_whole("n_seeds", n_seeds, 1, len(ids))
    checks.require_whole("n_cascades", n_cascades, 1)
    probability = _arc_probability(influence, roles, ids[source], ids[target])
    # 32-bit indices, as SciPy's graph routines want them.
    ends = source.astype(np.int32), target.astype(np.int32)
    ties, rng = sparse.csr_array((probability, ends), (len(ids),) * 2), generator(random_state)
    rounds = pd.concat({i: _simulation.draw_rounds(ties, n_seeds, rng) for i in range(n_cascades)})
    events = rounds.rename_axis(["cascade", "person"]).reset_index(name="time")
    return events.assign(person=ids[events["person"]])


def plant_influence(
    messages: pd.DataFrame,
    steps: pd.DataFrame,
    influence: float | pd.DataFrame,
    roles: pd.Series | None = None,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Return a copy of real steps in which messages lift the next day with a known probability.

    A day is lifted only if it and the day before have a count.

    Parameters
    ----------
    messages, steps : pandas.DataFrame
        As for `exposures_from_messages`.
    influence, roles
        As in `make_cascades`.
    random_state : int, Generator or None

    Returns
    -------
    pandas.DataFrame
        ``person``, ``date`` and ``steps``, for the days with a count.

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> lifted = cascades.synthetic.plant_influence(study.messages, study.steps, 0.5)
    >>> bool(lifted["steps"].sum() > study.steps["steps"].sum())
    True
    """
    messages, steps, _ = check_study(messages, steps)
    walker, people = pd.factorize(steps["person"], sort=True)
    messages = messages[messages["receiver"].isin(people)]
    day = day_numbers(steps["date"])
    first, day = day.min(), day - day.min()
    checks.require_size("person-days", len(people) * int(day.max() + 1), _MAX_PERSON_DAYS)
    grid = np.full((len(people), day.max() + 1), np.nan)
    grid[walker, day] = steps["steps"]
    chance = _simulation.lift_chance(
        grid.shape,
        pd.factorize(messages["sender"])[0],
        positions_in(people, messages["receiver"]),
        day_numbers(messages["time"]) - first,
        _arc_probability(influence, roles, messages["sender"], messages["receiver"]),
    )
    lifted = _simulation.lift(grid, chance, generator(random_state))
    return steps.assign(steps=lifted[walker, day]).reset_index(drop=True)


def write_study(folder: str | Path) -> None:
    """Write the chapter's study, its true roles and its METIS hierarchy as CSV files.

    Parameters
    ----------
    folder : path

    Returns
    -------
    None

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
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(
            Path(folder, f"{name}.csv"), index=False, float_format="%g", lineterminator="\n"
        )


def _require_design(
    n_people: int,
    n_days: int,
    n_messages: int,
    confounders: Collection[str],
    known: Collection[str],
    n_others: int = 0,
) -> None:
    checks.require_whole("n_people", n_people, 8)
    checks.require_whole("n_days", n_days, 3)
    checks.require_whole("n_messages", n_messages, 1, _MAX_PERSON_DAYS)
    checks.require_size("person-days", (n_people + n_others) * n_days, _MAX_PERSON_DAYS)
    for confounder in confounders:
        checks.require_choice("confounders", confounder, [*known, "congratulations"])


def _sorted(frame: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return frame.sort_values(keys, ignore_index=True)


def _influence_table(influence: ArrayLike) -> pd.DataFrame:
    values = np.asarray(influence, dtype=float)
    if values.shape not in [(), (3, 3)] or not ((values >= 0) & (values <= 1)).all():
        raise InputError("influence must be one probability or a 3 x 3 table of probabilities.")
    return pd.DataFrame(values * np.ones((3, 3)), index=list(ROLES), columns=list(ROLES))


def _arc_probability(
    influence: float | pd.DataFrame, roles: pd.Series | None, source: pd.Index, target: pd.Index
) -> Floats:
    if not isinstance(influence, pd.DataFrame):
        checks.require_between("influence", influence, 0, 1)
        return np.full(len(source), float(influence))
    roles = pd.Series() if roles is None else roles
    rows = influence.index.get_indexer(roles.reindex(source))
    columns = influence.columns.get_indexer(roles.reindex(target))
    if (rows < 0).any() or (columns < 0).any():
        raise InputError("With a table of influence, roles must give everyone one of its roles.")
    return influence.to_numpy()[rows, columns]
