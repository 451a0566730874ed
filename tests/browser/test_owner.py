"""The owner's way through the app."""

import re

import pandas as pd
from playwright.sync_api import expect

from benchmarks.driving import (
    downloaded,
    fill,
    press,
    select,
    settle,
    unfold,
    upload,
    visit,
)
from elicitation.study.record import Scenario
from elicitation.study.wording import Wording
from metrics import LinearMetric
from tests import studies
from tests.simulation import expert
from tests.studies import csv, own_scores, patients


def test_an_example_is_one_click_from_a_question_that_fits_the_screen(page, server):
    visit(page, server.url)
    press(page, "Try infection alerts")
    expect(page.get_by_role("button", name="I prefer B")).to_be_in_viewport(ratio=1)


def test_reword_export_delete_and_import(page, server, store):
    owner = store.create(Wording("Before"), own_scores().table)
    studies.answer(owner.own_interview(), expert(3))
    visit(page, f"{server.url}/study?study={owner.token}")
    export = downloaded(page, "Export the study").read_bytes()
    page.context.grant_permissions(["clipboard-read"])
    page.get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == f"{server.url}/?study={owner.token}"
    unfold(page, "Change the words")
    unfold(page, "More words")
    fill(page, "The plural for a miss", "slips")
    press(page, "Save these words")
    assert owner.study().wording.miss.many == "slips"
    assert owner.study().frozen
    fill(page, "The study's title", "After")
    fill(page, "Your word for a case", "patient")
    press(page, "Make a new study with these words")
    expect(page.locator(".wm-study")).to_have_text("After")
    expect(page).not_to_have_url(re.compile(owner.token))

    visit(page, f"{server.url}/study?study={owner.token}")
    page.get_by_role("button", name="Delete the study").click()
    press(page, "Delete it for good")
    expect(page.get_by_role("heading", name="Or try an example")).to_be_visible()
    visit(page, f"{server.url}/?study={owner.token}")
    expect(page.get_by_role("alert")).to_contain_text("This link does not work")

    press(page, "whichmetric", "link")
    expect(page.get_by_text("After", exact=True)).to_have_count(0)
    unfold(page, "Import a study")
    upload(page, export, "study.zip")
    press(page, "Import")
    expect(page.locator(".wm-lead")).to_contain_text(re.compile(r"about 3 false alarms"))
    visit(page, f"{server.url}/?key={store.database.key}")
    expect(page.get_by_role("link", name="After")).to_be_visible()


def test_labels_show_as_typed(page, server):
    typed = "**x** <b>y</b> :red[$z$]"
    frame = patients().rename(columns={"ill": typed}).replace({"yes": ">50K", "no": "=1+1"})
    visit(page, f"{server.url}/set-up")
    upload(page, csv(frame))
    select(page, "The value to find", ">50K")
    fill(page, "Your word for a case", typed)
    press(page, "Start the interview")
    if page.get_by_role("button", name="Go on all the same").count():
        press(page, "Go on all the same")
    expect(page.get_by_text(f"have {typed} “>50K”")).to_be_visible()
    press(page, "What if", "link")
    expect(page.locator(".wm-tiles")).to_contain_text(typed)
    expect(page.locator("[data-picture]").get_by_text(f"↑ {typed}")).to_be_visible()


def test_sign_off_then_check(page, server, store):
    owner = store.create(Wording(), own_scores().table)
    owner.adopt(Scenario("Known", LinearMetric.from_costs(5, 1)))
    visit(page, f"{server.url}/result?study={owner.token}")
    owner.adopt(Scenario("Known", LinearMetric.from_costs(4, 1)))
    fill(page, "Who signs", "The **board**")
    press(page, "Sign it off")
    expect(page.get_by_role("alert")).to_contain_text("nothing was signed")
    page.get_by_role("button", name="Sign it off").dblclick()
    expect(page.get_by_text("This is the result that The **board** signed off")).to_be_visible()
    assert len(owner.signed()) == 1

    owner.adopt(Scenario("Known", LinearMetric.from_costs(20, 1)))
    visit(page, page.url)
    expect(page.get_by_text("The result has moved since")).to_be_visible()
    report = downloaded(page, "Download the signed report").read_text("utf-8")
    assert "about 4 false alarms" in report

    press(page, "Check", "link")
    upload(page, csv(patients(2000, seed=2).assign(risk=lambda f: f.risk / 10)), "summer.csv")
    expect(page.get_by_text("The rule no longer holds").first).to_be_visible()
    visit(page, page.url)
    expect(page.get_by_role("row", name="summer.csv")).to_contain_text("Does not hold")
    expect(page.locator(".wm-chart")).to_have_count(1)


def test_a_double_click_makes_one_link_one_scenario_and_one_copy(page, server, store):
    owner = store.create(Wording("Twice"), own_scores().table)
    visit(page, f"{server.url}/panel?study={owner.token}")
    page.get_by_role("button", name="Make an open link").dblclick()
    settle(page)
    assert len(owner.links().open) == 1

    press(page, "What if", "link")
    page.get_by_text("Costs in money").click()
    settle(page)
    page.get_by_label("One miss costs").fill("12,5")  # With no Enter
    page.get_by_role("button", name="Save", exact=True).dblclick()
    settle(page)
    (saved,) = owner.study().scenarios
    assert saved.metric.numerator.fn == -12.5
    press(page, "Study", "link")
    press(page, "What if", "link")
    expect(page.get_by_label("One miss costs")).to_have_value("12,5")

    press(page, "whichmetric", "link")
    unfold(page, "Import a study")
    upload(page, owner.export(), "study.zip")
    page.get_by_role("button", name="Import", exact=True).dblclick()
    expect(page.locator(".wm-study")).to_have_text("Twice")
    settle(page)
    assert [each.title for each in store.listing(store.database.key)].count("Twice") == 2


def test_set_up_shows_back_what_it_read_and_survives_a_reload(page, server):
    frame = pd.DataFrame(
        {"s": [5, 10, 30, 80, 50] * 40, "y": ["no", "no", "yes", "yes", "TBD"] * 40}
    )
    visit(page, server.url)
    press(page, "Set up a study")
    upload(page, csv(frame))
    expect(page.get_by_text("Of the 160 rows that will be used, 80 are “yes”")).to_be_visible()
    select(page, "Scores from a model of your own", "s")
    fill(page, "Today's threshold", "10%")
    expect(page.get_by_text("“s” is 10 or more: 120 of these 160 cases")).to_be_visible()

    fill(page, "Your word for a miss", "missed illness")
    visit(page, page.url)
    expect(page.get_by_label("Your word for a miss", exact=True)).to_have_value("missed illness")
    unfold(page, "More settings")
    fill(page, "Real prevalence, %", "150")
    expect(page.get_by_role("alert")).to_contain_text("It must be at most 100")
    expect(page.get_by_role("button", name="Start the interview")).to_be_disabled()
