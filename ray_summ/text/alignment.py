"""Where two texts have the same tokens."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from ray_summ.arrays import Ints
from ray_summ.text.documents import Documents


def longest_runs(
    scanned: Sequence[Hashable], other: Sequence[Hashable]
) -> Iterator[tuple[int, int, int]]:
    """From the left, the longest runs of `scanned` that `other` has too.

    Yields where each starts in `scanned`, where in `other`, and its length.
    """
    places: dict[Hashable, list[int]] = {}
    for place, token in enumerate(other):
        places.setdefault(token, []).append(place)
    resume = 0
    for start, token in enumerate(scanned):
        if start < resume or token not in places:
            continue
        length, matches = 0, places[token]
        while matches:
            found, length = matches[0], length + 1
            following = scanned[start + length] if start + length < len(scanned) else None
            matches = [
                at for at in matches if at + length < len(other) and other[at + length] == following
            ]
        yield start, found, length
        resume = start + length


def translate(references: Documents, documents: Documents) -> Ints:
    """The references' tokens as ids of the documents' forms; -1 where no document has the form."""
    ids = documents.form_ids
    return np.array([ids.get(form, -1) for form in references.forms], np.int64)[references.ids]
