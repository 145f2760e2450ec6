"""The guards, against a network that is sure of each cut. The sentences are model-written."""

import numpy as np
import pytest

from ray_summ.grounding.cut_network import LONGEST
from ray_summ.grounding.cuts import _Guards, find_spans
from ray_summ.text import parse
from tests.grounding.scripted import proposing


def passes(marked, readable=True):
    """Whether the piece between two bars passes as a cut, and as a title."""
    documents, pieces = parse([marked.replace("|", "")]), marked.split("|")[1:2]
    with proposing(documents, pieces, pieces):
        found = find_spans(documents, np.arange(1), np.array([readable]))
    return tuple(bool(spans.chances.any()) for spans in found)


@pytest.mark.parametrize(
    "marked",
    [
        "The bridge|, which is old,| has shut.",
        "The repair cost £2m |($2.6m)| in all.",
        'She shut the bridge |and called it "a ruin"| today.',
        "|However,| 5 lorries crossed.",
        "The town bought 5 lorries |in May|.",
    ],
)
def test_a_harmless_span_passes_if_its_language_is_known(marked):
    assert passes(marked) == (True, True)
    assert passes(marked, readable=False) == (False, False)


@pytest.mark.parametrize(
    "marked",
    [
        'She said "it is |very| old" today.',
        'She shut it |and said "it is| old" today.',
        "The repair cost a lot |(in May| at least) in all.",
        "It is a |well-|known bridge.",
        "Go to example.|com| for the map.",
        "We saw the |mayor|'s car.",
    ],
)
def test_no_span_splits_a_quotation_a_bracket_or_a_word(marked):
    assert passes(marked) == (False, False)


@pytest.mark.parametrize(
    "marked",
    [
        "The bridge is |not| safe.",
        "The bridge|, which isn't old,| has shut.",
        "He did not resign |because of the money|.",
        "They crossed |without a permit|.",
        "It will cost |up to| $5 a day.",
        "It carries 5 |million| cars.",
        "The bridge |(the old one),|has shut.",
    ],
)
def test_no_cut_drops_a_negation_or_a_figures_qualifier_or_joins_two_words(marked):
    assert passes(marked) == (False, True)


def test_a_sentence_that_is_too_long_to_read_has_titles_but_no_cuts():
    assert passes("The |old| bridge" + ", the Mill" * LONGEST + " fell.") == (False, True)


@pytest.mark.parametrize("earlier", ["It cost 5", "It was not"])
def test_the_guards_do_not_look_into_the_text_before(earlier):
    documents = parse([earlier, "Sadly the bridge fell."])
    guards = _Guards(documents)
    start = documents.text_tokens[1:2]
    assert guards.may_drop(start, start + 1).all()
