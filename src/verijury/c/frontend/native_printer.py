"""Core C for GCC, which confirms the alarms that the program's own text cannot show."""

from verijury.c.analysis import library
from verijury.c.frontend.names import name_for_provers
from verijury.c.frontend.printer import POSTFIX, Printer
from verijury.c.frontend.tree import Binary, Expr, Function, Unary
from verijury.c.frontend.types import Integer

_MAY_FAIL = frozenset({"+", "-", "*", "/", "%", "<<", ">>"})
#: These take a `va_list`, which core C lays out in its own way, or jump past its bookkeeping.
_NOT_LINKED = frozenset({"vprintf", "vfprintf", "vsprintf", "vsnprintf", "setjmp", "_setjmp", "__sigsetjmp"})


class NativePrinter(Printer):
    def _name_of(self, function: Function) -> str:
        if function.body is not None:
            return self._globals.reserve(name_for_provers(function))
        if function.name == "alloca":
            function.name = "__builtin_alloca"
        is_linked = library.base_name(function.name) not in _NOT_LINKED
        return self._globals.reserve(function.name if is_linked else f"unlinked_{function.name}")

    def _spelled(self, expression: Expr) -> tuple[str, int]:
        """Even at -O0, GCC simplifies `x + 1 - 1` and `x / x`. It does not look into variables."""
        match expression:
            case Binary(Integer() as type, operator, left, right) if self._is_in_a_body and operator in _MAY_FAIL:
                first, second = self._kept("__vj_left", left), self._kept("__vj_right", right)
                result = self._types.declaration(type, "__vj_value")
                return f"({{ {first} {second} {result} = __vj_left {operator} __vj_right; __vj_value; }})", POSTFIX
            case Unary(Integer() as type, "-", operand) if self._is_in_a_body:
                result = self._types.declaration(type, "__vj_value")
                return f"({{ {self._kept('__vj_right', operand)} {result} = -__vj_right; __vj_value; }})", POSTFIX
        return super()._spelled(expression)

    def _kept(self, name: str, value: Expr) -> str:
        return f"{self._types.declaration(value.type, name)} = {self._expression(value)};"
