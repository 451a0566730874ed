"""Short lessons that need no data. Each is a pure function of its knobs."""

from elicitation.views.lessons import (
    accuracy,
    consistency,
    costs,
    feasible,
    reweighting,
    search,
    threshold,
)

LESSONS = {
    "accuracy": accuracy.LESSON,
    "feasible": feasible.LESSON,
    "threshold": threshold.LESSON,
    "search": search.LESSON,
    "consistency": consistency.LESSON,
    "reweighting": reweighting.LESSON,
    "costs": costs.LESSON,
}
