"""The tabs under a scenario. Only the open one is worked out."""

from dataclasses import dataclass
from typing import cast

import streamlit as st

from elicitation.storage.owner import Owner
from elicitation.study.findings import fairness, what_if
from elicitation.study.findings.margins import margins
from elicitation.study.findings.scenarios import Outcome, task_under
from elicitation.study.kinds.least_cost import LeastCostTask
from elicitation.study.kinds.task import Task
from elicitation.study.record import Grouping, Study
from elicitation.study.rules.choose_threshold import ThresholdChooser
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.rules.sensitivity import rivals, robustness
from elicitation.study.wording import Vocabulary
from elicitation.tables import Kind, quoted
from elicitation.tables.numbers import as_entered
from elicitation.ui import routes
from elicitation.ui.widgets.form import Form
from elicitation.ui.widgets.page import on_threshold, refusals_shown, show
from elicitation.ui.widgets.scenario_form import ScenarioForm
from elicitation.views.kinds import view_for
from elicitation.views.kit import words
from elicitation.views.kit.markup import aside, paragraph
from elicitation.views.result import groups
from elicitation.views.what_if import review
from elicitation.views.what_if import what_if as views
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
        task, has_a_threshold = self.task, "cut" in self.task.assumptions
        assumed = task_under(task, self.outcome.scenario)
        drawn = list(view_for(task.name).rule_picture(self.outcome.rule, assumed, self.vocabulary))
        every = [
            ("What fairness costs", self._frontiers, task.decision.groups),
            ("The rule", lambda: show(*drawn), drawn),
            ("Boundary", self._boundary, has_a_threshold),
            ("How wrong can we be?", self._robustness, has_a_threshold),
            ("Other metrics", self._rivals, has_a_threshold),
            ("Worth using?", self._baselines, True),
            ("How wrong can we be?", self._margins, isinstance(task, LeastCostTask)),
            ("Groups alike?", self._groups, task.decision.classes > 1),
        ]
        questions = {question: answer for question, answer, applies in every if applies}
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
    def _tuning(self) -> ThresholdChooser:
        return what_if.tuning_under(self.task, self.outcome.scenario)

    def _frontiers(self) -> None:
        goal = self.outcome.constraints.impact_ratio_at_least or groups.FOUR_FIFTHS
        show(*review.frontiers(what_if.frontiers(self.task, self.outcome), goal, self.vocabulary))

    def _boundary(self) -> None:
        cuts = self._tuning.cuts[cast(ThresholdRule, self.outcome.rule).score]
        show(views.picture(self.task, self.outcome, self.experts, self.vocabulary))
        on_threshold(lambda rising: self.form.take_cut(cuts.near(rising)))
        routes.link("learn", "How this works", lesson="feasible")

    def _robustness(self) -> None:
        rule, limits = cast(ThresholdRule, self.outcome.rule), self.outcome.constraints
        aims = task_under(self.task, self.outcome.scenario).aims(limits)
        found = robustness(self._tuning, rule, what_if.cost_ratio(self.outcome) or 0, aims)
        show(*review.robustness(found, bool(limits), self.study.wording))

    def _margins(self) -> None:
        scenario, limits = self.outcome.scenario, self.outcome.constraints
        if not words.is_costs(scenario.metric):
            show(paragraph("A named metric has no costs to be wrong about. Give some to see this."))
            return
        task = cast(LeastCostTask, task_under(self.task, scenario))
        show(*review.margins(margins(task, scenario.metric, limits), bool(limits), self.vocabulary))
        routes.link("learn", "How this works", lesson="costs")

    def _rivals(self) -> None:
        scenario = self.outcome.scenario
        found = rivals(self._tuning, cast(RatioMetric, scenario.metric))
        show(*views.rivals(found, self.outcome, self.vocabulary))

    def _baselines(self) -> None:
        others = what_if.baselines_of(self.task, self.outcome)
        show(*views.baselines(self.outcome, others, self.vocabulary))
        if not self.task.summary.sources or self.task.decision.classes != 2:
            return
        ratio, curve = what_if.cost_ratio(self.outcome), what_if.curve_of(self.task, self.outcome)
        mark = None if ratio is None else 1 / (1 + ratio)
        leaves_out = "The decision curve, which judges the scores alone"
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
        kept = {each.column: each for each in fairness.reported_groupings(self.study, self.task)}
        first, fields = next((name for name in kept if name in columns), columns[0]), self.fields
        with st.container(horizontal=True):
            name, edges = fields.select("group-by", "Group by", columns, first), ""
            column, start = self.task.summary.column(name), kept.get(name, Grouping(name))
            if column.kind is Kind.NUMBER:
                edges = " ".join(as_entered(edge, column.percent) for edge in start.edges)
                edges = fields.text("edges", "Split at", edges, name, placeholder="Such as 30 50")
            usual, actions = self.task.favourable, dict(enumerate(self.vocabulary.actions))
            wanted = usual if start.favourable is None else start.favourable
            wanted = fields.select("wanted", "The decision that people want", actions, wanted, name)
        favourable = None if wanted == usual else wanted
        return Grouping(name, fairness.read_edges(edges, column), favourable)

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
