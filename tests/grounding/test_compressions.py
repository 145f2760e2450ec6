"""The sentences are model-written, and the probabilities scripted."""

import math

import numpy as np
import pytest

from ray_summ.grounding.compressions import Compressions, nested, opening, title_words
from ray_summ.summary import assemble
from ray_summ.text import parse
from tests.grounding.scripted import spans_of, token_range

SENTENCE = "However, the bridge, which opened in 1920, fell on Monday."


def written(documents, compression):
    return assemble(documents.texts[0], [compression.line(documents)], "").text


def compressions(text, chances, count=6):
    documents = parse([text])
    table = Compressions(documents, np.arange(1), spans_of(documents, chances), count, 0.5)
    found = [table.get(0, column) for column in np.flatnonzero(np.isfinite(table.risks[0]))]
    lines = {written(documents, each): each for each in found}
    assert all(len(line.split()) == each.words for line, each in lines.items())
    return lines


def test_likely_cuts_combine_and_their_risks_add_up():
    found = compressions(SENTENCE, {"However,": 0.9, "on Monday": 0.8, "fell": 0.4})
    assert {line: math.exp(-each.risk) for line, each in found.items()} == pytest.approx(
        {
            SENTENCE: 1,
            "The bridge, which opened in 1920, fell on Monday.": 0.9,
            "However, the bridge, which opened in 1920, fell.": 0.8,
            "The bridge, which opened in 1920, fell.": 0.72,
        }
    )
    assert all(each.cut_short == ("Monday" not in line) for line, each in found.items())


@pytest.mark.parametrize(
    ("text", "cuts"),
    [
        (SENTENCE, [", which opened in 1920,", "in 1920"]),
        ("The old bridge fell down, sadly today, police said.", ["sadly", "today"]),
        ("Old bridges fall down.", ["Old", "down"]),
    ],
    ids=["overlapping", "two marks would meet", "two words would be left"],
)
def test_cuts_that_clash_are_made_only_one_at_a_time(text, cuts):
    assert len(compressions(text, dict.fromkeys(cuts, 0.9))) == 3


def test_only_so_many_cuts_are_combined():
    found = compressions(SENTENCE, {"However,": 0.6, ", which opened in 1920,": 0.9}, count=1)
    assert set(found) == {SENTENCE, "However, the bridge fell on Monday."}


def test_a_shortened_turn_keeps_its_speaker_and_counts_the_label():
    chat = "Ann: Well, the bridge fell down.\nTom: Did it?\nAnn: It did.\nTom: Oh dear."
    assert "Ann: the bridge fell down." in compressions(chat, {"Well,": 0.9})


def test_a_cut_loses_the_worth_of_its_tokens():
    documents = parse([SENTENCE])
    cuts = spans_of(documents, {"However,": 0.9, "fell on Monday": 0.9})
    losses = Compressions(documents, np.arange(1), cuts, 2, 0.5).losses(np.ones(len(documents.ids)))
    assert sorted(losses[0]) == [0, 2, 3, 5]


def test_nested_cuts_lie_within_each_other_or_apart():
    documents = parse([SENTENCE])
    chances = {", which opened in 1920,": 0.9, "1920, fell": 0.8, "in 1920": 0.7, "on Monday": 0.4}
    expected = [token_range(documents, piece) for piece in (", which opened in 1920,", "in 1920")]
    assert nested(documents, spans_of(documents, chances), 0.5) == [expected]


def test_an_opening_ends_on_a_word_and_an_ellipsis():
    documents = parse([SENTENCE])
    lines = [[written(documents, each) for each in opening(documents, 0, n)] for n in (0, 1, 3)]
    assert lines == [[], ["However…"], ["However, the bridge…"]]


def test_a_title_is_likely_and_does_not_refer_back():
    documents = parse(["They gave the town a well-built bridge."])
    titles = spans_of(documents, {"a well-built bridge": 0.9, "They": 0.9, "the town": 0.1})
    assert title_words(documents, titles, 6).tolist() == [[3, np.inf, np.inf]]


@pytest.mark.parametrize("room", [2, 10])
def test_a_title_fits_and_is_not_much_shorter_than_it_could_be(room):
    documents = parse(["They gave the town a well-built bridge."])
    titles = spans_of(documents, {"a well-built bridge": 0.9})
    assert np.isinf(title_words(documents, titles, room)).all()
