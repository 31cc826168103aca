import json
import struct
from pathlib import Path

import numpy as np
import pytest

from harness import DATA, expected, refusal, vol, vol_json, write_nifti
from meshes import read_with_assimp, signed_volume
from shapes import read_elements

SAMPLES = {name: entry for name, entry in expected().items()
           if entry["type"] == "mesh" or name.endswith(".xyz")}

CORNERS = [(x, y, z) for z in (0, 3) for y in (0, 2) for x in (0, 1)]
QUADS = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]


def lines(form, rows):
    return "".join(form.format(*row) + "\n" for row in rows)


def ply_header(form):
    return (f"ply\nformat {form} 1.0\nelement vertex 8\nproperty double x\nproperty float y\n"
            "property short z\nelement face 6\nproperty list uchar int vertex_index\nend_header\n")


BOXES = {
    "text.ply": (ply_header("ascii") + lines("{} {} {}", CORNERS) + lines("4 {} {} {} {}", QUADS))
    .replace("\n", "\r\n").encode(),
    "big.ply": ply_header("binary_big_endian").encode()
    + b"".join(struct.pack(">dfh", *corner) for corner in CORNERS)
    + b"".join(struct.pack(">B4i", 4, *quad) for quad in QUADS),
    "relative.obj": (lines("v {} {} {}", CORNERS)
                     + lines("f {}/1 {}/1 {}/1 {}/1", np.array(QUADS) - 8)).encode(),
    "text.stl": ("SOLID vertex test\n" + lines(
        "facet normal 0 0 0 outer loop" + " vertex {} {} {}" * 3 + " endloop endfacet",
        [sum((CORNERS[quad[i]] for i in half), ()) for quad in QUADS
         for half in ((0, 1, 2), (0, 2, 3))]) + "endsolid\n").encode(),
}


@pytest.mark.parametrize("name", BOXES)
@pytest.mark.parametrize("copy", ["copy.stl", "copy.ply", "copy.obj", "copy.glb", "copy.gii"])
def test_a_box_survives_every_format(name, copy):
    Path(name).write_bytes(BOXES[name])
    vol("convert", name, "-o", copy)
    info = vol_json("info", copy)
    assert [info[key] for key in ("vertices", "triangles", "area", "volume", "boundary_edges")] == \
        pytest.approx([8, 12, 22, 6, 0])


@pytest.mark.parametrize("name", BOXES)
def test_a_cut_file_is_refused(name):
    Path(name).write_bytes(BOXES[name][:-12])
    assert "cut short" in refusal("info", name)


