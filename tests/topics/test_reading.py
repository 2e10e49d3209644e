import numpy as np
import pandas as pd
import pyreadstat
import pytest

from helpers import InputError, report, topics


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "table.csv").write_text(text.replace("|", "\n") + "\n", encoding="utf-8")
        return tmp_path / "table.csv"

    return write


def cells(table):
    return table.stack().dropna().to_dict()


@pytest.mark.parametrize(
    "text",
    [
        "area,Pub,Gym|007,99,0|NA,1,1200",
        ",Pub,Gym|007,99,0|NA,1,1200",
        "Visits in 2013||Ward code;Ward name;Pub;Gym;Total|007;North;99;0;99|NA;South;1;1200;1201",
        "area,category,count|007,Pub,90|NA,Gym,1200|NA,pub,1|007,Pub,9",
    ],
)
def test_counts_in_every_shape(file, text):
    assert cells(topics.read_counts(file(text))) == {
        ("007", "Pub"): 99, ("007", "Gym"): 0, ("NA", "Pub"): 1, ("NA", "Gym"): 1200,
    }  # fmt: skip


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "sav", "dta"])
def test_counts_in_every_format(tmp_path, ending):
    table = pd.DataFrame({"zone": ["007", "1e5"], "Pub": [3.0, 0], "Gym": [1, np.nan]})
    path = tmp_path / f"counts.{ending}"
    {
        "xlsx": lambda: table.to_excel(path, index=False),
        "parquet": lambda: table.to_parquet(path),
        "sav": lambda: pyreadstat.write_sav(table, path),
        "dta": lambda: pyreadstat.write_dta(table, path),
    }[ending]()
    assert cells(topics.read_counts(path, {"area": "zone"})) == cells(table.set_index("zone"))


def test_a_total_under_another_name_is_left_out(file):
    text = "area,a,b,c,d,All|1,1,2,3,5,11|2,0,1,0,1,2|3,4,4,1,0,9|City,5,7,4,6,22"
    counts = topics.read_counts(file(text))
    assert counts.shape == (3, 4) and "'City'" in report(counts)[1]


def test_a_busy_area_is_not_taken_for_a_missing_value_code(file):
    rows = "|".join(f"A{n},Ward {n},{n % 4}" for n in range(20))
    assert topics.read_counts(file(f"area,name,Pub|{rows}|Z,Centre,99")).loc["Z", "Pub"] == 99


@pytest.mark.parametrize(
    "text",
    ["area,Pub,Gym|A,<5,7|B,6,*", "area,category,count|A,Pub,<5|A,Pub,8|A,Gym,7|B,Pub,6|B,Gym,"],
)
def test_suppressed_counts_stay_missing_and_are_reported(file, text):
    counts = topics.read_counts(file(text))
    assert cells(counts) == {("A", "Gym"): 7, ("B", "Pub"): 6}
    assert "Blank or suppressed cells, kept as missing: 2." in report(counts)


@pytest.mark.parametrize(
    "text",
    [
        "area,year,asthma,COPD|A,2012,1.5,2|A,2013,2.5,*",
        "Area Code;Year;Indicator;Value|A;2012/13;asthma;1,5|A;2012/13;COPD;2|A;2013/14;asthma;2,5",
        "area,disease,2012,2013|A,asthma,1.5,2.5|A,COPD,2,",
    ],
)
def test_yearly_outcomes_in_every_shape(file, text):
    outcomes = topics.read_outcomes(file(text))
    assert outcomes.index.names == ["year", "area"]
    assert cells(outcomes) == {
        (2012, "A", "asthma"): 1.5,
        (2012, "A", "COPD"): 2,
        (2013, "A", "asthma"): 2.5,
    }
    assert topics.read_outcomes(file(text), diseases=["COPD"]).columns.tolist() == ["COPD"]


def test_a_single_outcome_keeps_its_name(file):
    assert cells(topics.read_outcomes(file("ward,Prevalence|7.0,3.5"))) == {
        ("7", "Prevalence"): 3.5
    }


