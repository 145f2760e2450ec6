"""Which full stops end no sentence: those of abbreviations, initials and ordinal numbers.

sentencex knows each language's usual abbreviations. Others show in their shape and their use. In
doubt a sentence goes on: two sentences in one are still true, and half a sentence may not be.
"""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import takewhile

import numpy as np
import regex
import sentencex

from ray_summ.arrays import Bools, Ints
from ray_summ.text.boundaries import boundary_scores, lexicon, small_words
from ray_summ.text.characters import DIGIT, LETTER
from ray_summ.text.english import may_be_finite
from ray_summ.text.language import ENGLISH, language_of, surely_english
from ray_summ.text.punctuation import CLOSERS
from ray_summ.text.quotations import QUOTES
from ray_summ.text.stop_words import ENGLISH_STOP_WORDS, STOP_WORDS
from ray_summ.text.tokens import NEW_LINE, NEW_PARAGRAPH, TOUCHING, Tokens, words

# In letters: any abbreviation, one that sentencex lacks, and one that is also a common word.
_LONGEST, _LONGEST_UNLISTED, _LONGEST_COMMON = 7, 5, 4
_LONGEST_COMPOUND = 30
"""Before a number, as in "Gartenstr. 18"."""
_CITATION_TOKENS, _CLAUSE_TOKENS, _SAMPLE = 8, 14, 40
_EVERYDAY, _COMMONEST, _RARE = 500, 2000, 10_000
"""Places in the lexicon."""
# The languages that write "3." for "third", and those that space each syllable, so that a word's
# length says nothing.
_ORDINAL_STOP = words("bs cs da de et eu fi fo hr hu is lb lv nb nn no pl sk sl sr tr")
_SYLLABIC = words("vi")
_OPENERS = ENGLISH_STOP_WORDS | QUOTES
_JOINING = words("and of for & -")
_PLURAL = regex.compile(r"[^su]s$")
_ROMAN = regex.compile(r"(?=..|[vx])l?x{0,3}(?:ix|iv|v?i{0,3})")
_VOWEL = r"(?:[aeiouyаеиоуыэюяіїєαεηιουωάέήίόύώ]|(?!\p{ASCII})\p{Latin})"
_VOWEL_AT_END = regex.compile(f"{_VOWEL}$")
_TWO_CONSONANTS = regex.compile(rf"(?:(?!{_VOWEL}|s$).){{2}}$")
# Few words end as "просп" and "einschl" do: short and on two consonants, or with no last vowel.
_CUT_SHORT = regex.compile(rf"^...{_TWO_CONSONANTS.pattern}|(?:[bdfgkptvz]|ch)[lr]$")

# A stop ends its sentence if the network's log odds for that are at least the stop's threshold.
# Each is named for how likely an end is before the network is asked.
ALWAYS, VERY_LIKELY, LIKELY, UNLIKELY, VERY_UNLIKELY, NEVER = -np.inf, -7, -2.5, 0, 2, np.inf


def inner_stops(tokens: Tokens, gaps: Ints) -> Ints:
    """`gaps` has an entry after the last token too."""
    at = np.flatnonzero(tokens.among({"."}) & (tokens.gaps == TOUCHING))
    longest = np.where(tokens.kinds.take(at + 1, mode="clip") == DIGIT, _LONGEST_COMPOUND, _LONGEST)
    short = tokens.ends[at - 1] - tokens.starts[at - 1] <= longest
    at = at[short & (tokens.kinds[at - 1] >= LETTER) & (gaps[at + 1] < NEW_PARAGRAPH)]
    english = surely_english(tokens)
    at = at[~(_between_common_words(tokens, at) & english[tokens.texts_at(at)])]
    # The first stop of "U.S." needs no closer look either.
    within = (gaps[at + 1] == TOUCHING) & (tokens.ends[at + 1] - tokens.starts[at - 1] == 3)
    within &= (tokens.kinds[at - 1] == LETTER) & (tokens.kinds[at + 1] == LETTER)
    thresholds = np.full(len(at), NEVER)
    thresholds[~within] = list(_thresholds(tokens, at[~within], english))
    scores = np.zeros(len(at))
    if (asked := np.isfinite(thresholds)).any():
        scores[asked] = boundary_scores(tokens, at[asked] + 1)
    return at[scores < thresholds]


def _between_common_words(tokens: Tokens, stops: Ints) -> Bools:
    """Most stops of English need no closer look."""
    before, after = tokens.ids[stops - 1], tokens.ids.take(stops + 1, mode="clip")
    common = np.zeros(len(tokens.forms), bool)
    forms = np.unique([before, after])
    common[forms] = [_is_common(tokens.forms[form]) for form in forms.tolist()]
    in_citation = tokens.capital[stops - 1] & ~tokens.among(_OPENERS).take(stops + 1, mode="clip")
    return common[before] & common[after] & ~in_citation


