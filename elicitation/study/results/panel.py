"""What several experts said: where they differ, and two ways to settle it."""

import operator
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from elicitation.errors import InputError
from elicitation.lazy import lazy
from elicitation.search.interviews import Elicited, Interview, Stage, Worth
from elicitation.search.questions import Choice
from elicitation.study.results.record import Expert, Settling, Study
from elicitation.study.tasks.rules import Rule
from elicitation.study.tasks.task import NO_LIMITS, Task
from metrics import Constraints
from metrics.regret import Metric, regret
from metrics.tally import Tally

_TOO_FAST_SECONDS, _ONE_SIDED_AFTER, _Z_90 = 2.0, 8, 1.645
_SETTLEMENTS_TRIED, _MOST_DISPUTED = 60, 9


@dataclass(frozen=True)
class Member:
    """An expert at their `place` in the study. `superseded` is by their own later round."""

    place: int
    expert: Expert
    interview: Interview
    superseded: bool = False

    @property
    def finished(self) -> Interview | None:
        """Their interview as it stood when they last finished it, even if they have gone on."""
        return self.interview.last_finished

    @property
    def elicited(self) -> Elicited:
        return (self.finished or self.interview).elicited

    @property
    def counts(self) -> bool:
        return self.finished is not None and not self.expert.left_out and not self.superseded

    @lazy
    def flags(self) -> tuple[str, ...]:
        """Reasons to look twice at these answers."""
        interview, pace = self.interview, self.expert.pace
        pairs = interview.log.replies(Stage.SEARCH, Stage.CHECK, Stage.SHIFT)
        choices = {reply.choice for reply in pairs} if len(pairs) >= _ONE_SIDED_AFTER else set()
        failed = len(interview.failed_checks)
        signs = {
            "missed the practice question": interview.missed_practice,
            f"failed {failed} check{'s' * (failed > 1)}": failed,
            "always picked one side": len(choices & {Choice.FIRST, Choice.SECOND}) == 1,
            "always said “about the same”": choices == {Choice.EQUAL},
            "answered too fast to have read": pace is not None and pace < _TOO_FAST_SECONDS,
            "would not sign the result": interview.confirmed is False,
        }
        return tuple(sign for sign, seen in signs.items() if seen)


@dataclass(frozen=True)
class Settlement:
    """The costs that a panel settles on, their rule, and each counted expert's regret under it.

    For several experts, a worth's interval runs from the lowest of them to the highest.
    """

    worths: tuple[Worth, ...]
    metric: Metric
    rule: Rule
    regrets: tuple[float, ...]


@dataclass(frozen=True)
class Panel:
    """`constraints` are every counted expert's limits together, unless they `conflict`.

    `rules` holds the rule that each counted expert would choose alone. `disagree` is whether they
    differ by more than their own ranges explain, and `changed` is the share of cases that the two
    farthest apart decide differently.
    """

    members: tuple[Member, ...]
    median: Settlement | None = None
    least_regret: Settlement | None = None
    constraints: Constraints = NO_LIMITS
    conflict: bool = False
    rules: tuple[Rule, ...] = ()
    disagree: bool = False
    changed: float = 0.0

    @property
    def counted(self) -> list[Member]:
        return [member for member in self.members if member.counts]

    @property
    def left_out(self) -> list[Member]:
        return [member for member in self.members if member.expert.left_out]

    def settled(self, how: Settling) -> Settlement | None:
        return self.least_regret if how == "least_regret" else self.median


def members_of(study: Study, task: Task) -> tuple[Member, ...]:
    """Everyone who was invited, and the owner if they have answered."""
    members = [
        Member(place, expert, expert.interview(task))
        for place, expert in enumerate(study.experts)
        if expert.log.steps or not expert.own
    ]
    answered_again = {member.expert.follows for member in members if member.finished}
    return tuple(replace(m, superseded=m.place in answered_again) for m in members)


