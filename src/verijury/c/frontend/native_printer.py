"""Core C for GCC, which confirms the alarms that the program's own text cannot show."""

from verijury.c.analysis import library
from verijury.c.frontend.expression_printer import POSTFIX, ExpressionPrinter, Printed
from verijury.c.frontend.names import name_for_provers
from verijury.c.frontend.printer import Printer
from verijury.c.frontend.tree import Binary, Expr, Function, Unary
from verijury.c.frontend.types import Integer

#: The operators whose result on integers may be undefined.
_MAY_FAIL = frozenset({"+", "-", "*", "/", "%", "<<", ">>"})
#: These take a `va_list`, which core C lays out in its own way, or jump past its bookkeeping.
_NOT_LINKED = frozenset({"vprintf", "vfprintf", "vsprintf", "vsnprintf", "setjmp", "_setjmp", "__sigsetjmp"})


class _UnfoldedExpressions(ExpressionPrinter):
    """Even at -O0, GCC simplifies `x + 1 - 1` and `x / x`, and its sanitizer then has nothing to check.

    GCC does not look into variables, so each operand and each result goes through one. A static initial value cannot.
    """

    def _printed(self, expression: Expr) -> Printed:
        match expression:
            case Binary(Integer() as type, operator, left, right) if operator in _MAY_FAIL and not self._is_static:
                declarations = f"{self._kept('__vj_left', left)} {self._kept('__vj_right', right)}"
                return self._computed(type, declarations, f"__vj_left {operator} __vj_right")
            case Unary(Integer() as type, "-", operand) if not self._is_static:
                return self._computed(type, self._kept("__vj_right", operand), "-__vj_right")
        return super()._printed(expression)

    def _kept(self, name: str, value: Expr) -> str:
        return f"{self._types.declaration(value.type, name)} = {self.text(value)};"

    def _computed(self, type: Integer, declarations: str, operation: str) -> Printed:
        result = self._types.declaration(type, "__vj_value")
        return f"({{ {declarations} {result} = {operation}; __vj_value; }})", POSTFIX


class NativePrinter(Printer):
    _expression_printer = _UnfoldedExpressions

    def _name_of(self, function: Function) -> str:
        """A function without a body keeps its name, so that the C library's is linked."""
        if function.body is not None:
            return name_for_provers(function)
        if function.name == "alloca":
            # No library has it. The function itself is renamed, as no prototype is printed for a built-in one.
            function.name = "__builtin_alloca"
        return f"unlinked_{function.name}" if library.base_name(function.name) in _NOT_LINKED else function.name
