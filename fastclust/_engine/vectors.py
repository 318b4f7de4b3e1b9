"""Explicit SIMD vectors for Numba loops.

A vector is a fixed number of lanes of one type, kept in registers. The operations are plain LLVM,
so one loop serves SSE2, AVX2, AVX-512 and NEON; only the products of bytes, which are optional,
name an instruction. Arithmetic keeps the type of the lanes and wraps around, and a scalar on the
right fills every lane. Nothing checks bounds, and the operations exist only in compiled code.
"""

import functools
import math
import operator
import platform
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import register_jitable
from numpy.typing import DTypeLike, NDArray

from fastclust._engine.jit import Loop, jit_with
from fastclust._engine.lowering import FEATURES, Call, Operation, operation
from fastclust._engine.lowering import REGISTER_BYTES as REGISTER_BYTES
from fastclust._engine.lowering import Vector as Vector

CACHE_LINE = 64
X86 = platform.machine().lower() in ("x86_64", "amd64")
MULTIPLIES_BYTES = {64: "+avx512vnni", 32: "+avxvnni"}.get(REGISTER_BYTES) in FEATURES


def loop(function: Loop) -> Loop:
    """Compile a loop that allocates nothing, and so need not count references to its arrays."""
    return jit_with(_nrt=False)(function)


