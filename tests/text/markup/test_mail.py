import base64
import email.policy
import html
import quopri
import random
from email.message import EmailMessage

import pytest

from ray_summ.text.markup import UnreadableText, mail, read_prose
from ray_summ.text.markup.chats import transcript
from tests.text.markup.reading import kinds, origin, prose

NEW = "We have refunded the second payment to your café, and it should reach you within three days."
OLD = "We were charged twice for the order, and nobody has answered our calls."
TOP = "From: Ann Lee <ann@example.com>\nTo: bo@example.org\nSubject: Re: Order\n"
WROTE = "On Mon, Mar 3, 2025 at 9:12 AM Bo Ek <bo@example.org> wrote:"
OUTLOOK = "From: Bo Ek\nSent: Monday, March 3, 2025 9:12 AM\nTo: Ann Lee\nSubject: Order\n"
BANNER = "CAUTION: This email originated from outside the firm. Do not click links.\n\n"
LEGAL = (
    "This e-mail is confidential and may be privileged. If you are not the intended\n"
    "recipient, please notify the sender and delete it."
)


def words(source, text_format="auto"):
    return " ".join(prose(source, text_format).split())


def raw(body=NEW, **options):
    message = EmailMessage(email.policy.SMTP)
    message["From"], message["Subject"] = "Åsa Lee <ann@example.com>", "Re: " + "a long order " * 9
    message.set_content(body, **options)
    return message


@pytest.mark.parametrize("cte", ["quoted-printable", "base64"])
@pytest.mark.parametrize(
    ("charset", "text"),
    [
        ("utf-8", NEW),
        ("cp1252", NEW),
        ("koi8-r", "Мы вернули деньги."),
        ("shift_jis", "返金しました。" * 9),
    ],
)
def test_a_raw_message_is_decoded_and_its_attachments_are_ignored(cte, charset, text):
    message = raw(text, cte=cte, charset=charset)
    assert prose(message.as_string()) == text
    message.add_alternative("<p>Other words.</p>", subtype="html")
    message.add_attachment(OLD, filename="notes.txt")
    message.add_attachment(b"\0" * 99, "image", "png")
    assert prose(message.as_string()) == text


def test_spans_point_at_the_encoded_text():
    source = raw(cte="quoted-printable").as_string()
    assert origin(source, "your café,") == ["your caf=C3=A9,"]
    source = raw(cte="base64").as_string()
    assert base64.b64decode(*origin(source, "We have")).startswith(b"We have")


def test_seven_bit_japanese_and_flowed_lines_are_decoded():
    japanese = "返金しました。".encode("iso-2022-jp").decode()
    assert (
        prose(f"{TOP}Content-Type: text/plain; charset=iso-2022-jp\n\n{japanese}")
        == "返金しました。"
    )
    flowed = (
        f"{TOP}Content-Type: text/plain; format=flowed; delsp=yes\n\nWe re \nfund  \nAnn.\n-- \nBo"
    )
    assert prose(flowed) == "We refund Ann."


@pytest.mark.parametrize(
    ("plain", "rich"),
    [("View this in a browser.", NEW), (f"{OLD} {NEW}", f"<s>{OLD}</s> {NEW}"), ("", NEW)],
)
def test_html_is_read_where_the_plain_form_would_mislead(plain, rich):
    message = raw(plain)
    message.add_alternative(f"<p>{rich}</p>", subtype="html")
    assert words(message.as_string()) == NEW


@pytest.mark.parametrize(
    "quote",
    [
        f'<div class="gmail_quote"><div class="gmail_attr">{html.escape(WROTE)}<br></div>'
        f'<blockquote class="gmail_quote"><div>{OLD}<br>Call me.</div></blockquote></div>',
        f'<blockquote type="cite">{html.escape(WROTE)}<br><br></blockquote>'
        f'<blockquote type="cite"><div>{OLD}</div></blockquote>',
        '<div class="gmail_signature"><div>Ann Lee</div>Acme</div><div class="gmail_quote"></div>',
        '<hr><div id="divRplyFwdMsg"><b>From:</b> Bo Ek<br><b>Sent:</b> Monday<br>'
        f"<b>To:</b> Ann<br><b>Subject:</b> Order</div><div>{OLD}</div>",
    ],
)
def test_html_mail_loses_its_quoted_copy(quote):
    body = f"<div>Hi Bo,</div><div>{NEW}</div><div>Thanks,<br>Ann</div>{quote}"
    for source in (body, f"{TOP}\n{body}", raw(body, subtype="html").as_string()):
        assert prose(source) == NEW


