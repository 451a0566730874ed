"""The fields that make a scenario. They follow the task's `forms` and `assumptions`."""

from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import partial
from typing import Any

import streamlit as st

from elicitation.errors import refusals
from elicitation.study.data.typed_numbers import Number, Threshold
from elicitation.study.findings.what_if import tuning_under, ways_with_groups
from elicitation.study.kinds.task import Task
from elicitation.study.record import Scenario
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.wording import Wording
from elicitation.tables import quoted
from elicitation.ui.widgets.form import Form
from elicitation.ui.widgets.metric_forms import FORMS
from elicitation.ui.widgets.page import show
from elicitation.ui.widgets.settings_form import VOLUME
from elicitation.views.kit import numerals, words
from elicitation.views.kit.markup import aside, note, sentence_case
from elicitation.views.result.rule_words import threshold_spelled
from metrics import Constraints
from metrics.decisions.decision import FLAG
from metrics.decisions.limits import NO_LIMITS
from metrics.quantity import RAN_SHORT

_RULES = {
    "best": "The best one",
    "cut": "A threshold of my own",
    "limits": "The best within limits",
}
_RULES_UNDER_LIMITS = _RULES | {
    "best": "The best within the study's limits",
    "limits": "The best within limits that I set",
}
_GIVEN, _AS_GIVEN, _BEST_SCORES = "given", "The metric as it was given", "Whichever are best"

_share = partial(Number, most=1, out_of=100)
_FLOORS = "recall", "precision", "impact_ratio"
_CONFIDENCES = (0.99, 0.95, 0.9, 0.8)
_PREVALENCE = Number("prevalence", "Prevalence, %", 1e-6, 1 - 1e-6, out_of=100)


