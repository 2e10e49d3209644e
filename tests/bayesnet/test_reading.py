"""Surveys as people keep them."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from helpers import InputError, bayesnet, datasets, report


def read(tmp_path, text, **options):
    path = tmp_path / "survey.csv"
    path.write_text(text, encoding="utf-8")
    return bayesnet.read_survey(path, **options)


def test_the_long_and_wide_examples_are_the_simulated_study():
    study = bayesnet.synthetic.make_study(text_arm=True, random_state=0)
    for name, wave in {"survey_long": "wave", "survey_wide": None}.items():
        survey = bayesnet.read_survey(
            datasets.example_path(f"4_determinants/{name}.csv"), wave=wave
        )
        pd.testing.assert_frame_equal(survey, study.survey, check_like=True)
        assert bayesnet.tiers_from_waves(survey) == study.tiers


def test_an_untidy_file_keeps_ids_and_gaps(tmp_path):
    text = (
        "\ufeffMy trial\n\n Code ;Arm;Mood;Notes\n007;control;3,5;x\n\nNA;plus;-9;y\n1e5;plus;;z\n"
    )
    survey = read(
        tmp_path,
        text,
        id="code",
        columns={"mood_T0": "mood"},
        variables=["arm", "mood_T0"],
        missing=[-9],
    )
    assert list(survey.index) == ["007", "NA", "1e5"] and list(survey) == ["arm", "mood_T0"]
    np.testing.assert_array_equal(survey["mood_T0"], [3.5, np.nan, np.nan])
    assert "'Notes'" in repr(report(survey))


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_labelled_arms_and_waves_keep_their_meaning(tmp_path, ending):
    long = pd.DataFrame(
        {"id": [7.0, 7, 8, 8], "visit": [2, 1, 1, 2], "rx": [1, 1, 2, 2], "mood": [1, 2, 3, 3]}
    )
    labels = {
        "visit": {1: "start", 2: "end"},
        "rx": {1: "coaching", 2: "Control"},
        "mood": {1: "low", 2: "fair", 3: "high"},
    }
    write = pyreadstat.write_sav if ending == "sav" else pyreadstat.write_dta
    write(long, tmp_path / f"s.{ending}", variable_value_labels=labels)
    survey = bayesnet.read_survey(tmp_path / f"s.{ending}", wave="visit")
    assert survey.loc["7"].to_dict() == {"rx": "coaching", "mood_start": 2, "mood_end": 1}
    assert bayesnet.tiers_from_waves(survey) == [["rx", "mood_start"], ["mood_end"]]
    assert "read as amounts: 'mood'" in repr(report(survey))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,x\na,1\na,2\n", {}, "row 3: 'a' appears again.*wave="),
        ("id,w,x\na,1,1\na,1,2\n", {"wave": "w"}, "rows 2, 3"),
        ("id,w,x\na,,1\n", {"wave": "w"}, "'w', row 2: is blank"),
        ("id,x\na,1\nb,2\nc,lots\n", {}, "row 4: 'lots'"),
        ("id,arm\na,Plus\nb,plus\n", {}, "look like one label"),
        ("id,arm\na,plus\nb,plus.\n", {}, "look like one label"),
        ("id,x\na,1\nb,2\nc,3\nd,4\ne,5\nf,99\n", {}, "missing="),
        ("id,x\na,1\n", {"variables": ["y"]}, "'y'"),
    ],
)
def test_faults_are_named_with_their_row(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, **options)


QUALTRICS = [
    ["ResponseId", "Q1", "Q2"],
    ["Response ID", "How many days\ndid you walk?", "How sure are you?"],
    ['{"ImportId":"_recordId"}', '{"ImportId":"QID1_TEXT"}', '{"ImportId":"QID2"}'],
    ["R_01", 3, 4],
    ["R_02", 5, 2],
    ["R_03", None, 5],
    ["R_04", 1, 3],
]


@pytest.mark.parametrize("form", ["csv", "zip", "tsv", "xlsx", "frame"])
def test_the_further_headings_of_qualtrics_are_no_people(tmp_path, form):
    export, path = pd.DataFrame(QUALTRICS[1:], columns=QUALTRICS[0]), tmp_path / f"a.{form}"
    if form == "xlsx":
        export.drop(1).to_excel(path, index=False)
    else:
        tabs = {"sep": "\t", "encoding": "utf-16"} if form == "tsv" else {}
        export.to_csv(path, index=False, **tabs)
    survey = bayesnet.read_survey(pd.read_csv(path) if form == "frame" else path, id="ResponseId")
    np.testing.assert_array_equal(survey["Q1"], [3, 5, np.nan, 1])


WORDS = "id,arm,sure,keen\n1,a,Agree,2\n2,b,strongly  agree,Agree\n3,a,Don’t know,NA\n4,b,,2\n"
CODES = {"Agree": 4, "Strongly agree": 5, "Don't know": None}


def test_codes_score_words_and_leave_other_columns_alone(tmp_path):
    survey = read(tmp_path, WORDS, codes=CODES)
    np.testing.assert_array_equal(survey["sure"], [4, 5, np.nan, np.nan])
    np.testing.assert_array_equal(survey["keen"], [2, 4, np.nan, 2])
    assert survey["arm"].tolist() == ["a", "b", "a", "b"]
    chosen = read(tmp_path, WORDS, variables=["arm", "sure"], codes={"arm": {"a": 0, "b": 1}})
    assert chosen.loc["2"].tolist() == [1, "strongly  agree"]


@pytest.mark.parametrize(
    ("codes", "message"),
    [
        ({"Agree": 4}, "'sure', row 3: 'strongly  agree' is not in codes="),
        ({"Often": 4}, "no answer is one of codes="),
        ({"Agree": "four"}, "'four' is not a number"),
        ({"shore": CODES}, "not 'shore'"),
        (["Agree"], "gives each answer its score"),
    ],
)
def test_codes_that_do_not_fit_are_refused(tmp_path, codes, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, WORDS, codes=codes)


@pytest.mark.parametrize(
    ("events", "arms"),
    [
        (["baseline_arm_1", "month_3_arm_1", "baseline_arm_2", "month_3_arm_2"], ["1", "2"]),
        (
            [
                f"{at} (Arm {arm})"
                for arm in ("1: Usual", "2: App")
                for at in ("baseline", "month_3")
            ],
            ["Usual", "App"],
        ),
    ],
)
def test_redcap_events_are_parted_into_wave_and_arm(events, arms):
    long = pd.DataFrame({"id": [1, 1, 2, 2], "event": events, "minutes": [120, 150, 90, 200]})
    for waves in (None, events, ["baseline", "month_3"]):
        assert bayesnet.read_survey(long, wave="event", waves=waves).to_dict("list") == {
            "arm": arms,
            "minutes_baseline": [120, 90],
            "minutes_month_3": [150, 200],
        }


def test_redcap_arms_that_people_pass_through_are_no_treatment():
    events = ["visit_arm_1", "visit_arm_2"]
    long = pd.DataFrame({"id": [1, 1], "event": events, "x": [1, 2]})
    survey = bayesnet.read_survey(long, wave="event", waves=events)
    assert list(survey) == ["x_visit_arm_1", "x_visit_arm_2"]


def test_the_rows_of_a_repeating_form_are_left_out_and_counted(tmp_path):
    text = (
        "id,event,redcap_repeat_instrument,redcap_repeat_instance,minutes,drug\n"
        "1,baseline_arm_1,,,120,\n1,baseline_arm_1,medicines,1,,statin\n"
        "1,baseline_arm_1,medicines,2,,metformin\n1,month_3_arm_1,,,150,\n"
    )
    survey = read(tmp_path, text, wave="event")
    assert survey.to_dict("list") == {"minutes_baseline": [120], "minutes_month_3": [150]}
    assert "Left out 2 rows that belong to a repeating form (row 3, 4)." in report(survey)


def test_a_name_does_not_make_a_category(tmp_path):
    frame = pd.DataFrame({"id": [1.0, 2], "group": [1.0, 2], "x": [1.0, 2]})
    labels = {name: {1: "walk", 2: "swim"} for name in ["group", "x"]}
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    survey = bayesnet.read_survey(tmp_path / "a.sav", categories=["x"])
    assert survey.to_dict("list") == {"group": [1, 2], "x": ["walk", "swim"]}
    assert "read as amounts: 'group'" in repr(report(survey))


def test_a_dataframe_keeps_its_categories_and_their_order():
    visits = pd.Categorical(["late", "early"] * 2, ["early", "late"], ordered=True)
    long = pd.DataFrame({"id": [1, 1, 2, 2], "visit": visits, "x": [2, 1, 4, 3]}).assign(
        school=pd.Categorical([7, 7, 99, 99]),
        site=["006", "006", "999", "999"],
        dose=pd.Categorical(["low", "low", "high", "high"], ["low", "high"], ordered=True),
    )
    survey = bayesnet.read_survey(long, wave="visit")
    assert list(survey.filter(like="x_")) == ["x_early", "x_late"]
    assert survey.loc["1", ["school", "site", "x_early"]].tolist() == ["7", "006", 1]
    assert survey["dose"].dtype == long["dose"].dtype


def test_row_names_are_no_variable_and_rows_can_stand_for_ids(tmp_path):
    assert list(read(tmp_path, '"",id,x\n1,a,5\n2,b,6\n')) == ["x"]
    assert list(read(tmp_path, '"",x,y\na,5,1\nb,6,2\n', id=None).index) == ["a", "b"]
    survey = read(tmp_path, "My trial\nsite,x\n1,5\nNA,6\n", id=None, categories=["site"])
    assert list(survey.index) == ["1", "2"] and survey["site"].isna().tolist() == [False, True]


def test_what_qualtrics_records_about_a_response_is_no_answer(tmp_path):
    text = "RecordedDate,IPAddress,Status,ResponseId,Q1\n2024-03-13,*,0,R_1,3\n2024-03-13,*,1,R_2,4"
    assert list(read(tmp_path, text, id="ResponseId")) == ["Q1"]
    asked = read(tmp_path, text, id="ResponseId", variables=["Status", "Q1"])
    assert list(asked) == ["Status", "Q1"]
    assert list(read(tmp_path, "id,Status,Q1\na,1,3\n")) == ["Status", "Q1"]
