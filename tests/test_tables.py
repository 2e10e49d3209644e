from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata

from helpers import InputError, report
from helpers.tables import _formats, open_table

IDS = ["007", "1e5", "NA", "1234567890123456789", "Zoë", "7"]
DAYS = pd.to_datetime(["2020-03-04", "2020-03-05", "2020-03-13"] * 2).as_unit("us")
VALUES = [1234.5, 8.0, np.nan, 12000.0, 0.25, -3.0]
CLEAN = pd.DataFrame({"person": IDS, "date": DAYS, "value": VALUES})
FOR_R = CLEAN.astype({"date": str}).astype(dict.fromkeys(["person", "date"], "string[python]"))


def read(path, columns=None, **options):
    table = open_table(path, [["person", "date", "value"]], columns, **options)
    parts = [table.ids("person"), table.dates("date"), table.numbers("value")]
    return table.finish(pd.concat(parts, axis=1).reset_index(drop=True))


@pytest.fixture
def column(tmp_path):
    def write(*cells, sep=";", **options):
        path = tmp_path / "file.csv"
        rows = "".join(f"p{number}{sep}{cell}\n" for number, cell in enumerate(cells))
        path.write_text(f"id{sep}x\n{rows}", encoding="utf-8")
        return open_table(path, [["x"]], **options)

    return write


def with_title(path, text):
    path.write_text(f"Steps, by day; 2020\n\n{text}\n,,\n", encoding="utf-8")


WAYS = {
    "plain.csv": lambda p: CLEAN.to_csv(p, index=False),
    "tabs.tsv": lambda p: CLEAN.to_csv(p, index=False, sep="\t"),
    "european.csv": lambda p: CLEAN.to_csv(
        p, index=False, sep=";", decimal=",", date_format="%d.%m.%Y", encoding="cp1252"
    ),
    "mark.csv": lambda p: CLEAN.to_csv(p, index=False, encoding="utf-8-sig", lineterminator="\r\n"),
    "mac.csv": lambda p: CLEAN.to_csv(p, index=False, lineterminator="\r"),
    "unicode.txt": lambda p: CLEAN.to_csv(p, index=False, sep="\t", encoding="utf-16"),
    "headings.csv": lambda p: CLEAN.to_csv(p, header=[" Person", "DATE ", "Value"]),
    "title.csv": lambda p: with_title(p, CLEAN.to_csv(index=False, lineterminator="\n")),
    "thousands.csv": lambda p: CLEAN.to_csv(p, index=False, float_format="{:,.2f}".format),
    "american.csv": lambda p: CLEAN.to_csv(p, index=False, date_format="%m/%d/%y", na_rep="NA"),
    "words.csv": lambda p: CLEAN.to_csv(p, index=False, date_format="%a, %d %B %Y"),
    "book.xlsx": lambda p: CLEAN.to_excel(p, index=False, startrow=3, startcol=1),
    "spss.sav": lambda p: pyreadstat.write_sav(CLEAN, str(p)),
    "stata.dta": lambda p: pyreadstat.write_dta(CLEAN, str(p)),
    "arrow.parquet": lambda p: CLEAN.set_index("person").to_parquet(p),
    "packed.csv.gz": lambda p: CLEAN.to_csv(p, index=False),
    "spaces.txt": lambda p: CLEAN.to_csv(p, index=False, sep=" ", na_rep="NA"),
    "long note.csv": lambda p: CLEAN.assign(note="word " * 30_000).to_csv(p, index=False),
    "prose.csv": lambda p: CLEAN.assign(note='Hi,\n"a", b, c, d, e\n1,000').to_csv(p, index=False),
    "lists.parquet": lambda p: CLEAN.assign(beats=[[60, 61]] * 6).to_parquet(p),
    "frame.rds": lambda p: rdata.write_rds(p, FOR_R),
    "frame.RData": lambda p: rdata.write_rda(p, {"n": 1, "d": FOR_R}),
    "packed.zip": lambda p: CLEAN.to_csv(p, index=False),
    "packed.tsv.xz": lambda p: CLEAN.to_csv(p, index=False, sep="\t"),
}