@pytest.mark.parametrize("name", ["a.stl", "a.ply", "a.obj", "a.glb", "a.gltf", "a.gii"])
def test_our_own_files_are_refused_wherever_they_are_cut(name):
    Path("in.ply").write_bytes(BOXES["big.ply"])
    vol("convert", "in.ply", "-o", name)
    whole = Path(name).read_bytes()
    for length in range(len(whole) - 4, len(whole) // 2, -len(whole) // 15):
        Path(name).write_bytes(whole[:length])
        message = refusal("info", name)
        assert "cut short" in message or "no vertices" in message


@pytest.mark.parametrize("face", ["1 2 4", "1 2 0", "1 2 -4", "1/1 2/1 3/2", "1//1 2//1 3//2"])
def test_an_index_out_of_range_is_refused(face):
    Path("bad.obj").write_text(f"v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvn 0 0 1\nf {face}\n")
    assert "out of range" in refusal("info", "bad.obj")


@pytest.mark.parametrize("start", range(8))
def test_a_concave_face_is_covered_once(start):
    outline = [(0, 0), (3, 0), (3, 2), (2, 2), (2, 1), (1, 1), (1, 2), (0, 2)]
    face = np.roll(np.arange(1, 9), start)
    Path("u.obj").write_text(lines("v {} 7 {}", outline)
                             + "f {} {} {} \\\n {} {} {} {} {}\n".format(*face))
    assert vol_json("info", "u.obj")["area"] == pytest.approx(5)


def test_a_comb_of_many_teeth_is_covered_once():
    teeth = [corner for x in range(0, 1000, 2)
             for corner in [(x, 2), (x + 1, 2), (x + 1, 1), (x + 2, 1)]]
    outline = [(1000, 0), (0, 0), *teeth]
    Path("comb.obj").write_text(lines("v {} {} 0", outline)
                                + "f " + " ".join(map(str, range(1, len(outline) + 1))))
    assert vol_json("info", "comb.obj")["area"] == 1500


def write_cloud(rows, properties):
    Path("in.ply").write_text(
        f"ply\nformat ascii 1.0\nelement vertex {len(rows)}\n"
        + lines("property {} {}", [("float", axis) for axis in "xyz"] + properties)
        + "end_header\n" + "\n".join(rows))
    return "in.ply"


@pytest.mark.parametrize("kind, colours", [
    ("float", ["0.004 0 0.004", "1 0.2 0"]), ("float", ["1 0 1", "255 51 0"]),
    ("ushort", ["1 0 1", "255 51 0"]), ("ushort", ["255 0 255", "65535 13107 0"]),
    ("obj", ["1 0 1", "255 51 0"]),
])
def test_the_range_of_colours_is_judged_over_the_whole_file(kind, colours):
    rows = [f"{x} 0 0 {colour}" for x, colour in enumerate(colours)]
    Path("in.obj").write_text(lines("v {}", zip(rows)))
    write_cloud(rows, [(kind, band) for band in ("red", "green", "blue")])
    vol("convert", "in.obj" if kind == "obj" else "in.ply", "-o", "out.xyz")
    assert np.loadtxt("out.xyz")[:, 3:].tolist() == [[1, 0, 1], [255, 51, 0]]


def test_vertices_without_a_colour_are_white_among_others():
    Path("in.obj").write_text("v 0 0 0\nv 1 0 0 1 0 0\nv 0 1 0\nf 1 2 3\n")
    vol("convert", "in.obj", "-o", "out.ply")
    assert read_elements("out.ply")[0]["green"].tolist() == [255, 0, 255]


def test_points_with_no_place_are_left_out():
    write_cloud(["nan nan nan 1 1 1", "1 2 3 4 5 6", "0 inf 0 1 1 1"],
                [("uchar", band) for band in ("red", "green", "blue")])
    assert "left out: 2" in vol("convert", "in.ply", "-o", "out.xyz").stderr
    assert Path("out.xyz").read_text() == "1 2 3 4 5 6\n"


@pytest.mark.parametrize("text", [
    "v nan 0 0\nv 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\nf 2 3 4 5\n",
    "v 0 0 0# first\nv 2 0 0\nv 2 1 0\nv 0 1 0\nvn -1.#IND00 1.#QNAN0 0\nf 1//1 2//1 3//1 4//1\n",
    "# Vertices: 4\n# Faces: 2\nv\t0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\nf 1 2 3 4\n\0",
])
def test_obj_as_programs_write_it(text):
    Path("in.obj").write_text(text)
    info = vol_json("info", "in.obj")
    assert (info["area"], info["bounds"]) == (2, [[0, 0, 0], [2, 1, 0]])


@pytest.mark.parametrize("text, message", [
    (b"v 0 0 0\nv 1 0 0\nv nan 1 0\nf 1 2 3\n", "Vertex 3 is not at a finite position"),
    (BOXES["relative.obj"][:-40] + bytes(40), "damaged"),
    (BOXES["relative.obj"].decode().encode("utf-16"), "UTF-8"),
], ids=["nan", "zeros", "utf-16"])
def test_a_damaged_obj_is_refused(text, message):
    Path("bad.obj").write_bytes(text)
    assert message in refusal("info", "bad.obj")


@pytest.mark.parametrize("old, new", [(b"endsolid", b"endsolid Solid vertex 1"), (b"\n", b" "),
                                      (b" vertex test", b""), (b"vertex ", b"vertex\n")])
def test_the_names_and_lines_of_a_text_stl_do_not_matter(old, new):
    Path("in.stl").write_bytes(BOXES["text.stl"].replace(old, new))
    assert vol_json("info", "in.stl")["volume"] == pytest.approx(6)


@pytest.mark.parametrize("count, triangles, warning", [(0, 12, ""), (10, 10, "100 B after them")])
def test_a_binary_stl_that_miscounts_loses_nothing_unsaid(count, triangles, warning):
    Path("in.stl").write_bytes(BOXES["text.stl"])
    vol("convert", "in.stl", "-o", "binary.stl")
    facets = Path("binary.stl").read_bytes()[84:]
    Path("in.stl").write_bytes(b"solid".ljust(80) + struct.pack("<I", count) + facets)
    result = vol("info", "in.stl", "--json")
    assert json.loads(result.stdout)["triangles"] == triangles and warning in result.stderr


def test_one_far_point_costs_the_others_no_digits():
    Path("in.xyz").write_text("-1e+30 0 0\n0.123456789 2.5 3\n")
    vol("convert", "in.xyz", "-o", "out.xyz")
    assert np.array_equal(np.loadtxt("out.xyz"), np.loadtxt("in.xyz"))


@pytest.mark.parametrize("old, new, message", [(b"vertex_index", b"corners", "no list named"),
                                               (b"face 6", b"face 5", "more numbers"),
                                               (b"format", b"comment", "gives the format"),
                                               (b"short z", b"short h", "x, y or z")])
def test_a_ply_header_that_does_not_fit_is_refused(old, new, message):
    Path("bad.ply").write_bytes(BOXES["text.ply"].replace(old, new))
    assert message in refusal("info", "bad.ply")


def test_ply_strips_keep_facing_outward():
    strips = [index for a, b, c, d in QUADS for index in (a, b, d, c, -1)]
    Path("strips.ply").write_text(ply_header("ascii").replace("face 6", "tristrips 1")
                                  + lines("{} {} {}", CORNERS) + " ".join(map(str, [30, *strips])))
    assert vol_json("info", "strips.ply")["volume"] == pytest.approx(6)


@pytest.mark.parametrize("name", ["out.stl", "out.ply", "out.obj", "out.glb", "out.gltf"])
@pytest.mark.parametrize("space, bounds", [("ras", [[0, 0, 0], [1, 2, 3]]),
                                           ("lps", [[-1, -2, 0], [0, 0, 3]]),
                                           ("y-up", [[0, 0, -2], [1, 3, 0]])])
def test_another_reader_finds_the_axes_that_were_asked_for(name, space, bounds):
    Path("in.ply").write_bytes(BOXES["big.ply"])
    vol("convert", "in.ply", "--mesh-space", space, "-o", name)
    positions, triangles = read_with_assimp(name)
    assert [positions.min(0).tolist(), positions.max(0).tolist()] == bounds
    assert signed_volume(positions, triangles) == pytest.approx(6)
    assert vol_json("info", name)["bounds"] == [[0, 0, 0], [1, 2, 3]]


def test_a_file_with_no_mark_can_be_read_as_lps():
    Path("in.stl").write_bytes(BOXES["text.stl"])
    info = vol_json("info", "in.stl", "--mesh-input-space", "lps")
    assert (info["bounds"], info["space"]) == ([[-1, -2, 0], [0, 0, 3]], "scanner")


def test_slicers_lps_is_turned_to_ras():
    Path("lps.obj").write_bytes(b"# 3D Slicer output. SPACE=LPS\n" + BOXES["relative.obj"])
    info = vol_json("info", "lps.obj")
    assert (info["bounds"], info["volume"]) == ([[-1, -2, 0], [0, 0, 3]], pytest.approx(6))


@pytest.mark.parametrize("name", ["out.ply", "out.obj", "out.glb", "out.gii"])
def test_history_and_space_are_kept(name):
    vol("isosurface", write_nifti("in.nii", np.ones((2, 2, 2))), "--level", 1, "-o", name)
    assert "isosurface --level 1" in vol("history", name).stdout
    assert b"SPACE=RAS" in Path(name).read_bytes()[:200]


@pytest.mark.parametrize("text", [
    "1.5 2 3\n4 5.5 6 255\n",
    "\ufeffScan of a wall\r\n\r\nX,Y,Z\r\n1.5,2,3\r\n,,\r\n4,5.5,6\r\n",
    "x;y;z\n1,5;2;3\n4;5,5;6\n",
    "1,5\t2\t3\n4\t5,5\t6",
])
def test_points_as_people_save_them(text):
    Path("in.xyz").write_text(text)
    assert vol_json("info", "in.xyz")["bounds"] == [[1.5, 2, 3], [4, 5.5, 6]]


@pytest.mark.parametrize("name", SAMPLES)
def test_samples(name):
    entry = SAMPLES[name]
    info = vol_json("info", DATA / name)
    np.testing.assert_allclose(info["bounds"], entry["bounds"], rtol=0, atol=1e-5)
    if entry["type"] == "points":
        assert info["count"] == entry["count"]
        np.testing.assert_allclose(info["centroid"], entry["centroid"], rtol=0, atol=1e-5)
        return

    assert (info["triangles"], info["vertices"]) == (entry["triangles"], entry["unique_vertices"])
    assert info["textured"] == entry["textured"]
    assert info["area"] == pytest.approx(entry["area"], rel=1e-5)
    assert (info["boundary_edges"] + info["nonmanifold_edges"] == 0) == entry["watertight"]
    if entry["watertight"]:
        assert info["volume"] == pytest.approx(entry["volume"], rel=1e-5)
