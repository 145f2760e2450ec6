"""Kills parts of a running job at seeded moments, and checks its output against a clean run's.

    python benchmarks/faults.py [--nights 6] [--seed 0]

Each night the corpus is edited and re-sharded, and the job runs from S3 to S3 on a cluster of two
nodes. An actor, the worker node, the S3 server and the driver are each killed once, with SIGKILL.
Wants Linux, and `minio` on PATH (conda-forge's minio-server). Everything stays on loopback.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import boto3
import results

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.pipeline.corpus import MAX_WORDS, Site, rows, text
from tests.ray_cluster import ROOT, kill_session, ray_environment
from tests.s3_server import S3Server, aws_settings

FILES, ROWS_PER_FILE = 80, 15
COMMIT = "the commit"
STORE_FAILED = 5


class Trial:
    def __init__(self, folder, seed, stack):
        self.folder, self.chance = folder, random.Random(seed)
        self.s3 = S3Server(folder, "minio").start()
        stack.callback(self.s3.stop)
        environment = ray_environment(folder, aws_settings(self.s3.endpoint))
        os.environ.clear()
        os.environ.update(environment)
        boto3.client("s3").create_bucket(Bucket="faults")
        from ray.cluster_utils import Cluster  # Ray reads its settings at import.

        self.cluster = Cluster(initialize_head=True, head_node_args={"include_dashboard": False})
        stack.callback(self.cluster.shutdown)
        self.node = self.cluster.add_node()
        self.site, self.records = Site("s3://faults"), rows(range(FILES * ROWS_PER_FILE))
        self.expected, self.driver = [], None
        stack.callback(lambda: self.driver and kill_session(self.driver))

    def night(self, number):
        """Returns how many faults it injected."""
        self.rewrite(number)
        old = {folder: self.files(folder) for folder in ("_work", "summaries")}
        victims = [self.kill_actor, self.kill_node, self.kill_s3, self.kill_driver]
        self.chance.shuffle(victims)
        moments = sorted(self.chance.sample(range(1, FILES * 2 // 3), len(victims)))
        if number % 2 and victims[-1] not in (self.kill_s3, self.kill_driver):
            victims.sort(key=lambda victim: victim == self.kill_driver)
        if number % 2:
            moments[-1] = COMMIT

        def reached(moment):
            folder = "summaries" if moment == COMMIT else "_work"
            new = self.files(folder) - old[folder]
            return new if moment == COMMIT else sum(".cache" in name for name in new) >= moment

        self.start()
        for victim, moment in zip(victims, moments, strict=True):
            self.wait(lambda moment=moment: reached(moment))
            at = moment if moment == COMMIT else f"shard {moment} of {FILES}"
            assert self.driver.poll() is None, "The job ended before its fault."
            print(f"night {number}: {victim.__name__} at {at}", flush=True)
            victim()
        self.wait(None)
        assert self.site.table() == self.expected[-1], "The folder differs from a clean run's."
        assert self.site.table(self.site.manifest_names()) == self.expected[-1]
        print(f"night {number}: {len(self.records):,} rows, the same as a clean run's", flush=True)
        return len(victims)

    def rewrite(self, number):
        """A tenth of the rows are replaced, and a third edited."""
        tenth, first_id = len(self.records) // 10, number * len(self.records)
        kept = self.chance.sample(self.records, len(self.records) - tenth)
        self.records = [
            record | {"text": text(self.chance.random())}
            if self.chance.random() < 1 / 3
            else record
            for record in kept + rows(range(first_id, first_id + tenth))
        ]
        self.site.fill(self.records, ROWS_PER_FILE, f"night-{number}")
        clean = Site(self.folder / f"clean-{number}")
        clean.fill(self.records, len(self.records))
        clean.run(shard_mb=16)
        self.expected = [*self.expected[-1:], clean.table()]

    def files(self, folder):
        """From MinIO's own disk, which is quick to watch and works while it is down."""
        return {path.name for path in (self.folder / "data/faults/out" / folder).glob("*")}

    def start(self):
        options = ["--method=lead", f"--max-words={MAX_WORDS}", "--engine=ray", "--shard-mb=0.008"]
        with (self.folder / "driver.log").open("wb") as log:
            self.driver = subprocess.Popen(
                [sys.executable, ROOT / "jobs/summarize.py", *self.site.arguments, *options],
                env=os.environ | {"RAY_ADDRESS": self.cluster.address},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def wait(self, until):
        """For that condition, or with None for the job to succeed. Reruns a job that S3 failed."""
        while not (until and until()):
            status = self.driver.poll()
            if status == 0 and until is None:
                return
            if status == STORE_FAILED:
                print("  the job gave up on S3, and is run again", flush=True)
                self.rerun()
            elif status is not None:
                sys.exit(f"Status {status}:\n{(self.folder / 'driver.log').read_text()}")
            time.sleep(0.02 if until else 0.5)

    def rerun(self):
        if self.site.output.stat("manifest.json"):
            assert self.site.table(self.site.manifest_names()) in self.expected, "A torn result."
        self.start()

    def actors(self, *nodes):
        """The ids of the job's actors, which are children of their node's raylet."""
        found = []
        for node in nodes or self.cluster.list_all_nodes():
            raylet = node.all_processes["raylet"][0].process.pid
            for child in Path(f"/proc/{raylet}/task/{raylet}/children").read_text().split():
                with suppress(OSError):
                    if "MapWorker" in Path(f"/proc/{child}/cmdline").read_text():
                        found.append(int(child))
        return found

    def kill_actor(self):
        self.wait(self.actors)
        os.kill(self.chance.choice(self.actors()), signal.SIGKILL)

    def kill_node(self):
        """The job stands still while the new node starts, so that no later moment is missed."""
        actors = self.actors(self.node)
        self.cluster.remove_node(self.node, allow_graceful=False)
        print(f"  it had {len(actors)} of the job's actors", flush=True)
        self.driver.send_signal(signal.SIGSTOP)
        self.node = self.cluster.add_node()
        self.driver.send_signal(signal.SIGCONT)

    def kill_s3(self):
        self.s3.stop()
        time.sleep(self.chance.uniform(1, 10))
        self.s3.start()

    def kill_driver(self):
        kill_session(self.driver)
        self.rerun()


def main():
    parser = results.parser(__doc__)
    parser.add_argument("--nights", type=int, default=6)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with ExitStack() as stack:
        trial = Trial(Path(stack.enter_context(tempfile.TemporaryDirectory())), options.seed, stack)
        faults = sum(trial.night(number) for number in range(1, options.nights + 1))
    # A run that finds a wrong row fails before this.
    row = ["SIGKILL to an actor, a node, MinIO or the driver", faults, 0]
    table = results.Table(["fault", "times", "rows lost, doubled or different"], [row])
    results.record(options, "faults", [table], precision=results.NO_NETWORK, partial=True)


if __name__ == "__main__":
    main()
