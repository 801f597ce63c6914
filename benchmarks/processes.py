"""Benchmarks of whole processes, with the memory of their workers."""

import os
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from statistics import median
from typing import Any

import psutil

from benchmarks.harness import MIN_ROUND_COUNT, Benchmark

THREAD_COUNT_VARIABLES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"
POLL_INTERVAL_SECONDS = 0.1  # More frequent polling would take a part of the second core.
MAX_REPEAT_SECONDS = 180  # No round starts later; so long a measurement averages out the noise.


def monitor_process(command: list[str]) -> tuple[float, float]:
    """Run ``command`` with one thread per process; return its seconds and peak megabytes."""
    single_threaded = os.environ | dict.fromkeys(THREAD_COUNT_VARIABLES, "1")
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start, peak_bytes = time.perf_counter(), 0
    with psutil.Popen(command, env=single_threaded, **streams) as job:
        while job.poll() is None:
            with suppress(psutil.NoSuchProcess):
                processes = [job, *job.children(recursive=True)]
                peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in processes))
            time.sleep(POLL_INTERVAL_SECONDS)
    seconds = time.perf_counter() - start
    if job.returncode:
        raise subprocess.CalledProcessError(job.returncode, command)
    return seconds, peak_bytes / 1e6


class ProcessBenchmark(Benchmark):
    """Each side returns its output, followed by the result of ``monitor_process``."""

    def measure_sides(self, sides: list[Any]) -> tuple[Sequence[float], float]:
        rounds: list[Sequence[float]] = []
        while len(rounds) < MIN_ROUND_COUNT and sum(map(sum, rounds)) < MAX_REPEAT_SECONDS:
            outputs, seconds, megabytes = zip(*(side() for side in sides), strict=True)
            self.check_agreement(outputs)
            rounds.append(seconds)
        return [median(times) for times in zip(*rounds, strict=True)], megabytes[0]
