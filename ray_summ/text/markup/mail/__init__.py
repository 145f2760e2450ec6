"""Mail and threads, raw or as pasted: what the senders wrote, once.

`mime` decodes a raw message into the form that a pasted one has. `openings` finds where each
message of a thread starts, `threads` decides which of them count, and `courtesies` finds the
greeting, signature and footer of each. The reply parsers on PyPI are not used: they give no
offsets, know a few languages by their exact words, and cut at the first "Thanks," or list item.
"""

import re

from ray_summ.text.markup import html
from ray_summ.text.markup.blocks import Block
from ray_summ.text.markup.mail import courtesies, openings

__all__ = ["blocks", "matches"]

# How Gmail, Outlook, Apple Mail, Thunderbird and Yahoo mark what they quote.
_HTML_QUOTE = re.compile(
    r"""<(?:div|blockquote)\s[^<>]{0,200}?(?:(?:gmail|yahoo)_quote|divRplyFwdMsg|type=["']?cite)"""
    r"|<b>(?:<span[^<>]*>)?From:"
)


def matches(source: str) -> bool:
    if openings.top_headers(source):
        return True
    if "<" in source and html.matches(source):
        # No mail has a script, and a web page's first comes long before its end.
        return "<script" not in source and bool(_HTML_QUOTE.search(source))
    return courtesies.is_letter(source) or openings.has_earlier_message(source)


def blocks(source: str) -> list[Block]:
    from ray_summ.text.markup.mail import mime, threads

    return threads.blocks(mime.as_pasted(source))
