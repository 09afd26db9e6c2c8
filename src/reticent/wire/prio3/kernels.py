"""The verifier's loops over Field128, compiled. They check no lengths, and release the interpreter's lock.

The arithmetic stands in this file too, since Numba renews its cache only when the file of a cached function changes.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import njit, types
from numba.extending import intrinsic

from reticent.compiled import compiled
from reticent.wire.prio3.field import MODULUS, Limbs

_Element = tuple[Any, Any]  # the low and the high limb
_Operation = Callable[[_Element, _Element], _Element]

_ELEMENT = types.UniTuple(types.uint64, 2)  # type: ignore[no-untyped-call]
_LIMBS = types.Array(types.uint64, 2, "A", readonly=True, aligned=False)
_WIDE = ir.IntType(320)  # LLVM splits this into machine words, and drops those that it knows to be zero


def _constant(value: int) -> _Element:
    return np.uint64(value % 2**64), np.uint64(value >> 64)


_ZERO, _R, _R_SQUARED = (_constant(value % MODULUS) for value in (0, 2**128, 2**256))


def _operation(emit: Callable[[Any, Any, Any], Any]) -> _Operation:
    """An operation on two elements, from LLVM instructions that give a result below twice the modulus."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def widen(element: Any) -> Any:
            low, high = (builder.zext(builder.extract_value(element, limb), _WIDE) for limb in (0, 1))
            return builder.or_(low, builder.shl(high, _WIDE(64)))

        value = builder.trunc(emit(builder, *map(widen, arguments)), ir.IntType(192))
        reduced = builder.sub(value, value.type(MODULUS))
        # A mask and not a branch, so that the time does not depend on a share.
        value = builder.add(reduced, builder.and_(builder.ashr(reduced, value.type(191)), value.type(MODULUS)))
        limbs = [builder.trunc(builder.lshr(value, value.type(shift)), ir.IntType(64)) for shift in (0, 64)]
        return context.make_tuple(builder, _ELEMENT, limbs)

    return cast(_Operation, intrinsic(lambda typing, a, b: (_ELEMENT(_ELEMENT, _ELEMENT), generate)))


@_operation
def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, b)


@_operation
def _montgomery(builder: Any, a: Any, b: Any) -> Any:
    """a·b / R, for R = 2^128. If one factor comes multiplied by R, that is the plain product."""
    value = builder.mul(a, b)
    for _ in range(2):
        # The modulus ends in a limb of 1, so this multiple of it clears the lowest limb.
        multiple = builder.and_(builder.neg(value), _WIDE(2**64 - 1))
        value = builder.lshr(builder.add(value, builder.mul(multiple, _WIDE(MODULUS))), _WIDE(64))
    return value


def _helper[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    return cast(Kernel, njit(function))


def _compiled[Kernel: Callable[..., Any]](arrays: int) -> Callable[[Kernel], Kernel]:
    return partial(compiled, signature=(_LIMBS,) * arrays)


@_helper
def _get(limbs: Limbs, row: int) -> _Element:
    return limbs[row, 0], limbs[row, 1]


@_helper
def _put(limbs: Limbs, row: int, element: _Element) -> None:
    limbs[row, 0], limbs[row, 1] = element


@_helper
def _times_r(element: _Element) -> _Element:
    return _montgomery(element, _R_SQUARED)


@_compiled(arrays=1)
def total(values: Limbs) -> tuple[int, int]:
    result = _ZERO
    for row in range(len(values)):
        result = _add(result, _get(values, row))
    return result


@_compiled(arrays=2)
def sums(a: Limbs, b: Limbs) -> Limbs:
    result = np.empty(a.shape, np.uint64)
    for row in range(len(a)):
        _put(result, row, _add(_get(a, row), _get(b, row)))
    return result


@_compiled(arrays=2)
def products(a: Limbs, b: Limbs) -> Limbs:
    result = np.empty(a.shape, np.uint64)
    for row in range(len(a)):
        _put(result, row, _montgomery(_times_r(_get(a, row)), _get(b, row)))
    return result


@_compiled(arrays=3)
def lagrange(point: Limbs, negated_roots: Limbs, scales: Limbs) -> Limbs:
    """Each root's scale times Π(point − y) over the other roots y: first those before it, then those after."""
    result = np.empty(scales.shape, np.uint64)
    before = after = _R
    for row in range(len(scales)):
        _put(result, row, _montgomery(before, _get(scales, row)))
        before = _montgomery(before, _times_r(_add(_get(point, 0), _get(negated_roots, row))))
    for row in range(len(scales) - 1, -1, -1):
        _put(result, row, _montgomery(after, _get(result, row)))
        after = _montgomery(after, _times_r(_add(_get(point, 0), _get(negated_roots, row))))
    return result


@_compiled(arrays=5)
def wires(encoded: Limbs, seeds: Limbs, joint: Limbs, basis: Limbs, minus_ones: Limbs) -> Limbs:
    """Each column's left and right wire, at the point where `basis` was taken.

    `minus_ones` is what the −1 of all calls, padding included, adds to a right wire.
    """
    result = np.empty(seeds.shape, np.uint64)
    chunk_length, seed_factor = len(seeds) // 2, _times_r(_get(basis, 0))
    for wire in range(len(seeds)):
        start = _get(minus_ones, 0) if wire % 2 else _ZERO
        _put(result, wire, _add(start, _montgomery(seed_factor, _get(seeds, wire))))
    for call in range(len(joint)):
        r = _times_r(_get(joint, call))
        left_factor = right_factor = _times_r(_get(basis, call + 1))
        for column in range(min(chunk_length, len(encoded) - call * chunk_length)):
            x, left, right = _get(encoded, call * chunk_length + column), 2 * column, 2 * column + 1
            left_factor = _montgomery(left_factor, r)
            _put(result, left, _add(_get(result, left), _montgomery(left_factor, x)))
            _put(result, right, _add(_get(result, right), _montgomery(right_factor, x)))
    return result
