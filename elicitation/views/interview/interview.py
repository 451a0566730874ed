"""What stands around the questions: the welcome, the progress, and what the answers come to."""

from collections.abc import Iterator
from dataclasses import replace

from markupsafe import Markup

from elicitation.search.interview import Interview, InterviewLog, Stage, StatedLimit, Turn
from elicitation.study.wording import Vocabulary, Wording
from elicitation.views.geometry.picture import replay
from elicitation.views.interview import cards, consequence, limits, shortlist
from elicitation.views.kit import words
from elicitation.views.kit.markup import aside, heading, lead, note, paragraph, tag, title, when

_TITLES = {
    Stage.GRAVEST: "Is any mistake far worse than the rest?",
    Stage.WORST: "Which of these would be worst?",
    Stage.LIMIT: "What would be acceptable?",
    Stage.CONFIRM: "Would you sign that?",
}
_PLACES = {
    Stage.PRACTICE: "A practice question",
    Stage.GRAVEST: "An opening question",
    Stage.LIMIT: "A follow-up question",
    Stage.CONFIRM: "The last step, if you agree",
}
_TAKE_A_BREAK = (
    "Your last answers fit together less well than your earlier ones, which are kept. That happens "
    "to everyone after a while. You can take a break, and go on later at this page's address."
)
_ONE_RATIO = (
    "The shaded area holds every system that these scores allow. What a miss costs you in false "
    "alarms is the angle of a line that touches its edge. Each pair lies on a chord of some angle, "
    "so your choice says on which side yours is. The questions stop when the angles that are left "
    "all give much the same rule."
)
_MANY_COSTS = (
    "Each pair differs in two things only, so your choice says which of the two weighs more with "
    "you. The next pair is the one whose answer could still change the rule most. The questions "
    "stop when more answers would hardly change it, and what never matters is never asked about."
)


def welcome(wording: Wording, consent: str, expected: tuple[int, int] | None = None) -> Markup:
    how_many = " to ".join(map(str, sorted({*expected}))) if expected else "a short series of"
    blocks = [title(wording.title)]
    if wording.introduction:
        blocks.append(paragraph(wording.introduction))
    blocks += [
        paragraph(
            f"You will get {how_many} questions. No system is perfect, so they ask which mistakes "
            "you would rather live with. There is no right answer. It is your judgement that is "
            "wanted."
        ),
        aside(
            "Each answer is saved at once, and the person who invited you can see it. You can stop "
            "at any time, and go on later at the address that this page then has."
        ),
    ]
    if consent:
        blocks += [heading("Before you start"), tag("p", consent, kind="text consent")]
        blocks.append(aside("If you do not agree, just close this page."))
    return Markup().join(blocks)


def progress(interview: Interview, turn: Turn) -> str:
    """Where the expert stands. The end is a range, since the questions stop once they can."""
    if turn.stage in _PLACES:
        return _PLACES[turn.stage]
    number = interview.answered + 1
    fewest, most = (max(end, number) for end in interview.expected)
    if fewest == most:
        return f"Question {number} of {most}"
    soonest = "any time now" if fewest == number else f"after {fewest}"
    return f"Question {number} of at most {most}. It may end {soonest}."


def question(
    interview: Interview, turn: Turn, vocabulary: Vocabulary, introduce: bool = False
) -> Markup:
    """All of a turn but its controls. `introduce` is for someone who has seen no welcome."""
    top = _banner(interview, turn) + _remark(interview, turn, vocabulary, introduce)
    if turn.stage is Stage.LIMIT and turn.question.earlier:
        limit = limits.stated(turn.question, turn.question.earlier, vocabulary)
        return top + paragraph("In the last round you set this limit:") + lead(f"{limit}.")
    if turn.stage is Stage.LIMIT:
        return top + paragraph(
            "Say where your limit is, and the systems that follow will keep to it."
        )
    if turn.stage is Stage.GRAVEST:
        return top + shortlist.GRAVEST
    if turn.stage is Stage.WORST:
        return top + shortlist.options(turn.question, vocabulary)
    if turn.stage is Stage.CONFIRM:
        scale = interview.plan.scale, *interview.shown
        rules = consequence.comparison(turn.question, vocabulary, *scale)
        return top + rules + _over_the_limit(interview.log, turn, vocabulary)
    return top + cards.cards(interview, turn.question, vocabulary)


