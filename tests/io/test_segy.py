import struct
from pathlib import Path

import nibabel
import numpy as np
import pytest
import segyio

from harness import (DATA, expected, needs_data, read_nifti, refusal, vol, vol_json, write_nifti)

SAMPLES = {name: entry for name, entry in expected().items() if entry["type"] == "segy"}
AFFINE = [[20, -7.5, 0, 431250.25], [15, 10, 0, 6512300.5], [0, 0, 2, 100], [0, 0, 0, 1]]
TYPES = {2: "i4", 3: "i2", 5: "f4", 6: "f8", 8: "i1", 9: "i8", 10: "u4", 11: "u2", 12: "u8",
         16: "u1"}


def noise(shape=(4, 5, 6)):
    return np.random.default_rng(4).integers(1, 120, shape)


def put(buffer, order, fields):
    for byte, (code, value) in fields.items():
        struct.pack_into(order + code, buffer, byte - 1, value)
    return buffer


def write_segy(cube, code=5, order=">", cells=None, lines=(189, 193), coordinates=(181, 185),
               binary=(), trace=(), between=b"", after_header=b"", path="cube.sgy"):
    """Inline 10 + 2i and crossline -3 + j lie at AFFINE."""
    text = "".join(f"C{row:2} A test cube".ljust(80) for row in range(1, 41)).encode("cp037")
    content = put(bytearray(text + bytes(400)), order, {
        3217: ("H", 2000), 3221: ("H", cube.shape[2] % 65536), 3225: ("h", code), **dict(binary)})
    content += between
    for i, j in np.ndindex(cube.shape[:2]) if cells is None else cells:
        x, y = np.rint(100 * (np.array(AFFINE) @ [i, j, 0, 1])[:2]).astype(int)
        content += put(bytearray(240), order, {
            41: ("i", 1000 * i + j), 71: ("h", -100), 109: ("h", 100),
            lines[0]: ("i", 10 + 2 * i), lines[1]: ("i", j - 3),
            coordinates[0]: ("i", x), coordinates[1]: ("i", y), **dict(trace)}) + after_header
        if code in TYPES:
            content += cube[i, j].astype(order + TYPES[code]).tobytes()
        else:
            content += b"".join(int(value).to_bytes(3, "big" if order == ">" else "little",
                                                    signed=code == 7) for value in cube[i, j])
    Path(path).write_bytes(content)
    return path


def voxels_of(path, *words):
    vol("convert", path, *words, "-o", "back.nii")
    return read_nifti("back.nii")


def assert_reads(path, cube, *words):
    np.testing.assert_array_equal(voxels_of(path, *words), cube)
    info = vol_json("info", path, *words)
    np.testing.assert_allclose(info["affine"], AFFINE, rtol=0, atol=1e-6)
    assert info["inlines"] == [10, 10 + 2 * (cube.shape[0] - 1), 2]


@needs_data
@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample(name):
    entry = SAMPLES[name]
    info, stats = vol_json("info", DATA / name), vol_json("stats", DATA / name)
    for field in "shape", "byte_order", "traces", "missing_traces", "dead_traces":
        assert info[field] == entry[field]
    assert info["stored_dtype"] == entry["dtype"]
    for field in "inline", "crossline":
        assert info[field + "s"] == [entry[field][key] for key in ("min", "max", "step")]
    for field in "min", "max", "mean":
        assert stats[field] == pytest.approx(entry[field], rel=1e-6)

    # segyio 1.8.3, which made the entries, misreads the scalar of little-endian files.
    corners = SAMPLES["segy/f3.sgy" if "lsb" in name else name]["corners"]
    for corner, (i, j) in zip(corners, [(0, 0), (0, 1), (1, 1), (1, 0)]):
        index = [i * (info["shape"][0] - 1), j * (info["shape"][1] - 1), 0, 1]
        place = corner["xy"] if info["units"][0] == "m" else [corner["inline"], corner["crossline"]]
        np.testing.assert_allclose((np.array(info["affine"]) @ index)[:2], place, rtol=0,
                                   atol=0.5 if "ex2" in name else 0.1)
    for probe in entry["probes"]:
        found = vol_json("probe", DATA / name, "--index", ",".join(map(str, probe["index"])))
        assert (found["value"], found["world"][2]) == (probe["value"], probe["sample"])


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", [*TYPES, 7, 15])
def test_every_sample_format(code, order):
    cube = noise() * (-60000 if code == 7 else 140000 if code == 15 else 1)
    np.testing.assert_array_equal(voxels_of(write_segy(cube, code, order)), cube)


