"""Small mesh and point files that ask for a great deal, or name files that cannot be read."""
import base64
import gzip
import io
import json
import os
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness import BUILD, ENVIRONMENT, SANITIZED, refusal, vol, write_nifti

PLY = b"ply\nformat binary_little_endian 1.0\n"
XYZ = b"property uchar x\nproperty uchar y\nproperty uchar z\n"
TRIANGLE = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\n"


def endless(start, line):
    """A gzip file of 1 MB or so, which inflates to half a gigabyte."""
    return gzip.compress(start) + gzip.compress(line * (2**19 // len(line))) * 1000


def gltf(count=3, primitives=1, users=1, uri=None, **changes):
    """Without `uri` the positions are all zero, which takes no buffer."""
    view = {"bufferView": 0} if uri else {}
    return json.dumps({
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": 36, "uri": uri}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [{"componentType": 5126, "count": count, "type": "VEC3", **view}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}] * primitives}],
        "nodes": [{"mesh": 0}] * users, "scenes": [{"nodes": list(range(users))}],
        **changes}).encode()


def textured(*uris):
    numbers = range(len(uris))
    return gltf(images=[{"uri": uri} for uri in uris], textures=[{"source": i} for i in numbers],
                materials=[{"pbrMetallicRoughness": {"baseColorTexture": {"index": i}}}
                           for i in numbers],
                meshes=[{"primitives": [{"attributes": {"POSITION": 0}, "material": i}
                                        for i in numbers]}])


def embed(picture):
    return "data:image/png;base64," + base64.b64encode(picture).decode()


def png(side):
    """Its header alone."""
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0), b"IDAT"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks)


def jpeg(scans):
    Image.new("L", (8, 8)).save(file := io.BytesIO(), "jpeg", progressive=True)
    data = file.getvalue()[:-2]
    return data + data[data.rindex(b"\xff\xda"):] * scans + b"\xff\xd9"


def gifti(rows, encoding="GZipBase64Binary", data=b"", name=""):
    return (f'<GIFTI><DataArray Intent="NIFTI_INTENT_POINTSET" DataType="NIFTI_TYPE_UINT8" '
            f'Dimensionality="2" Dim0="{rows}" Dim1="3" Encoding="{encoding}" '
            f'ExternalFileName="{name}"><Data>{base64.b64encode(data).decode()}</Data>'
            '</DataArray></GIFTI>').encode()


