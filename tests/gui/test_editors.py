"""The window widget, the transfer-function editor and the time panel."""
import nibabel
import numpy as np
import pytest

from harness import write_nifti

MARGIN = 7


def test_the_window_and_the_transfer_function_follow_the_pointer(launch):
    ramp = np.linspace(0, 100, 16 ** 3, dtype="f4").reshape(16, 16, 16)
    app = launch(write_nifti("ramp.nii", ramp))
    app.wait_for_view()

    def at(area, value, down):
        left, top, width, _ = app.box(area)
        return round(left + MARGIN + (width - 2 * MARGIN) * value / 100), top + down

    app.wait("drew view=contrast")
    app.drag(at("contrast", 1, 30), at("contrast", 20, 30))
    app.drag(at("contrast", 99, 30), at("contrast", 60, 30))
    app.drag(at("contrast", 40, 30), at("contrast", 50, 30))

    app.key("alt+2")
    app.wait("drew view=transfer")
    app.drag(at("transfer", 10, 60), at("transfer", 15, 0))
    app.key("Next", "Delete")
    app.wait_until_still()

    layer = app.save_scene()["layer 1"]
    assert [float(end) for end in layer["window"].split(",")] == pytest.approx([30, 70], abs=0.7)
    points = [point.split(",") for point in layer["transfer"].split("/")]
    assert (float(points[0][0]), float(points[0][2])) == pytest.approx((15, 1), abs=0.5)
    assert len(points) == 5  # the preset's five, one more, and one fewer
    app.quit()


def test_a_colour_map_is_picked_with_the_pointer(launch):
    """Entering a row at its swatch must not take that widget from under GTK."""
    app = launch(write_nifti("ramp.nii", np.arange(512, dtype="f4").reshape(8, 8, 8)))
    app.wait_for_view()
    app.wait("drew view=contrast")
    left, top, _, _ = app.box("contrast")
    rows = [(left + 215, top + 190 + 36 * row) for row in range(5)]

    app.click((left + 225, top + 148))
    app.wait_until_still()
    for row in rows:
        app.send(*app.move(row))
    app.click(rows[-1])
    app.wait_until_still()
    assert app.save_scene()["layer 1"]["colormap"] == "cool"
    app.quit()


def test_time_is_scrubbed_and_played_and_a_spike_shows(launch):
    voxels = np.random.default_rng(1).normal(100, 10, (12, 12, 12, 20)).astype("f4")
    voxels[..., 13] += 15
    image = nibabel.Nifti1Image(voxels, np.eye(4))
    image.header.set_zooms((1, 1, 1, 2))
    image.header.set_xyzt_units("mm", "sec")
    nibabel.save(image, "bold.nii")
    app = launch("bold.nii")
    app.wait("drew view=strip")
    app.wait("series: 5,5,5|series: 6,6,6")
    app.wait_until_still()

    strip = app.screenshot("strip").astype(int)
    warmest = (strip[..., 0] - strip[..., 2]).mean(axis=0).argmax()
    app.click(app.point("strip", (warmest + 3) / strip.shape[1]))
    app.wait("frame: 13 / 19 · 26 s")
    app.key("comma")
    app.wait("frame: 12 / 19")
    app.key("p")
    app.wait("frame: 1 / 19")
    app.interrupt("key", "p")
    app.key("ctrl+l")
    app.type("2, 3, 4")
    app.key("Return")
    app.wait("series: 2,3,4")
    app.quit()
