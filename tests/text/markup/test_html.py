"""Fragments of HTML, and what is not HTML. The texts are model-written."""

import random
import re
from html import unescape

import pytest

from ray_summ.text.markup import UnreadableText, html, read_prose
from tests.text.markup.reading import kinds, origin, prose


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("One ends.<br /><br />Two ends.<BR>Three ends.", "One ends.\n\nTwo ends.\nThree ends."),
        ("One ends.<br>\r\nTwo ends.", "One ends.\nTwo ends."),
        ("<p>A line\n   wraps.<p>The next.", "A line wraps.\n\nThe next."),
        ("<p>un<b>break</b>able <i>two</i> <i>words</i></p>", "unbreakable two words"),
        ("It ends.&nbsp;Tom &amp; Ann&#39;s &#x1F600; too.", "It ends. Tom & Ann's 😀 too."),
        ("<p>One &nbsp; two&nbsp;</p><p>&nbsp;</p>", "One two"),
        ("<p>Write &amp;lt; or &lt;b&gt; here.</p>", "Write &lt; or <b> here."),
        ("<p>See x.org/?a=1&copy=2 and R&D; too.</p>", "See x.org/?a=1&copy=2 and R&D; too."),
        ("<p class=MsoNormal>Sent.<o:p></o:p></p><![if !vml]><![endif]>", "Sent."),
        ('<p><a title="a > b" href=x>Linked</a> words.<!-- not > this --></p>', "Linked words."),
        ("<div>Shown.<script>if (a<b) write('<p>No')</script></div>", "Shown."),
        ('<P>Cut<img src=a>off <B>here. <a href="http://exa', "Cut off here."),
        ("<p><span aria-hidden=true>T</span>he<i aria-hidden=true>x</i> end.</p>", "The end."),
        ("<?xml version='1.0'?><html><title/><script src='a'/><p>An e-book.</p>", "An e-book."),
        (
            "<table><tr><td>Issue 7<td>It does not start at all</table>",
            "Issue 7\n\nIt does not start at all",
        ),
        ("<p>She said <q>no</q>.</p>", "She said “no”."),
        ("<p><ruby>東京<rp>(</rp><rt>とうきょう</rt><rp>)</rp></ruby>です。</p>", "東京です。"),
        ('<div class="comment share"><a href="/">Kept all the same</a></div>', "Kept all the same"),
    ],
)
def test_a_fragment_reads_as_a_browser_shows_it(source, expected):
    assert prose(source) == expected


@pytest.mark.parametrize(
    "kept",
    [
        "a < b and c > d",
        "a<b and c>d",
        "List<String> and Map<U, B>",
        "Optional<Object> or Box<B>",
        "<ann@example.org>",
        "<https://example.org/a?b=c>",
        "the <title> of it",
        "<your name here>",
        "the <div> element",
        "I <3 it when x <y",
    ],
)
def test_plain_text_with_a_stray_tag_keeps_its_lines_and_its_angle_brackets(kept):
    source = f"Hello,\n\nWe <i>need</i> {kept} today\nand Q&amp;A too.\n\nThanks"
    assert prose(source) == f"Hello,\n\nWe need {kept} today\nand Q&A too.\n\nThanks"


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("is <del>not</del> open", "is open"),
        ("costs <s>$9</s> $5", "costs $5"),
        ('is <span style="text-decoration: line-through">shut</span> open', "is open"),
        ('is <span style="DISPLAY: none">shut</span><b hidden>shut</b> open', "is open"),
        ("holds 10<sup>6</sup> or 10<sup>&minus;3</sup> m<sup>2</sup>", "holds 10⁶ or 10⁻³ m²"),
        ("covers 40 metres<sup>2</sup> of ground<sup>2</sup>", "covers 40 metres² of ground"),
        ("takes <a href=/a>10<sup>6</sup></a> or 2<sup>m</sup>", "takes 10⁶ or 2^(m)"),
        ("takes 2<sup>k+1</sup> steps", "takes 2^(k+1) steps"),
        ("is the 21<sup>st</sup> H<sub>2</sub>O", "is the 21st H2O"),
        ("rose in 2019<sup><a href='#n'>3</a></sup> too", "rose in 2019 too"),
        ("rose by 5<a href='#n'><sup>3</sup></a> too", "rose by 5 too"),
        ("rose,<sup>3,4</sup> fell<sup>[citation needed]</sup> too", "rose, fell too"),
        ("is <math><msup><mn>10</mn><mn>6</mn></msup></math> too", "is 10⁶ too"),
        ("is <math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> too", "is 1/2 too"),
    ],
)
def test_marks_do_not_change_what_a_sentence_says(marked, expected):
    assert prose(f"<p>It {marked}.</p>") == f"It {expected}."


def test_blocks_are_typed():
    source = (
        "<h2>Title</h2><p>The text is a sentence.</p><ul><li><p>One<li>Two</ul>"
        "<blockquote><ul><li>Theirs</ul></blockquote><pre>x = 1</pre>"
        "<table><tr><td>Oslo<td>12</table>"
    )
    assert [block.kind.name for block in html.blocks(source)] == [
        *("HEADING", "PARAGRAPH", "LIST_ITEM", "LIST_ITEM", "QUOTATION", "CODE", "TABLE", "TABLE")
    ]
    assert kinds(source) == ["heading", "paragraph", "list_item", "list_item", "quotation"]


