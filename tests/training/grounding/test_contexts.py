"""The texts are model-written."""

import random

import numpy as np
import torch

from ray_summ.grounding.context_network import ContextNetwork
from ray_summ.grounding.weights import load_network, save_network
from ray_summ.nn.threads import one_thread
from ray_summ.training.grounding.context_labels import Splicer, from_marks, plain_runs
from ray_summ.training.grounding.contexts import Learner, Step, build_vocabulary

MARKED = [
    "{x}Hello there. {a}Zebras ate the bridge. {A}{<}That is false. The bridge is open.",
    "{B}Myth\n\n{b}Zebras can swim. {?}Zebras can fly.",
]
HOST = [f"Crews mended the bridge for {number} days." for number in range(20)]
CUES = {
    "refutes": "That is false.",
    "replaces": "The NOUN was later dropped.",
    "frames": "Imagine the following.",
    "frame_headings": "Myth",
    "plain": "That is well known.",
    "plain_headings": "Background",
}


def learner():
    torch.manual_seed(0)
    vocabulary = build_vocabulary(HOST, MARKED)
    return Learner(vocabulary, torch.randn(len(vocabulary), 8)).eval()


def test_marks_become_labels_numbered_through_the_batch():
    texts = from_marks(MARKED, 1)
    step = Step.of(texts)
    assert np.argwhere(step.flags).tolist() == [[0, 1], [2, 0]]
    assert step.needed.tolist() == [-1, 2, -1, -1, -1, 4, -2]
    assert plain_runs(texts) == [["The bridge is open."], []]


def test_a_splice_needs_its_cue_unless_that_is_harmless(tmp_path):
    (tmp_path / "written/cues").mkdir(parents=True)
    others = {"leaning": "It shut the bridge.", "standing": "It is hard to cross the bridge."}
    for name, cue in (CUES | others).items():
        (tmp_path / f"written/cues/{name}.txt").write_text(cue)
    splicer = Splicer(tmp_path, random.Random(0))
    step = Step.of(from_marks([splicer.splice(HOST) for _ in range(80)], 0))
    documents, seen = step.documents, set()
    cues = {"That is false.", "The bridge was later dropped.", "Imagine the following.", "Myth"}
    for row, text in enumerate(documents.texts):
        needed = [step.needed[own] for own in documents.sentences_of(row) if step.needed[own] >= 0]
        found = {text[slice(*documents.sentence_span(sentence))] for sentence in needed}
        assert found == {cue for cue in cues if cue in text}, text
        seen.add(min(found, default=None))
    assert seen == {*cues, None}


@one_thread()
def test_numpy_gives_the_scores_that_torch_trained(tmp_path):
    # The last text is long enough to be read in several parts.
    taught, step = learner(), Step.of(from_marks([*MARKED, " ".join(HOST * 15)], 1))
    expected, _ = taught(step)
    vocabulary = taught.network.vocabulary
    weights = {name: each.detach().numpy() for name, each in taught.network.weights.items()}
    save_network(tmp_path / "network", weights, vocabulary)
    for stored, tolerance in (
        ((weights, vocabulary), 1e-4),
        (load_network(tmp_path / "network"), 0.05),
    ):
        scores = ContextNetwork(*stored)(
            step.documents, step.layout, vocabulary.encode(step.documents)
        )
        for ours, theirs in zip(scores[:2], expected[:2], strict=True):
            np.testing.assert_allclose(ours, theirs.detach().numpy(), atol=tolerance)


@one_thread()
def test_the_loss_teaches_each_sentence_what_it_needs():
    taught, step = learner(), Step.of(from_marks(MARKED, 1))
    optimizer = torch.optim.Adam(taught.parameters(), 0.01)
    for _ in range(20):
        optimizer.zero_grad()
        taught.loss(step).backward()
        optimizer.step()
    scores, needs = taught(step)
    options = np.pad(scores.choices, ((0, 0), (1, 0)), constant_values=-1)
    assert options[np.arange(7), needs.argmax(1).numpy()][:-1].tolist() == step.needed[:-1].tolist()
    assert (scores.heads[:, :2] > 0).tolist() == step.flags.tolist()
