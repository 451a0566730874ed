"""What was read from the owner's file, and what was done with it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from elicitation.study.data.cases import Cases
from elicitation.study.data.roles import ColumnRole
from elicitation.study.models.candidates import MODEL_NAMES
from elicitation.study.models.scored import DataSummary
from elicitation.tables import Table, listed, quoted
from elicitation.views.markup import Block, aside, note, paragraph, table, when

_PREVIEW_ROWS, _MOST_COLUMNS = 5, 300


def what_was_read(source: Table) -> Iterator[Block]:
    """The table's size, its first rows as they were typed, and what was left out of it."""
    yield paragraph("Read {:,} rows and {:,} columns.".format(*source.cells.shape))
    cells = source.cells.iloc[:_PREVIEW_ROWS, :_MOST_COLUMNS].fillna("")
    rows = (
        [str(line), *(cell if len(cell) <= 40 else f"{cell[:39]}…" for cell in row)]
        for line, row in zip(source.lines, cells.to_numpy().tolist(), strict=False)
    )
    yield table("The first rows", ["Line", *cells.columns], rows, kind="cells")
    yield from (note(text, "info") for text in source.notes)


def what_is_used(cases: Cases) -> Iterator[Block]:
    sizes = class_sizes(cases.classes, np.bincount(cases.y).tolist())
    flagged = when(len(cases.classes) == 2, f" The rule will flag {quoted(cases.classes[1])}.")
    yield note(f"{len(cases.y):,} rows will be used: {sizes}.{flagged}", "good")
    reasons = defaultdict(list)
    for use in (use for use in cases.roles if use.reason):
        reasons[use.reason].append(quoted(use.column.name))
    for reason, names in reasons.items():
        yield aside(f"Left out {listed(names, 6)}: {reason}.")
    yield from map(note, (*cases.notes, *cases.guesses))


def columns_in_brief(uses: Sequence[ColumnRole]) -> str:
    left_out = sum(bool(use.reason) for use in uses)
    return f"Each column's role and type: {len(uses) - left_out:,} used, {left_out:,} left out"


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
        source = f"Calibrated {MODEL_NAMES[model.name]}. Log loss out of fold: {losses}"
    weights = "numbers of cases" if settings.counts else "importance"
    rows = {
        "File": summary.file_name,
        "Fingerprint (SHA-256)": summary.fingerprint,
        "Rows": f"{sum(summary.class_rows):,} used, {summary.rows_dropped:,} left out",
        "Outcome": f"{quoted(settings.target)}: {class_sizes(summary.classes, summary.class_rows)}",
        "Positive": "" if len(summary.classes) > 2 else quoted(summary.classes[1]),
        "Weights": f"{quoted(settings.weight)}, as {weights}" if settings.weight else "",
        "Stated prevalence": f"{settings.prevalence:g}" if settings.prevalence else "",
        "Scores": source,
        "Split": summary.split,
        "Seed": str(settings.seed),
        "Versions": ", ".join(f"{name} {number}" for name, number in summary.versions.items()),
    }
    yield table("The data", ["Item", "Value"], (r for r in rows.items() if r[1]), kind="words")
    yield from (note(text, "info") for text in summary.notes)
