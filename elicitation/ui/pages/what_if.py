"""Type in costs or move the assumptions, and see the rule follow."""

import streamlit as st

from elicitation.errors import InputError
from elicitation.study.findings import what_if
from elicitation.study.findings.scenarios import run_scenario
from elicitation.study.record import Scenario, Study
from elicitation.ui.widgets.actions import action
from elicitation.ui.widgets.form import Form
from elicitation.ui.widgets.page import open_study, refusals_shown, show
from elicitation.ui.widgets.review_questions import ReviewQuestions
from elicitation.ui.widgets.saved_scenarios import manage, offer_to_save
from elicitation.ui.widgets.scenario_form import ScenarioForm
from elicitation.views.kit.markup import aside, heading, note, title
from elicitation.views.what_if import what_if as views

_CLASSES_BESIDE_RESULTS = 5


def page() -> None:
    owner, study = open_study("what-if")
    task, fields = owner.task(), Form.kept(f"what-if-{owner.token}", at_once=True)
    vocabulary, form = task.vocabulary(study.wording), ScenarioForm(task, study.wording, fields)
    experts = what_if.experts_scenario(study, task)
    _begin(form, fields, study, experts)

    whole = st.container(key="wide")
    if len(vocabulary.classes) > _CLASSES_BESIDE_RESULTS:
        controls, effects = whole.container(), whole.container()
    else:
        controls, effects = whole.columns([1, 1.5 if "matrix" in task.forms else 2.6], gap="large")
    outcome, refusal = None, None
    with controls:
        show(title("What if"))
        if not (experts or study.scenarios):
            show(aside("Know your costs? Put them in and adopt the rule. No interview is needed."))
        form.draw()
        try:
            outcome = run_scenario(task, form.read())
        except InputError as error:
            refusal = error
        with refusals_shown():
            if offer_to_save(owner, study, fields, outcome.scenario if outcome else None):
                study = owner.study()
        if experts:
            again = "↺ Start again from the experts' answers"
            st.button(again, on_click=form.load, args=(experts, False), type="tertiary")
    with effects, refusals_shown():
        if outcome is None:
            show(note(refusal, "error"))
        else:
            theirs = what_if.experts_entry(task, outcome, experts) if experts else None
            show(*views.summary(task, outcome, theirs, vocabulary))
            ReviewQuestions(owner, study, task, vocabulary, fields, form, outcome, theirs).draw()
            show(aside(views.basis(study, task, outcome, vocabulary)))
    with refusals_shown():
        if saved := what_if.saved_scenarios(study, task, outcome.scenario if outcome else None):
            show(heading("Scenarios"), *views.saved_scenarios(saved, vocabulary))
        if study.scenarios:
            manage(owner, study, fields, form, experts is not None)
        if experts and study.adopted_scenario:
            notice = "The result follows the experts' metric again."
            action("Go back to the experts' metric", lambda: owner.adopt("median"), notice)


def _begin(form: ScenarioForm, fields: Form, study: Study, experts: Scenario | None) -> None:
    """Open the form on the adopted metric, and follow that until the owner changes a field."""
    start = study.adopted_scenario or experts or form.blank
    if fields["began-at"] == start:
        return
    if fields["began-at"] is None or _typed(form) == fields["began-as"]:
        form.load(start, exact=start is not experts)
        fields.update({"began-as": _typed(form)})
    fields.update({"began-at": start})


def _typed(form: ScenarioForm) -> Scenario | None:
    try:
        return form.read()
    except InputError:
        return None
