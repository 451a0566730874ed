"""A result frozen under a name: its words and files, and how the live result stands to it."""

from datetime import UTC, datetime

from markupsafe import Markup

from elicitation.deploy.deployment import deployment_of, sha256
from elicitation.deploy.sign_off import Drift, Signed, SignOff, bundle_of, decisions_of
from elicitation.study.findings.findings import Findings
from elicitation.study.kinds.task import Task
from elicitation.study.wording import Wording, checked
from elicitation.views.kit import words
from elicitation.views.kit.markup import aside, bullets, note, table, tag
from elicitation.views.kit.numerals import amount, instant
from elicitation.views.report.report import Signature
from elicitation.views.result import result
from elicitation.views.result.downloads import downloads


def freeze(findings: Findings, task: Task, name: str, time: float) -> tuple[SignOff, bytes]:
    """Return the sign-off, and its files as one zip."""
    name, deployment = checked(name, "The name", required=True), deployment_of(findings, task)
    signature = Signature(name, datetime.fromtimestamp(time, UTC).date())
    files = {file: make() for file, make in downloads(findings, task, signature).items()}
    sign_off = SignOff(
        name=name,
        time=time,
        said=tuple(result.lines(findings)),
        deployment=deployment,
        hashes={file: sha256(content) for file, content in files.items()},
        decisions=decisions_of(task, deployment),
    )
    return sign_off, bundle_of(files)


def sign_off_label(signed: Signed) -> str:
    return f"{signed.number}. Signed by {signed.sign_off.name} on {instant(signed.sign_off.time)}"


def drift_note(latest: SignOff, moved: Drift, wording: Wording) -> Markup:
    """Say whether the live result is still the one that was signed."""
    signed = f"{latest.name} signed off on {instant(latest.time)}"
    if not moved:
        return note(f"This is the result that {signed}.", "good")
    changes = ["the costs have changed"] * moved.other_metric
    changes += ["the limits have changed"] * moved.other_limits
    if moved.changed:
        cases = f"{amount(1000 * moved.changed)} of every {wording.case.count(1000)}"
        changes.append(f"the rule on this page decides {cases} differently")
    else:
        changes[-1] += ", though the rule still decides the same"
    return note(
        f"The result has moved since {signed}: {words.joined(changes)}. What was signed stays as "
        "it was."
    )


def signed_record(sign_off: SignOff) -> Markup:
    hashes = [[name, tag("code", digest)] for name, digest in sign_off.hashes.items()]
    return tag(
        "details",
        tag("summary", "What was signed"),
        bullets(sign_off.said),
        table("The signed files", ["File", "SHA-256"], hashes, kind="words"),
        aside("A file with the same SHA-256 is the very one that was signed."),
        kind="more hashes",
    )
