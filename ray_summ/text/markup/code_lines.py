"""Whether one line looks like a person's words or a machine's, by its shape.

Letters outside ASCII always count as words, so that no script is taken for code. Links, hashtags,
handles and numbers count as neither, as people's messages are full of them.
"""

import re
from enum import IntEnum
from functools import cache
from typing import NamedTuple


class Look(IntEnum):
    SENTENCE = 0
    WORDS = 1
    """A few of them with no stop: a title, a line of verse, or what a program printed."""
    FRINGE = 2
    """Code if it touches code, as a comment or the last line of a traceback is."""
    LIKELY = 3
    """Code if it has company."""
    CODE = 4
    PROMPT = 5
    """A command, which its output may follow."""
    TABLE = 6
    LONE = 7
    """A rule or a bare link. It says nothing about the lines around it."""


_TIME = r"\d\d?:\d\d:\d\d(?:[.,:]\d+)?"
_DATE = r"(?:\d{1,4}[-/.]\w{2,3}[-/.]\d{2,4}|(?:[A-Z][a-z]{2},? {1,2}){1,2}\d\d?(?:,? \d{4})?)"
_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|ERR|SEVERE|FATAL|CRITICAL)\b"
_NAME = r"[\w.$*`\"\[\]]+"
_NO_SENTENCE = r"(?!.*(?: [a-z]++,?){3} [a-z]++[.!?]$)"
_SQL = [
    rf"(?i:select (?:distinct |top \d+ )?[\w.*()]+(?: as \w+)?(?:,.{{0,300}}?)? from {_NAME}"
    r"(?:;$|(?: \w+){0,3} (?:where \S+ (?:[=<>!]|in \(|like '|is (?:not )?null)"
    r"|join \S+(?: \w+)? on \w+\.\w|(?:group|order) by \w+(?:[,;]|$| desc)|limit \d)))",
    rf"(?i:select \* from|insert into {_NAME} ?(?:values ?)?\(|update {_NAME} set {_NAME} ?=)",
    rf"(?i:delete from {_NAME}(?:;$| where \S+ ?[=<>])|with \w+ as \((?:select|$))",
    rf"(?i:create table (?:if not exists )?{_NAME} ?\()",
    r"SELECT (?![A-Z]+ [A-Z]).{0,300}? FROM [a-z]",
    r"(?:CREATE|ALTER|DROP|GRANT|REVOKE)(?: [A-Z]+){1,5} [a-z][\w.]*(?:_\w| ?\(|.*;$)",
]

