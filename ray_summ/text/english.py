"""Which English words are verbs with a tense, for telling a label or a title from a sentence."""

from functools import lru_cache

from ray_summ.text.tokens import words

AUXILIARIES = words("is are was were has have had does do did 're 've 'm")
MODALS = words("will would can could may might must shall should wo ca 'll 'd")
IRREGULAR_PASTS = words(
    "ate became began blew bore bought broke brought built came caught chose drank drew drove "
    "fell felt fled flew forgot fought found gave got grew heard held hid hung kept knew led left "
    "lost made meant met paid ran rang rode rose said sang sank sat saw sent shook shot slept "
    "sold sought spent spoke stole stood struck swam swept swore taught thought threw told took "
    "tore underwent went withdrew woke won wore wrote"
)
PRESENT_VERBS = words(
    "admits appears argues believes comes contains continues denies expects feels gets gives goes "
    "includes insists involves knows lives makes provides remains requires says seems sits takes "
    "tells thinks wants writes"
)
_NOT_VERBS = words("hundred united indeed need speed seed feed red bed aged named called based")


@lru_cache(1 << 16)
def is_past(word: str) -> bool:
    return word in IRREGULAR_PASTS or (word.endswith("ed") and word not in _NOT_VERBS)


@lru_cache(1 << 16)
def may_be_finite(word: str) -> bool:
    """Whether the word is probably a verb with a tense. A past participle passes too."""
    return word in AUXILIARIES or word in MODALS or word in PRESENT_VERBS or is_past(word)
