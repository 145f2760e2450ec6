"""The texts are model-written, and the networks' verdicts scripted."""

import pytest

from ray_summ.grounding.completion import by_sentence, complete
from ray_summ.grounding.context import PREVIOUS
from ray_summ.summary import assemble
from ray_summ.text import Budget
from tests.grounding.scripted import context_of, proposing

# Each has five words.
LINES = [f"Crews mended bridge {number} today." for number in range(5)]
LONG = "The old bridge, which opened in 1920, fell into the river."


def completed(context, chosen, budget, **more):
    lines = complete(context, 0, chosen, budget, **more)
    return assemble(context.documents.texts[0], lines, "").text.split("\n")


@pytest.mark.parametrize(
    ("chosen", "budget", "spares", "expected"),
    [
        ([1], Budget(10), [], [1, 3]),
        ([4, 0], Budget(25), [2], [0, 2, 4]),
        ([4, 0], Budget(12), [2], [0, 4]),
        ([1, 3], Budget(10), [], [1, 3]),
        ([4, 1], Budget(14), [], [4]),
        ([4, 1], Budget(14), [1, 2, 0], [2, 4]),
        ([4, 1], Budget(25, max_sentences=2), [2, 0], [2, 4]),
    ],
)
def test_a_sentence_comes_with_what_it_needs_or_gives_way(chosen, budget, spares, expected):
    context = context_of(" ".join(LINES), needs=[(1, 3)])
    assert completed(context, chosen, budget, spares=spares) == [LINES[at] for at in expected]


def test_a_shortened_line_costs_only_its_own_words():
    context = context_of(" ".join(LINES))
    shortened = by_sentence(context.documents, 0, [[(29, 41), (56, 57)]])
    assert completed(context, [0, 1], Budget(7), shortened=shortened) == [LINES[0], "Crews mended."]


def test_a_turn_pays_for_its_label_once():
    context = context_of("Ann: The bridge fell. It was old.\nTom: Oh.\nAnn: Yes.\nTom: Dear me.")
    assert completed(context, [0, 1], Budget(7)) == ["Ann: The bridge fell.", "It was old."]


@pytest.mark.parametrize(
    ("max_words", "english", "expected"),
    [
        (11, True, LONG),
        (7, True, "The old bridge fell into the river."),
        (6, True, "The old bridge"),
        (2, True, "The old…"),
        (6, False, "The old bridge, which opened in…"),
    ],
)
def test_with_nothing_chosen_the_line_is_whole_shortened_a_title_or_an_opening(
    max_words, english, expected
):
    context = context_of(LONG, english=english)
    with proposing(context.documents, [", which opened in 1920,"], ["The old bridge"]):
        assert completed(context, [], Budget(max_words)) == [expected]


def test_the_only_line_is_one_that_the_author_asserts():
    context = context_of(" ".join(LINES), needs=[(0, 1)], leans=[1])
    assert completed(context, [0], Budget(5)) == [LINES[2]]


def test_a_chosen_sentence_that_only_leans_may_be_the_whole_summary():
    context = context_of(" ".join(LINES), needs=[(3, 1)])
    assert completed(context, [3], Budget(5), insist=True) != [LINES[3]]
    context = context_of(" ".join(LINES))
    context.needs[3, PREVIOUS] = 2
    assert completed(context, [3], Budget(5), insist=True) == [LINES[3]]
    assert completed(context, [3], Budget(5)) == [LINES[0]]
