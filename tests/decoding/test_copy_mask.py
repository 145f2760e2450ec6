"""The separate selector: alone, and as the copy mask of any pointer-generator."""

import shutil

import pytest
import torch
import yaml

import ray_summ
from ray_summ import methods
from ray_summ.errors import UserError
from ray_summ.methods import load_network, trainable
from ray_summ.nn.model_folder import ModelFolder
from ray_summ.nn.vocabulary import SPECIAL, Vocabulary
from ray_summ.nn.weights import save_model
from ray_summ.storage.locations import open_store
from ray_summ.text import parse
from ray_summ.training.initial_model import first_model
from ray_summ.training.plan import Plan
from ray_summ.training.settings import TrainJob
from tests.grounding.scripted import unjudged
from tests.tiny import build_model

TEXT = "The cat sat on the mat. A dog ran far from home. The yak ate hay. Rain fell on the dog."
DOCUMENTS = parse([TEXT])
# Nothing but the specials can be generated, so every word is copied.
VOCABULARY = Vocabulary([*SPECIAL, *"0123456789#@", *DOCUMENTS.forms])
SMALL = {"embedding": 8, "hidden": 6, "generated": 16}


def small(network, seed=0, **settings):
    torch.manual_seed(seed)
    sizes = {"generated": 16} if network == "bottom-up" else SMALL
    return build_model(network, sizes | settings, VOCABULARY)


def saved(path, network, model):
    save_model(open_store(path), network, model, {})
    return str(path)


def tagger_for(words):
    """A tagger whose weights are set by hand to pass these words and no others."""
    model = small("tagger")
    for parameter in model.parameters():
        parameter.data.zero_()
    model.embedding.weight.data[[VOCABULARY.words.index(word) for word in words], 0] = 9
    for layer in model.layers:
        entry, forget, cell, out = range(0, 24, 6)
        layer.rightward.bias_ih_l0.data[[entry, forget, out]] = torch.tensor([9.0, -9, 9])
        layer.rightward.weight_ih_l0.data[cell, 0] = 9
    model.output.weight.data[0, 0], model.output.bias.data[0] = 20, -8
    return model


def only_copying(network, **settings):
    model = small(network, **settings)
    (model.decoder if network == "bottom-up" else model).p_gen.bias.data.fill_(-30)
    return model


def words_of(summary):
    return set(filter(str.isalpha, parse([summary.text]).forms))


@pytest.mark.parametrize("form", ["renormalised", "doubled"])
@pytest.mark.parametrize(("method", "more"), [("pgn", {}), ("bottom-up", {"grounded": False})])
def test_a_tagger_restricts_what_any_pointer_generator_copies(tmp_path, method, more, form):
    model = saved(tmp_path / "model", method, only_copying(method))
    settings = {"max_words": 12, "min_tokens": 3, "copy_mask": form, **more}
    for index, passed in enumerate([{"yak", "hay"}, {"cat", "rain"}]):
        selector = saved(tmp_path / str(index), "tagger", tagger_for([*passed, "."]))
        (summary,) = ray_summ.load(method, model, selector=selector, **settings).summarize([TEXT])
        assert summary.text and words_of(summary) <= passed


def test_the_shipped_selector_masks_a_pgn(tmp_path):
    model = saved(tmp_path, "pgn", small("pgn", source_tokens=9))
    summarizer = ray_summ.load("pgn", model, selector="shipped", copy_threshold=0.3)
    memory, _ = summarizer.generator().encode(DOCUMENTS)
    chances = load_network(ModelFolder.open(None)).eval().select(DOCUMENTS).copied.sigmoid()
    assert memory.allowed[0].equal(chances[:9] > 0.3)


def test_a_multi_task_model_masks_by_its_own_tagger():
    summarizer = methods.with_model(
        "pgn", {"copy_threshold": 0.5}, small("pgn", variant="multi-task")
    )
    model = summarizer.model
    model.tagger.bias -= model.copied(model.encode(DOCUMENTS)[0]).mean()
    memory, _ = summarizer.generator().encode(DOCUMENTS)
    allowed = memory.allowed
    assert allowed.equal(model.copied(memory.words) > 0) and allowed.any() and not allowed.all()


