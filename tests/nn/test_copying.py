"""The parts that all copying models share, against values worked out on paper."""

import pytest
import torch

from ray_summ.decoding.beam import Beam, Step, length_penalty
from ray_summ.decoding.copy_mask import mask_copying
from ray_summ.decoding.rules import CoveragePenalty
from ray_summ.nn.copying import mix, mixed_loss, word_source, word_target
from ray_summ.nn.vocabulary import END, SPECIAL, UNKNOWN, Vocabulary
from ray_summ.text import parse
from ray_summ.training.labels.copy_spans import copied_spans

VOCABULARY = Vocabulary([*SPECIAL, "the", "cat", "sat"])
THE, SAT, SIZE = 4, 6, 7
LIKE = torch.zeros(1)
DOCUMENTS = parse(["the yak met the yak"])
SOURCE = word_source(DOCUMENTS, VOCABULARY.encode(DOCUMENTS), SIZE, LIKE)
YAK, MET = SIZE + 1, SIZE + 2
ATTENTION = torch.tensor([[[0.1, 0.2, 0.3, 0.15, 0.25]]])
HALF_UNIFORM = torch.full((1, 1, SIZE), 0.5 / SIZE).log()


@pytest.mark.parametrize(
    ("source", "summary", "labels"),
    [
        ("the cat sat at the cat", "the cat slept", [1, 1, 0, 0, 0, 0]),
        ("at a cat", "cat", [0, 0, 1]),
        ("cat ran the cat", "the cat", [1, 0, 1, 1]),
    ],
)
def test_labels_mark_the_first_of_each_longest_run_of_whole_words(source, summary, labels):
    assert copied_spans(parse([source]), parse([summary])).tolist() == labels


def test_a_target_word_is_generated_copied_or_unknown():
    target = word_target(DOCUMENTS, parse(["the yak sat down"]), VOCABULARY, SIZE, 9, LIKE)
    assert target.actions.tolist() == [[THE, YAK, SAT, UNKNOWN, END]]
    assert SOURCE.words_of(target.actions, SIZE).tolist() == [[THE, UNKNOWN, SAT, UNKNOWN, END]]


def test_a_words_probability_adds_its_generation_and_all_its_positions():
    chances = mix(HALF_UNIFORM, 0.5 * ATTENTION, SOURCE).exp()[0, 0]
    assert chances.sum() == pytest.approx(1)
    assert chances[[THE, YAK, MET]].tolist() == pytest.approx([0.5 / SIZE + 0.125, 0.225, 0.15])


def test_the_loss_is_that_of_the_whole_distribution():
    target = word_target(DOCUMENTS, parse(["the yak sat down"]), VOCABULARY, SIZE, 9, LIKE)
    generate, copy = HALF_UNIFORM.expand(1, 5, -1), 0.5 * ATTENTION.expand(1, 5, -1)
    whole = mix(generate, copy, SOURCE).gather(2, target.actions[..., None])
    assert mixed_loss(generate, copy, SOURCE, target) == pytest.approx(-whole.mean().item())


@pytest.mark.parametrize(("renormalise", "met"), [(True, 0.75), (False, 0.6)])
def test_a_masked_unknown_word_cannot_be_written(renormalise, met):
    copy = mask_copying(ATTENTION, torch.tensor([[1, 0, 1, 0, 0]]).bool(), renormalise)
    chances = mix(HALF_UNIFORM, 0.5 * copy, SOURCE).exp()[0, 0]
    assert chances[YAK] == 0
    assert chances[MET] == pytest.approx(0.5 * met)


@pytest.mark.parametrize("renormalise", [True, False])
def test_the_mask_is_skipped_if_no_word_passes(renormalise):
    assert mask_copying(ATTENTION, torch.zeros(1, 5).bool(), renormalise).equal(ATTENTION)


def test_the_length_penalty_is_one_for_one_token():
    assert length_penalty(1, 0.9) == 1
    assert length_penalty(7, 0.9) == pytest.approx(2**0.9)


def test_the_coverage_penalty_charges_only_attention_beyond_one():
    rule, attention = CoveragePenalty(5.0), torch.tensor([[[0.5, 0.5]]])

    def charge(coverage):
        return rule.apply(Step(LIKE, None, attention), Beam(LIKE, torch.tensor([[coverage]])))

    assert charge([0.5, 0.5]) == 0
    assert charge([0.75, 0.25]) == -5 * 0.25
    assert charge([1.5, 0.5]) == -5 * 0.5
