"""Segmentation and label measures, on the benchmark scan and its mask of values over 60."""
import functools
import json
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy as np
import SimpleITK
import vtk
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import kit
from kit import Array, Row, Word

LEVEL = 60.5
SEED = (200, 185, 190)


@functools.cache
def mask_array(level: float = LEVEL) -> Array:
    return (kit.scan_array() > level).astype(np.uint8)


@functools.cache
def mask(level: float = LEVEL) -> Path:
    return kit.save(f"mask-{level}.nii.gz", mask_array(level))


@functools.cache
def atlas_array() -> Array:
    """The AAL atlas, with voxels as fine as the scan's."""
    return kit.load(kit.TEMPLATES / "aal.nii.gz")[:158, 16:201, 15:166].repeat(2, 0).repeat(
        2, 1).repeat(2, 2)[..., :301].copy()


@functools.cache
def atlas() -> Path:
    return kit.save("atlas.nii.gz", atlas_array())


def run(operation: str, *words: Word, runs: int = 5) -> tuple[float, Array]:
    return kit.step(operation, *words, "-o", "result.nii", runs=runs), kit.load("result.nii")


def tabulate(operation: str, *words: Word) -> tuple[float, list[dict[str, Any]]]:
    seconds = kit.step(operation, *words, "-o", "result.json", runs=3)
    return seconds, json.loads(Path("result.json").read_text())


def from_itk(image: Any) -> Array:
    return SimpleITK.GetArrayFromImage(image)


def bench_components() -> Iterator[Row]:
    voxels, image = mask_array(), kit.to_itk(mask_array())
    for connectivity, rank in (6, 1), (26, 3):
        structure = ndimage.generate_binary_structure(3, rank)
        ours, result = run("label", mask(), "--connectivity", connectivity)
        assert_array_equal(result, ndimage.label(voxels, structure)[0])
        job = f"Connected components, {connectivity} neighbours"
        yield kit.beside_fastest(
            job, ours, 3, voxels.nbytes + result.nbytes,
            ITK=lambda: SimpleITK.ConnectedComponent(image, connectivity == 26))

        peers: dict[str, Callable[[], object]] = {"SciPy": lambda: ndimage.label(voxels, structure)}
        if connectivity == 6:
            regions = vtk.vtkImageConnectivityFilter()
            regions.SetExtractionModeToAllRegions()
            regions.SetLabelScalarTypeToInt()
            peers["VTK"] = kit.vtk_work(regions, kit.to_vtk(voxels))
        yield kit.beside_fastest(job, ours, 2, **peers)


def bench_regions() -> Iterator[Row]:
    voxels, image = mask_array(), kit.to_itk(mask_array())

    def keep_largest() -> Any:
        return SimpleITK.RelabelComponent(SimpleITK.ConnectedComponent(image)) == 1

    largest = vtk.vtkImageConnectivityFilter()
    largest.SetExtractionModeToLargestRegion()
    ours, result = run("keep-largest", mask())
    assert_array_equal(result, from_itk(keep_largest()))
    yield kit.beside_fastest("Keep the largest component", ours, 1, ITK=keep_largest,
                             VTK=kit.vtk_work(largest, kit.to_vtk(voxels)))

    ours, result = run("fill-holes", mask())
    assert_array_equal(result, from_itk(SimpleITK.BinaryFillhole(image)))
    yield kit.beside_fastest("Fill holes", ours, 1, ITK=lambda: SimpleITK.BinaryFillhole(image),
                             SciPy=lambda: ndimage.binary_fill_holes(voxels))

    scan = kit.to_itk(kit.scan_array())
    points = vtk.vtkPoints()
    points.InsertNextPoint([kit.SPACING * index for index in SEED])
    flood = vtk.vtkImageThresholdConnectivity()
    flood.SetSeedPoints(points)
    flood.ThresholdBetween(LEVEL, 255)
    ours, result = run("grow-region", kit.scan(), "--index", ",".join(map(str, SEED)),
                       "--min", LEVEL)
    assert_array_equal(result, from_itk(SimpleITK.ConnectedThreshold(scan, [SEED], LEVEL, 255)))
    yield kit.beside_fastest("Region growing", ours, 1,
                             ITK=lambda: SimpleITK.ConnectedThreshold(scan, [SEED], LEVEL, 255),
                             VTK=kit.vtk_work(flood, kit.to_vtk(kit.scan_array())))


def bench_distance() -> Iterator[Row]:
    voxels, background = mask_array(), kit.to_itk(1 - mask_array())
    ours, result = run("distance", mask())
    assert_allclose(result, ndimage.distance_transform_edt(voxels, kit.SPACING), rtol=0, atol=1e-5)
    yield kit.beside_fastest(
        "Distance transform", ours, 6, voxels.nbytes + result.nbytes,
        ITK=lambda: SimpleITK.SignedMaurerDistanceMap(background, False, False, True))
    yield kit.beside_fastest(
        "Distance transform", ours, 4,
        VTK=kit.vtk_work(vtk.vtkImageEuclideanDistance(), kit.to_vtk(voxels)),
        SciPy=lambda: ndimage.distance_transform_edt(voxels, kit.SPACING))


