import numpy as np
import pytest
from scipy import ndimage

from harness import apply, refusal, write_nifti

SHAPE = (61, 51, 41)
MIDDLE = (30, 25, 20)
SPACING = (0.5, 0.6, 0.75)
ALONG = np.array([2, -3, 6]) / 7


def shapes():
    """An oblique tube, a sheet and a blob, each with a Gaussian profile 2 wide and 100 high."""
    places = (np.moveaxis(np.indices(SHAPE), 0, -1) - MIDDLE) * SPACING
    radial, axial = (places**2).sum(axis=-1), (places @ ALONG)**2
    return [(100 * np.exp(-d / 8)).astype(np.float32) for d in (radial - axial, axial, radial)]


def score(voxels, *words):
    return apply("vesselness", voxels, *words, spacing=SPACING)


def test_a_tube_a_sheet_and_a_blob_score_as_in_theory():
    tube, sheet, blob = (score(v, "--sigma", 2, "--min-contrast", 30)[MIDDLE] for v in shapes())
    round_enough = 1 - np.exp(-2)
    assert tube == pytest.approx(round_enough * (1 - np.exp(-2 * 25**2 / 1800)), rel=0.02)
    assert sheet < 1e-3
    assert blob == pytest.approx(round_enough * np.exp(-2) * (1 - np.exp(-937.5 / 1800)), rel=0.02)


def test_dark_tubes_and_the_best_of_the_scales():
    tube = shapes()[0]
    each = [score(tube, "--sigma", sigma) for sigma in (0.7, 2)]
    np.testing.assert_array_equal(score(-tube, "--sigma", "0.7,2", "--dark"), np.maximum(*each))
    assert score(-tube)[MIDDLE] == 0 and score(tube)[MIDDLE] > 0.8


def test_follows_its_definition_on_a_sheared_grid_with_nan():
    affine = np.array([[1, 0.3, 0, 0], [0, 1, -0.4, 0], [0, 0, 1.5, 0], [0, 0, 0, 1]])
    voxels = np.random.default_rng(1).normal(0, 20, (30, 70, 20)).astype(np.float32)
    voxels[10:13, 30:33, 9] = np.nan
    sigmas = 1.5 / np.linalg.norm(affine[:3, :3], axis=0)
    smooth = np.divide(*(ndimage.gaussian_filter(field.astype(float), sigmas, mode="constant")
                         for field in (np.nan_to_num(voxels), ~np.isnan(voxels))))
    by_index = [[ndimage.correlate1d(smooth, [1, -2, 1], a) if a == b else
                 np.gradient(np.gradient(smooth, axis=a), axis=b)
                 for a in range(3)] for b in range(3)]
    inverse = np.linalg.inv(affine[:3, :3])
    hessians = inverse.T @ np.moveaxis(by_index, (0, 1), (3, 4)) @ inverse
    values = 1.5**2 * np.linalg.eigvalsh(hessians)
    a, b, c = np.moveaxis(np.take_along_axis(values, np.abs(values).argsort(), -1), -1, 0)
    wanted = ((1 - np.exp(-2 * (b / c)**2)) * np.exp(-2 * a * a / np.abs(b * c)) *
              (1 - np.exp(-(a * a + b * b + c * c) / 2)) * (b < 0) * (c < 0) + 0 * voxels)

    result = apply("vesselness", voxels, "--sigma", 1.5, "--min-contrast", 1, affine=affine)
    np.testing.assert_allclose(result[1:-1, 1:-1, 1:-1], wanted[1:-1, 1:-1, 1:-1], atol=1e-4)


def test_a_huge_scale_is_refused():
    write_nifti("in.nii", np.zeros((4, 4, 4), np.uint8))
    assert "32 voxels" in refusal("vesselness", "in.nii", "--sigma", "1,40", "-o", "out.nii")