def test_an_undeclared_code_is_not_read_as_a_prevalence(file):
    path = file("area,asthma|" + "|".join(f"A{n},{5 + n / 10}" for n in range(12)) + "|Z,-9")
    with pytest.raises(InputError, match="-9 looks like a code"):
        topics.read_outcomes(path)
    assert np.isnan(topics.read_outcomes(path, missing=[-9]).loc["Z", "asthma"])


def test_suppression_marks_are_missing_beside_codes_for_one_column(file):
    outcomes = topics.read_outcomes(file("area,a,b|A,*,1|B,2,-9|C,3,4"), missing={"b": [-9]})
    assert outcomes.isna().sum().tolist() == [1, 1]


@pytest.mark.parametrize(
    "text",
    [
        "source,target|Pub,Gym|Gym,Gym|Pub,Gym|,Gym",
        "From,To,N|Pub,Gym,2|Gym,Gym,1|Gym,Pub,0",
        "source,Gym,Pub|Pub,2,0|Gym,1,0",
        ",Gym,Pub|Pub,2,|Gym,1,",
        "source,target|Pub,Gym|Gym,gym|Pub,GYM",
        "source,Gym,Pub|pub,2,0|gym,1,0",
    ],
)
def test_transitions_in_every_shape(file, text):
    assert topics.read_transitions(file(text)).to_numpy().tolist() == [
        ["Gym", "Gym", 1],
        ["Pub", "Gym", 2],
    ]


def test_checkins_need_no_user(file):
    assert topics.read_checkins(file("category,area|Pub,007|,8")).to_numpy().tolist() == [
        ["Pub", "007"]
    ]
    path = file("kind,area,y,x|Pub,North,51.5,-0.1")
    found = topics.read_checkins(path, {"category": "kind", "latitude": "y", "longitude": "x"})
    assert found.to_dict("records") == [{"category": "Pub", "latitude": 51.5, "longitude": -0.1}]


@pytest.mark.parametrize(
    ("reader", "text", "cause"),
    [
        ("checkins", "category,lat,lon|Pub,139.7,35.6", "'lat', row 2.*swapped"),
        ("counts", "area,Pub|A,-1|B,2", "'Pub', row 2: a count cannot be -1"),
        ("counts", "area,Pub|A,1|B,2|C,1O", "'Pub', row 4"),
        ("counts", "area,venue,total visits|A,Pub,1|A,Gym,2", "'A' is there twice"),
        ("counts", "area,category|A,Pub", "use read_checkins"),
        ("checkins", "category,area|,A", "no rows but those that have no category"),
        ("counts", "area,name|A,North", "no column of numbers"),
        ("outcomes", "area,period,asthma|A,2012,1|A,2013,2", "twice.*'year'"),
        ("outcomes", "area,year,asthma|A,last,1", "'year', row 2.*not a year"),
        ("outcomes", "area,disease,percent|A,asthma,1", "no column 'value'"),
        ("transitions", "source,next,trips|Pub,Gym,3", "no column 'target'"),
        ("transitions", "source,target,trips|Pub,Gym,3|Gym,Pub,12|Pub,Pub,7", "'trips'.*count"),
    ],
)
def test_bad_files_are_refused_with_their_cause(file, reader, text, cause):
    with pytest.raises(InputError, match=cause):
        getattr(topics, f"read_{reader}")(file(text))


def test_every_reader_takes_a_dataframe_and_picks_rows():
    table = pd.DataFrame({"area": ["007", "008", "007"], "sex": list("ffm"), "a": [1, 2, 3]})
    women = {"where": {"sex": "f"}}
    for reader in (topics.read_counts, topics.read_outcomes, topics.read_covariates):
        assert cells(reader(table, **women)) == {("007", "a"): 1, ("008", "a"): 2}
    assert len(topics.read_checkins(table.assign(category="Pub"), **women)) == 2
    pairs = topics.read_transitions(
        table.assign(to="Pub"), {"source": "area", "count": "a"}, **women
    )
    assert pairs["count"].tolist() == [1, 2]


