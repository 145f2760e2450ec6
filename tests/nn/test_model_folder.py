import json
import shutil

import pytest
from click.testing import CliRunner

import ray_summ
from ray_summ import methods
from ray_summ.cli import main
from ray_summ.methods import load_network
from ray_summ.nn.model_folder import FORMAT, SHIPPED, ModelFolder
from ray_summ.nn.weights import save_model
from ray_summ.storage.locations import open_store
from tests import tiny
from tests.grounding.scripted import unjudged

# Release 0.3.0 wrote this folder, through `tiny.train` with these settings.
SIZES = dict.fromkeys(["embedding", "encoder", "width", "decoder"], 6)
STORED = {
    "tests/nn/stored/format-3": {
        "model": SIZES | {"bigram": 4, "rankings": 2},
        "muon_rate": 0.01,
    },
}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "model")


def test_the_signature_follows_the_weights_and_not_their_place(folder):
    shipped = methods.configure().signature
    assert methods.configure(model=str(folder)).signature == shipped
    model = load_network(ModelFolder.open(str(folder)))
    model.decoder.p_gen.bias.data += 1
    save_model(open_store(folder), "bottom-up", model, {})
    assert methods.configure(model=str(folder)).signature != shipped
    assert len(list(folder.glob("weights-*"))) == 1


def test_shipped_names_the_default_model_even_beside_a_folder_of_that_name(tmp_path, monkeypatch):
    shutil.copytree("tests/nn/stored/format-3", tmp_path / "shipped")
    monkeypatch.chdir(tmp_path)
    default, named, folder = (
        methods.configure(model=name) for name in (None, "shipped", "./shipped")
    )
    assert default.signature == named.signature != folder.signature
    assert named.folder == default.folder


@pytest.mark.parametrize(
    "command",
    [["summarize", "--output={}", "--engine=local"], ["compare", "--method=selector"]],
    ids=lambda command: command[0],
)
def test_a_command_takes_the_shipped_model_by_name(command, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "local")
    arguments = [part.format(tmp_path) for part in command]
    result = CliRunner().invoke(main, [*arguments, "--input=examples", "--model=shipped"])
    assert result.exit_code == 0, result.output


def test_a_method_with_no_shipped_model_says_so():
    with pytest.raises(ray_summ.UserError, match="No pgn model is shipped"):
        ray_summ.load("pgn", "shipped")


def set_index(folder, **changes):
    index = folder / "model.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "no model at"),
        (lambda folder: (folder / "model.json").write_text("[1"), "damaged"),
        (lambda folder: next(folder.glob("weights-*")).unlink(), "lacks its file"),
        (lambda folder: next(folder.glob("weights-*")).write_bytes(b"half"), "damaged"),
        (lambda folder: set_index(folder, format=FORMAT + 1), "Upgrade"),
        (lambda folder: set_index(folder, format=FORMAT - 1), "Train it again"),
        (lambda folder: set_index(folder, network="pgn"), "holds a pgn model"),
    ],
)
def test_a_folder_that_cannot_be_used_says_why(folder, damage, message):
    damage(folder)
    with pytest.raises(ray_summ.UserError, match=message):
        ray_summ.load(model=str(folder))


@pytest.mark.parametrize("stored", STORED)
@unjudged()
def test_a_model_of_the_release_still_does_its_task(stored):
    texts, references, *_ = zip(*tiny.warnings(10, seed=1), strict=True)
    summaries = ray_summ.load(model=stored, max_words=tiny.WORDS).summarize(texts)
    assert tuple([summary.text] for summary in summaries) == references


@pytest.mark.parametrize("stored", STORED)
def test_a_run_of_the_release_goes_on(stored, tmp_path, capsys):
    if "muon_rate" in STORED[stored]:
        pytest.importorskip("torch", "2.9")
    shutil.copytree(stored, tmp_path / "model")
    tiny.train(tmp_path, "bottom-up", STORED[stored] | {"epochs": 4})
    assert "Resuming after 1,392 documents" in "".join(capsys.readouterr())
