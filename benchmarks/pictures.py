"""`python -m benchmarks.pictures` takes the manual's screenshots again."""

import tempfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageOps
from playwright.sync_api import Browser, Page

from benchmarks.common import ASSETS
from benchmarks.driving import PHONE, Server, answer, chromium, fill, press, upload, visit
from benchmarks.panels import answered
from elicitation import SimulatedExpert
from elicitation.search.interview.simulated import reply_of
from elicitation.storage import answers as access
from elicitation.storage.owner import Owner
from elicitation.storage.store import Store
from elicitation.study.data.settings import Settings
from elicitation.study.models.scoring import score_table
from elicitation.study.record import Scenario
from elicitation.study.wording import Noun, Wording
from elicitation.tables import table_from_frame, write_csv
from metrics import LinearMetric

WIDTH = 1100


def holding(ratio: float) -> SimulatedExpert:
    return SimulatedExpert(LinearMetric.from_costs(ratio, 1))


def keep(page: Page, name: str, height: int) -> None:
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.mouse.move(0, 0)
    page.wait_for_timeout(1000)
    page.screenshot(path=ASSETS / f"{name}.png", style=".wm-notice { display: none }")


def on_a_phone(browser: Browser, address: str) -> None:
    """A question, the last screen and the thanks, side by side."""
    phone, shots = browser.new_page(**PHONE), []
    visit(phone, address)
    answer(phone, holding(7), 1)
    shots.append(phone.screenshot())
    while phone.locator(".wm-cards").count():
        answer(phone, holding(7), 1)
    shots.append(phone.screenshot())
    answer(phone, holding(7))
    shots.append(phone.screenshot())
    screens = [np.asarray(Image.open(BytesIO(shot)).convert("RGB")) for shot in shots]
    framed = [np.pad(each, ((6, 6), (6, 6), (0, 0)), constant_values=225) for each in screens]
    Image.fromarray(np.hstack(framed)).save(ASSETS / "phone.png")


def of_a_room(page: Page, url: str, store: Store, owner: Owner) -> None:
    access.DOUBLE_CLICK_SECONDS, link = 0, owner.open_link()
    for ratio in np.random.default_rng(0).lognormal(2, 0.8, 40):
        visitor = store.expert(store.join(link))
        while (screen := visitor.screen()).interview.turn:
            visitor.take(screen.position, reply_of(screen.interview, holding(ratio)).choice)
    owner.reveal(link)
    visit(page, f"{url}/room?open={link}")
    keep(page, "room", 620)


def of_checks(page: Page, url: str, store: Store) -> None:
    def payments(rows: int, distance: float) -> pd.DataFrame:
        fraud = rng.random(rows) < 0.1
        return pd.DataFrame({"score": rng.normal(distance * fraud).round(2), "fraud": fraud})

    rng, settings = np.random.default_rng(0), Settings("fraud", scores=("score",))
    words = Wording("Made-up payments", Noun.guess("payment"), "are fraud")
    owner = store.create(words, score_table(table_from_frame(payments(20_000, 2), {}), settings))
    owner.adopt(Scenario("Known", LinearMetric.from_costs(6, 1)))
    visit(page, f"{url}/result?study={owner.token}")
    fill(page, "Who signs", "the risk committee")
    press(page, "Sign it off")
    press(page, "Check", "link")
    for quarter, distance in enumerate((2, 1.9, 1.3), 1):
        upload(page, write_csv(payments(5000, distance)), f"q{quarter}.csv")
    keep(page, "check", 1310)


def of_the_search(browser: Browser, url: str) -> None:
    """The search closing in on the boundary, as a moving picture."""
    page, frames = browser.new_page(viewport={"width": 900, "height": 800}), []
    page.emulate_media(reduced_motion="reduce")
    for step in range(8):
        if step:
            page.get_by_role("button", name="Next", exact=True).click()
        else:
            visit(page, f"{url}/learn?lesson=search")
        shot = Image.open(BytesIO(page.locator(".wm-replay").screenshot())).convert("RGB")
        frames.append(ImageOps.expand(shot, 12, "white").quantize(method=Image.Quantize.FASTOCTREE))
    first, *others = frames
    durations = [1500] * len(others) + [3000]
    first.save(
        ASSETS / "search.gif", save_all=True, append_images=others, duration=durations, loop=0
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name, Server(Path(name)) as server, chromium() as browser:
        store, url, page = Store(str(server.database)), server.url, browser.new_page()
        three = {f"Simulated {n}": holding(r) for n, r in zip("ABC", (2.4, 6, 24), strict=True)}
        lender = {"miss": 0, "missed_amount": 0.6, "false_alarm": 900, "refer": 120}
        panel = answered(store, "infection", three)
        one = answered(store, "infection", {"a simulated expert": holding(6)})
        loans = answered(store, "loans", {"a simulated lender": SimulatedExpert(lender)})
        pictures = {
            "result": (f"result?study={one.token}", 662),
            "what-if": (f"what-if?study={one.token}", 860),
            "loans": (f"result?study={loans.token}", 800),
            "panel": (f"panel?study={panel.token}", 640),
            "lesson": ("learn?lesson=search&step=3", 680),
        }
        for picture, (path, height) in pictures.items():
            visit(page, f"{url}/{path}")
            keep(page, picture, height)

        visit(page, f"{url}/?expert={panel.invite('Simulated D')}&started=1")
        answer(page, holding(7), 1)
        keep(page, "interview", 520)
        of_the_search(browser, url)
        on_a_phone(browser, f"{url}/?expert={panel.invite('Simulated E')}&started=1")
        of_a_room(page, url, store, panel)
        of_checks(page, url, store)


if __name__ == "__main__":
    main()
