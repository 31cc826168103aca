"""Ray casting: on a GPU against its limits, and in software beside VTK's two mappers."""
import json
import math
import os
import subprocess
from pathlib import Path
from typing import Any, Iterator
from unittest import mock

import numpy as np
from PIL import Image

import kit
from kit import Row

# Value, grey level and opacity.
POINTS = [(20, 0.4, 0.0), (36, 0.7, 0.25), (60, 0.85, 0.75), (120, 1.0, 0.95)]
AZIMUTH, ELEVATION = 55, 18
SIDE = 512


def turn(path: Path, size: str, frames: int, *words: kit.Word) -> dict[str, Any]:
    """The report on a shaded turntable with half-voxel steps."""
    transfer = "/".join(f"{value},#{f'{round(255 * grey):02x}' * 3},{opacity}"
                        for value, grey, opacity in POINTS)
    command = [kit.VOL, "render", path, "--view", "volume", "--size", size, "--frames", frames,
               "--transfer", transfer, "--azimuth", AZIMUTH, "--elevation", ELEVATION, *words,
               "--no-decorations", "--time-frames", "--json", "-o", "turn.png"]
    return dict(json.loads(subprocess.check_output([str(word) for word in command])))


def is_software() -> bool:
    tiny = kit.save("tiny.nii", np.full((2, 2, 2), 100, np.uint8))
    return "llvmpipe" in turn(tiny, "8x8", 1)["device"]


def make_vtk_volume(mapper: Any, diagonal: float) -> Any:
    import vtk
    colours, opacities = vtk.vtkColorTransferFunction(), vtk.vtkPiecewiseFunction()
    for value, grey, opacity in POINTS:
        colours.AddRGBPoint(value, grey, grey, grey)
        opacities.AddPoint(value, opacity)

    mapper.SetInputData(kit.to_vtk(kit.scan_array()))
    mapper.AutoAdjustSampleDistancesOff()
    mapper.SetSampleDistance(kit.SPACING / 2)
    volume = vtk.vtkVolume()
    volume.SetMapper(mapper)
    look = volume.GetProperty()
    look.SetColor(colours)
    look.SetScalarOpacity(opacities)
    look.SetScalarOpacityUnitDistance(diagonal / 256)
    look.SetInterpolationTypeToLinear()
    look.ShadeOn()
    look.SetAmbient(0.2)
    return volume


def time_vtk(mapper: Any) -> float:
    """With our first frame's camera. It checks that both cover the same pixels."""
    import vtk
    from vtk.util import numpy_support
    radius = math.hypot(*kit.scan_array().shape) * kit.SPACING / 2
    volume = make_vtk_volume(mapper, 2 * radius)
    renderer = vtk.vtkRenderer()
    renderer.AddVolume(volume)
    window = vtk.vtkRenderWindow()
    window.SetOffScreenRendering(True)
    window.SetMultiSamples(0)
    window.SetSize(SIDE, SIDE)
    window.AddRenderer(renderer)

    azimuth, elevation = math.radians(AZIMUTH), math.radians(ELEVATION)
    toward = np.array([-math.sin(azimuth), math.cos(azimuth), math.tan(elevation)])
    camera = renderer.GetActiveCamera()
    camera.SetFocalPoint(volume.GetCenter())
    camera.SetPosition(volume.GetCenter() + 4.5 * radius * math.cos(elevation) * toward)
    camera.SetViewUp(0, 0, 1)
    camera.SetViewAngle(2 * math.degrees(math.atan(0.82 / 4.5)))
    renderer.ResetCameraClippingRange()

    def draw() -> None:
        window.Render()
        window.WaitForCompletion()

    draw()
    pixels = vtk.vtkUnsignedCharArray()
    window.GetPixelData(0, 0, SIDE - 1, SIDE - 1, 1, pixels, 0)
    theirs = numpy_support.vtk_to_numpy(pixels).reshape(SIDE, SIDE, 3)[::-1, :, 0] > 5
    with Image.open("turn.png") as image:
        assert np.mean(theirs != (np.asarray(image)[..., 0] > 5)) < 0.01
    return kit.best(draw)


def bench_gpu_ray_cast() -> Iterator[Row]:
    if is_software():
        return
    ours = turn(kit.scan(), "1920x1080", 60)
    picture = np.asarray(Image.open("turn.png").convert("RGB"), float)
    with mock.patch.dict(os.environ, VOL_PLAIN_RAYS="1"):
        plain = turn(kit.scan(), "1920x1080", 60)
    error = np.mean((np.asarray(Image.open("turn.png").convert("RGB")) - picture)**2)
    psnr = 10 * math.log10(255**2 / error)
    assert psnr >= 40

    job = f"Ray cast, 1920×1080, shaded, {ours['device'].partition('/')[0]}"
    yield Row(job, ours["frame_seconds"], "the limit on an H100", 0.6e-3, 1)
    yield Row(job, ours["frame_seconds"], f"a plain marcher, at PSNR {psnr:.0f} dB",
              plain["frame_seconds"], 2.5)


def bench_ray_cast() -> Iterator[Row]:
    if not is_software():
        return

    import vtk
    ours = min(turn(kit.scan(), f"{SIDE}x{SIDE}", 5)["frame_seconds"] for _ in range(2))
    job = f"Ray cast, {SIDE}², no GPU"
    yield Row(job, ours, "VTK's GPU mapper", time_vtk(vtk.vtkGPUVolumeRayCastMapper()), 5)
    yield Row(job, ours, "VTK's CPU mapper", time_vtk(vtk.vtkFixedPointVolumeRayCastMapper()), 1)


def bench_large_ray_cast() -> Iterator[Row]:
    if is_software():
        return
    for detail in ("--no-full-resolution", "--full-resolution"):
        report = turn(kit.large_h5(), "1920x1080", 30, detail)
        yield Row(f"Ray cast of the large volume at 1/{report['reduction']:.0f} resolution",
                  report["frame_seconds"], "the limit on an H100", 5e-3, 1)
