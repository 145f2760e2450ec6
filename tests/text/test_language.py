"""The sentences are model-written."""

import subprocess
import sys

import pytest

from ray_summ.text import parse
from ray_summ.text.language import is_readable, language_of, surely_english

TEXTS = {
    "en": "The council said that the old bridge would stay closed until it was mended",
    "fr": "Le conseil dit que le vieux pont est fermé pour les travaux",
    "de": "Der Rat sagt dass die alte Brücke nicht mit Autos befahrbar ist",
    "nl": "De oude brug is dicht en was in de winter al niet meer veilig",
    "ru": "Совет закрыл старый мост на ремонт",
    "uk": "Рада закрила старий міст на ремонт до кінця зими",
}


@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize("times", [1, 7, 50])
def test_a_language_is_known_at_any_length(language, times):
    assert language_of(TEXTS[language].lower().split() * times) == language


def test_only_english_is_surely_english():
    assert surely_english(parse(list(TEXTS.values()))).tolist() == [True] + [False] * 5


def test_english_does_not_load_the_language_model():
    code = f"import ray_summ, sys; ray_summ.load('lead').summarize([{TEXTS['en']!r} + '. Dr. Li'])"
    subprocess.run([sys.executable, "-c", f"{code}; exit('py3langid' in sys.modules)"], check=True)


def test_a_text_is_readable_from_the_given_share_of_known_tokens():
    assert is_readable([8, 9, 10, 0], [10, 10, 10, 0], 0.9).tolist() == [False, True, True, True]
