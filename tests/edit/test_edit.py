import nibabel
import numpy as np
import pytest
from scipy import ndimage

from harness import apply, read_nifti, refusal, vol, vol_json, write_nifti

SHAPE = (70, 45, 37)
UPRIGHT = np.array([[-0.75, 0, 0, 30], [0, 1.25, 0, -20], [0, 0, 2.5, -40], [0, 0, 0, 1]])
SHEARED = np.array([[0.75, 0.25, 0, -30], [-0.25, 1.25, 0.5, -20],
                    [0.125, 0, 2, -40], [0, 0, 0, 1]])
STROKE = np.array([[-15.1, -8.3, -20.2], [12.4, 20.7, 25.6], [40.3, 5.1, 10.9]])


def commas(values):
    return ",".join(map(str, np.ravel(values)))


def to_world(affine, index):
    return nibabel.affines.apply_affine(affine, index)


def centres(affine):
    return to_world(affine, np.moveaxis(np.indices(SHAPE), 0, -1))


def distance_to_path(places, path):
    distances = []
    for start, end in zip(path, path[1:]):
        along = np.clip((places - start) @ (end - start) / np.sum((end - start) ** 2), 0, 1)
        distances.append(np.linalg.norm(places - start - along[..., None] * (end - start), axis=-1))
    return np.min(distances, axis=0)


def paint(points, *words, affine=UPRIGHT, voxels=np.zeros(SHAPE, np.uint8)):
    return apply("paint", voxels, "--points", commas(points), *words, affine=affine)


@pytest.mark.parametrize("affine", [UPRIGHT, SHEARED])
def test_a_ball_sweeps_capsules(affine):
    painted = paint(STROKE, "--radius", 6, "--value", 7, affine=affine)
    np.testing.assert_array_equal(painted, 7 * (distance_to_path(centres(affine), STROKE) <= 6))


def test_a_dab_is_symmetric():
    painted = paint(to_world(np.eye(4), [32, 31, 20]), "--radius", 5, affine=np.eye(4))
    assert painted.sum() == 515  # the lattice points within 5 of one


@pytest.mark.parametrize("height, slice_", [(10, 10), (10.49, 10), (10.5, 11), (31.5, 32)])
@pytest.mark.parametrize("normal", ["0,0,1", "0,0,-3"])
def test_a_disc_stays_in_the_slice_that_probe_names(height, slice_, normal):
    path = to_world(UPRIGHT, [[5.2, 5.3, height], [60.1, 38.4, height]])
    painted = paint(path, "--radius", 4, "--normal", normal)
    expected = np.zeros(SHAPE, bool)
    expected[..., slice_] = distance_to_path(centres(UPRIGHT)[..., 0, :2], path[:, :2]) <= 4
    np.testing.assert_array_equal(painted, expected)


def test_a_slanting_disc_looks_whole_in_its_plane():
    normal, across = np.array([1, 2, 2]) / 3, np.array([[2, 1, -2], [2, -2, 1]]) / 3
    centre = to_world(SHEARED, [35.2, 22.1, 18.3])
    painted = paint(centre, "--radius", 12, "--normal", commas(normal), affine=SHEARED)
    offsets = np.random.default_rng(1).uniform(-15, 15, (20000, 2))
    shown = np.rint(to_world(np.linalg.inv(SHEARED), centre + offsets @ across)).astype(int)
    radii = np.linalg.norm(offsets, axis=1)
    assert painted[tuple(shown[radii < 10.5].T)].all()
    assert not painted[tuple(shown[(radii > 13.5) & (radii < 15)].T)].any()
    assert np.abs((centres(SHEARED)[painted > 0] - centre) @ normal).max() < 1.6


@pytest.mark.parametrize("affine", [UPRIGHT, SHEARED])
def test_the_thinnest_stroke_has_no_gap(affine):
    painted = paint(to_world(affine, [[1.2, 2.1, 3.3], [66.2, 40.1, 35.3]]), affine=affine)
    assert ndimage.label(painted)[1] == 1
    assert painted.sum() == 1 + 65 + 38 + 32  # a voxel for each face that it crosses


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.int64])
def test_erasing_one_label_leaves_all_else(dtype):
    voxels = np.random.default_rng(1).integers(0, 4, SHAPE + (2,)).astype(dtype)
    erased = paint(STROKE, "--radius", 6, "--value", 0, "--over", 2, "--frame", 1, voxels=voxels,
                   affine=SHEARED)
    expected = voxels.copy()
    expected[..., 1][(voxels[..., 1] == 2) & (distance_to_path(centres(SHEARED), STROKE) <= 6)] = 0
    np.testing.assert_array_equal(erased, expected, strict=True)
    np.testing.assert_array_equal(nibabel.load("out.nii").affine, SHEARED)


