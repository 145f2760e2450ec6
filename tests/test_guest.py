"""The library inside someone else's program."""

import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from threadpoolctl import ThreadpoolController

import ray_summ
from ray_summ.grounding.context_network import ContextNetwork
from tests import host_program

ARTICLE = Path("examples/flood-barrier.txt").read_text()


def test_it_changes_nothing_in_the_process_and_survives_a_fork():
    assert host_program.run({}, {"method": "lexrank"}, {"method": "ilp"}) == host_program.UNHARMED


def test_ilp_runs_after_the_main_thread_has_returned():
    program = """
import atexit, sys, threading, ray_summ
ilp = ray_summ.load("ilp")
def work():
    print(ilp.summarize(sys.argv[1:])[0])
def late():
    threading.main_thread().join()
    work()
threading.Thread(target=late).start()
atexit.register(work)
"""
    done = subprocess.run([sys.executable, "-c", program, ARTICLE], capture_output=True, text=True)
    [expected] = ray_summ.load("ilp").summarize([ARTICLE])
    assert (done.stdout, done.stderr) == (f"{expected}\n" * 2, "")


@pytest.mark.filterwarnings("error")
def test_ilp_runs_on_several_threads_with_no_warning_and_no_filter():
    ilp, texts = ray_summ.load("ilp"), [[text] for text in host_program.TEXTS] * 4
    expected, filters = list(map(ilp.summarize, texts)), list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ilp.summarize, texts)) == expected
    assert warnings.filters == filters


@pytest.fixture
def three_threads():
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(threads)


@pytest.mark.usefixtures("three_threads")
def test_a_model_runs_on_one_thread_while_other_threads_keep_theirs():
    summarizer, seen = ray_summ.load(), []

    def count(*_):
        with ThreadPoolExecutor(1) as pool:
            seen.append((torch.get_num_threads(), pool.submit(torch.get_num_threads).result()))
        if torch.backends.mkl.is_available():
            assert "mkl_get_max_threads() : 1\n" in torch.__config__.parallel_info()

    summarizer.model.selector.register_forward_hook(count)
    summarizer.summarize([ARTICLE])
    summarizer.explain(ARTICLE)
    assert seen == [(1, 3), (1, 3)]
    assert torch.get_num_threads() == 3


def test_grounding_multiplies_on_one_thread_and_restores_numpys_own(monkeypatch):
    blas, seen = ThreadpoolController().select(internal_api="openblas"), []
    if not blas.info():
        pytest.skip("NumPy does not use OpenBLAS here")

    def threads():
        return max(library["num_threads"] for library in blas.info())

    run = ContextNetwork.__call__
    monkeypatch.setattr(ContextNetwork, "__call__", lambda *a: seen.append(threads()) or run(*a))
    with blas.limit(limits=2):
        ray_summ.load("lead", max_words=30).summarize([ARTICLE])
        assert (seen, threads()) == ([1], 2)
