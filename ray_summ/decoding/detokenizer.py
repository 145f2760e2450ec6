"""Turns a generator's lower-case tokens into text, with the case and spacing of their source."""

from dataclasses import dataclass

import numpy as np
import regex

from ray_summ.summary import Summary, tidy_line
from ray_summ.text import Budget, Documents, count_words
from ray_summ.text.alignment import longest_runs
from ray_summ.text.characters import UNSPACED_SCRIPTS
from ray_summ.text.documents import Span
from ray_summ.text.punctuation import CLOSERS, STOPS
from ray_summ.text.quotations import QUOTES
from ray_summ.text.stop_words import STOP_WORDS
from ray_summ.text.tokens import TOUCHING

_BRACKETS = dict(zip("([（「『《", ")]）」』》", strict=True))
_PARTNERS = _BRACKETS | {"“": "”", "‘": "’", "«": "»", "„": "“", "``": "''", "`": "'"}
_PAUSES = STOPS | set(",;:，；：、")
_TOUCH_LEFT = _PAUSES | {"%", "-", "/", "n't"}
_TOUCH_RIGHT = set("$£€-/#@")
# With Chinese and Japanese punctuation and full-width forms.
_UNSPACED = regex.compile(rf"[{UNSPACED_SCRIPTS}\u3000-\u303f\uff00-\uff65]")
_OPENING_MARKS = regex.compile(r"[^\p{L}\p{N}]*(?=.)", regex.DOTALL)


@dataclass
class _Word:
    form: str
    text: str
    token: int | None = None
    """The source token that it copies."""
    in_run: bool = False
    """Whether a neighbour was copied with it, so that it means what it meant in the source."""
    opens: bool = False
    closes: bool = False

    def follows(self, before: "_Word") -> bool:
        return before.token is not None and self.token == before.token + 1


Sentence = list[_Word]


