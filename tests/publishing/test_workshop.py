import re
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from helpers.exercises.key import BLANK, CORRECT
from helpers.paths import CHAPTERS
from helpers.publishing.cli import main
from helpers.publishing.copies import solved_copy, student_copy
from helpers.publishing.links import relinked
from helpers.publishing.notebooks import exercise_checked, has_tag
from helpers.publishing.workshop import kit_files


@pytest.fixture(scope="module")
def kit():
    return kit_files()


def cells_of(content):
    return nbformat.reads(content.decode(), as_version=4).cells


@pytest.mark.parametrize("stem", CHAPTERS)
def test_a_student_notebook_needs_nothing_from_the_cells_that_it_lacks(kit, stem):
    """The teaching plans' test runs these cells; this one misses no name that they use."""
    cells = cells_of(kit[f"notebooks/{stem}.ipynb"])
    assert not any(has_tag(cell, "solution") or cell.get("outputs") for cell in cells)
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821"]
    done = subprocess.run(
        [*command, "--config", "builtins=['display']", "-"],
        input=code.encode(),
        capture_output=True,
    )
    assert done.returncode == 0, done.stdout.decode()


def test_no_notebook_in_the_kit_has_a_guard(kit):
    cells = [cell for name in kit if name.endswith(".ipynb") for cell in cells_of(kit[name])]
    assert [cell.source for cell in cells if has_tag(cell, "guard")] == []


def test_a_skipped_exercise_is_not_answered_and_an_earlier_one_stays_right(kit, capsys):
    cells = cells_of(kit["notebooks/1_propagation.ipynb"])
    starter = next(cell.source for cell in cells if has_tag(cell, "exercise"))
    first, second, *_ = (cell.source for cell in cells if exercise_checked(cell))
    run = ["from helpers.exercises import check", starter.replace("...", "5 / 6"), second, first]
    exec("\n".join(run), {})
    assert capsys.readouterr().out.splitlines() == [BLANK, CORRECT]


def test_only_the_name_answer_is_renamed():
    source = 'answer = poll.answer["answer"] + answers  # the answer'
    cells = [
        new_code_cell("answer = 1"),
        new_code_cell(source, metadata={"tags": ["solution"]}),
        new_code_cell('check("1.1", answer)'),
    ]
    notebook = new_notebook(cells=cells)
    earlier, solution, _ = solved_copy(notebook).cells
    assert earlier.source == "answer = 1"
    assert solution.source == 'answer_1_1 = poll.answer["answer"] + answers  # the answer'
    assert len(student_copy(notebook).cells) == 2
    assert notebook.cells[1].source == source


@pytest.mark.parametrize(
    ("link", "mended"),
    [
        ("[EM](../book/terms.md#structural-em)", "[EM](../book/terms.md#Structural-EM)"),
        ("[a](../book/terms.md#chapter-1-bic)", "[a](../book/terms.md#Chapter-1:-BIC)"),
        ("[a](#the-data)", "[a](#The-data)"),
        ("tests[name](study.survey)", "tests[name](study.survey)"),
        ("[absent](../book/api.md#check)", "absent"),
        ("[web](https://example.org/a.md#top)", "[web](https://example.org/a.md#top)"),
    ],
)
def test_links_are_spelt_as_jupyterlab_spells_them(link, mended):
    prose = {"book/terms.md": "# Structural EM\n## Chapter 1: `BIC`", "notebooks/a": "## The data"}
    assert relinked(link, "notebooks/a", prose) == mended


def test_a_students_work_is_never_overwritten(tmp_path, capsys):
    main(["workshop", str(tmp_path), "--chapters", "4"])
    work = tmp_path / "notebooks" / "4_determinants.ipynb"
    work.write_text("my work")
    assert not (tmp_path / "notebooks" / "1_propagation.ipynb").exists()
    main(["workshop", str(tmp_path)])
    assert work.read_text() == "my work"
    assert (tmp_path / "solutions" / "1_propagation.ipynb").exists()
    assert "Kept" in capsys.readouterr().out


def test_every_link_in_the_kit_leads_to_a_file(tmp_path):
    main(["workshop", str(tmp_path), "--chapters", "1", "4"])
    links = [
        path.parent / target
        for path in [*tmp_path.rglob("*.ipynb"), *tmp_path.rglob("*.md")]
        for target in re.findall(r"\]\(([\w./-]+\.\w+)[#)]", path.read_text("utf-8"))
    ]
    assert len(links) > 20
    assert [link for link in links if not link.exists()] == []


def test_an_unknown_chapter_is_refused_without_a_traceback(tmp_path):
    command = [sys.executable, "-m", "healthbook", "workshop", tmp_path, "--chapters", "9"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr == "healthbook: A chapter must be one of 1, 2, 3, 4, not 9.\n"
