"""What every training-free method promises."""

import random
import subprocess
import sys
import tracemalloc

import pytest

import ray_summ
from ray_summ import methods
from ray_summ.text import count_words, parse
from tests.grounding.scripted import proposing, unjudged
from tests.methods.classical.samples import (
    CHINESE,
    ENGLISH,
    RUSSIAN,
    lines_of,
    random_text,
)

PAIRWISE = ("ilp", {"objective": "pairwise"})
SCORING = [
    ("lexrank", {}),
    ("lexrank", {"threshold": 0.1}),
    ("lexrank", {"centrality": "degree"}),
    ("mmr", {}),
    ("ilp", {}),
    PAIRWISE,
    *(("extract-compress", {"order": o}) for o in ("joint", "extract-first", "compress-first")),
]


def each(choices):
    return pytest.mark.parametrize(
        ("method", "settings"),
        [
            pytest.param(
                method,
                settings,
                id="-".join([method, *map(str, settings.values())]),
            )
            for method, settings in choices
        ],
    )


scoring = each(SCORING)
every = each([("lead", {}), ("compress", {}), *SCORING])


def sentences_of(text):
    documents = parse([text])
    return [text[slice(*documents.sentence_span(s))] for s in documents.sentences_of(0)]


@every
@pytest.mark.parametrize("max_words", [16, 24])
def test_a_summary_is_distinct_sentences_in_order_within_the_limit(method, settings, max_words):
    texts = [ENGLISH, RUSSIAN, CHINESE, f"{ENGLISH}\n\n{ENGLISH}", *map(random_text, range(3))]
    summaries = ray_summ.load(method, max_words=max_words, **settings).summarize(texts)
    for text, summary in zip(texts, summaries, strict=True):
        lines = summary.text.split("\n")
        assert summary.method == method
        assert 0 < count_words(parse([summary.text]))[0] <= max_words
        assert len(set(lines)) == len(lines)
        assert list(summary.source_spans) == sorted(summary.source_spans)
        if "compress" not in method or text in (RUSSIAN, CHINESE):
            assert set(lines) <= set(sentences_of(text))


@every
def test_a_summary_does_not_depend_on_its_batch(method, settings):
    rng = random.Random(0)
    texts = [
        ENGLISH,
        RUSSIAN,
        CHINESE,
        *(random_text(seed, rng.randint(5, 30)) for seed in range(8)),
    ]
    summarizer = ray_summ.load(method, max_words=20, **settings)
    queries = rng.choices([None, "wheat prices", "洪水", "мост"], k=len(texts))

    def run(rows):
        asked = [queries[row] for row in rows] if summarizer.uses_query else None
        return summarizer.summarize([texts[row] for row in rows], asked)

    rows = rng.sample(range(len(texts)), len(texts))
    assert run(rows) == [run([row])[0] for row in rows]


@every
@pytest.mark.parametrize("text", ["Of it. To us. " * 9, "! ? " * 40, "Go. " * 40, "12. 5, 7. " * 9])
def test_a_text_with_nothing_to_weigh_still_gets_a_summary(method, settings, text):
    assert all(lines_of(method, text, max_words=6, text_format="plain", **settings))


@every
def test_a_text_with_no_sentence_that_fits_gets_its_first_words(method, settings):
    [line] = lines_of(method, "The river, " * 10_000, **settings)
    assert line.startswith("The river")
    assert len(line.split()) <= 80


@every
def test_a_book_takes_bounded_memory(method, settings):
    text = random_text(0, 17_000)
    assert len(text.split()) > 100_000
    lines_of(method, ENGLISH, max_words=20, **settings)
    tracemalloc.start()
    lines = lines_of(method, text, **settings)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0 < len(" ".join(lines).split()) <= 80
    assert peak < 150e6  # Its sentences' cosines alone would take 2,300e6.


@every
def test_identical_sentences_are_said_once(method, settings):
    text = "The river flooded the town. " * 20_000
    assert lines_of(method, text, **settings) == ["The river flooded the town."]


@each([choice for choice in SCORING if choice != PAIRWISE] + [("compress", {})])
@unjudged()
def test_a_long_summary_is_filled(method, settings):
    rng = random.Random(0)
    text = " ".join(
        f"Farm {n} sold {rng.randrange(999)} {'red ' * (n % 4)}hens." for n in range(400)
    )
    assert 350 <= len(" ".join(lines_of(method, text, max_words=500, **settings)).split()) <= 500


@scoring
@pytest.mark.parametrize(
    ("text", "query", "answer"),
    [
        (ENGLISH, "Who sells cake?", "bakery"),
        (RUSSIAN, "пирог", "Пекарня"),
        (CHINESE, "蛋糕", "面包"),
    ],
    ids=["English", "Russian", "Chinese"],
)
@unjudged()
def test_a_query_finds_its_answer(method, settings, text, query, answer):
    limit = 7 if text == CHINESE else 13
    assert answer not in lines_of(method, text, max_words=limit, **settings)[0]
    assert answer in " ".join(lines_of(method, text, query, max_words=limit, **settings))


@scoring
@pytest.mark.parametrize("query", ["", "what is it?", "volcanoes"])
def test_a_query_that_matches_nothing_gives_the_generic_summary(method, settings, query):
    generic = lines_of(method, ENGLISH, max_words=30, **settings)
    assert lines_of(method, ENGLISH, query, max_words=30, **settings) == generic


@scoring
def test_no_sentence_loses_its_speaker_or_antecedent(method, settings):
    text = (
        'Cakes sold well at the fair. Lee wrote: "Rain fell. The flood broke the town bridge. '
        'Go home." He said the flood broke the town bridge.'
    )
    assert lines_of(method, text, max_words=20, **settings) == ["Cakes sold well at the fair."]


def test_lead_skips_what_a_group_repeats():
    group = "\n\n".join(["Great battery.", "great battery !", "Dim screen.", "Far too heavy."])
    assert lines_of("lead", group, max_words=5) == ["Great battery.", "Dim screen."]


@every
def test_the_table_and_the_class_agree_on_queries(method, settings):
    assert ray_summ.load(method).uses_query == methods.METHODS[method].uses_query


@pytest.mark.parametrize("method", ["compress", "extract-compress"])
def test_a_sentence_longer_than_the_limit_is_compressed_with_no_parser(method, monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    sentence = "The bridge, which has the \ud83d sign, was closed by the council."
    with proposing(parse([sentence]), [", which has the \ud83d sign,"]):
        assert lines_of(method, sentence, max_words=8) == ["The bridge was closed by the council."]


def test_compress_fits_more_sentences_than_lead():
    assert len(lines_of("compress", ENGLISH, max_words=26)) > len(
        lines_of("lead", ENGLISH, max_words=26)
    )


def test_lexrank_imports_nothing_heavy():
    code = (
        "import sys, ray_summ;"
        f"assert ray_summ.load('lexrank', max_words=30).summarize([{ENGLISH!r}])[0].text;"
        "print({'spacy', 'torch', 'ray', 'highspy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@each([("lead", {}), ("compress", {}), *SCORING])
def test_keeps_to_max_sentences(method, settings):
    texts = [ENGLISH, RUSSIAN, CHINESE, "It is. So be it. No.", "a\n\nb\n\nc", "?\n!\n."]
    summarizer = ray_summ.load(method, max_sentences=2, text_format="plain", **settings)
    for summary in summarizer.summarize(texts):
        assert 1 <= len(summary.text.splitlines()) <= 2
