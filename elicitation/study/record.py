"""All that people have said and decided in a study, as one value."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from elicitation.errors import InputError
from elicitation.search.interview import InterviewLog, Reply, Stage
from elicitation.study.kinds.task import Form, PlanName
from elicitation.study.models.scored import DataSummary
from elicitation.study.rules.rules import Rule, ThresholdRule
from elicitation.study.wording import Wording
from metrics import Constraints
from metrics.decisions.limits import NO_LIMITS
from metrics.decisions.regret import Metric


def _check_volume(volume: int | None) -> None:
    if volume is not None and volume < 1:
        raise InputError("A year needs at least one case.", "Give 1 or more.", "volume")


@dataclass(frozen=True)
class Scenario:
    """A what-if, as its owner typed it: `form` is the way in which they stated the metric.

    It takes the best rule for `metric` within `constraints`, unless a `cut` is given. `volume` is
    the number of cases in a year, if they gave one.
    """

    name: str
    metric: Metric
    constraints: Constraints = NO_LIMITS
    cut: ThresholdRule | None = None
    score: str | None = None
    prevalence: float | None = None
    volume: int | None = None
    form: Form | None = None

    def __post_init__(self) -> None:
        _check_volume(self.volume)
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise InputError("A prevalence lies between 0 and 100%.", setting="prevalence")

    def is_in_money(self, study_is: bool) -> bool:
        """A list or a table of costs is in money if the study's own costs are."""
        return self.form == "money" or (study_is and self.form in ("harms", "matrix"))


Settling = Literal["median", "least_regret"]
Adopted = Settling | Scenario


@dataclass(frozen=True)
class AdoptedRule:
    """The rule that an adoption led to, with the metric and the limits that it was chosen for."""

    metric: Metric
    constraints: Constraints
    rule: Rule


@dataclass(frozen=True)
class Grouping:
    """A column whose groups are compared. `edges` are the owner's own bins for a number.

    `favourable` is the action that people want, for the impact ratio.
    """

    column: str
    edges: tuple[float, ...] = ()
    favourable: int | None = None


@dataclass(frozen=True)
class Options:
    """What the owner can change after the table has been scored.

    `thorough` gives new experts a longer interview. `current_cut` is the rule in use today.
    `consent` is what an expert must agree to first. `round` is that of the experts who were invited
    by name, since each open link has its own. `volume` is the number of cases in a year.
    """

    thorough: bool = False
    current_cut: float | None = None
    compare: tuple[Grouping, ...] = ()
    consent: str = ""
    round: int = 1
    volume: int | None = None

    def __post_init__(self) -> None:
        _check_volume(self.volume)

    @property
    def plan(self) -> PlanName:
        return "thorough" if self.thorough else "short"


@dataclass(frozen=True)
class Expert:
    """One person's interview. `times` holds when each step was taken, in seconds since 1970.

    In a later `round`, `follows` is the place among the study's experts of their interview before.
    `consent` is the text that they agreed to, at the time `consented`.
    """

    name: str
    seed: int
    plan: PlanName = "short"
    log: InterviewLog = field(default_factory=InterviewLog)
    times: tuple[float, ...] = ()
    comment: str = ""
    own: bool = False
    left_out: bool = False
    revoked: bool = False
    round: int = 1
    follows: int | None = None
    consent: str = ""
    consented: float | None = None

    def __post_init__(self) -> None:
        if len(self.log.steps) != len(self.times):
            raise InputError("An interview needs one time for each step.")

    @property
    def pace(self) -> float | None:
        """The median seconds that an answer took, after the practice."""
        later_steps = zip(self.log.steps[1:], self.times, self.times[1:], strict=False)
        gaps = [
            now - before
            for step, before, now in later_steps
            if isinstance(step, Reply) and step.turn.stage is not Stage.PRACTICE
        ]
        return statistics.median(gaps) if gaps else None


@dataclass(frozen=True)
class OpenLink:
    """A link that anyone may join by. `places` are its interviews among the study's experts.

    `revealed` is whether the answers of its present `round` are on the projector.
    """

    places: tuple[int, ...] = ()
    round: int = 1
    revealed: bool = False
    revoked: bool = False


def persons(follows: Sequence[int | None]) -> list[int]:
    """For each interview, return the place of the same person's first one.

    `follows` holds the place of the interview that each follows, or None.

    >>> persons([None, None, 0, None, 2])
    [0, 1, 0, 3, 0]
    """
    firsts: list[int] = []
    for place, earlier in enumerate(follows):
        firsts.append(firsts[earlier] if earlier is not None and earlier < place else place)
    return firsts


@dataclass(frozen=True)
class Study:
    wording: Wording
    summary: DataSummary
    experts: tuple[Expert, ...] = ()
    scenarios: tuple[Scenario, ...] = ()
    adopted: Adopted = "median"
    options: Options = Options()
    open_links: tuple[OpenLink, ...] = ()
    adopted_rule: AdoptedRule | None = None

    def rule_for(self, metric: Metric, constraints: Constraints) -> Rule | None:
        """Return the stored rule, if it was adopted for this metric and these limits.

        A scenario's rule always is. A settlement's is until new answers change what it settles on.
        """
        stored = self.adopted_rule
        if stored and stored.constraints == constraints and stored.metric.agrees_with(metric):
            return stored.rule
        return None

    @property
    def frozen(self) -> bool:
        """Once someone has answered, the words that they read can no longer change."""
        return any(expert.log.steps for expert in self.experts)

    @property
    def adopted_scenario(self) -> Scenario | None:
        return self.adopted if isinstance(self.adopted, Scenario) else None

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.wording.class_names(self.summary.classes)
