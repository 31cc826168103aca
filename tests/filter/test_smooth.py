import numpy as np
import pytest
from scipy import ndimage

from harness import DATA, apply, expected, needs_data, read_nifti, refusal, vol, write_nifti

SPACING = (0.8, 1.3, 2.5)


def reference(voxels, sigma):
    sigmas = [s / step for s, step in zip(np.broadcast_to(sigma, 3), SPACING)]
    sigmas += [0] * (voxels.ndim - 3)
    known = ~np.isnan(voxels)
    sums, weights = (ndimage.gaussian_filter(field.astype(float), sigmas, mode="constant")
                     for field in (np.where(known, voxels, 0), known))
    return np.where(known, sums / np.where(known, weights, 1), np.nan)


def noise(shape):
    return np.random.default_rng(1).normal(100, 20, shape).astype(np.float32)


@pytest.mark.parametrize("shape", [(70, 45, 37), (1, 1, 1), (3, 50, 1), (9, 8, 7, 3), (4200, 3, 2)])
@pytest.mark.parametrize("sigma", [0.3, 2, 40])
def test_equals_scipy(shape, sigma):
    voxels = noise(shape)
    result = apply("smooth", voxels, "--sigma", sigma, spacing=SPACING)
    assert result.dtype == np.float32
    np.testing.assert_allclose(result, reference(voxels, sigma), rtol=1e-5)


def test_a_width_for_each_axis():
    voxels = noise((20, 21, 22))
    result = apply("smooth", voxels, "--fwhm", "4,0,9", spacing=SPACING)
    np.testing.assert_allclose(result, reference(voxels, np.array([4, 0, 9]) / 2.354820045),
                               rtol=1e-5)


@pytest.mark.parametrize("shape", [(20, 9, 1), (5, 6, 7, 2)])
def test_reflected_edges_equal_scipys(shape):
    voxels = noise(shape)
    result = apply("smooth", voxels, "--sigma", 3, "--boundary", "reflect", spacing=SPACING)
    sigmas = [3 / step for step in SPACING] + [0] * (voxels.ndim - 3)
    np.testing.assert_allclose(result, ndimage.gaussian_filter(voxels, sigmas), rtol=1e-5)


def test_nan_stays_and_does_not_spread():
    voxels = noise((50, 60, 30))
    voxels[:20, :25] = voxels[40, 50, 10] = np.nan
    voxels[5, 5, 5] = 33
    result = apply("smooth", voxels, "--sigma", 2, spacing=SPACING)
    np.testing.assert_allclose(result, reference(voxels, 2), rtol=1e-5)


def test_nothing_crosses_a_mask():
    voxels = noise((30, 20, 10))
    mask = np.zeros(voxels.shape, np.uint8)
    mask[5:20, 4:15] = 1
    write_nifti("mask.nii", mask, SPACING)
    result = apply("smooth", voxels, "--sigma", 2, "--mask", "mask.nii", spacing=SPACING)
    inside = reference(np.where(mask, voxels, np.nan), 2)
    np.testing.assert_allclose(result, np.where(mask, inside, voxels), rtol=1e-5)


@pytest.mark.parametrize("words, cause", [
    ([], "either --fwhm or --sigma"),
    (["--fwhm", "2", "--sigma", "1"], "not both"),
    (["--fwhm", "-2"], "at least 0"),
    (["--fwhm", "2,5"], "decimals with a point"),
])
def test_a_wrong_width_is_refused_before_reading(words, cause):
    assert cause in refusal("smooth", "absent.nii", *words, status=2)


@needs_data
@pytest.mark.parametrize("name", ["smooth_anisotropic.nii.gz", "smooth_nan.nii"])
def test_pitfalls(name):
    case = expected("pitfalls")[name]
    vol("smooth", DATA / "pitfalls" / name, "--fwhm", case["parameters"]["fwhm_mm"],
        "-o", "out.nii")
    result = read_nifti("out.nii")

    assert np.isnan(result).sum() == case["nan_count"]
    np.testing.assert_allclose(
        [np.nanmean(result), *(result[tuple(probe["index"])] for probe in case["probes"])],
        np.array([case["mean"], *(probe["value"] for probe in case["probes"])], float), rtol=1e-3)


def test_one_width_for_metres_and_milliseconds_gets_a_warning(dense):
    assert "and ms" in vol("smooth", dense / "cube.sgy", "--fwhm", 8, "-o", "a.h5").stderr
    assert vol("smooth", dense / "cube.sgy", "--fwhm", "2,2,8", "-o", "a.h5").stderr == ""
