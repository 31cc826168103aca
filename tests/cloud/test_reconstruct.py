import nibabel
import numpy as np
import pytest
from scipy.spatial import cKDTree

from clouds import MAP_CORNER, directions, torus, write_xyz
from harness import DATA, needs_data, refusal, vol, vol_json
from meshes import assert_closed_and_manifold, read_ply, signed_volume

each_method = pytest.mark.parametrize("method", ["poisson", "distance"])


def reconstruct(cloud, *words):
    """The voxel size, and the mesh's positions and triangles. The mesh must be closed."""
    spacing = vol_json("reconstruct", cloud, *words, "-o", "out.ply")["spacing"]
    positions, _, triangles = read_ply("out.ply")
    assert_closed_and_manifold(positions, triangles)
    return spacing, positions, triangles


@each_method
@pytest.mark.parametrize("count, noise", [(20000, 0.005), (2500, 0)], ids=["dense", "sparse"])
def test_a_torus_on_the_map(method, count, noise):
    points = torus(count)[0] + np.random.default_rng(1).normal(0, noise, (count, 3))
    spacing, positions, triangles = reconstruct(write_xyz("in.xyz", points + MAP_CORNER),
                                                "--method", method, "--size", 60)
    x, y, z = (positions - MAP_CORNER).T
    errors = abs(np.hypot(np.hypot(x, y) - 1, z) - 0.35) / spacing
    assert len(positions) == len(triangles) / 2, "one body with one hole"
    assert errors.mean() < 0.15 and errors.max() < 1
    assert signed_volume(positions, triangles) == pytest.approx(2 * np.pi**2 * 0.35**2, rel=0.04)


@each_method
def test_a_gap_is_bridged(method):
    rays = directions(8000)
    _, positions, triangles = reconstruct(write_xyz("in.xyz", rays[rays[:, 2] < 0.9]),
                                          "--method", method, "--size", 40)
    assert len(positions) - len(triangles) / 2 == 2
    assert signed_volume(positions, triangles) == pytest.approx(4 / 3 * np.pi, rel=0.03)


def test_noise_wider_than_a_voxel_is_averaged_away():
    random = np.random.default_rng(3)
    write_xyz("in.xyz", 25 * directions(30000) + random.normal(size=(30000, 3)))
    _, positions, triangles = reconstruct("in.xyz", "--spacing", 1)
    assert len(positions) - len(triangles) / 2 == 2
    assert abs(np.linalg.norm(positions, axis=1) - 25).mean() < 0.5

    write_xyz("fog.xyz", random.random((3000, 3)))
    assert "fill space" in vol("reconstruct", "fog.xyz", "--size", 20).stderr


def test_the_grid_holds_signed_distances():
    rays = directions(10000)
    np.savetxt("in.xyz", np.hstack([10 * rays, rays]), "%.6f", header="SPACE=RAS")
    vol("reconstruct", "in.xyz", "--method", "distance", "--spacing", 0.5,
        "--grid", "grid.nii")
    grid = nibabel.load("grid.nii")
    places = nibabel.affines.apply_affine(grid.affine, np.moveaxis(np.indices(grid.shape), 0, -1))
    depth = 10 - np.linalg.norm(places, axis=-1)
    np.testing.assert_allclose(grid.get_fdata()[abs(depth) < 0.5], depth[abs(depth) < 0.5], 0, 0.05)
    assert (grid.get_fdata() * depth > 0)[abs(depth) > 0.1].all()


def test_given_normals_keep_a_hollow_hollow():
    rays = directions(6000)
    write_xyz("in.xyz", np.vstack([rays, 0.6 * rays]), np.vstack([rays, -rays]))
    _, positions, triangles = reconstruct("in.xyz", "--size", 40)
    assert signed_volume(positions, triangles) == pytest.approx(4 / 3 * np.pi * (1 - 0.6**3), 0.02)


def test_ground_is_trimmed_to_a_coloured_sheet():
    x, y = np.random.default_rng(2).uniform(0, 40, (2, 5000))
    write_xyz("in.xyz", x, y, np.sin(x / 8), np.where(x[:, None] < 20, [200, 0, 0], [0, 0, 200]))
    vol("reconstruct", "in.xyz", "--trim", 0.9, "--spacing", 0.5, "-o", "sheet.ply",
        "then", "merge-points", "-o", "vertices.xyz")
    vertices = np.loadtxt("vertices.xyz")
    assert vol_json("info", "sheet.ply")["boundary_edges"] > 0
    assert np.median(abs(vertices[:, 2] - np.sin(vertices[:, 0] / 8))) < 0.05
    assert (vertices[vertices[:, 0] < 18, 3] == 200).all()
    assert (vertices[vertices[:, 0] > 22, 5] == 200).all()


def test_what_cannot_be_done_is_refused():
    write_xyz("in.xyz", directions(500))
    assert "--memory" in refusal("reconstruct", "in.xyz", "--size", 2000, "--memory", "1G")
    assert "too few" in refusal("reconstruct", write_xyz("few.xyz", directions(5)))
    assert "one place" in refusal("reconstruct", write_xyz("one.xyz", np.ones((20, 3))))


@needs_data
@each_method
def test_the_merged_bunny_scans_close(method):
    fixed = DATA / "points/bun000.xyz"
    vol("icp", DATA / "points/bun045.xyz", "--to", fixed, "then", "merge-points", fixed,
        "-o", "both.xyz")
    spacing, positions, triangles = reconstruct("both.xyz", "--method", method, "--size", 96)

    # The distance to the nearest of a few places on the mesh is at least that to the mesh.
    corners = positions[triangles]
    middles = (corners + np.roll(corners, 1, 1)).reshape(-1, 3) / 2
    places = cKDTree(np.vstack([positions, corners.mean(1), middles]), balanced_tree=False)
    assert places.query(np.loadtxt("both.xyz"))[0].mean() < spacing / 2
    assert signed_volume(positions, triangles) > 0
