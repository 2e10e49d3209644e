"""The same disease map from R's mgcv and from GPBoost.

Each takes a table by area of ``cases`` (NaN where unsurveyed), ``size``, ``covariate``, ``x`` and
``y``, and returns its seconds and a table with each area's ``estimate``.
"""

import os
import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import timed

RSCRIPT = os.environ.get("HEALTHBOOK_RSCRIPT") or shutil.which("Rscript")
HAS_GPBOOST = find_spec("gpboost") is not None


def as_table(*tables: pd.DataFrame) -> pd.DataFrame:
    """Join cases, coordinates, one covariate and sizes."""
    return pd.concat(tables, axis=1).set_axis(["cases", "x", "y", "covariate", "size"], axis=1)


def mgcv(areas: pd.DataFrame, family: str, fitter: str) -> tuple[float, pd.DataFrame]:
    """The seconds are R's own, without its start."""
    script = Path(__file__).with_name("topics_mgcv.R")
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "given.csv"), Path(folder, "found.csv")
        areas.to_csv(given, index=False)
        command = [str(part) for part in (RSCRIPT, script, given, found, family, fitter)]
        one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run(command, check=True, env=os.environ | one_thread)
        result = pd.read_csv(found).set_axis(areas.index)
    return result["seconds"].iloc[0], result


def gpboost(areas: pd.DataFrame, family: str) -> tuple[float, pd.DataFrame]:
    from gpboost import GPModel

    seen = areas["cases"].notna().to_numpy()
    points, groups = areas[["x", "y"]].to_numpy(), np.arange(len(areas))
    columns = np.column_stack([np.ones(len(areas)), areas["covariate"]])
    cases, size = areas.loc[seen, ["cases", "size"]].to_numpy().T
    is_poisson = family == "poisson"

    def estimate() -> np.ndarray:
        model = GPModel(
            likelihood="poisson" if is_poisson else "binomial_logit",
            weights=None if is_poisson else size,
            group_data=groups[seen],
            gp_coords=points[seen],
            cov_function="matern",
            cov_fct_shape=1.5,
            num_parallel_threads=1,
        )
        if is_poisson:
            model.fit(cases, columns[seen], offset=np.log(size))
        else:
            model.fit(cases / size, columns[seen])
        return model.predict(
            group_data_pred=groups,
            gp_coords_pred=points,
            X_pred=columns,
            offset_pred=np.zeros(len(areas)) if is_poisson else None,
            predict_var=True,
        )["mu"]

    seconds, estimates = timed(estimate, repeats=1)
    return seconds, pd.DataFrame({"estimate": estimates}, areas.index)