@lru_cache(2)
def panel_of(study: Study, task: Task) -> Panel:
    panel = Panel(members_of(study, task))
    held = [member.elicited for member in panel.counted]
    if not held:
        return panel
    logs = np.log([[worth.ratio for worth in each.worths] for each in held])
    metrics = [each.metric or _metric_of(task, each.worths) for each in held]
    alone = [_rule_within(task, m, e.constraints)[0] for m, e in zip(metrics, held, strict=True)]
    limits = reduce(operator.and_, (each.constraints for each in held))
    _, kept = _rule_within(task, metrics[0], limits)
    constraints = task.constraints & limits if kept else task.constraints
    panel = replace(panel, constraints=constraints, conflict=not kept, rules=tuple(alone))
    if len(held) == 1:
        only = Settlement(held[0].worths, metrics[0], alone[0], (0.0,))
        return replace(panel, median=only, least_regret=only)

    extremes = _extremes(logs)
    options = [_pooled(held, ratios) for ratios in _ratios_to_try(logs, extremes)]
    rules = [task.best_rule(_metric_of(task, worths), constraints) for worths in options]
    tallies = Tally.stack([task.expected(rule) for rule in rules])
    regrets = np.transpose(
        [regret(m, tallies, task.expected(rule)) for m, rule in zip(metrics, alone, strict=True)]
    )

    def settlement(i: int) -> Settlement:
        metric = _metric_of(task, options[i])
        return Settlement(options[i], metric, rules[i], tuple(regrets[i].tolist()))

    worst_regrets = np.nan_to_num(regrets, nan=np.inf).max(axis=1)
    pairs = combinations((alone[i] for i in extremes), 2)
    return replace(
        panel,
        median=settlement(0),
        least_regret=settlement(int(worst_regrets.argmin())),
        disagree=_disagree(held, logs),
        changed=max((task.changed(*pair) for pair in pairs), default=0.0),
    )


def _metric_of(task: Task, worths: tuple[Worth, ...]) -> Metric:
    return task.metric_of({worth.harm: worth.ratio for worth in worths})


def _rule_within(task: Task, metric: Metric, limits: Constraints) -> tuple[Rule, bool]:
    """The best rule within the limits or, if there is none, without them; and which it is."""
    try:
        return task.best_rule(metric, task.constraints & limits), True
    except InputError:
        return task.best_rule(metric, task.constraints), False


def _extremes(logs: np.ndarray) -> list[int]:
    """The experts at either end of the most disputed costs."""
    disputed = logs[:, np.argsort(-np.ptp(logs, axis=0))[:_MOST_DISPUTED]]
    return sorted({*disputed.argmin(axis=0).tolist(), *disputed.argmax(axis=0).tolist()})


def _ratios_to_try(logs: np.ndarray, extremes: list[int]) -> np.ndarray:
    """The median, and then ever longer steps from it towards each extreme expert."""
    median = np.median(logs, axis=0)
    steps = np.linspace(0, 1, _SETTLEMENTS_TRIED // len(extremes) + 1)[1:]
    return np.exp([median, *(median + t * (logs[i] - median) for t in steps for i in extremes)])


def _pooled(held: list[Elicited], ratios: np.ndarray) -> tuple[Worth, ...]:
    def pooled(place: int, ratio: float) -> Worth:
        theirs = [each.worths[place] for each in held]
        each = [worth.ratio for worth in theirs]
        # A ratio that rests on an expert's bound is only a bound itself.
        nearest = min(theirs, key=lambda worth: abs(np.log(worth.ratio / ratio)))
        interval = nearest.interval if nearest.bound else (min(each), max(each))
        asked = any(worth.asked for worth in theirs)
        return replace(nearest, ratio=ratio, interval=interval, asked=asked)

    return tuple(pooled(place, ratio) for place, ratio in enumerate(ratios.tolist()))


def _disagree(held: list[Elicited], logs: np.ndarray) -> bool:
    """Cochran's Q at the 5% level, on log cost ratios with their intervals as standard errors."""
    intervals = np.log([[worth.interval for worth in each.worths] for each in held])
    asked = np.array([[worth.asked for worth in each.worths] for each in held])
    errors = np.maximum(np.ptp(intervals, axis=2), 1e-3) / (2 * _Z_90)
    weights = np.where(asked, errors**-2, 1e-12)
    q = (weights * (logs - np.average(logs, axis=0, weights=weights)) ** 2).sum()
    freedom = np.maximum(asked.sum(axis=0) - 1, 0).sum()
    return bool(freedom and chdtrc(freedom, q) < 0.05)
