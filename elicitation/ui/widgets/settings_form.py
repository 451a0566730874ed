"""The fields of Set up that say what is decided. Each is named as the setting that it holds."""

from collections.abc import Callable
from dataclasses import astuple, replace
from functools import partial
from typing import Any

import streamlit as st

from elicitation.errors import InputError
from elicitation.study.data.score_columns import ThresholdScale, class_of, guess_scores
from elicitation.study.data.settings import Settings
from elicitation.study.data.target import (
    ANY_OTHER,
    MAX_CLASSES,
    guess_target,
    outcome_values,
    told_by_words,
)
from elicitation.study.data.typed_numbers import Number
from elicitation.study.record import Options
from elicitation.study.wording import Actions
from elicitation.tables import Kind, Table
from elicitation.ui.widgets.actions_form import ActionsForm, given
from elicitation.ui.widgets.form import Form, grid
from elicitation.ui.widgets.page import show
from elicitation.ui.widgets.reading import remembered
from elicitation.views.kit.markup import aside, note

VOLUME = Number("volume", "Cases a year", 1, 1e12, whole=True, blank="Optional")
_MOST_VALUES = 1000
_STANDARD = {  # What each action prevents, what it costs, and whether it changes the outcome.
    ((0, 0, 0, False), (1, 0, None, False)): ("pass", "flag"),
    ((0, 0, 0, False), (1, None, 0, False), (1, 0, None, False)): ("pass", "review", "flag"),
}
_BEYOND_ONE_RATIO = "actions", "costs", "amount", "false_alarm_amount"
_LABELS = {
    "target": "The outcome",
    "labels": "The labels",
    "quantity": "It is a quantity to plan for",
    "positive": "The value to find",
    "scores": "Scores from a model of your own",
    "probabilities": "These scores are already probabilities",
    "ignore_outcome": "Outcomes to leave out",
    "ignore": "Columns to leave out",
    "reverse": "Reverse these: low means positive",
    "split_by": "Group column",
    "time": "Time column",
    "weight": "Weight column",
    "weights_are": "The weights are",
    "prevalence": "Real prevalence, %",
    "false_alarm_amount": "What a false alarm puts at stake",
    "model": "Model",
    "method": "Method",
    "search": "Search",
    "short": "Run short in at most, % of cases",
    "recall_at_least": "Find at least, %",
    "precision_at_least": "Precision at least, %",
    "flag_at_most": "Flag at most, % of all cases",
    "confidence": "How sure must a limit be to hold?",
    "fair_by": "Groups to treat alike",
    "favourable": "The decision that people want",
    "groups_in_rule": "The rule",
    "impact_ratio_at_least": "Impact ratio at least, %",
    "recall_gap_at_most": "Gap in recall at most, % points",
}
_HINTS = {
    "labels": "Two or more yes-or-no columns. A case can have any number of them.",
    "quantity": "Such as how much to stock or staff. Give what was wanted, not what was sold: "
    "sales hide the days that ran short.",
    "scores": "A risk, a test result or a forecast. With many classes or labels, give one column "
    "for each, with its name in the column's: p_urgent.",
    "probabilities": "Tick this if, of the cases scored 0.2, about one in five comes true. The "
    "scores are then used as they are. Otherwise they are calibrated on your outcomes.",
    "ignore_outcome": "Rows with these values are not used, as when the outcome is not yet known.",
    "split_by": "One person's rows stay on one side of every split.",
    "time": "The model learns from the past only.",
    "weight": "Each row's importance, or its number of cases.",
    "prevalence": "The share of positives in real life, if the file is a balanced sample.",
    "false_alarm_amount": "A column such as a loan's interest. The experts say how much it counts.",
    "recall_at_least": "Recall: the share of the positive cases that are caught. An action that "
    "prevents 60% of the harm catches 60% of those that get it.",
    "precision_at_least": "The share of the flagged cases that are positive.",
    "confidence": "On new cases. It applies to the limits that experts set too.",
    "fair_by": "A column such as sex. It is never a feature. If you set no limit between its "
    "groups, the experts are asked what a gap costs.",
    "impact_ratio_at_least": "How often any group gets that decision, against any other. Four "
    "fifths is 80.",
}
_CHOICES: dict[str, dict] = {
    "model": {
        "best": "A blend of several",
        "logistic": "Logistic regression",
        "splines": "Logistic regression on splines",
        "boosting": "Boosting",
    },
    "method": {
        "plugin": "Plug-in: a threshold on a probability",
        "logistic_erm": "Weighted fit, logistic loss",
        "hinge_erm": "Weighted fit, hinge loss",
    },
    "search": {
        "bisection": "The default: forgives a slip",
        "interval": "The published search",
        "ratio": "For a trade-off that shifts",
    },
    "weights_are": {None: "Work it out", "counts": "Numbers of cases", "importance": "Importance"},
    "confidence": {0.99: "99%", 0.95: "95%", 0.9: "90%", 0.8: "80%", None: "On average only"},
    "groups_in_rule": {
        "never": "Is the same for everybody",
        "inferred": "Infers the group from other columns",
        "read": "Reads the group",
    },
}


