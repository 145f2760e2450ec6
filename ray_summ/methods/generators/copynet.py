"""CopyNet: Gu et al. 2016, "Incorporating Copying Mechanism in Sequence-to-Sequence Learning".

It has no gate: words and source positions compete in one softmax. The paper's GRUs are LSTMs here.
"""

import torch
from torch import Tensor, nn

from ray_summ.decoding.settings import SearchSettings
from ray_summ.methods.generators.base_method import WordByWord
from ray_summ.methods.generators.seq2seq import AttentionModel, Last, Memory, Seq2SeqSettings, State
from ray_summ.nn.copying import mix, mixed_loss
from ray_summ.nn.truncation import head
from ray_summ.nn.vocabulary import Vocabulary
from ray_summ.text import Documents


class CopyNet(AttentionModel[Seq2SeqSettings]):
    def __init__(self, settings: Seq2SeqSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary, settings.embedding + 4 * settings.hidden)
        self.copy_key = nn.Linear(2 * settings.hidden, settings.hidden, bias=False)
        self.output = nn.Linear(settings.hidden, self.generated)

    def forward(self, documents: Documents, references: Documents) -> dict[str, Tensor]:
        documents = head(documents, self.settings.source_tokens)
        target = self.target(documents, references)
        memory, state = self.encode(documents)
        modes = self._modes(memory, self.teach(memory, state, target))
        return {"words": mixed_loss(*modes, memory.source, target)}

    def encode(self, documents: Documents) -> tuple[Memory, State]:
        memory, state = super().encode(documents)
        return memory._replace(copy_keys=self.copy_key(memory.states).tanh()), state

    def advance(self, memory: Memory, state: State, last: Last) -> State:
        attention, context = self.attend(memory, state.hidden, state.cell, None)
        read = self.selective_read(memory, state, last.actions)
        hidden, cell = self.recur(torch.cat([last.embedded, read, context], 2), state)
        return State(hidden, cell, context, attention=attention)

    def selective_read(self, memory: Memory, state: State, last: Tensor) -> Tensor:
        """The states that hold the last word, weighted by the chance that it was copied there."""
        holds = memory.source.actions[:, None] == last[..., None]
        # Not -inf: a word that the source lacks would make the softmax NaN.
        weights = self._copy_logits(memory, state).where(holds, -1e30).softmax(2) * holds
        return weights.to(memory.states.dtype) @ memory.states

    def scores(self, memory: Memory, state: State) -> Tensor:
        return mix(*self._modes(memory, state), memory.source)

    def _copy_logits(self, memory: Memory, state: State) -> Tensor:
        assert memory.copy_keys is not None
        return (state.hidden @ memory.copy_keys.transpose(1, 2)).float()

    def _modes(self, memory: Memory, state: State) -> tuple[Tensor, Tensor]:
        """The log-probabilities of generating each word, and the probabilities of each copy."""
        generate = self.output(state.hidden.to(self.output.weight.dtype)).float()
        copy = self._copy_logits(memory, state).where(memory.source.real[:, None], -torch.inf)
        joint = torch.cat([generate, copy], 2).log_softmax(2)
        generate, copy = joint.split([generate.shape[2], copy.shape[2]], 2)
        return generate, copy.exp()


class CopyNetMethod(WordByWord[SearchSettings, CopyNet]):
    pass
