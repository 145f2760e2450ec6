"""The writer that the benchmarks share."""

import sys
from pathlib import Path

import pytest

from benchmarks import results
from benchmarks.results import Table
from ray_summ.version import __version__

EMPTY = "Prose.\n<!-- begin a -->\n<!-- end a -->\nMore.\n<!-- begin b -->\nold\n<!-- end b -->\n"
HEADER = ["model", "score"]


@pytest.fixture
def page(tmp_path):
    (tmp_path / "page.md").write_text(EMPTY)
    return tmp_path / "page.md"


@pytest.fixture
def run(page, monkeypatch):
    def run(rows, *arguments, section="a", partial=False):
        monkeypatch.setattr(sys, "argv", ["/home/me/trial.py", "--page", str(page), *arguments])
        parser = results.parser(None)
        parser.add_argument("names", nargs="*")
        for name in ("--corpus", "--data"):
            parser.add_argument(name, type=Path)
        tables = [Table(HEADER, rows)]
        results.record(parser.parse_args(), section, tables, precision="int8", partial=partial)
        return page.read_text()

    return run


def test_a_trial_run_prints_and_leaves_the_page_alone(run, capsys):
    assert run([["x", 1]]) == EMPTY
    assert "| x | 1 |" in capsys.readouterr().out


def test_a_recorded_run_replaces_its_own_section_and_nothing_else(run):
    run([["x", 1]], "--record")
    before, _, rest = run([["y", 2]], "--record").partition("\n| model")
    block, end, after = rest.partition("<!-- end a -->")
    assert before + end + after == EMPTY
    assert block.startswith(" | score |\n| --- | --: |\n| y | 2 |\n\n1. `python benchmarks/trial")
    assert f"ray-summ {__version__}, " in block
    assert block.endswith(", int8.\n\n")


def test_the_command_holds_no_path_of_the_machine(run):
    text = run([["x", 1]], "--record", "--corpus", "/mnt/sets/cnndm/test/", "--data=/mnt/sets")
    assert "`python benchmarks/trial.py --corpus DATA/cnndm/test --data DATA`" in text


def test_a_partial_run_replaces_its_rows_and_the_others_keep_their_provenance(run):
    run([["x", 1], ["y", ""]], "--record", "first")
    run([["x", 3]], "--record", "second", partial=True)
    text = run([["z", 4]], "--record", "third", partial=True)
    assert "| x | 3 | 1 |\n| y |  | 2 |\n| z | 4 | 3 |\n" in text
    for number, name in enumerate(["second", "first", "third"], 1):
        assert f"{number}. `python benchmarks/trial.py {name}`" in text
    text = run([["x", 5], ["y", 6], ["z", 7]], "--record", "fourth", partial=True)
    assert "| z | 7 |\n\n1. `python benchmarks/trial.py fourth`" in text
    assert text.count("trial.py") == 1


def test_a_section_that_the_page_lacks_is_refused(run, page):
    with pytest.raises(SystemExit, match="no section between <!-- begin c -->"):
        run([["x", 1]], "--record", section="c")
    assert page.read_text() == EMPTY
