"""How many cores this process can really use.

`os.cpu_count` gives the machine's. joblib and Ray read a quota too, but only the one at the top of
the cgroup tree, so they miss those of systemd and of batch schedulers.
"""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_MEMBERSHIPS = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")


def available_cores() -> int:
    """The least of the CPU affinity and every CPU quota. Part of a core counts as one."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *map(math.ceil, _quotas())])


def _quotas() -> Iterator[float]:
    for files in _quota_files():
        # No limit is a missing file, "max" in cgroup v2, or -1 in v1.
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join(file.read_text() for file in files).split())
            if quota > 0:
                yield quota / period


def _quota_files() -> Iterator[list[Path]]:
    """For this process's cgroup and each one above it, the files that hold a quota and a period."""
    try:
        memberships = _MEMBERSHIPS.read_text().splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        own = PurePosixPath(path.lstrip("/"))
        # A container may be told its path on the host, yet have that cgroup mounted as the top.
        for group in (own, *own.parents):
            if not controllers:
                yield [_CGROUPS / group / "cpu.max"]
            elif "cpu" in controllers.split(","):
                folder = _CGROUPS / "cpu" / group
                yield [folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us"]
