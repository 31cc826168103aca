"""A researcher's day: opening, operations, strokes, undoing, saving, and getting it all back."""
import os
import subprocess
from pathlib import Path

import nibabel
import numpy as np
import pytest
from PIL import Image

from gui import AXIAL, read_scene
from harness import BUILD, ENVIRONMENT, read_nifti, vol, write_nifti

AFFINE = np.array([[-3, 0, 0, 48], [0, 3, 0, -54], [0, 0, 3, -42], [0, 0, 0, 1.0]])


@pytest.fixture
def head():
    x, y, z = np.ogrid[-16:17, -18:19, -14:15]
    voxels = np.clip(1000 - 3 * (x * x + y * y + z * z) + 9 * x, 0, None).astype(np.int16)
    Path("study").mkdir()
    write_nifti("study/t1.nii.gz", voxels, affine=AFFINE)
    blob = np.maximum(6 - np.sqrt((x - 6) ** 2 + y * y + z * z), 0)
    write_nifti("study/map.nii", np.float32(blob), affine=AFFINE)
    return voxels


def apply(app, operation, value):
    """Fills in the first field of the operation's form."""
    app.open_form(operation)
    app.type(value)
    app.wait("form: Previewing")
    app.key("Return")
    app.wait(f"done: Running {operation}")
    app.key("Escape")


def stroke(app, *places):
    app.drag(*(app.point(AXIAL, *place) for place in places))
    app.wait("done: Running paint")


def test_open_overlay_threshold_paint_undo_save_reopen(launch, head):
    app = launch("study/t1.nii.gz")
    app.wait_for_view()
    app.key("ctrl+o")
    app.choose("Open Files", "study/map.nii")
    app.wait_for_view(AXIAL, layers=2)
    app.wait(r"readout: .*map.nii 0 +t1.nii.gz 1000")

    app.key("alt+Down")
    apply(app, "threshold", "900")
    app.key("b")
    app.wait("tool: brush")
    stroke(app, (0.3, 0.15), (0.5, 0.15), (0.7, 0.15))
    stroke(app, (0.3, 0.85), (0.7, 0.85))
    app.key("ctrl+z")
    app.wait("done: Undoing")
    assert app.title.startswith("•")

    app.export("painted.nii.gz")
    painted = read_nifti("painted.nii.gz")
    np.testing.assert_array_equal(nibabel.load("painted.nii.gz").affine, AFFINE)
    assert painted[head >= 900].all()
    added = np.argwhere((painted != 0) & (head < 900))
    assert len(added) > 10 and set(added[:, 2]) == {14}
    assert added[:, 1].min() > 18, "Only the stroke at the front is left"

    app.key("ctrl+shift+c")
    subprocess.run(app.wait("copied: (.*)")[1], shell=True, check=True,
                   env={**ENVIRONMENT, "PATH": f"{BUILD}:{os.environ['PATH']}"})
    np.testing.assert_array_equal(read_nifti("result.nii.gz"), painted)

    app.save_scene("study/day.volscene")
    assert app.title == "day.volscene"
    app.quit()

    Path("study").rename("moved")
    app = launch("moved/day.volscene")
    app.wait_for_view(AXIAL, layers=3)
    app.export("reopened.nii.gz")
    np.testing.assert_array_equal(read_nifti("reopened.nii.gz"), painted)

    app.key("ctrl+shift+r")
    app.choose("Save Recipe", "steps")
    app.wait("done: Saving steps.vol")
    vol("run", "steps.vol", "moved/t1.nii.gz", "-o", "replayed.nii")
    np.testing.assert_array_equal(read_nifti("replayed.nii"), painted)

    app.key("ctrl+shift+e")
    app.focus("Export Figure")
    app.type("300\t200")
    app.key("alt+e")
    app.choose("Save Figure", "figure.png")
    app.wait("done: Saving figure.png")
    vol("render", "moved/day.volscene", "--size", "300x200", "-o", "rendered.png")
    assert Image.open("figure.png").size == (300, 200)
    np.testing.assert_array_equal(np.asarray(Image.open("figure.png")),
                                  np.asarray(Image.open("rendered.png")))
    app.quit()


def test_work_survives_a_crash_and_an_earlier_step_can_change(launch, head):
    app = launch("study/t1.nii.gz")
    app.wait_for_view()
    apply(app, "smooth", "6")
    app.until(lambda: any("smooth" in path.read_text() for path in Path().rglob("*.volscene")),
              "the work was kept")
    app.kill()

    app = launch()
    app.wait_until_still()
    app.key("alt+r")
    app.wait("done: Recovering")
    app.key("alt+4")
    app.wait_until_still()
    app.key("End", "Return")
    app.wait("form:")
    app.key("ctrl+a")
    app.type("9\n")
    app.wait("done: Recomputing")

    app.key("ctrl+w")
    app.focus("Save Changes")
    app.key("Escape")
    app.leave("Save Changes")
    app.key("ctrl+w")
    app.focus("Save Changes")
    app.key("Return")
    app.choose("Save Scene", "rescued")
    app.finish()
    assert read_scene("rescued.volscene")["step 2"]["run"] == "smooth --fwhm 9"
    assert not list(Path("home").rglob("*.volscene"))


def test_a_layer_replaces_its_own_file_unless_another_needs_it(launch, head):
    app = launch("study/t1.nii.gz", "study/t1.nii.gz")
    app.wait_for_view(layers=2)
    apply(app, "smooth", "6")
    vol("smooth", "study/t1.nii.gz", "--fwhm", 6, "-o", "smooth.nii")
    app.export("study/t1.nii.gz")
    app.wait("error: .*is made from this file")
    np.testing.assert_array_equal(read_nifti("study/t1.nii.gz"), head)

    app.key("alt+Down", "ctrl+Delete")
    app.export("study/t1.nii.gz")
    app.wait("warning: .*no longer be undone")
    np.testing.assert_array_equal(read_nifti("study/t1.nii.gz"), read_nifti("smooth.nii"))
    app.key("ctrl+shift+c")
    assert "smooth " not in app.wait("copied: (.*)")[1]
    app.quit()