# The first that matches the start of a line, less its indentation, decides.
_FORMS = {
    Look.LONE: [
        r"(?P<mark>[-=*_~#+^─━═])(?: ?(?P=mark)){2,}$|[~^ ]{6,}$",
        r"(?:<?(?:https?://|www\.)[!-~]++ *+)+$",
        r"(?::::+|!!! [a-z]+)(?: ?[\w{}.]*(?: \".*\")?)$|\{[%{].*[%}]\}$",  # Site generators.
    ],
    Look.PROMPT: [
        r"(?:\(\S+\) )?(?:[$❯➜]|\[?[\w.-]+@[\w.-]+[: ][^\s$#]* ?[$#%]) [a-z./][\w./-]+(?: |$)"
        + _NO_SENTENCE,
        rf"(?:PS )?[A-Z]:\\[^>]{{0,200}}>{_NO_SENTENCE}",
        r">>> [a-z_][\w.]*(?:[(\[]| =|$| \S+$)|In \[\d+\]:",
    ],
    Look.TABLE: [r"[|│┃║][^|│┃║]*+[|│┃║].*[|│┃║]$", r"[-+|=: ─-╿]{8,}+$"],
    Look.CODE: [
        # Logs. A time alone is no sign of one: chats and transcripts have times too.
        rf"(?=.{{0,40}}{_TIME})[\[\d].{{0,70}}?(?<![a-z]: )(?<![a-z]{{2}} )\b{_LEVEL}",
        rf"\[?{_DATE}[T ]{_TIME}\S* (?:\S+ )?"
        rf"(?:[\w./-]+\[\d+\]:|kernel:|\[(?i:{_LEVEL})\]|(?i:{_LEVEL}):|[IWEF] \S+[/:])",
        rf"[A-Z][a-z]{{2}} [ \d]\d {_TIME} [a-z][\w.-]* [a-z][\w.-]*: ",
        rf"\[?{_LEVEL}[\]: ] *\[?(?:{_DATE}|{_TIME}|[a-z_.]+:\S)",
        rf"[IWEF]\d{{4}} {_TIME}|\[ *\d+\.\d{{6}}\]|\S+ \S+ \S+ \[\d\d/\w+/\d{{4}}:",
        r"""[\w.]+=(?:"[^"]*"|\S+) [\w.]+=(?:"[^"]*"|\S+) [\w.]+=""" + _NO_SENTENCE,
        # Stack traces and compilers' messages.
        r"Traceback \(most|File \"[^\"]+\", line \d|Exception in thread \"",
        r"(?:at|from|in) (?:new |async )?[^\s(]+ ?(?:\[.*\] )?"
        r"\(\S*(?:\.\w+:\d+\S*|\w+ (?:Method|Source)|<\w+>)\)",
        r"(?:at |from |--> )?\S{0,300}[\w>]\.[a-z]{1,5}"
        r"(?::\d+(?:[:\]]|$| \+0x| in )|\([\d,]+\) ?: \w+ ?\w*:)",
        r"\S*\w(?:Error|Exception) +Traceback|-+> \d+ |.{0,40}[\[|][-=>.#█▏ ]{12,}[\]|].*\d",
        r"at [\w`]+(?:\.[\w`<>]+)+\(.*\)(?: in .*)?$|\S*\w=[^\s&]*&\w+=\S*$",
        rf"(?:\[?{_DATE}[T ]{_TIME}(?! [A-Z][a-z]+:)\S*(?: [(\[]\S+| \S+\))+|(?:\S*[:)] ){{1,3}})"
        r" ?\S{0,300}\.[a-z]{1,3}:\d+[:\]]",
        r"#?\d+:? +0x[\da-f]{4}|\.\.\. \d+ more$|goroutine \d+ \[|@@ -\d|diff --git",
        # JSON, and other languages' literals.
        r"""\[?\s*\{\s*(?:"[^"]*"|'[^']*')\s*:""",
        r"""\[\s*\[?\s*(?:"[^"]*"|'[^']*'|[-\d.]+(?=,))(?!.*\] [a-z])(?:,.*)?\],?$""",
        r""""[^"]*" ?: ?(?:[\[{]|(?:".*"|[-\d.e]+|true|false|null),?$)""",
        r"<\?\w|<!\[CDATA|#!/|#include ?[<\"]|-----(?:BEGIN|END) ",
        r"#(?:pragma|define|ifn?def) \w(?!.*\.$)|#endif\b",
        r"/\*[\s\S]*\*/$|.{0,200}\{ ?[a-z-]+: ?[^;{}]+;.*\}$",
        f"(?:{'|'.join(_SQL)}){_NO_SENTENCE}",
        # Encoded data, hashes and rows of numbers.
        r"(?=[\w+/-]{24,}+={0,2}$)(?:.*(?:=|\d[A-Za-z]+\d)|(?>.*?[a-z][A-Z]){8})",
        r"[A-Z]{50,}+$",
        r"(?:[\w-]+[:=] ?)?[\da-fA-F]{32,}+(?: +\S+)?$|data:\w+/\S+$",
        rf"[\w-]+: {_DATE}T{_TIME}Z$",
        r"(?i:(?=.{0,60}(?:\d[a-fx]|[a-f]\d))"
        r"(?:\w+:? +)?(?:(?:0x)?(?:[\da-f]{2}){1,2}[ ,:]{1,2}){8})",
        r"[\[( ]*+(?:[-+]?\d[\d.e:/-]*+[ \t,;\[\]()]*+){6,}$",
    ],
    Look.LIKELY: [
        # A chat's line has a speaker after its time, and a timeline's ends in a stop.
        rf"\[?(?:{_DATE}[T ]{_TIME}|1\d{{9}}\b)\S*+ (?!.{{0,40}}(?:\S[:>\]](?: |$)|[\t：]| [-|] ))"
        r"(?=.*\b[a-z])(?:.*[^.!?]$|(?<=\.\d{3} )|(?<=Z ))",
        rf"(?!.?(?:WARNING|NOTICE))(?:\[{_LEVEL} *\]|{_LEVEL}(?::| -| +[A-Z\[])).*[a-z]|npm ERR!",
        r"(?:from [\w.]+ )?import [\w.*(]+(?: as \w+|(?:, \w+)*);?$|import .*[\"'];?$",
        r"(?:[a-z]+ ){0,3}(?![A-Z][a-z]* )[A-Za-z_$][\w.$\[\]]*"
        r"(?:: \S+)? [-+*|:]?= (?:[\"'\[{]|\S+$|[\w.]+\(.*\)$)",
        r"(?:def|class) \w+(?:\(.*)?:$|[#.@]?[\w-].{0,200}\{$",
        r"(?:SELECT|FROM|WHERE|(?:[A-Z]+ )?JOIN|(?:GROUP|ORDER) BY|HAVING|VALUES|SET) "
        r"(?:[a-z]\S*(?: \w)?$|.*(?:[=<>_*]|\w[(.]\w))|where \S+ [=<>]",
        r"""(?:[-+]?\d[\d.,e]*+ *+)+$|[\[\]{}]+[,;]?$|"[^"]*",$""",
    ],
    Look.FRINGE: [
        r"//|/\*|\*/|#(?: |$)|-- |\"\"\"|@[\w.]+(?:\(.*)?$|\[[\w.: -]+\]$",
        r"(?:Caused by: |Uncaught )?[\w.$]*(?:Error|Exception|Warning|Interrupt)(?::|$)",
        r"(?:WARNING|panic|error|warning|fatal|note)(?:\[\w+\])?: ",
        r"(?:[a-z]+:?|[A-Z]{3,6}|[\w+/]+=+)$",
        r"(?:select|from|where|(?:[a-z]+ )?join|(?:group|order) by|limit|return|package)"
        r" \S+(?: \w)?;?$",
    ],
}

