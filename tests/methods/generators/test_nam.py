import json
from pathlib import Path

import pytest
import torch

from ray_summ import methods
from ray_summ.decoding.beam import Beam, Step
from ray_summ.decoding.generation import generate
from ray_summ.decoding.settings import SearchSettings
from ray_summ.methods.generators.nam.method import SourceFeatures
from ray_summ.nn.vocabulary import END, SPECIAL
from ray_summ.text import parse
from ray_summ.training.weight_tuning import tune
from tests import tiny

ENCODERS = ["bag-of-words", "convolutional", "attention"]
TEXTS = [text for text, *_ in tiny.warnings(8)]


def ids(model, words):
    return torch.tensor([[[model.vocabulary.words.index(word) for word in words.split()]]])


def next_word(model, text, written):
    return model.step(*model.encode(parse([text])), ids(model, written)).scores


@pytest.mark.parametrize("encoder", ENCODERS)
def test_only_the_bag_of_words_ignores_the_order_of_the_source(encoder):
    model = tiny.untrained("nam", encoder=encoder)
    texts = ["farmers paint old boats sell kites", "kites boats sell farmers old paint"]
    same = torch.allclose(*(next_word(model, text, "old") for text in texts), atol=1e-5)
    assert same == (encoder == "bag-of-words")


@pytest.mark.parametrize("encoder", ENCODERS)
def test_only_the_attention_encoder_depends_on_the_context(encoder):
    model = tiny.untrained("nam", encoder=encoder, context=2)
    memory, _ = model.encode(parse(TEXTS[:1]))
    one, other = (model.encoding(memory, ids(model, c))[0] for c in ("old boats", "sell kites"))
    assert torch.allclose(one, other) == (encoder != "attention")


def test_words_older_than_the_context_have_no_effect():
    model = tiny.untrained("nam", context=2)
    scores = next_word(model, TEXTS[0], "farmers sell kites")
    assert torch.equal(scores, next_word(model, TEXTS[0], "bakers sell kites"))
    assert not torch.allclose(scores, next_word(model, TEXTS[0], "farmers paint kites"))


def test_attention_scores_raw_embeddings_and_reads_smoothed_ones():
    model = tiny.untrained("nam", reach=1)
    memory, _ = model.encode(parse(["farmers paint old boats"]))
    raw = model.f(ids(model, "farmers paint old boats"))[0, 0]
    assert torch.equal(memory.keys[0], raw)
    torch.testing.assert_close(memory.values[0, :2], torch.stack([sum(raw[:2]), sum(raw[:3])]) / 3)


def test_reads_only_the_first_sentence_unless_told():
    model = tiny.untrained("nam", source_sentences=1)
    words, real = model.source(parse(["Farmers paint boats. Bakers sell kites."]))
    assert torch.equal(words[real], ids(model, "farmers paint boats .").flatten())


def test_abs_plus_with_zero_weights_is_abs():
    def write(weights, **settings):
        model = tiny.untrained("nam")
        model.feature_weights.copy_(torch.tensor(weights))
        return methods.with_model("nam", {"max_words": 6, **settings}, model).summarize(TEXTS)

    plain = write([3, 3, 3, 0], source_features=False)
    assert write([0, 0, 0, 0]) == plain != write([3, 3, 3, 0])


def test_each_feature_rewards_its_words_once():
    model = tiny.untrained("nam")
    model.feature_weights.copy_(torch.tensor([1, 10, 100, 1000]))
    rule = SourceFeatures.of(model, parse(["sell old boats paint old kites like like"]))
    step = Step(torch.zeros(1, 1, model.generated), None)
    rule.apply(step, Beam(ids(model, "paint old"), None))
    rewards = dict(zip(model.vocabulary.words, step.scores.flatten().tolist(), strict=True))
    expected = {"sell": 1001, "old": 1001, "boats": 1011, "paint": 1001, "kites": 111, "like": 1}
    assert {word: reward for word, reward in rewards.items() if reward} == expected


@torch.no_grad()
def test_a_beam_of_one_is_greedy():
    model, documents = tiny.untrained("nam"), parse(TEXTS[:1])
    settings = SearchSettings(
        beam=1, max_words=8, min_tokens=4, coverage_penalty=0, block_trigrams=False
    )
    (result,) = generate(model, documents, settings)
    assert len(result.actions) > 3
    for length, action in enumerate(result.actions):
        history = torch.tensor([[result.actions[:length]]], dtype=torch.long)
        scores = model.step(*model.encode(documents), history).scores.flatten()
        scores[END + (length >= 4) : len(SPECIAL)] = -torch.inf
        assert scores.argmax() == action


def test_tuning_climbs_to_the_best_weights():
    weights, best = torch.ones(3), torch.tensor([3.5, 0, -1])
    tune(weights, lambda: -(weights - best).abs().sum().item())
    assert torch.equal(weights, best)


def test_training_ends_by_tuning_the_features_and_saving_them(tmp_path):
    # Barely trained, so that only the features can tell it which words to write.
    config = {"model": tiny.settings_of("nam"), "epochs": 1, "learning_rate": 1e-3}
    rows = tiny.records(tiny.warnings(48, sentences=(2, 2)))
    folder = tiny.train(tmp_path, "nam", config, rows)
    record = json.loads(Path(folder, "model.json").read_text())["training"]
    assert record["tuned"]["rouge1"] > record["rouge"]["rouge1"] + 10
    assert methods.load("nam", folder).model.feature_weights.any()
