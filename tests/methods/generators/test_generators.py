"""seq2seq, the pointer-generator and CopyNet, against what their papers say."""

import copy

import pytest
import torch

from ray_summ import methods
from ray_summ.methods.generators.pgn.method import coverage_losses
from ray_summ.methods.generators.seq2seq import Seq2Seq
from ray_summ.nn import recurrent
from ray_summ.nn.vocabulary import SPECIAL, UNKNOWN, Vocabulary
from ray_summ.text import parse
from tests.tiny import build_model

WORDS = "the cat sat on mat . dog ran far home a and".split()  # noqa: SIM905
VOCABULARY = Vocabulary([*SPECIAL, *WORDS])
TEXTS = ["the yak sat on the mat . a dog ran far .", "a cat ran home ."]
SUMMARIES = ["the yak sat . a dog ran .", "cat and dog ."]
YAK = len(VOCABULARY) + 1
GENERATORS = [
    ("seq2seq", {}),
    ("copynet", {}),
    ("pgn", {"coverage_share": 0}),
    ("pgn", {"coverage_share": 1}),
    ("pgn", {"variant": "diffmask"}),
]


def small(network, **settings):
    torch.manual_seed(0)
    model = build_model(network, {"embedding": 8, "hidden": 6, **settings}, VOCABULARY).eval()
    model.on_progress(0)
    if hasattr(model, "w_c"):
        torch.nn.init.normal_(model.w_c)
    return model


def taught(model, texts=TEXTS, summaries=SUMMARIES):
    documents = parse(texts)
    target = model.target(documents, parse(summaries), copy=type(model) is not Seq2Seq)
    memory, state = model.encode(documents)
    return memory, model.teach(memory, state, target), target


def losses(model):
    return model(parse(TEXTS), parse(SUMMARIES))


@pytest.mark.parametrize(
    ("network", "settings", "count"),
    [
        ("seq2seq", {}, 21_499_600),
        ("pgn", {"coverage_share": 0}, 21_499_600 + 1_153),
        ("pgn", {}, 21_499_600 + 1_153 + 512),
    ],
)
def test_the_defaults_give_the_papers_parameter_counts(network, settings, count):
    with torch.device("meta"):
        model = build_model(network, settings, Vocabulary(list(map(str, range(50_000)))))
    assert sum(parameter.numel() for parameter in model.parameters()) == count


@pytest.mark.parametrize("block", [1, 1 << 20])
def test_attention_is_the_papers_formula(monkeypatch, block):
    monkeypatch.setattr(recurrent, "_ATTENTION_BLOCK", block)
    torch.manual_seed(0)
    layer, w_c = recurrent.Attention(4, 3), torch.randn(4)
    states, queries, coverage = torch.randn(3, 5, 4), torch.randn(3, 2, 3), torch.rand(3, 2, 5)
    inside = layer.key(states)[:, None] + layer.query(queries)[:, :, None]
    plain = (inside + coverage[..., None] * w_c).tanh() @ layer.v
    ours = layer(layer.keys_of(states), queries, torch.ones(3, 5).bool(), (coverage, w_c))
    torch.testing.assert_close(ours.softmax(2), plain.softmax(2))


@pytest.mark.parametrize(("network", "settings"), GENERATORS)
def test_stepping_one_text_equals_teacher_forcing_in_a_padded_batch(network, settings):
    model = small(network, **settings)
    memory, steps, target = taught(model)
    batched = model.scores(memory, steps).exp()
    for row, text in enumerate(TEXTS):
        memory, state = model.encode(parse([text]))
        for length in range(target.real[row].sum()):
            scores, state, _ = model.step(memory, state, target.actions[None, None, row, :length])
            torch.testing.assert_close(scores[0, 0].exp(), batched[row, length, : scores.shape[2]])


@pytest.mark.parametrize(("network", "settings"), GENERATORS[:4])
def test_probabilities_sum_to_one_and_give_the_loss(network, settings):
    model = small(network, **settings)
    memory, steps, target = taught(model)
    scores = model.scores(memory, steps)
    torch.testing.assert_close(scores.exp().sum(2), torch.ones(scores.shape[:2]))
    chosen = scores.gather(2, target.actions[..., None]).squeeze(2)
    torch.testing.assert_close(losses(model)["words"], target.mean(-chosen))


