"""The built site's pages. `make test` builds it first."""

from functools import cache

import yaml
from bs4 import BeautifulSoup

from helpers.paths import BOOK_ROOT

SITE = BOOK_ROOT / "_build" / "html"
TOC = yaml.safe_load((BOOK_ROOT / "_toc.yml").read_text("utf-8"))
PAGES = [TOC["root"]] + [
    entry["file"]
    for part in TOC["parts"]
    for chapter in part["chapters"]
    for entry in [chapter, *chapter.get("sections", ())]
]


@cache
def parsed(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")
