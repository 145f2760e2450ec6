"""A page's main content: the part with the most prose, less the furniture and links in it."""

from collections.abc import Iterable
from itertools import accumulate

from turbohtml import Element

from ray_summ.text.markup.blocks import Kind
from ray_summ.text.markup.html.furniture import Furniture, Part, with_ancestors
from ray_summ.text.markup.html.layout import Box, Layout, Paragraph, Piece
from ray_summ.text.markup.html.tree import Tree

# Prose is weighed in characters.
LABEL = 25
"""So many of a paragraph's are not prose: menus, dates and buttons are no longer."""
LITTLE = 100
"""With less prose than this, what looked like furniture may be the content."""
TEASER = 300
"""The most that a link to another story brings with it."""

# A part is the content if it has this share of the prose in the part around it.
DECLARED = 0.3
"""Where the page says so, with `<main>` or an `<article>` that has the title."""
MOST = 0.7
NEARLY_ALL = 0.85
"""Where the title lies outside it: what else lies under the title is likely content too."""

_TEXT_TAGS = {"p", "ul", "ol", "dl", "blockquote", "details"}


def main_content(tree: Tree) -> list[Paragraph]:
    furniture = Furniture(tree.body)
    found = _main_part(Layout(tree, furniture.part))
    in_article = (each for each in found if each.box.element.closest("article"))
    if _prose(found) >= LITTLE or _prose(in_article):
        return found
    wrappers = with_ancestors([_most_of(Layout(tree)).element])

    def still_furniture(element: Element) -> bool:
        """Comments with no story are a thread, and what holds most of a page is no side part."""
        part = furniture.part(element)
        return part is Part.CONSENT or (
            part not in (None, Part.COMMENTS) and element not in wrappers
        )

    wider = _main_part(Layout(tree, still_furniture))
    return wider if _prose(wider) > LITTLE + _prose(found) else found


class _Totals:
    """A value of each paragraph, summed over any box at once."""

    def __init__(self, values: Iterable[int]) -> None:
        self.before = [0, *accumulate(values)]

    def __call__(self, box: Box) -> int:
        return self.before[box.last] - self.before[box.first]


def _most_of(layout: Layout) -> Box:
    """The innermost box with over half of the text."""
    length, box = _Totals(each.length for each in layout.paragraphs), layout.root
    while larger := [part for part in box.parts if 2 * length(part) > length(layout.root)]:
        box = larger[0]
    return box


def _unlinked(paragraph: Paragraph) -> int:
    """Links count against the words around them."""
    if paragraph.box.kind == Kind.HEADING:
        return 0
    return max(paragraph.length - 2 * paragraph.linked, 0)


def _prose(found: Iterable[Paragraph]) -> int:
    return sum([max(_unlinked(each) - LABEL, 0) for each in found])


def _weight(paragraph: Paragraph) -> int:
    """Short lines count a little, as they may be verse or a list."""
    length = _unlinked(paragraph)
    return max(length - LABEL, length // 3)


def _is_title(paragraph: Paragraph) -> bool:
    return paragraph.box.kind == Kind.HEADING and paragraph.box.element.tag == "h1"


def _main_part(layout: Layout) -> list[Paragraph]:
    found = layout.paragraphs
    weights = list(map(_weight, found))
    teasers = _teasers(layout, weights)
    weight = _Totals(0 if at in teasers else own for at, own in enumerate(weights))
    main = _main_box(layout, weight)
    inside = [found[at] for at in range(main.first, main.last) if at not in teasers]
    kept = [each for each in inside if _is_title(each) or not _is_links(each)]
    if not kept or any(map(_is_title, kept)):
        return kept
    # A title can reverse all that follows it.
    return [*filter(_is_title, found[: main.first])][-1:] + kept


def _teasers(layout: Layout, weights: list[int]) -> set[int]:
    """In boxes side by side, each a linked heading and a few lines, unless there is little else."""
    weight = _Totals(weights)
    headings = _Totals(
        each.box.kind == Kind.HEADING and each.linked == each.length for each in layout.paragraphs
    )
    inside: set[int] = set()
    rows = [layout.root]
    while rows:
        parts = [part for part in rows.pop().parts if headings(part)]
        cards = [part for part in parts if headings(part) == 1 and weight(part) <= TEASER]
        if len(cards) > 1:
            inside.update(*(range(card.first, card.last) for card in cards))
        rows += [part for part in parts if headings(part) > 1]
    return inside if 3 * sum(weights[at] for at in inside) < 2 * sum(weights) else set()


def _main_box(layout: Layout, weight: _Totals) -> Box:
    """From the body inwards, for as long as one part stands out."""
    titles = _Totals(map(_is_title, layout.paragraphs))
    with_text = {each.box for each in layout.paragraphs if _unlinked(each) > LABEL}
    main = layout.root
    while parts := [part for part in main.parts if weight(part) >= LABEL // 3]:
        declared = [part for part in parts if _is_declared(part.element, titles(part) > 0)]
        best = max(declared or parts, key=weight)
        if len(declared) == 1:
            needed = DECLARED
        elif main in with_text or _has_company(best, parts):
            break
        else:
            needed = NEARLY_ALL if titles(main) and not titles(best) else MOST
        if weight(best) < needed * weight(main):
            break
        main = best
    return main


def _is_declared(element: Element, has_title: bool) -> bool:
    return "main" in (element.tag, element.attr("role")) or (element.tag == "article" and has_title)


def _has_company(best: Box, parts: list[Box]) -> bool:
    """It is running text or lies beside some, or beside its like, as a chapter or a post does."""
    looks = [_look(part.element) for part in parts]
    in_text = best.kind != Kind.PARAGRAPH or any(tag in _TEXT_TAGS for tag, _ in looks)
    return in_text or looks.count(_look(best.element)) > 1


def _look(element: Element) -> tuple[str, list[str]]:
    return element.tag, (element.attr("class") or "").split()[:1]


def _is_links(paragraph: Paragraph) -> bool:
    """Links with a label at most. A sentence that is mostly a link has its stop outside it."""
    if paragraph.length - paragraph.linked >= min(paragraph.linked, LABEL):
        return False
    pieces = [part for part in paragraph.parts if isinstance(part, Piece)]
    if pieces[-1].linked or not pieces[-1].text.rstrip().endswith((".", "。")):
        return True
    return not pieces[0].linked and pieces[0].text.rstrip().endswith(":")
