"""A kernel that calls another calls its machine code, so that each is compiled once.

The address is in a variable that is set when the caller is loaded. So the caller can be compiled
first, or in another process, and what it returns is taken from its annotation.
"""

import ctypes
from typing import Any, NamedTuple

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate
from numba.extending import lower_builtin

_RESULTS = {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}
_addresses: dict[str, ctypes.c_void_p] = {}


class Call(NamedTuple):
    kernel: Any
    kinds: tuple[Any, ...]  # of the arguments

    @property
    def result(self) -> Any:
        return _RESULTS[self.kernel.py_func.__annotations__["return"]]

    def variable(self) -> str:
        """Its name, which LLVM knows from now on."""
        name = f"{self.kernel.__module__}.{self.kernel.__name__}{self.kinds}"
        llvm.add_symbol(name, ctypes.addressof(_addresses.setdefault(name, ctypes.c_void_p())))
        return name

    def connect(self) -> None:
        """Load or compile the kernel that is called."""
        self.kernel.compile(self.kinds)
        code = self.kernel.overloads[self.kinds]
        if types.unliteral(code.signature.return_type) != self.result:
            raise TypeError(f"{self.kernel.__name__} returns {code.signature.return_type}")
        address = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)
        _addresses[self.variable()].value = address


def plain(kinds: Any) -> tuple[Any, ...]:
    """numba would compile a function anew for each width of integer and each constant.

    LLVM makes use of both anyway, so it is compiled for one: that halves the time.
    """
    return tuple(
        types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind) for kind in kinds
    )


def callee_type(kernel: Any) -> Any:
    """What numba is to take a kernel for in the code of another."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = kernel

        def generic(self, kinds: Any, _: Any) -> Any:
            call = Call(kernel, plain(kinds))
            return call.result(*call.kinds)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        call, convention = Call(kernel, signature.args), context.call_conv
        context.active_code_library.calls.append(call)
        layout = convention.get_function_type(call.result, call.kinds).as_pointer()
        name, module = call.variable(), builder.module
        address = builder.load(module.globals.get(name) or ir.GlobalVariable(module, layout, name))
        status, value = convention.call_function(
            builder, address, call.result, call.kinds, arguments
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return value

    lower_builtin(kernel, types.VarArg(types.Any))(emit)
    return types.Function(Template)
