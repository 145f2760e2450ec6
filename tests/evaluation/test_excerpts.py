from ray_summ.evaluation.excerpts import excerpt


def test_a_short_text_is_shown_whole_with_overlapping_spans_joined():
    assert excerpt("one two three four", [(8, 13), (0, 3), (10, 18)]) == (
        ("one", True),
        (" two ", False),
        ("three four", True),
    )


def test_an_excerpt_of_a_book_holds_every_span_and_its_neighbours():
    filler = "filler " * 50_000
    text = f"{filler}before FIRST after {filler}LAST"
    first = text.index("FIRST")
    pieces = excerpt(text, [(first, first + 5), (len(text) - 4, len(text))])
    shown = "".join(piece for piece, _ in pieces)
    assert [piece for piece, marked in pieces if marked] == ["FIRST", "LAST"]
    assert "before FIRST after" in shown and shown.count("[…]") == 2 and len(shown) < 2500


def test_an_excerpt_is_bounded_whatever_the_spans():
    text = "x" * 1_000_000
    for spans in [(0, len(text))], [(at, at + 90) for at in range(0, len(text), 100)], []:
        assert 1000 < sum(len(piece) for piece, _ in excerpt(text, spans)) < 4500
