"""The Python module, as the build folder holds it."""
import inspect
import multiprocessing
import pickle
import re
import subprocess
import sys
import weakref
from pathlib import Path

import nibabel
import numpy as np
import pytest
from scipy import ndimage

import harness
from harness import BUILD, ROOT, SANITIZED, read_nifti, vol_json, write_nifti

if SANITIZED:
    pytest.skip("Python cannot load a sanitized library", allow_module_level=True)

sys.path.insert(0, str(BUILD / "libvol/python"))
import vol  # noqa: E402

VOXELS = np.random.default_rng(1).normal(100, 20, (37, 34, 9)).astype(np.float32)
AFFINE = np.array([[0, -2, 0.5, 10], [3, 0, 0, -20], [0, 0, 4, 5], [0, 0, 0, 1]])


def test_the_manual_runs(dense):
    Path("t1.nii.gz").symlink_to(dense / "t1.nii.gz")
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S):
        exec(block, names)
    assert vol_json("info", "brain.ply")["boundary_edges"] == 0


def test_every_operation_is_a_function_with_keywords_and_a_docstring():
    for op in vol_json("list"):
        function = getattr(vol, op["name"].replace("-", "_"))
        keywords = {name.rstrip("_").replace("_", "-"): parameter
                    for name, parameter in inspect.signature(function).parameters.items()}
        assert {one["name"] for one in op["inputs"] + op["parameters"]} <= set(keywords)
        assert function.__doc__.startswith(op["summary"])
    assert inspect.signature(vol.unsharp).parameters["amount"].default == 1  # a plugin
    assert vol.gaussian is vol.smooth and "label_stats" in dir(vol)


def test_results_and_history_are_those_of_the_command():
    write_nifti("in.nii", VOXELS, affine=AFFINE)
    write_nifti("mask.nii", (VOXELS > 90).astype("u1"), affine=AFFINE)
    harness.vol(*"smooth in.nii --fwhm 5 --mask mask.nii then unsharp -o out.nii".split())
    result = vol.unsharp(vol.smooth("in.nii", fwhm=np.float32(5), mask=Path("mask.nii"), threads=3))
    np.testing.assert_array_equal(result, read_nifti("out.nii"))
    np.testing.assert_array_equal(result.affine, AFFINE)
    assert dict(vol.stats(result)) == vol_json("stats", "out.nii")

    Path("steps.vol").write_text(result.history)
    harness.vol("run", "steps.vol", "in.nii", "-o", "again.nii")
    np.testing.assert_array_equal(result, read_nifti("again.nii"))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "i8"])
@pytest.mark.parametrize("arrange", [np.ascontiguousarray, np.asfortranarray,
                                     lambda array: array[::-1, 1::2]])
def test_arrays_in_any_order_are_shared(arrange, dtype):
    array = arrange(VOXELS.astype(dtype))
    volume = vol.Volume(array)
    assert np.shares_memory(volume.array, array) and array.flags.writeable

    array[3, 4, 5] = 77
    assert vol.probe(volume, index=(3, 4, 5))["value"] == 77
    result = vol.median(volume, radius=1)
    np.testing.assert_array_equal(result, ndimage.median_filter(array, 3, mode="nearest"))
    assert np.shares_memory(result.array, np.asarray(result)) and not result.array.flags.writeable


def test_memory_lasts_as_long_as_it_is_used():
    array = np.asfortranarray(VOXELS)
    watch = weakref.ref(array)
    shared = vol.convert(array).array
    assert np.shares_memory(shared, array)
    del array
    assert watch() is not None
    del shared
    assert watch() is None


@pytest.mark.parametrize("array", [VOXELS[0], VOXELS.astype(">f8"), VOXELS.astype("f2"),
                                   VOXELS > 100, np.stack([VOXELS, -VOXELS], -1)])
def test_other_arrays_keep_their_values(array):
    vol.Volume(array).save("out.nii")
    np.testing.assert_array_equal(read_nifti("out.nii").reshape(array.shape), array)


def test_what_an_array_masks_is_no_data():
    figures = vol.stats(np.ma.masked_greater(np.int16([1, 2, 6, 900]), 100))
    assert (figures["count"], figures["mean"]) == (3, 3)


def test_nibabel_images_keep_geometry_time_and_scaling():
    series = np.stack([VOXELS, VOXELS / 7], -1)
    image = nibabel.Nifti1Image(series, AFFINE)
    image.header.set_xyzt_units("mm", "msec")
    image.header["pixdim"][4] = 1500
    back = vol.to_nibabel(vol.from_nibabel(image))
    assert np.shares_memory(back.dataobj, series) and back.header.get_zooms()[3] == 1.5
    np.testing.assert_array_equal(back.affine, AFFINE)

    image.set_data_dtype(np.int16)
    nibabel.save(image, "scaled.nii")
    volume = vol.from_nibabel(nibabel.load("scaled.nii"))
    assert volume.dtype == np.int16 and volume.scaling == vol.load("scaled.nii").scaling != (1, 0)
    np.testing.assert_allclose(volume.array, series, atol=0.01)


