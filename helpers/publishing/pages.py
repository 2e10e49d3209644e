"""Turn a notebook into a page of the site, with answer boxes and a quiz that answers back."""

import html
import json
import re
from itertools import pairwise

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_output

from helpers.exercises import key_of
from helpers.publishing.copies import solved_copy
from helpers.publishing.notebooks import exercise_checked, has_tag

_FOLD = {"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
# The PDF leaves out HTML, and with it the words on a fold.
_FOLD_IN_PRINT = "\\g<0>\n\n```{only} latex\n*\\1*\n```\n"


def as_page(notebook: NotebookNode) -> NotebookNode:
    """The solved copy, with the marks that ``book/static/exercises.js`` brings to life."""
    page = solved_copy(notebook)
    for place, (solution, check) in enumerate(pairwise(list(page.cells))):
        if exercise := exercise_checked(check):
            key = key_of(exercise)
            solution.metadata["mystnb"] = _FOLD
            solution.outputs.append(new_output("stream", text=f"The answer: {key.shown()}\n"))
            rules = html.escape(json.dumps(key.rules()))
            box = f'<div class="answer" data-exercise="{exercise}" data-rules="{rules}"></div>'
            # The box takes over from the check, and stands above the solution.
            page.cells[place : place + 2] = new_markdown_cell(box), solution
    for cell in page.cells:
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"<summary>(.+?)</summary>", _FOLD_IN_PRINT, cell.source)
        if has_tag(cell, "quiz"):
            cell.source = f'<div class="quiz">\n\n{cell.source}\n\n</div>'
        elif re.fullmatch(r"answer_\w+ = \.\.\.", cell.source):
            cell.metadata["tags"] = ["remove-cell"]
    return page