def bench_morphology() -> Iterator[Row]:
    """At a radius of one voxel, which is the peers' best case."""
    voxels, image = mask_array(), kit.to_itk(mask_array())
    peers: dict[str, tuple[Any, Callable[[], Array]]] = {
        "erode": (SimpleITK.BinaryErode, lambda: ndimage.binary_erosion(voxels, border_value=1)),
        "dilate": (SimpleITK.BinaryDilate, lambda: ndimage.binary_dilation(voxels)),
        "open": (SimpleITK.BinaryMorphologicalOpening,
                 lambda: ndimage.binary_dilation(ndimage.binary_erosion(voxels, border_value=1))),
        "close": (SimpleITK.BinaryMorphologicalClosing,
                  lambda: ndimage.binary_erosion(ndimage.binary_dilation(voxels), border_value=1)),
    }
    for operation, (itk, scipy) in peers.items():
        other = vtk.vtkImageDilateErode3D() if operation in ("erode", "dilate") else (
            vtk.vtkImageOpenClose3D())
        setters = ("SetErodeValue", "SetDilateValue") if operation in ("erode", "dilate") else (
            "SetOpenValue", "SetCloseValue")
        shrinks = operation in ("erode", "open")
        getattr(other, setters[0])(shrinks)
        getattr(other, setters[1])(not shrinks)
        other.SetKernelSize(3, 3, 3)

        ours, result = run(operation, mask(), "--radius", kit.SPACING)
        assert_array_equal(result, scipy())
        yield kit.beside_fastest(f"{operation.title()} a mask by one voxel", ours, 1, SciPy=scipy,
                                 ITK=lambda: itk(image, [1, 1, 1], SimpleITK.sitkCross),
                                 VTK=kit.vtk_work(other, kit.to_vtk(voxels)))

    scan = kit.to_itk(kit.scan_array())
    highest = vtk.vtkImageContinuousDilate3D()
    highest.SetKernelSize(3, 3, 3)
    ours, result = run("dilate", kit.scan(), "--radius", kit.SPACING)
    assert_array_equal(result, ndimage.maximum_filter(kit.scan_array(), 3))
    yield kit.beside_fastest(
        "Dilate intensities by one voxel", ours, 1,
        SciPy=lambda: ndimage.maximum_filter(kit.scan_array(), 3),
        ITK=lambda: SimpleITK.GrayscaleDilate(scan, [1, 1, 1], SimpleITK.sitkBox),
        VTK=kit.vtk_work(highest, kit.to_vtk(kit.scan_array())))


def bench_radius() -> Iterator[Row]:
    """A ratio of 1 is a time that does not grow; the target allows for the noise of timing."""
    for operation, kind, path in [("erode", "mask", mask()), ("dilate", "mask", mask()),
                                  ("dilate", "label", atlas()),
                                  ("dilate", "intensity", kit.scan())]:
        small, large = (run(operation, path, "--content", kind, "--radius", voxels * kit.SPACING)[0]
                        for voxels in (2, 40))
        yield Row(f"{operation.title()} {kind} by 40 voxels", large, "by 2 voxels", small, 0.8)


def bench_watershed() -> Iterator[Row]:
    relief = (255 - kit.scan_array()).astype(np.uint8)
    markers = np.zeros(relief.shape, np.uint16)
    grid = markers[15::30, 15::30, 15::30]
    grid[:] = 1 + np.arange(grid.size).reshape(grid.shape)
    images = kit.to_itk(relief), kit.to_itk(markers)

    def flood() -> Any:
        return SimpleITK.MorphologicalWatershedFromMarkers(*images, markWatershedLine=False)

    ours, result = run("watershed", kit.save("relief.nii.gz", relief), "--markers",
                       kit.save("markers.nii.gz", markers), runs=2)
    assert_array_equal(result, from_itk(flood()))
    # SciPy's watershed_ift is left out: it floods by another rule, so the results differ.
    yield kit.beside_fastest("Marker watershed", ours, 1, ITK=flood)


def bench_labels() -> Iterator[Row]:
    labels, scan = kit.to_itk(atlas_array()), kit.to_itk(kit.scan_array())
    shapes = SimpleITK.LabelShapeStatisticsImageFilter()
    ours, rows = tabulate("label-stats", atlas())
    yield kit.beside_fastest("Label table: size, place and area", ours, 1,
                             ITK=lambda: shapes.Execute(labels))
    assert_allclose([row["area"] for row in rows],
                    [shapes.GetPerimeter(row["label"]) for row in rows], rtol=1e-3)

    intensities = SimpleITK.LabelStatisticsImageFilter()
    intensities.UseHistogramsOff()
    ours, rows = tabulate("label-stats", atlas(), "--intensity", kit.scan())
    yield kit.beside_fastest("Label table with intensities", ours, 1,
                             ITK=lambda: (shapes.Execute(labels),
                                          intensities.Execute(scan, labels)))
    assert_allclose([row["mean"] for row in rows],
                    [intensities.GetMean(row["label"]) for row in rows])


def bench_agreement() -> Iterator[Row]:
    images = kit.to_itk(mask_array()), kit.to_itk(mask_array(90.5))
    overlap = SimpleITK.LabelOverlapMeasuresImageFilter()
    ours, [row] = tabulate("dice", mask(), mask(90.5))
    yield kit.beside_fastest("Dice", ours, 1, ITK=lambda: overlap.Execute(*images))
    assert_allclose(row["dice"], overlap.GetDiceCoefficient())

    hausdorff = SimpleITK.HausdorffDistanceImageFilter()
    ours, [row] = tabulate("hausdorff", mask(), mask(90.5))
    yield kit.beside_fastest("Hausdorff distance", ours, 1, ITK=lambda: hausdorff.Execute(*images))
    assert_allclose(row["hausdorff"], hausdorff.GetHausdorffDistance(), rtol=1e-6)
