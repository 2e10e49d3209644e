import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from helpers import InputError, diffusion
from helpers.diffusion import plots


def test_bars_and_lines_show_the_results(model, network, study):
    inputs = model, network, study.pupils, ["random", "degree"], [0.2]
    gains, traces = diffusion.compare_strategies(*inputs), diffusion.trace_strategies(*inputs)
    assert [bar.get_width() for bar in plots.strategy_gains(gains).patches] == sorted(
        gains["gain_end"], reverse=True
    )
    lines = plots.daily_means(traces).lines
    ends = [line.get_ydata()[-1] - lines[-1].get_ydata()[-1] for line in lines[:2]]
    np.testing.assert_allclose(ends, gains["gain_end"])
    with pytest.raises(InputError, match="fraction must be one of"):
        plots.strategy_gains(gains, fraction=0.5)


def test_calibration_plots_star_the_best_fit(network, study):
    inputs = network, study.pupils, study.followup
    fit, printed = diffusion.calibrate(*inputs), diffusion.calibrate_as_published(*inputs)
    for plot, own in [(plots.plausible_parameters, fit), (plots.annealing_path, printed)]:
        star = plot(own).collections[-1].get_offsets().tolist()
        assert star == [[own.model.threshold, own.model.rate]]
    grey = plots.error_grid(printed).collections[0].get_array().mask
    assert grey.sum() == printed.grid["explodes"].sum()
    assert [bar.get_width() for bar in plots.forecast_errors(fit).patches] == list(fit.errors)


def test_names_are_drawn_as_typed_and_only_targets_are_ringed():
    odd = r"$\nope$ <b>"
    nominations = pd.DataFrame({"pupil": list("abcd"), "nominee": odd, "group": odd})
    network = diffusion.build_network(nominations)
    listed = diffusion.recommend(network)
    figure, (left, right) = plt.subplots(1, 2)
    assert plots.class_network(network, odd, targets=listed, ax=left) is left
    assert plots.list_stability(listed, odd, ax=right) is right
    figure.canvas.draw()
    assert len(left.collections[-1].get_offsets()) == 1
    assert right.get_yticklabels()[0].get_text() == odd.replace("$", r"\$")


def test_a_class_of_one_can_be_drawn():
    pupils = pd.DataFrame({"pupil": list("abc"), "group": list("112")})
    network = diffusion.build_network(pd.DataFrame({"pupil": ["a"], "nominee": ["b"]}), pupils)
    assert len(plots.class_network(network, "2").collections[1].get_offsets()) == 1
