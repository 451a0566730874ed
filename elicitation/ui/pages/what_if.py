"""Move the assumptions, and see the rule follow."""

from dataclasses import replace

import streamlit as st

from elicitation.study.models.dataset import Dataset
from elicitation.study.results import fairness, scenarios
from elicitation.study.results.findings import elicited
from elicitation.study.results.record import Scenario, Study
from elicitation.study.storage.documents import Metric
from elicitation.study.storage.owner import Owner
from elicitation.study.tasks.rules import ThresholdRule
from elicitation.study.tasks.tuning import TwoClassTuning
from elicitation.study.wording import LONGEST_NAME, Wording
from elicitation.ui import routes
from elicitation.ui.widgets.page import chart, choose, open_study, refusals_shown, show
from elicitation.ui.widgets.scenario_form import ask_scenario, take_cut
from elicitation.views import review
from elicitation.views import what_if as views
from elicitation.views.boundary_chart import COORDINATES
from elicitation.views.markup import aside, heading, paragraph, title
from metrics import RatioMetric

_QUESTIONS = "Boundary", "How wrong can we be?", "Other metrics", "Worth using?", "Groups alike?"


def page() -> None:
    owner, study = open_study("what-if")
    dataset, wording, many = owner.dataset(), study.wording, study.scoring.many_classes
    decision, outcome = elicited(study, dataset), None
    experts = decision.metric if decision else None
    controls, effects = st.container(key="wide").columns([1, 1.3 if many else 2.6], gap="large")
    with effects, refusals_shown():
        with controls:
            show(title("What if"))
            scenario = ask_scenario(dataset, experts, wording)
        outcome = scenarios.play(dataset, scenario)
        show(*(views.by_class if many else views.summary)(dataset, outcome, experts, wording))
        if not many:
            _review(dataset, outcome, experts, wording)
    with refusals_shown():
        _keep(owner, study, outcome.scenario if outcome else None)
    show(aside("This page uses the out-of-fold scores. The held-out rows serve only the result."))


def _review(
    dataset: Dataset, outcome: scenarios.Outcome, experts: Metric | None, wording: Wording
) -> None:
    scenario, rule, metric = outcome.scenario, outcome.rule, outcome.scenario.metric
    assert isinstance(rule, ThresholdRule)
    tuning = scenarios.tuning_for(dataset, scenario)
    ratio = scenarios.cost_ratio(outcome)
    tabs = st.tabs(_QUESTIONS, key="question", on_change="rerun")
    opened = next(i for i, tab in enumerate(tabs) if tab.open)
    with tabs[opened]:
        if opened == 0:
            coordinates = choose(
                st.radio, "Axes", COORDINATES, horizontal=True, label_visibility="collapsed"
            )
            figure = views.boundary(dataset, outcome, experts, wording, coordinates)
            chart(
                figure, key="boundary", on_select=lambda: _clicked(tuning), selection_mode="points"
            )
            show(aside("Click a dot on the boundary to try its cut."))
        elif opened == 1:
            show(*review.robustness(tuning, rule, ratio, wording))
        elif opened == 2:
            judge, whose = (experts, "the experts'") if experts else (metric, "your")
            assert isinstance(judge, RatioMetric)
            show(
                *review.rivals(tuning.only(scenario.score), judge, whose, scenario.volume, wording)
            )
        elif opened == 3:
            show(*review.decision_curve(tuning.only(scenario.score), ratio, wording))
        elif columns := fairness.grouping_columns(dataset.scoring):
            show(*review.by_group(dataset, st.selectbox("Group by", columns), rule, wording))
        else:
            show(paragraph("The table has no other column of categories or numbers to group by."))


def _clicked(tuning: TwoClassTuning) -> None:
    for point in st.session_state.boundary.selection.points:
        if values := point.get("customdata"):
            take_cut(tuning, *values)


def _keep(owner: Owner, study: Study, scenario: Scenario | None) -> None:
    show(heading("Scenarios"))
    with st.form("save", clear_on_submit=True, border=False), refusals_shown():
        row = st.container(horizontal=True, vertical_alignment="bottom")
        name = row.text_input("A name for what is shown above", max_chars=LONGEST_NAME).strip()
        name = name or next(
            f"Scenario {n}"
            for n in range(1, 99)
            if all(s.name != f"Scenario {n}" for s in study.scenarios)
        )
        save = row.form_submit_button("Save", disabled=scenario is None)
        adopt = row.form_submit_button("Save and adopt", type="primary", disabled=scenario is None)
        if scenario and adopt:
            owner.adopt(replace(scenario, name=name))
            routes.go("result", study=owner.token)
        if scenario and save:
            owner.save_scenario(replace(scenario, name=name))
            st.rerun()
    if study.scenarios:
        show(*views.side_by_side(owner.dataset(), study.scenarios, study.adopted, study.wording))
        saved = {scenario.name: scenario for scenario in study.scenarios}
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = saved[st.selectbox("Saved scenario", saved)]
            if st.button("Adopt it"):
                owner.adopt(chosen)
                routes.go("result", study=owner.token)
            if st.button("Remove it"):
                owner.drop_scenario(chosen.name)
                st.rerun()
    if isinstance(study.adopted, Scenario) and st.button("Go back to the experts' metric"):
        owner.adopt("median")
        st.rerun()
