"""What holds for every volume format that we write."""
import re
import subprocess
import zlib
from pathlib import Path

import mrcfile
import nibabel
import numpy as np
import pytest

from formats import OBLIQUE, check_cuts, check_reads, load, sample
from harness import read_nifti, refusal, vol, vol_json, write_nifti

ORIENTED = ["a.nrrd", "a.nhdr", "a.mha", "a.mhd", "a.mgh", "a.mgz"]
ALL = ORIENTED + ["a.mrc", "a.map.gz", "a.tif", "a.ome.tif"]
COMPRESSED = ["a.nrrd", "a.nhdr", "a.mha", "a.mhd", "a.tif"]
VARIANTS = [(name, []) for name in ALL] + [(name, ["--compress"]) for name in COMPRESSED]


def write_series(voxels, affine=OBLIQUE):
    image = nibabel.Nifti1Image(voxels, affine)
    image.header.set_xyzt_units("mm", "sec")
    image.header["pixdim"][4] = 1.5
    nibabel.save(image, "in.nii")
    return "in.nii"


@pytest.mark.parametrize("name,options", VARIANTS)
def test_a_series_comes_back_with_its_history(name, options):
    voxels = sample((7, 5, 4, 3), "float32")
    warnings = vol("set-geometry", write_series(voxels), "--tr", 2.5, *options, "-o", name).stderr

    info = check_reads(name, voxels, affine=OBLIQUE if name in ORIENTED else None, tr=2.5,
                       oriented=name in ORIENTED, fourth_axis="time")
    np.testing.assert_allclose(info["spacing"], np.linalg.norm(OBLIQUE[:3, :3], axis=0), rtol=1e-6)
    assert warnings == "" if name in ORIENTED else "shear" in warnings and "left and" in warnings
    assert "set-geometry --tr 2.5" in vol("history", name).stdout


@pytest.mark.parametrize("name,options", VARIANTS)
def test_a_cut_file_is_refused(name, options):
    vol("convert", write_nifti("in.nii", sample((30, 20, 10))), *options, "-o", name)
    data = [path for path in Path().glob("a.*") if path.name != name]
    check_cuts(name, victim=data[0] if data else name, spare=300 if name == "a.mgh" else 0)


@pytest.mark.parametrize("name,options", VARIANTS)
def test_the_budget_and_the_threads_change_no_byte(name, options):
    voxels = np.arange(160 * 120 * 90, dtype="int16").reshape(160, 120, 90) % 1000
    write_nifti("in.nii", voxels)
    tight = ["--memory", "4M", "--threads", 1]
    vol("convert", "in.nii", *options, "-o", name)
    roomy = Path(name).read_bytes()
    vol("convert", "in.nii", *options, *tight, "-o", name)
    assert Path(name).read_bytes() == roomy

    vol("convert", name, *tight, "-o", "out.nii")
    np.testing.assert_array_equal(read_nifti("out.nii"), voxels)


@pytest.mark.parametrize("name", ["a.nrrd", "a.mha", "a.mgz", "a.mrc", "a.tif", "a.ome.tif"])
def test_no_orientation_or_unit_is_made_up(name):
    Path("in.raw").write_bytes(sample().tobytes("F"))
    result = vol("convert", "in.raw", "--raw-shape", "7,5,4", "--raw-type", "int16", "-o", name)
    check_reads(name, sample(), affine=np.eye(4), oriented=False, units=["voxel"] * 3)
    assert ("no anatomical orientation" in result.stderr) == (name in ORIENTED[2:])


@pytest.mark.parametrize("name,dtype,wider", [
    ("a.mgz", "int8", "int16"), ("a.mgz", "uint16", "int32"), ("a.mrc", "uint8", "int16")])
def test_a_missing_type_is_widened(name, dtype, wider):
    result = vol("convert", write_nifti("in.nii", sample(dtype=dtype)), "-o", name)
    assert f"no {dtype}" in result.stderr
    check_reads(name, sample(dtype=dtype).astype(wider))


@pytest.mark.parametrize("name", ["a.mgz", "a.mrc", "a.ome.tif"])
def test_wide_labels_are_narrowed_or_refused(name):
    labels = sample().astype("int64")
    assert "no int64" in vol("convert", write_nifti("in.nii", labels), "-o", name).stderr
    np.testing.assert_array_equal(load(name)[0], labels)

    labels[0, 0, 0] = 2**60 + 1
    assert "labels would merge" in refusal("convert", write_nifti("in.nii", labels), "-o", name)


def test_rounding_gets_a_warning():
    write_nifti("in.nii", sample(dtype="float64"))
    assert "rounded to float32" in vol("convert", "in.nii", "-o", "a.mgh").stderr


@pytest.mark.parametrize("slope,intercept,dtype", [
    (1, -1024, "int32"), (0.5, 0, "float32"), (0.1, 0, "float64")])
def test_scaling_is_applied_without_loss(slope, intercept, dtype):
    image = nibabel.Nifti1Image(sample(), np.eye(4))
    image.header.set_slope_inter(slope, intercept)
    nibabel.save(image, "in.nii")
    vol("convert", "in.nii", "-o", "a.nrrd")
    check_reads("a.nrrd", nibabel.load("in.nii").get_fdata().astype(dtype))


@pytest.mark.parametrize("name", ["a.nii.gz", "a.mgh", "a.mgz"])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "float32"])
def test_nibabel_reads_it(name, dtype):
    voxels = sample((7, 5, 4, 3), dtype)
    vol("convert", write_series(voxels), "-o", name)
    image = nibabel.load(name)
    np.testing.assert_array_equal(image.dataobj, voxels)
    np.testing.assert_allclose(image.affine, OBLIQUE, atol=1e-5)
    assert image.header.get_zooms()[3] == (1.5 if "nii" in name else 1500)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.mgh", "a.mgz"])
