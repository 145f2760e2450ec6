"""The samples are model-written."""

import random

import pytest

from ray_summ.text.markup import UnreadableText, markdown
from tests.text.markup.reading import kinds, origin, prose

SAID = "The export drops the last row."


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("It is **very** *slow* and _not at all_ safe.", "It is very slow and not at all safe."),
        ("Call `read_rows()` first.", "Call read_rows() first."),
        ("> Use `git\r\n> pull` first.", "“Use git pull first.”"),
        ("See [the notes](https://example.com/a).", "See the notes."),
        ("See [the notes][1].\n\n[1]: https://example.com/a", "See the notes."),
        ("See [the notes][gone] on `a[i][j]`.", "See the notes on a[i][j]."),
        ("It ships on ~~Monday~~ Friday.", "It ships on Friday."),
        ("It is **done** <del>and tested</del>.", "It is done."),
        ("It rose[^1].\n\n[^1]: By a tenth.", "It rose.\n\nBy a tenth."),
        ("[![CI](https://a.b/c.svg)](https://a.b) ![logo](a.png)\n\nIt reads.", "It reads."),
        ("It **is** <!-- or not --> so &amp; \\*so\\*.", "It is so & *so*."),
        ("Press <kbd>Esc</kbd> **now**.<br>Then wait.", "Press Esc now.\nThen wait."),
        ("**Up** to 10<sup>3</sup> rows.", "Up to 10^3 rows."),
        ("---\ntitle: Notes\ndraft: true\n---\nIt reads.", "It reads."),
        ('+++\r\ntitle = "Notes"\r\n+++\r\nIt reads.', "It reads."),
        ("\ufeff# Notes\r\n\r\nIt reads.", "Notes\n\nIt reads."),
        ("# Notes {#notes}\n\nIt reads.", "Notes\n\nIt reads."),
        ("# Notes\n\n---\nNote: it reads.\n\n---\n", "Notes\n\nNote: it reads."),
        ("## 2. Notes\n\nIt reads.", "Notes\n\nIt reads."),
        ("**One.**\nTwo.", "One.\nTwo."),
        (
            "# Notes\n\n    It was indented, and **is** prose.",
            "Notes\n\nIt was indented, and is prose.",
        ),
        ("# Notes\n\n1984. It was cold.", "Notes\n\n1984. It was cold."),
        ("> It is a fraud.\n\nI disagree.", "“It is a fraud.”\n\nI disagree."),
        ('# A\n> "Free" plans are a fraud.', 'A\n\n“"Free" plans are a fraud.”'),
        ("- > 65 years old\n- no surgery\n- no fever", "> 65 years old\n\nno surgery\n\nno fever"),
        (
            "**Terms:**\n\n    (a) to pay rent;\n    (b) not to sublet;",
            "Terms:\n\n(a) to pay rent;\n(b) not to sublet;",
        ),
        ("> [!WARNING]\n> It deletes files.", "It deletes files."),
        ("## Notes\n\n!!! note\n    It deletes files.", "Notes\n\nIt deletes files."),
    ],
)
def test_marks_go_and_words_stay(source, expected):
    assert prose(source) == expected


@pytest.mark.parametrize(
    "text",
    [
        "So 2 * 3 * 4 is 2*3*4.",
        "Use snake_case_names in __init__ and __main__.",
        "Type <placeholder> as a Vec<T> in the <div> tag.",
        "#1 seed Ann lost.",
        "He said f*** that s***, f**k this sh**t.",
        "It takes ~5 or ~6 days and costs $5 or $6.",
        "He said ``no'' and I don`t and won`t.",
    ],
)
def test_prose_that_looks_like_markup_survives(text):
    assert not markdown.matches(text)
    assert prose(f"# Notes\n\n{text}") == f"Notes\n\n{text}"


@pytest.mark.parametrize(
    "text",
    ["1. The appeal fails.\n\n2. Costs follow.", "- Bonjour.\n- Salut.", "    It was cold.\n> Yes"],
)
def test_lists_and_indents_alone_are_plain(text):
    assert not markdown.matches(text)


