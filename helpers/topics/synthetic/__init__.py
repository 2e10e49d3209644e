"""A simulated city of the paper's size, in which the truth is known."""

from helpers.topics.synthetic.files import sample_checkins, write_study
from helpers.topics.synthetic.study import Study, make_study
from helpers.topics.synthetic.survey import HealthSurvey, make_survey

__all__ = ["HealthSurvey", "Study", "make_study", "make_survey", "sample_checkins", "write_study"]
