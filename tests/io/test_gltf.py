"""glTF as other programs write it. Writing is tested with the other mesh formats."""
import base64
import json
import urllib.parse
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from harness import refusal, vol, vol_json
from shapes import cube, make, read_elements

CUBE = cube()


def make_document():
    """A cube whose positions are normalised shorts with a stride, and whose indices are bytes."""
    positions = np.pad(CUBE.positions * 32767, [(0, 0), (0, 1)]).astype("<i2").tobytes()
    data = base64.b64encode(positions + CUBE.triangles.astype("u1").tobytes()).decode()
    return {
        "asset": {"version": "2.0"},
        "extensionsRequired": ["KHR_mesh_quantization"],
        "buffers": [{"byteLength": 100, "uri": "data:application/octet-stream;base64," + data}],
        "bufferViews": [{"buffer": 0, "byteLength": 64, "byteStride": 8},
                        {"buffer": 0, "byteOffset": 64, "byteLength": 36}],
        "accessors": [
            {"bufferView": 0, "componentType": 5122, "normalized": True, "count": 8,
             "type": "VEC3"},
            {"bufferView": 1, "componentType": 5121, "count": 36, "type": "SCALAR"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
    }


def add_accessor(document, rows, dtype="<f4"):
    rows = np.array(rows, dtype).reshape(len(rows), -1)
    uri = "data:application/gltf-buffer," + urllib.parse.quote(rows.tobytes())
    document["buffers"].append({"byteLength": rows.nbytes, "uri": uri})
    document["bufferViews"].append({"buffer": len(document["buffers"]) - 1,
                                    "byteLength": rows.nbytes})
    document["accessors"].append({
        "bufferView": len(document["bufferViews"]) - 1, "count": len(rows),
        "componentType": {"<f4": 5126, "u1": 5121}[dtype],
        "type": {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[rows.shape[1]]})
    return len(document["accessors"]) - 1


def get_primitive(document):
    return document["meshes"][0]["primitives"][0]


def save(document):
    Path("in.gltf").write_text(json.dumps(document))
    return "in.gltf"


def test_nodes_are_flattened_and_mirrors_stay_outward():
    turn = Rotation.from_rotvec([0.3, -0.8, 0.5])
    document = make_document()
    document["nodes"] = [
        {"children": [1], "mesh": 0, "translation": [1, 2, 3], "rotation": list(turn.as_quat())},
        {"mesh": 0, "matrix": [-2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 3, 0, 10, 0, 0, 1]},
        {"mesh": 0}]
    mesh = make("convert", save(document))
    both = np.vstack([CUBE.positions, CUBE.positions * [-2, 1, 3] + [10, 0, 0]])
    np.testing.assert_allclose(mesh.positions, turn.apply(both) + [1, 2, 3], atol=1e-5)
    assert mesh.volume == pytest.approx(8 + 48)


@pytest.mark.parametrize("mode, triangles", [(5, [[0, 1, 2], [1, 3, 2]]),
                                             (6, [[0, 1, 2], [0, 2, 3]])])
def test_strips_and_fans(mode, triangles):
    document = make_document()
    document["accessors"][0]["count"] = 4
    document["meshes"][0]["primitives"] = [{"attributes": {"POSITION": 0}, "mode": mode}]
    assert make("convert", save(document)).triangles.tolist() == triangles


def test_a_sparse_accessor_changes_its_items():
    document = make_document()
    document["accessors"][0]["sparse"] = {
        "count": 1, "indices": {"bufferView": 1, "componentType": 5121},
        "values": {"bufferView": 0, "byteOffset": 2}}
    assert [-1, -1, 0] in make("convert", save(document)).positions.tolist()


def test_points_make_a_cloud():
    document = make_document()
    document["meshes"][0]["primitives"] = [{"attributes": {"POSITION": 0}, "mode": 0}]
    assert vol_json("info", save(document))["count"] == 8


def test_points_follow_their_indices():
    document = make_document()
    get_primitive(document).update(mode=0, indices=add_accessor(document, [7, 3], "u1"))
    assert vol_json("info", save(document))["bounds"] == [[-1, 1, 1], [1, 1, 1]]


def test_primitives_take_only_their_own_of_the_vertices_that_they_share():
    document = make_document()
    document["meshes"][0]["primitives"] = [
        {"attributes": {"POSITION": 0}, "indices": add_accessor(document, corners, "u1")}
        for corners in CUBE.triangles[:2]]
    mesh = make("convert", save(document))
    assert np.array_equal(mesh.positions[mesh.triangles], CUBE.positions[CUBE.triangles[:2]])
    assert len(mesh.positions) == len(np.unique(CUBE.triangles[:2]))


def test_what_has_no_surface_is_passed_over():
    document = make_document()
    document["meshes"][0]["primitives"] += [{"attributes": {"NORMAL": 0}, "indices": 1},
                                            {"attributes": {"POSITION": 0}, "mode": 1}]
    result = vol("info", save(document), "--json")
    assert json.loads(result.stdout)["triangles"] == 12 and "Lines are left out" in result.stderr


@pytest.mark.parametrize("weights, scale", [(None, 1.5), ([2, 1], 3)])
def test_morph_targets_take_the_nodes_weights_or_else_the_meshs(weights, scale):
    """The second target has no view, and so is all zeros."""
    document = make_document()
    document["accessors"].append({"componentType": 5126, "count": 8, "type": "VEC3"})
    get_primitive(document)["targets"] = [{"POSITION": 0}, {"POSITION": 2}]
    document["meshes"][0]["weights"] = [0.5, 1]
    document["nodes"][0].update({"weights": weights} if weights else {})
    assert np.array_equal(make("convert", save(document)).positions, scale * CUBE.positions)


def test_a_skin_follows_its_joints_and_not_its_node():
    document = make_document()
    share = (CUBE.positions[:, 2:] + 1) / 4
    inverse = np.eye(4)
    inverse[:3, 3] = [0, 0, -1]
    get_primitive(document)["attributes"].update(
        JOINTS_0=add_accessor(document, [[0, 1, 0, 0]] * 8, "u1"),
        WEIGHTS_0=add_accessor(document, np.hstack([1 - share, share, 0 * share, 0 * share])))
    document["skins"] = [{"joints": [1, 2],
                          "inverseBindMatrices": add_accessor(document, [np.eye(4), inverse.T])}]
    document["nodes"] = [{"mesh": 0, "skin": 0, "scale": [-9, 9, 9]},
                         {"translation": [5, 0, 0], "children": [2]}, {"scale": [3, 3, 3]}]
    document["scenes"][0]["nodes"] = [0, 1]
    mesh = make("convert", save(document))
    wanted = (1 - share) * CUBE.positions + share * 3 * (CUBE.positions - [0, 0, 1]) + [5, 0, 0]
    assert np.array_equal(mesh.positions, wanted) and mesh.volume > 0


def test_normals_stay_outward_under_a_stretch_and_a_mirror():
    document = make_document()
    get_primitive(document)["attributes"]["NORMAL"] = 0
    document["nodes"][0]["scale"] = [-1, 2, 2]
    make("convert", save(document))
    np.testing.assert_allclose(read_elements("out.ply")[0][["nx", "ny", "nz"]].tolist(),
                               CUBE.positions * [-2, 1, 1] / 6**0.5, rtol=1e-6)


@pytest.mark.parametrize("mode, alpha", [("OPAQUE", 255), ("BLEND", 51)])
def test_opacity_counts_only_where_a_material_blends(mode, alpha):
    document = make_document()
    get_primitive(document)["material"] = 0
    document["materials"] = [{"alphaMode": mode,
                              "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.2]}}]
    make("convert", save(document))
    assert (read_elements("out.ply")[1]["alpha"] == alpha).all()


@pytest.mark.parametrize("alpha, mode", [(1, None), (0.5, "BLEND")])
def test_translucent_vertices_are_written_to_blend(alpha, mode):
    document = make_document()
    colours = add_accessor(document, [[1, 0, 0, alpha]] * 8)
    get_primitive(document)["attributes"]["COLOR_0"] = colours
    vol("convert", save(document), "-o", "out.gltf")
    assert json.loads(Path("out.gltf").read_text())["materials"][0].get("alphaMode") == mode


@pytest.mark.parametrize("part, name, value, message", [
    ("accessors", "count", 7, "vertex index out of range"),
    ("accessors", "count", 4e9, "cut short"),
    ("accessors", "bufferView", 2, "out of range"),
    ("accessors", "type", "VEC2", "wrong type"),
    ("bufferViews", "byteOffset", 40, "cut short"),
    ("buffers", "uri", "lost.bin", "not beside it"),
    ("nodes", "children", [0], "its own child"),
    ("scenes", "nodes", [0, 0], "two parents"),
    ("accessors", "sparse", {"count": 2, "indices": {"bufferView": 0, "componentType": 5121},
                             "values": {"bufferView": 0}}, "out of order"),
    ("nodes", "mesh", -1, "out of range"),
])
def test_faults_are_named(part, name, value, message):
    document = make_document()
    document[part][0][name] = value
    assert message in refusal("info", save(document))


def test_compression_is_refused_by_name():
    document = {**make_document(), "extensionsRequired": ["KHR_draco_mesh_compression"]}
    assert "KHR_draco_mesh_compression" in refusal("info", save(document))


def test_a_later_version_is_read_unless_it_says_otherwise():
    assert vol_json("info", save({**make_document(), "asset": {"version": "2.1"}}))["area"] == 24
    document = {**make_document(), "asset": {"version": "2.1", "minVersion": "2.1"}}
    assert "glTF 2.1" in refusal("info", save(document))
