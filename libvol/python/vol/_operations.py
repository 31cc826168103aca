"""Makes a function of each operation's descriptor."""
import keyword
import os
import textwrap
import warnings
from inspect import Parameter, Signature
from typing import Any, Callable, Iterator, Literal, Mapping, Sequence

from ._data import Data, FilePath, adopt, read
from ._job import Job, UsageError, VolWarning, attempt, spell
from ._kinds import Table, Transform
from ._native import Op, Param, Port, decode, each_named, each_of, lib
from ._nibabel import from_nibabel, is_image
from ._volume import Volume

# VolParamType, VolParamFlags and VolPortFlags.
REAL, INT, BOOL, CHOICE, TEXT, PATH, REALS, INTS = range(8)
REQUIRED, JOINS, BY_POSITION = 1, 32, 64
OPTIONAL, NAMED, MANY = 1, 2, 4

ANNOTATIONS = {REAL: float, INT: int, BOOL: bool, TEXT: str, PATH: FilePath,
               REALS: float | Sequence[float], INTS: int | Sequence[int]}
COMMON = {
    "result": (str | Sequence[str], "The output to return in place of the first, or several"),
    "threads": (int, "Threads to use; by default, all that the process may"),
    "memory": (int | str, "Memory budget, such as '256M'; what does not fit goes to disk"),
}


def _identifier(name: bytes) -> str:
    """label-stats becomes label_stats, and `from` becomes from_."""
    word = decode(name).replace("-", "_")
    return word + "_" if keyword.iskeyword(word) else word


def _get_default(param: Param) -> Any:
    if param.flags & REQUIRED:
        return Parameter.empty
    if param.fallback is None:
        return None
    text = decode(param.fallback)
    if param.type == BOOL:
        return text.lower() in ("true", "yes", "1")
    if param.type not in (REAL, INT, REALS, INTS):
        return text
    numbers = [float(word) if param.type in (REAL, REALS) else int(float(word))
               for word in text.lower().replace("x", ",").split(",")]
    return numbers[0] if len(numbers) == 1 else tuple(numbers)


def _list_parameters(op: Op) -> Iterator[Parameter]:
    for port in each_named(op.inputs):
        if port.flags & (NAMED | MANY) == MANY:
            yield Parameter(_identifier(port.name), Parameter.VAR_POSITIONAL)
        else:
            kind = Parameter.KEYWORD_ONLY if port.flags & NAMED else Parameter.POSITIONAL_OR_KEYWORD
            yield Parameter(_identifier(port.name), kind,
                            default=None if port.flags & OPTIONAL else Parameter.empty)
    for param in each_named(op.params):
        choices: Any = tuple(decode(param.choices).split("|"))
        yield Parameter(_identifier(param.name), Parameter.POSITIONAL_OR_KEYWORD
                        if param.flags & BY_POSITION else Parameter.KEYWORD_ONLY,
                        default=_get_default(param),
                        annotation=ANNOTATIONS.get(param.type, Literal[choices]))
    for name, (annotation, _) in COMMON.items():
        yield Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _write_docstring(op: Op) -> str:
    def explain(name: str, text: str, unit: bytes | None = None) -> str:
        note = {None: "", b"world": " (mm, or other world units)"}.get(unit, f" ({decode(unit)})")
        return textwrap.fill(f"{name}: {text}{note}", 88, initial_indent="    ",
                             subsequent_indent="        ")

    arguments = [explain(_identifier(one.name), decode(one.help), getattr(one, "unit", None))
                 for one in each_named(op.inputs) + each_named(op.params)]
    arguments += [explain(name, text) for name, (_, text) in COMMON.items()]
    outputs = [explain(_identifier(port.name), decode(port.help))
               for port in each_named(op.outputs)]
    return "\n\n".join(filter(None, [
        decode(op.summary) + ".", textwrap.fill(decode(op.description), 88),
        "\n".join(["Args:", *arguments]), "\n".join(["Outputs:", *outputs]),
        textwrap.fill(decode(op.citation), 88)]))


def _as_data(value: Any, port: Port, job: Job) -> Any:
    if isinstance(value, Data):
        return value
    if isinstance(value, (str, os.PathLike)):
        return read(value, port.kinds, {}, job)
    if is_image(value):
        return from_nibabel(value)
    if isinstance(value, Mapping) or hasattr(value, "columns"):
        return Table(value)
    return Transform(value) if port.kinds == Transform._kind else Volume(value)


def _set_arguments(op: Op, call: int, given: Mapping[str, Any], job: Job) -> None:
    for param in each_named(op.params):
        value = given.get(_identifier(param.name))
        for one in value if param.flags & JOINS and isinstance(value, (list, tuple)) else [value]:
            if one is not None:
                attempt(lib.vol_call_set, call, param.name, spell(one))

    for port in each_named(op.inputs):
        value = given.get(_identifier(port.name))
        for one in value if port.flags & MANY and isinstance(value, (list, tuple)) else [value]:
            if one is not None:
                data = _as_data(one, port, job)
                attempt(lib.vol_call_add_input, call, port.name, data._pointer)


def _find_outputs(op: Op, result: str | Sequence[str] | None) -> list[int]:
    names = [_identifier(port.name) for port in each_named(op.outputs)]
    wanted = [result] if isinstance(result, str) else result or names[:1]
    for name in wanted:
        if _identifier(name.encode()) not in names:
            raise UsageError(f"{decode(op.name)} has no output {name!r}; it has {names}")
    return [names.index(_identifier(name.encode())) for name in wanted]


def _call(op: Op, given: Mapping[str, Any], job: Job) -> Any:
    """An output that the operation does not give, with these arguments, is None."""
    result = given.get("result")
    wanted = _find_outputs(op, result)
    call = lib.vol_call_new(op)
    try:
        _set_arguments(op, call, given, job)
        lib.vol_python_want(call, sum(1 << index for index in {0, *wanted}))
        attempt(lib.vol_call_run, call, job.pointer)
        pointers = [lib.vol_call_get_output(call, op.outputs[index].name) for index in wanted]
        outputs = tuple(adopt(lib.vol_ref(pointer)) if pointer else None for pointer in pointers)
    finally:
        lib.vol_call_free(call)
    return outputs[0] if result is None or isinstance(result, str) else outputs


def _make_function(op: Op) -> Callable[..., Any]:
    signature = Signature(sorted(_list_parameters(op), key=lambda parameter: parameter.kind))

    def function(*arguments: Any, **keywords: Any) -> Any:
        given = signature.bind(*arguments, **keywords).arguments
        job = Job(given.get("threads"), given.get("memory"))
        return job.run(lambda: _call(op, given, job))

    function.__name__ = function.__qualname__ = _identifier(op.name)
    function.__module__ = "vol"
    function.__doc__ = _write_docstring(op)
    setattr(function, "__signature__", signature)
    return function


def make_functions() -> dict[str, Callable[..., Any]]:
    """By name and by alias."""
    functions = {}
    for plugin in each_of(lib.vol_plugin_get):
        if plugin.problem:
            warnings.warn(f"Skipped the plugin {decode(plugin.path)}: {decode(plugin.problem)}",
                          VolWarning)
    for op in each_of(lib.vol_op_get):
        try:
            function = _make_function(op)
        except ValueError as error:  # a plugin's arguments share a name, or cannot be so ordered
            warnings.warn(f"Skipped the operation {decode(op.name)}: {error}", VolWarning)
        else:
            functions.update({_identifier(name): function for name in (op.name, op.alias) if name})
    return functions
