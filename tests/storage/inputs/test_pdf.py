import multiprocessing
import random
import zlib

import pytest

import ray_summ
from ray_summ.storage.inputs import CorruptInput
from ray_summ.storage.inputs.pdf import process
from tests.pipeline.corpus import Site
from tests.storage.inputs.test_documents import SAVED, row_of

pytest.importorskip("pypdfium2")

CLEAN = (SAVED / "report.txt").read_text().strip()
FULL = "The council voted on Monday to close the old bridge for"


def at(y, text, x=72, size=10, turn="1 0 0 1"):
    """A line, whose y runs down from the top of the page."""
    return f"BT /F {size} Tf {turn} {x} {792 - y} Tm ({text}) Tj ET\n"


def lines(y, *texts, **options):
    return "".join(at(y + 12 * n, text, **options) for n, text in enumerate(texts))


def pdf(*pages, trailer=""):
    """With no table of offsets, which PDFium rebuilds."""
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]{font}>>".encode(),
    ]
    for page in pages:
        packed = zlib.compress(page.encode("latin-1"))
        objects += [
            b"<</Type/Page/Parent 2 0 R/Contents %d 0 R>>" % (len(objects) + 2),
            b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (len(packed), packed),
        ]
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + f"trailer<</Root 1 0 R{trailer}>>\n%%EOF\n".encode()


def paragraphs(folder, *pages):
    return row_of(folder, "x.pdf", pdf(*pages)).split("\n\n")


@pytest.mark.parametrize("tool", ["chromium", "groff", "libreoffice", "pdflatex"])
def test_a_pdf_gives_the_clean_text(tmp_path, tool):
    text = row_of(tmp_path, "x.pdf", (SAVED / f"{tool}.pdf").read_bytes())
    assert text.replace("-\n", "") == CLEAN


def test_a_sentence_goes_on_past_a_footnote_and_a_page_number(tmp_path):
    first = lines(600, FULL, FULL) + at(690, "See the minutes.", size=8) + at(750, "17", 300)
    second = at(72, "Easter, as planned.") + at(750, "18", 300)
    assert paragraphs(tmp_path, first, second) == [
        f"{FULL} {FULL} Easter, as planned.",
        "See the minutes.",
    ]


def test_a_heading_at_the_foot_of_a_page_is_neither_dropped_nor_joined(tmp_path):
    first = lines(600, FULL, "a week.") + at(720, "Costs")
    assert paragraphs(tmp_path, first, at(72, "It is dear."))[1:] == ["Costs", "It is dear."]


def test_short_items_with_no_stops_are_paragraphs(tmp_path):
    page = lines(200, FULL, "a week.") + lines(240, "Buy more wire", "Hire a ferry", x=90)
    assert paragraphs(tmp_path, page)[1:] == ["Buy more wire", "Hire a ferry"]


def test_a_hyphen_at_a_line_end_is_left_for_mending(tmp_path):
    page = lines(200, f"{FULL} corr-", f"osion. {FULL[:-4]} re-")
    assert paragraphs(tmp_path, page, at(72, "pairs.")) == [
        f"{FULL} corr-\nosion. {FULL[:-4]} re-\npairs."
    ]


def test_superscripts_stamps_and_tables_do_not_pass_for_prose(tmp_path):
    page = at(200, "It took 10") + at(196, "6", 132, 7) + at(200, "bolts.", 142)
    page += at(196, "2", 178, 7) + at(500, "DRAFT", 200, 60, ".7 .7 -.7 .7")
    page += at(300, "Ferries") + at(300, "2", 300) + at(312, "Buses") + at(312, "9", 300)
    assert paragraphs(tmp_path, page) == ["It took 10⁶ bolts.", "Ferries\t2", "Buses\t9"]


def test_columns_that_are_drawn_a_row_at_a_time_are_read_one_after_the_other(tmp_path):
    rows = [f"{'word ' * 6}{letter}" for letter in "abcdefgh"]
    page = "".join(at(200 + 12 * n, rows[n]) + at(200 + 12 * n, rows[n + 4], 280) for n in range(4))
    assert paragraphs(tmp_path, page) == [" ".join(rows)]


def test_words_that_are_struck_out_are_left_out_and_others_near_a_rule_stay(tmp_path):
    page = at(200, "It is not so, and it fellrose by far.")
    strikes = "108 594.5 18 .5 re f 198 594.5 24 .5 re f "
    others = "72 590 30 .5 re f 0 594.5 600 .5 re f"
    assert paragraphs(tmp_path, page + strikes + others) == ["It is so, and it rose by far."]


