"""Chats that come as lists of messages, or as such a list in JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from html import unescape
from typing import Any

from ray_summ.text.markup import code, html, mail, markdown
from ray_summ.text.markup.blocks import Block, Kind, UnreadableText
from ray_summ.text.markup.messages import Message, messages_in
from ray_summ.text.markup.rewriting import in_source
from ray_summ.text.markup.runs import Run, Traced, edited
from ray_summ.text.markup.turns import UNKNOWN, spoken_by

_JSON = re.compile(r'\ufeff?\s*(?:\[\s*)?\{\s*"')
_REASONING = re.compile(r"\s*<think>.*?</think>", re.DOTALL)
_ESCAPES = re.compile(r"\\ud[89ab]..\\ud[c-f]..|\\u....|\\.", re.IGNORECASE)
# Slack's <@U123>, <!here>, <#C123|general> and <https://example.com|label>, and its three entities.
_SLACK = re.compile(
    r"<(?:[@#!]|https?:|mailto:)[^\s<>|]+\|(?P<label>[^<>\n]+)>|<[@!]+(?P<name>\w+)>"
    r"|&(?:amp|lt|gt);"
)


class Transcript(str):
    """A line "Speaker: text" for each message. A text may hold line breaks of its own."""

    turns: Sequence[tuple[int, int, int]] = ()
    """Where each message starts, where its speaker's name ends, and where its text ends."""


class _Literal(str):
    """A JSON string, with the place of what lies between its quotation marks."""

    start: int
    end: int


def transcript(cell: object) -> Transcript | None:
    """None if the cell is no list of messages."""
    messages = [] if isinstance(cell, str) else messages_in(cell)
    return _laid_out(messages) if messages else None


def matches(source: str) -> bool:
    if isinstance(source, Transcript):
        return True
    if not _JSON.match(source):
        return False
    try:
        return bool(messages_in(json.loads(source.removeprefix("\ufeff"), strict=False)))
    except (ValueError, RecursionError):
        return False


def blocks(source: str) -> list[Block]:
    if isinstance(source, Transcript):
        return [block for turn in source.turns for block in _turn(source, *turn)]
    messages = messages_in(_located(source))
    parts = (part for message in messages for part in _line(message))
    traced = Traced([run for part in parts for run in _runs(source, part)])
    own = (block for turn in _laid_out(messages).turns for block in _turn(traced.text, *turn))
    return in_source(traced, own)


def _line(message: Message) -> list[str]:
    return [message.speaker or UNKNOWN, ": ", *message.parts, "\n"]


def _laid_out(messages: Sequence[Message]) -> Transcript:
    lines, turns, start = [], [], 0
    for parts in map(_line, messages):
        lines.append("".join(parts))
        turns.append((start, start + len(parts[0]), start + len(lines[-1]) - 1))
        start += len(lines[-1])
    laid_out = Transcript("".join(lines)[:-1])
    laid_out.turns = turns
    return laid_out


def _turn(source: str, start: int, colon: int, end: int) -> list[Block]:
    reasoning = _REASONING.match(source, colon + 2, end)
    said = reasoning.end() if reasoning else colon + 2
    runs = [Run.copy(source, said, end)]
    if not html.has_tags(runs[0].text):
        runs = edited(source, _without_slack_markup(source, said, end), said, end)
    text = Traced(runs)
    return spoken_by([Run.copy(source, start, colon)], in_source(text, _message_blocks(text.text)))


def _without_slack_markup(source: str, start: int, end: int) -> Iterator[Run]:
    for found in _SLACK.finditer(source, start, end):
        name = found["name"] and "@" + found["name"]
        yield Run(name or unescape(found["label"] or found[0]), *found.span())


def _message_blocks(text: str) -> list[Block]:
    reader = next((each for each in (mail, html, markdown) if each.matches(text)), None)
    try:
        own = reader.blocks(text) if reader else [Block(Kind.PARAGRAPH, [Run(text, 0, len(text))])]
        return code.set_apart(own)
    except UnreadableText:  # The rest of the chat can still be read.
        return []


def _located(source: str) -> Any:
    """Only the scanner that `json` has in Python lets its caller see where a string lies."""
    decoder: Any = json.JSONDecoder(strict=False)
    scan_string = decoder.parse_string

    def parse_string(text: str, start: int, strict: bool) -> tuple[str, int]:
        value, end = scan_string(text, start, strict)
        literal = _Literal(value)
        literal.start, literal.end = start, end - 1
        return literal, end

    decoder.parse_string = parse_string
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    try:
        return decoder.decode(source.replace("\ufeff", " ", source.startswith("\ufeff")))
    except RecursionError:
        raise UnreadableText("the chat's JSON is nested too deeply") from None


def _runs(source: str, part: str) -> list[Run]:
    if not isinstance(part, _Literal):
        return [Run.added(part)]
    escapes = _ESCAPES.finditer(source, part.start, part.end)
    return edited(source, map(_unescaped, escapes), part.start, part.end)


def _unescaped(escape: re.Match[str]) -> Run:
    """Half of an emoji, as a cut-off message has, cannot be written as UTF-8."""
    character = json.loads(f'"{escape[0]}"')
    return Run("\ufffd" if "\ud800" <= character <= "\udfff" else character, *escape.span())