@pytest.mark.parametrize("top", ["", f"{TOP}\n"])
@pytest.mark.parametrize(
    "rest",
    [
        f"{WROTE}\n> {OLD}\n>\n> > Older.",
        f"{WROTE}\n\n{OLD}",
        f"> {WROTE}\n>\n> {OLD}",
        f"On Mon, Mar 3, 2025 at 9:12 AM Bo Ek <\nbo@example.org>\nwrote:\n\n> {OLD}",
        f"On Mon, 3 Mar 2025, Accounts wrote:\n> {OLD}\n\n-- \nAnn Lee\nWe care about you.",
        f"On Monday, Bo wrote:\n> {OLD}",
        f"-----Original Message-----\nFrom: Bo\n{OLD}",
        f"Am 03.03.25 um 09:12 schrieb Bo Ek:\n> {OLD}",
        f"Le lun. 3 mars 2025 à 09:12, Bo <bo@example.org> a\nécrit :\n> {OLD}",
        f"2025年3月3日(月) 9:12 Bo <bo@example.org>:\n> {OLD}",
        f"-----Original Message-----\n{OUTLOOK}\n{OLD}",
        f"{'_' * 32}\n{OUTLOOK}{OLD}",
        f"{OUTLOOK}\n{OLD}\n\n{OUTLOOK}\nOlder.",
        f"*Von:* Bo Ek\n*Gesendet:* Montag\n*An:* Ann;\nCy\n*Betreff:* Order\n\n{OLD}",
        f"Best regards,\n\nAnn Lee\nHead of Billing | Acme Ltd.\n+1 555 010 0199\n\n{LEGAL}",
        f"Thanks,\nAnn\n\n> {OLD}",
        "Mit freundlichen Grüßen\nAnn Lee",
        "Sent from my iPhone",
    ],
)
def test_a_reply_is_its_own_words(top, rest):
    source = f"{top}{NEW}\n\n{rest}\n"
    assert prose(source) == prose(source.replace("\n", "\r\n")) == NEW


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Hi Bo,\n", "\n\nThanks, Ann"),
        ("Sehr geehrte Damen und Herren,\n\n", "\n--\nAnn"),
        ("Hei Bo,\n\n", "\n\nYstävällisin terveisin,\nAnn"),
        ("", "\n\nAnn Lee\nShift Supervisor"),
        ("", "\n-Cy"),
        ("", "\n\nThanks so much!\nAnn\nwww.example.com\nBook a call with me today!"),
        ("", "\n\nYou are receiving this email because you shop with us. Unsubscribe"),
        ("Bo,\n\n", "\n\nAnn Lee\nAcme\nann@example.com"),
        (
            BANNER,
            f"\n\n{LEGAL}",
        ),
    ],
)
def test_courtesies_go(before, after):
    assert prose(f"{TOP}\n{before}{NEW}{after}") == NEW


