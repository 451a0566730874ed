"""A study made from Python, in the database that the app reads.

The database's library is imported when it is first needed, so that a fit does not wait for it.
"""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, urlsplit

from markupsafe import Markup

from elicitation.api.new_study import NewStudy, Words, given
from elicitation.api.results import Result, log, with_classes
from elicitation.api.sources import Data
from elicitation.api.stated import as_options, take_costs
from elicitation.errors import AccessError, InputError
from elicitation.study.data.settings import texts
from elicitation.study.findings.findings import adopted_metric, compute_findings
from elicitation.study.kinds import task_for
from elicitation.study.panel.panel import panel_of
from metrics.decisions.regret import Metric

if TYPE_CHECKING:
    from elicitation.storage.owner import Owner
    from elicitation.storage.store import Store

_SECONDS_BETWEEN_LOOKS = 1.0


def address(kind: str, token: str, base: str | None = None) -> str:
    base = base or os.environ.get("WHICHMETRIC_URL") or "http://127.0.0.1:8501"
    return f"{base.rstrip('/')}/?{kind}={token}"


class StudyLink(str):
    """The link of an interview, as text that also brings the answers back.

    Its `owner_link` opens the whole study in the app, so keep it to yourself.
    """

    _owner: Owner
    _base: str | None
    owner_link: str

    @classmethod
    def _to(cls, interview: str, owner: Owner, base: str | None) -> StudyLink:
        link = cls(address("expert", interview, base))
        link._owner, link._base = owner, base
        link.owner_link = address("study", owner.token, base)
        return link

    def invite(self, name: str) -> StudyLink:
        """The link of one more expert's interview."""
        return self._to(self._owner.invite(name), self._owner, self._base)

    def metric(self, wait: float = 0) -> Metric:
        """The metric that the study stands by: the experts', unless a scenario was adopted.

        It waits up to `wait` seconds for a first interview to be finished. Floors and caps are no
        part of a metric: they are in `result().constraints`.
        """
        return with_classes(self._adopted(wait), self._owner.task().summary.classes)

    def result(self, wait: float = 0) -> Result:
        """The study's best rule for that metric, as Result has it now. It can `wait` too."""
        self._adopted(wait)
        task = self._owner.task()
        findings = compute_findings(self._owner.study(), task)
        assert findings is not None
        return Result(findings, task)

    def _adopted(self, wait: float) -> Metric:
        until = time.monotonic() + wait
        while not (adopted := adopted_metric(study := self._owner.study(), self._owner.task())):
            if time.monotonic() >= until:
                if panel_of(study, self._owner.task()).left_out:
                    cause = "Every finished interview has been left out."
                    raise InputError(cause, f"Count one again under Panel, at {self.owner_link}")
                cause = "Nobody has finished an interview yet."
                raise InputError(cause, f"Start the app with `whichmetric`, and open {self}")
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        return adopted.metric

    def __reduce__(self) -> tuple:
        """A copy is plain text, which `load_study` opens again."""
        return str, (str(self),)

    def _repr_html_(self) -> str:
        said = Markup(
            '<p><a href="{0}" target="_blank">Open the interview</a>, or send its link: {0}</p>'
            "<p>It needs the app, so run <code>whichmetric</code> in a terminal.</p>"
        )
        return str(said.format(str(self)))


def create_study(
    data: Data,
    target: str | Sequence[str],
    *,
    expert: str = "Expert",
    words: Words | None = None,
    db: str | os.PathLike | None = None,
    base_url: str | None = None,
    **options: Any,
) -> StudyLink:
    """Store a study for the app, and return the link of its first interview.

    The link works while the app runs on the same database: start it with `whichmetric`. It is a
    `str` that also has `metric()`, `result()`, `invite(name)` and `owner_link`.

    Parameters
    ----------
    data : DataFrame or path
    target : str or list of str
        The column of outcomes, or several yes-or-no labels.
    expert : str, default="Expert"
        The name under which the answers are recorded.
    words : dict, default=None
        The domain's own: a "title", an "introduction", the "condition" ("have cancer"), and what
        one "case", "miss", "false_alarm", "review" and "missed_amount" is called. Each of these
        five may be a pair, singular and plural.
    db : path or URL, default=None
        The default is WHICHMETRIC_DB, or else the app's own file.
    base_url : str, default=None
        The app's address. The default is WHICHMETRIC_URL, or else http://127.0.0.1:8501.
    **options
        Those of `fit` for the data, the actions and the limits. A cost that is given is known, and
        the experts are asked for the rest: an `Action`'s that is None, and a miss's unless there is
        a `miss_cost`. `amount` is the column of what a miss puts at stake, at a rate to be asked.
        With `review=True`, a person can decide the doubtful cases.

    Examples
    --------
    >>> import pandas as pd
    >>> from tempfile import TemporaryDirectory
    >>> cases = pd.DataFrame({"risk": [1, 2, 3, 4] * 50, "fraud": [0, 1, 0, 1, 0, 0, 1, 1] * 25})
    >>> with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    ...     db, app = f"{folder}/studies.db", "https://example.org"
    ...     link = create_study(cases, "fraud", score="risk", db=db, base_url=app)
    ...     load_study(str(link), db).owner_link == link.owner_link
    True
    >>> link.startswith("https://example.org/?expert=")
    True
    """
    store = _store(db)
    store.require_room(store.database.key)
    options = given(options)
    options = as_options(take_costs(options, texts(target)), texts(target)) | options
    scored, wording, for_report = NewStudy(data, target, words, options).scored()
    task = task_for(scored)
    if task.stated_metric is not None:
        warnings.warn("Every cost is known, so no expert is asked. See result().", stacklevel=2)
    elif not task.can_ask:
        cause = "These scores carry no signal, so there is nothing to ask an expert."
        raise InputError(cause, " ".join(map(str, scored.summary.warnings)))
    if task.constraints:  # Limits that no rule can keep are refused before anyone is asked.
        task.best_rule(task.metric_of(dict.fromkeys(task.decision.harms, 1)), task.constraints)
    for warning in scored.summary.warnings:
        warnings.warn(warning.text, stacklevel=2)
    if for_report.current_cut is not None:
        log.info(scored.threshold_scale.effect_of(for_report.current_cut))
    owner = store.create(wording, scored, store.database.key, for_report)
    interview = owner.invite(expert) if task.can_ask else owner.links().experts[0]
    return StudyLink._to(interview, owner, base_url)


def load_study(link: str, db: str | os.PathLike | None = None) -> StudyLink:
    """Open a stored study again, be it from `create_study` or from the app.

    `link` is the owner's link or any expert's, and `db` is as for `create_study`.
    """
    if db and "://" not in os.fspath(db) and not Path(db).expanduser().exists():
        raise InputError(f"There is no database at {db}.", "Check the path.", "db")
    store, parts = _store(db), urlsplit(link)
    query = {kind: tokens[0] for kind, tokens in parse_qs(parts.query).items()}
    # An owner's link may be that of any page, so it does not show where the app's address ends.
    base = link.partition("?")[0] if parts.path in ("", "/") or "expert" in query else None
    for listed in store.listing(store.database.key):
        owner = store.owner(listed.token)
        if query.get("study") == listed.token:
            return StudyLink._to(owner.links().experts[0], owner, base)
        if "expert" in query and query["expert"] in owner.links().experts:
            return StudyLink._to(query["expert"], owner, base)
    raise AccessError("No study in this database has that link.", "Check both.", "db")


def _store(db: str | os.PathLike | None) -> Store:
    from elicitation.storage.store import Store

    return Store(os.fspath(db)) if db else Store.from_environment()
