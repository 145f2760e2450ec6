"""Names that take an earlier mention as known, as "Lee" does after "Ann Lee".

Only capitals tell a name from a noun, so a lower-cased text has none of them.
"""

from typing import NamedTuple

import numpy as np

from ray_summ.arrays import Bools, Ints, firsts, owners
from ray_summ.text import Documents
from ray_summ.text.ngrams import Ngrams


class Mentions(NamedTuple):
    """Arrays have one entry a token."""

    later: Bools
    """A surname or an abbreviation that an earlier sentence has in full."""
    introductions: Bools
    """The uses of such a word that come before all its later mentions."""


def find_mentions(documents: Documents, ngrams: Ngrams) -> Mentions:
    terms, sentences = ngrams.unigrams, owners(documents.sentence_tokens)
    first = firsts(terms)[terms]
    later = _short_names(documents, ngrams, first) & (sentences[first] < sentences)
    at = np.flatnonzero(later)
    mentioned, earliest = np.unique(terms[at], return_index=True)
    first_later = np.zeros(len(terms), np.int64)
    first_later[mentioned] = at[earliest]
    return Mentions(later, np.arange(len(terms)) < first_later[terms])


def _short_names(documents: Documents, ngrams: Ngrams, first: Ints) -> Bools:
    """`first` is where each token's word first occurs in its text."""
    terms = ngrams.unigrams
    named = documents.capital & (np.bincount(terms, ~documents.capital) == 0)[terms]
    after_name, before_name = np.roll(named, 1), np.roll(named, -1)
    bracketed = np.roll(documents.among({"("}), 1) & np.roll(documents.among({")"}), -1)
    in_full = named & (ngrams.previous >= 0) & ((after_name & ~before_name) | bracketed)
    # "Mr Lee" is short too: what stands before it is not what stood there at first.
    repeats_name = after_name & (np.roll(terms, 1) == terms[first - 1])
    return named & ~before_name & ~repeats_name & in_full[first]
