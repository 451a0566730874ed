"""Which metric? Pure functions of a problem, a seed and the answers: no files, no clock."""

from elicitation.search.base import CostEstimate, Estimate
from elicitation.search.bisection import BisectionSearch
from elicitation.search.costs import CostSearch
from elicitation.search.experts import SimulatedExpert
from elicitation.search.interval import IntervalSearch
from elicitation.search.questions import Answer, Choice, CostQuestion, Question
from elicitation.search.ratio import RatioSearch

__all__ = [
    "Answer",
    "BisectionSearch",
    "Choice",
    "CostEstimate",
    "CostQuestion",
    "CostSearch",
    "Estimate",
    "IntervalSearch",
    "Question",
    "RatioSearch",
    "SimulatedExpert",
]
