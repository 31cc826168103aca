"""Runs `vol` as a user would, and finds the sample data."""
import json
import os
import subprocess
from pathlib import Path

import nibabel
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("VOL_BUILD", ROOT / "build")).resolve()
SANITIZED = "sanitize" in BUILD.name
TEMPLATES = Path("/usr/share/mricron/templates")
DATA = Path(os.environ["VOL_TEST_DATA"]).resolve() if os.environ.get("VOL_TEST_DATA") else None

ENVIRONMENT = {
    **os.environ,
    "LC_ALL": "C.UTF-8",
    "G_DEBUG": "fatal-criticals",
    "G_SLICE": "always-malloc",
    "XDG_DATA_HOME": str(BUILD / "no-user-data"),
    # LeakSanitizer can crash on the thread-local storage of libraries that are loaded late.
    "ASAN_OPTIONS": "exitcode=99:handle_sigill=1:allocator_may_return_null=1:"
                    "intercept_tls_get_addr=0",
    "TSAN_OPTIONS": "exitcode=99:allocator_may_return_null=1:atexit_sleep_ms=0",
    "LSAN_OPTIONS": f"suppressions={ROOT}/tests/support/leaks.txt:print_suppressions=0",
}

needs_data = pytest.mark.skipif(DATA is None, reason="VOL_TEST_DATA is not set")


def vol(*words, status=0, env=None, **options):
    """Runs `vol`, and checks its exit status."""
    result = subprocess.run([BUILD / "vol", *map(str, words)], env={**ENVIRONMENT, **(env or {})},
                            capture_output=True, text=True, timeout=900, **options)
    assert result.returncode == status, result.stderr
    return result


def vol_json(*words, **options):
    return json.loads(vol(*words, "--json", **options).stdout)


def refusal(*words, status=1, **options):
    """The message of a command that must fail."""
    return vol(*words, status=status, **options).stderr


def expected(folder="."):
    """The entries of a sample folder's expected.json; none without the sample data."""
    return json.loads((DATA / folder / "expected.json").read_text()) if DATA else {}


def write_nifti(path, voxels, spacing=(1, 1, 1), affine=None):
    affine = np.diag([*spacing, 1.0]) if affine is None else np.asarray(affine, float)
    nibabel.save(nibabel.Nifti1Image(voxels, affine, dtype=voxels.dtype), path)
    return path


def read_nifti(path):
    return np.asanyarray(nibabel.load(path, mmap=False).dataobj)


def apply(operation, voxels, *words, spacing=(1, 1, 1), affine=None):
    """An operation's result on an array that is indexed [x, y, z]."""
    vol(operation, write_nifti("in.nii", voxels, spacing, affine), *words, "-o", "out.nii")
    return read_nifti("out.nii")
