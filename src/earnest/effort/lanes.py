"""Fixed-width vectors of floats for Numba, which stay in the processor's vector registers.

Numba vectorises long loops well and loops of 15 badly. These few operations are emitted as
portable LLVM vector instructions. None reorders a sum, so every processor gives the same bits.
Offsets count floats from the start of a contiguous float32 array, and are not checked.
"""

import operator
from itertools import accumulate
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from earnest.arrays import compiled

Singles = NDArray[np.float32]

ROW = 16

_INDEX = ir.IntType(32)


class Lanes(types.Type):  # type: ignore[misc]
    """The Numba type of `width` floats side by side."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"Lanes({width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.FloatType(), lanes.width))


@compiled
def aligned_zeros(size: int) -> Singles:
    """Zeros that start on a cache line, so that no row straddles two."""
    spare = np.zeros(size + ROW, np.float32)
    start = (ROW - np.int64(spare.ctypes.data // 4) % ROW) % ROW
    return spare[start : start + size]


@intrinsic(prefer_literal=True)
def load(_typing: Any, array: Any, offset: Any, width: Any) -> Any:
    """`array[offset : offset + width]`, for a constant `width`."""
    lanes = Lanes(width.literal_value)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values[:2], lanes), align=4)

    return lanes(array, types.int64, width), emit


@intrinsic
def store(_typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write `lanes` into `array`, from `offset` on."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2], lanes), align=4)

    return types.void(array, types.int64, lanes), emit


@intrinsic
def draw(_typing: Any, grid: Any, _first: Any, _second: Any) -> Any:
    """The offset of a cell, drawn in proportion to its weight, from two uniform numbers in (0, 1).

    `grid` holds rows of 16. One number picks the column, and the other a row within every column
    at once, so there is no branch to mispredict.
    """

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        weights, first, second = values
        rows = [_pick(builder, weights, range(at, at + ROW)) for at in range(0, grid.width, ROW)]
        *down, column_totals = accumulate(rows, builder.fadd)
        across = column_totals
        for shift in (1, 2, 4, 8):
            shifted = [lane - shift if lane >= shift else ROW for lane in range(ROW)]
            across = builder.fadd(across, _pick(builder, across, shifted))

        target = builder.fmul(_pick(builder, across, [ROW - 1] * ROW), _spread(builder, first, ROW))
        # Rounding must not let an empty column be the one that reaches the target.
        reached = builder.and_(
            builder.fcmp_ordered(">=", across, target),
            builder.fcmp_ordered(">", column_totals, ir.Constant(across.type, None)),
        )
        bits = builder.zext(builder.bitcast(reached, ir.IntType(ROW)), _INDEX)
        column = builder.and_(builder.cttz(bits, cgutils.false_bit), _INDEX(ROW - 1))

        target = builder.fmul(column_totals, _spread(builder, second, ROW))
        counter = ir.VectorType(_INDEX, ROW)
        passed = ir.Constant(counter, None)
        for running in down:
            below = builder.fcmp_ordered("<", running, target)
            passed = builder.add(passed, builder.zext(below, counter))
        row = builder.extract_element(passed, column)
        cell = builder.add(builder.mul(row, _INDEX(ROW)), column)
        return builder.zext(cell, context.get_value_type(types.int64))

    return types.int64(grid, types.float32, types.float32), emit


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, lanes: Lanes) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [offset])
    return builder.bitcast(first, context.get_value_type(lanes).as_pointer())


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    """The listed lanes of a vector. A lane past its end is zero."""
    mask = ir.Constant(ir.VectorType(_INDEX, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, ir.Constant(vector.type, None), mask)


def _spread(builder: Any, number: Any, width: int) -> Any:
    single = ir.Constant(ir.VectorType(ir.FloatType(), 1), None)
    return _pick(builder, builder.insert_element(single, number, _INDEX(0)), [0] * width)


def _define(symbol: Any, instruction: str) -> None:
    """Let an arithmetic operator join two vectors, or a vector and a number."""

    @intrinsic
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        lanes = left if isinstance(left, Lanes) else right
        kinds = [kind if kind == lanes else types.float32 for kind in (left, right)]

        def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            vectors = [
                value if kind == lanes else _spread(builder, value, lanes.width)
                for kind, value in zip(kinds, values, strict=True)
            ]
            return getattr(builder, instruction)(*vectors)

        return lanes(*kinds), emit

    @overload(symbol)
    def resolve(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if Lanes in (type(left), type(right)) else None


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
