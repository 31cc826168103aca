import json

import nibabel
import numpy as np
import pytest
from scipy import ndimage

from alignment import (GRID, INSIDE, SHAPE, VOXEL, list_inside, list_points, make_affine,
                       measure_depth, measure_gap, move, phantom, write_phantom)
from harness import (DATA, SANITIZED, TEMPLATES, needs_data, read_nifti, refusal, vol, vol_json,
                     write_nifti)
from pictures import centred

STRAIN = [[1.08, 0.03, 0], [0, 0.93, -0.04], [0.02, 0, 1.04]]
TEMPLATE = "fmri/normalise/mni152_2009a_sym_t1_brain_3mm.nii.gz"
heavy = pytest.mark.skipif(SANITIZED, reason="smaller cases cover the same code")


def register(moving, fixed, *words):
    """The transform from fixed to moving, of a fit that gives no warning."""
    result = vol("register", moving, "--to", fixed, "--save-transform", "found.txt", *words,
                 "-o", "moved.nii")
    assert not result.stderr
    return np.linalg.inv(np.loadtxt("found.txt"))


def find_error(truth, *words):
    """In voxels, of moving.nii against the phantom."""
    found = register("moving.nii", write_phantom("fixed.nii"), *words)
    return measure_gap(found, np.linalg.inv(truth)) / VOXEL


@pytest.mark.parametrize("metric", ["mi", "correlation", "auto"])
@pytest.mark.parametrize("model, truth", [
    ("rigid", make_affine([15, -15, 15], [20, -20, 20])),
    ("affine", make_affine([-15, 15, 15], [-20, 20, 20], STRAIN)),
])
def test_known_transforms_are_recovered(model, truth, metric):
    write_phantom("moving.nii", truth)
    assert find_error(truth, "--model", model, "--metric", metric) < 0.1


def test_the_result_is_what_the_saved_transform_gives():
    write_phantom("moving.nii", make_affine([5, 0, 9], [3, 4, 0]))
    turn = register("moving.nii", write_phantom("fixed.nii"), "--model", "rigid")[:3, :3]
    np.testing.assert_allclose(turn @ turn.T, np.eye(3), atol=1e-12)
    vol("resample", "moving.nii", "--transform", "found.txt", "--like", "fixed.nii", "-o", "b.nii")
    np.testing.assert_array_equal(read_nifti("moved.nii"), read_nifti("b.nii"))


def test_unlike_contrasts_on_a_far_mirrored_anisotropic_grid():
    far = make_affine(shift=[-900, 400, 2500])
    grid = far @ centred((56, 36, 60), [[0, -5, 0], [0, 0, 3], [3, 0, 0]])
    truth = make_affine([20, -8, 5]) @ np.linalg.inv(far)
    write_phantom("moving.nii", truth, (56, 36, 60), grid, lambda v: np.abs(v - 480) + v / 4)
    assert find_error(truth, "--model", "rigid") < 0.1


@pytest.mark.parametrize("slab_moves", [True, False])
def test_a_slab_finds_its_place(slab_moves):
    truth = make_affine([10, 0, -6], [5, 0, 24])
    files = [write_phantom("slab.nii", truth, (44, 50, 9), centred((44, 50, 9), 4 * np.eye(3))),
             write_phantom("whole.nii")]
    found = np.linalg.inv(register(*files)) if slab_moves else register(*files[::-1])
    assert measure_gap(found, truth, INSIDE[np.abs(INSIDE[:, 2]) < 16]) < 0.1 * VOXEL


def test_single_slices_stay_in_their_plane():
    truth = make_affine([0, 0, 15], [20, -12, 0])
    grid = centred((90, 100, 1), 2 * np.eye(3))
    found = register(write_phantom("moving.nii", truth, (90, 100, 1), grid),
                     write_phantom("fixed.nii", np.eye(4), (90, 100, 1), grid))
    assert measure_gap(found, np.linalg.inv(truth)) < 0.2


@pytest.mark.parametrize("way", ["moving-mask", "fixed-mask", "nan"])
def test_masks_choose_what_to_align_by(way):
    """The larger part of the moving volume stands still, and the smaller one moves."""
    truth = make_affine([0, 0, 4], [0, 7, -3])
    x = list_points()[..., 0]
    voxels = np.where(x > 10, phantom(move(truth, list_points())), phantom(list_points()))
    write_nifti("moving.nii", np.where((x < 20) & (way == "nan"), np.nan, voxels), affine=GRID)
    write_nifti("mask.nii", (x > 20).astype(np.uint8), affine=GRID)
    words = [] if way == "nan" else [f"--{way}", "mask.nii"]
    assert find_error(truth, "--model", "rigid", *words) < 0.2


def test_a_wrong_header_needs_a_start_or_a_wider_search():
    truth = make_affine([100, 0, 160], [4, 0, 0])
    write_phantom("moving.nii", truth)
    np.savetxt("start.txt", make_affine([95, 5, 155]))
    assert find_error(truth, "--start", "start.txt", "--search-angle", 0) < 0.1
    if not SANITIZED:
        assert find_error(truth, "--search-angle", 180) < 0.1


