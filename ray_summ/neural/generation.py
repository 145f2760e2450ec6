"""Word-by-word decoding, for any generator: the search, and the text that it comes to."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from torch import Tensor

from ray_summ.neural.labels import longest_runs
from ray_summ.neural.search.beam import Result, Rule, Step, search
from ray_summ.neural.search.rules import (
    BlockTrigrams,
    CoveragePenalty,
    KnownWordsOnly,
    MinimumLength,
)
from ray_summ.neural.settings import SearchSettings
from ray_summ.neural.vocabulary import Vocabulary
from ray_summ.summary import Summary, tidy_line
from ray_summ.text import Documents
from ray_summ.text.characters import IDEOGRAPH
from ray_summ.text.documents import Span
from ray_summ.text.language import ENGLISH_STOP_WORDS
from ray_summ.text.sentences import CLOSERS, STOPS

_MOST_STEPS = 400
_TOUCH_LEFT = STOPS | {",", ";", ":", ")", "]", "%", "-", "/", "n't"}
_TOUCH_RIGHT = {"(", "[", "$", "£", "€", "-", "/", "#", "@"}


class Generator(Protocol):
    """A model that writes words. Its actions are those of `copying`."""

    vocabulary: Vocabulary
    generated: int

    def encode(self, documents: Documents) -> tuple[Any, Any]:
        """The search's memory and first state."""

    def step(self, memory: Any, state: Any, history: Tensor) -> Step: ...


def max_steps(settings: SearchSettings) -> int:
    """Punctuation takes steps too."""
    return min(settings.max_words * 5 // 4, _MOST_STEPS)


def generate(generator: Generator, documents: Documents, settings: SearchSettings) -> list[Result]:
    rules: list[Rule] = [
        KnownWordsOnly(),
        MinimumLength(max(1, min(settings.min_tokens, settings.max_words // 2))),
    ]
    if settings.block_trigrams:
        rules.append(BlockTrigrams())
    if settings.coverage_penalty:
        rules.append(CoveragePenalty(settings.coverage_penalty))
    memory, state = generator.encode(documents)
    steps = max_steps(settings)
    return search(
        generator.step, memory, state, rules, settings.beam, steps, settings.length_penalty
    )


def generate_summaries(
    generator: Generator, documents: Documents, settings: SearchSettings, method: str
) -> list[Summary]:
    summaries = []
    for row, (actions, _) in enumerate(generate(generator, documents, settings)):
        writer = Writer(documents, row)
        words = [
            generator.vocabulary.words[action]
            if action < generator.generated
            else writer.source[action - generator.generated]
            for action in actions
        ]
        cut_off = len(actions) == max_steps(settings)
        summaries.append(writer.write(words, cut_off, settings.max_words, method))
    return summaries


class Writer:
    """Turns folded words into text, with the case and spacing that they have in one source."""

    def __init__(self, documents: Documents, row: int) -> None:
        self.documents, self.text = documents, documents.texts[row]
        self.offset, end = documents.text_tokens[row : row + 2].tolist()
        self.source = documents.forms_between(self.offset, end)
        first, last = documents.text_sentences[row : row + 2]
        self.sentence_starts = set(documents.sentence_tokens[first : last + 1].tolist())

    def write(self, words: list[str], cut_off: bool, max_words: int, method: str) -> Summary:
        """The sentences that fit. If the search was `cut_off`, an unfinished one is dropped."""
        tokens = [-1] * len(words)
        for start, found, length in longest_runs(words, self.source):
            tokens[start : start + length] = range(
                self.offset + found, self.offset + found + length
            )
        lines, spans = [], []
        for start, end in self._sentences(words, tokens, cut_off):
            line, sources = self._line(words[start:end], tokens[start:end])
            max_words -= len(line.split()) + sum(map(self._is_ideograph, tokens[start:end]))
            if max_words < 0:
                break
            lines.append(line)
            spans.extend(sources)
        return Summary("\n".join(lines), tuple(spans), method)

    def _is_ideograph(self, token: int) -> bool:
        return token >= 0 and bool(self.documents.kinds[token] == IDEOGRAPH)

    def _sentences(self, words: list[str], tokens: list[int], cut_off: bool) -> Iterator[Span]:
        start = 0
        for end in range(1, len(words) + 1):
            token = tokens[end - 1]
            # A stop or closing mark that was copied with the word before it is what it was there.
            if end > 1 and token > 0 and tokens[end - 2] == token - 1:
                stopped = words[end - 1] in STOPS | CLOSERS and token + 1 in self.sentence_starts
            else:
                stopped = words[end - 1] in STOPS
            if stopped or (end == len(words) and not cut_off):
                if any(word[0].isalnum() for word in words[start:end]):
                    yield start, end
                start = end

    def _line(self, words: Sequence[str], tokens: Sequence[int]) -> tuple[str, list[Span]]:
        line, spans = "", []
        for at, (word, token) in enumerate(zip(words, tokens, strict=True)):
            if at and token > 0 and tokens[at - 1] == token - 1:
                end = self.documents.span(token, token + 1)[1]
                line += self.text[spans[-1][1] : end]
                spans[-1] = (spans[-1][0], end)
                continue
            if token >= 0:
                spans.append(self.documents.span(token, token + 1))
                if not (word in ENGLISH_STOP_WORDS and token in self.sentence_starts):
                    word = self.text[slice(*spans[-1])]
            line += " " * bool(at and _spaced(words[: at + 1])) + word
        return tidy_line(line, self.text), spans


def _spaced(words: Sequence[str]) -> bool:
    """Whether the last word has a space before it."""
    before, word = words[-2:]
    if word == '"' or before == '"':
        return (words.count('"') % 2 == 1) == (word == '"')
    unspaced_script = min(before[-1], word[0]) >= "\u3000"
    return not (word in _TOUCH_LEFT or word[0] == "'" or before in _TOUCH_RIGHT or unspaced_script)
