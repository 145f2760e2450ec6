"""`ray job submit` to a started cluster, from S3 to S3."""

import json

import pytest

from ray_summ.storage.store import open_store
from tests.neural.training.corpus import CONFIG, assert_has_learned, corpus_lines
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


@pytest.mark.parametrize("options", [["--working-dir", "."], []], ids=["uploaded", "in place"])
def test_a_submitted_job_trains(ray_cluster, s3_uri, tmp_path, options):
    open_store(s3_uri).write("corpus/rows.jsonl", corpus_lines().encode())
    (config := tmp_path / "config.yaml").write_text(json.dumps(CONFIG | {"epochs": 2}))
    places = [f"--input={s3_uri}/corpus", f"--output={s3_uri}/model", f"--config={config}"]
    job = ray_cluster.submit("python", "jobs/train.py", *places, options=options)
    assert job.returncode == 0, job.stdout
    assert_has_learned(f"{s3_uri}/model")
    assert len(list(ray_cluster.folder.glob("ray/session_2*"))) == 1
