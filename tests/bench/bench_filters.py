"""Denoising, derivatives, Fourier filters, bias correction and vesselness."""
from typing import Any, Callable, Iterator

import numpy as np
import SimpleITK
import vtk
from scipy import fft, ndimage, signal
from vtk.util import numpy_support

import kit
from kit import Array, Row, Word

# Slow peers get the middle of the scan, which is all brain.
MIDDLE = (slice(110, 206), slice(120, 248), slice(86, 214))


def run(operation: str, *words: Word, runs: int = 5) -> tuple[float, Array]:
    seconds = kit.step(operation, *words, "then", "info", runs=runs)
    kit.process(kit.VOL, operation, *words, "-o", "result.nii", runs=1)
    return seconds, kit.load("result.nii")


def inner(voxels: Array, margin: int) -> Array:
    return voxels[(slice(margin, -margin),) * 3]


def from_itk(image: Any) -> Array:
    return SimpleITK.GetArrayFromImage(image)


def from_vtk(algorithm: Any) -> Array:
    image = algorithm.GetOutput()
    scalars = numpy_support.vtk_to_numpy(image.GetPointData().GetScalars())
    return scalars.reshape(image.GetDimensions()[::-1])


def add_noise(voxels: Array) -> Array:
    return voxels + np.random.default_rng(1).normal(0, 5, voxels.shape).astype(np.float32)


def median_row(job: str, voxels: Array, radius: int, target: float) -> Row:
    size = 2 * radius + 1
    ours, result = run("median", kit.save("input.nii.gz", voxels), "--radius", radius)
    image = kit.to_itk(voxels)
    median = vtk.vtkImageMedian3D()
    median.SetKernelSize(size, size, size)
    row = kit.beside_fastest(job, ours, target, 2 * voxels.nbytes,
                             VTK=kit.vtk_work(median, kit.to_vtk(voxels)),
                             ITK=lambda: SimpleITK.Median(image, [radius] * 3),
                             SciPy=lambda: ndimage.median_filter(voxels, size, mode="nearest"))
    np.testing.assert_array_equal(inner(result, radius), inner(from_vtk(median), radius))
    return row


def bench_median() -> Iterator[Row]:
    yield median_row("Median 3×3×3", kit.scan_array(), 1, 20)


def bench_wide_median() -> Iterator[Row]:
    yield median_row("Median 5×5×5, middle of the scan", kit.scan_array()[MIDDLE].copy(), 2, 1)
    yield median_row("Median 7×7×7, the same with noise", add_noise(kit.scan_array()[MIDDLE]), 3, 1)


def derivative_row(job: str, operation: str, in_vtk: Any, in_itk: Callable[[Any], Any],
                   in_scipy: Callable[[Array], Array]) -> Row:
    voxels = kit.scan_array()
    image = kit.to_itk(voxels)
    ours, result = run(operation, kit.scan())
    np.testing.assert_allclose(inner(result, 1), inner(from_itk(in_itk(image)), 1), atol=1e-3)
    in_vtk.SetDimensionality(3)
    return kit.beside_fastest(job, ours, 1, 2 * voxels.nbytes,
                              VTK=kit.vtk_work(in_vtk, kit.to_vtk(voxels)),
                              ITK=lambda: in_itk(image), SciPy=lambda: in_scipy(voxels))


def bench_derivatives() -> Iterator[Row]:
    def by_scipy(voxels: Array) -> Array:
        return ndimage.generic_gradient_magnitude(
            voxels, lambda data, axis, *rest: ndimage.correlate1d(data, [-1, 0, 1], axis, *rest))

    yield derivative_row("Gradient magnitude", "gradient-magnitude",
                         vtk.vtkImageGradientMagnitude(), SimpleITK.GradientMagnitude, by_scipy)
    yield derivative_row("Laplacian", "laplacian", vtk.vtkImageLaplacian(), SimpleITK.Laplacian,
                         ndimage.laplace)


