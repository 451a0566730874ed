"""The fields that make a scenario. They follow the task's `forms` and `assumptions`."""

from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import streamlit as st

from elicitation.errors import refusals
from elicitation.study.data.typed_numbers import Number, Threshold
from elicitation.study.findings.what_if import tuning_under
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
from elicitation.views.kit.markup import aside
from elicitation.views.result.rule_words import cut_spelled
from metrics import Constraints
from metrics.decisions.limits import NO_LIMITS

_RULES = {"best": "The best one", "cut": "A cut of my own", "limits": "The best within limits"}
_GIVEN = "given"

_FLAGGED = Number("flagged", "Flag at most, of 1,000", most=1, out_of=1000, blank="No limit")
_RECALL = Number("recall", "Find at least, %", most=1, out_of=100, blank="No limit")
_PRECISION = Number("precision", "Precision at least, %", most=1, out_of=100, blank="No limit")
_REVIEWS = Number("reviews", "Review at most, of 1,000", most=1, out_of=1000, blank="No limit")
_PREVALENCE = Number("prevalence", "Prevalence, %", 1e-6, 1 - 1e-6, out_of=100)
_VOLUME = Number("volume", "Cases a year", 1, 1e12, whole=True, blank="Optional")


class ScenarioForm:
    """`load` a scenario, `draw` the fields, and `read` the scenario that they now hold."""

    def __init__(self, task: Task, wording: Wording, fields: Form) -> None:
        self._task, self._wording, self._fields = task, wording, fields
        self._forms = {name: FORMS[name](task, wording, fields) for name in task.forms}
        self._assumes = task.assumptions
        self._scores = task.summary.settings.scores if "score" in self._assumes else ()
        self._reviews = "reviews" in self._assumes and "review" in task.decision.harms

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
        values |= self._limit_values(
            scenario.constraints if exact else _rounded(scenario.constraints)
        )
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

    def _limit_values(self, limits: Constraints) -> Values:
        """Caps that have no field, such as an expert's on one mistake, are kept behind a tick."""
        caps = dict(limits.harms_at_most)
        reviews = caps.pop("review", None) if self._reviews else None
        return {
            "rule": "limits" if replace(limits, harms_at_most=()) else "best",
            "flagged": _FLAGGED.spelled(limits.flagged_at_most),
            "recall": _RECALL.spelled(limits.recall_at_least),
            "precision": _PRECISION.spelled(limits.precision_at_least),
            "reviews": _REVIEWS.spelled(reviews),
            "caps": tuple(caps.items()),
            "keep-caps": True,
        }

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
        if self._reviews:
            cap = dict(self._task.constraints.harms_at_most).get("review")
            numbers.insert(0, replace(_REVIEWS, blank=_REVIEWS.spelled(cap) or _REVIEWS.blank))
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
        if fields["rule"] == "limits":
            fields.numbers(_FLAGGED, _RECALL, _PRECISION)
        if fields["rule"] == "cut":
            score, column_of = fields["cut-score"], self._task.summary.column
            ends = self._tuning.cuts[score].range
            low, high = (cut_spelled(float(f"{end:.3g}"), score, column_of) for end in ends)
            fields.numbers(self._cut_field(score))
            show(aside(f"The scores run from {low} to {high}."))
        elif fields["caps"]:
            caps, wording = Constraints(harms_at_most=fields["caps"]), self._wording
            clauses = words.limits(caps, wording, self._task.vocabulary(wording).harms)
            fields.tick("keep-caps", "Keep to this")
            show(aside(f"The rule must {words.joined(clauses)}."))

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
        fields = self._fields
        caps = fields["caps"] if fields["keep-caps"] else ()
        if (reviews := fields.optional(_REVIEWS)) is not None:
            caps = (*caps, ("review", reviews))
        if fields["rule"] != "limits":
            return Constraints(harms_at_most=caps)
        flagged, recall, precision = map(fields.optional, (_FLAGGED, _RECALL, _PRECISION))
        return Constraints(flagged, recall, precision, caps)

    def _read_cut(self) -> ThresholdRule:
        score = self._fields["cut-score"]
        threshold = self._fields.required(self._cut_field(score))
        return ThresholdRule(threshold, score, "<=" if self._tuning.cuts[score].reversed else ">=")


def _rounded(limits: Constraints) -> Constraints:
    """Round an expert's limits, which come from counts, to four digits, on the looser side."""

    def short(share: float | None, rounding: str) -> float | None:
        return share and float(Context(4, rounding).create_decimal(repr(share)))

    return replace(
        limits,
        flagged_at_most=short(limits.flagged_at_most, ROUND_CEILING),
        recall_at_least=short(limits.recall_at_least, ROUND_FLOOR),
    )
