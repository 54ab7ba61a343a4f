"""Gaussian mixtures and the EM algorithm.

`find_groups` gives the groups in the data, `fit` and `choose_k` the best mixture, `run_em` one run with every
iteration, and `study_starts` many runs.
"""

from . import charts, files, learning, words
from .basics import MAX_LEVELS, MAX_VARIABLES, VERSION, DataError, Progress
from .charts.data import plot_data
from .charts.shares import plot_shares
from .data.observations import Observations, PointMass
from .data.preparation import observe, prepare
from .data.recording import Decision
from .data.rules import RULES
from .data.values import Values, values_of
from .engine.constraints import COVARIANCES
from .engine.plain import STOPPING_RULES
from .files.read import read_data, read_table
from .files.samples import load_sample
from .fitting.bootstrap import Bootstrap
from .fitting.choice import Choice, choose_k
from .fitting.diagnosis import Diagnosis
from .fitting.finding import find_groups
from .fitting.fit import Fit, fit
from .fitting.goodness import GoodnessOfFit
from .fitting.groups import Groups
from .fitting.likelihood_ratio import LikelihoodRatio, likelihood_ratio_test
from .fitting.parameter_file import Parameters, read_parameters
from .fitting.run import Run, run_em
from .fitting.tolerance import TOLERANCES
from .fitting.truth import Agreement
from .launch import engine_is_ready, warm_up
from .learning.checker import Verdict, check_rows
from .model.generation import COUNTS, Sample, generate
from .model.histogram import Histogram, MissingTotal
from .model.mixture import Mixture
from .search.starts import STRATEGIES, draw_start
from .study.basins import BasinMap
from .study.study import Study, study_starts

__version__ = VERSION
__all__ = [
    "COUNTS",
    "COVARIANCES",
    "MAX_LEVELS",
    "MAX_VARIABLES",
    "RULES",
    "STOPPING_RULES",
    "STRATEGIES",
    "TOLERANCES",
    "Agreement",
    "BasinMap",
    "Bootstrap",
    "Choice",
    "DataError",
    "Decision",
    "Diagnosis",
    "Fit",
    "GoodnessOfFit",
    "Groups",
    "Histogram",
    "LikelihoodRatio",
    "MissingTotal",
    "Mixture",
    "Observations",
    "Parameters",
    "PointMass",
    "Progress",
    "Run",
    "Sample",
    "Study",
    "Values",
    "Verdict",
    "charts",
    "check_rows",
    "choose_k",
    "draw_start",
    "engine_is_ready",
    "files",
    "find_groups",
    "fit",
    "generate",
    "learning",
    "likelihood_ratio_test",
    "load_sample",
    "observe",
    "plot_data",
    "plot_shares",
    "prepare",
    "read_data",
    "read_parameters",
    "read_table",
    "run_em",
    "study_starts",
    "values_of",
    "warm_up",
    "words",
]
