"""The groups of people that a rule must treat alike, such as women and men."""

from dataclasses import dataclass

import numpy as np

from elicitation.errors import InputError, Notice
from elicitation.study.data.cases import Cases
from elicitation.study.data.target import labels
from elicitation.tables import Table, listed, quoted

MIN_CASES_A_GROUP, MAX_GROUPS, _MOST_IN_SMALL_GROUPS = 30, 12, 0.2


@dataclass(frozen=True, eq=False)
class Groups:
    """`member` is each row's index in `names`, or −1 if its group is blank or too small."""

    names: tuple[str, ...] = ()
    member: np.ndarray | None = None
    warnings: tuple[Notice, ...] = ()


def groups_of(table: Table, cases: Cases, tuning: np.ndarray) -> Groups:
    """Return the groups with enough cases to set a limit on. `tuning` is each row's weight."""
    name = cases.settings.fair_by
    if not name:
        return Groups()
    values = labels(table, name).iloc[cases.rows].cat.remove_unused_categories()
    present, codes = values.cat.categories.astype(str), values.cat.codes.to_numpy(np.int64)
    counted = tuning if cases.settings.counts else tuning > 0
    blanks, *sizes = np.bincount(codes + 1, counted, len(present) + 1)
    large = np.array(sizes) >= MIN_CASES_A_GROUP

    scattered = np.array(sizes)[~large].sum() > _MOST_IN_SMALL_GROUPS * sum(sizes)
    if large.sum() > MAX_GROUPS or (len(present) > MAX_GROUPS and scattered):
        raise InputError(
            f"The column {quoted(name)} makes {len(present):,} groups, and at most {MAX_GROUPS} "
            "can be treated alike.",
            "Pool its values in the file, as into bands of age, or choose another column.",
            "fair_by",
        )
    small = [f"{quoted(present[i])} ({sizes[i]:.0f})" for i in np.flatnonzero(~large)]
    small += [f"no group ({blanks:.0f})"] * bool((codes < 0).any())
    if large.sum() < 2:
        raise InputError(
            f"Two groups in {quoted(name)} need {MIN_CASES_A_GROUP} cases each, among those that "
            f"the rule is chosen on.{f' Too few have {listed(small, 10)}.' * bool(small)}",
            "Add rows, pool small groups, or choose another column.",
            "fair_by",
        )
    warning = Notice(
        f"Limits between groups do not cover the cases with {listed(small, 20)} in {quoted(name)}. "
        f"A group needs a name and {MIN_CASES_A_GROUP} cases that the rule is chosen on."
    )
    index = np.append(np.where(large, large.cumsum() - 1, -1), -1)
    return Groups(tuple(present[large]), index[codes].astype(np.int8), (warning,) * bool(small))
