"""Turns what a model wrote into whole sentences that are traced to their source."""

import re
from collections.abc import Sequence

from ray_summ.summary import Summary, tidy_line
from ray_summ.text import Budget, Documents, parse
from ray_summ.text.alignment import longest_runs
from ray_summ.text.documents import Span
from ray_summ.text.punctuation import CLOSERS, STOPS

# Models that learnt from CNN/Daily Mail's highlights end a sentence "like this ."
_SPACED_STOP = re.compile(r" (?=[.!?]$)")


def to_summaries(
    documents: Documents, generated: Sequence[tuple[str, bool]], budget: Budget, method: str
) -> list[Summary]:
    """`generated` has, for each text, what the model wrote and whether it chose to end there."""
    written = parse([text.replace("<n>", "\n\n") for text, _ in generated])  # PEGASUS's line break
    stops = written.among(STOPS | CLOSERS)
    summaries = []
    for row, (_, finished) in enumerate(generated):
        lines, spans, left = list[str](), list[Span](), budget
        for sentence in written.sentences_of(row):
            first, last = written.sentence_tokens[sentence : sentence + 2].tolist()
            if last == written.text_tokens[row + 1] and not (finished or stops[last - 1]):
                break
            line, sources = _align(documents, written, row, first, last)
            line, joined = _SPACED_STOP.subn("", line)
            words = written.sentence_words[sentence] - joined
            if not (left.fits(words) and budget.allows(len(lines) + 1)):
                break
            left = left.after(words)
            if any(map(str.isalnum, line)):
                lines.append(tidy_line(line, documents.texts[row]))
                spans.extend(sources)
        summaries.append(Summary("\n".join(lines), tuple(spans), method))
    return summaries


def _align(
    documents: Documents, written: Documents, row: int, first: int, last: int
) -> tuple[str, list[Span]]:
    """A sentence with the capitals of the phrases that it copies, and where those lie."""
    offset, end = documents.text_tokens[row : row + 2].tolist()
    words, letters, spans = written.forms_between(first, last), list(written.texts[row]), []
    for start, found, length in longest_runs(words, documents.forms_between(offset, end)):
        if length == 1 and not words[start][0].isalnum():
            continue
        spans.append(documents.span(offset + found, offset + found + length))
        # One word alone may be another word: "us" is not "US".
        for step in range(length if length > 1 else 0):
            ours, theirs = first + start + step, offset + found + step
            if documents.capital[theirs] and theirs not in documents.sentence_tokens:
                at, to = written.span(ours, ours + 1)
                spelled = documents.texts[row][slice(*documents.span(theirs, theirs + 1))]
                letters[at:to] = [spelled, *[""] * (to - at - 1)]
    return "".join(letters[slice(*written.span(first, last))]), spans
