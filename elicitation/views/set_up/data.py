"""What was read from the owner's file, and what was done with it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from elicitation.study.data.actions import Action
from elicitation.study.data.cases import Cases
from elicitation.study.data.cautions import one_score_is_used
from elicitation.study.data.roles import FEATURE, ColumnRole
from elicitation.study.data.settings import Settings
from elicitation.study.models import forecast
from elicitation.study.models.candidates import MODEL_NAMES
from elicitation.study.models.scored import DataSummary
from elicitation.study.record import Study
from elicitation.study.wording import Noun, Vocabulary
from elicitation.tables import Table, listed, quoted
from elicitation.tables.notation import as_entered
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
from metrics.decisions.decision import PASS_OR_FLAG

_PREVIEW_ROWS, _MOST_COLUMNS, _MOST_FEATURES = 3, 300, 30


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
    settings, classes, rows = cases.settings, cases.classes, f"{len(cases.y):,} rows"
    sizes = np.bincount(cases.y, minlength=len(classes)).tolist()
    used = f"{rows} will be used{when(classes[1:], f': {class_sizes(classes, sizes)}')}."
    if settings.labels:
        used = f"Of the {rows} that will be used, {sizes[1]:,} have a label."
    elif len(classes) == 2:
        used = f"Of the {rows} that will be used, {sizes[1]:,} are {quoted(classes[1])}."
    yield note(used, "good")
    yield from map(aside, left_out(cases.roles))
    if settings.labels and settings.scores:
        pairs = zip(map(quoted, settings.labels), map(quoted, settings.scores), strict=True)
        yield aside(f"The scores: {joined([f'{score} for {label}' for label, score in pairs])}.")
    elif len(classes) == 2 and len(settings.scores) > 1:
        yield aside(one_score_is_used(len(settings.scores)))
    yield from map(note, cases.warnings)


def left_out(uses: Sequence[ColumnRole]) -> list[str]:
    """A sentence for each reason for which columns are not used."""
    reasons = defaultdict(list)
    for use in (use for use in uses if use.reason):
        reasons[use.reason].append(quoted(use.column.name))
    return [f"Left out {listed(names, 6)}: {reason}." for reason, names in reasons.items()]


def how_it_reads(vocabulary: Vocabulary, settings: Settings) -> Block:
    """The owner's words in use, on made-up counts."""
    wording, decision = vocabulary.wording, vocabulary.decision
    if decision == PASS_OR_FLAG:
        return cards.specimen(wording)
    free = {harm for harm, cost in settings.known_costs.items() if not cost}
    harms = [harm for harm in vocabulary.harms if harm not in free]
    counts = dict(zip(harms, (3, 40), strict=False))
    counts |= {harm: 12_000 for harm in counts if harm in settings.amounts}
    reads = joined([vocabulary.harms[harm].count(count) for harm, count in counts.items()])
    return note(f"With made-up numbers, it will read: “System A: {reads}.”", "info")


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
        f"It predicts {_predicted(summary.settings)} from {sum(summary.class_rows):,} rows"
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
    features = [use.column.name for use in uses if use.role == FEATURE]
    unlisted = set(features[_MOST_FEATURES:])
    rows = [row(use) for use in uses if use.column.name not in unlisted]
    if unlisted:
        rows.append([f"And {len(unlisted):,} more", FEATURE, "", "", ""])
    return table("The columns", head, rows, kind="words")


def class_sizes(names: Sequence[str], sizes: Sequence[int]) -> str:
    return ", ".join(f"{n:,} of {quoted(name)}" for name, n in zip(names, sizes, strict=True))


