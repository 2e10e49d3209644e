import pandas as pd
import pyreadstat
import pytest

from helpers import InputError, datasets, diffusion, report

EXPECTED = {("007", "NA"), ("007", "8"), ("NA", "8"), ("9", "007")}
SHAPES = {
    "long": "pupil,nominee\n007,NA\n007,8.0\nNA,8\n9,007\n8,\n",
    "semicolons": "\ufeffOur survey\n\n Ego ;Alter\n007;NA\n007;8\n\nNA;8\n9;007\n",
    "lists": 'pupil,nominees\n007,"NA; 8"\nNA,8;\n9,007\n8,\n',
    "wide": "id,age,Friend 1,Friend 2\n007,11,NA,8\nNA,12,,8\n8,11,0,\n9,10,007,-\n",
    "matrix": ",007,NA,8,9\n007,0,1,1,0\nNA,0,0,1,0\n8,0,0,0,0\n9,1,0,0,0\n",
    "lower-case header": "id,007,na,8,9\n007,0,1,1,0\nNA,0,0,1,0\n8,0,0,0,0\n9,1,0,0,0\n",
    "ticks": "name,8,9,007,NA\n007,x,,,X\nNA,x,,,\n8,,,,\n9,,,x,\n",
    "matrix and trait": "id,girl,007,NA,8,9\n007,1,,1,1,0\nNA,1,0,,1,0\n8,0,0,0,,0\n9,1,1,0,0,\n",
    "matrix, one absent": "id,007,NA,9,8\n007,0,1,0,1\nNA,0,0,0,1\n9,1,0,0,0\n",
    "unlabelled matrix": "007,NA,8,9\n0,1,1,0\n0,0,1,0\n0,0,0,0\n1,0,0,0\n",
    "all pairs": "pupil,nominee,is friend\n"
    + "".join(
        f"{a},{b},{int((a, b) in EXPECTED)}\n"
        for a in ("007", "NA", "8", "9")
        for b in ("007", "NA", "8", "9")
        if a != b
    ),
    "named": "pupil,nominee,tie\n007,NA,yes\n007,8,Yes\nNA,8,yes\n9,007,yes\n9,8,no\n",
    "a flag that is no filter": "pupil,nominee,best\n007,NA,1\n007,8,0\nNA,8,0\n9,007,1\n",
}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "file.csv").write_text(text, encoding="utf-8")
        return tmp_path / "file.csv"

    return save


def pairs(nominations):
    return sorted(zip(nominations["pupil"], nominations["nominee"], strict=True))


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_nominations(saved, shape):
    assert pairs(diffusion.read_nominations(saved(SHAPES[shape]))) == sorted(EXPECTED)


@pytest.mark.parametrize("suffix", ["xlsx", "sav", "dta", "parquet"])
def test_wide_files_with_numeric_ids_in_every_format(tmp_path, suffix):
    wide = pd.DataFrame({"id": [1, 2, 3], "friend1": [2, 3, 1], "friend2": [3, None, None]})
    path = tmp_path / f"wide.{suffix}"
    {
        "xlsx": lambda: wide.to_excel(path, index=False),
        "sav": lambda: pyreadstat.write_sav(wide, str(path)),
        "dta": lambda: wide.to_stata(path, write_index=False),
        "parquet": lambda: wide.to_parquet(path),
    }[suffix]()
    assert pairs(diffusion.read_nominations(path)) == [
        ("1", "2"),
        ("1", "3"),
        ("2", "3"),
        ("3", "1"),
    ]


def test_the_wide_example_holds_the_long_ones_friendships():
    folder = datasets.example_path("2_interventions")
    wide = diffusion.read_nominations(folder / "friends_wide.csv")
    long = diffusion.read_nominations(folder / "nominations.csv").query("question == 'friend'")
    assert pairs(wide) == pairs(long[long["pupil"] <= "P451"])
    assert diffusion.recommend(diffusion.build_network(wide))["group"].nunique() == 26


def test_numbered_scores_are_not_taken_for_nominees(saved):
    rows = "".join(
        f"{k},{k % 30 + 1},{(k + 4) % 30 + 1},{k % 5 + 1},{k % 3 + 1}\n" for k in range(1, 31)
    )
    path = saved("id,friend1,advice1,sport1,sport2\n" + rows)
    with pytest.raises(InputError, match=r"nominees: 'friend' \(.*\), 'advice' \([^(]*\)\. Say"):
        diffusion.read_nominations(path)
    nominations = diffusion.read_nominations(pd.read_csv(path).drop(columns="advice1"))
    assert set(nominations["question"]) == {"friend"}
    assert "Columns not used: 'sport1', 'sport2'." in report(nominations)
    assert set(diffusion.read_nominations(path, questions=["Advice"])["question"]) == {"advice"}


def test_all_pairs_with_several_flags_must_be_told_which(saved):
    path = saved("pupil,nominee,friend,same sex\na,b,1,1\nb,a,0,1\n")
    with pytest.raises(InputError, match=r"lists all pairs.*questions=\['friend'\]"):
        diffusion.read_nominations(path)
    assert pairs(diffusion.read_nominations(path, questions=["friend"])) == [("a", "b")]


