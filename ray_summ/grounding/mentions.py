"""Words that take an earlier mention as known: "Mr Lee" after "Ann Lee", "the film" after "a film".

Only capitals tell a name from a noun, so a lower-cased text has none of them.
"""

from typing import NamedTuple

import numpy as np

from ray_summ.arrays import Bools, Ints, firsts, owners
from ray_summ.text import Documents, english
from ray_summ.text.ngrams import Ngrams
from ray_summ.text.stop_words import ENGLISH_STOP_WORDS
from ray_summ.text.tokens import words

_TITLES = words("mr mrs ms miss dr prof lord lady sir")
# A reader knows which one is meant.
_UNIQUE = words("government world country police public internet past future end time way top")


class Mentions(NamedTuple):
    """Arrays have one entry a token."""

    later: Bools
    """A surname, an abbreviation or the noun after "the", which an earlier sentence has too."""
    introductions: Bools
    """The uses of such a word that come before all its later mentions."""


def find_mentions(documents: Documents, ngrams: Ngrams) -> Mentions:
    terms = ngrams.unigrams
    if not documents.capital.any():
        return Mentions(documents.capital, documents.capital)
    sentences = owners(documents.sentence_tokens)
    first = firsts(terms)[terms]
    later = _short_names(documents, first) | _definite_nouns(documents)
    later &= (sentences[first] < sentences) & documents.cased()
    at = np.flatnonzero(later)
    mentioned, earliest = np.unique(terms[at], return_index=True)
    first_later = np.zeros(len(terms), np.int64)
    first_later[mentioned] = at[earliest]
    return Mentions(later, np.arange(len(terms)) < first_later[terms])


def _short_names(documents: Documents, first: Ints) -> Bools:
    """`first` is where each token's word first occurs in its text."""
    named = documents.capital & ~documents.among(ENGLISH_STOP_WORDS | _TITLES | english.CALENDAR)
    after_name, before_name = _after(documents, named), _before(documents, named)
    bracketed = _after(documents, documents.among({"("})) & _before(
        documents, documents.among({")"})
    )
    in_full = named & ((after_name & ~before_name) | bracketed)
    return named & ~after_name & ~before_name & in_full[first]


def _definite_nouns(documents: Documents) -> Bools:
    """The last of one or two plain words after "the", unless "of" or a clause says which."""
    plain = documents.small() & ~documents.among(ENGLISH_STOP_WORDS | english.COMPARISONS)
    plain &= ~documents.where(english.may_be_finite)
    opens = plain & _after(documents, documents.among({"the"}))
    last = (opens | (plain & _after(documents, opens))) & ~_before(documents, plain)
    narrowed = _before(documents, documents.among(english.RELATIVES | {"of", "that", "-"}))
    return last & ~narrowed & ~documents.among(_UNIQUE | english.TIME_UNITS)


def _after(documents: Documents, marked: Bools) -> Bools:
    """The tokens that follow a marked one in their sentence."""
    shifted = np.roll(marked, 1)
    shifted[documents.sentence_tokens[:-1]] = False
    return shifted


def _before(documents: Documents, marked: Bools) -> Bools:
    shifted = np.roll(marked, -1)
    shifted[documents.sentence_tokens[1:] - 1] = False
    return shifted
