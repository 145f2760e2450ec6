import re

from ray_summ import Summary
from ray_summ.evaluation import Trial, comparison_table

TEXTS = [f"Rain fell. Wind blew. Night came. Bridge {row} shut." for row in range(40)]
REFERENCES = [f"Bridge {row} shut." for row in range(40)]


def trial(method, texts, seconds=1.0):
    summaries = [Summary(text, (), method, None if text else "it failed") for text in texts]
    return Trial(method, summaries, seconds)


def cells(table):
    """Each method's cells, cut at the right edges of the headings."""
    heading, *lines = table.split("\n\n")[0].splitlines()
    edges = [(match[0], match.end()) for match in re.finditer(r"\S+( \S+)*", heading)][1:]
    return {
        line.split()[0]: {name: line[:end].split("  ")[-1].strip() for name, end in edges}
        for line in lines
    }


def test_methods_are_ranked_and_tested_against_the_best():
    trials = [
        trial("poor", ["Bridge fell."] * 40),
        trial("close", ["Bridge shut.", *REFERENCES[1:]]),
        trial("right", REFERENCES),
    ]
    table = cells(comparison_table(trials, TEXTS, REFERENCES, 40))
    assert list(table) == ["right", "close", "poor", "(lead-3)"]
    assert table["right"]["ROUGE-1"] == "100.0 (100.0-100.0)"
    assert table["close"]["vs best"] == "-0.5, p = 1.000"
    assert table["poor"]["vs best"] == "-60.0, p < 0.001*"


def test_a_few_rows_prove_nothing():
    trials = [trial("right", REFERENCES[:4]), trial("poor", ["Bridge fell."] * 4)]
    assert (
        "*" not in cells(comparison_table(trials, TEXTS[:4], REFERENCES[:4], 4))["poor"]["vs best"]
    )


def test_a_method_gains_nothing_by_failing():
    table = cells(
        comparison_table([trial("picky", REFERENCES[:10] + [""] * 30)], TEXTS, REFERENCES, 40)
    )
    assert table["picky"]["ROUGE-1"].startswith("25.0") and table["picky"]["failed"] == "30"


def test_time_is_projected_to_the_corpus():
    table = cells(comparison_table([trial("m", REFERENCES, 0.1)], TEXTS, REFERENCES, 7_200_000))
    assert (table["m"]["rows/s"], table["m"]["corpus"]) == ("400", "5.0 h")


def test_without_references_the_table_describes_the_summaries():
    first = [Summary(text[:10], ((0, 10),), "first") for text in TEXTS]
    trials = [Trial("first", first, 1), trial("whole", TEXTS), trial("broken", [""] * 40, 0)]
    table = cells(comparison_table(trials, TEXTS, None, 40))
    assert (table["first"]["words"], table["first"]["opening"]) == ("2", "100%")
    assert (table["whole"]["kept"], table["whole"]["whole"]) == ("100.0%", "40")
    assert table["broken"]["failed"] == "40"
