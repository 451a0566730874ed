"""What holds for every page."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from benchmarks.driving import LAPTOP, PHONE, press, visit
from elicitation.deploy.sign_off import signed_file
from elicitation.storage.store import Store
from elicitation.study.findings.findings import compute_findings
from elicitation.study.wording import Wording
from elicitation.views.result.downloads import freeze
from tests.simulation import expert
from tests.studies import answer, fitted

# Axe's own `run` would parse its script anew for every page of a visit.
FAULTS = """async () => {
    const options = { preload: false, resultTypes: ["violations"] }
    const found = await axe.run(".stHtml, .st-key-choices", options)
    const grave = found.violations.filter(fault => ["serious", "critical"].includes(fault.impact))
    return grave.map(fault => [location.href, fault.id, fault.nodes[0].html])
}"""
CUT_OFF = """() => [...document.querySelectorAll(".stMain, .wm-table:not(.wm-cells), html")]
    .filter(each => each.scrollWidth > each.clientWidth + 1)
    .map(each => [location.href, each.ariaLabel ?? each.tagName])"""


@pytest.fixture(scope="module")
def owner(shared_server):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("elicitation.storage.answers.DOUBLE_CLICK_SECONDS", 0)
        store = Store(str(shared_server.database))
        owner = store.create(Wording(), fitted().table)
        answer(owner.own_interview(), expert(7))
        answer(store.expert(owner.invite("A simulated expert")), expert(2))
    owner.sign(*freeze(compute_findings(owner.study(), owner.task()), owner.task(), "The board", 0))
    return owner


def test_the_report_fits_a_phone(new_page, owner, tmp_path):
    (path := tmp_path / "report.html").write_bytes(signed_file(owner.bundle(1), "report.html"))
    (phone := new_page(PHONE)).goto(path.as_uri())
    assert phone.locator(".wm-table").count() > 5
    assert phone.evaluate(CUT_OFF) == []


@pytest.mark.parametrize(("scheme", "device"), [("light", LAPTOP), ("dark", PHONE)])
def test_our_markup_is_accessible_and_fits_the_width(new_page, server, owner, scheme, device):
    page = new_page(device, scheme)

    def check():
        if not page.evaluate("'axe' in window"):
            page.evaluate(Axe().axe_script)
        assert page.evaluate(FAULTS) + page.evaluate(CUT_OFF) == []

    invited = f"?expert={owner.invite('Another')}&started=1"
    for path in ("learn?lesson=search&step=2", invited, f"interview?study={owner.token}"):
        visit(page, f"{server.url}/{path}")
        check()
    for name in ("Result", "What if", "Panel", "Check", "Study", "whichmetric"):
        press(page, name, "link")
        check()
