"""Low, high and band pass, convolution and the power spectrum."""
import nibabel
import numpy as np
import pytest
from scipy import fft, ndimage

from harness import apply, read_nifti, refusal, vol, write_nifti

SPACING = (0.8, 1.3, 2.5)
SHEARED = np.array([[1, 0.4, 0, 0], [0, 1.2, -0.5, 0], [0.2, 0, 1.5, 0], [0, 0, 0, 1]])
PASSES = {
    "low-pass --wavelength 8": lambda f: 1 / (1 + (8 * f)**4),
    "high-pass --wavelength 8 --order 3": lambda f: 1 - 1 / (1 + (8 * f)**6),
    "band-pass --shortest 5 --longest 9": lambda f: (1 - 1 / (1 + (9 * f)**4)) / (1 + (5 * f)**4),
}


def noise(shape, mean=100):
    return np.random.default_rng(1).normal(mean, 20, shape).astype(np.float32)


def run_pass(command, voxels, **grid):
    operation, *words = command.split()
    return apply(operation, voxels, *words, **grid)


@pytest.mark.parametrize("command", PASSES)
@pytest.mark.parametrize("shape", [(150, 37, 11), (37, 37, 3), (17, 1, 1), (9, 8, 7, 2)])
def test_a_pass_equals_its_gain_on_the_cosine_transform(command, shape):
    voxels = noise(shape)
    axes = np.meshgrid(*(np.arange(n) / (2 * n * step) for n, step in zip(shape, SPACING)),
                       indexing="ij")
    gains = PASSES[command](np.linalg.norm(axes, axis=0))
    wanted = fft.idctn((gains.T * fft.dctn(voxels, axes=(0, 1, 2)).T).T, axes=(0, 1, 2))
    np.testing.assert_allclose(run_pass(command, voxels, spacing=SPACING), wanted, atol=0.01)


@pytest.mark.parametrize("command", PASSES)
def test_wavelengths_are_in_the_world_on_a_sheared_grid(command):
    frequency = np.array([2, -3, 6]) / 7 / 8
    wave = np.sin(2 * np.pi * np.tensordot(frequency @ SHEARED[:3, :3], np.indices((56,) * 3), 1))
    result = run_pass(command, wave.astype(np.float32), affine=SHEARED)
    middle = (slice(24, 32),) * 3
    np.testing.assert_allclose(result[middle], PASSES[command](1 / 8) * wave[middle], atol=2e-3)


def test_a_pass_bridges_and_keeps_nan():
    voxels = np.full((90, 20, 20), 100, np.float32)
    voxels[45:] = 300
    whole = apply("low-pass", voxels, "--wavelength", 6)
    voxels[5:15, 5:] = voxels[80, 9, 9] = np.nan
    voxels[70, 3, 3] = np.inf
    np.testing.assert_allclose(apply("low-pass", voxels, "--wavelength", 6),
                               np.where(np.isfinite(voxels), whole, voxels), atol=0.05)


def test_what_a_pass_refuses():
    assert "less than" in refusal("band-pass", "absent.nii", "--shortest", 9, "--longest", 5,
                                  status=2)
    write_nifti("in.nii", np.zeros((200, 200, 100), np.uint8))
    assert "--memory" in refusal("low-pass", "in.nii", "--wavelength", 5, "--memory", "16M", "-o",
                                 "out.nii")


@pytest.mark.parametrize("shape, kernel_shape", [
    ((130, 70, 9), (3, 5, 3)), ((20, 21, 70), (4, 1, 2)), ((5, 4, 3), (9, 9, 9)),
    ((1, 1, 1), (1, 1, 1)), ((9, 8, 7, 2), (3, 3, 3)), ((200, 5, 4), (41, 2, 1)),
])
def test_convolution_equals_scipy(shape, kernel_shape):
    voxels, kernel = noise(shape), noise(kernel_shape, 0)
    result = apply("convolve", voxels, "--kernel", write_nifti("kernel.nii", kernel))
    kernel = kernel.reshape(kernel_shape + (1,) * (voxels.ndim - 3))
    wanted = ndimage.convolve(voxels.astype(float), kernel, mode="nearest")
    np.testing.assert_allclose(result, wanted, atol=1e-4 * np.abs(kernel).sum())


