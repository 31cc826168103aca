import gzip
import zlib
from pathlib import Path

import numpy as np
import pytest

from formats import OBLIQUE, check_reads, sample
from harness import refusal, vol, vol_json, write_nifti

VOXELS = sample()
BYTES = VOXELS.tobytes("F")


def write(data=BYTES, files="LOCAL", **fields):
    fields = {"NDims": 3, "DimSize": "7 5 4", "ElementType": "MET_SHORT", **fields,
              "ElementDataFile": files}
    text = "".join(f"{name} = {value}\r\n" for name, value in fields.items())
    Path("a.mha").write_bytes(text.encode() + data)
    return "a.mha"


@pytest.mark.parametrize("data,fields", [
    (BYTES, {}),
    (VOXELS.astype(">i2").tobytes("F"), {"ElementByteOrderMSB": "True"}),
    (zlib.compress(BYTES), {"CompressedData": "True", "CompressedDataSize": 3}),
    (gzip.compress(BYTES, mtime=0), {"CompressedData": "true"}),
    (" ".join(map(str, VOXELS.ravel("F"))).encode(), {"BinaryData": "False"}),
    (b"12345" + BYTES, {"HeaderSize": -1}),
], ids=["raw", "big", "zlib", "gzip", "text", "tail"])
def test_encodings(data, fields):
    info = check_reads(write(data, **fields), VOXELS, orientation="LPS")
    assert "no TransformMatrix" in info["notes"][0]


@pytest.mark.parametrize("matrix,origin", [("TransformMatrix", "Offset"), ("Rotation", "Position")])
def test_each_triple_of_the_matrix_is_an_axis(matrix, origin):
    write(ElementSpacing="2 3 4", **{matrix: "0 1 0 0 0 -1 1 0 0", origin: "10 20 30"})
    affine = np.array([[0, 0, -4, -10], [-2, 0, 0, -20], [0, -3, 0, 30], [0, 0, 0, 1]])
    check_reads("a.mha", VOXELS, affine=affine, notes=[])


@pytest.mark.parametrize("files", ["z %d 1 4 1", "z %d", "LIST 2D\nz 1\nz 2\nz 3\nz 4",
                                   "LIST 0\nz 1\nz 2\nz 3\nz 4"])
def test_a_file_for_each_slice(files):
    for z in range(4):
        Path(f"z {z + 1}").write_bytes(b"head" + VOXELS[..., z].tobytes("F"))
    check_reads(write(b"", files, HeaderSize=4), VOXELS)


def test_a_header_size_counts_bytes_before_compressed_data():
    Path("a.z").write_bytes(b"head" + zlib.compress(BYTES))
    check_reads(write(b"", "a.z", HeaderSize=4, CompressedData=True), VOXELS)


def test_a_data_file_may_have_been_zipped_and_may_have_a_percent_sign():
    Path("5%d.raw.gz").write_bytes(gzip.compress(BYTES))
    check_reads(write(b"", "5%d.raw"), VOXELS)


def test_of_several_origins_metaio_takes_the_image_position():
    assert vol_json("info", write(ImagePosition="1 2 3", Offset="4 5 6"))["affine"][2][3] == 3


@pytest.mark.parametrize("letters,warns", [("LAI", False), ("RAI", False), ("RPI", True)])
def test_letters_that_disagree_with_the_matrix(letters, warns):
    write(TransformMatrix="-1 0 0 0 1 0 0 0 1", AnatomicalOrientation=letters)
    assert ("left and right" in vol("stats", "a.mha").stderr) == warns


def test_an_intensity_function_is_noted():
    assert "not applied" in vol("info", write(ElementToIntensityFunctionOffset=-1024)).stdout


@pytest.mark.parametrize("count", [2, 9])
def test_channels(count):
    voxels = sample((7, 5, 4, count), "float32")
    write(np.moveaxis(voxels, 3, 0).tobytes("F"), ElementType="MET_FLOAT_ARRAY",
          ElementNumberOfChannels=count)
    check_reads("a.mha", voxels, fourth_axis="vector")


def test_one_slice():
    write(NDims=2, DimSize="7 20", ElementSize="2 3 9")
    check_reads("a.mha", VOXELS.reshape(7, 20, 1, order="F"), affine=np.diag([-2, -3, 1, 1]))


@pytest.mark.parametrize("fields,cause", [
    ({"DimSize": "30000 30000 30000"}, "truncated"),
    ({"DimSize": "30000 30000 30000", "CompressedData": True}, "truncated"),
    ({"CompressedData": True}, "corrupt"),
    ({"DimSize": "7 0 4"}, "impossible length"),
    ({"ElementNumberOfChannels": -3}, "impossible length"),
    ({"ElementType": "MET_STRING"}, "not supported"),
    ({"ObjectType": "Tube"}, "not an image"),
    ({"ElementSpacing": "1 0 1"}, "singular"),
    ({"ElementSpacing": "1,5 1,5 2"}, "3 numbers"),
    ({"files": "a%s%n"}, "need one %d"),
    ({"TransformMatrix": "1 0 0"}, "9 numbers"),
    ({"files": "gone.raw"}, "gone.raw: Cannot open"),
    ({"files": "LIST\na\nb", "data": b""}, "2 data files"),
])
def test_bad_headers(fields, cause):
    assert cause in refusal("stats", write(**fields))


def test_what_we_write_follows_the_definition():
    vol("convert", write_nifti("in.nii", VOXELS, affine=OBLIQUE), "--compress", "-o", "a.mhd")
    fields = dict(line.split(" = ") for line in Path("a.mhd").read_text().splitlines())
    matrix, spacing, origin = (np.array(fields[name].split(), float)
                               for name in ("TransformMatrix", "ElementSpacing", "Offset"))
    data = Path(fields["ElementDataFile"]).read_bytes()

    assert (zlib.decompress(data), len(data)) == (BYTES, int(fields["CompressedDataSize"]))
    np.testing.assert_allclose(np.c_[matrix.reshape(3, 3).T * spacing, origin],
                               np.diag([-1, -1, 1]) @ OBLIQUE[:3])
