"""Things that happen to a run at one of its storage calls: a system call or a request to S3."""

import os
from contextlib import contextmanager

import pytest
from botocore.client import BaseClient

from ray_summ.pipeline.summarize import report_files
from ray_summ.storage import concurrency, locking
from ray_summ.storage.output import swap

_SYSTEM_CALLS = ("fsync", "link", "mkdir", "rename", "replace", "rmdir", "scandir", "unlink")
_STAGING = "_staged/"


class Killed(BaseException):
    pass


def hurry(patch):
    """No page, which is the slowest step by far, and no wait for a dead run's lease."""
    patch.setattr(report_files, "render_page", lambda report, *_: str(report["rows"]))
    patch.setattr(locking._Lease, "beat_until", lambda *_: None)
    patch.setattr(locking, "LEASE_SECONDS", -10)


class Calls:
    """Numbers a run's storage calls from 0, and calls `happen(number)` before each."""

    def __init__(self, happen, from_commit):
        self.happen, self.counting, self.count = happen, not from_commit, 0
        self.inside = False

    def watching(self, call):
        def watched(*arguments, **options):
            self.counting = self.counting or _STAGING in repr(arguments[-2:])[:500]
            if self.counting and not self.inside:
                self.count, self.inside = self.count + 1, True
                try:
                    self.happen(self.count - 1)
                finally:
                    self.inside = False
            return call(*arguments, **options)

        return watched


@contextmanager
def at_each_call(happen, from_commit=False):
    """`from_commit` leaves out the calls before the run starts to publish."""
    calls = Calls(happen, from_commit)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(concurrency, "_THREADS", 1)  # So that a seed always gives the same order.
        for name in _SYSTEM_CALLS:
            call = (lambda _: None) if name == "fsync" else getattr(os, name)
            patch.setattr(os, name, calls.watching(call))
        patch.setattr(swap, "_exchanged", calls.watching(swap._exchanged))
        patch.setattr(BaseClient, "_make_api_call", calls.watching(BaseClient._make_api_call))
        yield calls


def killed_at(last):
    """As after SIGKILL, that call and all later ones never happen, so nothing can clean up."""

    def happen(number):
        if number >= last:
            raise Killed

    return happen
