"""Where a message starts: at a block of headers, or under a line such as "On ..., Ann wrote:"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ray_summ.text.markup.runs import Span

# What mail programs call each header, in the languages that they are most used in.
_LABELS = {
    "from": "from,von,de,van,da,od,fra,från,lähettäjä,kimden,от,від,发件人,差出人,보낸 사람",
    "to": "to,an,à,a,para,pour,aan,do,til,till,komu,kime,кому,收件人,宛先,받는 사람",
    "sent": "sent,gesendet,envoyé,enviado,enviado el,enviada em,verzonden,inviato,wysłano,sendt,"
    "skickat,отправлено,发送时间,送信日時,보낸 날짜",
    "date": "date,datum,fecha,data,dato,tarih,дата,日期",
    "subject": "subject,betreff,objet,sujet,asunto,assunto,onderwerp,oggetto,temat,emne,ämne,"
    "aihe,konu,předmět,тема,主题,件名,제목",
    "other": "cc,bcc,kopie,копия,抄送,importance,sensitivity,attachments,organization,sender,"
    "received,references,newsgroups",
}
_FIELDS = {label: field for field, labels in _LABELS.items() for label in labels.split(",")}
_FIELD = re.compile(
    r"(?P<indent>[ \t]*+)\**+(?P<label>[^\W\d][\w.-]{0,75}+(?: \w{1,20}+){0,2}+)[ \xa0]?\**[:：]"
    r"\**[ \t\xa0]*+(?P<value>[^\r\n]*+)"
)
_FOLD = re.compile(r"(?:\r?\n[ \t]++[^\r\n]++)++")
_WRAP = re.compile(r"(?<=[,;])[ \t]*+\r?\n[^\r\n:]++(?!:)|\r?\n[^\r\n:]++(?=\r?\n\S++ ?:|(?<=>))")
_BREAK = re.compile(r"(?:[ \t]*+\r?\n)*+")
MBOX_LINE = r"From (?:-?|\S++ +[A-Z][a-z]{2},? [^\r\n]{0,30}\d:\d\d\b[^\r\n]{0,40}) *+\r?\n"
_TOP = re.compile(rf"\ufeff?(?:\s*\n)?(?:{MBOX_LINE})?")
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+\.[\w.-]+")
_CLOCK = re.compile(r"\d[:：]\d\d")
_DATE = re.compile(r"\b(?:19|20)\d\d(?!\d)|\d\d?[/.]\d\d?[/.]\d\d")
# Patterns that open on a line break are many times quicker to search for than those on "^".
_LABELLED = re.compile(rf"\n[ \t*]*+(?i:{'|'.join(_FIELDS)})[ \xa0]?\**[:：]")
_HINT = re.compile(r"\n(?:(?<=[:：]\n)|(?<=[:：]\s\n)|---|[^\n:：]{1,12}+[:：])")
# With no address and no quotation, it takes "From:" or three short labels in a row.
_HEADER_HINT = re.compile(r":(?:.{1,200}+\n.{1,14}?:.{1,200}+\n.{1,14}?:|(?<=\nFrom:))")
# "-----Original Message-----", a rule, or "Begin forwarded message:".
_DIVIDER = re.compile(r"[ \t]*(?:[-_]{3,}[^\n]*[-_]{2}|[^\n:]{1,40}[ \xa0]?:)\s*")
_LONE_DIVIDER = re.compile(
    r"^ ?-{3,}+[^\n]{1,100}--[ \t\r]*$|^[^\n:>]{1,40}+:(?=\s*\n> ?\w+ ?: )", re.MULTILINE
)
FORWARD = re.compile(
    r"forward|weitergeleit|transf[ée]r|réexpédi|reenviad|encaminhad|inoltrat|doorgestuurd"
    r"|vidarebefordr|videresendt|przekazan|пересыла|переадресов|转发|転送",
    re.IGNORECASE,
)
_WROTE = re.compile(
    r"\b(?:wrote|writes|schrieb|a\s+écrit|escribió|escreveu|ha\s+scritto|schreef|skrev|kirjoitti"
    r"|(?:het volgende )?geschreven|(?:napisał|napsal|написал)(?:\(.{1,2}\)|\w?)|pisze|пишет|yazdı)"
    r"|写道|寫道|님이 작성"
)
_ENDS_IN_COLON = re.compile(r"[:：][ \t]*+$", re.MULTILINE)
QUOTE_BELOW = re.compile(r"\s*\n(?= ?>)")
_UP_TO_TIME = re.compile(
    r".*(?:\d[:：]\d\d|\b\d{4}\b|\d/\d\d)"
    r"(?:\s?(?:[AaPp]\.?[Mm]\b\.?|Uhr|\(?(?:UTC|[A-Z]{1,3}T)\b\)?))*",
    re.DOTALL,
)
_BEFORE_NAME = re.compile(r"""[\s,，"'*<>]*""")
# An article would spell a weekday out, and a date too.
_MACHINE_DATE = re.compile(r"\A\w+ \w{2,3}\.?, |\d[/.:：-]\d\d")
_FENCED = re.compile(r"^```[^\n`]*+\n(?:(?!```)[^\n]*+\n)*+```", re.MULTILINE)
_LONGEST_ATTRIBUTION = 300
_MOST_UNKNOWN = 3
"""Headers in a row whose labels may be in no list."""


