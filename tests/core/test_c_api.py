"""The example of docs/c-api.md, and the headers that it lists."""
import re
import subprocess

import numpy as np

from harness import BUILD, ENVIRONMENT, ROOT, read_nifti, vol, write_nifti

MANUAL = (ROOT / "docs/c-api.md").read_text()


def test_the_example_does_what_the_command_does():
    assert re.search(r"```c\n(.*?)```", MANUAL, re.S)[1] in (ROOT / "examples/blur.c").read_text()
    write_nifti("in.nii", np.random.default_rng(1).random((9, 8, 7), np.float32))
    printed = subprocess.check_output([BUILD / "tests/blur", "in.nii", "ours.nii"], text=True,
                                      env=ENVIRONMENT)
    vol("smooth", "in.nii", "--fwhm", 4, "-o", "command.nii")
    np.testing.assert_array_equal(read_nifti("ours.nii"), read_nifti("command.nii"))
    assert printed == f"The middle is now {read_nifti('command.nii')[4, 4, 3]:g}\n"


def test_every_header_is_in_the_manual():
    assert set(re.findall(r"`(\w+\.h)`", MANUAL)) == \
        {path.name for path in ROOT.glob("libvol/include/vol/*.h")}
