"""Parsing the statements and the contracts of PVL, in the syntax of 2024 and that of 2019."""

from dataclasses import replace
from typing import NamedTuple

from verijury.contracts.cursor import Mistake, Span, unsupported
from verijury.contracts.pvl import tree, unresolved
from verijury.contracts.pvl.build import number, operation, use
from verijury.contracts.pvl.forks import generated_name
from verijury.contracts.pvl.node import Expression, Statement
from verijury.contracts.pvl.parse_expressions import ExpressionParser, check_not_named
from verijury.contracts.pvl.tokens import UNSUPPORTED_WORDS
from verijury.contracts.pvl.tree import Keyword, Operator, Variable, VariableKind, Verb, Word
from verijury.contracts.pvl.types import INT, Type

#: `invariant` is 2019's `context_everywhere`.
_KEYWORDS = {keyword.value: keyword for keyword in Keyword} | {"invariant": Keyword.CONTEXT_EVERYWHERE}
_VERBS = {verb.value: verb for verb in Verb}
_UPDATES = {
    "++": Operator.PLUS,
    "--": Operator.MINUS,
    "+=": Operator.PLUS,
    "-=": Operator.MINUS,
    "*=": Operator.TIMES,
    "/=": Operator.DIVIDE,
    "%=": Operator.MODULO,
}


