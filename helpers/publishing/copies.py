"""The copies of a notebook that a reader gets: solved, or with the exercises left for her."""

import copy
import re

from nbformat import NotebookNode

from helpers.publishing.notebooks import exercise_checked, has_tag

# The name `answer`, where it is not part of a comment, a string or an attribute.
_ANSWER = re.compile(r"""(#.*|".*?"|'.*?')|(?<![\w.])answer\b""")


def solved_copy(notebook: NotebookNode) -> NotebookNode:
    """A notebook without the asserts that guard its prose, which a change of seed would trip."""
    notebook = copy.deepcopy(notebook)
    notebook.cells = [cell for cell in notebook.cells if not has_tag(cell, "guard")]
    # A kit inside a clone would inherit the pairing with sources that it does not have.
    notebook.metadata["jupytext"] = {"formats": "ipynb"}
    name = None
    for cell in reversed(notebook.cells):  # an exercise's check comes last, and names it
        if exercise := exercise_checked(cell):
            # Each answer has a name of its own, so that a skipped one cannot be an earlier one.
            name = f"answer_{exercise.replace('.', '_')}"
            cell.source = f'check("{exercise}", globals().get("{name}"))'
        elif cell.cell_type == "code" and name and has_tag(cell, "exercise", "solution"):
            cell.source = _renamed(cell.source, name)
        elif has_tag(cell, "remove-cell", "remove-input", "hide-input"):
            cell.metadata["jupyter"] = {"source_hidden": True}  # JupyterLab ignores the tags
    return notebook


def student_copy(notebook: NotebookNode) -> NotebookNode:
    """The solved copy, less its solutions and outputs if it has exercises."""
    notebook = solved_copy(notebook)
    if any(map(exercise_checked, notebook.cells)):
        notebook.cells = [cell for cell in notebook.cells if not has_tag(cell, "solution")]
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.outputs, cell.execution_count = [], None
    return notebook


def _renamed(source: str, name: str) -> str:
    return _ANSWER.sub(lambda found: found[1] or name, source)
