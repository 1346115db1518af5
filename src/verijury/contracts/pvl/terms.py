"""Types, names and expressions in Viper."""

import re
from collections.abc import Iterator, Sequence

from verijury.contracts.pvl.arrays import NAMES, DomainArrays
from verijury.contracts.pvl.tree import ARRAY, BOOL, INT, QUANTIFIERS, Node, Routine, Type, Variable
from verijury.contracts.viper.words import KEYWORDS
from verijury.core.spelling import Namer

_OPTIONS = ("Option", "no_value", "some", "value_of")
#: Its variables, whose names no declaration may have.
_IN_THE_PRELUDE = "aijrox"
#: What Viper's own files for `decreases` declare.
OF_MEASURES = (
    *("T", "arg1", "arg2", "int1", "int2", "bounded", "decreasing"),
    *("WellFoundedOrder", "IntWellFoundedOrder", "integer_ax_dec", "integer_ax_bound"),
)
_SIMPLE = {
    "int": "Int",
    "boolean": "Bool",
    ARRAY: "Array",
    "seq": "Seq",
    "set": "Set",
    "bag": "Multiset",
    "option": "Option",
}
_WORDS = {"true": "true", "false": "false", "none": "none", "write": "write", "read": "wildcard"}
_ON_SETS = {"+": "union", "-": "setminus", "*": "intersection"}
_LEVELS = {
    "?:": 0,
    "<==>": 1,
    "==>": 1,
    "||": 2,
    "&&": 3,
    "**": 3,
    "==": 4,
    "!=": 4,
    "<": 4,
    "<=": 4,
    ">": 4,
    ">=": 4,
    "in": 4,
}
_LEVELS |= {"+": 5, "-": 5, "*": 6, "/": 6, "%": 6, "\\": 6, "whole": 6, "!": 7, "negative": 7}
_SIGNS = {"**": "&&", "/": "\\", "\\": "/"}
_ATOM = 8
_TRIGGERS = {"variable", "number", "apply", "cell", "row", "index", "field", "in", "size", "length", "old"}


