"""Simulated trials with the variables, size and drop-out of Tummers et al., and a known graph."""

from dataclasses import dataclass
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy import special

from helpers import checks
from helpers.datasets.examples import write_tables
from helpers.repeat import Seed, generator

# The waves at which each concept is measured, in the order in which they cause each other.
WAVES = {
    "social_support": (0, 1),
    "social_modelling": (0, 1, 2),
    "pros": (0, 1),
    "cons": (0, 1),
    "self_efficacy": (0, 1),
    "motivation": (0, 1),
    "commitment": (0, 1, 2),
    "intention": (0, 1, 2, 3),
    "action_planning": (0, 1, 2),
    "coping_planning": (0, 1, 2),
    "strategic_planning": (0, 1, 2, 3),
    "habit": (0, 2, 3),
    "minutes": (0, 1, 2, 3),
}
DROP_OUT = (0.22, 0.10, 0.08)  # by wave
ITEM_GAPS = 0.034  # with that drop-out, about as many rows stay complete as in the paper
ARMS = ("control", "basic", "plus")
# The story planted in the study, in standard deviations. Other arcs are drawn at random.
ROUTES = {
    ("intervention", "intention_T1"): 0.18,
    ("intervention", "habit_T2"): 0.16,
    ("motivation_T1", "minutes_T1"): 0.2,
    ("intention_T1", "minutes_T1"): 0.25,
    ("intention_T2", "minutes_T2"): 0.2,
    ("habit_T2", "minutes_T2"): 0.3,
    ("habit_T3", "minutes_T3"): 0.3,
}
#: The columns of the example file ``habit_items.csv``.
HABIT_ITEMS = [f"habit_q{number}" for number in range(1, 9)]
#: Those of them that are worded the other way round.
REVERSED_ITEMS = ["habit_q3", "habit_q7"]


@dataclass(frozen=True)
class Study:
    """A simulated study, with what a real one never shows.

    Attributes
    ----------
    survey
        One row per person, NaN where missing.
    complete
        The same people with no gaps.
    tiers
        The columns of each wave.
    graph
        The network that made the data.
    effects
        For each column, the mean difference that the intervention makes to these people.

    Examples
    --------
    >>> from helpers import bayesnet
    >>> [len(tier) for tier in bayesnet.synthetic.make_study(100).tiers]
    [15, 12, 8, 4]
    """

    survey: pd.DataFrame
    complete: pd.DataFrame
    tiers: list[list[str]]
    graph: nx.DiGraph
    effects: pd.Series


def make_study(
    n_people: int = 1976, *, text_arm: bool = False, related: bool = True, random_state: Seed = 0
) -> Study:
    """Simulate a three-arm trial in the units of a questionnaire.

    Scales run from 1 to 5 and intention from 1 to 10; weekly minutes are log-normal. The
    intervention acts through intention and habit, and its environmental extension adds nothing.
    People with little intention at baseline are the likeliest to leave.

    Parameters
    ----------
    n_people
        The size. One seed gives the same network at every size.
    text_arm
        Give one column ``arm`` (control, basic, plus) in place of the paper's two 0/1 columns,
        ``intervention`` and ``environment``.
    related
        False gives a null study, in which no score has a parent.
    random_state
        The seed.

    Returns
    -------
    Study
        The survey, with its truth.

    Examples
    --------
    >>> from helpers import bayesnet
    >>> bayesnet.synthetic.make_study().survey.shape
    (1976, 39)
    """
    checks.require_whole("n_people", n_people, 2, 2_000_000)
    rng = generator(random_state)
    graph = _random_network(rng, trial=True)
    if not related:
        graph.clear_edges()
        nx.set_node_attributes(graph, 1.0, "noise")
    arm = rng.integers(len(ARMS), size=n_people)
    noise = pd.DataFrame(rng.normal(size=(n_people, len(graph))), columns=list(graph))

    def answers(treated: np.ndarray | int) -> pd.DataFrame:
        standard = _propagate(graph, noise.assign(intervention=(treated - 2 / 3) / np.sqrt(2 / 9)))
        return pd.DataFrame({name: _in_units(name, standard[name]) for name in list(graph)[2:]})

    scores, effects = answers(arm > 0), (answers(1) - answers(0)).mean()
    gaps = _gaps(scores, graph, rng)
    if text_arm:
        design = pd.DataFrame({"arm": np.take(ARMS, arm)})
        graph.remove_node("environment")
        graph = nx.relabel_nodes(graph, {"intervention": "arm"})
    else:
        design = pd.DataFrame({"intervention": arm > 0, "environment": arm == 2}, dtype=float)
        graph.add_edge("intervention", "environment")
    graph.nodes[design.columns[0]]["root"] = True
    return _study(design.join(scores.mask(gaps)), design.join(scores), graph, effects)


