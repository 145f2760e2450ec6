"""The words of one paragraph of Markdown, less its marks, pictures and struck-out text."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ray_summ.text.markup.runs import Run


class Node(NamedTuple):
    tag: str
    """pulldown-cmark's name for it."""
    detail: Any
    start: int
    end: int
    children: list["Node"]


_TAG = re.compile(r"<(/?)([\w-]*)")
_PAIRED = {"Emphasis", "Strong", "Strikethrough", "Code", "Link"}
_UNPAIRED = {"br", "hr", "img", "wbr", "details"}  # The last closes in a later block.
_UNSAID = {"del", "s", "strike", "script", "style"}
_DUNDER = re.compile(r"__(?:[a-z\d_]+|[A-Z\d_]+)__")


def inline_runs(source: str, nodes: list[Node]) -> list[Run]:
    leaves = list(_leaves(source, nodes))
    runs: list[Run] = []
    after_gap = False
    for run in _without_tags(leaves):
        if after_gap and runs:  # What was left out leaves one space, and none before a stop.
            if run.text[:1] in ("", " ", "\n", *".,;:!?)") and runs[-1].text.endswith(" "):
                text, start, end = runs.pop()
                runs += [Run(text[:-1], start, end - 1)] if len(text) > 1 else []
            if run.text == "\n" and runs and runs[-1].text == "\n":
                continue
        after_gap = not run.text
        if run.text:
            runs.append(run)
    return runs


def _leaves(source: str, nodes: list[Node]) -> Iterator[Node]:
    """Text and HTML tags. What is left out is an empty text."""
    for node in nodes:
        tag, _, start, end, children = node
        if tag in ("Text", "InlineHtml"):
            yield node
        elif tag in ("SoftBreak", "HardBreak"):
            yield _text("\n", start, end)
        elif tag in _PAIRED and _is_literal(source, node):
            yield _text(source[start:end], start, end)
        elif tag == "Code":
            yield from _code(source, node)
        elif tag in ("Emphasis", "Strong", "Link"):
            yield from _leaves(source, children)
        else:
            yield _text("", start, end)


def _text(text: str, start: int, end: int) -> Node:
    return Node("Text", text, start, end, [])


def _code(source: str, node: Node) -> Iterator[Node]:
    """Word by word if a line break divides it, as the next line's margin is no part of it."""
    at = node.start + 1
    whole = source.find(node.detail, at, node.end) >= 0
    for index, word in enumerate([node.detail] if whole else node.detail.split()):
        if index:
            yield _text(" ", at, at + 1)
        at = max(source.find(word, at, node.end), at)
        yield _text(word, at, at + len(word))
        at += len(word)


def _is_literal(source: str, node: Node) -> bool:
    """Marks that CommonMark pairs and no writer meant to: 2*3*4, f**k and sh**t, __init__."""
    if node.tag == "Link":  # Ptr<cv::Mat>
        return node.detail["link_type"] == "Autolink" and "//" not in node.detail["dest_url"]
    before = source[max(node.start - 1, 0) : node.start]
    inside_word = before.isascii() and before.isalnum()
    if node.tag == "Code":  # A grave accent for an apostrophe, as in don`t.
        return inside_word and source[node.start + 1].isalpha() and " " in node.detail
    return inside_word or bool(_DUNDER.fullmatch(source, node.start, node.end))


def _without_tags(leaves: list[Node]) -> Iterator[Run]:
    """A bare tag that nothing closes is a word, as in Vec<T>, <name> or "the <div> is empty"."""
    tags = {
        at: found.groups()
        for at, leaf in enumerate(leaves)
        if leaf.tag == "InlineHtml" and (found := _TAG.match(leaf.detail.lower()))
    }
    last_closed = {name: at for at, (closes, name) in tags.items() if closes}
    unsaid = ""
    for at, (_, text, start, end, _) in enumerate(leaves):
        if at in tags:
            closes, name = tags[at]
            paired = last_closed.get(name, -1) >= at
            if paired and name in _UNSAID and unsaid in ("", name):
                unsaid = "" if closes else name
            if paired or not name or name in _UNPAIRED or (name == "a" and "=" in text):
                text = _tag_text(closes + name, leaves[at - 1].detail[-1:] if at else "")
        yield Run("" if unsaid else text, start, end)


def _tag_text(name: str, before: str) -> str:
    if name == "sup" and before.isdigit():  # Or 10 to the 3rd would be 103.
        return "^"
    return "\n" if name in ("br", "/p", "/li", "/summary", "/div") else ""
