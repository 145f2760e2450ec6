"""The limit on sentences, which holds whatever a method writes."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

import ray_summ
from ray_summ.cli import main
from ray_summ.methods.classical.lead import Lead
from ray_summ.settings import MethodSettings
from ray_summ.summarizer import Summarizer
from ray_summ.summary import Summary, first_lines
from ray_summ.text import Budget
from tests.pipeline.corpus import Site, rows

TEXT = "The dam held. But the river,  swollen, fell. The dam held."


class Everything(Summarizer[MethodSettings]):
    """Heeds no limit."""

    def shorten(self, documents, queries):
        spans = tuple(map(documents.sentence_span, documents.sentences_of(0)))
        lines = (" ".join(documents.texts[0][start:end].split()) for start, end in spans)
        return [Summary("\n".join(lines), spans, "all", confidence=0.5)]


class Free(MethodSettings):
    max_words: int | None = None
    word_limit = property(lambda self: 800)
    whole_words = property(lambda self: 3)


class FreeLead(Summarizer[Free]):
    shorten = Lead.shorten


def everything(text, **settings):
    return Everything(MethodSettings(**settings)).summarize([text])[0]


def test_lines_past_the_limit_are_dropped_with_their_spans():
    summary = everything(TEXT, max_sentences=2)
    assert summary.text == "The dam held.\nBut the river, swollen, fell."
    assert summary.source_spans == ((0, 13), (14, 44))


def test_the_spans_that_stay_point_into_the_markup():
    page = "<p>The <b>dam</b> held.</p><p>The river fell.</p>"
    spans = everything(page, max_sentences=1, text_format="html").source_spans
    assert "".join(page[start:end] for start, end in spans).replace(" ", "") == "Thedamheld."


@pytest.mark.parametrize(
    ("text", "settings", "whole"),
    [
        (TEXT, {"max_sentences": 3}, True),
        (TEXT, {"max_sentences": 2}, False),
        (TEXT, {"max_sentences": 3, "max_words": 5}, False),
        ("The dam held.\n\nThe river fell.\n", {"max_sentences": 2}, True),
        ("The dam held, and\nthe river fell.", {"max_sentences": 1}, False),
    ],
)
def test_a_text_comes_back_whole_only_within_both_limits(text, settings, whole):
    summary = everything(text, **settings)
    assert (summary.text == text, summary.confidence) == (whole, 1 if whole else 0.5)


@pytest.mark.parametrize(
    ("written", "spans", "kept"),
    [
        ("The river fell.\nThe dam held.", [(18, 27), (39, 44), (45, 58)], [(18, 27), (39, 44)]),
        ("The dam held.\nBut the river", [(0, 27)], [(0, 13)]),
        ("So the dam held well.\nWater fell.\nGood.", [(0, 12), (39, 43)], [(0, 12)]),
        ("It stood.\nWater sank.", [(0, 13), (14, 44)], [(0, 13)]),
        ("It stood.\nWater sank.", [], []),
    ],
    ids=["pieces", "one span for both lines", "copied phrases", "a paraphrase", "no spans"],
)
def test_spans_go_with_their_lines(written, spans, kept):
    cut = first_lines(Summary(written, tuple(spans), "any"), TEXT, 1)
    assert (cut.text, list(cut.source_spans)) == (written.partition("\n")[0], kept)


def test_a_budget_keeps_the_limit():
    budget = Budget.of(MethodSettings(max_sentences=2)).after(5).scaled(2)
    assert [budget.allows(count) for count in (2, 3)] == [True, False]
    assert Budget.of(MethodSettings()).allows(10**9)


def test_a_method_may_set_the_hard_limit_apart_from_what_comes_back_whole():
    assert Budget.of(Free()).room == 800
    assert [Everything(Free()).summarize([t])[0].confidence for t in ("It held.", TEXT)] == [1, 0.5]


def test_the_commands_cope_with_no_max_words(tmp_path):
    site, method = Site(tmp_path), f"{__name__}:FreeLead"
    site.fill(rows(range(5)))
    for command in (
        ["summarize", *site.arguments, "--engine=local", "--method"],
        ["compare", "--input", site.input.uri, "--method"],
        ["methods"],
    ):
        assert CliRunner().invoke(main, [*command, method], catch_exceptions=False).exit_code == 0
    assert json.loads(site.output.read("report.json"))["settings"]["max_words"] is None


def test_a_limit_of_zero_is_refused():
    with pytest.raises(ray_summ.UserError, match="max_sentences"):
        ray_summ.load("lead", max_sentences=0)


def test_the_job_keeps_to_it_reports_it_and_reuses_nothing_from_another_limit(tmp_path):
    site = Site(tmp_path)
    site.fill(rows(range(5)))
    for limit in (2, 1):
        options = ["--method=lexrank", "--engine=local", f"--max-sentences={limit}"]
        assert (
            "5 computed"
            in CliRunner().invoke(main, ["summarize", *site.arguments, *options]).output
        )
        assert {len(summary.splitlines()) for _, summary in site.pairs()} == {limit}
        assert json.loads(site.output.read("report.json"))["settings"]["max_sentences"] == limit
        assert b"max_sentences" in site.output.read("report.html")
    options = ["--input", site.input.uri, "--method=lead", "--max-sentences=1"]
    assert CliRunner().invoke(main, ["compare", *options]).exit_code == 0


def test_standard_input_takes_it():
    command = [sys.executable, "-c", "from ray_summ.cli import main; main()", "summarize"]
    options = ["--input=-", "--method=lead", "--max-sentences=1"]
    assert subprocess.check_output([*command, *options], input=TEXT, text=True) == "The dam held.\n"
