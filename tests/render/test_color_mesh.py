import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from harness import refusal, write_nifti
from meshes import face_normals
from pictures import centred, places
from shapes import Mesh, cube, edit, join, read_elements, sheet, sphere, write_obj

SHAPE = (20, 22, 24)
AFFINE = centred(SHAPE, [[0, -0.2, 0.02], [0.2, 0, 0], [0, 0, 0.15]])
X, Y, Z = places(SHAPE, AFFINE)
GREY = ["--colormap", "gray", "--window", "-2,2"]
BALL = sphere(200)


def paint(voxels, *words, mesh=BALL):
    edit("color-mesh", mesh, "--volume", write_nifti("map.nii", voxels, affine=AFFINE), *words)
    return read_elements("out.ply")


def colours(vertices):
    return np.array(vertices[["red", "green", "blue"]].tolist())


def test_vertices_take_the_value_at_their_place():
    vertices, _ = paint(X + Z / 2, *GREY)
    np.testing.assert_allclose(vertices["red"], (BALL.positions @ [1, 0, 0.5] + 2) * 255 / 4,
                               atol=0.6)


def test_depth_looks_under_the_surface():
    vertices, _ = paint(X, *GREY, "--depth", 0.5)
    np.testing.assert_allclose(vertices["red"], (BALL.positions[:, 0] / 2 + 2) * 255 / 4, atol=3)


def test_a_statistical_map_is_hot_and_cool_past_its_threshold():
    vertices, _ = paint(np.where(Y > 1.3, np.nan, 5 * X), "--threshold", 3, "--color", "#102030")
    found = colours(vertices)
    z = 5 * BALL.positions[:, 0]
    assert (found[abs(z) < 3] == [16, 32, 48]).all()
    assert (found[z > 3, 0] > 220).all() and (found[z < -3, 2] > 220).all()


def test_labels_and_rgb_give_their_own_colours():
    with open("names.txt", "w") as file:
        file.write("1 Left 255 0 0 0\n2 Right 0 0 255 0\n")
    wanted = np.where(BALL.positions[:, 1:2] > 0, [0, 0, 255], [255, 0, 0])
    assert np.array_equal(colours(paint(np.uint8(1 + (Y > 0)), "--lookup", "names.txt")[0]), wanted)

    rgb = np.ascontiguousarray(np.stack([Y < 0, 0 * Y, Y > 0], -1) * 255, np.uint8)
    rgb = rgb.view([(band, "u1") for band in "RGB"])[..., 0]
    assert np.array_equal(colours(paint(rgb, "--interp", "nearest")[0]), wanted)


def make_stair():
    """A ramp that winds three times over itself, all of it facing nearly up."""
    flat = sheet(24)
    turn, radius = flat.positions[:, 0] * np.pi / 4, 0.7 + flat.positions[:, 1] / 40
    return Mesh(np.column_stack([radius * np.cos(turn), radius * np.sin(turn), turn / 9 - 1]),
                flat.triangles)


@pytest.mark.parametrize("mesh, least_fill", [(cube().moved(0.9), 0.3), (BALL, 0.3),
                                              (BALL.parted(), 0.3), (make_stair(), 0.15)])
def test_a_baked_texture_holds_the_value_at_every_point(mesh, least_fill):
    _, faces = paint(X / 2 + Z, *GREY, "--bake", 256, mesh=mesh)
    uvs = faces["texcoord"].reshape(-1, 3, 2)
    weights = np.vstack([np.eye(3), np.random.default_rng(1).dirichlet([1] * 3, 20)])
    u, v = (weights @ uvs).reshape(-1, 2).T
    texture = np.asarray(Image.open("out.ply.png"))[..., 0].astype(float)
    found = ndimage.map_coordinates(texture, [256 * (1 - v) - 0.5, 256 * u - 0.5], order=1)
    points = (weights @ mesh.positions[mesh.triangles]).reshape(-1, 3)
    np.testing.assert_allclose(found, (points @ [0.5, 0, 1] + 2) * 255 / 4, atol=3)

    areas = np.cross(uvs[:, 1] - uvs[:, 0], uvs[:, 2] - uvs[:, 0]) / 2
    density = areas / np.linalg.norm(face_normals(*mesh), axis=1)
    assert density.min() > 0.49 * density.max() and areas.sum() > least_fill


def test_refusals():
    volume = write_nifti("map.nii", X, affine=AFFINE)
    assert "outside the volume" in refusal("color-mesh", write_obj("far.obj", BALL.moved(1, 50)),
                                           "--volume", volume)
    assert "too many for a texture" in refusal(
        "color-mesh", write_obj("two.obj", join(BALL, cube())), "--volume", volume, "--bake", 16)
