"""`ray job submit` to a started cluster, from S3 to S3."""

import json

import pytest

from tests.pipeline.corpus import Site, expected, rows


@pytest.mark.parametrize("options", [["--working-dir", "."], []], ids=["uploaded", "in place"])
def test_a_submitted_job_summarizes(ray_cluster, s3_uri, options):
    site = Site(s3_uri)
    records = site.fill(rows(range(60)))
    choices = ["--method=lead", "--max-words=20", "--engine=ray", "--workers=1", "--shard-mb=0.01"]
    job = ray_cluster.submit(
        "python", "jobs/summarize.py", *site.arguments, *choices, options=options
    )
    assert job.returncode == 0, job.stdout
    assert "60 computed" in job.stdout
    assert site.pairs() == expected(records)
    assert json.loads(site.output.read("report.json"))["throughput"]["engine"] == "ray"
    # The actor was the cluster's, and not one of a Ray that the job started for itself.
    assert len(list(ray_cluster.folder.glob("ray/session_2*"))) == 1
