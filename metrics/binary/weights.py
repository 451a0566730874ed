"""The former home of `Weights`."""

from metrics.binary.confusion import Weights

__all__ = ["Weights"]
