"""The parts of a page that its own markup names as something other than its content."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property, lru_cache

from turbohtml import Element, Node, Text

from ray_summ.text.markup.html.layout import BLOCK_TAGS


class Part(Enum):
    COMMENTS = auto()
    CONSENT = auto()
    FRAME = auto()
    """What the standard has a tag or a role for."""
    OTHER = auto()


_FRAME = """
    nav, footer, dialog, menu, figcaption, noscript, label,
    aside:not([class*=warning], [class*=caution], [class*=danger], [class*=admonition], .note),
    button:not([aria-expanded][aria-controls], :is(h2, h3, h4, h5, dt) *),
    [role]:is([role=navigation], [role=banner], [role=contentinfo], [role=complementary],
        [role=dialog], [role=alertdialog], [role=search], [role=menu], [role=doc-endnotes])
"""
_SELECTORS = {
    Part.OTHER: 'form:has(textarea, [type=email], [type=password]), .hidden:not([class*=":"])',
    Part.FRAME: _FRAME,
    Part.COMMENTS: "[itemtype$=Comment]",
}
# The trade's own words for these parts, which sites in any language use in classes and ids.
_NAMES = re.compile(
    r"""(?<![a-z])(?:
        (?P<COMMENTS>comment(?!ary))
        | (?P<CONSENT>cookie|consent|gdpr)
        | (?P<FRAME>footer|copyright)
        | (?P<OTHER>related|recommend|newsletter|advert|breadcrumb|sidebar | (?:
            nav|navbar|navigation|menu|pagination|toc|masthead|toolbar|banner|modal|popup|ad|promo
            |sponsor|subscribe|signup|share|sharing|social|popular|trending|teaser|caption|credit
            |byline|bio|meta|tags|signature|disclaimer|pullquote
        )s?(?![a-z]))
    )""",
    re.VERBOSE,
)
# "has-sidebar" and "tag-cookies" tell of the content, and do not name the element.
_STATES = re.compile(r"(?<![a-z])(?:has|with|no|is|tag|category)[-_]\S*|(?<!\S)[^\s:]*+:\S*")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_CONTAINERS = {"div", "section", "ul", "ol", "table", "td", "form"}


class Furniture:
    def __init__(self, body: Element) -> None:
        self.body = body
        self.selected = {
            element: part for part, css in _SELECTORS.items() for element in body.select(css)
        }

    def part(self, element: Element) -> Part | None:
        """None for content, and for a wrapper around it, whatever it is called."""
        part = self.selected.get(element) or _named(element.attr("class")) or _by_id(element)
        if not part or _in_a_sentence(element):
            return None
        if part is Part.CONSENT and element.closest("main, article"):  # It may be the subject.
            part = Part.OTHER
        if part is Part.OTHER:
            wraps = element in self._around_title or element in self._around_prose
        elif part is Part.FRAME:
            wraps = element in self._around_title and element in self._around_prose
        else:
            wraps = element in self._around_title
        return None if wraps else part

    @cached_property
    def _around_title(self) -> set[Node]:
        return with_ancestors(self.body.iter_elements(["h1", "main"]))

    @cached_property
    def _around_prose(self) -> set[Node]:
        """The library finds the densest prose, but one element often lacks part of the content."""
        return with_ancestors(filter(None, [self.body.main_content()]))


def with_ancestors(elements: Iterable[Element]) -> set[Node]:
    found: set[Node] = set()
    for element in elements:
        node: Node | None = element
        while node and node not in found:
            found.add(node)
            node = node.parent
    return found


@lru_cache(maxsize=4096)
def _named(names: str | None) -> Part | None:
    found = names and _NAMES.search(_STATES.sub("", _CAMEL.sub("-", names).lower()))
    return Part[found.lastgroup] if found and found.lastgroup else None


def _by_id(element: Element) -> Part | None:
    """The id of a heading or a chapter is its subject, which may well be cookies."""
    part = _named(element.attr("id"))
    if not part or element.tag not in _CONTAINERS:
        return None
    return part if part is Part.COMMENTS or not _is_chapter(element) else None


def _is_chapter(element: Element) -> bool:
    """It opens with a heading, as the part before or after it does."""
    if not (heading := element.select_one(":scope > :is(h2, h3, h4):first-of-type")):
        return False
    for siblings in (element.previous_siblings, element.next_siblings):
        beside = next((node for node in siblings if type(node) is Element), None)
        if beside and beside.matches(f"{element.tag}[id]:has(> {heading.tag})"):
            return True
    return False


def _in_a_sentence(element: Element) -> bool:
    if element.tag in BLOCK_TAGS or element.tag == "noscript":
        return False
    beside = (element.previous_sibling, element.next_sibling)
    return any(type(node) is Text and node.data.strip() for node in beside)
