"""From a raw message to the text that a mail program shows: a few headers, and the body."""

import binascii
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from email import message_from_string
from email.message import Message
from typing import Any

from ray_summ.text.markup import html
from ray_summ.text.markup.blocks import Kind, UnreadableText
from ray_summ.text.markup.mail.openings import MBOX_LINE, top_headers
from ray_summ.text.markup.rewriting import part, replaced
from ray_summ.text.markup.runs import Run, Traced, edited

MAX_DEPTH = 30
_MAX_HEADER = 100_000
"""Characters of one header that are read: the standard library takes quadratic time on them."""
_SHOWN = ("From", "To", "Date", "Subject", "Message-ID")
_NEXT_MESSAGE = re.compile(rf"\n\r?\n(?={MBOX_LINE})")
_LINE_END = re.compile(r"\r\n?")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_QUOTED_PRINTABLE = re.compile(
    r"(?P<bytes>(?:=[0-9A-Fa-f]{2})+)|(?P<wrap>=[ \t]*(?:\r?\n|\Z))|[^=]+|="
)
_NOT_BASE64 = re.compile(r"[^A-Za-z0-9+/]")
# RFC 3676: a line that ends in a space goes on in the next, if that is quoted as deeply.
_FLOWED = re.compile(r"^(>*+) ?+(?!-- $)[^\n]*[ ](?=(\n\1(?!>) ?+)(?!-- $)[^\n])", re.MULTILINE)
_STRUCK_OUT = re.compile(r"<(?:s|del|strike)[\s>]|line-through")
_STUB_WORDS = 40
_SIGNATURE = re.compile(r"""(?=<div [^<>]{0,100}?class=["']gmail_signature["'])""")


class Part(Message):
    """A part as it lies in the source. Bytes that are not yet decoded are surrogate escapes."""

    def __init__(self) -> None:
        super().__init__()
        self.depth = 0
        self.body, self.start = "", 0
        self.places: dict[str, tuple[str, int]] = {}
        """Each header's value, and where it starts."""

    def attach(self, payload: Any) -> None:
        payload.depth = self.depth + 1
        if payload.depth > MAX_DEPTH:
            raise UnreadableText(f"the mail's parts are nested more than {MAX_DEPTH} deep")
        super().attach(payload)

    def set_payload(self, payload: Any, charset: Any = None) -> None:
        self.body = payload if isinstance(payload, str) else ""
        super().set_payload(payload)

    def set_raw(self, name: str, value: str) -> None:
        super().set_raw(name, value[:_MAX_HEADER])

    def header(self, name: str) -> str | None:
        """Decoded, on one line. Raw bytes are taken to be in the charset of the body."""
        if name.lower() not in self.places:
            return None
        value, _ = self.places[name.lower()]
        return decoded_words(value if value.isascii() else _decoder(self)(value))


def parse(source: str, start: int = 0, end: int | None = None) -> Part:
    """The parser keeps headers and bodies as they are written, so they can be found again."""
    message: Any = message_from_string(source[start:end], Part)
    for each in message.walk():
        for name, value in each.raw_items():
            start = max(start, source.find(value, start, end))
            each.places.setdefault(name.lower(), (value, start))
            start += len(value)
        if each.body:
            each.start = max(start, source.find("\n" + each.body, start, end) + 1)
            start = each.start + len(each.body)
    return message


def decoded_words(value: str) -> str:
    """A header's text, with its "=?utf-8?q?...?=" decoded."""
    if "=?" in value:
        from email.policy import default

        with suppress(UnicodeError):  # It decodes to half of a character.
            value = str(default.header_factory("Subject", " ".join(value.split())))
    return " ".join(value.split())


def as_pasted(source: str) -> Traced:
    top = top_headers(source)
    if top and {"content-type", "content-transfer-encoding"} & top.fields.keys():
        starts = [found.end() for found in _NEXT_MESSAGE.finditer(source)]
        first = len(source) - len(source.lstrip("\ufeff \t\r\n"))
        messages = zip([first, *starts], [*starts, None], strict=True)
        return Traced(run for span in messages for run in shown(parse(source, *span)))
    whole = Traced([Run(source, 0, len(source))])
    end = top.end if top else 0
    body = _plain(part(whole, end), html.matches(source[end:]))
    return Traced([*_plain(part(whole, 0, end)).runs, Run.added("\n" * bool(top)), *body.runs])


def shown(message: Part) -> list[Run]:
    runs = []
    for name in _SHOWN:
        if value := message.header(name):
            raw, start = message.places[name.lower()]
            runs += [Run.added(f"{name}: "), Run(value, start, start + len(raw)), Run.added("\n")]
    for each in _texts(message):
        if each.is_multipart():
            runs.append(Run.added("\n---------- Forwarded message ----------\n"))
            runs += shown(_children(each)[0])
        else:
            runs += [Run.added("\n"), *_body(each).runs, Run.added("\n")]
    return runs