def test_the_signature_follows_the_selectors_weights_and_not_their_place(tmp_path):
    model = saved(tmp_path / "pgn", "pgn", small("pgn"))

    def signature(selector):
        return methods.configure("pgn", model, selector=selector and str(selector)).signature

    first = signature(saved(tmp_path / "a", "tagger", small("tagger")))
    assert signature(shutil.copytree(tmp_path / "a", tmp_path / "b")) == first
    retrained = signature(saved(tmp_path / "a", "tagger", small("tagger", seed=1)))
    assert len({first, retrained, signature(None), signature("shipped")}) == 4


def test_a_selector_that_cannot_be_used_fails_before_anything_is_loaded(tmp_path):
    model = saved(tmp_path / "pgn", "pgn", small("pgn"))
    with pytest.raises(UserError, match=r"no model at .*absent"):
        methods.configure("pgn", model, selector=str(tmp_path / "absent"))
    with pytest.raises(UserError, match="holds a pgn model"):
        methods.configure("pgn", model, selector=model)
    with pytest.raises(UserError, match="grounded"):
        methods.configure("bottom-up", selector="shipped")


@unjudged()
def test_alone_it_gives_the_sentences_of_highest_mean_or_the_phrases():
    def summary(**settings):
        model = tagger_for(["yak", "ate", "hay", "far", "cat", "sat"])
        summarizer = methods.with_model("tagger", {"max_words": 18, **settings}, model)
        return summarizer.summarize([TEXT])[0].text

    assert summary(sentences=2) == "The cat sat on the mat.\nThe yak ate hay."
    assert summary(unit="phrases") == "Cat sat\nFar\nYak ate hay"


@pytest.mark.parametrize("progress", [0.5, 0.95])
def test_a_saved_pgn_knows_whether_coverage_had_begun(tmp_path, progress):
    model = small("pgn")
    model.on_progress(progress)
    _, state = load_network(ModelFolder.open(saved(tmp_path, "pgn", model))).encode(DOCUMENTS)
    assert (state.coverage is not None) == (progress > 0.9)


def test_a_run_can_add_coverage_to_a_trained_model_but_not_resize_it(tmp_path):
    start = saved(tmp_path / "start", "pgn", small("pgn", seed=3, coverage_share=0))
    (tmp_path / "rows.jsonl").write_text('{"text": "a b", "reference": "a"}\n')

    def plan(**settings):
        (tmp_path / "config.yaml").write_text(yaml.safe_dump({"model": settings}))
        paths = {"input": str(tmp_path / "rows.jsonl"), "output": str(tmp_path / "out")}
        return Plan.of(
            TrainJob(**paths, model=start, config=tmp_path / "config.yaml"), trainable("pgn")
        )

    model = first_model(plan(coverage_share=1), None)
    model.on_progress(0)
    before, after = (
        m(DOCUMENTS, DOCUMENTS) for m in (load_network(ModelFolder.open(start)), model)
    )
    torch.testing.assert_close(after["words"], before["words"])
    assert "coverage" in after
    with pytest.raises(UserError, match="`hidden`"):
        plan(hidden=9)


def test_a_frozen_encoder_reads_every_window_and_is_saved_with_the_tagger(tmp_path):
    transformers = pytest.importorskip("transformers")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "y", "##ak", *set(DOCUMENTS.forms) - {"yak"}]
    encoder = tmp_path / "encoder"
    transformers.BertTokenizer({p: i for i, p in enumerate(pieces)}).save_pretrained(encoder)
    sizes = {"hidden_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1}
    config = transformers.BertConfig(vocab_size=len(pieces), intermediate_size=8, **sizes)
    transformers.BertModel(config).save_pretrained(encoder)
    model = small("tagger", encoder=str(encoder), source_pieces=8).train()

    frozen = model.contextual
    direct = frozen.encoder(torch.tensor([[2, 4, 5, pieces.index("ate"), 3]]))[0][0]
    expected = torch.stack([direct[1:3].mean(0), direct[3]])
    torch.testing.assert_close(frozen(parse(["Rain\ud800", "Yak ate"]))[-2:], expected)
    assert frozen(DOCUMENTS).any(1).all()
    model(DOCUMENTS, DOCUMENTS)["copied"].backward()
    assert all(parameter.grad is None for parameter in frozen.parameters())

    folder = saved(tmp_path / "tagger", "tagger", model)
    shutil.rmtree(encoder)
    loaded = load_network(ModelFolder.open(folder)).eval().select(DOCUMENTS).copied
    torch.testing.assert_close(loaded, model.eval().select(DOCUMENTS).copied, atol=1e-2, rtol=0)
