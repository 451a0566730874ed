"""A linear function of a two-class confusion. Equation numbers are those of family.py."""

from typing import NamedTuple

from metrics.binary.confusion import Amount, Confusion


class Weights(NamedTuple):
    """One side of equation 3: a weight on each of the four rates, and a constant.

    Parameters
    ----------
    tp, fp, fn, tn, constant : float, default=0

    Examples
    --------
    >>> Weights(tp=2, fn=1).of(Confusion(tp=0.25, fp=0, fn=0.25, tn=0.5))
    0.75
    """

    tp: float = 0.0
    fp: float = 0.0
    fn: float = 0.0
    tn: float = 0.0
    constant: float = 0.0

    def of(self, rates: Confusion) -> Amount:
        return self.constant + sum(w * rate for w, rate in zip(self[:4], rates, strict=True))

    def reduced(self, prevalence: float) -> tuple[float, float, float]:
        """Equation 4: the constant, the weight on TP and the weight on the share flagged."""
        return (
            self.constant + self.fn * prevalence + self.tn * (1 - prevalence),
            self.tp - self.fp - self.fn + self.tn,
            self.fp - self.tn,
        )


ONE = Weights(constant=1.0)
