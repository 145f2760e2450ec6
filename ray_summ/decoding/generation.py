"""Word-by-word decoding, for any generator: the search, and the text that it comes to."""

from collections.abc import Sequence
from typing import Any, Protocol

from torch import Tensor

from ray_summ.decoding.beam import Result, Rule, Step, search
from ray_summ.decoding.detokenizer import Detokenizer
from ray_summ.decoding.rules import BlockTrigrams, CoveragePenalty, KnownWordsOnly, MinimumLength
from ray_summ.decoding.settings import SearchSettings
from ray_summ.nn.vocabulary import Vocabulary
from ray_summ.summary import Summary
from ray_summ.text import Budget, Documents

_MOST_STEPS = 400


class Generator(Protocol):
    """A model that writes words. Its actions are those of `nn.copying`."""

    vocabulary: Vocabulary
    generated: int

    def encode(self, documents: Documents) -> tuple[Any, Any]:
        """The search's memory and first state."""

    def step(self, memory: Any, state: Any, history: Tensor) -> Step: ...


def max_steps(settings: SearchSettings) -> int:
    """Punctuation takes steps too."""
    return min(settings.word_limit * 5 // 4, _MOST_STEPS)


def word_rules(settings: SearchSettings) -> list[Rule]:
    rules: list[Rule] = [
        KnownWordsOnly(except_unknown=settings.show_unknown),
        MinimumLength(max(1, min(settings.min_tokens, settings.word_limit // 2))),
    ]
    if settings.block_trigrams:
        rules.append(BlockTrigrams())
    if settings.coverage_penalty:
        rules.append(CoveragePenalty(settings.coverage_penalty))
    return rules


def generate(
    generator: Generator,
    documents: Documents,
    settings: SearchSettings,
    rules: Sequence[Rule] = (),
) -> list[Result]:
    rules = [*rules, *word_rules(settings)]
    memory, state = generator.encode(documents)
    steps = max_steps(settings)
    return search(
        generator.step, memory, state, rules, settings.beam, steps, settings.length_penalty
    )


def spell(generator: Generator, documents: Documents, row: int, actions: list[int]) -> list[str]:
    """The folded words that one text's actions write."""
    source = documents.ids[documents.text_tokens[row] :]
    return [
        generator.vocabulary.words[action]
        if action < generator.generated
        else documents.forms[source[action - generator.generated]]
        for action in actions
    ]


def generate_summaries(
    generator: Generator,
    documents: Documents,
    settings: SearchSettings,
    method: str,
    rules: Sequence[Rule] = (),
) -> list[Summary]:
    summaries = []
    for row, (actions, _) in enumerate(generate(generator, documents, settings, rules)):
        detokenizer = Detokenizer(documents, row)
        words = spell(generator, documents, row, actions)
        cut_off = len(actions) == max_steps(settings)
        summaries.append(detokenizer.write(words, cut_off, Budget.of(settings), method))
    return summaries
