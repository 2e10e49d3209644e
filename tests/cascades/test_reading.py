import gzip

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from helpers import InputError, cascades, report


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def rows(frame):
    return [[None if pd.isna(cell) else str(cell) for cell in row] for row in frame.to_numpy()]


STEPS = [
    ["007", "2024-03-13 00:00:00", "4200.0"],
    ["007", "2024-03-14 00:00:00", None],
    ["NA", "2024-03-13 00:00:00", "12500.0"],
    ["NA", "2024-03-14 00:00:00", "800.0"],
]


@pytest.mark.parametrize(
    "text",
    [
        "person,date,steps\n007,2024-03-13,4200\n007,2024-03-14,\nNA,2024-03-13,12500\nNA,2024-03-14,800",
        "Walking study\n\nName;13/03/2024;14/03/2024\n007;4200;\nNA;12500;800\n",
        "id,arm,2024-03-13,2024-03-14\n007,a,4200,\nNA,b,12500,800\n",
        "Id,ActivityDate,TotalSteps,SedentaryMinutes\n007,3/13/2024,4200,700\n007,3/14/2024,0,1440\n"
        "NA,3/13/2024,12500,600\nNA,3/14/2024,800,900\n",
    ],
    ids=["long", "wide", "wide with another column", "Fitabase"],
)
def test_every_shape_of_steps_gives_the_same_table(file, text):
    assert rows(cascades.read_steps(file(text))) == STEPS


def test_the_export_of_one_fitbit_account(file):
    text = (
        "Activities\nDate,Calories Burned,Steps,Distance,Minutes Sedentary\n"
        '"2024-03-13","2,100","4,200","3.1","700"\n"2024-03-14","1,500","0","0","1,440"\n\n'
    )
    assert rows(cascades.read_steps(file(text, "007.csv"))) == STEPS[:2]


@pytest.mark.parametrize("n_weighings", [1, 60])
def test_the_other_sections_of_a_fitbit_export_are_left_out(file, n_weighings):
    text = (
        "Body\nDate,Weight\n" + "2024-03-13,70\n" * n_weighings + "\n"
        "Activities\nDate,Steps,Minutes Sedentary\n2024-03-13,4200,700\n2024-03-14,0,1440\n\n"
        "Sleep\nStart,End,Asleep,Awake\n2024-03-13 11:00PM,2024-03-14 7:00AM,400,50\n"
    )
    assert rows(cascades.read_steps(file(text, "007.csv"))) == STEPS[:2]


def test_a_point_between_thousands_is_not_read_as_a_few_steps(file):
    path = file("person,date,steps\na,2024-03-13,8.123\na,2024-03-14,950\n")
    with pytest.raises(InputError, match=r"row 2: 8.123 is not a whole number.*decimal="):
        cascades.read_steps(path)
    assert cascades.read_steps(path, decimal=",")["steps"].tolist() == [8123, 950]


def test_excel_with_real_dates_in_the_header(tmp_path):
    days = pd.to_datetime(["2024-03-13", "2024-03-14"])
    wide = pd.DataFrame([[4200, np.nan], [12500, 800]], pd.Index(["007", "NA"], name="who"), days)
    wide.to_excel(tmp_path / "steps.xlsx")
    assert rows(cascades.read_steps(tmp_path / "steps.xlsx")) == STEPS


def test_negative_steps_name_their_cell_and_can_be_declared(file):
    path = file("id,2024-03-13,2024-03-14\na,10,-2\n")
    with pytest.raises(InputError, match=r"'2024-03-14', row 2.*missing=\[-2\]"):
        cascades.read_steps(path)
    assert cascades.read_steps(path, missing=[-2])["steps"].isna().tolist() == [False, True]


def test_a_phone_log_is_turned_the_right_way(file):
    path = file("epochtime,egoid,alterid,outgoing\n1710370800,1,2,Yes\n1710370900,1,3,No\n")
    messages = cascades.read_messages(path, timezone="Asia/Tokyo")
    assert rows(messages) == [["1", "2", "2024-03-14 08:00:00"], ["3", "1", "2024-03-14 08:01:40"]]


def test_outgoing_swaps_only_columns_that_do_not_name_the_direction(file):
    log = file("me,them,time,outgoing\n1,2,2024-03-13,0\n")
    assert cascades.read_messages(log, {"sender": "me", "receiver": "them"})["sender"][0] == "2"
    assert (
        cascades.read_messages(file("from,to,time,outgoing\n1,2,2024-03-13,0\n"))["sender"][0]
        == "1"
    )


