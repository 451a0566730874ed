"""The owner's own actions, a table of costs, and several labels, each worked out by hand."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from elicitation.search.experts import SimulatedExpert
from elicitation.search.interview import RelativeCost
from elicitation.study.data.actions import Action
from elicitation.study.data.cost_table import CostTable
from elicitation.study.findings import what_if
from elicitation.study.findings.findings import compute_findings
from elicitation.study.findings.margins import colleague_margins
from elicitation.study.findings.scenarios import run_scenario
from elicitation.study.panel.panel import settle
from elicitation.study.record import Grouping, Options, Study
from elicitation.study.wording import Wording
from elicitation.views.panel import panel
from elicitation.views.report.report import report
from elicitation.views.result import result
from elicitation.views.what_if import what_if as views
from metrics import Constraints, CostMetric
from tests import studies
from tests.figures import intervals, patients
from tests.figures.reading import Page, figures
from tests.studies import task_on

BY_RISK = {"scores": ("risk",), "time": "seen", "probabilities": True}
TIERS = (
    Action("discharge"),
    Action("phone", stops=0.1, cost=5),
    Action("observe", stops=0.75, cost=6),
    Action("admit", stops=1, cost=14.75),
)


class Shown:
    """What each page, the report and the command say about a study whose costs are all known."""

    def __init__(self, task, **options):
        study = Study(Wording(), task.summary, options=Options(**options))
        findings, words = compute_findings(study, task), task.vocabulary(study.wording)
        self.result = Page("".join([*result.summary(findings), *result.firmness(findings)]))
        self.report = Page(report(findings, task).decode())
        self.command = Page(" ".join(result.lines(findings)))
        outcome = run_scenario(task, what_if.experts_scenario(study, task))
        others = what_if.baselines_of(task, outcome)
        blocks = (
            *views.summary(task, outcome, None, words),
            *views.baselines(outcome, others, words),
        )
        self.what_if = Page("".join(blocks))
        self.everywhere = self.result, self.report, self.command, self.what_if


@pytest.fixture(scope="module")
def clinic():
    """A miss costs 100, so the four tiers are expected to cost 100p, 5 + 90p, 6 + 25p and 14.75.

    Of the 500 held out, 240 are discharged (12 ill), 130 observed (38) and 130 admitted (91).
    """
    task = task_on(patients.one_by_one(), **BY_RISK, actions=TIERS, known=(("miss", 100),))
    return Shown(task, current_cut=0.8, volume=20_000, compare=(Grouping("ward"),))


def test_the_rule_in_words(clinic):
    for page in clinic.everywhere:
        said = "discharge at # or less, observe above # and below # and admit at # or more."
        assert page.says(said) == [0.08, 0.08, 0.35, 0.35]
        assert "The action “phone” is never worth taking." in page.text
        assert page.says("“phone” prevents #, “observe” prevents #") == [0.1, 0.75]
    for page in clinic.result, clinic.report:
        assert page.says("the lowest is: discharge from # to #, observe from") == [0, 0.08]


def test_each_actions_share_and_event_rate(clinic):
    for action, (ill, n) in {
        "Discharge": (12, 240),
        "Observe": (38, 130),
        "Admit": (91, 130),
    }.items():
        for page in clinic.result, clinic.report:
            assert page.row(action, ["Share of cases"]) == [n / 500]
            assert figures(page.cell(action, "Event")) == [ill / n, *intervals.of_share(ill, n)]
        assert clinic.command.says(f"“{action}” goes to # of cases, of which #") == [
            n / 500,
            ill / n,
        ]
    assert clinic.what_if.row("Observe", ["Share", "Event rate"]) == [400 / 1500, 0.3]
    assert clinic.result.row("This rule", ["Misses"]) == [2 * (12 + 38 / 4)]


def test_the_gain_in_a_year(clinic):
    """The 500 are a fortieth of a year. Today the top 60 are admitted, and 89 are missed."""
    ours = 100 * (12 + 38 / 4) + 6 * 130 + 14.75 * 130
    today, nothing = 100 * 89 + 14.75 * 60, 100 * 141
    in_a_year = [
        pytest.approx(40 * x, rel=0.003) for x in (ours, today, nothing - ours, today - ours)
    ]
    for page in clinic.result, clinic.report, clinic.command:
        said = "20,000 cases a year it costs about # …against # for today's rule. It gains # …"
        assert page.says(said + "doing nothing and gains # (") == in_a_year
        assert page.says("One miss costs #, one case given “admit” #") == [100, 14.75]
        assert "These costs were stated by the owner" in page.text
    assert clinic.report.row("This rule", ["Cost per 1,000"]) == [2 * ours]


def test_no_page_speaks_of_what_the_study_lacks(clinic, moderation):
    for page in (*clinic.everywhere, *moderation.everywhere):
        assert not re.findall(
            r"(?i).{20}(?:review|flag|false alarm|\bcuts?\b|a chance).{20}", page.text
        )


def test_how_far_a_colleague_could_differ_on_each_cost():
    """The ends are those that are worked out in test_stakes.py."""
    task = task_on(patients.one_by_one(), **BY_RISK, review=True, known=(("review", 1),))
    costs = [RelativeCost(h, "review", x, (x, x)) for h, x in (("miss", 10), ("false_alarm", 4))]
    found = colleague_margins(task, settle(task, costs, Constraints()))
    assert [(each.low, each.high) for each in found.values()] == [
        pytest.approx((387 / 127.5, 820.5 / 30), rel=0.03),
        pytest.approx((165 / 84.75, 202.5 / 15), rel=0.03),
    ]


def test_how_far_a_colleague_could_differ_under_a_limit():
    """To find 60%, the top two are flagged. That costs 150r + 95, and the top three 30r + 375."""
    task, limit = task_on(patients.one_by_one(), **BY_RISK), Constraints(recall_at_least=0.6)
    cost = RelativeCost("miss", "false_alarm", 1, (1, 1))
    (margin,) = colleague_margins(
        task, settle(task, [cost], replace(limit, confidence=None))
    ).values()
    assert (margin.low, margin.high) == (0, pytest.approx(298.75 / 118.5, rel=0.03))


def test_costs_that_were_asked_are_in_money():
    """Each simulated expert's costs lie in their ranges, and the median is their geometric mean."""
    actions = TIERS[0], TIERS[2], replace(TIERS[3], cost=None)
    task = task_on(studies.patients(600), scores=("risk",), probabilities=True, actions=actions)
    truths = [{"miss": miss, "observe": 6, "admit": 15} for miss in (100, 49)]
    experts = [SimulatedExpert(CostMetric(each, decision=task.decision)) for each in truths]
    study = studies.answered(task, *experts)
    alone = Page(
        "".join(result.summary(compute_findings(replace(study, experts=study.experts[:1]), task)))
    )
    for name, truth in {"miss": 100, "case given “admit”": 15}.items():
        _, low, high = map(float, alone.says(f"One {name} # (# to #)"))
        assert truth / 2 < low <= truth <= high < 2 * truth
    assert alone.says("One case given “observe” # (stated)") == [6]
    drawn = Page("".join(panel.picture(compute_findings(study, task).panel)))
    assert drawn.says("What does one miss cost?…: # in the middle") == [pytest.approx(70, rel=0.2)]


