"""Volscope's operations, as functions on NumPy arrays, nibabel images and files.

    import vol

    smooth = vol.smooth("t1.nii.gz", fwhm=4)
    smooth.array.mean()
    vol.isosurface(smooth, level=60).save("head.ply")

`vol.operations` holds every operation by its name, and help(vol.smooth) explains one.
"""
from typing import Any, Callable

from ._data import Data, load
from ._job import (CancelledError, Error, FileError, FormatError, GPUError, OutOfMemoryError,
                   UsageError, VolWarning)
from ._kinds import Image, Mesh, Points, Record, Table, Transform
from ._nibabel import from_nibabel, to_nibabel
from ._operations import make_functions as _make_functions
from ._place import VERSION as __version__  # noqa: F401
from ._volume import Volume

__all__ = [
    "CancelledError", "Data", "Error", "FileError", "FormatError", "GPUError", "Image", "Mesh",
    "OutOfMemoryError", "Points", "Record", "Table", "Transform", "UsageError", "VolWarning",
    "Volume", "from_nibabel", "load", "operations", "to_nibabel",
]

operations: dict[str, Callable[..., Any]] = _make_functions()


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in operations:
        raise AttributeError(f"module 'vol' has no operation {name!r}")
    return operations[name]


def __dir__() -> list[str]:
    return sorted({*__all__, *operations})