def make_benchmark(n_people: int = 1976, *, random_state: Seed = 0) -> Study:
    """Simulate a purely Gaussian network of about 120 arcs on the paper's variables.

    Every variable has variance 1. Each concept depends on its own last value (0.35 to 0.6) and on
    about 2.6 others, mostly of the same wave (0.1 to 0.35, either sign), in a random order.

    Parameters
    ----------
    n_people, random_state
        The size, and the seed.

    Returns
    -------
    Study
        The survey, with its truth.

    Examples
    --------
    >>> from helpers import bayesnet
    >>> bayesnet.synthetic.make_benchmark(500).survey.shape
    (500, 39)
    """
    checks.require_whole("n_people", n_people, 2, 2_000_000)
    rng = generator(random_state)
    graph = _random_network(rng, trial=False)
    noise = pd.DataFrame(rng.normal(size=(n_people, len(graph))), columns=list(graph))
    complete = pd.DataFrame(_propagate(graph, noise))
    gaps = _gaps(complete.drop(columns=["intervention", "environment"]), graph, rng)
    effects = _propagate(graph, pd.DataFrame(0.0, [0], list(graph)).assign(intervention=1.0))
    survey = complete.mask(gaps.reindex(columns=complete.columns, fill_value=False))
    return _study(survey, complete, graph, pd.DataFrame(effects).iloc[0])


def write_study(folder: str | Path) -> None:
    """Write the chapter's study as a researcher keeps it: long, wide, and one scale's items.

    Parameters
    ----------
    folder
        Where the three CSV files go.

    Examples
    --------
    >>> import os, tempfile
    >>> from helpers import bayesnet
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bayesnet.synthetic.write_study(folder)
    ...     sorted(os.listdir(folder))
    ['habit_items.csv', 'survey_long.csv', 'survey_wide.csv']
    """
    study = make_study(text_arm=True, random_state=0)
    survey = study.survey
    waves = [
        survey[tier]
        .rename(columns=lambda name: name.split("_T")[0])
        .dropna(how="all")
        .assign(wave=f"T{at}")
        for at, tier in enumerate(study.tiers)
    ]
    long = pd.concat(waves).sort_index(kind="stable")[["wave", "arm", *WAVES]]
    rng = np.random.default_rng(0)
    habit = study.complete["habit_T0"].to_numpy()[:, None]
    ticks = np.clip(np.round(habit + rng.normal(0, 0.6, (len(habit), len(HABIT_ITEMS)))), 1, 5)
    items = pd.DataFrame(ticks, survey.index, HABIT_ITEMS).mask(rng.random(ticks.shape) < 0.08)
    items[REVERSED_ITEMS] = 6 - items[REVERSED_ITEMS]
    tables = {"survey_long": long, "survey_wide": survey, "habit_items": items}
    write_tables(tables, folder, float_format="%g")


