"""Pass, flag or refer: two classes, with amounts at stake or a person to review the doubtful."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from elicitation.errors import InputError
from elicitation.lazy import lazy
from elicitation.search.interview import Worth
from elicitation.study.kinds.costed import CostedTask
from elicitation.study.models.scored import DataSummary, ScoredTable
from elicitation.study.rules.bands import Bands, bands_of, shown_edges
from elicitation.study.rules.choose_threshold import Tuning
from elicitation.study.rules.rows import KnownRows
from elicitation.study.rules.rules import CostRule, Rule, ThresholdRule
from elicitation.study.rules.thresholds import Cuts
from elicitation.study.wording import Noun, Wording
from elicitation.tables import quoted
from metrics import Boundary, Constraints, CostMetric, DecisionProblem, LinearMetric
from metrics.decisions.costs import AMOUNT_ARGUMENTS, FLAG, FLAG_ACTIONS, PASS, action_prices
from metrics.decisions.limits import NO_LIMITS, Harm
from metrics.decisions.regret import Metric


class StakesTask(CostedTask):
    """Of several score columns it takes `score`, or else the one that ranks the cases best."""

    name = "stakes"
    forms = ("harms",)
    assumptions = ("score", "limits", "reviews")
    MOST_ROWS_A_CLASS = 25_000

    def __init__(self, table: ScoredTable, score: str | None = None) -> None:
        super().__init__(table)
        self.score = score or max(self.summary.sources, key=lambda source: source.auc).name
        self._on_score = {self.score: self}

    @classmethod
    def suits(cls, summary: DataSummary) -> bool:
        return bool(summary.settings.amounts or summary.settings.review)

    @property
    def actions(self) -> tuple[str, ...]:
        return FLAG_ACTIONS if self.summary.settings.review else FLAG_ACTIONS[:2]

    def harms(self, wording: Wording) -> dict[Harm, Noun]:
        return wording.harms_of_flags(self.summary.settings.amounts, self.summary.settings.review)

    @property
    def constraints(self) -> Constraints:
        cap = self.summary.settings.review_at_most
        return NO_LIMITS if cap is None else Constraints(harms_at_most=(("review", cap),))

    @property
    def can_ask(self) -> bool:
        return bool(self.summary.trade_offs)

    @lazy
    def _tuning(self) -> Tuning:
        return Tuning.of(self.table)

    @property
    def cuts(self) -> Cuts:
        return self._tuning.cuts[self.score]

    @lazy
    def _unpriced(self) -> CostRule:
        """All of a rule but its costs: where it finds each case's chance and amounts."""
        cuts, curve = self.cuts, None
        if cuts.reversed or not cuts.are_chances:
            curve, stated = cuts.curve, self.summary.settings.prevalence
            if stated and not cuts.are_chances:
                curve = curve.at_prevalence(cuts.curve_prevalence, stated)
        amounts = tuple(self.summary.settings.amounts.items())
        return CostRule((), amounts, self.score, cuts.reversed, curve)

    def _problem(self) -> DecisionProblem:
        rows = self.sample
        return DecisionProblem.of_flags(
            rows.y,
            self._unpriced.chance(rows),
            review=self.summary.settings.review,
            sample_weight=rows.weights,
            **{AMOUNT_ARGUMENTS[harm]: amounts for harm, amounts in rows.amounts.items()},
        )

    def metric_of(self, ratios: Mapping[Harm, float]) -> Metric:
        return CostMetric({harm: ratios.get(harm, 1.0) for harm in self.problem.harms})

    def suited(self, metric: Metric) -> CostMetric:
        harms = self.harms(Wording())
        if isinstance(metric, LinearMetric) and not metric.balanced:
            weights = metric.numerator
            prices = {"miss": weights.tp - weights.fn, "false_alarm": weights.tn - weights.fp}
            metric = CostMetric(dict(prices.items()))
        if not isinstance(metric, CostMetric) or not set(metric.costs) <= set(harms):
            raise InputError(
                "This metric does not fit a decision with these amounts and reviews.",
                "Give a cost for a miss, a false alarm and any review.",
                "metric",
            )
        if self.summary.settings.review and not metric.has_reviews:
            raise InputError("Nothing says what a review costs.", "Give its cost.", "review")
        return metric

    def best_rule(self, metric: Metric, constraints: Constraints = NO_LIMITS) -> CostRule:
        costs = dict.fromkeys(self.problem.harms, 0.0) | dict(self.suited(metric).costs)
        prices = self.prices(costs, constraints)
        rule = replace(self._unpriced, costs=tuple((str(h), c) for h, c in prices.items()))
        return replace(rule, rounded=shown_edges(rule, self.cuts.every_score))

    def baselines(self, rule: Rule, metric: Metric) -> dict[str, Rule]:
        nobody, everybody = self._tuning.trivial(self.score)
        return {
            "Best single cut": self.best_single_cut(metric),
            "Flag nobody": nobody,
            "Flag everybody": everybody,
        }

    def alternatives(self, rule: Rule, metric: Metric, constraints: Constraints) -> dict[str, Rule]:
        found: dict[str, Rule] = {}
        for score in self.summary.settings.scores:
            if score not in rule.score_columns:
                with suppress(InputError):  # No rule on these scores keeps to the limits.
                    best = self.assuming(score=score).best_rule(metric, constraints)
                    found[f"Best rule on {quoted(score)}"] = best
        return found

    def best_single_cut(self, metric: Metric) -> ThresholdRule:
        """The one threshold for all cases, with no reviews, that costs least on the tuning rows."""
        rows = self.sample
        prices = action_prices(self.suited(metric).costs, rows.amounts)
        at_stake = rows.weights * np.where(rows.y == 1, prices[PASS], prices[FLAG])
        nobody, everybody = self._tuning.trivial(self.score)
        if not at_stake[rows.y == 1].any():
            return nobody
        if not at_stake[rows.y == 0].any():
            return everybody
        scores = rows.rising_scores(self.score, self.cuts.reversed)
        corners = Boundary.from_scores(rows.y, scores, at_stake)
        return self.cuts.near(corners.thresholds[np.argmin(corners.upper.fn + corners.upper.fp)])

    def assuming(self, prevalence: float | None = None, score: str | None = None) -> StakesTask:
        if score and score not in self._on_score:
            self._on_score[score] = StakesTask(self.table, score)
        return self._on_score[score or self.score]

    def confidence(self, rule: Rule, rows: KnownRows) -> tuple[np.ndarray, np.ndarray]:
        return (rule if isinstance(rule, CostRule) else self._unpriced).chance(rows), rows.y

    def details(
        self, metric: Metric, rule: Rule, worths: tuple[Worth, ...], constraints: Constraints
    ) -> Bands | None:
        return bands_of(rule, self.sample) if isinstance(rule, CostRule) else None


TASK = StakesTask
