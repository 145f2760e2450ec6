import random

import pytest

from ray_summ.pipeline.summarize import groups
from tests.pipeline.corpus import expected, json_lines, parquet, rows, text


def grouped(count=90, topics=7):
    return [record | {"topic": f"t{record['id'] % topics}"} for record in rows(range(count))]


def by_id(site):
    return {row["id"]: row for row in site.table().to_pylist()}


def test_a_group_is_summarized_as_one_text_whose_spans_lead_to_its_members(any_site):
    records = any_site.fill(grouped())
    assert any_site.run(group_column="topic", method="lexrank")["rows"]["total"] == 7
    assert len(any_site.manifest_names()) > 1
    for topic, row in by_id(any_site).items():
        members = [record for record in records if record["topic"] == topic]
        joined = "\n\n".join(member["text"] for member in members)
        assert [(topic, row["summary"])] == expected([{"id": topic, "text": joined}], "lexrank")
        traced = [
            (member["id"], joined[member["start"] : member["end"]]) for member in row["members"]
        ]
        assert traced == [(member["id"], member["text"]) for member in members]
        assert row["rouge1"] > 0


def test_only_changed_groups_are_computed_however_the_rows_are_sharded(site):
    for drop in ((), ("id",)):
        records = [{k: v for k, v in record.items() if k not in drop} for record in grouped()]
        site.fill(records)
        site.run(group_column="topic")
        before = by_id(site)
        del records[0]
        records[0]["text"] = text("edited")
        random.Random(0).shuffle(records)
        site.fill(records, 33, "other")
        assert site.counts(group_column="topic", shard_mb=0.02) == (2, 5)
        assert by_id(site)["t5"]["summary"] == before["t5"]["summary"]
        assert site.counts(group_column="topic") == (0, 7)
    assert not [entry for entry in site.output.list() if entry.name.endswith(".groups")]


def test_a_group_may_span_formats_and_have_members_with_no_text(site):
    site.input.write("a.parquet", parquet([{"id": 10, "topic": 7, "text": "Last.", "tag": "z"}]))
    site.input.write("b.csv", b"id,topic,text,tag\n2,7,First.,a\n3,7,,b\n4,,Alone.,c\n")
    site.input.write("c.csv", b"id,topic,text,tag\n")
    site.run(group_column="topic", keep_column=["tag"])
    found = {row["error"]: row for row in site.table().to_pylist()}
    assert (found[None]["id"], found[None]["summary"]) == ("7", "First.\n\nLast.")
    assert [tuple(m.values()) for m in found[None]["members"]] == [
        ("2", 0, 6),
        ("3", 6, 6),
        ("10", 8, 13),
    ]
    assert found[None]["tag"] == "a"
    assert [member["id"] for member in found["the group is null"]["members"]] == ["4"]


def test_a_group_stays_whole_where_a_missing_value_made_one_files_numbers_floats(site):
    for name, topics in (("a", [7, 8]), ("b", [7.0, None]), ("c", ["8", " "])):
        records = [{"topic": topic, "text": text(name, 40)} for topic in topics]
        site.input.write(f"{name}.parquet", parquet(records))
    site.run(group_column="topic", shard_mb=0.001)
    found = [(row["error"] or row["id"], len(row["members"])) for row in site.table().to_pylist()]
    assert sorted(found) == [("7", 2), ("8", 2), ("the group is null", 2)]


def test_a_group_past_the_limit_fails_alone(site, monkeypatch):
    monkeypatch.setattr(groups, "MAX_CHARACTERS", 2000)
    site.input.write("a.jsonl", json_lines(r | {"topic": min(r["id"], 1)} for r in rows(range(30))))
    site.run(group_column="topic")
    small, large = by_id(site)[0], by_id(site)[1]
    assert small["summary"]
    assert "longer than the limit" in large["error"]
    assert len(large["members"]) == 29


@pytest.mark.parametrize(
    ("written", "neighbour", "name"),
    [
        ("1.50", "0.10000000000000001", "1.5"),
        ("7.0", "9007199254740993", "7"),
        ("1e-5", '"other"', "0.00001"),
    ],
)
@pytest.mark.parametrize("shard_mb", [0.001, 1])
def test_a_json_number_is_one_group_whatever_is_beside_it(site, written, neighbour, name, shard_mb):
    for file, topics in (("a", [written, "2.50"]), ("b", [written, neighbour])):
        lines = (f'{{"topic": {topic}, "text": "{text(file, 10)}"}}\n' for topic in topics)
        site.input.write(f"{file}.jsonl", "".join(lines).encode())
    site.run(group_column="topic", shard_mb=shard_mb)
    found = {group: len(row["members"]) for group, row in by_id(site).items()}
    assert found == {name: 2, "2.5": 1, neighbour.strip('"'): 1}


def test_each_member_is_read_in_its_own_format(site):
    texts = ["<p>The tank <b>leaked</b>.</p>", '{"a": [1, 2], "b": "x"}', "It was drained."]
    site.fill([{"id": n, "topic": "t", "text": text} for n, text in enumerate(texts)])
    site.run(group_column="topic")
    [row] = site.table().to_pylist()
    assert row["summary"].split() == ["The", "tank", "leaked.", "It", "was", "drained."]
    joined = "\n\n".join(texts)
    pieces = [joined[span["start"] : span["end"]] for span in row["source_spans"]]
    assert pieces == ["The tank", "leaked", ".", "It was drained."]
