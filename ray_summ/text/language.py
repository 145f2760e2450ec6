"""Whether a text is English, and whether a model's vocabulary can read it.

Every choice by language is made here: which sentences the English parser gets, which tokenizer
ROUGE uses, and which texts a trained or pretrained model takes.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ray_summ.arrays import Bools
from ray_summ.text.characters import HAS_LATIN, script_of
from ray_summ.text.stop_words import ENGLISH_STOP_WORDS, WEST_EUROPEAN_STOP_WORDS
from ray_summ.text.tokens import words

_ONLY_ENGLISH = words(
    "the and that with has have had from which who were been his its their this said would"
)
# The next three lists decide ROUGE scores, so they stay apart from the stop words, which may be
# tuned freely.
_ENGLISH = words(
    "the of and that with from this are were been has have had his she they their its it who which "
    "would said says after not but you"
)
_FOREIGN = words(
    "les une est dans pour sur qui que aux il elle pas sont avec das und ist ein eine nicht mit zu "
    "auf sich dem wird una por para se como uma os em na che gli het een niet och att og til ikke "
    "nie jest je ve bir bu ile ja ei oli az egy hogy cu"
)
# Foreign words that English uses, and the particles of names: neither makes a text foreign.
_BORROWED = words(
    "café cafés naïve naïveté résumé résumés fiancé fiancée cliché clichés décor déjà façade crème "
    "brûlée entrée protégé exposé attaché soirée rosé sauté sautéed purée jalapeño piñata über à "
    "de la le el del du da di von der los las en et"
)


class Vote(NamedTuple):
    """A test that passes if the weights of a text's words add up to at least `needed`."""

    weight: Callable[[str], int]
    needed: int


def is_english(forms: Sequence[str], certainty: Iterable[Vote]) -> bool:
    """Whether these words are English, by the votes of `SURELY` or of `PROBABLY`."""
    return all(sum(map(vote.weight, forms)) >= vote.needed for vote in certainty)


def is_readable(known: ArrayLike, total: ArrayLike, min_share: float) -> Bools:
    """Whether a model can read each text, of whose `total` tokens its vocabulary has `known`.

    This asks the vocabulary and names no language, as a model may be trained on any. The share
    that it needs depends on whether its tokens are words or word pieces.
    """
    return np.greater_equal(known, np.multiply(min_share, total))


def _stop_word_share(form: str) -> int:
    """Adds up to 0 where one word in five is an English stop word."""
    return (4 if form in ENGLISH_STOP_WORDS else -1) if form[0].isalpha() else 0


def _stop_word_margin(form: str) -> int:
    """Adds up to 0 where English stop words are twice as many as foreign ones."""
    english = form in ENGLISH_STOP_WORDS and form[0].isalpha()
    return english - 2 * (form in WEST_EUROPEAN_STOP_WORDS)


def _other_script(form: str) -> int:
    return -(form[0].isalpha() and script_of(form) != "LATIN")


@lru_cache(maxsize=1 << 16)
def _evidence(word: str) -> int:
    """Above 0 for English. An accent in a capitalised word says nothing: it is often a name."""
    form = word.lower()
    if form in _ENGLISH:
        return 8
    if form in _BORROWED or not any(map(str.isalpha, form)):
        return 0
    if form in _FOREIGN:
        return -8
    if form.isascii():
        return 1
    return 0 if word != form and HAS_LATIN.search(word) else -5


SURELY = (
    Vote(_ONLY_ENGLISH.__contains__, needed=1),
    Vote(_stop_word_share, needed=0),
    Vote(_stop_word_margin, needed=1),
    Vote(_other_script, needed=0),
)
"""For lower-case tokens. In doubt they are not English: a parser would cut them wrongly."""

PROBABLY = (Vote(_evidence, needed=1),)
"""For words as written. The likelier answer wins, so a foreign name leaves a text English."""