def inner(function: Loop) -> Loop:
    """Let a `loop` call `function`, which is compiled into it."""
    return register_jitable(_nrt=False, error_model="numpy", forceinline=True)(function)


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Return an array that starts on a cache line: a load across two lines costs double."""
    memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % CACHE_LINE)


def readable(array: NDArray[Any]) -> NDArray[Any]:
    """Return `array` aligned and read-only, so that Numba compiles a loop for one kind only."""
    view = array.view() if array.flags.aligned else array.copy()
    view.setflags(write=False)
    return view


def _same(vector: Vector) -> Vector:
    return vector


@operation(_same)
def fill(call: Call, vector_type: Any, scalar: Any) -> Any:
    """Put `scalar` in every lane."""
    return call.spread(scalar, call.kinds[1], call.result)


@operation(_same)
def convert(call: Call, vector_type: Any, vector: Any) -> Any:
    """Convert each lane to another type."""
    return call.convert(vector, call.kinds[1].dtype, call.result.dtype)


@operation(_same)
def load(call: Call, vector_type: Any, array: Any, index: Any) -> Any:
    """Read consecutive items from ``array[index]`` on, converted to the type of the lanes."""
    items = call.builder.load(call.address(array, index, call.result.count), align=1)
    return call.convert(items, call.kinds[1].dtype, call.result.dtype)


@operation(_same)
def load_up_to(call: Call, vector_type: Any, array: Any, index: Any, available: Any) -> Any:
    """Like `load`, but read at most `available` items, and leave the other lanes zero."""
    builder, count = call.builder, call.result.count
    address = call.address(array, index, count)
    kind = call.llvm_type(call.kinds[1].dtype, count)
    items = call.variable(kind)
    whole = builder.icmp_signed(">=", available, available.type(count))
    with builder.if_else(whole, likely=True) as (then, otherwise):
        with then:
            builder.store(builder.load(address, align=1), items)
        with otherwise:
            ends = call.spread(available, call.kinds[3], Vector(types.int8, count))
            mask = builder.icmp_signed("<", ends.type(list(range(count))), ends)
            arguments = address, ir.IntType(32)(1), mask, kind(None)
            builder.store(call.intrinsic("masked.load.{}.p0", kind, *arguments), items)
    return call.convert(builder.load(items), call.kinds[1].dtype, call.result.dtype)


@operation(lambda vector: types.none)
def store(call: Call, vector: Any, array: Any, index: Any) -> None:
    """Write the lanes from ``array[index]`` on, converted to the type of the array."""
    items = call.convert(vector, call.kinds[0].dtype, call.kinds[1].dtype)
    call.builder.store(items, call.address(array, index, vector.type.count), align=1)


def _lanewise(
    emit: Operation, name: Operation | None = None, result: Operation = _same
) -> Operation:
    """Define ``emit(call, a, b)`` on two vectors, or on a vector and a scalar."""

    def spread_and_emit(call: Call, a: Any, b: Any) -> Any:
        return emit(call, a, call.spread(b, call.kinds[1], call.kinds[0]))

    return operation(result, name)(spread_and_emit)


def _instruction(on_integers: str, on_floats: str = "") -> Operation:
    def emit(call: Call, a: Any, b: Any) -> Any:
        floats = isinstance(call.kinds[0].dtype, types.Float)
        return getattr(call.builder, on_floats if floats else on_integers)(a, b)

    return emit


def _less(call: Call, a: Any, b: Any) -> Any:
    dtype = call.kinds[0].dtype
    if isinstance(dtype, types.Float):
        return call.builder.fcmp_ordered("<", a, b)
    return (call.builder.icmp_signed if dtype.signed else call.builder.icmp_unsigned)("<", a, b)


_lanewise(_instruction("add", "fadd"), operator.add)
_lanewise(_instruction("add", "fadd"), operator.iadd)
_lanewise(_instruction("sub", "fsub"), operator.sub)
_lanewise(_instruction("mul", "fmul"), operator.mul)
_lanewise(_instruction("and_"), operator.and_)
_lanewise(_instruction("xor"), operator.xor)
_lanewise(_instruction("shl"), operator.lshift)
_lanewise(_instruction("lshr"), operator.rshift)
_lanewise(_less, operator.lt, lambda vector: Vector(types.boolean, vector.count))


@_lanewise
def minimum(call: Call, a: Any, b: Any) -> Any:
    """Take the lesser of each pair of lanes."""
    return call.builder.select(_less(call, a, b), a, b)


@_lanewise
def maximum(call: Call, a: Any, b: Any) -> Any:
    """Take the greater of each pair of lanes."""
    return call.builder.select(_less(call, b, a), a, b)


@_lanewise
def add_saturating(call: Call, a: Any, b: Any) -> Any:
    """Add unsigned lanes, stopping at the largest value."""
    return call.intrinsic("uadd.sat.{}", a.type, a, b)


@operation(_same)
def replace(call: Call, vector: Any, mask: Any, other: Any) -> Any:
    """Take `other` in the lanes where the comparison `mask` holds, and `vector` elsewhere."""
    return call.builder.select(mask, call.spread(other, call.kinds[2], call.result), vector)


@operation(lambda vector: vector.dtype)
def total(call: Call, vector: Any) -> Any:
    """Add up the lanes, by halves."""
    add = _instruction("add", "fadd")
    while (count := vector.type.count) > 1:
        vector = add(
            call, call.pick(vector, range(count // 2)), call.pick(vector, range(count // 2, count))
        )
    return call.builder.extract_element(vector, ir.IntType(32)(0))


@operation(lambda vector: Vector(vector.dtype, 4))
def totals(call: Call, *vectors: Any) -> Any:
    """Return the `total` of each of four vectors of integers, in little more time than one."""

    def add_pairs(a: Any, b: Any) -> Any:
        count = a.type.count  # Pairs stay within their four lanes, as x86 has them.
        firsts = [k + side + i for k in range(0, count, 4) for side in (0, count) for i in (0, 2)]
        return call.builder.add(*(call.pick(a, [at + i for at in firsts], b) for i in (0, 1)))

    mixed = add_pairs(add_pairs(*vectors[:2]), add_pairs(*vectors[2:]))
    fours = [call.pick(mixed, range(k, k + 4)) for k in range(0, mixed.type.count, 4)]
    return functools.reduce(call.builder.add, fours)


@operation(lambda vector: vector.dtype)
def lane(call: Call, vector: Any, place: Any) -> Any:
    """Return one lane."""
    return call.builder.extract_element(vector, place)


@operation(lambda vector: vector.dtype)
def least(call: Call, vector: Any) -> Any:
    """Return the smallest of unsigned lanes."""
    return call.intrinsic("vector.reduce.umin.{}", vector.type.element, vector)


@operation(lambda mask: types.int64)
def bits(call: Call, mask: Any) -> Any:
    """Gather a comparison of up to 32 lanes into an integer, with the first lane in bit 0."""
    return call.builder.zext(
        call.builder.bitcast(mask, ir.IntType(mask.type.count)), ir.IntType(64)
    )


@operation(lambda mask: types.int64)
def lowest(call: Call, vector_type: Any, lanes: Any) -> Any:
    """Return the first lane among those that `bits` gathered, of which there must be one."""
    return call.builder.cttz(lanes, ir.IntType(1)(1))


@operation(_same)
def count_ones(call: Call, vector: Any) -> Any:
    """Count the bits that are set in each lane."""
    return call.intrinsic("ctpop.{}", vector.type, vector)


def _products(vector: Vector) -> Vector:
    return Vector(types.int32, vector.count // 2) if vector.dtype == types.int16 else vector


@operation(_products)
def dot(call: Call, a: Any, b: Any) -> Any:
    """Return lanes that add up to the dot product: of floats, or in int32 of int16."""
    if isinstance(call.result.dtype, types.Float):
        return call.builder.fmul(a, b)
    return _pair_products(call, a, b)


def _pair_products(call: Call, a: Any, b: Any) -> Any:
    halves = [range(first, a.type.count, 2) for first in (0, 1)]

    def multiply(*factors: Any) -> Any:
        return call.builder.mul(*(call.convert(f, types.int16, types.int32) for f in factors))

    # The two orders are equal, but LLVM finds x86's pmaddwd in one and NEON's smlal in the other.
    if X86:
        products = multiply(a, b)
        return call.builder.add(*(call.pick(products, half) for half in halves))
    return call.builder.add(*(multiply(call.pick(a, half), call.pick(b, half)) for half in halves))


@operation(_same)
def add_products(call: Call, sums: Any, panel: Any, index: Any, word: Any) -> Any:
    """Add to each int32 lane the dot product of `word` and a word from ``panel[index]`` on.

    A word is two int16 or, given `MULTIPLIES_BYTES`, four bytes: unsigned in `panel`, and signed
    in `word`.
    """
    builder, count, dtype = call.builder, sums.type.count, call.kinds[1].dtype
    items = builder.load(call.address(panel, index, count * 32 // dtype.bitwidth), align=1)
    words = call.spread(word, call.kinds[3], call.result)
    if dtype == types.int16:
        return builder.add(sums, _pair_products(call, items, builder.bitcast(words, items.type)))
    operands = sums, builder.bitcast(items, sums.type), words
    name, halves = f"x86.avx512.vpdpbusd.{8 * REGISTER_BYTES}", []
    for lanes in (range(count // 2), range(count // 2, count)):
        parts = [call.pick(operand, lanes) for operand in operands]
        halves.append(call.intrinsic(name, parts[0].type, *parts))
    return builder.shuffle_vector(*halves, sums.type(list(range(count))))


@operation(lambda vector: types.none)
def prefetch(call: Call, vector_type: Any, array: Any, index: Any) -> None:
    """Ask for the cache line of ``array[index]``, which may lie outside the array."""
    address = call.builder.bitcast(call.address(array, index, 1), ir.IntType(8).as_pointer())
    reading, keep, data = map(ir.IntType(32), (0, 3, 1))
    call.intrinsic("prefetch.p0", ir.VoidType(), address, reading, keep, data)


@operation(lambda vector: types.intp)
def item_size(call: Call, array: Any) -> Any:
    """Return ``array.itemsize`` as a constant that the compiler can fold."""
    return call.llvm_type(types.intp, 1).element(call.kinds[0].dtype.bitwidth // 8)
