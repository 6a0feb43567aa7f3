"""Sixteen-lane vectors for Numba kernels. LLVM lowers them to whatever the processor has.

Rows of 64 numbers are too short for the automatic vectoriser, which spends as long on its checks
and remainders as on the work. Offsets count elements from the start of a contiguous array.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_FLAGS = ("contract", "reassoc", "nsz")
_INT = ir.IntType(32)


def padded(width: int) -> int:
    return max(1, -(-width // LANES)) * LANES


def aligned(shape: tuple[int, ...], dtype: Any, make: Any = np.empty) -> np.ndarray:
    """An array that starts on a cache line."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = make(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    return aligned(shape, dtype, np.zeros)


def lanes(matrix: np.ndarray, dtype: Any = np.float32) -> np.ndarray:
    """An aligned copy, with each row filled up with zeros to whole vectors."""
    copy = aligned_zeros((len(matrix), padded(matrix.shape[1])), dtype)
    copy[:, : matrix.shape[1]] = matrix
    return copy


class Vector(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Vector({element})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, args[0]).data
    offset = context.cast(builder, args[1], signature.args[1], types.intp)
    vector = context.get_value_type(Vector(array.dtype))
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


@intrinsic
def _load(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return Vector(array.dtype)(array, offset), emit


@intrinsic
def _store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(array, offset, Vector(array.dtype)), emit


@intrinsic
def _prefetch(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(array, offset), emit


@intrinsic
def _splat(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = context.get_value_type(signature.return_type)(None)
        first = builder.insert_element(empty, args[0], _INT(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(_INT, LANES)(None))

    return Vector(value)(value), emit


@intrinsic
def _total(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, width = args[0], LANES
        while width > 1:
            width //= 2
            mask = ir.VectorType(_INT, width)
            halves = [mask(list(range(start, start + width))) for start in (0, width)]
            value = builder.fadd(*(builder.shuffle_vector(value, value, half) for half in halves))
        return builder.extract_element(value, _INT(0))

    return vector.element(vector), emit


@intrinsic
def _any_above(_: Any, vector: Any, limit: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *args), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(vector, vector), emit


def _define(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=_FLAGS)

        return left(left, right), emit

    @overload(symbol, jit_options={"forceinline": True})
    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba compares the signatures.
        if isinstance(left, Vector) and left == right:
            return lambda left, right: apply(left, right)  # type: ignore[call-arg]
        return None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

# An intrinsic's first parameter is Numba's own, which a type checker cannot know.
load: Any = _load  # (array, offset) -> vector
store: Any = _store  # (array, offset, vector)
prefetch: Any = _prefetch  # (array, offset)
splat: Any = _splat  # (number) -> that number in every lane
total: Any = _total  # (vector) -> the sum of its lanes
any_above: Any = _any_above  # (vector, limit) -> whether vector > limit in any lane