@pytest.mark.parametrize("name", WAYS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, name):
    WAYS[name](tmp_path / name)
    pd.testing.assert_frame_equal(read(tmp_path / name), CLEAN)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1 234", "12\u202f000", "1'500"], [1234, 12000, 1500]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["−2", "1e3", "+4", ".5"], [-2, 1000, 4, 0.5]),
        (["８１００", "٤٢", "１．５"], [8100, 42, 1.5]),
        (["1,23,456.5", "n/a", ""], [123456.5, np.nan, np.nan]),
    ],
)
def test_spellings_of_numbers(column, cells, expected):
    np.testing.assert_array_equal(column(*cells).numbers("x"), expected)


def test_an_ambiguous_mark_is_asked_about(column):
    with pytest.raises(InputError, match=r"row 3: '8.123' .* decimal="):
        column("950", "8.123").numbers("x")
    assert column("950", "8.123", decimal=",").numbers("x").tolist() == [950, 8123]
    assert column("950", "8.123", sep=",").numbers("x").tolist() == [950, 8.123]


@pytest.mark.parametrize("cell", ["ten", "1,5", "inf", "1e999", "1.2.3", "12 kg", "10²", "𝟠"])
def test_what_is_no_number_is_named(column, cell):
    with pytest.raises(InputError, match=r"file.csv, column 'x', row 4"):
        column("1.5", "2.25", cell).numbers("x")


@pytest.mark.parametrize(
    "cells",
    [
        ["2020-04-03 14:30", "2020-04-15T00:00:00"],
        ["4/3/20 2:30 PM", "4/15/20 12:00 AM"],
        ["03/04/2020 14:30", "15/04/2020"],
        ["3 Apr 2020 14:30", "April 15, 2020"],
        ["2020/04/03 14:30:00", "20200415"],
        ["2020-04-03T14:30+02:00", "2020-04-15T00:00+02:00"],
        ["２０２０／０４／０３　１４：３０", "２０２０／０４／１５"],
        ["2020/04/03 2:30:00 PM GMT+1", "2020/04/15 12:00:00 AM GMT+1"],
        ["2020/04/03 2:30:00 PM EST", "2020/04/15 12:00:00 AM EST"],
        ["43924.6041666667", "43936"],
    ],
)
def test_spellings_of_times(column, cells):
    expected = [pd.Timestamp("2020-04-03 14:30"), pd.Timestamp("2020-04-15")]
    assert column(*cells).times("x").tolist() == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["3/4/2020", "4/4/2020"], "dayfirst="),
        (["13/4/2020", "4/13/2020"], "day first, while"),
        (["20-03-14", "20-03-15", "20-03-16"], "four digits"),
        (["2020-01-01", "2020-02-30"], "row 3.*exists"),
        (["2020-13-01", "2020-02-03"], "row 2.*exists"),
        (["2020-01-01", "March"], "not a date"),
        (["1585924200"], "Unix time.*timezone="),
        (["2020-01-01T10:00:00Z"], "UTC.*timezone="),
        (["2020-01-01 10:00 UTC+00:00"], "UTC.*timezone="),
        (["2020-01-01+02:00"], "exists"),
        (["1", "2"], "not a date"),
        (["2020-01-01 10:00+01:00", "2020-01-01 10:00Z"], "timezone="),
    ],
)
def test_doubtful_dates_are_refused(column, cells, message):
    with pytest.raises(InputError, match=message):
        column(*cells).times("x")


def test_arguments_settle_dates(column):
    assert column("3/4/2020", dayfirst=True).dates("x").iloc[0].month == 4
    assert column("3/4/2020", dayfirst=False).dates("x").iloc[0].month == 3
    zoned = column("2020-01-01 03:00+01:00", "2020-01-01 02:00Z", timezone="America/New_York")
    assert set(zoned.times("x")) == {pd.Timestamp("2019-12-31 21:00")}


def test_seven_is_one_person_however_it_was_saved(column, tmp_path):
    assert column("7", "7.0", "7,0", "7.10").ids("x").tolist() == ["7", "7", "7", "7.10"]
    pd.DataFrame({"x": [7.0, 8.0]}).to_excel(tmp_path / "ids.xlsx", index=False)
    assert open_table(tmp_path / "ids.xlsx", [["x"]]).ids("x").tolist() == ["7", "8"]


