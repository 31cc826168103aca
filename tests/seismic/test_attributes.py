from pathlib import Path

import h5py
import numpy as np
import pytest
import segyio
from scipy import ndimage, signal

from harness import DATA, ROOT, apply, needs_data, refusal, vol, vol_json, write_nifti

SPACING = (25, 12.5, 4)
SECONDS = np.arange(500) * 0.004


def noise(shape):
    return np.random.default_rng(5).normal(0, 1000, shape).astype(np.float32)


def tone(hertz):
    return np.cos(2 * np.pi * hertz * SECONDS).astype(np.float32)


def attribute(operation, cube, *words):
    return apply(operation, np.array(cube, ndmin=3), *words, spacing=SPACING)


def box_sum(field, size):
    return ndimage.correlate(field.astype(float), np.ones(size), mode="constant")


@needs_data
def test_the_f3_envelope_equals_scipy():
    vol("envelope", DATA / "segy/f3.sgy", "-o", "envelope.sgy")
    expected = abs(signal.hilbert(segyio.tools.cube(DATA / "segy/f3.sgy").astype(float)))
    np.testing.assert_allclose(segyio.tools.cube("envelope.sgy"), expected, rtol=1e-5, atol=2e-3)


@pytest.mark.parametrize("shape", [(37, 3, 64), (2, 35, 101), (3, 2, 20, 2), (2, 2, 2)])
def test_the_complex_trace_equals_scipy(shape):
    cube = noise(shape)
    analytic = signal.hilbert(cube.astype(float), axis=2)
    envelope, phase = attribute("envelope", cube), attribute("instantaneous-phase", cube)
    np.testing.assert_allclose(envelope * np.exp(1j * phase), analytic, atol=2e-3)


def test_frequency_is_the_slope_of_the_phase():
    cube = noise((3, 4, 75))
    phase = np.unwrap(np.angle(signal.hilbert(cube.astype(float))))
    np.testing.assert_allclose(attribute("instantaneous-frequency", cube),
                               np.gradient(phase, 0.004, axis=2) / (2 * np.pi), atol=2e-3)
    np.testing.assert_allclose(attribute("instantaneous-frequency", tone(100)), 100, rtol=1e-5)


def test_a_band_passes_with_its_phase_and_ramps():
    mixed = sum(map(tone, [2, 7.5, 30, 75, 100]))
    result = attribute("trace-band-pass", mixed, "--low", 10, "--high", 60, "--taper", "5,20")
    expected = tone(7.5) / 2 + tone(30) + tone(75) / 4
    np.testing.assert_allclose(result[0, 0, 150:-150], expected[150:-150], atol=0.01)


@pytest.mark.parametrize("words, cause, status", [
    ([], "--low", 2), (["--low", 50, "--high", 10], "above", 2), (["--low", 125], "125 Hz", 1)])
def test_a_wrong_band_is_refused(words, cause, status):
    write_nifti("in.nii", noise((2, 2, 9)), SPACING)
    assert cause in refusal("trace-band-pass", "in.nii", *words, "-o", "out.nii", status=status)


@pytest.mark.parametrize("window, samples", [(8, 3), (44, 11), (9000, 201)])
def test_rms_and_gain(window, samples):
    cube = noise((34, 3, 100))
    cube[0, 0, 10] = 1e25
    cube[1, 1, 20:23] = cube[2, 2] = np.nan
    known = ~np.isnan(cube)
    with np.errstate(invalid="ignore"):
        rms = np.sqrt(box_sum(np.nan_to_num(cube).astype(float) ** 2, (1, 1, samples)) /
                      box_sum(known, (1, 1, samples)))
    np.testing.assert_allclose(attribute("rms-amplitude", cube, "--window-length", window),
                               np.where(known, rms, np.nan), rtol=1e-6)
    np.testing.assert_allclose(attribute("agc", cube, "--window-length", window), cube / rms,
                               rtol=1e-6)


