"""The marks that end a sentence, may follow its end, or open an item of a list."""

import numpy as np
import regex

from ray_summ.arrays import Bools
from ray_summ.text.characters import SYMBOL
from ray_summ.text.quotations import QUOTES
from ray_summ.text.tokens import Tokens, words

_BASIC_PLANE = "".join(map(chr, range(0x10000)))

STOPS = frozenset(regex.findall(r"\p{Sentence_Terminal}", _BASIC_PLANE)) - {"၊"} | words("… །")
"""Any mark that can end a sentence. Unicode counts the Burmese comma, and not the Tibetan stop."""
CLOSERS = QUOTES | words(") ] ） 》 】 * _")
BULLETS = words("- — • * · ◦ ▪ ‣ ●")
_DECORATION = regex.compile(r"[\p{Emoji}\p{Emoji_Component}\p{Cf}]")


def decorations(tokens: Tokens) -> Bools:
    """Emoji, and marks that cannot be seen: they stay with the sentence that they follow.

    Unicode calls digits and "©" emoji too, which the range leaves out.
    """
    symbols = tokens.characters[(tokens.kinds == SYMBOL) & (tokens.characters >= 0x2000)]
    return tokens.among(filter(_DECORATION.match, map(chr, np.unique(symbols).tolist())))
