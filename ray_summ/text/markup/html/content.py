"""A page's main content: the part with the most prose, less the furniture in it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from turbohtml import Element, Text

from ray_summ.text.markup.blocks import Kind
from ray_summ.text.markup.html.layout import BLOCK_TAGS, Box, Paragraph, paragraphs
from ray_summ.text.markup.html.tree import Tree

LABEL = 25
"""So many characters of a paragraph count for nothing: menus, dates and buttons are no longer."""
MOST = 0.7
"""A part with this share of the prose is the content, unless the rest is of a piece with it."""
LITTLE = 100
"""With less prose than this, what looked like furniture may be the content."""

_BY_STANDARD = """
    nav, aside, footer, dialog, menu, figcaption, noscript, label,
    button:not([aria-expanded][aria-controls], :is(h2, h3, h4, h5, dt) *),
    [role]:is([role=navigation], [role=banner], [role=contentinfo], [role=complementary],
        [role=dialog], [role=alertdialog], [role=search], [role=menu], [role=doc-endnotes])
"""
# The trade's own words for these parts, which sites in any language use in classes and ids.
_NAMES = re.compile(
    r"""(?<![a-z])(?:
        (?P<outside>comment(?!ary)|cookie|consent|gdpr)
        | (?:nav|navbar|navigation|menu|breadcrumb|pagination|toc|sidebar|footer|masthead|toolbar
            |banner|modal|popup|ad|advert|advertisement|promo|sponsor|newsletter|subscribe|signup
            |share|sharing|social|related|recommended|popular|trending|teaser
            |caption|credit|byline|bio|meta|tags|signature|copyright|disclaimer|pullquote|hidden
        )s?(?![a-z])
    )""",
    re.VERBOSE,
)
# "has-sidebar" and "tag-cookies" tell of the content, and do not name the element.
_STATES = re.compile(r"(?<![a-z])(?:has|with|no|is|tag|category|overflow)[-_]\S*|\S*[:\[]\S*")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")


def main_content(tree: Tree) -> list[Paragraph]:
    furniture = _Furniture(tree)
    found = _main_part(paragraphs(tree, furniture.holds))
    if _prose(found) < LITTLE:
        for skip in (furniture.by_standard.__contains__, None):
            wider = _main_part(paragraphs(tree, skip))
            if _prose(wider) > LITTLE + 10 * _prose(found) or not found:
                found = wider
    return found


class _Furniture:
    def __init__(self, tree: Tree) -> None:
        self.by_standard = set(tree.body.select(_BY_STANDARD))
        self.around_title = _with_ancestors(tree.body.select("h1, main"))
        self.around_prose = _with_ancestors(filter(None, [tree.body.main_content()]))

    def holds(self, element: Element) -> bool:
        if element in self.by_standard:
            return element not in self.around_title or element not in self.around_prose
        name = _name(element.attr("class")) or _named_by_id(element)
        if not name or (element.tag not in BLOCK_TAGS and _in_a_sentence(element)):
            return False
        if name == "outside":
            return element not in self.around_title
        return element not in self.around_prose


def _with_ancestors(elements: Iterable[Element]) -> set[object]:
    return {each for element in elements for each in (element, *element.ancestors)}


@lru_cache(maxsize=4096)
def _name(names: str | None) -> str | None:
    found = names and _NAMES.search(_STATES.sub("", _CAMEL.sub("-", names).lower()))
    return (found.lastgroup or "beside") if found else None


def _named_by_id(element: Element) -> str | None:
    """The id of a chapter or its heading is its subject, which may well be cookies."""
    name = _name(element.attr("id"))
    if name and element.tag not in ("div", "section", "ul", "ol", "table", "td", "form"):
        return None
    return name


def _in_a_sentence(element: Element) -> bool:
    beside = (element.previous_sibling, element.next_sibling)
    return any(type(node) is Text and node.data.strip() for node in beside)


def _weight(paragraph: Paragraph) -> int:
    if paragraph.box.kind == Kind.HEADING:
        return 0
    return max(paragraph.length - 2 * paragraph.linked - LABEL, 0)


def _prose(found: Iterable[Paragraph]) -> int:
    return sum(map(_weight, found))


def _main_part(found: list[Paragraph]) -> list[Paragraph]:
    weights: dict[Box, int] = defaultdict(int)
    for paragraph in found:
        box: Box | None = paragraph.box
        weight = _weight(paragraph)
        while box and weight:
            weights[box] += weight
            box = box.parent
    children: dict[Box | None, list[Box]] = defaultdict(list)
    for box in weights:
        children[box.parent].append(box)
    main = None
    while parts := children[main]:
        best = max(parts, key=weights.__getitem__)
        if main and not _stands_alone(best, parts, weights):
            break
        main = best
    return [each for each in found if _within(each.box, main) and not _is_links(each)]


def _stands_alone(best: Box, parts: list[Box], weights: dict[Box, int]) -> bool:
    """Not beside bare paragraphs, nor beside its like, as a chapter or a post of a thread is."""
    assert best.parent
    if weights[best] < MOST * weights[best.parent] or best.kind != Kind.PARAGRAPH:
        return False
    if (
        best.element.tag in ("p", "ul", "ol", "dl")
        or sum(map(weights.__getitem__, parts)) < weights[best.parent]
    ):
        return False
    look = _look(best.element)
    return not any(
        part.element.tag == "p" or _look(part.element) == look for part in parts if part is not best
    )


def _look(element: Element) -> tuple[str, list[str]]:
    return element.tag, (element.attr("class") or "").split()[:1]


def _within(box: Box | None, outer: Box | None) -> bool:
    while box and box is not outer:
        box = box.parent
    return box is outer


def _is_links(paragraph: Paragraph) -> bool:
    return paragraph.linked > 0.5 * paragraph.length and paragraph.length - paragraph.linked < LABEL
