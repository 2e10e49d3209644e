"""Libraries that only an example or an export needs, and that come with the ``book`` extra."""

from importlib.util import find_spec


def require_extra(module: str, purpose: str) -> None:
    """Say how to get ``module`` if it is absent. Call this just before importing it."""
    if find_spec(module) is None:
        raise ModuleNotFoundError(
            f"{purpose} needs {module}, which comes with the book's extra. "
            'In the book\'s folder, run: pip install ".[book]"',
            name=module,
        )
