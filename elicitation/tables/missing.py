"""The ways in which people and programs write "no value"."""

import pyarrow as pa
import pyarrow.compute as pc

# In a category, only what programs write for a gap is one. "None", "unknown" and "-" are answers
# that people give, and stay. "NA" is R's gap far more often than a region, so it is missing, and
# always so: a value must not change its meaning between the training file and one to be scored.
MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "(null)", "<null>", "\\n"}
    | {"(blank)", "#n/a", "#na", "#null!", "#div/0!", "#value!", "#ref!", "#name?", "#num!"}
    | {"#spill!", "#calc!", "#field!", "#blocked!", "#connect!", "#busy!", "#unknown!"}
    | {"#getting_data", "#python!", "#external!", "#timeout!", "#error!"}
)

INFINITE = frozenset(
    sign + word for sign in ("", "+", "-", "−") for word in ("inf", "infinity", "∞")
)

# Among numbers or dates, these cannot be values either.
NO_QUANTITY = (
    MISSING
    | {"none", "nil", "missing", "unknown", "not available", "undefined", "n.a", "n.d.", "#nv"}
    | {"-", "--", "---", "–", "—", ".", "..", "...", "0000-00-00", "0000-00-00 00:00:00"}
    | INFINITE
)

_SETS = {spellings: pa.array(sorted(spellings)) for spellings in (MISSING, NO_QUANTITY, INFINITE)}


def is_missing(cells: pa.Array, spellings: frozenset[str] = MISSING) -> pa.Array:
    """Whether each cell is one of the spellings, in any case.

    >>> is_missing(pa.array(["N/A", "None"])).to_pylist()
    [True, False]
    """
    return pc.is_in(pc.ascii_lower(cells), _SETS[spellings])
