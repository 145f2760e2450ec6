"""A small network that tells from English words alone where a sentence is likely to end.

It serves where punctuation is missing or cannot tell. Its vocabulary doubles as a lexicon of common
words, with no abbreviations. `jobs/train_boundaries.py` trains it.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from ray_summ.arrays import Floats, Ints
from ray_summ.text.characters import IDEOGRAPH
from ray_summ.text.tokens import CLITICS, Tokens

WEIGHTS = Path(__file__).with_name("boundaries.safetensors")
EDGE, UNKNOWN, NUMBER, FIRST_WORD = range(4)
REACH = 4
"""The network reads this many words on each side of a gap."""

_GAPS_AT_ONCE = 1 << 14


@cache
def _weights() -> dict[str, NDArray]:
    return load_file(WEIGHTS)


@cache
def _network() -> list[Floats]:
    names = ("embedding", "hidden", "hidden_bias", "output", "output_bias")
    return [_weights()[name].astype(np.float32) for name in names]


@cache
def lexicon() -> dict[str, int]:
    """Common English words and names in lower case, numbered from the commonest."""
    return {form: number for number, form in enumerate(_forms("words"), FIRST_WORD)}


@cache
def small_words() -> frozenset[str]:
    """Those that hardly ever have a capital, unless they open a sentence."""
    return frozenset(_forms("small_words"))


def _forms(name: str) -> list[str]:
    return _weights()[name].tobytes().decode().split()


def encode(forms: list[str], known: dict[str, int]) -> Ints:
    return np.array([known.get(f, NUMBER if f[0].isdecimal() else UNKNOWN) for f in forms], int)


def spoken(tokens: Tokens) -> Ints:
    """The tokens that the network reads: all but punctuation."""
    return np.flatnonzero((tokens.kinds >= IDEOGRAPH) | tokens.among(CLITICS))


def boundary_scores(tokens: Tokens, at: Ints) -> Floats:
    """The log odds that a sentence starts at each of these tokens."""
    words = spoken(tokens)
    texts = tokens.texts_at(at)
    bounds, at = np.searchsorted(words, tokens.text_tokens), np.searchsorted(words, at)
    embedding, hidden, hidden_bias, output, output_bias = _network()
    scores = np.empty(len(at), np.float32)
    for start in range(0, len(at), _GAPS_AT_ONCE):
        part = slice(start, start + _GAPS_AT_ONCE)
        places, own = at[part, None] + np.arange(-REACH, REACH), texts[part, None]
        forms, window = np.unique(tokens.ids[words.take(places, mode="clip")], return_inverse=True)
        numbers = encode([tokens.forms[form] for form in forms.tolist()], lexicon())[window]
        numbers[(places < bounds[own]) | (places >= bounds[own + 1])] = EDGE
        states = embedding[numbers].reshape(len(places), -1) @ hidden + hidden_bias
        scores[part] = np.maximum(states, 0) @ output + output_bias
    return scores
