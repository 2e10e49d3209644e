"""What an analyst would write instead, with pandas, NumPy and R's fixest."""

import io
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd


def saito_with_pandas(network: pd.DataFrame, events: pd.DataFrame, rounds: int) -> float:
    """Join events to arcs with pandas, run Saito's EM in NumPy, and return the log-likelihood."""
    arcs = network.rename(columns={"source": "v", "target": "u"})
    log = events.rename(columns={"person": "u"})
    earlier = log.rename(columns={"u": "v", "time": "since"})
    # Joining only the arcs between active sites spares a table of 8 million failures.
    both = earlier.merge(arcs[arcs["u"].isin(log["u"])].reset_index(names="arc")).merge(log)
    active = arcs["v"].map(log["u"].value_counts()).fillna(0).to_numpy()
    failures = active - np.bincount(both["arc"], minlength=len(arcs))
    parents = both[both["since"] <= both["time"]]
    arc, trial = parents["arc"].to_numpy(), parents.groupby(["cascade", "u"]).ngroup().to_numpy()
    # An arc that never succeeded has probability 0, and needs no EM.
    live, arc = np.unique(arc, return_inverse=True)
    failures = failures[live]
    tries, p = failures + np.bincount(arc), np.ones(len(live))
    with np.errstate(divide="ignore"):
        for _ in range(rounds):
            hit = -np.expm1(np.bincount(trial, np.log1p(-p[arc])))
            p = np.minimum(np.bincount(arc, p[arc] / hit[trial]) / tries, 1)
        hit = -np.expm1(np.bincount(trial, np.log1p(-p[arc])))
    return float(np.log(hit).sum() + failures[failures > 0] @ np.log1p(-p[failures > 0]))


def comparisons_with_fixest(messages: pd.DataFrame, steps: pd.DataFrame) -> pd.DataFrame:
    """Return each comparison's estimate and standard error, and R's seconds without reading."""
    script = Path(__file__).with_name("cascades_fixest.R")
    with tempfile.TemporaryDirectory() as folder:
        messages.assign(date=messages["time"].dt.normalize()).to_csv(f"{folder}/messages.csv")
        steps.to_csv(f"{folder}/steps.csv")
        command = [os.environ.get("HEALTHBOOK_RSCRIPT", "Rscript"), str(script), folder]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    return pd.read_csv(io.StringIO(done.stdout))
