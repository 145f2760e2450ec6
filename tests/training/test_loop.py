import json
import shutil
from functools import partial
from itertools import count, islice

import pyarrow as pa
import pytest
import torch

import ray_summ
from ray_summ import methods
from ray_summ.methods import load_network
from ray_summ.nn.model_folder import ModelFolder
from ray_summ.settings import Settings
from ray_summ.storage.locations import open_store
from ray_summ.training.checkpoint import CHECKPOINT
from ray_summ.training.corpus import ExampleReader
from ray_summ.training.examples import Example, count_vocabulary
from ray_summ.training.loop import Run, Trainer
from ray_summ.training.objectives.references import References
from ray_summ.training.settings import TrainingSettings
from tests import tiny
from tests.grounding.scripted import unjudged
from tests.tiny import build_model
from tests.training.corpus import TINY, examples

WIDE = {"width": 48, "bigram": 8}
TRAINED = "tests/nn/stored/format-3"
"""It finds the warning in each of `tiny.warnings`."""


@pytest.fixture(autouse=True)
def no_context_network():
    with unjudged():
        yield


def trainer_of(folder, rows, said=None, run=None, start=None, **settings):
    usual = {"epochs": 4, "batch_size": 16, "learning_rate": 0.02, "validate_every": 160}
    torch.manual_seed(0)
    model = build_model(
        "bottom-up", TINY | settings.get("model", {}), count_vocabulary(rows, 100, 100)
    )
    if start:
        model, run = load_network(ModelFolder.open(str(start))), {"fine_tuning": True} | (run or {})
    settings = TrainingSettings(**usual | {"summarize": {"max_words": 6}} | settings)
    summarizer = partial(methods.with_model, "bottom-up", settings.summarize)
    store, say = open_store(folder), [].append if said is None else said.append
    whole = Run(
        "bottom-up",
        settings,
        References(Settings()),
        store,
        len(rows),
        rows[:20],
        summarizer,
        say=say,
        **run or {},
    )
    return Trainer(whole, model, torch.device("cpu"))


@pytest.mark.parametrize("language", ["invented", "russian", "chinese"])
def test_a_trained_model_beats_lead_3_on_unseen_texts_and_says_so(tmp_path, language):
    rows, said = examples(160, language=language), []
    limit = {"max_words": 3 if language == "chinese" else 6}
    last = trainer_of(tmp_path, rows, said, summarize=limit).fit(lambda epoch: rows).history[-1]
    assert last["rouge"]["rouge2"] > last["lead3"]["rouge2"] + 40
    assert "(lead-3 " in said[0]
    assert "sample: " in said[0]
    unseen = examples(20, seed=1, language=language)
    summaries = ray_summ.load(model=str(tmp_path), **limit).summarize(t for t, *_ in unseen)
    assert {summary.method for summary in summaries} == {"bottom-up"}
    assert sum([s.text] == row.references for s, row in zip(summaries, unseen, strict=True)) >= 18


needs_muon = pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="Muon came in torch 2.9")


def test_muon_on_a_torch_without_it_is_refused(tmp_path, monkeypatch):
    monkeypatch.delattr(torch.optim, "Muon", raising=False)
    with pytest.raises(ray_summ.UserError, match=r"needs torch 2\.9"):
        trainer_of(tmp_path, examples(8), muon_rate=0.01)


@needs_muon
def test_the_shipped_recipe_learns_with_muon_and_the_bigram_head(tmp_path):
    rows = examples(160)
    trainer = trainer_of(tmp_path, rows, muon_rate=0.01, model=WIDE)
    moved = {name: values.clone() for name, values in trainer.model.named_parameters()}
    last = trainer.fit(lambda epoch: rows).history[-1]
    assert last["rouge"]["rouge2"] > last["lead3"]["rouge2"] + 40
    assert not any(values.equal(moved[name]) for name, values in trainer.model.named_parameters())
    model, by_muon = trainer.model, trainer.optimizers["muon"].state
    assert model.selector.word_output.weight in by_muon
    assert model.selector.places.weight not in by_muon
    assert not by_muon.keys() & trainer.optimizers["optimizer"].state.keys()


