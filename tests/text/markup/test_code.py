"""Code, logs and data that nothing marks. The samples are model-written."""

import base64
import hashlib
import json
import random

import pytest

from ray_summ.text.markup import Kind, UnreadableText, code
from ray_summ.text.markup.blocks import Block
from ray_summ.text.markup.runs import Run
from tests.text.markup.reading import origin, prose

BYTES = random.Random(0).randbytes(600)
RECORD = {"id": 7, "note": "The parcel came late. Nobody was at home.", "tags": ["late", "lost"]}

MACHINE = {
    "json": json.dumps(RECORD),
    "short json": '{"ok": true}',
    "indented json": json.dumps([RECORD, RECORD], indent=2),
    "json lines": "\n".join([json.dumps(RECORD)] * 3),
    "json with markdown": json.dumps({"body": "See **this** and `that` [here](http://a.b/c)."}),
    "json strings": json.dumps(["The first one is here.", "The second is too."], indent=1),
    "dict": repr(RECORD),
    "base64": base64.b64encode(BYTES).decode(),
    "short base64": base64.b64encode(b"hello there, big world").decode(),
    "wrapped base64": base64.encodebytes(BYTES[:580]).decode(),
    "hex": BYTES.hex(),
    "spaced hex": BYTES.hex(" "),
    "hashes": "\n".join(hashlib.sha1(bytes([n])).hexdigest() for n in range(5)),
    "uuid": "123e4567-e89b-12d3-a456-426614174000",
    "binary": BYTES.decode("latin-1"),
    "replaced binary": BYTES.decode(errors="replace"),
    "numbers": " ".join(str(n * 1.5) for n in range(900)),
    "column": "12\n7.5\n300\n41",
    "csv": "name,city,age\nAnn Lee,Oslo,31\nBo Chen,Lima,45\nCy Diaz,Rome,28",
    "tsv": "name\tcity\tage\nAnn\tOslo\t31\nBo\tLima\t45",
    "boxed table": "+----+-----+\n| id | who |\n+----+-----+\n| 1  | Ann |\n+----+-----+",
    "aligned table": "NAME     READY   STATUS\nweb      1/1     Running\ndb       0/1     Pending",
    "log": "2024-03-01 12:00:01,120 INFO The worker has started and is waiting for jobs.\n"
    "2024-03-01 12:00:09,003 ERROR The connection to the database was lost.",
    "log with no level": "2024-03-01T12:00:01Z starting the worker\n"
    "2024-03-01T12:00:02Z the cache is warm\n2024-03-01T12:00:03Z ready for requests",
    "log with no time": "INFO: Started the server\nINFO: Waiting for requests\nERROR: Port in use",
    "syslog": "Mar  3 12:00:01 web1 sshd[812]: Accepted password for root from a new address.",
    "access log": '10.0.0.1 - - [03/Mar/2024:12:00:01 +0000] "GET / HTTP/1.1" 200 512',
    "logfmt": 'level=info ts=12 msg="the worker has started and is waiting for jobs"',
    "traceback": 'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n'
    "    main()\nValueError: the table has no rows",
    "java trace": "java.lang.IllegalStateException: The pool is closed\n"
    "\tat com.shop.Pool.take(Pool.java:41)\n\tat com.shop.Main.main(Main.java:9)\n\t... 3 more",
    "session": "$ pip install shop\nCollecting shop\nSuccessfully installed shop",
    "sql": "SELECT name, total FROM orders WHERE total > 100 ORDER BY total;",
    "sql in lines": "SELECT name,\n       total\nFROM orders\nWHERE total > 100\nORDER BY total;",
    "small sql": "select name, total from orders where total > 100",
    "minified": '!function(e){var t=e.a||{};if(!t.b)throw new Error("This is not a node.");'
    "for(var n=0;n<9;n++)t.c(n);return t}(window);",
    "css": "body {\n  margin: 0;\n  color: #333;\n}\n\n.nav a:hover {\n  color: red;\n}",
    "minified css": "body{margin:0;color:#333}.nav a:hover{color:red}",
    "python": "# Reads the orders.\nimport os\n\n\ndef read(path):\n"
    '    """Gives each line of the file."""\n    # It may be missing.\n'
    "    if not os.path.exists(path):\n        return []\n    return open(path).readlines()",
    "c": "#include <stdio.h>\n\nint main(void) {\n    /* Say hello.\n       Then stop. */\n"
    '    printf("Hello, world.");\n    return 0;\n}',
    "yaml": "services:\n  web:\n    image: shop:1.2\n    replicas: 3\n  db:\n    size: 4",
    "dotnet trace": "System.IO.IOException: The disk is full.\n   at Shop.Cart.Save(Item i)",
    "small levels": "2024-03-01 12:00:01 info: The server has started.",
    "build stamp": f"Commit: {BYTES[:20].hex()}\nDate: 2024-03-01T12:00:01.120Z",
    "compiler": "error: /src/shop.cc:42: the type is not known",
    "links": "https://example.com/a\nhttps://example.com/b",
    "rule": "-" * 40,
}

