import nibabel
import numpy as np
import pytest
from scipy.spatial import cKDTree

from clouds import LAS_FORMATS, MAP_CORNER, directions, read_las, torus, write_las, write_xyz
from harness import refusal, vol, vol_json, write_nifti


def apply(operation, points, *words):
    vol(operation, write_xyz("in.xyz", points), *words, "-o", "out.xyz")
    return np.loadtxt("out.xyz", ndmin=2)


def test_downsampling_gives_the_mean_of_each_voxel():
    random = np.random.default_rng(0)
    points = np.hstack([(MAP_CORNER + random.normal(0, 3, (12000, 3))).round(5),
                        random.integers(0, 256, (12000, 3))])
    _, firsts, cubes, counts = np.unique(np.floor(points[:, :3] / 0.5), axis=0, return_index=True,
                                         return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(cubes.ravel(), column) / counts for column in points.T])
    thinned = apply("downsample", points, "--spacing", 0.5)
    np.testing.assert_allclose(thinned[:, :3], means[np.argsort(firsts), :3], rtol=0, atol=2e-8)
    np.testing.assert_array_equal(thinned[:, 3:], np.floor(means[np.argsort(firsts), 3:] + 0.5))


@pytest.mark.parametrize("kind", ["blob", "twins"])
def test_outliers_are_those_that_scipy_finds(kind):
    random = np.random.default_rng(1)
    points = random.normal(size=(5000, 3))
    if kind == "twins":
        points = np.rint(3 * points)
    distances = cKDTree(points).query(points, 9)[0][:, 1:].mean(1)
    kept = distances <= distances.mean() + 1.5 * distances.std(ddof=1)
    assert 50 < (~kept).sum() < 1000
    np.testing.assert_allclose(
        apply("remove-outliers", points, "--neighbors", 8, "--deviations", 1.5), points[kept])


def test_a_survey_loses_its_stray_point_and_keeps_its_records():
    records = np.zeros(400, LAS_FORMATS[1])
    records["steps"] = (MAP_CORNER + 20 * directions(400)) * 100
    records["steps"][7] = 0
    records["intensity"] = np.arange(400)
    write_las("in.las", records, 1, 2, 0.01, [0, 0, 0])
    assert vol_json("remove-outliers", "in.las", "-o", "clean.las")["removed"] == 1
    assert read_las("clean.las")[1].tobytes() == np.delete(records, 7).tobytes()

    vol("merge-points", "clean.las", "in.las", "-o", "both.las")
    assert read_las("both.las")[1][399:].tobytes() == records.tobytes()


def test_merging_keeps_what_all_inputs_have():
    near, far = directions(5).round(6), (MAP_CORNER + directions(4)).round(6)
    result = vol("merge-points", write_xyz("a.xyz", near, near), write_xyz("b.xyz", far),
                 "-o", "out.xyz")
    assert "Normals are left out" in result.stderr
    np.testing.assert_array_equal(np.loadtxt("out.xyz"), np.vstack([near, far]))


def box(count, sides):
    """Points on the faces of a box, evenly by area, and their normals."""
    random = np.random.default_rng(2)
    axes = random.choice(3, count, p=1 / np.array(sides) / np.sum(1 / np.array(sides)))
    normals = np.eye(3)[axes] * random.choice([-1, 1], (count, 1))
    return np.where(normals, normals, random.uniform(-1, 1, (count, 3))) * sides, normals


def ground(count):
    x, y = np.random.default_rng(3).uniform(-50, 50, (2, count))
    normals = np.column_stack([-x / 200, -y / 200, np.ones(count)])
    return (MAP_CORNER + np.column_stack([x, y, (x * x + y * y) / 400]),
            normals / np.linalg.norm(normals, axis=1, keepdims=True))


def two_balls(count):
    rays = directions(count)
    return rays + np.outer(np.arange(count) % 2, [5, 0, 0]), rays


def lower_half(count):
    rays = directions(count)
    rays[:, 2] = -abs(rays[:, 2])
    return rays, rays


@pytest.mark.parametrize("shape", [torus, ground, two_balls, lower_half])
def test_normals_are_true_and_face_outward(shape):
    points, normals = shape(6000)
    agreement = (apply("normals", points)[:, 3:] * normals).sum(1)
    assert agreement.min() > 0.9 and agreement.mean() > 0.998


def test_normals_turn_the_corners_of_a_thin_box():
    points, normals = box(12000, [1, 1, 0.12])
    assert ((apply("normals", points)[:, 3:] * normals).sum(1) > 0).mean() > 0.995


@pytest.mark.parametrize("words", [["--facing", "inward"], ["--viewpoint", "0.1,0,0"]])
def test_normals_face_as_asked(words):
    rays = directions(500)
    assert (apply("normals", rays, *words)[:, 3:] * rays).sum(1).max() < -0.95


@pytest.mark.parametrize("points", [np.ones((30, 3)), np.outer(np.arange(30), [1, 2, 3])],
                         ids=["one place", "a line"])
def test_points_that_span_no_plane(points):
    normals = apply("normals", points)[:, 3:]
    np.testing.assert_allclose(np.linalg.norm(normals, axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(normals @ (points[1] - points[0]), 0, atol=1e-5)
    assert len(apply("remove-outliers", points, "--deviations", 5)) == 30


def test_density_is_a_histogram():
    points = np.random.default_rng(4).normal(0, [3, 2, 1], (4000, 3)) + 40
    vol("point-density", write_xyz("in.xyz", points), "--size", 20, "-o", "out.nii")
    image = nibabel.load("out.nii")
    affine = np.array(vol_json("point-density", "in.xyz", "--size", 20)["affine"])
    edges = [affine[axis, 3] + affine[axis, axis] * (np.arange(length + 1) - 0.5)
             for axis, length in enumerate(image.shape)]
    assert image.shape[0] == 20 and image.get_fdata().sum() == 4000
    np.testing.assert_array_equal(image.get_fdata(), np.histogramdd(points, edges)[0])


def test_density_on_a_given_grid():
    write_xyz("in.xyz", [[2.2, 0, 4], [1.9, 0.3, 3.5], [50, 0, 0]])
    result = vol("point-density", "in.xyz", "--per-volume", "-o", "out.nii",
                 "--like", write_nifti("grid.nii", np.zeros((3, 3, 3), np.uint8), (2, 2, 2)))
    density = nibabel.load("out.nii").get_fdata()
    assert "1 of 3" in result.stderr and density[1, 0, 2] == density.sum() == 2 / 8


@pytest.mark.parametrize("operation", ["downsample", "point-density", "reconstruct"])
def test_an_absurd_grid_is_refused(operation):
    write_xyz("in.xyz", directions(50))
    assert "voxels" in refusal(operation, "in.xyz", "--spacing", 1e-12)
