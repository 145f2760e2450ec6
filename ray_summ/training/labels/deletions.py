"""How people shorten sentences: a reference's sentences that are the source's, less some words.

As in Filippova and Altun 2013, but aligned by words and with no parser.
"""

from difflib import SequenceMatcher

import numpy as np

from ray_summ.arrays import Bools, Ints, bounds_of, padded
from ray_summ.text import Documents
from ray_summ.text.ngrams import Ngrams
from ray_summ.training.labels.overlap import Overlap

_REFERENCE_SENTENCES = 4
_LONGEST_SOURCE, _SHORTEST_RESULT = 80, 4
# The share of the reference's words that the sentence must have, in the same order.
_MATCHED_SHARE = 0.75


def statement_words(documents: Documents, ngrams: Ngrams, sentences: Ints) -> tuple[Ints, Bools]:
    """(sentences, longest) their tokens without marks and speakers' labels, and which are real."""
    before = bounds_of(ngrams.scored)
    starts = before[documents.statement_starts[sentences]]
    _, real = padded(bounds_of(before[documents.sentence_tokens[sentences + 1]] - starts))
    return np.flatnonzero(ngrams.scored)[(starts[:, None] + np.arange(real.shape[1])) * real], real


def find_deletions(
    documents: Documents, ngrams: Ngrams, references: Documents, overlap: Overlap
) -> tuple[Ints, Ints]:
    """Source sentences, and (sentences, longest) which of their `statement_words` stay, then -1."""
    closest = overlap.closest_sentences(_REFERENCE_SENTENCES)
    texts, lines = np.nonzero(closest >= 0)
    sentences = closest[texts, lines]
    if not len(sentences):
        return sentences, closest[:0]
    tokens, real = statement_words(documents, ngrams, sentences)
    kept = np.full(tokens.shape, -1)
    for row, line in enumerate(references.text_sentences[texts] + lines):
        source = ngrams.unigrams[tokens[row, real[row]]].tolist()
        found = _kept(source, overlap.reference_terms(line))
        kept[row, : len(found)] = found
    usable = kept[:, 0] >= 0
    return sentences[usable], kept[usable]


def _kept(source: list[int], target: list[int]) -> list[int]:
    """Nothing, unless the target is nearly a subsequence. A word that it replaces stays."""
    needed = max(_MATCHED_SHARE * len(target), _SHORTEST_RESULT)
    if len(source) > _LONGEST_SOURCE or sum(map(set(source).__contains__, target)) < needed:
        return []
    kept: list[int] = []
    matched = 0
    for change, start, end, first, last in SequenceMatcher(None, source, target).get_opcodes():
        matched += (change == "equal") * (end - start)
        if change == "equal" or (change == "replace" and end - start <= last - first + 1):
            kept += range(start, end)
    return kept if matched >= needed else []
