"""The palette, the generated forms with their previews, and the results."""
import csv

import numpy as np
import pytest

from gui import AXIAL
from harness import read_nifti, vol, write_nifti


def roughness(app):
    """How much neighbouring pixels differ in a part of the axial view, clear of the crosshair."""
    picture = app.screenshot(AXIAL)[..., 0].astype(float)
    y, x = np.array(picture.shape) // 2
    return np.abs(np.diff(picture[y + 10:y + 70, x + 10:x + 70])).mean()


def test_a_form_previews_and_gives_every_output_that_the_command_does(launch):
    write_nifti("noise.nii", np.random.default_rng(1).normal(100, 20, (24,) * 3).astype("f4"))
    app = launch("noise.nii")
    app.wait_for_view()
    app.wait_until_still()
    plain = roughness(app)

    app.open_form("sharpen masking")  # a plugin, by its summary
    app.wait("form: Previewing the slices")
    app.until(lambda: roughness(app) > 1.2 * plain, "a sharper picture")
    app.key("Escape")
    app.until(lambda: roughness(app) == plain, "the end of the preview")

    app.open_form("gaussian")  # by its alias
    app.wait("form: Smooth needs either “FWHM” or “Sigma”")
    app.type("-3")
    app.wait("form: “FWHM” must be at least 0, not -3")
    app.key("ctrl+a")
    app.type("3")
    app.until(lambda: roughness(app) < 0.5 * plain, "a smoother picture")
    app.key("Return")
    app.wait("done: Running smooth")

    app.export("app.nii")
    vol("smooth", "noise.nii", "--fwhm", 3, "-o", "command.nii")
    np.testing.assert_array_equal(read_nifti("app.nii"), read_nifti("command.nii"))

    app.open_form("correct bias")
    app.key("alt+a")
    app.wait("result: .*field")
    app.key("alt+y")
    app.choose("Export", "field.nii")
    app.wait("readout: .*field.nii")
    vol("correct-bias", "command.nii", "--field", "command-field.nii", "-o", "corrected.nii")
    np.testing.assert_array_equal(read_nifti("field.nii"), read_nifti("command-field.nii"))
    app.quit(discard=True)


def test_a_table_sorts_jumps_and_exports(launch):
    labels = np.zeros((20, 20, 20), np.uint8)
    labels[2:5, 2:5, 2:5], labels[15, 6, 9], labels[9:14, 12:17, 12:17] = 1, 2, 3
    app = launch(write_nifti("labels.nii", labels, (2, 2, 2)), size="940x500")
    app.wait_for_view()
    app.open_form("label stats")
    app.key("alt+a")
    app.wait("drew view=results.jump")

    left, top, width, _ = app.box("results.jump")
    first_row = (left - width + 30, top + 38)
    app.click(first_row)
    app.wait("readout: 6, 6, 6 ")
    app.click((left - width + 90, top + 12))  # by their voxels
    app.wait_until_still()
    app.click(first_row)
    app.wait("readout: 30, 12, 18 ")
    app.click(app.point("results.jump", 0.85, 0.4))
    app.wait("readout: 22, 28, 28 ")

    app.key("alt+e")
    app.wait_until_still()
    app.key("t")
    app.choose("Export", "table.tsv")
    app.wait("done: Saving")
    with open("table.tsv") as file:
        volumes = [float(row["volume"]) for row in csv.DictReader(file, delimiter="\t")]
    assert volumes == pytest.approx([216, 8, 1000])
    app.quit()