class Terms:
    """It notes which declarations the terms need."""

    def __init__(self, arrays: DomainArrays, imported: Sequence[str]) -> None:
        self.arrays, self._reserved = arrays, [*KEYWORDS, *NAMES.split(), *_OPTIONS, *imported]
        self._globals = Namer([*self._reserved, *_IN_THE_PRELUDE])
        self.cell_fields: dict[str, str] = {}
        self.getters: dict[str, str] = {}
        self.updaters: dict[str, str] = {}
        self.used: set[str] = set()
        self.dropped_triggers: list[Node] = []
        self._names: dict[object, str] = {}
        self._locals, self._local_names = self._globals, self._names

    def declare(self, key: object, name: str) -> str:
        """A global name."""
        return self._names.setdefault(key, self._globals(name))

    def enter(self, routine: Routine | None) -> None:
        self._locals = Namer([*self._reserved, *self._names.values()])
        self._local_names = {routine.result: "result"} if routine and routine.kind == "function" else {}

    def name(self, key: Variable | Routine | tuple[str, str]) -> str:
        if key not in self._names and key not in self._local_names:
            word = key[1] if isinstance(key, tuple) else key.name
            self._local_names[key] = self._locals("res" if word == "result" else word)
        return self._names.get(key) or self._local_names[key]

    def formal(self, variable: Variable) -> str:
        return f"{self.name(variable)}: {self.type(variable.type)}"

    def type(self, own: Type) -> str:
        self.used |= {own.name, *["matrix"] * (own.name == own.inner.name == ARRAY)}
        if own.item and own.name != ARRAY:
            return f"{_SIMPLE[own.name]}[{self.type(own.item)}]"
        return "Perm" if own.is_fraction else _SIMPLE.get(own.name, "Ref")

    def _for_type(self, table: dict[str, str], own: Type, ending: str) -> str:
        """A name that no variable has, as those never start with `_`."""
        return table.setdefault(spelled := self.type(own), "_" + re.sub(r"\W+", "_", spelled).strip("_") + ending)

    def text(self, node: Node, lowest: int = 0) -> str:
        """In brackets, if it binds more loosely than the level `lowest`."""
        while node.op == "trigger":
            node = node.args[0]
        return f"({self._bare(node)})" if _LEVELS.get(node.op, _ATOM) < lowest else self._bare(node)

    def _listed(self, nodes: tuple[Node, ...]) -> str:
        return ", ".join(map(self.text, nodes))

    def _bare(self, node: Node) -> str:
        op, args, text = node.op, node.args, self.text
        if op in _WORDS or op in ("number", "variable"):
            return _WORDS.get(op) or (str(node.ref) if op == "number" else self.name(node.ref))
        if op in _LEVELS:
            return self._operator(node)
        if op in (*QUANTIFIERS, "let"):
            return f"({self._binder(node)})"
        if op in ("length", "row", "cell"):
            self.type(args[0].type)
            place = self.arrays.term(node, text)
            return f"{place}.{self._for_type(self.cell_fields, node.type, '_item')}" if op == "cell" else place
        if op in ("apply", "instance"):
            return f"{self.name(node.ref)}({self._listed(args)})"
        if op == "access":
            amount = "" if args[1].op == "write" else f", {self._amount(args[1])}"
            return f"acc({text(args[0])}{amount})"
        if op in ("\\array", "\\matrix"):
            self.type(args[0].type)
            lengths = [text(arg, 5) for arg in args[1:]]
            return f"({self.arrays.shape(text(args[0], 5), lengths, lambda: self.name(Variable('k', INT, 'bound')))})"
        return self._other(node)

    def _other(self, node: Node) -> str:
        op, args, text = node.op, node.args, self.text
        if op == "null":
            return "no_array()" if self.type(node.type) == "Array" else "null"
        if op == "None":
            return f"(no_value(): {self.type(node.type)})"
        if op == "Some":
            return f"(some({text(args[0])}): {self.type(node.type)})"
        if op == "get":
            return f"{self._for_type(self.getters, node.type, '_get')}({text(args[0])})"
        if op == "collection":
            return f"{_SIMPLE[node.type.name]}({self._listed(args)})" if args else f"{self.type(node.type)}()"
        if op == "old":
            return f"old{f'[{self.name((str(), node.ref))}]' if node.ref else ''}({text(args[0])})"
        if op == "asserting":
            return f"(asserting ({text(args[0])}) in {text(args[1])})"
        if op == "unfolding":
            return f"(unfolding {text(args[0])} in {text(args[1])})"
        if op in ("size", "perm"):
            return f"|{text(args[0], _ATOM)}|" if op == "size" else f"perm({text(args[0])})"
        if op == "field":
            return f"{text(args[0], _ATOM)}.{self.name(node.ref)}"
        if op == "update":
            return f"{self._for_type(self.updaters, node.type.inner, '_update')}({self._listed(args)})"
        inner = {"index": "", "slice": " .. "}[op].join("" if a.op == "nothing" else text(a) for a in args[1:])
        return f"{text(args[0], _ATOM)}[{inner.strip()}]"

    def _amount(self, node: Node) -> str:
        """Elsewhere, Viper might take `1/2` for a quotient of integers."""
        leaves = [one for one in node.below() if one.op != "whole"]
        if [one.op for one in leaves] == ["\\", "number", "number"] and node.args[1].type == INT:
            return f"{leaves[1].ref}/{leaves[2].ref}"
        return self.text(node)

    def _operator(self, node: Node) -> str:
        op, args, level, own = node.op, node.args, _LEVELS[node.op], node.args[0].type
        if op == "whole":
            return "write" if args[0].ref == 1 else f"{self.text(args[0], level + 1)} * write"
        if op in ("!", "negative"):
            return ("!" if op == "!" else "-") + self.text(args[0], _ATOM)
        if op == "?:":
            return "{} ? {} : {}".format(*(self.text(arg, 1) for arg in args))
        chains = op in ("&&", "**", "||") or (level == 5 and own == INT)
        left, right = self.text(args[0], level + (not chains)), self.text(args[1], level + (op not in ("&&", "**")))
        if own.name in ("set", "bag") and op in ("<", "<=", ">", ">="):
            left, right = (self.text(arg, _ATOM) for arg in (args if op[0] == "<" else args[::-1]))
            return f"({left} subset {right}" + f" && {left} != {right}" * (len(op) == 1) + ")"
        if node.type.name in ("seq", "set", "bag"):
            sign = "++" if own.name == "seq" else _ON_SETS[op]
            return f"({self.text(args[0], _ATOM)} {sign} {self.text(args[1], _ATOM)})"
        return f"{left} {_SIGNS.get(op, op)} {right}"

    def _binder(self, node: Node) -> str:
        first, body = node.args
        if node.op == "let":
            return f"let {self.name(node.ref[0])} == ({self.text(first)}) in {self.text(body)}"
        word, sign = ("exists", "&&") if node.op == "exists" else ("forall", "==>")
        head = f"{word} {', '.join(map(self.formal, node.ref))} ::{''.join(self._triggers(node))}"
        return (
            f"{head} {self.text(body)}"
            if first.op == "true"
            else f"{head} {self.text(first, 3)} {sign} {self.text(body, 3)}"
        )

    def _triggers(self, quantifier: Node) -> Iterator[str]:
        """A set that Viper would reject is left out, and noted."""
        groups: dict[str, dict[Node, Node]] = {}
        inner = {
            one
            for node in quantifier.below()
            if node.op in (*QUANTIFIERS, "let") and node is not quantifier
            for one in node.ref
        }
        for mark in quantifier.below():
            if mark.op == "trigger" and mark.variables & set(quantifier.ref) and not mark.variables & inner:
                groups.setdefault(mark.ref, {})[mark.args[0]] = mark
        for group in groups.values():
            is_valid = all(
                (one.op in _TRIGGERS and one.type != BOOL) or one.op in ("apply", "in", "cell", "index", "field")
                for term in group
                for one in term.below()
            )
            if (
                is_valid
                and all(term.args for term in group)
                and set(quantifier.ref) <= set().union(*(t.variables for t in group))
            ):
                terms = (self.arrays.term(term, self.text) if term.op == "cell" else self.text(term) for term in group)
                yield f" {{ {', '.join(terms)} }}"
            else:
                self.dropped_triggers += group.values()

    def prelude(self) -> Iterator[str]:
        if ARRAY in self.used:
            yield self.arrays.prelude("matrix" in self.used)
        yield from (f"field {name}: {own}\n" for own, name in self.cell_fields.items())
        if "option" in self.used:
            yield _OPTION
        for own, name in self.getters.items():
            yield (
                f"function {name}(o: Option[{own}]): {own}\n"
                f"  requires o != (no_value(): Option[{own}]) // the option may be None\n"
                "  ensures result == value_of(o)\n"
            )
        # Carbon does not check the index of an update.
        for own, name in self.updaters.items():
            yield (
                f"function {name}(a: Seq[{own}], i: Int, x: {own}): Seq[{own}]\n"
                "  requires 0 <= i && i < |a| // the index may be out of bounds\n"
                "  ensures result == a[i := x]\n"
            )


_OPTION = """domain Option[_T] {
  function no_value(): Option[_T]
  function some(x: _T): Option[_T]
  function value_of(o: Option[_T]): _T
  axiom { forall x: _T :: { some(x) } some(x) != (no_value(): Option[_T]) && value_of(some(x)) == x }
  axiom { forall o: Option[_T] :: { value_of(o) } o != (no_value(): Option[_T]) ==> some(value_of(o)) == o }
}
"""
