import pandas as pd
import pytest

from helpers import InputError
from helpers.cascades import synthetic
from tests.templates import run_template

FIRST_CELL = """
MESSAGES, STEPS = "chat.csv", "diary.parquet"
MESSAGE_COLUMNS = {"sender": "Von", "receiver": "An", "time": "Zeit"}
STEP_COLUMNS = {"person": "Kennung"}
MESSAGE_OPTIONS, STEP_OPTIONS = {}, {"missing": [-9]}
RANDOMISED, BY = False, None
LAG, CERTAINTY, OUTPUT = None, 0.8, "out/study.xlsx"
"""


@pytest.mark.parametrize("influence", [synthetic.INFLUENCE, 0.0], ids=["roles", "null"])
def test_only_the_first_cell_changes_for_another_study(tmp_path, influence):
    study = synthetic.make_study(
        8000, n_people=45, n_others=0, n_days=150, influence=influence, random_state=5
    )
    chat = study.messages.set_axis(["Von", "An", "Zeit"], axis=1)
    chat.to_csv(tmp_path / "chat.csv", sep=";", index=False, date_format="%d.%m.%Y %H:%M")
    wide = study.steps.pivot(index="person", columns="date", values="steps").fillna(-9)
    wide.set_axis(wide.columns.astype(str), axis=1).reset_index(names="Kennung").to_parquet(
        tmp_path / "diary.parquet"
    )
    variables = run_template("1_propagation", FIRST_CELL, tmp_path)

    people = pd.read_excel(
        tmp_path / "out/study.xlsx", "People", index_col="person", engine="calamine"
    )
    assert set(people.index) == set(study.roles.index)
    assert variables["model"].any_influence_ == bool(influence)
    if influence:
        named = people["role"][people["role"] != "uncertain"]
        assert len(named) > len(people) / 3
        assert (named == study.roles[named.index]).mean() > 0.9
    else:
        assert people["role"].isna().all()


EXAMPLE = """
from helpers import datasets
MESSAGES = datasets.example_path("1_propagation/messages.csv")
STEPS = datasets.example_path("1_propagation/steps.csv")
MESSAGE_COLUMNS = STEP_COLUMNS = MESSAGE_OPTIONS = STEP_OPTIONS = {}
RANDOMISED, LAG, BY, CERTAINTY, OUTPUT = False, None, None, 0.8, "study.xlsx"
"""


def test_a_trial_of_two_kinds_of_prompt_leads_the_workbook(tmp_path, capsys):
    messages, steps = synthetic.make_programme({0: 600}, n_people=60, n_days=60, n_messages=1500)
    messages.assign(Type=messages.index % 2).to_csv(tmp_path / "prompts.csv", index=False)
    steps.to_csv(tmp_path / "steps.csv", index=False)
    own = 'MESSAGES, STEPS, RANDOMISED, BY = "prompts.csv", "steps.csv", True, "Type"'
    assert run_template("1_propagation", EXAMPLE + own, tmp_path)["model"].any_influence_
    effect = pd.read_excel(tmp_path / "study.xlsx", engine="calamine").query("lag == 0")
    assert effect["kind"].astype(str).tolist() == ["all", "0", "1"]
    assert effect["estimate"].tolist() == pytest.approx([600] * 3, abs=250)
    printed = capsys.readouterr().out
    assert "Relative paths start from" in printed and "study.xlsx" in printed


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ('STEPS = "mine.csv"', "STEPS is yours, but MESSAGES"),
        ('RANDOMISED = "yes"', "RANDOMISED must be"),
        ("LAG = -1", "LAG must be"),
        ("CERTAINTY = 80", "CERTAINTY must be"),
        ('BY = "Tpye"', "Tpye"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        run_template("1_propagation", EXAMPLE + change, tmp_path)