@needs_data
@pytest.mark.parametrize("degrees", [(0, 0, 180), (180, 0, 0)])
def test_a_brain_that_fits_only_by_its_outline_warns(degrees):
    np.savetxt("turn.txt", make_affine(degrees))
    result = vol("apply-transform", DATA / TEMPLATE, "--transform", "turn.txt", "then", "register",
                 "--to", DATA / TEMPLATE, "-o", "moved.nii")
    assert "probably failed: its score is 0." in result.stderr


def test_noise_warns_with_its_score():
    write_nifti("noise.nii", np.random.default_rng(0).random(SHAPE, np.float32), affine=GRID)
    result = vol("register", "noise.nii", "--to", write_phantom("fixed.nii"), "--json")
    assert f"its score is {json.loads(result.stdout)['score']:.2f}" in result.stderr


def test_refusals():
    write_phantom("fixed.nii")
    write_nifti("flat.nii", np.ones((9, 9, 9), np.float32))
    write_nifti("empty.nii", np.zeros(SHAPE, np.uint8), affine=GRID)
    assert "moving volume has one value" in refusal("register", "flat.nii", "--to", "fixed.nii")
    assert "needs --to" in refusal("register", "fixed.nii", status=2)
    itself = ["register", "fixed.nii", "--to", "fixed.nii"]
    assert "--fixed-mask: The volumes are on" in refusal(*itself, "--fixed-mask", "flat.nii")
    assert "moving volume has no data" in refusal(*itself, "--moving-mask", "empty.nii")


@pytest.mark.parametrize("metric, contrast", [
    ("auto", lambda v: v),
    pytest.param("mi", lambda v: 2000 - v**1.2, marks=heavy),
])
def test_a_known_warp_is_recovered_without_folding(metric, contrast):
    points = list_points()
    shift = 6 * np.sin(points[..., [1, 2, 0]] / [17, 19, 21] + [1, 0, 2]) + [3, -5, 2]
    write_nifti("fixed.nii", phantom(points + shift), affine=GRID)
    write_phantom("moving.nii", contrast=lambda v: contrast(np.maximum(v, 0)))
    report = vol_json("register", "moving.nii", "--to", "fixed.nii", "--model", "nonlinear",
                      "--metric", metric, "--save-transform", "warp.txt", "-o", "moved.nii")
    assert report["min_jacobian"] > 0
    vol("displacement-field", "warp.txt", "--like", "fixed.nii", "-o", "field.nii")
    field = read_nifti("field.nii").squeeze()

    errors = np.linalg.norm(field - shift, axis=-1)[measure_depth(points + shift) > 0]
    assert errors.mean() < 0.25 * VOXEL
    slopes = np.stack(np.gradient(field, VOXEL, axis=(0, 1, 2)), axis=-1)
    assert np.linalg.det(np.eye(3) + slopes).min() > 0

    vol("resample", "moving.nii", "--transform", "warp.txt", "--like", "fixed.nii", "-o", "b.nii")
    np.testing.assert_array_equal(read_nifti("moved.nii"), read_nifti("b.nii"))


@needs_data
@pytest.mark.parametrize("epi", ["normalise/epi_vol0_brain.nii.gz", "motion/native_8vols.nii.gz"])
def test_normalisation_agrees_with_spm(epi):
    theirs = json.loads((DATA / "fmri/normalise/affine_spm.json").read_text())["matrix"]
    found = register(DATA / "fmri" / epi, DATA / TEMPLATE, "--model", "affine")
    assert measure_gap(found, np.array(theirs), list_inside(DATA / TEMPLATE)) < 5


@needs_data
@heavy
def test_a_head_lands_on_the_template():
    """Its brain, found on its own grid, covers the template's; and a warp matches more closely."""
    head = DATA / "nifti/T1_subject.nii.gz"
    template = read_nifti(DATA / TEMPLATE)
    brain = template > 60
    vol("brain-mask", head, "-o", "mask.nii")
    correlations = []

    for model in ["affine", "nonlinear"]:
        assert not vol("register", head, "--to", DATA / TEMPLATE, "--model", model,
                       "--save-transform", "found.txt", "-o", "moved.nii").stderr
        vol("resample", "mask.nii", "--transform", "found.txt", "--like", DATA / TEMPLATE,
            "--interp", "nearest", "-o", "ours.nii")
        ours = read_nifti("ours.nii") > 0
        assert ours[brain].mean() > 0.98 and brain[ours].mean() > 0.8  # the mask has the CSF too
        inner = ndimage.binary_erosion(brain)
        correlations.append(np.corrcoef(read_nifti("moved.nii")[inner], template[inner])[0, 1])
    assert 0.6 < correlations[0] < correlations[1] - 0.05


@heavy
def test_a_scalp_does_not_mislead_the_warp():
    """A whole head is laid on its own stripped brain, so that nothing should move."""
    for name in ["ch2", "ch2bet"]:
        vol("resample", TEMPLATES / f"{name}.nii.gz", "--spacing", 3, "-o", f"{name}.nii")
    vol("register", "ch2.nii", "--to", "ch2bet.nii", "--model", "nonlinear", "--save-transform",
        "warp.txt")
    vol("displacement-field", "warp.txt", "--like", "ch2bet.nii", "-o", "field.nii")
    lengths = np.linalg.norm(read_nifti("field.nii").squeeze(), axis=-1)
    assert lengths[nibabel.load("ch2bet.nii").get_fdata() > 30].mean() < 1.5