def test_ids_that_lost_digits_or_are_blank_are_refused(column):
    with pytest.raises(InputError, match="rounded"):
        column("1.23457E+18").ids("x")
    with pytest.raises(InputError, match="row 3: is blank"):
        column("a", "").ids("x")


@pytest.mark.parametrize("code", [99, -9, 999, -1])
def test_a_missing_value_code_is_never_a_silent_measurement(column, code):
    cells = [1, 2, 3, 4, 5, 3, code, 2, code]
    with pytest.raises(InputError, match=rf"row 8: {code} looks like a code"):
        column(*cells).numbers("x")
    table = column(*cells, missing=[code])
    assert table.numbers("x").isna().sum() == 2
    assert "2 missing-value codes" in repr(report(table.finish(pd.DataFrame())))
    assert column(*cells, missing={"X": []}).numbers("x").tolist() == cells


def test_ordinary_measurements_are_not_taken_for_codes(column):
    rng = np.random.default_rng(0)
    for values in (rng.integers(50, 100, 300), rng.integers(-9, 10, 300), range(900, 1100)):
        assert column(*values).numbers("x").tolist() == list(values)


def test_spss_and_stata_missing_values_and_labels(tmp_path):
    frame = pd.DataFrame({"item": [1.0, 3, 5, 99], "arm": [1.0, 2, 1, 2]})
    labels = {"item": {1: "never", 5: "always"}, "arm": {1: "control", 2: "plus"}}
    pyreadstat.write_sav(
        frame, str(tmp_path / "a.sav"), missing_ranges={"item": [99]}, variable_value_labels=labels
    )
    pyreadstat.write_dta(
        frame.assign(item=[1, 3, 5, "a"]),
        str(tmp_path / "a.dta"),
        missing_user_values={"item": ["a"]},
        variable_value_labels={"arm": labels["arm"]},
    )
    for name in ("a.sav", "a.dta"):
        table = open_table(tmp_path / name, [["item"]])
        np.testing.assert_array_equal(table.numbers("item"), [1, 3, 5, np.nan])
        assert table.text("arm").tolist() == ["control", "plus"] * 2


def test_many_columns_of_ids_keep_their_own_labels(tmp_path):
    frame = pd.DataFrame({"first": [1.0, 2], "second": [1.0, np.nan], "third": [2.0, 1]})
    labels = {"first": {1: "a", 2: "b"}, "second": {1: "c"}, "third": {1: "d", 2: "b"}}
    pyreadstat.write_sav(frame, str(tmp_path / "a.sav"), variable_value_labels=labels)
    ids = open_table(tmp_path / "a.sav", [["first"]]).id_columns(frame.columns)
    assert ids.fillna("").to_numpy().tolist() == [["a", "c", "b"], ["b", "", "d"]]


@pytest.mark.parametrize(
    "shown_as",
    [
        "%td",
        "%tdnn/dd/CCYY",
        "%-tdDD/NN/YY",
        "%dM_d,_CY",
        "%tc",
        "%tcnn/dd/ccYY_hh:MM",
        "%tC_D_m_Y",
    ],
)
def test_a_stata_date_is_the_same_however_it_is_displayed(tmp_path, shown_as):
    when = pd.Timestamp("2031-03-04")
    unit = pd.Timedelta(milliseconds=1) if "%tc" in shown_as.lower() else pd.Timedelta(days=1)
    stored = pd.DataFrame({"x": [(when - pd.Timestamp("1960-01-01")) / unit, np.nan]}).assign(id=1)
    pyreadstat.write_dta(stored, str(tmp_path / "a.dta"), variable_format={"x": shown_as})
    assert open_table(tmp_path / "a.dta", [["x"]]).times("x").tolist() == [when, pd.NaT]


@pytest.mark.parametrize(("shown_as", "stored"), [("%tcHH:MM_AM", 3.6e6), ("%tm", 720.0)])
def test_a_stata_hour_or_month_is_no_date(tmp_path, shown_as, stored):
    path = tmp_path / "a.dta"
    pyreadstat.write_dta(pd.DataFrame({"x": [stored]}), str(path), variable_format={"x": shown_as})
    with pytest.raises(InputError, match="is not a date"):
        open_table(path, [["x"]]).times("x")


