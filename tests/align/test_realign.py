import json

import numpy as np
import pytest

from alignment import (GRID, VOXEL, list_inside, list_points, make_affine, measure_depth,
                       measure_gap, move, phantom, write_phantom)
from harness import DATA, SANITIZED, needs_data, read_nifti, refusal, vol, vol_json, write_nifti

COLUMNS = ["trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"]
MOTION = np.array([[0, 0, 0, 0, 0, 0], [0.3, -0.2, 0.1, 0.002, -0.004, 0.001],
                   [2, 3, -1, -0.05, 0.02, 0.04], [20, -20, 20, 0.26, -0.26, 0.26]])


def to_reference(row):
    """SPM's T Rx Ry Rz, written out."""
    (cx, cy, cz), (sx, sy, sz) = np.cos(row[3:]), np.sin(row[3:])
    turn = (np.array([[1, 0, 0], [0, cx, sx], [0, -sx, cx]])
            @ [[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]] @ [[cz, sz, 0], [-sz, cz, 0], [0, 0, 1]])
    return make_affine(shift=row[:3], strain=turn)


def read_motion(path):
    table = np.genfromtxt(path, names=True, delimiter="\t")
    return np.column_stack([table[name] for name in COLUMNS]), table


def write_series(motion=MOTION):
    frames = [phantom(move(to_reference(row), list_points())) for row in motion]
    return write_nifti("bold.nii", np.stack(frames, axis=-1), affine=GRID)


def test_known_motion_is_found_and_taken_out():
    report = vol_json("realign", write_series(), "--motion", "motion.tsv", "-o", "still.nii")
    found, table = read_motion("motion.tsv")
    for row, truth in zip(found, MOTION):
        assert measure_gap(to_reference(row), to_reference(truth)) < 0.02 * VOXEL
    assert not found[0].any()

    power = np.abs(np.diff(found, axis=0)) @ [1, 1, 1, 50, 50, 50]
    np.testing.assert_allclose(table["framewise_displacement"], [0, *power])
    assert report["mean_framewise_displacement"] == pytest.approx(power.mean())

    still = read_nifti("still.nii")
    np.testing.assert_array_equal(still[..., 0], read_nifti("bold.nii")[..., 0])
    assert np.abs(still - still[..., :1])[measure_depth(list_points()) > 0].mean() < 2

    vol("resample", "bold.nii", "--motion", "motion.tsv", "--interp", "cubic", "-o", "again.nii")
    np.testing.assert_array_equal(read_nifti("again.nii"), still)


def test_another_reference():
    vol("realign", write_series(MOTION[:3]), "--reference-frame", 2, "--motion", "motion.tsv")
    back = np.linalg.inv(to_reference(MOTION[2]))
    assert measure_gap(to_reference(read_motion("motion.tsv")[0][0]), back) < 0.02 * VOXEL

    write_phantom("other.nii", to_reference(MOTION[2]))
    vol("realign", "bold.nii", "--to", "other.nii", "--motion", "other.tsv")
    np.testing.assert_allclose(read_motion("other.tsv")[0], read_motion("motion.tsv")[0], atol=1e-9)


def test_motion_and_a_chain_take_one_interpolation():
    """Linear interpolation is exact for a ramp, so the values show where each voxel was read."""
    ramp = (list_points() @ [1, 2, 3]).astype(np.float32)
    write_nifti("bold.nii", np.stack([ramp] * 3, axis=-1), affine=GRID)
    np.savetxt("motion.csv", MOTION[:3], delimiter=",", header=",".join(COLUMNS), comments="")
    first, second = make_affine([5, 0, 0], [1, 2, 3]), make_affine([0, 0, 20], [-4, 0, 0])
    np.savetxt("first.txt", first)
    np.savetxt("second.txt", second)
    vol("resample", "bold.nii", "--motion", "motion.csv", "--transform", "first.txt", "--transform",
        "second.txt", "--outside", "nan", "-o", "out.nii")

    result = read_nifti("out.nii")
    inner = measure_depth(list_points()) > 0
    for frame, row in enumerate(MOTION[:3]):
        read_at = move(np.linalg.inv(second @ first @ to_reference(row)), list_points()[inner])
        np.testing.assert_allclose(result[inner, frame], read_at @ [1, 2, 3], atol=1e-3)
    holes = np.isnan(result)
    assert holes.any() and (holes == holes[..., :1]).all()


def test_a_blank_frame_warns_and_stays():
    series = read_nifti(write_series(MOTION[:3]))
    series[..., 1] = 0
    result = vol("realign", write_nifti("bold.nii", series, affine=GRID), "--motion", "motion.tsv")
    assert "Frame 1 is the worst, with a score of 0.00" in result.stderr
    assert not read_motion("motion.tsv")[0][1].any()


def test_refusals():
    assert "one frame" in refusal("realign", write_phantom("one.nii"))
    assert "from 0 to 1" in refusal("realign", write_series(MOTION[:2]), "--reference-frame", 2,
                                    status=2)
    np.savetxt("long.csv", MOTION, delimiter=",", header=",".join(COLUMNS), comments="")
    assert "4 rows, and the series 2" in refusal("resample", "bold.nii", "--motion", "long.csv")
    np.savetxt("thin.csv", MOTION[:2, :5], delimiter=",", header=",".join(COLUMNS[:5]), comments="")
    assert "no column rot_z" in refusal("resample", "bold.nii", "--motion", "thin.csv")


@needs_data
def test_motion_agrees_with_spm_at_3_mm():
    vol("realign", DATA / "fmri/motion/native_8vols.nii.gz", "--motion", "motion.tsv")
    theirs = json.loads((DATA / "fmri/motion/native_8vols_matrices.json").read_text())["spm"]
    points = list_inside(DATA / "fmri/reference/localizer/mask.nii.gz")
    assert max(measure_gap(to_reference(row), np.linalg.inv(matrix), points)
               for row, matrix in zip(read_motion("motion.tsv")[0], theirs, strict=True)) < 0.15


@needs_data
@pytest.mark.skipif(SANITIZED, reason="the shorter run covers the same code")
def test_motion_agrees_with_spm_in_a_whole_run():
    vol("realign", next(DATA.glob("fmri/localizer/sub-02/func/*_bold.nii.gz")), "--motion", "m.tsv")
    theirs = read_motion(DATA / "fmri/reference/localizer/motion_spm.tsv")[0]
    points = list_inside(DATA / "fmri/reference/localizer/mask.nii.gz")
    assert max(measure_gap(to_reference(row), to_reference(other), points)
               for row, other in zip(read_motion("m.tsv")[0], theirs, strict=True)) < 0.15
