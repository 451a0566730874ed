"""What was read from the owner's file, and what was done with it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from elicitation.study.data.cases import Cases
from elicitation.study.data.combining import one_score_is_used
from elicitation.study.data.roles import ColumnRole
from elicitation.study.data.settings import Settings
from elicitation.study.models.candidates import MODEL_NAMES
from elicitation.study.models.scored import DataSummary
from elicitation.study.record import Study
from elicitation.study.wording import Noun, Wording
from elicitation.tables import Table, listed, quoted
from elicitation.tables.entered import as_entered
from elicitation.views.interview import cards
from elicitation.views.kit.markup import (
    Block,
    Tone,
    aside,
    note,
    paragraph,
    sentence_case,
    table,
    when,
)
from elicitation.views.kit.words import joined

_PREVIEW_ROWS, _MOST_COLUMNS = 3, 300


def what_was_read(name: str, source: Table, tone: Tone) -> Iterator[Block]:
    """The table's size, its first rows as they were typed, and what was left out of it."""
    height, width = source.cells.shape
    yield paragraph(f"Read {height:,} rows and {width:,} columns from {quoted(name)}.")
    cells = source.cells.iloc[:_PREVIEW_ROWS, :_MOST_COLUMNS].fillna("")
    rows = (
        [str(line), *(cell if len(cell) <= 40 else f"{cell[:39]}…" for cell in row)]
        for line, row in zip(source.lines, cells.to_numpy().tolist(), strict=False)
    )
    yield table("The first rows", ["Line", *cells.columns], rows, kind="cells")
    yield from (note(text, tone) for text in source.notes)


def what_is_used(cases: Cases) -> Iterator[Block]:
    classes, sizes = cases.classes, np.bincount(cases.y, minlength=len(cases.classes)).tolist()
    used = f"Of the {len(cases.y):,} rows that will be used, {sizes[1]:,} are {quoted(classes[1])}."
    if len(classes) > 2:
        used = f"{len(cases.y):,} rows will be used: {class_sizes(classes, sizes)}."
    yield note(used, "good")
    yield from map(aside, left_out(cases.roles))
    if len(classes) == 2 and len(cases.settings.scores) > 1:
        yield aside(one_score_is_used(len(cases.settings.scores)))
    yield from map(note, cases.warnings)


def left_out(uses: Sequence[ColumnRole]) -> list[str]:
    """A sentence for each reason for which columns are not used."""
    reasons = defaultdict(list)
    for use in (use for use in uses if use.reason):
        reasons[use.reason].append(quoted(use.column.name))
    return [f"Left out {listed(names, 6)}: {reason}." for reason, names in reasons.items()]


def how_it_reads(wording: Wording, settings: Settings, classes: Sequence[str]) -> Block:
    """The owner's words in use, on made-up counts. `classes` are given if there are many."""
    if classes:
        first, second, *_ = wording.class_names(classes)
        reads = f"A has {wording.mistake(second, first).count(3, 'fewer')}."
    elif settings.amount or settings.review:
        verbs = wording.actions
        done = [verbs.passing, *[verbs.reviewing] * settings.review, verbs.flagging]
        harms = [wording.miss.count(3), wording.false_alarm.count(40)]
        if settings.amount and wording.missed_amount:
            harms.insert(1, wording.missed_amount.count(12_000))
        harms += [wording.review.count(80)] * settings.review
        reads = f"{sentence_case(joined(done, 'or'))} each {wording.case.one}: {joined(harms)}."
    else:
        return cards.specimen(wording)
    return note(f"With made-up numbers, it will read: “{reads}”", "info")


def place_in_line(place: int) -> str:
    """
    >>> place_in_line(3)
    'The server is fitting other tables. Yours is number 3 in the line.'
    """
    yours = "next" if place == 1 else f"number {place} in the line"
    return f"The server is fitting other tables. Yours is {yours}."


def study_in_brief(study: Study) -> str:
    summary = study.summary
    answers = sum(len(expert.log.replies()) for expert in study.experts)
    so_far = Noun("answer", "answers").count(answers) if answers else "no answers yet"
    source = when(summary.file_name, f" of {quoted(summary.file_name)}")
    return (
        f"It predicts {quoted(summary.settings.target)} from {sum(summary.class_rows):,} rows"
        f"{source}, and has {so_far}."
    )


def columns_in_brief(uses: Sequence[ColumnRole]) -> str:
    unused = sum(bool(use.reason) for use in uses)
    return f"Each column's role and type: {len(uses) - unused:,} used, {unused:,} left out"


def columns(uses: Sequence[ColumnRole]) -> Block:
    def row(use: ColumnRole) -> list[str]:
        column, role = use.column, use.role + when(use.reason, f": {use.reason}")
        kind = column.kind + when(column.unit, f", in {column.unit}")
        return [column.name, role, kind, f"{column.distinct:,}", f"{column.missing:,}"]

    head = "Column", "Role", "Type", "Different values", "Gaps"
    return table("The columns", head, map(row, uses), kind="words")


def class_sizes(names: Sequence[str], sizes: Sequence[int]) -> str:
    return ", ".join(f"{n:,} of {quoted(name)}" for name, n in zip(names, sizes, strict=True))


def facts(summary: DataSummary) -> Iterator[Block]:
    """What someone needs in order to run the study again."""
    settings, model = summary.settings, summary.model
    source = f"The owner's own, in {', '.join(map(quoted, settings.scores))}"
    if model:
        losses = ", ".join(f"{MODEL_NAMES[name]} {v:.4f}" for name, v in model.log_losses.items())
        parts = ", ".join(
            f"{share:.0%} {MODEL_NAMES[name]}" for name, share in model.shares.items()
        )
        used = f"blend of {parts}" if len(model.shares) > 1 else MODEL_NAMES[model.name]
        source = f"Calibrated {used}. Log loss out of fold: {losses}"
    weights = "numbers of cases" if settings.counts else "importance"
    cap = settings.review_at_most
    reviews = "Any number" if cap is None else f"At most {as_entered(cap, percent=True)}% of cases"
    rows = {
        "File": summary.file_name,
        "Fingerprint (SHA-256)": summary.fingerprint,
        "Rows": f"{sum(summary.class_rows):,} used, {summary.rows_dropped:,} left out",
        "Outcome": f"{quoted(settings.target)}: {class_sizes(summary.classes, summary.class_rows)}",
        "Positive": "" if len(summary.classes) > 2 else quoted(summary.classes[1]),
        "Weights": f"{quoted(settings.weight)}, as {weights}" if settings.weight else "",
        "Stated prevalence": f"{settings.prevalence:g}" if settings.prevalence else "",
        "At stake": joined([quoted(name) for name in dict.fromkeys(settings.amounts.values())])
        if settings.amounts
        else "",
        "Reviews": when(settings.review, reviews),
        "Groups to treat alike": when(
            settings.fair_by, f"{quoted(settings.fair_by or '')}: {', '.join(summary.groups)}"
        ),
        "Scores": source + when(settings.probabilities, ", taken as probabilities"),
        "Split": summary.split,
        "Seed": str(settings.seed),
        "Versions": ", ".join(f"{name} {number}" for name, number in summary.versions.items()),
    }
    yield table("The data", ["Item", "Value"], (r for r in rows.items() if r[1]), kind="words")
    yield from (note(text, "info") for text in summary.notes)
