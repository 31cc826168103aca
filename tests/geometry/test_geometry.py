import shutil
import subprocess

import nibabel
import numpy as np
import pytest
import segyio
from scipy import ndimage

from harness import apply, read_nifti, refusal, vol, vol_json, write_nifti

# Sagittal, sheared and left-handed, with a value of its own in each voxel.
AFFINE = np.array([[0, 0.25, -3, 20], [-1.5, 0, 0.5, 30], [0.125, -2, 0, 10], [0, 0, 0, 1]])
NUMBERS = np.arange(1, 9 * 8 * 7 + 1, dtype=np.int16).reshape(9, 8, 7)
SERIES = np.stack([NUMBERS + 1000 * t for t in range(6)], axis=-1)


def places(affine, indices):
    return nibabel.affines.apply_affine(affine, np.stack(indices, axis=-1))


def change(operation, *words, voxels=NUMBERS):
    """Runs an operation, and checks that each voxel that is left has kept its place."""
    result = apply(operation, voxels, *words, affine=AFFINE)
    kept = np.nonzero(result > 0)
    origins = np.unravel_index(result[kept].astype(int) - 1, NUMBERS.shape)
    np.testing.assert_allclose(places(nibabel.load("out.nii").affine, kept),
                               places(AFFINE, origins), atol=1e-5)
    return result


@pytest.mark.parametrize("name, axis", [("i", 0), ("j", 1), ("k", 2), ("x", 2), ("z", 1)])
def test_flip(name, axis):
    assert np.array_equal(change("flip", "--axis", name), np.flip(NUMBERS, axis))


def test_a_mirror_image_is_called_one():
    path = write_nifti("in.nii", NUMBERS, affine=AFFINE)
    assert "left and right" in vol("flip", path, "--axis", "x", "--mirror", "-o", "out.nii").stderr
    assert np.array_equal(read_nifti("out.nii"), NUMBERS[:, :, ::-1])
    assert np.array_equal(nibabel.load("out.nii").affine, AFFINE)


@pytest.mark.parametrize("order, axes", [("kij", (2, 0, 1)), ("I,K,J", (0, 2, 1)),
                                         ("xyz", (2, 0, 1)), ("jik", (1, 0, 2))])
@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.int64])
def test_reorder_axes(order, axes, dtype):
    result = change("reorder-axes", "--axes", order, voxels=NUMBERS.astype(dtype))
    assert result.dtype == dtype and np.array_equal(result, NUMBERS.transpose(axes))


@pytest.mark.parametrize("orientation", ["RAS", "LPS", "pil", "SRA"])
def test_reorient(orientation):
    change("reorient", "--orientation", orientation)
    assert "".join(nibabel.aff2axcodes(nibabel.load("out.nii").affine)) == orientation.upper()


@pytest.mark.skipif(not shutil.which("mrconvert"), reason="MRtrix3 is not installed")
def test_reorient_matches_mrtrix():
    result = apply("reorient", SERIES, affine=AFFINE)
    subprocess.run(["mrconvert", "-quiet", "in.nii", "-strides", "1,2,3,4", "peer.nii"], check=True)
    assert np.array_equal(result, read_nifti("peer.nii"))


@pytest.mark.parametrize("mode", ["nearest", "reflect", "constant"])
def test_pad_matches_scipy(mode):
    result = apply("pad", SERIES, "--voxels", "1,2,0,70,30,4", "--boundary", mode)
    wanted = ndimage.affine_transform(SERIES, np.eye(4), [-1, 0, -30, 0], (12, 78, 41, 6), order=0,
                                      mode=mode)
    assert np.array_equal(result, wanted)


def test_pad_by_distance_and_to_a_shape():
    assert change("pad", "--margin", 4).shape == (9 + 6, 8 + 4, 7 + 4)
    assert np.array_equal(change("pad", "--size", 10), np.pad(NUMBERS, [(0, 1), (1, 1), (1, 2)]))
    assert np.isnan(change("pad", "--voxels", 1, "--outside", "nan")[0]).all()


def test_pad_respects_scaling():
    image = nibabel.Nifti1Image(NUMBERS, AFFINE)
    image.header.set_slope_inter(2, -1024)
    nibabel.save(image, "scaled.nii")
    for value, dtype in [(0, "int16"), (1, "float32")]:
        info = vol_json("pad", "scaled.nii", "--voxels", 1, "--outside", value, "-o", "out.nii")
        assert info["dtype"] == dtype
        assert np.array_equal(read_nifti("out.nii"),
                              np.pad(NUMBERS * 2 - 1024, 1, constant_values=value))


def test_crop_to_indices():
    assert np.array_equal(change("crop", "--index-from", "1,2,3", "--index-to", "8,2,5"),
                          NUMBERS[1:, 2:3, 3:6])


def test_crop_to_a_box_in_the_world():
    result = apply("crop", NUMBERS, "--world-from", "6,-50,3", "--world-to", "1.5,7,9",
                   spacing=(1.5, 2, 3))
    assert np.array_equal(result, NUMBERS[1:5, :4, 1:4])


def test_crop_to_a_mask():
    mask = np.zeros(NUMBERS.shape, np.float32)
    mask[2, 5, 3] = mask[4, 6, 3] = 1
    mask[0, 0, 0] = np.nan
    path = write_nifti("mask.nii", mask, affine=AFFINE)
    assert np.array_equal(change("crop", "--mask", path, "--margin", 2.5), NUMBERS[:7, 3:, 2:5])
    assert np.array_equal(change("crop", "--mask", path, "--outside", 0),
                          (NUMBERS * (mask > 0))[2:5, 5:7, 3:4])


