"""How often chapter 2's methods are right, on studies whose truth is known."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.harness import Break, Row
from benchmarks.peers import diffusion_cover, diffusion_numpy, diffusion_statsmodels
from benchmarks.troubles.diffusion import NULLS, Survey, survey
from helpers import datasets, diffusion
from helpers.diffusion import synthetic

MODEL = diffusion.DiffusionModel()
#: The first seed here. The methods were developed on lower ones.
FIRST = 1_000
#: A survey that is still ordinary: friends more alike, and more noise or change in each wave.
HARD: dict[str, Any] = {"alike": 1.0, "noise": (0.5, 0.75)}
#: The schools on which the lists from nominations alone are compared.
SCHOOLS: list[dict[str, Any]] = [
    {},
    {"n_friends": 2},
    {"n_friends": 10},
    {"alike": 2.0},
    {"popularity": 1.5},
    {"silent": 0.2},
    {"n_classes": 4, "size": 150},
]


def targets() -> Iterator[Row]:
    """Simulated surveys of 30 classes of 22, in which each pupil names four friends.

    A claim of influence is counted over 100 surveys of each kind. The peer is the pair of
    regressions, forwards and backwards, in statsmodels. The model's verdict needs a claim from
    ``peer_effect``, so it can never claim more often. Lists by nominations are compared on seven
    kinds of school, with a tenth and a fifth of each class invited. The searches are compared with
    trying every set, on the chapter's 26 classes.
    """
    for trouble, settings in NULLS.items():
        claims = _claims(100, **settings)
        yield _count(f"No influence: {trouble}", claims, "at most 7", claims["ours"] <= 7)
    for name, settings in {"": {}, ", friends not alike": {"alike": 0}}.items():
        claims = _claims(100, pull=0.4, **settings)
        yield _count(f"A pull of 0.4{name}", claims, "at least 80", claims["ours"] >= 80)
    yield _count("A pull of 0.4, very alike friends", _claims(100, pull=0.4, alike=2.0))
    yield _count(
        "A pull of 0.4, more alike friends and noisier waves", _claims(100, pull=0.4, **HARD)
    )
    yield from _reach()
    for outcome, (nominated, reach) in _rules().iterrows():
        task = f"The most nominated (the default): {outcome}"
        yield Row(task=task, measure="mean", ours=nominated, peer='"reach"', theirs=reach)
    for rule in ("nominated", "reach"):
        shown, true = _stability(rule)
        task = f'Stability of "{rule}" with a fifth not answering'
        peer = "the share also on the list from all answers"
        yield Row(task=task, measure="mean shown", ours=shown, peer=peer, theirs=true)
    yield from _searches()


def breaks() -> Iterator[Break]:
    """Each count is over 50 simulated surveys of 30 classes of 22, in which each pupil names four
    friends. The paper does not test for influence, so "as printed" is what its calibration would
    suggest (on 5 of those surveys), beside the usual regression on friends' baseline. Gains are
    those of the paper's model, on 5 studies of the chapter's kind.
    """
    advice = {
        "alike friends": "Claim influence only if the difference is above zero too.",
        "alike friends, a narrowing spread": "Read `supported`, not `beats_baselines`.",
        "alike friends, a noisier first wave": "Use `peer_effect`: two plain regressions, forwards "
        "and backwards, are not enough.",
        "friends of one sex, and a gap between the sexes that doubles": "Give the pupils' `sex`. "
        "Another group that friends share, and that changes as one, can still pass for influence.",
    }
    for trouble, what_to_do in advice.items():
        claims = _claims(50, **NULLS[trouble])
        fits = [
            diffusion.calibrate_as_published(*survey(FIRST + k, **NULLS[trouble]).waves)
            for k in range(5)
        ]
        cut = np.mean([1 - fit.error / fit.error_without_change for fit in fits])
        yield Break(
            trouble=f"No influence; {trouble}",
            printed=f"Calibration cuts the error by {cut:.0%}. The usual regression claims "
            f"influence in {claims['forward']} of 50.",
            recommended=f"Claims it in {claims['ours']} of 50.",
            advice=what_to_do,
        )
    real: dict[str, tuple[dict[str, Any], str]] = {
        "with reliable measurements": ({}, "Plan for at least 30 classes."),
        "with noisy ones, and friends more alike": (HARD, "Measure on more days."),
        "among very alike friends": ({"alike": 2.0}, 'Read "no" as "not shown".'),
        "with 10 classes": ({"n_classes": 10}, "Pool more classes."),
        "where each names 15 of 21": ({"n_friends": 15}, "Ask for a few close friends."),
    }
    for where, (settings, what_to_do) in real.items():
        claims = _claims(50, pull=0.4, **settings)
        yield Break(
            trouble=f"A real pull of 0.4, {where}",
            printed=f"The usual regression finds it in {claims['forward']} of 50.",
            recommended=f"Finds it in {claims['ours']} of 50.",
            advice=what_to_do,
        )
    yield from _list_breaks()


def _list_breaks() -> Iterator[Break]:
    promised, gained, allowing, silent = np.mean([_true_gains(FIRST + k) for k in range(5)], axis=0)
    yield Break(
        trouble="Step counts with an error of 30%",
        printed=f"Greedy search promises {promised:.0f} steps a day, and gains {gained:.0f}.",
        recommended=f"Allowing for the noise gains {allowing:.0f}.",
        advice="Give `noise=`, as `recommend` does.",
    )
    shown, true = _stability("nominated")
    yield Break(
        trouble="A fifth of the class did not answer",
        printed=f"The model never moves them, so they fill {silent:.0%} of the greedy list.",
        recommended=f"By nominations, {true:.0%} of targets are as with all answers; stability "
        f"shows {shown:.0%}.",
        advice="Use `recommend`, which does not take silence for having no friends.",
    )
    nominated, reach = _rules().to_numpy().T
    yield Break(
        trouble="The most nominated share their admirers",
        printed=f"They reach {nominated[0]:.0f}% of pupils, and gain {nominated[1]:.0f} steps.",
        recommended=f'`"reach"` reaches {reach[0]:.0f}%, but gains {reach[1]:.0f}.',
        advice='Use `rule="reach"` where one contact is enough, as for a message.',
    )


def _claims(n_studies: int, **settings: Any) -> pd.Series:
    found = []
    for seed in range(FIRST, FIRST + n_studies):
        waves = survey(seed, **settings).waves
        lower = diffusion.peer_effect(*waves).loc[["forward", "difference"], "lower"]
        found.append([(lower > 0).all(), *diffusion_statsmodels.claims(*waves)])
    return pd.DataFrame(found, columns=["ours", "forward", "both"]).sum()


def _count(task: str, claims: pd.Series, target: str | None = None, met: bool | None = None) -> Row:
    return Row(
        task=task,
        measure="claims in 100",
        ours=claims["ours"],
        peer="two plain regressions",
        theirs=claims["both"],
        target=target,
        met=met,
    )


def _reach() -> Iterator[Row]:
    found = []
    for settings in SCHOOLS:
        own = survey(FIRST, **settings)
        network = own.network
        for fraction in (0.1, 0.2):
            listed = diffusion.select_targets(MODEL, network, own.pupils, "reach", fraction)
            ours = diffusion.list_reach(network, listed)
            for group, ids in own.pupils.groupby("group")["pupil"]:
                problem = diffusion_cover.reach_matrix(network, ids), ours.at[group, "targets"]
                peers = (
                    diffusion_cover.greedy_reach(*problem),
                    diffusion_cover.exact_reach(*problem),
                )
                found.append([ours.at[group, "reached"], *peers])
    reached, greedy, exact = np.transpose(found)
    behind = (reached < greedy).sum()
    task = f'"reach" behind a greedy cover, in {len(found)} lists'
    yield Row(task=task, measure="lists", ours=behind, target="none", met=behind == 0)
    yield Row(
        task='"reach" equal to the exact optimum from milp',
        measure="share of lists",
        ours=(reached == exact).mean(),
        peer="a greedy cover",
        theirs=(greedy == exact).mean(),
    )


@cache
def _rules() -> pd.DataFrame:
    """Outcome x rule. Each list is chosen from the answers given, and judged on everyone's."""
    found = []
    for own in (survey(FIRST, **settings) for settings in SCHOOLS):
        whole = diffusion.build_network(own.all_nominations, own.pupils)
        for fraction in (0.1, 0.2):
            for rule in ("nominated", "reach"):
                listed = diffusion.select_targets(MODEL, own.network, own.pupils, rule, fraction)
                found.append({"rule": rule} | _outcomes(own, whole, listed))
    return pd.DataFrame(found).groupby("rule").mean().T


