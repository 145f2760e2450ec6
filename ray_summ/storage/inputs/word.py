"""A Word document is one row: the text of its body as it reads with all changes accepted.

The XML is read directly. python-docx gives no text for insertions, content controls or text boxes,
and it expands every part of the archive, where this expands the body and the styles.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from posixpath import dirname, join
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ray_summ.storage.inputs import streams, typeset
from ray_summ.storage.inputs.files import Batch, InputFile, Piece
from ray_summ.storage.inputs.plain_text import columns, one_row, split

__all__ = ["columns", "read", "split"]

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "the document is encrypted, or is an old .doc: save it as .docx with no password"
_MAX_XML_BYTES = 128 << 20
_FREE_XML_BYTES = 4 << 20
_MAX_DEPTH = 200
# Deleted text, a drawing's copy for old readers, the reading above a word, settings, and a text
# box, which is read on its own.
_LEFT_OUT = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr", "sdtPr", "txbxContent"}
_UNSEEN = ("strike", "dstrike", "vanish")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# By Word's own names for its styles, which no translation changes, and LibreOffice's.
_QUOTATION = re.compile(r"(intense )?quot(e|ations)|block (text|quotation)", re.IGNORECASE)
_CONTENTS = re.compile(r"(toc|contents) (\d|heading)", re.IGNORECASE)
_SPACES = re.compile(" {2,}")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, RuntimeError, ValueError)


def read(piece: Piece, names: Sequence[str]) -> Iterator[Batch]:
    file = piece.file
    if (data := streams.whole(file)).startswith(_COMPOUND_FILE):
        yield one_row(file, None, _ENCRYPTED)
        return
    try:
        body, styles = _parts(file, zipfile.ZipFile(io.BytesIO(data)))
    except (*_DAMAGE, ElementTree.ParseError) as error:
        raise file.corrupt(f"cannot be read as a Word document ({error}).") from None
    text = "\n\n".join(_Body(styles).paragraphs(body))
    yield one_row(file, text, None if text else "the document has no text; pictures need OCR first")


def _parts(file: InputFile, archive: zipfile.ZipFile) -> tuple[Element, Element]:
    links = {
        link.get("Type", "").rpartition("/")[2]: link.get("Target", "").lstrip("/")
        for link in _tree(file, archive, "_rels/.rels")
    }
    main = links["officeDocument"]
    styles = join(dirname(main), "styles.xml")
    has_styles = styles in archive.namelist()
    return _tree(file, archive, main), _tree(file, archive, styles) if has_styles else Element("")


def _tree(file: InputFile, archive: zipfile.ZipFile, name: str) -> Element:
    """Without namespaces, which differ between Word's strict and usual forms."""
    member = archive.getinfo(name)  # No more than its stated size is ever read.
    if member.file_size > max(_FREE_XML_BYTES, streams.MAX_EXPANSION * file.size):
        raise file.corrupt(streams.EXPANDS)
    if member.file_size > _MAX_XML_BYTES:
        raise file.corrupt(f"its XML is longer than the limit of {_MAX_XML_BYTES >> 20} MiB.")
    parser = ElementTree.XMLParser(target=_Builder())
    with archive.open(member) as source:
        return ElementTree.parse(source, parser).getroot()


class _Builder(ElementTree.TreeBuilder):
    depth = 0

    def start(self, tag: str, attributes: dict[str, str]) -> Element:
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise ValueError(f"it is nested over {_MAX_DEPTH} deep")
        local = {key.rpartition("}")[2]: value for key, value in attributes.items()}
        return super().start(tag.rpartition("}")[2], local)

    def end(self, tag: str) -> Element:
        self.depth -= 1
        return super().end(tag.rpartition("}")[2])

    def doctype(self, *declared: str) -> None:
        raise ValueError("it declares XML entities, which Word never does")


class _Body:
    def __init__(self, styles: Element) -> None:
        self.styles = {style.get("styleId", ""): style for style in styles.iter("style")}

    def paragraphs(self, parent: Element) -> Iterator[str]:
        """In reading order. A text box comes after the paragraph that it is anchored in."""
        carried = ""
        for element in _outermost(parent, {"p", "tr"}):
            if element.tag == "tr":
                yield from self._row(element)
                continue
            carried += "".join(map(self._run, _outermost(element, {"r"})))
            if element.find("pPr/rPr/del") is None:  # Deleting its mark joins it to the next.
                yield from self._styled(carried.strip(), element)
                carried = ""
            for box in _outermost(element, {"txbxContent"}):
                yield from self.paragraphs(box)
        if carried.strip():
            yield carried.strip()

    def _styled(self, text: str, paragraph: Element) -> Iterator[str]:
        style = _value(self.styles.get(_value(paragraph, "pPr/pStyle")), "name")
        text = _SPACES.sub(" ", typeset.without_note_marks(text))
        if text and not _CONTENTS.fullmatch(style):
            yield f"“{text}”" if _QUOTATION.fullmatch(style) and text[0].isalnum() else text

    def _row(self, row: Element) -> list[str]:
        """A row of data stays one line. A table that lays out prose gives its paragraphs."""
        if row.find("trPr/del") is not None:
            return []
        cells = [list(self.paragraphs(cell)) for cell in _outermost(row, {"tc"})]
        texts = [text for cell in cells for text in cell]
        if any(len(cell) > 1 for cell in cells) or any(map(typeset.ends_sentence, texts)):
            return texts
        return ["\t".join(texts)] if texts else []

    def _run(self, run: Element) -> str:
        style = self.styles.get(_value(run, "rPr/rStyle"))
        if any(_is_on(run, style, name) for name in _UNSEEN):
            return ""
        parts = _outermost(run, {"t", *_CHARACTERS})
        text = "".join(_CHARACTERS.get(part.tag) or part.text or "" for part in parts)
        is_raised = _value(run, "rPr/vertAlign") == "superscript"
        return typeset.raised(text) if is_raised else text


def _outermost(parent: Element, tags: set[str]) -> Iterator[Element]:
    """Through whatever wraps them: links, insertions, content controls, fields."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _LEFT_OUT and not _is_prompt(child):
            yield from _outermost(child, tags)


def _is_prompt(element: Element) -> bool:
    """A content control that still says "Click here to enter text"."""
    return element.tag == "sdt" and element.find("sdtPr/showingPlcHdr") is not None


def _is_on(run: Element, style: Element | None, name: str) -> bool:
    for owner in (run, style):
        if owner is not None and (flag := owner.find(f"rPr/{name}")) is not None:
            return flag.get("val") not in ("0", "false", "off")
    return False


def _value(element: Element | None, path: str) -> str:
    found = None if element is None else element.find(path)
    return "" if found is None else found.get("val", "")
