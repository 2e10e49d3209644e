import pandas as pd
import pytest

from benchmarks.troubles.diffusion import survey
from helpers import InputError, diffusion
from helpers.datasets.sources import fetch
from tests.templates import run_template

EXAMPLE = """
from helpers import datasets
NOMINATIONS, PUPILS, FOLLOWUP = (
    datasets.example_path(f"2_interventions/{name}.csv")
    for name in ("nominations", "pupils", "followup")
)
NOMINATION_COLUMNS = PUPIL_COLUMNS = FOLLOWUP_COLUMNS = READ_OPTIONS = {}
QUESTIONS, FRACTION, BALANCE, RULE, NOT_ELIGIBLE = None, 0.1, None, "nominated", []
DAYS, UNIT, OUTPUT = 364, "minutes", "out/list.xlsx"
"""


def workbook(changes, folder):
    run_template("2_interventions", EXAMPLE + changes, folder)
    return pd.read_excel(folder / "out/list.xlsx", sheet_name=None, engine="calamine")


def test_another_study_with_other_names(tmp_path):
    own = survey(0, n_classes=12, size=16, pull=0.7, alike=0, noise=(0.1, 0.1))
    own.nominations.set_axis(["Kind", "Noemt"], axis=1).to_excel(tmp_path / "n.xlsx", index=False)
    pupils = own.pupils.set_axis(["Kind", "Klas", "Geslacht", "Voor"], axis=1)
    pupils = pupils.assign(Na=own.followup.to_numpy())
    pupils.to_csv(tmp_path / "p.csv", sep=";", decimal=",", index=False)
    changes = """
NOMINATIONS, PUPILS, FOLLOWUP = "n.xlsx", "p.csv", "p.csv"
NOMINATION_COLUMNS = {"pupil": "Kind", "nominee": "Noemt"}
PUPIL_COLUMNS = {"pupil": "Kind", "group": "Klas", "activity": "Voor"}
FOLLOWUP_COLUMNS = {"pupil": "Kind", "activity": "Na"}
NOT_ELIGIBLE, BALANCE = ["1", "2"], "Geslacht"
"""
    sheets = workbook(changes, tmp_path)
    expected = diffusion.recommend(*own.waves, 0.1, "sex", eligible=own.pupils[2:])
    assert list(sheets["List"]["pupil"].astype(int)) == list(expected["pupil"])
    assert {"Peer effect", "Gains if the model holds"} <= set(sheets)
    assert len(sheets["Trial size"]) == 2


def test_nominations_alone(tmp_path):
    rows = "".join(f"k{k},=star,k{(k + 1) % 9}\n" for k in range(9))
    (tmp_path / "wide.csv").write_text("Code,pal1,pal2\n" + rows + "=star,,\n")
    changes = """
NOMINATIONS, PUPILS, FOLLOWUP = "wide.csv", None, None
NOMINATION_COLUMNS = {"pupil": "Code"}
"""
    listed = workbook(changes, tmp_path)["List"]
    assert list(listed.loc[~listed["reserve"], "pupil"]) == ["=star"]


@pytest.mark.parametrize("changes", ["PUPILS = None", "PUPILS = FOLLOWUP = None"])
def test_the_example_without_its_pupils_still_gives_a_list(tmp_path, changes):
    sheets = workbook(changes, tmp_path)
    assert (~sheets["List"]["reserve"]).sum() == round(0.1 * sheets["Classes"]["pupils"].sum()) > 45


def test_korea_needs_only_the_first_cell(tmp_path):
    changes = f"""
NOMINATIONS = PUPILS = {str(fetch("korea/kfamily.rdata"))!r}
NOMINATION_COLUMNS = PUPIL_COLUMNS = {{"pupil": "id", "group": "village"}}
FOLLOWUP, QUESTIONS, RULE, NOT_ELIGIBLE = None, ["net"], "reach", [("1", "2")]
"""
    sheets = workbook(changes, tmp_path)
    assert len(sheets["Classes"]) == 25 and sheets["Classes"]["pupils"].sum() == 1047
    assert any("Questions: 8." in line for line in sheets["Report"].iloc[:, -1])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("NOMINATIONS = 'mine.csv'", "PUPILS, FOLLOWUP still names"),
        ("RULE = 'raech'", "RULE must be"),
        ("FRACTION = 20", "FRACTION must be"),
        ("NOT_ELIGIBLE = ['P0001']", "NOT_ELIGIBLE must be"),
        ("QUESTIONS = ['freind']", "questions= must be one of 'friend'"),
        ("BALANCE = 'gender'", "'gender'"),
        ("PUPILS, BALANCE = None, 'sex'", "balance="),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        workbook(changes, tmp_path)