@pytest.mark.parametrize(
    "recipe", [{}, pytest.param({"muon_rate": 0.01, "model": WIDE}, marks=needs_muon)]
)
def test_a_rerun_goes_on_from_the_checkpoint_with_its_weights_and_moments(tmp_path, recipe):
    rows, recipe = examples(96), recipe | {"epochs": 2, "validate_every": 96}

    def failing(epoch):
        if epoch == 1:
            raise KeyboardInterrupt
        return rows

    first = trainer_of(tmp_path, rows, **recipe)
    with pytest.raises(KeyboardInterrupt):
        first.fit(failing)
    second = trainer_of(tmp_path, rows, **recipe)
    torch.testing.assert_close(second.model.state_dict(), first.model.state_dict())
    for name, optimizer in first.optimizers.items():
        states = optimizer.state_dict()["state"], second.optimizers[name].state_dict()["state"]
        torch.testing.assert_close(*states)
    progress = second.fit(lambda epoch: rows)
    assert (progress.documents, progress.steps, len(progress.history)) == (192, 12, 2)
    with pytest.raises(ray_summ.UserError, match="input has changed"):
        trainer_of(tmp_path, examples(96, language="russian"))


def test_training_stops_when_rouge_stops_rising(tmp_path):
    rows, said = examples(32), []
    stuck = {"epochs": 99, "learning_rate": 1e-12, "validate_every": 32, "patience": 2}
    assert trainer_of(tmp_path, rows, said, **stuck).fit(lambda epoch: rows).documents == 96
    assert "no better score in 2 validations" in said[-1]


def test_training_stops_when_the_time_is_spent_and_leaves_a_model(tmp_path):
    rows, budget = examples(160), {"max_seconds": 3, "clock": count().__next__}
    assert trainer_of(tmp_path, rows, run=budget).fit(lambda epoch: rows).steps == 3
    assert ray_summ.load(model=str(tmp_path), max_words=6).summarize([rows[0].text])[0].text


def test_a_nan_stops_the_run_and_keeps_the_last_good_checkpoint(tmp_path):
    rows = examples(32)
    trainer, kept = trainer_of(tmp_path, rows, validate_every=32), []

    def poisoning(epoch):
        if epoch:
            kept.append((tmp_path / CHECKPOINT).read_bytes())
            trainer.model.selector.features.weight.data[0] = torch.nan
        return rows

    with pytest.raises(ray_summ.UserError, match="not a number"):
        trainer.fit(poisoning)
    assert [(tmp_path / CHECKPOINT).read_bytes()] == kept


def test_empty_and_hopeless_examples_do_no_harm(tmp_path):
    def usable(*rows):
        reader = ExampleReader(References(Settings()), "text", "reference", 100)
        return reader.examples(pa.table(list(zip(*rows, strict=True)), ["text", "reference"]))

    assert not usable((None, ["a"]), (" ", ["a"]), ("a", []))
    assert [row.text for row in usable(("<p>It <i>rained</i>.</p>", ["a"]))] == ["It rained."]
    odd = usable(("!", ["?"]), ("a", ["nothing in common"]), ("b.", ["b"]))
    rows = list(islice(odd * 6, 16))
    progress = trainer_of(tmp_path, rows, epochs=2, batch_size=1).fit(lambda epoch: rows)
    assert 0 < progress.history[-1]["loss"] < 100


def fine_tuning(folder, said, **changes):
    """Teaches TRAINED to write each text's first sentence, which validation does not want."""
    warnings = tiny.warnings(96)
    firsts = firsts_of(96)
    settings = {"learning_rate": 0.1, "summarize": {"max_words": tiny.WORDS}} | changes
    return trainer_of(folder, warnings, said, start=TRAINED, **settings), lambda epoch: firsts


def test_a_fine_tune_that_does_harm_keeps_the_starting_model_and_says_so(tmp_path):
    trainer, firsts = fine_tuning(tmp_path, said := [])
    assert trainer.fit(firsts).best < 250
    assert ModelFolder.open(str(tmp_path)).files == ModelFolder.open(TRAINED).files
    assert said[0].startswith("The starting model has ROUGE-1/2/Lsum 100.0 / 100.0 / 100.0")
    assert "starting model 100.0 / 100.0 / 100.0)\n" in said[1]
    assert said[-1].startswith("Kept the starting model")


def test_a_rerun_holds_a_fine_tune_of_the_release_to_its_starting_model(tmp_path):
    trainer, firsts = fine_tuning(tmp_path, [], run={"fine_tuning": False})
    trainer.fit(firsts)
    assert ModelFolder.open(str(tmp_path)).files != ModelFolder.open(TRAINED).files
    trainer, firsts = fine_tuning(tmp_path, said := [])
    trainer.fit(firsts)
    assert ModelFolder.open(str(tmp_path)).files == ModelFolder.open(TRAINED).files
    assert said[-1].startswith("Kept the starting model")


