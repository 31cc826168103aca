"""Volumes, which share their voxels with NumPy."""
import ctypes
import itertools
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._data import Data, adopt, with_history
from ._job import Job, UsageError, attempt
from ._kinds import pack_affine, unpack_affine
from ._native import Header, Release, lib

Content = Literal["intensity", "label", "mask"]

# Each is in the order of its C enum. No type has the number 0, which asks for the stored one.
STORED = 0
TYPES: dict[int, np.dtype[Any]] = dict(enumerate(
    [*map(np.dtype, "u1 i1 u2 i2 u4 i4 u8 i8 f4 f8".split()),
     *(np.dtype([(band, "u1") for band in bands]) for bands in ("RGB", "RGBA"))], start=1))
CONTENTS: list[Content] = ["intensity", "label", "mask"]
SPACES = ["none", "scanner", "aligned", "talairach", "mni", "template", "survey"]
UNITS = ["voxel", "mm", "m", "ft", "ms"]
AXES = ["none", "time", "channel", "vector"]

# The arrays that libvol is using. It may outlast their Volume, as a cropped view of it does.
_lent: dict[int, NDArray[Any]] = {}
_keys = itertools.count(1)
_release = Release(_lent.pop)


def as_voxels(array: ArrayLike) -> NDArray[Any]:
    """The array itself, unless libvol lacks its type or its byte order."""
    voxels = np.asarray(array)
    if voxels.dtype == bool:
        voxels = voxels.view(np.uint8)
    dtype = np.dtype("f4") if voxels.dtype.name == "float16" else voxels.dtype.newbyteorder("=")
    if dtype not in TYPES.values() or not 1 <= voxels.ndim <= 4:
        raise UsageError("A volume takes an array of real numbers with 1 to 4 dimensions, not "
                         f"{voxels.dtype} with {voxels.ndim}")
    return voxels.astype(dtype, copy=False)


def _unmask(array: "np.ma.MaskedArray[Any, Any]") -> NDArray[Any]:
    """What is masked is no data, which is NaN."""
    hidden = np.asarray(array.mask)
    return np.where(hidden, np.nan, array.data) if hidden.any() else np.asarray(array)


def make_header(voxels: NDArray[Any]) -> Header:
    """Unscaled intensities, with no orientation."""
    return Header(shape=(*voxels.shape, 1, 1, 1)[:4], slope=1, affine=pack_affine(np.eye(4)),
                  type=next(code for code, dtype in TYPES.items() if dtype == voxels.dtype),
                  axis=AXES.index("time" if voxels.ndim == 4 else "none"), channels=1)


