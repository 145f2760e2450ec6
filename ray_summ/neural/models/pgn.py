"""The pointer-generator network with coverage (See, Liu and Manning 2017).

Its variants are the end-to-end ones of Gehrmann, Deng and Rush 2018.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import logsigmoid

from ray_summ.arrays import padded
from ray_summ.neural.copying import mask_copying, mix, mixed_loss
from ray_summ.neural.generator_settings import PgnModelSettings
from ray_summ.neural.labels import copied_spans
from ray_summ.neural.layers import tensor
from ray_summ.neural.models.seq2seq import Last, Memory, Seq2Seq, State
from ray_summ.neural.vocabulary import Vocabulary
from ray_summ.neural.window import head
from ray_summ.text import Documents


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
        losses["words"] = mixed_loss(*self.gated(memory, steps), memory.source, target)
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

    def gated(self, memory: Memory, state: State) -> tuple[Tensor, Tensor]:
        """log(p_gen P_vocab), and (1 - p_gen) times the attention that may copy."""
        assert state.inputs is not None and state.attention is not None
        features = torch.cat([state.context, state.cell, state.hidden, state.inputs], 2)
        gate, copy = self.p_gen(features).float(), state.attention
        if memory.copy_weights is not None:
            copy = copy * memory.copy_weights[:, None]
        if memory.copy_mask is not None:
            copy = mask_copying(copy, *memory.copy_mask)
        return super().scores(memory, state) + logsigmoid(gate), (-gate).sigmoid() * copy

    def scores(self, memory: Memory, state: State) -> Tensor:
        return mix(*self.gated(memory, state), memory.source)


def coverage_losses(steps: State) -> Tensor:
    """(B, T) the attention that each step spends where earlier ones did."""
    assert steps.attention is not None and steps.coverage is not None
    return torch.minimum(steps.attention, steps.coverage).sum(2)
