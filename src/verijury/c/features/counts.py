"""The counted features of a program: one pass over the tokens of what `main` can reach.

The patterns and letters are for shapes, which `shapes.py` explains.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.c.features.calls import recursion_and_depth
from verijury.c.features.loops import Loops
from verijury.c.features.shapes import ARRAY_WRITE, NON_LINEAR, OPERAND, VARIABLE, Code, Letters
from verijury.c.features.variables import Locals, Variables

_CAST = re.compile(r"(?<![FXYZnp])\([TQU][TQUa-zFX*]*\)")
_CALL_OF_AN_UNKNOWN_NAME = re.compile(r"n\((?<![.@]n\()")
_CONDITION = re.compile(r"[IWR]\(")
#: A member that has got the letter of something else with its name.
_MISTAKEN_MEMBER = re.compile(r"([.@])[A-Za-mo-z1]")
_FUNCTION = re.compile("[FXY]")
#: if, while, for, case, `?`, `&&` and `||`.
_DECISIONS = "IWRK?AO"
#: The macro, and what it is after preprocessing.
_ASSERTS = ("assert", "__verijury_assert", "__assert_fail")
#: Each is counted in the shapes of the bodies, in which a cast is `c` and what declares a variable is `t___`.
_PATTERNS = {
    "expressions.additive": rf"[{OPERAND}][-+]",
    "expressions.multiplications": rf"[{OPERAND}]\*",
    "expressions.dereferences": rf"\*(?<![{OPERAND}TQ]\*)|@",
    "expressions.addresses": rf"&(?<![{OPERAND}]&)",
    "expressions.bitwise": rf"[{OPERAND}]&|[|^~]",
    "expressions.pointer_arithmetic": r"[pa][-+#u]|#p",
    "expressions.pointer_comparisons": r"p[e<]",
    "expressions.variable_index": rf"\[[^\]\[{VARIABLE}]*[{VARIABLE}]",
    "expressions.non_linear": NON_LINEAR.pattern,
    "expressions.non_linear_products": r"[vfn\])]\*\(*[vfna]",
    "expressions.float_arithmetic": r"[fd][-+*/um]|[-+*/][fd]",
    "expressions.float_comparisons": r"[fd][<e]|[<e]-?[fd]",
    "statements.array_writes": ARRAY_WRITE.pattern,
    "statements.member_writes": r"[.@][a-z][=um#]",
    "calls.defined": r"F\(",
    "calls.external": r"X\(",
    "calls.inputs": r"Y\(",
    "calls.indirect": r"p\(|[.@][a-z]\(|\*p\)\(",
    "functions.addressed": r"F(?!\()",
}
#: Each is the number of these letters in those shapes.
_LETTERS = {
    "expressions.divisions": "/", "expressions.remainders": "%", "expressions.shifts": "h", "expressions.order": "<",
    "expressions.equality": "e", "expressions.logical": "AO!", "expressions.conditional": "?",
    "expressions.indexing": "[", "expressions.members": ".@", "expressions.increments": "#", "expressions.casts": "c",
    "expressions.sizeof": "Z", "expressions.float_operands": "fd", "constants.integers": "0123456789",
    "constants.large": "456789", "constants.floats": "d", "constants.strings": '"', "statements.all": ";",
    "statements.declarations": "t", "statements.assignments": "=um", "statements.if": "I", "statements.else": "E",
    "statements.switch": "S", "statements.case": "K", "statements.goto": "G", "statements.break": "B",
    "statements.continue": "C", "statements.return": "N",
}  # fmt: skip
#: Functions without a body, by what their standard names say that they do.
_LIBRARY = {
    "calls.allocation": "(?:__builtin_)?(?:[mc]alloc|realloc|alloca)$",
    "calls.free": "free$",
    "calls.exit": "(?:abort|_?exit)$",
    "calls.assume": f"{library.ASSUME}$",
    "calls.float_inputs": f"{library.NONDET}(?:float|double)",
    "calls.small_inputs": f"{library.NONDET}(?:_?[bB]ool|u?char)",
    "threads.created": "(?:pthread|thrd)_create$",
    "threads.joined": "(?:pthread|thrd)_join$",
    "threads.locks": "pthread_(?:mutex|rwlock|spin|cond)|mtx_|cnd_|sem_",
    "threads.atomic": f"{library.ATOMIC}|__sync_|__atomic_",
}
_MEMORY_FUNCTIONS = {name for name in library.WRITING | library.READING if name.startswith(("mem", "str"))}
#: The assignments that compute too.
_COMPOUND = {
    "additive": "+= -=", "multiplications": "*=", "divisions": "/=", "remainders": "%=", "shifts": "<<= >>=",
    "bitwise": "&= |= ^=",
}  # fmt: skip
#: These are also given for each token, so that programs of one kind look alike whatever their size.
_DENSITIES = (
    "expressions.additive", "expressions.dereferences", "expressions.bitwise", "expressions.indexing",
    "expressions.non_linear", "expressions.float_operands", "expressions.logical", "statements.assignments",
    "statements.if", "calls.defined", "calls.inputs", "loops.all", "global.all", "local.all",
)  # fmt: skip


def count_features(program: Program) -> dict[str, float]:
    reader = _Reader(program)
    shape = _CAST.sub("c", "".join(reader.bodies))
    features = {
        **_of_declarations(program, reader),
        **_of_code(program, reader, shape),
        **{f"loops.{name}": count for name, count in reader.loops.totals().items()},
        **_of_library(reader),
        **_of_functions(reader),
    }
    features |= {f"density.{name}": features[name] / max(1, len(shape)) for name in _DENSITIES}
    return {name: round(features[name], 6) for name in sorted(features)}


class _Reader:
    """Reads the live items in order, as a declaration changes the letter of its name from there on."""

    def __init__(self, program: Program) -> None:
        self.error_function = program.error_function
        self.functions = {name: item for name, item in program.functions.items() if name != program.error_function}
        self.letters = Letters()
        self.letters.update(dict.fromkeys(self.functions, "F"))
        externals = {program.error_function, *program.declared_functions} - self.functions.keys()
        self.letters.update({name: _letter_of_external(name) for name in externals})
        self.variables = Variables(self.letters)
        self.loops = Loops()
        #: The shape of each function's body.
        self.bodies: list[str] = []
        #: The number of each function's parameters.
        self.parameters: list[int] = []
        self.callees: dict[str, set[str]] = {name: set() for name in self.functions}
        #: The functions that call the error function themselves.
        self.checkers: list[str] = []
        self._tokens: list[str] = []
        self._named_functions: list[str] = []
        for item in program.live:
            code = Code.of(program.plain, *program.span(item), self.letters)
            if item.body is None:
                self.variables.read_global(code)
            elif (name := item.defined_function) and self.functions.get(name) is item:
                self._read_function(code, name)
        #: How often the bodies have each token.
        self.tokens = Counter(self._tokens)
        #: How often the bodies name each function.
        self.uses = Counter(self._named_functions)

    def _read_function(self, code: Code, name: str) -> None:
        body = _opening_of_body(code)
        declared = self.variables.read_function(code, name, body)
        self._declare_implicitly(code, declared.letters)
        code = code._replace(shape=_shape_with(code, declared))
        self.loops.read(code)
        self.bodies.append(code.shape[body:])
        self.parameters.append(declared.parameters)
        self._tokens += code.tokens[body:]
        named = [code.tokens[function.start()] for function in _FUNCTION.finditer(code.shape, body)]
        self._named_functions += named
        self.callees[name] = {callee for callee in named if callee in self.functions}
        if self.error_function in named:
            self.checkers.append(name)

    def _declare_implicitly(self, code: Code, local_letters: dict[str, str]) -> None:
        """A function that is called without a declaration has no body."""
        if "n(" not in code.shape:
            return
        for call in _CALL_OF_AN_UNKNOWN_NAME.finditer(code.shape):
            name = code.tokens[call.start()]
            if name not in local_letters:
                self.letters[name] = local_letters[name] = _letter_of_external(name)


def _letter_of_external(function: str) -> str:
    return "Y" if function.startswith(library.NONDET) else "X"


def _opening_of_body(code: Code) -> int:
    """The position of the bracket that the last token closes, or 0 if there is none."""
    for opening, closing in reversed(code.closers.items()):
        if closing == len(code.shape) - 1:
            return opening
    return 0


def _shape_with(code: Code, declared: Locals) -> str:
    """A function's shape, with the letters of its own variables and with `t___` for each declaration."""
    letters = list(map(declared.letters.get, code.tokens, code.shape))
    for start, end in declared.heads:
        # Unbalanced brackets may put the end of a head before its start, or beyond the code.
        if length := len(letters[start:end]):
            letters[start:end] = "t".ljust(length, "_")
    if ")*" in code.shape:
        # The parenthesis that ends a condition ends no operand, as in `if (x) *p = 0`.
        for condition in _CONDITION.finditer(code.shape):
            letters[code.closers.get(condition.end() - 1, 0)] = "_"
    return _MISTAKEN_MEMBER.sub(r"\1n", "".join(letters))


