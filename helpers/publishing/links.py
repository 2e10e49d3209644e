"""Make the book's links work in JupyterLab, among the files that a reader has."""

import posixpath
import re
from collections.abc import Mapping
from urllib.parse import quote

# After a name or a bracket, this shape is code, as in tests[name](study.survey).
_LINK = re.compile(r"(?<![\w\])])\[([^\[\]]+)\]\(([\w./-]+\.\w+)?(?:#([^)]*))?\)")


def relinked(text: str, name: str, prose: Mapping[str, str]) -> str:
    """Mend the links in some Markdown of the file ``name``.

    ``prose`` holds the Markdown of each file at hand. A link to any other becomes its plain words.
    """

    def mend(link: re.Match[str]) -> str:
        words, path, anchor = link.groups("")
        target = posixpath.normpath(posixpath.join(name, "..", path)) if path else name
        if target not in prose:
            return words
        anchor = _lab_anchors(prose[target]).get(anchor, anchor)
        return f"[{words}]({path}#{anchor})" if anchor else link[0]

    return _LINK.sub(mend, text)


def _lab_anchors(text: str) -> dict[str, str]:
    """JupyterLab's anchor for each of the site's. It keeps a heading's case and punctuation."""
    headings = re.findall(r"^#+ (.+)", re.sub(r"[`*]", "", text), re.MULTILINE)
    anchors = [heading.replace(" ", "-") for heading in headings]
    return {re.sub(r"[^\w-]", "", anchor.lower()): quote(anchor, ":,?'") for anchor in anchors}
