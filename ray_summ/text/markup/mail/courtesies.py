"""What stands around a message's own words: its greeting, sign-off, signature and notices.

A signature ends at the first sentence that stands apart from it, so a postscript stays.
"""

import re
from collections.abc import Iterator

from ray_summ.text.markup.runs import Span

_GREETING = re.compile(
    r"\s*(?i:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening)|hallo|liebe[rs]?"
    r"|guten \w+|sehr geehrte\w?|bonjour|salut|ch[eè]re?|hola|estimad\w+|olá|prezad\w+|ciao|gentile"
    r"|hej|здравствуйте|привет|добрый \w+|уважаем\w+)\b(?P<whom>[^\n]{0,60})\n"
)
_SIGN_OFF = re.compile(
    r"[ \t]*+(?i:(?:(?:with|all|the|many|very|kind\w*|warm\w*|best|thanks(?: and| &|,)|yours) )"
    r"{0,3}(?:regards|rgds|wishes|best|thx|cheers|sincerely(?: yours)?|yours|此致|敬具"
    r"|thank(?:s| you)(?: again| in advance| a lot| (?:so|very) much)?"
    r"|faithfully|truly|respectfully|(?:bien )?cordialement|(?:un )?saludos?|atentamente"
    r"|atenciosamente|с уважением|(?:\w+ ){0,2}(?:gr(?:ü|ue|u)(?:ß|ss)|groet|h[iä]ls|saluti)\w*))"
    r"(?:[ \t]*+[,.!]?|, [A-ZÀ-Þ][\w-]*(?: [A-ZÀ-Þ][\w-]*)?)\s*+$"
)
_DASHES = re.compile(r"^--[ \xa0]?$", re.MULTILINE)
_SIGNED = re.compile(r"(?:-{1,2}|[–—] ?)[A-Z][a-z]*(?: [A-Z]\w*)?\s*+\Z")
_DEVICE = re.compile(
    r"[-\s]*(?:sent (?:from|via|with|using)|get outlook|von meinem|gesendet (?:von|mit)|envoyé d\w+"
    r"|enviado d\w+|inviato da|verzonden (?:vanaf|met)|отправлено [си]\w?)\b"
    r"(?=.*(?:phone|pad|android|ios|outlook|yahoo|gmail|proton|windows|galaxy|blackberry|mobile"
    r"|device|tablet))"
    r"[^.,!?<]{0,50}(?:<\S*>|[.,]|[.,] .*typo.*)?\s*",
    re.IGNORECASE,
)
_CONTACT = re.compile(r"\w@\w|www\.|https?:|\d[\d ().-]{7,20}\d")
_POSTSCRIPT = re.compile(r"\s*(?:P\.? ?){1,2}S\b", re.IGNORECASE)
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)]) ")
_THIS_MAIL = re.compile(
    r"\b(?:this|diese|ce|cet|este|questo|dit)(?: \w+)? (?:e-?mail|message|communication"
    r"|transmission|nachricht|courriel|mensa[jg]e|correo|messaggio|bericht)",
    re.IGNORECASE,
)
# What legal footers, banners on mail from outside and the ends of newsletters speak of: first
# what they can hardly do without, and then the rest.
_FORMULA = re.compile(
    r"intended|recipient|addressee|in error|by mistake|unsubscribe|receiv\w+ this|originated"
    r"|destinat|empfänger|adressat",
    re.IGNORECASE,
)
_NOTICE = re.compile(
    rf"{_FORMULA.pattern}|confiden[ctz]i|vertrau|riservat|privileg|proprietary|irrtüm|erreur|prohib"
    r"|interdit|unauthori[sz]ed|disclos|the sender|absender|delete|destroy|liabil|virus|subscribed"
    r"|outside|click|attachments|those of|before printing|the environment",
    re.IGNORECASE,
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me|[Ii]ch|[Jj]e)\b")
PARAGRAPH = re.compile(r"(?:^[^\n]*?\w[^\n]*+\n?)+", re.MULTILINE)
_NOT_BLANK = re.compile(r"^[^\S\n]*+\S[^\n]*+", re.MULTILINE)
_SHORT_LINE = re.compile(r"\n(?!\n|.{51})([^\r\n]{3,})")
_RULE = re.compile(r"^[ \t]*+[-_=*~]{2,}+\s*?$", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_AFTERWORD = re.compile(
    rf"\A{_POSTSCRIPT.pattern}|\A[-_=]{{2}}|{_THIS_MAIL.pattern}|{_FORMULA.pattern}", re.IGNORECASE
)
_WORD = re.compile(r"\w+")
_LONGEST_LINE = 100
_SIGNATURE_LINES = 15
_TAIL = 200
_FOOTER = 1500
"""How far from its end a mail's sign-off is looked for."""


def is_letter(text: str) -> bool:
    """Whether it opens or ends as a mail does. It must be cheap on other texts."""
    if _is_greeting(_GREETING.match(text, 0, 100)):
        return True
    for line in _SHORT_LINE.finditer(text, len(text) - _FOOTER):
        signed = _signs_off(text, *line.span(1)) and _signature_end(text, line.end())
        if signed or line[1] == "-- " or _DEVICE.fullmatch(line[1]):
            return True
    return False


def around(text: str, sender: str, at_top: bool) -> Iterator[Span]:
    """The parts to leave out, in order. A signature cannot be `at_top` of a message."""
    greeting = _greeting(text)
    signatures = list(_signatures(text, set(_WORD.findall(sender)), "" if at_top else "."))
    signed_at = signatures[0][0] if signatures else len(text)
    rules = (found.span() for found in _RULE.finditer(text, signed_at))
    notices, reached = _notices(text, greeting[1], signed_at), 0
    for start, end in sorted([greeting, *signatures, *rules, *notices]):
        if end > reached:
            yield max(start, reached), (reached := end)


def _greeting(text: str) -> Span:
    """In any language, it is also a few words and a comma on a line of their own."""
    start = len(text) - len(text.lstrip())
    line, _, rest = text[start : start + _TAIL].partition("\n")
    alone = line.rstrip()[-1:] == "," and rest[:1] == "\n" and rest[1:].lstrip()[:1].isupper()
    if _is_greeting(_GREETING.match(line + "\n")) or (alone and len(line.split()) <= 3):
        return start, start + len(line)
    return 0, 0


def _is_greeting(found: re.Match[str] | None) -> bool:
    """Not "Hi, it broke.", "Hi Ann, call me" or a title such as "Hello Kitty Store Closes"."""
    if not found:
        return False
    whom = found["whom"].strip()
    words = [word for word in whom.split() if word[0].isalpha()]
    small = sum(word.islower() for word in words)
    if not whom.endswith((",", ":")) and (len(words) > 2 or (len(words) > 1 and whom.isupper())):
        return False
    if "," in whom[:-1] or whom.endswith("?"):
        return not small and len(words) <= 3 and not whom.endswith("?")
    return len(words) <= 6 and small <= (2 if whom.endswith(",") else len(words) == 1)


def _signatures(text: str, sender: set[str], above: str) -> Iterator[Span]:
    lines = list(_NOT_BLANK.finditer(text))
    last_sign_off = next(
        (each.start() for each in lines[::-1] if _signs_off(text, *each.span())), 0
    )
    at = 0
    for line in lines:
        if line.start() >= at and above and (end := _closing_end(text, line, above, sender)):
            # Under a "Thanks!" in mid-message, short lines are the message's own.
            at = end if end > last_sign_off else line.end()
            if end > last_sign_off or _signs_off(text, *line.span()):
                yield line.start(), at
        above = line[0].rstrip()


def _signs_off(text: str, start: int, end: int) -> bool:
    """Not the last word of a wrapped sentence, as in "The choice is / yours."."""
    if not _SIGN_OFF.match(text, start, end):
        return False
    above = text[max(start - 4, 0) : start].replace("\r", "").replace(" ", "")
    return not text[start:end].islower() or above.endswith(("\n\n", ".\n", "!\n", "?\n"))


def _closing_end(text: str, line: re.Match[str], above: str, sender: set[str]) -> int | None:
    """Where the signature ends that starts on this line, if one does."""
    end = line.end()
    if len(line[0]) > _LONGEST_LINE:
        return None
    if _DEVICE.fullmatch(line[0]):
        return end
    if _DASHES.match(line[0]):
        return _signature_end(text, end, delimited=line[0] != "--")
    if _signs_off(text, *line.span()):
        return _signature_end(text, end) or (None if _below(text, end)[:1].islower() else end)
    return _unmarked_end(text, line, sender) if above[-1] in ".!?。" else None


def _unmarked_end(text: str, line: re.Match[str], sender: set[str]) -> int | None:
    """With no known sign-off, it must end the message, and give another sign of what it is."""
    words = line[0].split()
    apart = text.endswith("\n\n", 0, line.start())
    closing = apart and len(words) <= 4 and line[0].rstrip().endswith(",")
    end = _signature_end(text, line.end() if closing else line.start())
    if not end or ((below := _below(text, end)) and not _AFTERWORD.search(below)):
        return None
    named = sender and set(_WORD.findall(line[0])) <= sender
    contact = apart and len(words) > 1 and _CONTACT.search(text, line.end(), end)
    return end if closing or named or contact or _SIGNED.match(text, line.start()) else None


def _below(text: str, at: int) -> str:
    return text[at : at + _TAIL].strip()


def _signature_end(text: str, at: int, delimited: bool = False) -> int | None:
    """Of the lines below `at`: a name, then what is no sentence.

    Under "-- " or a line of contact details, any line belongs to it, up to a blank one.
    """
    end = None
    for count, line in enumerate(_NOT_BLANK.finditer(text, at)):
        in_block = delimited and "\n\n" not in text[end or line.start() : line.start()]
        belongs = in_block or (_is_detail(line[0]) if end else _is_name(line[0]))
        if not belongs or _POSTSCRIPT.match(line[0]):
            break
        if count == _SIGNATURE_LINES:
            return None
        end, delimited = line.end(), in_block or bool(_CONTACT.search(line[0]))
    return end


def _is_name(line: str) -> bool:
    """It may have a title beside it."""
    words = line.lstrip(" \t-–—~*_").split()
    if not (words and words[0][0].isalpha() and len(words) <= 8) or line.startswith("* "):
        return False
    stopped = words[-1][-1] in "!?:。！？" or (words[-1][-1] == "." and len(words[-1]) > 4)
    return not stopped and (len(words) == 1 or 2 * _small_words(words) < len(words))


def _is_detail(line: str) -> bool:
    """Such as a title, a firm or a number."""
    words = line.split()
    small = _small_words(words)
    stopped = words[-1][-1] in ".!?:。" and (3 * small >= len(words) or "。" in line)
    wordy = small >= 3 and 2 * small > len(words) and not _CONTACT.search(line)
    return not (stopped or wordy or _LIST_ITEM.match(line))


def _small_words(words: list[str]) -> int:
    return sum(word.islower() and word.strip(",.!?:").isalpha() for word in words)


def _notices(text: str, start: int, signed_at: int) -> Iterator[Span]:
    """Paragraphs about the mail itself. The first is the sender's, unless it is a banner."""
    for number, paragraph in enumerate(PARAGRAPH.finditer(text, start)):
        own = " ".join(paragraph[0].split())
        placed = (number or own[:4].isupper()) and not _POSTSCRIPT.match(own)
        if placed and _is_notice(own, signed=paragraph.start() >= signed_at):
            yield paragraph.span()


def _is_notice(paragraph: str, signed: bool) -> bool:
    """Above the signature it takes more: both signs, and no sentence about anything else."""
    itself = bool(_THIS_MAIL.search(paragraph))
    if not (any if signed else all)([itself, _FORMULA.search(paragraph)]):
        return False
    if not signed and _FIRST_PERSON.search(paragraph):
        return False
    topics = {topic.lower() for topic in _NOTICE.findall(paragraph)}
    sentences = [each for each in _SENTENCE_END.split(paragraph) if each.count(" ") > 2]
    about = [each for each in sentences if _NOTICE.search(each) or _THIS_MAIL.search(each)]
    if signed:
        return len(topics) + itself >= 2 and 2 * len(about) >= len(sentences)
    return len(topics) >= 2 and about == sentences
