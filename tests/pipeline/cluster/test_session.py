import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import pytest

from ray_summ import UserError
from ray_summ.pipeline.cluster.session import OLDEST_RAY, has_cluster, ray_session
from tests.pipeline.corpus import expected, rows
from tests.ray_cluster import ROOT, kill_session, processes_in, ray_environment, stopped
from tests.s3_server import free_port

# 127.0.0.1, ::1 and ::ffff:127.0.0.1, as /proc/net writes them.
LOOPBACK = {"0100007F", "0" * 24 + "01000000", "0" * 16 + "FFFF00000100007F"}


def addresses(processes):
    """Every address that those processes listen on or are connected to."""
    sockets = set()
    for process in processes:
        try:
            sockets |= {str(fd.readlink()) for fd in Path(f"/proc/{process}/fd").iterdir()}
        except OSError:
            continue
    found = set()
    for table in Path("/proc/net").glob("tcp*"):
        for fields in map(str.split, table.read_text().splitlines()[1:]):
            if f"socket:[{fields[9]}]" in sockets:
                found.add(fields[1 if fields[3] == "0A" else 2].split(":")[0])
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_private_ray_is_silent_stays_on_loopback_and_leaves_nothing(site, tmp_path):
    records = site.fill(rows(range(60)))
    home = tmp_path / "home"
    home.mkdir()
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    environment = {k: v for k, v in os.environ.items() if not k.startswith("RAY_")}
    options = ["--method=lead", "--max-words=20", "--engine=ray", "--workers=1", "--shard-mb=0.01"]
    job = subprocess.Popen(
        [sys.executable, ROOT / "jobs/summarize.py", *site.arguments, *options],
        env=environment | {"HOME": str(home), "RAY_ADDRESS": "local"},
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    seen, commands = set(), set()
    try:
        while job.poll() is None:
            processes = processes_in(job.pid)
            seen |= addresses(processes)
            commands |= set(processes.values())
            time.sleep(0.3)
    finally:
        kill_session(job)
    said, noise = job.communicate()
    assert [line for line in noise.splitlines() if not line.startswith("summaries: ")] == []
    assert said.startswith("Rows    60: 60 computed")
    assert site.pairs() == expected(records)
    assert seen
    assert seen <= LOOPBACK
    assert any("raylet" in command for command in commands)
    assert not any("dashboard/dashboard.py" in command for command in commands)
    assert [path.name for path in home.iterdir()] == ["ray_bootstrap_config.yaml"]


def test_a_cluster_of_this_machine_counts_only_while_it_answers(tmp_path, monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS")
    monkeypatch.setenv("RAY_TMPDIR", str(tmp_path))
    assert not has_cluster()
    (tmp_path / "ray").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as head:
        (tmp_path / "ray/ray_current_cluster").write_text(f"127.0.0.1:{head.getsockname()[1]}")
        assert has_cluster()
    assert not has_cluster()


@pytest.mark.parametrize(("system", "folder"), [("linux", "/var/mine"), ("darwin", "/tmp")])
def test_a_cluster_is_sought_where_ray_notes_it(monkeypatch, system, folder):
    monkeypatch.delenv("RAY_ADDRESS")
    monkeypatch.delenv("RAY_TMPDIR", raising=False)
    monkeypatch.setenv("TMPDIR", "/var/mine")
    read = []
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        patch.setattr(Path, "read_text", lambda path: read.append(path) or "")
        assert not has_cluster()
    assert read == [Path(folder, "ray/ray_current_cluster")]


@pytest.mark.parametrize("scheme", ["ray", "http"])
def test_a_url_is_answered_with_how_to_submit(monkeypatch, scheme):
    monkeypatch.setenv("RAY_ADDRESS", f"{scheme}://127.0.0.1:{free_port()}")
    with pytest.raises(UserError, match=f"{scheme}://.*ray job submit"), ray_session():
        pass


def test_an_address_where_no_ray_answers_is_named(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as other:
        address = f"127.0.0.1:{other.getsockname()[1]}"
        monkeypatch.setenv("RAY_ADDRESS", address)
        monkeypatch.setenv("RAY_gcs_rpc_server_connect_timeout_s", "0")
        monkeypatch.setenv("RAY_py_gcs_connect_timeout_s", "1")
        with pytest.raises(UserError, match=f"No Ray cluster answers at {address}"), ray_session():
            pass


@pytest.fixture
def private_environment():
    folder = Path(tempfile.mkdtemp(prefix="ray"))  # Short enough for Ray's sockets.
    yield ray_environment(folder, {"RAY_ADDRESS": "local"})
    shutil.rmtree(folder, ignore_errors=True)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("process", ["gcs_server", "MapWorker"], ids=["starting", "working"])
def test_sigterm_ends_a_job_and_its_private_ray(site, private_environment, process):
    site.fill(rows(range(3000)))
    options = ["--method=lead", "--engine=ray", "--workers=1", "--shard-mb=0.01"]
    status, said = stopped(
        ["jobs/summarize.py", *site.arguments, *options],
        private_environment,
        lambda job: any(process in command for command in processes_in(job.pid).values()),
        signal.SIGTERM,
    )
    lines = [line for line in said.splitlines() if not line.startswith("summaries: ")]
    assert (status, lines) == (143, ["Interrupted. Run the same command to go on."])


def test_a_private_ray_gets_the_cores_that_the_process_can_use(monkeypatch):
    asked = {}
    monkeypatch.setattr("ray_summ.pipeline.cluster.session.available_cores", lambda: 7)
    monkeypatch.setattr("ray.init", lambda _, **options: asked.update(options))
    with ray_session():
        assert asked["num_cpus"] == 7


def test_installing_keeps_a_users_own_ray_and_torch():
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    both = [need for need in needs if need.startswith(("ray", "torch"))]
    assert both == [f"ray[data,default,train]>={OLDEST_RAY}", "torch>=2.3"]
