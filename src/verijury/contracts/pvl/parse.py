"""Parsing the statements and declarations of PVL, in the syntax of 2024 and that of 2019."""

from verijury.contracts.cursor import Mistake, unsupported
from verijury.contracts.pvl.forks import SUFFIX
from verijury.contracts.pvl.parse_expressions import ExpressionParser, check_not_named
from verijury.contracts.pvl.tokens import FEATURES
from verijury.contracts.pvl.tree import COLLECTIONS, INT, RESOURCE, VOID, Node, Program, Routine, Type, Variable

_CLAUSES = ("requires", "ensures", "context", "context_everywhere", "invariant", "loop_invariant", "decreases")
_SPECIFICATIONS = ("assert", "assume", "inhale", "exhale", "refute", "fold", "unfold")
_MODIFIERS = ("static", "pure", "inline", "ghost")
_UPDATES = {"++": "+", "--": "-", "+=": "+", "-=": "-", "*=": "*", "/=": "/", "%=": "%"}


def parse(text: str) -> Program:
    """Raises `Mistake`."""
    return _Parser(text).program()


class _Parser(ExpressionParser):
    def program(self) -> Program:
        program = Program(self.classes, [], [])
        while self.peek().kind != "end":
            if not self.takes("class"):
                self._member(program, "")
                continue
            at, name = self.peek(), self.name()
            if self.classes.count(name) > 1 or not Type(name).is_class or name in (*COLLECTIONS, "option"):
                raise Mistake(f"there is a type {name} already", at.span)
            if self.at("<", "extends", "implements"):
                raise unsupported("generic classes" if self.at("<") else "inheritance", self.peek().span)
            self.expect("{")
            while not self.takes("}"):
                self._member(program, name)
        if not (program.classes or program.routines):
            raise Mistake("the file declares nothing", (0, 0))
        return program

    def _variable(self, kind: str, own: Type, owner: str = "") -> Variable:
        span = self.peek().span
        if own in (VOID, RESOURCE):
            raise Mistake(f"there are no variables of type {own}", span)
        return Variable(self.variable_name(), own, kind, span, owner)

    def _clauses(self, ghosts: list[Variable] | None = None) -> list[Node]:
        clauses = []
        while (self.at(*_CLAUSES) and not self._at_invariant_block()) or (
            ghosts is not None and self.at("given", "yields")
        ):
            start, word = self.peek().start, self.next().text
            if ghosts is not None and word in ("given", "yields"):
                ghosts.append(self._variable("parameter" if word == "given" else word, self.type()))
            elif word == "decreases":
                clauses.append(self.node(word, start, *self.listed(";")))
                continue
            elif self.peek().kind == "name" and self.peek(1).text == ":":
                raise unsupported("labels on predicates, as witnesses have them", self.peek().span)
            else:
                clauses.append(
                    self.node("context_everywhere" if word == "invariant" else word, start, self.expression())
                )
            self.expect(";")
        return clauses

    def _at_invariant_block(self) -> bool:
        return self.at("invariant") and self.peek(2).text == "(" and self.peek(self.after_brackets(2)).text == "{"

    def _member(self, program: Program, owner: str) -> None:
        ghosts: list[Variable] = []
        clauses, modifiers = self._clauses(ghosts), set()
        while self.at(*_MODIFIERS):
            modifiers.add(self.next().text)
        is_constructor = bool(owner) and self.at("constructor", owner) and self.peek(1).text == "("
        if owner and self.at("run") and self.peek(1).text in ("{", ";"):
            run, at = Variable("this", Type(owner), "this"), self.next()
            if ghosts or modifiers:
                raise Mistake("`run` has neither ghost parameters nor modifiers", at.span)
            body, result = None if self.takes(";") else self._block(), Variable("result", VOID, "result")
            program.routines.append(Routine("run", owner, "method", at.span, run, result, [], [], [], clauses, body))
            return
        returned = VOID if is_constructor else self.type()
        at = self.peek()
        if self.peek(1).text == "(" and at.kind == "symbol":
            raise unsupported("operators as methods", at.span)
        if self.peek(1).text == "<":
            raise unsupported("generic methods", at.span)
        if self.peek(1).text != "(":
            if not owner or clauses or ghosts or modifiers - {"ghost"}:
                raise unsupported("variables other than plain fields of a class", at.span)
            while not self.takes(";"):
                program.fields.append(self._variable("field", returned, owner))
                if not self.at(";"):
                    self.expect(",")
            return
        name, _ = self.name(), self.next()
        parameters = self.separated(")", lambda: self._variable("parameter", self.type()))
        is_pure = "pure" in modifiers or self.at("=")
        kind = "predicate" if returned == RESOURCE else "function" if is_pure else "method"
        body = self.enclosed("=", ";") if self.at("=") else None if self.takes(";") else self._block()
        this = Variable("this", Type(owner), "this") if owner and "static" not in modifiers else None
        given, yields = ([one for one in ghosts if one.kind == own] for own in ("parameter", "yields"))
        if is_constructor and (modifiers or is_pure):
            raise Mistake("a constructor is neither static nor pure", at.span)
        name, kind = ("constructor", "constructor") if is_constructor else (name, kind)
        signature = (this, Variable("result", returned, "result"), parameters, given, yields)
        program.routines.append(Routine(name, owner, kind, at.span, *signature, clauses, body, "inline" in modifiers))

    def _block(self) -> Node:
        start, statements = self.peek().start, []
        self.expect("{")
        while not self.takes("}"):
            statements += self._statements()
        return self.node("block", start, *statements)

    def _body(self) -> Node:
        start = self.peek().start
        return self._block() if self.at("{") else self.node("block", start, *self._statements())

    def _statements(self) -> list[Node]:
        """One of the text, which is several if it declares several variables."""
        with self.nested():
            self.takes("ghost")
            start, clauses = self.peek().start, self._clauses()
            if self.at("while", "for"):
                return [self._loop(start, clauses)]
            if clauses:
                raise unsupported("a contract before a statement that is no loop", clauses[0].span)
            if compound := self._compound(start):
                return [compound]
            simple = self._simple()
            self.expect(";")
            return simple

    def _compound(self, start: int) -> Node | None:
        if self.at("{"):
            return self._block()
        if self.takes("if"):
            is_any = [self.peek(ahead).text for ahead in range(3)] == ["(", "*", ")"]
            self.place += 3 * is_any
            test, then = self.node("any", start) if is_any else self.enclosed("(", ")"), self._body()
            return self.node("if", start, test, then, self._body() if self.takes("else") else Node("block"))
        if self.at("par") or (self.at("parallel", "sequential") and self.peek(1).text == "{"):
            return self._region()
        if self._at_invariant_block():
            _, name = self.next(), self.name()
            return self.node("invariant", start, self.enclosed("(", ")"), self._block(), ref=name)
        if self.at("atomic", "barrier") and self.peek(1).text == "(":
            word, names = self.next().text, []
            while self.takes("(", ",", ";"):
                names.append(self.name())
            self.expect(")")
            if word == "atomic":
                return self.node(word, start, self._block(), ref=tuple(names))
            is_enclosed = self.takes("{")
            contract = Node("list", tuple(self._clauses()))
            if is_enclosed:
                self.expect("}")
            return self.node(word, start, contract, Node("block") if is_enclosed else self._block(), ref=tuple(names))
        return None

    def _region(self) -> Node:
        start = self.peek().start
        if self.takes("par"):
            blocks = [self._par(start)]
            while self.takes("and"):
                blocks.append(self._par(self.peek().start))
            return self.node("parallel", start, *blocks)
        is_parallel, regions = self.next().text == "parallel", []
        self.expect("{")
        while not self.takes("}"):
            if not self.at("par", *["parallel", "sequential"] * (not is_parallel)):
                raise unsupported("anything but `par` in a `parallel` block", self.peek().span)
            with self.nested():
                regions.append(self._region())
        if not is_parallel:
            return self.node("block", start, *regions)
        return self.node("parallel", start, *(block for region in regions for block in region.args))

    def _par(self, start: int) -> Node:
        name = self.name() if self.peek().kind == "name" and not self.at(*_CLAUSES) else ""

        def thread_range() -> Node:
            variable = self._variable("thread", self.type())
            self.expect("=")
            low = self.expression()
            self.expect("..")
            node = self.node("range", variable.span[0], low, self.expression(), ref=variable)
            if self.at(";"):
                raise unsupported("dependencies between `par` blocks", self.peek().span)
            return node

        ranges = Node("list", tuple(self.listed(")", thread_range) if self.takes("(") else ()))
        for one in ranges.args:
            check_not_named(one.ref, ranges.args, "a range of its `par`")
        return self.node("par", start, ranges, Node("list", tuple(self._clauses())), self._body(), ref=name)

    def _loop(self, start: int, clauses: list[Node]) -> Node:
        if self.next().text == "while":
            test, more = self.enclosed("(", ")"), self._clauses()
            return self.node("while", start, test, self._body(), *clauses, *more)
        self.expect("(")
        first = self._simple_list(";")
        if self.takes("..") and len(first) == 1 and first[0].op == "declare" and first[0].args:
            check_not_named(first[0].ref, [first[0].args[0], high := self.expression()])
            first, test, update, bounds = self._over_a_range(first[0], high)
            clauses = [bounds, *clauses]
        else:
            self.expect(";")
            test = self.node("true", start) if self.at(";") else self.expression()
            self.expect(";")
            update = self._simple_list(")")
        self.expect(")")
        more, body = self._clauses(), self._body()
        return self.node(
            "block", start, *first, self.node("while", start, test, body.having(body, *update), *clauses, *more)
        )

    def _over_a_range(self, declared: Node, high: Node) -> tuple[list[Node], Node, list[Node], Node]:
        """Its ends are computed once."""
        at = Node("list", (), (declared.span[0], high.span[1]))
        ends = [Variable(name, INT, "local") for name in ("from", "to")]
        low, end, own = (at.new("variable", ref=one) for one in (*ends, declared.ref))
        first = [at.new("declare", value, ref=one) for one, value in zip(ends, (declared.args[0], high), strict=True)]
        bounds = at.new("&&", at.new("<=", low, own), at.new("||", at.new("<=", own, end), at.new("==", own, low)))
        step = at.new("assign", own, at.new("+", own, at.new("number", ref=1)))
        return [*first, declared.having(low)], at.new("<", own, end), [step], at.new("loop_invariant", bounds)

    def _simple_list(self, closer: str) -> list[Node]:
        statements = [] if self.at(closer) else self._simple()
        while self.takes(","):
            statements += self._simple()
        return statements

    def _simple(self) -> list[Node]:
        token = self.peek()
        start, word = token.start, token.text
        if self.at(";"):
            return []
        if self.takes(*_SPECIFICATIONS):
            return [self.node(word, start, self.expression())]
        if self.takes("return"):
            return [self.node(word, start, *[] if self.at(";") else [self.expression()])]
        if self.at("fork", "join") and self.peek(1).kind == "name":
            self.next()
            return [
                self.node(
                    "evaluate", start, self.node("call", start, self.expression(), Node("list"), ref=word + SUFFIX)
                )
            ]
        if self.at("label", "goto") and self.peek(1).kind == "name":
            return [self.node(self.next().text, start, ref=self.name())]
        if self.at_declaration():
            own = self.type()
            declared: list[Node] = []
            while not declared or self.takes(","):
                variable = self._variable("local", own)
                declared.append(
                    self.node("declare", start, *[self.expression()] if self.takes("=") else [], ref=variable)
                )
            return declared
        if word in FEATURES and self.peek(1).text in ("{", ";"):
            raise unsupported(FEATURES[word], token.span)
        if word == "vec" and self.peek(2).text == "int":
            raise unsupported(FEATURES[word], token.span)
        prefix = self.next().text if self.at("++", "--") else None
        target = self.expression()
        if not prefix and self.takes("="):
            return [self.node("assign", start, target, self.expression())]
        if not (sign := prefix or (self.next().text if self.at(*_UPDATES) else None)):
            return [self.node("evaluate", start, target)]
        value = self.node("number", start, ref=1) if sign in ("++", "--") else self.expression()
        return [self.node("assign", start, target, self.node(_UPDATES[sign], start, target, value), ref="update")]
