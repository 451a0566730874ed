"""The ways in: the command, and the app's pages. No other file here knows the code's inside."""

import io
import json
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import streamlit as st
from streamlit.runtime.state.common import TESTING_KEY
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from elicitation.cli import main
from elicitation.storage.store import Store
from elicitation.study.wording import Wording
from tests.figures.reading import Page
from tests.studies import scored

APP = Path(__file__).parents[2] / "app.py"


def command(*arguments):
    """What the command prints."""
    with redirect_stdout(io.StringIO()) as printed:
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as end:
            assert not end.code
    return printed.getvalue()


@dataclass(frozen=True)
class Fit:
    """What `whichmetric fit --json --out` prints and writes."""

    json: dict
    metric_json: dict
    report: Page


def saved(frame, folder):
    frame.to_csv(path := folder / "made-up.csv", index=False)
    return path


def fit(frame, folder, *options):
    out = folder / "out"
    printed = command("fit", saved(frame, folder), *options, "--json", "--out", out)
    return Fit(
        json.loads(printed),
        json.loads((out / "metric.json").read_bytes()),
        Page((out / "report.html").read_text("utf-8")),
    )


def new_study(frame, target, **settings):
    """The token of a study in the environment's database, as Set up would make it."""
    return _stored(lambda store: store.create(Wording(), scored(frame, target, **settings)))


def imported_study(path):
    return _stored(lambda store: store.restore(path.read_bytes()))


def _stored(add):
    st.cache_resource.clear()  # The app holds on to the database that it first met.
    store = Store.from_environment()
    token = add(store).token
    store.database.close()
    return token


class Tab:
    """One of a study's pages, open in the app."""

    def __init__(self, address, study):
        self._app, self._files = AppTest.from_file(APP, default_timeout=120), {}
        self._app.query_params["study"] = study
        self._app._page_hash = calc_hash(address)  # AppTest's own way reaches only pages in files.
        self._tabs = {}
        self._run()

    @property
    def page(self):
        return Page(self.html)

    @property
    def html(self):
        return " ".join(element.proto.body for element in self._app.get("html"))

    def fill(self, fields):
        """Set each field, found by its label, to a number or to the option that reads so."""
        for label, value in fields.items():
            widget = self._labelled(label)
            if value in getattr(widget, "options", ()):  # AppTest would take it for a raw value.
                self._app.session_state[TESTING_KEY][widget.id] = str
            widget.set_value(str(value) if widget.type == "text_input" else value)
            self._run()
        return self

    def click(self, label):
        self._labelled(label).click()
        return self._run()

    def ask(self, question):
        """Open one of the questions under What if."""
        self._tabs["question"] = question
        return self._run()

    def open(self, part):
        """Open one of the parts of Panel."""
        self._tabs["part"] = part
        return self._run()

    def upload(self, label, content, name="cases.csv"):
        self._labelled(label).set_value((name, content, "application/octet-stream"))
        return self._run()

    def download(self, name, label=None):
        self.click(label or f"Download {name}")
        return self._files[name]

    def _labelled(self, label):
        widgets = [each for each in self._app.main if getattr(each, "label", None) == label]
        assert widgets, f"No “{label}” beside: {self.page.text}"
        return widgets[0]

    def _run(self):
        def offer(label, data, file_name, *_, **__):
            self._files[file_name] = data

        for key, label in self._tabs.items():
            self._app.session_state[key] = label
        with patch.object(st, "download_button", offer):
            self._app.run()
        assert not self._app.exception
        assert "went wrong" not in self.page.text
        return self
