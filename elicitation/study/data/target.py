"""From the outcome column's values to numbered classes, and which of two is the positive one."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from elicitation.errors import InputError
from elicitation.study.data import score_columns
from elicitation.study.data.actions import NO_LABEL
from elicitation.study.data.quantity import read_quantity
from elicitation.study.data.settings import Settings
from elicitation.tables import Kind, Table, folded, names_listed, parse, quoted
from metrics.labels import ANY_OTHER

MAX_CLASSES, _MOST_VALUES = 10, 10_000
_LIKELY_NAME = re.compile(r"target|label|class|outcome|y|diagnosis|churn|(is_?)?(fraud|spam)")
# These are also written for a negative, as in "+" and "-", or "open" and "closed".
_PENDING_OR_NEGATIVE = frozenset({"open", "-", "--", "–", "—", "."})
_PENDING = _PENDING_OR_NEGATIVE.union(
    {"pending", "unknown", "not known", "not yet", "not yet known", "tbd", "tbc", "tba", "??"}
    | {"awaiting", "waiting", "awaited", "ongoing", "in progress", "unresolved", "undetermined"}
    | {"missing", "not available", "unlabelled", "unlabeled"}
)


@dataclass(frozen=True, eq=False)
class Outcomes:
    """`y` is each row's index in `classes`, or −1 if its outcome is unknown or left out."""

    y: np.ndarray
    classes: tuple[str, ...]
    values: tuple[str, ...]  # those that are used, in sorted order
    positive: tuple[str, ...]
    kept: tuple[str, ...]  # values such as "NA" that are outcomes here, though they look unknown
    unknown: tuple[str, ...]  # such values whose rows are left out
    truth: np.ndarray | None = None  # a column for each of several labels, or one for a quantity


def labels(table: Table, name: str, keep: Iterable[str] = ()) -> pd.Series:
    """Return the column as sorted categories, with the spellings of one value merged.

    A value in `keep`, such as "NA", is a category although it would be read as a gap.
    """
    column = table.column(name)
    cells, numeric = table.cells[column.name], column.kind is Kind.NUMBER and not column.doubt
    values = parse(cells, column if numeric else replace(column, kind=Kind.CATEGORY))
    values = values.astype("category")
    if numeric and len(values.cat.categories) <= _MOST_VALUES:  # More are counted, then refused.
        values = values.cat.rename_categories(lambda v: np.format_float_positional(v, trim="-"))
    by_spelling = {folded(value): value for value in keep}
    kept = _gaps(cells, values).str.casefold().map(by_spelling).dropna()
    if kept.empty:
        return values
    values = values.cat.add_categories(kept.unique())
    values[kept.index] = kept
    return values if numeric else values.cat.reorder_categories(sorted(values.cat.categories))


def _gaps(cells: pd.Series, values: pd.Series) -> pd.Series:
    """Return the cells that hold text, yet were read as gaps."""
    written = cells[values.isna()].dropna().str.strip()
    return written[written != ""]


def label_key(label: str) -> str:
    """Return a label without its case, width, padding, quotes, joiners and full stop.

    >>> [label_key(label) for label in (" Not_Paid", ">50K.", "+01.0", "'ｙｅｓ'", "-1")]
    ['not paid', '>50k', '1', 'yes', '-1']
    """
    text = folded(unicodedata.normalize("NFKC", label)).strip("'\" ")
    text = re.sub(r"^\+?(-?)0*(\d+)(?:[.,]0*)?$", r"\1\2", text)
    text = re.sub(r"(?<=[^\W\d])[\s_-]+(?=\w)", " ", text)
    return re.sub(r"(?<=\w)\.$", "", text)


def is_pending(label: str) -> bool:
    """Whether the label is a way to say that an outcome is not yet known."""
    return label_key(label) in _PENDING


def guess_target(table: Table) -> str:
    """Return the last column with a telling name or, failing that, the last with few values."""
    few = [c for c in table.columns if 2 <= c.distinct <= MAX_CLASSES] or table.columns
    telling = [c for c in few if _LIKELY_NAME.fullmatch(folded(c.name))]
    return (telling or few)[-1].name


def outcome_values(table: Table, settings: Settings) -> tuple[list[str], list[str], list[str]]:
    """Sort the outcome's values into three lists: ordinary ones, kept ones and unknown ones.

    "NA" or "pending" is unknown. It is kept as an outcome if a setting or a score column names it.
    """
    return _sorted_values(table, settings, labels(table, settings.target))


