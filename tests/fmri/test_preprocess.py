"""Slice timing, cleaning, tSNR and DVARS."""
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import fft

from harness import DATA, apply, needs_data, read_nifti, refusal, vol, vol_json, write_nifti

RANDOM = np.random.default_rng(3)
NOISE = (500 + 10 * RANDOM.normal(size=(5, 4, 3, 90))).astype(np.float32)


def waves(times):
    """One slow wave, as slices along z would sample it with a TR of 2 s."""
    clock = 2 * np.arange(70) + np.reshape(times, (1, 1, -1, 1))
    return np.tile(100 + 10 * np.sin(clock / 4), (2, 3, 1, 1)).astype(np.float32)


@pytest.mark.parametrize("interp", ["fourier", "cubic"])
@pytest.mark.parametrize("words, turns", [
    (["ascending"], [0, 1, 2, 3, 4]),
    (["descending"], [4, 3, 2, 1, 0]),
    (["interleaved"], [0, 3, 1, 4, 2]),
    (["interleaved-even"], [2, 0, 3, 1, 4]),
    (["interleaved-descending"], [3, 1, 2, 0]),
    (["interleaved", "--multiband", 2], [0, 2, 1, 0, 2, 1]),
])
def test_named_orders_bring_slices_to_one_time(words, turns, interp):
    times = 2 * np.array(turns) / (max(turns) + 1)
    result = apply("slice-timing", waves(times), "--slice-order", *words, "--tr", 2,
                   "--interp", interp)
    assert_allclose(result[..., 6:-6], waves(0 * times + times.max() / 2)[..., 6:-6], atol=0.1)


def test_the_sidecar_gives_the_axis_and_its_direction():
    Path("in.json").write_text(json.dumps(
        {"RepetitionTime": 2, "SliceTiming": [1.5, 0.5, 0], "SliceEncodingDirection": "i-"}))
    result = apply("slice-timing", waves([0, 0.5, 1.5]).swapaxes(0, 2), "--reference-time", 0)
    assert_allclose(result.swapaxes(0, 2)[..., 6:-6], waves([0] * 3)[..., 6:-6], atol=0.1)


def test_with_no_direction_the_count_of_slices_may_tell():
    Path("in.json").write_text(json.dumps({"RepetitionTime": 2, "SliceTiming": [0, 1, 0.5, 1.5]}))
    write_nifti("in.nii", waves([0, 1, 0.5, 1.5]).swapaxes(1, 2))
    assert "taken to be j" in vol("slice-timing", "in.nii", "-o", "out.nii").stderr
    assert_allclose(read_nifti("out.nii").swapaxes(1, 2)[..., 6:-6], waves([0.75] * 4)[..., 6:-6],
                    atol=0.1)


@needs_data
@pytest.mark.parametrize("interp, tolerance", [("fourier", 0.5), ("cubic", 0.9)])
def test_slice_timing_agrees_with_spm(interp, tolerance):
    vol("slice-timing", next(DATA.glob("fmri/localizer/*/func/*.nii.gz")), "--interp", interp,
        "-o", "out.nii")
    spm = np.genfromtxt(DATA / "fmri/reference/localizer/slice_timing_spm.tsv", names=True)
    for k in (2, 10, 17, 24, 30):
        gaps = read_nifti("out.nii")[13, 8, k] - spm[f"spm_13_8_{k}"]
        assert np.sqrt(np.mean(gaps[5:-5]**2)) < tolerance


@pytest.mark.parametrize("words, status, message", [
    (["slice-timing"], 1, "SliceTiming"),
    (["slice-timing", "--times", "0,1"], 1, "2 slice times, and 3 slices"),
    (["slice-timing", "--times", "0,500,1000"], 1, "in seconds"),
    (["slice-timing", "--slice-order", "ascending", "--multiband", 2], 1, "does not divide"),
    (["clean", "--high-pass", 0.01], 2, "For 0.01 Hz, give 100"),
    (["clean", "--high-pass", 10, "--low-pass", 100], 2, "Nothing would pass"),
    (["clean", "--high-pass", 4], 1, "Nothing would be left"),
])
def test_mistakes_are_named(words, status, message):
    assert message in refusal(*words, write_nifti("in.nii", NOISE), "--tr", 2, status=status)


def residuals(columns):
    design = np.column_stack(columns)
    series = NOISE.reshape(-1, 90).T.astype(float)
    return (series - design @ np.linalg.lstsq(design, series, rcond=None)[0]).T.reshape(NOISE.shape)


def test_cleaning_is_one_least_squares_fit():
    confounds = RANDOM.normal(size=(90, 2))
    np.savetxt("c.csv", np.c_[confounds, confounds.sum(1)], delimiter=",", header="a,b,sum",
               comments="")
    cosines = fft.dct(np.eye(90), axis=0)
    expected = residuals([np.vander(np.arange(90.0), 3), confounds, *cosines[:4], *cosines[37:]])
    words = "--detrend", 2, "--confounds", "c.csv", "--high-pass", 100, "--low-pass", 10, "--tr", 2
    assert_allclose(apply("clean", NOISE, *words, "--scale", "center"), expected, atol=1e-4)
    assert vol_json("clean", "in.nii", *words)["df"] == 37 - 4 - 2 - 2


def test_scales():
    left = residuals([np.vander(np.arange(90.0), 2)])
    mean = NOISE.mean(3, keepdims=True, dtype=float)
    for scale, expected in dict(none=left + mean, percent=100 * left / mean,
                                zscore=left / left.std(3, keepdims=True)).items():
        assert_allclose(apply("clean", NOISE, "--scale", scale), expected, atol=1e-4)
    ramp = np.broadcast_to(np.arange(90, dtype=np.float32), NOISE.shape)
    assert not apply("clean", ramp, "--scale", "zscore").any()


@pytest.mark.parametrize("words", [["clean"],
                                   ["slice-timing", "--slice-order", "ascending", "--tr", 2]])
def test_gaps_stay_and_do_not_spread(words):
    holed = NOISE.copy()
    holed[0, 0, 0] = holed[1, 1, 0, [0, 40, 41, 89]] = np.nan
    assert (np.isnan(apply(words[0], holed, *words[1:])) == np.isnan(holed)).all()


def test_tsnr_and_dvars():
    holed = NOISE.astype(float)
    holed[1, 1, 1, 7] = np.nan
    assert_allclose(apply("tsnr", holed), np.nanmean(holed, 3) / np.nanstd(holed, 3), rtol=1e-5)

    mask = np.indices(NOISE.shape[:3])[0] < 3
    rows = vol_json("dvars", "in.nii", "--mask", write_nifti("mask.nii", mask.astype(np.uint8)))
    dvars = np.sqrt(np.nanmean(np.diff(holed[mask])**2, 0))
    assert rows[0]["dvars"] is None
    assert_allclose([row["dvars"] for row in rows[1:]], dvars)
    assert_allclose([row["dvars_percent"] for row in rows[1:]],
                    100 * dvars / np.nanmean(holed[mask]))
    assert_allclose([row["global_signal"] for row in rows], np.nanmean(holed[mask], 0))
