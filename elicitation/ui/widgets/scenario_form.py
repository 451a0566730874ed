"""The fields that make a scenario. They follow the task's `forms` and `assumptions`."""

from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import streamlit as st

from elicitation.errors import refusals
from elicitation.study.data.typed_numbers import Number, Threshold
from elicitation.study.findings.what_if import tuning_under, ways_with_groups
from elicitation.study.kinds.task import Task
from elicitation.study.record import Scenario
from elicitation.study.rules.choose_threshold import Tuning
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.wording import Wording
from elicitation.tables import quoted
from elicitation.ui.widgets.form import Form
from elicitation.ui.widgets.metric_forms import FORMS, Values
from elicitation.ui.widgets.page import show
from elicitation.views.kit import numerals, words
from elicitation.views.kit.markup import aside, note
from elicitation.views.result.rule_words import cut_spelled
from metrics import Constraints
from metrics.decisions.limits import NO_LIMITS

_RULES = {"best": "The best one", "cut": "A cut of my own", "limits": "The best within limits"}
_GIVEN = "given"

_OF_100: Any = {"most": 1, "out_of": 100}
_OF_1000: Any = {"most": 1, "out_of": 1000}
_RATES = (
    Number("flagged", "Flag at most, of 1,000", **_OF_1000),
    Number("recall", "Find at least, %", **_OF_100),
    Number("precision", "Precision at least, %", **_OF_100),
)
_IMPACT_RATIO = Number("impact_ratio", "Impact ratio at least", most=1, out_of=1)
_RECALL_GAP = Number("recall_gap", "Gap in recall at most, %", **_OF_100)
_CONFIDENCES = (0.99, 0.95, 0.9, 0.8)
_PREVALENCE = Number("prevalence", "Prevalence, %", 1e-6, 1 - 1e-6, out_of=100)
_VOLUME = Number("volume", "Cases a year", 1, 1e12, whole=True, blank="Optional")


