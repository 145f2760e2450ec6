"""Runs the code in docs/extending.md, and checks what a user's own classes can rely on."""

import importlib
import re
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import ray_summ
from ray_summ import UserError, methods
from ray_summ.cli import main
from ray_summ.methods import METHODS, extractors, table
from ray_summ.nn.model_folder import ModelFolder
from ray_summ.system.user_code import code_digest, copy_code
from ray_summ.training.plan import Plan
from ray_summ.training.settings import TrainJob
from tests import tiny
from tests.grounding.scripted import unjudged
from tests.manual import save_examples
from tests.pipeline.corpus import Site

TEXT = "The dam held. The river fell. Schools open on Monday. Regards, Ann."


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The current folder, with the page's files in it. It is not yet on the import path."""
    (folder := tmp_path / "project").mkdir()
    save_examples(folder)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", [str(Path(__file__).parents[1]), *filter(None, sys.path)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("RAY_ADDRESS", "local")
    yield folder
    for name, module in list(sys.modules.items()):
        if str(folder) in str(getattr(module, "__dict__", {}).get("__file__")):
            del sys.modules[name]


@pytest.fixture
def importable(project, monkeypatch):
    monkeypatch.syspath_prepend(project)
    return project


@unjudged()
def finds_the_warnings(method, model):
    texts, references, *_ = zip(*tiny.warnings(20, seed=1), strict=True)
    summaries = ray_summ.load(method, model, max_words=tiny.WORDS).summarize(texts)
    return [[summary.text] for summary in summaries] == list(references)


def test_a_method_in_the_current_folder_runs_and_is_reused_until_its_code_changes(
    project, tmp_path
):
    site = Site(tmp_path)
    site.fill([{"text": TEXT}])

    def summarize():
        options = ["--method=closing:Closing", "--set=skip=1", "--max-words=8"]
        return CliRunner().invoke(main, ["summarize", *site.arguments, *options]).output

    assert "1 computed" in summarize()
    [row] = site.table().to_pylist()
    assert row["summary"] == "The river fell.\nSchools open on Monday."
    assert row["method"] == "closing:Closing"
    assert "1 reused" in summarize()
    with (project / "closing.py").open("a") as file:
        file.write("# edited\n")
    assert "1 computed" in summarize()


def test_a_users_code_is_the_python_files_that_its_package_holds_or_imports(importable, tmp_path):
    own = {
        "pack/method.py": "import json, ray_summ\ndef later():\n    from helper import x\n",
        "pack/inner/draft.py": "def (",
        "helper.py": "import deeper.part\n",
        "deeper/__init__.py": "import helper\n",
    }
    others = ["pack/.env", "pack/keys.json", "pack/env/lib/python3.11/a.py", "secrets.py"]
    for name, text in (own | dict.fromkeys(others, "")).items():
        (importable / name).parent.mkdir(parents=True, exist_ok=True)
        (importable / name).write_text(text)
    importlib.invalidate_caches()
    (sent := tmp_path / "sent").mkdir()
    roots = copy_code(["pack.method:Any", "references"], sent)
    assert [root.name for root in roots] == ["deeper", "helper.py", "pack"]
    assert {str(file.relative_to(sent)) for file in sent.rglob("*") if file.is_file()} == set(own)
    for name in [*own, *others]:
        before = code_digest("pack.method:Any")
        with (importable / name).open("a") as file:
            file.write("# edited\n")
        assert (code_digest("pack.method:Any") != before) == (name in own)


def test_a_subclass_keeps_what_the_table_says_of_its_base(importable):
    pytest.importorskip("ctranslate2")
    (importable / "mine.py").write_text(
        "from ray_summ.methods.classical.lead import Lead\n"
        "from ray_summ.methods.prompted.pretrained.method import Pretrained\n"
        "class First(Lead): ...\n"
        "class Slow(Pretrained):\n    words_per_second = 7\n"
    )
    importlib.invalidate_caches()
    first, slow = map(methods.find_method, ["mine:First", "mine:Slow"])
    assert (first.words_per_second, first.uses_model) == (METHODS["lead"].words_per_second, False)
    assert (slow.words_per_second, slow.uses_model) == (7, True)


def test_the_command_lists_a_users_settings_and_compares_the_method(tmp_path):
    listed = CliRunner().invoke(main, ["methods", "closing:Closing"]).output
    assert listed.startswith("The last sentences.\n")
    assert "skip=0\n      How many sentences" in listed
    site = Site(tmp_path)
    site.fill([{"text": TEXT}])
    options = ["--method=closing:Closing", "--method=lead", "--set=skip=1", "--max-words=8"]
    compared = CliRunner().invoke(main, ["compare", "--input", site.input.uri, *options])
    assert (compared.exit_code, "closing:Closing" in compared.output) == (0, True)


