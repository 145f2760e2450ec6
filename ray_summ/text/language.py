"""Stems and terms in any language. A word's script decides which stemmer it gets."""

import unicodedata
from functools import cache, lru_cache

import numpy as np
import Stemmer

from ray_summ.arrays import Ints
from ray_summ.text.characters import IDEOGRAPH
from ray_summ.text.tokens import TOUCHING, Tokens

_SNOWBALL_BY_SCRIPT = {
    "LATIN": "english",
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}
_CACHED_FORMS = 1 << 17
# Nothing longer is a word, and so the cache is bounded in bytes too.
_LONGEST_WORD = 40


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Grounded decoding uses these too.
ENGLISH_STOP_WORDS = words(
    "a about above after again against all also am an and another any are as at be because been "
    "before being below between both but by ca can could did do does doing down during each "
    "either even few for from further had has have having he her here hers herself him himself "
    "his how however i if in into is it its itself just may me might more most much must my "
    "myself neither no nor not now of off on once only onto or other our ours ourselves out over "
    "own same shall she should since so some such than that the their theirs them themselves then "
    "there these they this those though through thus to too under until up upon us very was we "
    "were what when where whether which while who whom whose why will with within without wo "
    "would yet you your yours yourself n't 's 'd 'm 're 've 'll said says mr mrs ms "
    "ah eh er hmm mm oh ok okay uh um yeah yes"
)
_ONLY_ENGLISH = words(
    "the and that with has have had from which who were been his its their this said would"
)
# German, French, Spanish, Italian, Portuguese and Dutch, less those that are English words too.
_FOREIGN_STOP_WORDS = words(
    "aber als auch auf aus bei das dass dem der des ein eine einem einen einer es für haben ich "
    "im ist mit nach nicht noch oder sich sie sind über und vom von werden wie wir wird wurde zu "
    "zum zur à au aux avec ce ces cette dans de du elle en est et été il ils je la le les leur "
    "mais ne nous ont ou où pas que qui sa se ses sont sur un une vous como con del el fue las "
    "lo los más para pero por su sus una y alla che dei della di è gli nel più sono ao da não "
    "os uma dat een het naar niet ook te voor zijn"
)
_RUSSIAN_STOP_WORDS = words(
    "а без более будет будут бы был была были было быть в вам вас ведь весь во вот все всё всего "
    "всех вы где да даже для до его ее её ей ему если есть еще ещё же за здесь и из или им их к "
    "как какой когда которая которого которое которой котором которую которые который которых кто "
    "ли либо лишь между меня мне может можно мы на над нам нас не него нее неё ней нем нём нет ни "
    "них но ну о об однако он она они оно от очень перед по под после потом потому поэтому при "
    "про с свое своего своей свои своих свой свою себе себя со так такие также такой там те тем "
    "то того тоже только том тот тут ты у уже хотя чего чем через что чтобы эта эти этим этих это "
    "этого этой этом этот эту я"
)
_CHINESE_STOP_WORDS = words("的 了 和 与 及 或 是 在 也 而 之 其 这 那 着 把 被 等 并 就 都")
STOP_WORDS = ENGLISH_STOP_WORDS | _FOREIGN_STOP_WORDS | _RUSSIAN_STOP_WORDS | _CHINESE_STOP_WORDS

# A sentence that opens on one of these leans on the one before it.
BACK_REFERENCES = words(
    "he she it they his her its their but however yet instead nevertheless nonetheless therefore "
    "он она оно они его ее её их но однако поэтому зато 他 她 它 但"
)


def is_english(forms: list[str]) -> bool:
    """Whether a sentence's lower-case tokens are surely English. In doubt, they are not."""
    letters = [form for form in forms if form[0].isalpha()]
    english = sum(form in ENGLISH_STOP_WORDS for form in letters)
    return (
        english >= len(letters) / 5
        and english > 2 * sum(form in _FOREIGN_STOP_WORDS for form in letters)
        and not _ONLY_ENGLISH.isdisjoint(letters)
        and all(_script(form) == "LATIN" for form in letters)
    )


def stem(forms: list[str]) -> list[str]:
    """Snowball stems of lower-case tokens. What has no stemmer comes back as it is."""
    return [_stem(form) if len(form) <= _LONGEST_WORD else form for form in forms]


@lru_cache(_CACHED_FORMS)
def _stem(form: str) -> str:
    script = _script(form)
    if script not in _SNOWBALL_BY_SCRIPT:
        return form
    return _stemmer(script).stemWord(form) or form


def _script(form: str) -> str:
    return unicodedata.name(form[0], "").partition(" ")[0] if form else ""


@cache
def _stemmer(script: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(_SNOWBALL_BY_SCRIPT[script], maxCacheSize=0)


def stem_ids(tokens: Tokens, numbers: dict[str, int]) -> Ints:
    """The number of each token's stem. Stems that `numbers` lacks are added to it."""
    by_form = [numbers.setdefault(root, len(numbers)) for root in stem(tokens.forms)]
    return np.array(by_form, np.int64)[tokens.ids]


def term_ids(tokens: Tokens, stems: Ints) -> Ints:
    """A number for the term that starts at each token, or -1 at stop words and symbols.

    A term is a stem. In scripts without spaces it is a pair of characters, or one that is alone.
    """
    content = (tokens.kinds >= IDEOGRAPH) & ~tokens.among(STOP_WORDS)
    terms = np.where(content, stems, -1)
    unspaced = content & (tokens.kinds == IDEOGRAPH)
    pairs = np.flatnonzero(unspaced[:-1] & unspaced[1:] & (tokens.gaps[1:] == TOUCHING))
    terms[pairs + 1] = -1
    terms[pairs] = pair_ids(stems, pairs)
    return terms


def pair_ids(stems: Ints, at: Ints) -> Ints:
    """A number for the two stems that start at each place, which no single stem has."""
    return (stems[at] + 1) << 32 | stems[at + 1]
