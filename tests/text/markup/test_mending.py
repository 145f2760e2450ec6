"""The texts are model-written."""

import random

import pytest

from ray_summ.text.markup import read_prose
from tests.text.markup.reading import origin, prose


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("The engi-\nneers left.", "The engineers left."),
        ("The engi- \r\n\r\n  neers left.", "The engineers left."),
        ("The engi\xad\nneers le\xadft.", "The engineers left."),
        ("The engi- neers left.", "The engineers left."),
        ("Die Brü-\ncke ist zu.", "Die Brücke ist zu."),
        (
            "It is a long-\nterm, state-of-\nthe-art plan.",
            "It is a long-term, state-of-the-art plan.",
        ),
        ("A 19-\nyear Anglo-\nFrench deal.", "A 19-year Anglo-French deal."),
        ("They re-\nsign now, and re-sign yearly.", "They re-sign now, and re-sign yearly."),
        ("The ﬁrst oﬃ-\ncer\u200b left.", "The first officer left."),
        (
            "It fell.[3][4] It was old,[a] he said[12].[citation needed]",
            "It fell. It was old, he said.",
        ),
        ("It collapsed.12 It was old.13,14 Nobody came.", "It collapsed. It was old. Nobody came."),
        ("It fell.[3]: 41–44 It was old.[4]", "It fell. It was old."),
        ("It is old.[1] Use x[i] and rows[0] here.", "It is old. Use x[i] and rows[0] here."),
        ("It covers 5 m².¹² It is old.", "It covers 5 m². It is old."),
        ("It was built in\n\n7\n\fApril of that year.", "It was built in April of that year."),
        (
            "It was built by engi-\n\fneers.\n\fCosts\n\nThey rose.",
            "It was built by engineers.\n\nCosts\n\nThey rose.",
        ),
    ],
)
def test_damage_is_mended(source, expected):
    assert prose(source, "plain") == expected


@pytest.mark.parametrize(
    "text",
    [
        "Both pre-\nand post-war houses, and short- and long-term lets.",
        "It was cold- very cold - and wet.",
        "Set rows[0] to one, as [the] guide says.",
        'He said: "[t]he dam held." She [sic] left.',
        "He beat the world no.1 Ann Lee, under art.5 Rule B.",
        "Das Haus brannte nieder.20 Menschen starben.",
        "Doctor: I read the report and-\nPatient: It is wrong.\nANN: BUT I-\nDR. LEE: No.",
        "Ann: I told you -_-\nbo: so what",
        "It weighs 2.5 Kilos, or 10² g.",
    ],
)
def test_what_only_looks_like_damage_stays(text):
    assert read_prose(text, "plain").traced is None


def test_running_headers_and_page_numbers_go():
    pages = ["The tank was drained by the", "crew in May. It is now", "dry and safe to enter."]
    source = "\f".join(
        f"Yearly report\n\n{page}\n\nPage {n} of 3\n" for n, page in enumerate(pages)
    )
    assert prose(source, "plain").count(" ".join(pages)) == 1


def test_a_mended_word_points_at_its_parts():
    assert origin("The ﬁrst engi-\nneers left.", "first engineers") == ["ﬁrst engi", "neers"]


@pytest.mark.parametrize("seed", range(3))
def test_spans_lie_in_order_and_hold_all_the_letters(seed):
    rng = random.Random(seed)
    pieces = ["word", "The", " ", " ", "-\n", ".", "[1]", "\f", "\n", "\u200b", "12", "\xad", "é"]
    for _ in range(300):
        source = "Go " + "".join(rng.choices(pieces, k=rng.randint(0, 25)))
        read = read_prose(source, "plain")
        spans = read.source_spans([(0, len(read.text))])
        edges = [edge for span in spans for edge in span]
        assert edges == sorted(edges)
        held = "".join(source[start:end] for start, end in spans)
        assert "".join(held.split()) == "".join(read.text.split())
