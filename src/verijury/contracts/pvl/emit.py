"""Writing a program that has been through all passes as Viper, a conjunct to a line."""

import re
from collections.abc import Sequence

from verijury.contracts.cursor import Source
from verijury.contracts.listing import SATISFIABLE, Listing, Origin
from verijury.contracts.pvl.arrays import DomainArrays
from verijury.contracts.pvl.check import default_value
from verijury.contracts.pvl.terms import OF_MEASURES, Terms
from verijury.contracts.pvl.tree import (
    ARRAY,
    BOOL,
    INT,
    Node,
    Program,
    Routine,
    Type,
    Variable,
    conjuncts,
    joined,
    number,
    operation,
    use,
)  # fmt: skip

_ROLES = {
    "assert": "the assertion",
    "exhale": "what is exhaled,",
    "inhale": "what is inhaled,",
    "assume": "the assumption",
}
_END = ("end", "end")


def emit(program: Program, source: Source, arrays: DomainArrays) -> Listing:
    """Raises `Undecided` if the arrays cannot be encoded in that way."""
    return _Emitter(program, source, arrays).listing()


class _Emitter:
    def __init__(self, program: Program, source: Source, arrays: DomainArrays) -> None:
        self._program, self._source = program, source
        self._lines: list[tuple[str, Origin | None]] = []
        self._allocators: dict[tuple[Type, int], str] = {}
        self._depth = 0
        #: Then what the encoding adds must be known to terminate.
        self._measures = any(node.op == "decreases" for node in program.nodes())
        self._terms = Terms(arrays, OF_MEASURES * self._measures)

    def listing(self) -> Listing:
        program, terms = self._program, self._terms
        called = {node.ref for node in program.nodes() if node.op in ("invoke", "instance")}
        routines = [one for one in program.routines if one.span != (0, 0) or one in called]
        members: list[Variable | Routine] = [*program.fields, *routines]
        for one in members:
            terms.declare(one, f"{one.owner}_{one.name}" if one.owner else one.name)
        for field in program.fields:
            self._put(f"field {terms.formal(field)}")
        for routine in routines:
            self._routine(routine)
        for (own, count), name in self._allocators.items():
            self._allocator(name, own, count)
        own_lines, self._lines = self._lines, []
        prelude = "\n".join([*["import <decreases/int.vpr>\n"] * self._measures, *terms.prelude()])
        for line in (
            re.sub(r"(?m)^(function .*)$", r"\1\n  decreases", prelude) if self._measures else prelude
        ).splitlines():
            self._lines.append((line, Origin(None, line.partition("// ")[2]) if "// " in line else None))
        lines = self._lines + own_lines
        dropped = (
            f"the trigger on line {self._source.line(one.span[0])} is not valid, and is left out"
            for one in terms.dropped_triggers
        )
        return Listing(
            "".join(f"{text}\n" for text, _ in lines),
            tuple(origin for _, origin in lines),
            tuple(dict.fromkeys(dropped)),
        )

    def _put(self, text: str, node: Node | None = None, role: str = "") -> None:
        self._depth -= text.startswith("}")
        has_place = node and node.span != (0, 0)
        origin = (
            Origin(self._source.line(node.span[0]), f"{role} {self._source.quoted(node.span)}".strip())
            if node and has_place
            else None
        )
        self._lines.append(
            ("  " * self._depth + text if text else "", origin or (Origin(None, role) if role else None))
        )
        self._depth += text.partition(" // ")[0].endswith("{")

    def _clause(self, keyword: str, node: Node, role: str, joiner: str = "") -> None:
        for nth, part in enumerate(conjuncts(node)):
            text = self._terms.text(part, 3 if joiner and node.op in ("&&", "**") else 0)
            self._put(f"{joiner if nth and joiner else keyword} {text}".removeprefix(" " * (not keyword)), part, role)

    def _measure(self, clause: Node, indent: str = "  ") -> None:
        self._put(f"{indent}decreases {', '.join(map(self._terms.text, clause.args))}".rstrip(), clause, "the measure")

    def _routine(self, routine: Routine) -> None:
        terms, at, body = self._terms, Node("list", (), routine.span), routine.body
        terms.enter(routine)
        head = f"{terms.name(routine)}({', '.join(map(terms.formal, routine.inputs))})"
        present = f"{terms.name(routine.this)} != null" if routine.this else ""
        self._put("")
        if routine.kind == "predicate":
            self._put(f"predicate {head}{' {' * bool(body)}", at)
            if body:
                this = (
                    [operation("!=", use(routine.this, at), at.new("null", type=routine.this.type))]
                    if routine.this
                    else []
                )
                self._clause("", joined([*this, body], at), f"in the predicate {routine.name},", "&&")
                self._put("}")
            return
        if routine.kind == "function":
            self._put(f"function {head}: {terms.type(routine.result.type)}", at)
        else:
            outputs = ", ".join(map(terms.formal, routine.outputs))
            self._put(f"method {head}" + f" returns ({outputs})" * bool(outputs), at)
        if present and routine.kind != "constructor":
            self._put(f"  requires {present}", role="the receiver may be null")
        for keyword in ("requires", "ensures"):
            if present and (keyword, routine.kind) == ("ensures", "constructor"):
                self._put(f"  ensures {present}")
            for clause in (one for one in routine.clauses if one.op in (keyword, "context_everywhere")):
                role = clause.role or f"the {'pre' if keyword == 'requires' else 'post'}condition"
                self._clause(f"  {keyword}", clause.args[0], role)
        for clause in (one for one in routine.clauses if one.op == "decreases"):
            self._measure(clause)
        if routine.span == (0, 0) and routine.kind == "constructor" and self._measures:
            self._put("  decreases")
        if body:
            self._put("{")
            self._put(terms.text(body), body) if routine.kind == "function" else self._body(routine, body, at)
            self._put("}")

    def _body(self, routine: Routine, body: Node, at: Node) -> None:
        terms = self._terms
        required = [
            part
            for one in routine.clauses
            if one.op in ("requires", "context_everywhere")
            for part in conjuncts(one.args[0])
        ]
        if required and all(part.op != "false" for part in required):
            self._put("refute false // The precondition can be met.", at, SATISFIABLE)
        if routine.kind == "constructor" and routine.this:
            fields = [field for field in self._program.fields if field.owner == routine.owner]
            self._put(f"{(this := terms.name(routine.this))} := new({', '.join(map(terms.name, fields))})", at)
            for field in fields:
                self._put(f"{this}.{terms.name(field)} := {terms.text(default_value(field.type, at))}", at)
        statements = body.args[:-1] if body.args and body.args[-1].op == "return" else body.args
        self._statements(statements)
        if any(statement.has("return") for statement in statements):
            self._put(f"label {terms.name(_END)}")

    def _statements(self, statements: Sequence[Node]) -> None:
        for node in statements:
            if node.op in ("block", "isolated", "if", "while"):
                self._compound(node)
            elif node.op in _ROLES:
                self._clause(node.op.replace("assume", "inhale"), node.args[0], node.role or _ROLES[node.op], "  &&")
            else:
                self._put(self._simple(node), node)

    def _simple(self, node: Node) -> str:
        op, args, terms = node.op, node.args, self._terms
        if op == "declare":
            return f"var {terms.formal(node.ref)}" + (f" := {terms.text(args[0])}" if args else "")
        if op == "assign":
            return f"{terms.text(args[0])} := {terms.text(args[1])}"
        if op in ("return", "goto", "label"):
            return f"goto {terms.name(_END)}" if op == "return" else f"{op} {terms.name(('', node.ref))}"
        if op != "call":
            return f"{op} {terms.text(args[0])}"
        call, *targets = args
        key = (call.type, len(call.args))
        name = (
            terms.name(call.ref)
            if call.op == "invoke"
            else self._allocators.setdefault(key, f"_new_array_{len(self._allocators) + 1}")
        )
        return (
            f"{', '.join(map(terms.text, targets))} := " * bool(targets)
            + f"{name}({', '.join(map(terms.text, call.args))})"
        )

    def _compound(self, node: Node) -> None:
        op, args, terms = node.op, node.args, self._terms
        if op == "block":
            self._statements(args)
            return
        if op == "isolated":
            # The body of a loop has only the permissions of its invariants.
            self._put(f"var {(flag := terms.name(Variable('apart', BOOL, 'local')))}: Bool")
            role = re.sub(r"[^ -~]", "", node.role).strip()
            self._put(f"while ({flag}){' decreases 0' * self._measures} {{ // {role}, with no other permission")
            self._statements(args)
            self._put("inhale false")
        elif op == "if":
            self._put(f"if ({terms.text(args[0])}) {{", args[0], "the condition")
            self._statements(args[1].args)
            if args[2].args:
                self._put("} else {")
                self._statements(args[2].args)
        else:
            self._put(f"while ({terms.text(args[0])})", args[0], "the condition")
            for clause in args[2:]:
                self._measure(clause) if clause.op == "decreases" else self._clause(
                    "  invariant", clause.args[0], "the loop invariant"
                )
            self._put("{")
            self._statements(args[1].args)
        self._put("}")

    def _allocator(self, name: str, own: Type, count: int) -> None:
        terms, at = self._terms, Node("list")
        terms.enter(None)
        lengths, indices = ([Variable(word, INT, "bound") for _ in range(count)] for word in "nk")
        place = array = use(Variable("made", own, "local"), at)
        for index in indices:
            item = place.type.inner
            place = at.new("row" if item.name == ARRAY else "cell", place, use(index, at), type=item)
        pairs = zip(indices, lengths, strict=True)
        guard = joined(
            (
                t
                for k, n in pairs
                for t in (operation("<=", number(0, at), use(k, at)), operation("<", use(k, at), use(n, at)))
            ),
            at,
        )
        self._put("")
        self._put(f"method {name}({', '.join(map(terms.formal, lengths))}) returns ({terms.formal(array.ref)})")
        for length in lengths:
            self._put(f"  requires 0 <= {terms.name(length)}", role="the length may be negative")
        shape = at.new("\\matrix", array, *(use(length, at) for length in lengths))
        self._put(f"  ensures {terms.text(shape)}")
        for fact in (at.new("access", place, at.new("write")), operation("==", place, default_value(place.type, at))):
            self._put(f"  ensures {terms.text(at.new('forall', guard, fact, ref=tuple(indices)))}")
        if self._measures:
            self._put("  decreases")
