"""The fields that make a scenario. They follow the task's `forms` and `assumptions`."""

from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import streamlit as st

from elicitation.errors import InputError, refusals
from elicitation.study.findings.what_if import tuning_under
from elicitation.study.kinds.task import Form, Task
from elicitation.study.record import Scenario
from elicitation.study.rules.choose_threshold import Tuning
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.wording import Wording
from elicitation.tables import quoted
from elicitation.ui.widgets import metric_forms
from elicitation.ui.widgets.kept_fields import KeptFields, Number
from elicitation.ui.widgets.matrix_form import Matrix
from elicitation.ui.widgets.metric_forms import MetricForm, Values
from elicitation.ui.widgets.page import show
from elicitation.views.kit import numerals, words
from elicitation.views.kit.markup import aside
from elicitation.views.result.rule_words import cut_spelled
from metrics import Constraints
from metrics.decisions.limits import NO_LIMITS

_FORMS: dict[Form, type[MetricForm]] = {
    "ratio": metric_forms.Ratio,
    "money": metric_forms.Money,
    "named": metric_forms.Named,
    "custom": metric_forms.Custom,
    "harms": metric_forms.Harms,
    "matrix": Matrix,
}
_RULES = {"best": "The best one", "cut": "A cut of my own", "limits": "The best within limits"}
_GIVEN, _ANY_SCORE = "given", ""

_FLAGGED = Number("flagged", "Flag at most, of 1,000", most=1000, blank="No limit")
_RECALL = Number("recall", "Find at least, %", most=100, percent=True, blank="No limit")
_PRECISION = Number("precision", "Precision at least, %", most=100, percent=True, blank="No limit")
_REVIEWS = Number("reviews", "Review at most, of 1,000", most=1000, blank="No limit")
_PREVALENCE = Number("prevalence", "Prevalence, %", 0.0001, 99.9999, percent=True)
_VOLUME = Number("volume", "Cases a year", 1, 1e12, blank="Optional")
_CUT = Number("cut", "The cut", least=-1e15)


