"""The plan of a summary, from scripted predictions."""

import numpy as np
import pytest

from ray_summ.methods.bottom_up.expected_rouge import Predictions
from ray_summ.methods.bottom_up.parts import plan_parts
from ray_summ.methods.bottom_up.settings import LONGEST_UNASKED, BottomUpSettings
from ray_summ.text.ngrams import Ngrams
from tests.grounding.scripted import context_of


def text_of(sentences):
    return " ".join(f"Crews mended the old bridge {n} early in May." for n in range(sentences))


def planned(context, reference_words=50.0, **settings):
    """Each sentence is likelier than the one before it."""
    documents = context.documents
    rising = np.linspace(0.1, 0.5, len(documents.ids))
    predictions = Predictions(
        rising, 0 * rising, rising, np.full(len(documents.texts), reference_words)
    )
    return plan_parts(context, Ngrams.of(documents), predictions, BottomUpSettings(**settings))


def test_the_candidates_are_the_lead_and_the_best_statements():
    parts = planned(context_of(text_of(9), filler=[0, 7]), max_words=30, candidates=3)
    assert (parts.candidates, parts.limits.tolist()) == ([[1, 8, 6]], [30])


@pytest.mark.parametrize("most", [None, 1, 7])
@pytest.mark.parametrize("max_words", [1, 150, 800])
def test_the_parts_share_the_limits_and_follow_the_text(max_words, most):
    context = context_of(text_of(300), text_of(2), text_of(120))
    parts = planned(context, max_words=max_words, max_sentences=most)
    totals, counts = np.bincount(parts.texts, parts.limits), np.bincount(parts.texts)
    assert ((max_words - counts <= totals) & (totals <= max_words)).all()
    assert (np.bincount(parts.texts, parts.lines) <= (most or max_words)).all()
    assert parts.lines.min() >= 1
    assert counts[1] == 1
    assert counts[0] > 1 or max_words < 800 or most
    ordered = [sentence for own in parts.candidates for sentence in sorted(own)]
    assert ordered == sorted(set(ordered))
    for text, own in zip(parts.texts, parts.candidates, strict=True):
        assert own
        assert set(own) <= set(context.documents.sentences_of(text))


def test_with_no_limit_the_length_follows_the_expected_reference_up_to_a_ceiling():
    context = context_of(text_of(300))
    short, long, huge = (planned(context, words).limits.sum() for words in (20.0, 300.0, 1e6))
    assert 20 < short < 300 < long < huge <= LONGEST_UNASKED
