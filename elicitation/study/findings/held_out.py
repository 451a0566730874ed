"""Rules side by side, on rows that had no part in making them.

Of a large table those are the held-out quarter. On a small one a case or two of that quarter would
settle the verdict, so the rules are made again in each outer fold, and every row is judged.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from elicitation.errors import InputError
from elicitation.lazy import lazy
from elicitation.study.data.weights import at_prevalence
from elicitation.study.findings.evaluation import Evaluation, evaluate_together
from elicitation.study.kinds import task_for
from elicitation.study.kinds.task import Task
from elicitation.study.models import outer
from elicitation.study.remembered import per_task
from elicitation.study.rules.choose_threshold import rebased
from elicitation.study.rules.rows import KnownRows
from elicitation.study.rules.rules import Rule

_MOST_STANDARD_ERRORS = 4
"""The held-out quarter's own noise is two of them."""

Procedure = Callable[[Task], Mapping[str, Rule]]
"""Makes named rules from a task's tuning rows, the study's own first, and always in one order.

A rule that owes nothing to the rows, such as the cut in use today, is simply given each time.
"""


@dataclass(frozen=True, eq=False)
class Trial:
    """One named rule. `evaluation` is what to expect of it, and `held_out` what it did there.

    The two differ only on a small table, where `evaluation` is that of the way the rule was made,
    over all the rows, as a mean of the repeats. `decisions` follow `Judgement.rows`.
    """

    name: str
    rule: Rule
    evaluation: Evaluation
    held_out: Evaluation
    decisions: np.ndarray


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    """The mean chance that was given, and the share that came true, in bands of cases."""

    given: np.ndarray
    observed: np.ndarray


