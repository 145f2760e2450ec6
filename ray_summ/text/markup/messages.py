"""Who says what in a list of messages, in the shapes that chat models and chat services use."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from ray_summ.coercion import is_collection

# Keys are in lower case with no "_", and the best comes first.
_NAMES = ("realname", "displayname", "nickname", "globalname", "name", "username", "login")
_SPEAKERS = (
    "forwardedfrom",
    "userprofile",
    *(
        who + detail
        for detail in ("name", "", "label", "role", "type", "id")
        for who in ("speaker", "author", "sender", "from", "user")
    ),
    "role",
)
_TEXTS = ("content", "text", "plainbody", "body", "message", "value", "utterance", "parts")
_OF_A_LOG = frozenset({"level", "levelname", "severity"})
# Instructions to a model, and its traffic with tools, are no part of the conversation.
_SILENT = frozenset({"system", "developer", "tool", "function", "function_call", "observation"})
# Telegram lists a message's styled parts. These would mislead as plain words, and become Markdown.
_MARKS = {
    "strikethrough": ("~~", "~~"),
    "pre": ("\n```\n", "\n```\n"),
    "blockquote": ("\n\n> ", "\n\n"),
}


class Message(NamedTuple):
    speaker: str
    """Empty if it names none."""
    parts: list[str]
    """Its text: the cell's own string objects, and what stands between them."""


def messages_in(cell: Any) -> list[Message]:
    """None at all unless it is a list of messages, or a dict that holds one."""
    try:
        return _of_wrapper(cell) if isinstance(cell, Mapping) else _of_list(cell)
    except RecursionError:
        return []


def _of_wrapper(wrapper: Mapping[Any, Any]) -> list[Message]:
    """A ticket may have a text of its own above its comments."""
    for key, value in wrapper.items():
        if found := _of_wrapper(value) if isinstance(value, Mapping) else _of_list(value):
            rest = {other: value for other, value in wrapper.items() if other != key}
            return [*_message(rest), *found]
    return []


def _of_list(items: Any) -> list[Message]:
    if isinstance(items, Mapping) or not is_collection(items):
        return []
    found: list[Message] = []
    for item in items:
        if isinstance(item, Mapping):
            replies = [reply for value in item.values() for reply in _of_list(value)]
            found += [*_message(item), *replies]
        elif item is not None:
            return []
    named = sum(bool(message.speaker) for message in found)
    return found if 2 * named >= len(found) else []


def _message(item: Mapping[Any, Any]) -> Iterator[Message]:
    fields = _fields(item)
    speaker, role = _name(fields, _SPEAKERS), _name(fields, ("role", "author"))
    if not speaker and (kind := _name(fields, ("type",))) in ("human", "ai", "system"):  # LangChain
        speaker = kind
    if _SILENT & {speaker.lower(), role.lower()} or _OF_A_LOG & fields.keys():
        return
    # By itself, a name beside a text may be that of a product or a file.
    if "role" in fields or (not speaker and "message" in fields):
        speaker = _name(fields, ("name",)) or speaker
    if parts := _text(fields):
        yield Message(speaker, parts)


def _fields(item: Mapping[Any, Any]) -> dict[str, Any]:
    """Arrow gives every struct all the keys of its column, with None where it had no value."""
    return {_plain(key): value for key, value in item.items() if value is not None}


@lru_cache(maxsize=1024)
def _plain(key: object) -> str:
    return str(key).lower().replace("_", "")


def _name(fields: dict[str, Any], keys: tuple[str, ...]) -> str:
    for value in [fields[key] for key in keys if key in fields]:
        if isinstance(value, Mapping):
            value = _name(_fields(value), (*_NAMES, "firstname", *_SPEAKERS, "email", "id", "type"))
        if type(value) is int:
            return f"Speaker {value}"
        if isinstance(value, str) and value.strip():
            return value
    return ""


def _text(fields: dict[str, Any]) -> list[str]:
    found = (_parts(fields[key]) for key in _TEXTS if key in fields)
    return next((parts for parts in found if any(map(str.strip, parts))), [])


def _parts(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    if isinstance(value, Mapping):
        return _text(_fields(value))
    parts: list[str] = []
    for part in value if is_collection(value) else ():
        if isinstance(part, str):
            parts.append(part)
        elif isinstance(part, Mapping) and isinstance(part.get("text"), str):
            kind = str(part.get("type") or "text")
            apart = "\n\n" if parts and kind.endswith("text") else ""
            before, after = _MARKS.get(kind, (apart, ""))
            parts += [] if part.get("thought") else [before, part["text"], after]
    return parts
