"""The answer boxes, the solutions and the quizzes."""

import html
import json
import math

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect

from helpers.exercises import keys_of
from helpers.exercises.key import CORRECT, Key
from helpers.paths import BOOK_ROOT, CHAPTERS
from helpers.publishing.downloads import CLOSING
from helpers.publishing.notebooks import has_tag
from tests.site.built import SITE, parsed

SUBMIT_EACH = """(box, answers) => answers.map(answer => {
  box.querySelector('input').value = answer;
  box.querySelector('form').requestSubmit();
  return box.querySelector('.verdict').textContent;
})"""


def answers_to_try(key):
    """The known answers, and others on both sides of the edge of each."""
    yield "no idea"
    for known in (key.right, *(wrong for wrong, _ in key.mistakes)):
        if isinstance(known, set):
            yield from (known, known | {"other"}, set(list(known)[1:]))
        elif isinstance(known, str):
            yield from (known, known.upper())
        else:
            for step in (-3, -1.01, -0.99, 0, 0.99, 1.01, 3):
                yield (np.asarray(known) + step * key.tolerance).tolist()


def assert_agrees_with_check(box, key):
    answers = list(answers_to_try(key))
    typed = [answer if isinstance(answer, str) else repr(answer) for answer in answers]
    verdicts = zip(typed, box.evaluate(SUBMIT_EACH, typed), strict=True)
    assert dict(verdicts) == dict(zip(typed, map(key.judge, answers), strict=True))


def box_for(page, key):
    rules = html.escape(json.dumps(key.rules()))
    page.set_content(f'<div class="answer" data-exercise="0.1" data-rules="{rules}"></div>')
    page.add_script_tag(path=SITE / "_static" / "exercises.js")
    return page.locator(".answer")


@pytest.mark.parametrize("stem", [*CHAPTERS, CLOSING])
def test_every_exercise_has_a_box_that_agrees_with_check_and_with_its_solution(phone, stem):
    phone.goto(f"notebooks/{stem}.html")
    keys = keys_of(stem[0])
    folds = parsed(SITE / "notebooks" / f"{stem}.html").select(".answer + .tag_solution details")
    for (name, work_out), fold in zip(keys.items(), folds, strict=True):
        box = phone.locator(f".answer[data-exercise='{name}']")
        assert_agrees_with_check(box, work_out())
        assert "Show the solution" in fold.summary.text and not fold.has_attr("open")
        shown = fold.text.partition("The answer:")[2].strip()
        assert box.evaluate(SUBMIT_EACH, [shown]) == [CORRECT], name


@pytest.mark.parametrize(
    "key",
    [
        Key("Degree", "hint", [("random", "a lottery")]),
        Key([1.5, -2.0], "hint", [([-2.0, 1.5], "the order")]),
        Key({"New York", "London"}, "hint", [(set(), "empty")]),
        Key(1e-5, "hint", [(math.inf, "by zero")], tolerance=1e-6),
    ],
)
def test_answers_of_each_kind_are_judged_as_check_judges_them(phone, key):
    assert_agrees_with_check(box_for(phone, key), key)


@pytest.mark.parametrize(
    ("right", "accepted", "refused"),
    [
        (0.25, [".25", "0,25", "25%", "25 %", "1/4", "0.5 / 2"], ["25", "1/4/1", "/", "%", "0/0"]),
        (-1900, ["-1,900", "−1 900", "-1.9e3"], ["1900", "-1,9"]),
        (0, ["0", "-0.0"], ["zero", ",", "0/"]),
        ({0, 2}, ["2 0", "{0, 2.0}", "0; 2"], ["0", "0, 1, 2", "{}"]),
    ],
)
def test_an_answer_may_be_typed_as_people_type_it(phone, right, accepted, refused):
    box = box_for(phone, Key(right, "hint"))
    assert set(box.evaluate(SUBMIT_EACH, accepted)) == {CORRECT}
    assert set(box.evaluate(SUBMIT_EACH, refused)) == {"Not yet. hint"}


def test_a_box_works_by_keyboard_from_a_folder_on_disk(browser):
    with browser.new_page() as page:
        page.goto((SITE / "notebooks" / "1_propagation.html").as_uri())
        field = page.get_by_label("Your answer to 1.2")
        verdict = page.locator("[data-exercise='1.2']").get_by_role("status")
        field.press("Enter")
        expect(verdict).to_contain_text("Not answered yet")
        page.keyboard.type("0.15\n")
        expect(verdict).to_contain_text("Not yet. A message can show only")
        field.fill("0.3")
        expect(verdict).to_be_empty()  # no verdict stands beside an answer that it did not judge
        field.press("Enter")
        expect(verdict).to_have_text(CORRECT)


@pytest.mark.parametrize("stem", CHAPTERS)
def test_a_quiz_explains_each_choice_by_keyboard(phone, stem):
    cells = nbformat.read(BOOK_ROOT / "notebooks" / f"{stem}.ipynb", as_version=4).cells
    sources = [cell.source for cell in cells if has_tag(cell, "quiz")]
    phone.goto(f"notebooks/{stem}.html")
    expect(phone.locator(".quiz form")).to_have_count(5)
    for quiz, source in zip(phone.locator(".quiz").all(), sources, strict=True):
        expect(quiz.locator("details")).to_be_hidden()
        quiz.get_by_role("button").press("Enter")
        expect(quiz.get_by_role("status")).to_contain_text("Not answered yet")
        quiz.get_by_role("radio").first.press("Space")
        for letter in "ABCD"[: quiz.get_by_role("radio").count()]:
            phone.keyboard.press("Enter")
            verdict = "Right." if f"- {letter}. Right." in source else "No."
            said = quiz.get_by_role("status").inner_text()
            assert said.startswith(verdict) and len(said) > 15, (letter, source)
            phone.keyboard.press("ArrowDown")
