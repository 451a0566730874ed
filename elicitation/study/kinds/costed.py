# SHIM
from elicitation.study.kinds.least_cost import LeastCostTask as CostedTask  # noqa: F401