class ScenarioForm:
    """`load` a scenario, `draw` the fields, and `read` the scenario that they now hold."""

    def __init__(self, task: Task, wording: Wording, fields: KeptFields) -> None:
        self._task, self._wording, self._fields = task, wording, fields
        self._forms = {name: _FORMS[name](task, wording, fields) for name in task.forms}
        self._assumes = task.assumptions
        self._scores = task.summary.settings.scores if "score" in self._assumes else ()
        self._reviews = "reviews" in self._assumes and "review" in task.harms(wording)

    @property
    def blank(self) -> Scenario:
        first = self._task.forms[0]
        return Scenario("", self._forms[first].start(), form=first)

    def load(self, scenario: Scenario, exact: bool = True) -> None:
        """Call it before the fields are drawn. The other forms start from the same costs."""
        metric, able = self._task.suited(scenario.metric), []
        values: dict[str, object] = {}
        for name, form in self._forms.items():
            stated = form.values(metric, exact and name == scenario.form)
            values |= stated or form.values(form.start()) or {}
            able += [name] * bool(stated)
        chosen = scenario.form if scenario.form in able else None
        values |= {"form": chosen or _GIVEN, _GIVEN: None if chosen else scenario}
        values |= {"prevalence": _PREVALENCE.spelled(scenario.prevalence)}
        values |= {
            "volume": _VOLUME.spelled(scenario.volume),
            "score": scenario.score or _ANY_SCORE,
        }
        self._fields.update(
            values
            | self._limit_values(
                scenario.constraints if exact else _shortened(scenario.constraints)
            )
        )
        if "cut" in self._assumes:
            first = next(iter(self._tuning.cuts))
            self._fields.update(self._cut_values(scenario.cut or self._tuning.default(first)))
        if scenario.cut:
            self._fields.update({"rule": "cut"})

    def take_cut(self, cut: ThresholdRule) -> None:
        self._fields.update(self._cut_values(cut) | {"rule": "cut"})

    def _cut_values(self, cut: ThresholdRule) -> Values:
        return {"cut": _CUT.spelled(cut.shown), "cut-score": cut.score}

    def _limit_values(self, limits: Constraints) -> Values:
        """Caps that have no field, such as an expert's on one mistake, are kept behind a tick."""
        caps = dict(limits.harms_at_most)
        reviews = caps.pop("review", None) if self._reviews else None
        return {
            "rule": "limits" if replace(limits, harms_at_most=()) else "best",
            "flagged": _FLAGGED.spelled(_scaled(limits.flagged_at_most, 1000)),
            "recall": _RECALL.spelled(limits.recall_at_least),
            "precision": _PRECISION.spelled(limits.precision_at_least),
            "reviews": _REVIEWS.spelled(_scaled(reviews, 1000)),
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
            cap = _scaled(dict(self._task.constraints.harms_at_most).get("review"), 1000)
            numbers.insert(0, replace(_REVIEWS, blank=_REVIEWS.spelled(cap) or _REVIEWS.blank))
        self._fields.numbers(*numbers)

    def _draw_metric(self) -> None:
        titles: dict[Any, str] = {name: form.title for name, form in self._forms.items()}
        if given := self._fields[_GIVEN]:
            titles = {_GIVEN: "The metric as it was given"} | titles
        if len(titles) > 1:
            self._fields.choice(st.radio, "form", "What matters", titles)
        if self._fields["form"] == _GIVEN:
            show(aside(f"{words.metric_name(given.metric)}, from {quoted(given.name)}."))
        else:
            self._forms[self._fields["form"]].draw()

    def _draw_rule(self) -> None:
        fields = self._fields
        rules = {name: text for name, text in _RULES.items() if name in ("best", *self._assumes)}
        if len(rules) > 1:
            fields.choice(st.radio, "rule", "The rule", rules)
        if len(self._scores) > 1:
            names = {name: name for name in self._scores}
            if fields["rule"] == "cut":
                fields.choice(st.selectbox, "cut-score", "Scores", names)
            else:
                names = {_ANY_SCORE: "Whichever are best"} | names
                fields.choice(st.selectbox, "score", "Scores", names)
        if fields["rule"] == "limits":
            fields.numbers(_FLAGGED, _RECALL, _PRECISION)
        if fields["rule"] == "cut":
            fields.numbers(self._cut_field)
            show(aside(f"The scores run {self._range_in_words}."))
        elif fields["caps"]:
            caps, wording = Constraints(harms_at_most=fields["caps"]), self._wording
            clauses = words.limits(caps, wording, self._task.harms(wording))
            fields.field(st.checkbox, "keep-caps", "Keep to this")
            show(aside(f"The rule must {words.joined(clauses)}."))

    @property
    def _cut_field(self) -> Number:
        low_means_positive = self._tuning.cuts[self._fields["cut-score"]].reversed
        return replace(_CUT, label=f"Flag scores {'up to' if low_means_positive else 'from'}")

    @property
    def _range_in_words(self) -> str:
        score = self._fields["cut-score"]
        ends = (float(f"{end:.3g}") for end in self._tuning.cuts[score].range)
        return "from {} to {}".format(
            *(cut_spelled(e, score, self._task.summary.column) for e in ends)
        )

    def read(self) -> Scenario:
        """Raises `InputError` at the first field that cannot be used."""
        fields, form = self._fields, self._fields["form"]
        with refusals():
            metric = fields[_GIVEN].metric if form == _GIVEN else self._forms[form].read()
        cut = self._read_cut() if fields["rule"] == "cut" else None
        score = cut.score if cut else fields["score"]
        volume = fields.optional(_VOLUME)
        if volume and volume % 1:
            cause = f"{quoted(_VOLUME.label)} is {numerals.typed(volume)}."
            raise InputError(cause, "Give a whole number, such as 12000.")
        return Scenario(
            "",
            metric,
            NO_LIMITS if cut else self._read_limits(),
            cut,
            score if score and len(self._scores) > 1 else None,
            fields.optional(_PREVALENCE),
            None if volume is None else int(volume),
            fields[_GIVEN].form if form == _GIVEN else form,
        )

    def _read_limits(self) -> Constraints:
        fields = self._fields
        caps = fields["caps"] if fields["keep-caps"] else ()
        if (reviews := _scaled(fields.optional(_REVIEWS), 1e-3)) is not None:
            caps = (*caps, ("review", reviews))
        if fields["rule"] != "limits":
            return Constraints(harms_at_most=caps)
        flagged = _scaled(fields.optional(_FLAGGED), 1e-3)
        return Constraints(flagged, fields.optional(_RECALL), fields.optional(_PRECISION), caps)

    def _read_cut(self) -> ThresholdRule:
        score, field = self._fields["cut-score"], self._cut_field
        cuts, threshold = self._tuning.cuts[score], self._fields.required(field)
        lowest, highest = cuts.range
        if lowest >= 0 and highest <= 1 and not 0 <= threshold <= 1:
            shown = numerals.typed(threshold)
            raise InputError(
                f"The cut is {shown}, but the scores run {self._range_in_words}.",
                "Write a chance of 35% as 35% or as 0.35.",
            )
        return ThresholdRule(threshold, score, "<=" if cuts.reversed else ">=")


def _scaled(value: float | None, factor: float) -> float | None:
    """Without the stray last digit that multiplying can leave."""
    return None if value is None else float(f"{value * factor:.15g}")


def _shortened(limits: Constraints) -> Constraints:
    """An expert's limits come from counts. They are cut to four digits, on the side that allows."""

    def short(share: float | None, rounding: str) -> float | None:
        return share and float(Context(4, rounding).create_decimal(repr(share)))

    return replace(
        limits,
        flagged_at_most=short(limits.flagged_at_most, ROUND_CEILING),
        recall_at_least=short(limits.recall_at_least, ROUND_FLOOR),
    )
