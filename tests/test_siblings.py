"""The four method packages keep the conventions that the API reference promises."""

import ast
import inspect
import re
from dataclasses import is_dataclass
from importlib import import_module
from pathlib import Path

import pytest

from helpers.paths import CHAPTERS

PACKAGES = list(CHAPTERS.values())
ROOMS = ["evaluate", "plots", "synthetic"]


@pytest.fixture(params=PACKAGES)
def package(request):
    return import_module(f"helpers.{request.param}")


def defined_in(module):
    return [
        member
        for name, member in vars(module).items()
        if name[0] != "_" and callable(member) and member.__module__.startswith(module.__name__)
    ]


def public_calls(package):
    calls = [getattr(package, name) for name in package.__all__]
    rooms = [getattr(package, room) for room in ROOMS if hasattr(package, room)]
    calls += [call for room in rooms for call in defined_in(room)]
    for kind in filter(inspect.isclass, list(calls)):
        methods = inspect.getmembers(kind, inspect.isroutine)
        calls += [method for name, method in methods if name[0] != "_" and callable(method)]
    return [call for call in calls if getattr(call, "__module__", "").startswith("helpers.")]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_same_call_gives_the_same_answer_by_default(package):
    parameters = {call: inspect.signature(call).parameters for call in public_calls(package)}
    defaults = {
        call.__qualname__: names["random_state"].default
        for call, names in parameters.items()
        if "random_state" in names
    }
    assert defaults["make_study"] == 0
    assert {name: seed for name, seed in defaults.items() if seed != 0} == {}


def test_every_plot_takes_its_axes_by_name_and_last(package):
    for plot in defined_in(package.plots):
        signature = inspect.signature(plot)
        if signature.return_annotation in ("Axes", package.plots.Axes):
            last = list(signature.parameters.values())[-1]
            assert (last.name, last.kind, last.default) == ("ax", last.KEYWORD_ONLY, None), plot


def test_a_package_has_its_rooms_and_no_private_file_lies_loose(package):
    names = {path.stem for path in Path(package.__file__).parent.iterdir()}
    assert names >= {"data", "published", "recommended", *ROOMS}
    assert [name for name in names if re.match("_[a-z]", name)] == []


@pytest.mark.parametrize("name", [*PACKAGES, "datasets"])
def test_every_public_call_has_its_arguments_its_result_and_an_example(name):
    lacking = {}
    for call in public_calls(import_module(f"helpers.{name}")):
        record = inspect.isclass(call) and (is_dataclass(call) or issubclass(call, tuple))
        if record and not any(hasattr(call, method) for method in ("fit", "simulate")):
            continue  # what a call returns
        text = inspect.getdoc(call) or ""
        signature = inspect.signature(call)
        wanted = [name for name in signature.parameters if name != "self"]
        gives = signature.return_annotation not in (None, "None")
        if gives and inspect.isfunction(call) and "." not in call.__qualname__:
            wanted.append("Returns")
        if "." not in call.__qualname__:  # a method's example is in its class
            wanted.append(">>> from helpers")
        prose = text.split("Examples\n")[0]
        if absent := [
            w for w in wanted if w not in (text if ">>>" in w else re.findall(r"\w+", prose))
        ]:
            lacking[call.__qualname__] = absent
    assert lacking == {}


def test_a_package_imports_no_sibling_and_only_its_plots_import_matplotlib(package):
    siblings = [f"helpers.{name}" for name in PACKAGES if f"helpers.{name}" != package.__name__]
    for path in Path(package.__file__).parent.rglob("*.py"):
        drawing = (
            [] if "plots" in (path.stem, path.parent.name) else ["matplotlib", "helpers.figures"]
        )
        barred = (*siblings, *drawing)
        assert [name for name in imports_of(path) if name.startswith(barred)] == [], path.name
