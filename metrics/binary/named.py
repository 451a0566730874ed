"""The two-class metrics that have names."""

import re
from dataclasses import replace

from metrics.binary.confusion import Weights
from metrics.binary.family import LinearMetric, RatioMetric

_POSITIVES, _NEGATIVES = Weights(tp=1, fn=1), Weights(fp=1, tn=1)
_FLAGGED, _CLEARED = Weights(tp=1, fp=1), Weights(fn=1, tn=1)

_FIXED = {
    "accuracy": LinearMetric(Weights(tp=1, tn=1)),
    "am": LinearMetric(Weights(tp=1, tn=1), balanced=True),
    "jaccard": RatioMetric(Weights(tp=1), Weights(tp=1, fp=1, fn=1)),
    "precision": RatioMetric(Weights(tp=1), _FLAGGED),
    "recall": RatioMetric(Weights(tp=1), _POSITIVES),
    "specificity": RatioMetric(Weights(tn=1), _NEGATIVES),
    "npv": RatioMetric(Weights(tn=1), _CLEARED),
}
# A loss becomes the utility 1 − loss, which is each time a metric with a name of its own.
_LOSSES = {
    "error_rate": "accuracy",
    "balanced_error_rate": "am",
    "fnr": "recall",
    "fpr": "specificity",
    "fdr": "precision",
    "for": "npv",
}
_SYNONYMS = {
    "balanced_accuracy": "am",
    "ppv": "precision",
    "sensitivity": "recall",
    "tpr": "recall",
    "tnr": "specificity",
}
_WITHOUT_THRESHOLD = re.compile(r".*(auc|auroc|average_precision|log_loss|brier|gini).*")


def f_beta(beta: float) -> RatioMetric:
    """Fβ, in which recall counts β times as much as precision."""
    if not beta > 0:
        raise ValueError(f"The β of an F-measure must be above zero, but it is {beta}.")
    found = 1 + beta**2
    return RatioMetric(Weights(tp=found), Weights(tp=found, fp=1, fn=beta**2), name=f"f{beta:g}")


def weighted_accuracy(tp: float = 2, tn: float = 2, fp: float = 1, fn: float = 1) -> RatioMetric:
    """Weighted right decisions over all weighted decisions. The defaults are the paper's."""
    return RatioMetric(Weights(tp=tp, tn=tn), Weights(tp, fp, fn, tn), name="weighted_accuracy")


def named_metric(name: str, **parameters: float) -> RatioMetric:
    """A metric by name. A loss such as "fnr" gives one minus the loss, so larger is better.

    Parameters
    ----------
    name : str
        Such as "accuracy", "am", "f1", "f0.5", "jaccard", "precision" or "recall".
    **parameters : float
        "f_beta" takes `beta`, and "weighted_accuracy" takes `tp`, `tn`, `fp` and `fn`.

    Examples
    --------
    >>> from metrics import Confusion
    >>> float(named_metric("f1")(Confusion(tp=2, fp=1, fn=0, tn=1)))
    0.8
    """
    key = re.sub(r"[\s-]+", "_", name.strip().lower())
    if key in ("f_beta", "fbeta"):
        return f_beta(**({"beta": 1.0} | parameters))
    if key == "weighted_accuracy":
        return weighted_accuracy(**parameters)
    if parameters:
        raise ValueError(f"The metric {name!r} takes no parameters.")
    if beta := re.fullmatch(r"f_?(\d*\.?\d+)", key):
        return f_beta(float(beta[1]))
    usual_name = (_LOSSES | _SYNONYMS).get(key, key)
    if known := _FIXED.get(usual_name):
        return replace(known, name=f"1 - {key}" if key in _LOSSES else key)
    choices = ", ".join([*_FIXED, "weighted_accuracy", "f1 (or f2, f0.5, ...)", *_LOSSES])
    if _WITHOUT_THRESHOLD.fullmatch(key):
        raise ValueError(
            f"{name!r} does not depend on a threshold, so it cannot choose one. Use: {choices}."
        )
    raise ValueError(f"There is no two-class metric called {name!r}. Use: {choices}.")


def as_metric(metric: str | RatioMetric) -> RatioMetric:
    return named_metric(metric) if isinstance(metric, str) else metric
