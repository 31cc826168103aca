"""Volumes that do not fit the GPU."""
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from harness import vol, vol_json, write_nifti
from pictures import psnr


def show(*words):
    """The picture, and how many voxels across stand behind each one shown."""
    report = vol_json("render", *words, "--no-decorations", "--time-frames", "-o", "picture.png")
    with Image.open("picture.png") as image:
        return np.asarray(image).astype(int), report["reduction"]


@pytest.fixture(scope="module")
def speckle(tmp_path_factory):
    """14 MB, with detail that the next level loses."""
    noise = np.random.default_rng(3).random((160, 150, 140), np.float32)
    noise[60:70, 60:70, 60:80] = np.nan
    return write_nifti(tmp_path_factory.mktemp("paging") / "speckle.nii", noise)


@pytest.mark.parametrize("words", [
    ["--view", "ortho"],
    ["--view", "coronal", "--oblique", "30,10,40", "--zoom", 2],
    ["--view", "axial", "--interp", "nearest", "--cursor", "80,70,61.7"],
    ["--view", "volume", "--crop", "0.3,0.7,0.3,0.7,0.3,0.7", "--camera-zoom", 3],
], ids=["ortho", "oblique", "nearest", "volume"])
def test_bricks_give_the_picture_of_the_whole(speckle, words):
    whole, _ = show(speckle, *words, "--size", "500x170")
    paged, reduction = show(speckle, *words, "--size", "500x170", "--gpu-memory", "20M")
    assert reduction == 1
    assert whole.std() > 20
    assert psnr(whole, paged) > 45


def test_skipping_spares_detail_that_the_coarse_level_loses():
    stars = np.float32(np.random.default_rng(4).random((160, 150, 140)) > 0.9998)
    words = [write_nifti("stars.nii", stars), "--view", "volume", "--size", "170x170",
             "--transfer", "0.3,white,0/0.4,white,1", "--crop", "0.3,0.7,0.3,0.7,0.3,0.7",
             "--camera-zoom", 3]
    whole, _ = show(*words)
    paged, reduction = show(*words, "--gpu-memory", "20M")
    assert reduction == 1 and whole.std() > 5
    assert psnr(whole, paged) > 50


def test_a_small_budget_shows_a_coarser_level_and_says_so(speckle):
    vol("convert", speckle, "-o", "speckle.h5")
    words = ["--view", "axial", "--size", "200x200", "--window", "0,1", "--cursor", "80,70,20.5"]
    whole, _ = show(speckle, *words)
    for name in (speckle, "speckle.h5"):
        coarse, reduction = show(name, *words, "--gpu-memory", "3M")
        assert reduction == 2
        assert coarse[30:170, 30:170].std() < 0.6 * whole[30:170, 30:170].std()
        blurred = (ndimage.gaussian_filter(one[..., 0] * 1.0, 4) for one in (whole, coarse))
        assert psnr(*blurred) > 40


def test_a_picture_that_the_budget_made_coarse_comes_with_a_warning(speckle):
    assert "1/4 resolution" in vol("render", speckle, "--gpu-memory", "1M", "--view", "axial",
                                   "--size", "200x200", "-o", "x.png").stderr


def test_a_volume_past_the_texture_limit_is_shown_in_full_detail():
    stripes = np.zeros((32767, 4, 4), np.uint8)
    stripes[1::2] = 200
    picture, reduction = show(write_nifti("long.nii", stripes), "--view", "axial",
                              "--zoom", 200, "--size", "800x20", "--interp", "nearest",
                              "--window", "0,255")
    assert reduction == 1
    assert set(picture[10, :, 0]) == {0, 200}
    assert np.count_nonzero(np.diff(picture[10, :, 0])) == pytest.approx(32767 / 200 / 0.94, abs=2)
