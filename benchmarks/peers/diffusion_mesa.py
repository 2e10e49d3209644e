"""The diffusion model as a Mesa user would write it: one agent per pupil, in two stages a day."""

import mesa
import networkx as nx
import numpy as np
import pandas as pd


class Pupil(mesa.Agent):
    def __init__(self, model: "School", activity: float, environment: float) -> None:
        super().__init__(model)
        self.activity = self.tomorrow = activity
        self.environment = environment
        self.named: list[tuple[Pupil, float]] = []

    def decide(self, threshold: float, rate: float) -> None:
        if not self.named:
            return
        influence = sum(share * friend.activity for friend, share in self.named) - self.activity
        influence *= self.environment if influence < 0 else 1 / self.environment
        if abs(influence) >= threshold:
            self.tomorrow = self.activity * (1 + rate if influence > 0 else 1 - rate)

    def advance(self) -> None:
        self.activity = self.tomorrow


class School(mesa.Model):
    def __init__(self, network: nx.DiGraph, pupils: pd.DataFrame, start: np.ndarray) -> None:
        super().__init__(rng=0)
        rows = zip(pupils["pupil"], start.tolist(), pupils["environment"].tolist(), strict=True)
        self.pupils = {name: Pupil(self, activity, score) for name, activity, score in rows}
        for name, pupil in self.pupils.items():
            total = network.in_degree(name, weight="weight")
            arcs = network.in_edges(name, data="weight")
            pupil.named = [(self.pupils[friend], weight / total) for friend, _, weight in arcs]

    def activity(self) -> list[float]:
        return [pupil.activity for pupil in self.pupils.values()]


def simulate(
    network: nx.DiGraph, pupils: pd.DataFrame, threshold: float, rate: float, days: int
) -> pd.DataFrame:
    unit = pupils["activity"].mean() / 1.53
    school = School(network, pupils, pupils["activity"].to_numpy() / unit)
    history = [school.activity()]
    for _ in range(days):
        school.agents.do("decide", threshold, rate)
        school.agents.do("advance")
        history.append(school.activity())
    return pd.DataFrame(np.array(history) * unit, columns=pupils["pupil"])
