"""Each kind of decision, from Set up through the interview and the sign-off to a later check."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.special import expit
from scipy.stats import norm

from benchmarks.driving import LAPTOP, PHONE, answer, fill, press, select, upload, visit
from elicitation import SimulatedExpert
from elicitation.study.data.actions import Action
from tests import studies
from tests.studies import csv, grades, patients

WAY, KNOWN = "What can be done with a case?", "A known cost"
NAMES = "Your 2 to 6 actions, from the mildest to the strongest, with commas between"


def posts(rows, seed):
    rng = np.random.default_rng(seed)
    risks = expit(rng.normal(-2, 2, size=(rows, 2))).round(4)
    found = (rng.random(risks.shape) < risks).astype(int)
    return pd.DataFrame(np.c_[risks, found], columns=["p_spam", "p_threat", "spam", "threat"])


def plain(page):
    expect(page.get_by_role("combobox")).to_have_count(4)
    fill(page, "Your word for a miss", "missed illness")


def fallible_review(page):
    page.get_by_text("These scores are already probabilities").click()
    select(page, WAY, "Approve, refer or decline")
    fill(page, "Prevents, % of harm", "75", ".st-key-action-1")
    for card, cost, amount in (
        (".st-key-action-1", "Its cost every time", "6"),
        (".st-key-action-2", "Its cost if needless", "25"),
        (".st-key-miss", "What a miss costs", "100"),
    ):
        select(page, cost, KNOWN, card)
        fill(page, "How much?", amount, card)


def labels(page):
    select(page, "The outcome", "Several yes-or-no columns…")
    for label in ("spam", "threat"):
        select(page, "The labels", label)
    expect(page.get_by_text("“p_spam” for “spam” and “p_threat” for “threat”")).to_be_visible()
    select(page, WAY, "Allow, warn, review or remove")
    fill(page, NAMES, "allow, review, remove")
    expect(page.locator(".st-key-action-3")).to_have_count(0)
    fill(page, "At most, % of cases", "30", ".st-key-action-1")


def many_classes(page):
    fill(page, "Your word for a case", "essay")


def marked(rows, seed):
    """Grades with the probabilities of a model of the owner's."""
    frame = grades(rows, seed)
    weights = [0.25, 0.6, 0.15] * norm.pdf(frame[["x"]].to_numpy(), [0, 1.3, 2.6])
    frame[["p_9", "p_10", "p_11"]] = weights / weights.sum(axis=1, keepdims=True)
    return frame


def cost_table(page):
    select(page, WAY, "Actions from a table of costs")
    upload(page, b"true;9;10;11;ask\n9;0;2;4;0,5\n10;2;0;2;0,5\n")
    expect(page.get_by_role("alert")).to_contain_text("has no row for “11”")
    upload(page, b"true;9;10;11;ask\n9;0;2;4;0,5\n10;2;0;2;0,5\n11;4;2;0;0,5\n")


def days(rows, seed):
    rng = np.random.default_rng(seed)
    forecast = rng.integers(50, 150, rows)
    return pd.DataFrame({"forecast": forecast, "demand": rng.poisson(forecast)})


def quantity(page):
    expect(page.get_by_role("button", name="Start the interview")).to_be_disabled()
    page.get_by_text("It is a quantity to plan for").click()
    select(page, "A forecast of your own", "forecast")
    fill(page, "Your word for one unit too few", "loaf short")


@dataclass
class Job:
    """`costs` are a simulated expert's, if any are asked for. `settings` are what Set up stores."""

    rows: Callable
    set_up: Callable
    costs: dict | None
    settings: dict
    result: tuple[str, ...]
    on_a_phone: bool = False
    verdict: str = "Holds"


JOBS = [
    Job(
        patients,
        plain,
        {"miss": 4, "false_alarm": 1},
        {"scores": ("risk",), "actions": ()},
        ("One missed illness is as bad as about",),
    ),
    # Approving costs 100p, referring 6 + 25p, and declining 25(1 − p). They meet at 0.08 and 0.38.
    Job(
        patients,
        fallible_review,
        None,
        {
            "actions": (
                Action("approve", changes_outcome=False),
                Action("refer", 0.75, 6, 0, True),
                Action("decline", 1, 0, 25, False),
            )
        },
        ("0.08", "0.38"),
        verdict="No verdict",  # A referral changes what comes true.
    ),
    Job(
        posts,
        labels,
        {"miss": 0, "missed spam": 1, "missed threat": 8, "review": 0.3, "false_alarm": 2},
        {"labels": ("spam", "threat"), "at_most": (("review", 0.3),)},
        ("“threat”",),
        on_a_phone=True,
    ),
    Job(
        grades,
        many_classes,
        {(i, j): abs(i - j) for i in range(3) for j in range(3) if i != j},
        {"positive": ()},
        ("essay",),
    ),
    Job(marked, cost_table, None, {"scores": ("p_9", "p_10", "p_11")}, ("ask",)),
    Job(
        days,
        quantity,
        {"miss": 4, "false_alarm": 1},
        {"quantity": True},
        ("One loaf short is as bad as",),
    ),
]


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.set_up.__name__)
def test_from_set_up_to_a_check(new_page, server, store, job):
    page = new_page(PHONE if job.on_a_phone else LAPTOP)
    visit(page, f"{server.url}/set-up")
    upload(page, csv(job.rows(900, 0)))
    job.set_up(page)
    assert page.locator(".stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
    press(page, "Start the interview" if job.costs else "See the result")
    owner = store.owner(parse_qs(urlsplit(page.url).query)["study"][0])
    stored = owner.study().summary.settings
    assert {name: getattr(stored, name) for name in job.settings} == job.settings
    if job.costs:
        answer(page, expert := SimulatedExpert(job.costs), 1)
        studies.answer(owner.own_interview(), expert)
        press(page, "Result", "link")
    for said in job.result:
        expect(page.locator(".stMain")).to_contain_text(said)

    fill(page, "Who signs", "The board")
    press(page, "Sign it off")
    press(page, "What if", "link")
    expect(page.locator(".wm-tiles").first).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    press(page, "Check", "link")
    upload(page, csv(job.rows(900, 1)), "later.csv")
    expect(page.get_by_role("row", name="later.csv")).to_contain_text(job.verdict)
