"""Python's operators as named operations, for kernels' scalars and for matrices."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def _forward(name: str) -> Callable[[Any, Any], Any]:
    return lambda self, other: self._operate(name, self, other)


def _backward(name: str) -> Callable[[Any, Any], Any]:
    return lambda self, other: self._operate(name, other, self)


def _unary(name: str) -> Callable[[Any], Any]:
    return lambda self: self._operate(name, self)


class Operators:
    __slots__ = ()
    __array_priority__ = 100  # so that a NumPy scalar on the left defers

    def _operate(self, name: str, *operands: Any) -> Any:
        raise NotImplementedError

    __add__, __radd__ = _forward("+"), _backward("+")
    __sub__, __rsub__ = _forward("-"), _backward("-")
    __mul__, __rmul__ = _forward("*"), _backward("*")
    __truediv__, __rtruediv__ = _forward("/"), _backward("/")
    __floordiv__, __rfloordiv__ = _forward("//"), _backward("//")
    __mod__, __rmod__ = _forward("%"), _backward("%")
    __pow__, __rpow__ = _forward("**"), _backward("**")
    __lshift__, __rlshift__ = _forward("<<"), _backward("<<")
    __rshift__, __rrshift__ = _forward(">>"), _backward(">>")
    __and__, __rand__ = _forward("&"), _backward("&")
    __or__, __ror__ = _forward("|"), _backward("|")
    __xor__, __rxor__ = _forward("^"), _backward("^")
    __lt__, __le__, __gt__, __ge__ = _forward("<"), _forward("<="), _forward(">"), _forward(">=")
    __eq__, __ne__ = _forward("=="), _forward("!=")
    __neg__, __invert__, __abs__ = _unary("neg"), _unary("invert"), _unary("abs")

    def __pos__(self) -> Any:
        return self

    def __hash__(self) -> int:
        return id(self)
