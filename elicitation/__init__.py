"""Which metric does an expert hold? Ask them to choose between systems."""

from elicitation.search.bisection import BisectionSearch
from elicitation.search.cost_questions import CostEstimate, CostQuestion
from elicitation.search.costs import CostSearch
from elicitation.search.experts import SimulatedExpert
from elicitation.search.interval import IntervalSearch
from elicitation.search.questions import Answer, Choice, Estimate, Question
from elicitation.search.ratio import RatioSearch

__version__ = "0.2.0"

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
