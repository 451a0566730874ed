"""The fields of Set up that say what is decided. Each is named as the setting that it holds."""

from dataclasses import replace
from typing import Any

from elicitation.study.data.polarity import told_by_words
from elicitation.study.data.score_columns import guess_scores
from elicitation.study.data.settings import Settings
from elicitation.study.data.target import guess_target, outcome_values
from elicitation.study.data.typed_numbers import Number, Threshold
from elicitation.tables import Kind, Table
from elicitation.ui.widgets.form import Form
from elicitation.ui.widgets.reading import remembered
from metrics.decisions.limits import USUAL_CONFIDENCE

_MOST_VALUES = 1000
_MODELS = {
    "best": "A blend of several",
    "logistic": "Logistic regression",
    "splines": "Logistic regression on splines",
    "boosting": "Boosting",
}
_METHODS = {
    "plugin": "Estimate a chance, then cut it",
    "logistic_erm": "Weighted fit, logistic loss",
    "hinge_erm": "Weighted fit, hinge loss",
}
_SEARCHES = {
    "bisection": "The default: forgives a slip",
    "interval": "The published search",
    "ratio": "For a trade-off that shifts",
}
_CONFIDENCES = {0.99: "99%", 0.95: "95%", 0.9: "90%", 0.8: "80%", 0: "On average only"}
_GROUPS_IN_RULE = {
    "never": "Is the same for everybody",
    "inferred": "Infers the group from other columns",
    "read": "Reads the group",
}
_WEIGHTS = {"counts": "Numbers of cases", "importance": "Importance, such as an amount"}