def test_convolution_takes_nan_as_the_voxel_itself():
    voxels, kernel = noise((70, 20, 10)), noise((3, 4, 5))
    voxels[5:9, 3:] = voxels[62, 0, 0] = np.nan
    sums, gaps = (ndimage.convolve(field.astype(float), kernel / kernel.sum(), mode="nearest")
                  for field in (np.nan_to_num(voxels), np.isnan(voxels)))
    result = apply("convolve", voxels, "--kernel", write_nifti("kernel.nii", kernel), "--normalize")
    np.testing.assert_allclose(result, sums + gaps * voxels, rtol=1e-5)


@pytest.mark.parametrize("kernel, cause", [
    (np.full((3, 3, 3), np.nan), "holds NaN"), (np.ones((3, 3, 3, 2)), "2 frames"),
    (np.array([[[1.0, -2, 1]]]), "sums to zero"),
])
def test_a_wrong_kernel_is_refused(kernel, cause):
    assert cause in refusal("convolve", write_nifti("in.nii", noise((5, 5, 5))), "--normalize",
                            "--kernel", write_nifti("kernel.nii", kernel), "-o", "out.nii")


def test_a_mirrored_kernel_brings_a_warning():
    write_nifti("in.nii", noise((5, 5, 5)))
    for spacing, warns in [((1, 1, 1), False), ((-1, 1, 1), True)]:
        write_nifti("kernel.nii", noise((3, 3, 3)), spacing)
        result = vol("convolve", "in.nii", "--kernel", "kernel.nii", "-o", "out.nii")
        assert ("direction" in result.stderr) == warns


@pytest.mark.parametrize("shape", [(20, 16, 10), (43, 37, 7), (74, 2, 41), (1, 1, 1), (6, 1, 5, 2)])
def test_the_spectrum_equals_numpy(shape):
    voxels = noise(shape, 1)
    power = np.abs(np.fft.fftn(voxels, axes=(0, 1, 2)))**2 / np.prod(shape[:3])
    np.testing.assert_allclose(apply("power-spectrum", voxels), np.fft.fftshift(power, (0, 1, 2)),
                               rtol=1e-4, atol=1e-3)


def test_a_wave_peaks_at_its_frequency_in_the_world():
    by_index = np.array([3 / 21, -2 / 16, 5 / 18])
    wave = np.cos(2 * np.pi * np.tensordot(by_index, np.indices((21, 16, 18)), 1))
    power = apply("power-spectrum", wave, "--window-function", "hann", affine=SHEARED)
    peak = nibabel.load("out.nii").affine @ [*np.unravel_index(power.argmax(), power.shape), 1]
    np.testing.assert_allclose(np.abs(peak[:3]), np.abs(by_index @ np.linalg.inv(SHEARED[:3, :3])),
                               atol=1e-6)


def test_windowed_noise_with_gaps_gives_its_variance():
    voxels = noise((40, 40, 40), 0)
    voxels[3, 4, 5] = np.nan
    decibels = apply("power-spectrum", voxels, "--window-function", "hann", "--decibels")
    assert (10**(decibels / 10)).mean() == pytest.approx(400, rel=0.05)


def test_convolution_streams():
    write_nifti("in.nii", noise((140, 130, 120)))
    words = ["convolve", "in.nii", "--kernel", write_nifti("kernel.nii", noise((3, 3, 3)))]
    vol(*words, "-o", "whole.nii")
    vol(*words, "--memory", "16M", "-o", "streamed.nii")
    np.testing.assert_array_equal(read_nifti("whole.nii"), read_nifti("streamed.nii"))
