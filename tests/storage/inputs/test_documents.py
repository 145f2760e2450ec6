"""Files that are one row each. saved/ holds one model-written text, as several tools saved it."""

import gzip
import io
import zipfile
from pathlib import Path

import pytest

from ray_summ import UserError
from ray_summ.storage.inputs import ROW_ERROR, CorruptInput, list_inputs, listing, read_all, split

SAVED = Path(__file__).parent / "saved"
W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def row_of(folder, name, data):
    (folder / name).write_bytes(data)
    [table] = read_all(folder / name, ["text", ROW_ERROR])
    [row] = table.to_pylist()
    return row[ROW_ERROR] or row["text"]


def word(body, prolog=""):
    styles = '<w:style w:styleId="Zitat"><w:name w:val="Quote"/></w:style>'
    link = '<Relationship Type="http://x/officeDocument" Target="/word/main.xml"/>'
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", f"<Relationships>{link}</Relationships>")
        archive.writestr("word/styles.xml", f'<w:styles xmlns:w="{W}">{styles}</w:styles>')
        archive.writestr("word/main.xml", f'{prolog}<w:document xmlns:w="{W}">{body}</w:document>')
    return file.getvalue()


def tag(name, *parts):
    return f"<w:{name}>{''.join(parts)}</w:{name}>"


def run(text, look=""):
    return tag("r", tag("rPr", look), tag("t", text))


def p(*parts):
    return tag("p", *(part if part.startswith("<") else run(part) for part in parts))


def table_row(*cells):
    return tag("tbl", tag("tr", *(tag("tc", cell) for cell in cells)))


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ("", "utf-8"),
        ('<meta charset="iso-8859-1">', "cp1252"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=macintosh">', "mac_roman"),
        ('<?xml version="1.0" encoding="windows-1250"?>', "cp1250"),
        ('<meta charset="utf-8">', "utf-16"),
    ],
)
def test_a_page_is_decoded_as_it_declares(tmp_path, head, encoding):
    page = f"{head}\n<p>The café is “open”.</p>"
    assert row_of(tmp_path, "x.HTM", page.replace("\n", "\r\n").encode(encoding)) == page
    assert row_of(tmp_path, "x.html.gz", gzip.compress(page.encode(encoding))) == page


@pytest.mark.parametrize("name", ["pandoc.docx", "libreoffice.docx"])
def test_a_word_document_gives_the_clean_text(tmp_path, name):
    text = row_of(tmp_path, name, (SAVED / name).read_bytes())
    assert text == (SAVED / "report.txt").read_text().strip()


RAISED = '<w:vertAlign w:val="superscript"/>'


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (p("It ", tag("del", run("fell")), tag("ins", run("rose")), "."), "It rose."),
        (p(tag("moveFrom", run("A. ")), "B. ", tag("moveTo", run("A."))), "B. A."),
        (p(tag("pPr", tag("rPr", "<w:del/>")), "It ") + p("rose."), "It rose."),
        (p("It is ", run("not", "<w:strike/>"), run("x", "<w:vanish/>"), " so."), "It is so."),
        (p(run("Kept.", '<w:strike w:val="0"/>')), "Kept."),
        (p("See ", tag("hyperlink", run("this")), tag("r", tag("instrText", "REF"))), "See this"),
        (tag("sdt", tag("sdtContent", p("Filled in."))), "Filled in."),
        (tag("sdt", tag("sdtPr", "<w:showingPlcHdr/>"), p("Click here.")) + p("A."), "A."),
        (table_row(p("Left."), p("Right") + table_row(p("Inner."))), "Left.\n\nRight\n\nInner."),
        (table_row(p("Ferries"), p("2")), "Ferries\t2"),
        (
            p("A.", tag("r", tag("txbxContent", p("Box.")), tag("Fallback", p("Box.")))),
            "A.\n\nBox.",
        ),
        (p(tag("pPr", '<w:pStyle w:val="Zitat"/>'), "We won."), "“We won.”"),
        (p("10", run("6", RAISED), " came.", run("2", RAISED)), "10⁶ came."),
        (p(""), "the document has no text; pictures need OCR first"),
    ],
)
def test_a_word_document_reads_as_with_its_changes_accepted(tmp_path, body, text):
    assert row_of(tmp_path, "x.docx", word(body)) == text


def test_an_encrypted_word_document_fails_in_its_row(tmp_path):
    assert "encrypted" in row_of(tmp_path, "x.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: word(p("A."))[:-30], "not a zip file"),
        (lambda: word("<w:p>"), "mismatched tag"),
        (lambda: word("<w:p/>" * 1_000_000), "decompression bomb"),
        (lambda: word("<w:sdt>" * 5000), "nested over 200 deep"),
        (lambda: word(p("&x;"), '<!DOCTYPE d [<!ENTITY x SYSTEM "other.txt">]>'), "entities"),
    ],
)
def test_a_damaged_or_hostile_word_document_is_an_unreadable_file(tmp_path, make, cause):
    with pytest.raises(CorruptInput, match=f"x.docx: .*{cause}"):
        row_of(tmp_path, "x.docx", make())


def test_planning_opens_no_document(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "find_spec", lambda name: True)
    for name in ("a.pdf", "b.docx", "c.html"):
        (tmp_path / name).write_bytes(b"x" * 100)
    files = list_inputs(tmp_path)
    for file in tmp_path.iterdir():
        file.unlink()
    assert [[piece.text_bytes for piece in split(file, 10)] for file in files] == [[100]] * 3


def test_a_missing_extra_is_named_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "find_spec", lambda name: None)
    (tmp_path / "a.pdf").write_bytes(b"x")
    with pytest.raises(UserError, match=r"a.pdf needs pypdfium2.*pip install '.\[documents\]'"):
        list_inputs(tmp_path)
