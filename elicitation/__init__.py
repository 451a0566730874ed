"""Which metric does an expert hold? Ask them to choose between systems."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from elicitation.search import *  # noqa: F403

__version__ = "0.3.0"

__all__ = [  # noqa: F405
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


def __getattr__(name: str) -> object:
    """The searches are imported on first use, so that `whichmetric --help` is quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("elicitation.search"), name)
