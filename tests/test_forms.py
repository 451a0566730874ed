"""What the owner's forms make of typed values. Without a server, Streamlit draws nothing."""

import pytest

from elicitation.errors import InputError
from elicitation.study import examples
from elicitation.study.data.actions import Action
from elicitation.study.data.cases import examine
from elicitation.study.kinds import task_for
from elicitation.study.record import Scenario
from elicitation.study.wording import Actions, Noun, Wording
from elicitation.tables import read_table
from elicitation.ui import session
from elicitation.ui.widgets.form import Form, Typed
from elicitation.ui.widgets.scenario_form import ScenarioForm
from elicitation.ui.widgets.settings_form import SettingsForm
from elicitation.ui.widgets.wording_form import ask_wording, usual_nouns
from elicitation.views.set_up import data
from metrics import CostMetric
from tests.studies import csv, grades, patients, task_on

OFFER, TABLE = "Wait or make an offer", "Actions from a table of costs"


def form_with(values, about=None, **others):
    """`others` are the values that are kept for what they are `about`."""
    session.begin_run("A test")
    form = Form(Typed())
    form.update(values)
    form.update(others, about)
    return form


def set_up(frame, values, about=None, **others):
    return SettingsForm(form_with(values, about, **others), read_table(csv(frame)))


def test_a_cost_is_a_number_a_column_or_left_to_the_experts():
    typed = {f"{OFFER}/offer/cost": "marker", f"{OFFER}/offer/stops": "1 in 5", "cap/offer": "10"}
    typed |= {"way": OFFER, "miss": "age", "lost": "60", f"{OFFER}/call/needless": 1}
    typed[f"{OFFER}/call/needless/known"] = "12,5"
    settings = set_up(patients(), typed, OFFER, names="wait, offer,call, ").settings()
    assert settings.actions[1:] == (
        Action("offer", 0.2, "marker", 0, True),
        Action("call", 1, None, 12.5, False),
    )
    assert (settings.amount, settings.at_most) == ("age", (("offer", 0.1),))
    assert dict(settings.known) == {"missed_amount": 0.6, "miss": 0}


def test_renaming_pass_and_flag_keeps_a_study_plain():
    way = "Flag it or not, with costs or amounts"
    fields = set_up(patients(), {"way": way}, way, names="pay, audit")
    assert fields.settings() == set_up(patients(), {}).settings()
    assert fields.words == {"actions": Actions(passing="pay", flagging="audit")}


def test_experts_can_be_asked_the_share_of_two_columns_beside_a_review():
    way = "Approve, refer or decline"
    typed = {"way": way, f"{way}/refer/stops": "100", "cap/refer": "10", "miss": "age"}
    fields = set_up(patients(), typed | {"false_alarm_amount": "marker"})
    settings = fields.settings()
    assert settings.amounts == {"missed_amount": "age", "false_alarm_amount": "marker"}
    assert (settings.review, settings.known_costs) == (True, {"miss": 0})
    assert settings.constraints.harms_at_most == (("review", 0.1),)
    assert fields.words == {"actions": Actions("approve", "refer", "decline")}


def test_ready_made_actions_come_with_nouns():
    settings = set_up(patients(), {"way": "Allow, warn, review or remove"}).settings()
    assert usual_nouns(settings.decision) == {
        "false_alarm": Noun("needless removal", "needless removals"),
        "harms": (("needless warn", Noun("needless warning", "needless warnings")),),
    }


@pytest.mark.parametrize(
    ("names", "said"),
    [
        ("a, b, A", "twice"),
        ("a, a", "twice"),
        ("a", "only one"),
        (",".join("abcdefg"), "7 actions"),
    ],
)
def test_a_wrong_list_of_actions_is_refused(names, said):
    with pytest.raises(InputError, match=said):
        set_up(patients(), {"way": OFFER}, OFFER, names=names).settings()


@pytest.mark.parametrize(
    ("frame", "typed", "about", "others"),
    [
        (grades(), {}, None, {}),
        (grades(), {}, "grade", {"positive": ["11", "9"]}),
        (
            patients().assign(old=lambda f: f.age > 50),
            {"target": None, "labels": ["ill", "old"]},
            None,
            {},
        ),
    ],
)
def test_the_cost_table_starts_with_the_outcome_s_own_rows(frame, typed, about, others):
    settings = set_up(frame, typed | {"way": TABLE}, about, **others).settings()
    cases = examine(read_table(csv(frame)), settings)
    assert set(cases.settings.decision.harms) == set(cases.settings.known_costs)
    assert ask_wording(form_with({}), Wording(), cases.settings, cases.classes) == Wording()


def test_a_number_is_a_quantity_only_if_the_owner_says_so():
    assert not set_up(patients(), {"target": "age"}).settings().quantity
    settings = set_up(patients(), {"target": "age", "quantity": True, "short": "5"}).settings()
    assert (settings.quantity, settings.at_most) == (True, (("short", 0.05),))


def test_what_if_keeps_known_costs_unless_others_are_wanted():
    actions = Action("wait"), Action("offer", 0.25, cost=1234.5)
    task, fields = task_on(patients(), scores=("risk",), actions=actions), form_with({})
    form = ScenarioForm(task, Wording(), fields)
    form.load(form.blank, exact=False)
    fields.update({"harm-miss": "9000", "harm-offer": "7"})
    assert form.ask().metric.costs == {"miss": 9000, "offer": 1234.5}
    other = CostMetric({"miss": 90, "offer": 7}, decision=task.decision)
    form.load(Scenario("Cheaper", other, form="harms"))
    assert form.ask().metric == other


def test_an_action_s_harm_takes_the_owner_s_noun():
    settings = examples.EXAMPLES["clinic"].settings
    form = form_with({}, "observe", **{"Your word for action 2": "night in a bed"})
    wording = ask_wording(form, Wording(), settings, ("no", "yes"))
    assert wording.harms == (("observe", Noun("night in a bed", "nights in a bed")),)


@pytest.mark.parametrize("name", examples.EXAMPLES)
def test_untouched_forms_give_back_what_an_example_holds(name):
    task, wording = task_for(examples.scored(name)), examples.EXAMPLES[name].wording
    summary, form = task.summary, ScenarioForm(task, wording, form_with({}))
    assert ask_wording(form_with({}), wording, summary.settings, summary.classes) == wording
    assert f"{name}.csv" in "".join(data.facts(summary))
    for task_form in task.forms[:2]:
        form.load(Scenario("", form.blank.metric, form=task_form))
        scenario = form.ask()
        assert scenario.metric.harm_costs() == pytest.approx(form.blank.metric.harm_costs())
        assert scenario.constraints.bounds == task.constraints.bounds
