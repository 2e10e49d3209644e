"""How often the analysis of a trial is right: on real trials, and where the truth is known."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from statsmodels.formula.api import ols
from statsmodels.regression.linear_model import OLS

from benchmarks.harness import Break, Row
from benchmarks.troubles.trials import OUTCOME, Simulated, mediated, trial
from helpers import InputError, bayesnet, datasets

COVERAGE_STUDIES, BREAK_STUDIES = 1000, 200
CASES: dict[str, dict[str, Any]] = {
    "Leaving by chance": {},
    "Leaving when doing badly": {"leaving": "when doing badly"},
    "20 clusters": {"schools": 20, "people": 600},
    "A yes/no outcome": {"outcome": "yes/no"},
    "A skewed outcome": {"outcome": "skewed"},
    "60 people": {"people": 60},
}


def targets() -> Iterator[Row]:
    """Real trials beside their references, and the coverage of 95% intervals in simulated ones.

    The references are mmrm's and lavaan's fits, the vignette of the R package rbmi, and a jackknife
    that fits again without each school. Each coverage is over 1,000 studies, so chance moves it by
    about 0.7 points. Unless its row says otherwise, a study has 300 people and three follow-ups,
    and a third leave by chance. Mediation has standardised paths of 0.3, and people leave more
    often when the mediator is low. The odd study whose baseline is refused as unbalanced is
    analysed again with `baseline=`.
    """
    yield from real_trials()
    for case, settings in CASES.items():
        studies = [trial(seed, **settings) for seed in range(COVERAGE_STUDIES)]
        yield _coverage(case, map(_effect, studies), studies[0].truth["total"])
    studies = [trial(seed, leaving="when doing badly") for seed in range(COVERAGE_STUDIES)]
    case = "Leaving when doing badly, by 10 pooled imputations"
    yield _coverage(case, map(_pooled, studies), studies[0].truth["total"])
    studies = [mediated(seed) for seed in range(COVERAGE_STUDIES)]
    paths = [_paths(study) for study in studies]
    for path in ("direct", "indirect"):
        found = (table.loc[path] for table in paths)
        yield _coverage(f"The {path} effect", found, studies[0].truth[path])


def real_trials() -> Iterator[Row]:
    def analyse(call: Callable, survey: pd.DataFrame, *names: Any, **settings: Any) -> Any:
        model = bayesnet.StructuralEM(bayesnet.tiers_from_waves(survey))
        return call(model, survey, *names, **settings)

    effect = partial(analyse, bayesnet.treatment_effect)
    depression = partial(effect, datasets.load_antidepressant(), "arm", "depression_week_6")
    yield from _beside("Antidepressant trial", depression().iloc[0], "mmrm", -2.802, 1.114)
    jumped = depression(leavers="like reference").iloc[0]
    yield from _beside("The same, jump to reference", jumped, "rbmi", -2.126, 0.858)

    pupils = datasets.load_tvsfp().drop(columns="television")
    by_school = effect(pupils, "curriculum", "knowledge_post", cluster="school").iloc[0]
    yield from _beside("TVSFP, by school", by_school, "refitting", *_by_refitting(pupils))

    names = "arm", "depression_T2", ["confidence_T1"]
    paths = analyse(bayesnet.mediation, datasets.load_jobs(), *names).loc["workshop"]
    lavaan = {
        "total": (-0.0463, 0.0415),
        "direct": (-0.0354, 0.0405),
        "indirect": (-0.0109, 0.0092),
    }
    for path, figures in lavaan.items():
        yield from _beside(f"JOBS II, {path} effect", paths.loc[path], "lavaan", *figures)


def _by_refitting(pupils: pd.DataFrame) -> tuple[float, float]:
    def slope(rows: pd.DataFrame) -> float:
        return ols("knowledge_post ~ curriculum + knowledge_pre", rows).fit().params["curriculum"]

    without = pd.Series([slope(pupils[pupils["school"] != s]) for s in pupils["school"].unique()])
    return slope(pupils), without.std(ddof=0) * (len(without) - 1) ** 0.5


def _beside(task: str, ours: pd.Series, peer: str, estimate: float, error: float) -> Iterator[Row]:
    row = partial(Row, task=task, peer=peer)
    mine = ours["estimate"]
    met = bool(abs(mine - estimate) <= 0.01)
    yield row(measure="effect", ours=mine, theirs=estimate, target="within 0.01", met=met)
    mine = ours["standard_error"]
    met = bool(abs(mine / error - 1) <= 0.03)
    yield row(measure="standard error", ours=mine, theirs=error, target="within 3%", met=met)


def _coverage(task: str, results: Iterable[pd.Series], truth: float) -> Row:
    share = 1 - _share_excluding(results, truth)
    return Row(
        task=task,
        measure="coverage of 95% intervals",
        ours=share,
        target="0.93 to 0.97",
        met=0.93 <= round(share, 6) <= 0.97,
    )


def _share_excluding(results: Iterable[pd.Series], value: float = 0) -> float:
    table = pd.DataFrame(list(results))
    return float(((table["lower"] > value) | (table["upper"] < value)).mean())


def _analyse(call: Callable, study: Simulated, survey: pd.DataFrame, **settings: Any) -> Any:
    """The default analysis; or, as its refusal asks, with the baseline spelt out."""
    with suppress(InputError):
        return call(study.model, survey, "arm", OUTCOME, **settings)
    baseline = [name for name in ("age", "score_T0") if name in survey]
    return call(study.model, survey, "arm", OUTCOME, baseline=baseline, **settings)


def _effect(study: Simulated, **settings: Any) -> pd.Series:
    cluster = "school" if "school" in study.survey else None
    call = partial(bayesnet.treatment_effect, cluster=cluster, **settings)
    return _analyse(call, study, study.survey).iloc[0]


def _paths(study: Simulated) -> pd.DataFrame:
    found = _analyse(bayesnet.mediation, study, study.survey, through=["intention_T1"])
    return found.loc["programme"]


def _pooled(study: Simulated) -> pd.Series:
    def regression(table: pd.DataFrame) -> Any:
        x = np.column_stack([table["arm"] == "programme", np.ones(len(table)), table["score_T0"]])
        return OLS(table[OUTCOME].to_numpy(), x).fit()

    tables = study.model.fit(study.survey).impute(study.survey, n_draws=10)
    return bayesnet.pool(tables, regression).iloc[0]


def _printed(study: Simulated) -> Any:
    model = bayesnet.StructuralEM.as_published(study.model.tiers, roots=["arm"])
    return model.fit(study.survey.drop(columns="school", errors="ignore"))


def _route(study: Simulated) -> bool:
    return nx.has_path(_printed(study).graph_, "arm", OUTCOME)


def breaks() -> Iterator[Break]:
    """The effect of an arm, in 200 simulated trials a row.

    Unless its row says otherwise, a trial has 300 people and three follow-ups, a third leave, and
    the programme does nothing on average. The paper gives no interval for an effect, so its finding
    is a route from the arm to the outcome in its network. Ours is a 95% interval without zero,
    which should happen in 5%.
    """

    def under_the_null(**settings: Any) -> tuple[list[Simulated], str, str]:
        studies = [trial(seed, effect=0, **settings) for seed in range(BREAK_STUDIES)]
        printed = f"A route in {sum(map(_route, studies)) / len(studies):.0%}"
        return studies, printed, f"A finding in {_share_excluding(map(_effect, studies)):.0%}"

    _, printed, recommended = under_the_null(leaving="when doing badly")
    yield Break(
        trouble="People leave the programme after a bad result, which was recorded",
        printed=printed,
        recommended=recommended,
        advice="Keep the interim measurements in the table: they inform the gaps.",
    )
    studies, printed, recommended = under_the_null(leaving="by the unseen outcome")
    jumped = _share_excluding(_effect(study, leavers="like reference") for study in studies)
    shifted = _share_excluding(_effect(study, shift=-1) for study in studies)
    yield Break(
        trouble="People leave the programme because of the outcome that is then not seen",
        printed=printed,
        recommended=f"{recommended}; {jumped:.0%} with jump to reference; {shifted:.0%} with a "
        "shift of one standard deviation",
        advice="No data can show this. Report `tipping_point`, and follow the leavers up.",
    )
    studies, printed, recommended = under_the_null(leaving="when doing badly", uneven=0.6)
    shared = _share_excluding(_effect(study, by_arm=False) for study in studies)
    yield Break(
        trouble="The programme helps those who start low and harms the others, and people leave "
        "it when doing badly",
        printed=printed,
        recommended=f"{recommended}; {shared:.0%} with `by_arm=False`, the usual mixed model",
        advice="Let each arm fill its own gaps: the default does, where the data ask for it.",
    )
    _, printed, recommended = under_the_null(schools=20, people=600)
    yield Break(
        trouble="Twenty schools were randomised whole, with 600 pupils",
        printed=printed,
        recommended=f"{recommended}, with `cluster=`",
        advice="Keep the schools' column in the table: without `cluster=` it is then refused.",
    )
    _, printed, recommended = under_the_null(leaving="when doing badly", outcome="yes/no")
    yield Break(
        trouble="People leave when doing badly, and only a yes or no was recorded of how they did",
        printed=printed,
        recommended=recommended,
        advice="Keep the score behind the yes or no in the table.",
    )
    yield _hidden_cause()
    yield _misplaced_variable()


def _hidden_cause() -> Break:
    studies = [mediated(seed, b=0, hidden=0.4) for seed in range(BREAK_STUDIES)]
    route = ["arm", "intention_T1", OUTCOME]
    printed = sum(nx.is_path(_printed(study).graph_, route) for study in studies) / len(studies)
    found = _share_excluding(_paths(study).loc["indirect"] for study in studies)
    return Break(
        trouble="The programme works, but not through the mediator; something unmeasured moves "
        "both mediator and outcome",
        printed=f"A route through it in {printed:.0%}",
        recommended=f"An indirect effect in {found:.0%}",
        advice="Measure such causes at baseline. Only the total effect rests on the lottery.",
    )


def _misplaced_variable() -> Break:
    tiers, effect = [["arm", "age", "score_T0", "score_T1"], ["score_T2"], [OUTCOME]], 0.5
    model, estimates, routes = bayesnet.StructuralEM(tiers, roots=["arm"]), [], 0
    for seed in range(BREAK_STUDIES):
        study = trial(seed, people=120, effect=effect)
        routes += _route(Simulated(study.survey, model, study.truth))
        with suppress(InputError):
            table = bayesnet.treatment_effect(model, study.survey, "arm", OUTCOME)
            estimates.append(table["estimate"].iloc[0])
    return Break(
        trouble=f"A follow-up stands in the first tier; 120 people, and a true effect of {effect}",
        printed=f"A route in {routes / BREAK_STUDIES:.0%}",
        recommended=f"Refused in {1 - len(estimates) / BREAK_STUDIES:.0%}; otherwise an effect of "
        f"{sum(estimates) / len(estimates):.2f}",
        advice="Read the report's list of what was adjusted for. End each later name in its wave.",
    )
