"""What a reference says about the words and sentences of its source."""

import numpy as np

from ray_summ.arrays import Bools, Ints, firsts, owners, padded, places, sums
from ray_summ.text import Documents
from ray_summ.text.ngrams import Ngrams


class Overlap:
    """The stemmed words and bigrams that each source shares with its reference."""

    def __init__(self, documents: Documents, ngrams: Ngrams, references: Documents) -> None:
        self._documents, self._ngrams, self._references = documents, ngrams, references
        theirs = Ngrams.of(references)
        stem_ids = np.array([ngrams.stems.get(stem, -1) for stem in theirs.stems], np.int64)
        self._scored = theirs.scored
        size = len(ngrams.stems) + 1
        own_keys = owners(documents.text_tokens) * size + ngrams.stem_ids + 1
        keys = owners(references.text_tokens) * size + stem_ids[theirs.stem_ids] + 1
        # For each token of the references, the source's n-gram that it ends, or -1.
        self._unigrams = np.where(theirs.scored, _find(keys, own_keys, ngrams.unigrams), -1)

        def pairs(unigrams: Ints, previous: Ints, missing: int) -> Ints:
            known = (previous >= 0) & (unigrams >= 0) & (unigrams[previous] >= 0)
            return np.where(known, unigrams[previous] * len(own_keys) + unigrams, missing)

        self._bigrams = _find(
            pairs(self._unigrams, theirs.previous, -2),
            pairs(ngrams.unigrams, ngrams.previous, -1),
            ngrams.bigrams,
        )
        self.reference_words = sums(theirs.scored, references.text_tokens)
        self.reference_pairs = sums(theirs.previous >= 0, references.text_tokens)

    def unigram_counts(self) -> Ints:
        """For each of the source's unigrams, how often the reference has it."""
        found = self._unigrams[self._unigrams >= 0]
        return np.bincount(found, minlength=self._ngrams.unigrams.max() + 1)

    def bigram_counts(self) -> Ints:
        found = self._bigrams[self._bigrams >= 0]
        return np.bincount(found, minlength=self._ngrams.bigrams.max() + 1)

    def bigram_labels(self) -> Bools:
        """For each source token, whether it ends a bigram of the reference."""
        return np.isin(self._ngrams.bigrams, self._bigrams)

    def closest_sentences(self, most: int) -> Ints:
        """(texts, most) the source sentence that has most of each sentence of the reference.

        Sentences are numbered through the batch, and -1 stands for none.
        """
        documents, ngrams = self._documents, self._ngrams
        lines = places(self._references.text_sentences)[owners(self._references.sentence_tokens)]
        # A word that the text repeats says less about which sentence was meant.
        weights = np.bincount(ngrams.unigrams)[ngrams.unigrams] ** -0.5
        index, real = padded(documents.text_sentences)
        chosen, rows = np.full((len(index), most), -1), np.arange(len(index))
        for line in range(min(most, lines.max(initial=-1) + 1)):
            hits = weights * np.isin(ngrams.unigrams, self._unigrams[lines == line])
            hits += np.isin(ngrams.bigrams, self._bigrams[lines == line])
            scores = sums(hits, documents.sentence_tokens)[index] * real
            best = scores.argmax(1)
            chosen[:, line] = np.where(scores[rows, best] > 1e-6, index[rows, best], -1)
        return chosen

    def reference_terms(self, sentence: int) -> list[int]:
        """The source's unigram for each word of a reference's sentence; -1 where it has none."""
        own = slice(*self._references.sentence_tokens[sentence : sentence + 2])
        return self._unigrams[own][self._scored[own]].tolist()


def _find(keys: Ints, own_keys: Ints, numbers: Ints) -> Ints:
    """The number that goes with each key among `own_keys`, or -1."""
    distinct = own_keys[firsts(numbers)]
    order = np.argsort(distinct)
    found = order.take(np.searchsorted(distinct, keys, sorter=order), mode="clip")
    return np.where(distinct[found] == keys, found, -1)