def _sorted_values(
    table: Table, settings: Settings, values: pd.Series
) -> tuple[list[str], list[str], list[str]]:
    if len(values.cat.categories) > _MOST_VALUES:
        raise _too_many(settings, len(values.cat.categories))
    ordinary = [value for value in values.cat.categories if not is_pending(value)]
    gaps = {folded(cell): cell for cell in _gaps(table.cells[values.name], values).unique()}
    doubtful = [*filter(is_pending, values.cat.categories), *gaps.values()]

    named = set(map(label_key, settings.positive + settings.keep_outcome))
    if len(ordinary) < 2 or set(map(label_key, ordinary)) <= set(map(label_key, settings.positive)):
        named |= _PENDING_OR_NEGATIVE
    if doubtful and len(ordinary) <= MAX_CLASSES:
        scored = score_columns.classes_named(table, settings.scores, ordinary + doubtful)
        if len(ordinary) < 2 or scored >= set(ordinary):
            named |= set(map(label_key, scored))
    kept = [value for value in doubtful if label_key(value) in named]
    return ordinary, kept, [value for value in doubtful if value not in kept]


def read_outcomes(table: Table, settings: Settings) -> Outcomes:
    """Number the classes, or raise `InputError` if the outcome cannot be used."""
    read = (
        _read_quantity if settings.quantity else _read_labels if settings.labels else _read_classes
    )
    return read(table, settings)


def quantity_in(table: Table, name: str) -> np.ndarray:
    """Return an outcome's numbers, with NaN where it is not known yet."""
    cells = table.cells[table.column(name).name]
    words = cells[~cells.str.contains(r"\d", na=True)].unique()
    return read_quantity(table, name, cells.isin(list(filter(is_pending, words))).to_numpy())


def _read_quantity(table: Table, settings: Settings) -> Outcomes:
    """All the cases are of one class, and the number is their truth."""
    values = quantity_in(table, settings.target)
    known = np.unique(values[~np.isnan(values)])
    if len(known) < 2:
        holds = f"is {known[0]:g} in every row" if len(known) else "holds no numbers"
        cause = f"The outcome {quoted(settings.target)} {holds}, so there is nothing to plan for."
        raise InputError(cause, "Choose another column, or add rows.", "target")
    y = -np.isnan(values).astype(np.int16)
    return Outcomes(y, (settings.target,), (), (), (), (), values[:, None])


def _read_labels(table: Table, settings: Settings) -> Outcomes:
    """A positive case is one with any label. The same values must mean yes in every column."""
    each = [_read_label(table, settings, name) for name in settings.labels]
    values, positive, kept, unknown = (
        tuple(dict.fromkeys(value for one in each for value in getattr(one, part)))
        for part in ("values", "positive", "kept", "unknown")
    )
    for name, one in zip(settings.labels, each, strict=True):
        for value in set(one.values) & set(positive) - set(one.positive):
            cause = f"{quoted(value)} means no in {quoted(name)}, but yes in another label."
            raise InputError(cause, "Write yes and no alike in every label's column.", "target")
    truth = np.column_stack([one.y for one in each]).astype(np.int8)
    y = np.where(truth.min(axis=1) < 0, -1, truth.max(axis=1)).astype(np.int16)
    return Outcomes(y, (NO_LABEL, "any label"), values, positive, kept, unknown, truth)


def _read_label(table: Table, settings: Settings, name: str) -> Outcomes:
    alone = Settings(name, keep_outcome=settings.keep_outcome)
    present = {label_key(value) for values in outcome_values(table, alone) for value in values}
    positive, ignored = (
        tuple(value for value in named if label_key(value) in present)
        for named in (settings.positive, settings.ignore_outcome)
    )
    outcomes = _read_classes(table, replace(alone, positive=positive, ignore_outcome=ignored))
    if len(outcomes.classes) > 2:
        cause = (
            f"The label {quoted(name)} holds {names_listed(outcomes.values)}, not just yes and no."
        )
        raise InputError(cause, "Choose the values that count as yes.", "positive")
    return outcomes


def _read_classes(table: Table, settings: Settings) -> Outcomes:
    values = labels(table, settings.target)
    ordinary, kept, unknown = _sorted_values(table, settings, values)
    left_out = unknown + _found(table, settings, "ignore_outcome", ordinary + kept + unknown)
    values = labels(table, settings.target, kept) if kept else values
    used = [value for value in values.cat.categories if value not in left_out]
    _require_two(settings, used, unknown)

    if settings.positive:
        positive = _found(table, settings, "positive", used)
    elif len(used) > MAX_CLASSES:
        raise _too_many(settings, len(used))
    elif with_empty := score_columns.with_empty_classes(table, settings.scores, used):
        positive, used = [], with_empty
    else:
        positive = [_told_positive(settings, *used)] if len(used) == 2 else []

    y, classes = values.cat.set_categories(used).cat.codes.to_numpy(), tuple(used)
    if positive:
        negative = [value for value in used if value not in positive]
        _require_two(settings, [" or ".join(positive), *negative], unknown)
        y = np.where(y < 0, -1, values.isin(positive))
        classes = negative[0] if len(negative) == 1 else ANY_OTHER, " or ".join(positive)
    kept = [value for value in kept if value in used]
    named: Any = map(tuple, (used, positive, kept, unknown))
    return Outcomes(y.astype(np.int16), classes, *named)


