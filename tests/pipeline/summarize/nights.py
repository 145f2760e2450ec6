"""Random nights of a scheduled job, checked against a dictionary of what must be published."""

import json
import random
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq

import ray_summ
from ray_summ import UserError
from ray_summ.errors import TooMuchLoss, UnreadableFiles
from tests.pipeline.corpus import json_lines, parquet, text
from tests.pipeline.summarize.faults import Killed, at_each_call, killed_at

MAX_LOSS = 0.33


@dataclass(frozen=True)
class File:
    rows: dict
    """Each id's text, or None."""
    id_type: type = int
    broken: bool = False

    def data(self, name, with_ids):
        exact = self.id_type is not float or max(self.rows) < 2**53
        kind = self.id_type if exact else int
        records = [
            ({"id": kind(n)} if with_ids else {}) | {"text": source}
            for n, source in self.rows.items()
        ]
        if name.endswith(".parquet"):
            return parquet(records)[: -9 if self.broken else None]
        return json_lines(records) + b'{"text": "cut o' * self.broken


@cache
def summary_of(source, method, max_words):
    return ray_summ.load(method, max_words=max_words).summarize([source])[0].text


class Nights:
    def __init__(self, site, seed):
        self.site, self.chance, self.seen = site, random.Random(seed), Counter()
        self.with_ids = seed % 3 > 0
        self.settings = {"method": "lead", "max_words": 20}
        self.files, self.written, self.serial = {}, {}, 0
        self.published = {}
        """For each input file, each id's summary."""
        self.published_settings = self.manifest_run = None
        self.replaced = None
        """The rows before those, which a disk's folder may hold until the commit is finalized."""
        self.damaged = self.unsure = False
        """Whether the job may be unable to tell which rows an unreadable file holds."""
        self.calls = {False: 150, True: 50}
        for _ in range(4):
            self.add_file()

    def night(self):
        events = {
            self.edit: 6,
            self.add_file: 2,
            self.drop_file: 1.5,
            self.reshard: 1.5,
            self.break_file: 3,
            self.mend: 3,
            self.change_id_type: 2,
            self.change_settings: 1,
            self.lose_texts: 0.8,
            self.delete_work: 1.5,
            self.damage: 0.6,
            self.flip_a_bit_of_work: 1,
        }
        for event in self.chance.choices(*map(list, (events, events.values())), k=2):
            event()
        self.write_input()
        while self.run(mortal=self.chance.random() < 0.75) and self.chance.random() < 0.8:
            pass

    # What happens by day.

    def new_rows(self, count):
        self.serial += count
        ids = range(self.serial - count, self.serial)
        return {n + 2**60 * (self.chance.random() < 0.03): self.new_text() for n in ids}

    def new_text(self):
        return text(self.chance.random())

    def new_name(self):
        return f"{self.chance.randrange(10**6):06}.{self.chance.choice(['parquet', 'jsonl'])}"

    def change(self, **changes):
        name = self.chance.choice(sorted(self.files))
        self.files[name] = replace(
            self.files[name], **{key: change(self.files[name]) for key, change in changes.items()}
        )

    def edit(self):
        def edited(file):
            kept = self.chance.sample(sorted(file.rows), max(len(file.rows) - 1, 1))
            rows = {n: file.rows[n] or self.new_text() for n in kept} | {kept[0]: self.new_text()}
            return rows | self.new_rows(self.chance.randint(0, 2))

        self.change(rows=edited)

    def add_file(self):
        if len(self.files) < 6:
            self.files[self.new_name()] = File(self.new_rows(self.chance.randint(6, 40)))

    def drop_file(self):
        if len(self.files) > 3:
            del self.files[self.chance.choice(sorted(self.files))]
            self.unsure = True

    def reshard(self):
        rows = [row for file in self.files.values() for row in file.rows.items()]
        self.chance.shuffle(rows)
        names = [self.chance.choice([name, self.new_name()]) for name in self.files]
        self.files = {name: File(dict(rows[at :: len(names)])) for at, name in enumerate(names)}
        self.unsure = True

    def break_file(self):
        self.change(broken=lambda _: True)

    def mend(self):
        self.files = {name: replace(file, broken=False) for name, file in self.files.items()}

    def change_id_type(self):
        self.change(id_type=lambda _: self.chance.choice([int, float, float, str]))

    def change_settings(self):
        method, words = self.chance.choice(["lead", "lexrank"]), self.chance.choice([16, 20, 28])
        self.settings = {"method": method, "max_words": words}

    def lose_texts(self):
        for _ in range(2):
            self.change(rows=lambda file: dict.fromkeys(file.rows))

    def delete_work(self):
        self.site.output.delete([entry.name for entry in self.site.output.list("_work/")])

    def flip_a_bit_of_work(self):
        found, where = self.site.output.list("_work/"), self.chance.random()
        caches = [entry.name for entry in found if entry.name.endswith(".cache")]
        for name in caches[:: self.chance.randint(1, 4)]:
            data = bytearray(self.site.output.read(name))
            data[int(where * len(data))] ^= 1
            self.site.output.write(name, bytes(data))

    def damage(self):
        if self.published and not self.damaged:
            name = self.chance.choice(self.site.manifest_names())
            data = self.site.output.read(name)
            self.site.output.write(name, data[:100] + bytes(400) + data[500:])
            self.unsure = self.damaged = True

    def write_input(self):
        self.site.input.delete(self.written.keys() - self.files.keys())
        for name, file in self.files.items():
            if file != self.written.get(name):
                self.site.input.write(name, file.data(name, self.with_ids))
        self.written = dict(self.files)

    # What must come of it.

    def expected(self):
        """What a run may publish, or None; and the refusals that it may give instead."""
        broken = [name for name, file in self.files.items() if file.broken]
        kept = {name: self.published[name] for name in broken if name in self.published}
        new = kept | {
            name: {n: summary_of(source, **self.settings) for n, source in file.rows.items()}
            for name, file in self.files.items()
            if not file.broken
        }
        ids, old_ids = (
            Counter(n for rows in d.values() for n in rows) for d in (new, self.published)
        )
        lost = any(n in old_ids and n not in ids for name in broken for n in self.files[name].rows)
        if len(broken) == len(self.files):
            return None, (UserError,)
        if lost or max(ids.values()) > 1 or (kept and self.settings != self.published_settings):
            return None, (UnreadableFiles,)
        refusals = (UnreadableFiles,) if broken and self.unsure else ()
        had, good = (
            sum(bool(s) for _, s in self.rows(d).elements()) for d in (self.published, new)
        )
        if had and (not good or had - good > max(MAX_LOSS * had, 2)):
            return None, (*refusals, TooMuchLoss if good else UserError)
        return new, refusals

    def rows(self, published):
        pairs = (pair for rows in published.values() for pair in rows.items())
        return Counter((n if self.with_ids else None, summary) for n, summary in pairs)

    def found(self, table):
        ids = table["id"].to_pylist() if self.with_ids else [None] * len(table)
        pairs = zip(ids, table["summary"].to_pylist(), strict=True)
        return Counter((n if n is None else int(n), summary) for n, summary in pairs)

    def run(self, mortal):
        """True if it was killed."""
        new, refusals = self.expected()
        from_commit = self.chance.random() < 0.6
        kill = killed_at(self.chance.randrange(self.calls[from_commit]) if mortal else 10**9)
        shard_mb, report = self.chance.choice([0.004, 0.004, 0.016]), None
        try:
            with at_each_call(kill, from_commit) as calls:
                report = self.site.run(**self.settings, shard_mb=shard_mb)
            outcome, self.calls[from_commit] = "published", calls.count
            assert new is not None, "The run should have published nothing."
        except Killed:
            outcome = "killed"
        except refusals:
            outcome = "refused"
        self.seen[outcome] += 1
        self.check(new, report, outcome == "killed")
        if report:
            assert not self.site.output.list("_staged/")
        return outcome == "killed"

    def check(self, new, report, killed):
        output, old, was_damaged = self.site.output, self.published, self.damaged
        run = output.stat("manifest.json") and json.loads(output.read("manifest.json"))["run"]
        if report and self.with_ids and not was_damaged:
            self.check_counts(report["row_changes"], old, new)
        if run != self.manifest_run:
            assert new is not None, "The run should have published nothing."
            assert killed or report, "A run that was refused has published."
            self.seen["killed after the commit"] += killed
            self.seen["with rows kept"] += any(self.files[name].broken for name in new)
            self.published, self.published_settings, self.manifest_run = new, self.settings, run
            self.replaced = None if was_damaged else self.rows(old)
            self.unsure = self.damaged = False
        if run and not self.damaged:
            self.check_readers()

    def check_readers(self):
        site, rows = self.site, self.rows(self.published)
        assert self.found(ray_summ.read(site.output.uri)) == rows
        assert self.found(site.table(site.manifest_names())) == rows
        folder = Path(site.output.uri, "summaries")
        if not site.output.list("_staged/"):
            assert self.found(site.table()) == rows
            assert json.loads(site.output.read("report.json"))["rows"]["total"] == rows.total()
        elif folder.is_dir() and self.replaced is not None:
            assert self.found(pq.read_table(folder)) in (rows, self.replaced)

    def check_counts(self, counts, old, new):
        was, now = (dict(self.rows(each).keys()) for each in (old, new))
        assert (counts["added"], counts["removed"]) == (
            len(now.keys() - was),
            len(was.keys() - now),
        )
        # A row's method and spans can change while its summary stays.
        edited = sum(was[n] != now[n] for n in was.keys() & now)
        same_settings = self.settings == self.published_settings
        assert counts["changed"] == edited if same_settings else counts["changed"] >= edited
