"""Studies, links and answers, on SQLite and on PostgreSQL."""

import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
import sqlalchemy as sa

from elicitation import Choice
from elicitation.errors import AccessError, InputError, StoreError
from elicitation.search.interview import Request
from elicitation.storage import answers as access
from elicitation.storage import database, schema
from elicitation.storage import store as store_module
from elicitation.storage.store import Store
from elicitation.study.findings import findings
from elicitation.study.findings.findings import compute_findings
from elicitation.study.record import Scenario
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.wording import Wording
from metrics import Constraints, GainMetric, LinearMetric, named_metric
from tests.simulation import expert
from tests.studies import answer, fitted, grades, patients, scored


@pytest.fixture
def owner(store):
    return store.create(Wording("A title with 'quotes'; -- and <b>"), fitted().table)


def test_another_process_resumes_at_the_same_question(owner, location):
    answer(owner.own_interview(), expert(7), 5)
    again = Store(location).owner(owner.token)
    assert again.own_interview().screen().position == 5
    assert (
        again.own_interview().screen().interview.turn
        == owner.own_interview().screen().interview.turn
    )
    assert again.study().wording.title == "A title with 'quotes'; -- and <b>"


def test_a_second_tab_cannot_answer_the_same_question(owner):
    assert owner.own_interview().take(0, Choice.FIRST)
    assert not owner.own_interview().take(0, Choice.SECOND)
    assert [step.choice for step in owner.own_interview().screen().expert.log.steps] == [
        Choice.FIRST
    ]


def test_a_double_click_does_not_answer_the_next_question(owner, monkeypatch):
    monkeypatch.setattr(access, "DOUBLE_CLICK_SECONDS", 3600)
    assert owner.own_interview().take(0, Choice.FIRST)
    assert not owner.own_interview().take(1, Choice.FIRST)


def test_undo_returns_to_the_question_and_stays_in_the_log(owner, store):
    answer(owner.own_interview(), expert(7), 3)
    before = owner.own_interview().screen().interview.turn
    answer(owner.own_interview(), expert(7), 1)
    assert owner.own_interview().take(4, Request.UNDO)
    assert owner.own_interview().screen().interview.turn == before
    assert owner.own_interview().screen().position == 5
    assert (
        store.listing(store.database.key)[0].answers
        == owner.own_interview().screen().interview.answered
        == 2
    )


def test_an_expert_link_opens_nothing_else(owner, store):
    invited, open_link = owner.invite("First"), owner.open_link()
    answer(store.expert(owner.invite("Second")), expert(2))
    for token in (invited, open_link, None, "", "' OR 1=1 --", "\0"):
        intruder = lambda token=token: store.owner(token)  # noqa: E731
        for attempt in (
            lambda who: who.study(),
            lambda who: who.task(),
            lambda who: who.export(),
            lambda who: who.links(),
            lambda who: who.own_interview(),
            lambda who: who.invite("Third"),
            lambda who: who.open_link(),
            lambda who: who.revoke(invited),
            lambda who: who.reveal(open_link),
            lambda who: who.open_round(2, open_link),
            lambda who: who.change_tokens(invited),
            lambda who: who.correct_words(Wording()),
            lambda who: who.leave_out(invited),
            lambda who: who.adopt("median"),
            lambda who: who.drop_scenario("any"),
            lambda who: who.delete(),
        ):
            with pytest.raises(AccessError):
                attempt(intruder())
        with pytest.raises(AccessError):
            store.listing(token)
    assert store.expert(invited).screen().expert.log.steps == ()
    assert "Second" not in repr(store.expert(invited).screen())


def test_one_owner_cannot_touch_anothers_links(owner, store):
    invited, other = owner.invite("First"), store.create(Wording(), fitted().table)
    other.revoke(invited)
    other.leave_out(invited)
    assert not store.expert(invited).screen().expert.left_out


def test_a_revoked_link_stops_at_once_and_its_answers_stay(owner, store):
    link = owner.open_link()
    first, second = (store.expert(store.join(link)) for _ in range(2))
    answer(first, expert(3), 2)
    assert second.screen().position == 0
    owner.revoke(link)
    for attempt in (
        first.screen,
        lambda: first.take(2, Choice.FIRST),
        lambda: second.comment("Hello"),
        lambda: store.join(link),
        lambda: store.invitation(link),
    ):
        with pytest.raises(AccessError):
            attempt()
    assert [len(each.log.steps) for each in owner.study().experts] == [0, 2, 0]


def test_new_words_after_an_answer_make_a_new_study(owner, store):
    owner.correct_words(Wording("Second"))
    answer(owner.own_interview(), expert(3), 1)
    new = store.reword(owner, Wording("Third"))
    assert (owner.study().wording.title, new.study().wording.title) == ("Second", "Third")
    assert new.own_interview().screen().position == 0


def test_deleting_leaves_nothing(owner, store, location):
    answer(store.expert(store.join(owner.open_link(), "A telltale name")), expert(3), 2)
    owner.delete()
    with store.database.reading() as connection:
        left = {t.name for t in schema.metadata.sorted_tables if database.count(connection, t)}
    assert left == {schema.about.name}
    if "://" not in location:
        files = Path(location).parent.glob("studies.db*")
        assert not any(b"telltale" in file.read_bytes() for file in files)


