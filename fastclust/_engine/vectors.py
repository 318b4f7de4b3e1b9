"""Explicit SIMD vectors for Numba loops.

A vector is a fixed number of lanes of one type, kept in registers. The operations are plain LLVM,
so one loop serves SSE2, AVX2, AVX-512 and NEON; only the products of bytes, which are optional,
name an instruction. Arithmetic keeps the type of the lanes and wraps around, and a scalar on the
right fills every lane. Nothing checks bounds, and the operations exist only in compiled code.
"""

import math
import operator
import platform
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

from fastclust._engine.jit import Loop, jit_with

Operation = Callable[..., Any]

CACHE_LINE = 64
X86 = platform.machine().lower() in ("x86_64", "amd64")


def _target_features() -> list[str]:
    features = config.CPU_FEATURES  # type: ignore[attr-defined]
    return (codegen.get_host_cpu_features() if features is None else features).split(",")


_FEATURES = _target_features()
REGISTER_BYTES = 64 if "+avx512bw" in _FEATURES else 32 if "+avx2" in _FEATURES else 16
MULTIPLIES_BYTES = {64: "+avx512vnni", 32: "+avxvnni"}.get(REGISTER_BYTES) in _FEATURES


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


class Vector(types.Type):
    """The Numba type of `count` lanes of `dtype`."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        kind = ir.VectorType(lane, vector.count)
        super().__init__(manager, vector, kind)  # type: ignore[no-untyped-call]


class _Call:
    """One call being compiled: LLVM's builder, and the Numba types of arguments and result."""

    def __init__(self, context: Any, builder: Any, signature: Any) -> None:
        self.context, self.builder = context, builder
        self.kinds, self.result = signature.args, signature.return_type

    def address(self, array: Any, index: Any, count: int) -> Any:
        """Point at `count` items from ``array[index]`` on. These are arguments two and three."""
        array_kind, index_kind = self.kinds[1:3]
        place_kind = types.UniTuple(types.intp, array_kind.ndim)
        if array_kind.ndim == 1:
            place = [self.context.cast(self.builder, index, index_kind, types.intp)]
        else:
            index = self.context.cast(self.builder, index, index_kind, place_kind)
            place = cgutils.unpack_tuple(self.builder, index)
        view = self.context.make_array(array_kind)(self.context, self.builder, array)
        item = cgutils.get_item_pointer(self.context, self.builder, array_kind, view, place)
        return self.builder.bitcast(item, self.llvm_type(array_kind.dtype, count).as_pointer())

    def llvm_type(self, dtype: Any, count: int) -> Any:
        return self.context.get_value_type(Vector(dtype, count))

    def spread(self, value: Any, kind: Any, vector: Vector) -> Any:
        """Return a vector as it is, and a scalar in every lane of `vector`."""
        if isinstance(kind, Vector):
            return value
        lane = self.context.cast(self.builder, value, kind, vector.dtype)
        blank = self.llvm_type(vector.dtype, 1)(None)
        return self.pick(
            self.builder.insert_element(blank, lane, ir.IntType(32)(0)), [0] * vector.count
        )

    def pick(self, value: Any, places: Any) -> Any:
        """Return the lanes at `places`."""
        mask = ir.VectorType(ir.IntType(32), len(places))(list(places))
        return self.builder.shuffle_vector(value, value, mask)

    def convert(self, value: Any, source: Any, target: Any) -> Any:
        """Convert each lane as C does."""
        if isinstance(source, types.Float):
            cast = "fpext" if isinstance(target, types.Float) else "fptosi"
        elif isinstance(target, types.Float):
            cast = "sitofp" if source.signed else "uitofp"
        elif target.bitwidth < source.bitwidth:
            cast = "trunc"
        else:
            cast = "sext" if source.signed else "zext"
        wanted = self.llvm_type(target, value.type.count)
        return value if value.type == wanted else getattr(self.builder, cast)(value, wanted)

    def intrinsic(self, name: str, result: Any, *values: Any) -> Any:
        """Call a generic intrinsic, in whose `name` ``{}`` stands for the last value's type."""
        name = "llvm." + name
        if "{}" in name:
            name = name.format(f"v{values[-1].type.count}{values[-1].type.element.intrinsic_name}")
        kind = ir.FunctionType(result, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, values)


