"""A real `ray up` of cluster.yaml, with home folders behind a loopback sshd as its nodes.

Needs sshd, ssh and rsync on PATH and, as root, the account `sshd` that a system package of
OpenSSH creates. Run it with `pytest -m launcher`.
"""

import getpass
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import yaml

from ray_summ.storage.locations import open_store
from tests.s3_server import aws_settings, free_port

pytestmark = [
    pytest.mark.launcher,
    pytest.mark.skipif(not all(map(shutil.which, ["sshd", "rsync"])), reason="needs sshd, rsync"),
]

ROOT = Path(__file__).parents[2]
HEAD, WORKER = "127.0.0.1", "127.0.0.2"
QUIET = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
NEEDS_ISOLATION = pytest.mark.skipif(
    [name for _, name in socket.if_nameindex()] != ["lo"],
    reason="a worker listens on every interface, so it needs a network of loopback alone",
)


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/bash\n{body}\n")
    path.chmod(0o755)


def make_node(folder, address, cpus, settings):
    """A home whose venv sees the test's libraries, so that pip installs only our package."""
    home = folder / address
    venv = home / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    libraries = Path(sysconfig.get_path("purelib", "venv", {"base": venv}))
    (libraries / "test.pth").write_text(sysconfig.get_path("purelib"))
    settings = settings | QUIET | {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    settings["RAY_TMPDIR"] = str(folder)
    if address == WORKER:  # Ray's switch for clusters of several nodes, on Linux too.
        settings["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "1"
    exports = (f"export {name}={shlex.quote(value)}\n" for name, value in settings.items())
    (home / ".bashrc").write_text("".join(exports))
    # `ray stop` would end every Ray on this machine. The sessions are noted to be ended instead.
    options = f"--node-ip-address={address} --object-store-memory=100000000"
    options += f" --dashboard-agent-listen-port={free_port()}"
    if address == HEAD:
        options += f" --dashboard-port=$DASHBOARD_PORT --ray-client-server-port={free_port()}"
    else:  # In the head's folder, it would unpack a job's files over those in use.
        options += f" --temp-dir={folder}/worker"
    script(
        venv / "bin/ray",
        f"""[[ $1 == stop ]] && exit 1
        if [[ $1 == start ]]; then
            python -c 'import os; print(os.getsid(0))' >> {folder}/sessions
            export RAY_OVERRIDE_RESOURCES='{{"CPU": {cpus}}}'
            set -- "$@" {options}
        fi
        exec {venv}/bin/python -m ray.scripts.scripts "$@" """,
    )


def start_sshd(folder):
    """Logs in to the home that is named after the address that was dialled."""
    port, key = free_port(), folder / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    tools = folder / "bin"
    # The key is given outright, as ssh would look for the head's copy in the real home folder.
    script(tools / "ssh", f'exec {shutil.which("ssh")} -F /dev/null -p {port} -i {key} "$@"')
    (tools / "rsync").symlink_to(shutil.which("rsync"))
    (tools / "python3").symlink_to(Path(sys.executable).resolve())
    script(tools / "sudo", "exit 1")
    script(
        folder / "login",
        f"""read -r _ _ address _ <<< "$SSH_CONNECTION"
        export HOME={folder}/$address PATH={tools}:$PATH
        cd && exec bash -c "${{SSH_ORIGINAL_COMMAND/--login/--noprofile --norc}}" """,
    )
    (folder / "sshd_config").write_text(
        f"ListenAddress {HEAD}:{port}\nListenAddress {WORKER}:{port}\nHostKey {key}\n"
        f"AuthorizedKeysFile {key}.pub\nAuthenticationMethods publickey\nStrictModes no\n"
        f"LogLevel FATAL\nPidFile none\nForceCommand {folder}/login\n"
    )
    server = subprocess.Popen([shutil.which("sshd"), "-D", "-e", "-f", folder / "sshd_config"])
    while server.poll() is None:
        with suppress(OSError), socket.create_connection((WORKER, port)):
            return server
        time.sleep(0.1)
    raise RuntimeError("sshd did not start")


def local_form(folder, workers):
    """cluster.yaml on the local provider, on a free port and without `ray stop`."""
    config = yaml.safe_load((ROOT / "cluster.yaml").read_text().replace("6379", str(free_port())))
    del config["available_node_types"], config["head_node_type"]
    for commands in ("head_start_ray_commands", "worker_start_ray_commands"):
        config[commands].remove("ray stop")
    assert "ray stop" not in json.dumps(config)
    return config | {
        "cluster_name": f"test-{uuid.uuid4().hex[:8]}",
        "max_workers": len(workers),
        "provider": {"type": "local", "head_ip": HEAD, "worker_ips": workers},
        "auth": {"ssh_user": getpass.getuser(), "ssh_private_key": str(folder / "key")},
    }


def end_sessions(folder):
    noted = folder / "sessions"
    sessions = set(map(int, noted.read_text().split())) if noted.exists() else set()
    for process in (int(path.name) for path in Path("/proc").glob("[0-9]*")):
        with suppress(ProcessLookupError):
            if os.getsid(process) in sessions:
                os.kill(process, signal.SIGKILL)


def show_autoscaler_logs(folder):
    for log in folder.glob("ray/session_latest/logs/monitor.*"):
        print(log.name, log.read_text()[-5000:])


@pytest.fixture
def cluster(nodes, s3_server):
    """The `ray` command of a laptop that has run `ray up`, and the nodes' folder."""
    with ExitStack() as stack:
        # Not tmp_path: Ray's socket paths must be short.
        scratch = tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True)
        folder, port = Path(stack.enter_context(scratch)), free_port()
        settings = aws_settings(s3_server.endpoint) | {"DASHBOARD_PORT": str(port)}
        for address in nodes:
            # Only the last node offers a CPU, so a job that finishes has run there.
            make_node(folder, address, int(address == nodes[-1]), settings)
        for address in nodes[1:]:
            # Ray copies this file to the same absolute path: on real nodes, the same home.
            (folder / address / "versions.txt").symlink_to(folder / HEAD / "versions.txt")
        sshd = start_sshd(folder)
        stack.callback(sshd.wait)
        stack.callback(sshd.terminate)
        stack.callback(end_sessions, folder)
        stack.callback(show_autoscaler_logs, folder)
        (folder / "laptop").mkdir()
        laptop = QUIET | {
            "PATH": f"{folder}/bin:{os.environ['PATH']}",
            "HOME": str(folder / "laptop"),
            "RAY_TMPDIR": str(folder / "laptop"),
            "TMPDIR": str(folder / "laptop"),
            # On the local provider, Ray 2.61's newer autoscaler loses its head and starts nothing.
            "RAY_UP_enable_autoscaler_v2": "0",
            "RAY_ADDRESS": f"http://{HEAD}:{port}",
        }

        def ray(*arguments, **variables):
            return subprocess.run(
                [sys.executable, "-m", "ray.scripts.scripts", *map(str, arguments)],
                cwd=ROOT,
                env=laptop | variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=400,
            )

        (folder / "cluster.yaml").write_text(yaml.safe_dump(local_form(folder, nodes[1:])))
        up = ray("up", "--yes", "--no-config-cache", folder / "cluster.yaml")
        assert up.returncode == 0, up.stdout
        yield ray, folder


@pytest.mark.parametrize(
    "nodes", [[HEAD], pytest.param([HEAD, WORKER], marks=NEEDS_ISOLATION)], ids=["head", "worker"]
)
def test_ray_up_installs_the_package_and_runs_a_job(nodes, cluster, s3_uri):
    ray, folder = cluster
    bucket = open_store(s3_uri)
    text = "Rain fell on town {} all day. The river rose past the old bridge. Nobody was hurt."
    rows = [json.dumps({"id": n, "text": text.format(n)}) for n in range(10)]
    bucket.write("in/part.jsonl", "\n".join(rows).encode())

    refused = ray("job", "list", RAY_AUTH_TOKEN="not-the-token")
    assert refused.returncode != 0
    assert "token" in refused.stdout.lower()

    command = "python jobs/summarize.py --method lead --max-words 8 --engine ray"
    upload = ["--working-dir", folder / HEAD / "ray-summ"]
    for output, options in {"installed": [], "uploaded": upload}.items():
        places = ["--input", f"{s3_uri}/in", "--output", f"{s3_uri}/{output}"]
        job = ray("job", "submit", *options, "--", *command.split(), *places)
        assert job.returncode == 0, job.stdout
        parts = [pq.read_table(bucket.open(entry)) for entry in bucket.list(f"{output}/summaries/")]
        assert sorted(
            (row["id"], row["summary"]) for part in parts for row in part.to_pylist()
        ) == [(n, f"Rain fell on town {n} all day.") for n in range(10)]

    for address in nodes:
        assert list((folder / address / "venv").glob("lib/*/site-packages/ray_summ/cli.py"))
    assert "\nray==" in (folder / HEAD / "versions.txt").read_text()