def _told_positive(settings: Settings, one: str, other: str) -> str:
    if positive := told_by_words(one, other):
        return positive
    raise InputError(
        f"Which is the value to find in {quoted(settings.target)}: {quoted(one)} or "
        f"{quoted(other)}? Their words do not tell.",
        "Choose the one that is to be flagged.",
        "positive",
    )


def _found(table: Table, settings: Settings, setting: str, present: list[str]) -> list[str]:
    """Return every spelling of the values that a setting names, lest one pass for a negative."""
    found = set()
    for wanted in getattr(settings, setting):
        alike = [value for value in present if label_key(value) == label_key(wanted)]
        if alike == present:  # Nothing but their spelling tells the classes apart.
            alike = [value for value in present if folded(value) == folded(wanted)]
        if not alike:
            cause = f"The outcome {quoted(settings.target)} has no value {quoted(wanted)}."
            if not wanted.isascii() and any(note.setting == "encoding" for note in table.notes):
                raise table.misread(cause)
            raise InputError(cause, f"Choose among {names_listed(present)}.", setting)
        found.update(alike)
    return [value for value in present if value in found]


def _require_two(settings: Settings, classes: Sequence[str], unknown: Sequence[str]) -> None:
    if len(classes) >= 2:
        return
    holds = f"only one class, {quoted(classes[0])}" if classes else "no values"
    cause = f"The outcome {quoted(settings.target)} holds {holds}."
    if unknown:
        remedy = f"{names_listed(unknown)} is read as not known. If it is an outcome, keep it."
        raise InputError(cause, remedy, "keep_outcome")
    if settings.positive:
        raise InputError(cause, "At least one value must not count as positive.", "positive")
    remedy = "Use rows with at least two outcomes, or choose another column."
    raise InputError(cause, remedy, "target")


def _too_many(settings: Settings, values: int) -> InputError:
    return InputError(
        f"The outcome {quoted(settings.target)} has {values:,} different values, over the limit of "
        f"{MAX_CLASSES} classes.",
        "Choose another column, or the values that count as positive. Or, if it is an amount to "
        "plan for, say that it is a quantity.",
        "positive",
    )


_CONDITIONS = frozenset(
    {"yes", "true", "positive", "pos", "present", "detected", "oui", "ja", "sí", "si", "sim"}
    | {"abnormal", "anomaly", "anomalous", "malignant", "cancer", "disease", "diseased", "sick"}
    | {"ill", "dead", "died", "deceased", "fraud", "fraudulent", "spam", "toxic", "attack", "bad"}
    | {"fail", "failed", "failure", "faulty", "defect", "defective"}
    | {"default", "defaulted", "churn", "churned"}
)
_ALL_CLEARS = frozenset(
    {"no", "false", "negative", "neg", "absent", "none", "non", "nein", "não", "nee"}
    | {"normal", "benign", "healthy", "well", "alive", "survived", "stable", "control"}
    | {"ok", "okay", "good", "fine", "pass", "passed", "acceptable", "successful", "correct"}
    | {"legit", "legitimate", "genuine", "valid", "ham", "clean", "safe"}
    | {"paid", "repaid", "compliant", "satisfied"}
)
# These tell only beside each other: "f" is also female, and 1 beside 2 is anyone's guess.
_SHORT_YES, _SHORT_NO = {"1", "y", "t", "+"}, {"0", "-1", "n", "f", "-"}
_NEGATION = re.compile(r"(?:not|non|no|never|without|did not) ?(.+)")
_NEGATING_PREFIX = re.compile(r"(?:un|in|dis) ?(.+)")


def told_by_words(one: str, other: str) -> str | None:
    """The positive one of two values, or None if their words leave it open.

    >>> told_by_words("normal", "Abnormal"), told_by_words("not_late", "late")
    ('Abnormal', 'late')
    >>> told_by_words("paid", "unpaid"), told_by_words("cat", "dog")
    ('unpaid', None)
    """
    for positive, negative in ((one, other), (other, one)):
        if _outranks(_words(positive), _words(negative)):
            return positive
    return None


def _outranks(one: str, other: str) -> bool:
    if one in _SHORT_YES and other in _SHORT_NO:
        return True
    if _polarity(one) or _polarity(other):
        return _polarity(one) > _polarity(other)
    negated = _NEGATION.fullmatch(other)
    return negated is not None and negated[1] == one


def _polarity(words: str) -> int:
    """1 for a known condition, −1 for a known all-clear, the reverse if negated, and else 0."""
    if known := _known(words):
        return known
    negated = _NEGATION.fullmatch(words) or _NEGATING_PREFIX.fullmatch(words)
    return -_known(negated[1]) if negated else 0


def _known(words: str) -> int:
    return (words in _CONDITIONS) - (words in _ALL_CLEARS)


def _words(value: str) -> str:
    spaced = re.sub(r"(?<=\w)[\s_.-]+(?=\w)", " ", value.strip("'\" ."))
    return spaced.casefold()
