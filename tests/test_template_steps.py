import pandas as pd
import pytest

from helpers import InputError, datasets, template

EXAMPLE = datasets.example_path("1_propagation/steps.csv")


@pytest.mark.parametrize(
    "own", ["messages.csv", EXAMPLE.with_name("mine.csv"), pd.DataFrame({"sender": ["a"]})]
)
def test_own_data_beside_the_simulated_study_is_refused(own):
    with pytest.raises(InputError, match="MESSAGES is yours, but STEPS still names"):
        template.check_paths(MESSAGES=own, STEPS=str(EXAMPLE), NETWORK=None)


def test_only_the_simulated_study_is_called_simulated(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    template.check_paths(MESSAGES="messages.csv", STEPS=None)
    assert capsys.readouterr().out == f"Relative paths start from {tmp_path}\n"
    template.check_paths(STEPS=EXAMPLE, NETWORK=None)
    assert "simulated" in capsys.readouterr().out


def test_saving_says_where_the_workbook_is(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    template.save({"Steps": pd.DataFrame({"steps": [8100]})}, "results/mine.xlsx")
    path = capsys.readouterr().out.splitlines()[-1].removeprefix("The workbook is ")
    monkeypatch.undo()
    assert pd.read_excel(path, "Steps", engine="calamine")["steps"].tolist() == [8100]
