import platform
import subprocess
import sys

import pytest

PROGRAM = """
import contextlib, resource
import numpy as np
from ray_summ.system.memory import reserved_heap

def new_pages():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    arrays = [np.ones(3 << 20, np.uint8) for _ in range(30)]
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

new_pages()
with reserved_heap():
    inside = [new_pages() for _ in range(2)]
print(*inside, [new_pages() for _ in range(2)][1])
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators need no help")
def test_batches_reuse_a_reserved_heap_and_then_it_is_given_back():
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True)
    first, second, afterwards = map(int, printed.split())
    assert 10 * second < min(first, afterwards)
