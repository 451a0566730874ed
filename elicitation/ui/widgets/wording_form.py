"""The fields in which an owner names things in their domain's words.

A label cannot hold users' text, so a class, a label or an action is known by its number.
"""

from dataclasses import astuple, replace
from difflib import SequenceMatcher
from typing import Any

import streamlit as st

from elicitation.study.data.settings import Settings
from elicitation.study.wording import LONGEST_NAME, LONGEST_TEXT, Noun, Vocabulary, Wording
from elicitation.ui.widgets.form import Form, grid
from elicitation.ui.widgets.page import show
from elicitation.views.set_up import data
from metrics.decisions.decision import Decision

_ALIKE = 0.65
_NOUNS = {
    "case": ("a case", "What a row stands for: patient, loan, e-mail."),
    "miss": ("a miss", "One that is not found: missed cancer."),
    "false_alarm": ("a false alarm", "One flagged for nothing: unneeded biopsy."),
    "review": ("a review", "For example: referral."),
    "missed_amount": ("an amount lost", "One unit of what is at stake, once lost: euro lost."),
}
_OF_A_QUANTITY = {
    "miss": ("one unit too few", "For example: loaf short."),
    "false_alarm": ("one unit too many", "For example: loaf thrown away."),
}
_ACTION_NOUNS = {
    "refer": "referral",
    "decline": "refusal",
    "observe": "observation",
    "admit": "admission",
    "offer": "offer",
    "warn": "warning",
    "remove": "removal",
}
_VERBS = {"pass": "passing", "review": "reviewing", "flag": "flagging", "plan": "flagging"}


def usual_nouns(decision: Decision) -> dict[str, Any]:
    """Return the fields of a wording that name the harms of the ready-made actions."""
    nouns = {}
    for spec in decision.specs:
        is_miss = spec.name == "miss" or spec.name in decision.labels
        if isinstance(spec.name, str) and spec.cells and not (is_miss or spec.counted_by):
            action = str(decision.actions[spec.cells[0][1]])
            if noun := _ACTION_NOUNS.get(action):
                is_fee = decision.is_fee(spec.name)
                nouns[spec.name] = Noun.guess(noun if is_fee else f"needless {noun}")
    false_alarm = nouns.pop("false_alarm", Wording.false_alarm)
    return {"false_alarm": false_alarm, "harms": tuple(nouns.items())}


def ask_wording(form: Form, start: Wording, settings: Settings, classes: tuple) -> Wording:
    """Draw the words that the questions use, and the rest on request."""
    first, preview = grid("words"), st.container()
    more = form.section("More words: title, introduction, plurals", "words-more")
    is_by_class = len(classes) > 2 and not settings.costs
    decision = Decision.of_classes(range(len(classes))) if is_by_class else settings.decision
    said: dict[str, Any] = {}

    def vocabulary() -> Vocabulary:
        return Vocabulary.of(replace(start, **said), decision, classes, settings.amounts)

    def ask_noun(what: str, hint: str, now: Noun, about: object = None) -> Noun:
        """The plural shows a guess until one is typed for that singular."""
        one = _word(form, f"Your word for {what}", now.one, about, help=hint)
        guess = now.many if one == now.one else Noun.guess(one).many
        with more:
            many = _word(form, f"The plural for {what}", "", (about, one), placeholder=guess)
        return Noun(one, many)

    with more:
        said["title"] = _word(form, "The study's title", start.title)
        label, sizes = "An introduction for the experts", {"max_chars": LONGEST_TEXT, "height": 68}
        said["introduction"] = form.text("introduction", label, start.introduction, **sizes)
        if set(decision.actions) <= set(_VERBS):
            named = zip(decision.actions, vocabulary().actions, strict=True)
            verbs = {_VERBS[x]: _word(form, f"Your verb for “{x}”", now) for x, now in named}
            said["actions"] = replace(start.actions, **verbs)
    with first:
        said["case"] = ask_noun(*_NOUNS["case"], start.case)
        if len(classes) > 2:
            names = enumerate(start.class_names(classes), 1)
            typed = tuple(_word(form, f"Your word for class {i}", x, classes) for i, x in names)
            said["classes"] = () if typed == classes else typed
    further = dict(start.harms)
    for harm, (what, hint) in _harms_to_name(decision, settings).items():
        is_free = settings.known_costs.get(harm) == 0
        with more if is_free and harm != "miss" else first:
            noun = ask_noun(what, hint, now := vocabulary().harms[harm], harm)
        if noun != now:
            (said if harm in _NOUNS and harm not in further else further)[harm] = noun
            said["harms"] = tuple(further.items())
    if len(classes) <= 2 and not settings.quantity:
        with first:
            label, fact = "Finish the sentence: Out of 1,000 cases, 50 …", start.condition
            said["condition"] = _word(form, label, fact, fact, help="For example: have cancer.")
    with preview:
        show(data.how_it_reads(vocabulary(), settings))
    return replace(start, **said)


def _harms_to_name(decision: Decision, settings: Settings) -> dict[Any, tuple[str, str]]:
    """Return what each harm's field is called, with its hint. A mistake is named by its classes."""
    fields: dict[Any, tuple[str, str]] = {}
    numbers = {  # The number of the action that does each harm, from the mildest.
        spec: decision.by_probability.index(spec.cells[0][1]) + 1 if spec.cells else 0
        for spec in decision.specs
    }
    for spec in sorted(numbers, key=numbers.__getitem__):
        harm = spec.name
        if harm in decision.labels:
            fields[harm] = f"a miss of label {decision.labels.index(harm) + 1}", _NOUNS["miss"][1]
        elif harm in _NOUNS:
            fields[harm] = _NOUNS[harm]
        elif isinstance(harm, str) and not spec.counted_by:
            what = "action" if decision.is_fee(harm) else "a needless action"
            fields[harm] = f"{what} {numbers[spec]}", _NOUNS["review"][1]
    if settings.labels:
        del fields["miss"]
    return _OF_A_QUANTITY if settings.quantity else fields


def _word(form: Form, label: str, now: str, about: object = None, **options: Any) -> str:
    options = {"max_chars": LONGEST_NAME, "placeholder": now, **options}
    return form.text(label, label, now, about, **options) or options["placeholder"]


def only_corrects(old: Wording, new: Wording) -> bool:
    """Whether the new words differ only in the title, the plurals and the spelling of some words.

    >>> old = Wording(condition="have cancr")
    >>> [only_corrects(old, Wording(condition=c)) for c in ("have cancer", "have no cancer")]
    [True, False]
    """

    def words(wording: Wording) -> list[str]:
        nouns = *(getattr(wording, name) for name in _NOUNS), *dict(wording.harms).values()
        texts = wording.condition, wording.introduction, *astuple(wording.actions), *wording.classes
        return " ".join([*texts, *(noun.one for noun in nouns if noun)]).casefold().split()

    before, after = words(old), words(new)
    return len(before) == len(after) and all(
        SequenceMatcher(None, *pair).ratio() >= _ALIKE for pair in zip(before, after, strict=True)
    )
