"""A seed map beside one pass over the run's memory."""
from concurrent.futures import ThreadPoolExecutor
from typing import Iterator

import numpy as np

import kit
from kit import Row

SHAPE = (240, 61, 73, 61)  # frames, then a brain at 3 mm


def one_pass(run: kit.Array) -> float:
    """Reads each byte once, on all cores, with NumPy's vectorised maximum."""
    parts = np.array_split(run.reshape(-1).view(np.float32), kit.CORES)
    with ThreadPoolExecutor(kit.CORES) as pool:
        return kit.best(lambda: list(pool.map(np.max, parts)), runs=9)


def bench_seed_map() -> Iterator[Row]:
    random = np.random.default_rng(1)
    np.savetxt("motion.tsv", random.normal(size=(SHAPE[0], 6)), delimiter="\t")
    noise: kit.Array = random.integers(1000, 1100, SHAPE, np.int16)

    for run in noise.astype(np.float32), noise:
        # A compressed run is in memory when the step starts.
        kit.process(kit.VOL, "convert", kit.save("run.nii", run, 3), "-o", "run.nii.gz", runs=1)
        words = ["run.nii.gz", "--world", "90,90,90", "-o", "map.nii"]
        ours = kit.step("seed-map", *words)
        seed = run[:, 28:33, 28:33, 28:33][:, ((np.indices((5,) * 3) - 2)**2).sum(0) <= 4].mean(1)
        np.testing.assert_allclose(kit.load("map.nii")[30, 30],
                                   np.corrcoef(seed, run[:, 30, 30].T)[0, 1:], atol=1e-4)

        job, peer, read = f"Seed map, {run.dtype}", "one pass over the run", one_pass(run)
        yield Row(job, ours, peer, read, 1 / 3)
        yield Row(job + ", less a trend and 6 confounds",
                  kit.step("seed-map", *words, "--confounds", "motion.tsv", runs=3), peer, read)
