"""What many experts' threads do when they arrive together."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from elicitation.lazy import lazy
from elicitation.ui.pages import expert

PATIENCE = 60


class Slow:
    def __init__(self):
        self.runs, self.begun, self.may_end = 0, threading.Event(), threading.Event()

    @lazy
    def value(self):
        self.runs += 1
        self.begun.set()
        assert self.may_end.wait(PATIENCE)
        return object()


def test_a_lazy_value_is_worked_out_once_and_keeps_no_other_study_waiting():
    slow, other = Slow(), Slow()
    other.may_end.set()
    with ThreadPoolExecutor(8) as pool:
        asking = [pool.submit(lambda: slow.value) for _ in range(8)]
        assert slow.begun.wait(PATIENCE) and other.value
        slow.may_end.set()
    assert {each.result() for each in asking} == {slow.value} and slow.runs == 1


def test_a_lazy_value_that_fails_is_tried_again():
    slow = Slow()
    slow.begun = None
    with pytest.raises(AttributeError):
        _ = slow.value
    slow.begun = threading.Event()
    slow.may_end.set()
    assert slow.value and slow.runs == 2


def click(served, name):
    with expert._one_at_a_time():
        served.append(name)


def test_clicks_are_served_in_the_order_in_which_they_came(monkeypatch):
    monkeypatch.setattr(expert, "_PATIENCE_SECONDS", PATIENCE)
    served = []
    with ThreadPoolExecutor(5) as pool, expert._one_at_a_time():
        for name in range(5):
            ahead = expert._last_in_line
            joining = pool.submit(click, served, name)
            while expert._last_in_line is ahead and not joining.done():
                pass
        assert served == []
    assert served == [0, 1, 2, 3, 4]


def test_a_click_does_not_wait_for_one_that_is_stuck(monkeypatch):
    monkeypatch.setattr(expert, "_PATIENCE_SECONDS", 0.01)
    served = []
    with ThreadPoolExecutor(1) as pool, expert._one_at_a_time():
        pool.submit(click, served, "next").result(PATIENCE)
    assert served == ["next"]
