"""Parsing, such that the parser's offsets are those of the source."""

import re
from typing import NamedTuple

import turbohtml
from turbohtml import Element

_UNSEEN_TAGS = [
    "script",
    "style",
    "title",
    "template",
    "iframe",
    "noembed",
    "noframes",
    "svg",
    "canvas",
    "audio",
    "video",
    "object",
    "select",
    "datalist",
    "textarea",
    "rt",
    "rp",
    "annotation",
    "xml",
    "del",
    "s",
    "strike",
]
# A span that is hidden only from screen readers shows, but for an icon or a formula's second copy.
_UNSEEN = """
    .sr-only, .visually-hidden, .screen-reader-text, [hidden],
    [aria-hidden=true]:is(:not(span), [class*=icon], :has(math) + *),
    [style]:is([style*=line-through i], [style*="display:none" i], [style*="display: none" i],
        [style*="visibility:hidden" i], [style*="visibility: hidden" i])
"""
# A panel that a reader can unfold, or a whole page that waits for a script to show it.
_SHOWN_LATER = "[hidden=until-found], [role=region], [role=tabpanel], :is(div, main):has(h1, main)"
_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6", "dt"]
_HEADING_TOOL = re.compile(r"[¶#§🔗]|\[[^]]*\]")

_OPENING = re.compile(r"<(?!!--|!doctype|!\[(?:end)?if|\?xml)(?=[a-z/!?])", re.IGNORECASE)
_TAG = re.compile(
    r"""</?(?P<name>[\w:-]++)(?P<attributes>\s(?:[^<>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?+)*+)?/?>"""
)
_MENTION = re.compile(r"(?<=[a-z] )<(?!br)\w+> [a-z]|(?<=\w)<[BIU]>")  # "a <p> tag", "Box<B>"
_CUT_OFF = re.compile(r'<\w++ [\w-]++="[^<>]*+\Z')
_EMPTY_IN_XHTML = re.compile(r"<(?:title|script|style|iframe|textarea)[^<>]*+(?<=/)>")
_END_TAG = re.compile(r"</([\w:-]++)\s*+>")
_OFTEN_LEFT_OPEN = re.compile(
    "(?i:br|hr|wbr|img|col|p|li|d[dt]|t[dhr]|tbody|html|body|div|span|font|center|em|strong|[ou]l)"
    "|[biuBIU]|table|TABLE"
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
    markup = markup or source
    if "\0" in source:
        source, markup = source.replace("\0", " "), markup.replace("\0", " ")
    if "\r" in markup:
        markup = markup.replace("\r\n", " \n").replace("\r", "\n")
    if "<?xml" in markup[:10]:  # In HTML, these would take the rest of the page as their text.
        markup = _EMPTY_IN_XHTML.sub(lambda tag: "<wbr".ljust(len(tag[0]) - 1) + ">", markup)
    document = turbohtml.parse(markup, source_locations=True, allow_declarative_shadow_roots=False)
    body = document.find("body") or Element("body")
    unseen = {*body.iter_elements(_UNSEEN_TAGS), *_unseen(body), *_heading_tools(body)}
    unseen.update(body.select(without) if without else [])
    return Tree(source, markup, body, unseen)


def _unseen(body: Element) -> list[Element]:
    unfolded = {
        each.attr("aria-controls") for each in body.select("[aria-expanded][aria-controls]")
    }
    return [
        element
        for element in body.select(f":is({_UNSEEN}):not({_SHOWN_LATER})")
        if not unfolded or element.attr("id") not in unfolded
    ]


def _heading_tools(body: Element) -> list[Element]:
    """The links that manuals and wikis add to a heading: "¶", "[edit]"."""
    return [
        tool
        for heading in body.iter_elements(_HEADINGS)
        for tool in heading.iter_elements(["a", "span"])
        if _HEADING_TOOL.fullmatch(tool.text.strip()) and tool.matches("a, :has(a)")
    ]


def parse_fragment(source: str, without: str) -> Tree:
    """What only looks like a tag is text here: `List<String>`, `a<b and c>d`, `<ann@x.org>`."""
    closed = set(_END_TAG.findall(source))

    def opening(found: re.Match[str]) -> str:
        tag = _TAG.match(source, found.start())
        return (
            "<" if (_is_tag(tag, closed) if tag else _CUT_OFF.match(source, found.start())) else "‹"
        )

    return parse(source, _OPENING.sub(opening, source), without)


def _is_tag(tag: re.Match[str], closed: set[str]) -> bool:
    name, attributes = tag["name"], (tag["attributes"] or "").strip()
    if re.search(r"""\w(?:=|\s=\s*["'])""", attributes) or tag[0].endswith("/>"):
        return True
    if name in closed:
        return len(attributes.split()) < 2 or len(name) > 1
    is_mentioned = _MENTION.match(tag.string, tag.start())
    return not attributes and not is_mentioned and bool(_OFTEN_LEFT_OPEN.fullmatch(name))
