"""A whole interview: a plan of what to ask, and a log of what was shown and answered."""

from elicitation.search.interviews.cost_plan import CostPlan
from elicitation.search.interviews.elicited import Elicited, Worth
from elicitation.search.interviews.fixed_plan import FixedPlan
from elicitation.search.interviews.interview import Interview, Plan
from elicitation.search.interviews.log import (
    InterviewLog,
    Reply,
    Request,
    Response,
    Stage,
    Step,
    Turn,
)
from elicitation.search.interviews.prompts import (
    NO_LIMIT,
    Consequence,
    Limit,
    LimitOption,
    LimitQuestion,
    Verdict,
)
from elicitation.search.interviews.ratio_plan import RatioPlan

__all__ = [
    "NO_LIMIT",
    "Consequence",
    "CostPlan",
    "Elicited",
    "FixedPlan",
    "Interview",
    "InterviewLog",
    "Limit",
    "LimitOption",
    "LimitQuestion",
    "Plan",
    "RatioPlan",
    "Reply",
    "Request",
    "Response",
    "Stage",
    "Step",
    "Turn",
    "Verdict",
    "Worth",
]