_WORD = r"""(?<!\S)[("'*]*+[A-Za-z][a-z]*+(?:['-][A-Za-z]++)*[)"'.,;:!?*]*+(?![!-~])
    |(?<!\S)[A-Z]{2,}+[.,:!?]*+(?!\S)"""
# What only code has, somewhere in a stretch between spaces.
_SYNTAX = r"""(?<!\S)(?:
    (?:[{}()\[\]]++[;,]?|[-+*/!=<>|&:]?==?|[=-]>|&&|\|\||<<)(?!\S)
    |(?![("<]?(?:https?:|www\.|[#@]\w|\{[a-z]+\}|(?:\w+:)?<\w+>[^\w<]*(?!\S)|[\w.+-]+@\w))
    \S*?(?:[A-Za-z\d][_=\\|^{}]++[\w"'\[(]|[=\\{}$][A-Za-z]
    |[a-z]{2}(?:\((?!s\))|\[|::|->|<\w)
    |[("'\]]\);|;\}
    |[a-z]\.[a-z_]\w+[.(]\w|\w/[\w.-]+/[A-Za-z]|(?<![\w-])--[a-z]|</?[a-z]
    |\b[a-z]{2,}[A-Z][a-z]|0x\w
    |\d[a-z]+\d+[a-z]+\d|[#%&*+<>@^~|$][A-Za-z\d]{0,3}[#%&+<>@^~|$;`][A-Za-z])\S*+)"""


class _Patterns(NamedTuple):
    forms: re.Pattern[str]
    word: re.Pattern[str]
    syntax: re.Pattern[str]


@cache
def _patterns() -> _Patterns:
    """Compiled on first use, as that takes some milliseconds."""
    forms = "|".join(f"(?P<{look.name}>{'|'.join(each)})" for look, each in _FORMS.items())
    word, syntax = (re.compile(each, re.VERBOSE | re.ASCII) for each in (_WORD, _SYNTAX))
    return _Patterns(re.compile(forms, re.ASCII), word, syntax)


