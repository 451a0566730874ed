"""Find an expert's metric, and the classifier that is best for it.

`fit` finds the best rule for a metric that you know, and `create_study` asks an expert for one.
`load`, `load_metric` and `load_study` open what was saved. The rest are the public names of
`metrics` and `elicitation`.
"""

from elicitation import (
    Answer,
    BisectionSearch,
    Choice,
    CostEstimate,
    CostQuestion,
    CostSearch,
    Estimate,
    IntervalSearch,
    Question,
    RatioSearch,
    SimulatedExpert,
)
from elicitation.api.fitting import fit
from elicitation.api.results import Decider, Result, load
from elicitation.api.stated import load_metric
from elicitation.api.studies import StudyLink, create_study, load_study
from elicitation.errors import InputError
from elicitation.study.data.actions import Action
from metrics import (
    FLAG_EVERYBODY,
    FLAG_NOBODY,
    Boundary,
    ChanceCurve,
    Confusion,
    Constraints,
    CostMetric,
    DecisionProblem,
    GainMetric,
    LinearMetric,
    MultiOutputRule,
    PluginClassifier,
    Point,
    QuantityMetric,
    RatioMetric,
    ReweightedClassifier,
    WeightedERMClassifier,
    Weights,
    cut_interval,
    multioutput_score,
    named_metric,
)

__all__ = [
    "FLAG_EVERYBODY",
    "FLAG_NOBODY",
    "Action",
    "Answer",
    "BisectionSearch",
    "Boundary",
    "ChanceCurve",
    "Choice",
    "Confusion",
    "Constraints",
    "CostEstimate",
    "CostMetric",
    "CostQuestion",
    "CostSearch",
    "Decider",
    "DecisionProblem",
    "Estimate",
    "GainMetric",
    "InputError",
    "IntervalSearch",
    "LinearMetric",
    "MultiOutputRule",
    "PluginClassifier",
    "Point",
    "QuantityMetric",
    "Question",
    "RatioMetric",
    "RatioSearch",
    "Result",
    "ReweightedClassifier",
    "SimulatedExpert",
    "StudyLink",
    "WeightedERMClassifier",
    "Weights",
    "create_study",
    "cut_interval",
    "fit",
    "load",
    "load_metric",
    "load_study",
    "multioutput_score",
    "named_metric",
]
