"""Tiny models with random weights, and under the marker `hub` the real t5-small."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

import ray_summ
from ray_summ import UserError, methods
from ray_summ.methods import configure
from ray_summ.methods.prompted.pretrained.source import ModelSource
from ray_summ.nn import hub
from ray_summ.storage.locations import open_store
from tests import host_program

transformers = pytest.importorskip("transformers")
ctranslate2 = pytest.importorskip("ctranslate2")

ARTICLE = Path("examples/flood-barrier.txt").read_text()
OTHER = Path("examples/seed-vault.txt").read_text()
SIZES = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "max_position_embeddings": 64}
SIZES |= {"encoder_attention_heads": 4, "decoder_attention_heads": 4}
SIZES |= {"encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
TOKENS = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
IDS = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
LINE = "The barrier closed ."


def save_model(folder, kind="bart", **options):
    """A model that has learnt to write LINE, whatever it reads."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = dict.fromkeys([*TOKENS.values(), *LINE.split(), *ARTICLE.split()])
    core = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, **TOKENS)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(words), **SIZES, **IDS, **options
    )
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    labels = torch.tensor([[*tokenizer(LINE)["input_ids"], IDS["eos_token_id"]]] * 4)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(40):
        model(torch.randint(3, len(words), (4, 20)), labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.generation_config.update(num_beams=2, max_length=20)
    model.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def bart(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("bart"), normalize_before=False)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("engine", ["ctranslate2", "transformers"])
def test_a_folder_summarizes_texts_far_beyond_its_window(bart, engine):
    texts = [ARTICLE * 30, "Too short.", "The \ud83d" + " barrier" * 90, "the " * 500]
    summaries = ray_summ.load("pretrained", bart, engine=engine).summarize(texts)
    line = "The barrier closed."
    assert [summary.text for summary in summaries] == [line, "Too short.", line, line]


@pytest.mark.parametrize("engine", ["ctranslate2", "transformers"])
def test_a_summary_that_max_length_cuts_off_is_an_error_not_half_a_sentence(bart, engine):
    summarizer = ray_summ.load("pretrained", bart, engine=engine, max_length=3)
    assert summarizer.generate([ARTICLE]) == [("The barrier", False)]
    assert "no whole sentence" in summarizer.summarize([ARTICLE])[0].error


def test_a_text_that_the_model_cannot_spell_gets_an_error_not_garbage(bart):
    russian = Path("examples/night-train.txt").read_text()
    refused, written = ray_summ.load("pretrained", bart).summarize([russian, ARTICLE])
    assert "cannot spell" in refused.error
    assert written.text == "The barrier closed."


def test_pegasus_runs_on_ctranslate2(tmp_path):
    options = {"normalize_before": True, "normalize_embedding": False, "decoder_start_token_id": 1}
    folder = save_model(tmp_path / "pegasus", "pegasus", **options)
    summarizer = ray_summ.load("pretrained", folder, engine="ctranslate2")
    assert summarizer.generate([ARTICLE]) == [(LINE, True)]


def test_a_model_that_ctranslate2_lacks_runs_on_transformers(tmp_path, caplog):
    folder = save_model(tmp_path / "mvp", "mvp")
    assert ray_summ.load("pretrained", folder).generate([ARTICLE]) == [(LINE, True)]
    assert "runs on transformers" in caplog.text
    with pytest.raises(UserError, match="CTranslate2 cannot convert"):
        ray_summ.load("pretrained", folder, engine="ctranslate2")


def test_without_cublas_auto_runs_on_transformers(bart, monkeypatch, caplog):
    class WithoutCublas(ctranslate2.Translator):
        def translate_batch(self, *_, **__):
            raise RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")

    monkeypatch.setattr(ctranslate2, "Translator", WithoutCublas)
    assert ray_summ.load("pretrained", bart).generate([ARTICLE]) == [(LINE, True)]
    assert "libcublas" in caplog.text
    with pytest.raises(UserError, match=r"CTranslate2 cannot run.*libcublas"):
        ray_summ.load("pretrained", bart, engine="ctranslate2")


@pytest.mark.parametrize("engine", ["ctranslate2", "transformers"])
def test_a_models_counts_of_new_tokens_hold_unless_a_setting_overrides(bart, tmp_path, engine):
    path = shutil.copytree(bart, tmp_path / "copy") / "generation_config.json"
    own = json.loads(path.read_text())

    def written(counts, **settings):
        path.write_text(json.dumps(own | counts))
        summarizer = ray_summ.load("pretrained", str(path.parent), engine=engine, **settings)
        return summarizer.generate([ARTICLE])[0]

    assert written({"max_new_tokens": 2}) == ("The barrier", False)
    assert len(written({"min_new_tokens": 8})[0].split()) >= 8
    counts = {"min_new_tokens": 8, "max_new_tokens": 9}
    assert written(counts, min_length=0, max_length=20) == (LINE, True)


@pytest.mark.parametrize(("found", "message"), [(None, "needs sentencepiece"), (True, "damaged")])
def test_a_sentencepiece_file_gets_the_right_advice(bart, tmp_path, monkeypatch, found, message):
    copy = shutil.copytree(bart, tmp_path / "copy")
    (copy / "tokenizer.json").unlink()
    (copy / "tokenizer_config.json").write_text('{"tokenizer_class": "T5Tokenizer"}')
    (copy / "spiece.model").write_bytes(b"half a download")
    monkeypatch.setattr(hub, "find_spec", lambda _: found)
    with pytest.raises(UserError, match=message):
        ray_summ.load("pretrained", str(copy))


def test_batches_on_several_threads_keep_their_order(bart):
    summarizer = ray_summ.load("pretrained", bart, engine="transformers")
    summarizer.threads, summarizer.batch_tokens, summarizer.engine = 3, 20, lambda rows: rows
    texts = [" ".join(ARTICLE.split()[:length]) for length in (3, 30, 1, 9, 12, 2, 7)]
    assert [text for text, _ in summarizer.generate(texts)] == texts


def test_both_engines_change_nothing_in_the_process_and_survive_a_fork(bart, cache, monkeypatch):
    monkeypatch.setenv("HF_ASSETS_CACHE", str(cache))
    loads = [{"method": "pretrained", "model": bart, "engine": e} for e in ("auto", "transformers")]
    assert host_program.run(*loads) == host_program.UNHARMED


@pytest.mark.s3
def test_a_folder_on_s3_is_fetched(bart, s3_uri):
    for path in Path(bart).iterdir():
        open_store(s3_uri).write(path.name, path.read_bytes())
    assert ray_summ.load("pretrained", s3_uri).generate([ARTICLE]) == [(LINE, True)]


def test_workers_that_start_together_convert_once_and_see_only_a_whole_folder(bart):
    source, calls = ModelSource.open(bart), []

    def fill(folder):
        calls.append(sorted(folder.iterdir()))
        (folder / f"try-{len(calls)}").write_bytes(bytes(1 << 22))
        if len(calls) == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        source.cached("test", fill)
    with ThreadPoolExecutor(4) as pool:
        seen = pool.map(lambda _: [*source.cached("test", fill).iterdir()], range(4))
    assert [[path.name for path in paths] for paths in seen] == [["try-2"]] * 4
    assert calls == [[], []]


def test_the_signature_follows_the_content_of_a_folder_not_its_place(bart, tmp_path):
    copy = shutil.copytree(bart, tmp_path / "copy")
    planned = configure("pretrained", str(copy))
    assert planned.signature == configure("pretrained", bart).signature
    weights = copy / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + b"\1\2\3\4")
    assert configure("pretrained", str(copy)).signature != planned.signature
    with pytest.raises(UserError, match="has changed"):
        planned.load()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", None, "no config.json"),
        ("model.safetensors", None, "no weights"),
        ("tokenizer.json", None, "no tokenizer"),
        ("config.json", "{", "damaged"),
        ("config.json", json.dumps({"model_type": "bert"}), "no sequence-to-sequence"),
    ],
)
def test_an_unusable_folder_is_refused_before_loading(bart, tmp_path, name, content, message):
    path = shutil.copytree(bart, tmp_path / "copy") / name
    path.unlink() if content is None else path.write_text(content)
    with pytest.raises(UserError, match=message):
        configure("pretrained", str(path.parent))


