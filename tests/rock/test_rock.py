import csv

import numpy as np
import pytest
from scipy import ndimage

from harness import (DATA, ROOT, apply, needs_data, read_nifti, refusal, vol, vol_json,
                     write_nifti)

SPACING = (0.75, 1.25, 2.0)


def rock(shape, porosity=0.3, grain=2.0):
    """0 is pore and 1 is solid."""
    field = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=shape), grain)
    return (field > np.quantile(field, porosity)).astype(np.uint8)


def measure(operation, voxels, *words, spacing=SPACING):
    return vol_json(operation, write_nifti("in.nii", voxels, spacing), *words)


def distance_from(centre, shape, spacing):
    return np.linalg.norm(np.moveaxis(np.indices(shape), 0, -1) * spacing - centre, axis=-1)


def test_porosity_leaves_out_nan_and_what_is_outside_the_mask():
    voxels = rock((30, 40, 50, 2)).astype(np.float32)
    voxels[:4] = np.nan
    mask = np.zeros(voxels.shape[:3], np.uint8)
    mask[:, 10:] = 1
    rows = measure("porosity", voxels, "--pore", 1, "--mask", write_nifti("m.nii", mask, SPACING))
    for frame in range(2):
        known = voxels[4:, 10:, :, frame]
        assert rows[frame] == pytest.approx({
            "frame": frame, "porosity": known.mean(), "pore_voxels": known.sum(),
            "voxels": known.size, "pore_volume": known.sum() * 1.875, "volume": known.size * 1.875,
            "length_unit": "mm", "pore_value": 1})


@pytest.mark.parametrize("axis", range(3))
def test_profile(axis):
    voxels = rock((30, 70, 50))
    rows = measure("porosity-profile", voxels, "--axis", "xyz"[axis])
    slices = np.moveaxis(voxels, axis, 0)
    assert [row["porosity"] for row in rows] == pytest.approx(1 - slices.mean((1, 2)))
    assert rows[7]["distance"] == rows[7]["xyz"[axis]] == 7 * SPACING[axis]


def test_connected_porosity():
    voxels = np.ones((10, 20, 50), np.uint8)
    voxels[5, 5, :] = voxels[:, 10, 40] = 0  # through along z, and along x
    voxels[2, :19, 3] = 0  # a dead end
    voxels[7, 15:17, 20] = 0  # closed
    figures = measure("connected-porosity", voxels, "--axis", "z", "--connected", "through.nii")
    assert figures == pytest.approx({
        "porosity": 81e-4, "connected_x": 10e-4, "connected_y": 0, "connected_z": 50e-4,
        "closed": 2e-4, "components": 4, "pore_value": 0})
    assert read_nifti("through.nii").sum() == read_nifti("through.nii")[5, 5].sum() == 50


def test_the_surface_of_a_half_sphere_leaves_out_its_cut_face():
    voxels = distance_from((30.2, 30.3, -1), (80, 50, 20), SPACING) > 25
    figures = measure("specific-surface", voxels.astype(np.uint8))
    assert figures["area"] == pytest.approx(2 * np.pi * 25**2, rel=0.02)
    assert figures["specific_surface"] == pytest.approx(figures["area"] / (voxels.size * 1.875))
    assert figures["per_pore_volume"] == pytest.approx(3 / 25, rel=0.02)


def count_cells(pores):
    """The Euler number of the union of closed cubes, from a grid twice as fine."""
    fine = np.zeros(2 * np.array(pores.shape) + 1, bool)
    fine[1::2, 1::2, 1::2] = pores
    dimensions = (np.argwhere(ndimage.maximum_filter(fine, 3)) % 2).sum(1)
    return ((-1)**dimensions).sum()


def test_euler_number_of_noise():
    voxels = rock((20, 40, 36), grain=0.5)
    assert measure("euler-number", voxels, "--connectivity", 26)["euler_number"] == count_cells(
        voxels == 0)
    # The background, in a box, has one more: its outside.
    assert measure("euler-number", voxels)["euler_number"] == count_cells(
        np.pad(voxels, 1, constant_values=1) == 1) - 1


@pytest.mark.parametrize("connectivity", [6, 26])
def test_euler_number_of_a_ball_a_ring_and_a_shell(connectivity):
    x, y, z = np.indices((30, 30, 30)) - 14.5
    radius = np.sqrt(x**2 + y**2 + z**2)
    shapes = [radius < 9, np.hypot(np.hypot(x, y) - 9, z) < 3, abs(radius - 9) < 2]
    rows = measure("euler-number", np.stack(shapes, -1).astype(np.uint8), "--pore", 1,
                   "--connectivity", connectivity)
    assert [row["euler_number"] for row in rows] == [1, 0, 2]


