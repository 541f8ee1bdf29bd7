"""Rotations, and homogeneous 4x4 transforms. As in Taichi, those that rotate in space act on row vectors."""

from __future__ import annotations

from typing import Any

from ..errors import TaichiTypeError
from ..matrix import Matrix, as_matrix, describe
from .geometry import vdir


def _homogeneous(rows: list[list[Any]], shift: tuple[Any, Any, Any] = (0, 0, 0)) -> Matrix:
    return Matrix([*([*row, each] for row, each in zip(rows, shift)), [0, 0, 0, 1]], float)


def translate(dx: Any, dy: Any, dz: Any) -> Matrix:
    return _homogeneous([[1, 0, 0], [0, 1, 0], [0, 0, 1]], (dx, dy, dz))


def scale(sx: Any, sy: Any, sz: Any) -> Matrix:
    return _homogeneous([[sx, 0, 0], [0, sy, 0], [0, 0, sz]])


def rotation2d(ang: Any) -> Matrix:
    """Turns a column vector counter-clockwise."""
    c, s = vdir(ang)
    return Matrix([[c, -s], [s, c]], float)


def rot_by_axis(axis: Any, ang: Any) -> Matrix:
    axis = as_matrix(axis)
    if (axis.n, axis.m) != (3, 1):
        raise TaichiTypeError(f"an axis is a vector of 3, not {describe(axis.shape)}")
    c, s = vdir(ang)
    unit = axis.normalized()
    x, y, z = (s * unit).entries
    return _homogeneous((unit.outer_product((1 - c) * unit) + Matrix([[c, z, -y], [-z, c, x], [y, -x, c]])).to_list())


def rot_yaw_pitch_roll(yaw: Any, pitch: Any, roll: Any) -> Matrix:
    """The angles are about y, x and z."""
    (cy, sy), (cp, sp), (cr, sr) = vdir(yaw), vdir(pitch), vdir(roll)
    return _homogeneous(
        [
            [cy * cr + sy * sp * sr, cp * sr, cy * sp * sr - sy * cr],
            [sy * sp * cr - cy * sr, cp * cr, sy * sr + cy * sp * cr],
            [sy * cp, -sp, cy * cp],
        ]
    )


def rotation3d(ang_x: Any, ang_y: Any, ang_z: Any) -> Matrix:
    """As in Taichi, ang_z is the yaw, about y, and ang_y the roll, about z."""
    return rot_yaw_pitch_roll(ang_z, ang_x, ang_y)
