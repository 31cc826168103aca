import numpy as np
import pytest
from scipy import ndimage

from harness import apply, refusal, write_nifti

RANK = {6: 1, 18: 2, 26: 3}


def speckle(shape, density):
    return (np.random.default_rng(2).random(shape) < density).astype(np.uint8)


def components(mask, connectivity=6):
    """SciPy numbers in the order of memory, so it is given the array as [z, y, x]."""
    return ndimage.label(mask.T, ndimage.generate_binary_structure(3, RANK[connectivity]))[0].T


@pytest.mark.parametrize("connectivity, density", [(6, 0.3), (18, 0.13), (26, 0.1), (26, 0.6)])
@pytest.mark.parametrize("shape", [(70, 37, 75), (64, 3, 40), (1, 9, 33), (4200, 2, 2)])
def test_label_has_scipys_numbers(shape, connectivity, density):
    mask = speckle(shape, density)
    np.testing.assert_array_equal(apply("label", mask, "--connectivity", connectivity),
                                  components(mask, connectivity))


@pytest.mark.parametrize("limits", [[], ["--memory", "1M", "--threads", 3]])
def test_more_labels_than_sixteen_bits_hold(limits):
    mask = speckle((130, 120, 110), 0.2)
    labels = apply("label", mask, *limits)
    assert labels.dtype == np.uint32
    np.testing.assert_array_equal(labels, components(mask))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_nan_is_background_and_frames_are_apart(dtype):
    mask = speckle((20, 21, 22, 3), 0.3)
    mask[..., 1] = 0
    voxels = np.where(mask, -1e-30, 0).astype(dtype)
    voxels[:10][mask[:10] == 0] = np.nan
    labels = apply("label", voxels)
    for frame in range(3):
        np.testing.assert_array_equal(labels[..., frame], components(mask[..., frame]))


def test_a_mask_cuts_components():
    window = np.ones((9, 4, 4), np.uint8)
    window[4] = 0
    labels = apply("label", np.ones_like(window), "--mask", write_nifti("mask.nii", window))
    np.testing.assert_array_equal(labels, components(window))


@pytest.mark.parametrize("count", [1, 40, 10**6])
def test_keep_largest(count):
    mask = speckle((30, 31, 70, 2), 0.2)
    result = apply("keep-largest", mask, "--count", count)
    for frame in range(2):
        labels = components(mask[..., frame])
        kept = np.argsort(-np.bincount(labels.ravel())[1:], kind="stable")[:count] + 1
        np.testing.assert_array_equal(result[..., frame], np.isin(labels, kept))


@pytest.mark.parametrize("connectivity, density", [(6, 0.7), (26, 0.9)])
def test_fill_holes(connectivity, density):
    mask = speckle((30, 31, 70), density)
    structure = ndimage.generate_binary_structure(3, RANK[connectivity])
    np.testing.assert_array_equal(apply("fill-holes", mask, "--connectivity", connectivity),
                                  ndimage.binary_fill_holes(mask, structure))


def test_one_slice_is_filled_as_a_picture():
    mask = speckle((30, 31, 1), 0.6)
    np.testing.assert_array_equal(apply("fill-holes", mask)[..., 0],
                                  ndimage.binary_fill_holes(mask[..., 0]))


@pytest.mark.parametrize("words, low, high, seeds", [
    (["--world", "10,18,20", "--min", 60], 60, 99, [(5, 6, 40)]),
    (["--index", "5,6,40", "--tolerance", 15], 55, 85, [(5, 6, 40)]),
    (["--index", "5,6,40,20,2,3", "--min", 65, "--max", 90], 65, 90, [(5, 6, 40), (20, 2, 3)]),
])
def test_grow_region(words, low, high, seeds):
    voxels = np.random.default_rng(3).integers(0, 100, (30, 20, 50)).astype(np.int16)
    voxels[3:8, 6, 40] = voxels[18:23, 2, 3] = 70
    labels = components((voxels >= low) & (voxels <= high))
    np.testing.assert_array_equal(apply("grow-region", voxels, *words, spacing=(2, 3, 0.5)),
                                  np.isin(labels, [labels[seed] for seed in seeds]))


@pytest.mark.parametrize("words, status, cause", [
    (["--world", "0,0,9", "--min", 0], 1, "outside the volume"),
    (["--index", "0,0,0", "--min", 5], 1, "has the value 1"),
    (["--index", "0,0,0,1", "--min", 0], 2, "three numbers for each seed"),
    (["--index", "0,0,0"], 2, "--tolerance"),
    (["--index", "0,0,0", "--min", 2, "--max", 1], 2, "--min is above --max"),
])
def test_a_wrong_seed_or_range_is_refused(words, status, cause):
    path = write_nifti("in.nii", np.ones((4, 4, 4), np.uint8))
    assert cause in refusal("grow-region", path, *words, "-o", "out.nii", status=status)
