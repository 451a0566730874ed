"""Which of two outcome values is the condition to be found, where their words tell."""

import re

_CONDITIONS = frozenset(
    {"yes", "true", "positive", "pos", "present", "detected", "oui", "ja", "sí", "si", "sim"}
    | {"abnormal", "anomaly", "anomalous", "malignant", "cancer", "disease", "diseased", "sick"}
    | {"ill", "dead", "died", "deceased", "fraud", "fraudulent", "spam", "toxic", "attack", "bad"}
    | {"fail", "failed", "failure", "faulty", "defect", "defective"}
    | {"default", "defaulted", "churn", "churned"}
)
_ALL_CLEARS = frozenset(
    {"no", "false", "negative", "neg", "absent", "none", "non", "nein", "não", "nee"}
    | {"normal", "benign", "healthy", "well", "alive", "survived", "stable", "control"}
    | {"ok", "okay", "good", "fine", "pass", "passed", "acceptable", "successful", "correct"}
    | {"legit", "legitimate", "genuine", "valid", "ham", "clean", "safe"}
    | {"paid", "repaid", "compliant", "satisfied"}
)
# These tell only beside each other: "f" is also female, and 1 beside 2 is anyone's guess.
_SHORT_YES, _SHORT_NO = {"1", "y", "t", "+"}, {"0", "-1", "n", "f", "-"}
_NEGATION = re.compile(r"(?:not|non|no|never|without|did not) ?(.+)")
_NEGATING_PREFIX = re.compile(r"(?:un|in|dis) ?(.+)")


def told_by_words(one: str, other: str) -> str | None:
    """The positive one of two values, or None if their words leave it open.

    >>> told_by_words("normal", "Abnormal"), told_by_words("not_late", "late")
    ('Abnormal', 'late')
    >>> told_by_words("paid", "unpaid"), told_by_words("cat", "dog")
    ('unpaid', None)
    """
    for positive, negative in ((one, other), (other, one)):
        if _outranks(_words(positive), _words(negative)):
            return positive
    return None


def _outranks(one: str, other: str) -> bool:
    if one in _SHORT_YES and other in _SHORT_NO:
        return True
    if _polarity(one) or _polarity(other):
        return _polarity(one) > _polarity(other)
    negated = _NEGATION.fullmatch(other)
    return negated is not None and negated[1] == one


def _polarity(words: str) -> int:
    """1 for a known condition, −1 for a known all-clear, the reverse if negated, and else 0."""
    if known := _known(words):
        return known
    negated = _NEGATION.fullmatch(words) or _NEGATING_PREFIX.fullmatch(words)
    return -_known(negated[1]) if negated else 0


def _known(words: str) -> int:
    return (words in _CONDITIONS) - (words in _ALL_CLEARS)


def _words(value: str) -> str:
    spaced = re.sub(r"(?<=\w)[\s_.-]+(?=\w)", " ", value.strip("'\" ."))
    return spaced.casefold()