def _of_declarations(program: Program, reader: _Reader) -> dict[str, float]:
    variables = reader.variables.totals()
    members = [member for record in program.records for member in record.members]
    return {
        **variables,
        "variables.formal_and_local": variables["parameter.all"] + variables["local.all"],
        "arrays.longest_digits": math.log10(reader.variables.longest_array + 1),
        "types.structs": sum(record.keyword == "struct" for record in program.records),
        "types.unions": sum(record.keyword == "union" for record in program.records),
        "types.members": len(members),
        "types.bit_fields": sum(member.bit_field for member in members),
    }


def _of_code(program: Program, reader: _Reader, shape: str) -> dict[str, float]:
    """Expressions, constants and statements. `shape` is that of all the bodies."""
    features: dict[str, float] = {"size.tokens": len(shape)}
    features |= {name: len(re.findall(pattern, shape)) for name, pattern in _PATTERNS.items()}
    features |= {name: sum(map(shape.count, letters)) for name, letters in _LETTERS.items()}
    for kind, operators in _COMPOUND.items():
        features[f"expressions.{kind}"] += sum(reader.tokens[operator] for operator in operators.split())
    arithmetic = ("additive", "multiplications", "divisions", "remainders")
    features["expressions.arithmetic"] = sum(features[f"expressions.{kind}"] for kind in arithmetic)
    features["constants.largest_digits"] = math.log10(reader.letters.largest + 1)
    features["constants.distinct"] = sum(token[0].isdigit() for token in reader.tokens)
    extensions = (extension for item in reader.functions.values() for extension in program.extensions(item))
    features["statements.asm"] = sum(extension.kind == "asm" for extension in extensions)
    steps = [1 if brace == "{" else -1 for brace in re.findall("[{}]", shape)]
    features["statements.deepest"] = max(accumulate(steps, initial=0))
    return features


