from ray_summ.evaluation import baseline, lead3


def test_three_sentences_one_a_line():
    text = "Dr. Lee shut the\ngate. It rained. Nobody came! The end."
    assert lead3([text, "Only one.", "一。二。三。四。", "", None]) == [
        "Dr. Lee shut the gate.\nIt rained.\nNobody came!",
        "Only one.",
        "一。\n二。\n三。",
        "",
        "",
    ]


def test_sentences_are_whole_wherever_the_first_reading_stops():
    sentences = [
        [f"It was {'very ' * size}wet.", "We left.", "Then Mr. Lee of Acme Inc. came in."]
        for size in range(150, 700)
    ]
    texts = [" ".join(three + ["More came."] * 50) for three in sentences]
    assert lead3(texts) == ["\n".join(three) for three in sentences]


def test_only_the_opening_of_a_long_text_is_read(monkeypatch):
    read, parse = [], baseline.parse
    monkeypatch.setattr(baseline, "parse", lambda texts: read.extend(texts) or parse(texts))
    assert lead3(["It rained. " * 100_000]) == ["It rained.\nIt rained.\nIt rained."]
    assert sum(map(len, read)) < 2000
