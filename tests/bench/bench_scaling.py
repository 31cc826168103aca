"""How the main jobs grow with threads and with size."""
import importlib
import sys
from pathlib import Path
from typing import Any, Iterator

import numpy as np

import kit
from kit import Row

MOST_THREADS = 16

# Each job's input, and its further words.
JOBS = {
    "smooth": ("scan", "--sigma=1"),
    "median": ("scan", "--radius=1"),
    "isosurface": ("scan", "--level=60.5"),
    "resample": ("scan", "--transform=turn.txt"),
    "distance": ("mask", ""),
    "label": ("mask", ""),
    "stats": ("scan", ""),
    "threshold": ("scan", "--min=60"),
    "normalize": ("scan", ""),
    "calc": ("scan", "--expression=a*2+1"),
}


def prepare(times: int) -> dict[str, Path]:
    """The scan and its mask, stacked along z, and a turn of 10° about that axis."""
    Path("turn.txt").write_text("0.9848 -0.1736 0 17\n0.1736 0.9848 0 -12\n0 0 1 0\n0 0 0 1\n")
    voxels = np.tile(kit.scan_array(), (times, 1, 1))
    paths = {}
    for name, content in dict(scan=voxels, mask=(voxels > 60.5).view(np.uint8)).items():
        paths[name] = Path(f"{name}-{times}.nii.gz")
        kit.process(kit.VOL, "convert", kit.save("plain.nii", content), "-o", paths[name], runs=1)
    return paths


def measure(operation: str, paths: dict[str, Path], threads: int, runs: int) -> tuple[float, float]:
    """The operation's seconds, and the process's megabytes."""
    source, words = JOBS[operation]
    sink = [] if operation == "stats" else ["then", "info"]
    usages = [kit.process(kit.VOL, operation, paths[source], *words.split(), *sink, "--timing",
                          "--threads", threads, runs=1) for _ in range(runs)]
    return min(usage.time_of(operation) for usage in usages), usages[0].peak_bytes / kit.MB


def bench_threads() -> Iterator[Row]:
    if kit.CORES < MOST_THREADS:
        return
    paths = prepare(1)
    for operation in JOBS:
        one, *between, most = (measure(operation, paths, threads, 3)[0]
                               for threads in (1, 2, 4, 8, MOST_THREADS))
        gains = ", ".join(f"{one / seconds:.1f}×" for seconds in between)
        yield Row(f"{operation} on {MOST_THREADS} threads (on 2, 4, 8: {gains})", most,
                  "one thread", one)


def time_in_process(operation: str, paths: dict[str, Path]) -> float:
    """The least of several calls in one process, as peers are timed.

    A virtual machine hands idle memory back to its host. A new process that takes gigabytes then
    waits on the host for each page, which makes even a plain copy ten times as slow.
    """
    sys.path.append(str(kit.BUILD / "libvol/python"))
    vol: Any = importlib.import_module("vol")
    source, words = JOBS[operation]
    volume = vol.load(paths[source])
    options = dict(word.removeprefix("--").split("=") for word in words.split())
    return kit.best(lambda: getattr(vol, operation)(volume, **options), runs=5)


def bench_tenfold() -> Iterator[Row]:
    """A ratio of 1 is growth in step with size; the target for time allows for lost cache hits."""
    sizes = prepare(1), prepare(10)
    for operation in JOBS:
        seconds, more_seconds = (time_in_process(operation, paths) for paths in sizes)
        memory, more_memory = (measure(operation, paths, kit.CORES, 1)[1] for paths in sizes)
        job = f"{operation} at ten times the size"
        yield Row(job, more_seconds, "ten times the usual", 10 * seconds, 0.8)
        yield Row(job + ": peak memory", more_memory, "ten times the usual", 10 * memory, 1, "MB")