def test_crop_to_a_cylinder():
    result = change("crop", "--radius", 4.2, "--save-mask", "core.nii")
    offsets = places(AFFINE, np.indices(NUMBERS.shape)) - places(AFFINE, (4, 3.5, 3))
    distances = np.linalg.norm(np.cross(offsets, AFFINE[:3, 2]), axis=-1)
    inside = distances <= 4.2 * np.linalg.norm(AFFINE[:3, 2])
    assert np.array_equal(result[~np.isnan(result)], NUMBERS[inside])
    assert result.shape == (5, 4, 7)
    assert np.array_equal(read_nifti("core.nii"), ~np.isnan(result))


@pytest.mark.parametrize("words, status, cause", [
    (["crop"], 2, "--index-from"),
    (["crop", "--index-to", "9,0,0"], 1, "0 to 8"),
    (["crop", "--index-from", "3,0,0", "--index-to", "2,0,0"], 2, "past"),
    (["crop", "--world-from", "1e300,0,0", "--world-to", "1e30,1,1"], 1, "No voxel"),
    (["crop", "--inlines", "1,2"], 1, "line numbers"),
    (["pad", "--size", "8"], 1, "crop"),
    (["pad", "--voxels", "1,2"], 2, "six"),
    (["pad", "--margin", "1e300"], 1, "length"),
    (["reorder-axes", "--axes", "iij"], 2, "once"),
    (["reorient", "--orientation", "RLS"], 2, "one each"),
    (["select-frames", "--frames", "1"], 1, "no frame 1"),
    (["select-frames", "--frames", "0-"], 2, "ranges"),
    (["split", "--into", "frame.nii"], 2, "{frame}"),
])
def test_refusals(words, status, cause):
    assert cause in refusal(words[0], write_nifti("in.nii", NUMBERS), *words[1:], status=status)


def write_survey():
    spec = segyio.spec()
    spec.ilines, spec.xlines, spec.samples = range(100, 118, 2), range(50, 58), range(0, 28, 4)
    spec.format, spec.sorting = 5, segyio.TraceSortingFormat.INLINE_SORTING
    with segyio.create("cube.sgy", spec) as file:
        for trace, (i, j) in enumerate(np.ndindex(NUMBERS.shape[:2])):
            file.trace[trace] = NUMBERS[i, j].astype(np.float32)
            file.header[trace] = {189: spec.ilines[i], 193: spec.xlines[j], 71: 1,
                                  181: 6000 + 20 * i - 15 * j, 185: 9000 + 15 * i + 20 * j}


@pytest.mark.parametrize("words", [
    ["crop", "--index-from", "2,3,4"],
    ["flip", "--axis", "i"],
    ["flip", "--axis", "j"],
    ["pad", "--voxels", "2,1,0"],
    ["resample", "--spacing", "50,50,8", "--interp", "nearest"],
])
def test_a_survey_keeps_its_line_numbers(words):
    write_survey()
    vol(words[0], "cube.sgy", *words[1:], "-o", "out.sgy")
    before = vol_json("probe", "cube.sgy", "--index", "4,6,4")
    after = vol_json("probe", "out.sgy", "--world", ",".join(map(str, before["world"])))
    for field in ["inline", "crossline", "value"]:
        assert after[field] == before[field]


def test_crop_to_lines():
    write_survey()
    whole = vol_json("info", "cube.sgy")
    first, _, step = whole["inlines"]
    part = vol_json("crop", "cube.sgy", "--inlines", f"{first + step},{first + 3 * step}")
    assert part["inlines"] == [first + step, first + 3 * step, step]
    assert part["crosslines"] == whole["crosslines"]
    assert "line numbers are dropped" in vol("reorder-axes", "cube.sgy", "--axes", "jik").stderr


def write_series():
    image = nibabel.Nifti1Image(SERIES, AFFINE)
    image.header["pixdim"][4] = 1.5
    image.header.set_xyzt_units("mm", "sec")
    nibabel.save(image, "series.nii")
    return "series.nii"


@pytest.mark.parametrize("text, frames, tr", [
    ("3", 3, None), ("1-end:2", [1, 3, 5], 3), ("0, 4-2", [0, 4, 3, 2], None),
])
def test_select_frames(text, frames, tr):
    assert vol_json("select-frames", write_series(), "--frames", text, "-o", "out.nii")["tr"] == tr
    assert np.array_equal(read_nifti("out.nii"), SERIES[..., frames])


def test_split_and_join():
    paths = [row["file"] for row in vol_json("split", write_series(), "--into", "f{frame}.nii")]
    assert paths[5] == "f0005.nii" and np.array_equal(read_nifti(paths[5]), SERIES[..., 5])
    assert vol_json("join", *paths, "series.nii", "-o", "out.nii")["tr"] == 1.5
    assert np.array_equal(read_nifti("out.nii"), np.concatenate([SERIES, SERIES], axis=3))
    assert np.array_equal(nibabel.load("out.nii").affine, AFFINE)


@pytest.mark.parametrize("first, second, dtype", [
    (np.uint8(255), np.int8(-1), np.int16),
    (np.int32(300000007), np.float32(0.5), np.float64),
    (np.int64(2**62 + 1), np.uint32(7), np.int64),
])
def test_join_loses_nothing(first, second, dtype):
    other = write_nifti("other.nii", np.full((1, 1, 1), second))
    result = apply("join", np.full((1, 1, 1), first), other)
    assert result.dtype == dtype and result.ravel().tolist() == [first.item(), second.item()]


def test_join_needs_one_grid():
    paths = write_nifti("a.nii", NUMBERS), write_nifti("b.nii", NUMBERS, affine=AFFINE)
    assert "--like" in refusal("join", *paths)
