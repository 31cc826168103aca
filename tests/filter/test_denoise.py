"""Bilateral, diffusion and non-local means, against their definitions and on a real scan."""
import itertools

import nibabel
import numpy as np
import pytest
from scipy import ndimage

from harness import TEMPLATES, apply, read_nifti, refusal, vol, vol_json, write_nifti

FILTERS = ["bilateral", "diffuse", "nonlocal-means"]
SHEARED = np.array([[0.9, 0.3, 0, 0], [0, 1.1, -0.5, 0], [0, 0, 1.4, 0], [0, 0, 0, 1]])


def noise(shape, sigma=10):
    return np.random.default_rng(1).normal(0, sigma, shape).astype(np.float32)


def step_with_gaps():
    voxels = 100 + noise((69, 15, 14))
    voxels[30:] += 200
    voxels[10:14, 3:8] = voxels[50, 7, 7] = np.nan
    return voxels


def shift(voxels, step):
    return ndimage.shift(voxels, [-s for s in step], order=0, cval=np.nan, prefilter=False)


def ball(affine, radius):
    for step in itertools.product(range(-5, 6), repeat=3):
        distance = np.linalg.norm(affine[:3, :3] @ step)
        if distance <= radius:
            yield step, distance


def weighted_mean(voxels, weigh, steps):
    sums = totals = 0
    for step, distance in steps:
        other = shift(voxels, step)
        weights = np.where(np.isnan(other), 0, weigh(other - voxels, distance))
        sums, totals = sums + weights * np.nan_to_num(other), totals + weights
    return np.where(np.isnan(voxels), np.nan, sums / np.maximum(totals, 1e-9))


def test_bilateral_follows_its_definition():
    voxels = step_with_gaps()
    wanted = weighted_mean(voxels.astype(float), lambda d, r: np.exp(-(d / 24)**2 / 2 - r * r / 2),
                           ball(SHEARED, 3))
    result = apply("bilateral", voxels, "--sigma", 1, "--noise-sd", 8, affine=SHEARED)
    np.testing.assert_allclose(result, wanted, rtol=1e-5)


@pytest.mark.parametrize("affine, patch", [(SHEARED, 3), (np.diag([0.7, 0.7, 2.2, 1]), (3, 3, 1))])
def test_nonlocal_means_follows_its_definition(affine, patch):
    def weigh(difference, distance):
        squares = np.nan_to_num((difference / 9)**2, nan=2)
        excess = ndimage.uniform_filter(squares, patch, mode="constant", cval=2) - 2
        return np.exp(-np.maximum(excess, 0) / 0.8**2)

    voxels = step_with_gaps()
    result = apply("nonlocal-means", voxels, "--radius", 2.4, "--noise-sd", 9, affine=affine)
    wanted = weighted_mean(voxels.astype(float), weigh, ball(affine, 2.4))
    np.testing.assert_allclose(result, wanted, rtol=1e-5)


def test_diffusion_follows_its_definition():
    voxels = step_with_gaps()
    spacing = np.array([1, 2, 0.5])
    rates = spacing**-2 / (2 * (spacing**-2).sum() + 4)
    wanted = voxels.astype(float)
    for _ in range(3):
        flows = [(rate, np.nan_to_num(shift(wanted, sense * step) - wanted))
                 for rate, step in zip(rates, np.eye(3)) for sense in (-1, 1)]
        wanted = wanted + sum(rate * d * np.exp(-(d / 15)**2 / 2) for rate, d in flows)
    result = apply("diffuse", voxels, "--iterations", 3, "--noise-sd", 7.5, spacing=spacing)
    np.testing.assert_allclose(result, wanted, rtol=1e-5)


def test_diffusion_keeps_the_sum_and_is_round_on_a_sheared_grid():
    spike = np.zeros((21, 21, 21), np.float32)
    spike[10, 10, 10] = 1
    result = apply("diffuse", spike, "--iterations", 8, "--noise-sd", 1e6, affine=SHEARED)
    places = SHEARED[:3, :3] @ (np.indices(spike.shape).reshape(3, -1) - 10)
    spread = (places * result.ravel()) @ places.T
    assert result.min() >= 0 and result.sum() == pytest.approx(1)
    np.testing.assert_allclose(spread / spread[0, 0], np.eye(3), atol=1e-4)


@pytest.mark.parametrize("operation", FILTERS)
def test_the_defaults_clean_a_real_scan_better_than_any_gaussian(operation):
    clean = np.asarray(nibabel.load(TEMPLATES / "ch2.nii.gz").dataobj)[10:90, 80:140, 85:115]
    noisy = clean + noise(clean.shape, 6)
    best = min((ndimage.gaussian_filter(noisy, s) - clean).std() for s in (0.4, 0.5, 0.6, 0.8))
    assert (apply(operation, noisy) - clean).std() < best < 6


@pytest.mark.parametrize("shape, spacing", [
    ((150, 60, 50), (1, 1, 1)), ((200, 200, 1), (1, 1, 1)), ((90, 90, 8), (0.5, 0.5, 5)),
    ((40, 40, 30, 3), (2, 2, 2)),
])
def test_the_noise_is_found_beside_edges_and_a_blank_background(shape, spacing):
    voxels = 500 + noise(shape, 7)
    voxels[:, :17] += 300
    voxels[:shape[0] * 2 // 3] = 0
    write_nifti("in.nii", voxels, spacing)
    report = vol_json("diffuse", "in.nii", "--iterations", 1, "-o", "out.nii")
    assert report["noise_sd"] == pytest.approx(7, rel=0.2)


@pytest.mark.parametrize("operation", FILTERS)
def test_a_clean_volume_is_left_alone_with_a_warning(operation):
    voxels = np.zeros((40, 40, 40), np.float32)
    voxels[4:36, 4:36, 4:36] = 100
    assert "--noise-sd" in vol(operation, write_nifti("in.nii", voxels), "-o", "out.nii").stderr
    np.testing.assert_array_equal(read_nifti("out.nii"), voxels)


@pytest.mark.parametrize("operation", FILTERS)
def test_frames_are_apart_and_nothing_crosses_a_mask(operation):
    voxels = noise((20, 12, 10, 2))
    mask = np.zeros(voxels.shape[:3], np.uint8)
    mask[4:15, 2:] = 1
    write_nifti("mask.nii", mask)
    result = apply(operation, voxels, "--noise-sd", 10, "--mask", "mask.nii")[..., 1]
    inside = apply(operation, np.where(mask, voxels[..., 1], np.nan), "--noise-sd", 10)
    np.testing.assert_array_equal(result, np.where(mask, inside, voxels[..., 1]))


def test_a_huge_neighbourhood_is_refused():
    write_nifti("in.nii", noise((99, 9, 9)))
    assert "at most 32" in refusal("bilateral", "in.nii", "--sigma", 20, "-o", "out.nii")
