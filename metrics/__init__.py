"""Given a metric, the best classifier for it."""

from metrics.binary.boundary import FLAG_EVERYBODY, FLAG_NOBODY, Boundary, Point
from metrics.binary.calibration import ChanceCurve, cut_interval
from metrics.binary.confusion import Confusion, Weights
from metrics.binary.family import LinearMetric, RatioMetric, named_metric
from metrics.decisions.costs import CostMetric
from metrics.decisions.limits import Constraints
from metrics.decisions.problem import DecisionProblem
from metrics.estimators.plugin import PluginClassifier
from metrics.estimators.reweighted import ReweightedClassifier
from metrics.estimators.weighted_erm import WeightedERMClassifier
from metrics.multiclass.gains import GainMetric
from metrics.multiclass.multioutput import MultiOutputRule, multioutput_score
from metrics.quantity import QuantityMetric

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
    "QuantityMetric",
    "RatioMetric",
    "ReweightedClassifier",
    "WeightedERMClassifier",
    "Weights",
    "cut_interval",
    "multioutput_score",
    "named_metric",
]