_MARK = re.compile(r"[_=\\|^{}<>\[;/&]|[(.:][a-z:()]|\w\(|--[a-z]|\d[A-Za-z]++\d|[^\0-\x7f]{24}")
_STRING = re.compile(r"""(?:(?<=[=\[{])|(?<=\w\(|= |["'][,:]))(?:"[ !#-~]*+"|'[ -&(-~]*+')""")
_ELEMENT = re.compile(r"</?[A-Za-z][\w:.-]*+(?: [^<>]*+)?/?>")
_SERIAL = re.compile(r"\b[\da-f]{32,}+|\dT\d\d:\d\d:\d\d")
_SPOKEN = re.compile(r"[\d\W]{0,30}(?:<\w+>|[A-Z][a-z]+(?: [A-Z]\w+)?:) \w")
_SETTING = re.compile(r"(?:- )?[a-z][\w.-]*:(?: [!-~]+)?", re.ASCII)
_CLAUSE_NUMBER = re.compile(r"\(?(?:[a-z]|[ivx]+|[\d.]+)[.)] ")
_FOREIGN = re.compile(r"[^\W\d_A-Za-z]")
_STOP = re.compile(r"""(?:[\w)%"'’”] ?[.!?…]+|[。！？।؟])["'’”»)]*$""")
_LONG_CHUNK = re.compile(r"(?<![!-~])([!-~]{100})[!-~]++")
_CLAUSE_WORDS = 8
_SAMPLE = 2000


def look_of(line: str) -> Look:
    text = line.strip()
    if len(text) > _SAMPLE:  # Both ends speak for the whole, which bounds the cost of a line.
        text = text[: _SAMPLE // 2] + text[-_SAMPLE // 2 :]
    form = _patterns().forms.match(text)
    known = Look[form.lastgroup] if form and form.lastgroup else Look.SENTENCE
    if known >= Look.LIKELY:
        return known
    look = _by_words(text)
    is_indented = line.startswith((" ", "\t"))
    if is_indented and _SETTING.fullmatch(text):
        return Look.LIKELY
    if is_indented and (look == Look.WORDS or (text[:1] == text[-1:] == '"' and not look)):
        return Look.FRINGE
    if look == Look.WORDS and _SPOKEN.match(text):
        return known
    return max(look, known)


def is_wording(line: str) -> bool:
    """Whether the line could be nothing but a person's words."""
    text = line.strip()
    look = look_of(text)
    is_statement = text.endswith((";", "{")) and not _CLAUSE_NUMBER.match(text)
    if look > Look.WORDS or is_statement or _SETTING.fullmatch(text):
        return False
    if look == Look.SENTENCE or _count_words(text[:_SAMPLE]) > 2:
        return True
    return not _MARK.search(text) and _count_words(text[:_SAMPLE]) > 0


def _count_words(text: str) -> int:
    """Three letters of another script count as one, as it may have no spaces."""
    return len(_patterns().word.findall(text)) + (len(_FOREIGN.findall(text)) + 2) // 3


def _ends_sentence(text: str) -> bool:
    return bool(_STOP.search(text[-8:]))


def _by_words(text: str) -> Look:
    if not _MARK.search(text):
        long = text.count(" ") >= _CLAUSE_WORDS and "   " not in text
        return Look.SENTENCE if long or _ends_sentence(text) else Look.WORDS
    bare = _STRING.sub('""', text) if '"' in text or "'" in text else text
    words = _count_words(bare)
    syntax = _patterns().syntax.findall(_LONG_CHUNK.sub(r"\1", bare))
    if text[:1] == "<" and text[-1] == ">" and _ELEMENT.match(text) and words < 3 * _CLAUSE_WORDS:
        return Look.CODE if "</" in text or "/>" in text else Look.LIKELY
    if words > 1 and _ends_sentence(text) and words * 3 > len(syntax):
        return Look.SENTENCE
    if words < _CLAUSE_WORDS and len(_SERIAL.findall(text)) > 1:
        return Look.CODE
    weight = sum([1 + len(chunk) // 25 for chunk in syntax])
    if weight >= 3 + 2 * words:
        return Look.CODE
    ends_as_code = text.endswith((";", "{", "}", "):")) and words <= 3 * weight
    if weight and (weight > words or ends_as_code):
        return Look.LIKELY
    return Look.SENTENCE if words >= _CLAUSE_WORDS else Look.WORDS
