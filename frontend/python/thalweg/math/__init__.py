"""ti.math: GLSL's types and functions, complex numbers and transforms. All work in kernels and on the host."""

from math import e, inf, nan, pi

from ..compound import MatrixType as _MatrixType
from ..dtypes import u32 as _u32
from ..ops import acos, asin, atan2, ceil, clz, cos, exp, floor, log, max, min, popcnt, pow, round, sin, sqrt, tan, tanh
from .complex import cconj, cdiv, cexp, cinv, clog, cmul, cpow, csqrt
from .entrywise import clamp, degrees, fract, isinf, isnan, log2, mix, mod, radians, sign, smoothstep, step
from .geometry import cross, determinant, distance, dot, eye, inverse, length, normalize, reflect, refract, vdir
from .transforms import rot_by_axis, rot_yaw_pitch_roll, rotation2d, rotation3d, scale, translate

vec2, vec3, vec4 = (_MatrixType((n,), float) for n in (2, 3, 4))
ivec2, ivec3, ivec4 = (_MatrixType((n,), int) for n in (2, 3, 4))
uvec2, uvec3, uvec4 = (_MatrixType((n,), _u32) for n in (2, 3, 4))
mat2, mat3, mat4 = (_MatrixType((n, n), float) for n in (2, 3, 4))

__all__ = [
    "acos", "asin", "atan2", "cconj", "cdiv", "ceil", "cexp", "cinv", "clamp", "clog", "clz", "cmul", "cos", "cpow",
    "cross", "csqrt", "degrees", "determinant", "distance", "dot", "e", "exp", "eye", "floor", "fract", "inf",
    "inverse", "isinf", "isnan", "ivec2", "ivec3", "ivec4", "length", "log", "log2", "mat2", "mat3", "mat4", "max",
    "min", "mix", "mod", "nan", "normalize", "pi", "popcnt", "pow", "radians", "reflect", "refract", "rot_by_axis",
    "rot_yaw_pitch_roll", "rotation2d", "rotation3d", "round", "scale", "sign", "sin", "smoothstep", "sqrt", "step",
    "tan", "tanh", "translate", "uvec2", "uvec3", "uvec4", "vdir", "vec2", "vec3", "vec4",
]  # fmt: skip
