"""Making, walking, digging and saving worlds."""
import numpy as np
import pytest

from gui import VOLUME
from harness import read_nifti, vol, write_nifti

WORLD = 10


def find_rest(app):
    """Where the feet come to rest."""
    return np.array(app.wait("at rest: (.*)")[1].split(","), float)


def test_a_scan_is_walked_through_dug_in_and_saved(launch):
    scan = np.float32(np.indices((32, 32, 32))[2] < 8) * 100.5
    app = launch(write_nifti("scan.nii", scan), view="quad", size="860x440")
    app.wait_for_view(VOLUME)
    app.key("ctrl+8")
    x, y, z = find_rest(app)
    assert z == pytest.approx(8, abs=0.01)

    app.click(app.point(WORLD, 0.5, 0.9), button=3)
    app.wait("done: Running world-edit")
    app.key("ctrl+z")
    app.wait("done: Undoing")

    # Look down, and dig away the ground.
    app.drag(app.point(WORLD, 0.5, 0.02), app.point(WORLD, 0.5, 0.98))
    app.key("q")
    app.wait("done: Running world-edit")
    assert find_rest(app) == pytest.approx([x, y, 7], abs=0.01)

    app.key("alt+w")
    app.choose("Save World", "w")
    app.wait("done: Saving")
    vol("convert", "w.volworld", "-o", "after.nii")
    changed = np.argwhere((read_nifti("after.nii") >= 128) != (scan > 0))
    assert changed.tolist() == [[x - 0.5, y - 0.5, 7]]

    app.key("ctrl+z", "ctrl+z", "ctrl+z")
    app.wait_for_view(VOLUME)
    app.quit()


def test_a_new_world_is_flown_in(launch):
    app = launch(view="quad", size="860x440")
    app.key("ctrl+shift+n")
    app.focus("New World")
    for key, number in (("alt+w", "64"), ("alt+h", "32")):
        app.key(key, "ctrl+a")
        app.type(number)
    app.key("alt+r")
    start = find_rest(app)
    app.leave("New World")

    app.key("f")
    app.send("keydown", "space", "s")
    app.wait("readout: ")
    app.interrupt("keyup", "space", "s")
    end = find_rest(app)
    assert end[2] > start[2]
    assert np.hypot(*(end[:2] - 32)) > np.hypot(*(start[:2] - 32)), "It starts facing the middle"
    app.quit(discard=True)
