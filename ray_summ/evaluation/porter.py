"""Porter's stemmer (1980) with NLTK's amendments, which is the one that rouge-score uses.

No library fits: PyStemmer's "porter" stems 2% of English words differently, which changes ROUGE,
and NLTK gives the same stems four times slower, after over a second of import in every worker.
"""

from collections.abc import Iterable


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.partition(":")[::2] for pair in pairs.split())


_IRREGULAR = _table(
    "skies:sky dying:die lying:lie tying:tie news:news howe:howe inning:inning innings:inning "
    "outing:outing outings:outing canning:canning cannings:canning "
    "proceed:proceed exceed:exceed succeed:succeed"
)
# Porter's steps 2 to 4. A suffix comes before any shorter one that it ends with.
_COMPOUND = _table(
    "ational:ate tional:tion enci:ence anci:ance izer:ize bli:ble entli:ent eli:e ousli:ous "
    "ization:ize ation:ate ator:ate alism:al iveness:ive fulness:ful ousness:ous aliti:al "
    "iviti:ive biliti:ble fulli:ful"
)
_DERIVED = _table("icate:ic ative alize:al iciti:ic ical:ic ful ness")
_RESIDUAL = _table("al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize")
_SHAPES = str.maketrans(
    dict.fromkeys(map(chr, range(128)), "c") | dict.fromkeys("aeiou", "v") | {"y": "y"}
)


def porter(word: str) -> str:
    """The stem of a lower-case ASCII word. As in rouge-score, three letters or fewer stay."""
    if len(word) <= 3 or word in _IRREGULAR:
        return _IRREGULAR.get(word, word)
    word = _without_tense(_singular(word))
    if len(word) > 2 and word[-1] == "y" and _shape(word)[-2] == "c":
        word = word[:-1] + "i"
    word = _replace(word, {"alli": "al"}, 1)
    if word.endswith("logi") and _measure(word[:-3]):
        word = word[:-1]
    word = _replace(_replace(word, _COMPOUND, 1), _DERIVED, 1)
    word = _replace(word, {"ion": ""} if word.endswith(("sion", "tion")) else _RESIDUAL, 2)
    if word.endswith("e") and _measure(word[:-1]) and not _is_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _singular(word: str) -> str:
    if word.endswith(("sses", "ies")) and (len(word) > 4 or word == "sses"):
        return word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")


def _without_tense(word: str) -> str:
    if word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return _replace(word, {"eed": "ee"}, 1)
    stem = word.removesuffix(_suffix(word, ("ed", "ing")))
    if stem == word or "v" not in _shape(stem):
        return word
    if stem[-2:] == stem[-1] * 2 and _shape(stem)[-1] == "c":
        return stem if stem[-1] in "lsz" else stem[:-1]
    return stem + "e" if stem.endswith(("at", "bl", "iz")) or _is_short(stem) else stem


def _replace(word: str, rules: dict[str, str], least_measure: int) -> str:
    suffix = _suffix(word, rules)
    if suffix and _measure(stem := word.removesuffix(suffix)) >= least_measure:
        return stem + rules[suffix]
    return word


def _suffix(word: str, suffixes: Iterable[str]) -> str:
    return next(filter(word.endswith, suffixes), "") if word.endswith(tuple(suffixes)) else ""


def _shape(word: str) -> str:
    """Consonants and vowels: "toy" -> "cvc". A "y" is a vowel after a consonant."""
    first, *rest = word.translate(_SHAPES).split("y")
    parts = [first]
    for part in rest:
        parts.append(("v" if parts[-1].endswith("c") else "c") + part)
    return "".join(parts)


def _measure(word: str) -> int:
    return _shape(word).count("vc")


def _is_short(stem: str) -> bool:
    """One syllable that would keep a silent "e": "hop", "us"."""
    shape = _shape(stem)
    closed = shape == "vc" or (shape.endswith("cvc") and stem[-1] not in "wxy")
    return closed and shape.count("vc") == 1
