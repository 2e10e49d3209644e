"""Each plan on the Teaching page runs: just its cells, in its order, from the kit and offline.

A plan is a table with a column "Run", whose cells list headings and exercises between semicolons.
"""

import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from helpers.exercises.key import BLANK, CORRECT
from helpers.paths import BOOK_ROOT
from helpers.publishing.copies import solved_copy
from helpers.publishing.notebooks import execute, exercise_checked, has_tag

# Any connection that leaves this computer fails the notebook.
OFFLINE = """
import sys

def refuse_network(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("localhost", "127.0.0.1"):
        raise RuntimeError("the notebook used the network")

sys.addaudithook(refuse_network)
sys.modules["pymetis"] = None  # as on Windows
"""


def plans_in(page):
    """What each plan runs, by its title and a chapter. An empty item is the whole notebook."""
    plans = {}
    for section in page.split("\n## ")[1:]:
        title = section.splitlines()[0]
        chapter, column = re.match(r"(?:Chapter (\d))?", title)[1], None
        for line in section.splitlines():
            row = [cell.strip() for cell in line.split("|")]
            if not line.startswith("|"):
                column = None
            elif "Run" in row:
                column = row.index("Run")
            elif column and row[column].strip("-:"):
                for item in row[column].split(";"):
                    named, item = re.fullmatch(r"\s*(?:Chapter (\d):?)?\s*(.*)", item).groups()
                    chapter = named or chapter
                    plans.setdefault((title, chapter), []).append(item)
    return plans


def places_to_run(cells, items):
    """The places of the code cells that some headings and exercises stand for, in their order."""
    section = subsection = None
    under = {}
    for place, cell in enumerate(cells):
        if cell.cell_type == "code":
            under[place] = section, subsection
            continue
        for marks, heading in re.findall(r"^(###?) (.+)", cell.source, re.MULTILINE):
            heading = re.sub(r"^(Exercise [\d.]+):.*", r"\1", heading)
            section, subsection = (heading, None) if marks == "##" else (section, heading)
            under[place, heading] = section, subsection  # a heading may have no code
    places = [place for place, headings in under.items() if headings == (None, None)]
    for item in items:
        found = [headings for headings in under.values() if item in headings or not item]
        assert found, f"the notebook has no heading {item!r}"
        # An exercise stands alone. Any other subsection needs the cells that open its section.
        opening = [] if item.startswith("Exercise ") else [(found[0][0], None)]
        places += [place for place, headings in under.items() if headings in found + opening]
    return tuple(place for place in dict.fromkeys(places) if isinstance(place, int))


def kit_cells(chapter):
    (path,) = BOOK_ROOT.glob(f"notebooks/{chapter}_*.ipynb")
    return solved_copy(nbformat.read(path, as_version=4)).cells


PLANS = plans_in((BOOK_ROOT / "book" / "teaching.md").read_text("utf-8"))


def test_every_chapter_and_both_workshops_have_a_plan():
    assert {chapter for _, chapter in PLANS} == set("12345")
    assert len({title for title, _ in PLANS}) >= 6


def test_a_plan_is_read_as_a_teacher_reads_it():
    page = "\n## A day\n| Time | Run |\n|---|---|\n| 9 | Chapter 2: Deep; Exercise 2.1 |\n| 10 | |"
    plans = plans_in(page + "\n| 11 | Data; Chapter 5 |")
    assert plans == {("A day", "2"): ["Deep", "Exercise 2.1", "Data"], ("A day", "5"): [""]}
    headings = ["# Title", "## Data", "## Paper", "### Skipped", "### Deep", "### Exercise 2.1: a"]
    cells = [cell for text in headings for cell in (new_markdown_cell(text), new_code_cell())]
    assert places_to_run(cells, plans["A day", "2"]) == (1, 5, 9, 11, 3)
    assert places_to_run(cells, [""]) == (1, 3, 5, 7, 9, 11)
    with pytest.raises(AssertionError, match="no heading 'Dta'"):
        places_to_run(cells, ["Dta"])


@pytest.fixture(scope="module")
def passed():
    return []


@pytest.mark.parametrize(("title", "chapter"), sorted(PLANS, key=lambda plan: -len(PLANS[plan])))
def test_a_plan_runs_and_its_exercises_can_be_solved(title, chapter, passed, tmp_path):
    cells = kit_cells(chapter)
    places = places_to_run(cells, PLANS[title, chapter])
    if any(other == chapter and run[: len(places)] == places for other, run in passed):
        return  # a longer plan began with these very cells
    run = [new_code_cell(OFFLINE)]
    for place in places:
        if has_tag(cells[place], "solution"):  # check the starter, then the solution
            run.append(new_code_cell(cells[place + 1].source))
        run.append(cells[place])
    execute(new_notebook(cells=run), tmp_path)
    verdicts = [cell.outputs[0].text.strip() for cell in run if exercise_checked(cell)]
    assert verdicts == [BLANK, CORRECT] * sum(has_tag(cell, "solution") for cell in run)
    passed.append((chapter, places))
