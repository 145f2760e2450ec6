"""The words that a model knows."""

from collections import Counter
from collections.abc import Sequence
from itertools import repeat

import numpy as np

from ray_summ.arrays import Ints, firsts, number, owners
from ray_summ.text.tokens import Tokens

END, UNKNOWN, START, NUMBER = range(4)
# No token looks like these: "<" is always a token of its own.
SPECIAL = ("<end>", "<unknown>", "<start>", "<number>")


class Vocabulary:
    """Ids follow frequency, and the references' words come first: a decoder generates a prefix."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._ids = {word: index for index, word in enumerate(words)}

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def build(
        cls, in_texts: Counter[str], in_references: Counter[str], size: int, generated: int
    ) -> "Vocabulary":
        def commonest(counts: Counter[str]) -> list[str]:
            return sorted(counts, key=lambda word: (-counts[word], word))

        written = [*SPECIAL, *commonest(in_references)][:generated]
        return cls(list(dict.fromkeys([*written, *commonest(in_texts)]))[:size])

    def encode(self, tokens: Tokens) -> Ints:
        return self.ids(tokens.forms)[tokens.ids]

    def ids(self, forms: Sequence[str]) -> Ints:
        ids = np.fromiter(map(self._ids.get, forms, repeat(UNKNOWN)), np.int64, len(forms))
        unknown = np.flatnonzero(ids == UNKNOWN).tolist()
        ids[[index for index in unknown if forms[index][0].isdecimal()]] = NUMBER
        return ids


def first_uses(tokens: Tokens) -> Ints:
    """For each token, the first token of its text that has the same form."""
    numbers = number(owners(tokens.text_tokens) * len(tokens.forms) + tokens.ids)
    return firsts(numbers)[numbers]


def document_frequencies(tokens: Tokens) -> Counter[str]:
    """In how many of the texts each form occurs."""
    is_first = first_uses(tokens) == np.arange(len(tokens.ids))
    counts = np.bincount(tokens.ids[is_first], minlength=len(tokens.forms))
    return Counter(dict(zip(tokens.forms, counts.tolist(), strict=True)))
