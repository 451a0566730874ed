"""SHIM"""

from elicitation.search.bisection import MOST_QUESTIONS, STOP_WITHIN

__all__ = ["MOST_QUESTIONS", "STOP_WITHIN"]
