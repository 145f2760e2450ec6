"""Tables that give each character's kind and folded form, so that text is handled as arrays."""

import sys
import unicodedata

import numpy as np
import regex

from ray_summ.arrays import Ints

UNSEEN, SPACE, LINE_BREAK, SYMBOL, IDEOGRAPH, LETTER, DIGIT, MARK = range(8)

_LINE_BREAKS = "\n\v\f\x85\u2028\u2029"
_FOLDS = dict.fromkeys("‘’‚‛`´ʼ", "'") | dict.fromkeys("“”„«»「」『』", '"') | {"–": "—", "―": "—"}

# Scripts that put no space between words, for character classes of the `regex` module. Each of
# their letters is an IDEOGRAPH, which is a token together with the MARKs after it.
CJK_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
SOUTHEAST_ASIAN_SCRIPTS = r"\p{Line_Break=Complex_Context}\p{Tibetan}"
UNSPACED_SCRIPTS = CJK_SCRIPTS + SOUTHEAST_ASIAN_SCRIPTS
FIRST_CJK = 0x2E80
"""The code points of the Southeast Asian scripts lie below this."""
_UNSPACED = regex.compile(f"[{UNSPACED_SCRIPTS}]")
# What only joins or colours an emoji is part of no word.
_EMOJI_PART = regex.compile(r"[\p{Variation_Selector}\p{Enclosing_Mark}]")
HAS_LATIN = regex.compile(r"\p{Latin}")

# Filled as characters are met: all of Unicode would take a second at every start.
_kinds = np.zeros(sys.maxunicode + 1, np.uint8)
_folded = np.zeros(sys.maxunicode + 1, np.uint32)


def code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def classify(codes: Ints) -> tuple[Ints, Ints]:
    """Each character's kind, and the character in lower case with plain quotation marks."""
    kinds = _kinds.take(codes)
    if not kinds.all():
        for code in np.unique(codes[kinds == UNSEEN]).tolist():
            character = chr(code)
            _folded[code] = ord(_FOLDS.get(character, character.lower()[0]))
            _kinds[code] = _kind(character)
        kinds = _kinds.take(codes)
    return kinds, _folded.take(codes)


def script_of(word: str) -> str:
    """The script of the word's first character, such as "LATIN"."""
    return unicodedata.name(word[0], "").partition(" ")[0] if word else ""


def _kind(character: str) -> int:
    if character.isspace():
        return LINE_BREAK if character in _LINE_BREAKS else SPACE
    if character.isdecimal():
        return DIGIT
    category = unicodedata.category(character)[0]
    if character in _FOLDS or category not in "LM" or _EMOJI_PART.match(character):
        return SYMBOL
    if _UNSPACED.match(character):
        return IDEOGRAPH if category == "L" else MARK
    return LETTER
