"""The counted features of a program: one pass over the tokens of what `main` can reach."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.c.features import loops, variables
from verijury.c.features.calls import recursion_and_depth
from verijury.c.features.shapes import OPERAND, VARIABLE, Code, Letters

_CAST = re.compile(r"(?<![FXYZnp])\([TQU][TQUa-zFX*]*\)")
_UNDECLARED, _CONTROL = re.compile(r"n\((?<![.@]n\()"), re.compile(r"[IWR]\(")
_MEMBER, _FUNCTION = re.compile(r"([.@])[A-Za-mo-z1]"), re.compile("[FXY]")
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
    "expressions.non_linear": loops.NON_LINEAR.pattern,
    "expressions.non_linear_products": r"[vfn\])]\*\(*[vfna]",
    "expressions.float_arithmetic": r"[fd][-+*/um]|[-+*/][fd]",
    "expressions.float_comparisons": r"[fd][<e]|[<e]-?[fd]",
    "statements.array_writes": r"\][=um#]",
    "statements.member_writes": r"[.@][a-z][=um#]",
    "calls.defined": r"F\(",
    "calls.external": r"X\(",
    "calls.inputs": r"Y\(",
    "calls.indirect": r"p\(|[.@][a-z]\(|\*p\)\(",
    "functions.addressed": r"F(?!\()",
}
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
_MEMORY = {name for name in library.WRITING | library.READING if name.startswith(("mem", "str"))}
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
    found: dict[str, float] = {"size.tokens": len(shape)}
    declared = reader.variables.totals()
    found |= {name: declared[name] for name in _variable_names()}
    found["variables.formal_and_local"] = declared["parameter.all"] + declared["local.all"]
    found["arrays.longest_digits"] = math.log10(reader.variables.longest_array + 1)
    found |= {f"types.{word}s": sum(one.keyword == word for one in program.records) for word in ("struct", "union")}
    found["types.members"] = sum(len(record.members) for record in program.records)
    found["types.bit_fields"] = sum(member.bit_field for record in program.records for member in record.members)
    found |= {name: len(re.findall(pattern, shape)) for name, pattern in _PATTERNS.items()}
    found |= {name: sum(map(shape.count, letters)) for name, letters in _LETTERS.items()}
    for kind, operators in _COMPOUND.items():
        found[f"expressions.{kind}"] += sum(reader.tokens[word] for word in operators.split())
    arithmetic = ("additive", "multiplications", "divisions", "remainders")
    found["expressions.arithmetic"] = sum(found[f"expressions.{kind}"] for kind in arithmetic)
    found["constants.largest_digits"] = math.log10(reader.largest + 1)
    found["constants.distinct"] = sum(word[0].isdigit() for word in reader.tokens)
    found["statements.asm"] = sum(
        one.kind == "asm" for item in reader.functions.values() for one in program.extensions(item)
    )
    found["statements.deepest"] = max(
        accumulate(map({"{": 1, "}": -1}.__getitem__, re.findall("[{}]", shape)), initial=0)
    )
    found |= {f"loops.{name}": count for name, count in reader.loops.totals().items()}
    found |= _of_library(reader) | _of_functions(reader)
    found |= {f"density.{name}": found[name] / max(1, len(shape)) for name in _DENSITIES}
    return {name: round(found[name], 6) for name in sorted(found)}


class _Reader:
    """`bodies` are the shapes of the functions, `tokens` counts what is in them, and `uses` the functions."""

    def __init__(self, program: Program) -> None:
        letters = Letters()
        self.error_function = program.error_function
        self.functions = {name: item for name, item in program.functions.items() if name != program.error_function}
        declared = (d.name for item in program.live if not item.typedef for d in item.declarators if d.function)
        externals = {program.error_function, *declared} - self.functions.keys()
        letters.update(dict.fromkeys(self.functions, "F"))
        letters.update({name: "Y" if name.startswith(library.NONDET) else "X" for name in externals})
        self.variables, self.loops = variables.Variables(letters), loops.Loops()
        self.bodies: list[str] = []
        self._words: list[str] = []
        self._named: list[str] = []
        self.callees: dict[str, set[str]] = {name: set() for name in self.functions}
        self.parameters: list[int] = []
        #: The functions that call the error function themselves.
        self.checkers: list[str] = []
        for item in program.live:
            code = Code.of(program.plain, *program.span(item), letters)
            if item.body is None:
                self.variables.read_global(code)
            elif item.declarators and self.functions.get(item.declarators[0].name) is item:
                self._read_function(code, item.declarators[0].name, letters)
        self.largest = letters.largest
        self.tokens, self.uses = Counter(self._words), Counter(self._named)

    def _read_function(self, code: Code, name: str, letters: Letters) -> None:
        body = next((opening for opening, end in reversed(code.closers.items()) if end == len(code.shape) - 1), 0)
        own, parameters = self.variables.read_function(code, name, body)
        # A function that is called without a declaration is one without a body.
        for call in _UNDECLARED.finditer(code.shape) if "n(" in code.shape else ():
            if (word := code.tokens[call.start()]) not in own:
                letters[word] = own[word] = "Y" if word.startswith(library.NONDET) else "X"
        marks = list(map(own.get, code.tokens, code.shape))
        for start, end in self.variables.heads:
            marks[start:end] = "t".ljust(end - start, "_")[: len(marks[start:end])]
        # The parenthesis that ends a condition ends no operand, as in `if (x) *p = 0`.
        for head in _CONTROL.finditer(code.shape) if ")*" in code.shape else ():
            marks[code.closers.get(head.end() - 1, 0)] = "_"
        code = code._replace(shape=_MEMBER.sub(r"\1n", "".join(marks)))
        self.loops.read(code)
        self.bodies.append(code.shape[body:])
        self._words += code.tokens[body:]
        named = [code.tokens[found.start()] for found in _FUNCTION.finditer(code.shape, body)]
        self._named += named
        self.callees[name] = {callee for callee in named if callee in self.functions}
        self.parameters.append(parameters)
        self.checkers += [name] if self.error_function in named else []


def _variable_names() -> Iterator[str]:
    forms = {
        "scalar": variables.SCALARS,
        "aggregate": ("struct", "union"),
        "array": variables.ELEMENTS,
        "pointer": variables.TARGETS,
    }
    for scope in variables.SCOPES:
        yield from (f"{scope}.all", f"{scope}.unsigned")
        for form, bases in forms.items():
            yield from [f"{scope}.{form}"] if (scope, form) != ("parameter", "array") else []
            yield from (f"{scope}.{form}.{base}" for base in bases if scope != "parameter")
    yield from ("arrays.variable_length", "arrays.multidimensional")


def _of_library(reader: _Reader) -> dict[str, float]:
    uses = {name: count for name, count in reader.uses.items() if name not in reader.functions}
    found: dict[str, float] = {
        feature: sum(count for name, count in uses.items() if re.match(pattern, name))
        for feature, pattern in _LIBRARY.items()
    }
    found["calls.memory"] = sum(count for name, count in uses.items() if library.base_name(name) in _MEMORY)
    found["functions.external"] = len(uses)
    found["calls.mathematics"] = sum(count for name, count in uses.items() if name in library.EXACT)
    found["property.check_sites"] = sum(uses.get(name, 0) for name in (reader.error_function, *_ASSERTS))
    found["property.checking_calls"] = sum(reader.uses[name] for name in reader.checkers)
    return found


def _of_functions(reader: _Reader) -> dict[str, float]:
    """Cyclomatic complexity is one more than the number of decisions."""
    paths = [1 + sum(map(body.count, "IWRK?AO")) for body in reader.bodies]
    recursive, depth = recursion_and_depth(reader.callees)
    return {
        "functions.defined": len(reader.bodies),
        "functions.recursive": recursive,
        "functions.call_depth": depth,
        "functions.longest": max(map(len, reader.bodies), default=0),
        "functions.mean_parameters": _mean(reader.parameters),
        "functions.most_parameters": max(reader.parameters, default=0),
        "cyclomatic.total": sum(paths),
        "cyclomatic.mean": _mean(paths),
        "cyclomatic.most": max(paths, default=0),
    }


def _mean(values: Sequence[int]) -> float:
    return sum(values) / max(1, len(values))
