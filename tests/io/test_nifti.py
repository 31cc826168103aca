import gzip
import struct
from pathlib import Path

import nibabel
import numpy as np
import pytest

from formats import OBLIQUE, TYPES, check_cuts, check_reads, sample
from harness import read_nifti, refusal, vol, vol_json, write_nifti

KINDS = [
    (nibabel.Nifti1Image, "a.nii", "<"), (nibabel.Nifti1Image, "a.nii.gz", ">"),
    (nibabel.Nifti2Image, "a.nii", ">"), (nibabel.Nifti2Image, "a.nii.gz", "<"),
    (nibabel.Nifti1Pair, "a.hdr", ">"), (nibabel.Nifti2Pair, "a.img.gz", "<"),
]
# Every type with one kind of file, and every kind with two types and both ranks.
CASES = [(*KINDS[i % len(KINDS)], dtype, (7, 5, 4)) for i, dtype in enumerate(TYPES)]
CASES += [(*kind, dtype, (7, 5, 4, 3)) for kind in KINDS for dtype in ("int16", "float64")]


def write(kind, name, order, voxels):
    header = kind.header_class(endianness=order)
    nibabel.save(kind(voxels, OBLIQUE, header, dtype=voxels.dtype), name)
    return name


def patch(offset, layout, *values):
    data = bytearray(Path(write_nifti("a.nii", sample((7, 5, 4, 2)))).read_bytes())
    struct.pack_into(layout, data, offset, *values)
    Path("a.nii").write_bytes(data)
    return "a.nii"


@pytest.mark.parametrize("kind,name,order,dtype,shape", CASES)
def test_reads_what_nibabel_writes(kind, name, order, dtype, shape):
    voxels = sample(shape, dtype)
    check_reads(write(kind, name, order, voxels), voxels, affine=OBLIQUE)


@pytest.mark.parametrize("kind,name,order,dtype,shape", CASES)
def test_nibabel_reads_what_we_write(kind, name, order, dtype, shape):
    write_nifti("in.nii", sample(shape, dtype), affine=OBLIQUE)
    vol("set-geometry", "in.nii", "--like", "in.nii", "--nifti-version", kind.__name__[5],
        "--nifti-byte-order", "big" if order == ">" else "little", "-o", name)
    image = nibabel.load(name)

    assert (type(image), image.header.endianness) == (kind, order)
    assert image.get_data_dtype().name == dtype
    np.testing.assert_array_equal(image.dataobj, sample(shape, dtype))
    np.testing.assert_array_equal(image.affine, OBLIQUE)
    assert "set-geometry" in vol("history", name).stdout


@pytest.mark.parametrize("kind,name,order", KINDS)
def test_cut_files(kind, name, order):
    write(kind, name, order, sample((30, 20, 10)))
    for half in Path().glob("a.*"):
        check_cuts(name, victim=half, spare=20 if ".hdr" in half.name else 0)


def test_analyze():
    nibabel.save(nibabel.AnalyzeImage(sample(), np.diag([2, 3, 4, 1])), "a.hdr")
    check_reads("a.img", sample(), oriented=False, spacing=[2, 3, 4], variant="Analyze 7.5")
    vol("convert", "a.hdr", "--nifti-version", "analyze", "-o", "b.hdr")
    np.testing.assert_array_equal(read_nifti("b.hdr"), sample())

    Path("a.img").unlink()
    assert "a.img: Cannot open" in refusal("info", "a.hdr")


def test_complex_numbers_are_vectors():
    parts = sample((7, 5, 4, 2), "float32")
    check_reads(write_nifti("a.nii", parts.view("complex64")[..., 0]), parts, fourth_axis="vector")


def test_a_long_axis_needs_version_2():
    nibabel.save(nibabel.Nifti2Image(sample((40000, 2, 1)), np.eye(4)), "a.nii")
    vol("convert", "a.nii", "-o", "b.nii")
    np.testing.assert_array_equal(read_nifti("b.nii"), sample((40000, 2, 1)))
    assert "32767" in refusal("convert", "a.nii", "--nifti-version", 1, "-o", "b.nii")


