"""From the options of `fit` and `create_study` to a table and a study's settings."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, cast, get_args

from elicitation.api.sources import Data, FileOptions, content_of, layout_of
from elicitation.errors import InputError
from elicitation.study.data.settings import Method, ModelName, Settings
from elicitation.study.findings.fairness import read_grouping
from elicitation.study.models.scored import DataSummary
from elicitation.study.record import Options
from elicitation.tables import Kind, Table, quoted, read_table, table_from_frame
from elicitation.tables.model import find_name

KINDS = [str(kind) for kind in Kind if kind is not Kind.EMPTY]
WeightsAre = Literal["counts", "importance"]
Names = str | Sequence[str]


@dataclass(frozen=True)
class DataOptions:
    """What is said about the data. Each field is an option of the command, by the same name."""

    target: str
    positive: Any = ()
    score: Names = ()
    reverse: Names = ()
    probabilities: bool = False
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    weights_are: WeightsAre | None = None
    ignore: Names = ()
    prevalence: float | None = None
    model: ModelName = "best"
    method: Method = "plugin"
    seed: int = 0
    type: Mapping[str, str] = field(default_factory=dict)
    amount: str | None = None
    false_alarm_amount: str | None = None
    review_amount: str | None = None
    review: bool = False
    review_at_most: float | None = None
    current_cut: float | None = None
    compare: Names | Mapping[str, Sequence[float]] = ()
    file: FileOptions = field(default_factory=FileOptions)

    @classmethod
    def of(cls, target: str, options: Mapping[str, Any]) -> DataOptions:
        """From keyword arguments, among which None stands for the default."""
        for_file = FileOptions.__annotations__.keys()
        known = {each.name for each in fields(cls)} - {"file"} | for_file
        if unknown := [name for name in options if name not in known]:
            raise TypeError(f"There is no option {unknown[0]!r}. Use {', '.join(sorted(known))}.")
        given = {name: value for name, value in options.items() if value is not None}
        file = {name: given.pop(name) for name in for_file & given.keys()}
        return cls(str(target), **given, file=cast(FileOptions, file))

    def __post_init__(self) -> None:
        _require_among(self.model, get_args(ModelName), "model")
        _require_among(self.method, get_args(Method), "method")
        _require_among(self.weights_are or "counts", get_args(WeightsAre), "counts")
        for kind in self.type.values():
            _require_among(kind.lower(), KINDS, "kinds")

    def read(self, data: Data) -> Table:
        kinds = {str(name): Kind(kind.lower()) for name, kind in self.type.items()}
        content = content_of(data)
        if isinstance(content, bytes):
            table = read_table(content, layout_of(self.file), kinds, [self.target])
        else:
            table = table_from_frame(content, kinds)
        table.columns_named(list(kinds))
        return table

    def settings(self) -> Settings:
        return Settings(
            target=self.target,
            positive=_texts(self.positive),
            scores=_texts(self.score),
            reverse=_texts(self.reverse),
            split_by=_text(self.group),
            time=_text(self.time),
            weight=_text(self.weight),
            counts=None if self.weights_are is None else self.weights_are == "counts",
            ignore=_texts(self.ignore),
            prevalence=self.prevalence,
            model=self.model,
            method=self.method,
            seed=self.seed,
            probabilities=self.probabilities,
            amount=_text(self.amount),
            false_alarm_amount=_text(self.false_alarm_amount),
            review_amount=_text(self.review_amount),
            review=self.review,
            review_at_most=self.review_at_most,
        )

    def check_against(self, table: Table, classes: int) -> None:
        """Refuse before the fit what would be refused after it."""
        if self.current_cut is not None:
            self._check_current_cut(self.current_cut, classes)
        names = list(table.cells)
        for text in self._compared:
            if find_name(text, names) is None:
                table.column(text.rpartition("=")[0] or text)

    def for_report(self, summary: DataSummary) -> Options:
        """What the rule is to be compared with, and among which groups."""
        groupings = tuple(read_grouping(summary, text) for text in self._compared)
        return Options(current_cut=self.current_cut, compare=groupings)

    @property
    def _compared(self) -> tuple[str, ...]:
        """Each as the command takes it: "ward", or "age=40,65"."""
        if not isinstance(self.compare, Mapping):
            return _texts(self.compare)
        bins = {name: ",".join(_texts(edges)) for name, edges in self.compare.items()}
        return tuple(f"{name}={edges}" if edges else str(name) for name, edges in bins.items())

    def _check_current_cut(self, cut: float, classes: int) -> None:
        if classes > 2:
            cause = f"A cut needs two classes, but {quoted(self.target)} has {classes}."
            raise InputError(cause, "Do without it.", "current_cut")
        if not math.isfinite(cut):
            raise InputError(f"Today's cut is {cut}.", "Give a number.", "current_cut")
        on_chances = self.probabilities or not (_texts(self.score) or _texts(self.reverse))
        if on_chances and not 0 <= cut <= 1:
            raise InputError(
                f"Today's cut is {cut:g}, but the rule goes by chances from 0 to 1.",
                "Give a chance such as 0.3, or name a column of other scores that it cuts.",
                "current_cut",
            )


def _require_among(given: Any, allowed: Sequence[str], setting: str) -> None:
    if given not in allowed:
        remedy = f"Choose among {', '.join(allowed)}."
        raise InputError(f"{quoted(str(given))} is not one of the choices.", remedy, setting)


def _text(name: Any) -> str | None:
    return None if name is None else str(name)


def _texts(given: Any) -> tuple[str, ...]:
    """One name or value, or several. A frame's may be numbers or truth values."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(str, given)) if several else (str(given),)
