"""Complex numbers, as vectors of a real and an imaginary part. Results have the default float type."""

from __future__ import annotations

from typing import Any

from .. import ops
from ..errors import TaichiTypeError
from ..matrix import Matrix, Vector, as_matrix, describe
from .geometry import vdir


def _parts(z: Any) -> list[Any]:
    z = as_matrix(z)
    if (z.n, z.m) != (2, 1):
        raise TaichiTypeError(f"a complex number is a vector of 2, not {describe(z.shape)}")
    return list(z.entries)


def _complex(parts: Any) -> Matrix:
    return Vector(parts, float)


def cconj(z: Any) -> Matrix:
    x, y = _parts(z)
    return _complex([x, -y])


def cmul(z1: Any, z2: Any) -> Matrix:
    (a, b), (c, d) = _parts(z1), _parts(z2)
    return _complex([a * c - b * d, a * d + c * b])


def cdiv(z1: Any, z2: Any) -> Matrix:
    (a, b), (c, d) = _parts(z1), _parts(z2)
    return _complex(Vector([a * c + b * d, c * b - a * d]) / (c * c + d * d))


def cinv(z: Any) -> Matrix:
    x, y = _parts(z)
    return _complex(Vector([x, -y]) / (x * x + y * y))


def cexp(z: Any) -> Matrix:
    x, y = _parts(z)
    return _complex(ops.exp(x) * vdir(y))


def clog(z: Any) -> Matrix:
    """The imaginary part is in (-pi, pi]."""
    x, y = _parts(z)
    return _complex([ops.log(x * x + y * y) / 2, ops.atan2(y, x)])


def cpow(z: Any, n: Any) -> Matrix:
    """The exponent is real. Every power of zero is zero."""
    x, y = _parts(z)
    is_zero = (x == 0) & (y == 0)
    size = ops.pow(ops.select(is_zero, 1.0, x * x + y * y), n / 2)
    return _complex(ops.select(is_zero, 0.0, size * vdir(n * ops.atan2(y, x))))


def csqrt(z: Any) -> Matrix:
    """The root whose real part is not negative."""
    x, y = _parts(z)
    large = ops.sqrt((ops.abs(x) + ops.sqrt(x * x + y * y)) / 2)
    small = ops.abs(y) / ops.select(large == 0, 1.0, 2 * large)
    imaginary = ops.select(x < 0, large, small)
    return _complex([ops.select(x < 0, small, large), ops.select(y < 0, -imaginary, imaginary)])
