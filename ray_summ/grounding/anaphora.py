"""Anaphora: whether a sentence refers back to an earlier one, as "He" or "As a result" does.

Such a sentence may go into a summary only together with the one that it refers to.
"""

from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise

from ray_summ.text import english
from ray_summ.text.quotations import QUOTES
from ray_summ.text.stop_words import ENGLISH_STOP_WORDS
from ray_summ.text.tokens import words

_PRONOUNS = english.PERSONAL | english.PLURAL | {"it", "its"}
_FIRST_PERSON = frozenset(["we", "i", "our", "my"])
_JUDGEMENTS = words(
    "illegal legal unlawful compulsory possible impossible time important necessary offence crime"
)
_COMPARING_OPENERS = ("like", "unlike", "along")
_OBJECTS = ("it", "them")
_GENERIC_DESCRIPTIONS = frozenset(("the", noun) for noun in english.GENERIC_NOUNS)
_BACKWARD_OPENERS = english.ANAPHORIC_OPENERS | english.DISCOURSE_MARKERS


class Antecedent(IntEnum):
    """Where the sentence that is referred to lies. The value is the most sentences back."""

    NONE = 0
    PREVIOUS = 1
    """For an unresolved pronoun, or an opening connective or description such as "the firm"."""
    ANY_EARLIER = 1 << 30
    """For "also" or "the plan", which only take the topic as known."""


def antecedent_of(
    tokens: Sequence[str], names: Sequence[bool], reports_speech: bool = False
) -> Antecedent:
    """`names` marks the tokens that may be part of a name.

    In a text that `reports_speech`, an unquoted "we" is a speaker's and not the author's.
    """
    if reports_speech and tokens[0] in _FIRST_PERSON:
        return Antecedent.PREVIOUS
    if tokens[0] in QUOTES:
        tokens, names = tokens[1:], names[1:]
    if (
        _opens_on_description(tokens, names)
        or has_anaphor(tokens, names)
        or _main_clause_is_anaphoric(tokens)
    ):
        return Antecedent.PREVIOUS
    known = "also" in tokens or not _GENERIC_DESCRIPTIONS.isdisjoint(pairwise(tokens))
    return Antecedent.ANY_EARLIER if known else Antecedent.NONE


def has_anaphor(tokens: Sequence[str], names: Sequence[bool]) -> bool:
    """Whether a pronoun, a "this" or a connective points to what came before."""
    first, second = tokens[:2]
    self_evident = first in english.DEMONSTRATIVES and second in english.NON_ANAPHORIC_AFTER_THIS
    return (
        (first in _BACKWARD_OPENERS and not self_evident)
        or not english.ANAPHORIC_PHRASES.isdisjoint([tuple(tokens[:2]), tuple(tokens[:3])])
        or _has_demonstrative(tokens)
        or _has_unresolved_pronoun(tokens, names)
    )


def opens_on_dummy_it(tokens: Sequence[str]) -> bool:
    """As "It is now illegal to sell" does, and "It is expected to reopen" does not."""
    link = next((at for at, token in enumerate(tokens[:8]) if token in ("to", "that")), 0)
    if tokens[0] != "it" or link < 3:
        return False
    before = tokens[link - 1]
    if tokens[link] == "that":
        return tokens[1] in ("is", "was", "has") or before in ("emerged", "appears", "seems")
    return before in _JUDGEMENTS or not {"take", "takes", "took"}.isdisjoint(tokens[1:3])


def _opens_on_description(tokens: Sequence[str], names: Sequence[bool]) -> bool:
    """As "The German firm said" and "The German won" do, and "The Commission said" does not."""
    if tokens[0] != "the":
        return False
    if not names[1] or tokens[1].isdecimal() or tokens[1] in english.GENERIC_NOUNS:
        return True
    if english.may_be_demonym(tokens[1]) and (tokens[2] == "," or english.may_be_finite(tokens[2])):
        return True
    word = next((word for word, name in zip(tokens[1:], names[1:], strict=True) if not name), "")
    return word.isalpha() and not (word in ENGLISH_STOP_WORDS or english.may_be_finite(word))


def _main_clause_is_anaphoric(tokens: Sequence[str]) -> bool:
    """As in "On Monday, the party met" and "Critics branded it a bribe"."""
    verb = next((at for at, token in enumerate(tokens) if english.may_be_finite(token)), 0)
    # "Called" counts as no verb, for "a firm called Arden".
    if "called" in tokens[: verb or None] and tokens[tokens.index("called") + 1] in _OBJECTS:
        return True
    if not verb:
        return False
    if tokens[verb + 1] in _OBJECTS and tokens[verb] not in english.REPORTING:
        return True
    subject = tokens[max(verb - 3, 0) : verb]
    return tuple(subject[:2]) == (",", "the") and subject[-1] in english.GENERIC_NOUNS


def _has_demonstrative(tokens: Sequence[str]) -> bool:
    """Whether the first clause has a "this" or "those" for something already mentioned."""
    if english.DEMONSTRATIVES.isdisjoint(tokens):
        return False
    for token, following in pairwise(tokens):
        if token in ("and", "but", "which", ";"):
            break
        if token in english.DEMONSTRATIVES and following not in english.NON_ANAPHORIC_AFTER_THIS:
            return True
    return False


def _has_unresolved_pronoun(tokens: Sequence[str], names: Sequence[bool]) -> bool:
    """Whether a pronoun comes before anything that it could stand for."""
    if _PRONOUNS.isdisjoint(tokens):
        return False
    for at in (at for at, token in enumerate(tokens) if token in _PRONOUNS):
        before = tokens[:at]
        set_off = not at or before[-1] == "," or before[-1] in QUOTES
        if set_off and tokens[at + 1] in english.REPORTING:  # ..., he said.
            return True
        if tokens[at] in english.PERSONAL:
            described = any(
                word in english.ARTICLES and mark == "," for mark, word in pairwise([",", *before])
            )
            # In "Like Ann Lee she won", the name is someone else's.
            other = tokens[0] in _COMPARING_OPENERS and not any(map(english.may_be_finite, before))
            if not (described or any(names[:at])) or (other and tokens[at] in ("he", "she")):
                return True
        elif all(word in ENGLISH_STOP_WORDS or not word.isalpha() for word in before) or (
            # "On Monday, they ...", or "Built in 1820, it ...", whose first word has no tense.
            set_off and not any(map(english.may_be_finite, before[1:]))
        ):
            return True
    return False
