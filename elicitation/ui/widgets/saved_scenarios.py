"""Saving, opening, adopting and removing scenarios. Nothing is overwritten unasked."""

from dataclasses import replace
from functools import partial
from itertools import count

import streamlit as st

from elicitation.errors import InputError
from elicitation.storage.owner import Owner
from elicitation.study.record import Scenario, Study
from elicitation.study.wording import LONGEST_NAME, checked
from elicitation.tables import quoted
from elicitation.ui import routes
from elicitation.ui.widgets.actions import confirmed, notify
from elicitation.ui.widgets.form import Form
from elicitation.ui.widgets.page import script, show
from elicitation.ui.widgets.scenario_form import ScenarioForm
from elicitation.views.kit.markup import note, when


def offer_to_save(owner: Owner, study: Study, fields: Form, typed: Scenario | None) -> bool:
    """Return whether anything was saved. `typed` is None while the form holds a mistake.

    The buttons are never disabled, since a click may be what sends the mended number.
    """
    name = fields.text(
        "name", "A name for this scenario", max_chars=LONGEST_NAME, placeholder="Optional"
    )
    with st.container(horizontal=True):
        save, adopt = st.button("Save"), st.button("Save and adopt", type="primary")
    if typed is None:
        if save or adopt:
            raise InputError("Nothing was saved.", "Mend the form first.")
        return False
    scenario = replace(typed, name=checked(name, "The name") or _name_for(typed, study))
    if save or adopt:
        fields.update({"saving": (scenario, adopt)})
    asked_for, adopt = fields["saving"] or (None, False)
    settled = _settled(scenario, study) if asked_for == scenario else None
    if settled is None:
        return False
    fields.update({"saving": None})
    if not settled.name:
        st.rerun()
    fields.update({"chosen": settled.name})
    if adopt:
        _adopt(owner, settled)
    owner.save_scenario(settled)
    notify(f"Saved as {quoted(settled.name)}. It is in the table below.")
    return True


def _name_for(typed: Scenario, study: Study, stem: str = "Scenario", first: int = 1) -> str:
    """Return an identical scenario's name, so that a double click saves one, or a free name."""
    saved = {each.name: each for each in study.scenarios}
    twins = (name for name, each in saved.items() if each == replace(typed, name=name))
    free = (name for n in count(first) if (name := f"{stem} {n}") not in saved)
    return next(twins, None) or next(free)


def _settled(scenario: Scenario, study: Study) -> Scenario | None:
    """Return the scenario under the name to save it by, which is empty if the owner cancels.

    If its name is taken, the owner is asked what to do, and the result is None until they answer.
    """
    others = filter(None, (*study.scenarios, study.adopted_scenario))
    replaced = [each for each in others if each.name == scenario.name and each != scenario]
    if not replaced:
        return scenario
    exported = " It is adopted, so replacing it changes the result and the exported rule."
    question = st.empty()
    with question.container():
        taken = f"{quoted(scenario.name)} is saved with other settings."
        show(note(taken + when(study.adopted in replaced, exported)))
        with st.container(horizontal=True):
            copy = _name_for(scenario, study, scenario.name[: LONGEST_NAME - 3], first=2)
            answers = {"Replace it": scenario.name, "Keep both": copy, "Cancel": ""}
            names = [name for answer, name in answers.items() if st.button(answer)]
    if not names:
        return None
    question.empty()
    return replace(scenario, name=names[0])


def _adopt(owner: Owner, scenario: Scenario) -> None:
    owner.adopt(scenario)
    notify(f"Adopted {quoted(scenario.name)}.")
    routes.go("result", study=owner.token)


def manage(owner: Owner, study: Study, fields: Form, form: ScenarioForm, has_experts: bool) -> None:
    """Offer to open, adopt or remove a saved scenario."""
    saved = {scenario.name: scenario for scenario in study.scenarios}

    def open_it(scenario: Scenario) -> None:
        form.load(scenario)
        fields.update({"name": scenario.name, "opened": (fields["opened"] or 0) + 1})

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = fields.select("chosen", "Saved scenario", list(saved), next(iter(saved)), width=320)
        st.button("Open it", on_click=lambda: open_it(saved.get(fields["chosen"], saved[name])))
        if st.button("Adopt it"):
            _adopt(owner, saved[name])
        _offer_to_remove(owner, study, name, has_experts)
    if fields["opened"]:
        script("document.querySelector('.stMain').scrollTo(0, 0)", fields["opened"], "opened")


def _offer_to_remove(owner: Owner, study: Study, name: str, has_experts: bool) -> None:
    warning = f"{quoted(name)} will be removed."
    if study.adopted_scenario and study.adopted_scenario.name == name:
        after = "goes back to the experts' metric" if has_experts else "is left with no result"
        warning = f"{quoted(name)} is adopted. Without it, the study {after}."
    remove, notice = partial(owner.drop_scenario, name), f"Removed {quoted(name)}."
    confirmed("Remove it", warning, "Yes, remove it", remove, notice)
