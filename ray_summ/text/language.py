"""Which language a text is in, and whether a model's vocabulary can read it.

Every choice by language is made here: whose abbreviations end no sentence, which sentences the
English parser gets, which tokenizer ROUGE uses, and which texts a trained model takes.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ray_summ.arrays import Bools, sums
from ray_summ.text.boundaries import lexicon
from ray_summ.text.tokens import Tokens

ENGLISH = "en"

# py3langid takes 0.6 s and 120 MB to load, and half as long on a text as `lexrank` does. So it is
# not asked where this share of the words are common English ones. French news has up to 0.55.
_ENGLISH_SHARE = 0.7
_SAMPLE_WORDS = 32


def surely_english(tokens: Tokens) -> Bools:
    """For each text. The others may be English too: `language_of` tells."""
    words, bounds = tokens.words(), tokens.text_tokens
    known = words & tokens.where(lexicon().__contains__)
    return is_readable(sums(known, bounds), sums(words, bounds), _ENGLISH_SHARE)


def language_of(words: Sequence[str]) -> str:
    """An ISO 639 code, from a text's lower-case words."""
    if is_readable(sum(map(lexicon().__contains__, words)), len(words), _ENGLISH_SHARE):
        return ENGLISH
    import py3langid

    # From all over the text, as a title or an abstract may be in another language.
    return py3langid.classify(" ".join(words[:: len(words) // _SAMPLE_WORDS + 1]))[0]


def is_readable(known: ArrayLike, total: ArrayLike, min_share: float) -> Bools:
    """Whether a model can read each text, of whose `total` tokens its vocabulary has `known`.

    This asks the vocabulary and names no language, as a model may be trained on any. The share
    that it needs depends on whether its tokens are words or word pieces.
    """
    return np.greater_equal(known, np.multiply(min_share, total))
