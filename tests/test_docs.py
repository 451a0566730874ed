"""The manual's examples run, its links lead somewhere, and the settings agree."""

import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import whichmetric
from elicitation.api import studies
from elicitation.cli import command
from elicitation.storage.store import Store
from tests.simulation import expert
from tests.studies import answer

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """A page's blocks of code in one language, to be run beside the assets."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "assets").symlink_to(ROOT / "assets")

    def of(page, language):
        text = (ROOT / "docs" / page).read_text("utf-8")
        return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)

    return of


def test_the_commands_run(examples):
    for line in "".join(examples("command.md", "sh")).splitlines():
        assert not command(shlex.split(line)[1:], standalone_mode=False)
    assert len(pd.read_csv("decisions.csv")) == 20
    assert Path("check.html").read_text("utf-8").lower().startswith("<!doctype html>")


def test_the_python_examples_run(examples, monkeypatch, quick_clicks):
    def meanwhile(_):
        """While the notebook waits, a simulated expert follows its link."""
        answer(Store.from_environment().expert(made["study"].partition("=")[2]), expert(7))

    clock = SimpleNamespace(monotonic=studies.time.monotonic, sleep=meanwhile)
    monkeypatch.setattr(studies, "time", clock)
    (notebook, *others), made = examples("library.md", "python"), {}
    *lines, last = filter(None, notebook.splitlines())
    assert len(lines) < 10
    exec("\n".join(lines), made)
    checked = eval(last, made)
    assert made["result"].summary["cost_ratio"] == pytest.approx(7, rel=0.35)
    assert (checked.holds, sum(checked.counts.values())) == (True, 375)

    for code in others:
        exec(code, made)
    decided = made["result"].predict("assets/generated_new_patients.csv")
    assert decided.flagged.tolist() == made["cases"].flagged.tolist()
    assert made["estimate"].cost_ratio == pytest.approx(5, rel=0.02)


def test_every_public_name_and_flag_is_in_the_manual():
    manual = " ".join(page.read_text("utf-8") for page in PAGES)
    flags = [p.opts[0] for each in (command, *command.commands.values()) for p in each.params]
    wanted = {*whichmetric.__all__, *(flag for flag in flags if flag.startswith("--"))}
    assert {name for name in wanted if f"`{name}" not in manual} <= {"--version"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r'(?:\]\(|src=")([^)#"]*)#?([^)"]*)', page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings}


def test_both_ways_to_start_have_the_same_settings():
    settings = Path(".streamlit/config.toml")
    shipped = ROOT / "elicitation" / "ui" / "launcher" / settings
    assert (ROOT / settings).read_text() == shipped.read_text()
