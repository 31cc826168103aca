"""Label maps from other programs seldom say in their header what they hold."""
import nibabel
import numpy as np
import pytest

from harness import TEMPLATES, read_nifti, vol, vol_json, write_nifti


def template(name, dtype, step):
    voxels = np.asanyarray(nibabel.load(TEMPLATES / f"{name}.nii.gz").dataobj)
    return voxels[::step, ::step, ::step].astype(dtype)


def blocks(dtype):
    labels = np.zeros((20, 16, 12), dtype)
    labels[2:10, 3:13, 2:10], labels[10:18, 3:13, 2:10] = 10, 90
    return labels


@pytest.mark.parametrize("dtype, step", [("uint8", 2), ("int16", 3), ("float32", 2)])
def test_an_atlas_is_not_blended(dtype, step):
    atlas = template("aal", dtype, step)
    result = vol("resample", write_nifti("in.nii", atlas), "--spacing", 1.3, "-o", "out.nii")
    assert "taken for labels" in result.stderr
    vol("resample", "in.nii", "--spacing", 1.3, "--interp", "nearest", "-o", "nearest.nii")
    np.testing.assert_array_equal(read_nifti("out.nii"), read_nifti("nearest.nii"))


@pytest.mark.parametrize("background", [0, 255])
def test_a_scan_is_blended_whatever_surrounds_it(background):
    scan = template("ch2bet", "uint8", 2)
    scan[scan == 0] = background
    write_nifti("in.nii", scan)
    assert vol("resample", "in.nii", "--spacing", 2, "-o", "out.nii").stderr == ""
    assert read_nifti("out.nii").dtype == np.float32


def test_a_profile_meets_only_the_labels():
    rows = vol_json("line-profile", write_nifti("in.nii", blocks("uint8")), "--from", "0,8,6",
                    "--to", "19,8,6", "--step", 0.3)
    assert {row["value"] for row in rows} == {0, 10, 90}


@pytest.mark.parametrize("operation", ["erode", "dilate", "open", "close"])
def test_morphology_keeps_labels_and_their_type_under_a_mask(operation):
    words = [operation, write_nifti("in.nii", blocks("int16")), "--radius", 2]
    vol(*words, "--content", "label", "-o", "told.nii")
    vol(*words, "--mask", write_nifti("all.nii", np.ones((20, 16, 12), np.uint8)), "-o", "out.nii")
    np.testing.assert_array_equal(read_nifti("out.nii"), read_nifti("told.nii"))
    assert read_nifti("out.nii").dtype == np.int16