def test_a_scale_that_float32_would_round():
    image = nibabel.Nifti2Image(sample(), np.eye(4))
    image.header.set_slope_inter(0.1, 1e9 + 0.5)
    nibabel.save(image, "a.nii")
    vol("convert", "a.nii", "--nifti-version", 2, "-o", "b.nii")
    np.testing.assert_array_equal(read_nifti("b.nii"), read_nifti("a.nii"))
    assert "rounded" in vol("convert", "a.nii", "-o", "b.nii").stderr


@pytest.mark.parametrize("change,cause", [
    ((40, "<5h", 4, 32767, 32767, 32767, 1), "truncated"),
    ((40, "<5h", 4, 32767, 32767, 32767, 32767), "too large"),
    ((40, "<8h", 7, 7, 5, 4, 32767, 32767, 32767, 32767), "impossible"),
    ((40, "<h", 9), "9 dimensions"),
    ((42, "<h", -7), "impossible size"),
    ((68, "<h", 3002), "CIFTI"),
    ((70, "<h", 1), "not supported"),
    ((108, "<f", 1e12), "truncated"),
    ((108, "<f", float("nan")), "vox_offset"),
    ((0, "<i", 12345), "not NIfTI"),
])
def test_absurd_headers(change, cause):
    Path("a.nii.gz").write_bytes(gzip.compress(Path(patch(*change)).read_bytes()))
    assert cause in refusal("stats", "a.nii")
    assert cause in refusal("stats", "a.nii.gz")


def test_version_2_shows_changed_line_ends():
    path = Path(write(nibabel.Nifti2Image, "a.nii", "<", sample()))
    path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n") + bytes(9))
    assert "line ends" in refusal("info", path)


def test_a_slope_that_is_zero_as_a_float32_is_applied():
    image = nibabel.Nifti2Image(sample(), np.eye(4))
    image.header.set_slope_inter(2.0 ** -200, 0)
    nibabel.save(image, "a.nii")
    vol("convert", "a.nii", "-o", "b.nii")
    np.testing.assert_array_equal(read_nifti("b.nii"), sample() * 2.0 ** -200)


@pytest.mark.parametrize("code,statistic", [(3, "t"), (5, "z"), (0, None)])
def test_a_statistic_is_named(code, statistic):
    assert vol_json("info", patch(68, "<h", code)).get("statistic") == statistic


def test_a_mask_with_channels_stays_a_mask():
    write_nifti("in.nii", sample((7, 5, 4, 1, 2)))
    vol("threshold", "in.nii", "--min", 0, "-o", "a.nii")
    assert nibabel.load("a.nii").header.get_intent()[0] == "vector"
    check_reads("a.nii", (sample((7, 5, 4, 2)) >= 0).astype("u1"), content="mask",
                fourth_axis="channel")


def test_a_wrong_checksum():
    data = bytearray(Path(write_nifti("a.nii.gz", sample((30, 20, 10)))).read_bytes())
    data[-6] ^= 1
    Path("a.nii.gz").write_bytes(data)
    assert "corrupt" in refusal("stats", "a.nii.gz")


@pytest.mark.parametrize("change,note", [
    ((252, "<2h", 0, 0), "no orientation"),
    ((252, "<2h6f", 1, 2, 0, 0, 0, 9, 0, 0), "disagree, by up to 9 voxels"),
    ((252, "<2h10f", 1, 2, *[0] * 6, -1, 0, 0, 0), "about left and right"),
    ((280, "<f", 0), "sform is singular"),
    ((284, "<f", 0.3), "sheared"),
    ((92, "<f", 2000), "may be milliseconds"),
    ((92, "<f", 0.002), "may be seconds"),
    ((92, "<f", 0), "no TR"),
])
def test_info_explains_suspect_geometry(change, note):
    assert any(note in line for line in vol_json("info", patch(*change))["notes"])
