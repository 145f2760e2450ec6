"""Which sentences may stand in a summary, and which others each one needs beside it.

Some needs hold by construction, in any language: a list's item needs the line that leads in to it.
In English a network finds the rest: a pronoun's antecedent, the frame of a supposed or reported
event, the verdict on a false claim, the update to a stale one.
"""

from collections.abc import Container
from functools import cached_property

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints, next_marked, owners, places, sums
from ray_summ.grounding.context_network import FILLER, LEANS, NO_NEED, shipped_context_network
from ray_summ.grounding.layout import Layout
from ray_summ.nn.vocabulary import UNKNOWN
from ray_summ.system.blas import one_blas_thread
from ray_summ.text import Documents
from ray_summ.text.characters import IDEOGRAPH
from ray_summ.text.language import is_readable
from ray_summ.text.stop_words import BACK_REFERENCES

NONE = -1
PREVIOUS, POINTED, LEAD_IN = range(3)

# The probabilities above which a sentence leans, needs another, or is filler. A needless neighbour
# costs a few words and a missing one makes a summary false, so the second is low.
_LEANS, _NEEDS, _FILLER = 0.5, 0.25, 0.97
_KNOWN_WORD_SHARE = 0.62
_FEWEST_WORDS = 3
LONGEST_PASSAGE = 4


class Context:
    """Arrays have one entry a sentence unless they say."""

    def __init__(self, documents: Documents) -> None:
        self.documents, self.layout = documents, Layout(documents)
        network, bounds = shipped_context_network(), documents.text_sentences
        words, letters = network.vocabulary.encode(documents), documents.words()
        known, total = (
            sums(m, documents.text_tokens) for m in (letters & (words != UNKNOWN), letters)
        )
        self.english = is_readable(known, total, _KNOWN_WORD_SHARE)[owners(bounds)]
        own = np.arange(len(self.english))

        self.leaning: Floats = documents.among(BACK_REFERENCES).take(
            documents.statement_starts, mode="clip"
        ) * np.float32(1)
        """The probability that it cannot be read without the one before it."""
        self.filler, self.needing = np.zeros((2, len(own)), np.float32)
        """The probabilities that it is no content, and that it needs the one that it points at."""
        self.pointed: Ints = own
        if self.english.any():
            self._judge(words)
        self.previous = self._previous()
        """The sentence that it would lean on: the last before it that is more than an "Okay"."""
        self.leaning *= self.previous != NONE

        self.needs = np.full((len(own), 3), NONE)
        """(sentences, 3) by PREVIOUS, POINTED and LEAD_IN."""
        self.needs[:, PREVIOUS] = np.where(self.leaning > _LEANS, self.previous, NONE)
        self.needs[:, POINTED] = np.where(self.needing > _NEEDS, self.pointed, NONE)
        self.needs[:, LEAD_IN] = _lead_ins(documents, self.layout)
        self.whole = _is_whole(documents)
        """It is prose, and no piece of a longer quotation or bracket."""
        self.statements = self._statements()
        """It says something, and so may be chosen for its own sake."""
        first = next_marked(self.statements & (self.filler < 0.5), bounds[:-1])
        self.leads: Ints = np.where(first < bounds[1:], first, bounds[:-1])
        """(texts,) the first statement, after any headline, byline or greeting."""

    def passage(self, sentence: int, present: Container[int] = ()) -> list[int] | None:
        """It and all that it needs, in order, less those `present` in the summary.

        None if they are too many, or one that it needs cannot be copied.
        """
        found = [] if sentence in present else [sentence]
        for member in found:
            for needed in self.needs[member].tolist():
                if needed != NONE and needed not in found and needed not in present:
                    if len(found) == LONGEST_PASSAGE or not self.whole[needed]:
                        return None
                    found.append(needed)
        return sorted(found)

    @cached_property
    def asserted(self) -> Bools:
        """No other sentence frames it or overturns it."""
        return (self.needs[:, [POINTED, LEAD_IN]] == NONE).all(1)

    @cached_property
    def governing(self) -> Bools:
        """It frames or overturns another, for which it may need every one of its words."""
        return np.isin(np.arange(len(self.needs)), self.needs[:, [POINTED, LEAD_IN]])

    def chains(self) -> Ints:
        """For each sentence, the first of those that lean on each other up to it."""
        own = np.arange(len(self.needs))
        return np.maximum.accumulate(own * (self.needs[:, PREVIOUS] == NONE))

    def outcomes(self) -> Floats:
        """For each sentence, how surely it overturns an earlier one."""
        found = np.zeros_like(self.needing)
        later = np.flatnonzero(self.needs[:, POINTED] > np.arange(len(found)))
        np.maximum.at(found, self.pointed[later], self.needing[later])
        return found

    @one_blas_thread()
    def _judge(self, words: Ints) -> None:
        scores = shipped_context_network()(self.documents, self.layout, words)
        chances = 0.5 + 0.5 * np.tanh(scores.heads / 2)
        odds = np.exp((scores.needs - scores.heads[:, NO_NEED, None]).clip(-30, 30)) * scores.real
        self.leaning = np.where(self.english, chances[:, LEANS], self.leaning)
        self.filler = chances[:, FILLER] * self.english
        self.needing = (1 - 1 / (1 + odds.sum(1))) * self.english
        self.pointed = scores.choices[np.arange(len(odds)), odds.argmax(1)]

    def _previous(self) -> Ints:
        documents, bounds = self.documents, self.documents.text_sentences
        short = documents.statement_sums(documents.kinds >= IDEOGRAPH) < _FEWEST_WORDS
        empty = (self.filler > np.where(short, 0.5, _FILLER)) & ~self.layout.headings
        latest = np.maximum.accumulate(np.where(empty, NONE, np.arange(len(empty))))
        previous = np.append(NONE, latest[:-1])
        return np.where(previous >= bounds[owners(bounds)], previous, NONE)

    def _statements(self) -> Bools:
        documents, layout = self.documents, self.layout
        words = documents.kinds >= IDEOGRAPH
        return (
            self.whole
            & ~layout.headings
            & ~layout.lead_ins
            & (self.filler < _FILLER)
            & (documents.statement_sums(words) >= _FEWEST_WORDS)
            # A bare quotation has lost its speaker.
            & (documents.statement_sums(words & ~documents.in_quotes) >= 2)
        )


def _lead_ins(documents: Documents, layout: Layout) -> Ints:
    """For a list's items, and for the sentence after a colon, the line that leads in."""
    own = np.arange(len(layout.listed))
    opens_text = places(documents.text_sentences) == 0
    # Within a list, an item may lead in to those under it.
    may_lead = np.maximum.accumulate(own * (~layout.listed | layout.lead_ins | opens_text))
    above = np.where(layout.listed, np.roll(may_lead, 1), own - 1)
    return np.where(layout.lead_ins[above] & ~opens_text, above, NONE)


def _is_whole(documents: Documents) -> Bools:
    def count(form: str) -> Ints:
        return sums(documents.among({form}), documents.sentence_tokens)

    firsts = np.minimum(documents.statement_starts, documents.sentence_tokens[1:] - 1)
    return (
        (count('"') % 2 == 0)
        & (count("(") <= count(")"))
        & ~documents.among({",", ";", ":", ")", "'s", ">"})[firsts]
        & ~documents.quoted
        & ~documents.borrowed
        & ~documents.broken
        & ~documents.shows_code
    )
