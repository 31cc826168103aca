"""Meshes and point clouds."""
from pathlib import Path

import numpy as np

from clouds import MAP_CORNER, pebble, write_xyz
from gui import VOLUME
from harness import vol, write_nifti


def test_a_surface_is_not_hidden_by_what_it_is_made_from(launch):
    labels = np.zeros((12, 12, 12), np.uint8)
    labels[2:10, 2:10, 2:6], labels[2:10, 2:10, 6:10] = 1, 2
    app = launch(write_nifti("labels.nii", labels), view="quad")
    app.wait_for_view()

    def apply(operation, text=""):
        """Returns how much of the 3D view is then covered."""
        app.open_form(operation)
        app.type(text)
        app.key("alt+a")
        app.wait(f"done: Running {operation}")
        app.wait_until_still()
        return (app.screenshot(VOLUME).max(2) > 20).sum()

    both = apply("label-surfaces")
    assert 0.4 * both < apply("select-surface", "2") < 0.85 * both
    app.quit(discard=True)


def test_a_survey_opens_and_becomes_a_surface(launch):
    vol("convert", write_xyz("scan.xyz", MAP_CORNER + 10 * pebble(1500)), "-o", "scan.las")
    app = launch("scan.las", view="quad")
    app.wait_for_view(layers=1)
    app.open_form("reconstruct")
    app.key("alt+a")
    app.wait_for_view(layers=2)
    app.quit(discard=True)


def test_a_place_on_a_small_mesh_keeps_its_digits(launch):
    Path("small.obj").write_text("v 0 0 0\nv 0.024 0 0\nv 0 0.05 0.006\nf 1 2 3\n")
    app = launch("small.obj")
    app.wait("readout: 0.012, 0.025, 0.003 ")
    app.quit()
