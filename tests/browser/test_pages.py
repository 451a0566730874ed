"""What holds for every page, and the lessons."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.driving import LAPTOP, PHONE, press, settle, visit
from elicitation.study.findings.findings import compute_findings
from elicitation.study.wording import Wording
from elicitation.views.lessons import LESSONS
from elicitation.views.result.sign_off import freeze
from tests.simulation import expert
from tests.studies import answer, fitted


@pytest.mark.parametrize(("scheme", "device"), [("light", LAPTOP), ("dark", PHONE)])
def test_our_markup_is_accessible_and_fits_the_width(new_page, server, store, scheme, device):
    owner, page = store.create(Wording(), fitted().table), new_page(device, color_scheme=scheme)
    answer(owner.own_interview(), expert(7))
    answer(store.expert(owner.invite("A simulated expert")), expert(2))
    findings = compute_findings(owner.study(), owner.task())
    owner.sign(*freeze(findings, owner.task(), "The board", 0))
    ours = [
        f"{name}?study={owner.token}"
        for name in ("interview", "result", "what-if", "panel", "check", "study")
    ]
    for path in ("", "learn", f"?expert={owner.invite('Another')}&started=1", *ours):
        visit(page, f"{server.url}/{path}")
        found = Axe().run(page, context=".stHtml, .st-key-choices").response["violations"]
        assert [
            (path, fault["id"], fault["nodes"][0]["html"])
            for fault in found
            if fault["impact"] in ("serious", "critical")
        ] == []
        assert page.locator(".stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_a_lesson_lives_in_its_address(page, new_page, server, store):
    before = store.listing(store.database.key)
    visit(page, f"{server.url}/learn?lesson=accuracy")
    page.get_by_role("slider").press("End")
    expect(page).to_have_url(re.compile("cost=20"))
    visit(student := new_page(), page.url)
    # 5 + 20 × 45, 50 + 20 × 18 and 160 + 20 × 2.
    expect(student.get_by_role("status")).to_contain_text("The careful one does less harm")

    visit(page, f"{server.url}/learn?lesson=accuracy&cost=-1")
    expect(page.get_by_text("a value for “cost” that cannot be used")).to_be_visible()
    for name in list(LESSONS)[1:]:
        page.get_by_role("link", name="Next:").click()
        settle(page)
        expect(page.get_by_role("heading", level=1)).to_have_text(LESSONS[name].title)
        expect(page.locator(".stPlotlyChart")).to_have_count(1)
    assert store.listing(store.database.key) == before


def test_the_search_is_played_or_answered(page, server):
    visit(page, f"{server.url}/learn?lesson=search&step=18&ratio=3")
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_role("status")).to_contain_text(
        "After 20 of the answers, this app’s search says 3"
    )
    page.go_back()
    settle(page)
    expect(page).to_have_url(re.compile("step=18"))
    expect(page.get_by_role("status")).to_contain_text("After 18")

    visit(page, f"{server.url}/learn?lesson=search&who=you")
    press(page, "I prefer A")
    press(page, "About the same")
    expect(page).to_have_url(re.compile("answers=as"))
