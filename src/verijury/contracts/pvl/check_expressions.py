"""Resolving the names in expressions, and giving each its type."""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from verijury.contracts.cursor import Mistake, unsupported
from verijury.contracts.pvl.forks import SUFFIX
from verijury.contracts.pvl.operators import alike, binary, built_in_member, coerced, collection, typed
from verijury.contracts.pvl.tokens import FEATURES
from verijury.contracts.pvl.tree import (
    ARRAY,
    BOOL,
    INT,
    NONE,
    NULL,
    QUANTIFIERS,
    RATIONAL,
    RESOURCE,
    VOID,
    Node,
    Program,
    Routine,
    Type,
    Variable,
    implied,
    joined,
    number,
    operation,
    use,
)  # fmt: skip
from verijury.core.spelling import nearest

_LEAVES = {"number": INT, "true": BOOL, "false": BOOL, "any": BOOL, "null": NULL, "None": NONE, "nothing": VOID}
_LEAVES |= {"none": RATIONAL, "write": RATIONAL}
_ARITIES = {"Perm": 2, "PointsTo": 3, "Value": 1, "perm": 1, "Some": 1, "\\array": 2, "\\matrix": 3}
#: What an expression may have only in some places.
AMOUNTS = "`perm`, which belongs in statements such as `assert`,"
EFFECTS, OLD, RESULT, THIS, YIELDS = (
    "a call of a method, or `new`,",
    "`\\old`",
    "`\\result`",
    "`this`",
    "what is yielded",
)


