"""Small simulated surveys, each with one ordinary trouble for a network, and its true graph."""

import networkx as nx
import numpy as np
import pandas as pd

from helpers.bayesnet.synthetic import Study, make_benchmark


def _study(complete: pd.DataFrame, arcs: str, rng: np.random.Generator, gaps: float) -> Study:
    """Each column is a tier of its own. ``arcs`` reads like "a>b b>c"."""
    graph = nx.DiGraph()
    graph.add_nodes_from((name, {"tier": at}) for at, name in enumerate(complete))
    graph.add_edges_from((arc.split(">")[0], arc.split(">")[1]) for arc in arcs.split())
    survey = complete.mask(rng.random(complete.shape) < gaps)
    return Study(survey, complete, [[name] for name in complete], graph, pd.Series(dtype=float))


def body_weights(seed: int, n_people: int = 300) -> Study:
    """Weight at four waves, each the last plus noise (r = 0.99)."""
    rng = np.random.default_rng(seed)
    steps = rng.normal([80, 0, 0, 0], [15, 2.1, 2.1, 2.1], (n_people, 4))
    table = pd.DataFrame(steps.cumsum(axis=1).round(1), columns=["w0", "w1", "w2", "w3"])
    return _study(table, "w0>w1 w1>w2 w2>w3", rng, 0.1)


def height_twice(seed: int, n_people: int = 300) -> Study:
    """Height in millimetres' precision at two waves (r = 0.9998), and a weight that follows it."""
    rng = np.random.default_rng(seed)
    first = rng.normal(170, 10, n_people)
    weight, second = rng.normal(0.8 * first - 60, 10), rng.normal(first, 0.2)
    table = pd.DataFrame({"h0": first, "weight": weight, "h1": second}).round(1)
    return _study(table, "h0>weight h0>h1", rng, 0.1)


def hidden_cause(seed: int, n_people: int = 500) -> Study:
    """An unmeasured bad knee lowers both mood and, later, minutes. Neither acts on the other."""
    rng = np.random.default_rng(seed)
    knee = rng.normal(size=(n_people, 1))
    table = pd.DataFrame(rng.normal(-0.6 * knee, 0.8, (n_people, 2)), columns=["mood", "minutes"])
    return _study(table, "", rng, 0.1)


def noisy_mediator(seed: int, n_people: int = 500) -> Study:
    """Intention acts only through habit, which is measured with a reliability of 0.7."""
    rng = np.random.default_rng(seed)
    intention = rng.normal(size=n_people)
    habit = rng.normal(0.6 * intention, 0.8)
    measured, minutes = rng.normal(habit, np.sqrt(3 / 7)), rng.normal(0.6 * habit, 0.8)
    table = pd.DataFrame({"intention": intention, "habit": measured, "minutes": minutes})
    return _study(table, "intention>habit habit>minutes", rng, 0.1)


def u_shape(seed: int, n_people: int = 500) -> Study:
    """Both short and long sleepers are tired."""
    rng = np.random.default_rng(seed)
    sleep = rng.normal(size=n_people)
    table = pd.DataFrame({"sleep": sleep, "tired": rng.normal(0.5 * sleep**2, 1)})
    return _study(table, "sleep>tired", rng, 0.1)


def skewed(seed: int) -> Study:
    """The Gaussian benchmark with every fourth variable log-normal."""
    study = make_benchmark(random_state=seed)
    survey, complete = (
        table.assign(**np.exp(1.2 * table.iloc[:, 2::4]))
        for table in (study.survey, study.complete)
    )
    return Study(survey, complete, study.tiers, study.graph, study.effects)
