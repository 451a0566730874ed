"""What was read from the owner's file, and what was done with it."""

from collections.abc import Iterator, Sequence

from elicitation.study.cases import Use
from elicitation.study.models import MODEL_NAMES
from elicitation.study.scored import Scoring
from elicitation.study.tables import Table, quoted
from elicitation.views.markup import Block, note, table

_PREVIEW_ROWS, _MOST_COLUMNS = 5, 300


def preview(source: Table) -> Block:
    """The first rows, as they were typed."""
    cells = source.cells.iloc[:_PREVIEW_ROWS, :_MOST_COLUMNS].fillna("")
    rows = (
        [str(line), *(cell if len(cell) <= 40 else f"{cell[:39]}…" for cell in row)]
        for line, row in zip(source.lines, cells.to_numpy().tolist(), strict=False)
    )
    return table("The first rows", ["Line", *cells.columns], rows, kind="cells")


def columns(uses: Sequence[Use]) -> Block:
    def row(use: Use) -> list[str]:
        column, role = use.column, use.role + f": {use.reason}" * bool(use.reason)
        return [column.name, role, column.kind, f"{column.distinct:,}", f"{column.missing:,}"]

    head = "Column", "Role", "Type", "Different values", "Gaps"
    return table("The columns", head, map(row, uses), kind="words")


def class_sizes(scoring: Scoring) -> str:
    sizes = zip(scoring.classes, scoring.class_rows, strict=True)
    return ", ".join(f"{size:,} of {quoted(name)}" for name, size in sizes)


def facts(scoring: Scoring) -> Iterator[Block]:
    """What someone needs in order to run the study again."""
    settings, model = scoring.settings, scoring.model
    source = f"The owner's own, in {', '.join(map(quoted, settings.scores))}"
    if model:
        losses = ", ".join(f"{MODEL_NAMES[name]} {v:.4f}" for name, v in model.log_losses.items())
        source = f"Calibrated {MODEL_NAMES[model.name]}. Log loss out of fold: {losses}"
    weights = "numbers of cases" if settings.counts else "importance"
    rows = {
        "File": scoring.file_name,
        "Fingerprint (SHA-256)": scoring.fingerprint,
        "Rows": f"{sum(scoring.class_rows):,} used, {scoring.rows_dropped:,} left out",
        "Outcome": f"{quoted(settings.target)}: {class_sizes(scoring)}",
        "Positive": "" if scoring.many_classes else quoted(scoring.classes[1]),
        "Weights": f"{quoted(settings.weight)}, as {weights}" if settings.weight else "",
        "Stated prevalence": f"{settings.prevalence:g}" if settings.prevalence else "",
        "Scores": source,
        "Split": scoring.split,
        "Seed": str(settings.seed),
        "Versions": ", ".join(f"{name} {number}" for name, number in scoring.versions.items()),
    }
    yield table("The data", ["Item", "Value"], (r for r in rows.items() if r[1]), kind="words")
    yield from (note(text, "info") for text in scoring.notes)
