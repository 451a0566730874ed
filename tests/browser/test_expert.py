"""An invited expert's way through the app."""

import math
import re
import sqlite3
from contextlib import closing
from urllib.parse import parse_qs, urlparse

import pytest
from playwright.sync_api import expect

from benchmarks.driving import (
    PHONE,
    answer,
    fill,
    press,
    question_on,
    settle,
    unfold,
    visit,
)
from elicitation import SimulatedExpert
from elicitation.study.findings.findings import compute_findings
from elicitation.study.wording import Noun, Wording
from elicitation.views.interview.cards import CHOICES
from tests.simulation import expert
from tests.studies import answer as answer_in_store
from tests.studies import fitted, patients, scored


@pytest.fixture
def owner(store):
    return store.create(
        Wording("Screening", introduction="We screen for an illness."), fitted().table
    )


@pytest.fixture
def address(server, owner):
    return f"{server.url}/?expert={owner.invite('A simulated expert')}&started=1"


def steps_of(owner):
    return len(owner.study().experts[-1].log.steps)


def test_from_an_invitation_on_a_phone_to_the_panel(new_page, server, owner):
    laptop, phone = new_page(), new_page(PHONE)
    visit(laptop, f"{server.url}/panel?study={owner.token}")
    fill(laptop, "The expert's name", "A simulated expert")
    press(laptop, "Make a link")
    visit(phone, laptop.locator("code").first.inner_text())
    expect(phone.get_by_text("We screen for an illness.")).to_be_visible()
    press(phone, "Start")
    expect(phone.get_by_role("button", name="I prefer B")).to_be_in_viewport(ratio=1)
    assert phone.locator("[data-picture], a[href*=study]").count() == 0
    answer(phone, expert(4))
    phone.get_by_label("Anything to add? (optional)").fill("It depends on age.")
    expect(phone.get_by_text("Your comment is saved.")).to_be_visible()  # It was never sent.

    # Each invitation draws its own first question, so the estimate differs from run to run.
    (relative,) = (
        compute_findings(owner.study(), owner.task()).panel.counted[0].elicited.relative_costs
    )
    assert relative.interval[0] < 4 < relative.interval[1]
    assert relative.ratio == pytest.approx(4, rel=0.1)

    press(laptop, "Look for new answers")
    press(laptop, "Experts", "tab")
    row = laptop.get_by_role("row", name="A simulated expert")
    expect(row).to_contain_text(re.compile(r"commented4 \([23](\.\d)? to [4-7]\)"))
    unfold(laptop, "Their answers")
    expect(laptop.get_by_text("It depends on age.")).to_be_visible()
    laptop.get_by_role("button", name="Revoke this link").click()
    press(laptop, "Revoke it")
    visit(phone, phone.url)
    expect(phone.get_by_role("alert")).to_contain_text("This link does not work")

    press(laptop, "Make a new link")
    visit(phone, laptop.locator("code").first.inner_text())
    expect(phone.get_by_text("about 4 false alarms")).to_be_visible()


def test_a_floor_is_asked_for_and_kept(page, address, owner, store, quick_clicks):
    visit(page, address)
    answer(page, expert(11), 1)
    positives = question_on(page).first.positives
    press(page, "Neither is acceptable")
    page.get_by_text("Too many misses").click()
    fill(page, "At least", str(floor := math.ceil(0.95 * positives)))
    press(page, "Set this limit")
    shown = question_on(page)
    assert min(shown.first.tp, shown.second.tp) >= floor
    answer_in_store(store.expert(parse_qs(urlparse(address).query)["expert"][0]), expert(11))
    findings = compute_findings(owner.study(), owner.task())
    assert findings.adopted.constraints.recall_at_least == pytest.approx(floor / positives)
    assert findings.panel.counted[0].confirmed


def test_a_question_on_costs_fits_a_phone_however_long_the_words(new_page, server, store):
    table = scored(patients(), scores=("risk",), amount="age", review=True)
    long = Noun("good customer turned away", "good customers who were turned away")
    owner, phone = store.create(Wording(false_alarm=long), table), new_page(PHONE)
    visit(phone, f"{server.url}/?expert={owner.invite('A simulated expert')}&started=1")
    lender = SimulatedExpert({"miss": 1, "missed_amount": 0.1, "false_alarm": 1, "review": 0.3})
    for _ in range(2):
        fits = "cards => cards.map(card => card.scrollWidth <= card.clientWidth)"
        assert phone.locator(".wm-card").evaluate_all(fits) == [True, True]
        answer(phone, lender, 1)


@pytest.mark.parametrize("milliseconds", [0, 150])
def test_a_double_click_is_one_answer(page, address, owner, milliseconds):
    visit(page, address)
    button = page.get_by_role("button", name="About the same")
    button.click(trial=True)
    page.mouse.down()
    page.mouse.up()
    page.wait_for_timeout(milliseconds)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    settle(page)
    assert steps_of(owner) == 1


def test_a_second_tab_is_told_and_brought_up_to_date(new_page, address, owner):
    first, second = new_page(), new_page(PHONE)
    visit(first, address)
    visit(second, address)
    answer(first, expert(4), 1)
    press(second, "About the same")
    expect(second.get_by_text("already answered in another tab")).to_be_visible()
    assert (question_on(second), steps_of(owner)) == (question_on(first), 1)


def test_the_expert_is_told_when_an_answer_is_not_saved(page, address, owner, server):
    visit(page, address)
    before = question_on(page)
    with closing(sqlite3.connect(server.database)) as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        press(page, "I prefer A")
        expect(page.get_by_role("alert")).to_contain_text("not saved")
    assert (question_on(page), steps_of(owner)) == (before, 0)
    press(page, "I prefer A")
    assert steps_of(owner) == 1


def test_the_keyboard_is_enough(page, address, owner):
    visit(page, address)
    for done in range(1, 4):
        expect(page.get_by_role("heading", level=1)).to_be_focused()
        wanted = CHOICES[expert(4).choose(question_on(page))]
        for _ in range(1 + list(CHOICES.values()).index(wanted)):
            page.keyboard.press("Tab")
        expect(page.get_by_role("button", name=wanted)).to_be_focused()
        page.wait_for_timeout(400)
        page.keyboard.press("Enter")
        settle(page)
        assert steps_of(owner) == done