class ScenarioForm:
    """`load` puts a scenario in the fields, and `ask` draws them and returns what they now hold."""

    def __init__(self, task: Task, wording: Wording, fields: Form) -> None:
        self._task, self._vocabulary, self._fields = task, task.vocabulary(wording), fields
        self._forms = {name: FORMS[name](task, wording, fields) for name in task.forms}
        self._assumes = task.assumptions
        self._scores = task.summary.settings.scores if "score" in self._assumes else ()
        self._rates, self._other_limits = _limit_fields(task)
        self.blank = Scenario("", self._forms[task.forms[0]].start, form=task.forms[0])
        self._tuning = partial(tuning_under, task, self.blank)

    def follow(self, scenario: Scenario, exact: bool) -> None:
        """Load a scenario whenever it changes, for as long as the owner has changed no field."""
        fields = self._fields
        if fields["followed"] != scenario:
            if all(fields[name] == value for name, value in (fields["loaded"] or {}).items()):
                fields.update({"loaded": self.load(scenario, exact)})
            fields.update({"followed": scenario})

    def load(self, scenario: Scenario, exact: bool = True) -> dict[str, Any]:
        """Fill the fields, and return their values. Every form starts from the same costs."""
        metric = self._task.own_metric(scenario.metric)
        values: dict[str, Any] = {"form": _GIVEN, _GIVEN: scenario, "score": scenario.score}
        for name, form in self._forms.items():
            stated = form.values(metric, exact and name == scenario.form)
            values |= stated or form.values(form.start)
            if name == scenario.form and (stated or metric == form.start):
                values |= {"form": name, _GIVEN: None}
        values |= {n.name: n.spelled(getattr(scenario, n.name)) for n in (_PREVALENCE, VOLUME)}
        values |= self._limit_values(scenario.constraints, exact)
        if "cut" in self._assumes:
            tuning = self._tuning()
            values |= self._threshold_values(
                scenario.cut or tuning.default(next(iter(tuning.by_score)))
            )
        if scenario.cut:
            values["rule"] = "cut"
        self._fields.update(values)
        return values

    def take_threshold(self, rule: ThresholdRule) -> None:
        self._fields.update(self._threshold_values(rule) | {"rule": "cut"})

    def _threshold_values(self, rule: ThresholdRule) -> dict[str, Any]:
        shown = self._threshold_field(rule.score).spelled(rule.shown)
        return {"threshold": shown, "threshold-score": rule.score}

    def _limit_values(self, limits: Constraints, exact: bool) -> dict[str, Any]:
        """Return the limits' fields. Those with none, such as a cap on one mistake, share a box."""
        bounds, of_study = limits.bounds, self._task.constraints
        values: dict[str, Any] = {
            "rule": "limits" if set(self._rates) & set(bounds) else "best",
            "confidence": (limits if limits else of_study).confidence,
            "way": (limits if limits.is_between_groups else of_study).groups_in_rule,
        }
        for name, field in (self._rates | self._other_limits).items():
            bound = bounds.pop(name, None)
            if bound and not exact:  # An expert's limit comes from counts, so it has many digits.
                looser = ROUND_FLOOR if name in _FLOORS else ROUND_CEILING
                bound = float(Context(4, looser).create_decimal(repr(bound)))
            values[field.name] = field.spelled(bound)
        return values | {"caps": bounds, "keep-caps": True}

    def ask(self) -> Scenario:
        """Draw every field, and then raise `InputError` if one of them cannot be used."""
        fields, given = self._fields, self._fields[_GIVEN]
        titles: dict = {name: form.title for name, form in self._forms.items()}
        titles = {_GIVEN: _AS_GIVEN} | titles if given else titles
        name = self._choose("form", "What matters", titles)
        if name == _GIVEN:
            show(aside(f"{words.metric_name(given.metric)}, from {quoted(given.name)}."))
        stated = None if name == _GIVEN else self._forms[name].ask()

        texts = _RULES_UNDER_LIMITS if self._task.constraints else _RULES
        rules = {rule: text for rule, text in texts.items() if rule in ("best", *self._assumes)}
        rule, score, own, limits = self._choose("rule", "The rule", rules), None, None, NO_LIMITS
        if rule == "cut":
            own = self._ask_threshold()
            score = own.score if self._scores[1:] else None
        else:
            if self._scores[1:]:
                score = fields.select("score", "Scores", self._scores, placeholder=_BEST_SCORES)
            rates = self._rates if rule == "limits" else {}
            limits = self._ask_limits(rates | self._other_limits)

        prevalence = None
        if "prevalence" in self._assumes:
            now = numerals.about(100 * self._tuning().prevalence, 3)
            (prevalence,) = fields.numbers(replace(_PREVALENCE, blank=now))
        (volume,) = fields.numbers(replace(VOLUME, blank=f"Out of {self._task.total:,}"))

        if fields.faults:
            raise fields.faults[0]
        with refusals():
            metric = given.metric if name == _GIVEN else self._forms[name].metric_of(stated)
        form = given.form if name == _GIVEN else name
        return Scenario("", metric, limits, own, score, prevalence, volume, form)

    def _choose(self, name: str, label: str, choices: dict[Any, str]) -> Any:
        if len(choices) == 1:
            return next(iter(choices))
        return self._fields.select(name, label, choices, widget=st.radio)

    def _ask_threshold(self) -> ThresholdRule:
        if self._scores[1:]:
            self._fields.select("threshold-score", "Scores", self._scores)
        score, column_of = self._fields["threshold-score"], self._task.summary.column
        scale = self._tuning().by_score[score]
        low, high = (
            threshold_spelled(float(f"{end:.3g}"), score, column_of) for end in scale.range
        )
        (threshold,) = self._fields.numbers(self._threshold_field(score))
        show(aside(f"The scores run from {low} to {high}."))
        return ThresholdRule(threshold or 0.0, score, "<=" if scale.reversed else ">=")

    def _threshold_field(self, score: str | None) -> Threshold:
        scale = self._tuning().by_score[score]
        return Threshold(
            "threshold",
            f"Flag scores {'up to' if scale.reversed else 'from'}",
            scores=-scale.every_score if scale.reversed else scale.every_score,
            percent=bool(score and self._task.summary.column(score).percent),
        )

    def _ask_limits(self, shown: dict[Any, Number]) -> Constraints:
        """Return the typed limits with the study's, which an empty field shows and keeps."""
        fields, bounds = self._fields, self._task.constraints.bounds
        typed = fields.numbers(
            *(replace(n, blank=n.spelled(bounds.get(x)) or "No limit") for x, n in shown.items())
        )
        if self._task.decision.groups:
            ways = {way: words.WAYS_WITH_GROUPS[way] for way in ways_with_groups(self._task)}
            if (way := fields.select("way", "To meet a limit between groups", ways)) != "never":
                show(note(f"Such a rule {words.OFTEN_FORBIDDEN}."))
        if caps := fields["caps"]:
            bounds |= caps if fields.tick("keep-caps", "Keep to this") else {}
            clauses = words.limit_clauses(NO_LIMITS.with_bounds(caps), self._vocabulary)
            show(aside(f"The rule must {words.joined(clauses)}."))
        bounds |= {
            name: bound for name, bound in zip(shown, typed, strict=True) if bound is not None
        }
        if bounds:
            levels = sorted({*_CONFIDENCES, fields["confidence"]} - {None}, reverse=True)
            sure = {level: f"With {numerals.typed(100 * level)}% confidence" for level in levels}
            fields.select("confidence", "Limits hold on new cases", {**sure, None: "On average"})
        limits = replace(NO_LIMITS.with_bounds(bounds), confidence=fields["confidence"])
        return replace(limits, groups_in_rule=way) if limits.is_between_groups else limits


def _limit_fields(task: Task) -> tuple[dict[Any, Number], dict[Any, Number]]:
    """Return the limits on rates, which show on request, and the others, by their bounds' names."""
    decision, rates, others = task.decision, {}, dict[Any, Number]()

    def cap(bound: object, action: str) -> Number:
        label = f"{sentence_case(action)} at most, of {task.total:,}"
        return _share(f"cap/{bound}", label, out_of=task.total)

    if "limits" in task.assumptions:
        rates["flagged"] = cap("flagged", decision.actions[FLAG])
        rates["recall"] = _share("recall", "Find at least, %")
        rates["precision"] = _share("precision", "Precision at least, %")
    if "shortage" in task.assumptions:
        others[RAN_SHORT] = _share(RAN_SHORT, "Run short in at most, % of cases")
    for action, name in enumerate(decision.actions if "reviews" in task.assumptions else ()):
        if fee := decision.fee_of(action):
            others[fee] = cap(fee, name)
            if action == FLAG:  # It would be a second field for the same cap.
                rates.pop("flagged", None)
    if decision.groups:
        others["impact_ratio"] = _share("impact_ratio", "Impact ratio at least", out_of=1)
    if decision.groups and decision.classes == 2:
        others["recall_gap"] = _share("recall_gap", "Gap in recall at most, %")
    return rates, others
