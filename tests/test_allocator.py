import platform
import subprocess
import sys

import pytest

PROGRAM = """
import resource
import numpy as np
import qlcore as ql

image = np.full((1000, 1000), 200, np.uint8)
image[300:700, 200:600] = 50
image += np.random.default_rng(0).integers(20, size=image.shape, dtype=np.uint8)
shapes = [[(0, 0), (1, 0), (0, 1)]] * 100
for _ in range(3):
    start_count = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    {call}
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - start_count)
"""
MAX_PAGE_FAULT_COUNT = 500  # Without priming there are several thousand.


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="It tests glibc's allocator.")
@pytest.mark.parametrize("call", ["ql.OutlineDensity().transform(shapes)", "ql.outline(image)"])
def test_a_repeated_call_in_a_new_process_reuses_its_memory(call, monkeypatch):
    # A Dask cluster in an earlier test sets it, which fixes glibc's thresholds.
    monkeypatch.delenv("MALLOC_TRIM_THRESHOLD_", raising=False)
    output = subprocess.check_output([sys.executable, "-c", PROGRAM.format(call=call)])
    assert int(output) < MAX_PAGE_FAULT_COUNT
