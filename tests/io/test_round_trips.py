"""Seeded random volumes, written in every format and read back. All that a format can hold comes
back, and the rest gets a warning. h5py makes the first file and reads the last, in our own layout.
"""
import contextlib
import os
import sys
import warnings
import zlib

import h5py
import numpy as np
import pytest

from formats import TYPES
from harness import BUILD, SANITIZED, vol

if not SANITIZED:
    sys.path.insert(0, str(BUILD / "libvol/python"))
    import vol as module

ROUNDS = int(os.environ.get("VOL_TEST_ROUNDS", 1))
COLORS = {"rgb24": 3, "rgba32": 4}
PLACE = {"affine", "oriented", "space"}
SURVEY = {"first_line", "line_step", "survey"}
MEANING = {"content", "fourth_axis", "channels", "time_step"}

# The name, the options for writing, and the fields that the format lacks.
NIFTI, PICTURE = {"unoriented affine", *SURVEY}, PLACE | SURVEY
FORMATS = [
    ("a.nii", {}, NIFTI), ("a.nii.gz", {"nifti-byte-order": "big"}, NIFTI),
    ("a.hdr", {"nifti-version": "2"}, NIFTI),
    ("a.nrrd", {}, set()), ("a.nhdr", {"compress": "true"}, set()),
    ("a.mha", {"compress": "true"}, set()), ("a.mhd", {}, set()), ("a.mgz", {}, set()),
    ("a.mrc", {}, PICTURE), ("a.tif", {"compress": "true"}, PICTURE),
    ("a.ome.tif", {"bigtiff": "true"}, PICTURE), ("a.h5", {}, set()),
    *((name, {}, PICTURE | MEANING | {"spacing", "world_units"})
      for name in ("a.raw.gz", "a.npy", "a.sgy")),
]


def draw_voxels(random, shape, dtype, content):
    if dtype in COLORS:
        return random.integers(0, 256, (*shape, COLORS[dtype]), "uint8")
    if content != "intensity":
        return random.integers(0, 2 if content == "mask" else 100, shape).astype(dtype)
    if dtype[0] != "f":
        limits = np.iinfo(dtype)
        shift = int(random.choice([0, limits.bits - 7]))
        return random.integers(limits.min >> shift, limits.max >> shift, shape, dtype, True)
    voxels = random.normal(0, 100, shape).astype(dtype)
    odd = random.random(shape) < random.choice([0, 0.3, 1])
    voxels[odd] = random.choice([np.nan, np.nan, np.inf, -np.inf, 0], odd.sum())
    return voxels


def draw_geometry(random):
    space = random.choice(["none", "none", "scanner", "aligned", "mni", "survey"])
    units = {"none": random.choice(["mm,mm,mm", "voxel,voxel,voxel"]),
             "survey": random.choice(["m,m,ms", "ft,ft,ft"])}.get(space, "mm,mm,mm")
    affine = np.eye(4)
    if "voxel" not in units:
        turn = [np.eye(3), random.permutation(np.eye(3)) * random.choice([-1, 1], 3),
                np.linalg.qr(random.normal(size=(3, 3)))[0],
                np.eye(3) + np.triu(random.normal(0, 0.3, (3, 3)), 1)][random.integers(4)]
        size = random.choice([0.001, 1, 25])
        affine[:3, :3] = turn * size * random.uniform(0.5, 2, 3)
        affine[:3, 3] = random.normal(0, 50 * size, 3) * random.integers(2)
    lines = random.integers(1, 9, (2, 2)) * (space == "survey")
    return dict(affine=affine, space=space, world_units=units, first_line=lines[0],
                line_step=lines[1])


def write_source(random, dtype):
    shape = random.choice([1, 2, 3, 4, 7, 33], 3) if random.random() < 0.85 else [1, 1, 1]
    axis = random.choice(["none", "none", "time", "time", "channel", "vector"])
    channels = random.choice([1, 1, 2]) if axis == "time" else 1
    frames = [] if axis == "none" else [channels * random.integers(2, 6)]
    content = "intensity" if dtype in COLORS else \
        random.choice(["intensity"] * 3 + ["label", "mask"])
    fields = dict(draw_geometry(random), content=content, fourth_axis=axis, channels=channels,
                  time_step=random.choice([0, 0.72, 2.5]) * (axis == "time"))
    if content == "intensity" and dtype in TYPES[:4] and random.random() < 0.5:
        fields.update(scale_factor=random.choice([0.25, -3]), add_offset=random.choice([0, -1024]))

    with h5py.File("source.h5", "w") as file:
        file.attrs["volscope_version"] = 1
        data = file.create_dataset("data", (*frames, *shape),
                                   ("u1", COLORS[dtype]) if dtype in COLORS else dtype)
        data[...] = draw_voxels(random, data.shape, dtype, content)
        data.attrs.update({name: str(value) if isinstance(value, str) else value
                           for name, value in fields.items()})


