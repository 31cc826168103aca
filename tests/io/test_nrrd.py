import bz2
import gzip
import os
from pathlib import Path

import numpy as np
import pytest

from formats import OBLIQUE, check_cuts, check_reads, sample
from harness import refusal, vol, vol_json, write_nifti

VOXELS = sample()
BYTES = VOXELS.tobytes("F")
ENCODERS = {
    "raw": bytes, "gzip": gzip.compress, "GZ": gzip.compress, "bzip2": bz2.compress,
    "hex": lambda data: data.hex("\n", 35).encode(),
    "ascii": lambda data: " ".join(map(str, np.frombuffer(data, "<i2"))).encode(),
}
DIRECTIONS = ["(-1.5,0.125,0.5)", "(0.25, 2, 0)", "(0.5,-0.75,3)"]


def write(data=BYTES, path="a.nrrd", **fields):
    fields = {"type": "short", "dimension": 3, "sizes": "7 5 4", "endian": "little",
              "encoding": "raw", **fields}
    lines = [f"{name.replace('_', ' ')}: {value}\n" for name, value in fields.items() if value]
    Path(path).write_bytes(f"NRRD0005\n# a: b\nkey:=a: b\n{''.join(lines)}\n".encode() + data)
    return path


@pytest.mark.parametrize("encoding", ENCODERS)
def test_encodings(encoding):
    write(ENCODERS[encoding](BYTES), encoding=encoding)
    check_reads("a.nrrd", VOXELS, affine=np.eye(4), oriented=False, units=["voxel"] * 3)
    check_cuts("a.nrrd", spare=6 if encoding == "ascii" else 0)


@pytest.mark.parametrize("encoding", ["raw", "gzip", "hex"])
def test_big_endian(encoding):
    data = ENCODERS[encoding](VOXELS.astype(">i2").tobytes("F"))
    check_reads(write(data, encoding=encoding, endian="big"), VOXELS)


@pytest.mark.parametrize("encoding", ["raw", "gzip", "bzip2"])
@pytest.mark.parametrize("skip", [5, -1])
def test_skips(encoding, skip):
    Path("the data").write_bytes(b"one\ntwo\r\n" + ENCODERS[encoding](b"12345" + BYTES))
    write(b"", "a.nhdr", encoding=encoding, lineskip=2, byte_skip=skip, data_file="./the data")
    check_reads("a.nhdr", VOXELS)


@pytest.mark.parametrize("encoding", ["raw", "gzip", "ascii"])
@pytest.mark.parametrize("count,rank", [(4, ""), (20, 1), (2, 3)])
def test_many_files(encoding, count, rank):
    names = [f"part{10 * (count - i):03}" for i in range(count)]
    for name, part in zip(names, np.split(np.frombuffer(BYTES, "u1"), count)):
        Path(name).write_bytes(ENCODERS[encoding](part.tobytes()))
    for files in f"part%03d {10 * count} 10 -10 {rank}", "\n".join([f"LIST {rank}", *names]):
        check_reads(write(b"", "a.nhdr", encoding=encoding, data_file=files), VOXELS)

    Path(names[1]).unlink()
    assert f"{names[1]}: Cannot open" in refusal("info", "a.nhdr")


@pytest.mark.parametrize("space,signs,oriented", [
    ("RAS", (1, 1), True), ("left-anterior-superior", (-1, 1), True), ("lps", (-1, -1), True),
    ("scanner-xyz", (1, 1), False), ("3D-right-handed", (1, 1), False)])
def test_spaces(space, signs, oriented):
    write(space=space, space_directions=" ".join(DIRECTIONS), space_origin="(31,-22.5,-9)",
          space_units='"cm" "cm" "cm"')
    affine = np.diag([10 * signs[0], 10 * signs[1], 10, 1]) @ OBLIQUE
    check_reads("a.nrrd", VOXELS, affine=affine, oriented=oriented, units=["mm"] * 3)


def test_spacings_and_extents():
    write(spacings="2 nan 4", axis_mins="10 0 nan", axis_maxs="nan 12 nan",
          centers="cell node ???", units='"um" "um" "um"')
    affine = np.array([[2, 0, 0, 11], [0, 3, 0, 0], [0, 0, 4, 0], [0, 0, 0, 1e3]]) / 1e3
    check_reads("a.nrrd", VOXELS, affine=affine, oriented=False)


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("kind,frames,axis", [("list", 6, "time"), ("3-vector", 3, "vector")])
def test_frames_at_any_place(place, kind, frames, axis):
    voxels = sample((7, 5, 4, frames))
    stored = np.moveaxis(voxels, 3, place)
    write(stored.tobytes("F"), dimension=4, sizes=" ".join(map(str, stored.shape)), space="RAS",
          kinds=" ".join(["space"] * place + [kind] + ["space"] * (3 - place)),
          space_directions=" ".join([*DIRECTIONS[:place], "none", *DIRECTIONS[place:]]),
          space_origin="(31,-22.5,-9)")
    check_reads("a.nrrd", voxels, affine=OBLIQUE, fourth_axis=axis)


def test_time_as_a_fourth_direction():
    voxels = sample((7, 5, 4, 2))
    write(voxels.tobytes("F"), dimension=4, sizes="7 5 4 2", space="RAST",
          space_directions="(1,0,0,0) (0,2,0,0) (0,0,3,0) (0,0,0,1500)",
          space_units='"mm" "mm" "mm" "ms"')
    check_reads("a.nrrd", voxels, affine=np.diag([1, 2, 3, 1]), tr=1.5)


