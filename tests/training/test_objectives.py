"""Gap sentences and the ranking loss."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
import torch

import ray_summ
from ray_summ.decoding.sampling import log_probabilities
from ray_summ.methods import with_model
from ray_summ.pipeline.train import driver as job
from ray_summ.text import parse
from ray_summ.training.objectives.gap_sentences import MASK, against_the_rest, gap_examples
from ray_summ.training.objectives.ranking import Ranking, RankingConfig, ranking_loss
from ray_summ.training.settings import TrainJob
from tests import tiny
from tests.tiny import GENERATORS

EXAMPLES = tiny.warnings(20, sentences=(2, 12))
TEXTS = [text for text, *_ in EXAMPLES]


def test_refilling_the_masks_restores_the_text():
    for text, (masked, (target,), *_) in zip(TEXTS, gap_examples(TEXTS, 0.3), strict=True):
        gaps = target.split("\n")
        assert len(gaps) == masked.count(MASK) == max(1, round(0.3 * text.count(".")))
        assert masked.replace(MASK, "{}").format(*gaps) == text


def test_a_gap_score_is_rouge_1_against_the_other_sentences():
    lines = [[f"{line}." for line in text[:-1].split(". ")] for text in TEXTS]
    pairs = [
        (own[at], " ".join(own[:at] + own[at + 1 :])) for own in lines for at in range(len(own))
    ]
    expected = [scores["rouge1"].f / 100 for scores in ray_summ.rouge(*zip(*pairs, strict=True))]
    assert against_the_rest(parse(TEXTS)) == pytest.approx(expected)


def test_a_sentence_that_shares_no_word_goes_last():
    text = "Wolves howl. Farmers sell boats. Bakers sell kites. Sailors paint boats."
    (example,) = gap_examples([text, "One sentence.", ""], 0.99)
    assert example.text == f"Wolves howl. {MASK} {MASK} {MASK}"


def test_gap_sentences_train_a_generator_on_texts_alone(tmp_path):
    rng = random.Random(0)
    warnings = [f"Officials warn us about {rng.choice(tiny.DANGERS)}." for _ in range(320)]
    rows = [{"text": f"{line} Bakers sell old kites. {line}"} for line in warnings]
    config = {"objective": "gap-sentences", "model": tiny.settings_of("pgn")}
    folder = tiny.train(tmp_path, "pgn", config, [*rows, {"text": None}])
    assert json.loads(Path(folder, "model.json").read_text())["training"]["rouge"]["rouge2"] > 90


@pytest.mark.parametrize(
    ("scores", "zero"),
    [
        ([0.0, -0.25, -0.5], True),
        ([0.0, -1, -2], True),
        ([0.0, -0.2, -1], False),
        ([0.0, 1, -2], False),
    ],
)
def test_the_ranking_loss_is_zero_exactly_in_rouge_order_with_margins(scores, zero):
    assert (ranking_loss(torch.tensor([scores]), margin=0.25) == 0) == zero


def test_the_ranking_loss_averages_pairs_that_are_equally_far_apart():
    assert ranking_loss(torch.tensor([[0.0, 1, 3]]), margin=1) == (2 + 3) / 2 + 5


@pytest.mark.parametrize("network", GENERATORS)
def test_any_generator_writes_distinct_candidates_and_has_their_true_gradient(network):
    model, documents = (
        tiny.untrained(network),
        parse(["Old kites like old boats. Zebras do.", TEXTS[0]]),
    )
    ranking = Ranking(RankingConfig(ranking={"candidates": 3, "diversity": 50}))
    ranking.prepare(model, with_model(network, {"max_words": 4}, tiny.untrained(network)))
    candidates = ranking.candidates(model, documents)
    assert all(len(set(own[:, 0])) == 3 for own in candidates)

    def total():
        return log_probabilities(model.generator(), documents, candidates, model.like)[0].sum()

    total().backward()
    # The selector's scores reach the decoder detached.
    part = model.decoder if network == "bottom-up" else model
    weights = [weight for weight in part.parameters() if weight.grad is not None]
    norm, totals = torch.cat([weight.grad.flatten() for weight in weights]).norm(), []
    with torch.no_grad():
        for move in (0.005, -0.01):
            for weight in weights:
                weight += move * weight.grad / norm
            totals.append(total().item())
    assert (totals[0] - totals[1]) / 0.01 == pytest.approx(norm.item(), rel=0.02)


def test_only_a_candidate_that_ended_by_itself_is_scored_with_its_end():
    model, documents = tiny.untrained("ras"), parse(TEXTS[:1])
    cut_off, ended = (
        log_probabilities(model, documents, np.array([[actions]]), model.like)
        for actions in ([5, 6], [5, 6, -1])
    )
    assert (cut_off[1], ended[1]) == (2, 3)
    assert ended[0] < cut_off[0]


def test_ranking_alone_raises_the_rouge_of_a_weak_model(tmp_path):
    rows = tiny.records(tiny.warnings(240))
    weak = {"model": tiny.settings_of("ras"), "epochs": 1, "learning_rate": 1e-4}
    start = tiny.train(tmp_path / "first", "ras", weak, rows[:32])
    ranking = {"objective": "ranking", "ranking": {"candidates": 6, "reference_weight": 0}}
    end = tiny.train(tmp_path / "second", "ras", ranking | {"epochs": 2}, rows, Path(start))

    def rouge(folder):
        summaries = ray_summ.load("ras", folder, max_words=tiny.WORDS).summarize(TEXTS)
        scores = ray_summ.rouge([s.text for s in summaries], [own for _, own, *_ in EXAMPLES])
        return np.mean([score["rouge1"].f for score in scores])

    assert rouge(end) > rouge(start) + 20


@pytest.mark.parametrize(
    ("method", "objective", "message"),
    [("pgn", "ranking", "--model"), ("neusum", "gap-sentences", "word by word")],
)
def test_an_objective_that_cannot_work_is_refused_at_once(tmp_path, method, objective, message):
    corpus = tiny.write_corpus(tmp_path, {"train": tiny.records(EXAMPLES)}) / "train"
    (config := tmp_path / "config.yaml").write_text(f"objective: {objective}")
    output = tmp_path / "model"
    with pytest.raises(ray_summ.UserError, match=message):
        job.run(TrainJob(input=str(corpus), output=str(output), method=method, config=config))
    assert not output.exists()
