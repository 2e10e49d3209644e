"""The notebooks of a released workshop kit, with their answers, still run on today's package."""

import ast
import subprocess
from importlib.util import find_spec

import nbformat
import pytest

from helpers.datasets.sources import why_unavailable
from helpers.exercises.key import CORRECT
from helpers.paths import BOOK_ROOT, CHAPTERS
from helpers.publishing.notebooks import execute

RELEASED = "415da54"
NAMES = [
    f"notebooks/{folder}{stem}.ipynb"
    for folder in ("", "real_data/", "your_data/")
    for stem in CHAPTERS
]
# Words from each assert on a number that has since been mended.
MENDED = {
    # That follow-up shows nothing about the friendships, so the list now goes by nominations.
    "notebooks/2_interventions.ipynb": ["['stability'].between", "share['most active'] >"],
    # The prior no longer acts as measurement error between closely correlated scores.
    "notebooks/real_data/4_determinants.ipynb": ["mood['direction'].median()"],
}


class WithoutMendedAsserts(ast.NodeTransformer):
    def __init__(self, words):
        self.words = words

    def visit_Assert(self, node):
        return ast.Pass() if any(word in ast.unparse(node) for word in self.words) else node


@pytest.mark.parametrize("name", NAMES)
def test_a_released_notebook_runs_and_its_answers_are_still_right(name, tmp_path):
    if reason := why_unavailable(BOOK_ROOT / name):
        pytest.skip(reason)
    text = subprocess.check_output(["git", "show", f"{RELEASED}:{name}"], cwd=BOOK_ROOT)
    notebook = nbformat.reads(text.decode(), as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in cells:
        if 'method="word2vec"' in cell.source and not find_spec("gensim"):
            cell.metadata["tags"] = ["raises-exception"]
        elif "assert " in cell.source:
            tree = WithoutMendedAsserts(MENDED.get(name, ())).visit(ast.parse(cell.source))
            cell.source = ast.unparse(tree)
    execute(notebook, tmp_path)
    verdicts = {cell.outputs[0].text.strip() for cell in cells if cell.source.startswith('check("')}
    assert verdicts == ({CORRECT} if name.count("/") == 1 else set())
