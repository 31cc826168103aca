"""MagicaVoxel files, against the sample answers and against files that are packed here."""
import struct
from pathlib import Path

import numpy as np
import pytest

from harness import DATA, expected, needs_data, read_nifti, vol, vol_json, write_nifti
from worlds import cheap_refusal, meadow

SAMPLES = {name: entry for name, entry in expected().items() if name.endswith(".vox")}


def ints(*values):
    return struct.pack(f"<{len(values)}i", *values)


def fields(**pairs):
    texts = [text.encode() for pair in pairs.items() for text in pair]
    return ints(len(pairs)) + b"".join(ints(len(text)) + text for text in texts)


def chunk(name, content):
    return name + ints(len(content), 0) + content


def model(size, *voxels):
    return chunk(b"SIZE", ints(*size)) + chunk(b"XYZI", ints(len(voxels)) + bytes(sum(voxels, ())))


def transform(node, child, layer=-1, **frame):
    return chunk(b"nTRN", ints(node, 0, child, -1, layer, 1) + fields(**frame))


def shape(node, index):
    return chunk(b"nSHP", ints(node, 0, 1, index, 0))


def copies(doublings):
    """A scene of 2 ** doublings copies of the first model."""
    return b"".join(chunk(b"nGRP", ints(node, 0, 2, node + 1, node + 1))
                    for node in range(doublings)) + shape(doublings, 0)


def pack(*chunks):
    body = b"".join(chunks)
    Path("in.vox").write_bytes(b"VOX " + ints(150) + b"MAIN" + ints(0, len(body)) + body)
    return "in.vox"


def chunks_of(path, name):
    data, at = Path(path).read_bytes(), 20
    assert struct.unpack_from("<i", data, 16) == (len(data) - at,)
    while at < len(data):
        length, = struct.unpack_from("<i", data, at + 4)
        if data[at:at + 4] == name:
            yield data[at + 12:at + 12 + length]
        at += 12 + length


def voxels_of(path, *words):
    """From a block's coordinates to its palette index."""
    affine = np.array(vol_json("convert", path, *words, "-o", "out.nii")["affine"])
    values = read_nifti("out.nii")
    blocks = (np.argwhere(values) + affine[:3, 3] - 0.5).astype(int)
    return dict(zip(map(tuple, blocks.tolist()), values[values > 0].tolist()))


def colours_of(path):
    vol("convert", path, "-o", "copy.vox")
    return np.roll(np.frombuffer(next(chunks_of("copy.vox", b"RGBA")), np.uint8).reshape(-1, 4),
                   1, 0)


@needs_data
@pytest.mark.parametrize("name", SAMPLES)
def test_samples(name):
    entry, path, models = SAMPLES[name], DATA / name, []
    info = vol_json("info", path)
    assert all(info[key] == entry[key] for key in ("version", "model_count", "voxels"))

    for index, answer in enumerate(entry["models"]):
        vol("convert", path, "--vox-model", index, "-o", "model.nii")
        models.append(values := read_nifti("model.nii"))
        at, solid = np.argwhere(values), np.pad(values > 0, 1)
        assert answer == dict(
            shape=list(values.shape), voxels=len(at), volume=len(at),
            bounds=[at.min(0).tolist(), at.max(0).tolist()],
            colours_used=len(np.unique(values[values > 0])),
            area=sum(np.diff(solid, axis=axis).sum() for axis in range(3)))
    for probe in entry["probes"]:
        assert models[probe["model"]][tuple(probe["index"])] == probe["value"]
        assert colours_of(path)[probe["value"]].tolist() == probe["rgba"]

    scene = {}
    for instance in entry["instances"] or []:
        values = models[instance["model"]]
        centres = np.argwhere(values) + 0.5 - np.array(values.shape) // 2
        blocks = np.floor(centres @ np.transpose(instance["rotation"]) + instance["translation"])
        scene.update(zip(map(tuple, blocks.astype(int).tolist()), values[values > 0].tolist()))
    assert not scene or voxels_of(path, "--vox-hidden") == scene
    colours_of(path)
    assert voxels_of("copy.vox") == voxels_of(path)


