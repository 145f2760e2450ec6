"""Which messages of a thread count, and who wrote each part.

What a reply quotes is a copy of another message, and goes. What is forwarded, or pasted as a
whole message, is the only copy, and stays under its sender's name.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ray_summ.text.markup import code, markdown
from ray_summ.text.markup.blocks import Block, Kind, UnreadableText
from ray_summ.text.markup.mail import courtesies
from ray_summ.text.markup.mail.mime import decoded_words
from ray_summ.text.markup.mail.openings import (
    FORWARD,
    QUOTE_BELOW,
    Opening,
    masked,
    openings,
    top_headers,
)
from ray_summ.text.markup.rewriting import in_source, part, replaced
from ray_summ.text.markup.runs import Run, Traced, edited
from ray_summ.text.markup.turns import spoken_by

_QUOTE = re.compile(r"^ ?>[^\n]*+(?:\s*\n ?>[^\n]*+)*+", re.MULTILINE)
_QUOTE_MARK = re.compile(r"^ ?> ?", re.MULTILINE)
_DEEPER_MARKS = re.compile(r"^[> ]*> ?", re.MULTILINE)
_SPARE_SPACE = re.compile(r"\A\s*\n|(?<!\s)\s++\Z|(?<=\n\n)\n+")
_TITLED_RULE = re.compile(r"-+ ?[^\W\d_]\D*$|.*:$")
_LINK_TARGET = re.compile(r" ?<(?:https?|mailto|tel):[^\s<>]*+>|\[(?:cid|image):[^\[\]\n]*+\]")
_REPLY = re.compile(r"(?:\[[^\]]*\] ?)*(?:re|aw|sv|antw|odp|回复|答复) ?[:：]", re.IGNORECASE)
_FORWARDED = re.compile(r"(?:\[[^\]]*\] ?)*(?:fwd?|wg|tr|rv|enc|转发) ?[:：]", re.IGNORECASE)
_POINTS_BELOW = re.compile(r"\b(?:fyi|below|forwarding)\b", re.IGNORECASE)
_ANSWERS_BELOW = re.compile(
    r"\b(?:answers|comments|replies|responses)\b.{0,20}\b(?:below|in-?line)\b", re.IGNORECASE
)
MAX_QUOTATIONS = 10_000
_COVER_NOTE_WORDS = 25
_BARE_ANSWER_WORDS = 5
"""So few, as in "No, on Friday", mean nothing without what they answer."""
_MAX_DEPTH = 20
"""Quotations within quotations that are read. What lies deeper is left out."""


class _Words(NamedTuple):
    sender: Traced
    blocks: list[Block]


class _Quote(NamedTuple):
    start: int
    end: int
    attribution: Opening | None


@dataclass
class _Message:
    """Its offsets point into the text of its thread."""

    thread: Traced
    opening: Opening
    end: int
    quotes: list[_Quote]
    sender: Traced

    @cached_property
    def subject(self) -> str:
        start, end = self.opening.fields.get("subject", (0, 0))
        return decoded_words(self.thread.text[start : min(end, start + 1000)])

    @cached_property
    def own(self) -> list[Traced]:
        """The sender's words above the first quotation, and below each."""
        starts = [self.opening.end, *(quote.end for quote in self.quotes)]
        ends = [*((each.attribution or each).start for each in self.quotes), self.end]
        return [
            _without_courtesies(part(self.thread, start, end), self.sender.text, start == starts[0])
            for start, end in zip(starts, ends, strict=True)
        ]

    @cached_property
    def note(self) -> str:
        return " ".join(word for words in self.own for word in words.text.split())


def blocks(text: Traced) -> list[Block]:
    text = replaced(text, _LINK_TARGET, "")
    messages = _messages(text, Traced([]))
    first, thread = messages[0], _once(_thread(messages, keep_all=False, depth=0))
    if not thread:
        return _last_resort(first)
    if first.note and len({words.sender.text for words in thread}) == 1:
        return [block for words in thread for block in words.blocks]
    found: list[Block] = []
    for sender, own in thread:
        # A note at the very top needs no label, as no other stands above it.
        unnamed = first.note and not found and not sender.text
        found += own if unnamed else spoken_by(sender.runs, own)
    return found


def _last_resort(top: _Message) -> list[Block]:
    """A mail may be only "Thanks!", or only its subject."""
    text = top.thread
    if text.text[top.opening.end : top.end].strip() or not top.subject:
        return _read(part(text, top.opening.end, top.end))
    subject = Run(top.subject, *top.opening.fields["subject"])
    return in_source(text, [Block(Kind.PARAGRAPH, [subject])])


def _thread(messages: list[_Message], keep_all: bool, depth: int) -> Iterator[_Words]:
    """`keep_all` is for what is forwarded, where the earlier messages have no other copy either."""
    top, *others = messages
    yield from _words(top, keep_all, depth)
    above = top
    keep: bool | None = keep_all or None
    for message in others:
        if _is_pasted(message, top):
            above, keep = message, keep_all or None
        else:
            keep = _passes_on(above, message.opening) if keep is None else keep
            if not keep:
                continue
            if _ANSWERS_BELOW.search(above.note[:300]):  # Two people wrote it, with no marks.
                message.sender = Traced([])
        yield from _words(message, bool(keep), depth)


