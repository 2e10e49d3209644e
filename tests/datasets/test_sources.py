"""Downloads, against a server of our own on loopback."""

import hashlib
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from helpers import DataUnavailable, InputError, datasets
from helpers.datasets import sources

CONTENT = b"a,b\n1,2\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/a.csv"
        source = sources.Source("set/a.csv", "8_y 9_x", hashlib.sha256(CONTENT).hexdigest(), url)
        monkeypatch.setattr(sources, "sources", lambda: {source.file: source})
        monkeypatch.setenv("HEALTHBOOK_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("time.sleep", lambda seconds: None)  # the wait before each retry
        yield server
        server.shutdown()


def test_a_file_is_downloaded_once(server, tmp_path):
    assert sources.fetch("set/a.csv").read_bytes() == CONTENT
    (tmp_path / "a.csv").unlink()
    assert sources.fetch("set/a.csv").read_bytes() == CONTENT


def test_changed_contents_are_refused_and_not_kept(server, tmp_path):
    (tmp_path / "a.csv").write_bytes(b"something else")
    with pytest.raises(DataUnavailable, match="contents have changed"):
        sources.fetch("set/a.csv")
    assert not list((tmp_path / "cache" / "set").iterdir())


def test_a_file_that_is_gone_is_no_fault_of_the_connection(server, tmp_path):
    sources.fetch("set/a.csv").write_bytes(b"edited")
    (tmp_path / "a.csv").unlink()
    with pytest.raises(DataUnavailable, match=r"answered 404.*differs from the published"):
        sources.fetch("set/a.csv")
    assert (tmp_path / "cache" / "set" / "a.csv").read_bytes() == b"edited"


def test_a_folder_that_cannot_be_written_is_named_as_the_cause(server, tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's place")
    with pytest.raises(DataUnavailable, match=r"cannot be written.*HEALTHBOOK_DATA"):
        sources.fetch("set/a.csv")


def test_only_the_companion_depends_on_a_download(server):
    server.shutdown()
    server.server_close()
    assert "ConnectionError" in sources.why_unavailable(Path("real_data/9_x.ipynb"))
    assert sources.why_unavailable(Path("notebooks/9_x.ipynb")) is None


def test_a_server_that_never_answers_is_given_up(server, monkeypatch):
    server.shutdown()
    monkeypatch.setattr(sources, "TIMEOUT_SECONDS", 0.1)
    with pytest.raises(DataUnavailable, match="Timeout"):
        sources.fetch("set/a.csv")


def test_an_unknown_example_is_refused():
    with pytest.raises(InputError, match="example file"):
        datasets.example_path("nothing.csv")


def test_a_dropped_connection_is_tried_again(server):
    serve, requests = server.RequestHandlerClass, []

    def drop_the_first(*request):
        requests.append(request)
        return serve(*request) if len(requests) > 1 else None

    server.RequestHandlerClass = drop_the_first
    assert sources.fetch("set/a.csv").read_bytes() == CONTENT
    assert len(requests) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
@pytest.mark.parametrize(("folder", "file"), [(0o755, 0o644), (0o700, 0o600)])
def test_a_download_is_as_readable_as_its_folder(server, tmp_path, folder, file):
    (tmp_path / "cache" / "set").mkdir(parents=True)
    (tmp_path / "cache" / "set").chmod(folder)
    assert sources.fetch("set/a.csv").stat().st_mode & 0o777 == file


def test_without_pooch_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pooch", None)
    with pytest.raises(ModuleNotFoundError, match=r"\[book\]"):
        sources.fetch("jobs/jobs.RData")
