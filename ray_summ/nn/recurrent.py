"""What seq2seq, the pointer-generator, CopyNet and pointer networks share.

Shapes: B documents, N source positions, Q queries (hypotheses in a search, steps in training).
"""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

# Attention takes this many (query, position, feature) values at a time, which a CPU's cache holds.
_ATTENTION_BLOCK = 1 << 20


def with_one_bias(lstm: nn.RNNBase | nn.RNNCellBase) -> None:
    """torch gives each gate two biases that only add up. The papers' LSTMs have one."""
    for name, bias in list(lstm.named_parameters()):
        if name.startswith("bias_hh"):
            delattr(lstm, name)
            lstm.register_buffer(name, torch.zeros_like(bias), persistent=False)


def word_embedding(words: int, width: int) -> nn.Embedding:
    table = nn.Embedding(words, width)
    nn.init.normal_(table.weight, std=0.7)
    return table


class Encoder(nn.Module):
    """A BiLSTM whose last states start a decoder. RaggedBiLSTM cannot give the last cells."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, hidden, batch_first=True, bidirectional=True)
        self.to_hidden = nn.Linear(2 * hidden, hidden)
        self.to_cell = nn.Linear(2 * hidden, hidden)
        with_one_bias(self.lstm)

    def forward(self, inputs: Tensor, real: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(B, N, inputs) -> states (B, N, 2 hidden), a first hidden and cell (B, 1, hidden)"""
        if real.all():  # Only then has a CPU a fused kernel.
            states, last = self.lstm(inputs)
        else:
            packed = pack_padded_sequence(inputs, real.sum(1).cpu(), True, enforce_sorted=False)
            packed, last = self.lstm(packed)
            states, _ = pad_packed_sequence(packed, True, total_length=real.shape[1])
        hidden, cell = (torch.cat([*directions], 1)[:, None] for directions in last)
        first_hidden = self.to_hidden(hidden).relu()
        return states.to(first_hidden.dtype).contiguous(), first_hidden, self.to_cell(cell).relu()


class Attention(nn.Module):
    """Bahdanau et al.'s scores, v.tanh(W_h h + W_s s + b).

    tanh(x) = 2 sigmoid(2x) - 1, and a softmax ignores the constant. A sigmoid is six times quicker.
    """

    def __init__(self, states: int, queries: int) -> None:
        super().__init__()
        self.key = nn.Linear(states, states, bias=False)
        self.query = nn.Linear(queries, states)
        self.v = nn.Parameter(torch.randn(states) * states**-0.5)

    def forward(
        self,
        keys: Tensor,
        queries: Tensor,
        real: Tensor,
        coverage: tuple[Tensor, Tensor] | None = None,
    ) -> Tensor:
        """(B, Q, N) float32 logits. `keys` are from `keys_of`; `coverage` is (B, Q, N) and w_c."""
        queries, v = 2 * self.query(queries)[:, :, None], 2 * self.v.to(keys.dtype)
        rows = max(_ATTENTION_BLOCK // (queries.shape[1] * keys[0].numel()), 1)
        if keys.is_cuda or rows >= len(keys):
            rows, blocks = len(keys), [(keys, queries)]
        else:
            blocks = list(zip(keys.split(rows), queries.split(rows), strict=True))
        scores = []
        for index, (key, query) in enumerate(blocks):
            features = key[:, None] + query
            if coverage is not None:
                covered = coverage[0][index * rows : (index + 1) * rows, :, :, None]
                features.addcmul_(covered.to(v.dtype), 2 * coverage[1].to(v.dtype))
            # A matrix of one column: with a vector, the bfloat16 gradient is 30 times slower.
            scores.append((features.sigmoid_() @ v[:, None]).squeeze(3))
        return torch.cat(scores).float().where(real[:, None], -torch.inf)

    def keys_of(self, states: Tensor) -> Tensor:
        return 2 * self.key(states)
