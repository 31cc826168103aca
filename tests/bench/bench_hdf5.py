"""Our .h5 beside h5py with gzip, and one slice of it beside the whole."""
import os
from typing import Iterator

import h5py
import numpy as np

import kit
from kit import Row


def write_with_h5py() -> None:
    with h5py.File("theirs.h5", "w") as file:
        file.create_dataset("data", data=kit.scan_array(), compression="gzip")
    with open("theirs.h5", "rb") as written:
        os.fsync(written.fileno())


def read_with_h5py(path: str) -> kit.Array:
    with h5py.File(path) as file:
        return file["data"][:]


def bench_h5() -> Iterator[Row]:
    """Our times are those of a whole process; they include the pyramid, and the statistics."""
    source = kit.save("plain.nii", kit.scan_array())
    write = kit.process(kit.VOL, "convert", source, "-o", "ours.h5", runs=5)
    np.testing.assert_array_equal(read_with_h5py("ours.h5"), kit.scan_array())
    yield kit.beside_fastest("Write .h5", write.seconds, 4, h5py=write_with_h5py)
    yield Row("Write .h5: size, with the pyramid", os.path.getsize("ours.h5") / kit.MB, "h5py",
              os.path.getsize("theirs.h5") / kit.MB, unit="MB")

    read = kit.process(kit.VOL, "stats", "ours.h5", runs=5)
    yield kit.beside_fastest("Read .h5", read.seconds, 2, h5py=lambda: read_with_h5py("theirs.h5"))


def bench_h5_slice() -> Iterator[Row]:
    whole = kit.process(kit.VOL, "stats", kit.large_h5(), "--memory", "512M", runs=1)
    for axis, name in enumerate("xyz"):
        first, last = [0, 0, 0], [length - 1 for length in kit.LARGE_SHAPE]
        first[axis] = last[axis] = last[axis] // 2
        one = kit.process(kit.VOL, "crop", kit.large_h5(), "--index-from", ",".join(map(str,
                                                                                        first)),
                          "--index-to", ",".join(map(str, last)), "-o", "slice.nii", "--memory",
                          "512M")
        yield Row(f"One {name} slice of the large .h5", one.seconds, "all of it", whole.seconds, 50)
