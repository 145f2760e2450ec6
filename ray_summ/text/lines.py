"""Which line breaks end a sentence, as a heading's or a list item's does, and which are wraps."""

import numpy as np

from ray_summ.arrays import Bools, Ints, owners, sums
from ray_summ.text.characters import DIGIT, IDEOGRAPH, LETTER
from ray_summ.text.line_labels import NEW_TURN, find_labels
from ray_summ.text.punctuation import BULLETS
from ray_summ.text.tokens import NEW_LINE, NEW_PARAGRAPH, SPACED, TOUCHING, Tokens, words

# A line that ends on one of these goes on in the next.
_LINKS = words(", - the a an of to in on at by for with from and or that")
_MARKERS = BULLETS | words("> | # +")
# In characters: any line of this width is taken for wrapped text,
_USUAL_WIDTHS = (55, 110)
# and one of this width is, in a paragraph that is seen to break in mid-sentence.
_POSSIBLE_WIDTHS = (25, 250)
_ROMAN = {form: n for n, form in enumerate(["ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"], 2)}


class Lines:
    """`gaps` is padded, so that every token has a next one, and so are the arrays by token here."""

    def __init__(self, tokens: Tokens, gaps: Ints, lower: Bools) -> None:
        """`lower` marks the words in lower case."""
        self._tokens, self._gaps, self._lower = tokens, gaps, lower
        self._bounds = bounds = np.flatnonzero(gaps >= NEW_LINE)
        self._widths = tokens.ends[bounds[1:] - 1] - tokens.starts[bounds[:-1]]
        self.labelled = np.zeros(len(gaps), bool)
        """The first token of each line that opens on a short label, as a speaker's does."""
        self.labelled[bounds[:-1]] = find_labels(tokens, bounds[:-1], bounds[1:], NEW_TURN).found

    def blank_wraps(self, small: Bools) -> Ints:
        """The tokens after blank lines that only wrap a sentence, as in text from a PDF.

        `small` marks the lower-case words of texts that open their sentences with capitals.
        """
        tokens, at = self._tokens, self._bounds[1:]
        inner = (self._gaps[at] == NEW_PARAGRAPH) & ~np.isin(at, tokens.text_tokens)
        unfinished = (tokens.kinds[at - 1] >= LETTER) | tokens.among({",", "-"})[at - 1]
        unfinished &= inner & ~self.labelled[at] & (self._widths >= _POSSIBLE_WIDTHS[0])
        broken = unfinished & small[at]
        # Where that is the rule, the text is double-spaced, and its other lines are wraps too.
        texts = np.searchsorted(self._bounds, tokens.text_tokens)
        doubled = sums(broken, texts) >= np.maximum(2, np.diff(texts) / 4)
        return at[broken | (unfinished & doubled[owners(texts)])]

    def sentence_starts(self, small: Bools) -> Bools:
        """The first token of each line that is no wrap of the line above."""
        tokens, widths, at = self._tokens, self._widths, self._bounds[1:]
        begins = self._gaps == NEW_PARAGRAPH
        speaker = self.labelled[at]
        wordy = np.append(tokens.kinds >= IDEOGRAPH, False)[at]
        full = (widths >= _USUAL_WIDTHS[0]) & (widths <= _USUAL_WIDTHS[1]) & wordy & ~speaker
        cased = sums(tokens.capital, self._bounds) > 0
        wrapped = full | (self._lower[at] & cased) | (tokens.among(_LINKS)[at - 1] & ~speaker)
        marked = np.append(tokens.among(_MARKERS), False)[at]
        wrapped |= self._reach_margin(begins[self._bounds], small[at]) & ~speaker & ~marked
        begins[at[~wrapped | self._numbered_clauses()]] = True
        return begins

    def _numbered_clauses(self) -> Bools:
        """For each line but the first: it opens as "2.1 The" does, and so does a neighbour."""
        tokens, starts = self._tokens, self._bounds[:-1]
        numbered = (tokens.kinds[starts] == DIGIT) & (np.diff(self._bounds) > 2)
        for line in np.flatnonzero(numbered).tolist():
            (form,) = tokens.forms_between(starts[line], starts[line] + 1)
            numbered[line] = (
                "." in form and tokens.capital[starts[line] + 1 : starts[line] + 3].any()
            )
        pairs = numbered[1:] & numbered[:-1] & ~np.isin(starts[1:], tokens.text_tokens)
        return np.append(pairs | np.append(pairs, False)[1:], False)

    def _reach_margin(self, opens_paragraph: Bools, next_is_small: Bools) -> Bools:
        """The long lines of each paragraph in which a long line breaks before a lower-case word."""
        bounds = np.flatnonzero(opens_paragraph)
        paragraph, (narrowest, widest) = owners(bounds), _POSSIBLE_WIDTHS
        margin = np.maximum.reduceat(self._widths, bounds[:-1])[paragraph]
        long = (3 * self._widths >= 2 * margin) & (margin >= narrowest) & (margin <= widest)
        return long & (sums(long & next_is_small & ~opens_paragraph[1:], bounds) > 0)[paragraph]


def list_numbers(tokens: Tokens, gaps: Ints, ends: Bools) -> tuple[Ints, Ints]:
    """Where the items of lists start, and the "." or ")" after each one's number or letter.

    A number counts if it goes up by one from, or to, another that stands where an item could.
    `ends` marks the stops that end sentences.
    """
    marks = np.flatnonzero(tokens.among({".", ")"}) & (tokens.gaps == TOUCHING))
    sizes = tokens.ends[marks - 1] - tokens.starts[marks - 1]
    marks = marks[(gaps[marks + 1] == SPACED) & (sizes <= 4)]
    starts = marks - 1 - (tokens.among({"("})[marks - 2] & (gaps[marks - 1] == TOUCHING))
    apart = (gaps[starts] >= NEW_LINE) | (ends | tokens.among({":", ";"}))[starts - 1]
    possible = (gaps[starts] > TOUCHING) & (apart | (tokens.kinds[marks - 1] == DIGIT))
    starts, marks, apart = starts[possible], marks[possible], apart[possible]
    texts = tokens.texts_at(starts).tolist()
    listed = np.zeros(len(marks), bool)
    expected: dict[tuple, int] = {}
    for item, (text, mark) in enumerate(zip(texts, marks.tolist(), strict=True)):
        number, sign = tokens.forms_between(mark - 1, mark + 1)
        for style, value in _values(number, bool(tokens.capital[mark - 1])):
            before = expected.pop((text, style, sign, value), None)
            if before is not None and (apart[item] or not ends[marks[before] + 1 : mark].any()):
                listed[[before, item]] = True
            if listed[item] or value == 1 or gaps[starts[item]] >= NEW_LINE:
                expected[text, style, sign, value + 1] = item
    return starts[listed], marks[listed]


def _values(form: str, capital: bool) -> list[tuple[str, int]]:
    """What a list's number may stand for, in each style of numbering."""
    if form.isdecimal():
        return [("1", int(form))] * (len(form) <= 3)
    values = [("i", _ROMAN.get(form, 1))] * (form == "i" or form in _ROMAN)
    return values + [("aA"[capital], ord(form[0]) - ord("a") + 1)] * (len(form) == 1)
