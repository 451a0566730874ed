"""What an expert and an owner see when the server stops, and comes back as a private one."""

import json

from playwright.sync_api import expect

from benchmarks.driving import PHONE, answer, downloaded, press, settle, visit
from elicitation.study.record import Scenario
from elicitation.study.wording import Wording
from metrics import LinearMetric
from tests.simulation import expert
from tests.studies import fitted


def test_an_interview_a_download_and_the_key_outlive_a_restart(new_page, server, store):
    owner, laptop, phone = (
        store.create(Wording("Kept"), fitted().table),
        new_page(),
        new_page(PHONE),
    )
    owner.adopt(Scenario("Known", LinearMetric.from_costs(5, 1)))
    visit(phone, f"{server.url}/?expert={owner.invite('A simulated expert')}&started=1")
    answer(phone, expert(4), 2)
    visit(laptop, f"{server.url}/?key={store.database.key}")
    press(laptop, "Kept", "link")
    expect(laptop.get_by_role("heading", name="Result")).to_be_visible()

    server.stop()
    expect(phone.get_by_role("alert")).to_contain_text("Your earlier answers are saved")
    with server.start("--private"):
        expect(phone.get_by_role("alert")).to_have_count(0, timeout=120_000)
        settle(phone)
        answer(phone, expert(4), 1)
        assert len(owner.study().experts[-1].log.steps) == 3

        laptop.locator("[data-test-connection-state=CONNECTED]").wait_for(timeout=120_000)
        assert json.loads(downloaded(laptop, "Download metric.json").read_text())["cost_ratio"] == 5
        visit(laptop, laptop.url)
        press(laptop, "whichmetric", "link")
        expect(laptop.get_by_role("heading", name="Studies on this server")).to_be_visible()
        expect(laptop.get_by_role("button", name="Set up a study")).to_be_visible()
        visit(phone, server.url)
        expect(phone.get_by_text("New studies on this server need its key")).to_be_visible()