def test_an_export_imports_whole_and_gives_the_same_rule(owner, store, tmp_path):
    answer(owner.own_interview(), expert(7))
    visitor = store.expert(invited := owner.invite("Invited"))
    answer(visitor, expert(3))
    visitor.comment("It depends on age.")
    owner.save_scenario(Scenario("Capped", named_metric("f2"), Constraints(flagged_at_most=0.1)))
    owner.adopt("least_regret")

    export = owner.export()
    copy = Store(str(tmp_path / "other.db")).restore(export)
    assert replace(copy.study(), summary=None) == replace(owner.study(), summary=None)
    assert copy.task().table.cells().equals(owner.task().table.cells())
    ours, theirs = (compute_findings(each.study(), each.task()) for each in (owner, copy))
    assert (ours.adopted.metric, ours.rule) == (theirs.adopted.metric, theirs.rule)
    assert invited.encode() not in zipfile.ZipFile(io.BytesIO(export)).read("study.json")


def test_an_adopted_rule_outlasts_a_change_in_how_rules_are_chosen(owner, location, monkeypatch):
    def rule_under_another_method():
        with monkeypatch.context() as patch:
            patch.setattr(findings, "chosen_rule", lambda *_: ThresholdRule(0.999))
            again = Store(location).owner(owner.token)
            return compute_findings(again.study(), again.task()).rule

    def best(metric):
        return owner.task().best_rule(metric)

    owner.adopt(Scenario("Known", four := LinearMetric.from_costs(4, 1)))
    assert rule_under_another_method() == best(four)
    owner.save_scenario(Scenario("Known", nine := LinearMetric.from_costs(9, 1)))
    assert rule_under_another_method() == best(nine) != best(four)

    answer(owner.own_interview(), expert(2))
    owner.adopt("least_regret")
    assert rule_under_another_method() == compute_findings(owner.study(), owner.task()).rule
    answer(Store(location).expert(owner.invite("Later")), expert(20))
    assert rule_under_another_method().threshold == 0.999  # New answers are settled afresh.


def test_the_stored_rule_of_many_classes_is_found_again(store):
    owner = store.create(Wording(), scored(grades(300), "grade", model="logistic"))
    owner.adopt(Scenario("Known", GainMetric([[1, 0, -1], [0, 2, 0], [-3, 0, 1]])))
    study, task = owner.study(), owner.task()
    adopted = findings.adopted_metric(study, task)
    assert study.rule_for(adopted.metric, adopted.constraints) == task.best_rule(adopted.metric)


def test_a_study_with_a_limit_between_groups_keeps_its_groups_and_its_rule(store):
    limit = {"fair_by": "ward", "impact_ratio_at_least": 0.8, "groups_in_rule": "read"}
    frame = patients(4000)
    frame["marker"] += 0.7 * (frame["ward"] == "east")  # So the model treats the wards differently.
    table = scored(frame, ignore=("risk",), model="logistic", **limit)
    owner = store.create(Wording(), table)
    owner.adopt(Scenario("Known", LinearMetric.from_costs(4, 1)))
    copy = store.restore(owner.export())
    study, task = copy.study(), copy.task()
    assert (task.table.scored.member == table.scored.member).all()
    assert (task.table.scored.inferred == table.scored.inferred).all()
    adopted = findings.adopted_metric(study, task)
    rule = study.rule_for(adopted.metric, adopted.constraints)
    assert rule.reads_group
    assert rule == findings.chosen_rule(task, adopted)


def changed(export, name, change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(export)) as old, zipfile.ZipFile(buffer, "w") as new:
        for each in old.namelist():
            new.writestr(each, change(old.read(each)) if each == name else old.read(each))
    return buffer.getvalue()


def test_a_damaged_or_newer_export_is_refused(owner, store):
    export = owner.export()
    newer = changed(export, "study.json", lambda t: json.dumps(json.loads(t) | {"version": 99}))
    with pytest.raises(InputError, match="newer whichmetric"):
        store.restore(newer)
    for damaged in (
        b"a,b\n1,2\n",
        export[: len(export) // 2],
        changed(export, "study.json", lambda text: text[:-20]),
        changed(export, "scores.parquet", lambda _: owner.files()["table.parquet"]),
    ):
        with pytest.raises(InputError, match="damaged"):
            store.restore(damaged)
    assert len(store.listing(store.database.key)) == 1


def test_a_newer_schema_is_refused(store, location):
    with store.database.writing() as connection:
        connection.execute(sa.update(schema.about).values(schema_version=99))
    with pytest.raises(StoreError, match="version 99, from a newer whichmetric"):
        Store(location)


def test_a_private_server_needs_its_key(owner, location):
    store = Store(location, private=True)
    with pytest.raises(AccessError, match="needs its key"):
        store.create(Wording(), fitted().table, "wrong")
    with pytest.raises(AccessError, match="needs its key"):
        store.restore(owner.export())
    store.create(Wording(), fitted().table, store.database.key)
    assert len(store.listing(store.database.key)) == 2


def test_limits_are_stated_in_their_refusals(owner, store, monkeypatch):
    monkeypatch.setattr(store_module, "MAX_STUDIES", 1)
    monkeypatch.setattr(store_module, "MAX_VISITORS", 2)
    link = owner.open_link()
    visitor, _ = store.join(link), store.join(link)
    with pytest.raises(InputError, match="its 2 visitors"):
        store.join(link)
    with pytest.raises(InputError, match="limit of 1 studies"):
        store.create(Wording(), fitted().table)
    with pytest.raises(InputError, match="2,000"):
        store.expert(visitor).comment("x" * 2001)
    with pytest.raises(InputError, match="200"):
        owner.invite("x" * 201)
