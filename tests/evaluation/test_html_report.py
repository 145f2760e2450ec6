import html
import json
import re
import shutil
import subprocess

import pytest

from ray_summ import Summary
from ray_summ.evaluation import RowStats, RunInfo, build_report, render_page
from ray_summ.summary import Explanation

MARKUP = """"'></title></p><script>window.ran=1</script><img src=dot.svg>{{7*7}}&amp;"""

# The report may run no script, so a page of the same origin frames it and looks inside.
INSPECTOR = """<pre id=found></pre>
<iframe src=markup.html width=1200></iframe><iframe src=markup.html width=340></iframe>
<iframe src=markup.html style="color-scheme: dark"></iframe>
<iframe src=tampered.html></iframe><iframe src=unguarded.html></iframe>
<script>onload = () => found.textContent = JSON.stringify([0, 1, 2, 3, 4].map(index => {
  const frame = frames[index], page = frame.document;
  page.querySelectorAll("details").forEach(details => details.open = true);
  const texts = query => [...page.querySelectorAll(query)].map(node => node.textContent);
  const style = query => frame.getComputedStyle(page.querySelector(query));
  return {
    ran: "ran" in frame,
    loaded: [...page.images].some(image => image.naturalWidth),
    foreign: texts("script, img"),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    background: style("body").backgroundColor,
    shades: [...page.querySelectorAll(".heat tr + tr td")].map(
      cell => frame.getComputedStyle(cell).backgroundColor),
    texts: Object.fromEntries(
      ["h1", "header bdi", "summary .id", ".written", "mark", ".text", ".list td", ".heat th", "li",
       "dd"].map(query => [query, texts(query)])),
  };
}))</script>"""


def page_of(stats, run=None, previous=None, explain=None):
    return render_page(
        build_report(stats, run or RunInfo("lead", seconds=1), previous), stats, explain
    )


def sections(page):
    return re.findall(r'<section[^>]* id="(\w+)"', page)


def explain_halves(text):
    halves = [(0, len(MARKUP)), (len(MARKUP), len(text))]
    return Explanation(halves, [0.9, 0.1], halves, [MARKUP], [[0.4, 0.0]])


def markup_page():
    stats = RowStats.of(
        [MARKUP, MARKUP],
        [Summary(MARKUP, ((0, len(MARKUP)),), MARKUP), Summary("", (), MARKUP, MARKUP)],
        [f"{MARKUP} {'unbroken' * 100}", None],
        [MARKUP, MARKUP],
        text_format="plain",
    )
    run = RunInfo(MARKUP, MARKUP, {MARKUP: MARKUP}, MARKUP, MARKUP, 1, 1, {MARKUP: MARKUP})
    return page_of(stats, run, build_report(stats, run), explain_halves)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """What Chromium found in each frame."""
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    folder, page = tmp_path_factory.mktemp("page"), markup_page()
    tampered = page.replace("<main>", f"<main>{MARKUP}")
    files = {
        "index.html": INSPECTOR,
        "markup.html": page,
        "tampered.html": tampered,
        "unguarded.html": tampered.replace("Content-Security-Policy", ""),
        "dot.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>',
    }
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    command = [
        *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"),
        # Keeps Chromium's own services off the network.
        *("--disable-background-networking", "--no-proxy-server"),
        "--host-resolver-rules=MAP * ^NOTFOUND",
        "--allow-file-access-from-files",
        f"--user-data-dir={folder / 'profile'}",
        (folder / "index.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    frames = json.loads(html.unescape(re.search(r'<pre id="found">(.*?)</pre>', dom)[1]))
    return dict(zip(["wide", "narrow", "dark", "tampered", "unguarded"], frames, strict=True))


def test_markup_stays_text_everywhere(browser):
    assert browser["wide"]["foreign"] == []
    for place, texts in browser["wide"]["texts"].items():
        assert any(MARKUP in text for text in texts), place


def test_the_policy_stops_even_markup_that_got_in(browser):
    assert browser["unguarded"]["ran"] and browser["unguarded"]["loaded"]
    assert not (browser["tampered"]["ran"] or browser["tampered"]["loaded"])


def test_nothing_sticks_out_of_a_wide_or_a_narrow_window(browser):
    assert browser["wide"]["overflow"] == browser["narrow"]["overflow"] == 0


def test_the_page_follows_a_dark_theme(browser):
    light, dark = (re.findall(r"\d+", browser[frame]["background"]) for frame in ("wide", "dark"))
    assert min(map(int, light)) > 200 and max(map(int, dark)) < 50


def test_the_heat_map_gives_the_most_attention_the_full_shade(browser):
    full, none = browser["wide"]["shades"]
    assert full.startswith("rgb(") and none == "rgba(0, 0, 0, 0)"


@pytest.mark.parametrize(
    ("missing", "expected"),
    [
        ([], "overview rouge lengths failures examples run"),
        (["references"], "overview lengths failures examples run"),
        (["texts"], "overview rouge lengths failures examples run"),
        (["texts", "references"], "overview lengths failures examples run"),
    ],
)
def test_the_page_shows_what_there_is_data_for(corpus, missing, expected):
    previous = build_report(RowStats.of(**corpus(10)), RunInfo())
    page = page_of(RowStats.of(**corpus(30) | dict.fromkeys(missing)), RunInfo(), previous)
    assert sections(page) == expected.split()
    assert ("<mark>" in page) == ("texts" not in missing)
    assert "since the last run" in page and not re.search(r"\b(None|nan)\b", page)


@pytest.mark.parametrize(
    ("summaries", "expected"),
    [
        ([], "overview run"),
        ([Summary("", (), "lead", "the text is null")], "overview failures run"),
        ([Summary("", (), "other")], "overview rouge lengths examples run"),
        ([Summary("Same.", ((0, 5),), "lead")], "overview rouge lengths examples run"),
    ],
)
def test_a_corpus_of_one_row_or_none_has_a_page(summaries, expected):
    same = ["Same."] * len(summaries)
    assert sections(page_of(RowStats.of(same, summaries, same, same))) == expected.split()


@pytest.mark.parametrize(("count", "rated"), [(4, False), (40, True)])
def test_the_start_up_of_a_tiny_run_is_not_shown_as_its_throughput(count, rated):
    page = page_of(RowStats.of(range(count), [Summary("A.", (), "lead")] * count))
    assert ("rows/s" in page) == rated


def test_the_headline_claims_only_a_significant_margin():
    def page(rows):
        summaries = [Summary("Four.", (), "lead")] * rows
        return page_of(
            RowStats.of(range(rows), summaries, ["One. Two. Three. Four."] * rows, ["Four."] * rows)
        )

    assert "not clearly different" in page(3)
    assert "100.0 above" in page(30)


def test_the_size_does_not_grow_with_the_corpus(corpus):
    stats = RowStats.of(**corpus(200))
    small = len(page_of(stats))
    for _ in range(22):
        stats += stats
    assert len(page_of(stats)) < 1.2 * small


def test_a_book_is_explained_by_its_opening_and_the_page_says_so():
    book, asked = "It rained. " * 100_000, []
    stats = RowStats.of([book], [Summary(book[:-1], ((0, len(book) - 1),), "m")], [book])
    page = page_of(stats, explain=lambda text: asked.append(text) or explain_halves(text))
    assert asked == [book[:8000]] and "on the first 8,000 of" in page and len(page) < 50_000


def test_a_method_with_nothing_to_explain_has_no_such_section(corpus):
    assert "model" not in sections(page_of(RowStats.of(**corpus(10)), explain=lambda text: None))