def facts(summary: DataSummary) -> Iterator[Block]:
    """What someone needs in order to run the study again."""
    settings = summary.settings
    caps = settings.constraints.harms_at_most
    weights = "numbers of cases" if settings.counts else "importance"
    outcome = f"{quoted(settings.target)}: {class_sizes(summary.classes, summary.class_rows)}"
    is_binary = len(summary.classes) == 2 and not settings.labels
    rows = {
        "File": summary.file_name,
        "Fingerprint (SHA-256)": summary.fingerprint,
        "Rows": f"{sum(summary.class_rows):,} used, {summary.rows_dropped:,} left out",
        "Outcome": outcome if summary.classes[1:] and not settings.labels else _predicted(settings),
        "Positive": quoted(summary.classes[1]) if is_binary else "",
        "Weights": f"{quoted(settings.weight)}, as {weights}" if settings.weight else "",
        "Stated prevalence": f"{settings.prevalence:g}" if settings.prevalence else "",
        "At stake": ", ".join(map(quoted, dict.fromkeys(settings.amounts.values()))),
        "Actions": "; ".join(map(_action, settings.stated_actions)),
        "Known costs": ", ".join(_known_cost(*each, settings) for each in settings.known),
        "Caps": ", ".join(f"{harm} {as_entered(cap, percent=True)}%" for harm, cap in caps),
        "Groups to treat alike": when(
            settings.fair_by, f"{quoted(settings.fair_by or '')}: {', '.join(summary.groups)}"
        ),
        "Scores": _scores(summary),
        "Split": summary.split,
        "Seed": str(settings.seed),
        "Versions": ", ".join(f"{name} {number}" for name, number in summary.versions.items()),
    }
    yield table("The data", ["Item", "Value"], (r for r in rows.items() if r[1]), kind="words")
    if costs := settings.costs:
        cells = zip(costs.outcomes, costs.cells, strict=True)
        body = ([outcome, *map(as_entered, row)] for outcome, row in cells)
        yield table("The costs", ["Outcome", *costs.actions], body)
    yield from (note(text, "info") for text in summary.notes)


def _known_cost(harm: str, cost: float, settings: Settings) -> str:
    """
    >>> _known_cost("missed_amount", 0.6, Settings("outcome", amount="loan"))
    'a miss loses 60% of its “loan”'
    """
    if harm == "missed_amount" and settings.amount:
        return f"a miss loses {as_entered(cost, percent=True)}% of its {quoted(settings.amount)}"
    return f"{harm.replace('_', ' ')} {as_entered(cost)}"


def _scores(summary: DataSummary) -> str:
    settings = summary.settings
    if settings.scores:
        taken = when(settings.probabilities, ", taken as probabilities")
        return f"The owner's own, in {', '.join(map(quoted, settings.scores))}{taken}"
    names, said = forecast.NAMES if settings.quantity else MODEL_NAMES, []
    models: Any = summary.label_models or [summary.model]
    for label, model in zip(settings.labels or [""], models, strict=True):
        parts = ", ".join(f"{share:.0%} {names[name]}" for name, share in model.shares.items())
        used = f"blend of {parts}" if len(model.shares) > 1 else names[model.name]
        losses = ", ".join(f"{names[name]} {loss:.4f}" for name, loss in model.log_losses.items())
        fitted = f"Calibrated {used}. Log loss out of fold: {losses}"
        fitted = sentence_case(used) if settings.quantity else fitted
        said.append(when(label, f"{quoted(label)}: ") + fitted)
    return ". ".join(said)


def _predicted(settings: Settings) -> str:
    return joined([quoted(name) for name in settings.labels or [settings.target]])


def _action(action: Action) -> str:
    """
    >>> _action(Action("offer", stops=0.25, cost="price", needless=None))
    '“offer” prevents 25%, costs “price”, costs what the experts say if needless'
    """
    parts = [f"{quoted(action.name)} prevents {as_entered(action.stops, percent=True)}%"]
    for cost, condition in ((action.cost, ""), (action.needless, " if needless")):
        if cost is None:
            parts.append(f"costs what the experts say{condition}")
        elif cost:
            spelled = quoted(cost) if isinstance(cost, str) else as_entered(cost)
            parts.append(f"costs {spelled}{condition}")
    return ", ".join(parts)