@pytest.mark.parametrize(
    "rest",
    [
        "```python\nrows = load()  # This reads the file.\n```",
        "~~~\nThis is what it printed.\n~~~",
        "    rows = load()\n    export(rows)",
        ">>> load()\n[]",
        "| a | b |\n|---|---|\n| It is one. | It is two. |",
        "$$\na + b\n$$\n\n![plot](a.png)",
        "<!-- Please search first.\n\nDo not open a duplicate. -->",
        "### Checklist\n\n- [x] I have read the guide.\n- [ ] This is a breaking change.",
        "### Version\n\n_No response_",
    ],
)
def test_what_is_not_prose_goes(rest):
    assert prose(f"{SAID}\n\n{rest}") == SAID


@pytest.mark.parametrize(
    "source",
    [
        f"Notes\n~~~\n{SAID}\n\nMore\n~~~\nIt **is** old.",
        f"Notes\n\n~~~~~~~~\n{SAID}",
        f"He *left*.\n\n~~~\n\n{SAID}\n\n~~~\n\nThey met again.",
        f"---\nNote: it is urgent\n{SAID}\n---\nCall me.",
        f"# Changes\n\nIt is new.\n\n\t{SAID}\n\tsvn path=/trunk/; revision=68",
    ],
)
def test_prose_under_a_rule_or_beside_code_stays(source):
    assert SAID in prose(source)


def test_a_minus_beside_a_plus_is_no_bullet():
    assert not markdown.matches("Signs:\n+ fever\n- chest pain\n- nausea")


def test_blocks_have_their_kinds():
    source = (
        "# Plan\n\nWe start.\n\n- One\n  - Two\n\n> Not ours.\n> - Nor this.\n\n> [!TIP]\n> Ours."
    )
    assert kinds(source) == [
        *("heading", "paragraph", "list_item", "list_item"),
        *("quotation", "quotation", "paragraph"),
    ]


def test_an_html_block_keeps_its_words():
    source = f'# Notes\n\n<p align="center">{SAID}</p>\n\n<details>\n\nIt is old.\n\n</details>'
    assert prose(source) == f"Notes\n\n{SAID}\n\nIt is old."
    assert origin(source, "last row") == ["last row"]


def test_a_fence_or_tasks_are_read_where_nothing_else_is_said():
    assert prose(f"```markdown\n# Notes\n\n{SAID}\n```") == f"Notes\n\n{SAID}"
    assert prose("# To do\n\n- [ ] Buy milk\n- [x] Call Ann") == "To do\n\n[ ] Buy milk\n\nCall Ann"
    with pytest.raises(UnreadableText, match="no prose"):
        prose("```\nrows = load()\n```")


def test_spans_count_characters():
    source = "# Café 😀\ud800\n\nLe **thé** est [prêt](a.html)."
    assert origin(source, "thé est prêt") == ["thé", "est", "prêt"]


def test_deep_or_huge_markup_is_refused(monkeypatch):
    with pytest.raises(UnreadableText, match="nested"):
        prose(">" * 5000 + " a", "markdown")
    monkeypatch.setattr(markdown, "MAX_MARKS", 100)
    with pytest.raises(UnreadableText, match="more than 100 marks"):
        prose("*a* " * 60)


def test_every_word_lies_where_its_run_says():
    pieces = [*"*_`[]>#|\t\n\n ", "**", "~~", "```", "\r\n", "\n\n", "    ", "- ", "120. ", "[x] "]
    pieces += ["](a.b)", "<b>", "</b>", "thé", "It is so.", "字", "word ", "\\"]
    chance = random.Random(0)
    for _ in range(1000):
        source = "".join(chance.choices(pieces, k=25))
        for block in markdown.blocks(source):
            for text, start, end in block.runs:
                assert 0 <= start <= end <= len(source)
                assert text == source[start:end] or not any(map(str.isalpha, text)), source
