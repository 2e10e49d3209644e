"""Simulated studies whose truth is known. Nobody in them is real."""

from helpers.cascades.synthetic.planted import make_cascades, plant_influence
from helpers.cascades.synthetic.programme import make_programme
from helpers.cascades.synthetic.study import (
    CONFOUNDERS,
    INFLUENCE,
    Study,
    make_benchmark,
    make_study,
    write_study,
)

__all__ = [
    "CONFOUNDERS",
    "INFLUENCE",
    "Study",
    "make_benchmark",
    "make_cascades",
    "make_programme",
    "make_study",
    "plant_influence",
    "write_study",
]
