"""Settings shared by the tests, the docstring examples and nbval."""

import doctest
import os

import matplotlib
import pytest

from helpers import DataUnavailable
from helpers.datasets.sources import why_unavailable

os.environ["TQDM_DISABLE"] = "1"
os.environ.pop("MPLBACKEND", None)  # nbval's kernels must use their own
matplotlib.use("Agg")


def pytest_collection_modifyitems(items):
    for item in items:
        # An example that imports the package must run alone, without its module's names.
        if isinstance(item, pytest.DoctestItem) and ">>> from helpers" in item.dtest.docstring:
            item.dtest.globs = {"__name__": "__main__"}
    for notebook in {item.path for item in items if item.path.suffix == ".ipynb"}:
        if reason := why_unavailable(notebook):
            for item in items:
                if item.path == notebook:
                    item.add_marker(pytest.mark.skip(reason=reason))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """A test that needs public data is skipped where that cannot be had."""
    try:
        return (yield)
    except DataUnavailable as error:
        pytest.skip(str(error))
    except doctest.UnexpectedException as error:
        if isinstance(error.exc_info[1], DataUnavailable):
            pytest.skip(str(error.exc_info[1]))
        raise


pytest_runtest_setup = pytest_runtest_call


@pytest.fixture(autouse=True)
def close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")