def _messages(text: Traced, sender: Traced) -> list[_Message]:
    lines = masked(text.text)
    top = top_headers(lines) or Opening(0, 0)
    in_mail = bool(top.fields or sender.text) or courtesies.is_letter(lines)
    starts, above_quote = [top], {}
    for each in openings(lines, in_mail):
        if each.start < top.end:
            continue
        if not each.fields and (below := QUOTE_BELOW.match(lines, each.end)):
            above_quote[each.start if lines[each.start] == ">" else below.end()] = each
        else:
            starts.append(each)
    messages, ends = [], [*(each.start for each in starts[1:]), len(lines)]
    for opening, end in zip(starts, ends, strict=True):
        found = _QUOTE.finditer(lines, opening.end, end)
        quotes = [_Quote(*each.span(), above_quote.get(each.start())) for each in found]
        if len(quotes) > MAX_QUOTATIONS:
            raise UnreadableText(f"the mail has more than {MAX_QUOTATIONS:,} quotations")
        name = sender if opening is top and not top.fields else _sender(text, opening)
        messages.append(_Message(text, opening, end, quotes, name))
    return messages


def _sender(text: Traced, opening: Opening) -> Traced:
    name = part(text, *opening.sender)
    return Traced(name.to_source([Run(decoded_words(name.text), 0, len(name.text))]))


def _is_pasted(message: _Message, top: _Message) -> bool:
    """Whether it is a whole message as the first is, and not a copy that a mail program made."""
    first, own = top.opening.fields, message.opening.fields
    if not (first and own):
        return False
    opens_thread = top.subject and not (_REPLY.match(top.subject) or _FORWARDED.match(top.subject))
    if opens_thread and _REPLY.match(message.subject):
        return True
    order = [[key for key in fields if key in first and key in own] for fields in (first, own)]
    copied = "sent" in own or ("message-id" in first and "message-id" not in own)
    return order[0] == order[1] and not copied and not _TITLED_RULE.match(message.opening.divider)


def _passes_on(message: _Message, earlier: Opening, answered: bool = False) -> bool:
    """Whether the earlier message is what this one was sent for, and not `answered` below it."""
    if FORWARD.search(earlier.divider) or _FORWARDED.match(message.subject):
        return True
    if answered:
        return False
    words = _length(message.note)
    if not words or message.note.endswith(":"):
        return True
    # Outlook writes a forward as it writes a reply, and only the subject tells them apart.
    if earlier.fields and not message.subject and words <= _BARE_ANSWER_WORDS:
        return True
    return words <= _COVER_NOTE_WORDS and bool(_POINTS_BELOW.search(message.note))


def _length(text: str) -> float:
    """Roughly, in words. Bytes are counted, as some scripts have no spaces."""
    return len(text[:1000].encode(errors="replace")) / 6


def _words(message: _Message, keep_all: bool, depth: int) -> Iterator[_Words]:
    quotes, own = message.quotes, message.own
    is_reply = bool(_REPLY.match(message.subject)) or any(quote.attribution for quote in quotes)
    yield _Words(message.sender, _read(own[0]))
    for (start, end, earlier), above, below in zip(quotes, own, own[1:], strict=False):
        quoted = replaced(part(message.thread, start, end), _QUOTE_MARK, "")
        answer = _length(below.text.partition("\n\n")[0])
        # With nothing that says whose words these are, a copy is known by the signature above it.
        written = message.thread.text[max(start - 200, 0) : start].rstrip()
        signed = not written.endswith(above.text[-20:])
        cited = above.text.endswith(":") or not (is_reply or (signed and not answer))
        if earlier and (keep_all or _passes_on(message, earlier, answered=bool(answer))):
            if depth < _MAX_DEPTH:
                inner = _messages(quoted, _sender(message.thread, earlier))
                yield from _thread(inner, keep_all=True, depth=depth + 1)
        elif cited and not earlier:
            yield _Words(message.sender, _quotations(quoted))
        elif 0 < answer <= _BARE_ANSWER_WORDS:
            yield _Words(message.sender, _quotations(_without_courtesies(quoted, "", True))[-1:])
        yield _Words(message.sender, _read(below))


def _without_courtesies(text: Traced, sender: str, at_top: bool) -> Traced:
    cuts = [Run("", *span) for span in courtesies.around(masked(text.text), sender, at_top)]
    kept = Traced(text.to_source(edited(text.text, cuts)))
    return replaced(kept, _SPARE_SPACE, "")


def _read(text: Traced) -> list[Block]:
    if markdown.matches(text.text):
        return in_source(text, code.set_apart(markdown.blocks(text.text)))
    return code.set_apart([Block(Kind.PARAGRAPH, text.runs)]) if text.text.strip() else []


def _quotations(quoted: Traced) -> list[Block]:
    return [
        Block(Kind.QUOTATION, list(text.between(*found.span())))
        for block in _read(replaced(quoted, _DEEPER_MARKS, ""))
        if block.kind.is_prose and (text := Traced(block.runs))
        for found in courtesies.PARAGRAPH.finditer(text.text)
    ]


def _once(thread: Iterator[_Words]) -> list[_Words]:
    """A pasted thread may hold a message and then a copy of it."""
    found: dict[object, _Words] = {}
    for words in thread:
        said = " ".join(word for block in words.blocks for word in block.text.split())
        if said:
            found.setdefault((words.sender.text, said) if len(said) > 20 else len(found), words)
    return list(found.values())
