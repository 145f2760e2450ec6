"""Stems and index terms in any language. A word's script decides which stemmer it gets."""

from functools import cache, lru_cache
from itertools import count, filterfalse

import numpy as np
import Stemmer

from ray_summ.arrays import Ints
from ray_summ.text.characters import IDEOGRAPH, script_of
from ray_summ.text.stop_words import STOP_WORDS
from ray_summ.text.tokens import TOUCHING, Tokens

_SNOWBALL_BY_SCRIPT = {
    "LATIN": "english",
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}
_CACHED_FORMS = 1 << 17
# Nothing longer is a word, and so the cache is bounded in bytes too.
_LONGEST_WORD = 40


def stem(forms: list[str]) -> list[str]:
    """Snowball stems of lower-case tokens. What has no stemmer comes back as it is."""
    return [_stem(form) if len(form) <= _LONGEST_WORD else form for form in forms]


@lru_cache(_CACHED_FORMS)
def _stem(form: str) -> str:
    script = script_of(form)
    if script not in _SNOWBALL_BY_SCRIPT:
        return form
    return _stemmer(script).stemWord(form) or form


@cache
def _stemmer(script: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(_SNOWBALL_BY_SCRIPT[script], maxCacheSize=0)


def stem_ids(tokens: Tokens, numbers: dict[str, int]) -> Ints:
    """The number of each token's stem. Stems that `numbers` lacks are added to it."""
    roots = stem(tokens.forms)
    numbers.update(
        zip(filterfalse(numbers.__contains__, dict.fromkeys(roots)), count(len(numbers)))
    )
    return np.fromiter(map(numbers.__getitem__, roots), np.int64, len(roots))[tokens.ids]


def term_ids(tokens: Tokens, stems: Ints) -> Ints:
    """A number for the term that starts at each token, or -1 at stop words and symbols.

    A term is a stem. In scripts without spaces it is a pair of characters, or one that is alone.
    """
    content = (tokens.kinds >= IDEOGRAPH) & ~tokens.among(STOP_WORDS)
    terms = np.where(content, stems, -1)
    unspaced = content & (tokens.kinds == IDEOGRAPH)
    pairs = np.flatnonzero(unspaced[:-1] & unspaced[1:] & (tokens.gaps[1:] == TOUCHING))
    terms[pairs + 1] = -1
    terms[pairs] = pair_ids(stems, pairs)
    return terms


def pair_ids(stems: Ints, at: Ints) -> Ints:
    """A number for the two stems that start at each place, which no single stem has."""
    return (stems[at] + 1) << 32 | stems[at + 1]