def read(path):
    with h5py.File(path) as file:
        stored = file["data"][...]
        is_color = file["data"].dtype.subdtype is not None
        fields = {name: value.decode() if isinstance(value, bytes) else value
                  for name, value in file["data"].attrs.items()}
    fields["spacing"] = np.linalg.norm(fields["affine"][:3, :3], axis=0)
    fields["oriented"] = fields["space"] not in ("none", "survey")
    fields["dtype"] = {3: "rgb24", 4: "rgba32"}[stored.shape[-1]] if is_color else stored.dtype.name
    if "scale_factor" in fields:
        return stored * float(fields["scale_factor"]) + fields["add_offset"], fields
    return stored, fields


def convert_in_process(source, target, reading={}, writing={}):
    """Whether it is written, and the warnings or the refusal."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        volume = module.load(source, **reading)
        try:
            volume.save(target, **writing)
        except module.Error as error:
            return False, str(error)
    return True, " ".join(str(warning.message) for warning in caught)


def convert_by_command(source, target, reading={}, writing={}):
    options = [f"--{name}={value}" for name, value in {**reading, **writing}.items()]
    with contextlib.suppress(AssertionError):
        return True, vol("convert", source, *options, "-o", target).stderr
    return False, vol("convert", source, *options, "-o", target, status=1).stderr


def is_same(one, other):
    if isinstance(one, (str, bool)):
        return one == other
    return np.allclose(one, other, rtol=0, atol=3e-6 * np.abs(np.atleast_1d(one)[:3]).max())


def check_values(before, after, old, new, said, name):
    if old["dtype"] in COLORS and new["dtype"] not in COLORS:
        assert "colour" in said
        before = np.moveaxis(before, -1, -4)
    if "rounded to float32" in said:
        assert old["dtype"] == "float64" and old["content"] == "intensity"
        before = before.astype("float32")
    assert new["dtype"] == old["dtype"] or "scale_factor" in old or "has no" in said
    assert after.size == before.size and after.shape[-2:] == before.shape[-2:]
    np.testing.assert_array_equal(after.ravel().astype(np.longdouble),
                                  before.ravel().astype(np.longdouble))


def check_round_trip(convert, name, writing, lacks, dtype, seed):
    write_source(np.random.default_rng([seed, zlib.crc32(f"{name} {dtype}".encode())]), dtype)
    before, old = read("source.h5")
    is_written, said = convert("source.h5", name, writing=writing)
    if not is_written:
        assert ("labels would merge" in said and dtype in TYPES[4:8]
                or (name, dtype) == ("a.mrc", "rgba32")
                or name == "a.sgy" and (before.ndim > 3 or dtype in COLORS)), said
        return

    if name == "a.npy" and dtype in COLORS:  # the file cannot say that its last axis is a color
        np.testing.assert_array_equal(np.load(name), before)
        return

    reading = {}
    if "raw" in name:
        words = said.split()
        reading = {option: words[words.index("--" + option) + 1]
                   for option in ("raw-shape", "raw-type")}
    assert convert(name, "result.h5", reading)[0]
    after, new = read("result.h5")
    check_values(before, after, old, new, said, name)

    if "survey" in lacks and old["space"] == "survey":
        lacks = lacks | PLACE | {"world_units", "spacing"}
    if "unoriented affine" in lacks and not old["oriented"]:
        lacks = lacks | {"affine"}
    if new["dtype"] != old["dtype"] and dtype in COLORS:
        lacks = lacks | MEANING
    changed = {field for field in PLACE | MEANING | {"spacing", "world_units", *SURVEY} - {"survey"}
               if not is_same(old[field], new[field])}
    assert changed <= lacks, (old, new, said)
    assert said or changed <= MEANING - {"time_step"} or name == "a.sgy", (old, new)
    assert not new["oriented"] or (old["oriented"] and "affine" not in changed)


@pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library")
@pytest.mark.parametrize("name,writing,lacks", FORMATS, ids=[format[0] for format in FORMATS])
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_every_type_in_every_format(name, writing, lacks, seed):
    for dtype in [*TYPES, *COLORS]:
        check_round_trip(convert_in_process, name, writing, lacks, dtype, seed)


@pytest.mark.parametrize("index", range(len(FORMATS)))
def test_a_share_through_the_command(index):
    dtype = [*TYPES, *COLORS][index % 12]
    check_round_trip(convert_by_command, *FORMATS[index], dtype, seed=1000)
