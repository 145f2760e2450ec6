"""The default model: a content selector, and a pointer-generator that shares its encoder.

After Gehrmann, Deng and Rush 2018, "Bottom-Up Abstractive Summarization".
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ray_summ.arrays import Bools, Ints, owners, padded
from ray_summ.decoding.beam import Step
from ray_summ.decoding.copy_mask import CopyStep
from ray_summ.methods.bottom_up.decoder import CopyDecoder, Memory, State
from ray_summ.methods.bottom_up.selector import Selection, Selector, selector_losses
from ray_summ.methods.bottom_up.settings import BottomUpModelSettings
from ray_summ.nn.copying import Source, Target, word_source, word_target
from ray_summ.nn.layers import Groups, take, tensor, without_autocast
from ray_summ.nn.model import Model
from ray_summ.nn.vocabulary import END, Vocabulary
from ray_summ.text import Documents, parse
from ray_summ.training.labels.overlap import Overlap

SENTENCE_ACTIONS = END + 1
"""When the decoder copies sentences it generates only END; action 1 + i copies item i."""

_TARGET_SENTENCES = 5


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
        selection = self.select(documents)
        overlap = Overlap(documents, selection.ngrams, references)
        losses = selector_losses(selection, documents, references, overlap)

        closest = overlap.closest_sentences(_TARGET_SENTENCES)
        target = Target.of(np.where(closest < 0, -1, closest + SENTENCE_ACTIONS), self.like)
        memory = self.sentence_memory(documents, selection, *padded(documents.text_sentences))
        with without_autocast(self.like):
            memory = memory._replace(states=memory.states.to(self.like.dtype))
            losses["sentences"] = 0.3 * self.decoder.loss(memory, target, SENTENCE_ACTIONS)

        if rows := int(np.ceil(len(documents.texts) * self.settings.word_decoding_share)):
            documents, references = parse(documents.texts[:rows]), parse(references.texts[:rows])
            limit = self.settings.target_tokens
            target = word_target(
                documents, references, self.vocabulary, self.generated, limit, self.like
            )
            memory = self.word_memory(documents, selection)
            losses["words"] = 0.15 * self.decoder.loss(memory, target, self.generated)
        return losses

    def select(self, documents: Documents) -> Selection:
        return self.selector(documents, self.vocabulary.encode(documents))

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

    def sentence_memory(
        self, documents: Documents, selection: Selection, sentences: Ints, real: Bools
    ) -> Memory:
        """`sentences` is (B, N): in each row, some sentences of one text, in order."""
        like = selection.copied
        place = np.arange(sentences.shape[1])

        def earlier(distance: int) -> Tensor:
            adjacent = np.roll(sentences, distance, 1) == sentences - distance
            return tensor(np.where(adjacent & real, place - distance + SENTENCE_ACTIONS, -1), like)

        first = tensor(place, like).expand(sentences.shape)
        words = torch.full_like(first, END)
        source = Source(words, first + SENTENCE_ACTIONS, first, tensor(real, like))
        by_sentence = Groups(owners(documents.sentence_tokens), like)
        salience = by_sentence.mean(selection.bigram.detach()[:, None]).squeeze(1)
        states = take(selection.sentences, sentences)
        return Memory(source, states, take(salience, sentences), earlier(1), earlier(2))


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