HUMAN = [
    "OK",
    "42",
    "👍",
    "???",
    "10/10",
    "Nooooooooooooooooooooooooooooooooooooooooooooooooooooooooooooooooooooooooooo",
    "@ann_lee wow https://t.co/Ab3xZ9 #so_good #TeamWork2024 ^_^",
    "#MondayMotivation #running #5k",
    "[00:01:02] Ann: hi\n[00:01:05] Bo: hello\n[00:01:09] Ann: ERROR again",
    "2024-03-01 12:00:01 ann: is it down\n2024-03-01 12:00:09 bo: yes\n2024-03-01 12:00:12 ann: ok",
    "2024-03-01 12:00:01 <ann> is it down\n2024-03-01 12:00:09 <bo> yes",
    "00:01\tAnn\tHello\n00:04\tBo\tGood morning\n00:09\tAnn\tShall we start",
    "2024-03-01 12:00:01 Ann Lee\nis it down\n2024-03-01 12:00:09 Bo Chen\nyes",
    "2024-03-01 12:00:01 From Ann to all:\n\thi\n2024-03-01 12:00:09 From Bo to all:\n\thello",
    "1\nthe rain falls\n2\nthe rain stops\n3\nthe sun",
    "ann: ok\nbob: yes\nann: fine",
    "-lrb- cnn -rrb- the ferry will close , officials said .\n$ 5 million was spent .",
    "Murray won 6-4 3-6 7-6 (7-2) 6-1\nLeeds 2-1 Hull\nBath 30-12 Sale",
    "Revenue was $1,200,000\nCosts were $1,100,000\nProfit was $1,000,000",
    "Q3 EPS $1.02 vs. $0.97; revenue +4.5% y/y; margin 31.2%",
    "so much rain\n    on the roof\n        tonight\nand\n    you",
    "so we went down to the shop and um it was shut so we came back",
    "渡轮将停运六周,码头要重建,居民很担心\n小船每天四班,不能载车,也不能载货\n工程三月开始,费用很高,县里出钱",
    "เรือข้ามฟากจะหยุดให้บริการเป็นเวลาหกสัปดาห์",
    "See 42 U.S.C. § 1983(a)(1); Roe v. Doe, 410 U.S. 113, 120 (1973);\nId. at 12(b)(6);",
    "Select a seat from the map; then pay.\nUpdate your address.\nimport duties rose",
    "WARNING: Do not open the valve\nWARNING: Keep away from children",
    "Donaudampfschifffahrtselektrizitätenhauptbetriebswerkbauunterbeamtengesellschaft",
    "A: {vocalsound} Yeah {disfmarker}\nB: {gap} {vocalsound}",
    "The form is at\nhttps://example.com/forms/7\nand must be signed.",
    "Call read_rows() before close_all(), or os.path.join fails.",
    "src/shop.cpp:146 has only a few checks. Why is that?",
    "The change touches three of the old\ncodes: LOAD_NAME, LOAD_FAST, LOAD_CELL, and\nLOAD_ALL.",
    "The whole list of forms can be found at\nhttps://example.com/forms",
    "2024-03-01 12:00:01 José: hola que tal\n2024-03-01 12:00:09 [Bo] are you there",
    "2024-03-01 12:00:01 We saw the outage.\n2024-03-01 12:07:09 We rolled back.",
    "Happiness = family\nFamily = love",
    "JOIN us on Friday\nFROM noon till late",
    "[INFO] The office is closed on Friday.",
    "1,200,000 people came\n2,300,000 stayed home\n1,000,000 left",
    "[1, 2] show that the effect is real [3]",
    "HR=110 BP=150/90 RR=22 on arrival, and the patient was moved at once.",
    "$ signs are all over this town.\nNobody can pay the rent",
    "C:\\> is all that I see when it boots.",
    "If the ratio is\nx = 5\nthen we stop.",
]