class StatementParser(ExpressionParser):
    def variable(self, kind: VariableKind, type_: Type, owner: str = "") -> Variable:
        span = self.peek().span
        if not type_.has_values:
            raise Mistake(f"there are no variables of type {type_}", span)
        return Variable(self.variable_name(), type_, kind, span, owner)

    def at_clause(self) -> bool:
        return self.at(*_KEYWORDS) and not self._at_invariant_block()

    def _at_invariant_block(self) -> bool:
        """`invariant name(resource) {`, where a clause would end with `;`."""
        return self.at("invariant") and self.peek(2).text == "(" and self.peek(self.after_brackets(2)).text == "{"

    def clause(self) -> tree.Clause:
        start = self.peek().start
        keyword = _KEYWORDS[self.next().text]
        if keyword is Keyword.DECREASES:
            measure = self.expressions(";")
            return tree.Decreases(measure, span=self.since(start))
        if self.peek().kind == "name" and self.peek(1).text == ":":
            raise unsupported("labels on predicates, as witnesses have them", self.peek().span)
        assertion = self.expression()
        condition = tree.Condition(keyword, assertion, span=self.since(start))
        self.expect(";")
        return condition

    def _clauses(self) -> tuple[tree.Clause, ...]:
        clauses = []
        while self.at_clause():
            clauses.append(self.clause())
        return tuple(clauses)

    def block(self) -> tree.Block:
        start = self.peek().start
        self.expect("{")
        statements: list[Statement] = []
        while not self.takes("}"):
            statements += self._statement()
        return tree.Block(tuple(statements), span=self.since(start))

    def _body(self) -> tree.Block:
        """A block, or a statement without braces."""
        if self.at("{"):
            return self.block()
        start = self.peek().start
        statements = self._statement()
        return tree.Block(tuple(statements), span=self.since(start))

    def _statement(self) -> list[Statement]:
        """One statement of the text is none in the tree if it is empty, and several if it declares several."""
        with self.nested():
            self.takes("ghost")
            start = self.peek().start
            clauses = self._clauses()
            if self.takes("while"):
                return [self._while(start, clauses)]
            if self.takes("for"):
                return [self._for(start, clauses)]
            if clauses:
                raise unsupported("a contract before a statement that is no loop", clauses[0].span)
            if compound := self._compound(start):
                return [compound]
            statements = self._simple()
            self.expect(";")
            return statements

    def _compound(self, start: int) -> Statement | None:
        following = self.peek(1).text
        match self.peek().text:
            case "{":
                return self.block()
            case "if":
                return self._if(start)
            case "par":
                return self._par_blocks()
            case "parallel" if following == "{":
                return self._parallel()
            case "sequential" if following == "{":
                return self._sequential()
            case "invariant" if self._at_invariant_block():
                return self._invariant(start)
            case "atomic" if following == "(":
                return self._atomic(start)
            case "barrier" if following == "(":
                return self._barrier(start)
        return None

    def _if(self, start: int) -> Statement:
        self.expect("if")
        condition: Expression
        if [self.peek(ahead).text for ahead in range(3)] == ["(", "*", ")"]:
            self.skip(3)
            condition = tree.Choice(span=self.since(start))
        else:
            condition = self.enclosed("(", ")")
        then = self._body()
        otherwise = self._body() if self.takes("else") else tree.Block()
        return tree.If(condition, then, otherwise, span=self.since(start))

    # Loops. Their clauses may stand before the keyword and before the body.

    def _while(self, start: int, clauses: tuple[tree.Clause, ...]) -> Statement:
        condition = self.enclosed("(", ")")
        clauses += self._clauses()
        body = self._body()
        return tree.While(condition, body, clauses, span=self.since(start))

    def _for(self, start: int, clauses: tuple[tree.Clause, ...]) -> Statement:
        """It becomes a block with a `while`."""
        self.expect("(")
        initialisers = self._simple_list(";")
        is_over_range = self.takes("..")
        match initialisers:
            case [tree.Declare(value=Expression() as low) as counter] if is_over_range:
                head = _head_over_range(counter, low, self.expression())
            case _:
                self.expect(";")
                condition = tree.Constant(Word.TRUE, span=self.since(start)) if self.at(";") else self.expression()
                self.expect(";")
                head = _ForHead(initialisers, condition, self._simple_list(")"))
        self.expect(")")
        clauses = (*head.invariants, *clauses, *self._clauses())
        body = self._body()
        span = self.since(start)
        loop = tree.While(head.condition, tree.Block((body, *head.steps), span=body.span), clauses, span=span)
        return tree.Block((*head.initialisers, loop), span=span)

    # Threads

    def _par_blocks(self) -> tree.Parallel:
        """`par ... and ...` is 2019's `parallel`."""
        start = self.next().start
        blocks = [self._par(start)]
        while self.takes("and"):
            blocks.append(self._par(self.peek().start))
        return tree.Parallel(tuple(blocks), span=self.since(start))

    def _parallel(self) -> Statement:
        start = self.next().start
        self.expect("{")
        blocks: list[tree.Par] = []
        while not self.takes("}"):
            self._check_at_region("par")
            with self.nested():
                blocks += self._par_blocks().blocks
        return tree.Parallel(tuple(blocks), span=self.since(start))

    def _sequential(self) -> Statement:
        start = self.next().start
        self.expect("{")
        readers = {"par": self._par_blocks, "parallel": self._parallel, "sequential": self._sequential}
        regions = []
        while not self.takes("}"):
            self._check_at_region(*readers)
            with self.nested():
                regions.append(readers[self.peek().text]())
        return tree.Block(tuple(regions), span=self.since(start))

    def _check_at_region(self, *keywords: str) -> None:
        if not self.at(*keywords):
            raise unsupported("anything but `par` in a `parallel` block", self.peek().span)

    def _par(self, start: int) -> tree.Par:
        name = self.name() if self.peek().kind == "name" and not self.at(*_KEYWORDS) else ""
        ranges = self.separated(")", self._thread_range) if self.takes("(") else ()
        for thread_range in ranges:
            check_not_named(thread_range.variable, ranges, "a range of its `par`")
        clauses = self._clauses()
        body = self._body()
        return tree.Par(name, ranges, clauses, body, span=self.since(start))

    def _thread_range(self) -> tree.Range:
        variable = self.variable(VariableKind.THREAD, self.type())
        low = self.enclosed("=", "..")
        high = self.expression()
        if self.at(";"):
            raise unsupported("dependencies between `par` blocks", self.peek().span)
        return tree.Range(variable, low, high, span=self.since(variable.span.start))

    def _invariant(self, start: int) -> Statement:
        self.expect("invariant")
        name = self.name()
        resource = self.enclosed("(", ")")
        body = self.block()
        return tree.Invariant(name, resource, body, span=self.since(start))

    def _atomic(self, start: int) -> Statement:
        self.expect("atomic")
        invariants = self._names_in_brackets()
        body = self.block()
        return tree.Atomic(tuple(invariants), body, span=self.since(start))

    def _barrier(self, start: int) -> Statement:
        """Its contract stands in braces, or else before a body."""
        self.expect("barrier")
        par, *invariants = self._names_in_brackets()
        if self.takes("{"):
            clauses = self._clauses()
            self.expect("}")
            body = tree.Block()
        else:
            clauses = self._clauses()
            body = self.block()
        return tree.Barrier(par, tuple(invariants), clauses, body, span=self.since(start))

    def _names_in_brackets(self) -> list[str]:
        names = []
        while self.takes("(", ",", ";"):
            names.append(self.name())
        self.expect(")")
        return names

    # Statements that end with `;`

    def _simple_list(self, closer: str) -> list[Statement]:
        statements = [] if self.at(closer) else self._simple()
        while self.takes(","):
            statements += self._simple()
        return statements

    def _simple(self) -> list[Statement]:
        if self.at(";"):
            return []
        if statement := self._with_keyword():
            return [statement]
        if self.at_declaration():
            return self._declarations()
        word = self.peek()
        is_vector_block = word.text == "vec" and self.peek(2).text == "int"
        if is_vector_block or (word.text in UNSUPPORTED_WORDS and self.peek(1).text in ("{", ";")):
            raise unsupported(UNSUPPORTED_WORDS[word.text], word.span)
        return [self._assignment_or_call()]

    def _with_keyword(self) -> Statement | None:
        """`fork`, `join`, `label` and `goto` are keywords only before a name."""
        start = self.peek().start
        if self.at(*_VERBS):
            verb = _VERBS[self.next().text]
            assertion = self.expression()
            return tree.Directive(verb, assertion, span=self.since(start))
        if self.takes("return"):
            value = None if self.at(";") else self.expression()
            return tree.Return(value, span=self.since(start))
        if self.peek(1).kind != "name":
            return None
        if self.at("fork", "join"):
            method = generated_name(self.next().text)
            thread = self.expression()
            return tree.Evaluate(unresolved.Call(method, thread, span=self.since(start)), span=self.since(start))
        if self.takes("label"):
            return tree.Label(self.name(), span=self.since(start))
        if self.takes("goto"):
            return tree.Goto(self.name(), span=self.since(start))
        return None

    def _declarations(self) -> list[Statement]:
        start = self.peek().start
        type_ = self.type()
        declarations: list[Statement] = []
        while not declarations or self.takes(","):
            variable = self.variable(VariableKind.LOCAL, type_)
            value = self.expression() if self.takes("=") else None
            declarations.append(tree.Declare(variable, value, span=self.since(start)))
        return declarations

    def _assignment_or_call(self) -> Statement:
        start = self.peek().start
        if self.at("++", "--"):
            sign = self.next().text
            return self._update(self.expression(), sign, start)
        target = self.expression()
        if self.takes("="):
            value = self.expression()
            return tree.Assign(target, value, span=self.since(start))
        if self.at(*_UPDATES):
            return self._update(target, self.next().text, start)
        return tree.Evaluate(target, span=self.since(start))

    def _update(self, target: Expression, sign: str, start: int) -> Statement:
        step = number(1, self.since(start)) if sign in ("++", "--") else self.expression()
        span = self.since(start)
        return tree.Assign(target, tree.Binary(_UPDATES[sign], target, step, span=span), is_update=True, span=span)


