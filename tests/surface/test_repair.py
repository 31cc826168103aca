"""Filling holes, removing parts, orienting, and the way from a CT to a print."""
import numpy as np
import pytest

from harness import DATA, ROOT, needs_data, refusal, vol, vol_json, write_nifti
from meshes import assert_closed_and_manifold, face_normals
from shapes import Mesh, cube, edit, join, make, sheet, sphere, write_obj

RECIPE = ROOT / "data/recipes/ct-to-stl.vol"


def without(mesh, is_cut):
    triangles = mesh.triangles[~is_cut(*mesh.positions[mesh.triangles].mean(1).T)]
    used, numbers = np.unique(triangles, return_inverse=True)
    return Mesh(mesh.positions[used], numbers.reshape(-1, 3))


def test_holes_are_closed_up_to_a_perimeter():
    mesh = without(sphere(2000), lambda x, y, z: (z > 0.5) | (z < -0.95))
    result = edit("fill-mesh-holes", mesh)
    assert_closed_and_manifold(*result)
    np.testing.assert_array_equal(result.triangles[:len(mesh.triangles)], mesh.triangles)
    # The rims are jagged by half a triangle.
    least, most = (np.pi * (4 / 3 - sum(height**2 * (1 - height / 3) for height in heights))
                   for heights in [(0.55, 0.07), (0.45, 0.03)])
    assert least < result.volume < most
    assert vol_json("mesh-quality", "out.ply")["self_intersections"] == 0
    assert edit("fill-mesh-holes", mesh, "--perimeter", 4).euler == 1


@pytest.mark.parametrize("size", [12, 72])
def test_a_flat_hole_with_bays_is_covered_once(size):
    def is_in_comb(x, y, z):
        x, y = x * 12 / size, y * 12 / size
        return (abs(x - 6) < 5) & (abs(y - 6) < 5) & ((y < 3) | (x % 4 > 1) & (x % 4 < 3))

    mesh = without(sheet(size), is_in_comb)
    apron = len(mesh.positions)
    rim = [side for side in mesh.sides if (mesh.positions[side, :2] % size == 0).all(0).any()
           and np.ptp(mesh.positions[side], axis=0).sum() == 1]
    tent = Mesh(np.vstack([mesh.positions, [size / 2, size / 2, -size]]),
                np.vstack([mesh.triangles, [(end, start, apron) for start, end in rim]]))
    result = edit("fill-mesh-holes", tent)

    assert_closed_and_manifold(*result)
    patch = face_normals(*result)[len(tent.triangles):, 2]
    assert patch.min() > 0 and patch.sum() / 2 == size**2 - mesh.area


@pytest.mark.parametrize("seed", range(4))
def test_holes_that_touch_are_closed(seed):
    random = np.random.default_rng(seed)
    mesh = without(sphere(), lambda x, y, z: random.random(len(x)) < 0.08)
    edit("fill-mesh-holes", mesh.parted() if seed % 2 else mesh)
    report = vol_json("mesh-quality", "out.ply")
    assert report["watertight"] and report["oriented"] and report["nonmanifold_edges"] == 0
    assert report["volume"] == pytest.approx(sphere().volume, rel=1e-3)


@needs_data
@pytest.mark.parametrize("name", ["stanford-bunny.obj", "bunny.ply"])
def test_the_bunny_is_closed(name):
    report = vol_json("fill-mesh-holes", DATA / "mesh" / name, "then", "mesh-quality")
    assert report["watertight"] and report["boundary_edges"] == 0 and report["volume"] > 0


@pytest.mark.parametrize("words, sizes", [
    ([], [3, 20]), (["--fraction", 0], [1, 3, 20]), (["--count", 1], [20]),
    (["--count", 3], [1, 3, 20]), (["--area", 24], [1, 3, 20]), (["--area", 25], [3, 20])])
def test_small_parts_go(words, sizes):
    cubes = join(*(cube().moved(size, 5 * size) for size in (3, 1, 20)))
    result = edit("remove-small-parts", cubes.parted(), *words)
    assert result.volume == pytest.approx(sum(8 * size**3 for size in sizes))
    assert len(result.positions) == 36 * len(sizes)


def test_removing_every_part_is_refused():
    write_obj("in.obj", cube())
    assert "area of 24" in refusal("remove-small-parts", "in.obj", "--area", 30, "-o", "x.ply")


