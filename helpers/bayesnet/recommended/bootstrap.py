"""Which arcs would another sample of people have given too?"""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from helpers import checks
from helpers.bayesnet.networks.averaging import arc_strengths
from helpers.bayesnet.networks.model import NetworkModel, Problem, require_model
from helpers.repeat import Seed, repeat

MAX_RESAMPLES = 100_000  # hours of work, so more is a slip of the finger


def bootstrap_arcs(
    model: NetworkModel,
    survey: pd.DataFrame,
    n_resamples: int = 200,
    *,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Resample the raw rows, gaps and all, and learn the graph afresh from each resample.

    Parameters
    ----------
    model
        Only its settings are used.
    survey
        The table with its gaps. A table that was imputed first would vouch for its own guesses.
    n_resamples
        The number of graphs.
    random_state, n_jobs
        The seed of the resamples and fits, and the number of processes.

    Returns
    -------
    DataFrame
        One row for each pair that was ever joined: ``source`` and ``target`` in the commoner
        direction; ``strength``, the share of graphs that join them; and ``direction``, the share
        of those that point this way. A direction near 0.5 means that the data cannot tell.

    Examples
    --------
    >>> from helpers import bayesnet
    >>> study = bayesnet.synthetic.make_study(random_state=0)
    >>> model = bayesnet.StructuralEM(study.tiers, random_state=0)
    >>> arcs = bayesnet.bootstrap_arcs(model, study.survey, 3).set_index(["source", "target"])
    >>> arcs.loc[("habit_T2", "habit_T3")].tolist()
    [1.0, 1.0]
    """
    checks.require_whole("n_resamples", n_resamples, 1, MAX_RESAMPLES)
    require_model(model)
    problem = model._pose(survey)
    graphs = repeat(
        partial(_resampled_graph, model, problem),
        range(n_resamples),
        random_state=random_state,
        n_jobs=n_jobs,
        label="Bootstrap",
    )
    return arc_strengths(graphs, problem)


def _resampled_graph(
    model: NetworkModel, problem: Problem, _: int, rng: np.random.Generator
) -> np.ndarray:
    n_rows = len(problem.values)
    return model._learn_graph(
        problem.subset(rng.integers(n_rows, size=n_rows)), rng
    ).network.parents


def stable_network(model: NetworkModel, strengths: pd.DataFrame) -> nx.DiGraph:
    """The fitted model's arcs that most bootstrap graphs have too: the paper's stable findings.

    Parameters
    ----------
    model
        A fitted model.
    strengths
        As :func:`bootstrap_arcs` returns them.

    Returns
    -------
    networkx.DiGraph
        Each arc keeps its coefficients, and gains its ``strength`` and ``direction``.

    Examples
    --------
    >>> from helpers import bayesnet
    >>> study = bayesnet.synthetic.make_study(300)
    >>> model = bayesnet.StructuralEM(study.tiers).fit(study.survey)
    >>> strengths = bayesnet.bootstrap_arcs(model, study.survey, 3)
    >>> bayesnet.stable_network(model, strengths).edges["habit_T2", "habit_T3"]["strength"]
    1.0
    """
    require_model(model)
    check_is_fitted(model)
    checks.require_columns(strengths, ["source", "target", "strength", "direction"], "strengths")
    graph = nx.create_empty_copy(model.graph_)
    for arc in strengths[strengths["strength"] > 0.5].itertuples():
        ways = {
            (arc.source, arc.target): arc.direction,
            (arc.target, arc.source): 1 - arc.direction,
        }
        for ends, direction in ways.items():
            if model.graph_.has_edge(*ends):
                fitted = model.graph_.edges[ends]
                graph.add_edge(*ends, **fitted, strength=arc.strength, direction=direction)
    return graph