def _outcomes(own: Survey, whole: nx.DiGraph, listed: pd.DataFrame) -> dict[str, float]:
    chosen = own.pupils["pupil"].isin(listed["pupil"]).to_numpy(float)
    named = nx.to_scipy_sparse_array(whole, own.pupils["pupil"].tolist()).T
    pulled = chosen + (1 - chosen) * 0.4 * (named @ chosen) / named.sum(axis=1)
    gains = diffusion.who_gains(MODEL, whole, own.pupils, listed)
    return {
        "% of pupils reached": 100 * diffusion.list_reach(whole, listed)["reach"].mean(),
        "steps gained under the paper's model": gains.at["everyone", "gain"],
        "gain under a pull of 0.4, as a % of a target's": 100 * pulled.mean(),
        "% told, if each target tells half her admirers": 100
        * (1 - (1 - chosen) * 0.5 ** (named @ chosen)).mean(),
    }


def _stability(rule: str) -> tuple[float, float]:
    partial, whole = (
        diffusion.recommend(own.network, own.pupils, rule=rule, n_reserves=0)
        for own in (survey(FIRST, n_classes=100, silent=share) for share in (0.2, 0))
    )
    return partial["stability"].mean(), partial["pupil"].isin(whole["pupil"]).mean()


def _true_gains(seed: int) -> list[float]:
    """Greedy's promise, its true gain and the optimal list's; and greedy's share of the silent."""
    study = synthetic.make_study(noise=0.3, random_state=seed)
    network = diffusion.build_network(study.nominations, study.pupils)
    greedy, optimal = (
        diffusion.select_targets(MODEL, network, study.pupils, name, noise=0.3)
        for name in ("greedy", "optimal")
    )
    judged = [(study.pupils, greedy), (study.true_pupils, greedy), (study.true_pupils, optimal)]
    gains = [diffusion.who_gains(MODEL, network, *each).at["everyone", "gain"] for each in judged]
    silent = study.pupils["pupil"][::5]
    answers = study.nominations[~study.nominations["pupil"].isin(silent)]
    partial = diffusion.build_network(answers, study.pupils)
    listed = diffusion.select_targets(MODEL, partial, study.true_pupils, "greedy")
    return [*gains, listed["pupil"].isin(silent).mean()]


