"""Sentences that the author does not assert, and that would be false if copied alone.

They lie in the scope of a cue: a heading such as "Myth" or "If the dam fails", a lead-in such as
"The message reads:", or a neighbour's verdict such as "None of this is true".
"""

from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from ray_summ.arrays import Bools, Ints, next_marked, owners
from ray_summ.grounding.layout import Layout
from ray_summ.text import Documents, english
from ray_summ.text.line_labels import DISCLAIMER, find_labels
from ray_summ.text.stop_words import ENGLISH_STOP_WORDS
from ray_summ.text.tokens import words

_DOUBTS = words(
    "myth myths misconception misconceptions rumour rumours rumor rumors claim claims claimed "
    "allegation allegations hoax false fiction wrong suppose imagine"
)
_BANS = words("not n't never avoid mistakes pitfalls")
# With any other word, a heading is a headline such as "Man jailed for bomb hoax".
_NEUTRAL = (ENGLISH_STOP_WORDS - _BANS) | words("common top viral post posts things number")
_QUOTING = words("read reads said says wrote writes claims claimed alleges alleged argues argued")
_SUPPOSING = words("if would suppose imagine")
_REFUTING = words("untrue false wrong nonsense myth lie lies hoax fabricated")
_IFS = words("if unless")
_VERDICT_OPENERS = words("none that this these it so such")
_COPULAS = words("is was are were 's")
_LONGEST_VERDICT = 16
# A longer paragraph may be a text that has lost its line breaks: a cue governs less of it.
_LONGEST_PARAGRAPH = 8

Scope = tuple[int, int]
"""The first sentence that a cue governs, and the one after the last."""


def find_unasserted(documents: Documents, layout: Layout) -> Bools:
    """(sentences,) whether each lies in the scope of a cue."""
    depth = np.zeros(len(layout.stops) + 1, np.int64)
    for first, end in _Scopes(documents, layout):
        if first < end:
            depth[first] += 1
            depth[end] -= 1
    return depth.cumsum()[:-1] > 0