@pytest.mark.parametrize("network", ["pgn", "copynet"])
def test_a_source_word_that_the_vocabulary_lacks_can_be_written(network):
    model = small(network)
    assert (model.scores(*taught(model)[:2])[0, :, YAK].exp() > 1e-3).all()


def test_with_p_gen_at_one_the_pointer_generator_is_seq2seq():
    model = small("pgn", coverage_share=0)
    torch.nn.init.constant_(model.p_gen.bias, 50)
    baseline = small("seq2seq")
    baseline.load_state_dict(model.state_dict(), strict=False)
    ours, theirs = (each.scores(*taught(each)[:2]).exp() for each in (model, baseline))
    torch.testing.assert_close(ours[..., : len(VOCABULARY)], theirs)


def test_coverage_sums_the_earlier_steps_and_its_loss_is_a_share():
    model = small("pgn", coverage_share=1)
    _, steps, target = taught(model)
    torch.testing.assert_close(steps.coverage.sum(2), torch.arange(9.0).expand(2, -1))
    each = coverage_losses(steps)
    assert (each[:, 0] == 0).all() and (each[:, 1:] > 0).all() and (each <= 1 + 1e-6).all()
    assert losses(model)["coverage"] == target.mean(each)


def test_coverage_comes_last_changes_nothing_at_first_and_stays():
    model = build_model("pgn", {"embedding": 8, "hidden": 6}, VOCABULARY)
    model.on_progress(0.89)
    before = losses(model)
    model.on_progress(0.9)
    model.on_progress(0)  # As when a new run starts from it.
    after = losses(model)
    assert set(before) == {"words"} and set(after) == {"words", "coverage"}
    torch.testing.assert_close(after["words"], before["words"])


@pytest.mark.parametrize(("variant", "reached"), [("diffmask", True), ("multi-task", False)])
def test_only_diffmask_gives_the_tagger_a_gradient_from_the_summary(variant, reached):
    model = small("pgn", variant=variant)
    named = losses(model)
    named["words"].backward(retain_graph=True)
    assert (model.tagger.weight.grad is not None and model.tagger.weight.grad.any()) == reached
    (shared,) = torch.autograd.grad(named["copied"], model.encoder.lstm.weight_ih_l0)
    assert shared.any()


def test_mask_only_restricts_copying_in_training_alone():
    plain, masked = small("pgn"), small("pgn", variant="mask-only")
    # The second "yak" is not aligned, so its attention no longer counts.
    batch = parse(["yak ran and yak sat"]), parse(["yak"])
    assert masked(*batch)["words"] > plain(*batch)["words"] + 0.2
    assert masked.scores(*taught(masked)[:2]).equal(plain.scores(*taught(plain)[:2]))


def test_copynet_reads_only_the_positions_of_the_last_word():
    model = small("copynet")
    memory, state = model.encode(parse(TEXTS[:1]))

    def read(action):
        return model.selective_read(memory, state, torch.tensor([[action]]))[0, 0]

    assert not read(VOCABULARY.words.index("home")).any()
    torch.testing.assert_close(read(YAK), memory.states[0, 1])
    weights = (memory.copy_keys[0, [0, 4]] @ state.hidden[0, 0]).softmax(0)
    torch.testing.assert_close(
        read(VOCABULARY.words.index("the")), weights @ memory.states[0, [0, 4]]
    )


def test_the_unknown_word_is_written_only_when_asked_for():
    model = small("seq2seq")
    model.output.bias.data[[UNKNOWN, 0]] = torch.tensor([9.0, 6.0])
    settings = {"max_words": 6, "min_tokens": 2, "precision": "float32"}

    def text(**more):
        summarizer = methods.with_model("seq2seq", settings | more, copy.deepcopy(model))
        return summarizer.summarize(TEXTS[:1])[0].text

    assert "<unknown>" in text(show_unknown=True)
    assert text() and "<" not in text()


@pytest.mark.parametrize("network", ["seq2seq", "pgn", "copynet", "pointer", "tagger"])
def test_nothing_past_the_cut_off_is_read(network):
    model = small(network, source_tokens=12)
    summarizer = methods.with_model(network, {"max_words": 10, "precision": "float32"}, model)
    short, long = summarizer.summarize([TEXTS[0], TEXTS[0] + " zebra far home ." * 20_000])
    assert short.text == long.text
    assert model(parse([TEXTS[0] + " a cat ." * 99]), parse(SUMMARIES[:1])) == model(
        parse(TEXTS[:1]), parse(SUMMARIES[:1])
    )
