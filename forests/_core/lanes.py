"""Lanes: eight 32-bit numbers that one instruction works on together.

The grower tries eight candidate splits at a time, one in each lane. This module gives numba
that type, with arithmetic, comparisons, loads and stores; LLVM maps it to whatever vector unit
the processor has. A scalar operand stands for eight copies of itself. Loads and stores obey
`NUMBA_BOUNDSCHECK`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from .jit import inline, intrinsic

LANES = 8
_INDEX = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


FLOATS, INTS, MASK = Lanes(types.float32), Lanes(types.int32), Lanes(types.boolean)


def _assemble(builder: Any, elements: list[Any]) -> Any:
    vector = ir.Constant(ir.VectorType(elements[0].type, LANES), ir.Undefined)
    for lane, element in enumerate(elements):
        vector = builder.insert_element(vector, element, _INDEX(lane))
    return vector


def _call(builder: Any, name: str, result: Any, args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _widen(context: Any, builder: Any, value: Any, source: Any, target: Lanes) -> Any:
    if isinstance(source, Lanes):
        return value
    return _assemble(builder, [context.cast(builder, value, source, target.dtype)] * LANES)


def _common(*operands: Any) -> Lanes | None:
    kinds = {operand for operand in operands if isinstance(operand, Lanes)}
    return kinds.pop() if len(kinds) == 1 else None


def _define(functions: list[Any], on_floats: Any, on_ints: Any, result: Any = None) -> None:
    """Teach numba a binary operation, given how to emit it for each type of lane."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = _common(*signature.args)
        assert kind is not None
        pairs = zip(args, signature.args, strict=True)
        a, b = (_widen(context, builder, value, source, kind) for value, source in pairs)
        return (on_floats if kind == FLOATS else on_ints)(builder, a, b)

    for function in functions:
        type_callable(function)(lambda _: lambda a, b: _common(a, b) and (result or _common(a, b)))
        for operands in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
            lower_builtin(function, *operands)(lower)


