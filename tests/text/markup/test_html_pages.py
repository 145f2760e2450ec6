"""The main content of whole pages. The texts are model-written."""

import pytest

from ray_summ.text.markup import UnreadableText
from tests.text.markup.reading import prose

FIRST = "The island ferry will stop running for six weeks while its landing stage is rebuilt."
SECOND = "A smaller boat will cross four times a day, but it cannot carry cars or freight."
THIRD = "Shop owners have been told to order their stock before the end of February."
OTHER = "This sentence is no part of the story, though it is as long as any that is, or longer."
STORY = f"<p>{FIRST}</p><p>{SECOND}</p><p>{THIRD}</p>"
MENU = "<ul>" + "<li><a href='/'>Another part of the site</a>" * 5 + "</ul>"


def read(body):
    return prose(f"<!DOCTYPE html><title>Site</title><body>{MENU}{body}").split("\n\n")


@pytest.mark.parametrize(
    "furniture",
    [
        f"<nav>{OTHER}</nav>",
        f"<aside><p>{OTHER}</aside>",
        f"<footer><p>{OTHER}</footer>",
        f"<div role=dialog><h1>Wait</h1>{OTHER}</div>",
        f"<div id=CookieNotice>{OTHER}</div>",
        f"<div class='post__share-bar'>{OTHER}</div>",
        f"<div class=relatedposts>{OTHER}</div>",
        f"<figure><img src=a><figcaption>{OTHER}</figcaption></figure>",
        f"<div><img src=a><span class=caption>{OTHER}</span></div>",
        f"<noscript>{OTHER}</noscript>",
        f"<p hidden>{OTHER}</p>",
        f"<p class='note hidden'>{OTHER}</p>",
        f"<form><p>{OTHER}</p><input type=email><button>Join</button></form>",
        f"<p>See also: <a href=/a>{OTHER}</a></p>",
        f"<div><h3><a href=/a>Another story</a></h3><p>{OTHER}</p></div>" * 3,
        f"<section id=comments><h2>Replies</h2>{f'<p>{OTHER}</p>' * 40}</section>",
        f"<ol>{f'<li class=comment><p>{OTHER}</p>' * 40}</ol>",
        f"<div itemscope itemtype='https://schema.org/Comment'><p>{OTHER}</p></div>",
    ],
    ids=lambda furniture: furniture[:30],
)
def test_furniture_is_left_out_within_the_story_and_beside_it(furniture):
    assert read(f"<div>{STORY}{furniture}</div>") == [FIRST, SECOND, THIRD]
    assert read(f"{furniture}<div>{STORY}</div>") == [FIRST, SECOND, THIRD]


def test_prose_outside_the_story_is_left_out_though_it_has_no_name():
    assert read(f"<div class=a>{STORY * 2}</div><div class=b>{OTHER}</div>")[-1] == THIRD
    assert read(f"<p>{OTHER}</p><main>{STORY}</main><p>{OTHER}</p>") == [FIRST, SECOND, THIRD]


def test_a_short_story_is_not_traded_for_its_comments():
    comments = f"<div class=comment><p>{OTHER}</p></div>" * 30
    assert read(f"<article><p>{FIRST}</p></article>{comments}") == [FIRST]


@pytest.mark.parametrize(
    "wrapper",
    [
        "<div class='page has-sidebar'>",
        "<div class='content-sidebar-wrap'>",
        "<article class='post tag-cookies comments-open'>",
        "<div style='display:none'><main>",
        "<form><input type=hidden><input name=q>",
        "<nav><div>",
        "<noscript><div>",
    ],
)
def test_a_story_inside_what_looks_like_furniture_is_found(wrapper):
    assert read(wrapper + STORY) == [FIRST, SECOND, THIRD]


@pytest.mark.parametrize("name", ["post", "comment"])
def test_every_post_of_a_thread_is_kept(name):
    posts = [f"<p>{FIRST}</p>" * 9, f"<div class=quote>{FIRST}</div>{SECOND}", THIRD]
    thread = "".join(
        f"<div class='{name} n{at}'><div>{post}</div><div class=signature>{OTHER}</div></div>"
        for at, post in enumerate(posts)
    )
    assert read(thread) == [*[FIRST] * 9, f"“{FIRST}”", SECOND, THIRD]


def test_a_manual_keeps_its_opening_and_its_chapters_whatever_their_subjects():
    page = (
        f"<div><h1>Guide</h1><p>{FIRST}</p>"
        f"<section id=setup><h2>Setup<a href=#setup>¶</a></h2>{f'<p>{SECOND}</p>' * 9}</section>"
        f"<section id=cookies><h2>Cookies</h2><p>{THIRD}</p></section></div>"
    )
    assert read(page) == ["Guide", FIRST, "Setup", *[SECOND] * 9, "Cookies", THIRD]


def test_a_heading_that_links_to_itself_is_kept():
    assert read(f"<h2><a href=#myths>Myths</a></h2>{STORY}")[0] == "Myths"


def test_the_title_stays_with_the_story():
    page = f"<article><header><h1>Debunked</h1></header><div>{STORY}</div></article>"
    assert read(page) == ["Debunked", FIRST, SECOND, THIRD]


def test_answers_that_unfold_are_kept_with_their_questions():
    page = (
        f"<details><summary>When?</summary>{FIRST}</details>"
        f"<h3><button>How?</button></h3><div role=region hidden>{SECOND}</div>"
        f"<button aria-expanded=false aria-controls=c>Who?</button><div id=c hidden>{THIRD}</div>"
    )
    assert read(page) == ["When?", FIRST, "How?", SECOND, "Who?", THIRD]


def test_a_product_keeps_its_short_points_beside_its_description():
    points = "<ul><li>Weighs 900 g</li><li>Two-year warranty</li></ul>"
    assert read(f"<div><div>{STORY}</div>{points}</div>")[3:] == [
        "Weighs 900 g",
        "Two-year warranty",
    ]


def test_a_sentence_keeps_its_words_whatever_their_names_and_links():
    page = (
        "<p><span class=byline>Ann Lee</span> wrote <button>this note</button>.</p>"
        "<p>It is <a href=/a>not the first time that the ferry has stopped</a>.</p>"
    )
    assert read(page + STORY)[:2] == [
        "Ann Lee wrote this note.",
        "It is not the first time that the ferry has stopped.",
    ]


def test_a_list_of_stories_is_the_content_of_a_page_that_has_no_other():
    cards = [f"<div><h3><a href=/a>Story</a></h3><p>{text}</p></div>" for text in (FIRST, SECOND)]
    assert read("".join(cards * 2)) == [FIRST, SECOND] * 2


def test_short_sentences_in_chinese_are_not_traded_for_a_longer_line():
    story = [
        "渡轮将从三月起停运六周。",
        "码头需要重建，小船每天往返四次。",
        "商家须在二月底前订货。",
    ]
    page = f"<div class=a><p>{'<p>'.join(story)}</div><div class=b><p>{OTHER[:50]}</div>"
    assert read(page)[:3] == story


def test_a_page_of_furniture_alone_has_no_prose():
    with pytest.raises(UnreadableText, match="no prose"):
        read(f"<div id=root></div><noscript>{OTHER}</noscript><div class=cookies>{OTHER}</div>")


def test_a_warning_beside_the_text_stays():
    assert THIRD in read(f"<main>{STORY}<aside class=warning><p>{THIRD}</aside></main>")


def test_an_article_may_be_about_cookies_or_consent():
    page = f"<article><h1>Terms</h1><p>{OTHER}</p><div class=cookie-policy>{STORY}</div></article>"
    assert FIRST in read(page)
