"""The live part of a program, read whole."""

import re

from verijury.c.analysis.lexer import mask
from verijury.c.analysis.program import Program
from verijury.c.tree.declarations import DeclarationReader
from verijury.c.tree.expression import Expr, Unreadable
from verijury.c.tree.flow import Function
from verijury.c.tree.reader import ExpressionReader
from verijury.c.tree.scopes import Scopes
from verijury.c.tree.source import Source, Syntax, odd
from verijury.c.tree.statements import FunctionReader

#: Characters of live code, not counting space.
SIZE_LIMIT = 200_000
#: The view without extensions hides these.
_HIDDEN = re.compile(
    r"\b__(?:u?int128(?:_t)?|auto_type|builtin_va_arg|builtin_types_compatible_p)\b|\bcase\b[^:;]*\.\.\."
)
_ALTERING = ("mode", "vector_size", "transparent_union")
_FRAME = "void f() {{ ({}); }}"


class Unit:
    """Raises `Unreadable`. Offsets are those of the program's text."""

    def __init__(self, program: Program, data_model: str) -> None:
        self.program, self.scopes, self.word = program, Scopes(), 32 if data_model == "ILP32" else 64
        self.functions: dict[str, Function] = {}
        for found in program.search(_HIDDEN):
            raise Unreadable(found.start(), found[0].split()[0].replace("case", "a range in a case label"))
        source = Source(program.text, self._live_text(), program.types)
        attributes = (a for item in program.live for one in program.extensions(item) for a in one.attributes)
        altered = []
        for attribute in attributes:
            item = program.item_at(attribute.start)
            if attribute.name == "packed" and "enum" in program.plain[item.start : item.end]:
                raise Unreadable(attribute.start, "what may be a packed enumeration")
            altered += [attribute.start] * (attribute.name in _ALTERING)
        reader = DeclarationReader(source, self.scopes, self.word, altered)
        for node in source.root.named_children:
            try:
                self._read(reader, node)
            except RecursionError:
                raise Unreadable(node.start_byte, "code that is nested so deeply") from None
        self.statics = reader.statics
        if "main" not in self.functions:
            raise Unreadable(program.functions["main"].start, "this kind of definition")

    def expression(self, text: str, at: int, extra: dict[str, Expr] | None = None) -> Expr:
        """An expression as it would be read at an offset, where the names in `extra` mean something too."""
        framed = _FRAME.format(text)
        if not text.isascii() or re.search(r"[;{}#\"]|/[/*]", mask(framed)[len(_FRAME.partition("{}")[0]) - 1 : -3]):
            raise Unreadable(at, "more than an expression")
        try:
            source = Source(framed, mask(framed), self.program.types)
            statement = source.root.named_children[0].named_children[-1].named_children[0]
            if (
                statement.type != "expression_statement"
                or statement.named_children[0].type != "parenthesized_expression"
            ):
                raise odd(statement)
            return _Placed(source, self, at, extra or {}).expression(statement.named_children[0])
        except RecursionError:
            raise Unreadable(at, "code that is nested so deeply") from None

    def _live_text(self) -> str:
        program, parts, position = self.program, [], 0
        for item in program.live:
            start, end = program.span(item)
            text = program.plain[start:end] + ";" * (end < item.end)
            parts += [" " * (start - position), text]
            position = start + len(text)
        if sum(len(word) for part in parts for word in part.split()) > SIZE_LIMIT:
            raise Unreadable(program.functions["main"].body or 0, f"more than {SIZE_LIMIT:,} characters of code")
        return "".join(parts)

    def _read(self, reader: DeclarationReader, node: Syntax) -> None:
        if node.type == "function_definition":
            function = FunctionReader(reader, node).function
            function.start = self.program.item_at(node.start_byte).start
            self.functions[function.name] = function
        elif node.type != "expression_statement" or node.named_children:
            reader.declaration(node)


class _Placed(ExpressionReader):
    def __init__(self, source: Source, unit: Unit, at: int, extra: dict[str, Expr]) -> None:
        super().__init__(source, unit.scopes, unit.word)
        self._at, self._extra = at, extra

    def offset(self, node: Syntax) -> int:
        return self._at

    def _identifier(self, node: Syntax, name: str = "") -> Expr:
        return self._extra.get(name or self.source.of(node)) or super()._identifier(node, name)
