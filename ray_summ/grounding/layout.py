"""The shape of a text on the page: its headings, bylines, list items and paragraphs."""

import numpy as np

from ray_summ.arrays import Bools, Ints, owners, padded, sums
from ray_summ.text import Documents, english
from ray_summ.text.characters import DIGIT
from ray_summ.text.markup import Kind
from ray_summ.text.punctuation import BULLETS, CLOSERS, STOPS, decorations
from ray_summ.text.tokens import NEW_LINE, NEW_PARAGRAPH, TOUCHING

_MOST_HEADINGS = 6
# A byline has no more words than this that lack a capital, as in "transport correspondent in".
_BYLINE_WORDS = 3


class Layout:
    """Arrays have one entry a sentence unless they say."""

    def __init__(self, documents: Documents) -> None:
        firsts, ends = documents.sentence_tokens[:-1], documents.sentence_tokens[1:]
        gaps = np.append(documents.gaps, NEW_PARAGRAPH)
        self.stops = _stops(documents)
        """The token of its closing full stop or the like; its end if it has none."""
        asks = documents.among({"?", "？"}).take(self.stops, mode="clip")
        self.questions = asks & (self.stops < ends)
        self.bylines = _bylines(documents)
        self.opens_line, self.ends_line = gaps[firsts] >= NEW_LINE, gaps[ends] >= NEW_LINE
        unstated = self.bylines | self.questions | ((self.stops == ends) & ~documents.passages)
        self.headings = self.opens_line & self.ends_line & unstated
        self.headings |= documents.block_kinds == Kind.HEADING

        bullets = documents.among(BULLETS)[firsts] & (gaps[firsts + 1] > TOUCHING)
        marked = bullets | documents.among({"("})[firsts] | (documents.kinds[firsts] == DIGIT)
        self.listed = marked[np.maximum.accumulate(np.arange(len(firsts)) * self.opens_line)]
        self.listed |= documents.block_kinds == Kind.LIST_ITEM

        # A text with no blank line has a paragraph a line.
        bounds, blank = documents.text_sentences, gaps[firsts] == NEW_PARAGRAPH
        opens = np.where((sums(blank, bounds) > 1)[owners(bounds)], blank, self.opens_line)
        self.paragraphs = np.append(np.flatnonzero(opens), len(firsts))
        """(paragraphs + 1,) bounds."""

        index, real = padded(bounds)
        body = (~self.headings[index] & real)[:, : _MOST_HEADINGS + 1]
        self.leads = bounds[:-1] + body.argmax(1)
        """(texts,) the first sentence, or that under the headline, byline and date."""


def _stops(documents: Documents) -> Ints:
    firsts, ends = documents.sentence_tokens[:-1], documents.sentence_tokens[1:]
    index = np.arange(len(documents.ids))
    last = np.maximum.accumulate(index * ~(documents.among(CLOSERS) | decorations(documents)))[
        ends - 1
    ]
    return np.where(documents.among(STOPS)[last] & (last > firsts), last, ends)


def _bylines(documents: Documents) -> Bools:
    firsts, ends = documents.sentence_tokens[:-1], documents.sentence_tokens[1:]
    named = documents.among({"by"})[firsts] & documents.capital.take(firsts + 1, mode="clip")
    bylines = named & (sums(documents.small(), documents.sentence_tokens) <= _BYLINE_WORDS)
    for sentence in np.flatnonzero(bylines):
        line = documents.forms_between(firsts[sentence], ends[sentence])
        bylines[sentence] = not any(map(english.may_be_finite, line))
    return bylines
