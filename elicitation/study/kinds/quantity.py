"""How much to plan for: one cost ratio, and the quantile of the outcome that it calls for."""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from elicitation.errors import InputError, refusals
from elicitation.lazy import lazy
from elicitation.search.quantity import PlanBoundary, QuantitySearch
from elicitation.study.data.weights import thinned
from elicitation.study.kinds.task import Task
from elicitation.study.rules.quantity import CONSTANT, FORECAST, LocationScale, PlanRule, outcome_of
from elicitation.study.rules.rows import KnownRows
from metrics import Constraints, QuantityMetric
from metrics.decisions.confidence import Sample
from metrics.decisions.decision import Harm, HarmSpec
from metrics.decisions.regret import Metric
from metrics.decisions.tally import Tally
from metrics.quantity import PLANNING, RAN_SHORT

_MOST_ROWS, _STEPS_AN_ERROR = 30_000, 10
_BOUNDARY_LEVELS = np.linspace(0.002, 0.998, 167)


class QuantityTask(Task):
    name = "quantity"
    forms = ("ratio", "money")
    assumptions = ("shortage",)
    decision = PLANNING
    can_cross_validate = False  # The correction for optimism needs two or more actions.

    @lazy
    def sample(self) -> KnownRows:
        return self.rows(self._thinned)

    @lazy
    def _thinned(self) -> np.ndarray:
        return thinned(self.table.scored.y, self.table.scored.tuning, _MOST_ROWS)

    @lazy
    def model(self) -> LocationScale:
        outcome = np.asarray(self.table.scored.truth)
        as_is = PlanRule(
            coefficients=tuple(FORECAST.tolist()),
            score=next(iter(self.summary.settings.scores), None),
            whole=not (outcome % 1).any(),
            never_negative=bool(outcome.min() >= 0),
        )
        return LocationScale.chosen(as_is, self.sample)

    @lazy
    def _step(self) -> float:
        """A power of ten. Margins are multiples of it, so that a rule is as short as its words."""
        typical = np.ptp(self.model.quantiles(self.sample, [0.2, 0.8])) / 2
        typical = typical or np.ptp(self.model.quantiles(self.sample, [0, 1])) / 100 or 1
        return 10.0 ** math.floor(math.log10(typical / _STEPS_AN_ERROR))

    @lazy
    def boundary(self) -> PlanBoundary:
        margins = self.model.quantiles(self.sample, _BOUNDARY_LEVELS)
        low, high = np.quantile(margins, [0.03, 0.97])  # One wild row must not set the scale.
        margins = np.unique(margins.clip(2 * low - high, 2 * high - low))
        return PlanBoundary(Tally.stack([self.tally(self.model.rule(z)) for z in margins]).per(1))

    @property
    def feasible(self) -> Callable[..., QuantitySearch]:
        return partial(QuantitySearch, self.boundary)

    @property
    def total(self) -> int:
        return self.boundary.total

    @property
    def has_signal(self) -> bool:
        return self.boundary.has_trade_off

    def metric_of(self, ratios: Mapping[Harm, float]) -> Metric:
        return QuantityMetric(ratios["miss"])

    def own_metric(self, metric: Metric) -> QuantityMetric:
        if not metric.is_linear or set(costs := metric.harm_costs()) != {"miss", "false_alarm"}:
            remedy = "Give a cost ratio, or what one unit short and one too many each cost."
            raise InputError("This metric is not for a quantity.", remedy, "metric")
        with refusals("metric"):
            return QuantityMetric(costs["miss"], costs["false_alarm"])

    def rule_within(self, metric: Metric, aims: Constraints) -> PlanRule:
        """Each harm moves one way with the margin, so the limits leave a range of margins."""
        levels = [0, self.own_metric(metric).quantile, 1]
        lowest, best, highest = np.round(self.model.quantiles(self.sample, levels) / self._step)

        def rule(steps: int) -> PlanRule:
            return self.model.rule(steps * self._step)

        def broken(steps: int) -> set[Harm]:
            return {limit.name for limit in aims.broken_by(self.tally(rule(steps)))}

        margins, steps = range(int(lowest) - 1, int(highest) + 2), int(best)
        if aims and "false_alarm" in broken(steps):
            too_high = bisect_left(margins, True, key=lambda each: "false_alarm" in broken(each))
            steps = margins.start + too_high - 1
        elif aims and broken(steps):
            enough = bisect_left(margins, True, key=lambda each: broken(each) <= {"false_alarm"})
            steps = margins.start + enough
        if aims and broken(steps):
            raise InputError("No plan can keep to these limits.", "Loosen a limit.")
        return rule(steps)

    @lazy
    def tuning_sample(self) -> Sample:
        """Running short is restated as a count of cases, so that its bound is the binomial one."""
        sample = self._evidence(self._thinned, None)
        median = self.model.rule(self.model.quantiles(self.sample, 0.5))
        amounts, errors = median.realised(self.sample), self.model.errors(self.sample)[:, None]
        del amounts[RAN_SHORT]
        specs = *PLANNING.specs[:2], HarmSpec(RAN_SHORT, ((1, 0, 1.0),))
        decision = replace(PLANNING, classes=2, specs=specs)
        return replace(sample, decision=decision, amounts=amounts, scores=errors)

    def baselines(self, rule: Any, metric: Metric) -> dict[str, Any]:
        level, rows = self.own_metric(metric).quantile, self.sample
        fixed = np.quantile(outcome_of(rows), level, weights=rows.weights, method="inverted_cdf")
        as_is = self.model.as_is
        return {
            "Forecast itself": as_is,
            "Always the same": as_is.with_coefficients(fixed * CONSTANT),
        }

    def tally(self, rule: Any) -> Tally:
        return self._tallies(rule)

    @lazy
    def _tallies(self) -> Callable[[PlanRule], Tally]:
        return lru_cache(1024)(lambda rule: rule.tally(self.sample))

    def changed(self, one: Any, other: Any) -> float:
        differ = one.planned(self.sample) != other.planned(self.sample)
        return float(np.average(differ, weights=self.sample.weights))

    def cost_ratio(self, metric: Metric, details: Any) -> float:
        short, over = self.own_metric(metric).costs.values()
        return short / over
