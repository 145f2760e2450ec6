"""Documents and chats, over several nights."""

import pytest

from ray_summ.errors import TooMuchLoss
from tests.pipeline.corpus import text

MAIL = f"From: ann@example.com\nSubject: Ferry\n\n{text(1, 9)}\n"
MAILBOX = f"From - Mon Mar 03 09:12:00 2025\n{MAIL}\n" * 3
DOCUMENTS = {"a.txt": text(1, 9), "b.html": f"<p>{text(1, 9)}", "c.eml": MAIL, "d.mbox": MAILBOX}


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
