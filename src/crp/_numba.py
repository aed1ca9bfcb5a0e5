"""Teaches Numba the type of a `Handle`, whose every method is one call of ``crp_handle_ask``.

Compiled code names that function and holds no address, so Numba can cache it.
"""

# Numba's decorators rewrite signatures, and its overloads take types in place of values.
# mypy: ignore-errors

import enum

import numba
import numpy as np
from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils

from crp import _core
from crp._core import ffi, lib
from crp.errors import RestaurantFull
from crp.handle import Handle

_ASK = "crp_handle_ask"
_MESSAGE_BYTES = ffi.sizeof("crp_error")
_NOTHING = np.zeros(0)

# Compiled code cannot read `lib`.
_INVALID, _FULL, _NO_TABLE = lib.CRP_INVALID, lib.CRP_FULL, lib.CRP_NO_TABLE
_Request = enum.IntEnum(
    "_Request",
    {
        name.removeprefix("CRP_ASK_"): value
        for name, value in ffi.typeof("crp_request").relements.items()
    },
)

binding.add_symbol(_ASK, int(ffi.cast("uintptr_t", ffi.addressof(lib, _ASK))))


class HandleType(types.Type):
    """Its name is part of a cache's key, so another version of crp compiles afresh."""

    def __init__(self):
        super().__init__(f"crp.Handle({_core.VERSION})")


_HANDLE = HandleType()
extending.typeof_impl.register(Handle, lambda value, context: _HANDLE)


@extending.register_model(HandleType)
class _Model(extending.models.StructModel):
    def __init__(self, manager, handle_type):
        super().__init__(manager, handle_type, [("address", types.intp), ("serial", types.int64)])


@extending.unbox(HandleType)
def _unbox(handle_type, handle, c):
    native = cgutils.create_struct_proxy(handle_type)(c.context, c.builder)
    for name, field_type in [("address", types.intp), ("serial", types.int64)]:
        field = c.pyapi.object_getattr_string(handle, f"_{name}")
        setattr(native, name, c.unbox(field_type, field).value)
        c.pyapi.decref(field)
    return extending.NativeValue(native._getvalue(), is_error=c.pyapi.c_api_error())


@numba.njit
def _raise(status, error):
    message = ""
    for byte in numba.carray(error, _MESSAGE_BYTES):
        if byte == 0:
            break
        message += chr(byte)
    if status == _INVALID:
        raise ValueError(message)
    if status == _FULL:
        raise RestaurantFull(message)
    if status == _NO_TABLE:
        raise IndexError(message)
    raise MemoryError(message)


@extending.intrinsic
def _call(typing_context, handle, request, number, log_liks):
    """The C function's status, its answer, and its message, which is on the caller's stack."""

    def generate(context, builder, signature, values):
        handle, request, number, log_liks = values
        answer = cgutils.alloca_once(builder, ir.IntType(64))
        error = cgutils.alloca_once(builder, ir.IntType(8), _MESSAGE_BYTES)
        data = context.make_array(signature.args[3])(context, builder, log_liks).data
        arguments = [*cgutils.unpack_tuple(builder, handle), request, number, data, answer, error]
        prototype = ir.FunctionType(ir.IntType(32), [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(builder.module, prototype, _ASK)
        status = builder.call(function, arguments)
        return context.make_tuple(builder, results, [status, builder.load(answer), error])

    results = types.Tuple([types.int32, types.int64, types.CPointer(types.uint8)])
    return results(handle, types.int32, types.int64, log_liks), generate


@extending.register_jitable
def _ask(handle, request, number, log_liks):
    status, answer, error = _call(handle, request.value, number, log_liks)
    if status:
        _raise(status, error)
    return answer


# Each has a function of its own, since caches from different runs tell code apart by its name.


@extending.overload_method(HandleType, "seat")
def _seat(handle):
    return lambda handle: _ask(handle, _Request.SEAT, 0, _NOTHING)


@extending.overload_method(HandleType, "open_table")
def _open_table(handle):
    return lambda handle: _ask(handle, _Request.OPEN_TABLE, 0, _NOTHING)


@extending.overload_attribute(HandleType, "n_tables")
def _n_tables(handle):
    return lambda handle: _ask(handle, _Request.N_TABLES, 0, _NOTHING)


@extending.overload_attribute(HandleType, "width")
def _width(handle):
    return lambda handle: _ask(handle, _Request.WIDTH, 0, _NOTHING)


@extending.overload_method(HandleType, "leave")
def _leave(handle, table):
    if isinstance(table, types.Integer):
        return lambda handle, table: _ask(handle, _Request.LEAVE, table, _NOTHING)


@extending.overload_method(HandleType, "size")
def _size(handle, table):
    if isinstance(table, types.Integer):
        return lambda handle, table: _ask(handle, _Request.SIZE, table, _NOTHING)


@extending.overload_method(HandleType, "seat_at")
def _seat_at(handle, table):
    def seat_at(handle, table):
        _ask(handle, _Request.SEAT_AT, table, _NOTHING)

    return seat_at if isinstance(table, types.Integer) else None


@extending.overload_method(HandleType, "seat_given")
def _seat_given(handle, log_liks):
    is_row = isinstance(log_liks, types.Array) and log_liks.ndim == 1
    if not is_row or not isinstance(log_liks.dtype, (types.Float, types.Integer)):
        return None
    if log_liks.dtype == types.float64 and log_liks.layout == "C" and log_liks.aligned:
        return lambda handle, log_liks: _ask(handle, _Request.SEAT_GIVEN, len(log_liks), log_liks)
    return lambda handle, log_liks: handle.seat_given(log_liks.astype(np.float64))
