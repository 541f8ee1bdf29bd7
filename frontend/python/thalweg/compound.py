"""Vector, matrix and struct types, and structs."""

from __future__ import annotations

import math
import operator
import sys
import warnings
from collections.abc import Iterable, Iterator
from types import MethodType
from typing import Any

from . import matrix, scalar
from .dtypes import DataType, cook, is_scalar_type
from .errors import TaichiSyntaxError, TaichiTypeError
from .matrix import Matrix, Shape


class MatrixType:
    def __init__(self, shape: tuple[Any, ...], dtype: Any) -> None:
        """A size or a type of None, in an ndarray's annotation, stands for any."""
        self.shape = tuple(None if size is None else operator.index(size) for size in shape)
        self._dtype = dtype
        if dtype is not None:
            cook(dtype)

    @property
    def dtype(self) -> DataType:
        """`float` and `int` follow the defaults of the latest ti.init."""
        return cook(self._dtype)

    @property
    def n(self) -> Any:
        return self.shape[0]

    @property
    def m(self) -> Any:
        return self.shape[1] if self.ndim == 2 else 1

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def get_shape(self) -> Shape:
        return tuple(map(operator.index, self.shape))  # type: ignore[arg-type]

    def __call__(self, *args: Any) -> Matrix:
        """Takes one scalar for all entries, or scalars, vectors and rows that make them up."""
        shape = self.get_shape()
        entries = [each for arg in args for each in ([arg] if scalar.is_scalar(arg) else entries_of(arg))]
        if len(args) == 1 and scalar.is_scalar(args[0]):
            entries *= math.prod(shape)
        if len(entries) != math.prod(shape):
            raise TaichiTypeError(f"{matrix.describe(shape)} takes {math.prod(shape)} numbers, not {len(entries)}")
        return matrix.make(entries, shape).cast(self.dtype)

    def field(self, *args: Any, **options: Any) -> Any:
        from .fields import field

        return field(self, *args, **options)

    def ndarray(self, shape: Any) -> Any:
        from .arrays import ndarray

        return ndarray(self, shape)

    def __repr__(self) -> str:
        return f"ti.types.{'vector' if self.ndim == 1 else 'matrix'}({', '.join(map(str, self.shape))}, {self._dtype})"


def entries_of(value: Any) -> list[Any]:
    """With no promotion on the way, which could lose digits."""
    if isinstance(value, (list, tuple)):
        return [each for item in value for each in ([item] if scalar.is_scalar(item) else entries_of(item))]
    return matrix.as_matrix(value).entries


class _StructClass(type):
    """Holds `ti.Struct.field`, where it does not hide a member of that name."""

    def field(
        cls,
        members: dict[str, Any],
        methods: dict[str, Any] | None = None,
        shape: Any = None,
        name: str = "",
        *args: Any,
        **options: Any,
    ) -> Any:
        return StructType(members, methods or {}).field(shape, None, name, *args, **options)


def _check_names(names: Iterable[str]) -> None:
    for name in names:
        if name in ("entries", "items", "keys", "methods", "to_dict"):
            raise TaichiSyntaxError(f"a member cannot be named {name}, which is an attribute of every struct")


class Struct(metaclass=_StructClass):
    """Named members: scalars, matrices and structs."""

    entries: dict[str, Any]
    methods: dict[str, Any]

    def __init__(self, *args: Any, **members: Any) -> None:
        if len(args) > 1 or (args and members):
            raise TaichiSyntaxError("ti.Struct takes one dict, or keyword arguments")
        self.__dict__["methods"] = {}
        self.__dict__["entries"] = {
            name: Struct(value)
            if isinstance(value, dict)
            else Matrix(value)
            if isinstance(value, (list, tuple))
            else value
            for name, value in dict(*args, **members).items()
        }
        _check_names(self.entries)

    def _with(self, entries: dict[str, Any]) -> Struct:
        return make_struct(entries, self.methods)

    @property
    def keys(self) -> list[str]:
        return list(self.entries)

    @property
    def items(self) -> Any:
        return self.entries.items()

    def __getattr__(self, name: str) -> Any:
        if name in self.__dict__.get("entries", ()):
            return self[name]
        if name.startswith("__") or name in ("entries", "methods"):
            raise AttributeError(name)
        if name not in self.methods:
            raise AttributeError(f"the struct has no member {name}; it has {', '.join(self.entries)}")
        method = self.methods[name]
        return method.__get__(self, type(self)) if hasattr(method, "__get__") else MethodType(method, self)

    def __getitem__(self, name: str) -> Any:
        return self.entries[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self.entries:
            raise AttributeError(f"the struct has no member {name}; it has {', '.join(self.entries)}")
        self[name] = value

    def __setitem__(self, name: str, value: Any) -> None:
        old = self.entries[name]
        if isinstance(old, Struct):
            for member, each in members_of(value, old.keys).items():
                old[member] = each
        elif isinstance(old, Matrix):
            old.fill(value)
        elif isinstance(old, scalar.Expr):
            raise TaichiSyntaxError("plain Python cannot change a kernel's struct; put the code in a ti.func")
        else:
            self.entries[name] = value

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Any]:
        return (self[name] for name in self.entries)

    def to_dict(self) -> dict[str, Any]:
        return {
            name: value.to_dict()
            if isinstance(value, Struct)
            else value.to_list()
            if isinstance(value, Matrix)
            else value
            for name, value in zip(self.entries, self)
        }

    def __repr__(self) -> str:
        return repr(self.to_dict())


