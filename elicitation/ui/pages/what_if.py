"""Type in costs or move the assumptions, see the rule follow, and save or adopt the scenario."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, cast

import streamlit as st

from elicitation.errors import InputError
from elicitation.storage.owner import Owner
from elicitation.study.findings import fairness, what_if
from elicitation.study.findings.margins import margins
from elicitation.study.findings.scenarios import Outcome, run_scenario, task_under
from elicitation.study.kinds.least_cost import LeastCostTask
from elicitation.study.kinds.task import Task
from elicitation.study.record import Grouping, Scenario, Study
from elicitation.study.rules.choose_threshold import ThresholdChooser
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.rules.sensitivity import rivals, robustness
from elicitation.study.wording import LONGEST_NAME, Vocabulary, checked
from elicitation.tables import Kind, quoted
from elicitation.tables.notation import as_entered
from elicitation.ui import routes
from elicitation.ui.widgets.actions import action, confirmed, notify
from elicitation.ui.widgets.form import Form
from elicitation.ui.widgets.page import (
    on_threshold,
    open_study,
    refusals_shown,
    scroll_to_top,
    show,
)
from elicitation.ui.widgets.scenario_form import ScenarioForm
from elicitation.views.kinds import view_for
from elicitation.views.kit import words
from elicitation.views.kit.markup import aside, heading, note, paragraph, title, when
from elicitation.views.result import groups
from elicitation.views.what_if import review
from elicitation.views.what_if import what_if as views
from metrics import RatioMetric

_CLASSES_BESIDE_RESULTS = 5


def page() -> None:
    owner, study = open_study("what-if")
    task, fields = owner.task(), Form.kept(f"what-if-{owner.token}")
    vocabulary, form = task.vocabulary(study.wording), ScenarioForm(task, study.wording, fields)
    experts = what_if.experts_scenario(study, task)
    source = "the stated costs" if task.stated_metric else "the experts' metric"
    start, is_stated = study.adopted_scenario or experts or form.blank, bool(task.stated_metric)

    def in_a_year(scenario: Scenario) -> Scenario:
        return replace(scenario, volume=scenario.volume or study.options.volume)

    form.follow(in_a_year(start), exact=start is not experts or is_stated)

    whole = st.container(key="wide")
    if len(vocabulary.classes) > _CLASSES_BESIDE_RESULTS:
        controls, effects = whole.container(), whole.container()
    else:
        controls, effects = whole.columns([1, 1.5 if "matrix" in task.forms else 2.6], gap="large")
    outcome = typed = None
    with controls:
        show(title("What if"))
        if not (experts or study.scenarios):
            show(aside("Know your costs? Put them in and adopt the rule. No interview is needed."))
        try:
            outcome = run_scenario(task, form.ask())
            typed = outcome.scenario
        except InputError as error:
            with effects:
                show(note(error, "error"))
        with refusals_shown():
            _offer_to_save(owner, study, fields, typed)
        if experts:
            again: Any = partial(form.load, in_a_year(experts), is_stated)
            st.button(f"↺ Start again from {source}", on_click=again, type="tertiary")
    if outcome:
        with effects, refusals_shown():
            theirs = what_if.experts_entry(task, outcome, experts) if experts else None
            show(*views.summary(task, outcome, theirs, vocabulary))
            _Tabs(owner, study, task, vocabulary, fields, form, outcome, theirs).draw()
            show(aside(views.basis(study, task, outcome, vocabulary)))
    with refusals_shown():
        if saved := what_if.saved_scenarios(study, task, typed):
            show(heading("Scenarios"), *views.saved_scenarios(saved, vocabulary))
        if study.scenarios:
            _manage(owner, study, fields, form, when(experts, source))
        if experts and study.adopted_scenario:
            notice = f"The result follows {source} again."
            action(f"Go back to {source}", lambda: owner.adopt("median"), notice)


def _offer_to_save(owner: Owner, study: Study, fields: Form, typed: Scenario | None) -> None:
    """The buttons are never disabled, since a click may be what sends a mended number."""
    label = "A name for this scenario"
    name = fields.text("name", label, max_chars=LONGEST_NAME, placeholder="Optional")
    with st.container():
        scenario = typed and _named(typed, checked(name, "The name"), study)

    def save(adopt: bool = False) -> None:
        if scenario is None:
            raise InputError("Nothing was saved.", "Mend the form first.")
        fields.update({"chosen": scenario.name})
        if adopt:
            _adopt(owner, scenario)
        owner.save_scenario(scenario)
        notify(f"Saved as {quoted(scenario.name)}. It is in the table below.")

    with st.container(horizontal=True):
        action("Save", save, of=scenario)
        if st.button("Save and adopt", type="primary"):
            save(adopt=True)


def _named(typed: Scenario, name: str, study: Study) -> Scenario:
    """Return the scenario under a name that overwrites no other, unless the owner asks for that."""
    saved = {each.name: each for each in (*study.scenarios, study.adopted_scenario) if each}
    twins = [known for known, each in saved.items() if each == replace(typed, name=known)]
    if name and (name in twins or name not in saved):
        return replace(typed, name=name)
    numbered = (f"{name[: LONGEST_NAME - 3] or 'Scenario'} {n}" for n in count(1 + bool(name)))
    free = twins[0] if twins else next(each for each in numbered if each not in saved)
    if name:
        exported = when(study.adopted == saved[name], " To replace it changes the result.")
        show(note(f"{quoted(name)} has other settings, so this will be {quoted(free)}.{exported}"))
        free = name if st.checkbox("Replace it instead", key=f"replace-{saved[name]}") else free
    return replace(typed, name=free)


def _adopt(owner: Owner, scenario: Scenario) -> None:
    owner.adopt(scenario)
    notify(f"Adopted {quoted(scenario.name)}.")
    routes.go("result", study=owner.token)


def _manage(owner: Owner, study: Study, fields: Form, form: ScenarioForm, source: str) -> None:
    """Offer to open, adopt or remove a saved scenario. `source` names the fallback metric."""
    saved = {scenario.name: scenario for scenario in study.scenarios}

    def open_it() -> None:
        form.load(scenario := saved.get(fields["chosen"], saved[name]))
        fields.update({"name": scenario.name, "opened": (fields["opened"] or 0) + 1})

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = fields.select("chosen", "Saved scenario", list(saved), next(iter(saved)), width=320)
        st.button("Open it", on_click=open_it)
        if st.button("Adopt it"):
            _adopt(owner, saved[name])
        warning = f"{quoted(name)} will be removed."
        if study.adopted_scenario and study.adopted_scenario.name == name:
            after = f"goes back to {source}" if source else "is left with no result"
            warning = f"{quoted(name)} is adopted. Without it, the study {after}."
        remove = partial(owner.drop_scenario, name)
        confirmed("Remove it", warning, "Yes, remove it", remove, f"Removed {quoted(name)}.")
    scroll_to_top(again_for=fields["opened"], key="opened")


@dataclass(frozen=True, eq=False)
class _Tabs:
    """The questions under a scenario. Only the open one is worked out."""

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
        thresholds = self._tuning.by_score[cast(ThresholdRule, self.outcome.rule).score]
        show(views.picture(self.task, self.outcome, self.experts, self.vocabulary))
        on_threshold(lambda rising: self.form.take_threshold(thresholds.near(rising)))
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
        label = "The decision curve, which judges the scores alone"
        with st.expander(label) if mark is None else st.container():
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
        """Adding and removing are two buttons, so a double click cannot undo its own first half."""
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