def four_months(rows, columns):
    month = pd.DataFrame(rows, columns=columns)
    months = pd.concat(month.assign(seen=f"2024-0{n}-15") for n in range(1, 5))
    return months.sample(frac=1, random_state=0)


@pytest.fixture(scope="module")
def moderation():
    """Missed spam costs 10 and a missed threat 200. To warn costs 1 and halves that; to remove, 4.

    A month has 100 posts of each kind, which are allowed, warned, warned, removed and removed.
    With one action and a threshold for each label, it is best to remove all but the first kind.
    """
    kinds = [(10, 0), (50, 0), (10, 2), (90, 0), (10, 50)]
    rows = [(s / 100, t / 100, int(i < s), int(99 - i < t)) for s, t in kinds for i in range(100)]
    task = task_on(
        four_months(rows, ["p_spam", "p_threat", "spam", "threat"]),
        "spam",
        **BY_RISK | {"scores": ("p_spam", "p_threat")},
        labels=("spam", "threat"),
        actions=(Action("allow"), Action("warn", 0.5, 1), Action("remove", 1, 4)),
        known=(("spam", 10), ("threat", 200)),
    )
    return Shown(task)


def test_what_each_label_leads_to(moderation):
    for label, edges in {"“spam”": [0.2, 0.6], "“threat”": [0.01, 0.03]}.items():
        for page in moderation.result, moderation.report:
            assert figures(page.cell(label, "Warn")) == edges
        said = moderation.command.says(f"If only {label} is suspected: … warn above # and below #")
        assert said == edges
    formula = "1 + P(“spam”) × 5 + P(“threat”) × 100"
    assert moderation.report.cell("Warn", "Its expected cost") == formula