def _operation(
    result: Operation, name: Operation | None = None
) -> Callable[[Operation], Operation]:
    """Make ``emit(call, *values)`` callable in compiled code, as itself or as the operator `name`.

    `result` gives the type of the result from that of the first argument: a vector, a vector type,
    or an array that stands for one register of its items. Unlike ``numba.overload``, this compiles
    nothing for each new type.
    """

    def infer(first: Any, second: Any = None, third: Any = None, fourth: Any = None) -> Any:
        vector = getattr(first, "instance_type", first)
        if name is None and isinstance(first, types.Array):
            vector = Vector(first.dtype, 8 * REGISTER_BYTES // first.dtype.bitwidth)
        return result(vector) if isinstance(vector, Vector) else None

    def define(emit: Operation) -> Operation:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(_Call(context, builder, signature), *values)

        type_callable(name or emit)(lambda context: infer)
        for first in (Vector,) if name else (Vector, types.TypeRef, types.Array):
            lower_builtin(name or emit, first, types.VarArg(types.Any))(lower)
        return emit

    return define


def _same(vector: Vector) -> Vector:
    return vector


@_operation(_same)
def fill(call: _Call, vector_type: Any, scalar: Any) -> Any:
    """Put `scalar` in every lane."""
    return call.spread(scalar, call.kinds[1], call.result)


@_operation(_same)
def convert(call: _Call, vector_type: Any, vector: Any) -> Any:
    """Convert each lane to another type."""
    return call.convert(vector, call.kinds[1].dtype, call.result.dtype)


@_operation(_same)
def load(call: _Call, vector_type: Any, array: Any, index: Any) -> Any:
    """Read consecutive items from ``array[index]`` on, converted to the type of the lanes."""
    items = call.builder.load(call.address(array, index, call.result.count), align=1)
    return call.convert(items, call.kinds[1].dtype, call.result.dtype)


@_operation(_same)
def load_up_to(call: _Call, vector_type: Any, array: Any, index: Any, available: Any) -> Any:
    """Like `load`, but read at most `available` items, and leave the other lanes zero."""
    builder, count = call.builder, call.result.count
    address = call.address(array, index, count)
    kind = call.llvm_type(call.kinds[1].dtype, count)
    items = cgutils.alloca_once(builder, kind)
    whole = builder.icmp_signed(">=", available, available.type(count))
    with builder.if_else(whole, likely=True) as (then, otherwise):
        with then:
            builder.store(builder.load(address, align=1), items)
        with otherwise:
            ends = call.spread(available, call.kinds[3], Vector(types.int8, count))
            mask = builder.icmp_signed("<", ends.type(list(range(count))), ends)
            arguments = address, cgutils.int32_t(1), mask, kind(None)
            builder.store(call.intrinsic("masked.load.{}.p0", kind, *arguments), items)
    return call.convert(builder.load(items), call.kinds[1].dtype, call.result.dtype)


@_operation(lambda vector: types.none)
def store(call: _Call, vector: Any, array: Any, index: Any) -> Any:
    """Write the lanes from ``array[index]`` on, converted to the type of the array."""
    items = call.convert(vector, call.kinds[0].dtype, call.kinds[1].dtype)
    call.builder.store(items, call.address(array, index, vector.type.count), align=1)
    return call.context.get_dummy_value()


def _lanewise(
    emit: Operation, name: Operation | None = None, result: Operation = _same
) -> Operation:
    """Define ``emit(call, a, b)`` on two vectors, or on a vector and a scalar."""

    def spread_and_emit(call: _Call, a: Any, b: Any) -> Any:
        return emit(call, a, call.spread(b, call.kinds[1], call.kinds[0]))

    return _operation(result, name)(spread_and_emit)


def _instruction(on_integers: str, on_floats: str = "") -> Operation:
    def emit(call: _Call, a: Any, b: Any) -> Any:
        floats = isinstance(call.kinds[0].dtype, types.Float)
        return getattr(call.builder, on_floats if floats else on_integers)(a, b)

    return emit


def _less(call: _Call, a: Any, b: Any) -> Any:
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
def minimum(call: _Call, a: Any, b: Any) -> Any:
    """Take the lesser of each pair of lanes."""
    return call.builder.select(_less(call, a, b), a, b)


@_lanewise
def maximum(call: _Call, a: Any, b: Any) -> Any:
    """Take the greater of each pair of lanes."""
    return call.builder.select(_less(call, b, a), a, b)


@_lanewise
def add_saturating(call: _Call, a: Any, b: Any) -> Any:
    """Add unsigned lanes, stopping at the largest value."""
    return call.intrinsic("uadd.sat.{}", a.type, a, b)


@_operation(_same)
def replace(call: _Call, vector: Any, mask: Any, other: Any) -> Any:
    """Take `other` in the lanes where the comparison `mask` holds, and `vector` elsewhere."""
    return call.builder.select(mask, call.spread(other, call.kinds[2], call.result), vector)


@_operation(lambda vector: vector.dtype)
def total(call: _Call, vector: Any) -> Any:
    """Add up the lanes, by halves."""
    add = _instruction("add", "fadd")
    while (count := vector.type.count) > 1:
        vector = add(
            call, call.pick(vector, range(count // 2)), call.pick(vector, range(count // 2, count))
        )
    return call.builder.extract_element(vector, ir.IntType(32)(0))


@_operation(lambda vector: vector.dtype)
def least(call: _Call, vector: Any) -> Any:
    """Return the smallest of unsigned lanes."""
    return call.intrinsic("vector.reduce.umin.{}", vector.type.element, vector)


@_operation(lambda mask: types.int64)
def bits(call: _Call, mask: Any) -> Any:
    """Gather a comparison of up to 32 lanes into an integer, with the first lane in bit 0."""
    return call.builder.zext(
        call.builder.bitcast(mask, ir.IntType(mask.type.count)), ir.IntType(64)
    )


@_operation(lambda mask: types.int64)
def lowest(call: _Call, vector_type: Any, lanes: Any) -> Any:
    """Return the first lane among those that `bits` gathered, of which there must be one."""
    return call.builder.cttz(lanes, cgutils.true_bit)


@_operation(_same)
def count_ones(call: _Call, vector: Any) -> Any:
    """Count the bits that are set in each lane."""
    return call.intrinsic("ctpop.{}", vector.type, vector)


def _products(vector: Vector) -> Vector:
    return Vector(types.int32, vector.count // 2) if vector.dtype == types.int16 else vector


@_operation(_products)
def dot(call: _Call, a: Any, b: Any) -> Any:
    """Return lanes that add up to the dot product: of floats, or in int32 of int16."""
    if isinstance(call.result.dtype, types.Float):
        return call.builder.fmul(a, b)
    return _pair_products(call, a, b)


def _pair_products(call: _Call, a: Any, b: Any) -> Any:
    halves = [range(first, a.type.count, 2) for first in (0, 1)]

    def multiply(*factors: Any) -> Any:
        return call.builder.mul(*(call.convert(f, types.int16, types.int32) for f in factors))

    # The two orders are equal, but LLVM finds x86's pmaddwd in one and NEON's smlal in the other.
    if X86:
        products = multiply(a, b)
        return call.builder.add(*(call.pick(products, half) for half in halves))
    return call.builder.add(*(multiply(call.pick(a, half), call.pick(b, half)) for half in halves))


@_operation(_same)
def add_products(call: _Call, sums: Any, panel: Any, index: Any, word: Any) -> Any:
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


@_operation(lambda vector: types.none)
def prefetch(call: _Call, vector_type: Any, array: Any, index: Any) -> Any:
    """Ask for the cache line of ``array[index]``, which may lie outside the array."""
    address = call.builder.bitcast(call.address(array, index, 1), cgutils.voidptr_t)
    reading, keep, data = map(cgutils.int32_t, (0, 3, 1))
    call.intrinsic("prefetch.p0", ir.VoidType(), address, reading, keep, data)
    return call.context.get_dummy_value()


@_operation(lambda vector: types.intp)
def item_size(call: _Call, array: Any) -> Any:
    """Return ``array.itemsize`` as a constant that the compiler can fold."""
    return call.context.get_constant(types.intp, call.kinds[0].dtype.bitwidth // 8)
