"""What `vol render` says when it cannot do as asked."""
import resource
from pathlib import Path

import numpy as np
import pytest

from harness import SANITIZED, refusal, write_nifti


@pytest.fixture(autouse=True)
def cube(in_own_folder):
    write_nifti("cube.nii", np.ones((4, 4, 4), np.uint8))


@pytest.mark.parametrize("words, message", [
    (["--view", "axail"], "axial"),
    (["--size", "40000x10"], "32767"),
    (["--size", "30000x30000", "--frames", 100], "2^32"),
    (["--colormap", "virdis"], "viridis"),
    (["--colormap", "gray:hot"], "2 values"),
    (["--window", "3,3"], "must differ"),
    (["--clip", "0,0,0,1"], "AZIMUTH,ELEVATION,DISTANCE"),
    (["--crop", "1,0,0,1,0,1"], "lower end"),
    (["--transfer", "5,red,1/1,red,0"], "order of value"),
    (["--transfer", "5,red"], "VALUE,COLOUR,OPACITY"),
    (["--background", "mauve"], "#rrggbb"),
    (["--gpu-memory", "lots"], "512M"),
    (["--frames", 8, "--view", "axial"], "--frame"),
])
def test_wrong_usage(words, message):
    assert message in refusal("render", "cube.nii", *words, "-o", "x.png", status=2)


def test_a_missing_driver_is_named_and_leaves_the_older_picture():
    Path("x.png").write_text("older")
    message = refusal("render", "cube.nii", "-o", "x.png",
                      env={"__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent.json"})
    assert "OpenGL 4.3" in message and "libegl-mesa0" in message
    assert Path("x.png").read_text() == "older"


@pytest.mark.skipif(SANITIZED, reason="ASan needs its address space")
def test_a_driver_with_no_room_to_load_is_not_called_missing():
    message = refusal("render", "cube.nii", "--threads", 1, "-o", "x.png",
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**8, 10**8)))
    assert "ulimit -v" in message


@pytest.mark.parametrize("text, message", [
    ("1 Left\ntwo Right\n", "names.txt: Line 2"),
    ("id,name,r,g,b\n1,Left,300,0,0\n", "colour on line 2"),
    ("label,voxels,volume,mean,sd\n1,8,8,3,1\n", "No labels"),
])
def test_a_lookup_file_that_cannot_be_used(text, message):
    Path("names.txt").write_text(text)
    assert message in refusal("render", "cube.nii", "--lookup", "names.txt", "-o", "x.png")
