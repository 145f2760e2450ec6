import os

import pytest

from ray_summ.system import cores


def v1(folder, quota):
    return {f"cpu/{folder}/cpu.cfs_quota_us": quota, f"cpu/{folder}/cpu.cfs_period_us": 100000}


@pytest.mark.parametrize(
    ("memberships", "files", "expected"),
    [
        (None, {}, 8),
        ("0::/", {}, 8),
        ("0::/", {"cpu.max": "max 100000"}, 8),
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "125000 50000"}, 3),
        ("0::/", {"cpu.max": "6400000 100000"}, 8),
        ("0::/", {"cpu.max": ""}, 8),
        ("0::/a/b:c", {"a/cpu.max": "300000 100000", "a/b:c/cpu.max": "500000 100000"}, 3),
        ("0::/a/b", {"a/b/cpu.max": "400000 100000", "a/other/cpu.max": "100000 100000"}, 4),
        ("2:cpuset:/x\n1:cpu,cpuacct:/\n0::/", v1("", -1) | v1("x", 100000), 8),
        ("1:cpu,cpuacct:/docker/not-mounted", v1("", 200000), 2),
        ("1:cpu:/slurm/job", v1("", -1) | v1("slurm/job", 300000), 3),
    ],
)
def test_the_least_of_affinity_and_every_quota(memberships, files, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(cores, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)
    for name, text in (files | ({"memberships": memberships} if memberships else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert cores.available_cores() == expected
