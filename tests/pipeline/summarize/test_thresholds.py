"""Bad nights: what is refused, what is kept, and how to go ahead."""

import pytest

from ray_summ import UserError
from ray_summ.errors import TooManyFailed, TooMuchLoss
from ray_summ.pipeline.summarize.dry_run import dry_run
from ray_summ.pipeline.summarize.thresholds import check_failures, exceeds
from tests.pipeline.corpus import expected, json_lines, rows, text


def write(site, records, per_file=10):
    for start in range(0, len(records), per_file):
        site.input.write(f"{start:03}.jsonl", json_lines(records[start:][:per_file]))
    return records


def files_missing(site):
    site.input.delete(entry.name for entry in site.input.list()[1:])
    return 10


def one_file_emptied(site):
    site.input.write("050.jsonl", b"")
    return 190


def texts_null(site):
    write(site, rows([0]) + [record | {"text": None} for record in rows(range(1, 200))])
    return 1


@pytest.mark.parametrize("mishap", [files_missing, one_file_emptied, texts_null])
def test_a_bad_night_publishes_nothing_and_loses_no_work(site, mishap):
    records = write(site, rows(range(200)))
    site.run()
    before = site.snapshot()
    good = mishap(site)
    with pytest.raises(TooMuchLoss, match="--max-loss 1"):
        site.run()
    assert before.items() <= site.snapshot().items()
    write(site, records)
    assert site.counts() == (0, 200)
    mishap(site)
    with pytest.raises(TooMuchLoss):
        site.run()
    assert site.counts(max_loss=1)[0] == 0
    assert site.table()["error"].null_count == good


def groups_null(site):
    write(site, [r | {"topic": r["id"] if r["id"] < 10 else None} for r in rows(range(200))])


def members_null(site):
    write(
        site,
        [
            r | {"topic": r["id"] % 10} | ({"text": None} if r["id"] > 9 else {})
            for r in rows(range(200))
        ],
    )


@pytest.mark.parametrize("mishap", [files_missing, one_file_emptied, groups_null, members_null])
def test_groups_are_guarded_by_their_members(site, mishap):
    write(site, [record | {"topic": record["id"] % 10} for record in rows(range(200))])
    site.run(group_column="topic")
    before = site.table()
    mishap(site)
    with pytest.raises(TooMuchLoss, match="--max-loss 1"):
        site.run(group_column="topic")
    assert site.table() == before


@pytest.mark.parametrize("mishap", [groups_null, members_null])
def test_members_that_reach_no_summary_count_as_failed(site, mishap):
    mishap(site)
    for _ in range(2):
        with pytest.raises(TooManyFailed, match="190 of 200 members"):
            check_failures(site.run(group_column="topic"), 0.5)


def test_an_emptied_file_is_noticed_though_its_published_rows_are_damaged(site):
    write(site, rows(range(200)))
    site.run()
    site.output.delete(site.manifest_names())
    one_file_emptied(site)
    with pytest.raises(TooMuchLoss, match="has 0 bytes"):
        site.run()


def test_a_file_that_was_always_empty_holds_nothing_back(site):
    records = write(site, rows(range(200)))
    site.input.write("empty.jsonl", b"")
    site.run()
    write(site, records[:5])
    assert site.run()["row_changes"]["removed"] == 5


def test_the_guard_needs_nothing_but_the_published_rows(any_site):
    records = any_site.fill(rows(range(60)))
    any_site.run()
    any_site.output.delete(e.name for e in any_site.output.list() if "summaries/" not in e.name)
    any_site.fill(records[:20])
    with pytest.raises(TooMuchLoss, match="40 removed"):
        any_site.run()
    assert any_site.pairs() == expected(records)


def test_rows_that_failed_last_time_are_no_loss(site):
    site.fill([record | {"text": ""} for record in rows(range(40))] + rows(range(40, 50)))
    site.run()
    site.fill(rows(range(40, 50)))
    assert site.run()["row_changes"] == {"added": 0, "changed": 0, "removed": 40}


@pytest.mark.parametrize(
    ("lost", "had", "share", "refused"),
    [
        (33, 100, 0.33, False),
        (34, 100, 0.33, True),
        (2, 3, 0.33, False),
        (3, 4, 0.33, True),
        (1, 1, 0.33, True),
        (1, 1000, 0, True),
        (0, 1000, 0, False),
        (-5, 0, 0, False),
        (9, 9, 1, False),
    ],
)
def test_a_row_or_two_is_allowed_unless_it_is_all_or_the_share_is_zero(lost, had, share, refused):
    assert exceeds(lost, had, share) == refused


def test_even_every_row_may_fail_on_purpose(site):
    site.fill(rows(range(2)))
    site.run()
    site.fill([{"id": 0, "text": ""}])
    with pytest.raises(UserError, match="Every row failed"):
        site.run()
    assert site.run(max_loss=1)["rows"]["failed"] == 1


def test_a_dry_run_warns_of_the_refusal(site):
    site.fill(rows(range(60)))
    site.run()
    site.input.delete(["part-00000.parquet", "part-00020.parquet"])
    assert "would publish nothing" in dry_run(site.job())
    assert "would publish nothing" not in dry_run(site.job(max_loss=0.7))


@pytest.mark.parametrize("ids", ["unique", "repeated", "none"])
def test_every_run_counts_the_rows_that_it_adds_changes_and_removes(site, ids):
    def run(records, per_file):
        name = {"unique": lambda n: {"id": n}, "repeated": lambda n: {"id": n % 30}}.get(ids)
        site.fill(
            [{"text": r["text"]} | (name(r["id"]) if name else {}) for r in records], per_file
        )
        return tuple(site.run()["row_changes"].values())

    records = rows(range(60))
    assert run(records, 20) == (60, 0, 0)
    assert run(records[::-1], 7) == (0, 0, 0)
    assert run(records, 20) == (0, 0, 0)
    records[5]["text"] = text("edited")
    assert run(records[:-2], 20) == (0, 1, 2)
    assert run(records, 20) == (2, 0, 0)
    assert tuple(site.run()["row_changes"].values()) == (0, 0, 0)


def test_a_kept_cell_that_changes_counts_and_a_wider_type_does_not(site):
    records = site.fill([r | {"size": 1, "tags": [{"n": 1}, {"n": 2}]} for r in rows(range(20))])
    site.run(keep_column=["size", "tags"])
    records[0]["size"], records[1]["tags"], records[2]["size"] = 0.5, [{"n": 2}, {"n": 1}], None
    site.fill([record | {"id": float(record["id"])} for record in records])
    changes = site.run(keep_column=["size", "tags"])["row_changes"]
    assert changes == {"added": 0, "changed": 3, "removed": 0}


def test_the_last_digit_of_a_large_kept_number_counts(site):
    for size in (2**60, 2**60 + 1):
        site.fill([record | {"size": size} for record in rows(range(3))])
        report = site.run(keep_column=["size"])
    assert report["row_changes"]["changed"] == 3
