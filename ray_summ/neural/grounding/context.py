"""What a sentence needs of the text before it."""

from collections.abc import Sequence
from enum import Enum

from ray_summ.neural.grounding import lexicon as english
from ray_summ.text.language import ENGLISH_STOP_WORDS
from ray_summ.text.sentences import QUOTES


class Needs(Enum):
    NOTHING = 0
    ANY_EARLIER = 1
    """It names something by a description, as "the 27-year-old" does."""
    PREVIOUS = 2
    """It opens on a pronoun or connective."""


def needs(tokens: Sequence[str], names: Sequence[bool]) -> Needs:
    """`names` marks the tokens that may be part of a name."""
    if tokens[0] in QUOTES:
        tokens, names = tokens[1:], names[1:]
    first, second = tokens[:2]
    if first in english.POINTERS:
        return Needs.NOTHING if _stands_alone(tokens) else Needs.PREVIOUS
    if not english.POINTER_PHRASES.isdisjoint([tuple(tokens[:2]), tuple(tokens[:3])]):
        return Needs.PREVIOUS
    if first in english.CONJUNCTIONS or first in english.CONNECTIVES:
        return Needs.PREVIOUS
    if _has_loose_pronoun(tokens, names):
        return Needs.PREVIOUS
    if first == "the" and (second.isdecimal() or not any(names[1:4])):
        return Needs.ANY_EARLIER
    return Needs.NOTHING


def _stands_alone(tokens: Sequence[str]) -> bool:
    return tokens[0] == "this" and tokens[1] in english.SELF_EVIDENT


def _has_loose_pronoun(tokens: Sequence[str], names: Sequence[bool]) -> bool:
    """Whether a pronoun comes before anything that it could stand for."""
    person = thing = False
    for at, token in enumerate(tokens):
        after_comma = at > 0 and tokens[at - 1] == ","
        if token in english.PERSONAL:
            ending = at + 1 < len(tokens) and tokens[at + 1] in english.SAYING
            return not person or (ending and tokens[at - 1] in (",", *QUOTES))
        if token in english.PLURAL or token == "it":
            if not thing or (after_comma and _is_introduction(tokens[:at])):
                return True
        elif token in english.DEMONSTRATIVES and token != "that" and at < 4:
            if tokens[at + 1] not in english.SELF_EVIDENT:
                return True
        person |= names[at] or (token in english.ARTICLES and (at == 0 or after_comma))
        thing |= token.isalpha() and token not in ENGLISH_STOP_WORDS
    return False


def _is_introduction(tokens: Sequence[str]) -> bool:
    """As "On Monday," or "Speaking in court," is."""
    return not any(map(english.may_be_finite, tokens))
