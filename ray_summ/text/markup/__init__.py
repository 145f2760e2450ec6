"""Documents as people have them, read into typed blocks and then into plain prose.

Start at `formats`. Each format's module has `matches(source)`, which is nearly free on plain prose,
and `blocks(source)`. It imports its library on first use, and fetches nothing.
"""

from ray_summ.text.markup.blocks import Kind, UnreadableText
from ray_summ.text.markup.formats import Joined, TextFormat, plain_text, prose_if_any, read_prose
from ray_summ.text.markup.prose import Prose

__all__ = [
    "Joined",
    "Kind",
    "Prose",
    "TextFormat",
    "UnreadableText",
    "plain_text",
    "prose_if_any",
    "read_prose",
]