def _random_network(rng: np.random.Generator, trial: bool) -> nx.DiGraph:
    """Nodes in causal order, with slopes and noise that give every variable a variance of 1."""
    graph = nx.DiGraph()
    graph.add_nodes_from(["intervention", "environment"], tier=0, root=False, noise=1.0)
    covariance = np.eye(2 + sum(map(len, WAVES.values())))
    for wave in range(4):
        concepts = [concept for concept, waves in WAVES.items() if wave in waves]
        for concept in concepts if trial else rng.permutation(concepts).tolist():
            name, earlier = f"{concept}_T{wave}", list(graph)
            chosen = _random_parents(graph, concept, wave, trial, rng)
            slopes = np.array([chosen.get(node, 0.0) for node in earlier])
            among = covariance[: len(earlier), : len(earlier)]
            slopes *= np.sqrt(0.75 / max(slopes @ among @ slopes, 0.75))
            covariance[len(earlier), : len(earlier)] = among @ slopes
            covariance[: len(earlier), len(earlier)] = among @ slopes
            noise = float(np.sqrt(1 - slopes @ among @ slopes))
            graph.add_node(name, tier=wave, root=False, noise=noise)
            for node in np.flatnonzero(slopes):
                graph.add_edge(earlier[node], name, slope=float(slopes[node]))
    return graph


def _random_parents(
    graph: nx.DiGraph, concept: str, wave: int, trial: bool, rng: np.random.Generator
) -> dict[str, float]:
    name, before = f"{concept}_T{wave}", [at for at in WAVES[concept] if at < wave]
    chosen = {f"{concept}_T{before[-1]}": rng.uniform(0.35, 0.6)} if before else {}
    if trial:
        chosen |= {source: slope for (source, target), slope in ROUTES.items() if target == name}
        if concept == "minutes" and wave > 0:
            return chosen
    others = [node for node in list(graph)[2 * trial :] if node not in chosen]
    if not others:
        return chosen
    same_wave = np.array([graph.nodes[node]["tier"] == wave for node in others])
    chance = np.where(same_wave, 0.75 / max(same_wave.sum(), 1), 0.25 / max((~same_wave).sum(), 1))
    count = min(rng.poisson(2.6), len(others))
    for node in rng.choice(others, count, replace=False, p=chance / chance.sum()).tolist():
        opposed = node.startswith("cons") != (concept == "cons") if trial else rng.random() < 0.5
        chosen[node] = rng.uniform(0.1, 0.35) * (-1 if opposed else 1)
    return chosen


def _propagate(graph: nx.DiGraph, noise: pd.DataFrame) -> dict[str, np.ndarray]:
    values: dict[str, np.ndarray] = {}
    for node, scale in graph.nodes(data="noise"):
        causes = graph.in_edges(node, data="slope")
        inherited = sum(slope * values[cause] for cause, _, slope in causes)
        values[node] = scale * noise[node].to_numpy() + inherited
    return values


def _in_units(name: str, standard: np.ndarray) -> np.ndarray:
    if name.startswith("minutes"):
        return np.exp(5.8 + 0.6 * standard).round()
    if name.startswith("intention"):
        return (5.5 + 1.6 * standard).clip(1, 10).round(2)
    return (3 + 0.75 * standard).clip(1, 5).round(2)


def _gaps(scores: pd.DataFrame, graph: nx.DiGraph, rng: np.random.Generator) -> pd.DataFrame:
    """Skipped items, and drop-out that depends on intention at baseline where that was answered."""
    gaps = pd.DataFrame(rng.random(scores.shape) < ITEM_GAPS, columns=scores.columns)
    intention = scores["intention_T0"]
    standard = ((intention - intention.mean()) / intention.std()).mask(gaps["intention_T0"], 0)
    risk = 2 * special.expit(-1.5 * standard.to_numpy())
    gone = rng.random((len(DROP_OUT), len(scores))) < np.outer(DROP_OUT, risk)
    gone_by = np.array([gone[:wave].any(axis=0) for wave in range(4)])
    return gaps | gone_by[[graph.nodes[name]["tier"] for name in scores]].T


def _study(
    survey: pd.DataFrame, complete: pd.DataFrame, graph: nx.DiGraph, effects: pd.Series
) -> Study:
    ids = pd.Index([f"P{number:04}" for number in range(1, len(survey) + 1)], name="id")
    tiers = [[name for name in survey if graph.nodes[name]["tier"] == wave] for wave in range(4)]
    return Study(survey.set_axis(ids), complete.set_axis(ids), tiers, graph, effects)
