"""Options in forms that nobody meant to support give the right result, or a remedy."""

import numpy as np
import pandas as pd
import pytest

import whichmetric
from elicitation.errors import InputError

RISK = np.linspace(0.01, 0.99, 100)
CASES = pd.DataFrame({"p": RISK, "y": (np.random.default_rng(0).random(100) < RISK) * 1})
ACTIONS = {"actions": ["pass", "look,stops=1,cost=1"], "miss_cost": 4}


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (ACTIONS | {"actions": 3}, "Give 2 to 6"),
        (ACTIONS | {"at_most": 0.1}, "as in review=10%"),
        (ACTIONS | {"at_most": [("look", 0.1, 2)]}, "as in review=10%"),
        ({"cost_ratio": 2, "quantity": "no"}, "True or False"),
        ({"cost_ratio": 2, "quantity": True, "target": ["y", "p"]}, "one outcome"),
        ({"actions": ACTIONS["actions"], "metric": whichmetric.QuantityMetric(3)}, "a quantity"),
    ],
)
def test_a_slip_is_refused_with_a_remedy(options, remedy):
    with pytest.raises(InputError, match=remedy):
        whichmetric.fit(CASES, **{"target": "y", "score": "p"} | options)


def test_a_metric_may_be_named_by_its_folder_as_text(tmp_path):
    (tmp_path / "metric.json").write_text(whichmetric.LinearMetric.from_costs(4, 1).to_json())
    result = whichmetric.fit(CASES, "y", score="p", metric=str(tmp_path))
    assert result.summary["cost_ratio"] == pytest.approx(4)