def _comparisons(symbol: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    on_floats = _B.fcmp_unordered if symbol == "!=" else _B.fcmp_ordered
    return (
        lambda builder, a, b: on_floats(builder, symbol, a, b),
        lambda builder, a, b: builder.icmp_signed(symbol, a, b),
    )


def _choices(symbol: str) -> list[Callable[..., Any]]:
    return [
        lambda builder, a, b, test=test: builder.select(test(builder, a, b), a, b)
        for test in _comparisons(symbol)
    ]


def lesser(a: Any, b: Any) -> Any:
    """The smaller in each lane; `b` where either is NaN."""


def greater(a: Any, b: Any) -> Any:
    """The larger in each lane; `b` where either is NaN."""


_B = ir.IRBuilder
_define([operator.add, operator.iadd], _B.fadd, _B.add)
_define([operator.sub, operator.isub], _B.fsub, _B.sub)
_define([operator.mul], _B.fmul, _B.mul)
_define([operator.truediv], _B.fdiv, None)
_define([operator.and_, operator.iand], None, _B.and_)
_define([operator.or_, operator.ior], None, _B.or_)
_define([operator.xor], None, _B.xor)
_define([operator.lshift], None, _B.shl)
_define([operator.rshift], None, _B.ashr)
_define([lesser], *_choices("<"))
_define([greater], *_choices(">"))
_define([operator.lt], *_comparisons("<"), MASK)
_define([operator.gt], *_comparisons(">"), MASK)
_define([operator.le], *_comparisons("<="), MASK)
_define([operator.ge], *_comparisons(">="), MASK)
_define([operator.ne], *_comparisons("!="), MASK)


def _conversion(target: Lanes, emit: Any) -> Any:
    @intrinsic
    def convert(_: Any, source: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            if isinstance(source, Lanes):
                return emit(builder, args[0], context.get_value_type(target))
            return _widen(context, builder, args[0], signature.args[0], target)

        return target(source), generate

    return convert


# Each takes a scalar, which it repeats, or lanes of the other type.
floats = _conversion(FLOATS, _B.sitofp)
ints = _conversion(INTS, _B.fptosi)
float_bits = _conversion(INTS, _B.bitcast)
bits_as_floats = _conversion(FLOATS, _B.bitcast)


@intrinsic
def lane_numbers(_: Any) -> Any:
    """0, 1, ..., 7."""
    return INTS(), lambda context, builder, *_: _assemble(builder, [*map(_INDEX, range(LANES))])


@intrinsic
def where(_: Any, mask: Any, a: Any, b: Any) -> Any:
    kind: Any = _common(a, b)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen, other = (_widen(context, builder, args[i], signature.args[i], kind) for i in (1, 2))
        return builder.select(args[0], chosen, other)

    return kind(mask, a, b), generate


@intrinsic
def mask_bits(_: Any, mask: Any) -> Any:
    """A comparison as a number from 0 to 255, with the first lane in the lowest bit."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(LANES)), cgutils.intp_t)

    return types.intp(mask), generate


@intrinsic
def in_lane(_: Any, vector: Any, lane: Any) -> Any:
    """The number in one lane."""
    signature = vector.dtype(vector, types.intp)
    return signature, lambda context, builder, _, args: builder.extract_element(*args)


def address_of(
    context: Any, builder: Any, kind: Any, array: Any, index: Any, width: int = 1
) -> Any:
    """Point at `width` elements of a C-ordered array, from its flat `index` on."""
    record = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for end in index, builder.add(index, index.type(width - 1)):
            with builder.if_then(builder.icmp_unsigned(">=", end, record.nitems), likely=False):
                context.call_conv.return_user_exc(builder, IndexError, ("lanes out of bounds",))
    return builder.gep(record.data, [index], inbounds=True)


def lanes_address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    pointer = address_of(context, builder, kind, array, index, LANES)
    return builder.bitcast(pointer, context.get_value_type(Lanes(kind.dtype)).as_pointer())


@intrinsic
def load_at(_: Any, array: Any, index: Any) -> Any:
    """`array.flat[index : index + 8]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(lanes_address(context, builder, array, *args), align=4)

    return (FLOATS if array.dtype == types.float32 else INTS)(array, types.intp), generate


@intrinsic
def store_at(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`array.flat[index : index + 8] = value`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = _widen(context, builder, args[2], signature.args[2], Lanes(array.dtype))
        builder.store(vector, lanes_address(context, builder, array, *args[:2]), align=4)

    return types.void(array, types.intp, value), generate


@inline
def load(array: Any, row: int) -> Any:
    """A row of an array that is read as rows of eight."""
    return load_at(array, row * LANES)


@inline
def store(array: Any, row: int, value: Any) -> None:
    store_at(array, row * LANES, value)


def _pointers(context: Any, builder: Any, kind: Any, args: Any, width: int) -> list[Any]:
    array, index, step, offset = args
    elements = (builder.extract_element(index, _INDEX(lane)) for lane in range(width))
    wide = (builder.zext(element, cgutils.intp_t) for element in elements)
    flat = (builder.add(builder.mul(i, step), offset) for i in wide)
    return [address_of(context, builder, kind, array, i) for i in flat]


def _gather(width: int) -> Any:
    @intrinsic
    def gather(_: Any, array: Any, index: Any, step: Any, offset: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pointers = _pointers(context, builder, array, args, width)
            return _assemble(builder, [*map(builder.load, pointers)] * (LANES // width))

        return Lanes(array.dtype)(array, INTS, types.intp, types.intp), generate

    return gather


# take(array, index, step, offset) is array.flat[index * step + offset]. Eight plain loads beat
# AVX2's gather on AMD. The others read only the first one or two lanes, and repeat them.
take, take_two, take_one = _gather(LANES), _gather(2), _gather(1)


@intrinsic
def take_listed(_: Any, array: Any, indices: Any, start: Any, step: Any, offset: Any) -> Any:
    """As `take` with `load_at(indices, start)`, but with no index to move out of a lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first, elements = address_of(context, builder, indices, args[1], args[2], LANES), []
        for lane in range(LANES):
            index = builder.zext(builder.load(builder.gep(first, [_INDEX(lane)])), cgutils.intp_t)
            flat = builder.add(builder.mul(index, args[3]), args[4])
            elements.append(builder.load(address_of(context, builder, array, args[0], flat)))
        return _assemble(builder, elements)

    return Lanes(array.dtype)(array, indices, *[types.intp] * 3), generate


@intrinsic
def put(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`array.flat[index] = value`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        places = *args[:2], cgutils.intp_t(1), cgutils.intp_t(0)
        for lane, pointer in enumerate(_pointers(context, builder, array, places, LANES)):
            builder.store(builder.extract_element(args[2], _INDEX(lane)), pointer)

    return types.void(array, INTS, Lanes(array.dtype)), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring `array.flat[index]` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = builder.bitcast(address_of(context, builder, array, *args), cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [pointer, *map(_INDEX, (0, 3, 1))])

    return types.void(array, types.intp), generate


@intrinsic
def permute(_: Any, vector: Any, order: Any) -> Any:
    """`vector[order]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if "+avx2" in context.codegen().magic_tuple()[2].split(","):
            # From the portable form below, LLVM makes eight loads in place of this one instruction.
            name = "llvm.x86.avx2.permps" if vector == FLOATS else "llvm.x86.avx2.permd"
            return _call(builder, name, args[0].type, args)
        places = (builder.extract_element(args[1], _INDEX(lane)) for lane in range(LANES))
        return _assemble(builder, [builder.extract_element(args[0], place) for place in places])

    return vector(vector, INTS), generate


# Three rounds of shuffles, each of which AVX has one instruction for. A round takes the rows in
# pairs at some distance, and makes two new rows of each pair.
_TRANSPOSITION = [
    (2, [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
    (1, [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
    (4, [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]),
]


@intrinsic
def transpose(_: Any, array: Any, first_row: Any) -> Any:
    """Swap rows and lanes in the eight rows from `first_row` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        numbers = [builder.add(args[1], args[1].type(i)) for i in range(LANES)]
        starts = (builder.mul(row, row.type(LANES)) for row in numbers)
        pointers = [lanes_address(context, builder, array, args[0], i) for i in starts]
        rows = [builder.load(pointer, align=4) for pointer in pointers]
        for distance, *orders in _TRANSPOSITION:
            for low in (row for row in range(LANES) if not row & distance):
                pair = rows[low], rows[low + distance]
                rows[low], rows[low + distance] = (
                    builder.shuffle_vector(*pair, ir.VectorType(_INDEX, LANES)(order))
                    for order in orders
                )
        for row, pointer in zip(rows, pointers, strict=True):
            builder.store(row, pointer, align=4)

    return types.void(array, types.intp), generate


@intrinsic
def root(_: Any, vector: Any) -> Any:
    """The square root."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, f"llvm.sqrt.v{LANES}f32", args[0].type, args)

    return FLOATS(FLOATS), generate


@intrinsic
def _lowest_bit(_: Any, bits: Any) -> Any:
    signature = types.intp(types.intp)
    return signature, lambda context, builder, _, args: builder.cttz(args[0], cgutils.false_bit)


@inline
def top_lane(vector: Any) -> int:
    """The first lane that holds the greatest number."""
    top = vector
    for distance in range(3):
        top = greater(top, permute(top, (lane_numbers() + (1 << distance)) & (LANES - 1)))
    return _lowest_bit(mask_bits(vector >= top))


# For each set of lanes, as bits: their number, and an order of lanes that puts them first.
_BITS = np.arange(256)[:, None] >> np.arange(LANES) & 1
_N_CHOSEN = _BITS.sum(axis=1).astype(np.uint8)
_CHOSEN_FIRST = np.argsort(1 - _BITS, axis=1, kind="stable").astype(np.int32)


@inline
def append(array: Any, size: int, vector: Any, chosen: int) -> int:
    """Add the lanes `chosen`, as bits, to `array[:size]`; return its size. Writes all eight."""
    store_at(array, size, permute(vector, load(_CHOSEN_FIRST, chosen)))
    return size + _N_CHOSEN[np.uint8(chosen)]
