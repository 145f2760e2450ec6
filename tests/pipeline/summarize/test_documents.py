"""Documents and chats, over several nights."""

import pytest

from ray_summ.errors import TooMuchLoss
from tests.pipeline.corpus import json_lines, parquet, text

MAIL = f"From: ann@example.com\nSubject: Ferry\n\n{text(1, 9)}\n"
MAILBOX = f"From - Mon Mar 03 09:12:00 2025\n{MAIL}\n" * 3
DOCUMENTS = {"a.txt": text(1, 9), "b.html": f"<p>{text(1, 9)}", "c.eml": MAIL, "d.mbox": MAILBOX}
CHAT = [
    {"role": "system", "content": "Be kind."},
    {"role": "user", "content": "It is late.\n\nBob: I never sent it."},
    {"role": "agent", "content": "It is **sent** now."},
]


@pytest.fixture
def documents(site):
    for name, document in DOCUMENTS.items():
        site.input.write(name, document.encode())
    return site


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_whose_end_is_zeros_keeps_its_published_rows(documents, name):
    documents.run()
    before = sorted(documents.pairs())
    documents.input.write(name, DOCUMENTS[name][:300].encode().ljust(2000, b"\0"))
    [cause] = documents.run()["failed_files"]["causes"].values()
    assert "half written" in cause
    assert sorted(documents.pairs()) == before


def test_a_mailbox_that_now_has_no_bytes_stops_the_run(documents):
    documents.run()
    documents.input.write("d.mbox", b"")
    with pytest.raises(TooMuchLoss, match=r"d\.mbox has 0 bytes"):
        documents.run(max_loss=0.9)


def test_a_column_of_mail_can_be_kept_though_the_first_document_is_no_mail(documents):
    documents.run(keep_column=["subject"])
    assert documents.table()["subject"].to_pylist() == [None, None, *["Ferry"] * 4]


@pytest.mark.parametrize(("name", "saved"), [("a.jsonl", json_lines), ("a.parquet", parquet)])
def test_the_kept_text_of_a_chat_is_the_one_that_its_spans_point_into(site, name, saved):
    site.input.write(name, saved([{"text": CHAT}, {"text": None}]))
    site.run(keep_column=["text"])
    chat, null = site.table().to_pylist()
    said = " ".join(chat["text"][span["start"] : span["end"]] for span in chat["source_spans"])
    assert said == "user It is late. user Bob: I never sent it.\nagent It is sent now."
    assert null["text"] is None


def test_in_a_group_a_chat_keeps_its_speakers(site):
    records = [{"id": 1, "topic": 1, "text": "It rains."}, {"id": 2, "topic": 1, "text": CHAT}]
    site.input.write("a.jsonl", json_lines(records))
    site.run(max_words=50)
    alone = site.pairs()[1][1]
    assert "user: Bob: I never sent it." in alone
    site.run(group_column="topic", max_words=50, max_loss=1)
    assert site.pairs() == [(1, f"It rains.\n\n{alone}")]
    assert site.counts(group_column="topic", max_words=50, shard_mb=1) == (0, 1)


def test_the_report_shows_a_page_as_its_prose_and_runs_none_of_its_markup(site):
    page = f"<script>track()</script><p>The <b>ferry</b> &lt;img src=x&gt; shuts. {text(1)}</p>"
    site.input.write("a.html", page.encode())
    site.run(max_words=8)
    report = site.output.read("report.html").decode()
    assert "<mark>The ferry &lt;img src=x&gt; shuts.</mark>" in report
    assert "track()" not in report and "<img" not in report
