"""How sign-offs and their checks are stored, and `study.json`, which holds a whole study."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from elicitation.deploy.sign_off import PastCheck, Signed, SignOff
from elicitation.storage.formats.base import Document, FileFormat, store
from elicitation.storage.formats.metric_file import METRIC_FILE
from elicitation.storage.formats.study import Name
from elicitation.storage.migrations import to_2, to_3
from elicitation.study.record import Study

MAX_SIGN_OFFS, MAX_CHECKS = 20, 200

_Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
_Time = Annotated[NonNegativeFloat, Field(lt=2**37)]
_Checks = Annotated[tuple[PastCheck, ...], Field(max_length=MAX_CHECKS)]


@dataclass(frozen=True)
class StudyExport:
    study: Study
    signed: tuple[Signed, ...]


store(
    SignOff,
    name=Name,
    time=_Time,
    deployment=METRIC_FILE.schema,
    hashes=dict[Name, _Sha256],
    decisions=_Sha256,
)
store(PastCheck, time=_Time, file_name=Name, fingerprint=_Sha256, rows=NonNegativeInt)
store(Signed, number=PositiveInt, checks=_Checks)

SIGN_OFF, CHECKS = Document("sign_off", SignOff), Document("checks", _Checks)
STUDY_EXPORT = FileFormat(
    "a study export",
    store(
        StudyExport,
        format=(Literal["whichmetric study"], "whichmetric study"),
        version=(Literal[3], 3),
        signed=Field(max_length=MAX_SIGN_OFFS),
    ),
    [to_2.export_to_2, to_3.export_to_3],
)
