"""Every public call of chapter 1, on a study that is denser and more skewed than the book's."""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import networkx as nx
from matplotlib.axes import Axes

from benchmarks.troubles.cascades import adoptions
from helpers import cascades
from helpers.cascades import evaluate, plots, synthetic


def _drawn(plot: Callable[..., Axes], *arguments: object) -> None:
    plot(*arguments).figure.canvas.draw()


def calls(scale: int) -> dict[str, Callable[[], object]]:
    """Some inputs grow faster than the people: there are 14 times the friendships, and the cascades
    hold more than ten times the possible parents. The larger study can also show more blocks than
    the smaller, so that ``InfluenceBlocks`` makes more sweeps. Laying out a network takes time in
    the square of its people.
    """
    make_study = partial(
        synthetic.make_study,
        12_000 * scale,
        n_people=123 * scale,
        n_others=131 * scale,
        degree=14,
        inbox_spread=1.2,
        non_wear=0.25,
        confounders=synthetic.CONFOUNDERS,
        random_state=11,
    )
    study = make_study()
    messages, steps = study.messages, study.steps
    make_cascades = partial(synthetic.make_cascades, study.network, study.influence, study.roles)
    events = make_cascades()
    seen = cascades.exposures_from_messages(messages, steps)
    spread = cascades.exposures_from_cascades(study.network, events)
    adopted = adoptions(0.1, seed=0, n_people=1000 * scale)
    tree = cascades.metis_hierarchy(seen)
    cpp = cascades.CPP(tree).fit(seen)
    model = cascades.InfluenceBlocks(random_state=0).fit(seen)
    background = model.background_
    assert background is not None
    shares = cascades.effectiveness(messages, steps, [1, 7, 30])
    total_steps = steps.groupby("person")["steps"].sum()
    false_alarms = partial(evaluate.false_alarms, n_studies=1, n_messages=10_000 * scale)
    recovery = partial(evaluate.recovery, [10_000 * scale], n_studies=1, n_people=123 * scale)

    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    wide = steps.pivot(index="person", columns="date", values="steps").reset_index()
    readers: dict[str, Callable[[], object]] = {}
    for name, table in {
        "read_messages": messages,
        "read_steps": steps,
        "read_steps (one column a day)": wide,
        "read_measurements": study.measurements,
        "read_friendships": study.friendships,
        "read_hierarchy": tree.reset_index(),
        "read_network": nx.to_pandas_edgelist(study.network),
        "read_events": events,
    }.items():
        table.to_csv(folder / f"{name}.csv", index=False)
        readers[name] = partial(getattr(cascades, name.split()[0]), folder / f"{name}.csv")

    drawings: dict[Callable[..., Axes], tuple[object, ...]] = {
        plots.comparisons: (cascades.effect_by_comparison(messages, steps),),
        plots.effectiveness: (shares,),
        plots.recorded_days: (steps,),
        plots.inboxes: (messages,),
        plots.network: (seen.arcs, cpp.labels_),
        plots.hierarchy: (tree, cpp.labels_),
        plots.communities: (cpp, steps),
        plots.by_role: (steps, "steps", study.roles),
        plots.influence: (model,),
        plots.membership: (model,),
        plots.false_alarms: (evaluate.false_alarms(n_studies=1),),
        plots.recovery: (evaluate.recovery([2_700], n_studies=2),),
    }
    return {
        **readers,
        "select_participants": lambda: cascades.select_participants(messages, steps),
        "effective_messages": lambda: cascades.effective_messages(messages, steps, 7),
        "effectiveness": lambda: cascades.effectiveness(messages, steps, [1, 7, 30]),
        "effect_on_steps": lambda: cascades.effect_on_steps(messages, steps),
        "effect_on_steps (randomised)": lambda: cascades.effect_on_steps(
            messages, steps, randomised=True
        ),
        "exposures_from_cascades (adoptions)": lambda: cascades.exposures_from_cascades(*adopted),
        "exposures_from_messages": lambda: cascades.exposures_from_messages(messages, steps),
        "exposures_from_cascades": lambda: cascades.exposures_from_cascades(study.network, events),
        "Exposures.arcs": lambda: seen.arcs,
        "Exposures.trials": lambda: seen.trials,
        "Exposures.traces": seen.traces,
        "Exposures.split": seen.split,
        "metis_hierarchy": lambda: cascades.metis_hierarchy(seen),
        "IndependentCascade.fit": lambda: cascades.IndependentCascade().fit(spread),
        "CPP.fit": lambda: cascades.CPP(tree).fit(seen),
        "CSI.fit": lambda: cascades.CSI(tree).fit(seen),
        "assign_roles": lambda: cascades.assign_roles(cpp.influence_),
        "detect_influence (messages)": lambda: cascades.detect_influence(seen),
        "detect_influence (cascades)": lambda: cascades.detect_influence(spread),
        "InfluenceBlocks.fit": lambda: cascades.InfluenceBlocks(random_state=0).fit(seen),
        "InfluenceBlocks.fit (cascades)": lambda: cascades.InfluenceBlocks().fit(spread),
        "Background.predict": lambda: background.predict(seen),
        "InfluenceBlocks.score": lambda: model.score(seen),
        "InfluenceBlocks.influence_interval": model.influence_interval,
        "InfluenceBlocks.person_roles": model.person_roles,
        "bmi": lambda: cascades.bmi(study.measurements),
        "wellness_score": lambda: cascades.wellness_score(study.measurements, steps),
        "friendship_clusters": lambda: cascades.friendship_clusters(study.friendships),
        "weighted_jaccard": lambda: cascades.weighted_jaccard(
            cpp.labels_, study.clusters, total_steps
        ),
        "evaluate.agreement": lambda: evaluate.agreement(model.labels_, study.roles),
        "evaluate.cross_validate": lambda: evaluate.cross_validate(seen, [1, 3], n_folds=2),
        "evaluate.false_alarms": false_alarms,
        "evaluate.power": lambda: evaluate.power([200 * scale], n_studies=1),
        "synthetic.make_programme": lambda: synthetic.make_programme(n_people=200 * scale),
        "evaluate.recovery": recovery,
        "synthetic.make_study": make_study,
        "synthetic.make_benchmark": lambda: synthetic.make_benchmark(
            10_000 * scale, n_people=123 * scale
        ),
        "synthetic.write_study": lambda: synthetic.write_study(folder / "study"),
        "synthetic.make_cascades": make_cascades,
        "synthetic.plant_influence": lambda: synthetic.plant_influence(messages, steps, 0.2),
        **{
            f"plots.{plot.__name__}": partial(_drawn, plot, *given)
            for plot, given in drawings.items()
        },
    }
