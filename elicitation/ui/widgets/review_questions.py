"""The tabs under a scenario. Only the open one is worked out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import streamlit as st

from elicitation.storage.owner import Owner
from elicitation.study.findings import fairness, what_if
from elicitation.study.findings.margins import margins
from elicitation.study.findings.scenarios import Outcome, task_under
from elicitation.study.kinds.least_cost import LeastCostTask
from elicitation.study.kinds.stakes import StakesTask
from elicitation.study.kinds.task import Task
from elicitation.study.record import Grouping, Study
from elicitation.study.rules.bands import MovingBands
from elicitation.study.rules.choose_threshold import Tuning
from elicitation.study.rules.rules import LeastCostRule, ThresholdRule
from elicitation.study.rules.sensitivity import rivals, robustness
from elicitation.study.wording import Vocabulary
from elicitation.tables import Kind, quoted
from elicitation.tables.entered import as_entered
from elicitation.ui import routes
from elicitation.ui.widgets.form import Form
from elicitation.ui.widgets.page import on_threshold, refusals_shown, show
from elicitation.ui.widgets.scenario_form import ScenarioForm
from elicitation.views.kinds.stakes import thresholds_by_amount
from elicitation.views.kit import words
from elicitation.views.kit.markup import aside, paragraph
from elicitation.views.result import groups
from elicitation.views.what_if import review
from elicitation.views.what_if import what_if as views
from elicitation.views.what_if.frontiers import frontiers
from metrics import RatioMetric


@dataclass(frozen=True, eq=False)
class ReviewQuestions:
    owner: Owner
    study: Study
    task: Task
    vocabulary: Vocabulary
    fields: Form
    form: ScenarioForm
    outcome: Outcome
    experts: what_if.Entry | None

    def draw(self) -> None:
        questions: dict[str, Callable[[], None]] = {}
        if self.task.decision.groups:
            questions["What fairness costs"] = self._frontiers
        if self._moving_bands:
            questions["Thresholds"] = self._thresholds
        if "cut" in self.task.assumptions:
            questions["Boundary"] = self._boundary
            questions["How wrong can we be?"] = self._robustness
            questions["Other metrics"] = self._rivals
            questions["Worth using?"] = self._baselines
        else:
            questions |= {"Worth using?": self._baselines, "How wrong can we be?": self._margins}
        questions["Groups alike?"] = self._groups
        last = self.fields["question"] if self.fields["question"] in questions else None
        if st.session_state.get("question") not in questions:
            st.session_state.question = last or next(iter(questions))
        tabs = st.tabs(list(questions), key="question", on_change="rerun")
        for tab, (question, answer) in zip(tabs, questions.items(), strict=True):
            if tab.open:
                self.fields.update({"question": question})
                with tab, refusals_shown():
                    answer()

    @property
    def _tuning(self) -> Tuning:
        return what_if.tuning_under(self.task, self.outcome.scenario)

    @property
    def _moving_bands(self) -> MovingBands | None:
        task, rule = task_under(self.task, self.outcome.scenario), self.outcome.rule
        return (
            task.moving_bands(cast(LeastCostRule, rule)) if isinstance(task, StakesTask) else None
        )

    def _frontiers(self) -> None:
        goal = self.outcome.constraints.impact_ratio_at_least or groups.FOUR_FIFTHS
        show(*frontiers(*what_if.frontiers(self.task, self.outcome), goal, self.vocabulary))

    def _thresholds(self) -> None:
        if bands := self._moving_bands:
            show(
                *thresholds_by_amount(
                    cast(LeastCostRule, self.outcome.rule), bands, self.vocabulary
                )
            )

    def _boundary(self) -> None:
        cuts = self._tuning.cuts[cast(ThresholdRule, self.outcome.rule).score]
        show(views.picture(self.task, self.outcome, self.experts, self.vocabulary))
        on_threshold(lambda rising: self.form.take_cut(cuts.near(rising)))
        routes.link("learn", "How this works", lesson="feasible")

    def _robustness(self) -> None:
        rule, limits = cast(ThresholdRule, self.outcome.rule), self.outcome.constraints
        found = robustness(
            self._tuning,
            rule,
            what_if.cost_ratio(self.outcome) or 0,
            task_under(self.task, self.outcome.scenario).aims(limits),
        )
        show(*review.robustness(found, bool(limits), self.study.wording))

    def _margins(self) -> None:
        scenario, limits = self.outcome.scenario, self.outcome.constraints
        if not words.is_costs(scenario.metric):
            show(
                paragraph("A named metric has no costs to be wrong about. Give costs to see this.")
            )
            return
        found = margins(
            cast(LeastCostTask, task_under(self.task, scenario)), scenario.metric, limits
        )
        show(*review.margins(found, bool(limits), self.vocabulary.harms))
        routes.link("learn", "How this works", lesson="costs")

    def _rivals(self) -> None:
        scenario = self.outcome.scenario
        found = rivals(self._tuning, cast(RatioMetric, scenario.metric))
        show(*views.rivals(found, self.outcome, self.vocabulary))

    def _baselines(self) -> None:
        show(
            *views.baselines(
                self.outcome, what_if.baselines_of(self.task, self.outcome), self.vocabulary
            )
        )
        if not self.task.summary.sources:
            return
        ratio, curve = what_if.cost_ratio(self.outcome), what_if.curve_of(self.task, self.outcome)
        mark = None if ratio is None else 1 / (1 + ratio)
        leaves_out = "The decision curve, which leaves amounts and reviews aside"
        with st.expander(leaves_out) if mark is None else st.container():
            show(*review.decision_curve(curve, self.study.wording, self.outcome.cases, mark))

    def _groups(self) -> None:
        task, scored = self.task, self.task.table.scored
        columns = fairness.grouping_columns(task.summary)
        if not columns:
            show(paragraph("The table has no other column of categories or numbers to group by."))
            return
        grouping = self._ask_grouping(columns)
        found = fairness.compare_in_study(task, self.outcome.rule, grouping, scored.tuning)
        rows = f"{(scored.tuning > 0).sum():,} of the study's {len(scored.y):,} rows"
        show(
            *groups.groups(found, self.vocabulary),
            aside(f"These are the {rows} that rules are chosen on, at their own prevalence."),
        )
        self._offer_to_report(grouping)

    def _ask_grouping(self, columns: list[str]) -> Grouping:
        fields, kept = (
            self.fields,
            {each.column: each for each in fairness.reported_groupings(self.study, self.task)},
        )
        first = next((name for name in kept if name in columns), columns[0])
        with st.container(horizontal=True):
            name = fields.select("group-by", "Group by", columns, first)
            column, start, edges = (
                self.task.summary.column(name),
                kept.get(name, Grouping(name)),
                "",
            )
            if column.kind is Kind.NUMBER:
                edges = " ".join(as_entered(edge, column.percent) for edge in start.edges)
                edges = fields.text(
                    "edges", "Split at", edges, name, placeholder="Such as 30 50 65"
                )
            usual, actions = self.task.favourable, dict(enumerate(self.vocabulary.actions))
            wanted = usual if start.favourable is None else start.favourable
            wanted = fields.select("wanted", "The decision that people want", actions, wanted, name)
        return Grouping(
            name, fairness.read_edges(edges, column), None if wanted == usual else wanted
        )

    def _offer_to_report(self, grouping: Grouping) -> None:
        """Each label is a button of its own, so a double click cannot undo the first."""
        kept = self.study.options.compare
        others = tuple(each for each in kept if each.column != grouping.column)
        with st.container(horizontal=True, vertical_alignment="center"):
            add = st.button("Put this in the report", disabled=grouping in kept)
            drop = kept != others and st.button("Take it out")
            if columns := words.joined([quoted(each.column) for each in kept]):
                show(aside(f"The report compares by {columns}."))
        if add or drop:
            self.owner.set_options(compare=(*others, grouping) if add else others)
            st.rerun()
