import importlib
import json
import os
import resource
import signal
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pytest

from harness import BUILD, SANITIZED, read_nifti, refusal, vol, vol_json, write_nifti

SHEARED = [[-0.75, 0.125, 0, 30], [0, 1.25, 0.5, -20], [0.25, 0, 2, 7], [0, 0, 0, 1]]


def noise(shape, dtype=np.float32):
    return np.random.default_rng(3).uniform(0, 120, shape).astype(dtype)


def ours(voxels, *words):
    vol("convert", write_nifti("in.nii", voxels, affine=SHEARED), *words, "-o", "ours.h5")
    return Path("ours.h5")


def plain(voxels, attributes=(), **settings):
    with h5py.File("plain.h5", "w") as file:
        file.create_dataset("scan/raw", data=voxels, **settings).attrs.update(attributes)
    return "plain.h5"


def voxels_of(path, *words):
    vol("convert", path, *words, "-o", "back.nii")
    return read_nifti("back.nii")


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"])
def test_h5py_and_we_read_back_what_was_written(dtype):
    voxels = noise((70, 37, 19), dtype)
    voxels[:40, :, :9] = 0
    with h5py.File(ours(voxels)) as file:
        assert file["data"].dtype == dtype and file["data"].compression == "gzip"
        np.testing.assert_array_equal(file["data"][:].T, voxels)
        np.testing.assert_array_equal(file["data"].attrs["affine"], SHEARED)
    np.testing.assert_array_equal(voxels_of("ours.h5"), voxels)
    np.testing.assert_array_equal(nibabel.load("back.nii").affine, SHEARED)


def test_bytes_that_do_not_compress():
    voxels = np.random.default_rng(0).integers(0, 256, (64, 33, 9), np.uint8)
    np.testing.assert_array_equal(voxels_of(ours(voxels)), voxels)


def test_time_scaling_and_history_are_kept():
    image = nibabel.Nifti1Image(noise((9, 8, 7, 3), np.int16), np.array(SHEARED))
    image.header.set_slope_inter(0.5, 3)
    image.header["pixdim"][4] = 1.5
    nibabel.save(image, "in.nii")
    vol("convert", "in.nii", "-o", "ours.h5")
    before, after = vol_json("info", "in.nii"), vol_json("info", "ours.h5")
    for field in "shape", "dtype", "slope", "intercept", "affine", "space", "units", "tr":
        assert after[field] == before[field]

    vol("smooth", "ours.h5", "--sigma", 2, "-o", "smooth.h5")
    assert "smooth --sigma 2" in vol("history", "smooth.h5").stdout
    with h5py.File("smooth.h5") as file:
        assert b"smooth --sigma 2" in file.attrs["history"]


def test_colour():
    colours = noise((9, 40, 70, 3), np.uint8)
    voxels = colours.view([(name, "u1") for name in "RGB"])[..., 0].T
    with h5py.File(ours(voxels)) as file:
        np.testing.assert_array_equal(file["data"][:], colours)
    np.testing.assert_array_equal(voxels_of("ours.h5"), voxels)


def test_the_pyramid_holds_means_at_their_places():
    voxels = noise((200, 72, 20))
    with h5py.File(ours(voxels)) as file:
        assert list(file["pyramid"]) == ["1", "2"]
        level = file["pyramid/2"]
        np.testing.assert_allclose(level[:].T, voxels.reshape(50, 4, 18, 4, 5, 4).mean((1, 3, 5)),
                                   rtol=1e-5)
        np.testing.assert_allclose(level.attrs["affine"] @ [1, 0, 2, 1],
                                   np.array(SHEARED) @ [5.5, 1.5, 9.5, 1])
    assert vol_json("info", "ours.h5")["levels"] == 3


def test_the_file_depends_on_neither_threads_nor_budget():
    voxels = noise((150, 130, 70))
    first = ours(voxels, "--threads", 1).read_bytes()
    assert ours(voxels, "--threads", 4, "--memory", "1M").read_bytes() == first
    np.testing.assert_array_equal(voxels_of("ours.h5", "--memory", "1M"), voxels)


@pytest.mark.parametrize("first, last", [
    ((41, 0, 0), (41, 69, 19)), ((0, 33, 0), (69, 33, 19)), ((3, 5, 9), (69, 69, 9)),
    ((30, 30, 7), (40, 35, 9))])
