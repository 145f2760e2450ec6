"""The S3 requests of a whole job in one process, for each input format, as a proxy counts them.

    python benchmarks/s3_requests.py CORPUS [--text-mb 20] [--shard-mb 2]

The input is one file with that much of CORPUS's text. Wants `minio` on PATH (conda-forge's
minio-server). Everything stays on loopback.
"""

import gzip
import sys
import tempfile
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path

import boto3
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import results
from harness import Corpus

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.pipeline.corpus import Site, json_lines
from tests.s3_proxy import S3Proxy
from tests.s3_server import ACCESS_KEY, SECRET_KEY, S3Server, use_endpoint


def encoded(write, table, **options):
    write(table, sink := pa.BufferOutputStream(), **options)
    return sink.getvalue().to_pybytes()


def files(corpus, megabytes):
    """Each format's file name and content."""
    texts = Corpus.read(corpus).texts
    rows = sum(total <= megabytes * 2**20 for total in accumulate(map(len, texts)))
    table = pa.table({"id": range(rows), "text": texts[:rows]})
    lines, csv = json_lines(table.to_pylist()), encoded(pyarrow.csv.write_csv, table)
    small_groups = encoded(pq.write_table, table, row_group_size=50)
    return {
        "JSON Lines": ("x.jsonl", lines),
        "CSV": ("x.csv", csv),
        "JSON Lines, gzip": ("x.jsonl.gz", gzip.compress(lines, 6)),
        "CSV, gzip": ("x.csv.gz", gzip.compress(csv, 6)),
        "Parquet, one row group": ("x.parquet", encoded(pq.write_table, table)),
        "Parquet, row groups of 50 rows": ("x.parquet", small_groups),
    }


def count(proxy, site, name, content, shard_mb):
    site.input.write(name, content)
    proxy.requests.clear()
    site.run(shard_mb=shard_mb)
    # The lease is renewed by the clock, so its requests would measure the machine.
    requests = [request for request in proxy.requests if not request.key.endswith("/lock")]
    reads = sum(own.method == "GET" and own.key.endswith(f"/in/{name}") for own in requests)
    return [len(site.manifest_names()), reads, len(requests)]


def main():
    parser = results.parser(__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--text-mb", type=float, default=20)
    parser.add_argument("--shard-mb", type=float, default=2)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = S3Server(folder, "minio").start()
        stack.callback(server.stop)
        proxy = stack.enter_context(S3Proxy(server.endpoint, ACCESS_KEY, SECRET_KEY))
        stack.callback(proxy.shutdown)
        use_endpoint(stack.enter_context(pytest.MonkeyPatch.context()), proxy.endpoint)
        boto3.client("s3").create_bucket(Bucket="requests")
        rows = [
            [form, *count(proxy, Site(f"s3://requests/{number}"), *file, options.shard_mb)]
            for number, (form, file) in enumerate(files(options.corpus, options.text_mb).items())
        ]
    title = f"{options.text_mb:g} MiB of text, `--shard-mb {options.shard_mb:g}`"
    table = results.Table([title, "output files", "GETs of the input", "all requests"], rows)
    results.record(options, "s3-requests", [table], precision=results.NO_NETWORK)


if __name__ == "__main__":
    main()