class _ForHead(NamedTuple):
    initialisers: list[Statement]
    condition: Expression
    steps: list[Statement]
    invariants: tuple[tree.Clause, ...] = ()


def _head_over_range(declaration: tree.Declare, low: Expression, high: Expression) -> _ForHead:
    """For `for (int i = low .. high)`. The ends are computed once."""
    check_not_named(declaration.variable, [low, high])
    span = Span(declaration.span.start, high.span.end)
    counter = use(declaration.variable, span)
    first = use(Variable("from", INT, VariableKind.LOCAL), span)
    end = use(Variable("to", INT, VariableKind.LOCAL), span)
    initialisers: list[Statement] = [
        tree.Declare(first.variable, low, span=span),
        tree.Declare(end.variable, high, span=span),
        replace(declaration, value=first),
    ]
    step = tree.Assign(counter, operation(Operator.PLUS, counter, number(1, span)), span=span)
    # In an empty range, the counter may start beyond the end.
    not_beyond = operation(
        Operator.OR, operation(Operator.AT_MOST, counter, end), operation(Operator.EQUAL, counter, first)
    )
    bounds = operation(Operator.AND, operation(Operator.AT_MOST, first, counter), not_beyond)
    invariant = tree.Condition(Keyword.LOOP_INVARIANT, bounds, span=span)
    return _ForHead(initialisers, operation(Operator.LESS, counter, end), [step], (invariant,))
