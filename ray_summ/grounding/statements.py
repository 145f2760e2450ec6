"""Which sentences are statements that can stand in a summary."""

from collections.abc import Iterable

import numpy as np

from ray_summ.arrays import Bools, Ints, owners, sums
from ray_summ.grounding.layout import Layout
from ray_summ.grounding.unasserted import find_unasserted
from ray_summ.text import Budget, Documents, english
from ray_summ.text.line_labels import CAPTION, find_labels
from ray_summ.text.ngrams import Ngrams
from ray_summ.text.stop_words import ENGLISH_STOP_WORDS
from ray_summ.text.tokens import words

_LEAST_WORDS = 5
_BOILERPLATE = ("click here", "scroll down", "we use cookies", "this site uses cookies")
_LONGEST_SUBJECT = 12
_POSITIONS = words("left right centre center above below")
_POSES = words("celebrates poses reacts gestures smiles applauds")
_LEAST_SPOKEN_TERMS = 4
_DISFLUENCIES = words("uh um erm hmm inaudible crosstalk {")


def usable(documents: Documents, ngrams: Ngrams, layout: Layout, budget: Budget) -> Bools:
    """The sentences that can stand in a summary: statements, outside anyone's longer quotation."""
    stops = layout.stops
    stopped = stops < documents.sentence_tokens[1:]
    stated = (stopped | documents.passages) & ~layout.questions
    stated &= ~(stopped & documents.among({"…"}).take(stops, mode="clip"))
    stated &= ~documents.among({":", ";", ","})[stops - 1]
    unquoted = documents.statement_sums(ngrams.scored & ~documents.in_quotes)
    return (
        stated
        & (_count(documents, {'"'}) % 2 == 0)
        & ~documents.quoted
        & ~documents.shows_code
        & ~fragments(documents, layout)
        & ~_labelled_captions(documents)
        & ~_photo_captions(documents, layout)
        & ~_titles(documents)
        & ~layout.bylines
        & ~_boilerplate(documents)
        & ~_small_talk(documents, ngrams)
        & (unquoted >= 2)
        & (documents.statement_sums(ngrams.scored) >= _LEAST_WORDS)
        & budget.scaled(2).fits(documents.sentence_words)
    )


def _labelled_captions(documents: Documents) -> Bools:
    """Sentences after a label with no verb, as in "Home at last: The ...".

    A text full of them is a transcript, and has no captions.
    """
    firsts, bounds = documents.sentence_tokens[:-1], documents.text_sentences
    labelled, ends = find_labels(documents, firsts, documents.sentence_tokens[1:], CAPTION)
    last_words = ends - 2
    speaker = (documents.speaker_words > 0) & ~documents.small()[last_words]
    labelled &= documents.capital[firsts] & ~speaker
    for sentence in np.flatnonzero(labelled & (last_words > firsts)):
        label = documents.forms_between(firsts[sentence], last_words[sentence] + 1)
        labelled[sentence] = not any(map(english.may_be_finite, label))
    return labelled & _is_rare(labelled, bounds)


def _photo_captions(documents: Documents, layout: Layout) -> Bools:
    """Lines that describe a photograph in the present tense, as "Ann Lee (left) scores." does."""
    bounds, alone = documents.sentence_tokens, layout.opens_line & layout.ends_line
    cues = np.flatnonzero(documents.among(_POSITIONS | _POSES))
    sentences = documents.sentences_at(cues)
    captions = np.zeros(len(alone), bool)
    for at, sentence in np.stack([cues, sentences], 1)[alone[sentences]].tolist():
        if not 0 < at - bounds[sentence] <= _LONGEST_SUBJECT or at + 5 > bounds[sentence + 1]:
            continue
        *subject, previous = documents.forms_between(bounds[sentence], at)
        cue, following, verb, *rest = documents.forms_between(at, at + 5)
        if cue in _POSES:
            told = following in ("after", "with", "during", "for", "scoring")
        else:
            present = verb.endswith("s") and verb.isalpha() and not english.may_be_finite(verb)
            told = previous + following == "()" and (present or (verb, rest[1]) == ("is", "by"))
        captions[sentence] |= told and not any(map(english.may_be_finite, [*subject, previous]))
    return captions


def _boilerplate(documents: Documents) -> Bools:
    """Sentences that say "click here", "scroll down" or "we use cookies"."""
    cues = np.flatnonzero(documents.among({"click", "scroll", "cookies"})).tolist()
    around = ((at, " ".join(documents.forms_between(max(at - 3, 0), at + 2))) for at in cues)
    found = [at for at, near in around if any(phrase in near for phrase in _BOILERPLATE)]
    return np.diff(np.searchsorted(found, documents.sentence_tokens)) > 0


def _small_talk(documents: Documents, ngrams: Ngrams) -> Bools:
    """What a speaker says that has little content, hesitates or holds a transcriber's mark."""
    spoken = documents.speaker_words > 0
    if not spoken.any():
        return spoken
    content = documents.statement_sums(ngrams.scored & ~documents.among(ENGLISH_STOP_WORDS))
    return spoken & ((content < _LEAST_SPOKEN_TERMS) | (_count(documents, _DISFLUENCIES) > 0))


def _titles(documents: Documents) -> Bools:
    """Sentences with a capital on every word that could be a verb, as headings and credits have."""
    joining = documents.among(english.ARTICLES | english.PREPOSITIONS | {"and", "or"})
    small = documents.small() & ~joining
    bounds = documents.sentence_tokens
    titled = documents.capital[bounds[:-1]] & (sums(small, bounds) == 0)
    return titled & _is_rare(titled, documents.text_sentences)


def _is_rare(marked: Bools, bounds: Ints) -> Bools:
    """For each sentence, whether under a quarter of those in its text are marked."""
    return (4 * sums(marked, bounds) < np.diff(bounds))[owners(bounds)]


def fragments(documents: Documents, layout: Layout) -> Bools:
    """The sentences that are broken, or say something else, without what stands before them."""
    unbalanced = _count(documents, {"("}) != _count(documents, {")"})
    return (
        unbalanced
        | documents.borrowed
        | _start_mid_sentence(documents)
        | find_unasserted(documents, layout)
    )


def _count(documents: Documents, forms: Iterable[str]) -> Ints:
    return sums(documents.among(forms), documents.sentence_tokens)


def _start_mid_sentence(documents: Documents) -> Bools:
    """Sentences that begin in their middle, as a stray line break or a quoted mail leaves them."""
    firsts = np.minimum(documents.statement_starts, documents.sentence_tokens[1:] - 1)
    bounds, texts = documents.text_sentences, owners(documents.text_sentences)
    capitalised = 2 * sums(documents.capital[firsts], bounds) > np.diff(bounds)
    partial = documents.among({",", ";", ":", ")", "'s", ">"})[firsts]
    small = documents.small()[firsts] & capitalised[texts]
    for sentence in np.flatnonzero(small):
        word = slice(*documents.span(firsts[sentence], firsts[sentence] + 1))
        partial[sentence] = documents.texts[texts[sentence]][word].islower()  # Not "iPhone".
    return partial
