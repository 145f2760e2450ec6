import random
import re
from itertools import product
from pathlib import Path

from nltk.stem.porter import PorterStemmer

from ray_summ.evaluation.porter import porter

SUFFIXES = """s ss sses ies ied eed ed ing y e l ll at bl iz ational tional enci anci izer abli bli
alli entli eli ousli ization ation ator alism iveness fulness ousness aliti iviti biliti fulli logi
ally fully logy icate ative alize iciti ical ful ness al ance ence er ic able ible ant ement ment
ent ion sion tion ou ism ate iti ous ive ize"""


def disagreements(words):
    nltk = PorterStemmer()
    return [word for word in words if porter(word) != (nltk.stem(word) if len(word) > 3 else word)]


def test_english_words_get_nltks_stems():
    prose = Path(random.__file__).with_name("_pydecimal.py").read_text().lower()
    irregular = "skies dying lying tying news innings outings cannings howe proceed exceed succeed"
    assert disagreements(set(re.findall("[a-z0-9]+", f"{prose} {irregular}"))) == []


def test_every_suffix_on_odd_stems_gets_nltks_stem():
    rng, suffixes = random.Random(0), ["", *SUFFIXES.split()]
    stems = ("".join(rng.choices("aeoyybtlswz1", k=rng.randrange(6))) for _ in range(10**6))
    endings = list(product(suffixes, repeat=2)) * 3
    assert disagreements(next(stems) + first + second for first, second in endings) == []
