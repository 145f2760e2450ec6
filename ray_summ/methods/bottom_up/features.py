"""What the selector is told about each word and sentence, beside the word itself.

Counts are capped, so that a book looks like nothing stranger than a long paper. Only a `general`
model gets the second set of each, none of which depends on the language.
"""

import numpy as np

from ray_summ.arrays import Floats, Ints, owners, places, sums
from ray_summ.nn.vocabulary import NUMBER, UNKNOWN
from ray_summ.text import Documents
from ray_summ.text.characters import DIGIT
from ray_summ.text.markup import Kind
from ray_summ.text.ngrams import Ngrams, repeats
from ray_summ.text.punctuation import STOPS
from ray_summ.text.tokens import NEW_LINE, NEW_PARAGRAPH, TOUCHING

WORD_FEATURES, GENERAL_WORD_FEATURES = 16, 10
SENTENCE_FEATURES, GENERAL_SENTENCE_FEATURES = 4, 20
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


def general_word_features(documents: Documents, ngrams: Ngrams) -> Floats:
    """(tokens, GENERAL_WORD_FEATURES)"""
    terms, sentence = ngrams.unigrams, owners(documents.sentence_tokens)
    counts = np.bincount(terms)
    line = np.cumsum(documents.gaps >= NEW_LINE)
    # A word that many paragraphs or speakers use is a theme; in reviews, it is their consensus.
    distinct = np.sort(terms << 32 | line)
    lines = np.bincount(distinct[np.diff(distinct, prepend=-1) > 0] >> 32)
    inner = documents.capital & (ngrams.previous >= 0)
    columns = [
        documents.capital,
        (np.bincount(terms, inner) / counts)[terms],
        documents.kinds == DIGIT,
        ngrams.scored,
        documents.gaps == TOUCHING,
        _log(documents.ends - documents.starts, 16) - 1.5,
        documents.in_quotes,
        np.arange(len(terms)) < documents.statement_starts[sentence],
        (_log(lines - 1, 200) / 2)[terms],
        _log(counts >> 5, 64)[terms],
    ]
    return np.stack(columns, dtype=np.float32).T


def general_sentence_features(documents: Documents, limits: Ints) -> Floats:
    """(sentences, GENERAL_SENTENCE_FEATURES). `limits` is each text's word limit, or 0 for none."""
    bounds, starts = documents.text_sentences, documents.sentence_tokens[:-1]
    text, own = owners(bounds), np.arange(len(starts))
    gaps, kinds = np.append(documents.gaps[starts], NEW_PARAGRAPH), documents.block_kinds
    last = documents.sentence_tokens[1:] - 1
    words, limit = sums(documents.sentence_words, bounds)[text], limits[text]
    opens_line = gaps[:-1] >= NEW_LINE
    heading = np.maximum.accumulate(own * ((kinds == Kind.HEADING) | (own == bounds[text])))
    columns = [
        opens_line,
        gaps[:-1] == NEW_PARAGRAPH,
        gaps[1:] >= NEW_LINE,
        _log(own - np.maximum.accumulate(own * opens_line), 20) / 2,
        _log(own - heading, 20) / 2,
        _log(sums(opens_line, bounds), 400)[text] / 2 - 1,
        kinds == Kind.HEADING,
        kinds == Kind.LIST_ITEM,
        kinds == Kind.QUOTATION,
        documents.speaker_words > 0,
        documents.among(STOPS)[last],
        documents.among({"?", "？"})[last],
        documents.among({":", "："})[last],
        documents.cased()[starts],
        _log(places(bounds), 1000) / 2 - 1.5,
        _log(words >> 3, 2000) - 4,
        limit > 0,
        (limit > 0) * (_log(limit, 1000) - 4),
        (limit > 0) * (_log(limit, 30) - 3),
        (limit > 0) * (np.log((limit + 1) / words).clip(-6, 0) + 2.5),
    ]
    return np.stack(columns, 1, dtype=np.float32)
