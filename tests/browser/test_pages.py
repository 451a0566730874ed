"""What holds for every page."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from benchmarks.driving import LAPTOP, PHONE, press, visit
from elicitation.study.findings.findings import compute_findings
from elicitation.study.wording import Wording
from elicitation.views.result.sign_off import freeze
from tests.simulation import expert
from tests.studies import answer, fitted


@pytest.mark.parametrize(("scheme", "device"), [("light", LAPTOP), ("dark", PHONE)])
def test_our_markup_is_accessible_and_fits_the_width(new_page, server, store, scheme, device):
    owner, page = store.create(Wording(), fitted().table), new_page(device, scheme)
    answer(owner.own_interview(), expert(7))
    answer(store.expert(owner.invite("A simulated expert")), expert(2))
    findings = compute_findings(owner.study(), owner.task())
    owner.sign(*freeze(findings, owner.task(), "The board", 0))

    def check():
        found = Axe().run(page, context=".stHtml, .st-key-choices").response["violations"]
        assert [
            (page.url, fault["id"], fault["nodes"][0]["html"])
            for fault in found
            if fault["impact"] in ("serious", "critical")
        ] == []
        assert page.locator(".stMain").evaluate("main => main.scrollWidth <= main.clientWidth")

    invited = f"?expert={owner.invite('Another')}&started=1"
    for path in ("", "learn?lesson=search&step=2", invited, f"interview?study={owner.token}"):
        visit(page, f"{server.url}/{path}")
        check()
    for name in ("Result", "What if", "Panel", "Check", "Study"):
        press(page, name, "link")
        check()
