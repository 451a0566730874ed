"""Open links: devices that are shared, the projector, and a second round."""

import pytest
from playwright.sync_api import expect

from benchmarks.driving import PHONE, answer, fill, press, settle, unfold, visit
from elicitation.study.wording import Wording
from tests import studies
from tests.simulation import expert
from tests.studies import fitted

CONSENT = "Your answers are kept for a year."


@pytest.fixture
def owner(store):
    return store.create(Wording("Screening"), fitted().table)


def finish_latest(store, owner, ratio):
    studies.answer(store.expert(owner.links().experts[-1]), expert(ratio))


def test_a_device_remembers_only_an_unfinished_interview_and_only_if_asked(
    page, server, store, owner
):
    link, go_on = f"{server.url}/?join={owner.open_link()}", page.get_by_text("It is mine: go on")
    visit(page, link)
    fill(page, "Your name (optional)", "Radiology")
    press(page, "Start")
    visit(page, link)
    expect(go_on).to_have_count(0)
    assert not [each for each in page.context.cookies() if "whichmetric" in each["name"]]

    fill(page, "Your name (optional)", "Surgery")
    page.get_by_text("This is my own device").click()
    press(page, "Start")
    visit(page, link)
    expect(page.locator("body")).not_to_contain_text("Surgery")
    press(page, "It is mine: go on")
    answer(page, expert(4), 2)
    assert [len(each.log.steps) for each in owner.study().experts] == [0, 0, 2]

    finish_latest(store, owner, 4)
    theirs = page.url
    visit(page, link)
    expect(go_on).to_have_count(0)
    visit(page, theirs)
    assert not [each for each in page.context.cookies() if "whichmetric" in each["name"]]

    unfold(page, "Is someone else going to use this device?")
    page.get_by_role("button", name="Close it, and start the next person").click()
    expect(page).to_have_url(link)
    visit(page, theirs)
    expect(page.get_by_role("alert")).to_contain_text("This link does not work")
    assert owner.study().experts[-1].log.finished


def test_a_room_consents_sees_its_spread_and_answers_again(new_page, server, owner, store):
    owner.set_options(consent=CONSENT)
    link, wall, phone = owner.open_link(), new_page(), new_page(PHONE)
    visit(wall, panel := f"{server.url}/panel?study={owner.token}")
    wall.get_by_role("button", name="Show on the projector").click()
    expect(wall.get_by_text("Nobody has joined yet")).to_be_visible()
    assert owner.token not in wall.url + str(wall.context.cookies())

    visit(phone, f"{server.url}/?join={link}")
    fill(phone, "Your name (optional)", "Radiology")
    press(phone, "I agree. Start")
    finish_latest(store, owner, 2)
    store.expert(store.join(link, "Surgery")).agree(CONSENT)
    finish_latest(store, owner, 20)
    expect(wall.get_by_text("2 of 2 have finished")).to_be_visible()
    expect(wall.get_by_text("2 answers")).to_have_count(0)
    wall.reload()
    press(wall, "Reveal the answers")
    expect(wall.get_by_text("2 answers")).to_be_visible()
    expect(wall.locator("body")).not_to_contain_text("Radiology")

    first_link = phone.url
    visit(phone, wall.url)  # The class can see the wall's address, but it gives them no buttons.
    expect(phone.get_by_role("button", name="Hide the answers")).to_have_count(0)
    visit(phone, first_link)
    wall.get_by_role("button", name="Start round 2").click()
    press(wall, "Start it")
    expect(wall.get_by_text("Round 1, 2 answers")).to_be_visible()

    phone.get_by_label("Anything to add? (optional)").fill("Typed too late.")
    expect(phone.get_by_text("Your comment is saved.")).to_be_visible()
    expect(phone.get_by_text("2 answers")).to_be_visible()
    expect(phone.locator("body")).not_to_contain_text("Surgery")
    press(phone, "Answer again")
    finish_latest(store, owner, 7)
    visit(phone, first_link)
    expect(phone.get_by_role("heading", level=1)).to_contain_text("Thank you")
    theirs = [each for each in owner.study().experts if each.name == "Radiology"]
    assert [(each.round, each.consent, each.comment) for each in theirs] == [
        (1, CONSENT, "Typed too late."),
        (2, CONSENT, ""),
    ]
    expect(wall.get_by_text("1 of 2 has finished round 2")).to_be_visible()

    wall.go_back()
    settle(wall)
    expect(wall).to_have_url(panel)
    expect(wall.get_by_role("heading", level=1)).to_have_text("Panel")