def test_a_table_for_layout_is_prose_and_one_with_column_headings_is_not():
    row = "<tr><td>Note</td><td>The parcel left our depot today.</td></tr>"
    before = "<p>Thank you for your order.</p>"
    assert prose(f"{before}<table>{row}</table>").endswith("The parcel left our depot today.")
    assert prose(f"{before}<table><tr><th>A<th>B{row}</table>") == "Thank you for your order."


def test_preformatted_text_is_prose_where_there_is_no_other():
    text = "The meeting has moved to Friday.\nBring the signed forms with you."
    assert prose(f"<html><h1>Archive</h1><pre>{text}</pre></html>").endswith(text)
    assert prose(f"<html><h1>Example</h1><pre><code>{text}</code></pre></html>") == "Example"


def test_a_selector_leaves_elements_out_of_a_fragment():
    source = '<html><body><nav>Yes.</nav><div id="old">No.</div><p>Nor this.</p></body></html>'
    assert [block.text for block in html.fragment_blocks(source, "#old, #old ~ *")] == ["Yes."]


@pytest.mark.parametrize(
    "source",
    [
        "Profits at AT&T; rose, and a < b > c.",
        "Use the <div> element, a <br> tag or a <p> tag.",
        "Write to Ann <ann@example.org> about List<String>.",
        "<order><id>7</id><item>Rope</item></order>",
        '[{"id": 7, "body": "<p>Sent.</p>"}]',
        "<!-- Describe the bug. -->\nIt crashes.",
        'It looks so:\n<img width="5" src="a.png">',
        "<details><summary>Log</summary>\n\nIt failed.\n</details>",
        "It fails on:\n```html\n<html><p>Hi</p></html>\n```",
        "It drops `<b>x</b>` and `&amp;`.",
        '<p align="center">Logo</p>\n\n# Title\n\nText.',
        "See [the guide](https://example.org).<br>It is **short**.",
    ],
)
def test_prose_and_markdown_are_not_html(source):
    assert not html.matches(source)


def test_marks_of_markdown_inside_html_do_not_hide_it():
    assert html.matches("<p>Run `make`:</p>\n\n<pre>\n# as root\nmake\n</pre>")


def test_spans_point_at_the_visible_text_and_not_at_a_copy():
    said = "The ferry stops in March."
    source = (
        f'<html>\r\n<meta content="{said}"><script>"{said}"</script>\r\n<p title="{said}">😀'
        f"<span hidden>{said}</span><!-- {said} -->{said}<script>{said}</script></html>"
    )
    read = read_prose(source)
    start = source.index(f"{said}<script>")
    assert read.source_spans([(1, len(read.text))]) == ((start, start + len(said)),)


def test_a_span_leaves_out_tags_and_holds_entities_whole():
    source = "<p>Fish &amp; <b>chips</b> are</x> sold.</p>"
    assert origin(source, "Fish & chips are sold.") == ["Fish &amp;", "chips", "are", "sold."]


def test_escaped_html_is_read_as_html():
    source = "&lt;p&gt;Fish &amp;amp; chips.&lt;/p&gt;&lt;p&gt;Tea.&lt;/p&gt;"
    assert prose(source) == "Fish & chips.\n\nTea."
    assert origin(source, "Fish & chips.") == ["Fish &amp;amp; chips."]


def test_odd_references_and_raw_text_are_still_read():
    assert prose(f"<p>One &#{'9' * 5000}; two.</p>").endswith(" two.")
    assert prose("<p>One.</p><xmp>Two <b> three.</xmp>") == "One.\n\nTwo <b> three."


TAGS = "p b a div li table tr td span del pre sub select svg form h1 nav button".split()  # noqa: SIM905
OTHERS = [" ", "\r\n", "\0", "&amp;", "&nbsp", "<br>", "<!-- w0 -->", " < ", "<script>w0</script>"]


@pytest.mark.parametrize("opening", ["", "<html>"])
def test_in_any_tag_soup_each_run_holds_its_text_and_each_word_comes_once(opening):
    choose, runs = random.Random(0), []
    for _ in range(400):
        source = opening
        for word in range(1, 40):
            tag = choose.choice(TAGS)
            source += choose.choice([f"<{tag}>", f"</{tag}>", f"w{word}.", choose.choice(OTHERS)])
        runs = [run for block in html.blocks(source) for run in block.runs if run.text.strip()]
        for text, start, end in runs:
            assert unescape(source[start:end]).replace("\0", " ") == text, source
        words = re.findall(r"w\d+", " ".join(run.text for run in runs))
        assert len({"w0", *words}) == len(words) + 1, source


@pytest.mark.parametrize("opening", ["", "<html>"])
@pytest.mark.parametrize("tags", ["<div>", "<span>", "<table><tr><td>", "<ul><li>"])
def test_deep_nesting_is_refused(opening, tags):
    with pytest.raises(UnreadableText, match="nested more than 500"):
        read_prose(opening + tags * 2_000 + "Some words.</p>")


def test_nesting_up_to_the_limit_is_read():
    assert prose("<div>" * 500 + "Some words.</div>") == "Some words."


def test_an_empty_box_stays():
    tasks = "<li><input type=checkbox> Tests pass<li><input type=checkbox checked> Docs done"
    assert prose(f"<ul>{tasks}</ul>") == "[ ] Tests pass\n\nDocs done"
