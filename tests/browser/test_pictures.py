"""The linked picture and the replay, moved as a person would move them."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.driving import PHONE, press, settle, unfold, visit
from elicitation.study.findings.findings import compute_findings
from elicitation.study.record import Scenario
from elicitation.study.wording import Noun, Wording
from elicitation.views.geometry.linked import LinkedPicture, Scores
from elicitation.views.report.report import document, report
from metrics import Constraints, LinearMetric
from metrics.binary.boundary import Sweep
from tests.simulation import expert
from tests.studies import answer, scored

# Of 1,000 cases, so many of each class have the grades 1 to 4.
POSITIVES, NEGATIVES = [10, 20, 30, 40], [400, 300, 150, 50]
GRADES = np.repeat([1, 2, 3, 4] * 2, POSITIVES + NEGATIVES)
OUTCOMES = np.repeat([1, 0], [100, 900])
FROM_GRADE = {  # FN, TP, TN and FP, and then θ, whose tangent is the grade's odds.
    2: (["10", "90", "400", "500"], "3.8°"),
    3: (["30", "70", "700", "200"], "11.3°"),
    4: (["60", "40", "850", "50"], "38.7°"),
}
TYPED = "<b>R&D</b> --> $5 %{x} </script>"


@pytest.fixture
def saved(tmp_path):
    """The address of a file with the picture at grade 3, where a miss costs five false alarms."""

    def probability(grades):
        return np.interp(grades, [2, 3, 4], [20 / 320, 30 / 180, 40 / 90])

    scores = Scores(Sweep.from_scores(OUTCOMES, GRADES), probability, "grade")
    wording, limits = Wording(miss=Noun(TYPED, TYPED)), Constraints(recall_at_least=0.6)
    picture = LinkedPicture(scores, 3, 5, wording, TYPED, limits=limits)
    (path := tmp_path / "picture.html").write_bytes(document("A picture", "", [picture.draw()]))
    return path.as_uri()


def centre(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, end):
    """Move the mouse with its button down, and keep it down."""
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)


def stands_at(page, grade):
    counts, angle = FROM_GRADE[grade]
    expect(page.locator("[data-count]")).to_have_text(counts)
    expect(page.locator(".wm-chain")).to_contain_text(f"θ = {angle}")
    expect(page.locator(".wm-chain")).to_contain_text(f"flag if grade ≥ {grade}")
    # The threshold is at the left edge of its grade's bar, and the point at its count found.
    bars = page.locator(".wm-scores .wm-tp").first.bounding_box()
    assert centre(page.get_by_role("slider", name="Threshold"))[0] == pytest.approx(
        bars["x"], abs=9
    )
    tick = page.locator(".wm-feasible text").get_by_text("100", exact=True).first
    zero, hundred = page.locator(".wm-feasible svg svg").get_attribute("x"), tick.get_attribute("x")
    point = page.locator(".wm-feasible circle.wm-accent").get_attribute("cx")
    found = 100 * (float(point) - float(zero)) / (float(hundred) - float(zero))
    assert found == pytest.approx(int(counts[1]))


def test_mouse_and_keys_move_all_three_parts(page, saved):
    page.set_viewport_size({"width": 660, "height": 700})
    page.goto(saved)
    stands_at(page, 3)
    expect(page.locator(".wm-chain")).to_contain_text("0.98·TP + 0.20·TN")
    expect(page.locator(".wm-chain")).to_contain_text("threshold 0.17")
    threshold, angle = (page.get_by_role("slider", name=name) for name in ("Threshold", "Angle"))

    threshold.press("ArrowRight")
    stands_at(page, 4)
    expect(page.locator(".wm-chain")).to_contain_text("breaks a limit")  # It finds 40 of 100.
    expect(page.locator(".wm-cell.wm-fn i")).to_have_text("+30")
    angle.press("ArrowDown")
    stands_at(page, 3)

    x, y = centre(threshold)
    drag(page, (x, y), (x - 70, y))
    stands_at(page, 2)
    page.mouse.up()
    x, y = centre(angle)
    drag(page, (x, y), (x - 34, y - 45))
    stands_at(page, 3)
    page.mouse.up()

    threshold.press("End")
    expect(page.locator("[data-count]")).to_have_text(["100", "0", "900", "0"])
    page.get_by_role("button", name="Back to this rule").click()
    stands_at(page, 3)
    expect(page.locator(".wm-cell.wm-fn span")).to_have_text(f"FN: {TYPED}")


def test_a_finger_moves_them_too(new_page, saved):
    phone = new_page(PHONE)
    phone.goto(saved)
    x, y = centre(phone.get_by_role("slider", name="Threshold"))
    screen = phone.context.new_cdp_session(phone)
    for kind, right in (("touchStart", 0), ("touchMove", 40), ("touchMove", 80)):
        touch = {"type": kind, "touchPoints": [{"x": x + right, "y": y}]}
        screen.send("Input.dispatchTouchEvent", touch)
    stands_at(phone, 4)


def test_a_study_s_pictures(page, server, store, tmp_path):
    frame = pd.DataFrame({"grade": GRADES, "ill": OUTCOMES})
    owner = store.create(Wording(), scored(frame, "ill", scores=("grade",)))
    answer(owner.own_interview(), expert(6))
    sent, counts = [], page.locator("[data-count]")
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    visit(page, f"{server.url}/result?study={owner.token}")
    expect(counts).to_have_text(FROM_GRADE[3][0])
    assert page.locator(".wm-rule").bounding_box()["y"] < 650  # It is all in the first screen.
    sent.clear()
    x, y = centre(page.get_by_role("slider", name="Threshold"))
    drag(page, (x, y), (x + 120, y))
    expect(counts).to_have_text(FROM_GRADE[4][0])
    page.mouse.up()
    settle(page)
    assert sent == []

    unfold(page, "Replay the search")
    page.get_by_role("button", name="Next", exact=True).click()
    first = owner.own_interview().screen().interview.replay()[0]
    shown = [f"{count:,}" for each in first[:2] for count in (each.fn, each.fp)]
    expect(page.locator(".wm-system b")).to_have_text(shown)

    press(page, "What if", "link")
    page.get_by_role("slider", name="Threshold").press("End")
    page.get_by_role("slider", name="Threshold").press("ArrowLeft")
    press(page, "Use this threshold")
    expect(page.locator(".wm-lead")).to_contain_text("at least 4")

    owner.adopt(Scenario("Known", LinearMetric.from_costs(20, 1)))
    findings = compute_findings(owner.study(), owner.task())
    (path := tmp_path / "report.html").write_bytes(report(findings, owner.task()))
    page.goto(path.as_uri())
    expect(counts).to_have_text(FROM_GRADE[2][0])
    page.get_by_role("slider", name="Angle").press("ArrowUp")
    expect(counts).to_have_text(FROM_GRADE[3][0])
    page.emulate_media(media="print")
    expect(page.locator(".wm-feasible .wm-boundary")).to_be_visible()


def test_the_owner_keeps_the_search_beside_the_questions(page, server, store):
    frame = pd.DataFrame({"grade": GRADES, "ill": OUTCOMES})
    owner = store.create(Wording(), scored(frame, "ill", scores=("grade",)))
    visit(page, f"{server.url}/interview?study={owner.token}")
    page.get_by_text("Show the search beside").click()
    settle(page)
    for _ in range(2):
        press(page, "I prefer A")
    on_the_cards = page.locator(".wm-card [data-harm]").all_inner_texts()
    expect(page.locator(".wm-system b")).to_have_text(on_the_cards)
