"""A rule as it is printed decides every row as the rule itself does."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from elicitation.study.kinds import task_for
from elicitation.study.rules.bands import probability_bands
from elicitation.study.rules.rows import Rows
from elicitation.study.rules.rules import LeastCostRule, ThresholdRule
from elicitation.study.wording import Actions, Noun, Vocabulary, Wording
from elicitation.tables import quantities
from elicitation.views.result.rule_words import in_words
from metrics import FLAG_EVERYBODY, FLAG_NOBODY, CostMetric, LinearMetric, named_metric
from metrics.decisions.decision import FLAG, PASS, Decision
from tests.studies import fitted, patients, scored

LENDING = Vocabulary.of(
    Wording(case=Noun("loan", "loans"), actions=Actions("approve", "refer", "decline")),
    Decision.of_flags(["review"]),
)
SPELLINGS = {
    "chances": (lambda risk: risk, {"probabilities": True}),
    "tenths": (lambda risk: risk.round(1), {"probabilities": True}),
    "thirds": (lambda risk: (3 * risk).round() / 3, {}),
    "percents": (lambda risk: risk.map("{:.1%}".format), {}),
    "close together": (lambda risk: 1000 + risk / 100, {}),
    "dollars": (lambda risk: (900 * risk).map("${:.2f}".format), {}),
    "backwards": (lambda risk: (850 - 500 * risk).round(), {"reverse": ("risk",)}),
    "backward chances": (lambda r: (1 - r).round(2), {"reverse": ("risk",), "probabilities": True}),
}


def table_of(spelling, **settings):
    spell, more = SPELLINGS[spelling]
    frame = patients(500)
    return scored(frame.assign(risk=spell(frame.risk)), scores=("risk",), **more, **settings)


def said(task, rule):
    return in_words(rule, task.vocabulary(Wording()))


def as_printed(task, text, verb):
    """The rows to which a reader would apply a verb, reading its cut as a cell of the column."""
    found = re.search(rf"(?i){verb} .*?of at (least|most) (\S+?)\.(?: |$)", text)
    side, cut = found.groups() if found else (None, None)
    if between := re.search(rf"(?i){verb} at (\S+) or (more|less)", text):
        cut, side = between.groups()
    cells, column = task.table.cells().risk, task.summary.column("risk")
    if cut is None:
        return np.full(len(cells), f"{verb} everybody" in text.lower())
    scores, (number,) = quantities(cells, column), quantities(pd.Series([cut]), column)
    return scores >= number if side in ("least", "more") else scores <= number


def decisions(task, rule):
    return rule.decide(
        Rows({"risk": quantities(task.table.cells().risk, task.summary.column("risk"))})
    )


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_cut(spelling):
    task = task_for(table_of(spelling))
    ratios = [LinearMetric.from_costs(ratio, 1) for ratio in (0.3, 1, 2, 4, 7, 9, 30)]
    for rule in map(task.best_rule, [*ratios, named_metric("f1")]):
        text = said(task, rule).full
        assert np.array_equal(as_printed(task, text, "flag"), decisions(task, rule)), text


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_band_of_reviews(spelling):
    task = task_for(table_of(spelling, review=True))
    for miss, false_alarm in [(10, 4), (10, 5), (7, 3), (3, 30), (300, 2), (1.5, 1.5), (5, 10 / 3)]:
        rule = task.best_rule(CostMetric({"miss": miss, "false_alarm": false_alarm, "review": 1}))
        text, real = said(task, rule).full, decisions(task, rule)
        assert np.array_equal(as_printed(task, text, "flag"), real == FLAG), text
        if text.startswith("For each"):
            assert np.array_equal(as_printed(task, text, "pass"), real == PASS), text
        else:
            assert set(real) <= {PASS, FLAG}


def test_a_models_chance():
    task = fitted()
    chances = np.concatenate([task.table.scored.values[:, 0], task.table.scored.final])
    for ratio in np.geomspace(0.2, 40, 30):
        rule = task.best_rule(LinearMetric.from_costs(ratio, 1))
        (cut,) = re.findall(r"([\d.]+)%", said(task, rule).full)
        assert np.array_equal(chances >= float(f"{cut}e-2"), chances >= rule.threshold)


def test_the_edges_at_each_amount_are_where_the_rule_changes_its_mind():
    rng = np.random.default_rng(0)
    chance, loan = rng.random(500), rng.lognormal(3, 2, 500)
    costs = ("miss", 2), ("missed_amount", 0.4), ("false_alarm", 9), ("review", 1.5)
    rows = Rows(
        probabilities=np.column_stack([1 - chance, chance]), amounts={"missed_amount": loan}
    )
    for priced in (costs, costs[:3]):
        rule = LeastCostRule(Decision.of_flags(dict(priced)), priced, (("missed_amount", "loan"),))
        drawn = [
            next(band.action for band in probability_bands(rule, {"loan": size}) if p <= band.high)
            for p, size in zip(chance, loan, strict=True)
        ]
        assert np.array_equal(drawn, rule.decide(rows))


def test_the_studys_own_verbs():
    band = LeastCostRule(
        Decision.of_flags(["review"]), (("miss", 10), ("false_alarm", 4), ("review", 1))
    )
    assert in_words(band, LENDING).brief == "refer above 10% and below 75%"
    assert in_words(ThresholdRule(FLAG_NOBODY), LENDING).brief == "decline nobody"
    assert in_words(ThresholdRule(FLAG_EVERYBODY), LENDING).full.startswith("Decline everybody")
    dear = replace(band, costs=(("miss", 3), ("false_alarm", 1), ("review", 1)))
    assert in_words(dear, LENDING).full == (
        "Decline each loan when the model gives a probability of at least 25%. "
        "The action “refer” is never worth taking."
    )


def test_a_test_that_says_yes_or_no():
    frame = patients(500)
    task = task_for(
        scored(frame.assign(risk=np.where(frame.risk > 0.4, "yes", "no")), scores=("risk",))
    )
    rule = task.best_rule(LinearMetric.from_costs(1, 1))
    assert said(task, rule).brief == "risk is yes"


def test_equal_costs_give_the_likeliest_class():
    decision = Decision.of_classes(range(3))
    equal = dict.fromkeys(decision.harms, 2)
    words = Vocabulary.of(Wording(), decision, "abc")
    for costs, which in [(equal, "likeliest"), (equal | {(2, 0): 9}, "cheapest")]:
        rule = LeastCostRule(decision, tuple(costs.items()))
        assert in_words(rule, words).brief == f"the {which} class"