def _of_library(reader: _Reader) -> dict[str, float]:
    uses = {name: count for name, count in reader.uses.items() if name not in reader.functions}
    features: dict[str, float] = {}
    for feature, pattern in _LIBRARY.items():
        features[feature] = sum(count for name, count in uses.items() if re.match(pattern, name))
    return features | {
        "calls.memory": sum(count for name, count in uses.items() if library.base_name(name) in _MEMORY_FUNCTIONS),
        "calls.mathematics": sum(count for name, count in uses.items() if name in library.EXACT),
        "functions.external": len(uses),
        "property.check_sites": sum(uses.get(name, 0) for name in (reader.error_function, *_ASSERTS)),
        "property.checking_calls": sum(reader.uses[name] for name in reader.checkers),
    }


def _of_functions(reader: _Reader) -> dict[str, float]:
    """Cyclomatic complexity is one more than the number of decisions."""
    complexities = [1 + sum(map(body.count, _DECISIONS)) for body in reader.bodies]
    recursive, depth = recursion_and_depth(reader.callees)
    return {
        "functions.defined": len(reader.bodies),
        "functions.recursive": recursive,
        "functions.call_depth": depth,
        "functions.longest": max(map(len, reader.bodies), default=0),
        "functions.mean_parameters": _mean(reader.parameters),
        "functions.most_parameters": max(reader.parameters, default=0),
        "cyclomatic.total": sum(complexities),
        "cyclomatic.mean": _mean(complexities),
        "cyclomatic.most": max(complexities, default=0),
    }


def _mean(values: Sequence[int]) -> float:
    return sum(values) / max(1, len(values))