def _children(message: Part) -> list[Part]:
    return message.get_payload()  # type: ignore[return-value]


def _texts(message: Part) -> list[Part]:
    """The parts that hold the body, and any messages that it forwards."""
    kind = message.get_content_type()
    if kind == "message/rfc822":
        return [message] if message.is_multipart() else []
    if message.get_content_maintype() != "multipart":
        attached = message.get_content_disposition() == "attachment" or message.get_filename()
        return (
            [message]
            if kind in ("text/plain", "text/html") and not (attached and message.depth)
            else []
        )
    if not message.is_multipart():
        # An export may keep the headers of a mail whose parts it has made into text.
        if "\ncontent-type:" not in message.body.lower():
            return [message]
        if message.depth:
            return []
        raise UnreadableText("the mail is broken: its parts do not start at its MIME boundary")
    found = [texts for texts in map(_texts, _children(message)) if texts]
    if kind == "multipart/alternative" and found:
        return found[-1] if _says_more(found[-1][0], found[0][0]) else found[0]
    return [each for texts in found for each in texts]


def _says_more(rich: Part, plain: Part) -> bool:
    """The plain form cannot strike words out, and may only say "View this mail in a browser"."""
    if rich.get_content_type() != "text/html" or plain.get_content_type() != "text/plain":
        return False
    if _STRUCK_OUT.search(_decoded(rich).text):
        return True
    words = len(_decoded(plain).text.split())
    return words < _STUB_WORDS and len(_body(rich).text.split()) > 2 * words


def _body(message: Part) -> Traced:
    text = _plain(_decoded(message), message.get_content_subtype() == "html")
    if str(message.get_param("format")).lower() != "flowed":
        return text
    deleted = str(message.get_param("delsp")).lower() == "yes"
    joins = (Run("", each.start(2) - deleted, each.end(2)) for each in _FLOWED.finditer(text.text))
    return Traced(text.to_source(edited(text.text, joins)))


def _plain(text: Traced, is_html: bool = False) -> Traced:
    """HTML is written as a plain mail would be, with ">" before what it quotes."""
    if not is_html:
        return replaced(text, _LINE_END, "\n")
    if "-- " not in text.text:  # It is only marked, as some people write their message in it.
        text = replaced(text, _SIGNATURE, "<p>--</p>")
    runs = []
    for kind, own in html.fragment_blocks(text.text):
        if kind.is_prose:
            block = Traced(text.to_source(own))
            if kind == Kind.QUOTATION:
                block = replaced(block, re.compile("^", re.MULTILINE), "> ")
            runs += [*block.runs, Run.added("\n\n")]
    return Traced(runs)


def _decoded(message: Part) -> Traced:
    decode = _decoder(message)
    runs, start = [], message.start
    for piece, length in _pieces(message):
        runs.append(Run(decode(piece), start, start + length))
        start += length
    return Traced(runs)


def _pieces(message: Part) -> Iterator[tuple[str | bytes, int]]:
    """Each stretch of the body without its transfer encoding, and its length with it."""
    encoding = str(message.get("Content-Transfer-Encoding", "")).strip().lower()
    if encoding == "quoted-printable":
        for found in _QUOTED_PRINTABLE.finditer(message.body):
            escaped = binascii.a2b_qp(found["bytes"] or "")
            yield escaped if found.lastgroup else found[0], len(found[0])
    elif encoding == "base64":
        yield from _base64_lines(message.body)
    else:
        yield from ((line, len(line)) for line in _LINE.findall(message.body))


def _base64_lines(body: str) -> Iterator[tuple[bytes, int]]:
    """A line need not hold whole groups of four."""
    lines, left = _LINE.findall(body.rstrip()), ""
    for number, line in enumerate(lines, 1):
        digits = left + _NOT_BASE64.sub("", line)
        last = "=" in line or number == len(lines)
        whole = len(digits) - (len(digits) % 4 == 1 if last else len(digits) % 4)
        yield binascii.a2b_base64(digits[:whole] + "=="), len(line)
        left = "" if last else digits[whole:]


def _decoder(message: Part) -> Callable[[str | bytes], str]:
    """A charset's name means what it does to a browser: "iso-8859-1" has curly quotes, say."""
    import webencodings
    from turbohtml.detect import detect

    text: Any = next((each for each in message.walk() if not each.is_multipart()), message)
    charset = text.get_content_charset()
    with suppress(UnicodeEncodeError):  # It is decoded already, but for a stray surrogate.
        if not charset and not (data := text.get_payload(decode=True) or b"").isascii():
            charset = detect(data).encoding
    encoding = webencodings.lookup(charset or "") or webencodings.UTF8
    decoder = encoding.codec_info.incrementaldecoder("replace")

    def decode(piece: str | bytes) -> str:
        try:
            data = piece.encode("ascii", "surrogateescape") if isinstance(piece, str) else piece
        except UnicodeEncodeError:  # Whoever made the string has decoded it.
            return str(piece)
        return decoder.decode(data)

    return decode