def _searches() -> Iterator[Row]:
    study = synthetic.make_study(random_state=1)
    pupils, network = study.pupils, diffusion.build_network(study.nominations, study.pupils)
    published, cells, gains = datasets.load_published("2_table3"), 0, []
    for fraction in (0.1, 0.15, 0.2):
        places = diffusion.count_targets(pupils, fraction)
        cells += (places.to_numpy() == published[f"{fraction:.0%}"]).sum()
        lists = [
            diffusion.select_targets(MODEL, network, pupils, name, fraction)["pupil"]
            for name in ("optimal", "greedy")
        ]
        scaled = pupils.assign(activity=1.53 * pupils["activity"] / pupils["activity"].mean())
        for group, room in scaled.groupby("group"):
            every = np.eye(len(room), dtype=bool)[
                list(combinations(range(len(room)), places[group]))
            ]
            chosen = [np.zeros(len(room)), *(room["pupil"].isin(each) for each in lists)]
            totals = _totals(network, room, np.vstack([*chosen, every.any(axis=1)]))
            gains.append(np.r_[totals[1:3], totals.max()] - totals[0])
    yield Row(task="Table 3", measure="cells equal", ours=cells, target="all 78", met=cells == 78)
    optimal, greedy, best = np.transpose(gains)
    yield Row(
        task='"optimal" against trying every set: the worst of 78 classes and fractions',
        measure="share of the best gain",
        ours=(optimal / best).min(),
        peer="the paper's greedy search",
        theirs=(greedy / best).min(),
        target="at least 0.999",
        met=(optimal / best).min() >= 0.999,
    )


def _totals(network: nx.DiGraph, room: pd.DataFrame, lists: np.ndarray) -> np.ndarray:
    """Each list's final total, by the NumPy peer, which shares no code with the search."""
    weights = nx.to_numpy_array(network, room["pupil"].tolist()).T
    shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    starts = room["activity"].to_numpy() * (1 + 0.17 * lists)
    settings = MODEL.threshold, MODEL.rate, MODEL.days
    return diffusion_numpy.last_day(shares, room["environment"].to_numpy(), starts, *settings).sum(
        1
    )