def test_mrtrix_reads_it(name):
    voxels = sample((7, 5, 4, 3))
    turned = np.array([[0, -2, 0, 31], [0.9, 0, -2.4, -22.5], [1.2, 0, 1.8, -9], [0, 0, 0, 1]])
    vol("set-geometry", write_series(voxels, turned), "--tr", 2, "-o", name)
    subprocess.run(["mrconvert", "-quiet", "-config", "RealignTransform", "false", name, "out.nii"],
                   check=True)
    np.testing.assert_array_equal(read_nifti("out.nii"), voxels)
    np.testing.assert_allclose(nibabel.load("out.nii").affine, turned, atol=1e-5)


@pytest.mark.parametrize("options", [[], ["--compress"]])
@pytest.mark.parametrize("name", ["a.nrrd", "a.nhdr"])
def test_teem_reads_it(name, options):
    voxels = sample((7, 5, 4, 3))
    vol("set-geometry", write_series(voxels), "--tr", 2, *options, "-o", name)
    text = subprocess.check_output(["teem-unu", "save", "-f", "nrrd", "-e", "ascii", "-i", name],
                                   text=True)
    header, values = text.split("\n\n")
    np.testing.assert_array_equal(np.array(values.split(), int), voxels.ravel("F"))

    vectors = re.findall(r"\((\S+),(\S+),(\S+)\)", header)
    assert "space: left-posterior-superior" in header and "sizes: 7 5 4 3" in header
    np.testing.assert_allclose((np.array(vectors, float) * [-1, -1, 1]).T, OBLIQUE[:3])


@pytest.mark.parametrize("dtype", ["int8", "int16", "uint16", "float32"])
def test_mrcfile_reads_it(dtype):
    voxels = np.nan_to_num(sample(dtype=dtype))
    affine = [[2e-7, 0, 0, 4e-7], [0, 3e-7, 0, -5e-7], [0, 0, 4e-7, 6e-7], [0, 0, 0, 1]]
    vol("convert", write_nifti("in.nii", voxels, affine=affine), "-o", "a.mrc")
    assert mrcfile.validate("a.mrc")
    with mrcfile.open("a.mrc") as file:
        np.testing.assert_array_equal(file.data.T, voxels)
        np.testing.assert_allclose(file.voxel_size.tolist(), [2, 3, 4], rtol=1e-6)
        np.testing.assert_allclose(file.header.origin.tolist(), [4, -5, 6], rtol=1e-6)


@pytest.mark.parametrize("options", [[], ["--compress"]])
def test_a_metaimage_means_what_itk_documents(options):
    vol("convert", write_nifti("in.nii", sample(), affine=OBLIQUE), *options, "-o", "a.mha")
    header, data = Path("a.mha").read_bytes().split(b"ElementDataFile = LOCAL\n")
    fields = dict(line.split(" = ") for line in header.decode().splitlines())
    assert (fields["DimSize"], fields["ElementType"]) == ("7 5 4", "MET_SHORT")
    assert (zlib.decompress(data) if options else data) == sample().tobytes("F")

    axes, spacing, origin = (np.array(fields[name].split(), float)
                             for name in ("TransformMatrix", "ElementSpacing", "Offset"))
    lps = np.column_stack([axes.reshape(3, 3).T * spacing, origin])
    np.testing.assert_allclose(np.diag([-1, -1, 1]) @ lps, OBLIQUE[:3])


def test_a_metaimage_keeps_the_components_of_a_vector_together():
    field = sample((7, 5, 4, 3), "float32")
    image = nibabel.Nifti1Image(field[:, :, :, None], OBLIQUE)
    image.header.set_intent("vector")
    nibabel.save(image, "in.nii")
    vol("convert", "in.nii", "-o", "a.mhd")
    assert {"NDims = 3", "ElementNumberOfChannels = 3"} < set(Path("a.mhd").read_text().split("\n"))
    assert Path("a.raw").read_bytes() == np.moveaxis(field, 3, 0).tobytes("F")
    check_reads("a.mhd", field, affine=OBLIQUE, fourth_axis="vector")


@pytest.mark.parametrize("ending", [b"\r", b"\r\n"])
@pytest.mark.parametrize("name", ["a.nhdr", "a.mhd"])
def test_a_header_may_have_any_line_ends(name, ending):
    vol("convert", write_nifti("in.nii", sample(), affine=OBLIQUE), "-o", name)
    Path(name).write_bytes(Path(name).read_bytes().replace(b"\n", ending))
    check_reads(name, sample(), affine=OBLIQUE)


def test_a_detached_header_does_not_overwrite_its_input():
    Path("a.raw").write_bytes(bytes(8))
    message = refusal("convert", "a.raw", "--raw-shape", "2,2,2", "--raw-type", "uint8",
                      "-o", "a.mhd", status=2)
    assert "also an input" in message


def test_a_long_history_is_kept():
    steps = ["set-geometry", write_series(sample((7, 5, 4, 3))), "--tr", 1]
    steps += ["then", "set-geometry", "--tr", 2] * 40
    vol(*steps, "-o", "a.mha")
    assert vol("history", "a.mha").stdout.count("set-geometry") == 41
    vol(*steps, "-o", "a.mrc")
    assert vol("history", "a.mrc").stdout.count("set-geometry") == 41
    assert vol_json("info", "a.mrc")["tr"] == 2