@lru_cache(maxsize=1 << 16)
def _is_common(form: str) -> bool:
    word = len(form) > 1 and form in lexicon() and not _ROMAN.fullmatch(form)
    return form in QUOTES or (word and not _is_listed(ENGLISH, form))


def _thresholds(tokens: Tokens, stops: Ints, english: Bools) -> Iterator[float]:
    bounds = np.searchsorted(stops, tokens.text_tokens)
    for row in np.flatnonzero(np.diff(bounds)).tolist():
        text = _Text(tokens, row, english[row])
        own = stops[bounds[row] : bounds[row + 1]]
        yield from map(text.threshold, (own - 1).tolist(), tokens.ids[own - 1].tolist())


class _Text:
    """One text of the batch. Methods take the number of a token in the batch."""

    def __init__(self, tokens: Tokens, row: int, english: bool) -> None:
        self.tokens = tokens
        self.first, self.end = tokens.text_tokens[row : row + 2].tolist()
        self.language = ENGLISH if english else language_of(self._words())

    def threshold(self, word: int, form_id: int) -> float:
        """For the full stop after this word."""
        tokens, form = self.tokens, self.tokens.forms[form_id]
        listed = _is_listed(self.language, form) or (len(form) == 1 and self._is_initial(word))
        following = word + 2
        while self._form(following) in CLOSERS and tokens.gaps[following] == TOUCHING:
            following += 1
        if following == self.end:
            return ALWAYS
        if listed:
            return self._after_abbreviation(word, following)
        if self.language == ENGLISH:
            return self._after_english(word, following)
        return NEVER if self._looks_short(word) and self._may_go_on(following) else ALWAYS

    def _after_abbreviation(self, word: int, following: int) -> float:
        tokens, form, opener = self.tokens, self._form(word), self._form(following)
        if opener in QUOTES:
            return LIKELY if self.language == ENGLISH else NEVER
        if not tokens.capital[following] or self._is_number(following):
            return NEVER
        if tokens.capital[word] and self._cites(following):
            return NEVER
        if self._form(following + 1) == "." and self._is_shortened(following):
            return UNLIKELY if self.language == ENGLISH and len(form) > 1 else NEVER
        if self.language != ENGLISH:
            year = self._form(word - 1).isdecimal() and len(self._form(word - 1)) == 4
            return ALWAYS if year or self._opens_sentences(following) else NEVER
        # sentencex also lists "may", "me", "ill" and "art".
        if len(form) > 1 and lexicon().get(form, _EVERYDAY) < _EVERYDAY:
            return ALWAYS
        if self._is_middle_initial(word) and opener not in STOP_WORDS:
            return UNLIKELY
        if self._is_needless_capital(following):
            # The network has seen few sentences end at "U.S.". A name that goes on from there, as
            # "U.S. Government" does, is seldom a plural.
            if len(form) == 1 and _PLURAL.search(opener):
                return ALWAYS
            return VERY_LIKELY if len(form) > 1 or self._has_verb_before(word) else LIKELY
        plain = form in small_words() and len(form) > 1 and not tokens.capital[word]
        return LIKELY if plain or opener in STOP_WORDS else self._before_a_name(word)

    def _after_english(self, word: int, following: int) -> float:
        tokens, form = self.tokens, self._form(word)
        rank = lexicon().get(form)
        if form[0].isdecimal() or _ROMAN.fullmatch(form):
            return ALWAYS
        if rank and len(form) > _LONGEST_COMMON:
            return UNLIKELY if self._is_number(following) and tokens.capital[following] else ALWAYS
        if self._is_number(following) or (tokens.capital[word] and self._cites(following)):
            if not rank:
                return UNLIKELY if tokens.capital[word] and len(form) > _LONGEST_UNLISTED else NEVER
            return LIKELY if rank < _COMMONEST or tokens.gaps[following] == NEW_LINE else UNLIKELY
        usual = rank and (rank < _RARE or not tokens.capital[word])
        if usual or not tokens.capital[following] or self._form(following) in STOP_WORDS:
            return ALWAYS
        if len(form) > _LONGEST_UNLISTED or self._is_needless_capital(following):
            return ALWAYS
        if not tokens.capital[word] and len(form) > 3 and not _TWO_CONSONANTS.search(form):
            return ALWAYS  # A rare word, as against "govt".
        known = tokens.ids[word] in self._undotted or tokens.gaps[following] == NEW_LINE
        return ALWAYS if known else self._before_a_name(word)

    def _before_a_name(self, word: int) -> float:
        """A short word with a capital may be a title."""
        return VERY_UNLIKELY if self.tokens.capital[word] else UNLIKELY

    def _looks_short(self, word: int) -> bool:
        """In a language with no lexicon here: an ordinal number, or what may be half a word."""
        tokens, form = self.tokens, self._form(word)
        if form[0].isdecimal():
            return form.isdecimal() and len(form) <= 3 and self.language in _ORDINAL_STOP
        if form in STOP_WORDS or self.language in _SYLLABIC or tokens.ids[word] in self._undotted:
            return False
        if len(form) <= 2 or (len(form) <= 3 and tokens.capital[word]):
            return True
        if len(form) <= _LONGEST_COMMON or self._is_number(word + 2):
            return not _VOWEL_AT_END.search(form)
        return _CUT_SHORT.search(form) is not None

    def _may_go_on(self, following: int) -> bool:
        """A lower-case word is left to the rule for all stops, which knows of careless writers."""
        form = self._form(following)
        small = form.islower() and not self.tokens.capital[following]
        return not (small or form in QUOTES or self._opens_sentences(following))

    def _is_middle_initial(self, at: int) -> bool:
        alone = len(self._form(at)) == 1 and self.tokens.gaps[at] > TOUCHING
        return bool(alone) and self._has_capital(at - 1)

    def _has_verb_before(self, word: int) -> bool:
        """Whether the sentence could be complete by now."""
        earlier = map(self._form, range(word - 1, word - _CLAUSE_TOKENS, -1))
        return any(map(may_be_finite, takewhile(lambda form: form and form != "that", earlier)))

    def _is_needless_capital(self, at: int) -> bool:
        """An English word that is seldom part of a name, and has no more of one after it."""
        form = self._form(at)
        in_name = self._has_capital(at + 1) or (
            self._has_capital(at + 2) and self._form(at + 1) in _JOINING
        )
        return form in small_words() and len(form) > 2 and not in_name

    def _opens_sentences(self, at: int) -> bool:
        """Whether the word has its capital only for opening a sentence."""
        usual = self._form(at) in STOP_WORDS or self.tokens.ids[at] in self._small
        return bool(self.tokens.capital[at] and usual)

    def _is_initial(self, at: int) -> bool:
        """A single letter, but not the unit of "£5m"."""
        tokens = self.tokens
        unit = tokens.gaps[at] == TOUCHING and tokens.kinds[at - 1] == DIGIT
        return tokens.kinds[at] == LETTER and not unit

    def _is_shortened(self, at: int) -> bool:
        form = self._form(at)
        return len(form) <= 2 or _is_listed(self.language, form)

    def _is_number(self, at: int) -> bool:
        """Such as "48", "§ 5", "IX" or "S2"."""
        tokens, form = self.tokens, self._form(at)
        if not form or tokens.gaps[at] > NEW_LINE:
            return False
        if form[0].isdecimal() or form in "§¶№&":
            return True
        labelled = len(form) == 1 and self._form(at + 1).isdecimal() and not tokens.gaps[at + 1]
        return labelled or (tokens.capital[at] and _ROMAN.fullmatch(form) is not None)

    def _cites(self, start: int) -> bool:
        """Whether only capitalised words lead on to a number, as in "Pen. Code § 187"."""
        for at in range(start, min(start + _CITATION_TOKENS, self.end)):
            if not self.tokens.capital[at] and self._form(at) != ".":
                return self._is_number(at)
            if self._form(at) in STOP_WORDS and self._form(at + 1) != ".":
                break
        return False

    def _has_capital(self, at: int) -> bool:
        return self.first <= at < self.end and bool(self.tokens.capital[at])

    def _form(self, at: int) -> str:
        return self.tokens.forms[self.tokens.ids[at]] if self.first <= at < self.end else ""

    def _words(self) -> list[str]:
        """A sample, from all over the text."""
        ids = self.tokens.ids[self.first : self.end : (self.end - self.first) // _SAMPLE + 1]
        return [form for at in ids.tolist() if (form := self.tokens.forms[at])[0].isalpha()]

    @cached_property
    def _undotted(self) -> set[int]:
        """The forms that the text also has with no full stop."""
        ids = self.tokens.ids[self.first : self.end]
        return self._forms_where(np.append(ids[1:] != self.tokens.form_ids["."], True))

    @cached_property
    def _small(self) -> set[int]:
        return self._forms_where(~self.tokens.capital[self.first : self.end])

    def _forms_where(self, marked: Bools) -> set[int]:
        return set(self.tokens.ids[self.first : self.end][marked].tolist())


@lru_cache(maxsize=1 << 16)
def _is_listed(language: str, form: str) -> bool:
    """Whether sentencex takes this word for an abbreviation."""
    if not form[0].isalpha() or len(form) == 1:
        return False
    return len(sentencex.segment(language, f"x {form}. Xyzzy x")) == 1
