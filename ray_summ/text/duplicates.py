"""Sentences are duplicates if they differ only in case, spacing and punctuation."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from ray_summ.arrays import Bools, Ints, number, owners, sums
from ray_summ.text.characters import IDEOGRAPH
from ray_summ.text.documents import Documents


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


def first_copies(documents: Documents, wanted: Bools) -> Bools:
    """The `wanted` sentences, less the later ones of each text's duplicates."""
    # Only sentences whose words add up alike are compared.
    totals = sums(
        (documents.ids + 1) ** 2 * (documents.kinds >= IDEOGRAPH), documents.sentence_tokens
    )
    texts, at = owners(documents.text_sentences), np.flatnonzero(wanted)
    keys = number(number(totals[at]) * len(documents.texts) + texts[at])
    alike = at[np.bincount(keys)[keys] > 1]
    kept = wanted.copy()
    kept[alike] = False
    for _, own in groupby(alike.tolist(), texts.__getitem__):
        kept[list(distinct(documents, own))] = True
    return kept
