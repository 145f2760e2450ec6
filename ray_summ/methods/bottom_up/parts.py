"""How long each summary is to be, and which sentences it may draw on: the bottom-up mask.

A long summary is searched in parts, each for one stretch of the text and with its share of the
limit. So it covers the whole text, and its time grows only in proportion to its length.
"""

from dataclasses import dataclass

import numpy as np

from ray_summ.arrays import Floats, Ints, bounds_of, number, owners, places, sums
from ray_summ.grounding.context import LONGEST_PASSAGE, Context
from ray_summ.methods.bottom_up.expected_rouge import Predictions
from ray_summ.methods.bottom_up.settings import LONGEST_UNASKED, USUAL_LIMIT, BottomUpSettings
from ray_summ.text.duplicates import first_copies
from ray_summ.text.ngrams import Ngrams

# A summary scores best at about this many times its reference's length.
FULL = 1.1
# With no limit given, it may be this many times as long as the reference that the model expects.
_HEADROOM = 1.5
_WORDS_IN_SENTENCE, _SENTENCES_IN_PART = 24, 8
# `candidates` is for a part of so many sentences, and a longer one gets more in proportion.
_USUAL_SENTENCES = 4
# A part's candidates need hold only this many times its words, or those of a usual article's.
_POOL_FACTOR, _LEAST_POOL = 6, 120
# In sharing out the limit, what the text's other words weigh in all against its best ones.
_COVERAGE = 0.5
# What a term's use in any other sentence weighs against one in the best.
_OTHERS = 0.5


@dataclass(frozen=True)
class Parts:
    """Arrays have one entry a part. Those of each text lie together, in order."""

    texts: Ints
    limits: Ints
    lines: Ints
    """The most sentences."""
    reference_words: Floats
    candidates: list[list[int]]
    """Sentences, the best first."""
    predictions: Predictions
    """Of each part's share of the reference."""


def plan_parts(
    context: Context, ngrams: Ngrams, predictions: Predictions, settings: BottomUpSettings
) -> Parts:
    documents = context.documents
    bounds, words = documents.text_sentences, documents.line_words
    text = owners(bounds)
    limits, reference = _lengths(predictions, settings)
    scores = _scores(context, predictions)
    eligible = scores > 0

    # The best sentences that would fill the summary decide where its parts meet.
    order = np.lexsort((-scores, text))
    best = np.zeros(len(words), bool)
    best[order] = _before(words[order], bounds) < FULL * reference[text]
    counts = np.minimum(-(-sums(best, bounds) // _SENTENCES_IN_PART), limits // (USUAL_LIMIT // 2))
    counts = counts.clip(1, settings.max_sentences)
    weights = _shares(words * best, text) + _COVERAGE * _shares(words, text)
    weights /= 1 + _COVERAGE
    stretch = (_before(weights, bounds) + weights / 2) * counts[text]
    part = number(bounds_of(counts)[text] + np.minimum(stretch.astype(int), counts[text] - 1))
    part_bounds = bounds_of(np.bincount(part))
    texts, shares = text[part_bounds[:-1]], np.bincount(part, weights).round(9)

    # The lead passes in any case, as it says what the others take as known. So does an outcome.
    favoured = context.outcomes()
    favoured[context.leads] = 2
    scores += eligible * favoured * np.maximum.reduceat(scores, bounds[:-1])[text]
    order = np.lexsort((-scores, part))
    pool = np.maximum(_POOL_FACTOR * reference[texts] * shares, _LEAST_POOL)
    most = settings.candidates * np.maximum(sums(best, part_bounds) / _USUAL_SENTENCES, 1)
    passes = eligible[order] & (places(part_bounds) < most[part])
    passes &= _before(words[order], part_bounds) < pool[part]
    passed = np.split(order[passes], np.cumsum(sums(passes, part_bounds))[:-1])

    if len(texts) > len(limits):
        predictions = _thinned(predictions, ngrams, part, best, documents.sentence_tokens)
    lines = (settings.max_sentences or settings.word_limit) // np.bincount(texts)[texts]
    own_limits = (limits[texts] * shares).astype(int)
    candidates = [each.tolist() for each in passed]
    return Parts(texts, own_limits, lines, reference[texts] * shares, candidates, predictions)


def _scores(context: Context, predictions: Predictions) -> Floats:
    """A sentence is worth no more than it is with those that it leans on; 0 if it is of no use."""
    documents, chains = context.documents, context.chains()
    own, words = predictions.sentence_scores(documents), documents.line_words
    hits, lengths = np.cumsum(own * words), np.cumsum(words)
    together = (hits - (hits - own * words)[chains]) / (lengths - (lengths - words)[chains])
    usable = context.statements & (np.arange(len(own)) - chains < LONGEST_PASSAGE)
    return (np.minimum(own, together) + 1e-6) * first_copies(documents, usable)


def _lengths(predictions: Predictions, settings: BottomUpSettings) -> tuple[Ints, Floats]:
    """Each text's word limit, and the length of the reference that its summary aims at."""
    reference = predictions.reference_words.clip(max=LONGEST_UNASKED / FULL)
    limits = (_HEADROOM * reference).clip(USUAL_LIMIT, LONGEST_UNASKED).astype(int)
    if settings.max_words:
        limits = np.full(len(reference), settings.max_words)
        reference = limits / FULL
    if settings.max_sentences:
        reference = reference.clip(max=settings.max_sentences * _WORDS_IN_SENTENCE)
    return limits, reference


def _before(values: np.ndarray, bounds: Ints) -> np.ndarray:
    """The total of the earlier values in each one's group."""
    totals = np.cumsum(values) - values
    return totals - totals[bounds[:-1]][owners(bounds)]


def _shares(values: np.ndarray, groups: Ints) -> Floats:
    return values / np.bincount(groups, values)[groups]


def _thinned(
    predictions: Predictions, ngrams: Ngrams, part: Ints, best: np.ndarray, bounds: Ints
) -> Predictions:
    """A term's uses in the reference fall to each part as its uses in the best sentences do."""
    sentence = owners(bounds)
    weights = np.where(best, 1, _OTHERS)[sentence]

    def shares(terms: Ints) -> Floats:
        own = number(part[sentence] * len(terms) + terms)
        return np.bincount(own, weights)[own] / np.bincount(terms, weights)[terms]

    return predictions.thinned(shares(ngrams.unigrams), shares(ngrams.bigrams))
