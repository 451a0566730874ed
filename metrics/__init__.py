"""Given a metric, the best classifier for it."""

from metrics.boundary import FLAG_EVERYBODY, FLAG_NOBODY, Boundary, Point
from metrics.calibration import ChanceCurve, cut_interval
from metrics.confusion import Confusion
from metrics.constraints import Constraints
from metrics.costs import CostMetric
from metrics.family import LinearMetric, RatioMetric
from metrics.gains import GainMetric
from metrics.multioutput import MultiOutputRule, multioutput_score
from metrics.named import named_metric
from metrics.plugin import PluginClassifier
from metrics.problem import DecisionProblem
from metrics.reweighted import ReweightedClassifier
from metrics.weighted_erm import WeightedERMClassifier
from metrics.weights import Weights

__all__ = [
    "FLAG_EVERYBODY",
    "FLAG_NOBODY",
    "Boundary",
    "ChanceCurve",
    "Confusion",
    "Constraints",
    "CostMetric",
    "DecisionProblem",
    "GainMetric",
    "LinearMetric",
    "MultiOutputRule",
    "PluginClassifier",
    "Point",
    "RatioMetric",
    "ReweightedClassifier",
    "WeightedERMClassifier",
    "Weights",
    "cut_interval",
    "multioutput_score",
    "named_metric",
]