class _Scopes:
    """Array operations find the few sentences that could be a cue; only those are read."""

    def __init__(self, documents: Documents, layout: Layout) -> None:
        self._documents, self._layout = documents, layout
        self._texts, paragraphs = _extents(documents.text_sentences), _extents(layout.paragraphs)
        long = paragraphs[1] - paragraphs[0] > _LONGEST_PARAGRAPH
        self._paragraphs = np.where(long, _extents(np.arange(len(long) + 1)), paragraphs)
        self._titles = layout.headings & ~layout.listed & ~layout.bylines
        following = np.arange(len(long)) + 1
        self._next_title = next_marked(self._titles, following)
        self._next_unlisted = next_marked(~layout.listed, following)

    def __iter__(self) -> Iterator[Scope]:
        return chain(self._under_disclaimers(), self._after_lead_ins(), self._beside_verdicts())

    def _under_disclaimers(self) -> Iterator[Scope]:
        layout, bounds = self._layout, self._documents.sentence_tokens
        for at, line in self._with_cues(self._titles & ~layout.questions, _DOUBTS | _BANS | _IFS):
            if _is_disclaimer(line) or _letters(line)[0] in _IFS:
                yield at + 1, self._section_end(at)
        labelled, ends = find_labels(self._documents, bounds[:-1], bounds[1:], DISCLAIMER)
        for at, line in self._with_cues(labelled & layout.opens_line & ~self._titles, _DOUBTS):
            if _is_disclaimer(line[: ends[at] - bounds[at]]):
                yield at, self._line_end(at)

    def _after_lead_ins(self) -> Iterator[Scope]:
        """What follows a question, or a lead-in that ends on a colon and is no speaker's label."""
        documents, layout = self._documents, self._layout
        ends = documents.sentence_tokens[1:]
        introduces = documents.among({":"})[ends - 1] & layout.ends_line
        introduces &= documents.statement_starts < ends
        for at, _ in self._with_cues(
            introduces, english.NEGATIONS | english.CONDITIONS | {"avoid"}
        ):
            yield at + 1, min(self._next_unlisted[at], self._texts[1, at])
        for at, _ in self._with_cues(introduces, _QUOTING):
            yield at + 1, self._block_end(at)
        for at, line in self._with_cues(layout.questions & layout.ends_line, _SUPPOSING):
            # Under a headline such as "What happens if it floods?" stands the news.
            headline = at == self._texts[0, at] and _SUPPOSING.intersection(line) == {"if"}
            if not headline and _letters(line)[0] != "why":
                yield at + 1, self._block_end(at)

    def _beside_verdicts(self) -> Iterator[Scope]:
        documents, layout = self._documents, self._layout
        short = np.diff(documents.sentence_tokens) <= _LONGEST_VERDICT
        short &= ~documents.quoted & ~layout.questions
        for at, line in self._with_cues(short, _REFUTING | {"true", "least", "applies", "apply"}):
            line = [word for word in line if word != ","][line[0] in english.DISCOURSE_MARKERS :]
            if line[0] in _VERDICT_OPENERS and _refutes(line):
                yield self._block_start(at), at
            elif line[0] in _VERDICT_OPENERS and _restricts(line):
                yield at + 1, self._line_end(at)
                if layout.ends_line[at] or not layout.opens_line[at]:
                    yield self._block_start(at), at

    def _with_cues(self, shaped: Bools, cues: frozenset[str]) -> Iterator[tuple[int, list[str]]]:
        """The sentences of this shape that hold a cue, with their tokens."""
        documents = self._documents
        if shaped.any():
            holders = documents.sentences_at(np.flatnonzero(documents.among(cues)))
            for at in np.unique(holders[shaped[holders]]).tolist():
                yield at, documents.forms_between(*documents.sentence_tokens[at : at + 2])

    def _line_end(self, at: int) -> int:
        return at + 1 + int(self._layout.ends_line[at : at + _LONGEST_PARAGRAPH].argmax())

    def _block_end(self, at: int) -> int:
        """The end of the paragraph or list that follows the sentence."""
        if at + 1 == self._texts[1, at]:
            return at + 1
        return min(max(self._paragraphs[1, at + 1], self._next_unlisted[at]), self._texts[1, at])

    def _block_start(self, at: int) -> int:
        """The start of the paragraph that leads up to the sentence."""
        return at if at == self._texts[0, at] else self._paragraphs[0, at - 1]

    def _section_end(self, at: int) -> int:
        """The next heading. A text's own headline governs only the first paragraph."""
        first, end = self._texts[:, at]
        if at == first:
            return self._block_end(at)
        return min(self._next_title[at], end)


def _extents(bounds: Ints) -> Ints:
    """(2, sentences) where each one's group starts and ends."""
    return np.stack([bounds[:-1], bounds[1:]])[:, owners(bounds)]


def _letters(line: list[str]) -> list[str]:
    return [word for word in line if word[0].isalpha()]


def _is_disclaimer(line: list[str]) -> bool:
    """Whether a heading says only that what follows is false or forbidden.

    A bare "Claims" is the part of an insurance policy or a patent.
    """
    rest = set(_letters(line)) - _NEUTRAL
    return bool(rest) and _letters(line) != ["claims"] and rest <= _DOUBTS | _BANS


def _refutes(line: list[str]) -> bool:
    """As "None of this is true", "That is a myth" and "That, at least, was his story" do."""
    if line[1:3] == ["at", "least"]:
        return True
    verb = next((at for at, word in enumerate(line) if word in _COPULAS), 0)
    if not verb or "that" in line[verb:] or "to" in line[verb:]:
        return False
    verdict = [word for word in _letters(line[verb + 1 :]) if word not in _NEUTRAL | _BANS]
    if english.NEGATIONS.isdisjoint(line):
        return not _REFUTING.isdisjoint(verdict[-1:])
    return verdict[-1:] == ["true"] and len(verdict) <= 2


def _restricts(line: list[str]) -> bool:
    """As "This clause applies only where rent is overdue" does."""
    return any("only" in pair and {"applies", "apply"} & set(pair) for pair in pairwise(line))