@pytest.mark.parametrize("shown_as", ["DATE9", "EDATE10", "SDATE8", "DATETIME23.2", "YMDHMS19"])
def test_an_spss_date_is_the_same_however_it_is_displayed(tmp_path, shown_as):
    when = np.datetime64("2031-03-04", "s")
    stored = pd.DataFrame({"x": [(when - np.datetime64("1582-10-14")).astype(float)]})
    pyreadstat.write_sav(stored, str(tmp_path / "a.sav"), variable_format={"x": shown_as})
    assert open_table(tmp_path / "a.sav", [["x"]]).times("x").tolist() == [when]


def test_several_sheets_that_fit_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="About")
        CLEAN.to_excel(book, sheet_name="Spring")
        CLEAN[:2].to_excel(book, sheet_name="Autumn")
    with pytest.raises(InputError, match=r"'Spring', 'Autumn' all fit.*sheet="):
        read(tmp_path / "a.xlsx")
    assert len(read(tmp_path / "a.xlsx", sheet="Autumn")) == 2


def test_a_mapping_wins_over_a_column_with_our_name(tmp_path):
    CLEAN.rename(columns={"value": "Wert"}).assign(value=0).to_csv(tmp_path / "a.csv")
    pd.testing.assert_frame_equal(read(tmp_path / "a.csv", {"value": "wert"}), CLEAN)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b"person,date,value\n", "no rows"),
        ("a.csv", b"who,date,value\na,2020-01-01,1\n", r"column 'person'.*'who'.*columns="),
        ("a.csv", b"person,date,value\na,2020-01-01,1\nb,2020-01-01,1,5\n", "row 3.*more cells"),
        ("a.csv", b"person,date,value,Value\na,2020-01-01,1,2\n", "more than one column"),
        ("a.csv", b'person,date,value\n"a,2020-01-01,1\n', "cannot be read"),
        ("a.csv", b"PK\3\4\0\0\0\0", "not text"),
        ("a.xlsx", b"not a workbook", "cannot be read"),
        ("a.sav", b"not SPSS", "cannot be read"),
    ],
)
def test_a_broken_file_names_its_fault(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


def test_rows_left_out_are_counted(tmp_path):
    text = CLEAN.to_csv(index=False)
    (tmp_path / "a.csv").write_text(text + text + "Total,,5\n", encoding="utf-8")
    frame = read(tmp_path / "a.csv")
    assert len(frame) == 12
    assert "repeat the header (row 8)" in report(frame)[1]
    assert "total (row 15)" in report(frame)[2]


@pytest.mark.parametrize("name", ["plain.csv", "spss.sav", "arrow.parquet"])
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS"])
def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch, name, limit):
    WAYS[name](tmp_path / name)
    monkeypatch.setattr(_formats, limit, 10)
    with pytest.raises(InputError, match="more than the limit of 10"):
        read(tmp_path / name)


def test_many_columns_at_once_keep_their_own_codes_kinds_and_errors(tmp_path):
    (tmp_path / "a.csv").write_text("id,a,b,arm,c\np,1,9,x,1\nq,9,,NA,2\nr,2,3,y,oops\n")
    table = open_table(tmp_path / "a.csv", [["id"]], missing={"a": [9]})
    expected = {"b": [9, np.nan, 3], "arm": ["x", np.nan, "y"], "a": [1, np.nan, 2]}
    pd.testing.assert_frame_equal(table.value_columns(expected), pd.DataFrame(expected, [2, 3, 4]))
    with pytest.raises(InputError, match="column 'c', row 4: 'oops'"):
        table.value_columns(table.others)


def test_an_accent_is_one_letter_however_it_was_composed(column):
    table = column("caf\u00e9", "cafe\u0301")
    assert {*table.ids("x"), *table.text("x"), *table.value_columns(["x"])["x"]} == {"caf\u00e9"}


