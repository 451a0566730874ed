"""A question as two cards, and the answers that were given to such questions."""

import math
from collections.abc import Sequence

from markupsafe import Markup

from elicitation.search.interviews import Interview, Reply, Stage
from elicitation.search.questions import Choice, Question
from elicitation.study.wording import Noun, Wording
from elicitation.views import words
from elicitation.views.markup import aside, note, paragraph, table, tag, title, when
from metrics import Confusion

CHOICES = {Choice.FIRST: "I prefer A", Choice.EQUAL: "About the same", Choice.SECOND: "I prefer B"}
_ICONS_A_ROW, _ROWS = 20, 4


def banner(interview: Interview) -> Markup:
    """The question's title, and how far the interview has come."""
    done = len(interview.replies())
    expected = max(interview.expected, done + 1)
    practice = interview.turn is not None and interview.turn.stage is Stage.PRACTICE
    place = "A practice question" if practice else f"Question {done + 1} of about {expected}"
    top = tag("div", title("Which system would you rather use?"), tag("span", place), kind="banner")
    return top + tag("div", kind="progress", style=f"--done:{done / expected:.0%}")


def cards(question: Question, wording: Wording) -> Markup:
    a, b = question.first, question.second
    units = _unit(max(a.fn, b.fn)), _unit(max(a.fp, b.fp))
    nouns = wording.miss, wording.false_alarm
    scale = ", ".join(
        f"{shape}\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{noun.count(unit)}"
        for shape, unit, noun in zip("●□", units, nouns, strict=True)
        if unit > 1
    )
    setting = f"Out of {wording.case.count(a.total)}, {a.positives:,} {wording.condition}."
    both = _card("A", a, wording, units), _card("B", b, wording, units)
    return (
        paragraph(setting, " ", tag("small", when(scale, f"({scale})"), aria_hidden="true"))
        + tag("div", *both, kind="cards")
        + tag("p", words.difference(question, wording), kind="difference")
    )


def _unit(most: int) -> int:
    """The fewest cases that one icon can stand for, of 1, 2, 5, 10, 20 and so on."""
    needed = max(most / (_ICONS_A_ROW * _ROWS), 1)
    power = 10 ** math.floor(math.log10(needed))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= needed)


def _card(name: str, system: Confusion, wording: Wording, units: tuple[int, int]) -> Markup:
    def errors(count: int, unit: int, noun: Noun, kind: str) -> Markup:
        starts = range(0, math.ceil(count / unit), _ICONS_A_ROW)
        rows = (
            tag("i", style=f"--icons:{min(count / unit - s, _ICONS_A_ROW):.2f}") for s in starts
        )
        words = tag("p", tag("b", f"{count:,}"), " ", noun.after(count), kind=kind)
        return words + tag("div", *rows, kind=f"icons {kind}", aria_hidden="true")

    return tag(
        "section",
        tag("h2", f"System {name}"),
        errors(system.fn, units[0], wording.miss, "miss"),
        errors(system.fp, units[1], wording.false_alarm, "alarm"),
        aside(f"{system.tp:,} found · {system.tn:,} rightly cleared"),
        kind="card",
        aria_label=f"System {name}",
    )


def specimen(wording: Wording) -> Markup:
    """How the words will read, on made-up counts."""
    question = Question(Confusion(47, 40, 3, 910), Confusion(46, 14, 4, 936))
    setting = f"Out of {wording.case.count(1000)}, 50 {wording.condition}."
    return note(
        f"With made-up numbers, it will read: “{setting} {words.difference(question, wording)}”",
        "info",
    )


def practice_lesson(reply: Reply, wording: Wording) -> str:
    """Why a practice answer was not the expected one."""
    better = "A" if reply.turn.question.fewer_misses is Choice.FIRST else "B"
    return (
        f"In the last pair, system {better} had fewer {wording.miss.many} and also fewer "
        f"{wording.false_alarm.many}, so it was the better one whatever your priorities. Both "
        "numbers count mistakes: lower is better."
    )


def answers(
    interview: Interview, wordings: Sequence[Wording], replies: Sequence[Reply] | None = None
) -> Markup:
    """Each question and its answer, or only those of `replies`."""
    said = {Choice.FIRST: "A", Choice.SECOND: "B", Choice.EQUAL: "about the same"}
    numbers = {reply: str(i) for i, reply in enumerate(interview.replies(), 1)}

    def row(reply: Reply) -> list[str]:
        wording, question = wordings[reply.turn.leg], reply.turn.question
        systems = (
            f"{wording.miss.count(c.fn)}, {wording.false_alarm.count(c.fp)}"
            for c in (question.first, question.second)
        )
        check = when(reply.turn.stage is Stage.CHECK, " (check)")
        return [numbers.get(reply, "practice") + check, *systems, said[reply.choice]]

    shown = interview.replies(*Stage) if replies is None else replies
    head = "Question", "System A", "System B", "Chosen"
    return table("Questions and answers", head, map(row, shown), kind="words")