class ScenarioForm:
    """`load` a scenario, `draw` the fields, and `read` the scenario that they now hold."""

    def __init__(self, task: Task, wording: Wording, fields: Form) -> None:
        self._task, self._vocabulary, self._fields = task, task.vocabulary(wording), fields
        self._forms = {name: FORMS[name](task, wording, fields) for name in task.forms}
        self._assumes = task.assumptions
        self._scores = task.summary.settings.scores if "score" in self._assumes else ()
        self._rates = _RATES if "limits" in self._assumes else ()
        self._other_limits = _other_limits(task)

    @property
    def blank(self) -> Scenario:
        first = self._task.forms[0]
        return Scenario("", self._forms[first].start(), form=first)

    def load(self, scenario: Scenario, exact: bool = True) -> None:
        """Fill the fields, before they are drawn. Every form starts from the same costs."""
        metric, able = self._task.suited(scenario.metric), []
        values: dict[str, object] = {}
        for name, form in self._forms.items():
            stated = form.values(metric, exact and name == scenario.form)
            values |= stated or form.values(form.start()) or {}
            able += [name] * bool(stated)
        chosen = scenario.form if scenario.form in able else None
        values |= self._limit_values(scenario.constraints, exact)
        values |= {
            "form": chosen or _GIVEN,
            _GIVEN: None if chosen else scenario,
            "prevalence": _PREVALENCE.spelled(scenario.prevalence),
            "volume": _VOLUME.spelled(scenario.volume),
            "score": scenario.score,
        }
        self._fields.update(values)
        if "cut" in self._assumes:
            first = next(iter(self._tuning.cuts))
            self._fields.update(self._cut_values(scenario.cut or self._tuning.default(first)))
        if scenario.cut:
            self._fields.update({"rule": "cut"})

    def take_cut(self, cut: ThresholdRule) -> None:
        self._fields.update(self._cut_values(cut) | {"rule": "cut"})

    def _cut_values(self, cut: ThresholdRule) -> Values:
        return {"cut": self._cut_field(cut.score).spelled(cut.shown), "cut-score": cut.score}

    def _limit_values(self, limits: Constraints, exact: bool) -> Values:
        """Bounds that have no field, such as an expert's cap on one mistake, go behind a tick."""
        bounds = limits.bounds
        values: Values = {"rule": "best", "confidence": limits.confidence, "keep-caps": True}
        if not limits:
            values["confidence"] = self._task.summary.settings.confidence
        values["way"] = (
            limits if limits.is_between_groups else self._task.constraints
        ).groups_in_rule
        for field in (*self._rates, *self._other_limits):
            bound = bounds.pop(field.name, None)
            if bound and not exact:  # An expert's limit comes from counts, so it has many digits.
                looser = ROUND_FLOOR if "least" in field.label else ROUND_CEILING
                bound = float(Context(4, looser).create_decimal(repr(bound)))
            if bound is not None and field in self._rates:
                values["rule"] = "limits"
            values[field.name] = field.spelled(bound)
        return values | {"caps": bounds}

    @property
    def _tuning(self) -> Tuning:
        return tuning_under(self._task, self.blank)

    def draw(self) -> None:
        self._draw_metric()
        self._draw_rule()
        numbers = [_VOLUME]
        if "prevalence" in self._assumes:
            own = numerals.about(100 * self._tuning.prevalence, 3)
            numbers.insert(0, replace(_PREVALENCE, blank=own))
        self._fields.numbers(*numbers)

    def _draw_metric(self) -> None:
        titles: dict[Any, str] = {name: form.title for name, form in self._forms.items()}
        if given := self._fields[_GIVEN]:
            titles = {_GIVEN: "The metric as it was given"} | titles
        if len(titles) > 1:
            self._fields.select("form", "What matters", titles, widget=st.radio)
        if self._fields["form"] == _GIVEN:
            show(aside(f"{words.metric_name(given.metric)}, from {quoted(given.name)}."))
        else:
            self._forms[self._fields["form"]].draw()

    def _draw_rule(self) -> None:
        fields = self._fields
        rules = {name: text for name, text in _RULES.items() if name in ("best", *self._assumes)}
        if len(rules) > 1:
            fields.select("rule", "The rule", rules, widget=st.radio)
        if len(self._scores) > 1 and fields["rule"] == "cut":
            fields.select("cut-score", "Scores", self._scores)
        elif len(self._scores) > 1:
            fields.select("score", "Scores", self._scores, placeholder="Whichever are best")
        if fields["rule"] != "cut":
            self._draw_limits()
            return
        score, column_of = fields["cut-score"], self._task.summary.column
        ends = self._tuning.cuts[score].range
        low, high = (cut_spelled(float(f"{end:.3g}"), score, column_of) for end in ends)
        fields.numbers(self._cut_field(score))
        show(aside(f"The scores run from {low} to {high}."))

    def _draw_limits(self) -> None:
        """An empty field shows the study's own limit, which then holds."""
        fields, of_study = self._fields, self._task.constraints.bounds
        if shown := self._limit_fields:
            blanks = (field.spelled(of_study.get(field.name)) or "No limit" for field in shown)
            fields.numbers(*(replace(f, blank=b) for f, b in zip(shown, blanks, strict=True)))
        if self._task.decision.groups:
            ways = {way: words.WAYS_WITH_GROUPS[way] for way in ways_with_groups(self._task)}
            if fields.select("way", "To meet a limit between groups", ways) != "never":
                show(note(f"Such a rule {words.OFTEN_FORBIDDEN}."))
        if fields["caps"]:
            caps, harms = NO_LIMITS.with_bounds(fields["caps"]), self._vocabulary.harms
            fields.tick("keep-caps", "Keep to this")
            clauses = words.limits(caps, self._vocabulary.wording, harms)
            show(aside(f"The rule must {words.joined(clauses)}."))
        if (
            of_study
            or fields["caps"]
            or fields["rule"] == "limits"
            or any(fields[f.name] for f in shown)
        ):
            levels = sorted({*_CONFIDENCES, fields["confidence"]} - {None}, reverse=True)
            names: dict[Any, str] = {
                c: f"With {numerals.typed(100 * c)}% confidence" for c in levels
            }
            fields.select("confidence", "Limits hold on new cases", names | {None: "On average"})

    @property
    def _limit_fields(self) -> tuple[Number, ...]:
        return (self._rates if self._fields["rule"] == "limits" else ()) + self._other_limits

    def _cut_field(self, score: str | None) -> Threshold:
        cuts = self._tuning.cuts[score]
        return Threshold(
            "cut",
            f"Flag scores {'up to' if cuts.reversed else 'from'}",
            scores=-cuts.every_score if cuts.reversed else cuts.every_score,
            percent=bool(score and self._task.summary.column(score).percent),
        )

    def read(self) -> Scenario:
        """Return the scenario. Raises `InputError` at the first field that cannot be used."""
        fields, form = self._fields, self._fields["form"]
        with refusals():
            metric = fields[_GIVEN].metric if form == _GIVEN else self._forms[form].read()
        cut = self._read_cut() if fields["rule"] == "cut" else None
        score = cut.score if cut else fields["score"]
        volume = fields.optional(_VOLUME)
        return Scenario(
            "",
            metric,
            NO_LIMITS if cut else self._read_limits(),
            cut,
            score if len(self._scores) > 1 else None,
            fields.optional(_PREVALENCE),
            None if volume is None else int(volume),
            fields[_GIVEN].form if form == _GIVEN else form,
        )

    def _read_limits(self) -> Constraints:
        """Return the typed limits with the study's, since the confidence applies to them all."""
        fields = self._fields
        typed = {field.name: fields.optional(field) for field in self._limit_fields}
        bounds = self._task.constraints.bounds | (fields["caps"] if fields["keep-caps"] else {})
        bounds |= {name: bound for name, bound in typed.items() if bound is not None}
        limits = replace(NO_LIMITS.with_bounds(bounds), confidence=fields["confidence"])
        return replace(limits, groups_in_rule=fields["way"]) if limits.is_between_groups else limits

    def _read_cut(self) -> ThresholdRule:
        score = self._fields["cut-score"]
        threshold = self._fields.required(self._cut_field(score))
        return ThresholdRule(threshold, score, "<=" if self._tuning.cuts[score].reversed else ">=")


def _other_limits(task: Task) -> tuple[Number, ...]:
    """Return the fields that are always shown: a cap on each fee, and the limits between groups."""
    decision = task.decision
    fees = (str(h) for h in decision.harms if decision.is_fee(h) and h not in decision.amounts)
    fields = [Number(fee, f"{fee.capitalize()} at most, of 1,000", **_OF_1000) for fee in fees]
    if decision.groups:
        fields += [_IMPACT_RATIO, _RECALL_GAP] if decision.classes == 2 else [_IMPACT_RATIO]
    return tuple(fields)
