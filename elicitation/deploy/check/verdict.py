"""Whether a signed rule still holds on new cases, of which some have an outcome."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from elicitation.deploy.check.causes import Cause, causes
from elicitation.deploy.check.fresh_rule import Saving, fresh_saving
from elicitation.deploy.check.groups import compare_groups, is_clearly_broken
from elicitation.deploy.check.later_rows import later_rows
from elicitation.deploy.check.missing_outcomes import (
    Coverage,
    PartialTally,
    absent_rows,
    coverage_of,
    evaluate_partly,
)
from elicitation.deploy.deployment import Deployment
from elicitation.deploy.figures import RISK, Figures
from elicitation.lazy import lazy
from elicitation.study.findings.evaluation import Figure
from elicitation.study.findings.intervals import bootstrap, ratio
from elicitation.study.rules.rows import KnownRows
from elicitation.tables import Table, shift
from metrics.binary.confusion import Amount
from metrics.decisions.limits import GroupLimit, Limit
from metrics.decisions.regret import shortfall
from metrics.decisions.tally import Tally

ALLOWED_RISE = 0.1
"""A cost may be this share above the signed one, and the rule still holds."""
RISE_TO_RULE_OUT = 0.5
"""A check that cannot rule out so large a rise has had too few cases."""
ALLOWED_UNDECIDED = 0.1
"""This share of the cases may get no decision, beyond the share that got none in the study."""
NOTABLE_SHIFT, LARGE_SHIFT = 0.1, 0.25
_SURELY_PRESENT = 5
"""A class of which so many cases are expected is not absent by chance."""


@dataclass(frozen=True)
class LimitCheck:
    """A signed limit and the share that was found. It is `broken` if chance cannot explain that.

    If the share depends on unseen outcomes, it is NaN, unless the limit is `missed` even `at_best`.
    """

    limit: Limit
    found: float
    missed: bool
    broken: bool
    at_best: bool


class Check:
    """Apply a rule to a table from `read_outcomes`, and compare what it does with what was signed.

    `load_model` gives the signed model, or None for the owner's scores, or raises `ModelError`.
    `tally` counts the rows that have an outcome, and `now` is the estimate for all rows. It takes
    the outcomes of the `assumed` actions to be as they were signed.
    """

    def __init__(self, deployment: Deployment, load_model: Callable[[], Any], table: Table) -> None:
        self.deployment, self.signed, self.rows = deployment, deployment.figures, len(table.cells)
        self.later = later = later_rows(deployment, load_model, table)
        self._evaluation = evaluate_partly(later, absent_rows(later, self.signed))
        self._found = PartialTally.of(self._evaluation.tally)
        self._limits = deployment.constraints.limits(deployment.decision) if self.signed else ()
        self.tally = self._found.known
        self.coverage = coverage_of(later, deployment.metric, self.signed, self._could_matter)
        self.assumed = [each.action for each in self.coverage if not each.is_representative]
        self.shifts = _shifts(deployment, table)
        sample = None if self.assumed else self._weighted_sample
        self.groups, group_notes = compare_groups(deployment.compare, table, later, sample)
        self.notes = (*table.notes, *later.notes, *group_notes)

    @property
    def holds(self) -> bool | None:
        """None means that the data support no verdict."""
        if self.signed is None:
            return None
        if self.costs_too_much or self.broken_limits or self.too_many_undecided:
            return False
        is_incomplete = self.unsettled or self.absent_classes or self.absent_groups
        return None if is_incomplete or math.isnan(self.rise) else True

    @lazy
    def now(self) -> Figures:
        def estimate(tally: Tally) -> Tally:
            partly = PartialTally.of(tally)
            if self.signed:
                partly = partly.as_signed(self.signed.tally, self.assumed)
            return self._completed(partly)

        rows, undecided = int(self.later.known.sum()), self.later.undecided_share
        figures = Figures(rows, estimate(self._evaluation.tally), self._prevalence, undecided)
        # A metric such as F1, or any cost at a stated prevalence, needs cases of every class.
        needs_all = not self.deployment.metric.is_linear or (self.signed and self.signed.prevalence)
        if (needs_all and not self.tally.class_sizes.all()) or (self.assumed and not self.signed):
            return figures
        return figures.with_cost(lambda tally: self._cost(estimate(tally)), self._evaluation)

    @property
    def rise(self) -> float:
        """How much more a case costs than was signed, as a share. NaN if either is unknown."""
        if not self.signed or self.signed.cost is None or self.now.cost is None:
            return math.nan
        if not self.signed.cost:
            return math.inf if self.now.cost else 0.0
        return self.now.cost / self.signed.cost - 1

    @lazy
    def rise_interval(self) -> tuple[float, float]:
        """The 90% interval of the rise, which allows for the noise of both samples."""
        now, signed = self.now.ranged_cost, self.signed and self.signed.ranged_cost
        low, high = ratio(now, signed)[1:] if now and signed else (0, math.inf)
        return low - 1, high - 1

    @property
    def cost_is_known(self) -> bool:
        """A cost that rests on missing outcomes is reported only where it fails the rule."""
        return self.costs_too_much or not (
            self.assumed or self.absent_classes or self.absent_groups
        )

    @property
    def costs_too_much(self) -> bool:
        return self.rise_interval[0] > ALLOWED_RISE

    @property
    def too_few(self) -> bool:
        """Whether the rule holds, but a large rise in cost cannot be ruled out."""
        return bool(self.holds) and self.rise_interval[1] > RISE_TO_RULE_OUT

    @property
    def too_many_undecided(self) -> bool:
        """Where the study's own share of undecided cases is not known, half may be undecided."""
        before = self.signed.undecided if self.signed else None
        allowed = 0.5 if before is None else min(before + ALLOWED_UNDECIDED, 1)
        cases = round(self.later.cases.sum() / (1 - self.later.undecided_share))
        undecided = round(cases * self.later.undecided_share)
        return undecided > 0 and bdtrc(undecided - 1, cases, allowed) < RISK / 5

    @property
    def unsettled(self) -> list[Coverage]:
        """The actions that need more outcomes before the rule can be said to hold."""
        if self.assumed or self.rise_interval[1] <= RISE_TO_RULE_OUT:
            return [self.coverage[action] for action in self.assumed]
        return [each for each in self.coverage if each.is_thin]

    @property
    def absent_classes(self) -> list[int]:
        """The classes with no known case, where the metric needs one or several were expected."""
        absent = self.tally.class_sizes == 0
        if self.signed and self.now.cost is not None:
            known = sum(each.known for each in self.coverage)
            absent &= self.signed.tally.per(known).class_sizes >= _SURELY_PRESENT
        return np.flatnonzero(absent).tolist()

    @property
    def absent_groups(self) -> list[str]:
        """The signed groups that have no row, though several were expected or no group has any."""
        names = self.deployment.decision.groups
        if not (names and self.signed):
            return []
        absent = self._found.as_sampled().of_groups.total == 0
        if not absent.all():
            expected = self.signed.tally.per(self.later.cases.sum()).of_groups.total
            absent &= expected >= _SURELY_PRESENT
        return list(compress(names, absent))

    @lazy
    def limits(self) -> tuple[LimitCheck, ...]:
        return tuple(map(self._check_limit, self._limits))

    @property
    def broken_limits(self) -> int:
        return sum(limit.broken for limit in self.limits)

    @lazy
    def causes(self) -> tuple[Cause, ...]:
        """What each cause added to the cost, as a share of the signed cost."""
        if not (self.signed and self.signed.cost) or self.assumed or self.now.cost is None:
            return ()
        found = causes(self.deployment.metric, self.signed.tally, self.now.tally)
        return tuple(replace(cause, added=cause.added / self.signed.cost) for cause in found)

    @lazy
    def saving(self) -> Saving | None:
        """A fresh rule is tried only on outcomes that represent all the cases, and on scores."""
        deployment, rows = self.deployment, self._weighted_sample
        no_scores = rows.chances is None and not rows.scores
        no_scores |= deployment.rule.infers_group and rows.inferred is None
        if (
            self.holds is None
            or self.assumed
            or self.too_many_undecided
            or no_scores
            or self.absent_groups
        ):
            return None
        return fresh_saving(deployment.rule, deployment.metric, deployment.constraints, rows)

    @property
    def _is_whole(self) -> bool:
        return all(each.outcomes != "absent" for each in self.coverage)

    @property
    def _prevalence(self) -> float | None:
        return self.signed.prevalence if self.signed and self.tally.class_sizes.all() else None

    def _completed(self, tally: PartialTally) -> Tally:
        return tally.as_sampled().at_prevalence(self._prevalence)

    def _cost(self, tally: Tally) -> Amount:
        return shortfall(self.deployment.metric, tally)

    def _extremes(self, figure: Figure, actions: list[int]) -> list[Callable[[Tally], Tally]]:
        """Two ways to fill in these actions' outcomes, for the figure's lowest and its highest."""

        def towards(sign: int) -> Callable[[Tally], Tally]:
            outcomes = self._found.outcomes_maximising(
                lambda partly: sign * figure(self._completed(partly)), actions
            )
            return lambda tally: self._completed(PartialTally.of(tally).assuming(outcomes))

        return [towards(-1), towards(1)]

    def _check_limit(self, limit: Limit) -> LimitCheck:
        """A limit is a fixed number, so only the new rows' noise counts in testing it."""
        level = 1 - RISK / len(self._limits)  # The limits share half of the risk between them.
        if isinstance(limit, GroupLimit):
            return self._check_group_limit(limit, level)
        best, worst = self._extremes(limit.excess, self.assumed)
        at_best, at_worst = best(self._evaluation.tally), worst(self._evaluation.tally)
        excess = bootstrap(lambda tally: limit.excess(best(tally)), self._evaluation, level=level)
        missed = not limit.kept_by(at_best)
        is_seen = self._is_whole and np.isclose(limit.share(at_best), limit.share(at_worst))
        found = float(limit.share(at_best)) if is_seen or missed else math.nan
        return LimitCheck(limit, found, missed, missed and excess.low > 0, at_best=not is_seen)

    def _check_group_limit(self, limit: GroupLimit, level: float) -> LimitCheck:
        """An impact ratio needs only the actions. A gap in recall needs outcomes for them all."""
        rows, tally = self.later.rows, self.now.tally
        if needs_outcomes := limit.name == "recall_gap":
            rows = self._weighted_sample.subset(self._weighted_sample.y == 1)
        if not self._is_whole or (self.assumed and (needs_outcomes or self._prevalence)):
            return LimitCheck(limit, math.nan, missed=False, broken=False, at_best=False)
        missed = not limit.kept_by(tally)
        found = float(limit.share(tally)) if missed or not self.absent_groups else math.nan
        return LimitCheck(limit, found, missed, is_clearly_broken(limit, tally, rows, level), False)

    def _could_matter(self, actions: list[int]) -> bool:
        """Whether these actions' missing outcomes could move the cost by 5%, or miss a limit."""

        def ends(figure: Figure) -> list[Amount]:
            filled = self._extremes(figure, actions)
            return [figure(fill(self._evaluation.tally)) for fill in filled]

        lowest, highest = ends(self._cost)
        is_stable = highest <= lowest * (1 + ALLOWED_RISE / 2)
        return not is_stable or any(ends(limit.excess)[1] > 0 for limit in self._limits)

    @lazy
    def _weighted_sample(self) -> KnownRows:
        """The rows with an outcome, weighted so as to stand for all the rows of their action."""
        later = self.later
        rows = replace(later.rows.subset(later.known), prevalence=self._prevalence)
        if later.known.all():
            return rows
        actions = later.actions[later.known]
        of_all = np.bincount(later.actions, later.rows.weights)[actions]
        of_known = np.bincount(actions, rows.weights)[actions]
        return replace(rows, weights=rows.weights * of_all / of_known, counts=False)


def _shifts(deployment: Deployment, table: Table) -> dict[str, float]:
    """The population stability index of each column that has shifted, the largest first."""
    shifts = {}
    for name, profile in deployment.profiles.items():
        column = table.column(name)
        values = deployment.values_of(name, table.cells[column.name], column)
        shifts[name] = shift(profile, values, column)
    largest_first = pd.Series(shifts, dtype=float).sort_values(ascending=False, kind="stable")
    return largest_first[largest_first >= NOTABLE_SHIFT].to_dict()
