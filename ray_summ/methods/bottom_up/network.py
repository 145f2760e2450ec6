"""The default model: a content selector, and a pointer-generator that shares its encoder.

After Gehrmann, Deng and Rush 2018, "Bottom-Up Abstractive Summarization".
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ray_summ.arrays import Ints, padded
from ray_summ.decoding.beam import Step
from ray_summ.decoding.copy_mask import CopyStep
from ray_summ.methods.bottom_up.decoder import CopyDecoder, Memory, State
from ray_summ.methods.bottom_up.selector import Selection, Selector, selector_losses
from ray_summ.methods.bottom_up.settings import BottomUpModelSettings
from ray_summ.nn.copying import Source, Target, word_source, word_target
from ray_summ.nn.layers import take, tensor, without_autocast
from ray_summ.nn.model import Model
from ray_summ.nn.vocabulary import END, Vocabulary
from ray_summ.text import Documents, count_words
from ray_summ.training.labels.deletions import find_deletions, statement_words
from ray_summ.training.labels.overlap import Overlap

LINE_ACTIONS = END + 1
"""When the decoder shortens a sentence it generates only END; action 1 + i copies word i."""

# In training, the share of texts that have a word limit, and how far it is from the reference's
# length: the mean and deviation of the log of their ratio.
_LIMITED_SHARE, _LIMIT_MEAN, _LIMIT_DEVIATION = 0.6, 0.1, 0.25


class BottomUpModel(Model[BottomUpModelSettings]):
    def __init__(self, settings: BottomUpModelSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.selector = Selector(settings, len(vocabulary))
        self.decoder = CopyDecoder(
            self.selector.embed,
            settings.embedding,
            settings.width,
            settings.decoder,
            self.generated,
        )

    def forward(self, documents: Documents, references: Documents) -> dict[str, Tensor]:
        selection = self.select(documents, _drawn_limits(references))
        overlap = Overlap(documents, selection.ngrams, references)
        losses = selector_losses(selection, documents, references, overlap)

        sentences, kept = find_deletions(documents, selection.ngrams, references, overlap)
        if len(sentences):
            memory, _ = self.line_memory(documents, selection, sentences)
            target = Target.of(np.where(kept < 0, -1, kept + LINE_ACTIONS), self.like)
            with without_autocast(self.like):
                memory = memory._replace(states=memory.states.to(self.like.dtype))
                loss = self.decoder.loss(memory, target, LINE_ACTIONS)
            losses["lines"] = 0.6 * loss * len(sentences) / len(documents.texts)

        if rows := int(np.ceil(len(documents.texts) * self.settings.word_decoding_share)):
            documents, references = documents.subset(range(rows)), references.subset(range(rows))
            limit = self.settings.target_tokens
            target = word_target(
                documents, references, self.vocabulary, self.generated, limit, self.like
            )
            memory = self.word_memory(documents, selection)
            losses["words"] = 0.15 * self.decoder.loss(memory, target, self.generated)
        return losses

    def select(self, documents: Documents, limits: Ints | int = 0) -> Selection:
        """`limits` is the word limit of all texts or of each; 0 where the user has set none."""
        each = np.broadcast_to(limits, len(documents.texts))
        return self.selector(documents, self.vocabulary.encode(documents), each)

    def generator(self) -> "WordGenerator":
        return WordGenerator(self)

    def word_memory(self, documents: Documents, selection: Selection) -> Memory:
        """`documents` may be only the first texts of those that the selector read."""
        words = self.vocabulary.encode(documents)
        source = word_source(documents, words, self.generated, self.like)
        index, _ = padded(documents.text_tokens)
        shifted = pad(source.actions, (2, 0), value=-1)
        salience = take(selection.copied.detach(), index)
        return Memory(
            source, take(selection.words, index), salience, shifted[:, 1:-1], shifted[:, :-2]
        )

    def line_memory(
        self, documents: Documents, selection: Selection, sentences: Ints
    ) -> tuple[Memory, Ints]:
        """The words of each sentence, to write a shortened one from; and (B, N) their tokens."""
        like = selection.copied
        tokens, real = statement_words(documents, selection.ngrams, sentences)
        place = tensor(np.arange(tokens.shape[1]), like).expand(tokens.shape)
        words = tensor(self.vocabulary.encode(documents)[tokens], like)
        source = Source(words, place + LINE_ACTIONS, place, tensor(real, like))
        shifted = pad(source.actions, (2, 0), value=-1)
        shifted[:, 1] = -2  # As the decoder has it before the first word.
        states, salience = take(selection.words, tokens), take(like.detach(), tokens)
        return Memory(source, states, salience, shifted[:, 1:-1], shifted[:, :-2], True), tokens


def _drawn_limits(references: Documents) -> Ints:
    words = count_words(references)
    ratios = (_LIMIT_MEAN + _LIMIT_DEVIATION * torch.randn(len(words))).exp().numpy()
    return np.ceil(words * ratios).astype(int) * (torch.rand(len(words)).numpy() < _LIMITED_SHARE)


class WordGenerator:
    """The model as a pointer-generator of words, which is how the paper decodes."""

    def __init__(self, model: BottomUpModel) -> None:
        self.model, self.vocabulary, self.generated = model, model.vocabulary, model.generated

    def encode(self, documents: Documents) -> tuple[Memory, State]:
        memory = self.model.word_memory(documents, self.model.select(documents))
        return memory, self.model.decoder.start(memory)

    def copied(self, memory: Memory) -> Tensor:
        return memory.salience

    def copy_step(self, memory: Memory, state: State, history: Tensor) -> CopyStep:
        output, state = self.model.decoder.step(memory, state, history, self.generated)
        return CopyStep(*output, state, output.attention)

    def step(self, memory: Memory, state: State, history: Tensor) -> Step:
        return self.copy_step(memory, state, history).mixed(memory.source)
