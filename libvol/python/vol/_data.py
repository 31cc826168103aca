"""What all kinds of data share: ownership, history and files."""
import ctypes
import os
import tempfile
import weakref
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._job import Job, attempt, spell
from ._native import decode, lib

FilePath = str | os.PathLike[str]
ANY_KIND = 0xffff


class Data:
    """Anything that an operation takes or gives. It never changes."""

    _classes: ClassVar[dict[int, type["Data"]]] = {}
    _extension: ClassVar[str | None] = None  # of a format in which it goes to another process
    _kind: ClassVar[int]
    _pointer: int

    def __init_subclass__(cls, kind: int = 0) -> None:
        if kind:
            cls._kind = kind
            Data._classes[kind] = cls

    def _own(self, pointer: int) -> None:
        self._pointer = pointer
        weakref.finalize(self, lib.vol_unref, pointer).atexit = False

    def _view(self, address: int, dtype: DTypeLike, shape: tuple[int, ...]) -> NDArray[Any]:
        """A read-only array over memory of ours, which it keeps alive."""
        memory: Any = (ctypes.c_char * (int(np.prod(shape)) * np.dtype(dtype).itemsize)) \
            .from_address(address or 0)
        memory.owner = self
        return np.frombuffer(memoryview(memory).toreadonly(), dtype).reshape(shape)

    @property
    def history(self) -> str:
        """The steps that made the data, as a recipe for `vol run`."""
        return decode(lib.vol_data_get_history(self._pointer))

    def save(self, path: FilePath, **options: Any) -> None:
        """Writes atomically. The extension picks the format; `vol formats` lists the options."""
        job = Job()
        job.run(lambda: attempt(lib.vol_save, self._pointer, spell(path), _list_options(options),
                                job.pointer))

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._extension:
            raise TypeError(f"{type(self).__name__} cannot be pickled; save it instead")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "data" + self._extension)
            self.save(path)
            return _unpack, (path.name, path.read_bytes(), self._kind, self.history)


def adopt(pointer: int) -> Any:
    """Takes over a reference to data of any kind."""
    data = object.__new__(Data._classes.get(lib.vol_data_get_kind(pointer), Data))
    data._own(pointer)
    return data


def with_history(data: Data, history: str) -> Any:
    lib.vol_data_set_history(data._pointer, history.encode())
    return data


def _list_options(options: dict[str, Any]) -> Any:
    words = [word for name, value in options.items() if value is not None
             for word in (spell(name.replace("_", "-")), spell(value))]
    return (ctypes.c_char_p * (len(words) + 1))(*words)


def read(path: FilePath, kinds: int, options: dict[str, Any], job: Job) -> Any:
    return adopt(attempt(lib.vol_load, spell(path), kinds, _list_options(options), job.pointer))


def load(path: FilePath, **options: Any) -> Any:
    """Reads a file of any format. `vol formats` lists the options, such as raw_shape."""
    job = Job()
    return job.run(lambda: read(path, ANY_KIND, options, job))


def _unpack(name: str, content: bytes, kind: int, history: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(content)
        return with_history(read(Path(folder, name), kind, {}, Job()), history)
