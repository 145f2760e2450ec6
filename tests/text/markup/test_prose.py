"""Typed blocks, from the layout of their prose to a summary. The texts are model-written."""

import pytest

import ray_summ
from ray_summ.text import parse
from ray_summ.text.markup import Kind, Prose
from ray_summ.text.markup.blocks import Block
from ray_summ.text.markup.runs import Run, Traced


def laid_out(*blocks):
    source = "|".join(text for _, text in blocks)
    runs = [Run(text, at := source.index(text), at + len(text)) for _, text in blocks]
    return Prose.of(
        source, [Block(kind, [run]) for (kind, _), run in zip(blocks, runs, strict=True)]
    )


def lines(prose):
    documents = parse([prose])
    spans = map(documents.line, documents.sentences_of(0))
    return [" ".join(prose.text[start:end] for start, end in line) for line in spans]


def test_only_prose_is_laid_out():
    blocks = [(kind, f" the {kind.name.lower()} ") for kind in Kind if kind != Kind.TURN]
    expected = ["the paragraph", "the heading", "the list_item", "“the quotation”"]
    assert laid_out(*blocks).text == "\n\n".join(expected)


def test_even_one_turn_keeps_its_speaker():
    prose = laid_out((Kind.TURN, "Ann: It broke. I left"), (Kind.TURN, "bo: and then?"))
    assert lines(prose) == ["Ann: It broke.", "Ann: I left", "bo: and then?"]


def test_a_quotation_stays_one_whatever_marks_it_holds():
    quotation = (Kind.QUOTATION, 'It is "safe" now. The dam held. All is well.')
    documents = parse([laid_out(quotation, (Kind.PARAGRAPH, "He was wrong."))])
    assert documents.quoted.tolist() == [True, True, True, False]


def test_runs_are_traced_through_two_steps():
    decoded = Traced([Run("a ", 0, 2), Run("&", 2, 7), Run(" bc", 7, 10)])
    runs = [Run("& b", 2, 5), Run.added("!"), Run("see", 5, 6)]
    assert decoded.to_source(runs) == [
        Run("&", 2, 7),
        Run(" b", 7, 9),
        Run.added("!"),
        Run("see", 9, 10),
    ]


@pytest.mark.parametrize("method", ["lead", "lexrank", "bottom-up"])
@pytest.mark.parametrize("max_words", [12, 100])
def test_markup_gives_the_summary_of_its_text_with_spans_in_the_markup(method, max_words):
    paragraphs = [
        "The town closed its pool on Monday after the tank leaked.",
        "Repairs will cost the town about four million pounds.",
        "The pool should open again in the spring.",
    ]
    page = "".join(f"<p>{text.replace('pool', '<b>pool</b>')}</p>" for text in paragraphs)
    summarizer = ray_summ.load(method, max_words=max_words)
    marked, plain = summarizer.summarize([page, "\n\n".join(paragraphs)])
    assert marked.text == plain.text
    copied = "".join(page[start:end] for start, end in marked.source_spans)
    assert "".join(copied.lower().split()) == "".join(plain.text.rstrip("…").lower().split())


@pytest.mark.parametrize("method", ["lead", "lexrank", "mmr", "bottom-up"])
def test_a_quoted_sentence_never_passes_for_the_authors(method):
    quoted = "It all began on a wet day in the month of May. The firm is a fraud and a thief."
    page = f"<blockquote>{quoted}</blockquote><p>I cannot agree with a word of that at all.</p>"
    assert "fraud" not in ray_summ.load(method, max_words=8).summarize([page])[0].text


def test_a_heading_gives_way_to_sentences():
    body = (
        "The town closed its pool after the tank leaked. " * 2 + "The pool tank leak costs money."
    )
    page = f"<h2>Town pool tank leak</h2><p>{body}</p>"
    assert "Town pool" not in ray_summ.load("lexrank", max_words=14).summarize([page])[0].text
