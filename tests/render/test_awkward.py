"""Every view of volumes with awkward shapes and values."""
import numpy as np
import pytest

from harness import refusal, vol, write_nifti
from pictures import centred, pixel_offsets, places, psnr, render

SHAPE = (24, 24, 24)
CUBE = centred(SHAPE)
DEPTH = np.float32(10 - np.linalg.norm(places(SHAPE, CUBE), axis=0))
BALL = DEPTH.clip(0, 3)
MODES = ["volume", "mip", "xray", "iso", "planes"]


def show(voxels, mode, *words, affine=None):
    """The three slices, and the 3D view at the lower right."""
    return render(write_nifti("in.nii", voxels, affine=affine), "--view", "quad", "--mode", mode,
                  "--samples", 1, *words, size=(80, 80))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("shape", [(1, 1, 1), (12, 12, 1)], ids=["voxel", "slice"])
def test_a_constant_shows_in_every_pane(shape, mode):
    picture = show(np.full(shape, 7, np.float32), mode)
    assert (picture[[20, 20, 60], [20, 60, 20]] == 255).all()
    assert picture[60, 60].min() > 20 and not picture[79, 79].any()


@pytest.mark.parametrize("mode", ["volume", "iso"])
def test_the_scale_of_the_values_does_not_show(mode):
    usual = show(BALL, mode)
    assert usual[40:, 40:].std() > 15
    for factor in np.float32([1e35, 1e-30]):
        assert psnr(show(BALL * factor, mode), usual) > 50


@pytest.mark.parametrize("mode", ["volume", "iso"])
def test_missing_data_beside_a_surface_do_not_spoil_its_light(mode):
    words = mode, "--window", "0,3", "--level", 1.5
    assert psnr(show(np.where(DEPTH > -1, BALL, np.float32("nan")), *words),
                show(BALL, *words)) > 45


@pytest.mark.parametrize("mode", ["volume", "mip", "iso"])
def test_infinity_is_shown_as_a_large_value(mode):
    infinite, large = (show(np.float32(np.select([DEPTH > 0, DEPTH < -4], [value, -value])), mode,
                            "--window", "0,1", "--level", 0.5) for value in (np.inf, 1e5))
    assert large[60, 60].min() > 20
    assert psnr(infinite, large) > 50


def test_a_ball_on_a_sheared_grid_is_round():
    affine = centred((40, 24, 40), [[1, 0.7, 0], [0, 1, 0], [0.4, 0, 1]])
    depth = np.float32(10 - np.linalg.norm(places((40, 24, 40), affine), axis=0))
    seen = render(write_nifti("in.nii", depth, affine=affine), "--view", "iso", "--level", 0,
                  "--samples", 1, "--camera-zoom", 3, size=(80, 80))[..., 0] > 0
    distance = np.hypot(*pixel_offsets(80))
    assert seen.sum() > 500 and distance[seen].max() < distance[~seen].min() + 0.5


def test_3d_shows_the_chosen_frame():
    frames = np.stack([BALL * (DEPTH > 4), BALL], -1)
    words = "volume", "--window", "0,3"
    assert np.array_equal(show(frames, *words, "--frame", 1), show(BALL, *words))


def test_a_view_with_nothing_in_it_comes_with_a_warning():
    words = ["render", write_nifti("in.nii", BALL * np.nan), "--size", "40x40", "-o", "x.png"]
    for view in ["ortho", "mosaic", *MODES]:
        assert "all one colour" in vol(*words, "--view", view, "--samples", 1).stderr
    assert "every value is NaN" in refusal(*words, "--view", "world")
    write_nifti("in.nii", BALL)
    assert vol(*words).stderr == ""
