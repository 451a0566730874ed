"""Made-up boundaries and simulated experts that several tests use."""

import numpy as np

from elicitation import SimulatedExpert
from metrics import Boundary, LinearMetric


def boundary_of(prevalence, distance, rows=4000, seed=0):
    """Two normal classes, `distance` standard deviations apart."""
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < prevalence
    return Boundary.from_scores(y, rng.normal(distance * y))


def expert(ratio, **faults):
    return SimulatedExpert(LinearMetric.from_costs(ratio, 1), **faults)