def test_a_region(first, last):
    voxels = noise((70, 70, 20))
    vol("crop", ours(voxels), "--index-from", ",".join(map(str, first)), "--index-to",
        ",".join(map(str, last)),
        "-o", "part.nii")
    np.testing.assert_array_equal(read_nifti("part.nii"),
                                  voxels[tuple(map(slice, first, np.add(last, 1)))])


def test_a_blank_volume_takes_little_room():
    assert ours(np.zeros((256, 256, 128), np.uint8)).stat().st_size < 20000


def test_indices_past_32_bits():
    with h5py.File("plain.h5", "w") as file:
        file.create_dataset("big", (1100, 2048, 2048), "u1", chunks=(8, 32, 32),
                            compression="gzip")[1099, 2047, 2046] = 77
    assert vol_json("probe", "plain.h5", "--index", "2046,2047,1099")["value"] == 77


def test_a_newer_layout_is_refused():
    with h5py.File(ours(noise((4, 4, 4))), "r+") as file:
        file.attrs["volscope_version"] = 2
    assert "newer" in refusal("info", "ours.h5")


@pytest.mark.parametrize("fraction", [0.0001, 0.001, 0.5, 0.9999])
def test_a_cut_file_is_refused(fraction):
    path = ours(noise((70, 40, 20)))
    path.write_bytes(path.read_bytes()[:int(fraction * path.stat().st_size)])
    assert "truncated" in refusal("stats", path)


def test_a_damaged_chunk_is_found_only_when_it_is_read():
    with h5py.File(ours(noise((70, 40, 20)))) as file:
        chunk = file["data"].id.get_chunk_info_by_coord((16, 0, 0))
    with open("ours.h5", "r+b") as file:
        file.seek(chunk.byte_offset + chunk.size // 2)
        file.write(b"damage")
    vol("info", "ours.h5")
    assert "damaged" in refusal("stats", "ours.h5")


def test_a_damaged_index_of_chunks_gives_no_zeros():
    path = ours(noise((60, 40, 20)))
    content = bytearray(path.read_bytes())
    content[content.index(b"FADB") + 16] ^= 0xff
    path.write_bytes(content)
    assert "damaged" in refusal("stats", path)


@pytest.mark.parametrize("fraction", [0.001, 0.02, 0.5, 0.9999])
def test_a_full_disk_leaves_the_old_file(fraction):
    old = ours(noise((70, 40, 20))).read_bytes()

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(fraction * len(old)),) * 2)

    message = refusal("convert", "in.nii", "-o", "ours.h5", preexec_fn=limit_files)
    assert "Cannot write: File too large" in message
    assert Path("ours.h5").read_bytes() == old
    assert sorted(path.name for path in Path().iterdir()) == ["in.nii", "ours.h5"]


@pytest.mark.parametrize("memory", ["1G", "64K"])
@pytest.mark.parametrize("dtype, settings", [
    ("<i2", {}),
    (">f8", {}),
    ("f2", {}),
    (">i4", dict(chunks=(5, 7, 11), compression="gzip", shuffle=True)),
    ("u1", dict(chunks=(1, 45, 50), compression="gzip")),
    ("u2", dict(chunks=(16, 16, 16), compression="gzip", fletcher32=True)),
    ("f4", dict(chunks=(20, 20, 64), compression="lzf", shuffle=True, maxshape=(None,) * 3)),
    ("f4", dict(chunks=(4, 4, 4))),
    ("i4", dict(chunks=(8, 8, 8), scaleoffset=0, compression="gzip")),
])
def test_a_plain_dataset(dtype, settings, memory):
    voxels = noise((21, 45, 50), "u1").astype(dtype)
    path = plain(voxels, **settings)
    np.testing.assert_array_equal(voxels_of(path, "--memory", memory).T, voxels)


def test_chunks_that_were_never_written_hold_the_fill_value():
    with h5py.File("plain.h5", "w") as file:
        file.create_dataset("a", (8, 8, 8), "f4", chunks=(4, 4, 4), compression="gzip",
                            fillvalue=np.nan)[0, 0, 0] = 5
    assert vol_json("stats", "plain.h5")["nan_count"] == 511


def test_chunks_that_are_shuffled_after_their_compression():
    voxels = noise((9, 8, 7))
    settings = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    settings.set_chunk((4, 4, 4))
    settings.set_deflate(4)
    settings.set_shuffle()
    np.testing.assert_array_equal(voxels_of(plain(voxels, dcpl=settings)).T, voxels)