def test_mixed_time_zones_need_the_studys_zone(file):
    path = file("from,to,when\na,b,2024-03-13T23:30-05:00\nb,a,2024-03-14T09:00+01:00\n")
    with pytest.raises(InputError, match="timezone="):
        cascades.read_messages(path, {"time": "when"})
    times = cascades.read_messages(path, {"time": "when"}, timezone="Europe/London")["time"]
    assert times.astype(str).tolist() == ["2024-03-14 04:30:00", "2024-03-14 08:00:00"]


def test_seven_matches_seven_point_zero_and_undated_rows_are_counted(file):
    messages = cascades.read_messages(file("sender,receiver,time\n1,7.0,2024-03-13\n1,7.0,\n"))
    steps = cascades.read_steps(file("person,date,steps\n7,2024-03-13,10\n7,2024-03-14,20\n"))
    assert rows(cascades.exposures_from_messages(messages, steps).arcs) == [["1", "7", "1", "0"]]
    assert "have no time" in report(messages)[1]


@pytest.mark.parametrize("times", [("0", "2"), ("2024-03-13", "2024-03-15")])
def test_a_network_and_its_events(file, times):
    network = cascades.read_network(file("source,target\n01,02\n"))
    events = cascades.read_events(file("cascade,person,time\nx,01,{}\nx,02,{}\n".format(*times)))
    seen = cascades.exposures_from_cascades(network, events, 2, 2)
    assert rows(seen.arcs) == [["01", "02", "1", "0"]]


def test_the_smaller_tables(file):
    assert cascades.read_hierarchy(file("person,path\na,00\nb,01\n")).to_dict() == {
        "a": "00",
        "b": "01",
    }
    assert rows(cascades.read_friendships(file("id,friend\na,b\nc,\n"))) == [["a", "b"]]
    visits = cascades.read_measurements(file("ID;Date;Height;Weight\na;13.03.2024;1,60;64\n"))
    assert cascades.bmi(visits).tolist() == pytest.approx([25])


def test_a_whole_day_of_no_steps_has_no_count_in_any_file(file):
    steps = cascades.read_steps(file("Id,ActivityDay,StepTotal\n1,4/13/2016,0\n1,4/14/2016,7704\n"))
    np.testing.assert_array_equal(steps["steps"], [np.nan, 7704])
    assert "Days of 0 steps, read as days without a count: 1." in report(steps)


HOURS = [
    ("4/13/2016", "8:00:00 AM", 500),
    ("4/13/2016", "9:00:00 AM", 1200),
    ("4/13/2016", "9:00:00 AM", 1200),
    ("4/13/2016", "1:00:00 PM", 300),
    ("4/14/2016", "8:00:00 AM", 350),
    ("4/14/2016", "9:00:00 AM", 350),
    ("4/14/2016", "10:00:00 AM", 0),
    ("4/15/2016", "8:00:00 AM", 0),
    ("4/15/2016", "9:00:00 AM", 0),
    ("4/16/2016", "9:00:00 AM", ""),
]


@pytest.mark.parametrize(
    ("header", "row"),
    [("Id,ActivityHour,StepTotal", "1,{} {},{}"), ("id,date,time,steps", "1,{},{},{}")],
)
def test_hours_are_added_up_to_days(file, header, row):
    steps = cascades.read_steps(file("\n".join([header, *(row.format(*hour) for hour in HOURS)])))
    np.testing.assert_array_equal(steps["steps"], [2000, 700, np.nan, np.nan])
    assert steps["date"].dt.day.tolist() == [13, 14, 15, 16]
    assert "Blank parts: 1. Repeated rows: 1." in repr(report(steps))


def test_running_totals_and_a_day_synced_twice_are_not_added_up():
    hours = pd.DataFrame({"id": "a", "time": pd.date_range("2024-03-13", periods=48, freq="h")})
    with pytest.raises(InputError, match="running totals"):
        cascades.read_steps(hours.assign(steps=hours["time"].dt.hour * 300))
    days = hours.iloc[[20, 22, 44]].assign(id=["a", "a", "b"], steps=[5000, 5000, 7000])
    twice = pd.concat([days, days[-1:].assign(id="c")])
    assert cascades.read_steps(twice)["steps"].tolist() == [5000, 5000, 7000, 7000]


def test_local_midnights_in_unix_time_need_their_zone(file):
    path = file("person,date,steps\na,1686520800000,8100\na,1686607200000,6200\n")
    with pytest.raises(InputError, match="timezone="):
        cascades.read_steps(path)
    assert cascades.read_steps(path, timezone="Europe/Berlin")["date"].dt.day.tolist() == [12, 13]


