"""An example's study in which simulated experts have already answered, at a person's pace."""

from collections.abc import Mapping

from elicitation import SimulatedExpert
from elicitation.search.interview import Interview
from elicitation.search.interview.simulated import finish
from elicitation.storage.archive import Whole, pack
from elicitation.storage.owner import Owner
from elicitation.storage.store import OWNER_NAME, Store
from elicitation.study import examples
from elicitation.study.interviews import plan_of
from elicitation.study.record import Expert, Study

_SECONDS_A_STEP = 8.0


def answered(store: Store, example: str, panel: Mapping[str, SimulatedExpert]) -> Owner:
    blank = store.create(examples.EXAMPLES[example].wording, examples.scored(example))
    task, experts = blank.task(), [Expert(OWNER_NAME, 0, own=True)]
    for seed, (name, simulated) in enumerate(panel.items()):
        log = finish(Interview(plan_of(task, seed)), simulated).log
        times = tuple(_SECONDS_A_STEP * step for step in range(len(log.steps)))
        experts.append(Expert(name, seed, log=log, times=times))
    study = Study(blank.study().wording, task.summary, tuple(experts))
    return store.restore(pack(Whole(study, blank.files())))
