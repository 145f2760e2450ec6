"""On a started cluster: `ray job submit` from S3 to S3, and jobs that join it."""

import json
import platform
import re
import signal
import subprocess
import sys
import urllib.request

import pytest
import ray
import yaml

from ray_summ.storage.locations import open_store
from tests import tiny
from tests.manual import save_examples
from tests.pipeline.corpus import Site, expected, rows
from tests.ray_cluster import ROOT, processes_in, stopped, wait_for
from tests.training.corpus import CONFIG, assert_has_learned, corpus_lines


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


def test_a_users_own_method_trains_and_runs_on_workers_that_lack_its_file(ray_cluster, tmp_path):
    (project := tmp_path / "project").mkdir()
    save_examples(project)
    tiny.write_corpus(tmp_path, {"corpus": tiny.records(tiny.warnings(400))})
    (config := tmp_path / "config.yaml").write_text("{batch_size: 16, learning_rate: 0.02}")
    site, model = Site(tmp_path), tmp_path / "model"
    records = site.fill(tiny.records(tiny.warnings(20, seed=1)))
    training = [f"--input={tmp_path}/corpus", f"--output={model}", f"--config={config}"]
    summarizing = [*site.arguments, f"--model={model}", "--max-words=5", "--engine=ray"]
    for name, options in (("train", training), ("summarize", summarizing)):
        job = subprocess.run(
            [sys.executable, ROOT / f"jobs/{name}.py", "--method=average:AverageMethod", *options],
            # Not as the current folder, which Ray would show to workers on this machine.
            env=ray_cluster.environment | {"PYTHONPATH": f"{ROOT}:{project}"},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert job.returncode == 0, job.stderr
    assert site.table()["summary"].to_pylist() == [record["reference"] for record in records]
    assert len(list(ray_cluster.folder.glob("ray/session_2*"))) == 1


def test_ctrl_c_ends_training_and_frees_the_cluster(ray_cluster, tmp_path):
    (corpus := tmp_path / "rows.jsonl").write_text(corpus_lines())
    (config := tmp_path / "config.yaml").write_text(json.dumps(CONFIG | {"epochs": 1000}))

    def is_training(_=None):
        return any("ray::RayTrainWorker" in c for c in processes_in(ray_cluster.head.pid).values())

    wait_for(lambda: not is_training())
    status, said = stopped(
        ["jobs/train.py", f"--input={corpus}", f"--output={tmp_path}/model", f"--config={config}"],
        ray_cluster.environment,
        is_training,
        signal.SIGINT,
    )
    assert status == 130, said
    assert said.endswith("Interrupted. Run the same command to go on.\n")
    assert "Traceback" not in said
    wait_for(lambda: not is_training())


# A cluster's versions are what it has written under this key. The script puts others there.
JOIN_ANOTHER_VERSION = """
import json, sys
from ray._raylet import GcsClient
from ray_summ import UserError
from ray_summ.pipeline.cluster.session import ray_session

cluster, key = GcsClient(address=sys.argv[1]), b"CLUSTER_METADATA"
true = cluster.internal_kv_get(key, b"cluster")
other = json.dumps(json.loads(true) | json.loads(sys.argv[2])).encode()
cluster.internal_kv_put(key, other, True, b"cluster")
try:
    with ray_session():
        pass
except UserError as error:
    print(error)
finally:
    cluster.internal_kv_put(key, true, True, b"cluster")
"""


@pytest.mark.parametrize(
    ("theirs", "fix"),
    [
        ({"ray_version": "2.55.1"}, "run `pip install ray==2.55.1`"),
        ({"ray_version": "2.9.3"}, "Upgrade the cluster"),
        ({"python_version": "3.11.99"}, "use Python 3.11.99"),
    ],
    ids=["ray", "too old", "python"],
)
def test_a_cluster_of_another_version_is_explained(ray_cluster, theirs, fix):
    command = [sys.executable, "-c", JOIN_ANOTHER_VERSION, ray_cluster.address, json.dumps(theirs)]
    job = subprocess.run(command, env=ray_cluster.environment, cwd=ROOT, capture_output=True)
    ours = {"ray_version": ray.__version__, "python_version": platform.python_version()}
    named = "Ray {ray_version} on Python {python_version}".format_map
    assert (job.returncode, job.stderr.decode()) == (0, "")
    assert f"runs {named(ours | theirs)}, but this process has {named(ours)}" in job.stdout.decode()
    assert fix in job.stdout.decode()


def test_the_manuals_kuberay_probes_need_no_program_and_no_token(ray_cluster):
    manifest = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/cluster.md").read_text(), re.DOTALL)[1]
    cluster = yaml.safe_load(manifest)["spec"]["rayClusterSpec"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for group in [cluster["headGroupSpec"], *cluster["workerGroupSpecs"]]:
        for kind in ("livenessProbe", "readinessProbe"):
            request = group["template"]["spec"]["containers"][0][kind]["httpGet"]
            assert (
                request["port"] == 52365
            )  # Where Ray's agent listens unless it is told otherwise.
            with direct.open(
                f"http://127.0.0.1:{ray_cluster.agent_port}{request['path']}"
            ) as answer:
                assert answer.status == 200
