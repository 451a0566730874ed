"""The lessons: in the app, where their settings are in the address, and saved as files."""

import math
import re

import pytest
from playwright.sync_api import expect
from scipy.stats import binom

from benchmarks.driving import settle, visit
from elicitation import IntervalSearch, SimulatedExpert
from elicitation.views.geometry import population
from elicitation.views.lessons.catalogue import LESSONS
from metrics import Boundary, LinearMetric


@pytest.fixture
def saved(page, tmp_path):
    """Opens a lesson from its file, and returns its last remark. No script may fail."""
    failures = []

    def note(failure):
        failures.append(failure)

    page.on("pageerror", note)

    def saved(name, query=""):
        (path := tmp_path / f"{name}.html").write_bytes(LESSONS[name].as_file({}))
        page.goto(f"{path.as_uri()}?{query}")
        return page.locator(".wm-note").last

    yield saved
    page.remove_listener("pageerror", note)
    assert failures == []


@pytest.mark.parametrize(
    ("name", "query", "said"),
    [
        # 5 + 20 × 45, 50 + 20 × 18 and 160 + 20 × 2.
        ("accuracy", "cost=20", "The careful one does less harm"),
        ("sweep", "step=4", "It passed a negative case"),
        ("feasible", "kind=ratio&weight=2", "β² = 2 fan out"),
        # The top five kinds hold 2.6 of 3.32 positives: 2 × 2.6 / (5 + 3.32), and half of that.
        ("threshold", "metric=f1", "F1 0.625. It flags exactly the kinds above the line, at 31.2%"),
        ("search", "", "After 0 answers, θ lies between 0° and 90°"),
        ("search", "ratio=7&step=4", "between 5.6° and 11.2°. The truth is 8.1°"),
        ("search", "who=you&answers=ba", "between 22.5° and 45°"),
        ("search", "search=published&slips=5&step=20", "A slip threw the truth out"),
        ("search", "search=app&slips=5&step=20", "the truth is still in its range"),
        ("consistency", "size=3000", "With 3,000 cases, tuning the threshold falls 0.00"),
        ("costs", "step=2&miss=13", "25% of the picture is left"),
        # The best plan is the quantile 4 / (1 + 4).
        ("quantity", "ratio=4", re.compile("which is short on (1[89]|2[0-2]) days")),
        ("tour", "step=20", "fewer missed infections"),
    ],
)
def test_a_saved_lesson_follows_its_address(saved, name, query, said):
    expect(saved(name, query)).to_contain_text(said)


def test_the_lesson_s_five_angles_are_the_library_s(saved):
    boundary = Boundary.from_sweep(population.sweep_of(population.balanced()))
    search = IntervalSearch(boundary, increasing=True, total=10**6)
    answers = SimulatedExpert(LinearMetric.from_costs(3, 1)).take(search)[:6]
    high, low = (math.degrees(math.atan2(1, r)) for r in search.estimate(answers).interval)
    said = saved("search", "search=published&step=6").inner_text()
    assert list(map(float, re.findall(r"([\d.]+)°", said)[:2])) == pytest.approx([low, high], 0.01)


@pytest.mark.parametrize(("confidence", "missed"), [("average", 5), ("95", 1)])
def test_a_floor_holds_as_often_as_the_binomial_says(saved, confidence, missed):
    said = saved("margin", f"confidence={confidence}").inner_text()
    found, held = map(int, re.search(r"finds (\d+)%.*holds in (\d+)", said).groups())
    low, high = binom.interval(0.999, 200, binom.sf(missed, 100, 0.05))
    assert found == 100 - missed and low <= held <= high


def test_the_sweep_and_the_regions_move(page, saved):
    saved("sweep")
    for _ in range(4):  # Three positive cases, and then a negative one.
        page.get_by_role("slider", name="Threshold").press("ArrowLeft")
    expect(page.locator("[data-count]")).to_have_text(["5", "3", "11", "1"])
    saved("reweighting")
    before = page.locator(".wm-found b").first.inner_text()
    page.get_by_role("slider").press("End")
    assert int(page.locator(".wm-found b").first.inner_text()[:-1]) > int(before[:-1]) + 30


def test_a_lesson_lives_in_its_address(page, server, store, tmp_path):
    before = store.listing(store.database.key)
    visit(page, f"{server.url}/learn?lesson=accuracy&cost=-1")
    expect(page.get_by_text("a value for “cost” that cannot be used")).to_be_visible()
    page.get_by_role("slider").press("End")
    expect(page).to_have_url(re.compile("lesson=accuracy&cost=20"))
    with page.expect_download() as download:
        page.get_by_role("button", name="Save this lesson").click()
    download.value.save_as(path := tmp_path / download.value.suggested_filename)

    page.get_by_role("link", name="Next:").click()
    page.get_by_role("button", name="Next", exact=True).click()
    expect(page).to_have_url(re.compile("lesson=sweep&step=1"))
    page.get_by_role("link", name="5 Search").click()
    expect(page.locator(".wm-note")).to_contain_text("After 0 answers")
    page.go_back()
    expect(page.locator(".wm-note")).to_contain_text("It passed a positive case")

    visit(page, server.url)
    page.get_by_role("link", name="Watch one").click()
    settle(page)
    expect(page.locator(".wm-chosen")).to_be_visible()  # It plays by itself.
    assert store.listing(store.database.key) == before

    page.goto(path.as_uri())
    expect(page.get_by_role("status")).to_contain_text("The careful one does less harm")
