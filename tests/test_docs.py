"""The manual's examples run, its links lead somewhere, and the settings agree."""

import re
import shlex
from pathlib import Path

import pytest

import elicitation
import metrics
from elicitation.cli import command

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LIBRARY = (ROOT / "docs" / "library.md").read_text("utf-8")


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "assets").symlink_to(ROOT / "assets")
    names = {}
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", LIBRARY, re.DOTALL):
        if language == "python":
            exec(code, names)
        else:
            for line in code.splitlines():
                command(shlex.split(line)[1:], standalone_mode=False)
    decided = names["pd"].read_csv("decisions.csv")
    assert decided.flagged.tolist() == names["cases"].flagged.tolist()
    assert names["estimate"].cost_ratio == pytest.approx(5, rel=0.02)


def test_every_public_name_and_flag_is_in_the_manual():
    manual = " ".join(page.read_text("utf-8") for page in PAGES)
    flags = [p.opts[0] for each in (command, *command.commands.values()) for p in each.params]
    wanted = {*metrics.__all__, *elicitation.__all__, *(f for f in flags if f.startswith("--"))}
    assert {name for name in wanted if f"`{name}" not in manual} <= {"--version", "--target"}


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