@dataclass(frozen=True, eq=False)
class Judgement:
    """Trials on the same rows. `repeats` counts rounds of cross-validation, and may be 0.

    `rows` has a case once for each repeat, at that part of its weight and with the same unit, since
    repeats are not new cases. `places` are their indexes in the study's scored rows. `given` is the
    chance that the first rule went by, and `came_true` whether that thing did. `cases_by_class` is
    how many separate cases the rows are worth.
    """

    trials: tuple[Trial, ...]
    repeats: int
    rows: KnownRows
    places: np.ndarray
    given: np.ndarray
    came_true: np.ndarray
    cases_by_class: np.ndarray

    @lazy
    def row_count(self) -> int:
        return len(np.unique(self.places))

    @lazy
    def weights(self) -> np.ndarray:
        """The rows' weights, at their stated prevalence if they have one."""
        return at_prevalence(self.rows.y, self.rows.weights, self.rows.prevalence)

    @lazy
    def calibration(self) -> CalibrationCurve:
        """In up to ten equal bands of the cases."""
        given, weights = self.given, self.weights
        bands = int(np.clip(self.cases_by_class.sum() // 25, 3, 10))
        levels = np.arange(1, bands) / bands
        edges = np.quantile(given, levels, weights=weights, method="inverted_cdf")
        _, band = np.unique(np.searchsorted(edges, given), return_inverse=True)
        sizes = np.bincount(band, weights)
        means = (np.bincount(band, weights * each) / sizes for each in (given, self.came_true))
        return CalibrationCurve(*means)

    def by_group(self, groups: np.ndarray) -> Evaluation:
        """The first rule's tallies, given a number from 0 for each of the study's scored rows."""
        rows = replace(self.rows, groups=groups[self.places])
        return evaluate_together([self.trials[0].decisions], rows)[0]


@dataclass(frozen=True, eq=False)
class _Decided:
    """Rows, with each rule's decisions and the first rule's confidence."""

    rows: KnownRows
    places: np.ndarray
    decisions: np.ndarray  # [rule, row]
    given: np.ndarray
    came_true: np.ndarray


def judge(task: Task, procedure: Procedure, prevalence: float | None = None) -> Judgement:
    """Make the rules, and see what they do on unseen rows, at `prevalence` if it is given."""
    rules = procedure(task)
    held_out = _on_held_out_rows(task, list(rules.values()))
    judged, repeats = _cross_validated(task, procedure, list(rules.values())) or (held_out, 0)

    def rows_of(decided: _Decided) -> KnownRows:
        return replace(decided.rows, prevalence=prevalence or decided.rows.prevalence)

    plain = evaluate_together(list(held_out.decisions), rows_of(held_out))
    honest = evaluate_together(list(judged.decisions), rows_of(judged)) if repeats else plain
    trials = map(Trial, rules, rules.values(), honest, plain, judged.decisions)
    weights = np.bincount(judged.places, judged.rows.weights, len(task.table.scored.y))
    return Judgement(
        trials=tuple(trials),
        repeats=repeats,
        rows=rows_of(judged),
        places=judged.places,
        given=_carried_to(prevalence, judged.given, task),
        came_true=judged.came_true,
        cases_by_class=task.table.separate_cases(weights).round(6),
    )


def _carried_to(prevalence: float | None, chances: np.ndarray, task: Task) -> np.ndarray:
    if prevalence is None:
        return chances
    return np.asarray(rebased(chances, task.summary.sources[0].boundary.prevalence, prevalence))


def _on_held_out_rows(task: Task, rules: Sequence[Rule]) -> _Decided:
    weights = task.table.scored.held_out
    rows = task.rows(weights)
    decisions = np.array([rule.decide(task.rows(weights, rule)) for rule in rules])
    return _Decided(rows, np.flatnonzero(weights), decisions, *task.confidence(rules[0], rows))


def _cross_validated(
    task: Task, procedure: Procedure, rules: Sequence[Rule]
) -> tuple[_Decided, int] | None:
    """All cases in all repeats, and the number of those. None if the held-out quarter must do."""
    folds = outer.outer_folds(task.table)
    tasks = _fold_tasks(task)
    try:
        remade = [list(procedure(each).values()) for each in tasks]
    except InputError:  # No rule keeps to the limits on some fold's rows.
        return None
    if {len(each) for each in remade} != {len(rules)}:
        return None
    repeats = len(folds) // outer.PARTS
    pooled = _pooled(task, folds, list(map(_on_held_out_rows, tasks, remade)), repeats)
    every_row = np.ones(len(task.table.scored.y))
    ours, *others = (rule.decide(task.rows(every_row, rule)) for rule in rules)
    # One rule must not get two figures.
    twins = [at for at, theirs in enumerate(others, 1) if np.array_equal(ours, theirs)]
    if twins:
        pooled.decisions[0] = pooled.decisions[twins[0]]
    return (pooled, repeats) if _stands_for(pooled, ours, task) else None


def _stands_for(pooled: _Decided, decisions: np.ndarray, task: Task) -> bool:
    """Whether the folds' first rules take each action about as often as the study's own does.

    They need not: a limit can push some folds' cuts past a long run of tied scores.
    """
    weights, actions = pooled.rows.weights, pooled.rows.shape[1]
    ours, theirs = (
        np.bincount(each, weights, actions) / weights.sum()
        for each in (decisions[pooled.places], pooled.decisions[0])
    )
    cases = task.table.separate_cases(np.bincount(pooled.places, weights, len(decisions))).sum()
    mean = (ours + theirs) / 2
    variance = mean * (1 - mean) / cases
    return bool(((ours - theirs) ** 2 <= _MOST_STANDARD_ERRORS**2 * variance + 1e-12).all())


@per_task(1)
def _fold_tasks(task: Task) -> list[Task]:
    """Each keeps its sorted scores and its calibration for the next metric."""
    return [task_for(fold.table) for fold in outer.outer_folds(task.table)]


def _pooled(
    task: Task, folds: Sequence[outer.OuterFold], parts: Sequence[_Decided], repeats: int
) -> _Decided:
    """The folds' held-out rows one after another, with an entry for each separate case."""
    row_of, weight_of = outer.rows_of_cases(task.table)
    cases = np.concatenate([fold.held_out for fold in folds])
    picks = [
        np.searchsorted(part.places, row_of[fold.held_out])
        for fold, part in zip(folds, parts, strict=True)
    ]

    def joined(arrays: Iterable[Any]) -> np.ndarray:
        return np.concatenate([array[pick] for array, pick in zip(arrays, picks, strict=True)])

    each, first = [part.rows for part in parts], parts[0].rows
    rows = replace(
        first,
        scores={name: joined(rows.scores[name] for rows in each) for name in first.scores},
        chances=None if first.chances is None else joined(rows.chances for rows in each),
        amounts={harm: joined(rows.amounts[harm] for rows in each) for harm in first.amounts},
        y=joined(rows.y for rows in each),
        weights=weight_of[cases] / repeats,
        units=cases if first.units is None else joined(rows.units for rows in each),
    )
    return _Decided(
        rows,
        row_of[cases],
        joined(part.decisions.T for part in parts).T,
        joined(part.given for part in parts),
        joined(part.came_true for part in parts),
    )