def test_ibm_floats_equal_segyio():
    cube = np.random.default_rng(0).normal(size=(3, 4, 50)) * 10.0 ** np.linspace(-30, 30, 50)
    segyio.tools.from_array3D("ibm.sgy", cube.astype(np.float32), format=1)
    np.testing.assert_array_equal(voxels_of("ibm.sgy"), segyio.tools.cube("ibm.sgy"))


@pytest.mark.parametrize("memory", ["1G", "256K"])
def test_traces_in_any_order_with_holes(memory):
    cube = noise((40, 35, 140))
    cells = np.random.default_rng(0).permutation(list(np.ndindex(40, 35)))
    path = write_segy(cube, 3, cells=cells[9:])
    holed = cube.astype(float)
    holed[tuple(cells[:9].T)] = np.nan
    assert_reads(path, holed, "--memory", memory)
    assert "9 of 1400 traces are missing" in vol("stats", path).stderr


def test_other_header_bytes():
    path = write_segy(noise(), order="<", lines=(221, 17), coordinates=(81, 85))
    assert "--inline-byte" in refusal("info", path)
    assert_reads(path, noise(), "--inline-byte", 221, "--crossline-byte", 17, "--x-byte", 81,
                 "--y-byte", 85)


def test_the_customs_of_revision_0():
    path = write_segy(noise(), lines=(9, 21), coordinates=(73, 77), binary={3505: ("h", 7)},
                      path="no-extension")
    assert_reads(path, noise())
    assert "byte 9" in vol("convert", path, "-o", "out.sgy").stderr
    np.testing.assert_array_equal(segyio.tools.cube("out.sgy"), noise())


def test_sampling_from_the_trace_headers():
    assert_reads(write_segy(noise(), binary={3217: ("H", 0), 3221: ("H", 0)},
                            trace={115: ("H", 6), 117: ("H", 2000), 109: ("h", 1000),
                                   215: ("h", -10)}), noise())


@pytest.mark.parametrize("count", [2, -1])
def test_extended_texts(count):
    texts = b"((Ours: More))".ljust(3200) + "((SEG: EndText))".ljust(3200).encode("cp037")
    path = write_segy(noise(), binary={3501: ("B", 1), 3505: ("h", count)}, between=texts)
    assert_reads(path, noise())
    assert all(words in vol("info", path).stdout for words in ["C40 A test cube", "Ours: More"])
    vol("convert", path, "-o", "copy.sgy")
    with segyio.open("copy.sgy") as file:
        assert file.ext_headers == 2


def test_revision_2():
    cube = noise((2, 2, 70000))
    path = write_segy(cube, 8, between=bytes(50), after_header=bytes(240), binary={
        3217: ("H", 0), 3269: ("i", 70000), 3273: ("d", 2000), 3501: ("B", 2), 3507: ("i", 1),
        3521: ("Q", 3650), 3529: ("i", 1)})
    Path(path).write_bytes(Path(path).read_bytes() + bytes(3200))
    vol("convert", path, "-o", "copy.sgy")
    assert_reads(path, cube)
    assert_reads("copy.sgy", cube)


@pytest.mark.parametrize("order,revision", [(">", (2, 0)), ("<", (2, 1)), ("<", (1, 2))])
def test_the_extension_of_a_trace_header_has_the_exact_coordinates(order, revision):
    more = ("h" if 1 in revision else "i", 1)
    path = Path(write_segy(noise(), order=order, after_header=bytes(232) + b"SEG00001",
                           binary={3501: ("B", revision[0]), 3502: ("B", revision[1]), 3507: more},
                           trace={181: ("i", 0), 185: ("i", 0), 233: ("8s", b"SEG00000")}))
    content = bytearray(path.read_bytes())
    for n, cell in enumerate(np.ndindex(4, 5)):
        place = (np.array(AFFINE) @ [*cell, 0, 1])[:2]
        struct.pack_into(order + "2d", content, 3600 + n * (480 + 24) + 240 + 160, *place)
    path.write_bytes(content)

    vol("convert", path, "-o", "copy.sgy")
    assert_reads(path, noise())
    assert_reads("copy.sgy", noise())
    assert Path("copy.sgy").read_bytes()[3832:3840] == b"SEG00000"


def test_bytes_swapped_in_pairs_are_refused():
    assert "in pairs" in refusal("info", write_segy(noise(), binary={3297: ("I", 0x02010403)}))


