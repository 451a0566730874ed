"""What differs between kinds of decision. Everything above this layer asks a `Task`."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial, wraps
from typing import Any, ClassVar, Literal, TypeVar, cast

import numpy as np

from elicitation.errors import InputError
from elicitation.search.interview import RelativeCost
from elicitation.study.models.exported import Refits
from elicitation.study.models.scored import DataSummary, ScoredTable
from elicitation.study.rules.bands import MovingBands
from elicitation.study.rules.rows import KnownRows
from elicitation.study.rules.rules import Rule
from elicitation.study.rules.safety import SafetyMargin, enough_cases, safety_margin
from elicitation.study.wording import Vocabulary, Wording
from elicitation.tables import quoted
from metrics import Boundary, CostMetric, DecisionProblem
from metrics.decisions.confidence import Sample, with_confidence
from metrics.decisions.decision import GAP, Decision, Harm
from metrics.decisions.limits import NO_LIMITS, Constraints, GroupsInRule
from metrics.decisions.regret import Metric
from metrics.decisions.tally import Tally

PlanName = Literal["short", "thorough"]
"""Whether an interview settles the rule roughly or closely."""

Form = Literal["ratio", "money", "named", "custom", "harms", "matrix"]
"""A way in which an owner can state a metric."""

Assumption = Literal["prevalence", "score", "cut", "limits", "reviews", "shortage"]
"""What else a scenario can change. The last three are limits: on rates, fees, and running short."""


Step = tuple[float, Any, Tally]
"""An impact ratio that is aimed at, the best rule that reaches it, and what that rule does."""


class Task(ABC):
    """One kind of decision on one study's data. A new kind subclasses this in a file of its own.

    Rules are chosen on the tuning rows alone. The held-out rows serve only to judge them.
    """

    name: ClassVar[str]
    """That of the file in `views/kinds/` which draws it."""
    forms: ClassVar[tuple[Form, ...]]
    assumptions: ClassVar[tuple[Assumption, ...]]

    def __init__(self, table: ScoredTable) -> None:
        self.table, self.refits = table, Refits(table)
        self.caches: dict[Any, Any] = {}
        """For what the layers above work out from it."""
        self._vocabularies = lru_cache(8)(self._vocabulary)

    @property
    def summary(self) -> DataSummary:
        return self.table.summary

    # Its actions, harms and words

    @property
    @abstractmethod
    def decision(self) -> Decision: ...

    @property
    def favourable(self) -> int | None:
        """The action that people want for themselves, where that goes without saying."""
        decision = self.decision
        return decision.favourable if decision.classes == 2 or decision.groups else None

    def vocabulary(self, wording: Wording) -> Vocabulary:
        return self._vocabularies(wording)

    def _vocabulary(self, wording: Wording) -> Vocabulary:
        summary = self.summary
        amounts = summary.settings.amounts
        words = Vocabulary.of(wording, self.decision, summary.classes, amounts, summary.column)
        return replace(words, total=self.total, known=self.known)

    @property
    def known(self) -> dict[Harm, float]:
        """The costs that the owner has stated. No expert is asked about them."""
        return self.summary.settings.known_costs

    @property
    def in_money(self) -> bool:
        """Whether some stated cost gives its unit to all the others."""
        return any(self.known.values())

    @property
    def stated_metric(self) -> Metric | None:
        """The metric of a study whose costs are all known. A gap between groups is then free."""
        unknown = set(self.decision.harms) - {*self.known, GAP}
        return None if unknown else CostMetric(self.known, decision=self.decision)

    @property
    def constraints(self) -> Constraints:
        """What the owner's settings hold every rule to."""
        return self.summary.settings.constraints

    # Its search

    @property
    @abstractmethod
    def feasible(self) -> Boundary | DecisionProblem | Callable[..., Any]:
        """What rules can do on these data. The interview's questions are drawn from it."""

    @property
    @abstractmethod
    def total(self) -> int:
        """The number of cases that counts are shown out of."""

    @property
    def has_signal(self) -> bool:
        """Whether the scores tell the outcomes apart well enough for there to be a trade-off."""
        return self.summary.best_source is not None

    @property
    def can_ask(self) -> bool:
        return self.has_signal and self.stated_metric is None

    @property
    def can_cross_validate(self) -> bool:
        """Whether a rule can be chosen again on a part of the rows, with no further fit."""
        return self.summary.settings.method == "plugin"

    @abstractmethod
    def metric_of(self, ratios: Mapping[Harm, float]) -> Metric:
        """The metric in which each harm costs so many of the one that it was weighed against."""

    # Its best rule

    @abstractmethod
    def own_metric(self, metric: Metric) -> Metric:
        """The metric as this task takes it, or an `InputError` if it is for another kind."""

    @abstractmethod
    def rule_within(self, metric: Metric, aims: Constraints) -> Rule:
        """The best rule that meets these bounds on the tuning rows, with no further margin."""

    def best_rule(self, metric: Metric, constraints: Constraints = NO_LIMITS) -> Any:
        """The best rule whose limits hold on new cases, at their confidence. Nothing is fitted.

        Raises `InputError` if no rule keeps to them, or the rows are too few to be sure of it.
        """
        if not constraints or constraints.confidence is None:
            return self.rule_within(metric, constraints)
        solve = partial(self.rule_within, metric)
        with enough_cases(constraints):
            try:
                return with_confidence(solve, self.tally, constraints, self.tuning_sample)[0]
            except InputError as error:
                solve(replace(constraints, confidence=None))  # If that fails too, it says why.
                raise InputError(
                    "A rule can keep to these limits on average, but none can be "
                    f"{100 * constraints.confidence:.10g}% sure to.",
                    "Loosen a limit, add cases, or lower the confidence.",
                    "confidence",
                ) from error

    def aims(self, constraints: Constraints) -> Constraints:
        """The bounds, with their margins, that a rule must meet on the tuning rows."""
        with enough_cases(constraints):
            return self.tuning_sample.aims(constraints) if constraints else constraints

    def safety_margin(self, metric: Metric, constraints: Constraints) -> SafetyMargin | None:
        """What it costs to be sure of these limits, which `best_rule` must have accepted."""
        solve = partial(self.rule_within, metric)
        return (
            safety_margin(solve, self.tally, constraints, self.tuning_sample)
            if constraints
            else None
        )

    def frontier(self, metric: Metric, constraints: Constraints, how: GroupsInRule) -> list[Step]:
        """The best rules at rising impact ratios, from the one that no such limit moves."""
        return []

    def held_to(self, limits: Constraints) -> Constraints:
        """The owner's limits and these, at the owner's confidence."""
        confidence = self.summary.settings.confidence
        return replace(self.constraints & limits, confidence=confidence)

    @property
    @abstractmethod
    def tuning_sample(self) -> Sample:
        """The rows that rules are chosen on, with what sets their effective sample size."""

    def _evidence(self, weights: np.ndarray, prevalence: float | None, choices: int = 1) -> Sample:
        """`weights` are those of the tuning rows, or of a sample of them."""
        scored, used = self.table.scored, weights > 0
        rows = self.rows(scored.at_prevalence(weights, prevalence))
        cases = scored.tuning[used] if rows.counts else 1.0
        return replace(rows.sample(), cases=cases, choices=choices)

    def final_rule(self, metric: Metric, constraints: Constraints = NO_LIMITS) -> Rule:
        """The rule to export, which may take a fit of its own."""
        return self.best_rule(metric, constraints)

    @abstractmethod
    def baselines(self, rule: Rule, metric: Metric) -> dict[str, Rule]:
        """The rules to compare one with, by name. The first is what would be done by default."""

    def alternatives(self, rule: Rule, metric: Metric, constraints: Constraints) -> dict[str, Rule]:
        """The best rule on each other column of scores, where the columns are rivals."""
        found, noun = {}, "cut" if "cut" in self.assumptions else "rule"
        for score in self.summary.settings.scores if "score" in self.assumptions else ():
            if score not in rule.score_columns:
                with suppress(InputError):  # No rule on these scores keeps to the limits.
                    best = self.assuming(score=score).best_rule(metric, constraints)
                    found[f"Best {noun} on {quoted(score)}"] = best
        return found

    def assuming(self, prevalence: float | None = None, score: str | None = None) -> Task:
        """The same task at another prevalence, or on only one of the owner's score columns."""
        return self

    # What rules do

    @abstractmethod
    def tally(self, rule: Rule) -> Tally:
        """What a rule does on the tuning rows."""

    def expected(self, rule: Rule) -> Tally:
        """What the probabilities predict there, which is free of the luck of the outcomes."""
        return self.tally(rule)

    @abstractmethod
    def changed(self, one: Rule, other: Rule) -> float:
        """The share of cases that two rules decide differently."""

    def rows(self, weights: np.ndarray, rule: Rule | None = None) -> KnownRows:
        """The study's rows that have some of these weights, as `rule` sees them."""
        return KnownRows.of(self.table, weights, self.decision)

    def calibration_rows(self, rule: Rule, rows: KnownRows) -> tuple[np.ndarray, np.ndarray] | None:
        """The probability that the rule goes by on each row, if any, and whether it came true."""
        return None

    def moving_bands(self, rule: Rule) -> MovingBands | None:
        """The rule's thresholds at each amount, where amounts move them."""
        return None

    def details(
        self,
        metric: Metric,
        rule: Rule,
        relative_costs: tuple[RelativeCost, ...],
        constraints: Constraints,
    ) -> Any:
        """Findings that only this kind has, for its own view to draw."""
        return None

    def cost_ratio(self, metric: Metric, details: Any) -> float | None:
        """The metric as one number, where the kind has such a thing."""
        return None


Function = TypeVar("Function", bound=Callable[..., Any])


def per_task(most: int) -> Callable[[Function], Function]:
    """As `lru_cache`, but kept by the argument `task`, so that it goes when its study does."""

    def decorate(function: Function) -> Function:
        place = list(inspect.signature(function).parameters).index("task")

        @wraps(function)
        def remembered(*arguments: Any) -> Any:
            caches = arguments[place].caches
            if function not in caches:
                caches[function] = lru_cache(most)(function)
            return caches[function](*arguments)

        return cast(Function, remembered)

    return decorate
