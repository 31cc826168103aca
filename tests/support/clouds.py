"""Makes point clouds, and reads and writes their files with NumPy alone, as a check on `vol`."""
import struct
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

MAP_CORNER = np.array([665_000.0, 5_648_000.0, 200.0])

NARROW = [("steps", "<i4", 3), ("intensity", "<u2"), ("returns", "u1"), ("class", "u1"),
          ("angle", "i1"), ("user", "u1"), ("source", "<u2")]
WIDE = NARROW[:3] + [("flags", "u1"), ("class", "u1"), ("user", "u1"), ("angle", "<i2"),
                     ("source", "<u2")]
TIME, RGB, NIR, WAVE = [("time", "<f8")], [("rgb", "<u2", 3)], [("nir", "<u2")], [("wave", "V29")]
LAS_FORMATS = [NARROW, NARROW + TIME, NARROW + RGB, NARROW + TIME + RGB, NARROW + TIME + WAVE,
               NARROW + TIME + RGB + WAVE, WIDE + TIME, WIDE + TIME + RGB, WIDE + TIME + RGB + NIR,
               WIDE + TIME + WAVE, WIDE + TIME + RGB + NIR + WAVE]


def directions(count, seed=0):
    vectors = np.random.default_rng(seed).normal(size=(count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def pebble(count, seed=0):
    """Points on a closed surface about 2 across that has no symmetry."""
    rays = directions(count, seed)
    x, y, z = rays.T
    return rays * (1 + 0.2 * np.sin(3 * x + 1) * np.cos(2 * y) + 0.15 * np.sin(4 * z + x))[:, None]


def torus(count, seed=0):
    """Points and normals, with radii of 1 and 0.35."""
    around, across = np.random.default_rng(seed).uniform(0, 2 * np.pi, (2, count))
    spine = np.column_stack([np.cos(around), np.sin(around), np.zeros(count)])
    normals = spine * np.cos(across)[:, None] + np.outer(np.sin(across), [0, 0, 1])
    return spine + 0.35 * normals, normals


def rigid(degrees, shift):
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([Rotation.from_rotvec(np.radians(degrees)).as_matrix(), shift])
    return matrix


def moved(points, matrix):
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def write_xyz(path, *columns):
    np.savetxt(path, np.column_stack(columns), "%.15g")
    return path


def write_las(path, records, point_format, minor, scale=0.001, offset=MAP_CORNER, tail=b""):
    """With a map projection before the points, and perhaps an extended record after them."""
    size = [227, 227, 227, 235, 375, 393][minor]
    note = struct.pack("<H16sHH32s", 0, b"LASF_Projection", 2112, 12, b"") + b"PROJCS[test]"
    header = bytearray(size)
    struct.pack_into("<4s20xBB", header, 0, b"LASF", 1, minor)
    struct.pack_into("<HIIBHI20x6d", header, 94, size, size + len(note), 1, point_format,
                     records.itemsize, len(records) * (point_format < 6), *[scale] * 3, *offset)
    if minor >= 4:
        struct.pack_into("<QIQ", header, 235, size + len(note) + records.nbytes, bool(tail),
                         len(records))
    if tail:
        tail = struct.pack("<H16sHQ32s", 0, b"test", 7, len(tail), b"") + tail
    Path(path).write_bytes(header + note + records.tobytes() + tail)
    return path


def read_las(path):
    """The places, the records, and the version and point format. The header must be true."""
    data = Path(path).read_bytes()
    start, _, point_format, size, count = struct.unpack_from("<IIBHI", data, 96)
    if data[25] == 4:
        count, = struct.unpack_from("<Q", data, 247)
    fields = LAS_FORMATS[point_format]
    extra = size - np.dtype(fields).itemsize
    records = np.frombuffer(data, fields + [("extra", "u1", (extra,))] * (extra > 0), count, start)
    numbers = np.frombuffer(data, "<f8", 12, 131)
    places = records["steps"] * numbers[:3] + numbers[3:6]
    np.testing.assert_array_equal(numbers[6:].reshape(3, 2).T, [places.max(0), places.min(0)])
    return places, records, (f"{data[24]}.{data[25]}", point_format)
