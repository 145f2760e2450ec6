"""The samples are model-written."""

import random

import pytest

from ray_summ.text.markup import rst
from tests.text.markup.reading import kinds, origin, prose

SAID = "Call ``close()`` first."
PEP = """\
PEP: 9999
Title: Closing files
Author: A. Writer,
        B. Writer
Status: Rejected

Motivation
==========

Files leak, as :pep:`8` says. [1]_

* One leaks
  a lot.

  So does this.
* Two do not.

A critic wrote:

    Files never leak.

term
    What it means.

.. note:: This is ours,
   all of it.

.. [1] https://example.com/a
"""


def test_a_pep_is_read_into_blocks():
    assert prose(PEP).split("\n\n") == [
        *("Closing files", "Motivation", "Files leak, as PEP 8 says.", "One leaks\na lot."),
        *("So does this.", "Two do not.", "A critic wrote:", "“Files never leak.”"),
        *("term", "What it means.", "This is ours,\nall of it."),
    ]
    assert kinds(PEP)[:4] == ["heading", "heading", "paragraph", "list_item"]
    assert origin(PEP, "Files never") == ["Files never"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Pass ``*args`` and ``a_``, *not* **this**.", "Pass *args and a_, not this."),
        ("**Use ``close``.** Always ``now``.", "Use close. Always now."),
        ("See `the post <https://example.com>`__ and Python_.", "See the post and Python."),
        ("Use :func:`~os.open` or :ref:`that <label>`.", "Use os.open or that."),
        (
            r"``int``\ s take \*args in __init__, 2 * 3 * 4.",
            "ints take *args in __init__, 2 * 3 * 4.",
        ),
        ("Write this::\n\n    It is not prose.\n\nThen stop.", "Write this:\n\nThen stop."),
        (".. function:: close(a)\n   :async:\n\n   Closes the file.", "Closes the file."),
    ],
)
def test_marks_go_and_words_stay(source, expected):
    assert prose(source) == expected


@pytest.mark.parametrize(
    "rest",
    [
        ".. code-block:: text\n\n   This is output.\n\n   So is this.",
        ".. A comment that\n   runs on.",
        ".. _target: https://example.com",
        ">>> close()\nIt is closed.",
        "=====  =====\nOne    Two\n=====  =====\nIt is  so.\n\nIt is  not.\n=====  =====",
        "+-----+\n| It. |\n+-----+",
    ],
)
def test_what_is_not_prose_goes(rest):
    assert prose(f"{SAID}\n\n{rest}\n\nThen stop.") == "Call close() first.\n\nThen stop."


@pytest.mark.parametrize(
    "text", ["He said ``no'' and ``yes''.", "Use std::vector.", "## Use\n\nType ``a`` here."]
)
def test_other_texts_do_not_match(text):
    assert not rst.matches(text)


def test_every_word_lies_where_its_run_says():
    pieces = [*"*_`|\t\n\n ", "``", "::", "\r\n", "\n\n", "   ", "* ", ".. ", "note:: ", ":a: "]
    pieces += ["===", "== ==", ">>>", "thé", "It is so.", "\\"]
    chance = random.Random(0)
    for _ in range(1000):
        source = "".join(chance.choices(pieces, k=25))
        for block in rst.blocks(source):
            for text, start, end in block.runs:
                assert text == source[start:end] or not text.strip(), source
