import json
from pathlib import Path

import numpy as np
import pytest

from generated import describe, extract
from harness import refusal, vol, vol_json, write_nifti
from meshes import face_normals, signed_volume


def read_obj(path):
    """Positions, triangles, and the name of each triangle's material."""
    positions, triangles, names, name = [], [], [], None
    for kind, *words in filter(None, map(str.split, Path(path).read_text().splitlines())):
        if kind == "v":
            positions.append(words[:3])
        elif kind == "usemtl":
            name = words[0]
        elif kind == "f":
            triangles.append([word.split("/")[0] for word in words])
            names.append(name)
    return np.array(positions, float), np.array(triangles, int) - 1, np.array(names)


def assert_closed(triangles):
    starts, ends = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    np.testing.assert_array_equal(np.sort(starts << 32 | ends), np.sort(ends << 32 | starts))


def count_faces(blocks, material):
    air = np.pad(blocks, 1) == 0
    own = np.pad(blocks, 1) == material
    return sum((own & np.roll(air, step, axis)).sum() for axis in range(3) for step in (-1, 1))


@pytest.mark.parametrize("preset", ["island", "caves"])
def test_a_block_mesh_covers_exactly_the_open_faces(preset):
    words = describe(preset, (90, 70, 50))
    blocks = extract(words)
    vol(*words, "then", "world-mesh", "-o", "world.obj")
    positions, triangles, names = read_obj("world.obj")
    areas = np.linalg.norm(face_normals(positions, triangles), axis=1) / 2

    assert_closed(triangles)
    assert areas.min() > 0 and len(np.unique(positions, axis=0)) == len(positions)
    assert signed_volume(positions, triangles) == pytest.approx((blocks > 0).sum(), abs=1e-6)
    assert len(triangles) < areas.sum()
    for material, name in enumerate(["stone", "dirt", "grass", "sand"], 1):
        assert areas[names == name].sum() == count_faces(blocks, material)


def ball(radius, side=80):
    return radius - np.linalg.norm(np.indices((side,) * 3).T - (side - 1) / 2, axis=3)


def test_faces_are_merged():
    for side, triangles in (20, 12), (64, 6 * 4 * 2):
        write_nifti("cube.nii", np.ones((side,) * 3, np.uint8))
        info = vol_json("world-import", "cube.nii", "--level", 0.5, "then", "world-mesh",
                        "then", "info")
        assert info["triangles"] == triangles and info["boundary_edges"] == 0
        assert info["volume"] == pytest.approx(side ** 3)


@pytest.mark.parametrize("options, tolerance", [
    ([], 0.05), (["--lod", 1], 0.25), (["--lod", 3], 1.5),
    (["--lod-distance", 6, "--eye", "0,0,0"], 1.5)])
def test_a_smooth_ball_is_round(options, tolerance):
    vol(*describe("clouds", (80, 80, 80), radius=4), "then", "world-edit", "--brush", "dig",
        "--shape", "cube", "--points", "40,40,40", "--radius", 50, "then", "world-edit", "--brush",
        "add", "--points", "40,40,40", "--radius", 30, "then", "world-mesh", "--look", "smooth",
        "--corner", "0,0,0", "--size", "80,80,80", *options, "-o", "ball.obj")
    positions, triangles, _ = read_obj("ball.obj")
    assert_closed(triangles)
    assert abs(np.linalg.norm(positions - 40, axis=1) - 30).max() < tolerance
    assert signed_volume(positions, triangles) == pytest.approx(36000 * np.pi, rel=tolerance / 10)


@pytest.mark.parametrize("style", ["cubes", "smooth"])
def test_levels_of_detail_save_triangles_and_leave_no_cracks(style):
    def measure(*options):
        return vol_json(*describe("terrain", (64, 64, 96), scale=60, sea_level=0.5), "then",
                        "world-mesh", "--look", style, "--corner", "-75,-70,0",
                        "--size", "200,170,96", *options, "then", "info")

    fine, mixed = measure(), measure("--lod-distance", 12, "--eye", "0,0,60")
    assert fine["boundary_edges"] == mixed["boundary_edges"] == 0
    assert mixed["triangles"] < fine["triangles"] / 2
    assert mixed["volume"] == pytest.approx(fine["volume"], rel=0.05)


@pytest.mark.parametrize("style", ["cubes", "smooth"])
def test_a_thin_sea_bed_survives_the_coarsest_level(style):
    info = vol_json(*describe("island", (128, 128, 64)), "then", "world-mesh", "--look", style,
                    "--lod", 3, "then", "info")
    assert info["components"] == 1 and info["boundary_edges"] == 0
    assert (np.ptp(info["bounds"], axis=0)[:2] > 120).all()


def test_glb_has_the_palettes_materials():
    vol(*describe("caves", (64, 64, 64)), "then", "world-mesh", "-o", "caves.glb")
    content = Path("caves.glb").read_bytes()
    scene = json.loads(content[20:20 + int.from_bytes(content[12:16], "little")])
    materials = {material["name"]: material for material in scene["materials"]}
    assert sum(len(mesh["primitives"]) for mesh in scene["meshes"]) == len(materials) > 4
    assert min(materials["crystal"]["emissiveFactor"]) > 0
    assert np.argmax(materials["grass"]["pbrMetallicRoughness"]["baseColorFactor"][:3]) == 1
    assert vol_json("info", "caves.glb")["boundary_edges"] == 0


@pytest.mark.parametrize("style", ["cubes", "smooth"])
def test_a_scan_keeps_its_place_even_mirrored(style):
    affine = np.diag([-2.0, 2, 2, 1])
    affine[:3, 3] = 100, -20, 5
    write_nifti("ball.nii", ball(15, 40).astype(np.float32), affine=affine)
    info = vol_json("world-import", "ball.nii", "--level", 0, "then", "world-mesh",
                    "--look", style, "then", "info")
    assert info["volume"] == pytest.approx(36000 * np.pi, rel=0.02)
    np.testing.assert_allclose(np.mean(info["bounds"], axis=0), [61, 19, 44], atol=0.01)


def test_refusals():
    words = [*describe("terrain", (8, 8, 8)), "then", "world-mesh"]
    assert "Nothing is solid" in refusal(*words, "--corner", "0,0,100")
    assert "--lod-distance" in refusal(*words, "--eye", "0,0,0", status=2)
    assert "smaller box" in refusal(*words, "--size", "1000000,1000000,64", status=2)
