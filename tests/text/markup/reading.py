"""What the tests of every format share."""

import re

from ray_summ.text.markup import read_prose


def prose(source, text_format="auto"):
    return read_prose(source, text_format).text


def kinds(source, text_format="auto"):
    return [kind.name.lower() for _, kind in read_prose(source, text_format).blocks]


def origin(source, words, text_format="auto"):
    """The pieces of the source that these words of its prose came from."""
    read = read_prose(source, text_format)
    found = re.search(r"\s+".join(map(re.escape, words.split())), read.text)
    return [source[start:end] for start, end in read.source_spans([found.span()])]
