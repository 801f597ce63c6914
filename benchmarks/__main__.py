"""``python -m benchmarks results|speed [name ...]`` measures, and rewrites ``book/results``."""

import argparse
import os
import pkgutil
import platform
import re
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from benchmarks import accuracy, harness, public, speed

SPEED_METHOD = (
    "qlcore and the baseline alternate in one process, on one thread. Each time is the median of "
    "the rounds that fit in 1 s, at least three unless they take over 5 s. Memory is the peak that "
    "tracemalloc sees in a separate run: it counts NumPy's arrays, but not what compiled libraries "
    "allocate for themselves. These are CPU times, except for the browser and for work in other "
    "processes, which are wall-clock times. Jobs that compare two cores with one in a new process "
    "take the median of three rounds, or of fewer after 3 min, and their memory is the resident "
    "size of their processes, workers included."
)


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn"))
    processor = model[1] if model else platform.processor()
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {packages}"


def record_speed(name: str, data: Path) -> None:
    generate_benchmarks = import_module(f"benchmarks.speed.{name}").generate_benchmarks
    rows = []
    cv2.setNumThreads(1)  # threadpoolctl does not reach OpenCV's own thread pool.
    with threadpool_limits(1):
        for entry in generate_benchmarks(data):
            rows.append(row := entry.compute_result_row())
            ratio = f"{row['ratio']:.2f}× {entry.peer} (goal {entry.target})" if entry.peer else ""
            cost = f"{1e3 * row['seconds']:.4g} ms, {row.get('megabytes', 0):.0f} MB"
            print(f"{row['work']}, {row['size']}: {cost}  {ratio}", flush=True)
    harness.record(f"speed_{name}", method=SPEED_METHOD, machine=describe_machine(), rows=rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("kind", choices=["results", "speed"])
    parser.add_argument("names", nargs="*", help="modules to run; all of that kind by default")
    arguments = parser.parse_args()
    data = Path(os.environ.get("QLCORE_DATA", ""))
    if not (data / "tabular").is_dir():
        parser.error(
            "set QLCORE_DATA to the directory of the public data sets; see book/contributing.md"
        )
    package = accuracy if arguments.kind == "results" else speed
    if package is accuracy and not arguments.names:
        public.cache.clear(warn=False)  # A full run traces the images again.
    for name in arguments.names or [m.name for m in pkgutil.iter_modules(package.__path__)]:
        print(f"== {name}", flush=True)
        if package is accuracy:
            import_module(f"benchmarks.accuracy.{name}").record_results(data)
        else:
            record_speed(name, data)


if __name__ == "__main__":
    main()
