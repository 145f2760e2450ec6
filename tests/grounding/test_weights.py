import numpy as np

from ray_summ.grounding.weights import load_network, save_network
from ray_summ.nn.vocabulary import SPECIAL, Vocabulary


def test_a_network_comes_back_as_it_was_saved_but_for_rounding(tmp_path):
    rng, vocabulary = np.random.default_rng(0), Vocabulary([*SPECIAL, "bridge", "мост"])
    # Rows of very different sizes, one of zeros, and stored by column.
    table = (rng.normal(size=(8, len(vocabulary))) * np.arange(len(vocabulary)) ** 3).T
    weights = {"embedding.weight": table, "heads": rng.normal(size=(8, 3))}
    save_network(tmp_path / "network", weights, vocabulary)
    loaded, words = load_network(tmp_path / "network")
    assert words.words == vocabulary.words
    assert {name: each.dtype for name, each in loaded.items()} == dict.fromkeys(weights, np.float32)
    assert (abs(loaded["embedding.weight"] - table).max(1) <= abs(table).max(1) / 250).all()
    np.testing.assert_allclose(loaded["heads"], weights["heads"], atol=2e-3)
