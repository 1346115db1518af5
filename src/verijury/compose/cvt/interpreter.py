"""Running a program's statements."""

import difflib
import operator
from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from lark import Token, Tree

from verijury.compose.artifacts import ActorDefinition
from verijury.compose.conditions import Condition
from verijury.compose.cvt.arguments import Arguments, BuiltIn, WrongArgument
from verijury.compose.cvt.conditions import CONDITION_FUNCTIONS, equality
from verijury.compose.cvt.library import FUNCTIONS, create_artifact
from verijury.compose.cvt.syntax import NESTING_LIMIT, Node, error_at, subtrees, unquoted
from verijury.compose.cvt.values import CONSTANTS, Given, answer_in, kind_of, shown
from verijury.compose.limits import Named
from verijury.compose.roles import Role
from verijury.core.actor import Actor, Artifacts
from verijury.core.errors import InputError, UsageError, VerijuryError

#: So many expressions may be evaluated. There is no loop, but functions can call each other exponentially often.
STEP_LIMIT = 200_000
Scope = ChainMap[str, Any]


class Host(Protocol):
    """What the interpreter cannot do by itself."""

    def create(self, role: Role, source: str | ActorDefinition, version: str | None, script: Path) -> Actor: ...
    def execute(self, actor: Actor, artifacts: Artifacts) -> Artifacts: ...
    def print(self, text: str) -> None: ...
    def how_to_set(self, variable: str) -> str: ...


class _Function(NamedTuple):
    """One that the program defines."""

    parameters: list[str]
    body: Node


class _Placed(InputError):
    """An error that already has its place in the program."""


class Interpreter:
    def __init__(self, script: Path, inputs: Mapping[str, str], host: Host) -> None:
        self._script = script
        self._host = host
        self._globals: Scope = ChainMap({name: Given(value) for name, value in inputs.items()}, dict(CONSTANTS))
        self._functions: dict[str, _Function] = {}
        self._built_ins: Mapping[str, BuiltIn] = {
            **FUNCTIONS,
            **CONDITION_FUNCTIONS,
            "ActorFactory.create": self._create_actor,
            "ArtifactFactory.create": self._create_artifact,
            "execute": self._execute,
            "print": self._print,
            "set_actor_name": _renamed,
        }
        self._depth = 0
        self._steps = 0
        #: The last value with a verdict that was printed or returned.
        self.stated: object = None
        #: The last result of `execute`.
        self.executed: Artifacts | None = None
        #: The actor that the program returned, or else assigned last outside a function.
        self.actor: Actor | None = None

    def run(self, program: Node) -> None:
        returned = self._run_block(program, self._globals)
        if answer_in(returned):
            self.stated = returned
        if isinstance(returned, Actor):
            self.actor = returned

    def _run_block(self, block: Node, scope: Scope) -> object:
        """Gives what the block returns, or None. A function may be called above its definition."""
        statements = subtrees(block)
        for statement in statements:
            match statement.data, statement.children:
                case "function", [Token() as name, Tree() as parameters, Tree() as body]:
                    self._functions[str(name)] = _Function(list(map(str, parameters.children)), body)
        for statement in statements:
            match statement.data, statement.children:
                case "effect", [Tree() as expression]:
                    self._value(expression, scope)
                case "result", [Tree() as expression]:
                    return self._value(expression, scope)
                case "assign", [Token() as name, Tree() as expression]:
                    value = scope[str(name)] = self._value(expression, scope)
                    if isinstance(value, Actor) and scope is self._globals:
                        self.actor = value
        return None

    def _value(self, node: Node, scope: Scope) -> object:
        """Evaluate an expression within the limits. An error gets the place of the innermost expression."""
        self._depth += 1
        self._steps += 1
        try:
            if self._depth > NESTING_LIMIT:
                raise UsageError(f"calls are nested deeper than the limit of {NESTING_LIMIT}")
            if self._steps > STEP_LIMIT:
                raise UsageError(f"the program takes more than the limit of {STEP_LIMIT:,} steps")
            # The cases stand here and not in a method of their own, as each level of nesting costs Python's stack.
            match node.data, node.children:
                case "name", [Token() as name]:
                    return self._variable(str(name), scope)
                case "text", [Token() as literal]:
                    return unquoted(literal)
                case "call", _:
                    callee, *arguments = subtrees(node)
                    return self._call(_dotted_name(callee), arguments, scope)
                case "field", [Tree() as holder, Token() as name]:
                    return _field(self._value(holder, scope), str(name))
                case "pair", [Tree() as first, Tree() as second]:
                    return self._value(first, scope), self._value(second, scope)
                case "braces", _:
                    return _set_or_map([self._values(subtrees(item), scope) for item in subtrees(node)])
                case "negated", [Tree() as operand]:
                    return ~self._condition(operand, scope)
                case "conjunction", _:
                    return reduce(operator.and_, [self._condition(operand, scope) for operand in subtrees(node)])
                case "disjunction", _:
                    return reduce(operator.or_, [self._condition(operand, scope) for operand in subtrees(node)])
                case "comparison", [Tree() as left, sign, Tree() as right]:
                    are_equal = equality(self._artifact_name(left), self._artifact_name(right))
                    return are_equal if sign == "==" else ~are_equal
            raise AssertionError(f"the grammar has no expression {node.data}")
        except _Placed:
            raise
        except WrongArgument as error:
            _callee, *arguments = subtrees(node)
            raise self._error_at(arguments[error.index], str(error)) from None
        except VerijuryError as error:
            raise self._error_at(node, str(error)) from None
        finally:
            self._depth -= 1

    def _values(self, nodes: Sequence[Node], scope: Scope) -> list[object]:
        """A comprehension would take one more frame of Python's stack for each level of nesting."""
        values = []
        for node in nodes:
            values.append(self._value(node, scope))
        return values

    def _error_at(self, node: Node, cause: str) -> _Placed:
        return _Placed(*error_at(node, cause, self._script).args)

    def _variable(self, name: str, scope: Scope) -> object:
        if name not in scope:
            raise UsageError(f"{name} is not defined; {_suggestion(name, scope)}{self._host.how_to_set(name)}")
        return scope[name]

    def _condition(self, node: Node, scope: Scope) -> Condition:
        value = self._value(node, scope)
        if not isinstance(value, Condition):
            raise self._error_at(node, f"expected a condition, but this is {kind_of(value)}")
        return value

    def _artifact_name(self, node: Node) -> str:
        """In a condition, a name stands for an artifact and not for a variable."""
        match node.data, node.children:
            case "name", [Token() as name]:
                return str(name)
            case "text", [Token() as literal]:
                return unquoted(literal)
        raise self._error_at(node, "expected the name of an artifact")

    def _call(self, name: str, nodes: Sequence[Node], scope: Scope) -> object:
        """A function of the program's hides a built-in function of the same name."""
        if name not in self._built_ins and name not in self._functions:
            suggestion = _suggestion(name, [*self._built_ins, *self._functions])
            raise UsageError(f"{suggestion}there is no function {name}".strip())
        if name in CONDITION_FUNCTIONS and nodes:
            values = [self._artifact_name(nodes[0]), *self._values(nodes[1:], scope)]
        else:
            values = self._values(nodes, scope)
        arguments = Arguments(name, values, self._script)
        if function := self._functions.get(name):
            arguments.expect(len(function.parameters))
            parameters = dict(zip(function.parameters, values, strict=True))
            return self._run_block(function.body, self._globals.new_child(parameters))
        result = self._built_ins[name](arguments)
        if name == "set_actor_name" and nodes[0].data == "name":
            # In CoVeriTeam it changes the actor. An actor is never changed here, so its variable gets the renamed one.
            assert isinstance(result, Actor)
            scope[str(nodes[0].children[0])] = result
            if self.actor is values[0]:
                self.actor = result
        return result

    def _create_actor(self, arguments: Arguments) -> Actor:
        arguments.expect(2, 3)
        source = arguments.values[1]
        if not isinstance(source, ActorDefinition):
            source = arguments.get(1, str)
        return self._host.create(arguments.get(0, Role), source, arguments.optional(2, str), self._script)

    def _create_artifact(self, arguments: Arguments) -> object:
        """CoVeriTeam makes an actor with either factory, and programs rely on that."""
        if arguments.values and isinstance(arguments.values[0], Role):
            return self._create_actor(arguments)
        return create_artifact(arguments)

    def _execute(self, arguments: Arguments) -> Artifacts:
        arguments.expect(2)
        self.executed = dict(self._host.execute(arguments.actor(0), arguments.get(1, dict)))
        return self.executed

    def _print(self, arguments: Arguments) -> None:
        self._host.print(" ".join(map(shown, arguments.values)))
        for value in arguments.values:
            if answer_in(value):
                self.stated = value


