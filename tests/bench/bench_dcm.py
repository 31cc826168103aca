"""A dynamic causal model of three regions. No peer runs without MATLAB, so one thread stands in."""
import json
from pathlib import Path
from typing import Iterator

import numpy as np

import kit
from kit import Row

FRAMES, TR = 156, 2
MODEL = """version 1
regions EVC, OFA, PPA
input visual = faces + places + objects
EVC <-> OFA, PPA
visual drives EVC
faces modulates EVC -> OFA
places modulates EVC -> PPA
"""


def write_experiment() -> None:
    """Twelve blocks of 16 s, and a noisy response in each region."""
    kinds = ["faces", "places", "objects"]
    gains = np.array([[1.5, 0.9, 0.2], [1.4, 0.3, 0.9], [1.5, 0.3, 0.2]])
    activity = np.zeros((FRAMES, 3))
    events = "onset\tduration\ttrial_type\n"
    for block in range(12):
        first = 6 + 12 * block
        activity[first:first + 8] = gains[block % 3]
        events += f"{first * TR}\t16\t{kinds[block % 3]}\n"

    response = [0, 0.1, 0.35, 0.35, 0.15, 0.05]
    bold = np.transpose([np.convolve(series, response)[:FRAMES] for series in activity.T])
    np.savetxt("series.tsv", bold + np.random.default_rng(0).normal(0, 0.2, bold.shape),
               delimiter="\t", header="EVC\tOFA\tPPA", comments="")
    Path("events.tsv").write_text(events)
    Path("model.txt").write_text(MODEL)


def bench_dcm() -> Iterator[Row]:
    write_experiment()
    for haemodynamics in "linearized", "nonlinear":
        words: list[kit.Word] = ["series.tsv", "--models", "model.txt", "--events", "events.tsv",
                                 "--tr", TR, "--hemodynamics", haemodynamics, "-o", "fit.tsv",
                                 "--report", "report.json"]
        ours = kit.step("dcm", *words)
        assert json.loads(Path("report.json").read_text())["converged"]
        yield Row(f"DCM of 3 regions and {FRAMES} frames, {haemodynamics}", ours,
                  "Volscope on one thread", kit.step("dcm", *words, "--threads", 1))
