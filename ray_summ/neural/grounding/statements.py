"""Which sentences are statements that can stand in a summary."""

from collections.abc import Iterable

import numpy as np

from ray_summ.arrays import Bools, Ints, owners, padded, sums
from ray_summ.neural.ngrams import Ngrams
from ray_summ.text import Documents, english
from ray_summ.text.characters import DIGIT, LETTER
from ray_summ.text.language import words
from ray_summ.text.sentences import BULLETS, CLOSERS, STOPS
from ray_summ.text.tokens import NEW_LINE

_LEAST_WORDS = 5
_LONGEST_LABEL = 10
_MOST_HEADINGS = 6
# A byline has no more words than this that lack a capital, as in "transport correspondent in".
_BYLINE_WORDS = 3
_DOUBTS = words(
    "myth myths misconception misconceptions rumour rumours rumor rumors claim allegation hoax "
    "false fiction wrong suppose imagine"
)


def find_stops(documents: Documents) -> Ints:
    """For each sentence, the token of its last stop; its end if it does not close on one."""
    ends = documents.sentence_tokens[1:]
    last = np.maximum.accumulate(np.arange(len(documents.ids)) * ~documents.among(CLOSERS))[
        ends - 1
    ]
    closed = documents.among(STOPS)[last] & (last > documents.sentence_tokens[:-1])
    return np.where(closed, last, ends)


def find_leads(documents: Documents) -> Ints:
    """Each text's first sentence, or that under its headline, byline and date."""
    index, real = padded(documents.text_sentences)
    body = (~_headings(documents)[index] & real)[:, : _MOST_HEADINGS + 1]
    return documents.text_sentences[:-1] + body.argmax(1)


def _headings(documents: Documents) -> Bools:
    """Sentences that are lines of their own, and have no stop or are a byline."""
    firsts, ends = documents.sentence_tokens[:-1], documents.sentence_tokens[1:]
    breaks = np.append(documents.gaps >= NEW_LINE, False)
    return breaks[firsts] & breaks[ends] & (_bylines(documents) | (find_stops(documents) == ends))


def _bylines(documents: Documents) -> Bools:
    firsts, ends = documents.sentence_tokens[:-1], documents.sentence_tokens[1:]
    small = (documents.kinds == LETTER) & ~documents.capital
    named = documents.among({"by"})[firsts] & documents.capital.take(firsts + 1, mode="clip")
    bylines = named & (sums(small, documents.sentence_tokens) <= _BYLINE_WORDS)
    for sentence in np.flatnonzero(bylines):
        line = documents.forms_between(firsts[sentence], ends[sentence])
        bylines[sentence] = not any(map(english.may_be_finite, line))
    return bylines


def usable(documents: Documents, ngrams: Ngrams, stops: Ints, max_words: int) -> Bools:
    """The sentences that can stand in a summary: statements, outside anyone's longer quotation."""
    bounds = documents.sentence_tokens
    stated = (stops < bounds[1:]) & ~documents.among({"?", "？", "…"}).take(stops, mode="clip")
    stated &= ~documents.among({":", ";", ","})[stops - 1]
    unquoted = sums(ngrams.scored & ~documents.in_quotes, bounds)
    return (
        stated
        & (_count(documents, {'"'}) % 2 == 0)
        & ~documents.quoted
        & ~fragments(documents)
        & ~_captions(documents)
        & ~_titles(documents)
        & ~_bylines(documents)
        & (unquoted >= 2)
        & (sums(ngrams.scored, bounds) >= _LEAST_WORDS)
        & (documents.sentence_words <= 2 * max_words)
    )


def _captions(documents: Documents) -> Bools:
    """Sentences after a label with no verb, as in "Home at last: The ...".

    A text full of them is a transcript.
    """
    firsts, bounds = documents.sentence_tokens[:-1], documents.text_sentences
    colons = np.append(np.flatnonzero(documents.among({":"})), len(documents.ids))
    ends = colons[np.searchsorted(colons, firsts)]
    near = ends < np.minimum(firsts + _LONGEST_LABEL, documents.sentence_tokens[1:])
    labelled = near & documents.capital[firsts]
    for sentence in np.flatnonzero(labelled & (ends > firsts + 1)):
        label = documents.forms_between(firsts[sentence], ends[sentence])
        labelled[sentence] = not any(map(english.may_be_finite, label))
    return labelled & _exceptional(labelled, bounds)


def _titles(documents: Documents) -> Bools:
    """Sentences with a capital on every word that could be a verb, as headings and credits have."""
    joining = documents.among(english.ARTICLES | english.PREPOSITIONS | {"and", "or"})
    small = (documents.kinds == LETTER) & ~documents.capital & ~joining
    bounds = documents.sentence_tokens
    titled = documents.capital[bounds[:-1]] & (sums(small, bounds) == 0)
    return titled & _exceptional(titled, documents.text_sentences)


def _exceptional(marked: Bools, bounds: Ints) -> Bools:
    """For each sentence, whether under a quarter of those in its text are marked."""
    return (4 * sums(marked, bounds) < np.diff(bounds))[owners(bounds)]


def fragments(documents: Documents) -> Bools:
    """The sentences that are broken, or say something else, without what stands before them."""
    unbalanced = _count(documents, {"("}) != _count(documents, {")"})
    return unbalanced | _headless(documents) | _governed_items(documents) | _doubted(documents)


def _count(documents: Documents, forms: Iterable[str]) -> Ints:
    return sums(documents.among(forms), documents.sentence_tokens)


def _governed_items(documents: Documents) -> Bools:
    """The items of a list that a negation or condition introduces, as "Never do these:" does."""
    firsts, lasts = documents.sentence_tokens[:-1], documents.sentence_tokens[1:] - 1
    governs = documents.among({":"})[lasts]
    if not governs.any():
        return governs
    governs &= _count(documents, english.NEGATIONS | english.CONDITIONS | {"avoid"}) > 0
    index, texts = np.arange(len(firsts)), owners(documents.text_sentences)
    marked = documents.among(BULLETS | {"("})[firsts] | (documents.kinds[firsts] == DIGIT)
    listed = marked[np.maximum.accumulate(index * (documents.gaps[firsts] >= NEW_LINE))]
    introduction = np.maximum.accumulate(index * (~listed | governs))
    introduced = (introduction < index) & (texts[introduction] == texts)
    return introduced & governs[introduction]


def _doubted(documents: Documents) -> Bools:
    """The sentence under a heading such as "Myth" or "If the dam fails"."""
    bounds = documents.sentence_tokens
    governs = (_count(documents, _DOUBTS) > 0) & (np.diff(bounds) <= _LONGEST_LABEL // 2)
    governs |= documents.among({"if", "unless"})[bounds[:-1]]
    if governs.any():
        governs &= _headings(documents)
        governs[documents.text_sentences[1:] - 1] = False
    return np.roll(governs, 1)


def _headless(documents: Documents) -> Bools:
    """Sentences that begin in their middle, as a stray line break or a quoted mail leaves them."""
    firsts, texts = documents.sentence_tokens[:-1], owners(documents.text_sentences)
    bounds = documents.text_sentences
    capitalised = 2 * sums(documents.capital[firsts], bounds) > np.diff(bounds)
    headless = documents.among({",", ";", ":", ")", "'s", ">"})[firsts]
    small = (documents.kinds[firsts] == LETTER) & ~documents.capital[firsts] & capitalised[texts]
    for sentence in np.flatnonzero(small):
        word = slice(*documents.span(firsts[sentence], firsts[sentence] + 1))
        headless[sentence] = documents.texts[texts[sentence]][word].islower()  # Not "iPhone".
    return headless
