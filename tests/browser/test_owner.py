"""The owner's way through the app."""

import json
import re

import joblib
import pandas as pd
import pytest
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
from elicitation.study.record import Options, Scenario
from elicitation.study.wording import Wording
from metrics import LinearMetric
from tests import studies
from tests.simulation import expert
from tests.studies import csv, own_scores, patients


def test_the_files_of_a_result_agree_with_its_page(page, server, store):
    frame = patients(3200).drop(columns="risk")
    owner = store.create(Wording(), studies.scored(frame, model="logistic"))
    owner.adopt(Scenario("Known", LinearMetric.from_costs(7, 1)))
    visit(page, f"{server.url}/result?study={owner.token}")
    metric = json.loads(downloaded(page, "Download metric.json").read_text())
    model = joblib.load(downloaded(page, "Download model.joblib"))
    held = pd.read_csv(downloaded(page, "Download predictions.csv")).part == "held out"
    shown = page.locator("[aria-label='What each rule does'] .wm-marked td")
    misses, false_alarms, *_ = (text.split()[0] for text in shown.all_inner_texts())
    unfold(page, "Score a new file")
    upload(page, csv(frame.drop(columns="ill")))
    decisions = pd.read_csv(downloaded(page, "Download the decisions"))

    assert metric["cost_ratio"] == 7
    flags, ill = model.predict(frame) == 1, frame.ill == "yes"
    assert (flags == (model.predict_proba(frame)[:, 1] >= 1 / (1 + metric["cost_ratio"]))).all()
    assert int(misses) == pytest.approx(1000 * (ill & ~flags)[held].mean(), abs=0.5)
    assert int(false_alarms) == pytest.approx(1000 * (~ill & flags)[held].mean(), abs=0.5)
    assert decisions.flagged.tolist() == flags.tolist()


def test_an_example_is_one_click_from_a_question_that_fits_the_screen(page, server):
    visit(page, server.url)
    press(page, "Try infection alerts")
    expect(page.get_by_role("button", name="I prefer B")).to_be_in_viewport(ratio=1)


def test_refusals_and_scores_that_are_flat_or_reversed(page, server):
    visit(page, server.url)
    press(page, "Set up a study")
    upload(page, bytes(range(256)) * 4)
    expect(page.get_by_role("alert")).to_contain_text("table")
    upload(page, csv(patients(12)))
    expect(page.get_by_role("alert")).to_contain_text("too few rows")

    upload(page, csv(pd.DataFrame({"s": 0.3, "y": [0, 0, 0, 1] * 100})), "flat.csv")
    select(page, "Scores from a model of your own", "s")
    press(page, "Start the interview")
    expect(page.get_by_text("carry no signal")).to_be_visible()
    assert "set-up" in page.url

    upload(page, csv(patients().assign(risk=lambda frame: 1 - frame.risk)))
    press(page, "Start the interview")
    expect(page.get_by_text("run backwards: low scores mean “yes”")).to_be_visible()
    select(page, "Reverse these", "risk")
    press(page, "Start the interview")
    expect(page.get_by_role("heading", name="System A")).to_be_visible()


def test_what_if_shows_the_numbers_of_a_direct_count(page, server, store):
    rows = patients(4000)[own_scores().table.scored.tuning > 0]
    owner = store.create(Wording(), own_scores().table, options=Options(volume=len(rows)))
    ill, risk = (rows.ill == "yes").to_numpy(), rows.risk.to_numpy()
    errors = {
        cut: ((ill & (risk < cut)).sum(), (~ill & (risk >= cut)).sum()) for cut in {*risk, 0.35}
    }

    def rounded(cost):
        return int(float(f"{cost:.3g}"))

    def shown():
        return [
            int(text.replace(",", "")) for text in page.locator(".wm-tiles b").all_inner_texts()
        ]

    visit(page, f"{server.url}/what-if?study={owner.token}")
    page.get_by_text("Costs in money").click()
    settle(page)
    fill(page, "One miss costs", "700")
    fill(page, "One false alarm costs", "100")
    best = float(re.search(r"at least ([\d.]+)\.$", page.locator(".wm-lead").inner_text())[1])
    least = 700 * (ill & (risk < best)).sum() + 100 * (~ill & (risk >= best)).sum()
    assert shown()[3] == rounded(least)

    page.get_by_text("A threshold of my own").click()
    fill(page, "Flag scores from", "0.35")
    fn, fp = errors[0.35]
    assert shown() == [fn, fp, (risk >= 0.35).sum(), rounded(700 * fn + 100 * fp)]
    expect(page.get_by_text(f"from {rounded(least):,} to {shown()[3]:,}")).to_be_visible()

    page.get_by_text("The best within limits").click()
    fill(page, "Flag at most, of 1,000", "4%")
    select(page, "Limits hold on new cases", "On average")
    allowed = [[fn, fp] for fn, fp in errors.values() if ill.sum() - fn + fp <= 0.04 * len(rows)]
    fn, fp = min(allowed, key=lambda each: 7 * each[0] + each[1])
    misses, false_alarms, _, cost = shown()
    assert (7 * misses + false_alarms, cost) == (7 * fn + fp, rounded(700 * fn + 100 * fp))
    fill(page, "Find at least, %", "95")
    expect(page.get_by_role("alert")).to_contain_text("No rule can keep to this")

    fill(page, "Find at least, %", "5")
    rule = page.locator(".wm-lead").inner_text()
    fill(page, "A name for this scenario", "**Capped**")
    press(page, "Save and adopt")
    expect(page.get_by_text("adopted the scenario “**Capped**”")).to_be_visible()
    expect(page.get_by_text(rule)).to_be_visible()


def test_reword_export_delete_and_import(page, server, store):
    owner = store.create(Wording("Before"), own_scores().table)
    studies.answer(owner.own_interview(), expert(3))
    visit(page, f"{server.url}/study?study={owner.token}")
    export = downloaded(page, "Export the study").read_bytes()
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
    upload(page, csv(patients(2000, seed=1)), "spring.csv")
    expect(page.get_by_text("The rule holds: on 2,000 new rows").first).to_be_visible()
    upload(page, csv(patients(2000, seed=2).assign(risk=lambda f: f.risk / 10)), "summer.csv")
    expect(page.get_by_text("The rule no longer holds").first).to_be_visible()
    visit(page, page.url)
    expect(page.get_by_role("row", name="spring.csv")).to_contain_text("Holds")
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
    visit(page, f"{server.url}/set-up")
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
