from pathlib import Path

import pytest

import ray_summ
from ray_summ.methods.prompted.condensing import condense
from ray_summ.text import parse

ARTICLE = Path("examples/flood-barrier.txt").read_text()


@pytest.fixture(scope="module")
def condensed():
    selector = ray_summ.load("selector", device="cpu").model

    def count(texts):
        return [len(text.split()) for text in texts]

    return lambda text, room: condense(parse([text]), selector, count, room)[0]


def test_a_text_that_fits_is_untouched(condensed):
    assert condensed(ARTICLE, len(ARTICLE.split())) == ARTICLE


@pytest.mark.parametrize("room", [60, 120])
def test_a_longer_one_fills_the_room_with_its_own_sentences_in_order(condensed, room):
    short = condensed(ARTICLE, room)
    assert 0.8 * room <= len(short.split()) <= room
    remaining = iter(ARTICLE.split())
    assert all(word in remaining for word in short.split())
    assert short.endswith((".", '"'))


def test_the_end_of_a_long_text_is_read_and_a_repeat_is_kept_once(condensed):
    short = condensed("Is it ready?\n\n" * 4000 + ARTICLE, 80)
    assert "barrier" in short
    assert short.count("Is it ready?") <= 1


def test_a_text_with_no_sentence_that_fits_still_gives_the_model_something(condensed):
    assert condensed("word " * 100, 40).startswith("word word")
