"""Inputs large enough for threads to unpack, hash, filter, spill and pack them side by side."""
import hashlib
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness import BUILD, ENVIRONMENT, read_nifti, vol, vol_json, write_nifti

VOXELS = np.random.default_rng(2).integers(0, 4000, (128, 96, 80), np.int16)


@pytest.mark.parametrize("memory", ["1G", "2M"])
@pytest.mark.parametrize("name", ["a.nii.gz", "a.h5"])
def test_a_file_passes_through_threads_whole(name, memory):
    limits = ["--threads", 4, "--memory", memory]
    vol("convert", write_nifti("in.nii", VOXELS), "-o", name, *limits)
    vol("calc", name, "--expression", "2 * a", "-o", "out.nii.gz", *limits)
    np.testing.assert_array_equal(read_nifti("out.nii.gz"), 2 * VOXELS)
    assert vol_json("history", "out.nii.gz")["inputs"] == [
        {"name": name, "checksum": "sha256:" + hashlib.sha256(Path(name).read_bytes()).hexdigest()}]


def test_such_work_is_cancelled_cleanly():
    write_nifti("in.nii.gz", VOXELS)
    subprocess.run([BUILD / "tests/cancel", "convert", "in.nii.gz", "-o", "a.h5", "then", "smooth",
                    "--sigma", "1", "-o", "a.nii.gz"], env=ENVIRONMENT, check=True, timeout=600)
    assert list(Path().glob(".*")) == []
