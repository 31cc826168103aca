"""Smoothing, subdividing and simplifying."""
import numpy as np
import pytest
from scipy import ndimage

from harness import DATA, needs_data, refusal, vol, vol_json, write_nifti
from meshes import assert_closed_and_manifold, face_normals, read_ply
from shapes import Mesh, cube, edit, join, make, read_elements, read_mesh, sheet, sphere, wrap
from shapes import write_obj

RESHAPINGS = [["smooth-mesh"], ["smooth-mesh", "--method", "laplacian", "--iterations", 60],
              ["subdivide"], ["simplify", "--fraction", 0.2], ["simplify", "--error", 0.3]]


def rough_sphere(count=500):
    mesh = sphere(count)
    return mesh.moved(np.random.default_rng(1).normal(1, 0.02, (count, 1)))


@pytest.mark.parametrize("seed", range(8))
def test_the_surface_of_a_random_field_stays_closed_and_manifold(seed):
    random = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(random.normal(size=random.integers(4, 15, 3)), seed % 4 / 3)
    field = field - np.median(field) if seed < 4 else 1.0 * (field > np.median(field)) - 0.5
    write_nifti("field.nii", field.astype(np.float32), random.uniform(0.5, 2, 3))
    vol("isosurface", "field.nii", "--level", 0, "-o", "field.ply")
    surface = read_mesh("field.ply")
    assert_closed_and_manifold(*surface)

    for operation, *words in RESHAPINGS:
        result = make(operation, "field.ply", *words)
        assert_closed_and_manifold(*result)
        assert result.euler == surface.euler


@pytest.mark.parametrize("words, measure", [
    (["smooth-mesh", "--method", "laplacian", "--iterations", 4], "area"),
    (["simplify", "--triangles", 200], "triangles")])
def test_a_thin_shell_need_not_cross_itself(words, measure):
    shell = join(sphere(400), sphere(1500).moved([0.985, 0.985, 0.8]).turned())
    before = vol_json("mesh-quality", write_obj("in.obj", shell))
    plain, careful = (vol_json(*words, "in.obj", *flag, "then", "mesh-quality")
                      for flag in ([], ["--avoid-intersections"]))
    assert before["self_intersections"] == careful["self_intersections"] == 0
    assert plain["self_intersections"] > 0
    assert careful[measure] < 0.98 * before[measure]


@pytest.mark.parametrize("method, factors", [("laplacian", [0.4]), ("taubin", [0.4, -1 / 2.4])])
def test_smoothing_is_a_product_of_matrices(method, factors):
    points = np.random.default_rng(2).normal(size=(300, 3))
    mesh = wrap(points / np.linalg.norm(points, axis=1, keepdims=True))
    degrees = np.asarray(mesh.adjacency.sum(1))
    assert degrees.max() > 8
    wanted = mesh.positions
    for factor in factors * 5:
        wanted = wanted + factor * (mesh.adjacency @ wanted / degrees - wanted)
    wanted += (mesh.positions - wanted) / 1024

    words = "--method", method, "--iterations", 5, "--factor", 0.4
    np.testing.assert_allclose(edit("smooth-mesh", mesh, *words).positions, wanted, atol=1e-6)
    np.testing.assert_allclose(edit("smooth-mesh", mesh.parted(), *words).positions,
                               wanted[mesh.triangles.ravel()], atol=1e-6)


def test_taubin_smoothing_keeps_the_volume_and_laplacian_does_not():
    mesh = rough_sphere(2000)
    taubin = edit("smooth-mesh", mesh, "--iterations", 20)
    assert np.linalg.norm(taubin.positions, axis=1).std() < 0.008
    assert taubin.volume == pytest.approx(mesh.volume, rel=0.01)
    laplacian = edit("smooth-mesh", mesh, "--iterations", 20, "--method", "laplacian")
    assert laplacian.volume < 0.92 * mesh.volume
    assert "unstable" in refusal("smooth-mesh", "in.obj", "--factor", 0.9, "-o", "x.ply", status=2)


@pytest.mark.parametrize("operation", ["smooth-mesh", "subdivide"])
def test_a_border_follows_only_itself(operation):
    positions, triangles = sheet(8)
    positions[:, 2] = (positions[:, :2] % 8 != 0).all(1)
    result = edit(operation, Mesh(positions, triangles))
    edges, uses = np.unique(np.sort(result.sides), axis=0, return_counts=True)
    assert not result.positions[edges[uses == 1], 2].any()
    assert result.positions[:, 2].max() > 0.9


def test_normals_follow_the_new_shape():
    write_nifti("ball.nii", (np.linalg.norm(np.indices((21,) * 3) - 10, axis=0) < 9).astype("u1"))
    vol("isosurface", "ball.nii", "--level", 0.5, "then", "smooth-mesh", "--iterations", 60,
        "-o", "ball.ply")
    positions, normals, _ = read_ply("ball.ply")
    radial = (positions - 10) / np.linalg.norm(positions - 10, axis=1, keepdims=True)
    assert (normals * radial).sum(1).min() > 0.97