def test_headers_go_and_sentences_that_are_alike_stay(tmp_path):
    names = ["Bridges"] * 3 + ["Ferries"]
    pages = [at(60, name) + at(100, f"Costs rose by {n}%.") for n, name in enumerate(names, 5)]
    assert paragraphs(tmp_path, *pages) == [f"Costs rose by {n}%." for n in range(5, 9)]


def test_no_line_of_the_body_is_lost_whatever_its_layout(tmp_path):
    chance = random.Random(0)
    for _ in range(10):
        words = iter(f"{chance.choice('aA')}{'x' * (n % 7)}{n}z" for n in range(300))
        rows = [[f"{next(words)}{chance.choice(['', '.'])}" for _ in range(30)] for _ in range(3)]
        pages = [
            "".join(
                at(140 + 16 * n + chance.randrange(4), word, chance.choice([72, 90]), size)
                for n, (word, size) in enumerate((w, chance.choice([8, 10, 14])) for w in page)
            )
            for page in rows
        ]
        found = " ".join(paragraphs(tmp_path, *pages)).split()
        assert sorted(found) == sorted(word for page in rows for word in page)


def test_a_scan_and_an_encrypted_pdf_fail_in_their_rows(tmp_path):
    assert "needs OCR" in row_of(tmp_path, "x.pdf", pdf("0 0 100 100 re f"))
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
    assert "is encrypted" in row_of(tmp_path, "x.pdf", pdf(at(200, "Secret."), trailer=lock))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<html>Not found</html>", "no PDF"),
        (pdf(at(200, "Rain."))[:-20], "half written"),
        (b"%PDF-1.4\nnothing\n%%EOF", "Data format error"),
    ],
    ids=["other", "cut", "broken"],
)
def test_a_damaged_pdf_is_an_unreadable_file(tmp_path, data, cause):
    with pytest.raises(CorruptInput, match=f"x.pdf: .*{cause}"):
        row_of(tmp_path, "x.pdf", data)


def test_a_pdf_that_ends_pdfium_costs_only_itself(tmp_path, monkeypatch):
    from ray_summ.storage.inputs.pdf import process

    (script := tmp_path / "dies.py").write_text("import sys; sys.stdin.buffer.read(1)")
    process._child.cache_clear()
    with monkeypatch.context() as patch, pytest.raises(CorruptInput, match="time or memory"):
        patch.setattr(process, "_SCRIPT", script)
        paragraphs(tmp_path, at(200, "Rain."))
    assert paragraphs(tmp_path, at(200, "Rain.")) == ["Rain."]


def test_on_a_nightly_run_a_scan_is_a_failed_row_and_a_cut_off_pdf_keeps_its_row(tmp_path):
    site = Site(tmp_path)
    for name in ("groff.pdf", "pandoc.docx", "report.txt"):
        site.input.write(name, (SAVED / name).read_bytes())
    site.input.write("scan.pdf", pdf(""))
    options = {"max_words": 30, "keep_column": ["text"]}
    assert site.run(**options)["failed_files"]["causes"] == {}
    before = site.table().to_pylist()
    [clean] = ray_summ.load("lead", max_words=30).summarize([CLEAN])
    assert [row["summary"] for row in before] == [clean.text] * 3 + [""]
    for row in before[:3]:
        pieces = [row["text"][span["start"] : span["end"]] for span in row["source_spans"]]
        assert " ".join(pieces).replace("-\n", "").split() == clean.text.split()
    site.input.write("groff.pdf", (SAVED / "groff.pdf").read_bytes()[:9000])
    assert site.run(**options)["failed_files"]["rows_kept"] == 1
    assert site.table().sort_by("id").to_pylist() == before


def test_a_process_that_is_forked_while_a_pdf_is_read_can_read_its_own(tmp_path):
    fork = multiprocessing.get_context("fork").Process(
        target=paragraphs, args=(tmp_path, at(72, "It is dear."))
    )
    with process._one_at_a_time:
        fork.start()
    fork.join(60)
    fork.kill()
    assert fork.exitcode == 0


def test_the_reported_cpu_time_has_that_of_the_child(tmp_path, monkeypatch):
    monkeypatch.setattr("time.process_time", float)
    site = Site(tmp_path)
    site.input.write("a.pdf", pdf(at(72, "It is dear.")))
    assert site.run()["throughput"]["core_seconds"] > 0
