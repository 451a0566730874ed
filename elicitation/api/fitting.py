"""From a table and a known metric to its best rule."""

from contextlib import nullcontext
from dataclasses import replace
from itertools import permutations
from typing import Any

from elicitation.api.new_study import NewStudy, Words, given
from elicitation.api.results import Result
from elicitation.api.sources import Data, path_of
from elicitation.api.stated import Cost, Stated, options_of, state
from elicitation.errors import InputError, refusals
from elicitation.study.data.settings import Settings
from elicitation.study.data.target import outcome_values, read_outcomes
from elicitation.study.findings.findings import compute_findings
from elicitation.study.kinds import task_for
from elicitation.study.kinds.classes import for_many
from elicitation.study.models.cluster import on_cluster
from elicitation.study.record import Scenario, Study
from elicitation.tables import Table, folded, listed, quoted
from metrics import Constraints, CostMetric, GainMetric, LinearMetric, RatioMetric
from metrics.decisions.decision import Decision, Harm
from metrics.decisions.limits import NO_LIMITS
from metrics.decisions.regret import Metric


def fit(
    data: Data,
    target: str,
    *,
    metric: Any = None,
    cost_ratio: float | None = None,
    miss_cost: Cost | None = None,
    false_alarm_cost: Cost | None = None,
    review_cost: Cost | None = None,
    constraints: Constraints | None = None,
    words: Words | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Result:
    """Find the best rule for a metric that you know, as `whichmetric fit` does.

    Give one of `metric`, `cost_ratio`, and `miss_cost` with `false_alarm_cost`.

    Parameters
    ----------
    data : DataFrame or path
        A pandas or Polars frame, or a file of any form that the command reads.
    target : str
        The column of outcomes.
    metric : metric, name, path or gain matrix
        A `metric.json` also brings its limits, and the columns of its amounts.
    cost_ratio : float
        How many false alarms one miss is as bad as.
    miss_cost, false_alarm_cost, review_cost : float or str
        A number, or the column that holds each case's cost. With `review_cost`, doubtful cases go
        to a person.
    constraints : Constraints, default=None
        Floors and caps that the rule must keep to.
    words : dict, default=None
        The report's title and your domain's words, as for `create_study`.
    scheduler : str, default=None
        The address of a Dask cluster to fit on.
    **options
        The command's other options, with underscores: `positive`, `ignore_outcome`,
        `keep_outcome`, `score`, `reverse`, `probabilities`, `group`, `time`, `weight`,
        `weights_are`, `ignore`, `prevalence`, `model`, `method`, `seed`, `review_at_most`,
        `current_cut` and, for a file, `sheet`, `separator`, `header_row`, `decimal`, `date_order`
        and `encoding`. One that can be repeated takes a value or a list. `type` maps columns to
        types, and `compare` may map columns to their bins. The limits are `recall_at_least`,
        `precision_at_least`, `flag_at_most` and `confidence`, and those between groups `fair_by`,
        `impact_ratio_at_least`, `recall_gap_at_most`, `favourable` and `groups_in_rule`.

    Returns
    -------
    Result

    Examples
    --------
    >>> import pandas as pd
    >>> cases = pd.DataFrame({"risk": [0.1, 0.3, 0.6, 0.9] * 25, "fraud": [0, 0, 1, 1] * 25})
    >>> result = fit(cases, "fraud", score="risk", probabilities=True, cost_ratio=1)
    >>> result.predict(cases.head(4))["flagged"].tolist()
    [0, 0, 1, 1]
    """
    stated = state(metric, cost_ratio, miss_cost, false_alarm_cost, review_cost)
    explicit = constraints or NO_LIMITS
    limits = options_of(stated.constraints & explicit)
    new = NewStudy(data, target, words, stated.options | limits | given(options))

    # All that can be checked is checked first, so that a slip costs no wait.
    new.settings = settings = _with_its_positive(new.settings, stated, new.table)
    outcomes = read_outcomes(new.table, settings)
    classes = outcomes.classes
    _require_same_side(stated.outcomes, classes)
    chosen = _suited(stated.for_classes(len(classes)), classes, outcomes.values)
    caps = _caps_by_index(stated.constraints & explicit, settings, classes)
    held_to = replace(settings.constraints & caps, confidence=settings.confidence)
    scenario = Scenario("As given", chosen, held_to, form=stated.form)

    with on_cluster(scheduler) if scheduler else nullcontext():
        scored, wording, for_report = new.scored()
        task = task_for(scored)
        study = Study(wording, task.summary, adopted=scenario, options=for_report)
        findings = compute_findings(study, task)
    assert findings is not None
    return Result(findings, task, path_of(data))


def _with_its_positive(settings: Settings, stated: Stated, table: Table) -> Settings:
    """Unless a positive outcome is given, take the one that the metric was made for."""
    if settings.positive or not stated.outcomes:
        return settings
    settings = replace(settings, keep_outcome=settings.keep_outcome + stated.outcomes)
    ordinary, kept, _ = outcome_values(table, settings)
    positive = stated.outcomes[1]
    for values in ([positive], positive.split(" or ")):
        if set(map(folded, ordinary + kept)) > set(map(folded, values)):
            return replace(settings, positive=tuple(values))
    return settings


def _require_same_side(made_for: tuple[str, ...], classes: tuple[str, ...]) -> None:
    if list(map(folded, made_for)) == list(map(folded, classes[::-1])):
        raise InputError(
            f"This metric takes {quoted(made_for[1])} as positive, so with {quoted(classes[1])} "
            "its costs would change places.",
            "Leave the positive outcome to the metric, or use another metric.",
            "positive",
        )


def _suited(metric: Metric, classes: tuple[str, ...], in_order: tuple[str, ...]) -> Metric:
    """Return the metric for these classes. `in_order` is the outcome's values, sorted."""
    if len(classes) > 2:
        return for_many(metric, classes)
    if isinstance(metric, RatioMetric | CostMetric):
        return metric
    if isinstance(metric, GainMetric) and metric.is_linear and len(metric.gain) == 2:
        return _as_linear(metric, classes, in_order)
    cause = "This metric is for many classes, but the outcome has two."
    raise InputError(cause, "Use another.", "metric")


def _as_linear(
    matrix: GainMetric, classes: tuple[str, ...], in_order: tuple[str, ...]
) -> LinearMetric:
    """A matrix without class names follows the sorted values, or has pooled negatives first."""
    with refusals("metric"):
        if not matrix.classes and len(in_order) == 2:
            matrix = matrix.for_classes(in_order)
        (cleared, false_alarm), (miss, found) = matrix.for_classes(classes).gain.tolist()
        return LinearMetric.from_costs(miss=found - miss, false_alarm=cleared - false_alarm)


def _caps_by_index(
    limits: Constraints, settings: Settings, classes: tuple[str, ...]
) -> Constraints:
    """Return the caps on harms, with classes as indexes. Refuse one that cannot be had."""
    decision = Decision.of_flags(["review"] * settings.review, settings.amounts)
    harms: dict[Harm, Harm] = {harm: harm for harm in decision.harms}
    if len(classes) > 2:
        pairs = list(permutations(range(len(classes)), 2))
        harms = {(classes[true], classes[taken]): (true, taken) for true, taken in pairs}
        harms |= {pair: pair for pair in pairs}
    for unknown in (harm for harm, _ in limits.harms_at_most if harm not in harms):
        some = listed(list(map(repr, harms)), 6)
        raise InputError(f"This decision has no harm {unknown!r} to cap.", f"Choose among {some}.")
    return Constraints(harms_at_most=tuple((harms[h], cap) for h, cap in limits.harms_at_most))
