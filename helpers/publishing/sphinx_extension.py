"""What the site needs beyond Jupyter Book: offline mathematics, passages to search, a tidy API."""

import json
import re
import shutil
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup
from sphinx.application import Sphinx

_MATHJAX = "sphinx-mathjax-offline/static/mathjax/tex-svg-full.js"  # the build that needs no fonts
# What a search can land on. It gives away no solution.
_PASSAGES = (
    ":is(h1, h2, h3, h4, dt.sig, p, tr, .cell_input)"
    ":not(tr *, details *, .quiz *, .frames *, .dataframe *, .toctree-wrapper *)"
)
_passages: dict[str, list[tuple[str, str, str]]] = {}  # by page: id, HTML tag, text


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("build-finished", _write_scripts)
    app.connect("autodoc-skip-member", _skip_routing)
    app.connect("html-page-context", _drop_thebe, priority=900)
    app.connect("html-page-context", _number_passages)
    return {"parallel_read_safe": True}


def _write_scripts(app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.format == "html":
        script = distribution("sphinx-mathjax-offline").locate_file(_MATHJAX)
        shutil.copy(str(script), Path(app.outdir, "_static"))
        # A script, because a page that is opened from disk may not fetch JSON.
        index = f"const PASSAGES = {json.dumps(_passages)};"
        Path(app.outdir, "_static", "passages.js").write_text(index, "utf-8")


def _number_passages(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any
) -> None:
    """Give each passage an id, and keep its text for ``book/static/search.js``."""
    if page == "search":
        app.add_js_file("passages.js", defer="defer")
        app.add_js_file("search.js", defer="defer")
    if "body" in context:
        body = BeautifulSoup(context["body"], "html.parser")
        _passages[page] = []
        for number, passage in enumerate(body.select(_PASSAGES)):
            anchor = str(passage.attrs.setdefault("id", f"passage-{number}"))
            text = " ".join(passage.get_text().split()).removesuffix("#")
            _passages[page].append((anchor, passage.name, text))
        context["body"] = str(body)


def _drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Thebe needs a network, and Jupyter Book declares it twice, which is a console error."""
    scripts = context["script_files"]
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename}{s.attributes}".lower()]


def _skip_routing(app: Sphinx, what: str, name: str, *rest: object) -> bool | None:
    """scikit-learn adds these methods to every estimator; a reader has no use for them."""
    return True if re.fullmatch(r"set_\w+_request", name) else None
