"""Sentence boundaries in raw or tokenised text, and which sentences lie in a longer quotation."""

import numpy as np

from ray_summ.arrays import Bools, Ints, owners, sums
from ray_summ.text.characters import DIGIT, IDEOGRAPH, LETTER
from ray_summ.text.line_labels import NEW_TURN, find_labels
from ray_summ.text.quotations import QUOTES, find_quotations
from ray_summ.text.tokens import NEW_LINE, NEW_PARAGRAPH, TOUCHING, Tokens, words

_UNSPACED_STOPS = words("。 ！ ？ ｡ ．")
# A "stop" is any mark that can end a sentence.
STOPS = words(". ! ? … । ؟ ։") | _UNSPACED_STOPS
CLOSERS = QUOTES | words(") ] ） 》")
BULLETS = words("- — • * ·")

# A full stop after one of these never ends a sentence.
_TITLES = words(
    "mr mrs ms messrs dr prof rev fr hon st mt ft gen col lt maj sgt capt cpl cmdr adm brig pvt "
    "pfc spc det insp supt gov sen sens rep reps pres atty vs v cf viz approx "
    "ул им проф акад тов св"
)
# After one of these, or an initial, it does so only before a usual first word.
_ABBREVIATIONS = words(
    "inc corp co ltd bros plc jr sr ph etc al dept univ ave blvd rd calif fla "
    "др пр руб коп тыс млн млрд стр рис см"
)
# After one of these it does so unless a number follows.
_BEFORE_NUMBERS = words(
    "no nos fig figs eq eqs sec vol pp ch art ref tab jan feb mar apr jun jul aug sep sept oct "
    "nov dec cir"
)
_YEARS = words("г гг")
_FIRST_WORDS = words(
    "the a an he she it they we i you his her its their our this that these those there but and "
    "however in on at as if when while after for so yet mr mrs ms "
    "он она оно они это в на но по при однако"
)
# A line that ends on one of these goes on in the next.
_LINKS = words(", - the a an of to in on at by for with from and or that")
# Lines of wrapped text are at least this long, in characters, and at most twice that.
_WRAP_WIDTH = 55
# They may be as short as this in a paragraph that is seen to break in mid-sentence.
_NARROW_WRAP_WIDTH = 25


def split(tokens: Tokens, set_off: Bools) -> tuple[Ints, Bools, Bools, Bools]:
    """Gives `sentence_tokens`, `in_quotes`, `ends_quoted` and `quoted`, as in `Documents`."""
    if not len(tokens.ids):
        none = np.zeros(0, bool)
        return np.zeros(1, np.int64), none, none, none
    # Padded, so that every token has a next one.
    gaps = np.append(tokens.gaps, NEW_PARAGRAPH)
    cased = tokens.cased()
    lower = np.zeros(len(gaps), bool)
    lower[:-1] = tokens.where(str.islower) & ~tokens.capital
    stops = tokens.among(STOPS)
    small = lower & np.append(cased, False)
    ends = _sentence_stops(tokens, stops, gaps, small)
    labelled = _labelled_lines(tokens, gaps)
    opens, closes, inside = find_quotations(tokens, ends, gaps, labelled)

    # A sentence keeps the closing marks that follow its stop.
    closers = tokens.among(CLOSERS - QUOTES) | closes | (stops & (tokens.gaps == TOUCHING))
    closers |= tokens.among(QUOTES) & ~opens & (tokens.gaps == TOUCHING)
    closers = np.append(closers & (tokens.gaps < NEW_LINE), False)
    others = np.flatnonzero(~closers)
    at = np.flatnonzero(ends)
    after = others[np.searchsorted(others, at + 1)]
    unspaced = tokens.among(_UNSPACED_STOPS)[at] | _beside_ideograph(tokens, at)
    # '"Why?" she asked' goes on, and so do "example.com" and '"Why?", she asked'.
    dashed = np.append(tokens.among({"—"}) & (gaps[1:] < NEW_LINE), False)[after]
    goes_on = lower[after + dashed] & cased[at] & (gaps[at] == TOUCHING)
    goes_on |= np.append(tokens.among({",", ";", ":"}), False)[after]
    begins = _line_starts(tokens, gaps, lower, small, labelled)
    begins[after[unspaced | ((gaps[after] > TOUCHING) & ~goes_on)]] = True

    bounds = np.flatnonzero(begins)
    first, last = bounds[:-1], bounds[1:] - 1
    inside |= set_off
    ends_quoted = inside[last] & ~closes[last]
    return bounds, inside, ends_quoted, ends_quoted | (inside[first] & ~opens[first])