class ExpressionChecker:
    def __init__(self, program: Program, routine: Routine) -> None:
        self.program, self.routine = program, routine
        self.scope: ChainMap[str, Variable] = ChainMap()
        self._allowed: frozenset[str] = frozenset()

    @contextmanager
    def allowing(self, *allowed: str) -> Iterator[None]:
        before, self._allowed = self._allowed, frozenset(allowed)
        yield
        self._allowed = before

    @contextmanager
    def declaring(self, *variables: Variable) -> Iterator[None]:
        self.scope = self.scope.new_child()
        for variable in variables:
            self.declare(variable)
        yield
        self.scope = self.scope.parents

    def declare(self, variable: Variable) -> None:
        if variable.span != (0, 0) and self.scope.maps[0].setdefault(variable.name, variable) is not variable:
            raise Mistake(f"{variable.name} is declared already", variable.span)

    def _needs(self, what: str, node: Node) -> None:
        if what not in self._allowed:
            raise Mistake(f"{what} cannot stand here", node.span)

    def value(self, node: Node, wanted: Type) -> Node:
        return coerced(self.typed(node), wanted)

    def pure(self, node: Node, wanted: Type | None = None) -> Node:
        with self.allowing(*self._allowed - {EFFECTS}):
            return self.value(node, wanted) if wanted else self.typed(node)

    def typed(self, node: Node) -> Node:
        op, args = node.op, node.args
        if op in _LEAVES:
            return replace(node, type=_LEAVES[op])
        if op in ("name", "variable", "this", "\\result"):
            return self._named(node)
        if op in (*QUANTIFIERS, "let"):
            return self._binder(node)
        if op in ("call", "construct"):
            return self._call(node)
        if op in ("read", "every"):
            raise Mistake(f"{'`read`' if op == 'read' else '`[*]`'} can stand only directly in `Perm`", node.span)
        if op in ("old", "trigger", "unfolding", "scaled", "?."):
            return self._specification(node)
        return self._operator(node, [self.typed(arg) for arg in args])

    def _operator(self, node: Node, args: list[Node]) -> Node:
        op = node.op
        if op == "member":
            return self._member(node, args[0])
        if op == "!":
            return typed(node, BOOL, coerced(args[0], BOOL))
        if op == "negative":
            return typed(node, RATIONAL, *args) if args[0].type.is_fraction else typed(node, INT, coerced(args[0], INT))
        if op == "?:":
            then, other = alike(args[1], args[2])
            return typed(node, other.type if other.type == RESOURCE else then.type, coerced(args[0], BOOL), then, other)
        if op == "size":
            return typed(node, INT, coerced(args[0], collection(args[0])))
        if op == "index" and args[0].type.name == ARRAY:
            own = args[0].type.inner
            return node.new("row" if own.name == ARRAY else "cell", args[0], coerced(args[1], INT), type=own)
        if op in ("index", "slice", "update"):
            own = collection(args[0], ("seq",))
            wanted = (INT, own.inner if op == "update" else INT)
            rest = [
                arg if arg.op == "nothing" else coerced(arg, kind) for arg, kind in zip(args[1:], wanted, strict=False)
            ]
            return typed(node, own.inner if op == "index" else own, args[0], *rest)
        if op == "collection":
            if not (item := node.ref.item or next((arg.type for arg in args if arg.type not in (NULL, NONE)), None)):
                raise Mistake("the type of the items must be given, as in `[t:int]`", node.span)
            if item in (VOID, RESOURCE):
                raise Mistake(f"there are no values of type {item}", node.span)
            return node.new(op, *(coerced(arg, item) for arg in args), type=Type(node.ref.name, item))
        if op == "allocate":
            self._needs(EFFECTS, node)
            own = node.ref
            for _ in args:
                own = Type(ARRAY, own)
            return node.new(op, *(coerced(arg, INT) for arg in args), type=own)
        return binary(node, *args)

    def _named(self, node: Node) -> Node:
        routine = self.routine
        if node.op == "\\result" and routine.result.type != VOID:
            self._needs(RESULT, node)
            return use(routine.result, node)
        if node.op == "this" and routine.this:
            self._needs(THIS, node)
            return use(routine.this, node)
        if node.op in ("this", "\\result"):
            raise Mistake(f"{routine.name} has no `{node.op}`", node.span)
        if variable := node.ref if node.op == "variable" else self.scope.get(node.ref):
            if variable.kind == "yields":
                self._needs(YIELDS, node)
            return use(variable, node)
        fields = [field.name for field in self.program.fields if field.owner == routine.owner]
        if node.ref in fields:
            return self._member(node, self._named(node.new("this")))
        raise _unknown(node, "is not declared", [*self.scope, *fields])

    def _member(self, node: Node, base: Node) -> Node:
        fields = {field.name: field for field in self.program.fields if Type(field.owner) == base.type}
        if field := fields.get(node.ref):
            return node.new("field", base, type=field.type, ref=field)
        if found := built_in_member(node, base, []):
            return found
        raise _unknown(node, f"is no field of {base.type}", list(fields))

    def _binder(self, node: Node) -> Node:
        if node.op == "let":
            value = self.pure(node.args[0], own := node.ref[0].type)
            if bounds := bounds_of(value, own):
                value = value.new("asserting", joined(bounds, value), value, type=own)
        with self.declaring(*node.ref):
            if node.op == "let":
                body = self.pure(node.args[1])
                return typed(node, body.type, value, body)
            guard, body = (
                self.pure(node.args[0], BOOL),
                self.pure(node.args[1], RESOURCE if node.op == "forall*" else BOOL),
            )
        guard = joined([*(bound for one in node.ref for bound in bounds_of(use(one, node), one.type)), guard], node)
        return node.new(
            "forall" if node.op == "forall*" and body.type == BOOL else node.op,
            guard,
            body,
            type=body.type,
            ref=node.ref,
        )

    def _specification(self, node: Node) -> Node:
        op, args = node.op, node.args
        if op == "scaled":
            return typed(node, RESOURCE, self.pure(args[0], RATIONAL), self.pure(args[1], RESOURCE))
        if op == "?.":
            return implied(
                binary(node.new("!="), self.pure(args[0]), node.new("null", type=NULL)), self.pure(args[1], RESOURCE)
            )
        if op == "old":
            self._needs(OLD, node)
        # In a postcondition, what is yielded can only mean its last value.
        with self.allowing(*self._allowed - {YIELDS if op == "old" and RESULT not in self._allowed else ""}):
            inner = self.pure(args[-1])
        if inner.type in (RESOURCE, VOID, NULL, NONE):
            raise Mistake(f"expected a value, but this is {inner.type}", inner.span)
        return typed(node, inner.type, *[self.foldable(args[0])] if op == "unfolding" else [], inner)

    def foldable(self, node: Node) -> Node:
        instance = core_of(found := self.pure(node, RESOURCE))
        if instance.op != "instance" or not instance.ref.body:
            raise Mistake("expected a predicate that has a body", node.span)
        return found

    def _call(self, node: Node) -> Node:
        receiver, given, *ghosts = node.args
        name, args = node.ref, list(given.args)
        is_static = receiver.op == "name" and receiver.ref in self.program.classes and receiver.ref not in self.scope
        base = None if receiver.op == "nothing" or is_static else self.typed(receiver)
        owners = [base.type.name] if base else [receiver.ref] if is_static else [self.routine.owner, ""]
        name, owners = ("constructor", [name]) if node.op == "construct" else (name, owners)
        known = [one for owner in owners for one in self.program.routines if one.owner == owner]
        known = [one for one in known if (one.kind == "constructor") == (node.op == "construct")]
        named = [one for one in known if one.name == name]
        if routine := next((one for one in named if len(one.parameters) == len(args)), None):
            return self._invocation(node, routine, base, args, ghosts)
        if named or (name in _ARITIES and _ARITIES[name] != len(args)):
            count = len(named[0].parameters) if named else _ARITIES[name]
            raise Mistake(f"{node.ref} takes {count} arguments, not {len(args)}", node.span)
        if not base and name in ("head", "tail") and args:
            base, args = self.typed(args[0]), args[1:]
        if not ghosts and base and (found := built_in_member(node, base, [self.typed(arg) for arg in args])):
            return found
        if not (ghosts or base) and name in _ARITIES:
            return self._built_in(node, args)
        raise _unknown(
            node,
            "is no method, function or predicate" + f" of {base and base.type}" * bool(base),
            [one.name for one in known],
        )

    def _invocation(
        self, node: Node, routine: Routine, base: Node | None, args: list[Node], ghosts: list[Node]
    ) -> Node:
        """The arguments are the routine's `inputs`, and then a node `yielded` for each value that is taken."""
        has_receiver = routine.this is not None and routine.kind != "constructor"
        if has_receiver and not base and (node.args[0].op != "nothing" or routine.owner != self.routine.owner):
            raise Mistake(f"{routine.name} is not static", node.span)
        if base and not has_receiver:
            raise Mistake(f"{routine.name} is static, so it is called on its class", node.span)
        values = [base or self._named(node.new("this"))] if has_receiver else []
        values += [self.value(arg, one.type) for arg, one in zip(args, routine.parameters, strict=True)]
        ghosts = [
            _as_yielded(ghost)
            if ghost.op == "given" and any(one.name == ghost.ref for one in routine.yields)
            else ghost
            for ghost in ghosts
        ]
        given = [ghost for ghost in ghosts if ghost.op == "given"]
        if sorted(ghost.ref for ghost in given) != sorted(one.name for one in routine.given):
            raise Mistake(
                f"{routine.name} must be given {', '.join(one.name for one in routine.given) or 'nothing'}", node.span
            )
        values += [self.pure(next(g for g in given if g.ref == one.name).args[0], one.type) for one in routine.given]
        for ghost in (ghost for ghost in ghosts if ghost.op == "yields"):
            source = next((one for one in routine.yields if ghost.args[0] == Node("name", ref=one.name)), None)
            target = self._named(ghost.new("name", ref=ghost.ref))
            if not source or target.op != "variable" or target.type != source.type or target.ref.kind == "thread":
                raise Mistake(f"expected a local variable, and what {routine.name} yields of the same type", ghost.span)
            values.append(ghost.new("yielded", target, ref=source))
        if routine.kind in ("function", "predicate"):
            return node.new(
                "apply" if routine.kind == "function" else "instance", *values, type=routine.result.type, ref=routine
            )
        self._needs(EFFECTS, node)
        return node.new(
            "invoke",
            *values,
            type=Type(routine.owner) if routine.kind == "constructor" else routine.result.type,
            ref=routine,
        )

    def _built_in(self, node: Node, args: list[Node]) -> Node:
        name = node.ref
        if name == "Some":
            if (item := self.typed(args[0])).type in (VOID, RESOURCE):
                raise Mistake(f"there are no values of type {item.type}", item.span)
            return node.new(name, item, type=Type("option", item.type))
        if name in ("\\array", "\\matrix"):
            array = self.pure(args[0])
            if array.type.name != ARRAY or (name == "\\matrix" and array.type.inner.name != ARRAY):
                raise Mistake(
                    f"expected {'a matrix' if len(args) > 2 else 'an array'}, but this is {array.type}", array.span
                )
            return node.new(name, array, *(self.pure(arg, INT) for arg in args[1:]), type=BOOL)
        if name == "perm":
            self._needs(AMOUNTS, node)
            return node.new(name, self._location(args[0]), type=RATIONAL)
        amount = (
            node.new("read", type=RATIONAL) if name == "Value" or args[1].op == "read" else self.pure(args[1], RATIONAL)
        )
        if args[0].op == "every" and name != "PointsTo":
            index = Variable("i", INT, "bound")
            cell = self._location(args[0].new("index", *args[0].args, node.new("variable", ref=index)))
            ends = (
                operation("<=", number(0, node), cell.args[1]),
                operation("<", cell.args[1], node.new("length", cell.args[0], type=INT)),
            )
            return node.new(
                "forall*",
                joined(ends, node),
                node.new("access", cell, amount, type=RESOURCE),
                type=RESOURCE,
                ref=(index,),
            )
        access = node.new("access", place := self._location(args[0]), amount, type=RESOURCE)
        return (
            joined([access, binary(node.new("=="), place, self.pure(args[2]))], node) if name == "PointsTo" else access
        )

    def _location(self, node: Node) -> Node:
        place = self.pure(node.args[0] if node.op == "trigger" else node)
        if place.op == "row":
            raise unsupported("permissions for the rows of a matrix, which never change", node.span)
        if place.op not in ("field", "cell", "instance"):
            raise Mistake("expected a field, an element of an array or a predicate", node.span)
        return typed(node, place.type, place) if node.op == "trigger" and place.op == "cell" else place


