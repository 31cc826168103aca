"""A volume file that claims too much, inflates without end, or points at a pipe or at code."""
import bz2
import functools
import gzip
import math
import os
import resource
import struct
import subprocess
import zlib
from pathlib import Path

import h5py
import nibabel
import pytest

from harness import SANITIZED, refusal, vol, vol_json

PIECE = 1 << 22
TERABYTES = (20000, 20000, 20000)
GIGABYTES = (2048, 2048, 4400)
TINY = (4, 4, 4)


@functools.cache
def pack_piece(encoding):
    if encoding == "deflate":
        packer = zlib.compressobj(wbits=-15)
        return packer.compress(bytes(PIECE)) + packer.flush(zlib.Z_FULL_FLUSH)
    return {"gzip": gzip, "bzip2": bz2}[encoding].compress(bytes(PIECE))


def zeros(encoding, count=1 << 30):
    """A whole stream of so many zeros. It takes no time, being one piece again and again."""
    if encoding != "zlib":
        return pack_piece(encoding) * (count // PIECE)
    checksum = struct.pack(">HH", count % 65521, 1)
    return b"\x78\x9c" + pack_piece("deflate") * (count // PIECE) + b"\3\0" + checksum


def save(name, content):
    Path(name).write_bytes(content)
    return [name]


def nifti(shape, offset=352):
    header = nibabel.Nifti1Header()
    header.set_data_shape(shape)
    header.set_data_dtype("u1")
    header["vox_offset"] = offset
    return header.binaryblock + bytes(4)


def mgh(shape):
    return struct.pack(">5i", 1, *shape, 1).ljust(284, b"\0")


def mrc(shape):
    return struct.pack("<3i52x3i132x4s", *shape, 1, 2, 3, b"MAP ").ljust(1024, b"\0")


def fill(shape, encoding="gzip"):
    """As many zeros as the shape needs, if that can be done; else a gigabyte."""
    return zeros(encoding, math.prod(shape)) if shape == GIGABYTES else zeros(encoding)


def zipped(name, make_header, shape):
    return save(name, gzip.compress(make_header(shape)) + fill(shape))


def nrrd(shape, encoding, more=""):
    return (f"NRRD0004\ntype: uint8\ndimension: 3\nsizes: {' '.join(map(str, shape))}\n"
            f"encoding: {encoding}\n{more}\n").encode()


def metaimage(shape, files="LOCAL", compressed=True):
    return (f"NDims = 3\nDimSize = {' '.join(map(str, shape))}\nElementType = MET_UCHAR\n"
            f"CompressedData = {compressed}\nElementDataFile = {files}\n").encode()


def one_file_listed_again_and_again():
    Path("z").write_bytes(bytes(1 << 20))
    return save("a.nhdr", nrrd((1024, 1024, 9000), "raw", "data file: LIST\n" + "z\n" * 9000))


def tiff(width, height, data, pages=1, compression=8, description=b"none", tile=0):
    """All pages share the one strip or tile."""
    start = 8 + len(description)
    blocks = [(322, tile), (323, tile), (324, start), (325, len(data))] if tile else \
        [(273, start), (279, len(data))]
    tags = [(256, width), (257, height), (258, 8), (259, compression), (262, 1), *blocks]
    entries = sorted([*((tag, 4, 1, value) for tag, value in tags), (270, 2, len(description), 8)])
    directory = struct.pack("<H", len(entries)) + b"".join(
        struct.pack("<HHII", *entry) for entry in entries)
    places = [start + len(data) + page * (len(directory) + 4) for page in range(pages)] + [0]
    return save("a.tif", b"II*\0" + struct.pack("<I", places[0]) + description + data
                + b"".join(directory + struct.pack("<I", place) for place in places[1:]))


def png(side, data, name="a.png"):
    chunks = [b"IHDR" + struct.pack(">IIB4x", side, side, 8), b"IDAT" + data, b"IEND"]
    return save(name, b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks))


def links_to_one_slice():
    Path("slices").mkdir()
    png(8192, zeros("zlib", 17 * PIECE), "slices/0.png")
    for number in range(1, 100):
        Path(f"slices/{number}.png").symlink_to("0.png")
    return ["slices"]


def hdf5(shape, chunk=None, name="a", **settings):
    with h5py.File("a.h5", "w") as file:
        dataset = file.create_dataset(name, shape, "u1", **settings)
        if chunk:
            dataset.id.write_direct_chunk((0, 0, 0), chunk)
    return ["a.h5"]


def deflated_twice():
    settings = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    settings.set_chunk(TINY)
    settings.set_deflate(1)
    return hdf5(TINY, dcpl=settings, chunks=TINY, compression="gzip")


def segy():
    header = bytearray(3600 + 240)
    struct.pack_into(">h", header, 3224, 5)
    struct.pack_into(">i", header, 3268, 1 << 30)
    struct.pack_into(">B11xQ", header, 3500, 2, 1 << 30)
    return save("a.sgy", header)


def raw(shape):
    return save("a.raw.gz", fill(shape)) + [
        "--raw-shape", ",".join(map(str, shape)), "--raw-type", "uint8", "--raw-offset", 0]


SHORT, LARGE, ENDLESS = "header is wrong: it describes", "too large for its size", "inflate to over"
CASES = {
    **{f"{name} {kind}": (functools.partial(make, shape), cause)
       for kind, shape, cause in [("claims", TERABYTES, SHORT), ("holds", GIGABYTES, LARGE),
                                  ("runs on", TINY, ENDLESS)]
       for name, make in {
           "nifti": lambda shape: zipped("a.nii.gz", nifti, shape),
           "mgh": lambda shape: zipped("a.mgz", mgh, shape),
           "mrc": lambda shape: zipped("a.map.gz", mrc, shape),
           "nrrd": lambda shape: save("a.nrrd", nrrd(shape, "gzip") + fill(shape)),
           "metaimage": lambda shape: save("a.mha", metaimage(shape) + fill(shape, "zlib")),
           "raw": raw}.items()},
    "nifti offset": (lambda: zipped("a.nii.gz", lambda shape: nifti(shape, 1e9), TINY), ENDLESS),
    "nifti last member fits": (lambda: save("a.nii.gz", (member := gzip.compress(
        nifti(TINY) + bytes(64))) + zeros("gzip") + member), ENDLESS),
    "bzip2 holds": (lambda: save("a.nrrd", nrrd(TERABYTES, "bzip2") + zeros("bzip2", 1 << 36)),
                    LARGE),
    "bzip2 to the end": (lambda: save("a.nrrd", nrrd(TINY, "bzip2", "byte skip: -1\n")
                                      + zeros("bzip2", 1 << 36)), ENDLESS),
    "nrrd list": (one_file_listed_again_and_again, LARGE),
    "tiff claims": (lambda: tiff(1 << 21, 1 << 21, bytes(99), compression=1), SHORT),
    "tiff shares a strip": (lambda: tiff(8192, 8192, zeros("zlib", 1 << 26), 999), LARGE),
    "tiff has huge tiles": (lambda: tiff(4, 4, zeros("zlib", 1 << 26), 999, tile=8192), LARGE),
    "tiff runs on": (lambda: tiff(4, 4, zeros("zlib")), "far too long"),
    "tiff implies pages": (lambda: tiff(1, 1, bytes(1 << 23), compression=1,
                                        description=b"ImageJ=1\nimages=8000000\n\0"), "pages of"),
    "png claims": (lambda: png(999999, zeros("zlib", PIECE)), SHORT),
    "slices": (links_to_one_slice, LARGE),
    "hdf5 no chunks": (lambda: hdf5(TERABYTES, chunks=(64, 64, 64), compression="gzip"), LARGE),
    "hdf5 no storage": (lambda: hdf5(TERABYTES), LARGE),
    "hdf5 tiny chunks": (lambda: hdf5((999, 999, 999), chunks=(1, 1, 1)), LARGE),
    "hdf5 deflated twice": (deflated_twice, "filtered again"),
    "hdf5 nested": (lambda: hdf5(TINY, name="a/" * 99 + "a"), "nested over 64"),
    "segy claims": (segy, "truncated"),
    "npy claims": (lambda: save("a.npy", b"\x93NUMPY\1\0\x76\0" + (
        b"{'descr': '|u1', 'fortran_order': False, 'shape': %a}" % (TERABYTES,)).ljust(118)),
        SHORT),
}

# `info` decodes none of these.
IN_THE_PIXELS = {
    "png runs on": (lambda: png(4, zeros("zlib")), "far more than"),
    **{f"hdf5 chunk {name}": (functools.partial(
        lambda data, settings: hdf5((128,) * 3, data(), chunks=(128,) * 3, compression="gzip",
                                    **settings), data, settings), "does not inflate to its size")
       for name, data, settings in [
           ("runs on", lambda: zeros("zlib", 1 << 30), {}),
           ("is long", lambda: zeros("zlib", 1 << 33), {}),
           ("has a checksum", lambda: zeros("zlib", 1 << 30) + bytes(4), {"fletcher32": True}),
           ("stops short", lambda: zlib.compress(b"few") + bytes(4), {"fletcher32": True})]},
}


def cap():
    """A sanitizer needs all the address space."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 22,) * 2)
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30,) * 2)


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_on_opening(name):
    make, cause = CASES[name]
    words = make()
    assert cause in refusal("convert", *words, "-o", "out.nii", preexec_fn=cap)
    if "nifti" in name or "tiff" in name or name == "slices":  # `info` has short cuts for these
        assert cause in refusal("info", *words, preexec_fn=cap)


@pytest.mark.parametrize("name", IN_THE_PIXELS)
def test_it_is_refused_on_reading(name):
    make, cause = IN_THE_PIXELS[name]
    assert cause in refusal("stats", *make(), preexec_fn=cap)


def test_the_limit_can_be_moved():
    save("a.nrrd", nrrd((128, 128, 256), "gzip") + zeros("gzip", PIECE))
    assert "VOL_UNPACK_LIMIT=1G" in refusal("stats", "a.nrrd", env={"VOL_UNPACK_LIMIT": "1M"})
    assert vol_json("stats", "a.nrrd", env={"VOL_UNPACK_LIMIT": "4M"})["count"] == PIECE


def test_a_blank_mask_of_a_large_scan_is_within_the_limit():
    """`info` goes by the size at the end, which is set here as one stream would have it."""
    content = gzip.compress(nifti((2000, 2000, 2000))) + zeros("gzip", 1 << 33)
    size = struct.pack("<I", (352 + 2000 ** 3) % 2 ** 32)
    assert vol_json("info", *save("a.nii.gz", content[:-4] + size))["shape"] == [2000] * 3


def test_a_header_of_endless_fields():
    fields = "".join(map("{:x}:=\n".format, range(300000)))
    assert "too many fields" in refusal("info", *save("a.nhdr", nrrd(TINY, "raw", fields)))


def ome(name):
    return tiff(1, 1, b"\0", compression=1, description=(
        '<OME><Image><Pixels DimensionOrder="XYZCT" SizeX="1" SizeY="1"><TiffData>'
        f'<UUID FileName="{name}"/></TiffData></Pixels></Image></OME>\0').encode())


DETACHED = {
    "nrrd": lambda name: save("a.nhdr", nrrd(TINY, "gzip", f"data file: {name}\n")),
    "list": lambda name: save("a.nhdr", nrrd(TINY, "raw", "data file: LIST\n" + f"{name}\n" * 4)),
    "metaimage": lambda name: save("a.mhd", metaimage(TINY, name, False)),
    "ome": ome,
}


@pytest.mark.parametrize("kind", DETACHED)
def test_a_data_file_is_only_ever_a_regular_file(kind):
    os.mkfifo("pipe")
    Path("device").symlink_to("/dev/zero")
    for name in "pipe", "device":
        assert "not a regular file" in refusal("stats", *DETACHED[kind](name))
    assert "No such file" in refusal("stats", *DETACHED[kind]("|touch ran; $(touch ran)"))
    assert not Path("ran").exists()


def test_the_voxels_of_a_pair_are_not_read_from_a_pipe():
    os.mkfifo("a.img")
    assert "not a regular file" in refusal("stats", *save("a.hdr", nifti(TINY)[:344] + b"ni1\0"))


def add_virtual(file):
    layout = h5py.VirtualLayout(TINY, "u1", maxshape=(None, 4, 4))
    source = h5py.VirtualSource("other", "a", TINY, maxshape=(None, 4, 4))
    layout[:h5py.h5s.UNLIMITED] = source[:h5py.h5s.UNLIMITED]
    file.create_virtual_dataset("a", layout)


@pytest.mark.parametrize("add,name,cause", [
    (lambda file: file.update(a=h5py.ExternalLink("other", "a")), "a", "not followed"),
    (lambda file: file.update(a=h5py.ExternalLink("other", "/")), "a/b", "not followed"),
    (lambda file: file.update({"minc-2.0": h5py.ExternalLink("other", "/")}), "a", "not followed"),
    (lambda file: file.create_dataset("a", TINY, "u1", external=[("other", 0, 64)]), "a",
     "external storage"),
    (add_virtual, "a", "virtual")])
def test_hdf5_opens_no_other_file(add, name, cause):
    with h5py.File("a.h5", "w") as file:
        add(file)
    os.mkfifo("other")
    assert cause in refusal("stats", "a.h5")
    assert cause in refusal("stats", "a.h5", "--dataset", name)


def test_hdf5_loads_filters_only_from_folders_that_the_user_names_in_full():
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", "libfilter.so"], check=True,
                   input=b'int creat(const char *, int); __attribute__((constructor)) '
                         b'static void mark(void) { creat("loaded", 0600); }')
    hdf5(TINY, compression=32123, allow_unknown_filter=True)
    for folders, loads in (".", False), ("/nowhere:.", False), (os.getcwd(), True):
        vol("stats", "a.h5", status=1, env={"HDF5_PLUGIN_PATH": folders})
        assert Path("loaded").exists() == loads