def test_where_picks_rows_by_value_or_by_label(tmp_path):
    frame = CLEAN.assign(site=[1.0, 1, 2, 2, 3, 3])
    labels = {"site": {1: "Leeds", 2: "York", 3: "Hull"}}
    pyreadstat.write_sav(frame, str(tmp_path / "a.sav"), variable_value_labels=labels)
    frame.to_csv(tmp_path / "a.csv", index=False)
    for source in (frame, tmp_path / "a.csv", tmp_path / "a.sav"):
        assert read(source, where={"Site": [1, 3]}).person.tolist() == [*IDS[:2], *IDS[4:]]
    picked = read(tmp_path / "a.sav", where={"site": "York"})
    assert picked.person.tolist() == IDS[2:4]
    assert "Left out 4 rows that where=" in report(picked)[1]
    with pytest.raises(InputError, match=r"asks for 'Bath', but its rows have 'Leeds'"):
        read(tmp_path / "a.sav", where={"site": ["York", "Bath"]})
    with pytest.raises(InputError, match=r"where= names 'town', not a column"):
        read(frame, where={"town": 1})


@pytest.mark.parametrize(
    "frame",
    [
        CLEAN,
        CLEAN.set_index("person"),
        CLEAN.set_index(["person", "date"]),
        CLEAN.set_index("person", drop=False),
        CLEAN.set_axis([5, 5, 3, 2, 1, 0]),
        CLEAN.astype({"person": "category", "value": "Float64"}),
        CLEAN.astype(object).assign(unwanted=[[1, 2]] * 6),
        pd.concat([pd.Series([b"\xff"] * 6, name="key"), CLEAN], axis=1),
        pd.concat([pd.Series([[1, 2]] * 6, name="beats"), CLEAN], axis=1),
        CLEAN.convert_dtypes(dtype_backend="pyarrow"),
    ],
)
def test_a_dataframe_reads_like_its_file_and_is_left_alone(frame):
    before = frame.copy()
    pd.testing.assert_frame_equal(read(frame), CLEAN)
    pd.testing.assert_frame_equal(frame, before)
    assert not frame.attrs


@pytest.mark.parametrize(
    "cell",
    [
        "1686609000",
        "1686609000000",
        "2023-06-12T22:30:00Z",
        "20230612T223000Z",
        "2023-06-12 22:30:00 UTC",
        "2023-06-12 22:30:00 UTC+00:00",
        "2023/06/12 11:30:00 PM GMT+1",
        "2023/06/12 7:00:00 PM GMT-3:30",
        "2023-06-13 04:00:00.000+0530",
        "Mon Jun 12 2023 23:30:00 GMT+0100 (British Summer Time)",
        "2023-06-13 00:30 CEST",
        "2023-06-13 00:30",
        pd.Timestamp("2023-06-12 22:30", tz="UTC"),
        pd.Timestamp("2023-06-12 18:30", tz=ZoneInfo("America/New_York")),
    ],
)
def test_one_instant_in_every_spelling(cell):
    table = open_table(pd.DataFrame({"x": [cell, None], "y": 1}), [["x"]], timezone="Europe/Berlin")
    assert table.times("x").tolist() == [pd.Timestamp("2023-06-13 00:30"), pd.NaT]


def test_an_abbreviation_of_another_zone_is_not_guessed(column):
    with pytest.raises(InputError, match="not Europe/Berlin's"):
        column("2023-06-13 00:30 CST", timezone="Europe/Berlin").times("x")


def test_a_stored_time_needs_a_zone_only_if_it_is_in_utc_and_decides_a_day():
    times = pd.DataFrame({"x": pd.to_datetime(["2023-01-12 23:30Z"])})
    with pytest.raises(InputError, match="timezone="):
        open_table(times, [["x"]]).dates("x")
    assert open_table(times, [["x"]]).times("x", local=False)[1].hour == 23
    london = times.assign(x=times["x"].dt.tz_convert("Europe/London"))
    assert open_table(london, [["x"]]).dates("x")[1].day == 12


def test_days_written_as_midnight_in_utc_do_not_slip_back(column):
    table = column("2023-06-12T00:00:00Z", "2023-06-13T00:00:00Z", timezone="America/New_York")
    assert table.dates("x").dt.day.tolist() == [12, 13]
    assert table.times("x").dt.day.tolist() == [11, 12]


def test_a_column_of_gaps_is_all_missing(column):
    table = column("", "NA")
    assert table.times("x").isna().all() and table.numbers("x").isna().all()