class Volume(Data, kind=1):
    """Voxels on a grid, indexed [x, y, z] or [x, y, z, frame] whatever their order in memory.

    The array is shared, not copied: do not change it while the volume, or one that was made from
    it, is in use. Its place in the world is given by one of:

    affine: a 4×4 matrix from indices to RAS+ millimetres;
    spacing: the voxel's size in millimetres, with no orientation;
    like: a volume on the same grid.

    `tr` is the seconds between frames. A boolean array is a mask.
    """

    _source: NDArray[Any] | None = None

    def __init__(self, array: ArrayLike, affine: ArrayLike | None = None, *,
                 spacing: ArrayLike | None = None, like: "Volume | None" = None,
                 content: Content | None = None, tr: float | None = None) -> None:
        array = _unmask(array) if isinstance(array, np.ma.MaskedArray) else np.asarray(array)
        voxels = as_voxels(array)
        header = make_header(voxels)
        content = content or ("mask" if array.dtype == bool else "intensity")
        if content not in CONTENTS:
            raise UsageError(f"content is one of {CONTENTS}, not {content!r}")
        if sum(place is not None for place in (affine, spacing, like)) > 1:
            raise UsageError("Give only one of affine, spacing and like")

        if like is not None:
            _copy_grid(like._header, header)
        elif affine is not None or spacing is not None:
            header.space = SPACES.index("none" if affine is None else "aligned")
            header.units[:] = [UNITS.index("mm")] * 3
            header.affine = pack_affine(np.diag([*np.ones(3) * np.asarray(spacing), 1])
                                        if affine is None else affine)
        header.content = CONTENTS.index(content)
        header.time_step = tr or header.time_step
        self._lend(voxels, header)

    def _lend(self, voxels: NDArray[Any], header: Header) -> "Volume":
        attempt(lib.vol_header_check, header)
        key = next(_keys)
        self._source = _lent[key] = voxels
        strides = (ctypes.c_ssize_t * 4)(*voxels.strides)
        self._own(lib.vol_python_lend(header, voxels.ctypes.data, strides, key, _release))
        return self

    @property
    def _header(self) -> Header:
        return Header.from_buffer_copy(lib.vol_volume_get_header(self._pointer).contents)

    def _hold(self, as_type: int) -> NDArray[Any]:
        held = self
        if not lib.vol_volume_peek(self._pointer, as_type):
            job = Job()
            held = job.run(lambda: adopt(attempt(lib.vol_engine_hold, self._pointer, as_type,
                                                 job.pointer)))
        return held._view(lib.vol_volume_peek(held._pointer, as_type),
                          TYPES[as_type or self._header.type], self.shape[::-1]).T

    @property
    def stored(self) -> NDArray[Any]:
        """As `array`, but with no slope or intercept applied."""
        if self._source is None:
            return self._hold(STORED)
        view = self._source.reshape(self.shape)
        view.flags.writeable = False
        return view

    @property
    def array(self) -> NDArray[Any]:
        """The values, read-only. Unscaled voxels that are in memory are shared; others are read."""
        if self.scaling == (1, 0):
            return self.stored
        return self._hold(lib.vol_header_get_exact_type(self._header))

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        array = self.array
        return array.astype(dtype or array.dtype, copy=bool(copy))

    @property
    def shape(self) -> tuple[int, ...]:
        header = self._header
        return tuple(header.shape[:4 if header.axis or header.shape[3] > 1 else 3])

    @property
    def dtype(self) -> np.dtype[Any]:
        """The stored type."""
        return TYPES[self._header.type]

    @property
    def scaling(self) -> tuple[float, float]:
        """The slope and the intercept that turn stored numbers into values."""
        return self._header.slope, self._header.intercept

    @property
    def affine(self) -> NDArray[np.float64]:
        """From the index of a voxel's centre to the world."""
        return unpack_affine(self._header.affine)

    @property
    def spacing(self) -> tuple[float, ...]:
        return tuple(np.linalg.norm(self.affine[:3, :3], axis=0).tolist())

    @property
    def space(self) -> str:
        """What world coordinates mean. With "none", left and right are not known."""
        return SPACES[int(self._header.space)]

    @property
    def content(self) -> Content:
        return CONTENTS[int(self._header.content)]

    @property
    def tr(self) -> float | None:
        return self._header.time_step or None

    def __repr__(self) -> str:
        return f"<vol.Volume of {'×'.join(map(str, self.shape))} {self.dtype} ({self.content})>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self.stored, bytes(self._header), self.history)


def lend(voxels: NDArray[Any], header: Header) -> Volume:
    return object.__new__(Volume)._lend(voxels, header)


def _unpack(voxels: NDArray[Any], header: bytes, history: str) -> Any:
    return with_history(lend(voxels, Header.from_buffer_copy(header)), history)


def _copy_grid(source: Header, header: Header) -> None:
    if source.shape[:3] != header.shape[:3]:
        raise UsageError(f"The array's shape is {header.shape[:3]}, not {source.shape[:3]}")
    same_frames = ["axis", "time_step", "channels"] if source.shape[3] == header.shape[3] else []
    for field in ["affine", "space", "units", "lines", *same_frames]:
        setattr(header, field, getattr(source, field))