def test_a_stroke_on_a_huge_grid_is_cheap():
    header = nibabel.Nifti1Header()
    header.set_data_shape((4000, 4000, 4000))
    header.set_data_dtype(np.uint8)
    header.set_sform(np.eye(4), 1)
    header["vox_offset"] = 352
    with open("huge.nii", "wb") as file:
        header.write_to(file)
        file.truncate(352 + 4000 ** 3)
    found = vol_json("blank", "huge.nii", "--memory", "64M",
                     "then", "paint", "--points", "10,10,2000,3990,3990,2000", "--radius", 3,
                     "then", "paint", "--points", "2000,2000,2000", "--radius", 1, "--value", 9,
                     "then", "region-stats", "--world", "2000,2000,2000", "--radius", 2)
    assert found["mean"] == pytest.approx((7 * 9 + 26) / 33)


def test_blank_labels_keep_the_grid():
    blank = apply("blank", np.ones(SHAPE + (3,), np.float32), "--type", "uint16", affine=SHEARED)
    np.testing.assert_array_equal(blank, np.zeros(SHAPE, np.uint16), strict=True)
    np.testing.assert_array_equal(nibabel.load("out.nii").affine, SHEARED)


def test_strokes_replay_from_their_history():
    write_nifti("scan.nii", np.ones(SHAPE, np.int16), affine=UPRIGHT)
    ring = to_world(UPRIGHT, [[10, 10, 5], [50, 10, 5], [50, 40, 5], [10, 40, 5], [10, 10, 5]])
    vol("blank", "scan.nii", "then", "paint", "--points", commas(ring), "--normal", "0,0,1",
        "then", "flood-fill", "--world", commas(ring[:4].mean(0)), "--normal", "0,0,1",
        "-o", "drawn.nii")
    with open("drawn.vol", "w") as recipe:
        recipe.write(vol("history", "drawn.nii").stdout)
    vol("run", "drawn.vol", "scan.nii", "-o", "again.nii")
    expected = np.zeros(SHAPE)
    expected[10:51, 10:41, 5] = 1
    np.testing.assert_array_equal(read_nifti("drawn.nii"), expected)
    np.testing.assert_array_equal(read_nifti("again.nii"), expected)


@pytest.mark.parametrize("dtype, open_share", [(np.uint8, 0.34), (np.float64, 0.999)])
def test_a_flood_equals_the_connected_component(dtype, open_share):
    voxels = np.where(np.random.default_rng(1).random((70, 64, 67)) < open_share, 3, 1)
    components = ndimage.label(voxels == 3)[0]
    largest = components == np.bincount(components[components > 0]).argmax()
    seed = to_world(SHEARED, np.argwhere(largest)[9000])
    filled = apply("flood-fill", voxels.astype(dtype), "--world", commas(seed), "--value", 8,
                   affine=SHEARED)
    np.testing.assert_array_equal(filled, np.where(largest, 8, voxels))


def test_a_flood_with_the_same_value_changes_nothing():
    assert apply("flood-fill", np.ones(SHAPE, np.uint8), "--world", "1,1,1").all()


@pytest.mark.parametrize("words, status, cause", [
    (["paint", "--points", "1,2,3,4"], 2, "three numbers for each point"),
    (["paint", "--points", "1,2,3", "--value", "300"], 1, "uint8, which has no value 300"),
    (["paint", "--points", "1,2,3", "--value", "1.5"], 1, "no value 1.5"),
    (["paint", "--points", "1,2,3", "--normal", "0,0,0"], 2, "must point somewhere"),
    (["paint", "--points", "1,2,3", "--frame", "1"], 1, "no frame 1"),
    (["paint", "--points", "1,2,3,1e300,0,0"], 1, "Point 2 is absurdly far"),
    (["flood-fill", "--world", "-5,0,0"], 1, "outside the volume"),
])
def test_bad_requests_are_refused(words, status, cause):
    write_nifti("in.nii", np.zeros((5, 5, 5), np.uint8))
    assert cause in refusal(words[0], "in.nii", *words[1:], "-o", "out.nii", status=status)
