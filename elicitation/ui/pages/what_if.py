"""Type in costs or move the assumptions, see the rule follow, and save or adopt the scenario."""

from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import streamlit as st

from elicitation.errors import InputError
from elicitation.storage.owner import Owner
from elicitation.study.findings import what_if
from elicitation.study.findings.scenarios import run_scenario
from elicitation.study.record import Scenario, Study
from elicitation.study.wording import LONGEST_NAME, checked
from elicitation.tables import quoted
from elicitation.ui import routes
from elicitation.ui.widgets.actions import action, confirmed, notify
from elicitation.ui.widgets.form import Form
from elicitation.ui.widgets.page import open_study, refusals_shown, scroll_to_top, show
from elicitation.ui.widgets.scenario_form import ScenarioForm
from elicitation.ui.widgets.what_if_tabs import ReviewQuestions
from elicitation.views.kit.markup import aside, heading, note, title, when
from elicitation.views.what_if import what_if as views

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
            ReviewQuestions(owner, study, task, vocabulary, fields, form, outcome, theirs).draw()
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
    """Offer to open, adopt or remove a saved scenario. `source` is what the result else follows."""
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