def test_a_fine_tune_that_helps_is_kept_with_both_scores(tmp_path):
    rows = firsts_of(96)
    settings = {"learning_rate": 0.1, "summarize": {"max_words": tiny.WORDS}}
    trainer_of(tmp_path, rows, said := [], start=TRAINED, **settings).fit(lambda epoch: rows)
    kept = ModelFolder.open(str(tmp_path)).training
    assert kept["rouge"]["rouge2"] > kept["start"]["rouge2"] + 30
    assert said[-1].startswith(f"Kept the model after {kept['documents']} documents")
    assert f"against the starting model's {kept['start']['rouge1']:.1f} / " in said[-1]


def firsts_of(count):
    return [Example(text, [text.partition(".")[0] + "."]) for text, *_ in tiny.warnings(count)]


def as_released(folder):
    """Takes from the model's record what version 0.3 did not write."""
    index = json.loads((folder / "model.json").read_text())
    del index["training"]["rows"], index["training"]["start"]
    (folder / "model.json").write_text(json.dumps(index))


@pytest.mark.parametrize("released", [False, True])
def test_a_rerun_on_other_rows_keeps_the_fine_tuned_model_and_reports_those_rows(
    tmp_path, released
):
    def fit(validation):
        settings = {"learning_rate": 0.1, "summarize": {"max_words": tiny.WORDS}}
        trainer_of(tmp_path, validation, said := [], start=TRAINED, **settings).fit(lambda _: rows)
        return ModelFolder.open(str(tmp_path)).files, said[-1]

    trained, verdict = fit(rows := firsts_of(96))
    assert trained != ModelFolder.open(TRAINED).files
    if released:
        as_released(tmp_path)
    # The starting model is perfect on these, and lead-3 scores otherwise.
    kept, other_verdict = fit(tiny.warnings(96, sentences=(4, 9)))
    assert kept == trained
    assert other_verdict.endswith("against the starting model's 100.0 / 100.0 / 100.0.")
    assert other_verdict.partition("against")[0] != verdict.partition("against")[0]
    assert fit(rows) == (trained, verdict)


def test_a_rerun_on_other_rows_does_not_quote_the_scores_of_the_first(tmp_path):
    trainer, firsts = fine_tuning(tmp_path, [], epochs=1)
    trainer.fit(firsts)
    settings = {"epochs": 1, "summarize": {"max_words": tiny.WORDS}}
    trainer_of(tmp_path, tiny.warnings(96, 1), said := [], start=TRAINED, **settings).fit(firsts)
    assert said[-1] == "Kept the starting model: ROUGE-1/2/Lsum 100.0 / 100.0 / 100.0."


def test_a_model_that_is_newer_than_the_checkpoint_is_not_replaced_by_a_worse_one(tmp_path):
    shutil.copytree(TRAINED, tmp_path, ignore=lambda *_: [CHECKPOINT], dirs_exist_ok=True)
    rows = tiny.warnings(16)
    assert trainer_of(tmp_path, rows, epochs=1).fit(lambda epoch: rows).best < 250
    assert ModelFolder.open(str(tmp_path)).files == ModelFolder.open(TRAINED).files


@needs_muon
@pytest.mark.parametrize("better", [False, True])
def test_a_run_of_the_release_is_judged_on_the_rows_of_the_rerun(tmp_path, better):
    """Its checkpoint has the score 300, which nothing can pass."""
    shutil.copytree(TRAINED, tmp_path, dirs_exist_ok=True)
    model = load_network(ModelFolder.open(TRAINED))
    firsts = firsts_of(464)
    limit = {"max_words": tiny.WORDS}
    run = Run(
        "bottom-up",
        TrainingSettings(epochs=4, batch_size=16, learning_rate=0.1, muon_rate=0.01),
        References(Settings()),
        open_store(tmp_path),
        len(firsts),
        firsts[:20] if better else tiny.warnings(20, seed=1),
        partial(methods.with_model, "bottom-up", limit),
        say=[].append,
    )
    assert Trainer(run, model, torch.device("cpu")).fit(lambda epoch: firsts).documents > 1392
    kept = ModelFolder.open(str(tmp_path))
    assert (kept.files != ModelFolder.open(TRAINED).files) == better


def test_progress_is_shown_at_every_step_and_validation(tmp_path):
    rows, shown = examples(32), []
    trainer_of(tmp_path, rows, run={"show": shown.append}, epochs=1).fit(lambda epoch: rows)
    assert shown == [(0.5, "16 documents"), (1, "32 documents"), (1, "validating")]


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / CHECKPOINT).write_bytes(b"half")
    with pytest.raises(ray_summ.UserError, match=f"{CHECKPOINT} is damaged"):
        trainer_of(tmp_path, examples(16))
