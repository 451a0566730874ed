"""How the steps of an interview are stored. A log is never rewritten, so these only gain cases.

A request is its name. A reply is its turn, with all the counts that were shown, and the choice.
"""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, TypeAdapter, model_validator

from elicitation.search.cost_questions import CostQuestion
from elicitation.search.interview import (
    Consequence,
    Limit,
    LimitOption,
    LimitQuestion,
    Reply,
    Request,
    Response,
    Stage,
    Step,
    Turn,
    Verdict,
)
from elicitation.search.questions import Choice, Question
from metrics import Confusion
from metrics.decisions.harms import ByHarm

_Harm = str | tuple[int, int]
"""A name, or a (true, chosen) pair of the classes' indexes."""
_Amount = NonNegativeInt | Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Harms = tuple[tuple[_Harm, _Amount], ...]


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class StoredCounts(_Stored):
    tp: NonNegativeInt
    fp: NonNegativeInt
    fn: NonNegativeInt
    tn: NonNegativeInt


class StoredPair(_Stored):
    first: StoredCounts
    second: StoredCounts


class StoredCostPair(_Stored):
    first: _Harms
    second: _Harms
    total: NonNegativeInt


class StoredLimitOption(_Stored):
    harm: _Harm
    shown: _Amount
    lowest: _Amount
    out_of: _Amount


class StoredLimitQuestion(_Stored):
    options: tuple[StoredLimitOption, ...]


class StoredConsequence(_Stored):
    harm: _Harm
    stricter: StoredCounts | _Harms | None
    rule: StoredCounts | _Harms
    looser: StoredCounts | _Harms | None
    total: NonNegativeInt


class StoredLimit(_Stored):
    harm: _Harm | None
    at_most: _Amount


class StoredTurn(_Stored):
    stage: Literal["practice", "search", "check", "shift", "limit", "confirm"]
    leg: NonNegativeInt
    question: StoredPair | StoredCostPair | StoredLimitQuestion | StoredConsequence


class StoredReply(_Stored):
    turn: StoredTurn
    choice: (
        Literal["first", "second", "equal", "neither", "sign", "stricter", "looser"] | StoredLimit
    )

    @model_validator(mode="after")
    def _fits_its_stage(self) -> Self:
        question, choice = self.turn.question, self.choice
        if self.turn.stage == "limit":
            fits = isinstance(question, StoredLimitQuestion) and isinstance(choice, StoredLimit)
        elif self.turn.stage == "confirm":
            fits = isinstance(question, StoredConsequence) and choice in _verdicts_on(question)
        else:
            fits = isinstance(question, StoredPair | StoredCostPair) and choice in _CHOICES
        if not fits:
            raise ValueError(f"This is no reply to a turn of the stage “{self.turn.stage}”.")
        return self


def _verdicts_on(shown: StoredConsequence) -> list[str]:
    neighbours = [name for name in ("stricter", "looser") if getattr(shown, name) is not None]
    return ["sign", "neither", *neighbours]


_CHOICES = ("first", "second", "equal", "neither")
StoredStep = StoredReply | Literal["undo", "finish", "more", "shift"]
_STEP: TypeAdapter[StoredStep] = TypeAdapter(StoredStep)


def stored_step(step: Step) -> StoredStep:
    if isinstance(step, Request):
        return _STEP.validate_python(step.value)
    turn = step.turn
    question = _stored_question(turn.question)
    stored_turn = {"stage": turn.stage.value, "leg": turn.leg, "question": question}
    return StoredReply.model_validate({"turn": stored_turn, "choice": _stored_choice(step.choice)})


def step_from(stored: StoredStep) -> Step:
    if isinstance(stored, str):
        return Request(stored)
    turn = Turn(Stage(stored.turn.stage), stored.turn.leg, _question_from(stored.turn.question))
    return Reply(turn, _choice_from(stored.choice))


def dump_step(step: Step) -> str:
    return _STEP.dump_json(stored_step(step)).decode()


def load_step(text: str | bytes) -> Step:
    return step_from(_STEP.validate_json(text))


def _stored_question(question: Any) -> _Stored:
    if isinstance(question, LimitQuestion):
        options = tuple(
            StoredLimitOption(harm=o.harm, shown=o.shown, lowest=o.lowest, out_of=o.out_of)
            for o in question.options
        )
        return StoredLimitQuestion(options=options)
    if isinstance(question, Consequence):
        return StoredConsequence(
            harm=question.harm,
            stricter=_stored_system(question.stricter),
            rule=_stored_system(question.rule),
            looser=_stored_system(question.looser),
            total=question.total,
        )
    first, second = _stored_system(question.first), _stored_system(question.second)
    if isinstance(question, CostQuestion):
        return StoredCostPair(first=first, second=second, total=question.total)
    return StoredPair(first=first, second=second)


def _question_from(stored: Any) -> Any:
    if isinstance(stored, StoredLimitQuestion):
        options = (LimitOption(o.harm, o.shown, o.lowest, o.out_of) for o in stored.options)
        return LimitQuestion(tuple(options))
    if isinstance(stored, StoredConsequence):
        stricter, rule, looser = map(_system_from, (stored.stricter, stored.rule, stored.looser))
        return Consequence(stored.harm, stricter, rule, looser, stored.total)
    first, second = _system_from(stored.first), _system_from(stored.second)
    if isinstance(stored, StoredCostPair):
        return CostQuestion(first, second, stored.total)
    return Question(first, second)


def _stored_system(system: Any) -> Any:
    if isinstance(system, Confusion):
        return StoredCounts(tp=system.tp, fp=system.fp, fn=system.fn, tn=system.tn)
    return None if system is None else tuple(system.items())


def _system_from(stored: Any) -> Any:
    if isinstance(stored, StoredCounts):
        return Confusion(stored.tp, stored.fp, stored.fn, stored.tn)
    return None if stored is None else ByHarm(dict(stored))


def _stored_choice(choice: Response) -> str | StoredLimit:
    if isinstance(choice, Limit):
        return StoredLimit(harm=choice.harm, at_most=choice.at_most)
    return choice.value


def _choice_from(stored: str | StoredLimit) -> Response:
    if isinstance(stored, StoredLimit):
        return Limit(stored.harm, stored.at_most)
    return Choice(stored) if stored in _CHOICES else Verdict(stored)
