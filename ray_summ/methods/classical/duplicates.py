"""Sentences are duplicates if they differ only in case, spacing and punctuation."""

from collections.abc import Iterable, Iterator

from ray_summ.arrays import Ints
from ray_summ.text import Documents
from ray_summ.text.characters import IDEOGRAPH


def wording(documents: Documents, tokens: Ints | slice) -> bytes:
    """A key that duplicates share."""
    return documents.ids[tokens][documents.kinds[tokens] >= IDEOGRAPH].tobytes()


def distinct(documents: Documents, sentences: Iterable[int]) -> Iterator[int]:
    """The first of each set of duplicates. Lazy, as a summary is soon full."""
    seen = set()
    for sentence in sentences:
        key = wording(documents, slice(*documents.sentence_tokens[sentence : sentence + 2]))
        if key not in seen:
            seen.add(key)
            yield sentence
