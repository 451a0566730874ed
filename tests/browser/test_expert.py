"""An invited expert's way through the app."""

import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from benchmarks.driving import PHONE, answer, fill, press, question_on, settle, visit
from elicitation.study.wording import Wording
from elicitation.views.cards import CHOICES
from tests.simulation import expert
from tests.studies import fitted


@pytest.fixture
def owner(store):
    return store.create(Wording("Screening", introduction="We screen for an illness."), fitted())


@pytest.fixture
def address(server, owner):
    return f"{server.url}/?expert={owner.invite('A simulated expert')}&started=1"


def steps_of(owner):
    return len(owner.study().sittings[-1].steps)


def test_from_an_invitation_on_a_phone_to_the_panel(new_page, server, owner):
    laptop, phone = new_page(), new_page(PHONE)
    visit(laptop, f"{server.url}/panel?study={owner.token}")
    fill(laptop, "The expert's name", "A simulated expert")
    press(laptop, "Make a link")
    visit(phone, laptop.locator("code").first.inner_text())
    expect(phone.get_by_text("We screen for an illness.")).to_be_visible()
    press(phone, "Start")
    expect(phone.get_by_role("button", name="I prefer B")).to_be_in_viewport(ratio=1)
    assert phone.locator(".stPlotlyChart, a[href*=study]").count() == 0
    answer(phone, expert(4))
    fill(phone, "Anything to add? (optional)", "It depends on age.")
    press(phone, "Send comment")

    press(laptop, "Look for new answers")
    expect(laptop.get_by_role("row", name="A simulated expert")).to_contain_text("finished4 (")
    expect(laptop.get_by_text("It depends on age.")).to_be_visible()
    press(laptop, "Revoke this link")
    visit(phone, phone.url)
    expect(phone.get_by_role("alert")).to_contain_text("This link does not work")


def test_each_visitor_of_an_open_link_has_their_own_interview(new_page, server, owner):
    link, pages = f"{server.url}/?join={owner.open_link()}", [new_page(), new_page()]
    for questions, page in enumerate(pages, 1):
        visit(page, link)
        press(page, "Start")
        answer(page, expert(4), questions)
    assert [len(sitting.steps) for sitting in owner.study().sittings] == [0, 1, 2]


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
    first, second = new_page(), new_page()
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
