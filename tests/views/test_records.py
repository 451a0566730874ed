import io
from dataclasses import replace

import pandas as pd
import pytest

from elicitation.search.interview import Request
from elicitation.study.panel.panel import panel_of
from elicitation.views.report.records import answers_csv, experts_csv
from tests.simulation import expert
from tests.studies import answered, own_scores


@pytest.fixture(scope="module")
def panel():
    study = answered(own_scores(), expert(2.4), expert(12))
    first, second = study.experts
    log = second.log.then(Request.UNDO).then(second.log.steps[-1])
    times = tuple(8.0 * step for step in range(len(log.steps)))
    second = replace(second, name="=1+1", comment="a,\n“b”", log=log, times=times, left_out=True)
    return panel_of(replace(study, experts=(first, second)), own_scores())


def test_each_answer_has_the_systems_that_were_shown(panel):
    answers = pd.read_csv(io.BytesIO(answers_csv(panel)))
    theirs = answers[(answers.expert == "'=1+1") & answers.stage.isin(["search", "check"])]
    a, b = (12 * theirs[f"{side}_1"] + theirs[f"{side}_2"] for side in "ab")
    assert len(theirs) == panel.members[1].expert.log.answered
    assert set(zip(theirs.harm_1, theirs.harm_2, strict=True)) == {("misses", "false alarms")}
    assert ((theirs.answer == "a") == (a < b)).all()
    assert (theirs.seconds == 8).all()
    assert answers.tail(2)[["answer", "undone"]].to_numpy().tolist() == [
        ["sign", "yes"],
        ["sign", "no"],
    ]


def test_each_expert_has_their_ratio(panel):
    experts = pd.read_csv(io.BytesIO(experts_csv(panel)))
    assert (experts.cost_ratio_low <= [2.4, 12]).all()
    assert (experts.cost_ratio_high >= [2.4, 12]).all()
    assert (experts.counts.tolist(), experts.confirmed.tolist()) == (["yes", "no"], ["yes", "yes"])
    assert experts.comment[1] == "a,\n“b”"
