"""Whether a text is HTML, and not prose that mentions it or Markdown that holds some."""

import re
from html.entities import html5

# Those that browsers read without a semicolon count only where they cannot be part of an address.
ENTITY = r"&(?:#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{2,31};|nbsp(?!=))"

_PAGE = re.compile(
    r"(?:[\s\ufeff]++|<\?[^>]*+>|<!--.*?-->)*+<(?:!doctype\s+html|html|head|body|meta|title)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_LANDMARK = re.compile(r"<(?:html|body|main|nav|article)[\s>]", re.IGNORECASE)
# Markdown has no syntax for a comment, a sized image or a folded section, so those prove nothing.
# Nor do the tags of XML.
_TAG = re.compile(
    r"""<(?:
        /(?:[abipqsu]|h[1-6]|div|span|font|em|strong|del|su[bp]|small|center|code|pre|blockquote
            |li|[oud]l|t[dhr]|table|section|article|figure|body|html|script|style)>
        | (?:br|hr|p|li)\ ?/?>(?<![a-z]\ <p>)(?!\ (?-i:[a-z])|[,.])  # Not "a <br> tag".
        | (?:a|p|br|div|span|font)\ [a-z-]{1,20}=
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_ENTITY = re.compile(ENTITY)
_JSON = re.compile(r'[\s\[]*+\{\s*+"[^"]*+"\s*+:')
_VERBATIM = re.compile(r"<(pre|code|script|style)[\s>].*?(?:</\1>|\Z)", re.IGNORECASE | re.DOTALL)
_MARKDOWN_BLOCK = re.compile(r"^ {0,3}(?:```|~~~|#{1,6} \S|[-*] \[[ xX]\] )", re.MULTILINE)
_MARKDOWN_INLINE = re.compile(r"`[^`\s][^`\n]*+`(?!\w)|\]\([^\s()]++\)|\*\*\w[^*\n]*+\*\*")
_HTML_BLOCK = re.compile(r"^[ \t]*+<(?:.++\n?)*+", re.MULTILINE)


def matches(source: str) -> bool:
    if "<" in source:
        if _PAGE.match(source):
            return True
        if has_tags(source):
            return not _holds_it(source)
    return "&" in source and _has_entity(source) and not _holds_it(source)


def has_tags(source: str) -> bool:
    return bool(_TAG.search(source))


def is_page(source: str) -> bool:
    """Whether it may have a site's furniture around its content."""
    return bool(_PAGE.match(source) or (source.lstrip()[:1] == "<" and _LANDMARK.search(source)))


def _has_entity(source: str) -> bool:
    found = _ENTITY.finditer(source, source.find("&"))
    return any(each[0][1] == "#" or each[0][1:] in html5 for each in found)


def _holds_it(source: str) -> bool:
    """Whether the HTML is only a part of a text in another format."""
    return bool(_JSON.match(source)) or _is_markdown(source)


def _is_markdown(source: str) -> bool:
    """Markdown reads no marks from a line that opens with a tag to the next blank line."""
    if source.lstrip().startswith("<"):
        source = _VERBATIM.sub("<>", source)
    return bool(
        _MARKDOWN_BLOCK.search(source) or _MARKDOWN_INLINE.search(_HTML_BLOCK.sub("", source))
    )
