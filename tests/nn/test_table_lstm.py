import numpy as np
import pytest
import torch

from ray_summ.arrays import bounds_of
from ray_summ.nn import table_lstm
from ray_summ.nn.layers import RaggedBiLSTM


@pytest.mark.parametrize("sequences", [1, 7, 256, 600])
@torch.inference_mode()
def test_it_gives_what_torchs_lstm_gives(sequences):
    torch.manual_seed(sequences)
    rng = np.random.default_rng(sequences)
    bounds = bounds_of(rng.integers(1, 30, sequences))
    lstm, words = RaggedBiLSTM(12, 8), rng.integers(0, 50, bounds[-1])
    embeddings, features, projection = (
        torch.randn(size) for size in [(50, 12), (len(words), 3), (12, 3)]
    )
    expected = lstm(embeddings[words] + features @ projection.T, bounds)
    found = table_lstm.read_words(lstm, embeddings, words, features, projection, bounds)
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=0)


def test_it_serves_only_for_inference_in_float32_on_enough_sequences():
    weight, many = torch.zeros(1), bounds_of([20] * 50)
    assert not table_lstm.pays(weight, many)
    with torch.inference_mode():
        assert table_lstm.pays(weight, many)
        assert not table_lstm.pays(weight.bfloat16(), many)
        assert not table_lstm.pays(weight, bounds_of([5000, 20]))