def test_nested_moves_and_hidden_layers():
    # 17 turns x into y. The parent turns its child's translation too.
    path = pack(model((4, 2, 2), (3, 1, 0, 7)), transform(0, 1, _r="17", _t="100 0 0"),
                chunk(b"nGRP", ints(1, 0, 2, 2, 4)), transform(2, 3, _t="10 0 -5"), shape(3, 0),
                transform(4, 3, layer=2),
                chunk(b"LAYR", ints(2) + fields(_hidden="1") + ints(-1)), chunk(b"rCAM", b"new"))
    assert voxels_of(path) == {(99, 11, -6): 7}
    assert voxels_of(path, "--vox-hidden") == {(99, 11, -6): 7, (99, 1, -1): 7}
    assert "--vox-hidden" in vol("info", path).stderr


def test_the_default_palette_and_lamps():
    path = pack(model((3, 1, 1), (0, 0, 0, 9)),
                chunk(b"MATL", ints(9) + fields(_type="_emit", _emit="0.6")))
    assert colours_of(path)[[1, 2, 7, 37, 215, 216, 235, 236, 255], :3].tolist() == [
        [255, 255, 255], [255, 255, 204], [255, 204, 255], [204, 255, 255], [0, 0, 51],
        [238, 0, 0], [0, 17, 0], [0, 0, 238], [17, 17, 17]]
    vol("world-extract", "copy.vox", "--channel", "lamplight", "-o", "light.nii")
    assert read_nifti("light.nii").ravel().tolist() == [9, 8, 7]


def test_a_large_volume_is_split_and_comes_back_whole():
    values = np.random.default_rng(1).integers(0, 256, (801, 3, 259), np.uint8)
    values[256:512] = 0
    vol("convert", write_nifti("in.nii", values), "-o", "big.vox")
    assert [struct.unpack("<3i", size) for size in chunks_of("big.vox", b"SIZE")] == [
        (x, 3, z) for z in (256, 3) for x in (256, 256, 33)]
    vol("convert", "big.vox", "-o", "out.nii")
    np.testing.assert_array_equal(read_nifti("out.nii"), values)


def test_a_world_keeps_its_place_and_materials():
    vol("world-edit", meadow("9,9,9"), "--brush", "add", "--points", "-2,0,4", "--material",
        "brick", "--radius", 3, "-o", "w.volworld")
    vol("convert", "w.volworld", "-o", "w.vox")
    vol("world-extract", "w.volworld", "--channel", "material", "-o", "w.nrrd")
    assert voxels_of("w.vox") == voxels_of("w.nrrd")


@pytest.mark.parametrize("chunks, message", [
    ([], "no model"),
    ([model((2, 2, 2), (2, 0, 0, 1))], "outside its model"),
    ([model((2**30, 2, 2))], "1 to 256"),
    ([chunk(b"SIZE", ints(1, 1, 1)), chunk(b"XYZI", ints(2**30))], "shorter"),
    ([model((1, 1, 1))[:-2]], "ends after the file"),
    ([model((1, 1, 1)), transform(0, 0)], "holds itself"),
    ([model((1, 1, 1)), transform(0, 1), shape(1, 1)], "missing"),
    ([model((1, 1, 1)), transform(0, 1, _r="0"), shape(1, 0)], "rotation"),
    ([model((1, 1, 1)), transform(0, 1, _t="0 0 99999"), shape(1, 0)], "A world ends"),
    ([model((1, 1, 1)), copies(60)], "over a million nodes"),
    ([model((256,) * 3, *[(x, 0, 0, 1) for x in range(256)]), copies(11)], "too large"),
    ([model((1, 1, 1), *[(0, 0, 0, 1)] * 9000), copies(17)], "too large"),
    ([model((1, 1, 1)), chunk(b"nGRP", ints(0, 0, 2, 1, 2)), shape(1, 0),
      transform(2, 1, _t="99999 99999 99")], "too large"),
])
def test_faults_are_named(chunks, message):
    assert message in cheap_refusal("info", pack(*chunks))


def test_the_room_in_a_model_costs_nothing():
    path = pack(model((256,) * 3, (1, 2, 3, 4)), copies(9))
    assert vol_json("probe", path, "--index", "1,2,3")["value"] == 4


def test_a_file_that_is_too_long_is_not_read():
    with open(pack(model((1, 1, 1))), "r+b") as file:
        file.truncate(2**31)
    assert "at most 2 GiB" in cheap_refusal("info", "in.vox")