def bench_bilateral() -> Iterator[Row]:
    voxels = add_noise(kit.scan_array()[MIDDLE])
    image = kit.to_itk(voxels)
    ours, result = run("bilateral", kit.save("input.nii.gz", voxels), "--sigma", 0.4,
                       "--noise-sd", 5)
    theirs = from_itk(SimpleITK.Bilateral(image, 0.4, 15))
    # ITK takes a box for our ball, and its weights come from a table of 100.
    assert inner(result - theirs, 3).std() < 0.03 * (theirs - voxels).std()
    yield kit.beside_fastest("Bilateral, middle of the scan", ours, 1,
                             ITK=lambda: SimpleITK.Bilateral(image, 0.4, 15))


def bench_diffuse() -> Iterator[Row]:
    """The three stop at edges by different rules, so they are compared with none counted as one."""
    voxels = kit.scan_array()
    image = kit.to_itk(voxels)
    ours, result = run("diffuse", kit.scan(), "--iterations", 3, "--noise-sd", 1e6)

    def by_itk() -> Any:
        return SimpleITK.GradientAnisotropicDiffusion(image, kit.SPACING**2 / 7, 1e6, 3, 3)

    SimpleITK.ProcessObject.SetGlobalWarningDisplay(False)  # it would take a shorter step
    diffusion = vtk.vtkImageAnisotropicDiffusion3D()
    diffusion.SetNumberOfIterations(3)
    diffusion.SetDiffusionThreshold(1e6)
    diffusion.SetDiffusionFactor(6 / 7)
    diffusion.EdgesOff()
    diffusion.CornersOff()
    row = kit.beside_fastest("Anisotropic diffusion, 3 steps", ours, 1, ITK=by_itk,
                             VTK=kit.vtk_work(diffusion, kit.to_vtk(voxels)))
    np.testing.assert_allclose(result, from_vtk(diffusion), atol=1e-3)
    yield row


def bench_nonlocal_means() -> Iterator[Row]:
    """ITK's nearest filter draws its patches at random, so only the errors can be compared."""
    clean = kit.scan_array()[MIDDLE][:32, :48, :48]
    voxels = add_noise(clean)
    ours, result = run("nonlocal-means", kit.save("input.nii.gz", voxels))
    theirs = SimpleITK.PatchBasedDenoisingImageFilter()
    theirs.SetPatchRadius(1)
    theirs.SetNumberOfSamplePatches(122)
    theirs.SetKernelBandwidthSigma(15)
    results: list[Any] = []
    yield kit.beside_fastest("Non-local means, 48×48×32", ours, 1,
                             ITK=lambda: results.append(theirs.Execute(kit.to_itk(voxels))))
    assert (result - clean).std() < (from_itk(results[0]) - clean).std() < 5


