"""From the syntax of a function to its steps."""

from verijury.c.tree.declarations import DECLARATIONS, DeclarationReader
from verijury.c.tree.expression import Expr, Unreadable, Variable, binary, cast, read
from verijury.c.tree.flow import Function, Point, Step, reachable
from verijury.c.tree.reader import decayed
from verijury.c.tree.source import Syntax, field, odd
from verijury.c.tree.types import VOID

_BEFORE_A_STATEMENT = " if ({}, 0) ; else "


class FunctionReader:
    def __init__(self, reader: DeclarationReader, node: Syntax) -> None:
        self._reader = reader
        name, type, listed = reader.declared(field(node, "declarator"), reader.specified(field(node, "type")))
        if name is None or listed is None or any(child.type == "declaration" for child in node.children):
            raise odd(node)
        text, body = reader.source.of(name), field(node, "body")
        reader.scopes.bind(text, name.end_byte, Expr("function", type, value=text))
        reader.owner = text
        result = Variable("\\result", type.element, function=text)
        self.function = Function(text, [], result, node.start_byte, body.start_byte, node.end_byte)
        self._here = self.function.entry
        self._labels: dict[str, Step] = {}
        self._placed: dict[str, Point] = {}
        self._gotos: list[tuple[int, str]] = []
        self._breaks: list[Step] = []
        self._continues: list[Step] = []
        self._switches: list[list[tuple[int, Expr | None, Step]]] = []
        with reader.inside(node):
            for parameter in listed.named_children:
                if parameter.type != "variadic_parameter" and (one := reader.described(parameter)).name:
                    self.function.parameters.append(reader.variable(one.name, decayed(one.type), set()))
            self._statement(body)
        reader.owner = None
        self._finish()

    def _finish(self) -> None:
        function = self.function
        self._jump(function.exit)
        if missing := next((at for at, label in self._gotos if label not in self._placed), None):
            raise Unreadable(missing, "a goto without its label")
        function.jumps += [(at, self._placed[label].keyword) for at, label in self._gotos]
        function.heads += {self._placed[label] for at, label in self._gotos if self._placed[label].keyword < at}
        function.heads.sort(key=lambda point: point.keyword)
        function.steps = reachable(function.entry)

    def _statement(self, node: Syntax) -> None:
        is_declaration = node.type in DECLARATIONS
        frame = " {}; " if is_declaration else _BEFORE_A_STATEMENT
        if node.start_byte != self.function.body:
            self.function.statements[node.start_byte] = Point(self._here, node.start_byte, node.start_byte, frame)
        if is_declaration:
            self._evaluate(*self._reader.declaration(node))
        elif node.type.endswith("_statement") and (method := getattr(self, f"_{node.type[:-10]}", None)):
            method(node)
        else:
            raise odd(node)

    def _evaluate(self, *expressions: Expr) -> None:
        for expression in expressions:
            self._here.expression = expression
            self._enter(Step())

    def _enter(self, step: Step) -> None:
        self._here.successors, self._here = [step], step

    def _jump(self, step: Step) -> None:
        self._here.successors, self._here = [step], Step()

    def _branch(self, condition: Syntax | None, then: Step, otherwise: Step) -> None:
        """Only a plain 0 or 1 rules a way out."""
        text = self._reader.source.text[condition.start_byte : condition.end_byte].strip("() \t") if condition else "1"
        if condition is None or text in ("0", "1"):
            self._here.successors = [then if text == "1" else otherwise]
        else:
            self._here.expression, self._here.successors = self._reader.expression(condition), [then, otherwise]
        self._here = then

    def _compound(self, node: Syntax) -> None:
        with self._reader.inside(node):
            for child in node.named_children:
                self._statement(child)

    def _expression(self, node: Syntax) -> None:
        self._evaluate(*map(self._reader.expression, node.named_children))

    def _if(self, node: Syntax) -> None:
        otherwise, after = Step(), Step()
        self._branch(field(node, "condition"), Step(), otherwise)
        self._statement(field(node, "consequence"))
        self._jump(after)
        self._here = otherwise
        if other := node.child_by_field_name("alternative"):
            self._statement(other.named_children[0])
        self._enter(after)

    def _head(self, loop: Syntax, at: int, condition: Syntax | None, body: Step, after: Step) -> Step:
        self._enter(head := Step())
        self.function.heads.append(Point(head, loop.start_byte, at, " {}, " if condition else " {}, 1"))
        self._enter(Step())
        self._branch(condition, body, after)
        return head

    def _body(self, loop: Syntax, after: Step) -> None:
        self._breaks.append(after)
        self._continues.append(Step())
        self._statement(field(loop, "body"))
        self._breaks.pop()
        self._enter(self._continues.pop())

    def _while(self, node: Syntax) -> None:
        condition, after = field(node, "condition"), Step()
        head = self._head(node, self._opened(condition), condition, Step(), after)
        self._body(node, after)
        self._jump(head)
        self._here = after

    def _do(self, node: Syntax) -> None:
        condition, body, after = field(node, "condition"), Step(), Step()
        self._enter(body)
        self._body(node, after)
        self._head(node, self._opened(condition), condition, body, after)
        self._here = after

    def _opened(self, condition: Syntax) -> int:
        if condition.named_children[0].type == "compound_statement":
            raise odd(condition)
        return condition.start_byte + 1

    def _for(self, node: Syntax) -> None:
        first, condition, update = map(node.child_by_field_name, ("initializer", "condition", "update"))
        after, reader = Step(), self._reader
        with reader.inside(node):
            if first:
                self._evaluate(
                    *(reader.declaration(first) if first.type == "declaration" else [reader.expression(first)])
                )
            at = [child for child in node.children if child.type == ";"][-1].start_byte
            head = self._head(node, condition.start_byte if condition else at, condition, Step(), after)
            updates = [reader.expression(update)] if update else []
            self._body(node, after)
            self._evaluate(*updates)
        self._jump(head)
        self._here = after

    def _switch(self, node: Syntax) -> None:
        value, after = self._reader.expression(field(node, "condition")), Step()
        chosen = Variable("", value.type.promoted, function=self.function.name)
        self._evaluate(Expr("declare", VOID, (value,), chosen))
        start, self._here = self._here, Step()
        self._breaks.append(after)
        self._switches.append([])
        self._statement(field(node, "body"))
        self._jump(self._breaks.pop())
        default = after
        for at, case, step in self._switches.pop():
            self.function.jumps.append((node.start_byte, at))
            if case is None:
                default = step
            else:
                start.expression = binary("==", read(chosen), cast(chosen.type, case))
                start.successors = [step, Step()]
                start = start.successors[1]
        start.successors, self._here = [default], after

    def _case(self, node: Syntax) -> None:
        value = node.child_by_field_name("value")
        del self.function.statements[node.start_byte]
        self._enter(Step())
        self._switches[-1].append((node.start_byte, self._reader.expression(value) if value else None, self._here))
        parts = node.named_children[bool(value) :]
        # The grammar gives a case all statements up to the next, which is right only in a block.
        if len(parts) != 1 and not _is_in_a_block(node):
            raise odd(node)
        for child in parts:
            self._statement(child)

    def _labeled(self, node: Syntax) -> None:
        name = self._reader.source.of(field(node, "label"))
        self._enter(self._labels.setdefault(name, Step()))
        self._placed[name] = Point(self._here, node.start_byte, node.children[1].end_byte, _BEFORE_A_STATEMENT)
        self._enter(Step())
        inner = node.named_children[-1]
        before = Point(self._here, node.start_byte, inner.start_byte, _BEFORE_A_STATEMENT)
        self._statement(inner)
        if inner.type == "labeled_statement":
            self.function.statements[node.start_byte] = before
        elif point := self.function.statements.get(inner.start_byte):
            self.function.statements[node.start_byte] = point._replace(keyword=node.start_byte)
        else:
            del self.function.statements[node.start_byte]

    def _goto(self, node: Syntax) -> None:
        self._gotos.append((node.start_byte, name := self._reader.source.of(field(node, "label"))))
        self._jump(self._labels.setdefault(name, Step()))

    def _break(self, node: Syntax) -> None:
        self._jump(self._breaks[-1])

    def _continue(self, node: Syntax) -> None:
        self._jump(self._continues[-1])

    def _return(self, node: Syntax) -> None:
        result = read(self.function.result)
        for value in map(self._reader.expression, node.named_children):
            self._evaluate(value if result.type == VOID else Expr("=", result.type, (result, value)))
        self._jump(self.function.exit)


def _is_in_a_block(node: Syntax) -> bool:
    while node.parent and node.parent.type in ("labeled_statement", "case_statement"):
        node = node.parent
    return node.parent is not None and node.parent.type == "compound_statement"
