"""The legend that these figures share."""

from collections.abc import Mapping
from typing import Any

from matplotlib.lines import Line2D

from helpers import figures


def key_below(colours: Mapping[str, str], linewidth: float = 1.5) -> dict[str, Any]:
    """The settings of a legend under the axes, with a line for each name and its colour."""
    return {
        "handles": [
            Line2D([], [], color=colour, linewidth=linewidth, label=figures.literal(name))
            for name, colour in colours.items()
        ],
        "loc": "upper center",
        "bbox_to_anchor": (0.5, 0),
        "borderaxespad": 3.6,
        "ncols": 3,
    }