@pytest.mark.parametrize("sep", ["\t", ",", ";"])
@pytest.mark.parametrize("note", [0, 1, 3])
@pytest.mark.parametrize("closed_in", [1, 3])
def test_a_stray_quote_never_swallows_rows(tmp_path, sep, note, closed_in):
    rows = [["a", "2020-01-01", "1"] for _ in range(5)]
    notes = ['"Walk?', "yes", "no", "so", "no"]
    notes[closed_in] += '"'
    for row, text in zip([header := list(CLEAN), *rows], ["note", *notes], strict=True):
        row.insert(note, text)
    (tmp_path / "a.txt").write_text("\n".join(map(sep.join, [header, *rows])))
    with pytest.raises(InputError, match="row 2: a cell opens with a quote"):
        read(tmp_path / "a.txt")


@pytest.mark.parametrize("name", ["plain.csv", "book.xlsx", "spss.sav", "frame.rds"])
def test_an_encoding_that_does_not_exist_is_refused(tmp_path, name):
    WAYS[name](tmp_path / name)
    with pytest.raises(InputError, match="encoding='utf-9' does not exist"):
        read(tmp_path / name, encoding="utf-9")


def test_a_named_encoding_is_used_or_refused_and_never_replaced(tmp_path):
    CLEAN.assign(person="Łódź").to_csv(tmp_path / "a.csv", index=False, encoding="cp1250")
    assert set(read(tmp_path / "a.csv", encoding="cp1250")["person"]) == {"Łódź"}
    with pytest.raises(InputError, match="utf-8"):
        read(tmp_path / "a.csv", encoding="utf-8")


def test_compressed_text_is_held_to_the_limit_once_unpacked(tmp_path, monkeypatch):
    pd.concat([CLEAN] * 100).to_csv(tmp_path / "a.csv.gz")
    monkeypatch.setattr(_formats, "MAX_BYTES", 5_000)
    with pytest.raises(InputError, match="unpacked bytes"):
        read(tmp_path / "a.csv.gz")


def test_the_classes_that_r_stores_as_bare_numbers():
    classes = _formats._R_CLASSES
    assert list(classes["Date"](np.array([18325.0, np.nan]), {})) == [DAYS[0], pd.NaT]
    (time,) = classes["POSIXct"](np.array([1686609000.0]), {"tzone": ["Europe/Berlin"]})
    assert str(time) == "2023-06-13 00:30:00+02:00"
    bits = np.array([int(IDS[3]), -(2**63)]).view(float)
    assert classes["integer64"](bits, {}).tolist() == [int(IDS[3]), pd.NA]


def test_an_r_file_with_several_tables_or_none(tmp_path):
    frame = pd.DataFrame({"x": [1.0, 2.0]})
    rdata.write_rda(tmp_path / "a.rda", {"spring": frame, "autumn": frame * 2})
    with pytest.raises(InputError, match="'spring', 'autumn' all fit"):
        open_table(tmp_path / "a.rda", [["x"]])
    assert open_table(tmp_path / "a.rda", [["x"]], sheet="autumn").numbers("x").tolist() == [2, 4]
    rdata.write_rds(tmp_path / "a.rds", np.arange(3.0))
    with pytest.raises(InputError, match="no data frame"):
        read(tmp_path / "a.rds")


def test_a_report_says_that_rows_were_removed_since():
    frame = read(CLEAN)
    assert report(frame.assign(more=1)) == ["The DataFrame: read 6 rows."]
    assert "from 6 to 5 rows" in report(frame.dropna())[0]


def test_lists_in_a_wanted_column_are_named():
    with pytest.raises(InputError, match=r"'value', row 1: '\[60, 61\]' is not a number"):
        read(CLEAN.assign(value=[[60, 61]] * 6))


def test_footnotes_are_left_out_but_a_last_person_without_values_is_not(tmp_path):
    path, foot = tmp_path / "a.csv", "Total,5\n\nSource: the council,\n* provisional,\n"
    path.write_text(f"person,value\na,5\nAnn van der Berg,\n{foot}", encoding="utf-8")
    table = open_table(path, [["person"]])
    assert table.ids("person").tolist() == ["a", "Ann van der Berg"]
    assert "2 rows that are footnotes" in repr(report(table.finish(pd.DataFrame())))
