"""The base of every method: checks each text, batches the rest and keeps their order."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, ClassVar, Generic, TypeVar

from ray_summ.coercion import is_collection, to_python, to_texts
from ray_summ.errors import UserError
from ray_summ.settings import MethodSettings, in_brackets
from ray_summ.summary import Explanation, Summary, first_lines, lines_of
from ray_summ.text import Budget, Documents, count_words, parse
from ray_summ.text.markup import Prose, UnreadableText, read_prose
from ray_summ.text.markup.chats import transcript

MAX_CHARACTERS = 20_000_000
"""Six times the length of War and Peace."""

S = TypeVar("S", bound=MethodSettings)


class Summarizer(ABC, Generic[S]):
    """Subclass it as `Summarizer[YourSettings]`, and write `shorten`."""

    name = ""
    """For the output's `method` column. By default, the name that the method was loaded by."""
    words_per_second: ClassVar[int | None] = None
    """Roughly, on one core, for a method that is not in the table of methods."""
    uses_query: ClassVar[bool] = False
    batch_characters = 500_000

    def __init__(self, settings: S) -> None:
        self.settings = settings

    @classmethod
    def settings_class(cls) -> type[MethodSettings]:
        return in_brackets(cls, MethodSettings)

    def summarize(
        self, texts: Iterable[str | None], queries: Iterable[str | None] | str | None = None
    ) -> list[Summary]:
        """One summary for each text. A text that cannot have one gets an `error` instead.

        `queries` is one query for each text, or one for all. A column of Arrow, pandas or NumPy
        serves as a list. A chat may be a list of messages; its spans point into its `transcript`.
        """
        sources = to_texts(texts, "summarize() takes a list of texts", transcript)
        asked = self._queries(queries, len(sources))
        summaries: dict[int, Summary] = {}
        readable: dict[int, Prose] = {}
        for row, text in enumerate(sources):
            try:
                readable[row] = read_prose(_checked(text, asked[row]), self.settings.text_format)
            except UnreadableText as error:
                summaries[row] = self.failure(str(error))
        batches = list(self._batches(readable))
        with self.workspace(len(batches)):
            for rows in batches:
                documents = parse([readable[row] for row in rows])
                batch = self.summarize_batch(documents, [asked[row] for row in rows])
                for row, summary in zip(rows, batch, strict=True):
                    summaries[row] = self._finished(summary, readable[row])
        return [summaries[row] for row in range(len(sources))]

    @abstractmethod
    def shorten(self, documents: Documents, queries: Sequence[str | None]) -> list[Summary]:
        """Summarizes texts that are all too long to return whole, in words or in sentences.

        A summary with no text stands for "no sentence fits". Lines past `max_sentences` are
        dropped. A text's summary must not depend on the others in the batch.
        """

    def explain(self, text: str) -> Explanation | None:
        """What the method saw in the text, if it has anything to show."""
        return None

    def workspace(self, batches: int) -> AbstractContextManager[None]:
        """What the batches of one call share."""
        return nullcontext()

    def has_room(self, texts: int, characters: int, length: int) -> bool:
        """Whether a batch of that size can take one more text, which is its longest."""
        return characters + length <= self.batch_characters

    def failure(self, error: str) -> Summary:
        return Summary("", (), self.name, error)

    def summarize_batch(self, documents: Documents, queries: Sequence[str | None]) -> list[Summary]:
        budget, texts = Budget.of(self.settings), documents.texts
        long = [row for row, whole in enumerate(self._whole(documents)) if not whole]
        summaries = [Summary(text, ((0, len(text)),), self.name, confidence=1.0) for text in texts]
        if not long:
            return summaries
        if len(long) < len(texts):
            documents = documents.subset(long)
        shortened = self.shorten(documents, [queries[row] for row in long])
        too_long = self.failure(f"no whole sentence fits in {budget.room} words: raise max_words")
        for row, summary in zip(long, shortened, strict=True):
            summaries[row] = summary if summary.text or summary.error else too_long
        return summaries

    def _whole(self, documents: Documents) -> list[bool]:
        """Which texts are within both limits. In a summary, each line counts as a sentence."""
        budget, short = (
            Budget.of(self.settings),
            count_words(documents) <= self.settings.whole_words,
        )
        return [
            short[row] and budget.allows(max(len(documents.sentences_of(row)), len(lines_of(text))))
            for row, text in enumerate(documents.texts)
        ]

    def _finished(self, summary: Summary, prose: Prose) -> Summary:
        """Within `max_sentences`, and with spans that point into the text as it was given."""
        summary = first_lines(summary, prose.text, self.settings.max_sentences)
        return replace(
            summary,
            source_spans=prose.source_spans(summary.source_spans),
            confidence=None if summary.error else summary.confidence,
        )

    def _batches(self, texts: dict[int, Prose]) -> Iterator[list[int]]:
        """Rows of similar length, so that little is padded."""
        rows: list[int] = []
        characters = 0
        for row in sorted(texts, key=lambda row: len(texts[row].text)):
            if rows and not self.has_room(len(rows), characters, len(texts[row].text)):
                yield rows
                rows, characters = [], 0
            rows.append(row)
            characters += len(texts[row].text)
        if rows:
            yield rows

    def _queries(self, queries: object, count: int) -> list[Any]:
        if queries is not None and not self.uses_query:
            raise UserError(f"The method {self.name} takes no query; mmr does.")
        if not is_collection(queries):
            return [to_python(queries)] * count
        asked = to_texts(queries, "summarize() takes a list of queries")
        if len(asked) != count:
            raise UserError(f"There are {count} texts but {len(asked)} queries.")
        return asked


def _checked(text: Any, query: object) -> str:
    if problem := _problem(text, query):
        raise UnreadableText(problem)
    return text


def _problem(text: object, query: object) -> str | None:
    if text is None:
        return "the text is null"
    if not isinstance(text, str):
        return f"the text is a {type(text).__name__}, not a string"
    if len(text) > MAX_CHARACTERS:
        return f"the text is longer than the limit of {MAX_CHARACTERS:,} characters"
    if not text or text.isspace():
        return "the text is empty"
    if not isinstance(query, str | None):
        return f"the query is a {type(query).__name__}, not a string"
    return None