def core_of(resource: Node) -> Node:
    """Without its amounts."""
    while resource.op in ("scaled", "access"):
        resource = resource.args[resource.op == "scaled"]
    return resource


def bounds_of(value: Node, own: Type) -> list[Node]:
    """What `frac` and `zfrac` say of a value."""
    if own.name not in ("frac", "zfrac"):
        return []
    none, write = (value.new(word, type=RATIONAL) for word in ("none", "write"))
    return [operation("<" if own.name == "frac" else "<=", none, value), operation("<=", value, write)]


def _as_yielded(ghost: Node) -> Node:
    """In 2019, `with { out = x; }` passes the variable for what is yielded."""
    if ghost.args[0].op != "name":
        raise Mistake(f"{ghost.ref} is yielded, so it takes a variable", ghost.span)
    return ghost.new("yields", ghost.new("name", ref=ghost.ref), ref=ghost.args[0].ref)


def _unknown(node: Node, what: str, known: list[str]) -> Mistake:
    if node.ref.endswith(SUFFIX):
        return Mistake("expected an object whose class has `run`", node.span)
    if node.ref in FEATURES:
        return unsupported(FEATURES[node.ref], node.span)
    return Mistake(f"{node.ref[:60]!r} {what}{nearest(node.ref, known)}", node.span)
