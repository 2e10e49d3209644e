"""Chapter 1: how often each method is right, on studies whose truth is known."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.harness import Break, Row
from benchmarks.troubles import cascades as troubles
from benchmarks.troubles.cascades import Tables
from helpers import cascades, datasets
from helpers.cascades import evaluate, synthetic
from helpers.cascades.recommended.detection import weigh_evidence
from helpers.errors import DataUnavailable

# Seeds that were not used while the methods were developed.
FIRST_SEED = 1000


def _seeds(n: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + n)


def _claims(effect: pd.DataFrame) -> pd.Series:
    return (effect["lower"] > 0) | (effect["upper"] < 0)


def _covers(effect: pd.DataFrame, truth: float) -> pd.Series:
    return (effect["lower"] <= truth) & (truth <= effect["upper"])


def _effects(studies: list[Tables], randomised: bool = False) -> pd.DataFrame:
    return pd.concat(cascades.effect_on_steps(*each, randomised=randomised) for each in studies)


def _fit(messages: pd.DataFrame, steps: pd.DataFrame) -> cascades.InfluenceBlocks:
    return cascades.InfluenceBlocks().fit(cascades.exposures_from_messages(messages, steps))


def _tables(study: synthetic.Study) -> Tables:
    return study.messages, study.steps


def _row(task: str, measure: str, ours: float, low: float = 0, high: float = np.inf) -> Row:
    target = f"{low:g} to {high:g}" if low else f"at most {high:g}"
    target = f"at least {low:g}" if np.isinf(high) else target
    return Row(task=task, measure=measure, ours=ours, target=target, met=bool(low <= ours <= high))


def targets() -> Iterator[Row]:
    """All studies are simulated, but for LifeSnaps' real steps, to which we add a known dose at
    random. A programme has 200 people, 120 days and about 7,000 messages. Roles are sought among
    123 people in three equal roles that cut across four circles of friends, over 300 days, and an
    ARI is the mean of eight studies. Every method runs with its defaults.
    """
    yield from _false_claims()
    yield from _true_effects()
    yield from _dose_on_real_steps()
    yield from _traits()
    yield from _adoption()
    yield from _roles()
    yield from _earlier_confounders()


def _false_claims() -> Iterator[Row]:
    for trouble in troubles.TROUBLES:
        studies = [troubles.programme(0, trouble, seed=seed) for seed in _seeds(100)]
        task = f"Useless messages, with {trouble}"
        claims = _claims(_effects(studies)).sum()
        yield _row(task, "false claims in 100, effect_on_steps", claims, high=5)
        # The first step of a fit, which is all that decides any_influence_.
        claims = sum(weigh_evidence(cascades.exposures_from_messages(*s))[0] for s in studies)
        yield _row(task, "false claims in 100, any_influence_", claims, high=5)


def _true_effects() -> Iterator[Row]:
    for trouble in [[], ["drift"], ["coach"]]:
        for truth in [400, -400]:
            found = _effects([troubles.programme(truth, *trouble, seed=s) for s in _seeds(100)])
            task = f"{truth:+} steps a message, with {''.join(trouble) or 'no confounder'}"
            right = (_covers(found, truth) & _claims(found)).sum()
            yield _row(task, "studies of 100 that cover it and find it", right, 80)


def _dose_on_real_steps() -> Iterator[Row]:
    try:
        steps = datasets.load_lifesnaps()
    except DataUnavailable as reason:
        print(f"Skipping LifeSnaps: {reason}")
        return
    found = _effects([troubles.prompted(steps, 500, seed) for seed in _seeds(1000)], True)
    for lag, truth in [(0, 500), (1, 0)]:
        task = f"500 steps on the day of a random prompt, on LifeSnaps, lag {lag}"
        coverage = _covers(found.loc[[lag]], truth).mean()
        yield _row(task, "coverage of 1,000 95% intervals", coverage, 0.93, 0.97)


def _name_influencers(n_studies: int) -> pd.DataFrame:
    people = []
    for seed in _seeds(n_studies):
        messages, steps, truth = troubles.crossed_traits(seed)
        people.append(
            truth.assign(named=_fit(messages, steps).person_roles()["role"] == "influencer")
        )
    return pd.concat(people)


def _traits() -> Iterator[Row]:
    people = _name_influencers(20)
    named, true = people["named"], people["moves_others"]
    task = "Two traits that cut across each other, 60 people for a year, 20 studies"
    yield _row(
        task, "share of named influencers who move nobody", 1 - true[named].mean(), high=0.08
    )
    yield _row(task, "share of true influencers who are named", named[true].mean(), 0.5)


def _adoption() -> Iterator[Row]:
    for truth in [0.0, 0.1]:
        logs = (troubles.adoptions(truth, seed) for seed in _seeds(20))
        models = [
            cascades.InfluenceBlocks().fit(cascades.exposures_from_cascades(*x)) for x in logs
        ]
        error = np.abs([model.overall_influence_ - truth for model in models])
        task = f"Adoption at a rising base rate, true influence {truth:.2f}, 20 studies"
        yield _row(task, "mean error", error.mean(), high=0.03)
        yield Row(task=task, measure="largest error", ours=error.max())


def _roles() -> Iterator[Row]:
    for size, target in [(0, 0.95), (30_000, 0.80), (10_000, 0.55), (2_700, None)]:
        ours, printed, covered, unnamed = [], [], [], 0
        for seed in range(8):
            study = synthetic.make_benchmark(size or 1000, random_state=seed)
            seen: cascades.Exposures = cascades.exposures_from_messages(*_tables(study))
            if not size:
                events = synthetic.make_cascades(
                    study.network, study.influence, study.roles, random_state=seed
                )
                seen = cascades.exposures_from_cascades(study.network, events)
            model = cascades.InfluenceBlocks(random_state=seed).fit(seen)
            ours.append(evaluate.agreement(model.labels_, study.roles))
            printed.append(evaluate.agreement(cascades.CPP().fit(seen).labels_, study.roles))
            unnamed += model.person_roles()["role"].isna().all()
            if model.n_blocks_ == 3:
                lower, upper = (end.to_numpy() for end in model.influence_interval())
                covered.append((lower <= synthetic.INFLUENCE) & (upper >= synthetic.INFLUENCE))
        task = f"Roles from {size:,} messages" if size else "Roles from 300 cascades"
        if not target:
            yield Row(task=task, measure="studies of 8 with no roles reported", ours=unnamed)
            continue
        yield Row(
            task=task,
            measure="ARI",
            ours=float(np.mean(ours)),
            peer="CPP as printed",
            theirs=float(np.mean(printed)),
            target=f"at least {target:.2f}",
            met=bool(np.mean(ours) >= target),
        )
        yield Row(task=task, measure="coverage of 95% intervals of p", ours=float(np.mean(covered)))


def _earlier_confounders() -> Iterator[Row]:
    alarms = evaluate.false_alarms(n_studies=30, random_state=FIRST_SEED)
    for name, studies in alarms.groupby("null", sort=False):
        rate = studies.groupby("background")["any_influence"].mean()
        yield Row(
            task=f"No influence among 123 people, confounded by {name}",
            measure="share of false alarms in 30 studies",
            ours=rate["by trial"],
            peer="constant background",
            theirs=rate["constant"],
            target="at most 0.1",
            met=bool(rate["by trial"] <= 0.1),
        )
    confounded = partial(evaluate.recovery, confounders=synthetic.CONFOUNDERS)
    ari = confounded([30_000])["ari"].mean()
    yield Row(task="Roles from 30,000 messages, all four confounders", measure="ARI", ours=ari)
    studies = confounded([10_000], n_studies=10, influence=0.1)
    found = (studies["any_influence"] & (studies["z"] > 0)).sum()
    task = "True 0.10, 10,000 messages, all four confounders"
    yield _row(task, "studies of 10 that find it", found, 9)


def _hidden_mood(seed: int) -> Tables:
    confounders = synthetic.CONFOUNDERS
    return _tables(
        synthetic.make_benchmark(10_000, influence=0.0, confounders=confounders, random_state=seed)
    )


def _programme(effect: float | dict[int, float], *names: str) -> Callable[[int], Tables]:
    return lambda seed: troubles.programme(effect, *names, seed=seed)


_NOTHING = "Nothing: the default allows for it."
_ON_STEPS = [
    ("Useless messages; keenness drifts", _programme(0, "drift"), _NOTHING),
    ("Useless messages; illness", _programme(0, "illness"), _NOTHING),
    ("Useless messages; shared holidays", _programme(0, "holidays"), _NOTHING),
    ("Useless messages; local weather", _programme(0, "weather"), _NOTHING),
    ("Useless messages; a coach writes after low days", _programme(0, "coach"), _NOTHING),
    ("Useless messages answer low days, many without a count", troubles.unworn_low_days, _NOTHING),
    ("Useless messages; congratulations", _programme(0, "congratulations"), "Keep the lag at 1."),
    ("Each message takes 400 steps away", _programme(-400), "Read the sign of the interval."),
    (
        "Useless messages; drift and a coach together",
        _programme(0, "drift", "coach"),
        "Distrust a small effect when the three comparisons lie far apart. Randomise.",
    ),
    (
        "Useless messages; friends answer a low mood that keen walkers' steps hide",
        _hidden_mood,
        "No count of steps shows this. Distrust a small harm, and randomise.",
    ),
    (
        "Useless get-well messages: friends write to the ill",
        _programme(0, "sympathy"),
        "Leave out days of illness if you know them. Distrust comparisons that disagree.",
    ),
    (
        "Each message adds 300 steps on each of four days",
        _programme(dict.fromkeys([1, 2, 3, 4], 300)),
        "The past is no fair comparison here. Ask for more lags, and randomise.",
    ),
    (
        "Each message adds 800 steps on its own day only; not declared as randomised",
        _programme({0: 800}),
        "The next day can look harmed. If chance chose the days, pass `randomised=True`.",
    ),
]


def breaks() -> Iterator[Break]:
    """A row is 50 simulated studies, most of them of 200 people, 120 days
    and about 7,000 messages. "As printed" is the paper's Figure 1: the share of messages after
    which steps rose, against that share on any day. "Recommended" is `effect_on_steps`, with its
    mean estimate and the number of studies whose interval excludes zero. The last two rows are
    20 studies each, and about `InfluenceBlocks` beside CPP.
    """
    for trouble, make, advice in _ON_STEPS:
        studies = [make(seed) for seed in _seeds(50)]
        yield Break(
            trouble=trouble,
            printed=_figure_one(studies),
            recommended=_summary(_effects(studies)),
            advice=advice,
        )
    studies = [troubles.programme({0: 400}, seed=seed) for seed in _seeds(50)]
    yield Break(
        trouble="Randomised prompts add 400 steps on the same day",
        printed=_figure_one(studies),
        recommended=_summary(_effects(studies, randomised=True).loc[[0]]),
        advice="Pass `randomised=True`.",
    )
    yield _break_of_traits()
    yield _break_of_adoption()


def _figure_one(studies: list[Tables]) -> str:
    after, anyway = pd.concat(cascades.effectiveness(*each, lag=0) for each in studies).mean()
    return f"{after:.0%} effective, against {anyway:.0%}"


def _summary(effect: pd.DataFrame) -> str:
    gain, harm = (effect["lower"] > 0).sum(), (effect["upper"] < 0).sum()
    return f"{round(effect['estimate'].mean()):+} steps; a gain claimed in {gain}, a loss in {harm}"


def _break_of_traits() -> Break:
    people, printed = _name_influencers(20), []
    for seed in _seeds(20):
        messages, steps, truth = troubles.crossed_traits(seed)
        cpp = cascades.CPP().fit(cascades.exposures_from_messages(messages, steps, lag=0))
        printed.extend(truth["moves_others"][cpp.labels_.map(cpp.roles_) == "influencer"])
    named = people["moves_others"][people["named"]]
    return Break(
        trouble="Who moves others and who is moved cut across each other (60 people, a year)",
        printed=f"{printed.count(False)} of {len(printed)} named influencers move nobody",
        recommended=f"{(~named).sum()} of {len(named)} move nobody",
        advice="Take roles from `person_roles`, not from the blocks.",
    )


def _break_of_adoption() -> Break:
    printed, answers = [], []
    for seed in _seeds(20):
        log = troubles.adoptions(0.0, seed)
        every_neighbour = cascades.exposures_from_cascades(*log, min_delay=0)
        printed.append(cascades.CPP(n_blocks=1).fit(every_neighbour).influence_.iat[0, 0])
        answers.append(vars(cascades.detect_influence(cascades.exposures_from_cascades(*log))))
    found = pd.DataFrame(answers)
    return Break(
        trouble="1,000 people adopt at a rising base rate, with no influence",
        printed=f"Influence {np.mean(printed):.2f}",
        recommended=f"Influence {found['probability'].mean():.2f}; claimed in "
        f"{found['any_influence'].sum()}",
        advice="Friends who are alike, or who share a clinic, still look like influence.",
    )