def make_struct(entries: dict[str, Any], methods: dict[str, Any]) -> Struct:
    made = object.__new__(Struct)
    made.__dict__.update(entries=entries, methods=methods)
    return made


def members_of(value: Any, names: list[str]) -> dict[str, Any]:
    """A struct, a dict or one scalar for all, as values for these members."""
    if scalar.is_scalar(value):
        return dict.fromkeys(names, value)
    given = value.keys if isinstance(value, Struct) else list(value) if isinstance(value, dict) else None
    if given is None or set(given) != set(names):
        found = scalar.describe(value) if given is None else "one of " + ", ".join(given)
        raise TaichiTypeError(f"a struct of {', '.join(names)} is needed here, not {found}")
    return {name: value[name] for name in names}


class StructType:
    def __init__(self, members: dict[str, Any], methods: dict[str, Any]) -> None:
        _check_names(members)
        for name, member in members.items():
            if not is_value_type(member):
                raise TaichiTypeError(
                    f"member {name} must have a scalar, vector, matrix or struct type, not {member!r}"
                )
        self.members = members
        self.methods = methods

    def __call__(self, *args: Any, **named: Any) -> Struct:
        """Members that are not given are zero."""
        given = dict(zip(self.members, args))
        if len(args) > len(self.members) or named.keys() - (self.members.keys() - given.keys()):
            raise TaichiTypeError(f"the struct takes {', '.join(self.members)}, each once")
        given |= named
        return make_struct(
            {name: coerce(given.get(name, 0), each) for name, each in self.members.items()}, self.methods
        )

    def __getattr__(self, name: str) -> Any:
        if name not in self.__dict__.get("methods", ()):
            raise AttributeError(f"the struct type has no attribute {name}")
        method = self.methods[name]
        return (
            MethodType(method.__func__, self)
            if isinstance(method, classmethod)
            else getattr(method, "__func__", method)
        )

    def field(self, *args: Any, **options: Any) -> Any:
        from .fields import field

        return field(self, *args, **options)


def is_value_type(given: Any) -> bool:
    return is_scalar_type(given) or isinstance(given, (MatrixType, StructType))


def coerce(value: Any, to: Any) -> Any:
    """The value as one of a scalar, matrix or struct type."""
    if isinstance(to, StructType):
        return to(**members_of(value, list(to.members)))
    if not isinstance(to, MatrixType):
        return matrix.convert(value, cook(to))
    if isinstance(value, Matrix) and (value.n, value.m) != (to.n, to.m):
        raise TaichiTypeError(f"{matrix.describe(to.get_shape())} is needed here, not {matrix.describe(value.shape)}")
    return to(value)


def as_annotated(value: Any, to: Any) -> Any:
    """As in Taichi, a scalar type casts each entry of a matrix."""
    return value.cast(to) if isinstance(value, Matrix) and is_scalar_type(to) else coerce(value, to)


def as_passed(value: Any, to: Any) -> Any:
    """For an inlined function's argument or result. As in Taichi, a matrix type checks the shape and casts nothing."""
    if isinstance(value, Matrix) and isinstance(to, MatrixType) and (value.n, value.m) == (to.n, to.m):
        return value if value.shape == to.shape else value.reshaped(to.get_shape())
    return as_annotated(value, to)


def leaves(value: Any) -> list[Any]:
    """The scalars of a value, in order."""
    if isinstance(value, Matrix):
        return value.entries
    return [each for item in value for each in leaves(item)] if isinstance(value, (Struct, tuple)) else [value]


def leaf_types(of: Any) -> list[DataType]:
    """A tuple of types is the type of a tuple."""
    if isinstance(of, (StructType, tuple)):
        return [
            each for member in (of if isinstance(of, tuple) else of.members.values()) for each in leaf_types(member)
        ]
    return [of.dtype] * math.prod(of.get_shape()) if isinstance(of, MatrixType) else [cook(of)]


def assemble(of: Any, scalars: Iterator[Any]) -> Any:
    """The reverse of `leaves`."""
    if isinstance(of, tuple):
        return tuple(assemble(each, scalars) for each in of)
    if isinstance(of, StructType):
        return make_struct({name: assemble(each, scalars) for name, each in of.members.items()}, of.methods)
    if isinstance(of, MatrixType):
        return matrix.make([next(scalars) for _ in leaf_types(of)], of.get_shape())
    return next(scalars)


def dataclass(cls: type) -> Any:
    """Makes a struct type of a class's annotations and methods."""
    caller = sys._getframe(1)
    members = {
        name: eval(each, caller.f_globals, caller.f_locals) if isinstance(each, str) else each
        for name, each in cls.__annotations__.items()
    }
    for name in members:
        if hasattr(cls, name):
            raise TaichiSyntaxError(f"member {name} of {cls.__name__} has a default value, which a ti.dataclass cannot")
    for name, each in vars(cls).items():
        if name.startswith("__") and name.endswith("__") and callable(each) and not name.startswith("__annotate"):
            warnings.warn(
                f"{name} of {cls.__name__} is never called: a ti.dataclass has no special methods", stacklevel=2
            )
    return StructType(
        members,
        {name: each for name, each in vars(cls).items() if not name.startswith("__") and hasattr(each, "__get__")},
    )