class Detokenizer:
    """Writes summaries of one text of a batch."""

    def __init__(self, documents: Documents, row: int) -> None:
        self.documents, self.text = documents, documents.texts[row]
        self.offset, self.end = documents.text_tokens[row : row + 2].tolist()
        self.source = documents.forms_between(self.offset, self.end)
        first, last = documents.text_sentences[row : row + 2]
        self.bounds = documents.sentence_tokens[first : last + 1]
        small = np.flatnonzero(~documents.capital[self.offset : self.end])[::-1].tolist()
        self.lower_case = {self.source[at]: self.offset + at for at in small}

    def write(self, forms: list[str], cut_off: bool, budget: Budget, method: str) -> Summary:
        """The whole sentences that fit. `cut_off` says that the search ran out of steps."""
        sentences = self._sentences(self._align(forms), cut_off)[: budget.max_sentences]
        while sentences:
            lines, spans = zip(*map(self._line, _balanced(sentences)), strict=True)
            fitting = budget.longest_prefix(count_words(lines))
            if fitting == len(lines):
                return Summary("\n".join(lines), tuple(s for line in spans for s in line), method)
            sentences = sentences[:fitting]
        return Summary("", (), method)

    def _align(self, forms: list[str]) -> list[_Word]:
        words = [_Word(form, form) for form in forms]
        for start, found, length in longest_runs(forms, self.source):
            first = self.offset + found
            if length == 1:
                first = self.lower_case.get(forms[start], first)
            for token, word in enumerate(words[start : start + length], first):
                word.token, word.in_run = token, length > 1
                word.text = self.text[slice(*self.documents.span(token, token + 1))]
        open_quotes: list[str] = []
        for before, word in zip(["", *forms], words, strict=False):
            if word.form in QUOTES:
                self._read_quote(word, before, word.form in open_quotes)
                if word.opens:
                    open_quotes.append(word.form)
                elif word.closes and word.form in open_quotes:
                    open_quotes.remove(word.form)
            else:
                word.opens, word.closes = word.form in _BRACKETS, word.form in CLOSERS
        return words

    def _read_quote(self, word: _Word, before: str, is_open: bool) -> None:
        """Decides whether a quotation mark opens or closes. An apostrophe does neither."""
        documents, token, opens = self.documents, word.token, not is_open
        if token is not None and word.in_run:
            if word.form == "'" and not documents.in_quotes[token]:
                return
            spaced = [at == self.end or documents.gaps[at] > TOUCHING for at in (token, token + 1)]
            outside = [
                not (self.offset <= at < self.end and documents.in_quotes[at])
                for at in (token - 1, token + 1)
            ]
            opens = next((bool(left) for left, right in (spaced, outside) if left != right), opens)
        elif word.form == "'" and opens and before.endswith("s"):
            return
        elif opens and word.text not in _PARTNERS and word.text != word.form:
            word.text, word.token = word.form, None
        word.opens, word.closes = opens, not opens

    def _sentences(self, words: list[_Word], cut_off: bool) -> list[Sentence]:
        sentences: list[Sentence] = [[]]
        stopped = False
        for before, word in zip([_Word("", ""), *words], words, strict=False):
            copied, line = word.follows(before), sentences[-1]
            heading = copied and line and word.token in self.bounds and line[0].token in self.bounds
            if (stopped or heading) and not (word.closes or word.form in STOPS):
                sentences.append(line := [])
                stopped = False
            _extend(line, word)
            stopped |= word.form in STOPS and (not copied or self._ends_sentence(word))
        # With no stop, the end is a fragment, unless it is all there is: a headline.
        if not stopped and (cut_off or (len(sentences) > 1 and words[-1].form not in STOPS)):
            sentences.pop()
        return [line for line in sentences if any(regex.search(r"\w", w.form) for w in line)]

    def _ends_sentence(self, stop: _Word) -> bool:
        """Whether it did in the source, as that of "Mr." does not."""
        assert stop.token is not None
        end = self.bounds[np.searchsorted(self.bounds, stop.token, "right")]
        return CLOSERS.union(STOPS).issuperset(self.documents.forms_between(stop.token, end))

    def _line(self, words: Sentence) -> tuple[str, list[Span]]:
        line, spans = "", list[Span]()
        for before, word in zip([None, *words], words, strict=False):
            span = None if word.token is None else self.documents.span(word.token, word.token + 1)
            if before and span and word.follows(before) and word.token not in self.bounds:
                line += self.text[spans[-1][1] : span[1]]
                spans[-1] = (spans[-1][0], span[1])
                continue
            spans += [span] if span else []
            if before is None or (before.opens and before.form in QUOTES):
                line += word.text
            else:
                line += " " * _spaced(before, word) + self._inside_sentence(word)
        marks = _OPENING_MARKS.match(line).end() if words[0].opens else 0
        line = line[:marks].replace("\n", " ") + tidy_line(line[marks:], self.text)
        return line, spans

    def _inside_sentence(self, word: _Word) -> str:
        """Takes away a capital that the word had only for opening a sentence or a quotation."""
        if word.token is None or word.text != word.form.capitalize() or word.form == "i":
            return word.text
        opened = word.token in self.bounds or self.source[word.token - self.offset - 1] in QUOTES
        common = word.form in self.lower_case or word.form in STOP_WORDS
        return word.form if opened and common else word.text


def _extend(line: Sentence, word: _Word) -> None:
    """Adds a word, but no mark that would open a sentence or double another."""
    if not line and (word.form in _PAUSES or word.closes):
        return
    if word.form in _PAUSES and not word.follows(line[-1]):
        if line[-1].form in STOPS and word.form in STOPS:
            return
        if line[-1].form in _PAUSES - STOPS:
            line.pop()
    line.append(word)


def _balanced(sentences: list[Sentence]) -> list[Sentence]:
    """Drops a closing mark that nothing opened. What is left open closes with its sentence."""
    balanced: list[Sentence] = []
    pending: list[tuple[_Word, Sentence]] = []
    for sentence in sentences:
        balanced.append(line := Sentence())
        for word in sentence:
            if word.opens:
                pending.append((word, line))
            elif word.closes:
                wanted = [_BRACKETS.get(opener.form, opener.form) for opener, _ in pending]
                if word.form not in wanted:
                    continue
                opener, _ = pending.pop(len(wanted) - 1 - wanted[::-1].index(word.form))
                if word.text != (closer := _closer(opener)).text and not word.in_run:
                    word = closer
            line.append(word)
    for opener, line in reversed(pending):
        if line[-1] is opener:
            line.pop()
        else:
            line.append(_closer(opener))
    return balanced


def _closer(opener: _Word) -> _Word:
    form = _BRACKETS.get(opener.form, opener.form)
    return _Word(form, _PARTNERS.get(opener.text, opener.text), closes=True)


def _spaced(before: _Word, word: _Word) -> bool:
    if before.opens or word.closes or _UNSPACED.search(before.form[-1] + word.form[0]):
        return False
    clitic = word.form[0] == "'" and not word.opens
    return not (clitic or word.form in _TOUCH_LEFT or before.form in _TOUCH_RIGHT)
