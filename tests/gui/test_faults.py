"""Each fault is told in the window, and the work outlasts it."""
import os
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pydicom.data import get_testdata_file

from harness import BUILD, ENVIRONMENT, read_nifti, vol, write_nifti

# Root may write anywhere.
AS_ANY_USER = [shutil.which("setpriv"), "--bounding-set=-dac_override"] if os.getuid() == 0 else []


def test_work_outlasts_bad_files_bad_disks_and_a_small_budget(launch):
    write_nifti("scan.nii", np.random.default_rng(1).normal(100, 20, (24,) * 3).astype("f4"))
    vol("smooth", "scan.nii", "--fwhm", 3, "-o", "expected.nii")
    Path("cut.nii").write_bytes(Path("scan.nii").read_bytes()[:2000])
    Path("locked").mkdir(0o555)
    Path("old.nii").write_text("old")

    app = launch("--memory=1M", "--threads=1", "cut.nii", get_testdata_file("CT_small.dcm"),
                 "scan.nii", env={"PATH": ""}, through=AS_ANY_USER)
    app.wait("error: .*cut.nii: .*truncated")
    app.wait("error: .*needs the program dcm2niix")
    app.wait_for_view(layers=1)
    red, green, _ = app.screenshot()[60, 8].astype(int)
    assert red > green + 20, "The banner is on show"

    app.open_form("smooth")
    app.type("3\n")
    app.wait("done: Running smooth")

    app.key("ctrl+w")
    app.focus("Save Changes")
    app.key("Return")
    app.choose("Save Scene", "locked/day.volscene")
    app.wait("error: .*day.volscene: Cannot write: Permission denied")

    resource.prlimit(app.process.pid, resource.RLIMIT_FSIZE, (20000, resource.RLIM_INFINITY))
    app.export("old.nii")
    app.wait("error: .*old.nii: Cannot write: File too large")
    resource.prlimit(app.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert Path("old.nii").read_text() == "old" and not list(Path().glob(".*.part"))
    assert app.title.startswith("•")

    # Under this budget, undoing has to read the file again.
    os.truncate("scan.nii", 2000)
    app.key("ctrl+z")
    app.wait("error: .*scan.nii: .*truncated")
    os.remove("scan.nii")
    app.key("ctrl+w")
    app.focus("Save Changes")
    app.key("Return")
    app.choose("Save Scene", "day.volscene")
    app.wait("warning: .*scan.nii has changed or gone")

    app.export("kept.nii")
    np.testing.assert_array_equal(read_nifti("kept.nii"), read_nifti("expected.nii"))
    app.quit()


def test_work_goes_on_with_no_opengl(launch):
    app = launch(write_nifti("scan.nii", np.full((4, 4, 4), 7, np.uint8)),
                 env={"MESA_GL_VERSION_OVERRIDE": "3.3"})
    app.wait("error: .*OpenGL 4.3")
    app.wait("readout: .*scan.nii 7")
    app.quit()


@pytest.mark.parametrize("option", ["--memory=lots", "--threads=0", "--view=sideways"])
def test_a_bad_option_is_refused(display, option):
    result = subprocess.run([BUILD / "volscope", option], env=ENVIRONMENT, capture_output=True,
                            text=True)
    assert result.returncode == 2 and option.split("=")[0] in result.stderr
