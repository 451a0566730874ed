"""The linked picture: the feasible set, the two classes' scores and the four counts."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from elicitation.study.rules.choose_threshold import Tuning
from elicitation.study.rules.safety import SafetyMargin
from elicitation.study.wording import Wording
from elicitation.tables import quoted
from elicitation.views.geometry.picture import angles, corners, picture, points, words_of
from elicitation.views.geometry.score_axis import ScoreAxis
from elicitation.views.kit.markup import paragraph
from elicitation.views.kit.numerals import about, amount, typed
from elicitation.views.result.rule_words import ColumnOf, cut_spelled
from metrics import FLAG_EVERYBODY, FLAG_NOBODY, Boundary, Confusion, Constraints
from metrics.binary.sweep import Sweep
from metrics.decisions.decision import PASS_OR_FLAG
from metrics.decisions.limits import NO_LIMITS, Limit


@dataclass(frozen=True, eq=False)
class Scores:
    """Cases with their scores, on the scale that rises with risk.

    `probability` calibrates a score. `spell` writes one on its own scale, where a `reversed` score
    falls with risk. With a `prevalence`, the counts are scaled to it.
    """

    sweep: Sweep
    probability: Callable[[np.ndarray], Any] = np.asarray
    name: str = "probability"
    spell: Callable[[float], str] = typed
    reversed: bool = False
    prevalence: float | None = None

    @classmethod
    def of(
        cls, tuning: Tuning, score: str | None, column_of: ColumnOf, sweep: Sweep | None = None
    ) -> Scores:
        """One of a study's scores: on the tuning rows, or else on the rows of `sweep`."""
        cuts = tuning.cuts[score]
        return cls(
            sweep or cuts.sweep,
            partial(tuning.chance, score),
            quoted(score) if score else "probability",
            lambda value: cut_spelled(cuts.at(value).shown, score, column_of),
            cuts.reversed,
            None if sweep else tuning.prevalence,
        )

    def scaled(self, rules: Confusion) -> Confusion:
        return rules.at_prevalence(self.prevalence) if self.prevalence else rules


@dataclass(frozen=True, eq=False)
class LinkedPicture:
    """It opens on a rule's `threshold` and a metric's cost `ratio`, with counts out of `total`.

    `caption` says which rows these are, and `name` what the rule is called. `classifier` ends the
    chain, and `follows` is whether the ratio alone led to the threshold. `interval` is the ratio's
    range, and `trade_off` the ratio as the page words it. `marks` are other rules, and `others`
    the boundaries of other scores. An `adjustable` picture offers other axes, and a button that
    hands a threshold to the page. `expected` replaces the counts at the rule's own threshold, where
    the page has a better estimate of them. What breaks the `limits` is shaded.
    """

    scores: Scores
    threshold: float
    ratio: float
    wording: Wording
    caption: str
    total: float = 1000
    name: str = "this rule"
    classifier: str = "plug-in classifier"
    follows: bool = True
    interval: tuple[float, float] | None = None
    trade_off: str = ""
    marks: Mapping[str, Confusion] = field(default_factory=dict)
    others: Mapping[str, Boundary] = field(default_factory=dict)
    adjustable: bool = False
    expected: Confusion | None = None
    limits: Constraints = NO_LIMITS
    margin: SafetyMargin | None = None

    def draw(self) -> Markup:
        return picture("linked", self.data(), paragraph(self._in_words()))

    def data(self) -> dict[str, Any]:
        scores, total, axis = self.scores, self.total, ScoreAxis.of(self.scores.sweep)
        thresholds = np.union1d(axis.thresholds, [FLAG_EVERYBODY, self.threshold, FLAG_NOBODY])
        boundary, margin = Boundary.from_sweep(scores.sweep), self.margin
        return {
            "boundary": corners(
                boundary.at_prevalence(scores.prevalence or boundary.prevalence), total
            ),
            "stops": self._stops(thresholds, axis),
            "start": int(np.searchsorted(thresholds, self.threshold)),
            "angle": self._angle,
            "range": self.interval and angles(self.interval),
            "bins": {
                "positives": axis.histogram(scores.sweep.positives),
                "negatives": axis.histogram(scores.sweep.negatives),
            },
            "ticks": [(place, scores.spell(value)) for place, value in axis.ticks],
            "score": f"{'Lower' if scores.reversed else 'Higher'} {scores.name} →",
            "marks": [{"name": k, "rule": points(c, total)} for k, c in self.marks.items()],
            "others": [{"name": k, "boundary": corners(b, total)} for k, b in self.others.items()],
            "limits": [_weights(limit) for limit in self.limits.limits(PASS_OR_FLAG)],
            "aims": [_weights(replace(margin.limit, bound=margin.aim))] if margin else [],
            "words": words_of(self.wording),
            "caption": self.caption,
            "name": self.name,
            "classifier": self.classifier,
            "follows": self.follows,
            "trade_off": self.trade_off,
            "adjustable": self.adjustable,
        }

    @property
    def _angle(self) -> float:
        return math.atan2(1, max(float(np.nan_to_num(self.ratio)), 0))

    @property
    def _counts(self) -> Confusion:
        return self.expected or self.scores.scaled(self.scores.sweep.at(self.threshold))

    def _stops(self, thresholds: np.ndarray, axis: ScoreAxis) -> list[dict[str, Any]]:
        """What each threshold does. The first flags everybody, and the last nobody."""
        probabilities = np.clip([0, *self.scores.probability(thresholds[1:-1]), 1], 0, 1)
        rules = points(self.scores.scaled(self.scores.sweep.at(thresholds)), self.total)
        rules[int(np.searchsorted(thresholds, self.threshold))] = points(self._counts, self.total)
        columns = thresholds.tolist(), axis.place(thresholds), probabilities, rules
        return [
            {
                "threshold": threshold if math.isfinite(threshold) else None,
                "place": round(float(place), 4),
                "probability": float(f"{probability:.6g}"),
                "rule": rule,
                "words": self._rule_in_words(threshold),
            }
            for threshold, place, probability, rule in zip(*columns, strict=True)
        ]

    def _rule_in_words(self, threshold: float) -> str:
        scores, flag = self.scores, self.wording.actions.flagging
        if math.isinf(threshold):
            return f"{flag} {'nobody' if threshold == FLAG_NOBODY else 'everybody'}"
        return (
            f"{flag} if {scores.name} {'≤' if scores.reversed else '≥'} {scores.spell(threshold)}"
        )

    def _in_words(self) -> str:
        on_tp, on_tn = round(math.cos(self._angle), 9), round(math.sin(self._angle), 9)
        tp, fp, fn, tn = self._counts.per(self.total)
        return (
            f"θ = {math.degrees(self._angle):.1f}° → {about(on_tp)}·TP + {about(on_tn)}·TN → "
            f"threshold {about(on_tn / (on_tp + on_tn))} → {self.classifier}. "
            f"TP {amount(tp)}, FN {amount(fn)}, FP {amount(fp)}, TN {amount(tn)}. {self.caption}"
        )


def _weights(limit: Limit) -> dict[str, float]:
    """Return weights on the four counts whose sum is positive where the limit is broken."""
    excess = (limit.numerator - limit.bound * limit.denominator)[0]
    return asdict(Confusion.from_matrix(-excess if limit.is_floor else excess))
