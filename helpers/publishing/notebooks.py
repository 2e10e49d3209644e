"""Find the book's notebooks, and execute one."""

import os
import re
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbformat import NotebookNode

from helpers.paths import BOOK_ROOT

CELL_TIMEOUT_SECONDS = 900


def notebook_paths(root: Path = BOOK_ROOT, suffix: str = ".ipynb") -> list[Path]:
    """Every notebook under a book's root, or with ``suffix=".py"`` every source."""
    folders = ["notebooks", "notebooks/real_data", "notebooks/your_data", "book"]
    return [path for folder in folders for path in sorted((root / folder).glob(f"*{suffix}"))]


def has_tag(cell: NotebookNode, *tags: str) -> bool:
    """Whether a cell has any of these tags."""
    return any(tag in cell.metadata.get("tags", ()) for tag in tags)


def exercise_checked(cell: NotebookNode) -> str | None:
    """The exercise whose answer a cell checks, such as ``"4.1"``, if it is such a cell."""
    return found[1] if (found := re.match(r'check\("([\d.]+)"', cell.source)) else None


def execute(notebook: NotebookNode, folder: Path, users_kernel: bool = False) -> NotebookNode:
    """Run a notebook in ``folder``: in this very Python, or in the kernel JupyterLab would take."""
    kernels = KernelSpecManager() if users_kernel else KernelSpecManager(kernel_dirs=[])
    manager = AsyncKernelManager(kernel_spec_manager=kernels)
    client = NotebookClient(
        notebook,
        km=manager,
        timeout=CELL_TIMEOUT_SECONDS,
        coalesce_streams=True,
        extra_arguments=["--log-level=ERROR"],
        resources={"metadata": {"path": str(folder)}},
    )
    environment = os.environ | {"TQDM_DISABLE": "1"}
    environment.pop("MPLBACKEND", None)  # the kernel's own backend stores the figures
    return client.execute(env=environment, cleanup_kc=True)
