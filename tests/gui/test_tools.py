"""Measuring and painting in the slice views."""
import shlex

import nibabel
import numpy as np
import pytest

from gui import AXIAL
from harness import read_nifti, vol, write_nifti

AFFINE = np.array([[-1, 0, 0, 30], [0, 1.5, 0, -30], [0, 0, 3, -12], [0, 0, 0, 1]])


def start(launch, tool):
    """Shows the axial view alone. Gives the app, and the pixel of a place in mm right of and below
    the middle of a bright block that is 40 mm wide."""
    voxels = np.zeros((60, 40, 9), np.int16)
    voxels[10:50, 5:35] = 100
    app = launch(write_nifti("block.nii", voxels, affine=AFFINE))
    app.wait_for_view()
    app.key(tool)
    app.wait("tool: ")
    app.wait_until_still()

    left, top, width, height = app.box(AXIAL)
    scale = (app.screenshot(AXIAL)[height // 3].min(axis=1) > 127).sum() / 40
    return app, lambda right, down: (round(left + width / 2 + right * scale),
                                     round(top + height / 2 + down * scale))


def read(app, pattern):
    app.wait(f"reading: {pattern}")
    app.wait_until_still()
    return float([line for line in app.lines if line.startswith("reading: ")][-1]
                 .split()[1].rstrip("°"))


def test_measuring(launch):
    app, at = start(launch, "m")
    app.drag(at(-15, -10), at(15, 12.5))
    assert read(app, ".* mm") == pytest.approx(37.5, abs=0.3)
    app.drag(at(15, 12.5), at(-15, 10))  # its end, again
    assert read(app, ".* mm") == pytest.approx(20, abs=0.3)

    app.key("a")
    app.drag(at(20, 0), at(0, 0))
    app.click(at(-15, -15))
    assert read(app, ".*°") == pytest.approx(135, abs=0.5)

    app.key("s")
    app.drag(at(0, 0), at(12, 0))
    app.wait("result: region-stats")
    count = int(app.wait(r"reading: 100 ± 0, n = (\d+)")[1])
    assert count == pytest.approx(np.pi * 12 ** 2 / 1.5, rel=0.05)

    app.key("l")
    app.wait_until_still()
    app.drag(app.point(AXIAL, 0.4, 0.3), app.point(AXIAL, 0.6, 0.3))
    app.wait("result: line-profile")
    app.wait("drew view=results.jump")

    saved = app.save_scene()["scene"]
    ends = np.array(saved["rulers"].split(","), float).reshape(2, 3)
    assert np.linalg.norm(ends[0] - ends[1]) == pytest.approx(20, abs=0.3)
    assert len(saved["angles"].split(",")) == 9
    app.quit()


def test_painting_can_be_undone_and_replayed(launch):
    app, at = start(launch, "b")
    corners = [at(-15, -15), at(15, -15), at(15, 15), at(-15, 15)]

    def redness(right, down):
        x, y = at(right, down)
        pixel = app.screenshot()[y, x].astype(int)
        return pixel[0] - pixel[2]

    app.send(*app.move(corners[0]), "mousedown", 1, *app.move(corners[1]))
    app.until(lambda: redness(5, -15) > 50, "the stroke while the button is down")
    app.send(*(word for corner in corners[2:] + corners[:1] for word in app.move(corner)),
             "mouseup", 1)
    app.wait("done: Running paint")

    app.key("f", "alt+l")
    app.type("7\t")
    app.click(at(5, 5))
    app.wait("done: Running flood-fill")
    app.key("e")
    for place in (at(0, 0), at(8, 8)):
        app.click(place)
        app.wait("done: Running paint")
    app.key("ctrl+z")
    app.wait("done: Undoing")

    app.export("drawn.nii")
    drawn = read_nifti("drawn.nii")
    np.testing.assert_array_equal(nibabel.load("drawn.nii").affine, AFFINE)
    assert np.flatnonzero(drawn.any(axis=(0, 1))).tolist() == [4]
    row = drawn[:, 20, 4].tolist()  # 1 mm voxels, through the middle
    assert row == [0] * 12 + [1] * 6 + [7] * 9 + [0] * 6 + [7] * 9 + [1] * 6 + [0] * 12
    assert drawn[37, 14, 4] == 7

    app.key("ctrl+shift+c")
    vol(*shlex.split(app.wait("copied: vol (.*)")[1]))
    np.testing.assert_array_equal(read_nifti("result.nii.gz"), drawn)
    app.quit()


def test_slices_keep_their_shape_when_the_results_open(launch):
    app = launch(write_nifti("cube.nii", np.pad(np.full((20, 20, 20), 100, np.uint8), 10)),
                 view="ortho", size="940x560")
    app.wait_for_view()
    app.key("l")
    app.drag(app.point(AXIAL, 0.4, 0.3), app.point(AXIAL, 0.6, 0.3))
    app.wait("result: line-profile")
    app.wait_until_still()

    for view in range(3):
        bright = app.screenshot(view).min(axis=2) > 200
        width, height = ((bright.sum(axis) > 40).sum() for axis in range(2))
        assert width == pytest.approx(height, abs=4) and width > 40
    app.quit()
