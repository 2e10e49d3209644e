import numpy as np
import pandas as pd
from bs4 import BeautifulSoup
from matplotlib.colors import to_rgb

from helpers import figures


def test_users_text_is_drawn_as_typed():
    ax = figures.axes()
    for name in [r"$\nonsense{$", "_first"]:
        ax.plot([0, 1], label=figures.literal(name))
    legend = ax.legend()
    ax.figure.canvas.draw()
    assert len(legend.get_texts()) == 2


def test_a_slider_has_a_described_frame_per_value_and_escapes_text():
    slider = figures.slider(lambda n, ax: ax.plot(range(n)), [2, 5], label="<b>", alt='a "line"')
    page = BeautifulSoup(slider._repr_html_(), "html.parser")
    assert [image["alt"] for image in page("img")] == ['a "line" (<b> 2)', 'a "line" (<b> 5)']
    assert page.input["max"] == "1"
    assert not page("b")
    assert slider.frames[0] != slider.frames[1]


def test_a_small_heat_map_writes_legibly_in_its_cells_and_leaves_gaps_blank():
    table = pd.DataFrame([[0.0, 1.0], [np.nan, 0.9]], index=["$a{$", "b"])
    ax = figures.heatmap(table, limits=(0, 1), text=table.map("{:.1f}".format))
    ax.figure.canvas.draw()
    is_light = {text.get_text(): min(to_rgb(text.get_color())) > 0.5 for text in ax.texts}
    assert is_light == {"0.0": True, "1.0": False, "0.9": False}
    assert len(ax.figure.axes) == 1


def test_a_large_heat_map_has_a_colour_bar_and_names_that_stand_at_their_rows():
    table = pd.DataFrame(np.eye(100), index=[f"row {n}" for n in range(100)])
    ax = figures.heatmap(table, limits=(-1, 1), label="Correlation", text=table.astype(str))
    assert not ax.texts
    assert ax.figure.axes[1].get_ylabel() == "Correlation"
    names = [name.get_text() for name in ax.get_yticklabels()]
    assert names == [f"row {int(place)}" for place in ax.get_yticks()]
    assert len(names) <= 40
