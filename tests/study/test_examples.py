"""The examples of the front page."""

import numpy as np
import pytest

from elicitation.storage.store import Store
from elicitation.study import examples
from elicitation.study.kinds import task_for
from metrics import CostMetric, LinearMetric
from tests.studies import grades, scored

WITH_LIMITS = [name for name, each in examples.EXAMPLES.items() if each.settings.fair_by]


@pytest.mark.parametrize("name", WITH_LIMITS)
def test_some_rule_keeps_to_an_examples_limits_whatever_the_expert_says(name):
    task = task_for(examples.scored(name))
    for ratio in (0.1, 1, 3, 10, 100):
        rule = task.best_rule(LinearMetric.from_costs(ratio, 1), task.constraints)
        tally = task.tally(rule)
        assert tally.confusion.recall >= task.constraints.recall_at_least
        assert tally.favoured.min() >= 0.8 * tally.favoured.max()


@pytest.mark.parametrize(
    ("name", "costs"),
    [
        ("loans", {"refer": 120, "false_alarm": 900}),
        ("clinic", {"miss": 30, "observe": 1, "admit": 5}),
    ],
)
def test_an_example_with_three_actions_uses_each_at_likely_costs(name, costs):
    task = task_for(examples.scored(name))
    rule = task.best_rule(CostMetric(task.known | costs, decision=task.decision), task.constraints)
    assert (np.bincount(rule.decide(task.sample), minlength=3) > 100).all()


def a_last_class_with_no_rows():
    frame = grades(200).assign(p_9=0.3, p_10=0.4, p_11=0.2, p_12=0.1)
    return scored(frame, "grade", scores=("p_9", "p_10", "p_11", "p_12"))


OTHER_TABLES = {
    "a fitted quantity": lambda: scored(grades(200), "x", quantity=True),
    "a last class with no rows": a_last_class_with_no_rows,
}


@pytest.mark.parametrize("name", [*examples.EXAMPLES, *OTHER_TABLES])
def test_every_kind_of_study_imports_from_its_export(name, tmp_path):
    table = OTHER_TABLES[name]() if name in OTHER_TABLES else examples.scored(name)
    store = Store(str(tmp_path / "studies.db"))
    copy = store.restore(store.create(examples.EXAMPLES["infection"].wording, table).export())
    np.testing.assert_array_equal(copy.task().table.scored.values, table.scored.values)
    store.database.close()