def bench_low_pass() -> Iterator[Row]:
    """SciPy gets the scan already mirrored to a quick size, and its gains ready made."""
    voxels = kit.scan_array()
    ours, result = run("low-pass", kit.scan(), "--wavelength", 2, runs=3)
    padded = np.pad(voxels, [(14, fft.next_fast_len(n + 28, True) - n - 14) for n in voxels.shape],
                    "symmetric")
    z, y, x = np.ix_(*(fft.fftfreq(n, kit.SPACING).astype(np.float32) for n in padded.shape))
    gains = 1 / (1 + (4 * (z * z + y * y + x[..., :x.size // 2 + 1]**2))**2)

    def by_scipy() -> Array:
        spectrum = fft.rfftn(padded, workers=kit.CORES)
        spectrum *= gains
        return fft.irfftn(spectrum, padded.shape, workers=kit.CORES, overwrite_x=True)

    # The margins differ in width, and each is meant to be good to a thousandth.
    np.testing.assert_allclose(result, by_scipy()[tuple(slice(14, 14 + n) for n in voxels.shape)],
                               atol=1e-3 * voxels.max())
    yield kit.beside_fastest("Butterworth low pass", ours, 1, SciPy=by_scipy)


def bench_power_spectrum() -> Iterator[Row]:
    voxels = kit.scan_array()
    ours, result = run("power-spectrum", kit.scan(), runs=3)

    def by_scipy() -> Array:
        power = np.abs(fft.fftn(voxels, norm="ortho", workers=kit.CORES))
        return fft.fftshift(np.square(power, out=power))

    # In single precision, both are uncertain by a few roundings of the largest amplitude.
    np.testing.assert_allclose(np.sqrt(result), np.sqrt(by_scipy()), atol=3e-7 * result.max()**0.5)
    yield kit.beside_fastest("Power spectrum", ours, 1, SciPy=by_scipy)


def convolution_row(size: int) -> Row:
    voxels = kit.scan_array()
    kernel = np.random.default_rng(1).random((size,) * 3, np.float32) / size**3
    ours, result = run("convolve", kit.scan(), "--kernel", kit.save("kernel.nii", kernel), runs=3)
    image, weights = kit.to_itk(voxels), kit.to_itk(kernel)

    def by_scipy() -> Array:
        with fft.set_workers(kit.CORES):
            return signal.fftconvolve(voxels, kernel, "same")

    np.testing.assert_allclose(inner(result, size), inner(by_scipy(), size), atol=1e-3)
    peers = {"SciPy": by_scipy, "ITK": lambda: SimpleITK.FFTConvolution(image, weights)}
    if size == 3:
        direct = vtk.vtkImageConvolve()
        direct.SetKernel3x3x3(kernel.ravel()[::-1].tolist())
        peers |= {"SciPy, direct": lambda: ndimage.convolve(voxels, kernel),
                  "ITK": lambda: SimpleITK.Convolution(image, weights),
                  "VTK": kit.vtk_work(direct, kit.to_vtk(voxels))}
    return kit.beside_fastest(f"Convolution, {size}³ kernel", ours, 1, **peers)


def bench_convolve() -> Iterator[Row]:
    yield convolution_row(3)
    yield convolution_row(15)


def bench_correct_bias() -> Iterator[Row]:
    head, brain = (kit.load(kit.TEMPLATES / name) for name in ("ch2.nii.gz", "ch2bet.nii.gz"))
    z, y, x = np.ix_(*(np.linspace(-1, 1, n) for n in head.shape))
    bias = 0.3 * x - 0.2 * y * z + 0.35 * np.exp(-(x * x + (y - 0.3)**2 + z * z) / 0.6)
    voxels = (head * np.exp(bias)).astype(np.float32)
    image = kit.to_itk(voxels)
    mask = SimpleITK.OtsuThreshold(image, 0, 1)
    ours, _ = run("correct-bias", kit.save("input.nii.gz", voxels), "--shrink", 4, "--mask",
                  kit.save("mask.nii.gz", from_itk(mask)), "--field", "field.nii", runs=3)
    n4 = SimpleITK.N4BiasFieldCorrectionImageFilter()

    def by_itk() -> Any:
        n4.Execute(SimpleITK.Shrink(image, [4] * 3), SimpleITK.Shrink(mask, [4] * 3))
        return image / SimpleITK.Exp(n4.GetLogBiasFieldAsImage(image))

    yield kit.beside_fastest("N4 bias correction of a 1 mm head", ours, 1, ITK=by_itk)
    difference = np.log(kit.load("field.nii")) - from_itk(n4.GetLogBiasFieldAsImage(image))
    assert difference[brain > 0].std() < 0.15 * bias[brain > 0].std()


def bench_vesselness() -> Iterator[Row]:
    voxels = kit.scan_array()
    image = kit.to_itk(voxels)
    ours, result = run("vesselness", kit.scan(), "--sigma", 1, "--min-contrast", 10, runs=3)
    results: list[Any] = []

    def by_itk() -> None:
        smooth = SimpleITK.SmoothingRecursiveGaussian(image, 1.0)
        results[:] = [SimpleITK.ObjectnessMeasure(smooth, 0.5, 0.5, 10, False, 1, True)]

    yield kit.beside_fastest("Frangi vesselness, σ = 1 mm", ours, 1, ITK=by_itk)
    # ITK's recursive Gaussian is an approximation.
    assert inner(result - from_itk(results[0]), 9).std() < 0.03 * result.std()