class Opening(NamedTuple):
    start: int
    end: int
    sender: Span = (0, 0)
    fields: dict[str, Span] = {}  # noqa: RUF012
    """The headers, in order. An attribution has none."""
    divider: str = ""
    """The line above the headers, if it sets them off."""


def top_headers(text: str) -> Opening | None:
    """Raw or pasted. One header may be enough here."""
    fields, end = _fields(text, _skip(_TOP, text, 0))
    if not fields:
        return None
    addressed = any(_ADDRESS.search(text, *fields[key]) for key in ("from", "to") if key in fields)
    raw = fields.keys() & {"mime-version", "message-id", "content-transfer-encoding"}
    subject_line = (
        list(fields) == ["subject"] and text.count("\n", end, _skip(_BREAK, text, end)) > 1
    )
    if addressed or raw or subject_line or _are_of_mail(text, fields):
        return Opening(0, end, _name(text, *fields.get("from", (0, 0))), fields)
    return None


def has_earlier_message(text: str) -> bool:
    """For a text with no headers, where an article may quote a mail or say who wrote what."""
    marked = "@" in text or ">" in text or "：" in text
    if not (_HINT if marked else _HEADER_HINT).search(text):
        return False
    text = masked(text.replace("\r\n", "\n"))
    ends_quoted = text.rstrip().rpartition("\n")[2].startswith(">")
    for each in openings(text, in_mail=False):
        line = text[each.start : each.end]
        if each.fields or each.divider:
            signs = [not each.divider.endswith(":"), FORWARD.search(each.divider)]
        else:
            signs = [
                _ADDRESS.search(line),
                _MACHINE_DATE.search(line),
                ends_quoted and line[:3] == "On ",
            ]
        if any(signs):
            return True
    return False


def masked(text: str) -> str:
    """Without its fenced code, which may hold anything. Offsets stay as they are."""
    return _FENCED.sub(lambda found: "?" * len(found[0]), text)


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at


def openings(text: str, in_mail: bool) -> list[Opening]:
    """Those below the top. `in_mail` says that the text is known to be a mail."""
    found = sorted(
        [*_header_blocks(text), *_dividers(text), *_attributions(text, in_mail)],
        key=lambda each: each.start,
    )
    kept: list[Opening] = []
    for each in found:
        if not kept or each.start >= kept[-1].end:
            kept.append(each)
    return kept


def _header_blocks(text: str) -> Iterator[Opening]:
    at = 0
    while label := _LABELLED.search(text, at):
        first = label.start() + 1
        fields, end = _fields(text, first)
        at = max(end, label.end())
        if _are_of_mail(text, fields):
            start, above = _line_above(text, first)
            if not (_DIVIDER.fullmatch(above) or re.match(MBOX_LINE, above)):
                start, above = first, ""
            elif above.rstrip()[-1] == ":" and not FORWARD.search(above):
                start = first  # The author's own words.
            yield Opening(start, end, _name(text, *fields["from"]), fields, above.strip())


def _dividers(text: str) -> Iterator[Opening]:
    """Those with no sender's header right below them."""
    for found in _LONE_DIVIDER.finditer(text) if "--" in text or ">" in text else ():
        if FORWARD.search(found[0]) or "original message" in found[0].lower():
            fields, end = _fields(text, _skip(_BREAK, text, found.end()))
            yield Opening(
                found.start(), end if fields else found.end(), (0, 0), fields, found[0].strip()
            )


def _line_above(text: str, at: int) -> tuple[int, str]:
    """The nearest that is not blank, with the space below it."""
    near = max(at - _LONGEST_ATTRIBUTION, 0)
    start = near + text[near:at].rstrip().rfind("\n") + 1
    return (start, text[start:at]) if start > near or not near else (at, "")


