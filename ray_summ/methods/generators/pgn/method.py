"""The pointer-generator network with coverage (See, Liu and Manning 2017).

Its variants are the end-to-end ones of Gehrmann, Deng and Rush 2018.
"""

from typing import ClassVar, Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import logsigmoid

from ray_summ.arrays import padded
from ray_summ.decoding.copy_mask import CopyStep, MaskedGenerator
from ray_summ.decoding.generation import Generator
from ray_summ.methods.generators.base_method import WordByWord
from ray_summ.methods.generators.pgn.settings import PgnSettings
from ray_summ.methods.generators.seq2seq import Last, Memory, Seq2Seq, Seq2SeqSettings, State
from ray_summ.nn.copying import mixed_loss
from ray_summ.nn.layers import tensor
from ray_summ.nn.settings import WindowSettings
from ray_summ.nn.truncation import head
from ray_summ.nn.vocabulary import Vocabulary
from ray_summ.text import Documents
from ray_summ.training.labels.copy_spans import copied_spans


class PgnModelSettings(Seq2SeqSettings):
    adjustable = WindowSettings.adjustable | {"coverage_share", "variant"}

    coverage_share: float = Field(0.1, ge=0, le=1)
    """Coverage is on for this last share of training; 0 is never. The learning rate falls to zero,
    so the last tenth of the steps has 1% of its sum, which is the paper's share."""
    variant: Literal["plain", "mask-only", "multi-task", "diffmask"] = "plain"
    """One of Gehrmann et al.'s ways to learn content selection inside the generator."""


class Pgn(Seq2Seq[PgnModelSettings]):
    covering: Tensor
    """Whether the coverage phase has begun. It is saved with the weights, because the model that
    validates best may be one from before."""

    def __init__(self, settings: PgnModelSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.p_gen = nn.Linear(4 * settings.hidden + settings.embedding, 1)
        if settings.coverage_share:
            self.register_buffer("covering", torch.tensor(False))
            # Zero, so that switching coverage on changes no prediction.
            self.w_c = nn.Parameter(torch.zeros(2 * settings.hidden))
        if settings.variant in ("multi-task", "diffmask"):
            self.tagger = nn.Linear(2 * settings.hidden, 1)

    def on_progress(self, progress: float) -> None:
        if self.settings.coverage_share and progress >= 1 - self.settings.coverage_share:
            self.covering.fill_(True)

    def forward(self, documents: Documents, references: Documents) -> dict[str, Tensor]:
        documents = head(documents, self.settings.source_tokens)
        memory, state = self.encode(documents)
        variant, real, losses = self.settings.variant, memory.source.real, {}
        if variant != "plain":
            index, _ = padded(documents.text_tokens)
            aligned = tensor(copied_spans(documents, references)[index], real).float()
            if variant == "mask-only":
                memory = memory._replace(copy_weights=aligned)
            else:
                losses["copied"] = cross_entropy(self.copied(memory)[real], aligned[real])
        target = self.target(documents, references)
        steps = self.teach(memory, state, target)
        generate, gate, copy, *_ = self.gated(memory, steps)
        losses["words"] = mixed_loss(generate, gate * copy, memory.source, target)
        if steps.coverage is not None:
            losses["coverage"] = target.mean(coverage_losses(steps))
        return losses

    def encode(self, documents: Documents) -> tuple[Memory, State]:
        memory, state = super().encode(documents)
        if self.settings.variant == "diffmask":
            memory = memory._replace(copy_weights=self.copied(memory).sigmoid())
        if self.settings.coverage_share and self.covering:
            state = state._replace(coverage=torch.zeros_like(memory.source.real)[:, None].float())
        return memory, state

    def copied(self, memory: Memory) -> Tensor:
        """(B, N) the logits of the tagger that shares the encoder."""
        return self.tagger(memory.states).float().squeeze(2)

    def advance(self, memory: Memory, state: State, last: Last) -> State:  # type: ignore[override]
        if state.coverage is None:
            return super().advance(memory, state, last)
        # The sum is of the earlier steps only.
        coverage = state.coverage if state.attention is None else state.coverage + state.attention
        advanced = super().advance(memory, state, last, (coverage, self.w_c))
        return advanced._replace(coverage=coverage)

    def gated(self, memory: Memory, state: State) -> CopyStep:
        assert state.inputs is not None and state.attention is not None
        features = torch.cat([state.context, state.cell, state.hidden, state.inputs], 2)
        gate, copy = self.p_gen(features).float(), state.attention
        if memory.copy_weights is not None:
            copy = copy * memory.copy_weights[:, None]
        generate = super().scores(memory, state) + logsigmoid(gate)
        return CopyStep(generate, (-gate).sigmoid(), copy, state, state.attention)

    def scores(self, memory: Memory, state: State) -> Tensor:
        return self.gated(memory, state).mixed(memory.source).scores

    def copy_step(self, memory: Memory, state: State, history: Tensor) -> CopyStep:
        return self.gated(memory, self.after(memory, state, history))


def coverage_losses(steps: State) -> Tensor:
    """(B, T) the attention that each step spends where earlier ones did."""
    assert steps.attention is not None and steps.coverage is not None
    return torch.minimum(steps.attention, steps.coverage).sum(2)


class PgnMethod(WordByWord[PgnSettings, Pgn]):
    # Stopping early would leave out the coverage phase.
    training_defaults: ClassVar = {"patience": 1_000_000}

    def generator(self) -> Generator:
        masked = self.settings.masks(self.model.settings.variant)
        return MaskedGenerator(self.model, self.settings, self.selector) if masked else self.model
