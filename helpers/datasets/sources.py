"""Public data files: found in the data folder, or downloaded into it and checked by hash."""

import csv
import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from helpers.errors import DataUnavailable
from helpers.extras import require_extra
from helpers.paths import BOOK_ROOT

TIMEOUT_SECONDS = 4
RETRIES = 2  # pooch waits a second longer before each, and a build must give up within seconds


@dataclass(frozen=True)
class Source:
    file: str
    chapter: str  # several are separated by spaces
    sha256: str
    url: str


def sources() -> dict[str, Source]:
    """Every public file that a real-data notebook reads, by name."""
    with (BOOK_ROOT / "data" / "sources.csv").open(encoding="utf-8", newline="") as table:
        return {row["file"]: Source(**row) for row in csv.DictReader(table)}


def data_folder() -> Path:
    """The folder that ``HEALTHBOOK_DATA`` names, or else the user's cache."""
    named = os.environ.get("HEALTHBOOK_DATA")
    return Path(named or _pooch().os_cache("how-health-spreads")).expanduser().resolve()


def fetch(file: str) -> Path:
    """The path of a public file, which is downloaded only if it is absent or differs."""
    pooch, source, path = _pooch(), sources()[file], data_folder() / file
    pooch.get_logger().setLevel("WARNING")  # its news of a download would land in notebooks
    store = pooch.Pooch(
        path.parent,
        base_url="",
        registry={path.name: f"sha256:{source.sha256}"},
        urls={path.name: source.url},
        retry_if_failed=RETRIES,
    )
    try:
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=2**16)
        store.fetch(path.name, processor=_share, downloader=downloader)
    except (OSError, ValueError) as error:
        altered = f" The copy at {path} differs from the published file." if path.is_file() else ""
        raise DataUnavailable(
            f"{file} could not be downloaded from {source.url}: {_cause(error)}.{altered} "
            f"If you have the file, copy it to {path}."
        ) from error
    return path


def _pooch() -> Any:
    require_extra("pooch", "Public data")
    # In a notebook, the import asks for widgets, for a progress bar that we never show.
    with warnings.catch_warnings(action="ignore"):
        import pooch
    return pooch


def _share(file: str, action: str, store: Any) -> None:
    """Let whoever can read the folder read a download, which pooch leaves to its owner alone."""
    if action != "fetch":
        Path(file).chmod(Path(file).parent.stat().st_mode & 0o666)


def _cause(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.RequestException):
        return f"there is no connection ({type(error).__name__})"
    if isinstance(error, OSError):
        return "it cannot be read, or its folder cannot be written; name another in HEALTHBOOK_DATA"
    return "its contents have changed"  # pooch raises ValueError for a wrong hash


def why_unavailable(notebook: Path) -> str | None:
    """Fetch what a real-data notebook needs; give the reason at the first file that fails."""
    needed = [s for s in sources().values() if notebook.stem in s.chapter.split()]
    try:
        for source in needed if notebook.parent.name == "real_data" else ():
            fetch(source.file)
    except DataUnavailable as error:
        return str(error)
    return None