def test_all_pairs_with_a_rating_is_not_read_as_everyone_naming_everyone(saved):
    rows = [f"{a},{b},{(a * b) % 3}\n" for a in range(1, 6) for b in range(1, 6) if a != b]
    with pytest.raises(InputError, match=r"'liking'.* neither 1 .named. nor 0"):
        diffusion.read_nominations(saved("pupil,nominee,liking\n" + "".join(rows)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b,c\na,0,1,10\nb,0,0,1\nc,1,0,0\n", "column 'c', row 2: '10' is neither"),
        ("kid,pal,when\na,b,1\nb,c,1\n", "no column is called 'pupil'"),
        ("0,1,1\n1,0,0\n0,1,0\n", "columns="),
        ("pupil,pal\na,b\nb,c\n", "no column holds nominees"),
        ("pupil,nominee\n,b\n", "column 'pupil', row 2: is blank"),
        ("pupil,nominee,class\na,b,7a\nb,a,7A\n", "row 3: '7A' is spelt '7a' in row 2"),
        ("pupil,nominee\na,\n", "holds no nominations"),
        ("pupil,nominee,question\na,b,\n", "column 'question', row 2: is blank"),
    ],
)
def test_unreadable_nominations_name_the_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        diffusion.read_nominations(saved(text))


def test_pupils_and_follow_up_from_one_untidy_file(saved):
    path = saved("Nr;Klas;Min;Later;BMI\n007;7a;61,5;70;17,2\n8;7a;-9;55,5;\n")
    columns = {"pupil": "Nr", "group": "Klas", "activity": "Min"}
    with pytest.raises(InputError, match=r"column 'Min', row 3: .*missing="):
        diffusion.read_pupils(path, columns)
    pupils = diffusion.read_pupils(path, columns, missing=[-9])
    assert pupils.iloc[0].tolist() == ["007", "7a", 61.5, 17.2]
    assert pupils.iloc[1].isna().tolist() == [False, False, True, True]
    later = diffusion.read_followup(path, {"pupil": "Nr", "activity": "Later"})
    assert later.to_dict() == {"007": 70, "8": 55.5}


def test_a_pupil_listed_twice_is_refused(saved):
    with pytest.raises(InputError, match="rows 2, 3: more than one row has pupil '7' and"):
        diffusion.read_pupils(saved("pupil,group\n7,a\n7.0,a\n"))


@pytest.mark.parametrize("header", ['"V1","V2","V3","V4"', '"X1","X2","X3","X4"'])
def test_a_matrix_as_r_writes_it(saved, header):
    path = saved(f'"",{header}\n"1",0,1,1,0\n"2",1,0,0,0\n"3",1,1,0,0\n"4",0,0,1,0\n')
    expected = ["12", "13", "21", "31", "32", "43"]
    assert pairs(diffusion.read_nominations(path)) == list(map(tuple, expected))


def test_numbers_that_start_again_in_each_class(saved):
    path = saved("group,pupil,friend1,friend2\nA,1,2,3\nA,2,1,\nA,3,1,2\nB,1,3,\nB,2,3,1\nB,3,2,\n")
    network = diffusion.build_network(diffusion.read_nominations(path))
    assert (len(network), network.number_of_edges()) == (6, 9)
    assert list(network.predecessors(("B", "1"))) == [("B", "3")]


def test_two_digits_are_a_question_and_a_slot():
    ids = pd.Series(range(20))
    wide = pd.DataFrame({f"net{q}{k}": (ids + 3 * q + k) % 20 + 1 for q in (1, 2) for k in (1, 2)})
    wide = wide.assign(id=ids + 1, id1=ids + 1, kids1=ids % 3, kids2=ids % 2)
    with pytest.raises(InputError, match=r"'net1' \(net11 to net12\), 'net2' \(net21 to net22\)\."):
        diffusion.read_nominations(wide)
    for questions, expected in [(["net"], {"net1": 40, "net2": 40}), ("NET2", {"net2": 40})]:
        read = diffusion.read_nominations(wide, questions=questions)
        assert read["question"].value_counts().to_dict() == expected
    with pytest.raises(InputError, match="questions= must be one of 'net1', 'net2'"):
        diffusion.read_nominations(wide, questions=["nett"])


def test_waves_in_one_file_must_be_picked_and_questions_may_be():
    rows = pd.DataFrame({"pupil": list("abab"), "nominee": list("baba"), "year": [1, 1, 2, 2]})
    with pytest.raises(InputError, match=r"column 'year': rows that repeat.*where="):
        diffusion.read_nominations(rows)
    assert len(diffusion.read_nominations(rows, where={"year": 2})) == 2
    read = diffusion.read_nominations(rows, {"question": "year"}, questions=["2"])
    assert read["question"].tolist() == ["2", "2"]


def test_labels_on_one_id_column_do_not_split_a_pupil_in_two(tmp_path):
    rows = pd.DataFrame({"pupil": [1, 2, 3], "nominee": [2, 3, 1]})
    labels = {"pupil": {1: "a", 2: "b", 3: "c"}}
    pyreadstat.write_sav(rows, str(tmp_path / "n.sav"), variable_value_labels=labels)
    assert len(diffusion.build_network(diffusion.read_nominations(tmp_path / "n.sav"))) == 3


def test_further_columns_of_the_class_list_can_be_kept(saved):
    path = saved("pupil,group,Language,shoe\na,1,Frisian,38\nb,1,Dutch,39\n")
    assert diffusion.read_pupils(path, keep="Language").iloc[0].tolist() == ["a", "1", "Frisian"]
    with pytest.raises(InputError, match="'Taal'"):
        diffusion.read_pupils(path, keep=["Taal"])