@pytest.mark.parametrize("unset", ["1970-01-01", "1969-12-31", "1980-01-06", "2000-01-01"])
def test_a_clock_that_was_not_set_is_left_out_and_counted(file, unset):
    days = [unset, "2023-06-12", "2023-06-13"]
    steps = cascades.read_steps(pd.DataFrame({"id": "a", "date": days, "steps": [412, 81, 62]}))
    messages = cascades.read_messages(pd.DataFrame({"from": "a", "to": "b", "time": days}))
    for table in (steps, messages):
        assert len(table) == 2 and "clock that was not set (row 1)" in report(table)[1]


def test_a_study_that_began_in_january_2000_keeps_its_days():
    diary = pd.DataFrame({"id": "a", "date": pd.date_range("2000-01-01", periods=500), "steps": 5})
    assert len(cascades.read_steps(diary)) == 500


@pytest.mark.parametrize("cell", ["b; c; d", "b;c;d;", "b, c, d", "b|c|d"])
def test_a_group_message_reaches_each_receiver_with_its_details(cell):
    log = pd.DataFrame({"from": ["a", "b"], "to": [cell, "a"], "Type": ["cheer", None]})
    messages = cascades.read_messages(log.assign(time="2023-06-12", text="x"), {"kind": "Type"})
    assert rows(messages.drop(columns="time")) == [
        *(["a", receiver, "cheer"] for receiver in "bcd"),
        ["b", "a", None],
    ]


def test_a_comma_in_a_name_makes_no_group():
    log = pd.DataFrame({"from": ["Li, A", "Li"], "to": ["Roy, B", "Li, A"], "time": "2023-06-12"})
    assert cascades.read_messages(log)["receiver"].tolist() == ["Roy, B", "Li, A"]


def test_a_group_message_in_a_phone_log(file):
    path = file("owner,other,time,outgoing\n1,2;3,2024-03-13,yes\n1,2,2024-03-14,no\n")
    assert [row[:2] for row in rows(cascades.read_messages(path))] == [
        ["1", "2"],
        ["1", "3"],
        ["2", "1"],
    ]


@pytest.mark.parametrize(
    ("labels", "people"),
    [({1: "P1", 2: "P2", 3: "P3"}, {"P1", "P2", "P3"}), ({1: "P1", 2: "P2"}, {"1", "2", "3"})],
)
def test_labels_on_one_column_of_ids_do_not_double_the_people(tmp_path, labels, people):
    log = pd.DataFrame({"sender": [1.0, 2], "receiver": [2.0, 3], "time": "2023-06-12"})
    pyreadstat.write_sav(log, tmp_path / "a.sav", variable_value_labels={"sender": labels})
    messages = cascades.read_messages(tmp_path / "a.sav")
    assert {*messages["sender"], *messages["receiver"]} == people


@pytest.mark.parametrize(
    "text",
    [
        "# who follows whom\n# Nodes: 3, arcs: 3\na b\na c\nb c\n",
        "# FromNodeId\tToNodeId\na\tb\na\tc\nb\tc\n",
        "% directed\n\na   b\na   c\nb   c\n",
        "a,b\na,c\nb,c",
        "from to\na b\na c\nb c",
    ],
)
def test_an_edge_list_needs_no_header(tmp_path, text):
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(text.encode()))
    arcs = cascades.read_network(tmp_path / "a.txt.gz")
    assert rows(arcs) == [["a", "b"], ["a", "c"], ["b", "c"]]


def test_a_header_of_other_names_is_not_taken_for_an_arc(file):
    with pytest.raises(InputError, match="columns="):
        cascades.read_network(file("follower,followed\na,b\nb,c\n"))


def test_a_table_without_one_usable_row_is_refused(file):
    with pytest.raises(InputError, match="no rows but those that have no time"):
        cascades.read_messages(file("from,to,time\na,b,\n"))


def test_the_chance_of_a_prompt_is_kept_when_it_is_named():
    diary = pd.DataFrame({"id": "a", "date": ["2024-03-13", "2024-03-14"], "steps": [5, 6]})
    trial, named = diary.assign(p=[0.6, 0]), {"probability": "p"}
    assert cascades.read_steps(trial, named)["probability"].tolist() == [0.6, 0]
    assert "probability" not in cascades.read_steps(diary.assign(probability=0.5))
    with pytest.raises(InputError, match="one row for each person and day"):
        cascades.read_steps(trial.assign(date=["2024-03-13 08:00", "2024-03-13 09:00"]), named)
