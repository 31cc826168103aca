from pathlib import Path

import nibabel
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, optimize, spatial
from scipy.spatial.transform import Rotation

from harness import DATA, expected, needs_data, read_nifti, refusal, vol, vol_json, write_nifti
from pictures import centred, places, render
from shapes import Mesh, cube, join, sphere, wrap, write_obj

SHAPE = (26, 24, 22)
TURN = Rotation.from_rotvec([0.4, 0.2, -0.7]).as_matrix()
PLAIN = centred(SHAPE, np.eye(3) / 8)
SKEWED = centred(SHAPE, TURN @ [[-0.12, 0.03, 0], [0, 0.14, 0], [0, 0, 0.16]])
GRIDS = {"plain": PLAIN, "mirrored and sheared": SKEWED}
BALL = sphere(300)


def voxelize(mesh, *words, affine=PLAIN, shape=SHAPE, warns=""):
    like = write_nifti("like.nii", np.zeros(shape, np.uint8), affine=affine)
    said = vol("voxelize", write_obj("in.obj", mesh), "--like", like, *words,
               "-o", "out.nii").stderr
    assert warns in said if warns else not said
    return read_nifti("out.nii")


def inside(convex, affine=PLAIN):
    planes = spatial.ConvexHull(convex.positions).equations
    return (np.tensordot(planes[:, :3], places(SHAPE, affine), 1).T + planes[:, 3]).T.max(0) < 0


@pytest.mark.parametrize("grid", GRIDS)
def test_a_solid_holds_the_centres_that_are_inside(grid):
    mesh = BALL.moved([2, 1, 0.8], [0.1, 0.6, 0])
    assert np.array_equal(voxelize(mesh, affine=GRIDS[grid]), inside(mesh, GRIDS[grid]))


def test_rows_through_vertices_and_along_edges_do_not_leak():
    grid = dict(affine=centred((13, 13, 13)), shape=(13, 13, 13))
    assert voxelize(cube().moved(4), **grid).sum() == 8**3
    solid = voxelize(wrap(5 * np.vstack([np.eye(3), -np.eye(3)])), **grid)
    steps = np.abs(places(**grid)).sum(0)
    assert solid[steps < 5].all() and not solid[steps > 5].any()


def test_parts_join_and_cavities_stay():
    other, hollow = BALL.moved(0.7, 0.5), BALL.moved(0.3, -0.3)
    assert np.array_equal(voxelize(join(BALL, other, hollow.turned())),
                          (inside(BALL) | inside(other)) & ~inside(hollow))


def test_careless_meshes_give_the_same_solid():
    assert np.array_equal(voxelize(BALL.turned()), inside(BALL))
    assert np.array_equal(voxelize(BALL.parted()), inside(BALL))
    assert np.array_equal(voxelize(BALL.turned(slice(0, None, 3)), warns="face both ways"),
                          inside(BALL))
    cracked = BALL.parted()
    cracked.positions[:] += np.random.default_rng(1).normal(0, 1e-6, cracked.positions.shape)
    assert np.array_equal(voxelize(cracked), inside(BALL))


@pytest.mark.parametrize("axis", range(3))
def test_a_tube_is_closed_at_both_ends(axis):
    box = cube()
    sides = np.ptp(box.positions[box.triangles][..., axis], axis=1) > 0
    assert np.array_equal(voxelize(Mesh(box.positions, box.triangles[sides]), warns="2 holes"),
                          inside(box))


def test_many_small_holes_cost_only_their_own_depth():
    ball = sphere(2000)
    kept = np.random.default_rng(2).random(len(ball.triangles)) > 0.03
    solid = voxelize(Mesh(ball.positions, ball.triangles[kept]), warns="holes were closed")
    radius = np.linalg.norm(places(SHAPE, PLAIN), axis=0)
    assert solid[radius < 0.97].all() and not solid[radius > 1].any()


def test_a_surface_is_the_voxels_that_a_triangle_passes_through():
    corners = np.array([[0.3, 0.9, 1.2], [5.1, 1.7, 3.4], [1.6, 6.8, -0.9]])
    marked = voxelize(Mesh(corners, np.array([[0, 1, 2]])), "--mode", "surface", affine=np.eye(4),
                      shape=(6, 6, 4))
    for index in np.ndindex(marked.shape):
        meets = optimize.linprog([0] * 3, np.vstack([corners.T, -corners.T]),
                                 np.r_[np.add(index, 0.5), np.subtract(0.5, index)], [[1] * 3], [1])
        assert marked[index] == meets.success, index


@pytest.mark.parametrize("grid", GRIDS)
def test_distances_are_exact_and_positive_inside(grid):
    beyond = np.abs(places(SHAPE, GRIDS[grid])).T - [1, 0.5, 0.75]
    exact = -(np.linalg.norm(beyond.clip(0), axis=-1) + beyond.max(-1).clip(None, 0)).T
    box = cube().moved([1, 0.5, 0.75])
    np.testing.assert_allclose(voxelize(box, "--mode", "distance", affine=GRIDS[grid]), exact,
                               atol=1e-6)
    np.testing.assert_allclose(
        voxelize(Mesh(box.positions, box.triangles[1:]), "--mode", "distance",
                 "--max-distance", 0.3, affine=GRIDS[grid], warns="1 hole was"),
        exact.clip(-0.3, 0.3), atol=1e-6)


