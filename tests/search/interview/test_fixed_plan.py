"""first_release.json holds interviews that version 0.1.0 gave, with what it found in them."""

import json
from pathlib import Path

import pytest

from elicitation import Choice
from elicitation.search.interview import FixedPlan, Interview, Reply, Request, Stage
from elicitation.search.interview.simulated import finish
from elicitation.storage.formats.steps import dump_step, load_step
from tests.simulation import boundary_of, expert

RECORDED = json.loads((Path(__file__).parent / "first_release.json").read_text())
START = Interview(FixedPlan((boundary_of(0.3, 1.8),)))


@pytest.mark.parametrize("recorded", RECORDED, ids=lambda r: f"{r['search']}-{len(r['steps'])}")
def test_it_asks_and_finds_what_the_first_release_did(recorded):
    boundaries = tuple(boundary_of(*shape) for shape in recorded["boundaries"])
    harms = (("miss", "false_alarm"),)
    if len(boundaries) > 1:
        harms = (((1, 0), (0, 1)), ((2, 0), (0, 2)))
    interview = Interview(FixedPlan(boundaries, harms, recorded["search"], recorded["seed"]))
    for document in recorded["steps"]:
        text = json.dumps(document, separators=(",", ":"))
        step = load_step(text)
        assert dump_step(step) == text
        if isinstance(step, Reply):
            assert interview.turn == step.turn and interview.accepts(step.choice)
        else:
            assert interview.allows(step)
        interview = interview.with_step(step)

    found = interview.elicited
    assert interview.finished and interview.confirmed is None
    assert [(worth.harm, worth.against) for worth in found.worths] == list(harms)
    for worth, estimate in zip(found.worths, recorded["estimates"], strict=True):
        *numbers, bound, shift = estimate
        assert [worth.ratio, *worth.interval] == pytest.approx(numbers, rel=1e-12)
        assert worth.bound == bound
        assert (found.shift or 0) == pytest.approx(shift or 0, rel=1e-5)
        assert (found.metric is not None) == ((shift or 0) >= 0.5)
    assert [interview.log.steps.index(r) for r in interview.conflicts] == recorded["conflicts"]
    assert interview.suggests_shift == recorded["suggests_shift"]
    assert [request for request in Request if interview.allows(request)] == recorded["allows"]


def test_it_has_fifteen_questions_and_no_neither():
    assert START.expected == (15, 15)
    assert not START.accepts(Choice.NEITHER)
    done = finish(START, expert(7))
    assert (done.answered, done.expected) == (15, (15, 15))
    assert len(done.log.replies(Stage.CHECK)) == 3


def test_asking_for_more_keeps_the_finished_result():
    done = finish(START, expert(7))
    left = done.with_step(Request.MORE)
    assert not left.finished and left.last_finished == done