@pytest.mark.parametrize(
    "body",
    [
        "Hi, the server is down\nand nobody can log in.",
        "Read on.\n\nThis message is confidential. We bought Acme, and disclosure is prohibited.",
        "This email went to the wrong recipient by mistake.\n\nI am sorry.",
        "We must decide.\n\nHowever,\n\nAcme Corp\nhas not signed.",
        "Call this man:\n\nBo Ek\n+1 555 010 0199",
        "The plan is ready.\n--\nThe second part comes in May.",
        "Your trip is booked.\n\nFrom: Oslo\nTo: Rome\nDate: 3 March 2025 09:12\n\nBring ID.",
        "Both rooms are free, so the choice is\nyours.",
        "Hey DO NOT SHIP THIS\nThe order is packed.",
        "Hi, NOT WORKING\nI bought a lamp.",
        "It is lost.\nSent via Royal Mail on 5 May\nPlease refund it.",
        "I paid twice.\n\nI received this email in error, so please delete my account.",
        "Hello World crashes\non each start.",
        "It is fixed.\nSent from my warehouse on Monday.",
        "Note: the office is shut.\nCall first.",
        "On 3 March 2025 the auditor wrote:\n\nThe books are in order.",
    ],
)
def test_what_only_looks_like_boilerplate_stays(body):
    assert prose(f"{TOP}\n{body}") == prose(f"{TOP}{body}") == body
    assert prose(f"{TOP}\n{body}\n\nThanks,\nAnn") == body


def test_a_list_under_thanks_in_mid_message_stays():
    rest = "Next Steps\nDeploy API\n\nCall me if it fails."
    assert words(f"{NEW}\n\nThanks!\n\n{rest}\n\nBest,\nAnn").split() == f"{NEW} {rest}".split()


def test_what_follows_a_signature_stays():
    after = "P.S. Bring ID\n\nAlso, please delete the attachments."
    assert prose(f"{NEW}\n\nThanks,\nAnn\n\n{after}").split() == f"{NEW} {after}".split()


@pytest.mark.parametrize(
    "forward",
    [
        f"---------- Forwarded message ---------\nFrom: Bo Ek <bo@example.org>\nDate: Mon\n\n{OLD}",
        f"Begin forwarded message:\n\n> From: Bo Ek <bo@example.org>\n> Subject: Order\n>\n> {OLD}",
        f"-----Original Message-----\n{OUTLOOK}\nDear Ann,\n\n{OLD}\n\nRegards,\nBo",
        f"{WROTE}\n> {OLD}",
        f"> {WROTE}\n>\n> {OLD}",
    ],
)
def test_a_forward_stays_under_its_senders_name(forward):
    assert prose(f"FYI\n\n{forward}") == f"FYI\n\nBo Ek: {OLD}"
    top = TOP.replace("Re:", "Fwd:")
    assert prose(f"{top}\n{NEW}\n\n{forward}") == f"Ann Lee: {NEW}\nBo Ek: {OLD}"


def test_a_message_forwarded_as_a_part_stays_too():
    message, inner = raw("Look."), raw(OLD)
    inner.replace_header("From", "Bo Ek <bo@example.org>")
    message.add_attachment(inner)
    assert prose(message.as_string()) == f"Åsa Lee: Look.\nBo Ek: {OLD}"
    assert origin(message.as_string(), "Bo Ek: We were") == ["Bo Ek", "We were"]


def test_inline_replies_stay_and_a_bare_answer_keeps_its_question():
    source = f"{WROTE}\n> {OLD}\n\n{NEW}\n\n> Is the shop open?\n\nNot today.\n\n> Bye then."
    assert prose(source) == f"{NEW}\n\n“Is the shop open?”\n\nNot today."
    assert kinds(source) == ["paragraph", "quotation", "paragraph"]


def test_answers_written_into_a_copy_are_not_given_to_its_sender():
    source = f"{TOP}\nMy answers are below.\n\n{OUTLOOK}\nIs it paid? Yes, it is."
    assert prose(source) == "Ann Lee: My answers are below.\nUnknown: Is it paid? Yes, it is."


def test_what_the_sender_cites_is_a_quotation():
    source = f"{TOP}\nThe contract says:\n> No refunds.\n\n{NEW}"
    assert prose(source) == f"The contract says:\n\n“No refunds.”\n\n{NEW}"
    assert prose("Hi,\nThe sign has an error\n\n> No refunds.").endswith("error\n\n“No refunds.”")


