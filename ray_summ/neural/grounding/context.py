"""What a sentence needs of the text before it."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise

from ray_summ.text import english
from ray_summ.text.language import ENGLISH_STOP_WORDS
from ray_summ.text.quotations import QUOTES

_PRONOUNS = english.PERSONAL | english.PLURAL | {"it", "its"}
_LEANING = english.POINTERS | english.JOINERS


class Needs(IntEnum):
    """The summary must hold a sentence that lies at most this far before."""

    NOTHING = 0
    PREVIOUS = 1
    """It opens on a pronoun or connective."""
    NEARBY = 3
    """It opens on a stand-in for a name, such as "the firm" or "the 27-year-old"."""
    ANY_EARLIER = 1 << 30
    """It has another description that the reader is taken to know."""


def needs(tokens: Sequence[str], names: Sequence[bool]) -> Needs:
    """`names` marks the tokens that may be part of a name."""
    if tokens[0] in QUOTES:
        tokens, names = tokens[1:], names[1:]
    first, second = tokens[:2]
    if first in _LEANING and not (
        first in english.DEMONSTRATIVES and second in english.SELF_EVIDENT
    ):
        return Needs.PREVIOUS
    if not english.POINTER_PHRASES.isdisjoint([tuple(tokens[:2]), tuple(tokens[:3])]):
        return Needs.PREVIOUS
    if _points_back(tokens) or _has_loose_pronoun(tokens, names):
        return Needs.PREVIOUS
    if first == "the" and (second.isdecimal() or second in english.STAND_INS):
        return Needs.NEARBY
    return Needs.ANY_EARLIER if _assumes_the_topic(tokens, names) else Needs.NOTHING


def _assumes_the_topic(tokens: Sequence[str], names: Sequence[bool]) -> bool:
    if tokens[0] == "the":
        # "The Trade Commission said" names its subject; "The American star said" does not.
        after = next((at for at in range(1, len(tokens)) if not names[at]), 1)
        word = tokens[after]
        noun = word.isalpha() and not (word in ENGLISH_STOP_WORDS or english.may_be_finite(word))
        if after == 1 or noun:
            return True
    return "also" in tokens or any(
        article == "the" and noun in english.STAND_INS for article, noun in pairwise(tokens)
    )


def _points_back(tokens: Sequence[str]) -> bool:
    """Whether the first clause has a "this" or "those" for something already mentioned."""
    if english.DEMONSTRATIVES.isdisjoint(tokens):
        return False
    for token, following in pairwise(tokens):
        if token in ("and", "but", "which", ";"):
            break
        if token in english.DEMONSTRATIVES and following not in english.SELF_EVIDENT:
            return True
    return False


def _has_loose_pronoun(tokens: Sequence[str], names: Sequence[bool]) -> bool:
    """Whether a pronoun comes before anything that it could stand for."""
    if _PRONOUNS.isdisjoint(tokens):
        return False
    for at in (at for at, token in enumerate(tokens) if token in _PRONOUNS):
        before = tokens[:at]
        set_off = not at or before[-1] == "," or before[-1] in QUOTES
        if set_off and tokens[at + 1] in english.SAYING:  # ..., he said.
            return True
        if tokens[at] in english.PERSONAL:
            described = any(
                word in english.ARTICLES and mark == "," for mark, word in pairwise([",", *before])
            )
            if not (described or any(names[:at])):
                return True
        elif all(word in ENGLISH_STOP_WORDS or not word.isalpha() for word in before) or (
            set_off and not any(map(english.may_be_finite, before))  # On Monday, they ...
        ):
            return True
    return False
