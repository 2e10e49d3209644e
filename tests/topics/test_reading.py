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
        ("checkins", "category,area|,A", "no row has a name"),
        ("counts", "area,name|A,North", "no column of numbers"),
        ("outcomes", "area,period,asthma|A,2012,1|A,2013,2", "twice.*'year'"),
        ("outcomes", "area,year,asthma|A,last,1", "'last' is not a year"),
        ("outcomes", "area,disease,percent|A,asthma,1", "no column 'value'"),
        ("transitions", "source,next,trips|Pub,Gym,3", "no column 'target'"),
        ("transitions", "source,target,trips|Pub,Gym,3|Gym,Pub,12|Pub,Pub,7", "'trips'.*count"),
    ],
)
def test_bad_files_are_refused_with_their_cause(file, reader, text, cause):
    with pytest.raises(InputError, match=cause):
        getattr(topics, f"read_{reader}")(file(text))
