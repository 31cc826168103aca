"""Short of memory, threads or files, a command gives its result or a message, and never dies."""
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness import BUILD, ENVIRONMENT, SANITIZED, read_nifti, vol, write_nifti

pytestmark = pytest.mark.skipif(SANITIZED, reason="A sanitizer needs terabytes of address space")
MIB = 1 << 20


def run_under(limits, *words):
    def restrict():
        for limit, size in limits.items():
            resource.setrlimit(limit, (size, size))
    return subprocess.run([BUILD / "vol", *map(str, words)], env=ENVIRONMENT, preexec_fn=restrict,
                          capture_output=True, text=True, timeout=600)


def find_least(limit):
    """With less than this, the system cannot even load the program."""
    return next(size for size in range(MIB, 999 * MIB, 2 * MIB)
                if run_under({limit: size}, "--version").returncode == 0)


@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_each_size_gives_the_result_or_a_message(limit):
    write_nifti("in.nii.gz", np.random.default_rng(3).integers(0, 9, (96, 96, 64), np.uint8))
    least = find_least(limit)
    for command in ("smooth in.nii.gz --sigma 1 -o out.nii.gz", "convert in.nii.gz -o out.volworld",
                    "histogram in.nii.gz --bins 65536 -o out.csv"):
        words = [*command.split(), "--threads", 3, "--memory", "8G"]
        output = Path(command.split()[-1])
        vol(*words)
        whole = output.read_bytes()
        statuses = set()
        for spare in 0, 1, 3, 11, 20, 300:
            result = run_under({limit: least + spare * MIB}, *words)
            statuses.add(result.returncode)
            assert result.returncode == 0 or "memory" in result.stderr, (spare, result.stderr)
            assert output.read_bytes() == whole
        assert statuses == {0, 1} and list(Path().glob(".*")) == []


def test_work_goes_on_when_no_thread_can_start():
    """A thread's stack is as large as the limit on stacks, which here exceeds the address space."""
    voxels = np.random.default_rng(3).integers(0, 9, (128, 128, 80), np.uint8)
    write_nifti("in.nii", voxels)
    hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
    if hard != resource.RLIM_INFINITY and hard < 2048 * MIB:
        pytest.skip("The limit on stacks cannot be raised")

    limits = {resource.RLIMIT_STACK: 2048 * MIB, resource.RLIMIT_AS: 1024 * MIB}
    result = run_under(limits, *"calc in.nii --expression a+1 --threads 4 -o out.nii.gz".split())
    assert result.returncode == 0, result.stderr
    np.testing.assert_array_equal(read_nifti("out.nii.gz"), voxels + 1)

    # Pango cannot set text without one.
    result = run_under(limits, *"histogram in.nii then plot -o out.png".split())
    assert result.returncode == 1 and "threads" in result.stderr


def test_a_low_soft_limit_on_open_files_is_raised():
    names = [write_nifti(f"{n}.nii", np.full((1, 1, 1), n, np.uint8)) for n in range(40)]
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    vol("join", *names, "-o", "out.nii",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (20, hard)))
    assert read_nifti("out.nii").ravel().tolist() == list(range(40))