def open_by_every_radius(pores, spacing):
    radii = ndimage.distance_transform_edt(pores, spacing)
    thickness = np.zeros(pores.shape)
    for radius in np.unique(radii)[1:]:
        thickness[ndimage.distance_transform_edt(radii != radius, spacing) < radius] = 2 * radius
    return thickness


@pytest.mark.parametrize("shape, grain, spacing", [
    ((20, 40, 36), 2, (1, 1, 1)), ((20, 40, 36), 2, SPACING),
    ((100, 70, 2), 12, (1, 1, 1)), ((3, 70, 70), 12, (1, 1, 1))])  # Balls wider than a vector.
def test_local_thickness_equals_its_definition(shape, grain, spacing):
    voxels = rock(shape, 0.5, grain)
    expected = open_by_every_radius(voxels == 0, spacing)
    for limits in [], ["--memory", "256K", "--threads", 3]:
        np.testing.assert_allclose(apply("local-thickness", voxels, *limits, spacing=spacing),
                                   expected, rtol=1e-6)


def test_pore_sizes_of_two_balls():
    small, large = (distance_from(centre, (70, 50, 50), 0.5) < radius
                    for centre, radius in [((6, 6, 6), 4), ((22, 12, 12), 10)])
    rows = measure("pore-sizes", (~(small | large)).astype(np.uint8), "--bin-width", 2,
                   spacing=(0.5, 0.5, 0.5))
    assert {row["diameter"]: row["volume"] for row in rows if row["fraction"]} == {
        8: small.sum() / 8, 20: large.sum() / 8}
    assert rows[-1]["cumulative"] == 1


def test_a_doubtful_pore_value_is_pointed_out():
    grey = write_nifti("grey.nii", np.arange(1, 65, dtype=np.uint8).reshape(4, 4, 4))
    warnings = vol("porosity", grey).stderr
    assert "threshold" in warnings and "No voxel has the value 0" in warnings
    assert "--pore" in refusal("pore-sizes", grey)
    assert "Every voxel is pore" in refusal(
        "pore-sizes", write_nifti("void.nii", np.zeros((4, 4, 4), np.uint8)))


@needs_data
def test_berea():
    voxels = np.fromfile(DATA / "raw/berea_pore.raw", np.uint8).reshape(110, 110, 110).T
    labels, count = ndimage.label(voxels == 0)
    through = np.isin(labels, np.intersect1d(labels[..., 0], labels[..., -1])[1:])
    figures = measure("connected-porosity", voxels)
    assert round(100 * measure("porosity", voxels)["porosity"], 1) == 17.8
    assert (figures["components"], figures["connected_z"]) == (count, through.mean())


def read_rows(path):
    with open(path, newline="") as file:
        return [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(file)]


@needs_data
def test_the_rock_recipe_on_berea():
    raw = [DATA / "raw/berea_pore.raw", "--raw-shape", "110,110,110", "--raw-type", "uint8"]
    vol("run", ROOT / "data/recipes/rock-core.vol", *raw, "-o", "pores.ply")
    volume = np.count_nonzero(np.fromfile(raw[0], np.uint8) == 0)
    pores, mesh = read_rows("berea_pore-pores.csv"), vol_json("info", "pores.ply")

    assert read_rows("berea_pore-porosity.csv")[0]["porosity"] == volume / 110**3
    assert sum(row["volume"] for row in pores) == volume
    assert sum(row["volume"] for row in read_rows("berea_pore-pore-sizes.csv")) == volume
    assert mesh["volume"] == pytest.approx(volume, rel=0.01) and mesh["boundary_edges"] == 0
    assert mesh["euler_number"] == 2 * vol_json("euler-number", *raw)["euler_number"]


@needs_data
def test_the_rock_recipe_on_a_grey_scan():
    vol("run", ROOT / "data/recipes/rock-core.vol", DATA / "tiff/100_fiberform.tif", "-o", "m.ply",
        "--porosity", "porosity.csv", "--pores", "pores.csv")
    assert 0.8 < read_rows("porosity.csv")[0]["porosity"] < 0.9  # carbon felt is mostly air
    assert vol_json("info", "m.ply")["volume"] == pytest.approx(
        sum(row["volume"] for row in read_rows("pores.csv")), rel=0.01)


def test_the_surface_does_not_depend_on_the_order_of_the_voxels():
    voxels = (np.random.default_rng(2).random((9, 8, 7)) > 0.5).astype(np.uint8)
    areas = [vol_json("specific-surface", write_nifti("in.nii", stored))["area"]
             for stored in (voxels, voxels[::-1, ::-1, ::-1])]
    assert areas[0] == pytest.approx(areas[1], rel=1e-12)