def test_chunks_with_no_fill_value_hold_zeros():
    settings = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    settings.set_chunk((4, 4, 4))
    settings.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
    with h5py.File("plain.h5", "w") as file:
        h5py.h5d.create(file.id, b"a", h5py.h5t.NATIVE_UINT8, h5py.h5s.create_simple((8, 8, 8)),
                        settings)
        file["a"][:4, :4, :4] = 8
    assert vol_json("stats", "plain.h5")["mean"] == 1


@pytest.fixture
def module(monkeypatch):
    if SANITIZED:
        pytest.skip("Python cannot load a sanitized library")
    monkeypatch.syspath_prepend(BUILD / "libvol/python")
    return importlib.import_module("vol")


def test_h5py_can_still_write_lzf_in_the_same_process(module):
    for _ in range(2):
        voxels = module.load(plain(np.ones((9, 9, 9), "u1"), compression="lzf")).array
        assert voxels.sum() == 729
        os.unlink("plain.h5")


def test_a_file_that_shrinks_gives_no_zeros(module):
    volume = module.load(plain(noise((32, 32, 32)), chunks=(16, 16, 16)))
    os.truncate("plain.h5", 20000)
    with pytest.raises(module.FormatError, match="truncated"):
        volume.array


def test_the_library_prints_nothing():
    assert vol("stats", plain(noise((3, 4, 5)))).stderr == ""


def test_a_mask_of_booleans():
    voxels = noise((3, 4, 5)) > 60
    np.testing.assert_array_equal(voxels_of(plain(voxels)).T, voxels)


@pytest.mark.parametrize("settings", [{}, dict(chunks=(2, 3, 4, 4, 2), compression="gzip")])
@pytest.mark.parametrize("order", ["tczyx", "tzyxc"])
def test_axes_that_are_tagged(order, settings):
    voxels = noise((3, 4, 5, 6, 7), "u1")
    tags = json.dumps({"axes": [{"key": key} for key in order]})
    vol("convert", plain(voxels, {"axistags": tags}, **settings), "-o", "ours.h5")
    expected = np.einsum(order + "->tczyx", voxels)
    with h5py.File("ours.h5") as file:
        assert file["data"].attrs["channels"] == expected.shape[1]
        np.testing.assert_array_equal(file["data"][:].reshape(expected.shape), expected)


def test_axes_that_are_labelled():
    voxels = noise((4, 5, 6, 2))
    with h5py.File(plain(voxels), "r+") as file:
        for dimension, label in zip(file["scan/raw"].dims, ["z", "y", "x", "Channel"]):
            dimension.label = label
    info = vol_json("info", "plain.h5")
    assert (info["shape"], info["fourth_axis"]) == ([6, 5, 4, 2], "channel")


def test_a_user_block_as_matlab_writes():
    voxels = noise((3, 4, 5))
    with h5py.File("scan.mat", "w", userblock_size=512) as file:
        file["a"] = voxels
    np.testing.assert_array_equal(voxels_of("scan.mat").T, voxels)


def test_several_datasets_are_listed():
    with h5py.File(plain(noise((3, 4, 5))), "r+") as file:
        file["labels"] = np.ones((3, 4, 6), "u1")
        file["matrix"] = np.eye(4)
        file["note"] = "text"
    for words in [], ["--dataset", "absent"]:
        message = refusal("info", "plain.h5", *words)
        assert all(word in message for word in ["--dataset", "scan/raw", "labels", "6×4×3"])
        assert "matrix" not in message
    assert vol_json("info", "plain.h5", "--dataset", "/labels")["shape"] == [6, 4, 3]
    assert vol_json("info", "plain.h5", "--dataset", "matrix")["shape"] == [4, 4, 1]
    assert "plain numbers" in refusal("info", "plain.h5", "--dataset", "note")


def test_a_missing_filter_is_named():
    with h5py.File("plain.h5", "w") as file:
        file.create_dataset("a", (4, 4, 4), "u1", compression=32123, allow_unknown_filter=True)
    assert "filter 32123" in refusal("stats", "plain.h5")


def test_writing_a_plain_dataset():
    voxels = noise((70, 6, 5))
    with h5py.File(ours(voxels, "--output-dataset", "scan/raw")) as file:
        assert list(file) == ["scan"]
        np.testing.assert_array_equal(file["scan/raw"][:].T, voxels)
        np.testing.assert_allclose(file["scan/raw"].attrs["element_size_um"],
                                   1000 * np.linalg.norm(np.array(SHEARED)[:, 2::-1], axis=0))
    assert vol_json("info", "ours.h5")["affine"] == SHEARED
