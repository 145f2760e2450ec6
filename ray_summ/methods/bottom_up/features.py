"""What the selector is told about each word and sentence, beside the word itself.

Letter case is left out, so that a model trained on lower-cased text reads raw text alike. Counts
are capped at what a long article has, so that a book looks like nothing stranger.
"""

import numpy as np

from ray_summ.arrays import Floats, Ints, owners, places
from ray_summ.nn.vocabulary import NUMBER, UNKNOWN
from ray_summ.text import Documents
from ray_summ.text.ngrams import Ngrams, repeats

WORD_FEATURES = 16
SENTENCE_FEATURES = 4
SENTENCE_PLACES = 48

_LOG = np.log1p(np.arange(4096, dtype=np.float32))


def _log(counts: Ints, cap: int) -> Floats:
    return _LOG[: cap + 1].take(counts, mode="clip")


def word_features(documents: Documents, ngrams: Ngrams, words: Ints) -> Floats:
    """(tokens, WORD_FEATURES). None tells where the sentence ends, which the selector predicts."""
    own = np.arange(len(words))
    sentence = places(documents.text_sentences)[owners(documents.sentence_tokens)]
    text_length = np.diff(documents.text_tokens)[owners(documents.text_tokens)]
    count, first = repeats(ngrams.unigrams)
    bigram_count, bigram_first = repeats(ngrams.bigrams)
    trigram_count, trigram_first = repeats(ngrams.trigrams)
    opening_count = np.bincount(ngrams.unigrams, sentence < 8)[ngrams.unigrams].astype(np.int64)
    rank = np.where((words == UNKNOWN) | (words == NUMBER), 2048, words >> 4)
    columns = [
        _log(count - 1, 60),
        count == 1,
        _log(opening_count, 20),
        first == own,
        _log(sentence[first], 60) / 2,
        sentence[first] == 0,
        _log(bigram_count - 1, 20),
        (bigram_count > 1) & (bigram_first == own),
        _log(sentence[bigram_first], 60) / 2,
        _log(trigram_count - 1, 10),
        (trigram_count > 1) & (trigram_first == own),
        _log(sentence, 60) / 2,
        sentence == 0,
        _log(text_length, 2000) - 6.5,
        _log(rank, 2048) / 3 - 1,
        documents.quoted[owners(documents.sentence_tokens)],
    ]
    return np.stack(columns, dtype=np.float32).T


def sentence_features(documents: Documents) -> tuple[Floats, Ints]:
    """(sentences, SENTENCE_FEATURES), and each sentence's capped place in its text."""
    place = places(documents.text_sentences)
    count = np.diff(documents.text_sentences)[owners(documents.text_sentences)]
    columns = [
        _log(np.diff(documents.sentence_tokens), 100) - 3,
        place / count,
        _log(count, 100) - 3,
        _log(count - 1 - place, 20) - 2,
    ]
    return np.stack(columns, 1, dtype=np.float32), np.minimum(place, SENTENCE_PLACES - 1)