def _banner(interview: Interview, turn: Turn) -> Markup:
    """The bar's dark part is what is done, and its pale part where the end may come."""
    fewest, most = interview.expected
    steps = most + 1
    shares = f"--done:{interview.answered / steps:.0%};--may-end:{(fewest + 1) / steps:.0%}"
    name = _TITLES.get(turn.stage, "Which system would you rather use?")
    if turn.stage is Stage.LIMIT and turn.question.earlier:
        name = "Does your limit still stand?"
    top = tag("div", title(name), tag("span", progress(interview, turn)), kind="banner")
    return top + tag("div", kind="progress", style=shares)


def _remark(interview: Interview, turn: Turn, vocabulary: Vocabulary, introduce: bool) -> Markup:
    """What the last answer calls for, if anything."""
    replies = interview.log.replies(*Stage)
    if not replies:
        introduction = vocabulary.wording.introduction
        return aside(introduction) if introduce and introduction else Markup()
    last = replies[-1]
    if last.turn.stage is Stage.PRACTICE and last in interview.log.missed_practice:
        return note(cards.practice_lesson(last), "info")
    if isinstance(last.choice, StatedLimit) and last.choice.harm is not None:
        return note(f"Your limit is saved: {_limit(last.choice, last.turn, vocabulary)}.", "good")
    if interview.seems_tired:
        return note(_TAKE_A_BREAK, "info")
    if interview.log.standing_steps[-1] is not last:
        return Markup()
    if last.turn.stage is Stage.CONFIRM and turn.stage is not Stage.LIMIT:
        return note("Then we go on, to find the rule that suits you.", "info")
    return Markup()


def _over_the_limit(log: InterviewLog, turn: Turn, vocabulary: Vocabulary) -> Markup:
    """A rule is chosen to keep to a limit on past cases, so its estimate for new ones may not."""
    broken = [
        _limit(limit, asked, vocabulary)
        for limit, asked in log.limits.items()
        if not replace(limit, at_most=limit.at_most + 0.5).allows(turn.question.rule)  # As shown.
    ]
    said = f"On new {vocabulary.wording.case.many} your rule is expected to miss your limit"
    remedy = "If that is too far, say that it is not acceptable, and set a tighter limit."
    return note(f"{said} ({'; '.join(broken)}). {remedy}") if broken else Markup()


def closing(interview: Interview, vocabulary: Vocabulary) -> Markup:
    """What the answers come to."""
    log, elicited = interview.log, interview.elicited
    said = words.elicited_costs(
        elicited.relative_costs, vocabulary, shifts=elicited.metric is not None
    )
    blocks = [title("That's all. Thank you."), paragraph("Your answers are saved. They say:")]
    blocks += map(lead if len(said) == 1 else paragraph, said)
    if any("(" in sentence for sentence in said):
        blocks.append(
            aside("Anything between the numbers in brackets would also fit your answers.")
        )
    if held := [_limit(limit, turn, vocabulary) for limit, turn in log.limits.items()]:
        blocks.append(paragraph(f"Your limit{when(len(held) > 1, 's')}: {'; '.join(held)}."))
    if log.confirmed:
        signed = log.replies(Stage.CONFIRM)[-1].turn.question
        blocks.append(paragraph(consequence.sentence(signed, vocabulary), " You would sign that."))
    elif log.confirmed is False:
        blocks.append(note("You would not sign the rule that they lead to. That is saved too."))
    return Markup().join(blocks)


def _limit(limit: StatedLimit, turn: Turn, vocabulary: Vocabulary) -> str:
    """A limit, as part of a sentence."""
    said = limits.stated(turn.question, limit, vocabulary)
    return said[0].lower() + said[1:]


def so_far(interview: Interview, vocabulary: Vocabulary) -> Iterator[Markup]:
    """The search as it stands, for the owner. An invited expert would be steered by it."""
    if interview.plan.boundary is not None:
        yield replay(interview, vocabulary.wording, live=True)
    if interview.answered:
        yield from map(
            paragraph, words.elicited_costs(interview.elicited.relative_costs, vocabulary)
        )
    how = _MANY_COSTS if interview.plan.boundary is None else _ONE_RATIO
    yield aside(f"{how} Invited experts do not see this part.")
