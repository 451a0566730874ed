"""What rules do on the held-out rows, which nothing else has looked at."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from elicitation.study.models.dataset import Dataset
from elicitation.study.storage.documents import Metric
from elicitation.study.tasks.rules import Rule, ThresholdRule, shortfall, value
from metrics.confusion import share

RESAMPLES, _MOST_BLOCKS = 1000, 2000
Interval = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Trial:
    """One rule on the held-out rows, with 90% bootstrap intervals.

    `cost` is the shortfall of the metric for 1,000 cases. `saving_interval` is that of this rule's
    cost less the first rule's, resampled in pairs.
    """

    name: str
    rule: Rule
    matrix: np.ndarray
    matrix_interval: np.ndarray
    value: float
    value_interval: Interval
    cost: float
    cost_interval: Interval
    saving_interval: Interval


def try_rules(
    dataset: Dataset, metric: Metric, rules: dict[str, Rule], prevalence: float | None
) -> tuple[Trial, ...]:
    matrices = _resample(dataset, [dataset.held_out_decisions(rule) for rule in rules.values()])
    if prevalence:
        sizes = matrices.sum(axis=-1, keepdims=True)
        wanted = sizes.sum(axis=-2, keepdims=True) * np.array([[1 - prevalence], [prevalence]])
        matrices = matrices * share(wanted, sizes)
    values, costs = value(metric, matrices), 1000 * shortfall(metric, matrices)
    return tuple(
        Trial(
            name,
            rule,
            matrices[0, i],
            np.nanquantile(matrices[1:, i], [0.05, 0.95], axis=0),
            float(values[0, i]),
            _interval(values[1:, i]),
            float(costs[0, i]),
            _interval(costs[1:, i]),
            _interval(costs[1:, i] - costs[1:, 0]),
        )
        for i, (name, rule) in enumerate(rules.items())
    )


def _interval(samples: np.ndarray) -> Interval:
    known = samples[~np.isnan(samples)]
    low, high = np.quantile(known, [0.05, 0.95]) if len(known) else (np.nan, np.nan)
    return float(low), float(high)


def _resample(dataset: Dataset, decisions: Sequence[np.ndarray]) -> np.ndarray:
    """Confusions indexed `[sample, rule, true, predicted]`. Sample 0 is the rows as they are."""
    scores, settings = dataset.scores, dataset.scoring.settings
    held, classes = scores.held_out > 0, len(dataset.scoring.classes)
    y, weights, rng = scores.y[held].astype(int), scores.held_out[held], np.random.default_rng(0)
    if settings.counts and not settings.split_by:
        # Cases that all the rules treat alike are interchangeable, so each such kind is one unit.
        _, unit = np.unique(
            np.ravel_multi_index([y, *decisions], [classes] * (len(decisions) + 1)),
            return_inverse=True,
        )
        sizes = np.bincount(unit, weights)
        times = rng.multinomial(round(sizes.sum()), sizes / sizes.sum(), RESAMPLES) / sizes
    else:
        # Rows or groups are resampled whole. Pooling many at random leaves the variance as it is.
        _, unit = np.unique(scores.units[held], return_inverse=True)
        unit = rng.permutation(unit.max() + 1)[unit] % _MOST_BLOCKS
        blocks = unit.max() + 1
        times = rng.multinomial(blocks, np.full(blocks, 1 / blocks), RESAMPLES).astype(float)
    cells = np.zeros((times.shape[1], len(decisions), classes, classes))
    for i, predicted in enumerate(decisions):
        np.add.at(cells[:, i], (unit, y, predicted), weights)
    return np.tensordot(np.vstack([np.ones(times.shape[1]), times]), cells, axes=1)


def calibration_curve(dataset: Dataset, rule: Rule) -> tuple[np.ndarray, np.ndarray]:
    """The mean predicted and the observed chance, in up to ten equal bands of held-out cases.

    For many classes it is the chance that the likeliest class is right. The owner's scores are
    taken as they are if they look like probabilities, and are calibrated first if they do not.
    """
    scores, held = dataset.scores, dataset.scores.held_out > 0
    y, weights = scores.y[held], scores.held_out[held]
    if dataset.scoring.many_classes:
        predicted, y = scores.values[held].max(axis=1), scores.values[held].argmax(axis=1) == y
    else:
        cut = rule if isinstance(rule, ThresholdRule) else ThresholdRule(0.5)
        predicted = dataset.scores_of(cut)[held]
        if predicted.min() < 0 or predicted.max() > 1:
            predicted = dataset.tuning.boundary(cut.score).probability(predicted)
        weights = dataset.at_prevalence(scores.held_out)[held]
    bands = int(np.clip(dataset.worth(held, scores.held_out[held]).sum() // 25, 3, 10))
    levels = np.arange(1, bands) / bands
    edges = np.quantile(predicted, levels, weights=weights, method="inverted_cdf")
    _, band = np.unique(np.searchsorted(edges, predicted), return_inverse=True)
    sizes = np.bincount(band, weights)
    return np.bincount(band, weights * predicted) / sizes, np.bincount(band, weights * y) / sizes