@pytest.mark.parametrize("scalar,unit", [(-10000, "voxel"), (-100, "m")])
def test_seconds_of_arc_are_not_metres(scalar, unit):
    """As seconds of arc, the larger numbers would lie beyond the pole."""
    info = vol_json("info", write_segy(noise(), trace={71: ("h", scalar), 89: ("h", 2)}))
    assert info["units"] == [unit, unit, "ms"]
    assert ("angles" in str(info["notes"])) == (unit == "voxel")


@pytest.mark.parametrize("samples,interval,revision", [(32767, 32, 1), (32768, 4, 2), (9, 33, 2)])
def test_revision_1_has_signed_fields(samples, interval, revision):
    nibabel.save(nibabel.Nifti2Image(np.ones((1, 1, samples), "i1"), np.diag([1, 1, interval, 1])),
                 "in.nii")
    vol("convert", "in.nii", "-o", "out.sgy")
    content = Path("out.sgy").read_bytes()
    assert content[3500] == revision and f"REV{revision}" in content[:3200].decode("cp037")


def test_one_line_in_feet_and_depth():
    path = write_segy(noise((1, 5, 6)), binary={3255: ("h", 2)})
    info = vol_json("info", path, "--sample-unit", "ft")
    assert (info["spacing"], info["units"]) == ([12.5, 12.5, 2], ["ft"] * 3)


def test_gathers_are_refused():
    assert "stacked" in refusal("info", write_segy(noise(), cells=[(0, 0), (1, 1), (0, 0)]))


@pytest.mark.parametrize("length", [100, 3600, 3700, -1])
def test_a_cut_file_is_refused(length):
    path = Path(write_segy(noise()))
    path.write_bytes(path.read_bytes()[:length])
    assert "truncated" in refusal("info", path)


@pytest.mark.parametrize("through", ["smooth.sgy", "smooth.h5"])
@pytest.mark.parametrize("order", "<>")
def test_a_filtered_cube_keeps_its_headers(order, through):
    cube = noise((35, 33, 6))
    cells = [(i, j) for j in range(33) for i in reversed(range(35))]
    vol("smooth", write_segy(cube, 3, order, cells), "--sigma", 30, "-o", through)
    vol("convert", through, "--memory", "64K", "-o", "out.sgy")
    with segyio.open(write_segy(cube, 3, ">", cells, path="big.sgy")) as source, \
            segyio.open("out.sgy") as result:
        assert result.text[0] == source.text[0]
        assert [header.buf for header in map(result.header.__getitem__, range(len(cells)))] == \
            [header.buf for header in map(source.header.__getitem__, range(len(cells)))]
        np.testing.assert_array_equal(result.samples, source.samples)
    vol("smooth", "cube.sgy", "--sigma", 30, "-o", "smooth.nii")
    np.testing.assert_array_equal(segyio.tools.cube("out.sgy").transpose(1, 0, 2)[::-1],
                                  read_nifti("smooth.nii"))


def test_holes_stay_holes():
    path = write_segy(noise(), cells=list(np.ndindex(4, 5))[1:])
    assert "left out" not in vol("convert", path, "-o", "out.sgy").stderr
    assert Path("out.sgy").read_bytes()[3600:] == Path(path).read_bytes()[3600:]


def test_any_volume_can_be_written():
    cube = noise().astype(np.uint8)
    vol("convert", write_nifti("in.nii", cube, affine=AFFINE), "-o", "out.sgy")
    np.testing.assert_array_equal(segyio.tools.cube("out.sgy"), cube)
    with segyio.open("out.sgy") as file:
        np.testing.assert_array_equal(file.samples, 100 + 2 * np.arange(6))
        last = file.header[-1]
        assert (last[181], last[185], last[71]) == (43128025, 651238550, -100)
    np.testing.assert_allclose(vol_json("info", "out.sgy")["affine"], AFFINE, rtol=0, atol=1e-6)


def test_blank_cards_of_the_text_are_not_shown():
    vol("convert", write_nifti("in.nii", noise().astype(np.int16)), "-o", "out.sgy")
    cards = vol_json("info", "out.sgy")["text_header"].split("\n")
    assert [card[:3] for card in cards] == ["C 1", "C 2", "C 3", "C 4", "C39", "C40"]


def test_a_tilt_gets_a_warning():
    write_nifti("in.nii", noise().astype(np.int16), affine=np.eye(4) + np.eye(4, k=1))
    assert "straight down" in vol("convert", "in.nii", "-o", "out.sgy").stderr
