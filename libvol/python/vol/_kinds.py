"""The kinds of data other than volumes."""
import ctypes
from typing import Any, Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._data import Data
from ._job import UsageError, attempt, spell
from ._native import decode, lib, take_text


class _Vertices(Data):
    _extension = ".ply"

    @property
    def positions(self) -> NDArray[np.float64]:
        """World coordinates, a row for each point."""
        vertices = lib.vol_data_get_vertices(self._pointer).contents
        if vertices.exact:
            return self._view(vertices.exact, np.float64, (vertices.count, 3))
        offsets = self._view(vertices.positions, np.float32, (vertices.count, 3))
        return np.asarray(offsets + np.array(vertices.origin))


class Points(_Vertices, kind=4):
    """A point cloud."""


class Mesh(_Vertices, kind=2):
    """A surface of triangles."""

    @property
    def triangles(self) -> NDArray[np.uint32]:
        """Rows of three indices into `positions`, anticlockwise from outside."""
        triangles = lib.vol_mesh_get_triangles(self._pointer).contents
        return self._view(triangles.corners, np.uint32, (triangles.count, 3))


class Table(Data, Mapping[str, NDArray[Any]], kind=8):
    """Columns by name. A missing value is NaN, or None among texts."""

    def __init__(self, columns: Mapping[str, ArrayLike]) -> None:
        arrays = {name: np.asarray(cells) for name, cells in columns.items()}
        shapes = {cells.shape for cells in arrays.values()}
        if len(shapes) != 1 or len(shape := shapes.pop()) != 1:
            raise UsageError("A table takes one or more columns of one length")
        self._own(lib.vol_table_new(shape[0]))

        for name, cells in arrays.items():
            if cells.dtype == np.uint64 and (cells >> np.uint64(63)).any():
                raise UsageError(f"The column {name!r} has a number that int64 cannot hold")
            if cells.dtype.kind in "biuf":
                add = lib.vol_table_add_reals if cells.dtype.kind == "f" else lib.vol_table_add_ints
                values = cells.tolist()
            else:
                add = lib.vol_table_add_texts
                values = [None if cell is None else lib.g_strdup(spell(cell)) for cell in cells]
            column = add(self._pointer, spell(name))
            for row, value in enumerate(values):
                column[row] = value

    def __len__(self) -> int:
        return int(lib.vol_table_count_columns(self._pointer))

    def __iter__(self) -> Iterator[str]:
        return (decode(lib.vol_table_get_name(self._pointer, i)) for i in range(len(self)))

    def __getitem__(self, name: str) -> NDArray[Any]:
        table, column = self._pointer, {name: i for i, name in enumerate(self)}[name]
        dtype = [np.float64, np.int64, object][lib.vol_table_get_type(table, column)]
        rows = range(lib.vol_table_count_rows(table))
        if dtype is np.float64:
            return np.array([lib.vol_table_get_real(table, row, column) for row in rows])
        texts = [take_text(lib.vol_table_dup_text(table, row, column)) for row in rows]
        return np.array(texts, object).astype(dtype)

    def __repr__(self) -> str:
        return f"Table({dict(self)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (dict(self),)


class Transform(Data, kind=16):
    """A map from the world of a moving image to that of a fixed one."""

    _extension = ".txt"

    def __init__(self, matrix: ArrayLike) -> None:
        self._own(attempt(lib.vol_transform_new_affine, pack_affine(matrix)))

    @property
    def matrix(self) -> NDArray[np.float64]:
        """4×4. A transform that warps has none."""
        if lib.vol_transform_count_warps(self._pointer):
            raise UsageError("The transform is not affine")
        return unpack_affine(lib.vol_transform_get_affine(self._pointer).contents)


def pack_affine(matrix: ArrayLike) -> Any:
    rows = np.asarray(matrix, float)
    if rows.shape != (4, 4) or not np.allclose(rows[3], [0, 0, 0, 1]):
        raise UsageError("An affine is a 4×4 matrix whose last row is 0, 0, 0, 1")
    return (ctypes.c_double * 12)(*rows[:3].flat)


def unpack_affine(numbers: Any) -> NDArray[np.float64]:
    return np.array([*numbers, 0, 0, 0, 1]).reshape(4, 4)


class Image(Data, kind=32):
    """A picture."""

    @property
    def array(self) -> NDArray[np.uint8]:
        """Premultiplied RGBA, indexed [y, x, channel], or [frame, y, x, channel] if it turns."""
        shape = (ctypes.c_int * 3)()
        pixels = self._view(lib.vol_python_get_pixels(self._pointer, shape), np.uint8, (*shape, 4))
        return np.take(pixels if shape[0] > 1 else pixels[0], [2, 1, 0, 3], axis=-1)


class Record(Data, Mapping[str, Any], kind=64):
    """Named figures, as `--json` gives them, but with NaN and infinity kept. Pickles as a dict."""

    def _read(self) -> dict[str, Any]:
        return dict(_take_variant(lib.vol_record_dup_fields(self._pointer)))

    def __len__(self) -> int:
        return len(self._read())

    def __iter__(self) -> Iterator[str]:
        return iter(self._read())

    def __getitem__(self, name: str) -> Any:
        return self._read()[name]

    def __repr__(self) -> str:
        return repr(self._read())

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self._read(),)


def _take_variant(variant: int) -> Any:
    code = lib.g_variant_get_type_string(variant).decode()
    value: Any
    if code[0] in "avm({":
        value = [_take_variant(lib.g_variant_get_child_value(variant, i))
                 for i in range(lib.g_variant_n_children(variant))]
        if code[0] in "vm":
            value = value[0] if value else None
        elif code.startswith("a{"):
            value = dict(value)
    elif code == "s":
        value = decode(lib.g_variant_get_string(variant, None))
    elif code == "d":
        value = lib.g_variant_get_double(variant)
    else:
        text = take_text(lib.g_variant_print(variant, False)) or ""
        value = text == "true" if code == "b" else int(text, 0)
    lib.g_variant_unref(variant)
    return value
