"""How sign-offs and their checks are stored, and `study.json`, which holds a whole study."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from elicitation.deploy.sign_off import PastCheck, Signed, SignOff
from elicitation.storage.formats.base import Document, Envelope, FileFormat, Stored, working
from elicitation.storage.formats.metric_file import MetricFile
from elicitation.storage.formats.study import Name, StoredStudy
from elicitation.storage.migrations import to_2, to_3
from elicitation.study.record import Study

MAX_SIGN_OFFS, MAX_CHECKS = 20, 200

Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Time = Annotated[NonNegativeFloat, Field(lt=2**37)]


class StoredSignOff(Stored):
    working = SignOff
    name: Name
    time: Time
    said: tuple[str, ...]
    deployment: MetricFile
    hashes: dict[Name, Sha256]
    decisions: Sha256


class StoredCheck(Stored):
    working = PastCheck
    time: Time
    file_name: Name
    fingerprint: Sha256
    rows: PositiveInt
    holds: bool | None
    too_few: bool
    rise: float | None
    rise_interval: tuple[float | None, float | None]
    sentence: str
    reasons: tuple[str, ...]


StoredChecks = Annotated[tuple[StoredCheck, ...], Field(max_length=MAX_CHECKS)]


class StoredSigned(Stored):
    working = Signed
    number: PositiveInt
    sign_off: StoredSignOff
    checks: StoredChecks


class StudyExport(Stored):
    """`study.json`, in a study's zip file."""

    format: Literal["whichmetric study"] = "whichmetric study"
    version: Literal[3] = 3
    study: StoredStudy
    signed: tuple[StoredSigned, ...] = Field(max_length=MAX_SIGN_OFFS)

    def value(self) -> tuple[Study, tuple[Signed, ...]]:
        return working(self.study), working(self.signed)


SIGN_OFF = Document("sign_off", Envelope[StoredSignOff])
CHECKS = Document("checks", Envelope[StoredChecks])
STUDY_EXPORT = FileFormat("a study export", StudyExport, [to_2.export_to_2, to_3.export_to_3])