def test_time_is_known_by_its_direction():
    voxels = sample((7, 5, 4, 2))
    write(np.moveaxis(voxels, 3, 0).tobytes("F"), dimension=4, sizes="2 7 5 4", space="LPST",
          space_directions="(0,0,0,2) (1,0,0,0) (0,2,0,0) (0,0,3,0)")
    check_reads("a.nrrd", voxels, affine=np.diag([-1, -2, 3, 1]), tr=2)


@pytest.mark.parametrize("name,files", [("5% z{:02}", "5%% z%.2d 0 3 1"),
                                        ("z(a,b){}", "z(a,b)%i\t0\t3\t1\t2")])
def test_patterns_mean_what_printf_makes_of_them(name, files):
    for z in range(4):
        Path(name.format(z)).write_bytes(VOXELS[..., z].tobytes("F"))
    check_reads(write(b"", "a.nhdr", data_file=files), VOXELS)


def test_a_name_with_a_percent_sign_is_no_pattern():
    Path("50% of the dose.raw").write_bytes(BYTES)
    check_reads(write(b"", "a.nhdr", data_file="50% of the dose.raw"), VOXELS)


def test_a_colour_slice():
    colours = sample((7, 5, 1, 3), "uint8")
    write(np.moveaxis(colours, 3, 0).tobytes("F"), type="unsigned char", sizes="3 7 5", endian=None,
          space="RAS", kinds="RGB-color domain domain", space_directions="none (0,2,0) (0,0,3)")
    affine = np.array([[0, 0, 1, 0], [2, 0, 0, 0], [0, 3, 0, 0], [0, 0, 0, 1]])
    check_reads("a.nrrd", colours, affine=affine, dtype="rgb24")


def test_wide_integers_in_text():
    voxels = sample(dtype="uint64")
    data = "\n".join(map(str, voxels.ravel("F"))).encode()
    check_reads(write(data, type="ulonglong", encoding="text"), voxels)


@pytest.mark.parametrize("fields,cause", [
    ({"sizes": "30000 30000 30000"}, "truncated"),
    ({"sizes": "30000 30000 30000", "encoding": "gzip"}, "truncated"),
    ({"sizes": "30000 30000 30000", "encoding": "ascii"}, "truncated"),
    ({"sizes": "1e9 1e9 1e9"}, "too large"),
    ({"sizes": "7 5"}, "must be 3 numbers"),
    ({"sizes": "7 -5 4"}, "impossible length"),
    ({"dimension": 99}, "99 dimensions"),
    ({"type": "block"}, "'block' is not supported"),
    ({"encoding": "zrl"}, "'zrl' is not supported"),
    ({"encoding": "ascii"}, "no int16 value"),
    ({"endian": None}, "no field 'endian'"),
    ({"byte_skip": -5}, "negative"),
    ({"line_skip": 1000}, "lines to be skipped"),
    ({"space_directions": "(1,0,0) (1,0,0) (0,0,1)"}, "singular"),
    ({"space_directions": "(1,0,0)"}, "1 space directions for 3"),
    ({"space_directions": "(1,5,0,0) (0,1,5,0) (0,0,1,5)"}, "(1,5,0,0), which is no vector"),
    ({"space_directions": "(x,0,0) (0,1,0) (0,0,1)"}, "no vector"),
    ({"space_origin": "(1,5,2,5,3,5)"}, "no vector"),
    ({"data_file": "a%d%d 1 4 1"}, "need one %d"),
    ({"data_file": "a%999999999d 1 4 1"}, "need one %d"),
    ({"data_file": "a%s%n 1 4 1"}, "need one %d"),
    ({"data_file": "a%d 1 3 1"}, "3 data files"),
])
def test_bad_headers(fields, cause):
    assert cause in refusal("stats", write(**fields))


def test_a_header_saved_by_a_windows_editor():
    Path("a.raw").write_bytes(BYTES)
    text = Path(write(b"", "a.nhdr", Data_File="a.raw ")).read_text().rstrip("\n") + "\n  "
    Path("a.nhdr").write_text(text, encoding="utf-8-sig", newline="\r\n")
    check_reads("a.nhdr", VOXELS)


def test_raw_data_are_read_in_place():
    """The file is one hole of 64 GiB, then its last voxel."""
    with open(write(b"", type="uint8", sizes="4096 4096 4096"), "r+b") as file:
        file.seek(4096**3 - 1, os.SEEK_END)
        file.write(b"\7")
    assert vol_json("probe", "a.nrrd", "--index", "4095,4095,4095", "--memory", "4M")["value"] == 7
    os.unlink("a.nrrd")


def test_surplus_data_get_a_warning():
    assert "type may be wrong" in vol("info", write(type="uchar")).stderr


def test_what_we_write_follows_the_definition():
    vol("convert", write_nifti("in.nii", VOXELS, affine=OBLIQUE), "-o", "a.nrrd")
    header, data = Path("a.nrrd").read_bytes().split(b"\n\n", 1)
    assert data == BYTES
    assert {"NRRD0004", "type: int16", "sizes: 7 5 4", "space: left-posterior-superior",
            "space directions: (1.5,-0.125,0.5) (-0.25,-2,0) (-0.5,0.75,3)", "endian: little",
            "space origin: (-31,22.5,-9)"} <= set(header.decode().splitlines())
