from helpers import datasets


def test_each_woman_is_a_village_and_a_number():
    study = datasets.load_korea()
    women, named = study.women.set_index("pupil"), study.nominations
    assert len(women) == 1047 and women.index.is_unique and women["number"].nunique() < 100
    assert women["adopted"].agg(["min", "max", "count"]).tolist() == [1964, 1973, 673]
    assert len(named) == 19_301 and named["question"].nunique() == 8
    interviewed = named[named["nominee"].isin(women.index)]
    villages = [interviewed[end].map(women["group"]) for end in ("pupil", "nominee")]
    assert villages[0].equals(villages[1]) and len(interviewed) > 0.8 * len(named)
