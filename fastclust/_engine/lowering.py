"""How an operation on vectors becomes LLVM code inside a Numba loop.

This and the cache in jit.py are all that reaches below ``numba.extending``, and so what a new
release of Numba can break. pyproject.toml admits only the releases that were tested.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import lower_builtin, models, register_model, type_callable

Operation = Callable[..., Any]


def _target_features() -> list[str]:
    features = config.CPU_FEATURES  # type: ignore[attr-defined]
    return (codegen.get_host_cpu_features() if features is None else features).split(",")


FEATURES = _target_features()
REGISTER_BYTES = 64 if "+avx512bw" in FEATURES else 32 if "+avx2" in FEATURES else 16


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


class Call:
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

    def variable(self, kind: Any) -> Any:
        """Return the address of a local variable."""
        return cgutils.alloca_once(self.builder, kind)

    def llvm_type(self, dtype: Any, count: int) -> Any:
        """Return LLVM's type for `count` lanes of `dtype`."""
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

    def pick(self, value: Any, places: Any, more: Any = None) -> Any:
        """Return the lanes at `places`, which count on into a second vector if there is `more`."""
        mask = ir.VectorType(ir.IntType(32), len(places))(list(places))
        return self.builder.shuffle_vector(value, value if more is None else more, mask)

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


def operation(result: Operation, name: Operation | None = None) -> Callable[[Operation], Operation]:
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
            value = emit(Call(context, builder, signature), *values)
            return context.get_dummy_value() if value is None else value

        type_callable(name or emit)(lambda context: infer)
        for first in (Vector,) if name else (Vector, types.TypeRef, types.Array):
            lower_builtin(name or emit, first, types.VarArg(types.Any))(lower)
        return emit

    return define