def test_several_kinds_of_value_are_refused_until_one_is_picked(file):
    path = file(
        "LocationID,Measure,Data_Value_Type,Data_Value|01,Gout,Crude,11.2|01,Gout,Adjusted,9.9|"
        "02,Gout,Crude,9.8|02,Gout,Adjusted,8.5"
    )
    with pytest.raises(InputError, match=r"where=\{'Data_Value_Type': 'Crude'\}"):
        topics.read_outcomes(path)
    found = topics.read_outcomes(path, where={"Data_Value_Type": "Crude"})
    assert cells(found) == {("01", "Gout"): 11.2, ("02", "Gout"): 9.8}


def test_lost_leading_zeros_are_named(tables):
    counts, outcomes, _ = (table.rename(index=lambda area: area[1:]) for table in tables)
    with pytest.raises(InputError, match="leading zeros"):
        topics.AreaPredictor().fit(counts, outcomes.rename(index=lambda area: area.lstrip("0")))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (
            "area,a,a_se,b,b_se|B,5,1,*,|A,3,0.5,8,2",
            {"standard_errors": {"a": "a_se", "b": "b_se"}},
        ),
        ("area,disease,value,SE|B,a,5,1|A,a,3,0.5|A,b,8,2", {"standard_errors": "se"}),
        (
            "area,disease,value,lo,hi|B,a,5,3.04,6.96|A,a,3,2.12,4.08|A,b,8,4.08,11.92",
            {"limits": ("lo", "hi")},
        ),
        (
            "area,a,b,a1,a2,b1,b2|A,3,8,2.5,3.5,6,10|B,5,,4,6,,",
            {"limits": ({"a": "a1", "b": "b1"}, {"a": "a2", "b": "b2"}), "level": 0.6827},
        ),
    ],
)
def test_standard_errors_and_limits_in_every_shape(file, text, named):
    outcomes, precision = topics.read_estimates(file(text), **named)
    assert cells(outcomes) == {("A", "a"): 3, ("A", "b"): 8, ("B", "a"): 5}
    assert cells(precision.pop("standard_errors")) == pytest.approx(
        {("A", "a"): 0.5, ("A", "b"): 2, ("B", "a"): 1}, abs=1e-3
    )
    assert not precision


def test_cases_come_with_their_people_and_99_of_them_is_no_code(file):
    rows = "|".join(f"A{n},2013,{n % 4},{20 + n}" for n in range(20))
    cases, precision = topics.read_estimates(
        file(f"area,year,a,n|{rows}|Z,2013,99,999"), people="n"
    )
    assert cases.loc[(2013, "Z")].to_dict() == {"a": 99}
    assert precision["people"].loc[(2013, "Z")].to_dict() == {"a": 999}


@pytest.mark.parametrize(
    ("text", "named", "cause"),
    [
        ("area,a,lo,hi|A,3,2,4", {"limits": ("hi", "lo")}, "outside their limits"),
        ("area,a,lo,hi|A,3,2,4", {"limits": "lo"}, "two columns"),
        ("area,a,n,se|A,3,20,1", {"people": "n", "standard_errors": "se"}, "only one"),
        ("area,a,n|A,3,20", {"people": "size"}, "'size'.*there is none"),
        ("area,a,n|A,3,20", {"per": 100}, "needs people="),
        ("area,a,b,n|A,3,4,20", {"people": {"a": "n"}}, "no precision is named for 'b'"),
        ("area,n,2012,2013|A,20,3,4", {"people": "n"}, "a row for each year"),
    ],
)
def test_precision_that_cannot_be_right_is_refused(file, text, named, cause):
    with pytest.raises(InputError, match=cause):
        topics.read_estimates(file(text), **named)


def test_covariates_keep_the_text_that_is_asked_for(file):
    path = file(",name,kind,poverty|B,Elm,rural,3|A,Ash,urban,*")
    assert cells(topics.read_covariates(path)) == {("B", "poverty"): 3}
    assert topics.read_covariates(path, variables=["kind"])["kind"].tolist() == ["urban", "rural"]


def test_covariates_are_chosen_whatever_the_case_of_their_names():
    table = pd.DataFrame({"AREA": ["A", "B"], "POVERTY": [12, 30], "AGE": [40, 41]})
    found = topics.read_covariates(table, variables=["poverty"])
    assert found.to_dict() == {"poverty": {"A": 12.0, "B": 30.0}}