@pytest.mark.parametrize("seed", range(3))
def test_bodies_face_out_and_cavities_in(seed):
    body, cavity, kernel, poking = sphere().moved(9), cube().moved(4), sphere(50), cube()
    dome = without(sphere().moved(3, 20), lambda x, y, z: z < 20)
    mesh = join(body, cavity.turned(), kernel, poking.moved(1.5, [8.5, 0, 0]), dome)
    spoiled = mesh.turned(np.random.default_rng(seed).random(len(mesh.triangles)) < seed / 2)
    np.testing.assert_array_equal(edit("orient-mesh", spoiled).triangles, mesh.triangles)


def test_a_flat_sheet_goes_with_most_of_its_triangles():
    for mesh in sheet(4), sheet(4).turned():
        np.testing.assert_array_equal(edit("orient-mesh", mesh.turned([0, 5])).triangles,
                                      mesh.triangles)


def test_a_moebius_strip_is_reported():
    turns = np.arange(5) * 2 * np.pi / 5
    write_obj("in.obj", Mesh(np.column_stack([np.cos(turns), np.sin(turns), np.arange(5) % 2]),
                             (np.arange(5)[:, None] + [0, 1, 2]) % 5))
    assert "one side" in vol("orient-mesh", "in.obj", "-o", "out.ply").stderr


@needs_data
def test_both_bodies_of_a_muddled_sample_are_mended():
    mesh = make("orient-mesh", DATA / "mesh/multibody.stl")
    assert_closed_and_manifold(*mesh)
    assert mesh.volume == pytest.approx(0.001471 + 0.005952, rel=1e-3)  # their convex hulls


def print_from(scan, *words):
    vol("run", RECIPE, scan, *words, "-o", "print.stl")
    report = vol_json("mesh-quality", "print.stl")
    assert report["watertight"] and report["manifold"] and report["oriented"]
    assert [report[count] for count in ("components", "self_intersections",
                                        "zero_area_triangles")] == [1, 0, 0]
    return report


def test_a_noisy_bone_becomes_one_solid():
    x, y, z = np.indices((60, 60, 24)) * np.reshape([0.8, 0.8, 1.5], (3, 1, 1, 1))
    radius = np.hypot(x - 24, y - 24)
    scan = np.select([radius < 8, radius < 14, radius < 22], [0, 600, 0], -1000)
    scan[:3, :3, 5:8] = 2000
    scan = scan + np.random.default_rng(5).normal(0, 40, scan.shape)
    report = print_from(write_nifti("ct.nii", scan.astype(np.int16), (0.8, 0.8, 1.5)))
    assert report["volume"] == pytest.approx(((radius >= 8) & (radius < 14)).sum() * 0.96, rel=0.02)
    assert report["euler_number"] == 0


@needs_data
@pytest.mark.parametrize("scan, words", [("dicom/ct_head", ["--level", 1300]),
                                         ("metaimage/3DCT_lung_baseline_small.mha", [])])
def test_real_scans_become_printable(scan, words):
    assert print_from(DATA / scan, *words)["volume"] > 10000


@pytest.mark.parametrize("words", [
    ["smooth-mesh", "--avoid-intersections"], ["subdivide"], ["simplify", "--triangles", 1],
    ["simplify", "--error", 2, "--avoid-intersections"], ["fill-mesh-holes"], ["orient-mesh"],
    ["remove-small-parts"], ["convex-hull"], ["k-dop"]])
def test_a_heap_of_doubled_flat_and_void_triangles_is_worked_on(words):
    random = np.random.default_rng(9)
    heap = join(*(Mesh(random.integers(0, 3, (count, 3)) + 4.0 * count,
                       random.integers(0, count, (2 * count, 3))) for count in range(1, 25)))
    result = edit(words[0], heap, *words[1:])
    assert len(result.triangles) > 0 and result.triangles.max() < len(result.positions)
    assert np.abs(result.positions - 50).max() < 52
    assert vol_json("mesh-quality", "out.ply", "--reference", "in.obj")["max_to_reference"] < 5


@pytest.mark.parametrize("words, report", [
    (["fill-mesh-holes", "--perimeter", 30],
     {"holes_filled": 1, "holes_left": 1, "triangles_added": 1}),
    (["remove-small-parts", "--count", 1], {"parts_kept": 1, "parts_removed": 1}),
    (["orient-mesh"], {"triangles_turned": 2})])
def test_a_repair_says_what_it_did(words, report):
    lidless = Mesh(cube().positions, cube().triangles[1:])
    write_obj("in.obj", join(lidless.moved(10), lidless.turned([3, 7]).moved(1, 50)))
    assert vol_json(words[0], "in.obj", *words[1:], "-o", "out.ply") == report
