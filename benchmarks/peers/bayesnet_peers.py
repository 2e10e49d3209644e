"""bnlearn and scikit-learn on the same tables as ours, and pgmpy's benchmark networks."""

import os
import shutil
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from helpers.bayesnet.synthetic import Study

RSCRIPT = os.environ.get("HEALTHBOOK_RSCRIPT") or shutil.which("Rscript")


@cache
def has_bnlearn() -> bool:
    command = [str(RSCRIPT), "-e", "library(bnlearn)"]
    found = RSCRIPT is not None and shutil.which(RSCRIPT) is not None
    return found and subprocess.run(command, capture_output=True).returncode == 0


def processor_seconds(call: Callable[[], object]) -> float:
    """The clock that R is read by, so that a busy machine favours neither side."""
    with threadpool_limits(limits=1):
        start = time.process_time()
        call()
        return time.process_time() - start


def backward_arcs(tiers: list[list[str]]) -> list[tuple[str, str]]:
    tier_of = {name: at for at, tier in enumerate(tiers) for name in tier}
    return [(a, b) for a in tier_of for b in tier_of if tier_of[a] > tier_of[b]]


def bnlearn(table: pd.DataFrame, tiers: list[list[str]], method: str) -> tuple[float, nx.DiGraph]:
    """The processor seconds of the fit alone, measured inside R, and the graph."""
    kind = "discrete" if (table.dtypes == "category").all() else "gaussian"
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "table.csv"), index=False)
        forbidden = pd.DataFrame(backward_arcs(tiers), columns=["from", "to"])
        forbidden.to_csv(Path(folder, "forbidden.csv"), index=False)
        script = Path(__file__).with_name("bayesnet_bnlearn.R")
        run = subprocess.run(
            [str(RSCRIPT), str(script), folder, kind, method],
            capture_output=True,
            text=True,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
        if run.returncode:
            raise RuntimeError(f"bnlearn failed: {run.stderr}")
        arcs = pd.read_csv(Path(folder, "arcs.csv"), dtype=str)
    graph = nx.DiGraph(arcs.to_numpy().tolist())
    graph.add_nodes_from(table.columns)
    return float(run.stdout), graph


def sklearn_imputation(table: np.ndarray, n_sweeps: int, rng: np.random.Generator) -> np.ndarray:
    """The chained equations of `MultipleImputation`, with scikit-learn's trees."""
    gaps, filled = np.isnan(table), table.astype(np.float32)
    for column, gap in zip(filled.T, gaps.T, strict=True):
        column[gap] = rng.choice(column[~gap], gap.sum())
    for at in [*np.flatnonzero(gaps.any(axis=0))] * n_sweeps:
        others, gap = np.delete(filled, at, axis=1), gaps[:, at]
        tree = DecisionTreeClassifier(min_samples_leaf=5, random_state=0)
        tree.fit(others[~gap], filled[~gap, at], check_input=False)
        shares = tree.predict_proba(others[gap], check_input=False).cumsum(axis=1)
        filled[gap, at] = tree.classes_[(shares[:, :-1] < rng.random((gap.sum(), 1))).sum(axis=1)]
    return filled


def standard_study(name: str, n_people: int, seed: int) -> Study:
    """A sample from ALARM or ECOLI70, with a fifth of its cells removed at random."""
    from pgmpy.utils import get_example_model

    with warnings.catch_warnings(action="ignore"):  # its successor needs a network connection
        model = get_example_model(name)
        quiet = {"show_progress": False} if name == "alarm" else {}
        complete = model.simulate(n_samples=n_people, seed=seed, **quiet)
    complete = pd.DataFrame(complete[sorted(model.nodes)])
    if name == "alarm":
        complete = complete.astype(str).astype("category")
    survey = complete.mask(np.random.default_rng(seed).random(complete.shape) < 0.2)
    graph = nx.DiGraph(list(model.edges))
    return Study(survey, complete, [list(complete.columns)], graph, pd.Series(dtype=float))
