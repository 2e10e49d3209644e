"""The legends that these figures share."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from helpers import figures


def line_keys(colours: Mapping[str, str]) -> list[Line2D]:
    return [
        Line2D([], [], color=colour, label=figures.literal(name))
        for name, colour in colours.items()
    ]


def legend_below(ax: Axes, handles: Sequence) -> None:
    ax.legend(
        handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=3.6, ncols=3
    )
