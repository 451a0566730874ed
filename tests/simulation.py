"""Made-up boundaries and simulated experts that several tests use."""

from dataclasses import replace

import numpy as np

from elicitation import SimulatedExpert
from elicitation.search.interview import Reply
from elicitation.search.interviews import Interview, simulated
from metrics import Boundary, LinearMetric


def boundary_of(prevalence, distance, rows=4000, seed=0):
    """Two normal classes, `distance` standard deviations apart."""
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < prevalence
    return Boundary.from_scores(y, rng.normal(distance * y))


def expert(ratio, **faults):
    return SimulatedExpert(LinearMetric.from_costs(ratio, 1), **faults)


def then(interview, step):
    if isinstance(interview, Interview):
        return interview.with_step(step)
    return replace(interview, steps=(*interview.steps, step))


def finish(interview, *experts):
    """Answer to the end, with one simulated expert for each leg."""
    if isinstance(interview, Interview):
        return simulated.finish(interview, *experts)
    while turn := interview.turn:
        interview = then(interview, Reply(turn, experts[turn.leg].choose(turn.question)))
    return interview