def test_a_users_network_trains_on_its_own_objective_and_summarizes(importable, tmp_path):
    model = tiny.train(tmp_path, "average:AverageMethod", {"sharpness": 30})
    assert finds_the_warnings("average:AverageMethod", model)
    recorded = ModelFolder.open(model).training["settings"]
    assert (recorded["objective"], recorded["sharpness"]) == ("average:RougeGains", 30)
    with pytest.raises(UserError, match="Give --method average:AverageMethod"):
        ray_summ.load("neusum", model)
    job = TrainJob(input=str(tmp_path / "corpus"), output=model, method="average:AverageMethod")
    plan = Plan.of(job, methods.trainable(job.method))
    assert not plan.code_has_changed()
    with (importable / "average.py").open("a") as file:
        file.write("# edited\n")
    assert plan.code_has_changed()


def test_one_file_and_one_line_put_it_in_the_package(project, tmp_path, monkeypatch):
    page = Path(__file__).parents[1] / "docs/extending.md"
    [line] = re.findall(r"# In METHODS.*\n(.*)\n", page.read_text())
    assert len(f"    {line}") <= 100
    monkeypatch.setattr(extractors, "__path__", [*extractors.__path__, str(project)])
    [(name, entry)] = eval(f"{{{line}}}", vars(table)).items()
    monkeypatch.setitem(METHODS, name, entry)
    assert finds_the_warnings("average", tiny.train(tmp_path, "average", {}))


def test_the_policy_gradient_teaches_an_untrained_generator(importable, tmp_path):
    config = {"objective": "reinforce:Reinforce", "model": tiny.settings_of("ras"), "epochs": 2}
    rows = tiny.records(tiny.warnings(240))
    model = tiny.train(tmp_path, "ras", config, rows)
    # Untrained, it scores 4, and a text's first three sentences score 38.
    assert ModelFolder.open(model).training["rouge"]["rouge1"] > 45


def test_a_subclass_of_a_listed_method_runs_that_methods_models(importable):
    (importable / "loud.py").write_text(
        "from dataclasses import replace\n"
        "from ray_summ.methods.bottom_up.method import BottomUp\n"
        "class Loud(BottomUp):\n"
        "    name = 'loud'\n"
        "    def decode(self, documents):\n"
        "        return [replace(s, text=s.text.upper()) for s in super().decode(documents)]\n"
    )
    [usual], [loud] = (
        ray_summ.load(m, max_words=8).summarize([TEXT]) for m in ("bottom-up", "loud:Loud")
    )
    assert (loud.text, loud.method) == (usual.text.upper(), "loud")


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("closing", "There is no method 'closing'.*package.module:Class"),
        ("absent.module:Closing", "there is no module absent"),
        ("closing.py:Closing", "without .py: closing:Closing"),
        ("01_closing:Closing", "There is no method"),
        ("closing:Opening", "closing has no class Opening"),
        ("closing:ClosingSettings", "no subclass of ray_summ.summarizer.Summarizer"),
        ("unfinished:Unfinished", "does not define shorten"),
        ("unfinished:Unpaired", "names no network"),
    ],
)
def test_a_name_that_is_no_method_gets_the_cause(importable, method, message):
    (importable / "unfinished.py").write_text(
        "from ray_summ.methods.extractors.base_method import Extraction\n"
        "from ray_summ.summarizer import Summarizer\n"
        "class Unfinished(Summarizer): ...\n"
        "class Unpaired(Extraction): ...\n"
    )
    importlib.invalidate_caches()
    with pytest.raises(UserError, match=message):
        methods.configure(method)


def test_an_import_that_fails_inside_a_users_module_keeps_its_trace(importable):
    (importable / "needy.py").write_text("import absent\n")
    importlib.invalidate_caches()
    with pytest.raises(ModuleNotFoundError, match="absent"):
        methods.configure("needy:Method")


def test_a_model_folder_cannot_make_the_job_import_code(importable, tmp_path):
    model = tiny.train(tmp_path, "average:AverageMethod", {"epochs": 1})
    del sys.modules["average"]
    for choice in ({"model": model}, {"grounded": False, "selector": model}):
        with pytest.raises(UserError, match="holds a average"):
            ray_summ.load(**choice)
    assert "average" not in sys.modules