@pytest.mark.parametrize("stepout", [1, 2])
def test_semblance(stepout):
    cube = noise((40, 36, 30))
    cube[5, 5] = cube[9, 9, 4] = np.nan
    values, across = np.nan_to_num(cube).astype(float), (2 * stepout + 1,) * 2 + (1,)
    stacked = box_sum(values, across) ** 2
    total = box_sum(values ** 2, across) * box_sum(~np.isnan(cube), across)
    expected = box_sum(stacked, (1, 1, 5)) / box_sum(total, (1, 1, 5)) + 0 * cube
    np.testing.assert_allclose(
        attribute("coherence", cube, "--window-length", 16, "--stepout", stepout),
        expected, rtol=1e-6)


def test_semblance_finds_a_fault():
    cube = np.tile(tone(25), (8, 3, 1))
    cube[4:] *= -1
    np.testing.assert_allclose(attribute("coherence", cube)[:, 1, 99],
                               [1, 1, 1, 1 / 9, 1 / 9, 1, 1, 1], rtol=1e-6)


@pytest.mark.parametrize("words", [
    ["agc"], ["rms-amplitude"], ["envelope"], ["instantaneous-phase"], ["instantaneous-frequency"],
    ["trace-band-pass", "--high", 40], ["coherence"]])
def test_dead_traces_give_zero_and_missing_ones_nan(words):
    cube = np.zeros((3, 3, 30), np.float32)
    cube[1, 1] = np.nan
    np.testing.assert_array_equal(attribute(words[0], cube, *words[1:]), cube)


@pytest.fixture
def two_bodies():
    cube = np.zeros((9, 8, 20), np.float32)
    cube[1:4, 2:6, 5:10] = -6
    cube[2, 3, 7] = -10
    cube[1:4, 2:6, 10] = 8
    cube[6:8, 1:3, 12:14] = 7
    vol("convert", write_nifti("in.nii", cube, SPACING), "-o", "cube.sgy")
    return "cube.sgy"


def test_a_geobody_from_the_strongest_sample(two_bodies):
    assert vol_json("geobody", two_bodies, "--velocity", 2000, "-o", "body.sgy") == {
        "voxels": 60, "volume": 60 * 1250, "volume_unit": "m²·ms", "cubic_meters": 60 * 1250,
        "area": 12 * 312.5, "top": 20, "base": 36, "seed_index": [2, 3, 7],
        "seed_lines": [3, 4, 28]}
    np.testing.assert_array_equal(segyio.tools.cube("body.sgy"), segyio.tools.cube(two_bodies) < 0)


@pytest.mark.parametrize("seed", [["--index", "6,1,12"], ["--lines", "7,2,48"],
                                  ["--world", "150,12.5,48"]])
def test_a_geobody_from_a_seed(two_bodies, seed):
    assert vol_json("geobody", two_bodies, *seed, "--min", 1, "-o", "body.h5")["voxels"] == 8


def test_a_seed_outside_is_refused(two_bodies):
    assert "outside" in refusal("geobody", two_bodies, "--lines", "0,1,0", "-o", "body.h5")
    assert not Path("body.h5").exists()


@needs_data
def test_the_recipe_finds_the_brightest_body_of_f3():
    report = vol_json("run", ROOT / "data/recipes/seismic-geobody.vol", DATA / "segy/f3.sgy",
                      "-o", "body.h5")
    cube = segyio.tools.cube(DATA / "segy/f3.sgy").astype(float)
    gains = np.interp(np.fft.rfftfreq(150, 0.004), [3, 8, 70, 90], [0, 1, 1, 0])
    envelope = abs(signal.hilbert(np.fft.irfft(np.fft.rfft(cube, 150) * gains)[..., :75]))
    bodies, _ = ndimage.label(envelope >= 0.6 * envelope.max())
    expected = bodies == bodies.flat[envelope.argmax()]
    with h5py.File("body.h5") as file:
        np.testing.assert_array_equal(file["data"][:].T, expected)
    assert report["volume"] == pytest.approx(expected.sum() * 25 * 25 * 4, rel=1e-3)