def test_a_volume_with_no_orientation_is_never_given_one():
    nibabel.save(vol.to_nibabel(vol.Volume(VOXELS, spacing=(1, 2, 3))), "plain.nii")
    volume = vol.from_nibabel(nibabel.load("plain.nii"))
    assert volume.space == "none" and volume.spacing == (1, 2, 3)
    assert not vol_json("info", "plain.nii")["oriented"]


def test_meshes_tables_transforms_and_pictures():
    block = vol.Volume(np.pad(np.ones((4, 4, 4), bool), 2), np.diag([2, 2, 2, 1]))
    mesh = pickle.loads(pickle.dumps(vol.isosurface(block, level=0.5)))
    assert mesh.positions[mesh.triangles].min() == 3 and mesh.positions.max() == 11

    places = [[500000.001, 6e6, 1], [550000.002, 6.1e6, 2]]
    np.savetxt("survey.xyz", places, "%.3f")
    assert pickle.loads(pickle.dumps(vol.load("survey.xyz"))).positions.tolist() == places

    shift = np.eye(4)
    shift[0, 3] = 2
    transform = pickle.loads(pickle.dumps(vol.Transform(shift)))
    np.testing.assert_array_equal(transform.matrix, shift)
    moved = vol.resample(block, like=block, transform=shift, interp="nearest")
    np.testing.assert_array_equal(moved, np.roll(block, 1, 0))

    assert list(vol.label_stats(block)["label"]) == [1]
    table = pickle.loads(pickle.dumps(vol.Table({"n": [2**60 + 1, 2], "s": ["é", None]})))
    assert list(table["n"]) == [2**60 + 1, 2] and list(table["s"]) == ["é", None]
    picture = vol.plot({"x": [1, 2, 3], "y": [1.5, 4, 9]}, size=(300, 200))
    assert picture.array.shape == (200, 300, 4) and picture.array.std() > 0


def test_errors_are_exceptions_and_warnings_are_warnings():
    Path("cut.nii").write_bytes(Path(write_nifti("in.nii", VOXELS)).read_bytes()[:999])
    for kind, message, call in [
        (ValueError, "at least 0", lambda: vol.smooth(VOXELS, fwhm=-1)),
        (TypeError, "fhwm", lambda: vol.smooth(VOXELS, fhwm=1)),
        (OSError, "absent.nii", lambda: vol.stats("absent.nii")),
        (vol.FormatError, "cut.nii", lambda: vol.load("cut.nii")),
        (vol.UsageError, "complex", lambda: vol.stats(VOXELS * 1j)),
        (vol.UsageError, "no output", lambda: vol.stats(VOXELS, result="other")),
        (vol.UsageError, "int64", lambda: vol.Table({"n": np.uint64([2**63])})),
        (vol.Error, "singular", lambda: vol.Volume(VOXELS, spacing=0)),
        (vol.Error, ".", lambda: vol.Volume(np.zeros((0, 3, 3)))),
        (AttributeError, "smoth", lambda: vol.smoth),
    ]:
        with pytest.raises(kind, match=message):
            call()
    with pytest.warns(vol.VolWarning, match="npy"):
        vol.Volume(VOXELS, AFFINE).save("out.npy")


def test_ctrl_c_cancels():
    """Unless it is cancelled, the work takes hours."""
    script = """if True:
        import os, signal, threading, numpy, vol
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            vol.stats(numpy.broadcast_to(numpy.float32(1), (20000,) * 3))
        except KeyboardInterrupt:
            print("stopped", vol.stats([1, 2, 3])["count"])"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=BUILD / "libvol/python",
                                   text=True, timeout=60) == "stopped 3\n"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_functions_and_volumes_cross_to_other_processes(method):
    volume = vol.Volume(VOXELS, AFFINE)
    expected = vol.smooth(volume, fwhm=3, threads=2)
    with multiprocessing.get_context(method).Pool(1) as pool:
        result = pool.apply_async(vol.smooth, [volume], {"fwhm": 3, "threads": 2}).get(60)
        with pytest.raises(vol.UsageError):
            pool.apply_async(vol.smooth, [volume]).get(60)
    np.testing.assert_array_equal(result, expected)
    assert result.history == expected.history and (result.affine == AFFINE).all()


def test_a_forked_child_does_not_overwrite_what_its_parent_spilled():
    array = np.asfortranarray(np.random.default_rng(2).random((192, 192, 160), np.float32))
    spilled = vol.calc(array, expression="a", memory="16M")
    forks = multiprocessing.get_context("fork")
    go = forks.Event()

    def crowd_the_cache():
        vol.calc(array, expression="a + 1", memory="16M")

    child = forks.Process(target=lambda: go.wait(60) and crowd_the_cache(), daemon=True)
    child.start()
    for x in range(160, -1, -32):  # so that the two spill their bricks in different orders
        vol.probe(spilled, index=(x, 160, 150))
    crowd_the_cache()
    go.set()
    child.join(60)
    assert child.exitcode == 0 and np.array_equal(spilled, array)
