import gzip
import mailbox
import pickle
from datetime import UTC, datetime
from email.message import EmailMessage

import pytest

import ray_summ
from ray_summ.storage.inputs import CorruptInput, list_inputs, read, read_all, split, streams
from ray_summ.storage.inputs.reading import ROW_ERROR
from ray_summ.storage.locations import open_store

BODY = "Le café est déjà payé.\nFrom now on it is free."
HEAD = b"From: ann@example.com\r\nSubject: Paid\r\n"
SEPARATOR = b"From - Mon Mar 03 09:12:00 2025\r\n"
NAMES = ["id", "text", "subject", "from", "to", "date", "message_id"]


def message(subject="Café", attachment=b"\0", **options):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "Åsa <a@example.com>", "b@example.com", subject
    mail["Date"], mail["Message-ID"] = "Mon, 03 Mar 2025 09:12:00 +0100", "<1@example.com>"
    mail.set_content(BODY, **options)
    mail.add_attachment(attachment, "image", "png")
    return mail


def rows(path, names=(*NAMES, ROW_ERROR)):
    return [row for table in read_all(path, names) for row in table.to_pylist()]


@pytest.mark.parametrize("cte", ["8bit", "quoted-printable", "base64"])
def test_an_eml_is_a_row_of_its_headers_and_decoded_body(tmp_path, cte):
    (tmp_path / "a.eml").write_bytes(message(cte=cte, charset="latin-1").as_bytes())
    [row] = rows(tmp_path, NAMES)
    text = row.pop("text")
    assert row == {
        "id": "a.eml",
        "subject": "Café",
        "from": "Åsa <a@example.com>",
        "to": "b@example.com",
        "date": datetime(2025, 3, 3, 8, 12, tzinfo=UTC),
        "message_id": "<1@example.com>",
    }
    assert text.endswith(f"\n\n{BODY}")
    [summary] = ray_summ.load("lead", max_words=6).summarize([text])
    assert [text[start:end] for start, end in summary.source_spans] == ["Le café est déjà payé."]


@pytest.mark.parametrize("declared", ["Content-Type: text/plain; charset=windows-1251\n", ""])
def test_raw_bytes_of_a_legacy_charset_are_decoded_in_headers_too(tmp_path, declared):
    body = "Мы вернули вам деньги за второй заказ."
    data = f"From: a@example.com\nDate: soon\nSubject: Возврат\n{declared}\n{body}"
    (tmp_path / "a.eml").write_bytes(data.encode("cp1251"))
    [row] = rows(tmp_path)
    assert (row["subject"], row["date"], row["text"][-len(body) :]) == ("Возврат", None, body)


@pytest.mark.parametrize("name", ["all.mbox", "all.mbox.gz"])
def test_the_pieces_of_an_mbox_hold_each_message_once(tmp_path, s3_uri, name):
    box = mailbox.mbox(tmp_path / "box")
    for number in range(12):
        box.add(message(str(number), bytes(number**3 * 4), cte="8bit"))
    box.close()
    data = (tmp_path / "box").read_bytes()
    open_store(s3_uri).write(name, gzip.compress(data) if name.endswith("gz") else data)
    [file] = list_inputs(f"{s3_uri}/{name}")
    whole = rows(file.uri, NAMES)
    assert [row["subject"] for row in whole] == list(map(str, range(12)))
    assert all(row["text"].endswith(BODY) for row in whole)
    assert whole[1]["id"] == f"{name}@{data.index(b'From MAILER', 1)}"
    for size in (97, 1000, data.index(b"From MAILER", 1)):
        pieces = pickle.loads(pickle.dumps(split(file, size)))
        assert len(pieces) > 12
        found = [table for piece in pieces for table in read(piece, NAMES)]
        assert [row for table in found for row in table.to_pylist()] == whole


def test_a_broken_message_costs_its_row_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "MAX_ROW_BYTES", 5000)
    nested = b"".join(
        b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(40)
    )
    messages = [
        HEAD + b"\r\nOne.",
        b"\xff\xfe junk",
        HEAD + nested,
        HEAD + b"x" * 5000,
        HEAD + b"\r\nTwo.",
    ]
    (tmp_path / "a.mbox").write_bytes(b"".join(SEPARATOR + each + b"\r\n\r\n" for each in messages))
    first, *broken, last = rows(tmp_path)
    assert (first["text"][-4:], last["text"][-4:], last[ROW_ERROR]) == ("One.", "Two.", None)
    for row, cause in zip(broken, ["no headers", "nested", "longer than the limit"], strict=True):
        assert cause in row[ROW_ERROR]
        assert row["id"] in row[ROW_ERROR]


@pytest.mark.parametrize(
    "separator", [b"From \r\n", b"From 1825@xxx Mon Mar 03 09:12:00 +0000 2025\r\n", SEPARATOR]
)
def test_only_a_separator_starts_a_message(tmp_path, separator):
    body = "From here on, it is free.\nFrom Monday at 9:30 we shut."
    (tmp_path / "a.mbox").write_bytes((separator + HEAD + f"\n{body}\n\n".encode()) * 2)
    assert [row["text"].endswith(body) for row in rows(tmp_path)] == [True, True]


def test_an_mbox_that_is_cut_off_is_unreadable_however_it_is_split(tmp_path):
    (tmp_path / "a.mbox").write_bytes(((SEPARATOR + HEAD + b"\nIt is paid.\n\n") * 3)[:-5])
    [file] = list_inputs(tmp_path)
    for size in (20, 100, 1000):
        with pytest.raises(CorruptInput, match="half written"):
            [list(read(piece, NAMES)) for piece in split(file, size)]


def test_an_mbox_that_is_a_bomb_is_refused_before_its_first_message(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "MAX_ROW_BYTES", 1 << 20)
    data = (SEPARATOR + HEAD + b"\nIt is paid.\n\n") * 50_000
    (tmp_path / "a.mbox.gz").write_bytes(gzip.compress(data))
    with pytest.raises(CorruptInput, match="bomb"):
        next(read_all(tmp_path, NAMES))


def test_half_of_a_character_costs_no_row(tmp_path):
    mail = b"From: ann@example.com\nSubject: =?utf-7?q?+2AA-?=\n\nPaid today.\n"
    (tmp_path / "a.mbox").write_bytes(SEPARATOR + mail)
    [row] = rows(tmp_path)
    assert not row.get(ROW_ERROR)
    assert row["text"].endswith("Paid today.")


def test_a_mailbox_that_apple_mail_exported(tmp_path):
    (folder := tmp_path / "Inbox.mbox").mkdir()
    (folder / "mbox").write_bytes(SEPARATOR + HEAD + b"\nIt is paid.\n")
    (folder / "table_of_contents").write_bytes(b"\0\1")
    assert rows(tmp_path, ["id"]) == [{"id": "Inbox.mbox/mbox@0"}]
    assert rows(folder, ["subject"]) == [{"subject": "Paid"}]
