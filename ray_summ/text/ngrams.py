"""The stemmed words, bigrams and trigrams of each text, as ROUGE would see them."""

from dataclasses import dataclass

import numpy as np

from ray_summ.arrays import Bools, Ints, firsts, number, owners
from ray_summ.text import Documents
from ray_summ.text.stems import stem_ids


@dataclass(frozen=True)
class Ngrams:
    """Each token's n-gram is the one that it ends. N-grams skip punctuation and keep to a sentence.

    Equal n-grams of one text share a number; those of different texts do not. A token that ends
    no n-gram has a number to itself.
    """

    stems: dict[str, int]
    stem_ids: Ints
    """Values of `stems`, which the texts share."""
    scored: Bools
    """Whether ROUGE counts the token."""
    previous: Ints
    """The scored token before this scored one in its sentence, or -1."""
    unigrams: Ints
    bigrams: Ints
    trigrams: Ints

    @classmethod
    def of(cls, documents: Documents) -> "Ngrams":
        stems: dict[str, int] = {}
        ids = stem_ids(documents, stems)
        scored = documents.where(lambda form: form[-1].isalnum() or form[0].isalnum())
        words = np.flatnonzero(scored)
        sentences = owners(documents.sentence_tokens)[words]
        linked = np.flatnonzero(sentences[1:] == sentences[:-1])
        previous = np.full(len(scored), -1)
        previous[words[linked + 1]] = words[linked]

        unigrams = number(owners(documents.text_tokens) * len(stems) + ids)
        alone = -1 - np.arange(len(scored))

        def extend(shorter: Ints) -> Ints:
            return number(np.where(previous < 0, alone, shorter[previous] * len(scored) + unigrams))

        bigrams = extend(unigrams)
        return cls(stems, ids, scored, previous, unigrams, bigrams, extend(bigrams))


def repeats(numbers: Ints) -> tuple[Ints, Ints]:
    """For each token, how often its n-gram occurs in the text, and where it first does."""
    return np.bincount(numbers)[numbers], firsts(numbers)[numbers]
