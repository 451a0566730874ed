"""The people on a panel: their interviews, round by round, and reasons to look twice at them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from elicitation.lazy import lazy
from elicitation.search.interview import Elicited, InterviewLog
from elicitation.search.questions import Choice
from elicitation.study.record import Expert, Study, persons

_TOO_FAST_SECONDS, _ONE_SIDED_AFTER = 2.0, 8


@dataclass(frozen=True, eq=False)
class Member:
    """One interview, at its `place` in the study.

    `person` is the place of the same expert's first interview, and nobody else has their `name`.
    An interview is `superseded` once they have finished that of a later round.
    """

    place: int
    person: int
    name: str
    expert: Expert
    superseded: bool = False

    @property
    def finished(self) -> InterviewLog | None:
        """Their log as it stood when they last finished it, even if they have gone on."""
        return self.expert.log.last_finished

    @property
    def standing(self) -> InterviewLog:
        """The answers that speak for them: the finished ones, if there are any."""
        return self.finished or self.expert.log

    @property
    def elicited(self) -> Elicited:
        """Their stored conclusion. Only someone who has finished has one."""
        return self.standing.elicited

    @property
    def confirmed(self) -> bool | None:
        """Whether they signed what their answers lead to, or None if they were not asked."""
        return self.finished.confirmed if self.finished else None

    @property
    def counts(self) -> bool:
        return self.finished is not None and not self.expert.left_out and not self.superseded

    @lazy
    def flags(self) -> tuple[str, ...]:
        """Reasons to look twice at these answers."""
        log, pace = self.standing, self.expert.pace
        pairs = [reply for reply in log.replies() if reply.turn.is_pair]
        failed = len(log.failed_checks)
        choices = {reply.choice for reply in pairs} if len(pairs) >= _ONE_SIDED_AFTER else set()
        signs = {
            "missed the practice question": log.missed_practice,
            f"failed {failed} check{'s' * (failed > 1)}": failed,
            "always picked one side": len(choices & {Choice.FIRST, Choice.SECOND}) == 1,
            "always said “about the same”": choices == {Choice.EQUAL},
            "answered too fast to have read": pace is not None and pace < _TOO_FAST_SECONDS,
            "seemed to tire: the last answers do not hang together": log.tired,
            "would not sign the result": self.confirmed is False,
        }
        return tuple(sign for sign, seen in signs.items() if seen)


def members_of(study: Study) -> tuple[Member, ...]:
    """Everyone who was invited, and the owner if they have answered."""
    experts = study.experts
    whose = persons([expert.follows for expert in experts])
    present = [place for place, each in enumerate(experts) if each.log.steps or not each.own]
    last_finished = {whose[place]: place for place in present if experts[place].log.last_finished}
    people = list(dict.fromkeys(whose[place] for place in present))
    names = dict(zip(people, told_apart([experts[person].name for person in people]), strict=True))
    superseded = {place for place in present if place < last_finished.get(whose[place], place)}
    return tuple(Member(i, whose[i], names[whose[i]], experts[i], i in superseded) for i in present)


def told_apart(names: Sequence[str]) -> list[str]:
    """Names that would look alike get a number, in the order in which they came.

    >>> told_apart(["Radiology", "Ward 3", "radiology", "Radiology (2)"])
    ['Radiology (1)', 'Ward 3', 'radiology (3)', 'Radiology (2)']
    """

    def look(name: str) -> str:
        return " ".join(name.casefold().split())

    bearers, numbers, distinct = Counter(map(look, names)), Counter[str](), []
    for name in names:
        shown = name
        while bearers[look(name)] > 1 and look(shown) in bearers:
            numbers[look(name)] += 1
            shown = f"{name} ({numbers[look(name)]})"
        distinct.append(shown)
    return distinct
