"""Point clouds: ICP beside VTK, and ten million points from file to mesh."""
import json
import os
import subprocess
from pathlib import Path
from typing import Any, Iterator

import numpy as np

import kit
from kit import Row

MILLION = 1_000_000


def pebble(count: int, seed: int) -> kit.Array:
    """Points in no order, on a closed surface about 2 across."""
    rays = np.random.default_rng(seed).standard_normal((count, 3), np.float32)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    x, y, z = rays.T
    return rays * (1 + 0.2 * np.sin(3 * x + 1) * np.cos(2 * y) + 0.15 * np.sin(4 * z + x))[:, None]


def find_scans() -> tuple[str, Path, Path]:
    """The bunny scans if the sample data is there; else two views of the pebble, as large."""
    if os.environ.get("VOL_TEST_DATA"):
        folder = Path(os.environ["VOL_TEST_DATA"], "points")
        return "bunny scans", folder / "bun045.xyz", folder / "bun000.xyz"
    moving, fixed = pebble(80_000, 1), pebble(80_000, 2)
    turn = np.array([[0.96, 0, 0.28], [0, 1, 0], [-0.28, 0, 0.96]])
    np.savetxt("moving.xyz", moving[moving @ [0.5, 0, 1] > 0] @ turn, "%.6f")
    np.savetxt("fixed.xyz", fixed[fixed[:, 2] > 0], "%.6f")
    return "made-up scans", Path("moving.xyz"), Path("fixed.xyz")


def to_polydata(points: kit.Array) -> Any:
    import vtk
    from vtk.util import numpy_support
    vtk.vtkSMPTools.SetBackend("TBB")
    cloud = vtk.vtkPolyData()
    cloud.SetPoints(vtk.vtkPoints())
    cloud.GetPoints().SetData(numpy_support.numpy_to_vtk(points, deep=True))
    cells = vtk.vtkVertexGlyphFilter()
    cells.SetInputData(cloud)
    cells.Update()
    return cells.GetOutput()


def vtk_icp(moving: Any, fixed: Any, landmarks: int) -> kit.Array:
    import vtk
    icp = vtk.vtkIterativeClosestPointTransform()
    icp.SetSource(moving)
    icp.SetTarget(fixed)
    icp.GetLandmarkTransform().SetModeToRigidBody()
    icp.SetMaximumNumberOfLandmarks(landmarks)
    icp.CheckMeanDistanceOn()
    icp.SetMaximumMeanDistance(1e-5 * fixed.GetLength())
    icp.Update()
    return np.array(icp.GetMatrix().GetData()).reshape(4, 4)


def bench_icp() -> Iterator[Row]:
    """Each side pairs as many points as the other: our default number, then VTK's."""
    from scipy.spatial import cKDTree
    name, moving_path, fixed_path = find_scans()
    moving, fixed = np.loadtxt(moving_path), np.loadtxt(fixed_path)
    clouds = to_polydata(moving), to_polydata(fixed)

    def median(matrix: kit.Array) -> float:
        aligned = moving @ matrix[:3, :3].T + matrix[:3, 3]
        return 1000 * float(np.median(cKDTree(fixed).query(aligned)[0]))

    for samples, target in (10_000, 3), (200, None):
        found = []
        ours = kit.step("icp", moving_path, "--to", fixed_path, "--samples", samples,
                        "--save-transform", "icp.txt")
        theirs = kit.best(lambda: found.append(vtk_icp(*clouds, samples)), runs=2)
        job = f"ICP, {name}, {samples:,} pairs"
        yield Row(job, ours, "VTK", theirs, target)
        yield Row(job + ": median distance", median(np.loadtxt("icp.txt")), "VTK",
                  median(found[0]), 1, "mm")


def write_survey(count: int) -> Path:
    """A boulder 20 m across, in map coordinates, to the millimetre."""
    places = np.rint(1e4 * pebble(count, 3)).astype(float) / 1000 + [665_000, 5_648_000, 200]
    with open("survey.ply", "wb") as file:
        file.write(f"ply\nformat binary_little_endian 1.0\nelement vertex {count}\n".encode()
                   + b"property double x\nproperty double y\nproperty double z\nend_header\n")
        places.tofile(file)
    return Path("survey.ply")


def to_mesh(*words: kit.Word) -> kit.Usage:
    usage = kit.process(kit.VOL, *words, "-o", "mesh.ply", runs=1)
    mesh = json.loads(subprocess.check_output([kit.VOL, "info", "mesh.ply", "--json"]))
    assert (mesh["boundary_edges"], mesh["euler_number"]) == (0, 2), mesh
    return usage


def bench_ten_million() -> Iterator[Row]:
    """`reconstruct` thins the points first. `normals` searches around every one."""
    kit.process(kit.VOL, "convert", write_survey(MILLION), "-o", "small.las", runs=1)
    kit.process(kit.VOL, "convert", write_survey(10 * MILLION), "-o", "survey.las",
                "then", "convert", "-o", "survey.xyz", runs=1)

    for kind in "ply", "xyz":
        usage = to_mesh("reconstruct", f"survey.{kind}")
        yield Row(f"10 million points, {kind.upper()} to mesh ({usage.seconds:.1f} s)",
                  usage.peak_bytes / kit.MB, "the limit", 2000, 1, "MB")

    for job, first, *rest in (["LAS to mesh", "reconstruct"],
                              ["LAS to normals to mesh", "normals", "then", "reconstruct"]):
        small, large = (to_mesh(first, f"{name}.las", *rest) for name in ("small", "survey"))
        job = f"10 million points, {job}"
        yield Row(job, large.peak_bytes / kit.MB, "the limit", 2000, 1, "MB")
        yield Row(job, large.seconds, "ten times the time of 1 million", 10 * small.seconds, 1)
