"""The shape of a text on the page: its headings, lead-ins, list items and paragraphs."""

import numpy as np

from ray_summ.arrays import Ints, owners, sums
from ray_summ.text import Documents
from ray_summ.text.characters import DIGIT
from ray_summ.text.markup import Kind
from ray_summ.text.punctuation import BULLETS, CLOSERS, STOPS, decorations
from ray_summ.text.tokens import NEW_LINE, NEW_PARAGRAPH, TOUCHING

_LONGEST_HEADING = 14


class Layout:
    """Arrays have one entry a sentence unless they say."""

    def __init__(self, documents: Documents) -> None:
        firsts, ends = documents.sentence_tokens[:-1], documents.sentence_tokens[1:]
        gaps = np.append(documents.gaps, NEW_PARAGRAPH)
        self.stops = _stops(documents)
        """The token of its closing full stop or the like; its end if it has none."""
        asks = documents.among({"?", "？"}).take(self.stops, mode="clip")
        self.questions = asks & (self.stops < ends)
        self.lead_ins = documents.among({":", "："})[ends - 1] & (documents.statement_starts < ends)
        self.opens_line, self.ends_line = gaps[firsts] >= NEW_LINE, gaps[ends] >= NEW_LINE

        bullets = documents.among(BULLETS)[firsts] & (gaps[firsts + 1] > TOUCHING)
        numbered = (documents.kinds[firsts] == DIGIT) & documents.among({".", ")"}).take(
            firsts + 1, mode="clip"
        )
        marked = (bullets | numbered) & self.opens_line
        self.listed = marked[np.maximum.accumulate(np.arange(len(firsts)) * self.opens_line)]
        self.listed |= documents.block_kinds == Kind.LIST_ITEM

        self.headings = self.opens_line & self.ends_line & (self.stops == ends)
        self.headings &= ~documents.passages & ~self.listed & (documents.speaker_words == 0)
        self.headings &= documents.sentence_words <= _LONGEST_HEADING
        self.headings |= documents.block_kinds == Kind.HEADING

        # A text with no blank line has a paragraph a line.
        bounds, blank = documents.text_sentences, gaps[firsts] == NEW_PARAGRAPH
        opens = np.where((sums(blank, bounds) > 1)[owners(bounds)], blank, self.opens_line)
        self.paragraphs = np.append(np.flatnonzero(opens), len(firsts))
        """(paragraphs + 1,) bounds."""


def _stops(documents: Documents) -> Ints:
    firsts, ends = documents.sentence_tokens[:-1], documents.sentence_tokens[1:]
    index = np.arange(len(documents.ids))
    last = np.maximum.accumulate(index * ~(documents.among(CLOSERS) | decorations(documents)))[
        ends - 1
    ]
    return np.where(documents.among(STOPS)[last] & (last > firsts), last, ends)
