"""One file for each kind of decision, behind the `Task` protocol.

A file here that defines `TASK` is a kind. The others hold what kinds share.
"""

import pkgutil
from importlib import import_module

from elicitation.study.kinds.task import Task
from elicitation.study.models.scored import ScoredTable


def task_for(table: ScoredTable) -> Task:
    modules = (import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    kinds = (module.TASK for module in modules if hasattr(module, "TASK"))
    (kind,) = (kind for kind in kinds if kind.suits(table.summary))
    return kind(table)