@pytest.mark.parametrize("engine", ["auto", "transformers"])
def test_damaged_weights_are_named(bart, tmp_path, engine):
    copy = shutil.copytree(bart, tmp_path / "copy")
    (copy / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(UserError, match=r"Cannot load .*copy"):
        ray_summ.load("pretrained", str(copy), engine=engine)


@pytest.mark.parametrize("engine", ["ctranslate2", "transformers"])
def test_a_kernel_that_the_configuration_names_is_not_fetched(bart, tmp_path, monkeypatch, engine):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    path = shutil.copytree(bart, tmp_path / "copy") / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"attn_implementation": "a/b"}))
    summarizer = ray_summ.load("pretrained", str(path.parent), engine=engine)
    assert summarizer.generate([ARTICLE]) == [(LINE, True)]


def test_a_missing_model_or_extra_is_refused_before_loading(bart, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="needs --model"):
        configure("pretrained")
    with pytest.raises(UserError, match="models/absent is no folder, and Hugging Face"):
        configure("pretrained", "models/absent")
    monkeypatch.setattr(methods.config, "find_spec", lambda module: None)
    with pytest.raises(UserError, match=r"\[pretrained\]"):
        configure("pretrained", bart)


def test_more_input_than_the_model_has_positions_for_is_refused(bart):
    with pytest.raises(UserError, match="at most 64"):
        ray_summ.load("pretrained", bart, input_tokens=65)


@pytest.mark.hub
@pytest.mark.parametrize("engine", ["ctranslate2", "transformers"])
def test_t5_small_summarizes_with_its_own_prefix_and_settings(engine):
    t5 = ray_summ.load("pretrained", "google-t5/t5-small", engine=engine, input_tokens=200)
    assert (t5.prefix, t5.search.num_beams, t5.search.min_length) == ("summarize: ", 4, 30)
    assert t5.summarize([Path("examples/night-train.txt").read_text()])[0].error
    texts = [ARTICLE, OTHER]
    for text, point, summary in zip(texts, ["barrier", "barley"], t5.summarize(texts), strict=True):
        assert point in summary.text
        assert 15 < len(summary.text.split()) <= 80
        assert all(line[0].isupper() and " ." not in line for line in summary.text.splitlines())
        copied = [text[start:end].lower() for start, end in summary.source_spans]
        assert any(len(part.split()) > 4 and part in summary.text.lower() for part in copied)


@pytest.mark.hub
def test_t5_small_needs_no_tokenizer_file_but_its_sentencepiece_model(tmp_path):
    from huggingface_hub import snapshot_download

    files = ["config.json", "model.safetensors", "spiece.model"]
    folder = snapshot_download(
        "google-t5/t5-small", allow_patterns=files, local_dir=tmp_path / "t5"
    )
    assert "barrier" in ray_summ.load("pretrained", folder).summarize([ARTICLE])[0].text
