"""HTML: a page's main content, or all the prose of a fragment.

`tree` parses it, `layout` cuts the tree into paragraphs, `furniture` and `content` pick those of
a page that matter, `positions` finds their texts in the source and `inline` writes them. These load
with the parser, on first use.
"""

from ray_summ.text.markup.blocks import Block, Kind
from ray_summ.text.markup.html.detection import has_tags, is_page, matches
from ray_summ.text.markup.rewriting import in_source
from ray_summ.text.markup.runs import Run, Traced

__all__ = ["blocks", "fragment_blocks", "has_tags", "matches"]


def blocks(source: str) -> list[Block]:
    from ray_summ.text.markup.html import content, inline, tree

    if "&lt;" in source and "<" not in source:  # Feeds and APIs often escape their HTML.
        escaped = Traced(inline.decoded(Run.copy(source, 0, len(source))))
        if has_tags(escaped.text):
            return in_source(escaped, blocks(escaped.text))
    if not is_page(source):
        return _with_some_prose(fragment_blocks(source), source)
    page = tree.parse(source)
    return _with_some_prose(inline.blocks(page, content.main_content(page)), source)


def fragment_blocks(source: str, without: str = "") -> list[Block]:
    """All that a browser would show, less the elements that the CSS selector `without` matches."""
    from ray_summ.text.markup.html import inline, layout, tree

    fragment = tree.parse_fragment(source, without)
    return inline.blocks(fragment, layout.Layout(fragment).paragraphs)


def _with_some_prose(read: list[Block], source: str) -> list[Block]:
    """Where only a `<pre>` or a table has sentences, as in a list's archive, they are the text."""
    from ray_summ.text.markup.html.layout import is_sentence

    if any(each.kind.is_prose and is_sentence(each.text) for each in read) or "<code" in source:
        return read
    return [Block(Kind.PARAGRAPH, each.runs) if is_sentence(each.text) else each for each in read]
