"""How good is a network? Against a known graph, and on people it has not seen."""

from collections.abc import Mapping
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from scipy import stats

from helpers import checks
from helpers.bayesnet.networks.graphs import class_of
from helpers.bayesnet.networks.model import NetworkModel, Problem, prepare_rows, require_model
from helpers.errors import InputError
from helpers.repeat import Seed, generator, repeat


def compare_graphs(graph: nx.DiGraph, truth: nx.DiGraph) -> pd.Series:
    """Count the pairs of variables on which a learnt graph and the true one differ.

    Directions are compared between equivalence classes under the truth's tiers and roots, so a
    direction that no data could tell is never an error.

    Parameters
    ----------
    graph, truth
        Directed graphs with the same nodes.

    Returns
    -------
    Series
        Adjacencies ``found``, ``missed`` and ``false``; those found but ``misdirected``; and the
        structural Hamming distance ``shd``, the sum of the three kinds of error.

    Examples
    --------
    >>> import networkx as nx
    >>> from helpers import bayesnet
    >>> truth = nx.DiGraph([("a", "b"), ("b", "c")])
    >>> int(bayesnet.evaluate.compare_graphs(truth.reverse(), truth)["shd"])
    0
    """
    ours, theirs = class_of(graph, truth), class_of(truth, truth)
    joined, truly_joined = np.triu(ours | ours.T), np.triu(theirs | theirs.T)
    differ = np.triu((ours != theirs) | (ours != theirs).T)
    counts = {
        "found": joined & truly_joined,
        "missed": truly_joined & ~joined,
        "false": joined & ~truly_joined,
        "misdirected": joined & truly_joined & differ,
        "shd": differ,
    }
    return pd.Series({name: int(pairs.sum()) for name, pairs in counts.items()})


def cross_validate(
    models: Mapping[str, NetworkModel],
    survey: pd.DataFrame,
    n_folds: int = 10,
    *,
    cells: str = "observed",
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """The mean log-likelihood of held-out rows: one row per fold, one column per model.

    Every model gets the same folds, and treats its gaps inside each training set.

    Parameters
    ----------
    models
        Unfitted or fitted models by name. Only their settings are used.
    survey
        One row per person.
    n_folds
        The number of folds.
    cells
        ``"observed"`` scores what people really answered. ``"imputed"`` also scores each model's
        own guesses at the held-out gaps; it is here to show how that misleads.
    random_state, n_jobs
        The seed of the folds and fits, and the number of processes.

    Returns
    -------
    DataFrame
        Fold x model. Higher is better.

    Examples
    --------
    >>> from helpers import bayesnet
    >>> study = bayesnet.synthetic.make_study(500, random_state=0)
    >>> models = {"mean": bayesnet.MeanImputation(study.tiers),
    ...           "soft": bayesnet.StructuralEM(study.tiers)}
    >>> bayesnet.evaluate.cross_validate(models, study.survey, 3).mean().idxmax()
    'soft'
    """
    checks.require_choice("cells", cells, ["observed", "imputed"])
    if not isinstance(models, Mapping) or not models:
        raise InputError('models must be a dict of models by name: {"soft": StructuralEM(...)}.')
    for model in models.values():
        require_model(model)
    posed = [(model, model._pose(survey)) for model in models.values()]
    layout = posed[0][1].layout
    if any(problem.layout != layout for _, problem in posed):
        raise InputError(
            "The models differ in their tiers or in which columns are categories, so their "
            "likelihoods cannot be compared. Give them the same tiers and roots."
        )
    n_rows = len(posed[0][1].values)
    checks.require_whole("n_folds", n_folds, 2, n_rows)
    rng = generator(random_state)
    fold_of = rng.permutation(n_rows) % n_folds
    task = partial(_score_fold, posed, fold_of, cells)
    scores = repeat(task, range(n_folds), random_state=rng, n_jobs=n_jobs, label="Folds")
    return pd.DataFrame(scores, columns=list(models)).rename_axis("fold")


def _score_fold(
    posed: list[tuple[NetworkModel, Problem]],
    fold_of: np.ndarray,
    cells: str,
    fold: int,
    rng: np.random.Generator,
) -> list[float]:
    scores, seed = [], rng.integers(2**32)
    for model, problem in posed:
        training = problem.subset(np.flatnonzero(fold_of != fold))
        network = model._solve(training, np.random.default_rng(seed)).network
        rows = prepare_rows(problem.values[fold_of == fold], problem.layout)
        if cells == "imputed":
            rows = prepare_rows(rows.best_guess(network), problem.layout)
        scores.append(float(rows.log_likelihood(network).mean()))
    return scores


def compare_folds(scores: pd.DataFrame, against: str | None = None) -> pd.DataFrame:
    """Compare each model of :func:`cross_validate` with one of them (by default the best).

    Training sets overlap, so the test is somewhat too ready to call a difference significant.

    Parameters
    ----------
    scores
        Fold x model.
    against
        The model to compare with.

    Returns
    -------
    DataFrame
        Each model's ``mean``, its ``difference`` from that model, the folds in which it was
        ``ahead``, and the ``p_value`` of a paired t-test over the folds.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import bayesnet
    >>> scores = pd.DataFrame({"mean": [-5.0, -6.0, -5.5], "soft": [-4.0, -5.2, -4.6]})
    >>> bayesnet.evaluate.compare_folds(scores, "mean")["ahead"].to_dict()
    {'mean': 0, 'soft': 3}
    """
    against = scores.mean().idxmax() if against is None else against
    checks.require_choice("against", against, scores.columns)
    differences = scores.sub(scores[against], axis=0)
    t_value = differences.mean() / differences.sem()
    return pd.DataFrame(
        {
            "mean": scores.mean(),
            "difference": differences.mean(),
            "ahead": (differences > 0).sum(),
            "p_value": 2 * stats.t.sf(t_value.fillna(0).abs(), len(scores) - 1),
        }
    )