@pytest.mark.parametrize("vertices, step", [(40, 23), (3000, 1201)])
def test_distances_agree_with_a_search_of_every_triangle(vertices, step):
    """Over several blocks, around a spiky ball, coarse and fine."""
    mesh = sphere(vertices).moved(np.random.default_rng(5).uniform(0.3, 1.2, (vertices, 1)))
    grid = dict(shape=(70, 37, 33), affine=centred((70, 37, 33), TURN * [0.06, 0.07, 0.09]))
    found = voxelize(mesh, "--mode", "distance", **grid).ravel()[::step]
    points = places(**grid).reshape(3, -1).T[::step, None, None]
    starts = mesh.positions[mesh.triangles]
    sides, offsets = np.roll(starts, -1, 1) - starts, points - starts
    shares = ((offsets * sides).sum(-1) / (sides * sides).sum(-1)).clip(0, 1)
    to_sides = np.linalg.norm(offsets - shares[..., None] * sides, axis=-1).min(-1)
    normals = np.cross(sides[:, 0], sides[:, 1])[:, None]
    is_over = ((np.cross(sides, offsets) * normals).sum(-1) > 0).all(-1)
    heights = abs((offsets * normals).sum(-1) / np.linalg.norm(normals, axis=-1))[..., 0]
    np.testing.assert_allclose(abs(found), np.where(is_over, heights, to_sides).min(1), atol=1e-6)


def test_a_dark_coloured_solid_is_drawn_solid():
    write_nifti("dark.nii", np.full(SHAPE, 10, np.uint8), affine=PLAIN)
    vol("color-mesh", write_obj("in.obj", cube()), "--volume", "dark.nii", "--window", "0,255",
        "then", "voxelize", "--size", 16, "--colors", "-o", "out.nrrd")
    assert render("out.nrrd", "--view", "volume", "--background", "white")[60, 60, :3].max() < 60


def test_labels_come_back_from_their_surfaces():
    field = ndimage.gaussian_filter(np.random.default_rng(3).normal(size=(4, *SHAPE)), (0, 2, 2, 2))
    labels = np.uint16([0, 3, 40, 700])[field.argmax(0)]
    write_nifti("labels.nii", labels, affine=SKEWED)
    vol("label-surfaces", "labels.nii", "-o", "labels.glb")
    for mode, wanted in ("labels", labels), ("solid", labels > 0):
        assert not vol("voxelize", "labels.glb", "--like", "labels.nii", "--mode", mode,
                       "-o", "out.nii").stderr
        assert np.array_equal(read_nifti("out.nii"), wanted)


def test_colours_come_from_the_texture():
    ramps = np.indices((64, 64)) * 4 + 2
    Image.fromarray(np.uint8(np.dstack([ramps[1], ramps[0][::-1], 0 * ramps[0]]))).save("ramps.png")
    Path("in.obj").write_text("v 0 0 0\nv 8 0 0\nv 8 8 0\nv 0 8 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
                              "f 1/1 2/2 3/3 4/4\n")
    assert "--texture" in refusal("voxelize", "in.obj", "--colors")
    vol("voxelize", "in.obj", "--texture", "ramps.png", "--mode", "surface", "--colors",
        "--spacing", 1, "-o", "out.nii")
    voxels = read_nifti("out.nii")
    x, y = np.indices((8, 8)) * 32 + 16
    square = voxels[2:10, 2:10, 2]
    np.testing.assert_allclose([square["R"], square["G"], square["A"]], [x, y, 0 * x + 255], atol=1)
    assert not voxels["A"][..., :2].any()


@pytest.mark.parametrize("words, shape, spacing", [
    (["--size", 24], (24, 14, 9), 0.4), (["--size", "24,24,6"], (24, 24, 6), 1),
    (["--spacing", 2, "--padding", 1], (6, 4, 3), 2)])
def test_the_grid_is_of_cubes_around_the_mesh(words, shape, spacing):
    vol("voxelize", write_obj("in.obj", cube().moved([4, 2, 1], 7)), "--mesh-input-space", "ras",
        *words, "-o", "out.nii")
    image = nibabel.load("out.nii")
    assert image.shape == shape
    np.testing.assert_allclose(image.affine[:3],
                               centred(shape, spacing * np.eye(3))[:3] + [0, 0, 0, 7], rtol=1e-6)


@pytest.mark.parametrize("words, status, message", [
    (["--size", 4], 2, "twice --padding"),
    (["--spacing", 1e-9], 2, "too small"),
    (["--size", 9, "--spacing", 1], 2, "not both"),
    (["--mode", "distance", "--colors"], 2, "solid or surface"),
    (["--mode", "labels"], 1, "needs a mesh with labels"),
])
def test_refusals(words, status, message):
    assert message in refusal("voxelize", write_obj("in.obj", cube()), *words, status=status)


@needs_data
def test_spot_keeps_its_volume_through_256_cubed():
    name = "mesh/spot_triangulated.obj"
    vol("voxelize", DATA / name, "--size", "256,256,256", "-o", "solid.nii")
    info = vol_json("isosurface", "solid.nii", "--level", 0.5, "then", "info")
    assert info["volume"] == pytest.approx(expected()[name]["volume"], rel=0.01)
