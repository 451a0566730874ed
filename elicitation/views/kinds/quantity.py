"""A quantity: one cost ratio, the margin that it calls for, and the boundary that it lies on."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from elicitation.study.findings.findings import Findings
from elicitation.study.rules.quantity import PlanRule
from elicitation.study.rules.rows import KnownRows
from elicitation.study.wording import Vocabulary
from elicitation.tables import quoted
from elicitation.views.kinds import TaskView
from elicitation.views.kit import charts, words
from elicitation.views.kit.markup import Block, aside, heading, paragraph, sentence_case, table
from elicitation.views.kit.numerals import about, amount, percent, typed
from elicitation.views.result.rule_words import in_words
from metrics import QuantityMetric
from metrics.decisions.tally import Tally

_FEW_ROWS = 100
_UNITS = "miss", "false_alarm"


class View(TaskView):
    LESSON = "quantity"

    def costs(self, findings: Findings) -> list[str]:
        """Without a limit, the plan follows from the costs, so one sentence says both."""
        vocabulary, adopted = findings.vocabulary, findings.adopted
        said = super().costs(findings)[0]
        if not (adopted.relative_costs or adopted.in_money):
            ratio = findings.task.cost_ratio(adopted.metric, None)
            short, over = map(vocabulary.harms.__getitem__, _UNITS)
            units = replace(vocabulary.wording, miss=short, false_alarm=over)
            said = f"{sentence_case(words.trade_off(ratio or 1, units))}."
        plan = f"{vocabulary.actions[0]} {in_words(findings.rule, vocabulary).brief}"
        is_short = np.count_nonzero(_rule(findings).coefficients) <= 2 and not adopted.constraints
        return [f"{said[:-1]}, so {plan}." if is_short else said]

    def picture(self, findings: Findings) -> Iterator[Block]:
        rows, task = findings.judgement.rows, findings.task
        yield _boundary(findings.rule, task, rows, findings.vocabulary, _metric(findings))
        yield aside(
            f"Out of {words.out_of(findings)}, from {len(rows):,} held-out rows. Down and to the "
            "left is better, and all points on the dashed line cost the same."
        )

    def rule_picture(self, rule: Any, task: Any, vocabulary: Vocabulary) -> Iterator[Block]:
        yield _boundary(rule, task, task.sample, vocabulary)

    def the_rule(self, findings: Findings) -> Iterator[Block]:
        """Some forecasts with their plans. The report holds no row, so they are made up."""
        rule, task = _rule(findings), findings.task
        forecasts, plans = rule.examples(task.sample)  # type: ignore[attr-defined]
        verb = sentence_case(findings.vocabulary.actions[0])
        head = ["If the forecast is", *map(typed, forecasts)]
        yield table(
            "The plan at some forecasts",
            head,
            [[verb, *(about(x, 9 if rule.whole else 4) for x in plans)]],
        )

    def plain_text(self, findings: Findings) -> list[str]:
        return [*super().plain_text(findings), _quantile(findings)]

    def where(self, findings: Findings) -> str:
        return f"In {len(findings.judgement.rows):,} held-out rows"

    def firmness(self, findings: Findings) -> Iterator[str]:
        if (rows := len(findings.judgement.rows)) < _FEW_ROWS:
            yield f"The figures rest on only {amount(rows)} held-out rows, so they are rough."
        yield (
            f"The plan is right if {quoted(findings.study.summary.settings.target)} is all that "
            "was wanted. If it stops at what was in stock, as sales do, the plan is too low."
        )

    def in_depth(self, findings: Findings) -> Iterator[Block]:
        yield heading("The metric")
        yield paragraph(
            "As the plan rises, the units short and the units too many trace a convex boundary, "
            f"and the cost ratio is the slope of its tangent. {_quantile(findings)}"
        )


def _rule(findings: Findings) -> PlanRule:
    assert isinstance(findings.rule, PlanRule)
    return findings.rule


def _metric(findings: Findings) -> QuantityMetric:
    assert isinstance(findings.adopted.metric, QuantityMetric)
    return findings.adopted.metric


def _quantile(findings: Findings) -> str:
    quantile = _metric(findings).quantile
    return (
        f"At these costs the best plan is enough in {percent(quantile, 3)} of cases: train any "
        f"regressor with the quantile loss at {about(quantile, 3)}."
    )


def _boundary(
    rule: Any, task: Any, rows: KnownRows, vocabulary: Vocabulary, metric: Any = None
) -> Block:
    def harms(*rules: PlanRule) -> Any:
        tallies = Tally.stack([each.tally(rows) for each in rules]).per(task.total)
        return np.array([tallies.harm(harm) for harm in _UNITS])

    margins = task.model.quantiles(task.sample, np.linspace(0.01, 0.999, 60))
    curve, ours, usual = harms(*map(task.model.rule, margins)), harms(rule), harms(task.model.as_is)
    right, top = 2 * np.hstack([ours, usual, curve[:, 30:31]]).max(axis=1)
    corner = [[curve[0, -1], right + curve[0, 0], right + curve[0, 0]], [top, top, curve[1, 0]]]
    traces = [
        charts.area(
            np.append(curve[0], corner[0]), np.append(curve[1], corner[1]), "What a plan can do"
        ),
        charts.line(*curve),
        charts.dots(usual[0], usual[1], "The forecast itself", charts.GREY, "diamond"),
        charts.dots(ours[0], ours[1], "This rule", charts.ORANGE),
    ]
    if metric:
        (short, over), (x, y) = metric.costs.values(), ours[:, 0]
        ends = [0, x + y * over / short], [y + x * short / over, 0]
        traces.append(charts.line(*ends, "Equal cost", charts.ORANGE, "dash", 1.5))
    across, up = (vocabulary.harms[harm].many for harm in _UNITS)
    alt = f"The boundary of {across} against {up}, with this rule and the forecast itself."
    return charts.chart(alt, traces, charts.Axis(across, (0, right)), charts.Axis(up, (0, top)))
