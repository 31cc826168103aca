import numpy as np
import pytest
from scipy import ndimage

from harness import apply, read_nifti, refusal, vol, write_nifti

SPACING = (0.75, 1.25, 2.0)
TINY = ["--memory", "256K", "--threads", 3]


def blobs(shape, part=0.5):
    field = ndimage.gaussian_filter(np.random.default_rng(4).normal(size=shape), 2.5)
    return (field > np.quantile(field, 1 - part)).astype(np.uint8)


def ball(radius, spacing=SPACING):
    offsets = np.ix_(*(np.arange(-(radius // step), radius // step + 1) * step for step in spacing))
    return sum(offset**2 for offset in offsets) <= radius**2


def erode(mask, radius):
    return ndimage.binary_erosion(mask, ball(radius), border_value=1)


def dilate(mask, radius):
    return ndimage.binary_dilation(mask, ball(radius))


def patches():
    """Labels that touch, with numbers that float32 would round."""
    x, y, _ = np.indices((40, 33, 36))
    return blobs(x.shape, 0.6) * (300000007 + x // 14 + 3 * (y // 17))


@pytest.mark.parametrize("shape", [(45, 38, 100), (1, 70, 1), (70, 1, 33), (1, 1, 200)])
@pytest.mark.parametrize("part", [0.3, 0.97, 0.99995])
def test_distance_equals_scipy(shape, part):
    mask = blobs(shape, part)
    expected = ndimage.distance_transform_edt(mask, SPACING)
    np.testing.assert_array_equal(apply("distance", mask, spacing=SPACING),
                                  expected.astype(np.float32))


@pytest.mark.parametrize("limits", [[], TINY])
def test_distance_on_an_oblique_grid_with_nan_and_frames(limits):
    mask = blobs((50, 40, 70, 2), 0.8)
    affine = [[0, 0.6 * 0.9, -0.8 * 3.1, 5], [0.37, 0, 0, 6], [0, 0.8 * 0.9, 0.6 * 3.1, 7],
              [0, 0, 0, 1]]
    result = apply("distance", np.where(mask, -2.5, np.nan), *limits, affine=affine)
    for frame in range(2):
        expected = ndimage.distance_transform_edt(mask[..., frame], (0.37, 0.9, 3.1))
        np.testing.assert_allclose(result[..., frame], expected, rtol=0, atol=1e-5)


def test_distance_outside():
    mask = blobs((20, 30, 40), 0.1)
    np.testing.assert_allclose(apply("distance", mask, "--invert"),
                               ndimage.distance_transform_edt(1 - mask), rtol=0, atol=1e-5)


def test_no_background_and_shear_are_warned_of():
    affine = np.eye(4)
    affine[1, 2] = np.tan(np.radians(18.5))
    path = write_nifti("in.nii", np.ones((3, 4, 5), np.uint8), affine=affine)
    warnings = vol("distance", path, "-o", "out.nii").stderr
    assert "sheared by 18.5°" in warnings and "infinite" in warnings
    assert np.isposinf(read_nifti("out.nii")).all()


@pytest.mark.parametrize("radius", [0, 1.25, 2, 3.75, 5.1])
def test_masks_equal_scipy(radius):
    mask = blobs((40, 33, 70))
    expected = {"erode": erode(mask, radius), "dilate": dilate(mask, radius),
                "open": dilate(erode(mask, radius), radius),
                "close": erode(dilate(mask, radius), radius)}
    for operation, voxels in expected.items():
        np.testing.assert_array_equal(
            apply(operation, mask * 255, "--radius", radius, spacing=SPACING), voxels, operation)


def test_a_radius_of_whole_voxels_reaches_them_despite_rounding():
    point = np.zeros((9, 9, 9), np.uint8)
    point[4, 4, 4] = 1
    result = apply("dilate", point, "--radius", 2.4, spacing=(0.8, 0.8, 0.8))
    np.testing.assert_array_equal(result[1:8, 1:8, 1:8], ball(3, (1, 1, 1)))


@pytest.mark.parametrize("reading", ["mask", "label", "intensity"])
def test_a_huge_radius(reading):
    voxels = np.zeros((9, 8, 7, 2), np.uint8)
    voxels[1, 2, 3, 0] = 1
    result = apply("dilate", voxels, "--radius", 1e200, "--content", reading)
    assert result[..., 0].all() and not result[..., 1].any()


@pytest.mark.parametrize("operation", ["erode", "open"])
def test_each_label_shrinks_on_its_own(operation):
    labels = patches()
    expected = np.zeros_like(labels)
    for label in np.unique(labels)[1:]:
        eroded = erode(labels == label, 2.5)
        expected[eroded if operation == "erode" else dilate(eroded, 2.5)] = label
    np.testing.assert_array_equal(
        apply(operation, labels, "--radius", 2.5, "--content", "label", spacing=SPACING), expected)


@pytest.mark.parametrize("limits", [[], TINY])
def test_background_takes_the_nearest_label(limits):
    labels = patches()
    result = apply("dilate", labels, "--radius", 3, "--content", "label", *limits, spacing=SPACING)
    nearest = ndimage.distance_transform_edt(labels == 0, SPACING)
    np.testing.assert_array_equal(result > 0, nearest <= 3)
    for label in np.unique(labels)[1:]:
        distance = ndimage.distance_transform_edt(labels != label, SPACING)
        np.testing.assert_array_equal(distance[result == label], nearest[result == label])


def test_closing_mends_a_label_and_keeps_two_apart():
    labels = np.zeros((30, 5, 5), np.int16)
    labels[:8] = labels[10:15] = 4
    labels[17:23], labels[23:] = 9, 2
    expected = labels.copy()
    expected[8:10] = 4
    np.testing.assert_array_equal(apply("close", labels, "--radius", 2, "--content", "label"),
                                  expected)


def test_a_fraction_is_no_label():
    path = write_nifti("in.nii", np.full((3, 3, 3), 0.5, np.float32))
    assert "0.5 is no label" in refusal("erode", path, "--radius", 1, "--content", "label",
                                        "-o", "out.nii")


@pytest.mark.parametrize("radius", [1, 4, 21])
@pytest.mark.parametrize("operation, peer", [
    ("erode", ndimage.grey_erosion), ("dilate", ndimage.grey_dilation),
    ("open", ndimage.grey_opening), ("close", ndimage.grey_closing)])
def test_intensities_equal_scipy(operation, peer, radius):
    voxels = np.random.default_rng(5).integers(-30000, 30000, (70, 40, 23), np.int16)
    size = [2 * int(radius / step) + 1 for step in SPACING]
    result = apply(operation, voxels, "--radius", radius, spacing=SPACING)
    assert result.dtype == np.int16
    np.testing.assert_array_equal(result, peer(voxels, size, mode="nearest"))


def test_intensities_skip_and_keep_nan():
    voxels = np.random.default_rng(6).normal(size=(20, 21, 22))
    voxels[blobs(voxels.shape) > 0] = np.nan
    expected = ndimage.minimum_filter(np.nan_to_num(voxels, nan=np.inf), 5, mode="nearest")
    np.testing.assert_array_equal(apply("erode", voxels, "--radius", 2),
                                  np.where(np.isnan(voxels), np.nan, expected))


def test_peaks():
    voxels = np.random.default_rng(7).normal(size=(20, 21, 22)).astype(np.float32)
    expected = (voxels == ndimage.maximum_filter(voxels, 5, mode="nearest")) & (voxels > 2.5)
    np.testing.assert_array_equal(apply("peaks", voxels, "--radius", 2, "--threshold", 2.5),
                                  expected)
