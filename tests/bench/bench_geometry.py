"""Resampling, arithmetic and rearranging."""
from typing import Any, Callable, Iterator

import numpy as np
import SimpleITK
import vtk
from nibabel.affines import from_matvec
from scipy import ndimage
from scipy.spatial.transform import Rotation

import kit
from kit import Row


def turn_about_middle(axes: str = "z") -> kit.Array:
    """10° about each of some axes, in the world of the scan."""
    middle = (np.array(kit.scan_array().shape[::-1]) - 1) / 2 * kit.SPACING
    turn = Rotation.from_euler("xyz", [10 * (axis in axes) for axis in "xyz"], True).as_matrix()
    return from_matvec(turn, middle - turn @ middle)


def vtk_reslice(back: kit.Array, interpolation: int) -> Callable[[], object]:
    transform = vtk.vtkTransform()
    transform.SetMatrix(back.ravel())
    reslice = vtk.vtkImageReslice()
    reslice.SetResliceTransform(transform)
    reslice.SetInterpolationMode(interpolation)
    return kit.vtk_work(reslice, kit.to_vtk(kit.scan_array()))


def bench_resample() -> Iterator[Row]:
    voxels = kit.scan_array()
    back = np.linalg.inv(turn_about_middle())
    np.savetxt("turn.txt", turn_about_middle())
    image = kit.to_itk(voxels)
    transform = SimpleITK.AffineTransform(back[:3, :3].ravel(), back[:3, 3])

    def ours(interp: str) -> float:
        return kit.step("resample", kit.scan(), "--transform", "turn.txt", "--interp", interp,
                        "then", "info")

    def by_itk() -> Any:
        return SimpleITK.Resample(image, transform, SimpleITK.sitkLinear)

    def by_scipy() -> Any:
        return ndimage.affine_transform(voxels, back[2::-1, 2::-1], back[2::-1, 3] / kit.SPACING,
                                        order=1)

    kit.step("resample", kit.scan(), "--transform", "turn.txt", "-o", "turned.nii", runs=1)
    np.testing.assert_allclose(kit.load("turned.nii"), SimpleITK.GetArrayFromImage(by_itk()),
                               atol=1e-3)

    job, linear = "Linear resampling, 10° turn", ours("linear")
    yield kit.beside_fastest(job, linear, 6, 2 * voxels.nbytes, ITK=by_itk)
    yield kit.beside_fastest(job, linear, 4, VTK=vtk_reslice(back, vtk.VTK_RESLICE_LINEAR),
                             SciPy=by_scipy)
    yield kit.beside_fastest("Cubic resampling, 10° turn", ours("cubic"), 1,
                             VTK=vtk_reslice(back, vtk.VTK_RESLICE_CUBIC))
    yield kit.beside_fastest(
        "Nearest resampling, 10° turn", ours("nearest"), 1,
        VTK=vtk_reslice(back, vtk.VTK_RESLICE_NEAREST),
        ITK=lambda: SimpleITK.Resample(image, transform, SimpleITK.sitkNearestNeighbor))


def bench_oblique() -> Iterator[Row]:
    """Turned about z alone, slices keep their places, which spares both programs half the work."""
    voxels, turn = kit.scan_array(), turn_about_middle("xyz")
    back = np.linalg.inv(turn)
    np.savetxt("turn.txt", turn)
    image = kit.to_itk(voxels)
    transform = SimpleITK.AffineTransform(back[:3, :3].ravel(), back[:3, 3])

    ours = kit.step("resample", kit.scan(), "--transform", "turn.txt", "-o", "turned.nii")
    np.testing.assert_allclose(kit.load("turned.nii"), SimpleITK.GetArrayFromImage(
        SimpleITK.Resample(image, transform)), atol=1e-3)
    yield kit.beside_fastest("Linear resampling, 10° about each axis", ours, 6, 2 * voxels.nbytes,
                             ITK=lambda: SimpleITK.Resample(image, transform))


def bench_calc() -> Iterator[Row]:
    a, b, m = (kit.scan_array() + shift for shift in (0, 1, -60))
    paths = [kit.save(f"{name}.nii.gz", voxels) for name, voxels in zip("abm", (a, b, m))]

    ours = kit.step("calc", paths[0], "-e", "a * 2 + 1", "-o", "scaled.nii")
    np.testing.assert_array_equal(kit.load("scaled.nii"), a * 2 + 1)
    yield kit.beside_copy("calc a * 2 + 1", ours, 2 * a.nbytes)

    ours = kit.step("calc", *paths, "-e", "(a - b) / b * (m > 0)", "-o", "change.nii")
    np.testing.assert_allclose(kit.load("change.nii"), (a - b) / b * (m > 0), rtol=2e-7)
    yield kit.beside_copy("calc (a - b) / b * (m > 0)", ours, 4 * a.nbytes)
    yield kit.beside_fastest("calc (a - b) / b * (m > 0)", ours, 1,
                             NumPy=lambda: (a - b) / b * (m > 0))


def bench_rearrange() -> Iterator[Row]:
    voxels = kit.scan_array()
    image = kit.to_itk(voxels)
    jobs: list[tuple[list[str], Callable[[], object], Callable[[], object]]] = [
        (["flip", "--axis", "i"], lambda: voxels[..., ::-1].copy(),
         lambda: SimpleITK.Flip(image, [True, False, False])),
        (["reorder-axes", "--axes", "kji"], lambda: voxels.T.copy(),
         lambda: SimpleITK.PermuteAxes(image, [2, 1, 0])),
        (["pad", "--voxels", "8"], lambda: np.pad(voxels, 8),
         lambda: SimpleITK.ConstantPad(image, [8] * 3, [8] * 3)),
        (["cast", "--type", "int16"], lambda: np.rint(voxels).clip(-32768, 32767).astype(np.int16),
         lambda: SimpleITK.Clamp(image, SimpleITK.sitkInt16)),
        (["reduce", "--method", "mean", "--axis", "k"], lambda: voxels.mean(0, dtype=float),
         lambda: SimpleITK.MeanProjection(image, 2)),
    ]
    for (operation, *words), by_numpy, by_itk in jobs:
        yield kit.beside_fastest(" ".join([operation, *words]),
                                 kit.step(operation, kit.scan(), *words, "then", "info"), 1,
                                 NumPy=by_numpy, ITK=by_itk)
