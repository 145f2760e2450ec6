import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ray_summ.pipeline.session import has_cluster
from tests.pipeline.corpus import expected, rows
from tests.ray_cluster import ROOT, kill_session, processes_in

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
