"""The mouse and the keyboard in the views."""
from pathlib import Path

import nibabel
import numpy as np
import pytest

from gui import AXIAL, CORONAL, ISO, MOSAIC, VOLUME
from harness import write_nifti

AFFINE = np.array([[2, 0, 0, -30], [0, 2, 0, -30], [0, 0, 2, -30], [0, 0, 0, 1.0]])


@pytest.fixture
def app(launch):
    """A cube that is bright on the subject's left, where an atlas names it."""
    is_left = np.broadcast_to(np.arange(31)[:, None, None] < 15, (31, 31, 31))
    write_nifti("scan.nii", np.where(is_left, 200, 50).astype(np.float32), affine=AFFINE)
    atlas = nibabel.Nifti1Image(np.uint8(7 * is_left), AFFINE)
    atlas.header.set_intent("label")
    nibabel.save(atlas, "atlas.nii.gz")
    Path("atlas.nii.txt").write_text("7 Left_Half\n")
    app = launch("scan.nii", "atlas.nii.gz", view="quad")
    app.wait_for_view(VOLUME, layers=2)
    return app


def read_place(app):
    app.wait("readout: ")
    app.wait_until_still()
    latest = [line for line in app.lines if line.startswith("readout: ")][-1]
    world, index, values = latest.removeprefix("readout: ").split(" | ")
    return [float(x) for x in world.split(",")], index, values


def numbers(text):
    return np.array(text.split(","), float)


def test_the_crosshair_and_the_readout(app):
    app.click(app.point(AXIAL, 0.65, 0.3))
    (x, y, z), _, values = read_place(app)
    assert x < 0 < y and z == 0, "Radiological: the subject's left is on the right"
    assert values.split() == ["atlas.nii.gz", "7", "Left_Half", "scan.nii", "200"]

    app.click(app.point(AXIAL), button=4, count=3)
    assert read_place(app)[0] == [x, y, 6]

    app.key("ctrl+l")
    app.type("(10 -4, 8)\n")
    assert read_place(app)[:2] == ([10, -4, 8], "20, 13, 19")
    app.key("Tab")
    app.type("1,2,3\n")
    assert read_place(app)[0] == [-28, -26, -24]

    app.key("Escape", "Left", "Up", "Prior")
    assert read_place(app)[0] == [-26, -24, -22]

    app.key("v")
    app.wait_for_view()
    app.wait_until_still()
    row = app.screenshot(AXIAL)[100, :, 1]
    assert row[int(0.6 * len(row))] > row[int(0.4 * len(row))] + 100

    drawn = len(app.lines)
    app.send(*app.move(app.point(CORONAL)))
    app.wait_until_still()
    assert not any(line.startswith("drew") for line in app.lines[drawn:]), "An idle window drew"

    app.key("F1")
    app.focus("Shortcuts")
    app.key("Escape")
    app.leave("Shortcuts")
    app.quit()


def test_gestures_and_layouts(app):
    before = app.save_scene()
    app.send(*app.move(app.point(AXIAL)), "keydown", "ctrl", "click", 4, "keyup", "ctrl")
    app.drag(app.point(AXIAL), app.point(AXIAL, 0.7), button=2)
    app.drag(app.point(CORONAL), app.point(CORONAL, 0.7), button=3)
    app.drag(app.point(VOLUME), app.point(VOLUME, 0.6, 0.6))
    after = app.save_scene()
    assert float(after["scene"]["zoom"]) > 1
    assert numbers(after["scene"]["pan"])[0] > 5
    assert np.ptp(numbers(after["layer 1"]["window"])) > 200, "It was 50 to 200"
    assert float(after["scene"]["azimuth"]) < float(before["scene"]["azimuth"])
    assert after["scene"]["cursor"] == before["scene"]["cursor"]

    app.key("r", "ctrl+z")
    assert app.save_scene() == before

    width = app.box(CORONAL)[2]
    app.double_click(app.point(CORONAL))
    app.until(lambda: app.box(CORONAL)[2] > 1.9 * width, "the view was maximised")
    app.key("Return")
    app.until(lambda: app.box(CORONAL)[2] == width, "the view was restored")

    app.key("alt+2", "space")
    app.wait_until_still()
    app.key("Down", "Down", "Down", "Return")
    app.wait_for_view(ISO)
    app.key("Tab", "Tab")
    app.type("120\n")
    app.key("shift+Tab", "Right")
    after = app.save_scene()
    assert (after["scene"]["mode"], after["layer 1"]["level"]) == ("iso", "121")

    app.key("ctrl+7")
    app.wait_for_view(MOSAIC)

    app.key("ctrl+Delete")
    app.wait_for_view(MOSAIC, layers=1)
    app.quit(discard=True)
