import numpy as np
import pytest

from harness import DATA, expected, needs_data, refusal, vol, vol_json, write_nifti
from meshes import assert_closed_and_manifold, face_normals, read_ply, signed_volume

OBLIQUE = np.array([[0, -0.9, 0.2, 20], [0.7, 0, 0, -14], [0.1, 0, 1.1, -25], [0, 0, 0, 1]])
MIRRORED = np.diag([-1, 1, 1, 1]) @ OBLIQUE


def extract(voxels, level, *words, **geometry):
    vol("isosurface", write_nifti("in.nii", voxels, **geometry), "--level", level, *words,
        "-o", "out.ply")
    return read_ply("out.ply")


@pytest.mark.parametrize("affine", [OBLIQUE, MIRRORED])
def test_a_sphere_on_any_grid(affine):
    world = np.moveaxis(np.indices((70, 50, 40)), 0, -1) @ affine[:3, :3].T + affine[:3, 3]
    centre = world[35, 25, 20] + 0.3
    depth = 15 - np.linalg.norm(world - centre, axis=-1)
    positions, normals, triangles = extract(depth.astype(np.float32), 0, affine=affine)

    assert_closed_and_manifold(positions, triangles)
    np.testing.assert_allclose(np.linalg.norm(positions - centre, axis=1), 15, atol=0.015)
    np.testing.assert_allclose(normals, (positions - centre) / 15, atol=0.005)
    assert signed_volume(positions, triangles) == pytest.approx(4 / 3 * np.pi * 15**3, rel=0.003)


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 40, 3), (47, 9, 9), (48, 35, 34), (121, 5, 66)])
def test_any_field_gives_a_closed_manifold_surface(shape):
    voxels = np.random.default_rng(4).choice([2, 1, 0, -1, np.nan, np.inf, -np.inf], shape,
                                             p=[0.25, 0.2, 0.25, 0.24, 0.02, 0.02, 0.02])
    voxels[0, 0, 0] = 1
    positions, normals, triangles = extract(voxels.astype(np.float32), 1)

    assert_closed_and_manifold(positions, triangles)
    assert signed_volume(positions, triangles) > 0
    np.testing.assert_allclose(np.linalg.norm(normals, axis=1), 1, rtol=1e-5)


def test_a_full_volume_is_capped_at_its_faces():
    positions, normals, triangles = extract(np.ones((5, 6, 7), np.uint8), 1, spacing=(1, 2, 3))
    assert [*positions.min(0), *positions.max(0)] == [-0.5, -1, -1.5, 4.5, 11, 19.5]
    assert ((normals[triangles[:, 0]] * face_normals(positions, triangles)).sum(1) > 0).all()


def test_large_values_are_not_rounded():
    voxels = np.full((5, 5, 5), 300000006)
    voxels[2, 2, 2] += 1
    positions, _, triangles = extract(voxels, 300000006.5)
    assert signed_volume(positions, triangles) == pytest.approx(1 / 6)


def test_survey_coordinates_stay_precise():
    affine = np.diag([0.25, 0.25, 0.25, 1])
    affine[:3, 3] = 431250, 6512300, 0
    positions, _, triangles = extract(np.ones((1, 1, 1), np.uint8), 1, affine=affine)
    assert signed_volume(positions, triangles) == pytest.approx(0.25**3 / 6)


def test_a_frame_is_chosen():
    voxels = np.zeros((4, 4, 4, 2), np.uint8)
    voxels[1, 2, 3, 1] = 1
    assert extract(voxels, 0.5, "--frame", 1)[0].mean(0).tolist() == [1, 2, 3]
    assert "last is 1" in refusal("isosurface", "in.nii", "--level=1", "--frame=2", "-o", "x.ply")


def test_a_level_above_all_values_names_their_range():
    write_nifti("in.nii", np.arange(8, dtype=np.uint8).reshape(2, 2, 2))
    assert "from 0 to 7" in refusal("isosurface", "in.nii", "--level", 9, "-o", "out.ply")


@needs_data
@pytest.mark.parametrize("name", ["iso_left_handed", "iso_level_on_voxels", "iso_touches_edge"])
@pytest.mark.parametrize("output", ["out.stl", "out.ply", "out.obj"])
def test_pitfalls(name, output):
    case = expected("pitfalls")[name + ".nii.gz"]
    vol("isosurface", DATA / f"pitfalls/{name}.nii.gz", "--level", case["parameters"]["level"],
        "-o", output)
    info = vol_json("info", output)

    for count in "components boundary_edges nonmanifold_edges zero_area_triangles".split():
        assert info[count] == case[count]
    assert info["euler_number"] == case["euler"]
    assert [info["volume"], info["area"]] == pytest.approx(
        [case["signed_volume_mm3"], case["area_mm2"]], rel=case["tolerance"]["relative"])
    np.testing.assert_allclose(info["bounds"], case["bounds"], atol=case["tolerance"]["world"])
