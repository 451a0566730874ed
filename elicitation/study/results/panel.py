"""What several experts said: where they differ, and two ways to settle it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import chdtrc

from elicitation.search.interview import Interview
from elicitation.search.questions import Choice
from elicitation.study.models.dataset import Dataset
from elicitation.study.models.scored import DataSummary
from elicitation.study.results.record import Sitting, Study
from elicitation.study.storage.documents import Metric
from elicitation.study.tasks.rules import regret
from metrics import GainMetric, LinearMetric

_TOO_FAST_SECONDS, _ONE_SIDED_AFTER, _Z_90 = 2.0, 8, 1.645


@dataclass(frozen=True)
class Member:
    sitting: Sitting
    interview: Interview

    @property
    def finished(self) -> bool:
        return bool(self.interview.replies()) and self.interview.turn is None

    @property
    def counts(self) -> bool:
        return self.finished and not self.sitting.left_out

    @property
    def flags(self) -> tuple[str, ...]:
        """Reasons to look twice at these answers."""
        interview, pace = self.interview, self.sitting.pace
        choices = [reply.choice for reply in interview.replies()]
        enough, failed = len(choices) >= _ONE_SIDED_AFTER, len(interview.failed_checks)
        signs = {
            "missed the practice question": interview.missed_practice,
            f"failed {failed} check{'s' * (failed > 1)}": failed,
            "always picked one side": enough and len(set(choices) - {Choice.EQUAL}) == 1,
            "always said “about the same”": enough and set(choices) == {Choice.EQUAL},
            "answered too fast to have read": pace is not None and pace < _TOO_FAST_SECONDS,
        }
        return tuple(sign for sign, seen in signs.items() if seen)


@dataclass(frozen=True)
class Settlement:
    """One cost ratio for each boundary, and each counted expert's regret under its rule."""

    ratios: tuple[float, ...]
    metric: Metric
    regrets: tuple[float, ...]


@dataclass(frozen=True)
class Panel:
    """`disagree` is whether experts differ by more than their own ranges explain.

    `changed` is the share of cases that the two experts farthest apart decide differently.
    """

    members: tuple[Member, ...]
    median: Settlement | None = None
    least_regret: Settlement | None = None
    disagree: bool = False
    changed: float = 0.0

    @property
    def counted(self) -> list[Member]:
        return [member for member in self.members if member.counts]


def metric_of_ratios(scoring: DataSummary, ratios: np.ndarray) -> Metric:
    if not scoring.many_classes:
        return LinearMetric.from_costs(float(ratios[0]), 1)
    costs = np.ones(len(scoring.classes))
    costs[[leg.label for leg in scoring.legs]] = ratios
    return GainMetric.from_miss_costs(costs)


@lru_cache(2)
def panel_of(study: Study, dataset: Dataset) -> Panel:
    invited = (sitting for sitting in study.sittings if sitting.steps or not sitting.own)
    members = tuple(Member(sitting, study.interview(sitting)) for sitting in invited)
    counted = [member.interview for member in members if member.counts]
    if not counted:
        return Panel(members)
    scoring, tuning = study.scoring, dataset.tuning
    logs = np.log([[estimate.cost_ratio for estimate in each.estimates] for each in counted])
    metrics = [
        metric_of_ratios(scoring, np.exp(row)) if first.is_linear else first
        for first, row in zip((each.estimates[0].metric for each in counted), logs, strict=True)
    ]
    if len(counted) == 1:
        ratios = tuple(estimate.cost_ratio for estimate in counted[0].estimates)
        alone = Settlement(ratios, metrics[0], (0.0,))
        return Panel(members, alone, alone)

    # The median comes first, then ever longer steps from it towards each extreme expert.
    median, extremes = np.median(logs, axis=0), sorted({*logs.argmin(0), *logs.argmax(0)})
    steps = np.linspace(0, 1, 60 // len(extremes) + 1)[1:]
    tried = np.exp([median, *(median + t * (logs[i] - median) for t in steps for i in extremes)])
    options = [metric_of_ratios(scoring, ratios) for ratios in tried]
    matrices = np.array([tuning.matrix(tuning.best(option)) for option in options])
    rules = [tuning.best(metric) for metric in metrics]
    regrets = np.transpose(
        [regret(m, matrices, tuning.matrix(rule)) for m, rule in zip(metrics, rules, strict=True)]
    )
    by_median, by_regret = (
        Settlement(tuple(tried[i].tolist()), options[i], tuple(regrets[i].tolist()))
        for i in (0, int(np.argmin(np.nan_to_num(regrets, nan=np.inf).max(axis=1))))
    )
    changed = max(tuning.changed(rules[i], rules[j]) for i in extremes for j in extremes)
    return Panel(members, by_median, by_regret, _disagree(counted, logs), changed)


def _disagree(interviews: list[Interview], logs: np.ndarray) -> bool:
    """Cochran's Q at the 5% level, on log cost ratios with their intervals as standard errors."""
    intervals = np.log([[estimate.interval for estimate in each.estimates] for each in interviews])
    weights = (2 * _Z_90 / np.maximum(np.ptp(intervals, axis=2), 1e-3)) ** 2
    q = (weights * (logs - np.average(logs, axis=0, weights=weights)) ** 2).sum()
    return bool(chdtrc((len(logs) - 1) * logs.shape[1], q) < 0.05)