class SettingsForm:
    """Draws the fields that suit the outcome, and keeps each setting in `chosen`.

    `words` are where the wording starts from. The page can add to the form:
    `messages` under the outcome, `below` and `beside` the actions, and
    `more` in the closed section.
    """

    def __init__(self, form: Form, table: Table) -> None:
        self._form, self._table, self.chosen = form, table, dict[str, Any](positive=())
        self._top, self.messages, actions = grid("top"), st.container(), st.container()
        self.below, self.beside = st.container(), grid("options")
        limits = form.section("Limits and fairness", "limits")
        self.more = form.section("More settings: columns, time, weights, model", "more")
        with self._top:
            self._classes = self._ask_outcome()
        self._labels, self._is_quantity = self.chosen.get("labels", ()), self.chosen.get("quantity")
        self.is_binary, self._is_many = len(self._classes) == 2, len(self._classes) > 2
        self.words: dict[str, Any] = {"condition": "have a label"} if self._labels else {}
        scores = self._ask_scores()
        if self._labels[1:] or 2 <= len(self._classes) <= MAX_CLASSES:
            columns = [name for name in self._others if name not in scores]
            columns.sort(key=lambda name: table.column(name).kind is not Kind.NUMBER)
            with actions:
                self.chosen |= ActionsForm(form, columns, self._classes, self._labels).ask()
        with self.more:
            self._ask_details()
        with limits:
            show(aside("Limits that every rule must keep to, whatever the experts say:"))
            self._ask_limits()
            if self.chosen.get("groups_in_rule", "never") != "never":
                show(note("This treats people differently by their group, which many laws forbid."))

    def settings(self) -> Settings:
        if self.chosen["target"] is None:
            raise InputError("Which columns are the labels?", "Choose two or more.", "labels")
        return Settings(**self.chosen)

    def _use_standard_actions(self) -> None:
        """Use pass, review and flag where the owner's actions only rename them.

        Two such actions make a plain study, with its one ratio. Only the standard actions let the
        experts say how much a column counts in a false alarm.
        """
        chosen, actions = self.chosen, self.chosen.get("actions", ())
        standard = _STANDARD.get(tuple(astuple(action)[1:] for action in actions))
        if actions and not standard:
            return
        column = self._column("false_alarm_amount")
        if not standard:
            return
        verbs = dict(zip(standard, (action.name for action in actions), strict=True))
        is_plain = len(actions) == 2 and not (chosen.get("known") or chosen["at_most"])
        if column or (is_plain and "review" not in verbs.values()):
            caps = dict(chosen["at_most"])
            chosen["at_most"] = given({action: caps.get(verb) for action, verb in verbs.items()})
            chosen |= {"actions": (), "review": "review" in verbs}
            self.words["actions"] = Actions(
                verbs["pass"], verbs.get("review", "review"), verbs["flag"]
            )

    def _ask(self, field: Callable, name: str, *arguments: Any, **options: Any) -> Any:
        label = options.pop("label", _LABELS[name])
        self.chosen[name] = field(name, label, *arguments, help=_HINTS.get(name), **options)
        return self.chosen[name]

    def _choose(self, name: str, without: str = "") -> None:
        choices = {value: text for value, text in _CHOICES[name].items() if value != without}
        self._ask(self._form.select, name, choices, getattr(Settings, name))

    def _column(self, name: str) -> str | None:
        return self._ask(self._form.select, name, self._others, placeholder="None")

    def _shares(self, *names: str, blank: str = "No limit") -> None:
        for name in names:
            share = Number(name, _LABELS[name], most=1, out_of=100, blank=blank)
            self.chosen[name] = self._form.number(share, help=_HINTS.get(name))

    def _ask_outcome(self) -> tuple[str, ...]:
        """Return its classes, with a positive one last. Labels and a quantity have none."""
        form, table = self._form, self._table
        names: dict[Any, str] = {column.name: column.name for column in table.columns}
        yes_no = [column.name for column in table.columns if column.distinct == 2]
        several = {None: "Several yes-or-no columns…"} if yes_no[1:] else {}
        target = self._ask(form.select, "target", names | several, guess_target(table))
        targets = [target] if target else self._ask(form.several, "labels", yes_no)
        self._others = [name for name in names if name not in targets]
        if not target:
            self.chosen["target"] = targets[0] if targets[1:] else None
            return ()
        column = table.column(target)
        may_be_quantity = column.kind is Kind.NUMBER and column.distinct > MAX_CLASSES
        if (may_be_quantity and self._ask(form.tick, "quantity")) or column.distinct > _MOST_VALUES:
            return ()
        return self._ask_values(target)

    def _ask_values(self, target: str) -> tuple[str, ...]:
        form, sort = self._form, partial(outcome_values, self._table, Settings(target))
        ordinary, kept, unknown = remembered("values", (self._table, target), sort)
        with self.messages if unknown else self.more:
            every = ordinary + kept + unknown
            left_out = self._ask(form.several, "ignore_outcome", every, unknown, target)
        self.chosen["keep_outcome"] = tuple(v for v in kept + unknown if v not in left_out)
        values = [value for value in every if value not in left_out]
        if len(values) == 2:
            found = self._ask(form.select, "positive", values, told_by_words(*values), (target, 2))
            self.chosen["positive"] = (found,) if found else ()
        else:
            texts = {"label": "The values to find", "placeholder": "None: keep each as a class"}
            self._ask(form.several, "positive", values, (), target, **texts)
        positive = [value for value in values if value in self.chosen["positive"]]
        others = tuple(value for value in values if value not in positive)
        if not positive:
            return others
        return others[0] if len(others) == 1 else ANY_OTHER, " or ".join(positive)

    def _ask_scores(self) -> tuple[str, ...]:
        form, labels, texts = self._form, self._labels, {"placeholder": "None: fit a model for me"}
        inputs = self._table, self._classes
        guess = remembered("scores", inputs, lambda: guess_scores(*inputs))
        if not self._classes:  # Each label's column, in the labels' order, if all have one.
            named = {class_of(name, labels): name for name in guess}
            guess = [named[label] for label in labels] if set(labels) <= set(named) else []
        if self._is_quantity:
            texts["label"] = "A forecast of your own"
        with self._top:
            about = self._is_many, self._is_quantity, labels
            scores = self._ask(form.several, "scores", self._others, guess, about, **texts)
        if scores and not self._is_quantity:
            with self.messages:
                self._ask(form.tick, "probabilities")
        return scores

    def _ask_details(self) -> None:
        form, chosen, scores = self._form, self.chosen, self.chosen["scores"]
        if not scores:
            self._ask(form.several, "ignore", self._others)
        elif self.is_binary or self._labels:
            self._ask(form.several, "reverse", scores)
        if not (scores or self._is_quantity):
            self._choose("model")
        self._column("split_by")
        self._column("time")
        if self._column("weight"):
            self._choose("weights_are")
        if self.is_binary:
            self._shares("prevalence", blank="As in the file")
        if self.is_binary and not chosen.get("costs"):
            self._use_standard_actions()
        if self.is_binary and not any(map(chosen.get, _BEYOND_ONE_RATIO)):
            self._choose("search")
            if not scores:
                self._choose("method")
        chosen["seed"] = form.number(Number("seed", "Seed", 0, 2**31 - 1, True, blank="0")) or 0

    def _ask_limits(self) -> None:
        chosen = self.chosen
        if self._is_quantity:
            self._shares("short")
            chosen["at_most"] = given({"short": chosen.pop("short")})
        elif not self._is_many:
            self._shares("recall_at_least", "precision_at_least")
            if not (chosen.get("actions") or chosen.get("costs")):  # Each has a cap of its own.
                self._shares("flag_at_most")
        self._choose("confidence")
        if self._is_quantity or not self._column("fair_by"):
            return
        own = [action.name for action in chosen.get("actions", ())]
        usual = self._classes if self._is_many else ("pass", "flag")
        actions = chosen["costs"].actions if "costs" in chosen else own or usual
        self._ask(self._form.select, "favourable", actions, None if self._is_many else actions[0])
        self._choose("groups_in_rule", without="inferred" if chosen["scores"] else "")
        self._shares("impact_ratio_at_least", *["recall_gap_at_most"] * (not self._is_many))


def ask_options(form: Form, now: Options, scores: ThresholdScale | None, in_money: bool) -> dict:
    """Ask for the options that can be changed later. `scores` are those that a threshold is on."""
    options = {}
    if scores:
        field = scores.threshold
        field = replace(field, label=f"{field.label}, %", out_of=100) if field.percent else field
        hint = "The score from which cases are flagged today. The result says what would change."
        with st.container():
            options["current_cut"] = today = form.number(field, now.current_cut, help=hint)
            if today is not None and scores.cases.size:
                show(note(scores.effect_of(today), "info"))
    if in_money:
        options["volume"] = form.number(VOLUME, now.volume, help="For the gain in a year.")
    return options


def ask_thorough(form: Form, now: bool = False) -> bool:
    hint = "More questions, for a closer estimate. The usual one ends once the rule is settled."
    return form.tick("thorough", "A longer interview", now, help=hint)
