import html
import random
import textwrap
from pathlib import Path

import pytest

import ray_summ
from ray_summ.text.markup import UnreadableText, read_prose, subtitles
from tests.text.markup.reading import kinds, origin, prose

TIMES = "00:00:01.000 --> 00:00:02.000"
CLEAN = " ".join(
    (Path(__file__).parents[3] / "examples/seed-vault.txt").read_text().split("\n", 1)[1].split()
)


def srt(*cues):
    return "".join(f"{n}\n{TIMES.replace('.', ',')}\n{cue}\n\n" for n, cue in enumerate(cues, 1))


def vtt(*cues):
    return "WEBVTT\n\n" + "".join(f"{TIMES}\n{cue}\n\n" for cue in cues)


def windows(lines):
    cues = [rf"{{\an8}}<i>{line}</i>" for line in lines]
    return "\ufeff" + srt("[Music]", *cues).replace("\n", "\r\n")


def styled(lines):
    head = "WEBVTT - A talk\nKind: x\n\nSTYLE\n::cue { color: red }\n\nNOTE Fix.\nSoon.\n\n"
    cues = [
        f"cue-{n}\n{TIMES} align:start\n<c.red>{html.escape(line)}</c>"
        for n, line in enumerate(lines)
    ]
    return head + "\n\nNOTE\nMore.\n\n".join(cues)


def youtube(lines):
    cues = []
    for above, line in zip([" ", *lines], lines, strict=False):
        first, *rest = line.split()
        cues += [above + "\n" + first + "".join(f"<00:00:01.500><c> {word}</c>" for word in rest)]
        cues += [f"{line}\n "]
    return vtt(*cues)


def live(lines):
    return srt(
        *(" ".join(line.split()[:n]) for line in lines for n in range(1, len(line.split()) + 1))
    )


def cramped(lines):
    return srt(*lines).replace("\n\n", "\n").replace("\n", "\r")


@pytest.mark.parametrize("saved", [windows, styled, youtube, live, cramped])
def test_subtitles_as_tools_save_them_give_the_clean_text_and_its_summary(saved):
    source = saved(textwrap.wrap(CLEAN, 32, break_on_hyphens=False))
    assert prose(source) == CLEAN
    summary, clean = ray_summ.load("lexrank", max_words=40).summarize([source, CLEAN])
    assert summary.text == clean.text


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            vtt(
                "<v Lee, Ann>We ship</v>",
                "<v Lee, Ann>on Friday.</v>",
                "<v.loud Bo>No.<v Cy>No.",
                "Why?",
            ),
            "Lee, Ann: We ship on Friday.\nBo: No.\nCy: No.\nUnknown: Why?",
        ),
        (
            vtt(
                "ann (she/her): We ship",
                "ann (she/her): at 10:30.",
                "Who?",
                "Bo: Note: it is late.",
            ),
            "ann (she/her): We ship at 10:30.\nUnknown: Who?\nBo: Note: it is late.",
        ),
        (
            srt("Ann Lee: We ship.", "It is ready.", "Bo: Good.", "Tell them.", "Do it today."),
            "Ann Lee: We ship. It is ready.\nBo: Good. Tell them. Do it today.",
        ),
        (
            srt("Who is it?", "ANN: It is", "only me.", "Come in.", ">> BO: Wait."),
            "Unknown: Who is it?\nANN: It is only me.\nUnknown: Come in.\nBO: Wait.",
        ),
        (srt("Hm.", "BO (on radio): Go."), "Hm.\n\nBO (on radio): Go."),
        (srt("[SPEAKER_00]: Go.", "[SPEAKER_01]: No."), "SPEAKER_00: Go.\nSPEAKER_01: No."),
        (srt("- Did you\n- No.", "- Go. - Why?"), "Did you\n\nNo.\n\nGo.\n\nWhy?"),
        (vtt("&gt;&gt; we won &gt;&gt; we lost"), "we won\n\nwe lost"),
        (
            srt("It was cold", "- very cold - at", "-5 degrees."),
            "It was cold - very cold - at -5 degrees.",
        ),
        (srt("Listen well.", "Remember: it is", "late."), "Listen well. Remember: it is late."),
    ],
)
def test_words_stand_under_their_own_speaker(source, expected):
    assert prose(source) == expected


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (
            ["(door slams) We won (laughs).", "(APPLAUSE)", "So [wind\nhowls] did he."],
            "We won. So did he.",
        ),
        (
            ["It costs £4", "(or £5)", "a day (before tax)."],
            "It costs £4 (or £5) a day (before tax).",
        ),
        (["We won. (That is a lie.)"], "We won. (That is a lie.)"),
        (["We will not...", "...sell it."], "We will not sell it."),
        (["♪ Row your boat ♪", "Sit down."], "Row your boat\n\nSit down."),
        (["It began in\n1962", "if 1 < 2 and 3 > 2."], "It began in 1962 if 1 < 2 and 3 > 2."),
        (["NOTE the date.\n\nIt is late."], "NOTE the date. It is late."),
        (["渡轮将停运", "六个星期。"], "渡轮将停运六个星期。"),
    ],
)
def test_what_is_said_stays_and_what_is_heard_goes(cues, expected):
    assert prose(srt(*cues)) == expected


@pytest.mark.parametrize("source", ["WEBVTT\n", srt("[Music]", "♪♪"), srt("")])
def test_subtitles_with_no_speech_have_no_prose(source):
    with pytest.raises(UnreadableText, match="no prose"):
        prose(source)


def test_prose_about_subtitles_is_not_taken_for_them():
    assert not subtitles.matches("WEBVTT is a format for captions.\nIt is simple.")
    assert not subtitles.matches(f"A cue has times, such as {TIMES}, and a text.")


def test_spans_leave_out_times_and_tags():
    source = vtt("<v Ann>We <b>ship</b>", "<v Ann>R&amp;D kits.")
    assert kinds(source) == ["turn"]
    assert origin(source, "Ann: We ship R&D kits.") == ["Ann", "We", "ship", "R&amp;D kits."]


def test_every_run_holds_its_text():
    chance = random.Random(0)
    parts = ["Go", "on.", "\n", "<i>", "<v A>", "- ", ">>", "[a]", "(b)", "BO: ", "♪", "...", " "]
    for _ in range(300):
        cues = ["".join(chance.choices(parts, k=5)) for _ in range(4)]
        source = chance.choice([srt, vtt])("Hello.", *cues)
        for text, start, end in read_prose(source).traced.runs:
            assert start == end or text == " " or source[start:end] == text


def test_sbv_is_read_too():
    source = "0:00:01.000,0:00:03.500\nThe pool will close\n\n0:00:03.500,0:00:05.000\nin May.\n"
    assert prose(source) == "The pool will close in May."


def test_times_of_day_are_no_cue():
    assert not subtitles.matches("The meeting has moved.\n10:30 --> 11:00 on Friday\nBring ID.")
