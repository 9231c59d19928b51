"""Rows of 16 floats for Numba, which stay in the processor's vector registers.

Numba vectorises long loops well and loops of 15 badly. These few operations are emitted as
portable LLVM vector instructions, and none reorders a sum or needs a fused multiply-add, so every
processor gives the same bits. Offsets count items from the start of a contiguous array, unchecked.
"""

import operator
from collections.abc import Callable
from functools import reduce
from itertools import accumulate
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import core, extending, types
from numba.extending import models, overload, register_model
from numpy.typing import NDArray

from earnest.arrays import compiled

Singles = NDArray[np.float32]

# Numba's own annotations misdescribe these.
cgutils: Any = core.cgutils
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic

ROW = 16

_INT = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), ROW), ir.VectorType(_INT, ROW)
_ZEROS = _FLOATS(None)
_PAIR = types.Tuple([types.int64, types.float32])  # type: ignore[no-untyped-call]


class Lanes(types.Type):
    """The Numba type of a fixed number of rows."""

    def __init__(self, rows: int) -> None:
        self.rows = rows
        super().__init__(name=f"Lanes({rows})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.ArrayType(_FLOATS, lanes.rows))  # type: ignore[no-untyped-call]


@compiled
def aligned_zeros(size: int) -> Singles:
    """Zeros that start on a cache line, so that no row straddles two."""
    spare = np.zeros(size + ROW, np.float32)
    start = (ROW - np.int64(spare.ctypes.data // 4) % ROW) % ROW
    return spare[start : start + size]


@intrinsic
def get(_typing: Any, array: Any, _offset: Any) -> Any:
    """`array.flat[offset]`, without Numba's test for a negative index."""
    wide = types.int64 if isinstance(array.dtype, types.Integer) else array.dtype

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        value = builder.load(_address(context, builder, array, *values))
        return context.cast(builder, value, array.dtype, wide)

    return wide(array, types.int64), emit


@intrinsic
def put(_typing: Any, array: Any, _offset: Any, value: Any) -> Any:
    """`array.flat[offset] = value`, likewise."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        narrow = context.cast(builder, values[2], value, array.dtype)
        builder.store(narrow, _address(context, builder, array, *values[:2]))

    return types.void(array, types.int64, value), emit


@intrinsic(prefer_literal=True)
def load(_typing: Any, array: Any, _offset: Any, size: Any) -> Any:
    """`array[offset : offset + size]`, for a constant `size` of whole rows."""
    lanes = Lanes(size.literal_value // ROW)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        rows = _row_addresses(builder, _address(context, builder, array, *values[:2]), lanes)
        return cgutils.pack_array(builder, [builder.load(row, align=4) for row in rows])

    return lanes(array, types.int64, size), emit


@intrinsic
def store(_typing: Any, array: Any, _offset: Any, lanes: Any) -> Any:
    """Write `lanes` into `array`, from `offset` on."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        places = _row_addresses(builder, _address(context, builder, array, *values[:2]), lanes)
        for row, place in zip(_rows(builder, values[2], lanes), places, strict=True):
            builder.store(row, place, align=4)

    return types.void(array, types.int64, lanes), emit


@intrinsic
def draw(_typing: Any, weights: Any, _first: Any, _second: Any) -> Any:
    """The offset of a cell drawn in proportion to its weight, and the mean row of such a draw.

    One uniform number in (0, 1) picks the column, and the other a row within every column at once,
    so there is no branch to mispredict.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        *down, totals = accumulate(_rows(builder, values[0], weights), builder.fadd)
        across = _running_sum(builder, totals)
        whole = builder.shuffle_vector(across, _ZEROS, _INTS([ROW - 1] * ROW))
        target = builder.fmul(whole, _spread(builder, values[1]))
        # Rounding must not let an empty column be the one that reaches the target.
        reached = builder.and_(
            builder.fcmp_ordered(">=", across, target), builder.fcmp_ordered(">", totals, _ZEROS)
        )
        bits = builder.zext(builder.bitcast(reached, ir.IntType(ROW)), _INT)
        column = builder.and_(builder.cttz(bits, cgutils.false_bit), _INT(ROW - 1))

        target, passed = builder.fmul(totals, _spread(builder, values[2])), _INTS(None)
        for running in down:
            below = builder.fcmp_ordered("<", running, target)
            passed = builder.select(below, builder.add(passed, _INTS([ROW] * ROW)), passed)
        cell = builder.add(builder.extract_element(passed, column), column)
        # Each running total holds the rows up to its own, so their sum counts rows from the last.
        before_last = _running_sum(builder, reduce(builder.fadd, down))
        ends = (builder.extract_element(row, _INT(ROW - 1)) for row in (before_last, across))
        mean = builder.fsub(ir.FloatType()(len(down)), builder.fdiv(*ends))
        offset = builder.zext(cell, context.get_value_type(types.int64))
        return context.make_tuple(builder, signature.return_type, [offset, mean])

    return _PAIR(weights, types.float32, types.float32), emit


def _running_sum(builder: Any, row: Any) -> Any:
    for shift in (1, 2, 4, 8):
        earlier = [lane - shift if lane >= shift else ROW for lane in range(ROW)]
        row = builder.fadd(row, builder.shuffle_vector(row, _ZEROS, _INTS(earlier)))
    return row


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    first = context.make_array(kind)(context, builder, array).data
    return builder.gep(first, [offset], inbounds=True)


def _row_addresses(builder: Any, address: Any, lanes: Lanes) -> list[Any]:
    rows = (builder.gep(address, [_INT(row * ROW)], inbounds=True) for row in range(lanes.rows))
    return [builder.bitcast(row, _FLOATS.as_pointer()) for row in rows]


def _spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_ZEROS, number, _INT(0))
    return builder.shuffle_vector(first, _ZEROS, _INTS(None))


def _rows(builder: Any, value: Any, lanes: Lanes) -> list[Any]:
    """The rows of a value; a number fills every one."""
    if value.type == ir.FloatType():
        return [_spread(builder, value)] * lanes.rows
    return [builder.extract_value(value, row) for row in range(lanes.rows)]


def _row_by_row(builder: Any, operation: Any, values: Any, lanes: Lanes) -> Any:
    operands = (_rows(builder, value, lanes) for value in values)
    return cgutils.pack_array(builder, list(map(operation, *operands)))


def _define(symbol: Any, instruction: str) -> None:
    """Let an arithmetic operator join lanes with lanes, or with a number."""

    @intrinsic
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        lanes = left if isinstance(left, Lanes) else right

        def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return _row_by_row(builder, getattr(builder, instruction), values, lanes)

        return lanes(*(kind if kind == lanes else types.float32 for kind in (left, right))), emit

    @overload(symbol)
    def resolve(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if Lanes in (type(left), type(right)) else None


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
