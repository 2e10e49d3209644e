import sys

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from helpers import InputError, export

NAMES = ["=1+1", "{=1+1}", "@home", "+31 6", "<b>$x$</b>", "007", "mailto:a"]
TABLE = pd.DataFrame({"=score": -np.arange(7.0)}, index=pd.Index(NAMES, name="name"))


def test_excel_gets_text_as_text(tmp_path):
    export({"a/b": TABLE, "Notes": ["=x"]}, tmp_path / "new" / "a.xlsx")
    book = openpyxl.load_workbook(tmp_path / "new" / "a.xlsx")
    assert book.sheetnames == ["a b", "Notes"]
    assert [cell.value for cell in book["a b"]["A"]] == ["name", *NAMES]
    assert {cell.data_type for cell in [*book["a b"]["A"], book["a b"]["B1"]]} == {"s"}
    assert book["a b"]["B3"].value == -1


def test_csv_holds_no_formula(tmp_path):
    export(TABLE, tmp_path / "a.csv")
    back = pd.read_csv(tmp_path / "a.csv", dtype={"name": str})
    assert back["name"].tolist() == ["'=1+1", "{=1+1}", "'@home", "'+31 6", *NAMES[4:]]
    assert back["'=score"].tolist() == TABLE["=score"].tolist()


def test_graphml_round_trip_leaves_the_graph_alone(tmp_path):
    graph = nx.DiGraph(report=["a line"])
    graph.add_edge("<b>", "007", weight=np.float32(0.5), note=None)
    export(graph, tmp_path / "a.graphml")
    assert list(nx.read_graphml(tmp_path / "a.graphml").edges.data()) == [
        ("<b>", "007", {"weight": 0.5})
    ]
    assert graph.graph["report"] == ["a line"]


def test_a_failed_export_keeps_the_old_file(tmp_path):
    (tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(InputError, match="not a table"):
        export({"good": TABLE, "bad": 3}, tmp_path / "a.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_text_too_long_for_a_cell_is_refused_and_not_cut(tmp_path):
    with pytest.raises(InputError, match="column 'note', row 3 holds more text"):
        export(pd.DataFrame({"note": ["short", "long " * 7000]}), tmp_path / "a.xlsx")


def test_excel_keeps_gaps_days_and_mixed_columns(tmp_path):
    days = pd.to_datetime(["2020-03-04", None, "1890-01-01"])
    counts = pd.array([1, None, 1], dtype="Int64")
    export(pd.DataFrame({"day": days, "n": counts, "any": [1, True, ["a"]]}), tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert list(sheet.values)[1:] == [(days[0], 1, 1), (None, None, 1), (str(days[2]), 1, "['a']")]
    assert [cell.data_type for cell in sheet["C"][1:]] == ["n", "b", "s"]
    assert sheet["A2"].number_format == "yyyy-mm-dd"


def test_csv_guards_every_kind_of_text_column(tmp_path):
    kinds = ["str", "string", "object", "category", "string[pyarrow]", pd.ArrowDtype(pa.string())]
    export(pd.concat([pd.Series(["=1"], dtype=kind) for kind in kinds], axis=1), tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv").iloc[0].tolist() == ["'=1"] * len(kinds)


def test_excel_keeps_each_kind_of_value(tmp_path):
    day = pd.Timestamp("2020-03-04 10:00")
    row = [1234567890123456789, 0.5, np.nan, np.inf, True, day.tz_localize("CET"), pd.NaT]
    export(pd.DataFrame([[*row, 1]]), tmp_path / "a.xlsx")
    cells = [cell.value for cell in openpyxl.load_workbook(tmp_path / "a.xlsx").active[2]]
    assert cells == ["1234567890123456789", 0.5, None, "inf", True, day, None, 1]


def test_a_list_of_tables_gets_a_sheet_each(tmp_path):
    export([TABLE, TABLE[:2]], tmp_path / "a.xlsx")
    sheets = pd.read_excel(tmp_path / "a.xlsx", sheet_name=None, engine="calamine")
    assert {name: len(sheet) for name, sheet in sheets.items()} == {"Table 1": 7, "Table 2": 2}
    for results, name in [([TABLE, TABLE], "a.csv"), ({"Both": [TABLE, TABLE]}, "a.xlsx")]:
        with pytest.raises(InputError, match="list is not a table"):
            export(results, tmp_path / name)


@pytest.mark.parametrize("ids", [[1001, 1003], [1, 0], range(1, 3), ["a", "b"]])
def test_an_index_without_a_name_is_kept_unless_it_counts_rows(tmp_path, ids):
    export(pd.Series([0.5, 0.7], ids), tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv").iloc[:, 0].tolist() == list(ids)
    export(pd.Series([0.5, 0.7]), tmp_path / "a.csv")
    assert list(pd.read_csv(tmp_path / "a.csv")) == ["value"]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_new_file_has_the_usual_permissions_and_an_old_one_keeps_its_own(tmp_path, name):
    path, usual = tmp_path / name, tmp_path / "usual"
    usual.touch()
    export(TABLE, path)
    assert path.stat().st_mode == usual.stat().st_mode
    path.chmod(0o600)
    private = path.stat().st_mode
    export(TABLE, path)
    assert path.stat().st_mode == private


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "folder").write_text("a file in the folder's place")
    with pytest.raises(InputError, match="cannot be written"):
        export(TABLE, tmp_path / "folder" / "a.csv")


def test_only_excel_needs_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    export(TABLE, tmp_path / "a.csv")
    with pytest.raises(ModuleNotFoundError, match=r"\[book\]"):
        export(TABLE, tmp_path / "a.xlsx")
