"""Parsing, such that the parser's offsets are those of the source."""

import re
from typing import NamedTuple

import turbohtml
from turbohtml import Element

# A panel that a reader can unfold, such as an answer in a list of questions, is not hidden. Nor is
# a whole page that waits for a script to show it.
_UNSEEN = """
    script, style, title, template, iframe, noembed, noframes, svg, canvas, audio, video, object,
    select, datalist, textarea, rt, rp, annotation, xml, del, s, strike, [style*=line-through i],
    .sr-only, .visually-hidden, .screen-reader-text,
    :is([hidden], [aria-hidden=true], [style*="display:none" i], [style*="display: none" i],
        [style*="visibility:hidden" i], [style*="visibility: hidden" i]
    ):not([hidden=until-found], [role=region], [role=tabpanel], :has(h1, main))
"""

_OPENING = re.compile(r"<(?!!--|!doctype|!\[(?:end)?if|\?xml)(?=[a-z/!?])", re.IGNORECASE)
_TAG = re.compile(
    r"""</?(?P<name>[\w:-]++)(?P<attributes>\s(?:[^<>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?+)*+)?/?>"""
)
_END_TAG = re.compile(r"</([\w:-]++)\s*+>")
_OFTEN_LEFT_OPEN = re.compile(
    "(?i:br|hr|wbr|img|col|p|li|d[dt]|t[dhr]|tbody|html|body|div|span|font|center|em|strong|[ou]l)"
    "|[biu]|table"  # With a capital, these name types: `Box<B>`, `List<Table>`.
)


class Tree(NamedTuple):
    source: str
    markup: str
    """What was parsed: the source, with some characters replaced one for one."""
    body: Element
    unseen: set[Element]
    """They stay in the tree, as the text after one is found by where it ends."""


def parse(source: str, markup: str | None = None, without: str = "") -> Tree:
    # The parser would drop these, and count its offsets without them.
    markup = (markup or source).replace("\0", " ")
    if "\r" in markup:
        markup = markup.replace("\r\n", " \n").replace("\r", "\n")
    document = turbohtml.parse(markup, source_locations=True, allow_declarative_shadow_roots=False)
    body = document.find("body") or Element("body")
    unseen = body.select(f"{_UNSEEN}, {without}" if without else _UNSEEN)
    return Tree(source, markup, body, set(unseen))


def parse_fragment(source: str, without: str) -> Tree:
    """What only looks like a tag is text here: `List<String>`, `a<b and c>d`, `<ann@x.org>`."""
    closed = {name.lower() for name in _END_TAG.findall(source)}

    def opening(found: re.Match[str]) -> str:
        tag = _TAG.match(source, found.start())
        return "<" if tag and _is_tag(tag, closed) else "‹"

    return parse(source, _OPENING.sub(opening, source), without)


def _is_tag(tag: re.Match[str], closed: set[str]) -> bool:
    name, attributes = tag["name"], (tag["attributes"] or "").strip()
    if re.search(r"""\w(?:=|\s=\s*["'])""", attributes) or tag[0].endswith("/>"):
        return True
    if name.lower() in closed:
        return len(attributes.split()) < 2 or len(name) > 1
    return not attributes and bool(_OFTEN_LEFT_OPEN.fullmatch(name))
