"""Public data files: found in the data folder, or downloaded into it and checked by hash."""

import csv
import os
import warnings
from dataclasses import dataclass
from pathlib import Path

from helpers.errors import DataUnavailable
from helpers.paths import BOOK_ROOT

with warnings.catch_warnings():
    # In a notebook, pooch's import asks for widgets, for a progress bar that we never show.
    warnings.filterwarnings("ignore", "IProgress not found")
    import pooch

TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class Source:
    file: str
    chapter: str
    sha256: str
    url: str


def sources() -> dict[str, Source]:
    """Every public file that a real-data notebook reads, by name."""
    with (BOOK_ROOT / "data" / "sources.csv").open(encoding="utf-8", newline="") as table:
        return {row["file"]: Source(**row) for row in csv.DictReader(table)}


def data_folder() -> Path:
    """The folder that ``HEALTHBOOK_DATA`` names, or else the user's cache."""
    named = os.environ.get("HEALTHBOOK_DATA")
    return Path(named or pooch.os_cache("how-health-spreads")).expanduser().resolve()


def fetch(file: str) -> Path:
    """The path of a public file, which is downloaded only if it is absent or differs."""
    source, path = sources()[file], data_folder() / file
    pooch.get_logger().setLevel("WARNING")  # its news of a download would land in notebooks
    try:
        pooch.retrieve(
            source.url,
            f"sha256:{source.sha256}",
            fname=path.name,
            path=path.parent,
            downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=2**16),
        )
    except (OSError, ValueError) as error:
        altered = f" The copy at {path} differs from the published file." if path.is_file() else ""
        raise DataUnavailable(
            f"{file} could not be downloaded from {source.url}: {_cause(error)}.{altered} "
            f"If you have the file, copy it to {path}."
        ) from error
    return path


def _cause(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.RequestException):
        return f"there is no connection ({type(error).__name__})"
    if isinstance(error, OSError):
        return "its folder cannot be written; name another in HEALTHBOOK_DATA"
    return "its contents have changed"  # pooch raises ValueError for a wrong hash


def why_unavailable(notebook: Path) -> str | None:
    """Fetch what a real-data notebook needs; give the reason at the first file that fails."""
    needed = [s for s in sources().values() if s.chapter == notebook.stem]
    try:
        for source in needed if notebook.parent.name == "real_data" else ():
            fetch(source.file)
    except DataUnavailable as error:
        return str(error)
    return None
