"""The copy mask of grounded decoding: each text's best sentences, with their compressions."""

from dataclasses import dataclass

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints, next_marked, padded
from ray_summ.grounding.compressions import Compression, Compressor
from ray_summ.grounding.layout import Layout
from ray_summ.grounding.statements import usable
from ray_summ.methods.bottom_up.expected_rouge import Predictions
from ray_summ.methods.bottom_up.settings import BottomUpSettings
from ray_summ.text import Budget, Documents
from ray_summ.text.duplicates import first_copies
from ray_summ.text.ngrams import Ngrams

# The candidates need hold only this many times the words that the summary is expected to have.
_POOL_FACTOR = 7
# A candidate is of no use if its antecedent is not a candidate. When the useful ones fall below
# this many times the expected words, the next best sentences replace the rest, _ROUNDS times over.
_MIN_POOL_FACTOR, _ROUNDS = 2, 8


@dataclass(frozen=True)
class Candidates:
    sentences: Ints
    """(B, S) in source order."""
    real: Bools
    """(B, S) false in the padding."""
    compressions: list[Compression]
    """Those of each text lie together."""
    leads: Ints
    """(B,) the sentence that opens each text, after any headline or byline."""
    layout: Layout


def find_candidates(
    documents: Documents, ngrams: Ngrams, predictions: Predictions, settings: BottomUpSettings
) -> Candidates:
    layout = Layout(documents)
    eligible = first_copies(documents, usable(documents, ngrams, layout, Budget.of(settings)))
    scores = np.where(eligible, predictions.sentence_scores(documents), -1)
    leads, enough = _leads(documents, layout, eligible), _POOL_FACTOR * predictions.reference_words
    compressor = Compressor(
        documents, ngrams, predictions.could_stop, layout.stops, leads, settings.shorten_sentences
    )
    for _ in range(_ROUNDS):
        sentences, real = _best(scores, documents, leads, enough, settings)
        reachable = compressor.reachable(sentences, real)
        words = (documents.sentence_words[sentences] * reachable).sum(1)
        too_few = words < _MIN_POOL_FACTOR * predictions.reference_words
        if not (replaced := real & ~reachable & too_few[:, None]).any():
            break
        scores[sentences[replaced]] = -1
    slots = np.stack([*reachable.nonzero(), sentences[reachable]], 1).tolist()
    compressions = [each for slot in slots for each in compressor.compressions(*slot)]
    # A text with nothing usable keeps one slot, so that attention has somewhere to go.
    sentences[:, 0] = np.where(real[:, 0], sentences[:, 0], documents.text_sentences[:-1])
    real[:, 0] = True
    return Candidates(sentences, real, compressions, leads, layout)


def _leads(documents: Documents, layout: Layout, eligible: Bools) -> Ints:
    """A dialogue opens on greetings, so its lead is its first statement."""
    first = next_marked(eligible, layout.leads)
    spoken = (documents.speaker_words[layout.leads] > 0) & (first < documents.text_sentences[1:])
    return np.where(spoken, first, layout.leads)


def _best(
    scores: Floats, documents: Documents, leads: Ints, enough: Floats, settings: BottomUpSettings
) -> tuple[Ints, Bools]:
    """Each text's best sentences, until those that fit have `enough` words.

    The lead is taken even then, as the others may all refer back to it. A sentence with a
    negative score is never taken. Gives them in source order, padded, and which are real.
    """
    index, real = padded(documents.text_sentences)
    table = np.where(real, scores[index], -1)
    order = np.argsort(-table, 1, kind="stable")[:, : settings.candidates]
    best = np.take_along_axis(index, order, 1)
    words = documents.line_words[best]
    words[~Budget.of(settings).fits(words)] = 0
    passed = np.take_along_axis(table, order, 1) >= 0
    passed &= (words.cumsum(1) - words < enough[:, None]) | (best == leads[:, None])
    sentences = np.sort(np.where(passed, best, len(scores)), 1)
    passed = sentences < len(scores)
    return sentences * passed, passed