def whole(text, kind=Kind.PARAGRAPH):
    return [Block(kind, [Run(text, 0, len(text))])]


@pytest.mark.parametrize("name", MACHINE)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_row_with_no_prose_is_refused(name, line_end):
    with pytest.raises(UnreadableText, match="no prose"):
        prose(MACHINE[name].replace("\n", line_end))


@pytest.mark.parametrize("name", [name for name in MACHINE if "binary" not in name])
def test_prose_around_it_stays(name):
    source = f"It broke again\n\n{MACHINE[name]}\n\nAny ideas?"
    assert prose(source) == "It broke again\n\nAny ideas?"
    assert origin(source, "again Any") == ["again", "Any"]


@pytest.mark.parametrize("text", HUMAN)
def test_what_people_write_is_returned_as_it_came(text):
    blocks = whole(text)
    assert code.set_apart(blocks) is blocks


def test_words_that_touch_a_trace_stay():
    source = f"it crashes with\n{MACHINE['traceback']}\nany ideas"
    assert prose(source) == "it crashes with\n\nany ideas"


def test_rules_and_links_take_no_neighbours():
    source = "* * *\nthe rain\n* * *\nhttps://example.com/a\ngood read\nhttps://example.com/b"
    assert prose(source) == "the rain\n\ngood read"


def test_rows_are_a_table_and_a_trace_is_code():
    assert [block.kind for block in code.set_apart(whole(MACHINE["csv"]))] == [Kind.TABLE]
    assert [block.kind for block in code.set_apart(whole(MACHINE["traceback"]))] == [Kind.CODE]


def test_xml_data_is_code():
    xml = '<?xml version="1.0"?>\n<order id="3">\n  <item>Blue kettle</item>\n</order>'
    assert [block.kind for block in code.set_apart(whole(xml))] == [Kind.CODE]


def test_a_program_s_comments_are_not_prose():
    script = "#!/bin/sh\n# This copies the files.\n\n# It runs at night.\n\ncopy them all\n"
    licence = "# You may copy this file.\n\n" + MACHINE["python"]
    for source in (script, licence):
        with pytest.raises(UnreadableText, match="no prose"):
            prose(source)


def test_stamped_sentences_are_a_log_alone_and_a_timeline_in_a_report():
    lines = "\n".join(f"2024-03-01 12:00:0{n} The worker took a job." for n in range(4))
    with pytest.raises(UnreadableText, match="no prose"):
        prose(lines)
    assert prose(f"This is what we saw.\n{lines}") == f"This is what we saw.\n{lines}"


def test_a_turn_keeps_its_speaker_past_code():
    turn = whole(f"Ann: It fails.\n{MACHINE['traceback']}\nPlease look.", Kind.TURN)
    said, trace = code.set_apart(turn)
    assert (said.kind, said.text) == (Kind.TURN, "Ann: It fails.\nPlease look.")
    assert trace.text == MACHINE["traceback"]


def test_splitting_loses_and_moves_nothing():
    chance = random.Random(0)
    for _ in range(200):
        source = "\n".join(chance.sample([*MACHINE.values(), *HUMAN, "", ""], 4))
        runs = [run for block in code.set_apart(whole(source)) for run in block.runs]
        assert all(source[start:end] == text for text, start, end in runs)
        assert "".join(source.split()) == "".join("".join(run.text for run in runs).split())


def test_in_markdown_a_line_of_code_needs_no_company():
    source = "### Steps\n\nThe **build** fails at once.\n\nretries = load(path)\nnow\n\n"
    source += "// then it stops\n\nLog ======"
    assert prose(source) == "Steps\n\nThe build fails at once.\n\nnow"


def test_a_list_of_links_has_no_prose():
    with pytest.raises(UnreadableText):
        prose("\n".join(f"https://example.com/files/{n}/picture?size={n}x" for n in range(9)))


def test_a_wrapped_sentence_keeps_its_line_of_code():
    kept = "Never call (see below)\nshutil.rmtree(os.getcwd())."
    assert prose(f"### Rules\n\n{kept}\n\n```\nx = 1\n```") == f"Rules\n\n{kept}"