@pytest.mark.parametrize(
    "between", ["\n\n", "\n\n-----\n\n", "\n\nFrom - Mon Mar 03 09:12:00 2025\n"]
)
def test_a_pasted_thread_is_a_dialogue(between):
    first = f'From: "Ek, Bo" <bo@example.org>\nTo: ann@example.com\nSubject: Order\n\nHi,\n{OLD}'
    second = f"{TOP}\n{NEW}\n\nBest,\nAnn\n\n{WROTE}\n> {OLD}"
    assert prose(first + between + second) == f"Ek, Bo: {OLD}\nAnn Lee: {NEW}"
    assert prose(second + between + first) == f"Ann Lee: {NEW}\nEk, Bo: {OLD}"


def test_a_mail_with_nothing_else_gives_its_thanks_or_its_subject():
    assert (prose(f"{TOP}\nThanks!"), prose(TOP)) == ("Thanks!", "Re: Order")


def test_a_mail_in_a_chat_is_cleaned():
    body = f"Hi Bo,\n\n{NEW}\n\n{WROTE}\n> {OLD}"
    assert prose(transcript([{"author": "Ann", "body": body}])) == f"Ann: {NEW}"


@pytest.mark.parametrize(
    "text",
    [
        "From: Oslo\nTo: Rome\n\nThe train leaves at nine.",
        f"The leak began with this mail:\n\n{OUTLOOK}\n{OLD}\n\nThe firm denies it.",
        "On 3 March 1921, the minister wrote:\n\n> We shall stay.\n\nHe left in May.",
        "On Jan 6, 2021 at 2:24 PM, @ann wrote:\n\nGo home. Police came later.",
        "Dear old Bo never came home from the sea that year\nand nobody knew why.",
        "Hello Kitty Store Closes\nThe shop shut on Monday.",
        "Beste Qualität\nDer Stuhl ist stabil.",
        "Fix it.\n\tFrom: Bo <bo@example.org>\n\tMessage-ID: <1@example.org>\n\nAdd tests.",
        "2.1 Tue Oct 27 22:27:33 1998\n\t- Fix a bug found by Bo <bo@example.org>:\n\t  It hung.",
        "Ann: Write to bo@example.org\nBo: Thanks\nAnn: Bye",
        f"It fails on this:\n```\n{TOP}\nHello\n```\nWhy?",
    ],
)
def test_other_texts_are_no_mail(text):
    assert not mail.matches(text)


def test_a_stray_surrogate_in_a_decoded_body_is_no_crash():
    assert prose(f"Content-Transfer-Encoding: 8bit\n\n{NEW}\ud800").startswith(NEW)


def test_a_mail_of_countless_quotations_is_refused():
    with pytest.raises(UnreadableText, match="10,000 quotations"):
        prose(f"{TOP}\n" + "> Is it?\nNo.\n" * 10_001)


def test_deep_nesting_and_a_lost_boundary_are_refused():
    nested = "".join(f"Content-Type: multipart/mixed; boundary={n}\n\n--{n}\n" for n in range(5000))
    with pytest.raises(UnreadableText, match="nested more than 30"):
        prose(TOP + nested)
    with pytest.raises(UnreadableText, match="boundary"):
        prose(f"{TOP}Content-Type: multipart/mixed; boundary=a\n\n--b\nContent-Type: a/b\n")


def test_every_run_holds_its_text():
    chance = random.Random(0)
    lines = [
        NEW,
        OLD,
        "",
        "",
        WROTE,
        f"> {OLD}",
        OUTLOOK,
        "-- ",
        "Thanks,",
        "Ann",
        "FYI",
        LEGAL,
        TOP,
    ]
    for _ in range(300):
        body = "\n".join([NEW, *chance.choices(lines, k=8)])
        encoded = quopri.encodestring(body.encode()).decode()
        source = f"{TOP}Content-Transfer-Encoding: quoted-printable\n\n{encoded}"
        assert prose(source) == prose(f"{TOP}\n{body}")
        for text, start, end in read_prose(source).traced.runs:
            assert start == end or quopri.decodestring(source[start:end]).decode() == text


def test_a_header_that_decodes_to_half_a_character_costs_nothing():
    headers = "From: a@example.com\nSubject: =?utf-7?q?+2AA-?=\nContent-Type: text/plain"
    assert prose(f"{headers}\n\nPaid today.") == "Paid today."
