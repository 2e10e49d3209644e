"""Simulated studies for chapter 1, each with one of the troubles of real life."""

from collections.abc import Callable, Mapping

import networkx as nx
import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d

from helpers.cascades import synthetic
from helpers.cascades.synthetic._draws import wander

type Tables = tuple[pd.DataFrame, pd.DataFrame]
type Circumstances = Callable[[int, int, np.random.Generator], np.ndarray]


def _illness(n_people: int, n_days: int, rng: np.random.Generator) -> np.ndarray:
    """About once in two months, five days with few steps and few messages."""
    return -3.0 * maximum_filter1d(rng.random((n_people, n_days)) < 1 / 60, 5)


def _holidays(n_people: int, n_days: int, rng: np.random.Generator) -> np.ndarray:
    """Groups of five go away together for nine days, walk more and write more."""
    away = maximum_filter1d(rng.random((n_people, n_days)) < 1 / 80, 9)
    return 2.0 * away[np.arange(n_people) // 5]


def _weather(n_people: int, n_days: int, rng: np.random.Generator) -> np.ndarray:
    """Ten towns, each with spells of weather that last about five days."""
    return 0.7 * wander((10, n_days), 0.8, rng)[np.arange(n_people) % 10]


CIRCUMSTANCES: Mapping[str, Circumstances] = {
    "illness": _illness,
    "holidays": _holidays,
    "weather": _weather,
}
TROUBLES = ["drift", *CIRCUMSTANCES, "coach", "congratulations"]


def programme(
    effect: float | Mapping[int, float], *troubles: str, seed: int, n_people: int = 200
) -> Tables:
    """The messages and steps of 120 days, with 35 messages a person."""
    rng = np.random.default_rng(seed)
    if "sympathy" in troubles:
        return _get_well(programme(effect, seed=seed, n_people=n_people), n_people, rng)
    own = [CIRCUMSTANCES[name](n_people, 120, rng) for name in troubles if name in CIRCUMSTANCES]
    return synthetic.make_programme(
        effect,
        n_people=n_people,
        n_messages=35 * n_people,
        confounders=[name for name in troubles if name not in CIRCUMSTANCES],
        circumstances=sum(own),
        random_state=rng,
    )


def _get_well(tables: Tables, n_people: int, rng: np.random.Generator) -> Tables:
    """Halve the steps of the ill, and send them a further message on half of those days."""
    messages, steps = tables
    day = (steps["date"] - steps["date"].min()).dt.days
    ill = _illness(n_people, 120, rng.spawn(1)[0])[steps["person"], day] < 0
    wished = steps[ill & (rng.random(len(ill)) < 0.5)]
    wishes = pd.DataFrame({"sender": -1, "receiver": wished["person"], "time": wished["date"]})
    return pd.concat([messages, wishes]), steps.assign(steps=steps["steps"] / (1 + ill))


def unworn_low_days(seed: int) -> Tables:
    """Useless messages, five times as many on a low day; and three days in ten have no count."""
    rng, dates = np.random.default_rng(seed), pd.date_range("2024-03-04", periods=90)
    swing = wander((400, len(dates)), 0.4, rng)
    count = rng.poisson(np.where(swing < -0.85, 1.5, 0.3))
    steps = pd.MultiIndex.from_product([range(400), dates]).to_frame(False, ["person", "date"])
    messages = steps.loc[steps.index.repeat(count.ravel())].set_axis(["receiver", "time"], axis=1)
    steps["steps"] = 7500 * np.exp(swing.ravel() / 3)
    return messages.assign(sender=-1), steps[rng.random(len(steps)) >= 0.3]


def prompted(steps: pd.DataFrame, dose: float, seed: int) -> Tables:
    """Send a prompt on a random half of the recorded days, and add `dose` steps to that day."""
    steps = steps.dropna()
    sent = np.random.default_rng(seed).random(len(steps)) < 0.5
    messages = pd.DataFrame({"sender": "app", "receiver": steps["person"], "time": steps["date"]})
    return messages[sent], steps.assign(steps=steps["steps"] + dose * sent)


def crossed_traits(
    seed: int, n_people: int = 60, n_messages: int = 15_000
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """A year in which a third move others and half are moved, independently, with p = 0.6.

    Returns the messages, the steps and each person's two true traits.
    """
    rng = np.random.default_rng(seed)
    study = synthetic.make_study(
        n_messages, n_people=n_people, n_others=0, n_days=365, influence=0.0, random_state=rng
    )
    traits = pd.DataFrame(
        rng.random((n_people, 2)) < [1 / 3, 1 / 2], study.roles.index, ["moves_others", "is_moved"]
    )
    kind = 2 * traits["moves_others"] + traits["is_moved"]
    influence = pd.DataFrame(0.6 * np.outer([0, 0, 1, 1], [0, 1, 0, 1]))
    steps = synthetic.plant_influence(study.messages, study.steps, influence, kind, rng)
    return study.messages, steps, traits


def adoptions(influence: float, seed: int, n_people: int = 1000) -> tuple[nx.Graph, pd.DataFrame]:
    """One innovation over ten periods, while the base rate rises from 2% to 20%."""
    rng = np.random.default_rng(seed)
    network = nx.watts_strogatz_graph(n_people, 6, 0.2, seed=seed)
    ties = nx.to_scipy_sparse_array(network)
    time = np.full(n_people, np.nan)
    for period, base in enumerate(np.linspace(0.02, 0.2, 10)):
        stays = (1 - base) * (1 - influence) ** (ties @ (time == period - 1))
        time[np.isnan(time) & (rng.random(n_people) > stays)] = period
    return network, pd.DataFrame({"cascade": 0, "person": list(network), "time": time}).dropna()
