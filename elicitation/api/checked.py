"""What a later check found."""

import logging
import os
from pathlib import Path
from typing import Any

from elicitation.api.files import write_file
from elicitation.api.sources import Data, name_of, path_of
from elicitation.deploy.check.verdict import Check
from elicitation.flags import with_flag
from elicitation.views.check import check as view
from elicitation.views.kit.notebook import in_a_cell

log = logging.getLogger("whichmetric")


class Checked:
    """Whether a rule still holds, and why. It shows itself in a notebook, and prints as text.

    Attributes
    ----------
    holds : bool or None
        None where the data support no verdict, as when one action's outcomes are unseen.
    counts : dict
        The cases that have an outcome, shaped as `held_out` is in a result's `summary`.
    summary : dict
        What `whichmetric check --json` prints.
    """

    def __init__(self, check: Check, data: Data) -> None:
        self._check, self._name, self._source = check, name_of(data), path_of(data)
        self.holds: bool | None = check.holds
        self.summary: dict[str, Any] = view.check_summary(check)
        self.counts: dict[str, Any] = self.summary["counts"]

    def save(self, path: str | os.PathLike) -> None:
        """Write the report, as one HTML file."""
        report = view.check_report(self._check, self._name)
        write_file(Path(path).expanduser(), report, sparing=self._source)
        log.info("Wrote %s", path)

    def __repr__(self) -> str:
        notes = (f"Note: {with_flag(note)}" for note in self._check.notes)
        return "\n".join([self.summary["sentence"], *self.summary["reasons"], *notes])

    def _repr_html_(self) -> str:
        return in_a_cell(list(view.check_blocks(self._check)))
