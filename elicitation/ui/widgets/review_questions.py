"""The tabs under a scenario. Only the open one is worked out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import streamlit as st

from elicitation.storage.owner import Owner
from elicitation.study.findings import fairness, what_if
from elicitation.study.findings.margins import margins
from elicitation.study.findings.scenarios import Outcome, task_under
from elicitation.study.kinds.costed import CostedTask
from elicitation.study.kinds.task import Task
from elicitation.study.record import Grouping, Study
from elicitation.study.rules.choose_threshold import Tuning
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.rules.sensitivity import rivals, robustness
from elicitation.tables import Kind, quoted
from elicitation.tables.entered import as_entered
from elicitation.ui import routes
from elicitation.ui.widgets.kept_fields import KeptFields
from elicitation.ui.widgets.page import chart, refusals_shown, show
from elicitation.ui.widgets.scenario_form import ScenarioForm
from elicitation.views.geometry.boundary_chart import COORDINATES
from elicitation.views.kit import words
from elicitation.views.kit.markup import aside, paragraph
from elicitation.views.report import groups
from elicitation.views.what_if import review
from elicitation.views.what_if import what_if as views
from elicitation.views.what_if.scenario_terms import ScenarioTerms
from metrics import RatioMetric


@dataclass(frozen=True, eq=False)
class ReviewQuestions:
    owner: Owner
    study: Study
    task: Task
    terms: ScenarioTerms
    fields: KeptFields
    form: ScenarioForm
    outcome: Outcome
    experts: what_if.Entry | None

    def draw(self) -> None:
        questions: dict[str, Callable[[], None]] = {
            "Worth using?": self._simpler_rules,
            "How wrong can we be?": self._margins,
        }
        if "cut" in self.task.assumptions:
            questions = {
                "Boundary": self._boundary,
                "How wrong can we be?": self._robustness,
                "Other metrics": self._rivals,
                "Worth using?": self._decision_curve,
            }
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

    def _boundary(self) -> None:
        every = what_if.tuning_under(self.task, replace(self.outcome.scenario, score=None))

        def clicked() -> None:
            for point in st.session_state.boundary.selection.points:
                if values := point.get("customdata"):
                    threshold, index = values
                    self.form.take_cut(list(every.cuts.values())[index].near(threshold))

        quiet = {"horizontal": True, "label_visibility": "collapsed"}
        coordinates = self.fields.choice(st.radio, "axes", "Axes", COORDINATES, **quiet)
        figure = views.boundary(every, self.outcome, self.experts, self.terms, coordinates)
        chart(figure, key="boundary", on_select=clicked, selection_mode="points")
        show(aside("Click a dot on the boundary to try its cut."))
        routes.link("learn", "How this works", lesson="feasible")

    def _robustness(self) -> None:
        rule, limits = cast(ThresholdRule, self.outcome.rule), self.outcome.constraints
        found = robustness(self._tuning, rule, what_if.cost_ratio(self.outcome) or 0, limits)
        show(*review.robustness(found, bool(limits), self.study.wording))

    def _margins(self) -> None:
        scenario, limits = self.outcome.scenario, self.outcome.constraints
        if not words.is_costs(scenario.metric):
            show(
                paragraph("A named metric has no costs to be wrong about. Give costs to see this.")
            )
            return
        found = margins(cast(CostedTask, task_under(self.task, scenario)), scenario.metric, limits)
        show(*review.margins(found, bool(limits), self.terms.harms))
        routes.link("learn", "How this works", lesson="costs")

    def _rivals(self) -> None:
        scenario = self.outcome.scenario
        found = rivals(self._tuning, cast(RatioMetric, scenario.metric))
        show(*views.rivals(found, self.outcome, self.terms))

    def _simpler_rules(self) -> None:
        show(*views.simpler(what_if.beside_simpler(self.task, self.outcome), self.terms))
        if self.task.summary.sources:
            with st.expander("The decision curve, which leaves amounts and reviews aside"):
                self._decision_curve()

    def _decision_curve(self) -> None:
        ratio = what_if.cost_ratio(self.outcome)
        mark = None if ratio is None else 1 / (1 + ratio)
        curve = what_if.curve_of(self.task, self.outcome)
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
            *groups.groups(found, self.study.wording, task.actions),
            aside(f"These are the {rows} that rules are chosen on, at their own prevalence."),
        )
        self._offer_to_report(grouping)

    def _ask_grouping(self, columns: list[str]) -> Grouping:
        fields, kept = self.fields, {each.column: each for each in self.study.options.compare}
        fields.start_at("group-by", next((name for name in kept if name in columns), columns[0]))
        with st.container(horizontal=True):
            name = fields.field(st.selectbox, "group-by", "Group by", columns)
            column, start = self.task.summary.column(name), kept.get(name, Grouping(name))
            edges, wanted = f"edges-{columns.index(name)}", f"favourable-{columns.index(name)}"
            fields.start_at(edges, " ".join(as_entered(e, column.percent) for e in start.edges))
            if column.kind is Kind.NUMBER:
                fields.field(st.text_input, edges, "Split at", placeholder="Such as 30 50 65")
            default = self.task.favourable
            fields.start_at(wanted, default if start.favourable is None else start.favourable)
            actions = dict(enumerate(self.terms.actions))
            label = "The decision that people want"
            favourable = fields.choice(st.selectbox, wanted, label, actions, index=default)
        favourable = None if favourable == default else favourable
        return Grouping(name, fairness.read_edges(fields[edges], column), favourable)

    def _offer_to_report(self, grouping: Grouping) -> None:
        """Each label is a button of its own, so a double click cannot undo the first."""
        kept = self.study.options.compare
        others = tuple(each for each in kept if each.column != grouping.column)
        with st.container(horizontal=True, vertical_alignment="center"):
            add = st.button("Put this in the report", disabled=grouping in kept)
            drop = kept != others and st.button("Take it out")
            if kept:
                show(
                    aside(
                        f"The report compares by {words.joined([quoted(g.column) for g in kept])}."
                    )
                )
        if add or drop:
            self.owner.set_options(compare=(*others, grouping) if add else others)
            st.rerun()