class SettingsFields:
    """The fields that suit the outcome. `undecided`: nothing tells which value is to be found."""

    def __init__(self, form: Form, table: Table) -> None:
        self._form, self._table = form, table
        names = [column.name for column in table.columns]
        self.target = form.select("target", "The outcome", names, guess_target(table))
        self._others = [name for name in names if name != self.target]
        self.chosen: dict[str, Any] = {}
        self.values = self._ask_outcomes()
        self.positive = self._ask_positive()
        self.undecided = len(self.values) == 2 and not self.positive
        self.many_classes = len(self.values) > 2 and not self.positive
        self._ask_scores()
        self._ask_splits()
        if not self.many_classes:
            self._ask_stakes()
        self._ask_limits()
        self._ask_groups()
        if not self.many_classes:
            self._ask_methods()

    def settings(self) -> Settings:
        return Settings(self.target, self.positive, **self.chosen)

    def _ask_outcomes(self) -> list[str]:
        """Ask which of the outcome's values to leave out, and return the others."""
        table, target = self._table, self.target
        ordinary, kept, unknown = remembered("values", (table, target), self._values)
        self.has_unknown = bool(unknown)
        self.chosen["ignore_outcome"] = left_out = self._form.several(
            "ignore_outcome",
            "Outcomes to leave out",
            ordinary + kept + unknown,
            unknown,
            target,
            placeholder="None",
            help="Rows with these values are not used, as when the outcome is not yet known.",
        )
        self.chosen["keep_outcome"] = tuple(v for v in kept + unknown if v not in left_out)
        return [value for value in ordinary + kept + unknown if value not in left_out]

    def _values(self) -> tuple[list[str], list[str], list[str]]:
        """An outcome with too many values offers none, and is refused when it is examined."""
        if self._table.column(self.target).distinct > _MOST_VALUES:
            return [], [], []
        return outcome_values(self._table, Settings(self.target))

    def _ask_positive(self) -> tuple[str, ...]:
        form, values, target = self._form, self.values, self.target
        if len(values) == 2:
            told = told_by_words(*values)
            value = form.select("positive", "The value to find", values, told, (target, 2))
            return (value,) if value else ()
        keep = "None: keep each value as a class"
        return form.several("positive", "The values to find", values, (), target, placeholder=keep)

    def _ask_scores(self) -> None:
        form, chosen = self._form, self.chosen
        classes = sorted(self.values, key=lambda value: value in self.positive)
        classes = classes if self.many_classes or len(classes) == 2 else []
        guess = remembered(
            "scores", (self._table, classes), lambda: guess_scores(self._table, classes)
        )
        chosen["scores"] = scores = form.several(
            "scores",
            "Scores from a model of your own",
            self._others,
            guess,
            self.many_classes,
            placeholder="None: fit a model for me",
            help="One column for each class, with the class in its name: p_urgent."
            if self.many_classes
            else "A risk, a test result or any number that ranks the cases.",
        )
        if not scores:
            label = "Columns to leave out"
            chosen["ignore"] = form.several("ignore", label, self._others, placeholder="None")
            chosen["model"] = form.select("model", "Model", _MODELS, "best")
            return
        chosen["probabilities"] = form.tick(
            "probabilities",
            "These scores are already chances",
            help="Tick this if, of the cases scored 0.2, about one in five comes true. The scores "
            "are then used as they are. Otherwise they are calibrated on your outcomes.",
        )
        if not self.many_classes:
            label = "Reverse these: low means positive"
            chosen["reverse"] = form.several("reverse", label, list(scores), placeholder="None")

    def _ask_stakes(self) -> None:
        form, chosen = self._form, self.chosen
        columns = {column.name: column for column in self._table.columns}
        usable = (name for name in self._others if name not in chosen["scores"])
        numbers_first = sorted(usable, key=lambda name: columns[name].kind is not Kind.NUMBER)
        choices = {name: f"Yes, by {name}" for name in numbers_first}
        chosen["amount"] = form.select(
            "amount",
            "Do some cases have more at stake than others?",
            choices,
            placeholder="No",
            help="Pick the column with what is lost if the case is missed, such as a loan's size.",
        )
        chosen["false_alarm_amount"] = form.select(
            "false_alarm_amount",
            "Do some false alarms cost more than others?",
            choices,
            placeholder="No",
            help="Pick the column with what a false alarm loses, such as a loan's interest.",
        )
        chosen["review"] = form.select(
            "review",
            "Can a person review the doubtful ones?",
            {False: "No", True: "Yes"},
            False,
            help="A review costs time, and is assumed to get its case right.",
        )
        if chosen["review"]:
            self._ask_share("review_at_most", "At most how many, in % of all cases?")

    def _ask_splits(self) -> None:
        form, chosen = self._form, self.chosen
        columns = {
            "split_by": ("Group column", "One person's rows stay on one side of every split."),
            "time": ("Time column", "The model learns from the past only."),
            "weight": ("Weight column", "Each row's importance, or its number of cases."),
        }
        for name, (label, hint) in columns.items():
            chosen[name] = form.select(name, label, self._others, placeholder="None", help=hint)
        if chosen["weight"]:
            label, about = "The weights are", chosen["weight"]
            guess = "Work it out"
            chosen["weights_are"] = form.select(
                "weights_are", label, _WEIGHTS, None, about, placeholder=guess
            )
        chosen["seed"] = (
            form.number(Number("seed", "Seed", 0, 2**31 - 1, whole=True), default=0) or 0
        )

    def _ask_share(self, name: str, label: str, blank: str = "No limit", **options: Any) -> None:
        share = Number(name, label, most=1, out_of=100, blank=blank)
        self.chosen[name] = self._form.number(share, **options)

    def _ask_limits(self) -> None:
        if not self.many_classes:
            self._ask_share("recall_at_least", "Find at least, %")
            self._ask_share("precision_at_least", "Precision at least, %")
            self._ask_share("flag_at_most", "Flag at most, % of all cases")
        label = "How sure must a limit be to hold?"
        hint = "On new cases. It applies to the limits that experts set too."
        sure = self._form.select("confidence", label, _CONFIDENCES, USUAL_CONFIDENCE, help=hint)
        self.chosen["confidence"] = sure or None

    def _ask_groups(self) -> None:
        form, chosen = self._form, self.chosen
        chosen["fair_by"] = form.select(
            "fair_by",
            "Groups to treat alike",
            self._others,
            placeholder="None",
            help="A column such as sex. It is never a feature. If you set no limit between its "
            "groups, the experts are asked what a gap is worth.",
        )
        if not chosen["fair_by"]:
            return
        actions = Settings(self.target, review=chosen.get("review", False)).actions_for(
            tuple(self.values) if self.many_classes else ()
        )
        usual = None if self.many_classes else actions[0]
        chosen["favourable"] = form.select(
            "favourable", "The decision that people want", actions, usual
        )
        ways = {
            way: text
            for way, text in _GROUPS_IN_RULE.items()
            if way != "inferred" or not chosen["scores"]
        }
        chosen["groups_in_rule"] = form.select("groups_in_rule", "The rule", ways, "never")
        hint = "How often any group gets that decision, against any other. Four fifths is 80."
        self._ask_share("impact_ratio_at_least", "Impact ratio at least, %", help=hint)
        if not self.many_classes:
            self._ask_share("recall_gap_at_most", "Gap in recall at most, % points")

    def _ask_methods(self) -> None:
        form, chosen = self._form, self.chosen
        hint = "The share of positives in real life, if the file is a balanced sample."
        self._ask_share("prevalence", "Real prevalence, %", "As in the file", help=hint)
        if (
            chosen["amount"]
            or chosen["false_alarm_amount"]
            or chosen["review"]
            or chosen["fair_by"]
        ):
            return
        chosen["search"] = form.select("search", "Search", _SEARCHES, "bisection")
        if not chosen["scores"]:
            chosen["method"] = form.select("method", "Method", _METHODS, "plugin")


def ask_thorough(form: Form, now: bool = False) -> bool:
    hint = (
        "More questions, for a closer estimate. The usual interview ends once the rule is settled."
    )
    return form.tick("thorough", "A longer interview", now, help=hint)


def ask_current_cut(form: Form, cut: Threshold, now: float | None = None) -> float | None:
    """Scores that are written as percentages get a field in percent."""
    in_percent = replace(cut, label=f"{cut.label}, %", out_of=100)
    hint = "The score from which cases are flagged today. The result then says what would change."
    return form.number(in_percent if cut.percent else cut, default=now, help=hint)
