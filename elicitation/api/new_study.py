"""The steps that `fit` and `create_study` share, from their options to a scored table."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from elicitation.api.sources import Data, FileOptions, cost_table, name_of, table_of
from elicitation.errors import InputError
from elicitation.study.data.cases import examine
from elicitation.study.data.settings import Settings, texts
from elicitation.study.findings.fairness import read_grouping
from elicitation.study.models.scored import ScoredTable
from elicitation.study.models.scoring import score_table
from elicitation.study.record import Options
from elicitation.study.wording import Noun, Wording
from elicitation.tables.model import find_name
from elicitation.tables.notation import as_entered

Words = Mapping[str, str | tuple[str, str]]

_NOUNS = ("case", "miss", "false_alarm", "review", "missed_amount")
_TEXTS = ("title", "condition", "introduction")
progress = logging.getLogger("whichmetric.progress")


class NewStudy:
    """Reads the table at once, and checks all that it can before the slow step of scoring it."""

    def __init__(self, data: Data, target: Any, words: Words | None, options: dict) -> None:
        """`options` are those that were `given`."""
        options = dict(options)

        def taken(*names: str) -> Any:
            return {name: options.pop(name) for name in names if name in options}

        file = taken(*FileOptions.__annotations__)
        types, self._cut = _types(options.pop("type", {})), options.pop("current_cut", None)
        self._compared = _compared(options.pop("compare", ()))
        self._name, self._words = name_of(data), _checked_words(words or {})
        self._options = Options(**taken("volume"))
        if "costs" in options:
            options["costs"] = cost_table(options["costs"])
        self.settings = Settings.of(target, options)

        progress.info("Reading %s", self._name)
        self.table = table_of(data, self.settings.target, types, file)
        for text in self._compared:
            if find_name(text, list(self.table.cells)) is None:
                self.table.column(text.rpartition("=")[0] or text)

    def scored(self) -> tuple[ScoredTable, Wording, Options]:
        def report(share: float, doing: str) -> None:
            progress.info("%s %s", f"{share:4.0%}", doing)

        cut = None if self._cut is None else self._read_cut()
        scored = score_table(self.table, self.settings, self._name, report)
        summary, settings = scored.summary, scored.summary.settings
        wording = Wording.guess(Path(self._name).stem, settings.target, settings.positive)
        if settings.labels:
            wording = replace(wording, condition="have a label")
        groupings = tuple(read_grouping(summary, text) for text in self._compared)
        options = replace(self._options, current_cut=cut, compare=groupings)
        return scored, replace(wording, **self._words), options

    def _read_cut(self) -> float | None:
        cases, cut = examine(self.table, self.settings), self._cut
        if len(cases.classes) != 2 or self.settings.labels:
            cause = "Today's threshold needs a single outcome of two classes."
            raise InputError(cause, "Do without it.", "current_cut")
        return cases.threshold_scale.threshold.read(
            cut if isinstance(cut, str) else as_entered(cut)
        )


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Drop None and empty lists, which stand for the default. No confidence means "on average"."""
    kept = {n: value for n, value in options.items() if value is not None or n == "confidence"}
    return {n: value for n, value in kept.items() if not isinstance(value, list | tuple) or value}


def _types(given: Any) -> Mapping[Any, str]:
    """Return each column's type, from a mapping or from texts such as "zip=category"."""
    if isinstance(given, Mapping):
        return given
    types = dict(text.rpartition("=")[::2] for text in texts(given))
    if "" in types:
        raise InputError("Write a type as COLUMN=TYPE, such as zip=category.", setting="kinds")
    return types


def _compared(columns: Any) -> tuple[str, ...]:
    """Return each grouping as the command takes it: "ward", or "age=40,65"."""
    if not isinstance(columns, Mapping):
        return texts(columns)
    bins = {name: ",".join(texts(edges)) for name, edges in columns.items()}
    return tuple(f"{name}={edges}" if edges else str(name) for name, edges in bins.items())


def _checked_words(words: Words) -> dict[str, Any]:
    """Return the words as fields of `Wording`."""
    fields: dict[str, Any] = dict(words)
    for key, word in words.items():
        if key in _NOUNS:
            fields[key] = Noun.guess(word) if isinstance(word, str) else Noun(*word)
        elif key not in _TEXTS:
            choices = ", ".join(_TEXTS + _NOUNS)
            raise InputError(f"There is no word for {key!r}.", f"Choose among {choices}.")
    Wording(**fields).check()
    return fields