GREEDY = {
    "count.stl": (lambda: bytes(80) + b"\xff" * 104, "cut short"),
    "count.ply": (lambda: PLY + b"element vertex 4000000000\n" + XYZ + b"end_header\n123",
                  "cut short"),
    "terabytes.ply": (lambda: PLY + b"element vertex 1000000000000\n", "Line 3"),
    "list.ply": (lambda: PLY + b"element face 1\nproperty list uint uchar vertex_indices\n"
                 b"end_header\n" + struct.pack("<I", 70_000) + bytes(70_000), "65536 corners"),
    "header.ply": (lambda: PLY + b"element vertex 1\n" + XYZ * 30_000, "65536 properties"),
    "endless.ply.gz": (lambda: endless(PLY, b"\0"), "100 times"),
    "endless.gii.gz": (lambda: endless(b"<GIFTI>", b" "), "100 times"),
    "endless.gltf.gz": (lambda: endless(b'{"asset":', b" "), "100 times"),
    "endless.xyz.gz": (lambda: endless(b"", b"0 0 0\n"), "100 times"),
    "face.obj": (lambda: TRIANGLE + b"f" + b" 1" * 70_000, "65536 corners"),
    "libraries.obj": (lambda: TRIANGLE + b"mtllib" + b" a" * 2000, "1024 material libraries"),
    "zeros.gltf": (lambda: gltf(4e9), "2^31 vertices"),
    "copies.gltf": (lambda: gltf(30_000, 100, 100), "--memory"),
    "primitives.gltf": (lambda: gltf(0, 3000, 3000), "2^22 primitives"),
    "doubling.gltf": (lambda: gltf(nodes=[{"children": [i + 1] * 2} for i in range(60)] + [{}]),
                      "two parents"),
    "cycle.gltf": (lambda: gltf(nodes=[{"children": [1]}, {"children": [0]}]), "its own child"),
    "morphs.gltf": (lambda: gltf(meshes=[{"weights": [1] * 300, "primitives": [
        {"attributes": {"POSITION": 0}, "targets": [{"POSITION": 0}] * 300}]}]), "256 morph"),
    "deep.gltf": (lambda: b'{"asset":' + b"[" * 100_000, "256 deep"),
    "values.gltf": (lambda: b'{"asset":[' + b"0," * 3_000_000, "--memory"),
    "wide.gltf": (lambda: textured(embed(png(100_000))), "16384 pixels"),
    "large.gltf": (lambda: textured(embed(png(16384))), "--memory"),
    "scans.gltf": (lambda: textured(embed(jpeg(200))), "100 scans"),
    "textures.ply": (lambda: PLY + b"".join(b"comment TextureFile %d\n" % i for i in range(8193))
                     + b"end_header\n", "8192 textures"),
    "count.gii": (lambda: gifti(2_000_000_000, data=zlib.compress(bytes(999))), "cut short"),
    "inflating.gii": (lambda: gifti(10**8, data=zlib.compress(bytes(10**6)) * 300), "--memory"),
    "surplus.gii": (lambda: gifti(3, data=zlib.compress(bytes(10**6))), "cut short or wrong"),
    "encoding.gii": (lambda: gifti(3, "Zstd"), "unknown encoding"),
    "deep.gii": (lambda: b"<GIFTI>" + b"<a>" * 100_000, "32 deep"),
    "attributes.gii": (lambda: b"<GIFTI" + b' a=""' * 1_000_000 + b"/>", "many attributes"),
}


@pytest.mark.parametrize("name", GREEDY)
def test_a_greedy_file_is_refused(name):
    make, message = GREEDY[name]
    Path(name).write_bytes(make())
    assert message in refusal("info", name, "--memory", "256M")


def test_what_a_file_gives_counts_against_the_budget_as_well_as_its_size():
    Path("in.ply").write_bytes(PLY + b"element vertex 1000000\n" + XYZ + b"end_header\n"
                               + bytes(3_000_000))
    assert "--memory" in refusal("info", "in.ply", "--memory", "20M")


# A child starts with its parent's peak, so a small process stands between.
PEAK = """import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(status, usage.ru_maxrss * 1024)"""


@pytest.mark.skipif(SANITIZED, reason="the sanitizer's own memory counts")
def test_a_mesh_is_turned_and_written_without_being_held():
    write_nifti("noise.nii", np.random.default_rng(1).integers(0, 2, (110,) * 3, np.uint8))
    words = "isosurface noise.nii --level 0.5 --memory 16M --threads 1 --mesh-space y-up -o a.glb"
    status, peak = subprocess.check_output(
        [sys.executable, "-S", "-c", PEAK, BUILD / "vol", *words.split()], env=ENVIRONMENT).split()
    assert int(status) == 0 and int(peak) < Path("a.glb").stat().st_size * 0.7
    Path("a.glb").unlink()


NAMES = ["pipe", "/dev/zero", ".", "|touch ran", "$(touch ran)", "scheme://nowhere/a"]


@pytest.mark.parametrize("name", NAMES)
def test_a_named_file_is_only_ever_a_regular_file(name):
    os.mkfifo("pipe")
    Path("a.gltf").write_bytes(gltf(uri=name))
    Path("a.gii").write_bytes(gifti(3, "ExternalFileBinary", name=name))
    Path("b.gltf").write_bytes(textured(name))
    Path("b.obj").write_bytes(TRIANGLE + b"mtllib " + name.encode())
    for path, status in ("a.gltf", 1), ("a.gii", 1), ("b.gltf", 0), ("b.obj", 0):
        assert "is not beside" in vol("info", path, status=status).stderr
    assert not Path("ran").exists()
