import random

from ray_summ.pipeline.summarize.shards import plan, shard_bytes
from ray_summ.storage.inputs import InputFile, list_inputs
from ray_summ.storage.locations import open_store
from tests.pipeline.corpus import rows


def listed(count):
    chance, store = random.Random(0), open_store("unread")
    return [InputFile(store, f"{n:05}.txt", chance.randint(100, 5000), "1") for n in range(count)]


def test_tiny_files_are_packed_once_each_in_order():
    files = listed(10_000)
    shards = plan(files, 200_000, "")
    assert [piece.file for shard in shards for piece in shard.pieces] == files
    assert all(100_000 <= shard.text_bytes <= 300_000 for shard in shards[:-1])


def test_a_new_file_changes_few_shards():
    files = listed(10_000)
    before, after = ({shard.key for shard in plan(f, 200_000, "")} for f in (files[40:], files))
    assert len(before) > 100
    assert len(after - before) <= 5


def test_one_huge_file_is_spread(site):
    site.fill(rows(range(1000)), per_file=1000)
    assert len(plan(list_inputs(site.input.uri), 20_000, "")) >= 10


def test_shards_follow_the_methods_speed_and_stay_bounded():
    def size(corpus, bytes_per_second):
        return shard_bytes(
            [InputFile(open_store("x"), "a.jsonl", corpus, "1")], 1 / bytes_per_second
        )

    assert size(10**8, 3000) < size(10**8, 10**6) < size(10**12, 10**6) == size(10**12, 10**9)
    assert size(10**12, 10**9) <= 16 << 20


def test_a_shard_of_web_pages_holds_more_bytes_as_few_are_prose():
    text, pages = (
        shard_bytes([InputFile(open_store("x"), name, 10**7, "1")], 1e-5)
        for name in ("a.txt", "a.html")
    )
    assert pages == 16 * text