def _renamed(arguments: Arguments) -> Actor:
    arguments.expect(2)
    return Named(arguments.get(1, str), arguments.actor(0))


def _field(holder: object, name: str) -> object:
    if not isinstance(holder, dict):
        raise UsageError(f"only a map has fields, and this is {kind_of(holder)}")
    if name not in holder:
        raise UsageError(f"the map has no {name!r}, but {', '.join(map(repr, holder)) or 'nothing'}")
    return holder[name]


def _set_or_map(items: list[list[object]]) -> list[object] | dict[object, object]:
    """Each item in the braces is a member, or a key and a value. A set is held as a list, and `{}` is a map."""
    if items and all(len(item) == 1 for item in items):
        return [member for (member,) in items]
    entries = {}
    for item in items:
        match item:
            case [key, value] if _is_key(key):
                entries[key] = value
            case _:
                raise UsageError("each entry of a map must be a name in quotes, a colon and a value")
    return entries


def _is_key(value: object) -> bool:
    """A name, or a pair of a name and a type of artifact."""
    match value:
        case str() | tuple((str(), type())):
            return True
    return False


def _dotted_name(callee: Node) -> str:
    """What is called, as a message can name it after the word "function"."""
    match callee.data, callee.children:
        case "name", [name]:
            return str(name)
        case "field", [Tree() as holder, name]:
            return f"{_dotted_name(holder)}.{name}"
    return "of this kind"


def _suggestion(name: str, known: Iterable[str]) -> str:
    """Only a close match is suggested, as a name that is unknown is often an input that was not given."""
    close = difflib.get_close_matches(name, list(known), n=1, cutoff=0.8)
    return f"if {close[0]} is not meant, " if close else ""
