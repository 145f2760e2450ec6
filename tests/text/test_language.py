"""The sentences are model-written."""

import random

import pytest

from ray_summ.text import parse
from ray_summ.text.language import PROBABLY, SURELY, is_english, is_readable

ENGLISH = "The council said that the old bridge would stay closed until it was mended"
FOREIGN = [
    "Le conseil dit que le vieux pont est fermé pour les travaux",
    "Der Rat sagt dass die alte Brücke nicht mit Autos befahrbar ist",
    "Совет закрыл старый мост на ремонт",
]


def forms(text):
    return parse([text]).forms_between(0, None)


@pytest.mark.parametrize("certainty", [SURELY, PROBABLY])
def test_order_numbers_and_punctuation_do_not_change_the_language(certainty):
    rng = random.Random(0)
    for text in [ENGLISH, *FOREIGN]:
        words = forms(text)
        for _ in range(30):
            rng.shuffle(words)
            assert is_english(words, certainty) == (text == ENGLISH)
            words.append(rng.choice(["1,200", "7", ",", "(", "%"]))


@pytest.mark.parametrize("text", ["Bridge closes after lorry crash", f"{ENGLISH} by Газпром"])
def test_a_doubtful_text_is_probably_english_but_not_surely(text):
    assert is_english(text.split(), PROBABLY)
    assert not is_english(forms(text), SURELY)


def test_a_text_is_readable_from_the_given_share_of_known_tokens():
    assert is_readable([8, 9, 10, 0], [10, 10, 10, 0], 0.9).tolist() == [False, True, True, True]