def test_loop_weights_on_an_octahedron():
    result = edit("subdivide", wrap(np.vstack([np.eye(3), -np.eye(3)])))
    assert len(result.triangles) == 32
    np.testing.assert_allclose(np.sort(np.abs(result.positions)),
                               [[0, 0, 33 / 64]] * 6 + [[0, 3 / 8, 3 / 8]] * 12)


def test_subdivision_joins_parted_vertices_and_refuses_a_huge_result():
    result = edit("subdivide", cube().parted(), "--iterations", 3)
    assert_closed_and_manifold(*result)
    assert len(result.triangles) == 12 * 64
    assert "of memory" in refusal("subdivide", "out.ply", "--iterations", 12, "-o", "x.ply")


def test_simplifying_meets_a_count_and_keeps_a_sphere_round():
    result = edit("simplify", sphere(5000), "--triangles", 500)
    assert len(result.triangles) == 500
    np.testing.assert_allclose(np.linalg.norm(result.positions, axis=1), 1, atol=0.012)
    assert result.volume == pytest.approx(4 / 3 * np.pi, rel=0.01)


def test_flat_faces_lose_all_but_their_corners():
    write_nifti("box.nii", np.ones((9, 7, 5), np.uint8))
    box = make("label-surfaces", "box.nii", "--iterations", 0, "then", "simplify", "--error", 1e-3)
    assert len(box.triangles) == 12
    assert box.volume == pytest.approx(9 * 7 * 5, rel=1e-3)

    square = edit("simplify", sheet(10), "--error", 1e-3)
    assert len(square.triangles) == 2
    assert square.area == pytest.approx(100, rel=1e-3)


@pytest.mark.parametrize("error", [0.003, 0.03])
def test_no_vertex_strays_past_the_error(error):
    mesh = sphere(3000).moved([1, 0.5, 0.7])
    result = edit("simplify", mesh, "--error", error)
    assert len(result.triangles) < 8 / error
    for points, surface in (mesh, "out.ply"), (result, "in.obj"):
        np.savetxt("points.xyz", points.positions)
        report = vol_json("mesh-quality", surface, "--reference", "points.xyz")
        assert error / 3 < report["max_from_reference"] <= error * 1.0001


def test_no_part_is_simplified_away():
    write_obj("in.obj", join(sphere(50), sheet(3).moved(shift=5)))
    assert "5 triangles are left" in vol("simplify", "in.obj", "--triangles", 1, "-o",
                                         "out.ply").stderr
    assert "--triangles, --fraction or --error" in refusal("simplify", "in.obj", status=2)


def test_a_huge_fan_is_simplified():
    turns = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    spindle = wrap([*zip(np.cos(turns), np.sin(turns), 0 * turns), (0, 0, 1), (0, 0, -1)])
    result = edit("simplify", spindle, "--triangles", 100)
    assert_closed_and_manifold(*result)
    assert len(result.triangles) == 100


@pytest.mark.parametrize("words", [["subdivide"], ["simplify", "--fraction", 0.2]])
def test_a_texture_stays_in_place_on_both_sides_of_a_seam(words):
    positions, triangles = sheet(12)
    positions[:, 2] = 0.02 * np.sin(positions[:, 0]) * np.cos(positions[:, 1])
    is_right = positions[triangles, 0].mean(1, keepdims=True) > 6
    with open("in.obj", "w") as file:
        np.savetxt(file, positions, "v %f %f %f")
        np.savetxt(file, np.vstack([positions[:, :2], positions[:, :2] + 20]) / 32, "vt %f %f")
        corners = np.dstack([triangles, triangles + is_right * len(positions)]) + 1
        np.savetxt(file, corners.reshape(-1, 6), "f %d/%d %d/%d %d/%d")
    result = make(words[0], "in.obj", *words[1:])
    uvs = 32 * read_elements("out.ply")[1]["texcoord"].reshape(-1, 3, 2)

    places = result.positions[result.triangles, :2]
    shift = 20 * (places[..., 0].mean(1) > 6)[:, None, None]
    np.testing.assert_allclose(uvs, places + shift, atol=0.26)
    assert (face_normals(*result)[:, 2] > 0).all()


@needs_data
@pytest.mark.parametrize("name", ["spot_triangulated.obj", "fuze.obj", "featuretype.STL"])
def test_samples_stay_closed(name):
    before = vol_json("info", DATA / "mesh" / name)
    after = vol_json("simplify", DATA / "mesh" / name, "--fraction", 0.3, "then", "mesh-quality")
    assert after["watertight"] and after["manifold"]
    assert after["euler_number"] == before["euler_number"]
    assert after["volume"] == pytest.approx(before["volume"], rel=0.01)