def _beside_ideograph(tokens: Tokens, at: Ints) -> Bools:
    following = tokens.kinds.take(at + 1, mode="clip")
    preceding = (tokens.kinds[at - 1] == IDEOGRAPH) & (tokens.gaps[at] < NEW_LINE)
    return preceding | (following == IDEOGRAPH)


def _sentence_stops(tokens: Tokens, stops: Bools, gaps: Ints, lower: Bools) -> Bools:
    """The stops, less those of abbreviations, list numbers and mid-sentence ellipses."""
    at = np.flatnonzero(stops)
    ends = stops.copy()
    forms, ids = tokens.forms, tokens.ids
    shortened = (tokens.ends - tokens.starts)[at - 1] <= 6
    for stop in at[(gaps[at] == TOUCHING) & shortened].tolist():
        if forms[ids[stop]] != ".":
            continue
        word, following = forms[ids[stop - 1]], min(stop + 1, len(ids) - 1)
        if word in _TITLES:
            ends[stop] = False
        elif word in _BEFORE_NUMBERS:
            ends[stop] = tokens.kinds[following] != DIGIT
        elif word.isdecimal():
            ends[stop] = gaps[stop - 1] < NEW_LINE
        elif word in _YEARS and tokens.kinds[stop - 2] == DIGIT and gaps[stop - 1] < NEW_LINE:
            ends[stop] = not stops[min(following + 1, len(ids) - 1)]
        elif word in _ABBREVIATIONS or _is_initial(tokens, stop - 1):
            ends[stop] = (
                tokens.capital[following]
                and forms[ids[following]] in _FIRST_WORDS
                and not stops[min(following + 1, len(ids) - 1)]
            ) or (forms[ids[following]] in QUOTES and gaps[stop] != gaps[following] < NEW_LINE)
    ellipses = at[tokens.among({"…"})[at]]
    ends[ellipses] = tokens.capital.take(ellipses + 1, mode="clip") & ~lower[ellipses + 1]
    return ends


def _is_initial(tokens: Tokens, at: int) -> bool:
    """A single letter, but not the unit of "£5m"."""
    single = tokens.kinds[at] == LETTER and tokens.ends[at] - tokens.starts[at] == 1
    unit = tokens.gaps[at] == TOUCHING and tokens.kinds[at - 1] == DIGIT
    pronoun = tokens.forms[tokens.ids[at]] == "я" and not tokens.capital[at]
    return bool(single and not unit and not pronoun)


def _labelled_lines(tokens: Tokens, gaps: Ints) -> Bools:
    """The first token of each line that opens on a short label, as a speaker's does."""
    lines = np.flatnonzero(gaps >= NEW_LINE)
    labelled = np.zeros(len(gaps), bool)
    labelled[lines[:-1]] = find_labels(tokens, lines[:-1], lines[1:], NEW_TURN).found
    return labelled


def _line_starts(tokens: Tokens, gaps: Ints, lower: Bools, small: Bools, labelled: Bools) -> Bools:
    """Where a new line starts a sentence: after a heading or list item, not in wrapped text.

    `small` marks the lower-case words of texts that have capitals.
    """
    begins = gaps == NEW_PARAGRAPH
    lines = np.flatnonzero(gaps >= NEW_LINE)
    widths = tokens.ends[lines[1:] - 1] - tokens.starts[lines[:-1]]
    at = lines[1:]
    wordy = np.append(tokens.kinds >= IDEOGRAPH, False)
    speaker = labelled[at]
    full = (widths >= _WRAP_WIDTH) & (widths <= 2 * _WRAP_WIDTH) & wordy[at] & ~speaker
    cased = sums(tokens.capital, lines) > 0
    wrapped = full | (lower[at] & cased) | (tokens.among(_LINKS)[at - 1] & ~speaker)
    marked = np.append(tokens.among(BULLETS | words("> | # +")), False)[at]
    wrapped |= _reach_margin(widths, begins[lines], small[at]) & ~speaker & ~marked
    begins[at[~wrapped]] = True
    return begins


def _reach_margin(widths: Ints, opens_paragraph: Bools, next_is_small: Bools) -> Bools:
    """The long lines of each paragraph in which a long line breaks before a lower-case word."""
    bounds = np.flatnonzero(opens_paragraph)
    paragraph = owners(bounds)
    margin = np.maximum.reduceat(widths, bounds[:-1])[paragraph]
    long = (3 * widths >= 2 * margin) & (margin >= _NARROW_WRAP_WIDTH) & (margin <= 2 * _WRAP_WIDTH)
    return long & (sums(long & next_is_small & ~opens_paragraph[1:], bounds) > 0)[paragraph]
