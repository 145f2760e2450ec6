"""A short run of the model in nights.py. benchmarks/nights.py runs it for a thousand kills."""

import pytest

from tests.pipeline.corpus import Site
from tests.pipeline.summarize.faults import hurry
from tests.pipeline.summarize.nights import Nights


@pytest.mark.parametrize("seed", range(3))
def test_no_history_loses_or_doubles_a_row(any_uri, monkeypatch, seed):
    hurry(monkeypatch)
    nights = Nights(Site(any_uri), seed)
    for _ in range(5 if any_uri.startswith("s3://") else 20):
        nights.night()
    assert nights.seen["published"]
    assert nights.seen["killed"]
