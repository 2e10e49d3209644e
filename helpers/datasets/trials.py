"""Three real trials with published analyses: one with drop-out, a mediator, and whole schools."""

import warnings

import pandas as pd
import rdata

from helpers.bayesnet.data.waves import to_wide
from helpers.datasets.sources import fetch


def load_antidepressant() -> pd.DataFrame:
    """A depression trial with drop-out, from the Drug Information Association's working group.

    The drug arm is a masked mix of arms, so this is a benchmark, and no finding about a drug.

    Returns
    -------
    DataFrame
        A row for each of 172 patients: ``arm`` (drug or placebo), and the Hamilton score at weeks
        0, 1, 2, 4 and 6, named like ``depression_week_6``. NaN marks a missed visit.

    Examples
    --------
    >>> from helpers import datasets
    >>> datasets.load_antidepressant().shape
    (172, 6)
    """
    visits = _read("antidepressant/antidepressant_data.rda")
    weeks = {"4": "week_1", "5": "week_2", "6": "week_4", "7": "week_6"}
    long = pd.DataFrame(
        {
            "id": visits["PATIENT"].astype(str),
            "wave": visits["VISIT"].astype(str).map(weeks),
            "arm": visits["THERAPY"].astype(str).str.lower(),
            "depression_week_0": visits["BASVAL"],
            "depression": visits["HAMDTL17"],
        }
    )
    return to_wide(long)


def load_jobs() -> pd.DataFrame:
    """JOBS II (Vinokur and Schul 1997): a workshop for people who had lost their job.

    Its publisher offers these data for teaching only.

    Returns
    -------
    DataFrame
        A row for each of 899 people, with no gaps: ``arm`` (workshop or control), ``age``, ``sex``,
        ``hardship_T0``, ``depression_T0``, confidence in job seeking as ``confidence_T1``, and
        ``depression_T2``.

    Examples
    --------
    >>> from helpers import datasets
    >>> datasets.load_jobs().shape
    (899, 7)
    """
    people = _read("jobs/jobs.RData")
    columns = {
        "arm": people["treat"].map({0: "control", 1: "workshop"}),
        "age": people["age"],
        "sex": people["sex"].map({0: "male", 1: "female"}),
        "hardship_T0": people["econ_hard"],
        "depression_T0": people["depress1"],
        "confidence_T1": people["job_seek"],
        "depression_T2": people["depress2"],
    }
    return pd.DataFrame(columns).rename_axis("id")


def load_tvsfp() -> pd.DataFrame:
    """The Television, School and Family Smoking Prevention Project (Flay et al. 1988).

    Whole schools were randomised to a curriculum, and also to a television campaign.

    Returns
    -------
    DataFrame
        A row for each of 1,600 pupils, with no gaps: ``school`` (28 labels), ``curriculum`` and
        ``television`` (1 if given), and knowledge of tobacco and health as ``knowledge_pre`` (a
        test's score) and ``knowledge_post`` (that score in four grades).

    Examples
    --------
    >>> from helpers import datasets
    >>> datasets.load_tvsfp().shape
    (1600, 5)
    """
    pupils = _read("tvsfp/SmokingPrevention.rda")
    columns = {
        "school": pupils["school"].astype(str),
        "curriculum": pupils["cc"].astype(int),
        "television": pupils["tv"].astype(int),
        "knowledge_pre": pupils["thkspre"].astype(float),
        "knowledge_post": pupils["thksord"].astype(float),
    }
    return pd.DataFrame(columns).rename_axis("id")


def _read(file: str) -> pd.DataFrame:
    path = fetch(file)
    with warnings.catch_warnings(action="ignore"):  # rdata warns that it reads a tibble as a table
        (table,) = rdata.read_rda(path, default_encoding="ascii").values()
    return table.reset_index(drop=True)
