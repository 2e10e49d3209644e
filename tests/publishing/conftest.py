import pytest


@pytest.fixture(autouse=True)
def own_list_of_trusted_notebooks(tmp_path_factory, monkeypatch):
    """Writing a kit signs its notebooks, which should not reach the developer's own list."""
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path_factory.mktemp("jupyter")))
