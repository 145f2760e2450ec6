"""Runs the code in docs/extending.md."""

import re
import sys
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType

import pytest

import ray_summ
from tests.neural import tiny

PAGE = Path(__file__).parents[1] / "docs" / "extending.md"


@pytest.fixture(autouse=True)
def follow_the_page(monkeypatch):
    """A block's first line says where it goes: in a new file, or in a table."""
    blocks = re.findall(
        r"```python\n# (?:In (\w+), in )?(\S+)\.py\n(.*?)```", PAGE.read_text(), re.S
    )
    for table, path, code in blocks:
        name = path.replace("/", ".")
        if table:
            scope = vars(resolve_name(name))
            for key, entry in eval(f"{{{code}}}", scope).items():
                monkeypatch.setitem(scope[table], key, entry)
        else:
            monkeypatch.setitem(sys.modules, name, module := ModuleType(name))
            exec(code, vars(module))


def test_the_method_summarizes():
    text = "The dam held. The river fell. Schools open on Monday."
    (summary,) = ray_summ.load("closing", max_words=8).summarize([text])
    assert summary.text == "The river fell.\nSchools open on Monday."


def test_the_model_trains_and_summarizes(tmp_path):
    summarizer = ray_summ.load("average", tiny.train(tmp_path, "average", {}), max_words=tiny.WORDS)
    texts, references = zip(*tiny.warnings(20, seed=1), strict=True)
    assert [[summary.text] for summary in summarizer.summarize(texts)] == list(references)
