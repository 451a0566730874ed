"""Each open link has its own projector and rounds, on SQLite and on PostgreSQL."""

import pytest

from elicitation.errors import AccessError, InputError
from elicitation.storage.rounds import NextRound, room_key, room_of
from elicitation.study.wording import Wording
from tests.simulation import expert
from tests.studies import answer, fitted


@pytest.fixture
def owner(store):
    return store.create(Wording(), fitted().table)


def visitors(store, link, *ratios):
    tokens = [store.join(link) for _ in ratios]
    for token, ratio in zip(tokens, ratios, strict=True):
        answer(store.expert(token), expert(ratio))
    return tokens


def ratios_in(answers):
    return {n: [cost.ratio for cost in spread.ordered] for n, (spread,) in answers.rounds.items()}


def about(*ratios):
    return pytest.approx(ratios, rel=0.35)


def test_two_classes_do_not_mix(store, owner):
    morning, evening = owner.open_link(), owner.open_link()
    (early, _), (late,) = visitors(store, morning, 2, 3), visitors(store, evening, 15)
    answer(store.expert(named := owner.invite("Named")), expert(7))

    owner.reveal(morning)
    assert ratios_in(room_of(store, morning).answers) == {1: about(2, 3)}
    assert ratios_in(room_of(store, evening).answers) == {}

    for _ in range(2):  # A second click opens no third round.
        owner.open_round(2, morning)
    assert ratios_in(NextRound(store, early).offer()) == {1: about(2, 3)}
    for token in (late, named):
        with pytest.raises(InputError, match="No new round"):
            NextRound(store, token).offer()

    answer(store.expert(NextRound(store, early).begin()), expert(5))
    room = room_of(store, morning)
    assert (room.round, room.visitors, room.finished, room.revealed) == (2, 2, 1, False)
    assert ratios_in(room.answers) == {1: about(2, 3)}
    latecomers = [store.expert(store.join(link)).screen().expert for link in (morning, evening)]
    assert [(each.name, each.round) for each in latecomers] == [("Visitor 4", 2), ("Visitor 5", 1)]

    owner.open_round(2)
    assert ratios_in(NextRound(store, named).offer()) == {1: about(7)}
    assert room_of(store, evening).round == 1

    copy = store.restore(owner.export())
    assert copy.study().open_links == owner.study().open_links
    assert not {morning, evening} & set(copy.links().open)


def test_a_rooms_key_opens_that_room_alone(store, owner):
    morning, evening = owner.open_link(), owner.open_link()
    key = room_key(owner, morning)
    assert room_of(store, morning, key).owner.token == owner.token
    assert [room_of(store, evening, each).owner for each in (key, "", "é")] == [None] * 3
    with pytest.raises(AccessError):
        store.owner(key).study()


def test_handing_over_closes_the_addresses_of_every_round(store, owner):
    (first,) = visitors(store, link := owner.open_link(), 2)
    owner.open_round(2, link)
    second, before = NextRound(store, first).begin(), owner.study()
    store.hand_over(second)
    for token in (first, second):
        with pytest.raises(AccessError):
            store.expert(token).screen()
    assert owner.study() == before
    assert NextRound(store, owner.links().experts[1]).begun() == owner.links().experts[2]
