"""Runs random nights of the job, and kills it at random storage calls.

    python benchmarks/nights.py [--kills 1000] [--seed 0] [--store disk|minio]

After every run, killed or not, each way of reading the output is compared with a dictionary of what
must be published. `--store minio` wants `minio` on PATH (conda-forge's minio-server), on loopback.
"""

import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import boto3
import pytest
import results

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.pipeline.corpus import Site
from tests.pipeline.summarize.faults import hurry
from tests.pipeline.summarize.nights import Nights
from tests.s3_server import S3Server, use_endpoint

NIGHTS_IN_A_HISTORY = 25


def main():
    parser = results.parser(__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="that of the first history")
    parser.add_argument("--store", choices=["disk", "minio"], default="disk")
    options = parser.parse_args()
    with ExitStack() as stack:
        root = stack.enter_context(tempfile.TemporaryDirectory())
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        hurry(patch)
        if options.store == "minio":
            server = S3Server(Path(root), "minio").start()
            stack.callback(server.stop)
            use_endpoint(patch, server.endpoint)
            boto3.client("s3").create_bucket(Bucket="nights")
            root = "s3://nights"
        seen = Counter()
        for seed in count(options.seed):
            nights = Nights(Site(f"{root}/{seed}"), seed)
            for _ in range(NIGHTS_IN_A_HISTORY):
                nights.night()
            seen += nights.seen
            print(f"seed {seed}: {dict(seen)}", flush=True)
            if seen["killed"] >= options.kills:
                break
    # A run that finds a wrong row fails before this.
    call = {"disk": "system call", "minio": "request to MinIO"}[options.store]
    row = [f"the job stops dead at a random {call}", f"{seen['killed']:,}", 0]
    table = results.Table(["fault", "times", "rows lost, doubled or different"], [row])
    results.record(options, "faults", [table], precision=results.NO_NETWORK, partial=True)


if __name__ == "__main__":
    main()