def test_the_auc_is_of_any_label(moderation):
    """These are the posts with and without a label, from the least likely kind up."""
    sizes = [(10, 90), (12, 88), (50, 50), (60, 40), (90, 10)]
    y = np.repeat([1, 0] * 5, np.ravel(sizes))
    area = roc_auc_score(y, np.repeat(range(5), 100))
    assert moderation.report.row("AUC", ["Value"]) == [area]


def test_each_labels_misses_beside_a_threshold_for_each(moderation):
    columns = ["Cases with it", "Missed by this rule", "Missed by the best threshold"]
    for page in moderation.result, moderation.report:
        assert page.row("“spam”", columns) == [2 * 170, 2 * (10 + 25 + 5), 2 * 10]
        assert page.row("“threat”", columns) == [2 * 52, 2 * 1, 0]
        assert page.row("This rule", ["Cost per"]) == [2 * (400 + 200 + 200 + 800)]
        assert page.row("Best threshold for each label", ["Cost per"]) == [2 * (100 + 1600)]
    assert moderation.result.says("It gains # …over doing nothing") == [2 * (1700 + 10_400 - 1600)]


def test_many_classes_with_a_review():
    """A mistake costs 10 and a review 3, so only a case that is under 70% sure is reviewed."""
    kinds = [(90, 10, 0), (10, 80, 10), (0, 0, 100), (50, 30, 20)]
    rows = [
        (*(n / 100 for n in kind), name)
        for kind in kinds
        for name, cases in zip(("cat", "dog", "elk"), kind, strict=True)
        for _ in range(cases)
    ]
    costs = [[0, 10, 10, 3, 50], [10, 0, 10, 3, 50], [10, 10, 0, 3, 50]]
    table = pd.DataFrame(costs, ["cat", "dog", "elk"], ["Cat", "Dog", "Elk", "review", "vet"])
    frame = four_months(rows, ["p_cat", "p_dog", "p_elk", "animal"])
    settings = BY_RISK | {"scores": ("p_cat", "p_dog", "p_elk"), "costs": CostTable.of(table)}
    shown = Shown(task_on(frame, "animal", **settings))
    for page in shown.result, shown.report:
        assert page.row("Review", ["Share of cases", "truly “cat”"]) == [0.25, 0.5]
        assert page.row("Truly “dog”", ["Taken for “cat”", "Given “review”"]) == [10, 3]
        columns = ["Mistakes in all", "“cat” found", "Given “review”", "Cost per"]
        assert page.row("This rule", columns) == [2.5 * 30, 90 / 150, 250, 2.5 * (300 + 300)]
        assert page.row("Likeliest", ["Cost per"]) == [2.5 * 800]
        assert "The action “vet” is never worth taking on these data." in page.text
    assert shown.command.says("finds # of # “cat”") == [90, 150]
    assert shown.what_if.row("Truly “elk”", ["Given “review”"]) == [50]