def _fields(text: str, at: int) -> tuple[dict[str, Span], int]:
    """The headers that start here, and their end. Labelled lines of a body may follow them."""
    fields: dict[str, Span] = {}
    end, stop, unknown = at, at, 0
    while (line := _FIELD.match(text, at)) and unknown <= _MOST_UNKNOWN:
        label = line["label"].lower()
        field = _FIELDS.get(label) or (label if "-" in label and " " not in label else None)
        if text.count("\n", stop, at) > 1 and (label not in _FIELDS or field in fields):
            break
        stop = line.end()
        # Pasted headers may all be indented, and wrapped with no indent.
        while more := (not line["indent"] and _FOLD.match(text, stop)) or _WRAP.match(text, stop):
            stop = more.end()
        at = _skip(_BREAK, text, stop)
        unknown = 0 if field else unknown + 1
        if field:
            fields.setdefault(field, (line.start("value"), stop))
            end = stop
    return fields, end


def _are_of_mail(text: str, fields: dict[str, Span]) -> bool:
    """A journey has "From:", "To:" and "Date:" too."""
    if "from" not in fields or len(fields) < 2:
        return False
    if "subject" in fields or "sent" in fields or ("date" in fields and "to" not in fields):
        return True
    return bool(fields.keys() & {"to", "date", "other"} and _ADDRESS.search(text, *fields["from"]))


def _attributions(text: str, in_mail: bool) -> Iterator[Opening]:
    for colon in _ENDS_IN_COLON.finditer(text):
        start, end = _attribution_start(text, colon.start()), colon.end()
        line = text[start:end]
        # Apple Mail puts it inside the quotation, whose first line it then is.
        quoted = line.startswith(">")
        if len(line) > _LONGEST_ATTRIBUTION or (quoted and _line_above(text, start)[1][:1] == ">"):
            continue
        if _is_attribution(line, bool(QUOTE_BELOW.match(text, end)), in_mail):
            yield Opening(start, end, _author(text, start, end))


def _is_attribution(line: str, above_quote: bool, in_mail: bool) -> bool:
    """It is known by a date, an address and a verb; by fewer of these above a quotation."""
    address, verb = "@" in line and bool(_ADDRESS.search(line)), bool(_WROTE.search(line))
    if not (address or verb):
        return False
    dated, timed = bool(_DATE.search(line)), bool(_CLOCK.search(line))
    mailbox_last = address and line.rstrip(":： \t").endswith(">")
    if above_quote:
        return mailbox_last or (
            verb and (address or dated or timed or in_mail or line[:3] == "On ")
        )
    bare = mailbox_last and "\n" not in line  # With no verb, a date above may be anything's.
    return dated and ((verb and address) or (timed and (bare or (verb and in_mail))))


def _attribution_start(text: str, colon: int) -> int:
    """One that is wrapped starts on a line above, which then has the date."""
    near = max(colon - _LONGEST_ATTRIBUTION - 1, 0)
    lines = text[near:colon].split("\n")
    start = colon - len(lines[-1])
    if not _DATE.search(lines[-1]):
        at = start
        for line in lines[-2:-4:-1]:
            at -= len(line) + 1
            if (
                not line.strip()
                or line.startswith(">")
                or (line[-1] in ".!?" and not _CLOCK.search(line))
            ):
                break
            if _DATE.search(line):
                return at
    return start


def _author(text: str, start: int, end: int) -> Span:
    """The name stands before the address, or else beside the verb, and after any date."""
    if address := _ADDRESS.search(text, start, end):
        end = address.end()
    elif verb := _WROTE.search(text, start, end):
        after = _UP_TO_TIME.match(text, verb.end(), end)
        if after or not text[verb.end() : end].strip(":： \xa0"):
            end = verb.start()
    stop = address.start() if address else end
    for before in (_UP_TO_TIME.match, _WROTE.search):
        if found := before(text, start, stop):
            start = found.end()
    return _name(text, start, end)


def _name(text: str, start: int, end: int) -> Span:
    """Of a mailbox, such as `"Lee, Ann" <ann@example.com>`."""
    end = min(end, start + _LONGEST_ATTRIBUTION)
    begin = min(_skip(_BEFORE_NAME, text, start), end)
    name = re.split(r"[<>(\[]| on \d", text[begin:end])[0].rstrip(" \t\r\n\xa0,\"'*:：")
    return begin, begin + len(name)
