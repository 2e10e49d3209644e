"""The template takes real trials and awkward waves from file to report."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.troubles.trials import trial
from helpers import InputError
from helpers.datasets.sources import fetch
from helpers.errors import DataUnavailable
from tests.templates import run_template

DEFAULTS = {
    "ID": None,
    "WAVE": None,
    "WAVES": None,
    "VARIABLES": None,
    "READING": {},
    "TIERS": None,
    "ARM": "arm",
    "REFERENCE": None,
    "CLUSTER": None,
    "BASELINE": None,
    "MEDIATORS": [],
    "OTHER_ROOTS": [],
    "LONGEST_ROUTE": 3,
    "N_RESAMPLES": 10,
    "OUTPUT": "out.xlsx",
}


def workbook(folder, **settings):
    cell = "\n".join(f"{name} = {value!r}" for name, value in (DEFAULTS | settings).items())
    run_template("4_determinants", cell, folder)
    return pd.read_excel(folder / "out.xlsx", sheet_name=None, engine="calamine")


def public(file):
    try:
        return str(fetch(file))
    except DataUnavailable as error:
        pytest.skip(str(error))


def test_a_trial_whose_file_starts_at_the_first_follow_up(tmp_path):
    sheets = workbook(
        tmp_path,
        SURVEY=public("antidepressant/antidepressant_data.rda"),
        ID="PATIENT",
        WAVE="VISIT",
        VARIABLES=["THERAPY", "BASVAL", "HAMDTL17"],
        ARM="THERAPY",
        OUTCOMES=["HAMDTL17_7"],
    )
    for sheet, reference in {"Effects": -2.802, "Jump to reference": -2.126}.items():
        assert sheets[sheet]["estimate"].item() == pytest.approx(reference, abs=0.01)
    assert sheets["Followed up"]["all arms"].tolist() == [172, 172, 158, 149, 129]


def test_a_trial_with_a_mediator(tmp_path):
    sheets = workbook(
        tmp_path,
        SURVEY=public("jobs/jobs.RData"),
        TIERS=[["treat", "depress1", "econ_hard", "sex", "age"], ["job_seek"], ["depress2"]],
        ARM="treat",
        OUTCOMES=["depress2"],
        MEDIATORS=["job_seek"],
    )
    np.testing.assert_allclose(sheets["Mediation"]["estimate"], [-0.046, -0.035, -0.011], 0, 0.001)


def test_a_trial_of_whole_schools(tmp_path):
    settings = {
        "SURVEY": public("tvsfp/SmokingPrevention.rda"),
        "TIERS": [["cc", "thkspre"], ["thksord"]],
        "ARM": "cc",
        "OUTCOMES": ["thksord"],
    }
    with pytest.raises(InputError, match="cluster='school'"):
        workbook(tmp_path, **settings)
    effect = workbook(tmp_path, **settings, CLUSTER="school")["Effects"].iloc[0]
    assert effect[["estimate", "standard_error"]].tolist() == pytest.approx([0.391, 0.09], 0.03)


def long_file(folder, waves):
    survey = trial(0).survey.rename_axis("id").reset_index()
    long = survey.melt(["id", "arm"], ["score_T1", "score_T2"], "wave", "y")
    long["wave"] = long["wave"].map({"score_T1": waves[0], "score_T2": waves[1]})
    long[::-1].to_csv(folder / "long.csv", index=False)
    return {"SURVEY": "long.csv", "ID": "id", "WAVE": "wave", "OUTCOMES": [f"y_{waves[1]}"]}


@pytest.mark.parametrize("waves", [["6 weeks", "3 months"], ["month_3_arm_1", "month_12_arm_1"]])
def test_the_table_of_gaps_keeps_the_waves_labels(tmp_path, waves):
    labels = [wave.removesuffix("_arm_1") for wave in waves]  # REDCap's arm is no part of a wave
    settings = long_file(tmp_path, waves) | {"OUTCOMES": [f"y_{labels[1]}"]}
    gaps = workbook(tmp_path, **settings)["Missing"]
    assert list(gaps)[-2:] == labels and list(gaps["concept"]) == ["arm", "y"]


@pytest.mark.parametrize(
    "mistake",
    [{"ARM": "amr"}, {"OUTCOMES": ["y"]}, {"CLUSTER": "shcool"}, {"MEDIATORS": ["x"]}, {"ID": "x"}],
)
def test_a_misspelt_setting_is_named(tmp_path, mistake):
    with pytest.raises(InputError, match=next(iter(mistake))):
        workbook(tmp_path, **long_file(tmp_path, [0, 1]) | mistake)
