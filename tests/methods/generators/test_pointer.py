import itertools

import numpy as np
import pytest
import torch
from scipy.spatial import ConvexHull

from ray_summ import methods
from ray_summ.decoding.beam import search
from ray_summ.decoding.rules import MinimumLength
from ray_summ.methods.generators.pointer.method import FIRST, PointerNetwork, passage, positions
from ray_summ.nn.copying import Target
from ray_summ.nn.vocabulary import SPECIAL, Vocabulary
from ray_summ.text import parse
from tests.tiny import build_model

POINTS = 5


def encode(network, points):
    points = torch.as_tensor(points, dtype=torch.float32)
    return network.encode(4 * points - 2, torch.ones(points.shape[:2], dtype=torch.bool))


def hulls(points):
    """Counter-clockwise from the lowest index, filled with -1."""
    actions = np.full(points.shape[:2], -1)
    for row, own in enumerate(points):
        corners = ConvexHull(own).vertices
        actions[row, : len(corners)] = np.roll(corners, -corners.argmin()) + FIRST
    return actions


def test_it_learns_convex_hulls():
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    points, unseen = rng.random((8000, POINTS, 2)), rng.random((200, POINTS, 2))
    actions, network, steps = hulls(points), PointerNetwork(2, 32), 600

    @torch.no_grad()
    def exact():
        found = search(network.step, *encode(network, unseen), [], 2, POINTS)
        wanted = [row[row >= 0].tolist() for row in hulls(unseen)]
        return np.mean([ours.actions == hull for ours, hull in zip(found, wanted, strict=True)])

    assert exact() < 0.05
    optimizer = torch.optim.Adam(
        network.parameters(), betas=(0.9, 0.98), fused=torch.__version__ >= "2.4"
    )
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = 0.02 * (1 - step / steps)
        rows = rng.integers(len(points), size=64)
        target = Target.of(actions[rows], network.end)
        network.loss(*encode(network, points[rows]), target).backward()
        optimizer.step()
        optimizer.zero_grad()
    assert exact() > 0.5


@pytest.mark.parametrize("count", [1, 4, 30])
@torch.no_grad()
def test_one_set_of_weights_takes_any_length_and_a_tour_is_a_permutation(count):
    torch.manual_seed(0)
    network = PointerNetwork(2, 8)
    memory, state = encode(network, torch.rand(1, count, 2))
    chances = network.step(memory, state, torch.zeros(1, 1, 0, dtype=torch.long)).scores.exp()
    assert chances.count_nonzero() == count + 1 and chances.sum() == pytest.approx(1)
    (tour,) = search(network.step, memory, state, [MinimumLength(count)], 3, count)
    assert sorted(tour.actions) == list(range(FIRST, FIRST + count))


def test_targets_follow_runs_and_then_the_nearest_unused_word():
    assert positions("ab.cde.f.", "cd.xab.") == [3, 4, 6, 0, 1, 2]
    assert passage("ab.cd.ef.gh.", [0, 3, 6, 9, 12], "cdef.") == [3, 8]


@pytest.mark.parametrize("seed", range(4))
@torch.no_grad()
def test_the_boundary_model_finds_the_likeliest_passage_that_fits(seed):
    text = "Rain fell. Roads shut all day long. Go! The bus stayed at home. Nobody came to school."
    documents = parse([text])
    torch.manual_seed(seed)
    settings = {"kind": "boundary", "embedding": 8, "hidden": 8}
    model = build_model("pointer", settings, Vocabulary([*SPECIAL, *documents.forms]))
    model.network.attention.v.mul_(30)

    def loss(bounds):
        target = Target.of(np.array([[bounds[0], bounds[1] - 1]]) + FIRST, model.like, False)
        return model.network.loss(*model.encode(documents), target)

    passages = itertools.combinations(documents.sentence_tokens.tolist(), 2)
    fitting = [p for p in passages if len(text[slice(*documents.span(*p))].split()) <= 8]
    best = text[slice(*documents.span(*min(fitting, key=loss)))]
    summarizer = methods.with_model("pointer", {"max_words": 8}, model)
    summary = summarizer.summarize([text, "Go home now. " * 9])[0]
    assert summary.text.replace("\n", " ") == best
